"""Finds what lies under the pointer, and says it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.plots import Band, Bars, Curve, Image, Layer, Plot, Rule, Scatter, Steps, value_range
from mcstudio.core.ticks import plain, rounded
from mcstudio.gui import theme
from mcstudio.gui.plots.layers import Shape, cell_edges
from mcstudio.gui.plots.scales import Scale

#: A point or line within this many pixels of the pointer wins over the bar or cell behind it.
REACH = 5


class Readout(NamedTuple):
    #: In pixels, as is the place that it is about.
    distance: float
    x: float
    y: float
    lines: tuple[str, ...]


def readout(plot: Plot, scales: Sequence[Scale], ghosts: int, x: float, y: float) -> Readout | None:
    """The plot's first `ghosts` layers are read only where nothing else is as near."""
    reader, nearest = _Reader(plot, scales, x, y), None
    with np.errstate(all="ignore"):
        for number, layer in enumerate(plot.layers):
            if found := reader.read(layer):
                found = found._replace(distance=found.distance + (number < ghosts))
                nearest = found if nearest is None or found.distance <= nearest.distance else nearest
    return nearest and nearest._replace(lines=tuple(line for line in nearest.lines if line))


class _Reader:
    def __init__(self, plot: Plot, scales: Sequence[Scale], x: float, y: float) -> None:
        self._plot, self._scales, self._pointer = plot, scales, (x, y)
        self._reach = REACH * theme.zoom()

    def read(self, layer: Layer) -> Readout | None:
        match layer:
            case Curve() | Scatter():
                return self._point(layer)
            case Band():
                return self._band(layer)
            case Steps():
                return self._bin(layer)
            case Bars():
                return self._bar(layer)
            case Image():
                return self._cell(layer)
            case Rule():
                axis, place = int(not layer.vertical), list(self._pointer)
                place[axis] = self._scales[axis].pixel(layer.at)
                if (distance := abs(place[axis] - self._pointer[axis])) < self._reach:
                    return Readout(
                        distance + 2, place[0], place[1], (layer.label, self._said(axis, layer.at))
                    )
        return None

    def _number(self, axis: int, value: float, step: float = np.inf) -> str:
        """With the digits that a pixel resolves, and at least three. A whole number keeps all of its own."""
        if abs(value) < 1e15 and value == int(value):
            return plain(value)
        return plain(value, min(self._scales[axis].step(value), abs(value) / 100, step or np.inf))

    def _named(self, axis: int, text: str) -> str:
        label = (self._plot.x_label, self._plot.y_label)[axis]
        return "" if not self._plot.axes else f"{label}: {text}" if label else text

    def _said(self, axis: int, value: float, step: float = np.inf) -> str:
        names = (self._plot.x_ticks, self._plot.y_ticks)[axis]
        is_name = -0.5 < value < len(names) - 0.5 and bool(names)
        return self._named(axis, names[round(value)] if is_name else self._number(axis, value, step))

    def _between(self, axis: int, low: float, high: float) -> str:
        return " to ".join(self._number(axis, end, abs(high - low) / 10) for end in (low, high))

    def _is_in_view(self, x: Array, y: Array) -> Array:
        across, up = (
            np.abs(pixels - (scale.start + scale.end) / 2) <= abs(scale.end - scale.start) / 2 + 1
            for pixels, scale in zip((x, y), self._scales, strict=True)
        )
        return np.asarray(across & up)

    def _point(self, layer: Curve | Scatter) -> Readout | None:
        shape = Shape(layer, self._scales, False)
        offsets = (shape.x - self._pointer[0]) + 1j * (shape.y - self._pointer[1])
        distances = np.where(self._is_in_view(shape.x, shape.y), np.abs(offsets), np.inf)
        if not np.isfinite(distances).any():
            return None
        at = int(distances.argmin())
        distance, step = float(distances[at]), np.inf
        lines = [layer.label, self._said(0, layer.x[at])]
        more = []
        if isinstance(layer, Curve):
            # The pointer can be on the line, yet far from any of its points.
            moves = np.diff(offsets)
            closest = offsets[:-1] + (-offsets[:-1] / moves).real.clip(0, 1) * moves
            distance = float(np.fmin.reduce(np.abs(closest), initial=distance))
            for band in self._plot.layers:
                if isinstance(band, Band) and band.colour == layer.colour:
                    for same in np.flatnonzero(band.x == layer.x[at])[:1]:
                        low, high = band.low[same], band.high[same]
                        if not np.isnan([low, high]).any():
                            step = abs(high - low) / 10
                            more.append(f"{band.label or 'band'}: {self._between(1, low, high)}")
        elif layer.values is not None:
            lines[0] = ""
            more.append(_shade(layer, layer.values[at]))
        return Readout(distance, shape.x[at], shape.y[at], (*lines, self._said(1, layer.y[at], step), *more))

    def _band(self, layer: Band) -> Readout | None:
        curves = (other for other in self._plot.layers if isinstance(other, Curve))
        if any(curve.colour == layer.colour and np.array_equal(curve.x, layer.x) for curve in curves):
            return None  # Its curve reads it out.
        x, y = self._scales[0](layer.x), self._scales[1]
        known = np.isfinite(x) & ~np.isnan(layer.low) & ~np.isnan(layer.high)
        if not known.any():
            return None
        at = int(np.where(known, np.abs(x - self._pointer[0]), np.inf).argmin())
        top, bottom = sorted(y.pixel(end[at]) for end in (layer.low, layer.high))
        level = min(max(self._pointer[1], top), bottom)
        ends = self._named(1, self._between(1, layer.low[at], layer.high[at]))
        lines = layer.label, self._said(0, layer.x[at]), ends
        return Readout(2 * self._reach + abs(level - self._pointer[1]), x[at], level, lines)

    def _bin(self, layer: Steps) -> Readout | None:
        at = int(np.searchsorted(layer.edges, self._scales[0].value(self._pointer[0]))) - 1
        if not 0 <= at < len(layer.heights):
            return None
        low, high = layer.edges[at : at + 2]
        middle = low / 2 + high / 2
        is_count = high - low == 1 and middle == int(middle)
        place = self._said(0, middle) if is_count else self._named(0, self._between(0, low, high))
        lines = layer.label, place, self._said(1, layer.heights[at])
        return self._column(0, middle, layer.heights[at], 0, lines)

    def _bar(self, layer: Bars) -> Readout | None:
        across, along = int(layer.horizontal), int(not layer.horizontal)
        sides = [self._scales[across](layer.x + side * layer.width / 2) for side in (-1, 1)]
        gaps = np.abs(self._pointer[across] - (sides[0] + sides[1]) / 2) - np.abs(sides[1] - sides[0]) / 2
        if np.isnan(gaps).all():
            return None
        at = int(np.nanargmin(gaps))
        lines = [layer.label, self._said(across, layer.x[at]), self._said(along, layer.heights[at])]
        if layer.low is not None and layer.high is not None and not np.isnan(layer.low[at] + layer.high[at]):
            lines[2] = self._said(along, layer.heights[at], abs(layer.high[at] - layer.low[at]) / 10)
            lines.append(f"error bar: {self._between(along, layer.low[at], layer.high[at])}")
        return self._column(across, layer.x[at], layer.heights[at], max(gaps[at], 0), lines)

    def _column(self, across: int, at: float, height: float, gap: float, lines: Sequence[str]) -> Readout:
        """Of columns that overlap, the one whose end is nearest is read."""
        along = self._scales[1 - across]
        place, tip = self._scales[across].pixel(at), along.pixel(np.nan_to_num(height))
        distance = self._reach + gap + abs(tip - self._pointer[1 - across]) / 1000
        x, y = (tip, place) if across else (place, tip)
        return Readout(distance, x, y, tuple(lines))

    def _cell(self, layer: Image) -> Readout | None:
        cell, place, lines = [], [], []
        for axis, scale in enumerate(self._scales):
            edges = cell_edges(layer, axis, scale)
            inside = np.flatnonzero(
                (edges[:-1] - self._pointer[axis]) * (edges[1:] - self._pointer[axis]) <= 0
            )
            if not len(inside):
                return None
            cell.append(at := int(inside[0]))
            place.append(float(edges[at] + edges[at + 1]) / 2)
            middle = scale.value(place[-1])
            lines.append(self._said(axis, rounded(middle, scale.step(middle) / 1000)))
        if np.isnan(value := layer.values[cell[1], cell[0]]):
            return None
        return Readout(self._reach, place[0], place[1], (*lines, _shade(layer, value)))


def _shade(layer: Image | Scatter, value: float) -> str:
    low, high = value_range(layer)
    step = min((high - low) / 300 or np.inf, abs(float(value)) / 100)
    return f"{layer.label or 'value'}: {plain(float(value), step)}"
