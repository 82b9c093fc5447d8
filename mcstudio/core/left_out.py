"""What a plot's range leaves out, in words."""

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcstudio.core.cumulative import ROUNDING
from mcstudio.core.plots import Plot, Scatter, Steps
from mcstudio.core.ticks import plain

#: Any tail loses its tip. It is worth words beyond this share, or this many spans of the view away.
NOTABLE_SHARE, NOTABLE_REACH = 0.001, 0.5
_SIDES = ("to the left", "to the right"), ("below", "above")


class Beyond(NamedTuple):
    """The values past the low (0) or high (1) `side` of an axis."""

    axis: int
    side: int
    share: float
    #: NaN where it is not known.
    farthest: float
    #: How many points there are in all, in a scatter. So few tell a count, but not the run's share.
    points: int = 0

    def words(self) -> str:
        reach = "" if math.isnan(self.farthest) else f", as far as {short(self.farthest)}"
        percent = plain(100 * self.share, min(10 * self.share, 1))
        amount = (
            f"{self.share * self.points:,.0f} of {self.points:,} points" if self.points else f"{percent}%"
        )
        return f"{amount} {_SIDES[self.axis][self.side]}{reach}"


def short(value: float) -> str:
    """To three digits, or to the unit."""
    return plain(value, abs(value) / 100 if not 100 < abs(value) < 1e9 else 1)


def is_far(value: float, low: float, high: float) -> bool:
    return max(low - value, value - high) > NOTABLE_REACH * (high - low)


@functools.lru_cache(16)
def notes_of(plot: Plot) -> tuple[str, ...]:
    """Its own note, and what it does not show."""
    parts = "; ".join(each.words() for each in beyond(plot))
    return tuple(filter(None, (plot.note, parts and f"Not shown: {parts}.")))


def beyond(plot: Plot) -> list[Beyond]:
    found = _of_distribution(plot) if plot.cumulative else _of_points(plot)
    return [
        each
        for each, ends in found
        if each.share > NOTABLE_SHARE or (each.share > ROUNDING and is_far(each.farthest, *ends))
    ]


def _of_distribution(plot: Plot) -> Iterator[tuple[Beyond, tuple[float, float]]]:
    assert plot.cumulative is not None
    x, y = plot.cumulative.x, plot.cumulative.y
    low, high = plot.x_range or (-math.inf, math.inf)
    edges = [each.edges for each in plot.layers if isinstance(each, Steps) and len(each.edges)]
    if edges:
        low, high = max(low, min(each[0] for each in edges)), min(high, max(each[-1] for each in edges))
    if len(x):
        below, at_most = np.interp([np.nextafter(low, -math.inf), high], x, y, left=0).tolist()
        # A curve that stops short of 0 or 1 does not tell where the values end.
        yield Beyond(0, 0, below, float(x[0]) if y[0] <= ROUNDING else math.nan), (low, high)
        yield Beyond(0, 1, 1 - at_most, float(x[-1]) if y[-1] >= 1 - ROUNDING else math.nan), (low, high)


def _of_points(plot: Plot) -> Iterator[tuple[Beyond, tuple[float, float]]]:
    clouds = [each for each in plot.layers if isinstance(each, Scatter)]
    for axis, ends in enumerate((plot.x_range, plot.y_range)):
        if clouds and ends and not (plot.x_ticks, plot.y_ticks)[axis]:
            values = np.concatenate([(each.x, each.y)[axis] for each in clouds])
            values, (low, high) = values[np.isfinite(values)], sorted(ends)
            for side, out in enumerate((values[values < low], values[values > high])):
                if len(out):
                    farthest = float(out.max() if side else out.min())
                    yield Beyond(axis, side, len(out) / len(values), farthest, len(values)), (low, high)
