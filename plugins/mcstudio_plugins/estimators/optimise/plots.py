"""The points over the landscape, and the best value so far."""

import numpy as np

from mcstudio.api import Array, Curve, History, Image, Layer, Plot, Scatter
from mcstudio_plugins.estimators.optimise.objective import COST, Objective

CELLS = 96


def landscape(objective: Objective, best: Array, earlier: Array, current: Array) -> Plot:
    """The formula along the first one or two variables, with any others held at the best point.

    `best` and each column of `earlier` and `current` are a point followed by its cost.
    """
    box, sign = objective.box, objective.sign
    left, right = _view(objective, 0, best, earlier)
    if box.dimension == 1:
        grid = np.linspace(left, right, 600)
        backdrop: Layer = Curve(grid, _shown(sign * objective.costs(grid[None])), "", "ink")
        y_label, y_range, y_sign = objective.label, None, sign
    else:
        bottom, top = y_range = _view(objective, 1, best, earlier)
        centres = (np.arange(CELLS) + 0.5) / CELLS
        points = np.repeat(best[:COST, None], CELLS * CELLS, axis=1)
        points[0] = np.tile(left + (right - left) * centres, CELLS)
        points[1] = np.repeat(bottom + (top - bottom) * centres, CELLS)
        costs = objective.costs(points)
        # Shading by rank shows the valleys whatever the range of the values.
        ranks = np.where(costs < np.inf, -np.searchsorted(np.sort(costs), costs), np.nan)
        backdrop = Image(ranks.reshape(CELLS, CELLS), (left, right, bottom, top), scale="faint")
        y_label, y_sign = box.names[1], 1
    layers = (
        backdrop,
        Scatter(earlier[0], _shown(y_sign * earlier[1]), "tried", 0, size=3),
        Scatter(current[0], _shown(y_sign * current[1]), "latest", 2),
        Scatter(best[:1], _shown(y_sign * best[1:2]), "best", 1, size=11),
    )
    title = "Landscape" if box.dimension <= 2 else "Landscape through the best point"
    return Plot(title, box.names[0], y_label, layers, x_range=(left, right), y_range=y_range)


def progress_plots(history: History, names: tuple[str, ...], noun: str) -> list[Plot]:
    optimum = _shown(history.of("optimum")[0])
    curves = tuple(Curve(history.samples, history.of(name)[0], name, i) for i, name in enumerate(names[:6]))
    with np.errstate(over="ignore"):
        gaps = np.abs(optimum - optimum[-1])
    distance = Curve(history.samples, gaps)
    return [
        Plot("Best value so far", noun, "formula", (Curve(history.samples, optimum),), log_x=True),
        Plot("Best point so far", noun, "variable", curves, log_x=True),
        Plot("Distance from the best value", noun, "difference", (distance,), log_x=True, log_y=True),
    ]


def _view(objective: Objective, axis: int, best: Array, earlier: Array) -> tuple[float, float]:
    """The bounds, or where they are infinite, the neighbourhood of the best point."""
    box, at = objective.box, float(best[axis])
    if box.finite[axis]:
        return float(box.low[axis]), float(box.high[axis])
    reach = max(3 * float(np.median(np.abs(earlier[axis] - at))), abs(at)) or 1.0
    return max(at - reach, float(box.low[axis])), min(at + reach, float(box.high[axis]))


def _shown(values: Array) -> Array:
    return np.where(np.isfinite(values), values, np.nan)
