"""Pictures of the points over the integrand, and of the adapted grid."""

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Curve, Image, Layer, Plot, Scatter
from mcstudio.toolkit.histograms import similar_spans
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.placing import BINS
from mcstudio_plugins.estimators.integral.sampling import IntegralPlan, PlottedPoints

CURVE_POINTS, IMAGE_SIDE, MOST_AXES = 400, 128, 6


def points_plot(integrand: Integrand, plan: IntegralPlan, points: PlottedPoints) -> Plot:
    views = [_view(integrand, plan, axis) for axis in range(min(integrand.dimension, 2))]
    for axis, (low, high) in enumerate(views):
        points = PlottedPoints(*np.compress((low <= points[axis]) & (points[axis] <= high), points, axis=1))
    if integrand.dimension == 1:
        return _over_curve(integrand, plan, points, views[0])
    x, y, values, inside, scores, _ = points
    layers: list[Layer] = [_backdrop(integrand, *views)] if integrand.dimension == 2 else []
    if plan.box is not None or (integrand.has_jumps and integrand.region is None and not scores.all()):
        layers += _two_kinds(x, y, scores != 0, "hit", "miss")
    elif integrand.region is not None:
        layers += _two_kinds(x, y, inside == 1, "inside", "outside")
    elif layers:
        layers.append(Scatter(x, y, colour=1, size=3))
    else:
        defined = np.isfinite(values)
        layers.append(Scatter(x[defined], y[defined], values=values[defined]))
    subject = "integrand" if integrand.region is None else "region"
    title = f"Points over the {subject}" if integrand.dimension == 2 else "Points on the first two axes"
    across, up = integrand.names[:2]
    return Plot(
        title,
        across,
        up,
        tuple(layers),
        x_range=views[0],
        y_range=views[1],
        equal_aspect=similar_spans(views[0], views[1]),
    )


def grid_plot(integrand: Integrand, grid: VegasGrid) -> Plot:
    layers = []
    for colour, axis in enumerate(np.flatnonzero(grid.bent)[:MOST_AXES]):
        knots = grid.knots[axis]
        knots = knots[np.isfinite(knots)]
        density = np.repeat(1 / (BINS * np.diff(knots)), 2)
        layers.append(Curve(np.repeat(knots, 2)[1:-1], density, integrand.names[axis], colour))
    steep = any(layer.y.max() > 100 * np.median(layer.y) for layer in layers)
    return Plot("Adapted grid", "coordinate", "density of points", tuple(layers), log_y=steep)


def _view(integrand: Integrand, plan: IntegralPlan, axis: int) -> tuple[float, float]:
    """A grid's finite bounds, or else a little beyond where most of the trial's points fell."""
    assert plan.trial is not None
    ends, bounds = np.quantile(plan.trial.plotted[axis], [1 / 16, 15 / 16]), integrand.bounds[axis]
    around = (ends + np.diff(ends) * [-0.5, 0.5]).clip(*bounds)
    low, high = np.where(np.isfinite(bounds) & (plan.grid is not None), bounds, around).tolist()
    return low, high


def _two_kinds(x: Array, y: Array, first: NDArray[np.bool_], name: str, other_name: str) -> list[Layer]:
    return [Scatter(x[first], y[first], name, 0, 3), Scatter(x[~first], y[~first], other_name, 1, 3)]


def _defined(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)


def _centres(view: tuple[float, float], count: int) -> Array:
    return np.linspace(*view, 2 * count + 1)[1::2]


def _over_curve(
    integrand: Integrand, plan: IntegralPlan, points: PlottedPoints, view: tuple[float, float]
) -> Plot:
    x, _, values, inside, scores, heights = points
    # The points lie close together wherever the curve has a peak that even steps could pass over.
    along = np.union1d(even := _centres(view, CURVE_POINTS), x[:CURVE_POINTS])
    curve = _defined(integrand.values(along[None]))
    y_range = None
    if plan.box is not None:
        layers = _two_kinds(x, heights, scores != 0, "hit", "miss")
    else:
        values = _defined(np.where(inside == 0, 0, values))
        layers = [Scatter(x[np.isfinite(values)], values[np.isfinite(values)], "points", 0, 5)]
        # A singularity would flatten the rest.
        if plan.grid and (plan.grid.powers > 0).any() and np.isfinite(curve).any():
            low, high = np.nanquantile(np.append(curve[np.isin(along, even)], 0), [0.02, 0.98])
            y_range = min(float(low), 0.0), max(float(high), 0.0)
    layers.append(Curve(along, curve, "integrand", "ink"))
    name = integrand.names[0]
    return Plot("Points over the integrand", name, "integrand", tuple(layers), x_range=view, y_range=y_range)


def _backdrop(integrand: Integrand, across: tuple[float, float], up: tuple[float, float]) -> Image:
    points = np.stack(np.meshgrid(_centres(across, IMAGE_SIDE), _centres(up, IMAGE_SIDE))).reshape(2, -1)
    return Image(_defined(integrand.values(points)).reshape(IMAGE_SIDE, -1), (*across, *up), scale="faint")
