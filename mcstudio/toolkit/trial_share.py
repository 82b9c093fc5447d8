"""A weighted share of the trials that stands for them all, for sums that would cost too much in each."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Record, kernel

#: Values are passed over this many at a time where none stands out.
RUN = 256
#: About so many first trials are all taken. After that, the share thins out.
FIRST_TRIALS = 8192


class Bulk(Record, stored_as="trials.bulk"):
    """Where each output's values mostly lie, fixed before the run."""

    centre: Array
    #: The reciprocal of its width.
    per_unit: Array
    #: A value beyond these stands out.
    low: Array
    high: Array

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, results: Array) -> Self:
        """From a pilot's results, with a row for each output."""
        ends = np.zeros((len(results), 3))
        for row, values in enumerate(results):
            if len(values := np.sort(values[np.isfinite(values)])):
                ends[row] = values[[len(values) // 128, len(values) // 2, -1 - len(values) // 128]]
        low, centre, high = ends.T.copy()
        half = high / 2 - low / 2
        unit = np.where(half > 0, half, np.where(centre, np.abs(centre), 1.0))
        return cls(centre, 1 / unit.clip(min=1e-300), low - half, high + half)


class Share(NamedTuple):
    #: Places in a block, and the number of trials that each stands for.
    picked: NDArray[np.intp]
    weights: Array


def spacing(start: int, widest: int, burden: float = 1) -> int:
    """One trial in so many is taken, after `start` trials. A `burden` thins the share out sooner."""
    return min(1 + int(start * burden) // FIRST_TRIALS, widest)


def share_of(results: Array, bulk: Bulk, done: int, one_in: int) -> Share:
    """Every trial in which an output stands out, so that rare risks count, and `one_in` of the rest."""
    return Share(*_pick(results, bulk.low, bulk.high, done, one_in))


@kernel
def _pick(results: Array, low: Array, high: Array, done: int, one_in: int) -> tuple[NDArray[np.intp], Array]:
    size, count = results.shape[1], 0
    picked, taken = np.empty(size, np.intp), np.zeros(size, np.bool_)
    for row in range(len(low)):
        values = np.ascontiguousarray(results[row])
        for start in range(0, size, RUN):
            if not all_within(values[start : start + RUN], low[row], high[row]):
                for i in range(start, min(start + RUN, size)):
                    if (values[i] < low[row] or values[i] > high[row]) and not taken[i]:
                        picked[count], taken[i], count = i, True, count + 1
    standing_out = count
    for start in range(0, size, one_in):
        # Evenly spaced points of a design would be alike, so the place is scrambled.
        mixed = np.uint64(done + start + 1) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
        i = start + (int(mixed >> np.uint64(33)) * one_in >> 31)
        if i < size and not taken[i]:
            picked[count], count = i, count + 1
    weights = np.ones(count)
    weights[standing_out:] = one_in
    return picked[:count], weights


@kernel
def all_within(values: Array, low: float, high: float) -> bool:
    """An undefined value is not."""
    count = 0
    for i in range(len(values)):
        count += (values[i] >= low) & (values[i] <= high)
    return count == len(values)
