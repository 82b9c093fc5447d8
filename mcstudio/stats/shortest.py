"""The shortest coverage interval of JCGM 101, 7.7.2, with the Monte Carlo error of its ends."""

import math

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.kernels import kernel
from mcstudio.core.report import Estimate
from mcstudio.stats.intervals import Z95
from mcstudio.stats.quantiles import Sketch, quantile_estimate

#: The valley of the lengths ends where they exceed the shortest by this many standard errors.
VALLEY_DEPTH = 4.0
#: Near their minimum the lengths are a parabola plus Brownian motion (Chernoff's problem), whose
#: shape does not depend on the distribution. There the true minimum lies within this share of the
#: valley's width from the sample's 95% of the time. It was found by simulation.
VALLEY_SHARE = 0.22
#: The gaps between this many extreme values show how far beyond them the distribution may end.
END_GAPS = 5
#: Sliding over this many values without meeting the valley's wall shows a flat density.
FLAT_OVER = 500


def shortest_interval(name: str, sketch: Sketch, coverage: float) -> list[Estimate]:
    """Its two ends. They converge as the cube root of the count, so no tolerance waits for them."""
    count, names = sketch.count, (f"{name}.shortest_low", f"{name}.shortest_high")
    if count == 0:
        return [Estimate(each, math.nan, trusted=False, binding=False) for each in names]
    span = min(int(coverage * count + 0.5), count - 1)
    starts = _starts(sketch.knots, float(span))
    ends = sketch.at_rank([starts, starts + span])
    best = int(np.argmin(ends[1] - ends[0]))
    first, last = _plausible_starts(starts, ends[0], ends[1], best)
    earliest, latest = sketch.at_rank([[first, first + span], [last, last + span]])

    estimates = []
    for side in range(2):
        value = float(ends[side, best])
        # Where the interval lies is in doubt, and so is the quantile at any one place.
        fixed = quantile_estimate("", sketch, (float(starts[best]) - 0.5 + side * span) / count)
        down = math.hypot(value - earliest[side], 0.0 if fixed.low is None else fixed.value - fixed.low)
        up = math.hypot(latest[side] - value, 0.0 if fixed.high is None else fixed.high - fixed.value)
        if side == 0 and first <= 1:
            down = max(down, value - _end_of_support(sketch.at_rank([1, 1 + END_GAPS])))
        if side == 1 and last >= count - span:
            up = max(up, _end_of_support(sketch.at_rank([count, count - END_GAPS])) - value)
        enough = count - span > 4 * END_GAPS
        estimate = Estimate(names[side], value, trusted=enough, binding=False)
        if enough:
            estimate = estimate.replace(low=value - down, high=value + up, stderr=(down + up) / (2 * Z95))
        estimates.append(estimate)
    return estimates


@kernel
def _starts(knots: Array, span: float) -> Array:
    """Ascending ranks. The length is straight between knots, so its minimum has one end on a knot."""
    size, last = knots.shape[1], np.rint(knots[2, -1]) - span
    starts, made, i, j = np.empty(2 * size + 1), 0, 0, 0
    while True:
        by_low = knots[1, i] + 1 if i < size else np.inf
        by_high = knots[2, j] - span if j < size else np.inf
        start = min(by_low, by_high, last)
        if start >= 1 and not (made and start <= starts[made - 1]):
            starts[made] = start
            made += 1
        if start == last:
            return starts[:made]
        i, j = i + (by_low == start), j + (by_high == start)


@kernel
def _plausible_starts(starts: Array, lows: Array, highs: Array, best: int) -> tuple[float, float]:
    """The first and last ranks at which, within sampling error, the shortest interval could start."""
    left, right, has_wall = 0, len(starts) - 1, False
    for at in range(best - 1, -1, -1):
        if _is_longer(starts, lows, highs, best, at, VALLEY_DEPTH):
            left, has_wall = at, True
            break
    for at in range(best + 1, len(starts)):
        if _is_longer(starts, lows, highs, best, at, VALLEY_DEPTH):
            right, has_wall = at, True
            break
    if not has_wall and starts[-1] > FLAT_OVER:
        return starts[0], starts[-1]
    reach = VALLEY_SHARE * (starts[right] - starts[left])
    first, last = starts[best] - reach, starts[best] + reach
    for at in range(len(starts)):  # Another valley may be as deep.
        if not (left <= at <= right or _is_longer(starts, lows, highs, best, at, Z95)):
            first, last = min(first, starts[at]), max(last, starts[at])
    return max(first, starts[0]), min(last, starts[-1])


@kernel
def _is_longer(starts: Array, lows: Array, highs: Array, best: int, at: int, errors: float) -> bool:
    """Than the shortest, by so many standard errors."""
    # Sliding an end past k values moves it by a sum of k gaps, with a relative error of 1 / sqrt(k).
    low, high = lows[at] - lows[best], highs[at] - highs[best]
    longer = (high - low) * math.sqrt(abs(starts[at] - starts[best]))
    return bool(longer > errors * (abs(low) + abs(high)) or longer > errors * math.hypot(low, high))


def _end_of_support(extreme_and_inner: Array) -> float:
    """A 95% bound on where a distribution ends, if its density there is not zero."""
    extreme, inner = extreme_and_inner.tolist()
    return float(extreme + (extreme - inner) * (0.05 ** (-1 / END_GAPS) - 1))
