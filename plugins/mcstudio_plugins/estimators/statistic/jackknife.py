"""The jackknife, for the acceleration of a BCa interval. Its cost is bounded, however large the data."""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Stream
from mcstudio.stats import bca
from mcstudio_plugins.estimators.statistic.statistic import Statistic

#: The jackknife is exact up to this many distinct values, and costs no more than this many resamples.
MOST_LEFT_OUT = 256
#: Larger data are stood for by this many evenly spaced values.
MOST_VALUES = 1 << 16
_BLOCK = 1 << 15


def acceleration(statistic: Statistic, data: Array, stream: Stream) -> float:
    """From the skew of the leave-one-out statistics. NaN if they are all the same, or undefined."""
    if len(data) <= statistic.least_size:
        return math.nan
    ordered = np.sort(data)
    if len(data) > MOST_VALUES:
        ordered = ordered[((np.arange(MOST_VALUES) + 0.5) * (len(data) / MOST_VALUES)).astype(np.intp)]
    ranks = _ranks_to_leave_out(ordered)
    at_once = max(_BLOCK // len(ordered), 1)
    pieces = []
    for start in range(0, len(ranks), at_once):
        stream.raise_if_cancelled()
        before = np.arange(len(ordered) - 1) < ranks[start : start + at_once, None]
        pieces.append(statistic.of_samples(np.where(before, ordered[:-1], ordered[1:])))
    results = np.concatenate(pieces)
    with np.errstate(all="ignore"):
        spread = np.ptp(results)
        if not 4 * math.ulp(np.abs(results).max()) < spread < math.inf:
            return math.nan
    # The statistic without a value is a function of that value, so the rest can be interpolated.
    influence = np.interp(ordered, ordered[ranks], (results[0] - results) / spread)
    return float(bca.acceleration(influence - influence.mean())) * math.sqrt(len(ordered) / len(data))


def _ranks_to_leave_out(ordered: Array) -> NDArray[np.intp]:
    """One of each distinct value, or else a selection that is densest at the two ends."""
    first = np.flatnonzero(np.diff(ordered, prepend=-math.inf))
    if len(first) <= MOST_LEFT_OUT:
        return first
    last = len(ordered) - 1
    from_end = np.geomspace(1, last, MOST_LEFT_OUT // 4) - 1
    ranks = np.concatenate([from_end, np.linspace(0, last, MOST_LEFT_OUT // 2), last - from_end])
    return np.unique(np.searchsorted(ordered, ordered[ranks.round().astype(int)]))
