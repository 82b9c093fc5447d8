"""The reference answer in one or two dimensions, by Gauss-Legendre panels that crowd around the peaks."""

import functools

import numpy as np

from mcstudio.api import Array, Record
from mcstudio_plugins.estimators.density.chains import Mixture
from mcstudio_plugins.estimators.density.target import Target

#: Two rules must agree to this fraction of a standard deviation, or there is no reference.
AGREEMENT = 2e-5
MOST_NODES = 200_000


class Reference(Record):
    means: Array
    sds: Array


def integrate(target: Target, mixture: Mixture) -> Reference | None:
    if target.box.dimension > 2:
        return None
    step = 0.1 if target.box.dimension == 1 else 0.5
    offsets = np.sinh(np.arange(-14, 14.01, step) if step < 0.5 else np.arange(-4, 4.01, step))
    widths = np.sqrt((mixture.factors**2).sum(axis=2))
    edges = [
        np.unique(c[:, None] + w[:, None] * offsets) for c, w in zip(mixture.centres.T, widths.T, strict=True)
    ]
    if np.prod([len(each) * 6 for each in edges]) > MOST_NODES:
        return None
    with np.errstate(all="ignore"):
        # The coarser rule also stops short, so that a tail that matters spoils the agreement.
        coarse = _moments(target, [each[1:-1] for each in edges], 5)
        fine = _moments(target, edges, 6)
        agree = np.abs([coarse.means - fine.means, coarse.sds - fine.sds]) < AGREEMENT * fine.sds
    return fine if agree.all() else None


@functools.cache
def _rule(order: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights


def _moments(target: Target, edges: list[Array], order: int) -> Reference:
    nodes, weights = _rule(order)
    axes = [(each[:-1, None] + np.diff(each)[:, None] * nodes).ravel() for each in edges]
    volumes = functools.reduce(np.outer, [np.outer(np.diff(each), weights).ravel() for each in edges])
    x, logs = target.at(np.array(np.meshgrid(*axes, indexing="ij")).reshape(len(edges), -1))
    masses = np.exp(logs - logs.max()) * volumes.ravel()
    x, masses = x[:, masses > 0], masses[masses > 0] / masses.sum()
    means = x @ masses
    return Reference(means, np.sqrt((x - means[:, None]) ** 2 @ masses))
