"""What the user has changed of a plot, and what is drawn behind it."""

from dataclasses import dataclass, field

import numpy as np

from mcstudio.core.plots import Bars, Curve, Layer, Plot, Steps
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

    def applied(self, plot: Plot) -> Plot:
        changes: dict[str, object] = {}
        for axis, name in enumerate("xy"):
            log, ends = (plot.log_x, plot.log_y)[axis], (plot.x_range, plot.y_range)[axis]
            if self.logs.get(axis, log) != log and allows_log(plot, axis):
                log = changes[f"log_{name}"] = not log
            if axis in self.zoomed:
                ends = changes[f"{name}_range"] = self.zoomed[axis]
            if log and ends and min(ends) <= 0:
                changes[f"{name}_range"] = None
        return plot.replace(**changes) if changes else plot


def with_ghost(plot: Plot, earlier: Plot) -> Plot:
    """The plot, after the curves, histograms and bars of an earlier one, in ranges that hold both."""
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
            ghosts.append(layer.replace(label="before", colour="muted"))
    ranges = {
        name: (min(*new, *old), max(*new, *old))
        for name in ("x_range", "y_range")
        if (new := getattr(plot, name)) and (old := getattr(earlier, name))
    }
    return plot.replace(layers=(*ghosts, *plot.layers), **ranges) if ghosts else plot
