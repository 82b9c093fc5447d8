"""Rules that stand for numbers of the study, and dragging them."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from mcstudio.core.cumulative import NONE_SEEN, Cumulative
from mcstudio.core.plots import Handle, Plot, Rule
from mcstudio.core.ticks import plain, rounded
from mcstudio.gui.plots.scales import Scale


class Held(NamedTuple):
    handle: Handle
    value: float

    @property
    def at(self) -> float:
        return self.value - self.handle.offset

    @property
    def _edge(self) -> float:
        """A value that is at a low limit is within it."""
        return self.at - max(1e-13 * abs(self.at), math.ulp(0)) * (self.handle.side < 0)

    def words(self, plot: Plot, cumulative: Cumulative | None) -> tuple[str, ...]:
        name, side = f"{self.handle.name}: {plain(self.value)}", self.handle.side
        if not (side and cumulative and len(cumulative.x)):
            return (name,)
        reading = cumulative.at_value(self._edge)
        below = f"{reading.relation} {reading.below}".removeprefix("= ").replace("≈ 0%", NONE_SEEN)
        words = name, f"above: {reading.above}" if side > 0 else f"below: {below}"
        edges = [self._edge, *(each._edge for each in handled(plot) if each.handle.side == -side)]
        outside = 1 - float(np.ptp(np.interp(edges, cumulative.x, cumulative.y)))
        return (*words, f"outside both: {plain(100 * outside, 10 * outside)}%") if 0 < outside < 1 else words


def handled(plot: Plot) -> Iterator[Held]:
    for layer in plot.layers:
        if isinstance(layer, Rule) and layer.vertical and layer.handle:
            yield Held(layer.handle, layer.at + layer.handle.offset)


def moved(plot: Plot, held: Held) -> Plot:
    """With the rule where it is held."""
    layers = (
        each.replace(at=held.value - each.handle.offset)
        if isinstance(each, Rule) and each.handle and each.handle.path == held.handle.path
        else each
        for each in plot.layers
    )
    return plot.replace(layers=tuple(layers))


def dragged(plot: Plot, held: Held, scale: Scale, x: float) -> Held:
    """To a round number at a pixel. It stays where it is rather than meet the opposite limit."""
    handle, at = held.handle, scale.value(x)
    value = rounded(at + handle.offset, 2 * scale.step(at))
    others = (each.value for each in handled(plot) if each.handle.side * handle.side < 0)
    return Held(handle, value) if all(handle.side * (value - other) > 0 for other in others) else held


class HandleEdits(QObject):
    """What is done to handles, for whoever holds the study."""

    began = Signal()
    #: A handle, and its number or None.
    moved = Signal(object, object)
    #: Esc has put it back. `ended` follows.
    cancelled = Signal()
    ended = Signal()

    def set(self, handle: Handle, value: float | None) -> None:
        self.began.emit()
        self.moved.emit(handle, value)
        self.ended.emit()

    def pass_to(self, other: "HandleEdits") -> None:
        for name in ("began", "moved", "cancelled", "ended"):
            getattr(self, name).connect(getattr(other, name))
