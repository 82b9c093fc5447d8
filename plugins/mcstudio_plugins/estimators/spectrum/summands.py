"""The formulas as functions of an eigenvalue: their values, their jumps and peaks, and where they fail."""

import itertools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.formula import Formulas, Program
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio_plugins.estimators.spectrum.enclosure import EPSILON, neat

#: Every cell is halved this many times. After that, only those that keep most of their range are.
FULL_LEVELS = 11
MOST_CELLS = 1 << 15
#: Halving a cell halves the range of a smooth formula. At a feature it keeps this share, so many times over.
KEPT_SHARE, KEPT_TIMES = 0.7, 3
#: To tell a jump, its cell is halved so many more times.
FURTHER_LEVELS = 64
TINY = 1e-290
NO_FEATURES = np.empty((0, 5))


class Fault(NamedTuple):
    formula: int
    x: float
    undefined: bool


class Summands:
    def __init__(self, formulas: Formulas | None) -> None:
        self.names = formulas.outputs if formulas else ()
        self._compiled = (Program(formulas, ["x"]), FormulaRanges(formulas, ["x"])) if formulas else None

    def values(self, x: Array) -> Array:
        """With a first axis for the formulas."""
        if self._compiled is None:
            return np.empty((0, *x.shape))
        return self._compiled[0].evaluate(np.ascontiguousarray(x).reshape(1, -1)).reshape(-1, *x.shape)

    def ranges(self, low: Array, high: Array) -> tuple[Array, Array]:
        """The least and most between `low` and `high`. Where no bound is finite, as seen at those two."""
        if self._compiled is None:
            return self.values(low), self.values(high)
        least, most = self._compiled[1].over(low.reshape(1, -1), high.reshape(1, -1))
        if not (finite := np.isfinite(least) & np.isfinite(most)).all():
            ends = self.values(low.ravel()), self.values(high.ravel())
            least, most = np.where(finite, least, np.fmin(*ends)), np.where(finite, most, np.fmax(*ends))
        return least.reshape(-1, *low.shape), most.reshape(-1, *low.shape)

    def features(self, low: float, high: float, by_decades: bool = False) -> Array | Fault:
        """As in `Extent`, by interval arithmetic on ever smaller cells; or a place that is not finite."""
        # Powers of e keep the cuts off round numbers, where a peak is likely.
        cuts = np.exp(np.arange(math.log(low), math.log(high), 4.5))[1:].tolist() if by_decades else []
        found = []
        for ends in itertools.pairwise([low, *cuts, high]):
            if isinstance(rows := self._features(*ends), Fault):
                return rows
            found.append(rows)
        return np.vstack(found)

    def logarithms(self, low: float, high: float) -> Array:
        """A row for each formula that is a + b log(x) between two positive ends: its number, a and b."""
        x = np.geomspace(low, high, 1 << 14)
        values, logs = self.values(x), np.log(x)
        with np.errstate(all="ignore"):
            slopes = (values[:, -1] - values[:, 0]) / (logs[-1] - logs[0])
            rest = values - slopes[:, None] * logs
            fits = np.ptp(rest, axis=1) < 16 * EPSILON * np.abs(values).max(axis=1)
        return np.asarray(np.column_stack([np.arange(len(values)), rest.mean(axis=1), slopes])[fits])

    def _features(self, low: float, high: float) -> Array | Fault:
        finest = EPSILON * max(abs(low), abs(high), TINY)
        points = np.concatenate(
            [[low, high, min(max(0, low), high)], np.linspace(low, high, 1 << FULL_LEVELS)]
        )
        if fault := self._fault_among(points):
            return fault
        if self._compiled is None or low == high:
            return NO_FEATURES
        cells, level, found = np.array([[low], [high]]), 0, [NO_FEATURES]
        spans = self._spans(cells)
        times = np.zeros(spans.shape, int)
        while 0 < cells.shape[1] <= MOST_CELLS and cells[1, 0] - cells[0, 0] > 2 * finest:
            middles = cells[0] / 2 + cells[1] / 2
            halves = np.hstack([[cells[0], middles], [middles, cells[1]]])
            half_spans = self._spans(halves)
            kept = (half_spans >= KEPT_SHARE * np.tile(spans, 2)) & (half_spans > 0)
            # Radau's rules have a node on each end, so they see a peak there by themselves.
            inside = (cells[0] > low) & (cells[1] < high) & np.isfinite(spans)
            resolved = ~np.logical_or(*np.hsplit(kept, 2))
            found.append(
                _rows(cells, spans, (times >= KEPT_TIMES) & resolved & inside, np.zeros_like(inside))
            )
            level += 1
            going = kept.any(axis=0) | (level < FULL_LEVELS)
            cells, spans, times = (
                halves[:, going],
                half_spans[:, going],
                ((np.tile(times, 2) + 1) * kept)[:, going],
            )
        unbounded = np.isinf(spans)
        if fault := self._pole(cells[:, unbounded.any(axis=0)], low, high, self.values(points)):
            return fault
        left = (times >= min(KEPT_TIMES, level)) & ~unbounded & (spans > 0)
        rows = _rows(cells, spans, left, np.zeros_like(left))
        rows[:, 4] = self._are_jumps(rows)
        return np.vstack([*found, rows])

    def _are_jumps(self, rows: Array) -> NDArray[np.bool_]:
        """A jump keeps its height however narrow its cell. A cusp or a steep slope does not."""
        formulas, cells, heights = rows[:, 0].astype(int), rows[:, 1:3].T, rows[:, 3]
        # Where a formula underflows, its last step to 0 is none either.
        jumps = heights > TINY
        for _ in range(FURTHER_LEVELS):
            if not jumps.any():
                break
            # Geometric means soon narrow a cell that spans many decades.
            means = np.sign(cells[0]) * np.sqrt(np.abs(cells)).prod(axis=0)
            middles = np.where((cells[0] < means) & (means < cells[1]), means, cells[0] / 2 + cells[1] / 2)
            halves = np.array([cells[0], middles]), np.array([middles, cells[1]])
            lower, upper = (self._spans(half)[formulas, np.arange(len(rows))] for half in halves)
            cells = np.where(lower >= upper, *halves)
            jumps &= np.maximum(lower, upper) >= heights / 2
        return jumps

    def _spans(self, cells: Array) -> Array:
        assert self._compiled is not None
        least, most = self._compiled[1].over(cells[:1], cells[1:])
        with np.errstate(all="ignore"):
            spans = np.nan_to_num(most - least, nan=np.inf, posinf=np.inf)
        # What the functions' own rounding leaves is no feature.
        return np.where(spans < 1e-11 * np.abs(most), 0, spans)

    def _fault_among(self, points: Array) -> Fault | None:
        values = self.values(points)
        for formula, at in np.argwhere(~np.isfinite(values))[:1]:
            return Fault(int(formula), float(points[at]), bool(np.isnan(values[formula, at])))
        return None

    def _pole(self, cells: Array, low: float, high: float, usual: Array) -> Fault | None:
        """Interval arithmetic finds no bound for x*log(x) near 0 either, but only a pole goes on growing."""
        typical = np.median(np.abs(usual), axis=1)
        for left, right in cells.T[:64].tolist():
            width = right - left or EPSILON * abs(left)
            place = min(max(neat(left, 2 * width), low), high)
            if fault := self._fault_among(np.array([place, left, right])):
                return fault
            near, far = (
                self.values(np.clip(place + np.array([-n, n]) * width, low, high)) for n in (4, 4000)
            )
            for formula in np.flatnonzero((np.abs(near) - np.abs(far)).max(axis=1) > 1e-6 * typical):
                return Fault(int(formula), place, False)
        return None


def _rows(cells: Array, spans: Array, chosen: NDArray[np.bool_], jumps: NDArray[np.bool_]) -> Array:
    formulas, at = np.nonzero(chosen)
    return np.column_stack([formulas, cells[0, at], cells[1, at], spans[chosen], jumps[chosen]])
