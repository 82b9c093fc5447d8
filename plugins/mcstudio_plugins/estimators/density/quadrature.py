"""The reference answer in one or two dimensions, by Gauss-Legendre panels that crowd around the peaks."""

import functools

import numpy as np

from mcstudio.api import Array, Record
from mcstudio_plugins.estimators.density.chains import Mixture
from mcstudio_plugins.estimators.density.target import Target

#: Two rules must agree to this fraction of a standard deviation, or there is no reference.
AGREEMENT = 2e-5
MOST_NODES = 200_000


class Reference(Record, stored_as="density.reference"):
    means: Array
    sds: Array


def integrate(target: Target, mixture: Mixture) -> Reference | None:
    if target.box.dimension > 2:
        return None
    offsets = np.sinh(np.linspace(-14, 14, 281) if target.box.dimension == 1 else np.linspace(-4, 4, 21))
    # The grid follows the first component's axes. It could step over a thin one that lies across them.
    origin, axes, inverse = mixture.centres[0], mixture.factors[0], mixture.inverses[0]
    centres, factors = inverse @ (mixture.centres - origin).T, inverse @ mixture.factors
    widths = np.sqrt((factors**2).sum(axis=2))
    if (widths > 10 * factors.diagonal(axis1=1, axis2=2)).any():
        return None
    edges = [np.unique(c[:, None] + w[:, None] * offsets) for c, w in zip(centres, widths.T, strict=True)]
    if np.prod([len(each) * 6 for each in edges]) > MOST_NODES:
        return None
    with np.errstate(all="ignore"):
        # The coarser rule also stops short, so that a tail that matters spoils the agreement.
        coarse = _moments(target, origin, axes, [each[1:-1] for each in edges], 5)
        fine = _moments(target, origin, axes, edges, 6)
        agree = np.abs([coarse.means - fine.means, coarse.sds - fine.sds]) < AGREEMENT * fine.sds
    return fine if agree.all() else None


@functools.cache
def _rule(order: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights


def _moments(target: Target, origin: Array, axes: Array, edges: list[Array], order: int) -> Reference:
    nodes, weights = _rule(order)
    lines = [(each[:-1, None] + np.diff(each)[:, None] * nodes).ravel() for each in edges]
    lengths = [np.outer(np.diff(each), weights).ravel() for each in edges]
    volumes = np.prod(np.meshgrid(*lengths, indexing="ij"), axis=0)
    grid = np.array(np.meshgrid(*lines, indexing="ij")).reshape(len(edges), -1)
    x, logs = target.at(origin[:, None] + axes @ grid)
    masses = np.exp(logs - logs.max()) * volumes.ravel()
    x, masses = x[:, masses > 0], masses[masses > 0] / masses.sum()
    means = x @ masses
    sds = np.sqrt((x - means[:, None]) ** 2 @ masses)
    return Reference(np.where(np.abs(means) < 1e-12 * sds, 0.0, means), sds)
