"""Maps a plot's numbers to the coordinates that are drawn, and picks the range to show."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.plots import Band, Bars, Curve, Image, Layer, Plot, Rule, Scatter, Steps, Texts

Range = tuple[float, float]
MARGIN = 0.04
#: Drawn coordinates are kept within this many ranges of the view: Qt's rasteriser overflows on more.
FARTHEST = 1e3


@dataclass(frozen=True)
class AxisScale:
    """Logarithms, or else a shift and a factor that keep ticks short at 1e-30 or at 1e9 ± 0.001."""

    log: bool = False
    offset: float = 0.0
    factor: float = 1.0

    def __call__(self, values: Array | float) -> Array:
        values = np.asarray(values, dtype=float)
        if self.log:
            return np.log10(np.where(values > 0, values, np.nan))
        return (values - self.offset) / self.factor

    def label(self, name: str) -> str:
        shifted = f"{name} {'−' if self.offset > 0 else '+'} {abs(self.offset):.15g}" if self.offset else name
        return shifted if self.factor == 1 else f"{shifted} (×{self.factor:.0e})"


def fit(plot: Plot, axis: int, previous: AxisScale) -> tuple[AxisScale, Range]:
    """The scale for the x (0) or y (1) axis, and the range of the data in drawn coordinates."""
    log = (plot.log_x, plot.log_y)[axis]
    given = (plot.x_range, plot.y_range)[axis]
    parts = [given] if given else [part for layer in plot.layers for part in _extent(layer, axis)]
    values = np.concatenate([np.empty(0), *(np.ravel(part) for part in parts)])
    values = values[np.isfinite(values) & ((values > 0) | (not log))]
    if len(values) == 0:
        return AxisScale(log), (0.0, 1.0)
    low, high = float(values.min()), float(values.max())
    if low == high:
        low, high = (low / 2, high * 2) if log else (low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10)
    scale = AxisScale(log) if log else _linear(low, high, previous)
    low, high = float(scale(low)), float(scale(high))
    margin = 0.0 if given or all(isinstance(layer, Image) for layer in plot.layers) else (high - low) * MARGIN
    return scale, (low - (margin if low or log else 0), high + margin)


def _linear(low: float, high: float, previous: AxisScale) -> AxisScale:
    half = high / 2 - low / 2
    if (
        not previous.log
        and _reads_well(float(previous(low)), float(previous(high)))
        and previous != AxisScale()
    ):
        return AxisScale() if _reads_well(low, high) else previous
    if _reads_well(low, high) or half < 1e-305:
        return AxisScale()
    unit = 10.0 ** math.floor(math.log10(half))
    offset = round(low, -round(math.log10(unit)) - 1) if half < 1e-5 * max(abs(low), abs(high)) else 0.0
    if _reads_well(low - offset, high - offset):
        return AxisScale(offset=offset)
    return AxisScale(
        offset=offset, factor=10.0 ** math.floor(math.log10(max(abs(low - offset), abs(high - offset))))
    )


def _reads_well(low: float, high: float) -> bool:
    size = max(abs(low), abs(high))
    return 2e-3 <= size < 1e6 and high - low > 2e-5 * size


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


def steady(shown: Range | None, wanted: Range) -> Range:
    """Keep the range that is shown while it still suits: moving axes are restless, and slow to draw."""
    if shown is None:
        return wanted
    span = wanted[1] - wanted[0]
    slack = span * MARGIN / 2
    low_fits, high_fits = shown[0] <= wanted[0] + slack, wanted[1] - slack <= shown[1]
    if shown[1] - shown[0] > 1.6 * span:
        return wanted
    return shown[0] if low_fits else wanted[0] - 0.1 * span, shown[1] if high_fits else wanted[1] + 0.2 * span
