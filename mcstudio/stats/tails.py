"""Whether a stream of values has a finite variance and mean, as far as its extremes can tell."""

import math
from typing import Literal, Self

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.records import Tally

KEPT = 512
FEWEST_VALUES = 200
#: An index of 1/2 makes the variance infinite, and 1 the mean. These allow for the estimate's noise.
INFINITE_VARIANCE_INDEX = 0.44
INFINITE_MEAN_INDEX = 0.88


class Tail(Tally, stored_as="tail"):
    """The `KEPT` smallest and largest values, in ascending order, and a rough median."""

    count: int
    centre: float
    extremes: Array

    @classmethod
    def of(cls, values: Array) -> Self:
        """`values` is one-dimensional and finite. Call it once a batch, since it sorts a little."""
        count = len(values)
        if count == 0:
            return cls(0, 0.0, np.empty(0))
        # An odd stride does not fall into step with a design's pairs or powers of two.
        some = np.sort(values[:: math.isqrt(count // (4 * KEPT)) | 1])
        centre = float(some[len(some) // 2])
        if len(some) < count:
            low, high = some[KEPT - 1], some[-KEPT]
            beyond = values[(values < low) | (values > high)]
            some = np.sort(np.concatenate([beyond, np.repeat([low, high], KEPT)]))
        return cls(count, centre, _ends(some))

    def merge(self, later: Self) -> Self:
        centre = self.centre if self.count >= later.count else later.centre
        both = np.sort(np.concatenate([self.extremes, later.extremes]))
        return type(self)(self.count + later.count, centre, _ends(both))

    @property
    def index(self) -> float:
        """Hill's (1975) estimate of k, where the chance of a value beyond x falls as x^(-1/k); 0 if unknown.

        Moments of order 1/k and above are infinite.
        """
        distances = np.sort(np.abs(self.extremes - self.centre))[::-1]
        depth = min(max(self.count // 50, 16), KEPT - 1, int(np.count_nonzero(distances)) - 1)
        if self.count < FEWEST_VALUES or depth < 16:
            return 0.0
        logs = np.log(distances[: depth + 1])
        # A tail that levels off at its very end is bounded, however steep it was before.
        top = max(depth // 8, 12)
        at_most = (logs[:top].mean() - logs[top]) / (1 - 3 / math.sqrt(top))
        return float(min(logs[:depth].mean() - logs[depth], at_most))

    @property
    def infinite(self) -> Literal["mean", "variance", ""]:
        """The lowest moment that looks infinite. So does a finite one that the run is too short for."""
        index = self.index
        if index > INFINITE_MEAN_INDEX:
            return "mean"
        return "variance" if index > INFINITE_VARIANCE_INDEX else ""


def _ends(ascending: Array) -> Array:
    return ascending if len(ascending) <= 2 * KEPT else np.concatenate([ascending[:KEPT], ascending[-KEPT:]])
