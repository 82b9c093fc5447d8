"""Reads chances and percentiles from `Plot.cumulative`, claiming no more than the curve holds."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from mcstudio.core.formatting import with_unit
from mcstudio.core.plots import Curve
from mcstudio.core.ticks import plain, rounded

#: However few points a curve has, it is read to a whole percent.
COARSEST = 0.01
#: Away from the tails, it is read to no less than this.
FINEST = 0.001
#: Chances that differ by less than this differ by rounding.
ROUNDING = 1e-14
NONE_SEEN = "none seen"


class Reading(NamedTuple):
    """P(X ≤ `value`) `relation` `below`, and the chance `above`."""

    value: float
    relation: str
    below: str
    above: str
    unit: str = ""

    def words(self, name: str) -> str:
        value = with_unit(plain(self.value), self.unit)
        return f"P({name} ≤ {value}) {self.relation} {self.below} · above: {self.above}"


class Cumulative:
    def __init__(self, curve: Curve) -> None:
        kept = np.isfinite(curve.x) & np.isfinite(curve.y)
        self.x = np.asarray(curve.x, dtype=float)[kept]
        self.y = np.asarray(curve.y, dtype=float)[kept].clip(0, 1)
        rises = np.diff(self.y)
        rising = rises > ROUNDING
        self._grain = float(rises[rising].min(initial=COARSEST))
        jumps = rising & (np.diff(self.x) == 0)
        self.is_discrete = 0 < jumps.sum() == rising.sum()
        #: Those that catch the marker, unlike the single trials in the tail of a smooth distribution.
        self._jumps = self.x[1:][jumps & (self.is_discrete | (rises >= FINEST))]
        #: The smallest chances that the curve gives to its lower and upper tails.
        self._least = [float(tail[tail > ROUNDING].min(initial=COARSEST)) for tail in (self.y, 1 - self.y)]

    def at_value(self, value: float) -> Reading:
        x, y = self.x, self.y
        # A jump at 0.1 + 0.2 counts at 0.3.
        tied = self._jumps[np.abs(self._jumps - value) <= ROUNDING * abs(value)]
        after = int(np.searchsorted(x, tied.max(initial=value), "right"))
        if after == 0:
            return self._bound(value, 0, y[0])
        chance, exact = float(y[after - 1]), value <= x[after - 1]
        if after == len(x) and not exact:
            return self._bound(value, 1, 1 - chance)
        if not exact:
            rise = y[after] - chance
            chance, exact = chance + rise * (value - x[after - 1]) / (x[after] - x[after - 1]), rise == 0
        side = int(chance > 0.5)
        tail = abs(side - chance)
        if tail < self._least[side] - ROUNDING:
            return self._bound(value, side, self._least[side] if tail > ROUNDING else 0)
        step = min(FINEST, tail / 10)
        return Reading(value, "=", *_percentages(chance, step if exact else max(step, self._grain)))

    def at_chance(self, chance: float) -> Reading:
        """The least value that has this chance at or below it, or the nearest chance that the curve holds."""
        y = self.y
        held = min(max(chance, self._least[0], y[0]), 1 - self._least[1], y[-1])
        value, width = self._quantile(held)
        if width == 0:
            return self.at_value(self._just_past(value))
        spread = self._spread()
        value = rounded(value, min(max(width, spread / 1000), spread / 30))
        step = ROUNDING if held == chance else min(held, 1 - held) / 10
        return Reading(value, "=", *_percentages(held, step))

    def _spread(self) -> float:
        return self._quantile(0.75)[0] - self._quantile(0.25)[0] or float(self.x[-1] - self.x[0])

    def _quantile(self, chance: float) -> tuple[float, float]:
        """And the width of the straight piece that it lies on."""
        x, y = self.x, self.y
        end = min(int(np.searchsorted(y, chance - ROUNDING)), len(y) - 1)
        if end == 0 or y[end] == y[end - 1]:
            return float(x[end]), 0.0
        width = float(x[end] - x[end - 1])
        return float(x[end] - width * max(y[end] - chance, 0) / (y[end] - y[end - 1])), width

    def _bound(self, value: float, side: int, tail: float) -> Reading:
        """For a value so far down (0) or up (1) that the chance beyond is only known to be under `tail`."""
        if tail <= ROUNDING:
            return Reading(value, "≈", "100%", NONE_SEEN) if side else Reading(value, "≈", "0%", "all seen")
        step = 10.0 ** math.floor(math.log10(tail / 10) + 1e-9)
        tail = math.ceil(tail / step - 1e-3) * step  # Outwards, so that it stays a bound.
        below, above = _percentages(abs(side - tail), step, trim=True)
        return Reading(value, ">", below, f"< {above}") if side else Reading(value, "<", below, f"> {above}")

    def _just_past(self, jump: float) -> float:
        """The jump itself if it is a short number, or else a short number with the same chance."""
        if float(f"{jump:.15g}") == (short := float(f"{jump:.10g}")):
            return short
        later = self.x[self.x > jump]
        step = (
            min(self._spread() / 1000, (later[0] - jump) / 2 if len(later) else math.inf) or abs(jump) / 1000
        )
        return (
            rounded(jump + 10.0 ** math.floor(math.log10(step) + 1e-9) / 2, step)
            if 0 < step < math.inf
            else jump
        )

    def beside(self, value: float, step: float) -> float:
        """Where a key press moves the marker: by `step`, but never past a jump."""
        after = int(np.searchsorted(self._jumps, value))
        stops = np.array(
            [self._just_past(jump) for jump in self._jumps[max(after - 2, 0) : after + 2].tolist()]
        )
        ahead = stops[stops > value] if step > 0 else stops[stops < value][::-1]
        if len(ahead) and (self.is_discrete or abs(ahead[0] - value) <= abs(step)):
            return float(ahead[0])
        return value if self.is_discrete else rounded(value + step, abs(step))

    def near(self, value: float, pixel: float) -> float:
        """Where a drag leaves the marker: on a jump close by, or else on a round number."""
        if len(self._jumps):
            jump = float(self._jumps[np.abs(self._jumps - value).argmin()])
            if self.is_discrete or abs(jump - value) <= 4 * pixel:
                return self._just_past(jump)
        return rounded(value, pixel)


def _percentages(chance: float, step: float, *, trim: bool = False) -> tuple[str, str]:
    """It and its complement, which add up to 100% as they are written."""
    place = math.floor(math.log10(100 * step) + 1e-9)
    below = Decimal(100 * float(chance)).quantize(Decimal(1).scaleb(place))
    parts = [part.normalize() if trim or step == ROUNDING else part for part in (below, 100 - below)]
    first, second = (f"{part:f}%" if part.adjusted() > -7 else f"{plain(float(part))}%" for part in parts)
    return first, second
