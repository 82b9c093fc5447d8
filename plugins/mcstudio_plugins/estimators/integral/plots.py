"""Pictures of the points over the integrand, and of the adapted grid."""

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Curve, Image, Layer, Plot, Scatter
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.placing import BINS
from mcstudio_plugins.estimators.integral.sampling import IntegralPlan, PlottedPoints

CURVE_POINTS, IMAGE_SIDE, MOST_AXES = 400, 128, 6


def points_plot(integrand: Integrand, plan: IntegralPlan, points: PlottedPoints) -> Plot:
    views = [_view(knots) for knots in _knots(integrand, plan, points)]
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
    return Plot(title, across, up, tuple(layers), x_range=views[0], y_range=views[1])


def grid_plot(integrand: Integrand, grid: VegasGrid) -> Plot:
    layers = []
    for colour, axis in enumerate(np.flatnonzero(grid.bent)[:MOST_AXES]):
        knots = grid.knots[axis]
        knots = knots[np.isfinite(knots)]
        density = np.repeat(1 / (BINS * np.diff(knots)), 2)
        layers.append(Curve(np.repeat(knots, 2)[1:-1], density, integrand.names[axis], colour))
    steep = any(layer.y.max() > 100 * np.median(layer.y) for layer in layers)
    return Plot("Adapted grid", "coordinate", "density of points", tuple(layers), log_y=steep)


def _knots(integrand: Integrand, plan: IntegralPlan, points: PlottedPoints) -> Array:
    """The grid's on the first two axes. A mixture has none, but the points' quantiles serve as well."""
    if plan.grid is not None:
        return plan.grid.knots[:2]
    knots = np.quantile([points.x, points.y][: integrand.dimension], np.linspace(0, 1, BINS + 1), axis=1).T
    margins = (knots[:, -5] - knots[:, 4])[:, None] / 2
    knots[:, [0, -1]] = (knots[:, [4, -5]] + margins * [-1, 1]).clip(*integrand.bounds[:2].T[..., None])
    return np.asarray(knots)


def _view(knots: Array) -> tuple[float, float]:
    """The bounds, or towards an infinite one, a little beyond where most points fall."""
    margin = (knots[-5] - knots[4]) / 2
    low = knots[0] if np.isfinite(knots[0]) else knots[4] - margin
    high = knots[-1] if np.isfinite(knots[-1]) else knots[-5] + margin
    return float(low), float(high)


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
    # The knots lie close together wherever the curve has a peak that even steps could pass over.
    even = _centres(view, CURVE_POINTS)
    along = np.union1d(even, x[:CURVE_POINTS] if plan.grid is None else plan.grid.knots[0, 4:-4])
    curve = _defined(integrand.values(along[None]))
    y_range = None
    if plan.box is not None:
        layers = _two_kinds(x, heights, scores != 0, "hit", "miss")
    else:
        values = _defined(np.where(inside == 0, 0, values))
        layers = [Scatter(x[np.isfinite(values)], values[np.isfinite(values)], "points", 0, 5)]
        if (
            plan.grid and (plan.grid.powers > 0).any() and np.isfinite(curve).any()
        ):  # A singularity would flatten the rest.
            low, high = np.nanquantile(np.append(curve[np.isin(along, even)], 0), [0.02, 0.98])
            y_range = min(float(low), 0.0), max(float(high), 0.0)
    layers.append(Curve(along, curve, "integrand", "ink"))
    name = integrand.names[0]
    return Plot("Points over the integrand", name, f"f({name})", tuple(layers), x_range=view, y_range=y_range)


def _backdrop(integrand: Integrand, across: tuple[float, float], up: tuple[float, float]) -> Image:
    points = np.stack(np.meshgrid(_centres(across, IMAGE_SIDE), _centres(up, IMAGE_SIDE))).reshape(2, -1)
    return Image(_defined(integrand.values(points)).reshape(IMAGE_SIDE, -1), (*across, *up), scale="faint")
