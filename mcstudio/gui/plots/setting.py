"""What the user has changed of a plot, and what is drawn behind it."""

import math
from dataclasses import dataclass, field

import numpy as np

from mcstudio.core.cumulative import Cumulative, Reading
from mcstudio.core.plots import Bars, Curve, Layer, Plot, Rule, Steps
from mcstudio.gui.plots.log_axes import on_log_axis, unit_area
from mcstudio.gui.plots.scales import allows_log

FIRST_CHANCE = 0.95


@dataclass
class Setting:
    """It outlasts the frames of a run. Each dictionary is by axis: 0 for x and 1 for y."""

    logs: dict[int, bool] = field(default_factory=dict)
    zoomed: dict[int, tuple[float, float]] = field(default_factory=dict)
    #: The marker stays at this value, or without one at this chance.
    value: float | None = None
    chance: float = FIRST_CHANCE

    def scaled(self, plot: Plot) -> Plot:
        """With the log axes that the user has chosen."""
        original = plot
        for axis, wanted in sorted(self.logs.items()):
            if wanted != (plot.log_x, plot.log_y)[axis] and allows_log(original, axis):
                plot = on_log_axis(plot, axis) if wanted else plot.replace(**{f"log_{'xy'[axis]}": False})
        return plot

    def applied(self, plot: Plot) -> Plot:
        plot, changes = self.scaled(plot), dict[str, object]()
        for axis, name in enumerate("xy"):
            log, ends = (plot.log_x, plot.log_y)[axis], (plot.x_range, plot.y_range)[axis]
            if axis in self.zoomed:
                ends = changes[f"{name}_range"] = self.zoomed[axis]
            if log and ends and min(ends) <= 0:
                changes[f"{name}_range"] = None
        return plot.replace(**changes) if changes else plot

    def reading(self, cumulative: Cumulative | None) -> Reading | None:
        if cumulative is None or not len(cumulative.x):
            return None
        return cumulative.at_chance(self.chance) if self.value is None else cumulative.at_value(self.value)

    def exported(self, plot: Plot) -> Plot:
        """As it is in view, with the marker as a layer."""
        plot = self.applied(plot)
        if (reading := self.reading(Cumulative(plot.cumulative) if plot.cumulative else None)) is None:
            return plot
        label = f"marker: {reading._replace(unit=plot.x_unit).words(marked_name(plot))}"
        marker = Rule(reading.value, label, vertical=True, is_marker=True)
        return plot.replace(layers=(*plot.layers, marker))


def marked_name(plot: Plot) -> str:
    return (
        (plot.cumulative and plot.cumulative.label) or plot.x_label.removesuffix(f" ({plot.x_unit})") or "x"
    )


def _to_same_units(plot: Plot, earlier: Plot) -> float:
    """The factor that puts the heights of the earlier plot on the scale of this one, or NaN if none does."""
    if (plot.x_label, plot.log_x) != (earlier.x_label, earlier.log_x):
        return math.nan
    is_same = plot.y_label == earlier.y_label
    # A count depends on the number of values and on the width of the bins, whatever its axis is called.
    may_differ = not plot.log_x and not (is_same and plot.y_label == "density")
    if may_differ and math.isfinite(factor := unit_area(plot) / unit_area(earlier)):
        return factor
    return 1.0 if is_same else math.nan


def with_ghost(plot: Plot, earlier: Plot) -> Plot:
    """The plot, after the curves, histograms and bars of an earlier one, in ranges that hold both."""
    if math.isnan(factor := _to_same_units(plot, earlier)):
        return plot
    ghosts: list[Layer] = []
    for layer in earlier.layers:
        if isinstance(layer, Bars):
            names, before = ((each.x_ticks, each.y_ticks)[layer.horizontal] for each in (plot, earlier))
            x = np.asarray(layer.x, dtype=float)
            if before:  # A ranking may have changed its order.
                now = {name: at for at, name in enumerate(names)}
                moves = {at: now.get(name, np.nan) - at for at, name in enumerate(before)}
                x = x + [moves.get(at, np.nan) for at in np.rint(x).tolist()] if names != before else x
            # A little wider, so that it shows behind a longer bar.
            layer = layer.replace(x=x, width=layer.width * 1.16, low=None, high=None)
        if isinstance(layer, Curve | Steps | Bars):
            if factor != 1:
                heights = "y" if isinstance(layer, Curve) else "heights"
                layer = layer.replace(**{heights: factor * getattr(layer, heights)})
            ghosts.append(layer.replace(label="before", colour="muted"))
    ranges = {
        name: (min(*new, *old), max(*new, *old))
        for name in ("x_range", "y_range")
        if (new := getattr(plot, name)) and (old := getattr(earlier, name))
    }
    return plot.replace(layers=(*ghosts, *plot.layers), **ranges) if ghosts else plot
