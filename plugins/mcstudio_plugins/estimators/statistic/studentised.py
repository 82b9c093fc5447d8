"""The studentised bootstrap interval (Efron, 1982), with its longer side widened for skew."""

import math

import numpy as np

from mcstudio.api import Array, Estimate
from mcstudio.stats.intervals import Z95
from mcstudio.stats.quantiles import Sketch, quantile_estimate
from mcstudio_plugins.estimators.statistic.tally import Estimand

#: Beyond this many standard errors at 95%, a few values set the interval and no method is reliable.
TOO_SKEWED = 5 * Z95


def furthest(size: int) -> float:
    """In standard errors. For a mean, a longer reach would end far beyond every value of the data."""
    return max(size, 30)


@np.errstate(all="ignore")
def pivots(estimand: Estimand, size: int, values: Array, errors: Array) -> Sketch:
    """How far the data's value, which is the truth for a resample, lies from each in its standard errors."""
    return Sketch.of(np.clip((estimand.value - values) / errors, -furthest(size), furthest(size)))


def is_too_skewed(pivots: Sketch) -> bool:
    ends = (quantile_estimate("", pivots, p) for p in (0.025, 0.975))
    return any(end.trusted and abs(end.value) > TOO_SKEWED for end in ends)


def ends(estimand: Estimand, size: int, pivots: Sketch, tail: float) -> list[Estimate]:
    """low and high, or neither if they are too far out."""
    low, high = quantile_estimate("low", pivots, tail), quantile_estimate("high", pivots, 1 - tail)
    # Data that have missed a long tail look less skewed than their population, and those are the data
    # whose interval misses. So the longer side is lengthened again by what it has over the shorter.
    excess = low.value + high.value
    low, high = (low, _moved(high, low, excess)) if excess > 0 else (_moved(low, high, excess), high)
    if not max(-low.value, high.value) < furthest(size):
        return []
    return [_in_units(end, estimand) for end in (low, high)]


def _moved(end: Estimate, other: Estimate, excess: float) -> Estimate:
    """The end counts twice in the result, and the other once, and so do their Monte Carlo errors."""
    value = end.value + excess
    if end.low is None or end.high is None or other.half_width is None:
        return Estimate(end.name, value, trusted=False)
    below, above = (math.hypot(2 * (side - end.value), other.half_width) for side in (end.low, end.high))
    return Estimate(end.name, value, value - below, value + above, (below + above) / (2 * Z95))


def _in_units(end: Estimate, estimand: Estimand) -> Estimate:
    value, low, high = (
        None if pivot is None else estimand.value + estimand.stderr * pivot
        for pivot in (end.value, end.low, end.high)
    )
    return end.replace(value=value, low=low, high=high, stderr=end.stderr and end.stderr * estimand.stderr)
