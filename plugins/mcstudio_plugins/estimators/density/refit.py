"""Fits a mixture to draws by expectation-maximisation, for curved densities that no one normal resembles."""

import numpy as np

from mcstudio.api import Array
from mcstudio_plugins.estimators.density.chains import Component, invert

COMPONENTS = 16
ITERATIONS = 12


def fit_mixture(points: Array) -> list[Component]:
    """`points` are columns. A component left with too few of them is dropped."""
    dimension, count = points.shape
    middle = np.median(points, axis=1, keepdims=True)
    unit = np.maximum(np.abs(points - middle).mean(axis=1, keepdims=True), 1e-200)
    points = (points - middle) / unit
    shares = _around_far_points(points)
    for _ in range(ITERATIONS):
        shares = shares[shares.sum(axis=1) > 2 * dimension + 2]
        sizes = shares.sum(axis=1)
        centres = shares @ points.T / sizes[:, None]
        offsets = points - centres[:, :, None]
        covariances = (offsets * shares[:, None]) @ offsets.transpose(0, 2, 1) / sizes[:, None, None]
        floor = 1e-12 * (1 + np.trace(covariances, axis1=1, axis2=2))
        factors = np.linalg.cholesky(covariances + floor[:, None, None] * np.eye(dimension))
        white = np.array([invert(factor) for factor in factors]) @ offsets
        heights = np.log(sizes / count) - np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        logs = heights[:, None] - (white * white).sum(axis=1) / 2
        shares = np.exp(logs - logs.max(axis=0))
        shares /= shares.sum(axis=0)
    return [
        Component((middle + unit * c[:, None])[:, 0], unit * f) for c, f in zip(centres, factors, strict=True)
    ]


def _around_far_points(points: Array) -> Array:
    """Splits the points among seeds that each lie far from the earlier ones, so that tails get their own."""
    distances = [((points - points[:, :1]) ** 2).sum(axis=0)]
    for _ in range(COMPONENTS - 1):
        seed = np.argsort(np.min(distances, axis=0))[-points.shape[1] // 200]
        distances.append(((points - points[:, [seed]]) ** 2).sum(axis=0))
    nearest: Array = np.eye(COMPONENTS)[:, np.argmin(distances, axis=0)]
    return nearest
