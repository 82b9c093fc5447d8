"""What is kept of the trials."""

from typing import Self

import numpy as np

from mcstudio.api import Array, Record, Tally, kernel
from mcstudio.stats.head import Head
from mcstudio.stats.moments import Moments
from mcstudio.stats.quantiles import Sketch

#: Columns of the replicates' sums: the count, the scaled deviations and their squares, and then for
#: each of the pilot's quantiles the values below it and the values at most it.
COUNT, SUM, SQUARES, BELOW, AT_MOST, REPLICATE_COLUMNS = 0, 1, 2, 3, 6, 9


class Pilot(Record, stored_as="model.pilot"):
    """Rough figures for each output, fixed before the run so that plain sums keep their digits."""

    centre: Array
    scale: Array
    #: A row for each output: the low end of the coverage interval, the median and the high end.
    quantiles: Array

    @classmethod
    def of(cls, results: Array, probabilities: tuple[float, float, float]) -> Self:
        centre, scale = np.zeros(len(results)), np.ones(len(results))
        quantiles = np.empty((len(results), 3))
        for row, values in enumerate(results):
            quantiles[row] = Sketch.of(values).quantile(probabilities)
            moments = Moments.of(values[np.isfinite(values)])
            if moments.count > 1:
                centre[row] = moments.mean[0]
                scale[row] = moments.sd[0] or abs(centre[row]) or 1.0
        return cls(centre, scale, quantiles)


class OutputTally(Tally, stored_as="model.output"):
    """One output. The moments and the sketch are of the trials in which it is a finite number."""

    moments: Moments
    #: None for a condition.
    sketch: Sketch | None
    #: The inputs of the first trial in which it is not.
    first_undefined: Head


class ModelTally(Tally, stored_as="model.tally"):
    count: int
    outputs: tuple[OutputTally, ...]
    #: The first trials: a column for each input and then for each output.
    head: Head
    #: With a design, shape (replicates, outputs, REPLICATE_COLUMNS).
    replicates: Array | None
    #: With Sobol indices, shape (replicates, outputs, inputs, sensitivity.COLUMNS).
    sensitivity: Array | None


@kernel(fastmath={"reassoc"})
def add_to_replicate(results: Array, centre: Array, scale: Array, quantiles: Array, sums: Array) -> None:
    for row in range(results.shape[0]):
        values, middle, per_unit = results[row], centre[row], 1 / scale[row]
        count = total = squares = 0.0
        for i in range(len(values)):
            deviation = scaled(values[i], middle, per_unit)
            finite = abs(deviation) < np.inf
            count += 1.0 if finite else 0.0
            total += deviation if finite else 0.0
            squares += deviation * deviation if finite else 0.0
        sums[row, COUNT] += count
        sums[row, SUM] += total
        sums[row, SQUARES] += squares
        for which in range(3):
            quantile = quantiles[row, which]
            below = at_most = 0
            for i in range(len(values)):
                below += values[i] < quantile
                at_most += values[i] <= quantile
            sums[row, BELOW + which] += below
            sums[row, AT_MOST + which] += at_most


@kernel(fastmath=False)
def scaled(value: float, centre: float, per_unit: float) -> float:
    """A kernel of its own, so that a loop that may reorder its sums cannot reorder this."""
    return (value - centre) * per_unit
