"""Picks the range that an axis shows, and maps its numbers to pixels."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.plots import Band, Bars, Curve, Image, Layer, Plot, Rule, Scatter, Steps, Texts

#: The ends of an axis. On a log axis they are logarithms.
Range = tuple[float, float]
MARGIN = 0.04
#: Pixels are kept this close to the view, since Qt's rasteriser overflows on more.
FARTHEST = 3e4
#: A range must be one whose width a float can hold.
LARGEST, LARGEST_POWER = 8e307, 307.0


class Scale(NamedTuple):
    """`low` lies at the pixel `start`, and `high` at `end`."""

    log: bool
    low: float
    high: float
    start: float
    end: float

    def __call__(self, values: Array | Sequence[float], floor: bool = False) -> Array:
        """Pixels. What a log axis cannot show is NaN, or with `floor` far below the view."""
        placed = np.asarray(values, dtype=float)
        if self.log:
            placed = np.log10(np.where(placed <= 0, 0 if floor else np.nan, placed))
        placed = (placed - self.low) / (self.high - self.low) * (self.end - self.start) + self.start
        return np.asarray(np.minimum(np.maximum(placed, -FARTHEST), FARTHEST))

    def pixel(self, value: float) -> float:
        with np.errstate(all="ignore"):
            return float(self([value], floor=True)[0])

    def along(self, pixel: float) -> float:
        """Where a pixel lies in the range."""
        return self.low + (pixel - self.start) / (self.end - self.start) * (self.high - self.low)

    def value(self, pixel: float) -> float:
        return from_range(self.along(pixel), self.log)

    def step(self, value: float) -> float:
        """What one pixel is worth there."""
        step = (self.high - self.low) / abs(self.end - self.start)
        return step * abs(value) * math.log(10) if self.log else step


def from_range(end: float, log: bool) -> float:
    return 10.0 ** min(max(end, -LARGEST_POWER), LARGEST_POWER) if log else end


def drawable(low: float, high: float, log: bool) -> Range:
    """The nearest range that floats can span and can divide."""
    largest = LARGEST_POWER if log else LARGEST
    low, high = (min(max(end, -largest), largest) for end in (low, high))
    least = max(16 * math.ulp(max(-low, high, log)), 1e-306)
    return (low, high) if high - low >= least else (low - least / 2, high + least / 2)


def fit(plot: Plot, axis: int) -> Range:
    """The range of the data on the x (0) or y (1) axis."""
    log = (plot.log_x, plot.log_y)[axis]
    given = (plot.x_range, plot.y_range)[axis]
    values = _joined([given] if given else [part for layer in plot.layers for part in _extent(layer, axis)])
    if log:
        values = values[values > 0]
    if len(values) == 0:
        return 0.0, 1.0
    low, high = float(values.min()), float(values.max())
    if low == high:
        low, high = (low / 2, high * 2) if log else (low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10)
    if log:
        low, high = math.log10(max(low, 5e-324)), math.log10(high)
    margin = 0.0 if given or all(isinstance(layer, Image) for layer in plot.layers) else (high - low) * MARGIN
    return drawable(low - (margin if low or log else 0), high + margin, log)


def is_backdrop(layer: Layer) -> bool:
    return isinstance(layer, Image) and layer.scale == "faint"


def allows_log(plot: Plot, axis: int) -> bool:
    """Whether a log axis would hide no data but zeros, and bend no picture."""
    if (plot.log_x, plot.log_y)[axis]:
        return True
    if (plot.x_ticks, plot.y_ticks)[axis] or plot.equal_aspect or not plot.axes:
        return False
    parts: list[Array | Sequence[float]] = []
    if plot.cumulative and axis == 0:  # A curve to compare with may reach where the values do not.
        parts.append(plot.cumulative.x)
    for layer in plot.layers:
        match layer:
            case Image() if is_backdrop(layer):
                pass
            case Image():
                return False
            case _ if plot.cumulative and axis == 0:
                pass
            case Steps() if axis == 0:
                parts.append(np.asarray(layer.edges)[1:][np.asarray(layer.heights) != 0])
            case Bars():
                parts.append(layer.x - layer.width / 2 if axis == layer.horizontal else layer.heights)
            case Band():
                parts.append(layer.high if axis else layer.x)
            case _:
                parts.extend(_extent(layer, axis))
    values = _joined(parts)
    return bool((values > 0).any() and not (values < 0).any())


def _joined(parts: Sequence[Array | Sequence[float]]) -> Array:
    values: Array = np.concatenate([np.empty(0), *parts], axis=None)
    return values[np.isfinite(values)]


def _extent(layer: Layer, axis: int) -> Iterator[Array | tuple[float, ...]]:
    match layer:
        case Curve() | Scatter() | Texts():
            yield (layer.x, layer.y)[axis]
        case Band() if axis == 0:
            yield layer.x
        case Band():
            # The first intervals can be wide enough to flatten everything else.
            yield from (layer.low[len(layer.low) // 3 :], layer.high[len(layer.high) // 3 :])
        case Steps():
            yield from (layer.edges,) if axis == 0 else (layer.heights, (0.0,))
        case Bars() if axis == layer.horizontal:
            yield from (layer.x - layer.width / 2, layer.x + layer.width / 2)
        case Bars():
            yield from (part for part in (layer.heights, (0.0,), layer.low, layer.high) if part is not None)
        case Image():
            yield layer.extent[2 * axis : 2 * axis + 2]
        case Rule() if layer.vertical == (axis == 0):
            yield (layer.at,)


def steady(shown: Range, wanted: Range, loosest: float) -> Range:
    """Keep the range that is shown while it still suits: moving axes are restless, and slow to draw."""
    span = wanted[1] - wanted[0]
    slack = span * MARGIN / 2
    low_fits, high_fits = shown[0] <= wanted[0] + slack, wanted[1] - slack <= shown[1]
    low = shown[0] if low_fits else wanted[0] - 0.1 * span * bool(wanted[0])
    high = shown[1] if high_fits else wanted[1] + 0.2 * span
    return wanted if high - low > loosest * span else (low, high)
