"""Pictures of a sample beside the distribution that it should follow."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy

from mcstudio.core.arrays import Array
from mcstudio.core.plots import Curve, Plot, Scatter, Steps
from mcstudio.stats.head import PLOTTED_POINTS


class Law(NamedTuple):
    low: float
    high: float
    cdf: Callable[[Array], Array]
    quantile: Callable[[Array], Array]


UNIFORM = Law(0, 1, lambda x: np.clip(x, 0, 1), lambda p: p)


def of_uniforms(values: Array) -> list[Plot]:
    return [_histogram(values, UNIFORM), _quantiles(values, UNIFORM), _lag(values), _corner(values)]


def of_normals(values: Array) -> list[Plot]:
    law = Law(-5, 5, scipy.special.ndtr, scipy.special.ndtri)
    return [_histogram(values, law), _quantiles(values, law), _lag(values), _normal_tails(values)]


def of_sphere(points: Array, names: Sequence[str]) -> list[Plot]:
    dimension = points.shape[1]
    half = (dimension - 1) / 2
    law = Law(
        -1,
        1,
        lambda x: scipy.special.betainc(half, half, np.clip((x + 1) / 2, 0, 1)),
        lambda p: 2 * scipy.special.betaincinv(half, half, p) - 1,
    )
    worst = int(np.abs(np.square(points).mean(axis=0) - 1 / dimension).argmax())
    shown = points[:PLOTTED_POINTS]
    projections = [
        _scatter(f"Projection on {names[i]}, {names[j]}", names[i], names[j], shown[:, i], shown[:, j])
        for i, j in ((0, 1), (0, 2), (1, 2))
        if j < dimension
    ]
    values, name = points[:, worst], names[worst]
    return [_histogram(values, law, name), _quantiles(values, law), _lag(values, name), *projections]


def of_design(points: Array, across: Array) -> list[Plot]:
    """One randomisation, then one value from each of many."""
    first = _scatter("One randomisation", "coordinate 1", "coordinate 2", points[:, 0], points[:, 1])
    return [first, _histogram(across, UNIFORM), _quantiles(across, UNIFORM), _lag(across, "randomisation")]


def _histogram(values: Array, law: Law, name: str = "value") -> Plot:
    span = min(law.low, max(values.min(), -1e9)), max(law.high, min(values.max(), 1e9))
    counts, edges = np.histogram(values, int(np.clip(len(values) // 200, 16, 80)), span)
    fine = np.linspace(*span, 241)
    layers = (
        Steps(edges, counts / len(values) / np.diff(edges), "sampled"),
        Curve((fine[1:] + fine[:-1]) / 2, np.diff(law.cdf(fine)) / np.diff(fine), "exact density", "ink"),
    )
    return Plot("Histogram", name, "density", layers)


def _quantiles(values: Array, law: Law) -> Plot:
    # Ranks are spaced to reach the smallest and the largest value, where faults show first.
    count = len(values)
    lower = (
        np.union1d(np.geomspace(1, count / 2, 80).astype(int), np.linspace(1, count / 2, 40).astype(int)) - 1
    )
    ranks = np.union1d(lower, count - 1 - lower)
    exact = law.quantile((ranks + 0.5) / count)
    ends = exact[[0, -1]]
    layers = Curve(ends, ends, "exact", "ink", dashed=True), Scatter(exact, np.sort(values)[ranks], "sampled")
    return Plot("Q-Q plot", "exact quantile", "sampled quantile", layers)


def _lag(values: Array, name: str = "value") -> Plot:
    shown = values[: PLOTTED_POINTS + 1]
    return _scatter("Lag plot", name, f"next {name}", shown[:-1], shown[1:])


def _corner(values: Array) -> Plot:
    """Magnifies a strip of the lag plot, where a congruential generator's lattice shows."""
    kept = np.flatnonzero(values[:-1] < PLOTTED_POINTS / len(values))[:PLOTTED_POINTS]
    points = Scatter(values[kept], values[kept + 1], size=3)
    return Plot("Lag plot, magnified", "value", "next value", (points,))


def _normal_tails(values: Array) -> Plot:
    counts, edges = np.histogram(np.minimum(np.abs(values), 6), 60, (0, 6))
    beyond = counts[::-1].cumsum()[::-1] / len(values)
    seen = beyond > 0
    layers = (
        Curve(edges, 2 * scipy.special.ndtr(-edges), "exact", "ink", dashed=True),
        Scatter(edges[:-1][seen], beyond[seen], "sampled"),
    )
    return Plot("Tails", "distance from 0", "share beyond", layers, log_y=True)


def _scatter(title: str, x_label: str, y_label: str, x: Array, y: Array) -> Plot:
    return Plot(title, x_label, y_label, (Scatter(x.copy(), y.copy(), size=3),), equal_aspect=True)
