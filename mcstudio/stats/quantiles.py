"""Quantiles of a stream of any length, from a mergeable summary of bounded size."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mcstudio.core.arrays import Array
from mcstudio.core.plots import Curve
from mcstudio.core.records import Tally
from mcstudio.core.report import Estimate
from mcstudio.stats import knots
from mcstudio.stats.intervals import Z95

#: With fewer values than this beyond a quantile, the width of its interval is itself noisy.
STEADY_BEYOND = 300


class Sketch(Tally, stored_as="sketch"):
    """A cumulative distribution, known at some thousands of knots and straight between them.

    Knots are placed by rank, so location, scale and heavy tails do not matter, and a value that
    recurs often is a knot with its exact count. Up to `knots.MOST` distinct values nothing is lost.
    """

    #: Three rows: each knot's value, ascending; how many values are below it; how many are at most it.
    knots: Array

    @classmethod
    def of(cls, values: ArrayLike) -> Self:
        """Summarise the finite ones among `values`. One large call is quicker than several small ones."""
        return cls(knots.of_values(np.ascontiguousarray(values, dtype=float).ravel()))

    def merge(self, later: Self) -> Self:
        larger, smaller = (self, later) if self.count >= later.count else (later, self)
        return type(self)(knots.merged(larger.knots, smaller.knots)) if smaller.count else larger

    @property
    def count(self) -> int:
        return round(self.knots.item(-1)) if self.knots.size else 0

    def at_rank(self, rank: ArrayLike) -> Array:
        """The smallest value that at least `rank` values do not exceed; NaN if there are none."""
        ranks = np.asarray(rank, dtype=float)
        return knots.values_at(self.knots, ranks.flatten()).reshape(ranks.shape)

    def quantile(self, p: ArrayLike) -> Array:
        """The inverse of `cdf`: 0 gives the minimum and 1 the maximum."""
        # Without the rounding, 0.07 * 100 would ask for the eighth value.
        return self.at_rank(np.rint(np.multiply(p, float(self.count)) * 1e6) / 1e6)

    def cdf(self, x: ArrayLike) -> Array:
        """The share of values that are at most `x`."""
        return self._ranks(x)[1, ...] / max(self.count, 1)

    def share_below(self, x: ArrayLike) -> Array:
        """The share of values that are less than `x`."""
        return self._ranks(x)[0, ...] / max(self.count, 1)

    def histogram(self, edges: ArrayLike) -> Array:
        """Counts in bins that hold their left edge, and the last its right edge too, as in NumPy."""
        below, at_most = self._ranks(edges)
        below[-1] = at_most[-1]
        return np.asarray(below[1:] - below[:-1])

    def cumulative(self, offset: float = 0.0) -> Curve:
        """For `Plot.cumulative`, on an axis that is less `offset`. The sketch must not be empty."""
        x, y = knots.outline(self.knots)
        return Curve(x - offset if offset else x, y)

    def interpolation_error(self, p: float) -> float:
        """Roughly how far `quantile(p)` may be from that of the values themselves."""
        return knots.interpolation_error(self.knots, float(p * self.count))

    def _ranks(self, x: ArrayLike) -> Array:
        points = np.asarray(x, dtype=float)
        return knots.ranks_at(self.knots, points.flatten()).reshape(2, *points.shape)


def quantile_estimate(
    name: str,
    sketch: Sketch,
    p: float,
    *,
    reference: float | None = None,
    effective_count: float | None = None,
) -> Estimate:
    """A quantile between two order statistics; no interval while too few values lie beyond it.

    For values that are not independent, `effective_count` is the number that they are worth.
    """
    value = float(sketch.quantile(p))
    count = sketch.count if effective_count is None else effective_count
    # The binomial's 2.5% and 97.5% points, allowing for its skew.
    centre = count * p + 0.5 + (1 - 2 * p) * (Z95**2 - 1) / 6
    reach = Z95 * math.sqrt(count * p * (1 - p))
    if not 1 <= centre - reach <= centre + reach <= count:
        return Estimate(name, value, reference=reference, trusted=False)
    first, last = ((end - 0.5) * (sketch.count / count) + 0.5 for end in (centre - reach, centre + reach))
    near = sketch.at_rank([first // 1, first // 1 + 1, last // 1, last // 1 + 1]).tolist()
    low, high = near[0] + first % 1 * (near[1] - near[0]), near[2] + last % 1 * (near[3] - near[2])
    stretch = 1.0
    if high > low and effective_count is None:
        stretch = max(_least_width(sketch, p, reach) / (high - low), 1)
    blur = sketch.interpolation_error(p)
    low = value - math.hypot(stretch * max(value - low, 0), blur)
    high = value + math.hypot(stretch * max(high - value, 0), blur)
    return Estimate(name, value, low, high, (high - low) / (2 * Z95), reference)


def _least_width(sketch: Sketch, p: float, reach: float) -> float:
    """Most of the width that a longer stretch of the tail implies, taking it to be exponential there.

    A tolerance rule would otherwise tend to stop on an interval that is narrow by luck.
    """
    count, tail = sketch.count, min(p, 1 - p)
    if tail > 0.25 or not reach < count * tail < STEADY_BEYOND:
        return 0.0
    levels = np.array([tail / 2, tail * 2])
    slope = float(np.ptp(sketch.quantile(levels if p < 0.5 else 1 - levels))) / math.log(4)
    return 0.85 * slope * 2 * reach / (count * tail)
