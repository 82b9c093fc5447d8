"""What is known before sampling, and what is kept of the samples."""

import math
from typing import Self

from mcstudio.api import Array, Record, Tally
from mcstudio.stats.moments import Moments
from mcstudio.stats.quantiles import Sketch
from mcstudio.stats.tails import Tail


class Estimand(Record, stored_as="statistic.target"):
    """The value that the statistic estimates: the whole population's, or the data's own."""

    value: float
    #: How far numerical integration may have missed it.
    error: float = 0.0
    #: For BCa. NaN where the jackknife cannot give it.
    acceleration: float = math.nan
    #: By the delta method, for the studentised interval. NaN where that is not used.
    stderr: float = math.nan
    #: The power of n that it goes as. Infinite where n is kept at the sample's; NaN where n plays no part.
    power: float = math.nan
    #: What resamples estimate: the value for the data as a whole population. NaN where that is `value`.
    resampled: float = math.nan

    @property
    def target(self) -> float:
        """What bias is measured from."""
        return self.value if math.isnan(self.resampled) else self.resampled


class LatestSample(Tally, stored_as="statistic.latest"):
    """The newest sample, or the start of it, and its statistic."""

    values: Array
    statistic: float

    def merge(self, later: Self) -> Self:
        return later


class StatisticTally(Tally, stored_as="statistic.tally"):
    """Of the samples whose statistic is finite, with a count of the others."""

    moments: Moments
    sketch: Sketch
    tail: Tail
    undefined: int
    latest: LatestSample
    #: For the studentised interval.
    pivots: Sketch | None = None
