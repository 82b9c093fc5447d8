"""The mixture of normal distributions that proposes the chains' moves, and ways to fit it to draws."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mcstudio.api import Array, Record
from mcstudio_plugins.estimators.density.tuning import TUNING

ITERATIONS = 12


class Component(NamedTuple):
    """A normal distribution that resembles part of the density."""

    centre: Array
    #: The lower Cholesky factor of its covariance.
    factor: Array
    #: The mode that it belongs to, or -1 if it spans several.
    mode: int = -1


class Mixture(Record, stored_as="density.mixture"):
    weights: Array
    centres: Array
    factors: Array
    inverses: Array
    modes: Array

    @classmethod
    def of(cls, components: Sequence[Component], weights: Array) -> Self:
        centres, factors, modes = (np.array(each, dtype=float) for each in zip(*components, strict=True))
        return cls(weights / weights.sum(), centres, factors, np.array([invert(f) for f in factors]), modes)


def invert(factor: Array) -> Array:
    """Rows are scaled first, so that pivoting is not misled by variables of very different sizes."""
    diagonal = factor.diagonal()
    return np.ascontiguousarray(np.linalg.inv(factor / diagonal[:, None]) / diagonal)


def robust_moments(points: Array) -> tuple[Array, Array]:
    """A mean and a covariance that far outliers cannot take over, since the density may have neither."""
    middle = np.median(points, axis=1)
    offsets = points - middle[:, None]
    squares = (offsets * offsets).sum(axis=0)
    offsets *= np.sqrt(np.minimum(1, 16 * np.median(squares) / (squares + 1e-300)))
    mean = offsets.mean(axis=1)
    covariance = offsets @ offsets.T / len(squares) - np.outer(mean, mean)
    return middle + mean, covariance + np.eye(len(mean)) * (1e-4 + 1e-12 * covariance.trace())


def fit_mixture(points: Array) -> list[Component]:
    """By expectation-maximisation (Dempster, Laird and Rubin, 1977). `points` are columns."""
    dimension, count = points.shape
    middle = np.median(points, axis=1, keepdims=True)
    unit = np.maximum(np.abs(points - middle).mean(axis=1, keepdims=True), 1e-200)
    points = (points - middle) / unit
    shares = _around_far_points(points)
    for _ in range(ITERATIONS):
        # A component that is left with too few points for a covariance is dropped.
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
    for _ in range(TUNING.refitted_components - 1):
        seed = np.argsort(np.min(distances, axis=0))[-points.shape[1] // 200]
        distances.append(((points - points[:, [seed]]) ** 2).sum(axis=0))
    return np.asarray(np.eye(len(distances))[:, np.argmin(distances, axis=0)])
