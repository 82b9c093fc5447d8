"""The standard deviation and its Monte Carlo error."""

import math

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.report import Estimate
from mcstudio.stats import intervals
from mcstudio.stats.moments import Moments
from mcstudio.stats.quantiles import Sketch
from mcstudio.stats.tails import INFINITE_VARIANCE_INDEX, Tail

#: The variance that lies beyond the largest draw is extrapolated from the draw of this rank.
ANCHOR = 5
#: That is an average. This multiple of it made the interval hold about 95% of the time in simulations
#: of lognormal and Student's t values.
UNSEEN = 2.5


def sd_estimate(
    name: str,
    moments: Moments,
    sketch: Sketch,
    tail: Tail | None,
    replicates: Array | None = None,
    is_finite: bool = False,
) -> Estimate:
    """The variance is the mean of the squared deviations, so it gets the interval of a skewed mean.

    With a design, `replicates` are each replicate's variance, in any unit. All errors below are
    relative to the variance. Without `tail`, the caller must allow for what lies beyond the largest draw.
    If the variance `is_finite` on other evidence, a tail that looks too heavy only widens the interval.
    """
    count, sd = moments.count, float(moments.sd[0])
    if count < 4 or not 0 < sd < math.inf:
        return Estimate(name, sd, trusted=False)
    if replicates is None:
        error = math.sqrt(max(moments.kurtosis[0] - (count - 3) / (count - 1), 0) / count)
        skewness = _skewness_of_squares(sketch, float(moments.mean[0]), sd) / math.sqrt(count)
        t = intervals.t_quantile(count - 1)
        down, up = (error * abs(intervals.skewed_quantile(end, skewness)) for end in (t, -t))
    else:
        error = float(replicates.std(ddof=1) / replicates.mean()) / math.sqrt(len(replicates))
        # The divisor n - 1 suits independent trials; a design's mean is better than theirs.
        down = up = intervals.t_quantile(len(replicates) - 1) * error + 1 / count
    if tail is not None:
        up = math.hypot(up, UNSEEN * _unseen_squares(tail, sd) / count)
    low, high = sd * math.sqrt(max(1 - down, 0)), sd * math.sqrt(1 + up)
    if tail is not None and not is_finite and tail.infinite:
        return Estimate(name, sd, low, math.inf, trusted=False)
    return Estimate(name, sd, low, high, sd * error / 2, trusted=not intervals.mean_doubt(moments))


def _skewness_of_squares(sketch: Sketch, mean: float, sd: float) -> float:
    """It takes the sixth moment, which the sketch gives well since it keeps the extremes."""
    values, _, at_most = sketch.knots
    weights = np.diff(at_most, prepend=0.0) / at_most[-1]
    squares = ((values - mean) / sd) ** 2
    squares -= weights @ squares
    weighted = weights * squares * squares
    variance = float(weighted.sum())
    return float(weighted @ squares) / variance**1.5 if variance > 1e-12 else 0.0


def _unseen_squares(tail: Tail, sd: float) -> float:
    """The expected sum of squares, in variances, from a power-law tail beyond the largest draw."""
    index = min(tail.index, INFINITE_VARIANCE_INDEX)
    if index == 0:
        return 0.0
    anchor = float(np.sort(np.abs(tail.extremes - tail.centre))[-ANCHOR]) / sd
    return float((anchor * ANCHOR**index) ** 2 * 2 * index / (1 - 2 * index))
