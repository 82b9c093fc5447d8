"""The outputs of a set of formulas, and what is kept of their values in the trials."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from mcstudio.api import Array, Batch, Record, Tally, kernel
from mcstudio.formula import Formulas
from mcstudio.stats.head import PLOTTED_POINTS, Head
from mcstudio.stats.moments import Moments
from mcstudio.stats.quantiles import Sketch
from mcstudio.toolkit.inputs import Inputs

#: Columns of the replicates' sums: the count, the scaled deviations and their squares, and then for
#: each of the pilot's quantiles in turn the values below it and the values at most it.
COUNT, SUM, SQUARES, BELOW, AT_MOST = range(5)


class Output(NamedTuple):
    name: str
    #: Its row among the program's results.
    row: int
    is_condition: bool
    #: The rows of the inputs that it uses, directly or through other outputs.
    uses: tuple[int, ...]
    #: Those of them that are not constant.
    drivers: tuple[int, ...]
    description: str | None = None
    unit: str | None = None
    low_limit: float | None = None
    high_limit: float | None = None

    @property
    def has_limits(self) -> bool:
        return self.low_limit is not None or self.high_limit is not None

    @property
    def limits(self) -> tuple[float, float]:
        """Infinite on a side that has none."""
        low, high = self.low_limit, self.high_limit
        return -np.inf if low is None else low, np.inf if high is None else high


def outputs_of(formulas: Formulas, inputs: Inputs) -> list[Output]:
    """Results first, then conditions, then the steps on the way to a result; otherwise as written."""
    uses = {name: {row} for row, name in enumerate(inputs.names)}
    steps: set[str] = set()
    for name, root in formulas.roots.items():
        named = {node.text for node in root.walk() if node.kind == "name" and node.text in uses}
        uses[name] = {row for other in named for row in uses[other]}
        if name not in formulas.conditions:
            steps |= named
    varying = set(inputs.varying)
    outputs = [
        Output(
            name, row, name in formulas.conditions, (*sorted(uses[name]),), (*sorted(uses[name] & varying),)
        )
        for row, name in enumerate(formulas.outputs)
    ]
    return sorted(outputs, key=lambda output: (not output.drivers, output.name in steps, output.is_condition))


def coverage_levels(coverage: float) -> tuple[float, float, float]:
    """The probabilities of the coverage interval's low end, of the median and of the high end."""
    return (1 - coverage) / 2, 0.5, (1 + coverage) / 2


def quantile_levels(coverage: float, percentiles: Sequence[float]) -> tuple[float, ...]:
    """The probabilities of all the quantiles that are estimated."""
    return *coverage_levels(coverage), *(each / 100 for each in percentiles)


class PilotRun(Record, stored_as="model.pilot"):
    """Rough figures for each output, fixed before the run so that plain sums keep their digits."""

    centre: Array
    scale: Array
    #: A row for each output: its quantiles at `quantile_levels`.
    quantiles: Array

    @classmethod
    def of(cls, results: Array, levels: Sequence[float]) -> Self:
        """From some trials' results, with a row for each output."""
        centre, scale = np.zeros(len(results)), np.ones(len(results))
        quantiles = np.empty((len(results), len(levels)))
        for row, values in enumerate(results):
            quantiles[row] = Sketch.of(values).quantile(levels)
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


class TrialTally(Tally, stored_as="trials"):
    count: int
    outputs: tuple[OutputTally, ...]
    #: The first trials: a column for each input and then for each output.
    head: Head
    #: With a design, shape (replicates, outputs, columns).
    replicates: Array | None
    #: With limits, shape (replicates, outputs, 2): the trials below the low one, and above the high one.
    beyond: Array | None


class TrialRecorder:
    """Builds one batch's tally, a block of trials at a time. More than one replicate needs a pilot."""

    def __init__(
        self,
        batch: Batch,
        inputs: Inputs,
        formulas: Formulas,
        replicates: int,
        pilot: PilotRun | None,
        reported: Sequence[Output] = (),
    ) -> None:
        self._batch, self._formulas, self._pilot = batch, formulas, pilot
        outputs = len(formulas.outputs)
        self._results, self._done = np.empty((outputs, batch.size)), 0
        self._head = Head(np.empty((0, len(inputs.names) + outputs)))
        self._first_undefined = [Head(np.empty((0, len(inputs.names))), 1)] * outputs
        columns = BELOW + 2 * pilot.quantiles.shape[1] if pilot else 0
        self._sums = np.zeros((replicates, outputs, columns)) if replicates > 1 else None
        self._limited = [each for each in reported if each.has_limits]
        self._beyond = np.zeros((replicates, outputs, 2)) if self._limited else None
        self._lines = [name not in inputs.names and name not in inputs.lines for name in formulas.outputs]
        self._shown = inputs.shown

    def next_results(self, count: int) -> Array:
        """The array to write the results of the next `count` trials in, with a row for each output."""
        return self._results[:, self._done : self._done + count]

    def add(self, replicate: int, trials: Array) -> None:
        """Take in a block of trials, whose results have been written in `next_results`."""
        results, pilot = self.next_results(trials.shape[1]), self._pilot
        if (room := PLOTTED_POINTS - self._batch.start - self._done) > 0:
            self._head = self._head.merge(Head(np.vstack([trials[:, :room], results[:, :room]]).T))
        if self._batch.draws is not None:
            self._batch.draws.append(np.vstack([self._shown(trials), results[self._lines]]).T)
        if not (finite := np.isfinite(results)).all():
            for row in np.flatnonzero(~finite.all(axis=1)):
                example = Head(self._shown(trials[:, [finite[row].argmin()]]).T, 1)
                self._first_undefined[row] = self._first_undefined[row].merge(example)
        if pilot is not None and self._sums is not None:
            results = np.ascontiguousarray(results)
            _add_to_replicate(results, pilot.centre, pilot.scale, pilot.quantiles, self._sums[replicate])
        if self._beyond is not None:
            for each in self._limited:
                self._beyond[replicate, each.row] += _count_beyond(results[each.row], *each.limits)
        self._done += trials.shape[1]

    def tally(self) -> TrialTally:
        tallies, formulas = [], self._formulas
        for name, values, example in zip(formulas.outputs, self._results, self._first_undefined, strict=True):
            defined = values[np.isfinite(values)] if len(example.rows) else values
            sketch = None if name in formulas.conditions else Sketch.of(defined)
            tallies.append(OutputTally(Moments.of(defined), sketch, example))
        return TrialTally(self._done, tuple(tallies), self._head, self._sums, self._beyond)


@kernel
def _count_beyond(values: Array, low: float, high: float) -> tuple[int, int]:
    below = above = 0
    for i in range(len(values)):
        below += (values[i] < low) & (values[i] > -np.inf)
        above += (values[i] > high) & (values[i] < np.inf)
    return below, above


@kernel(fastmath={"reassoc"})
def _add_to_replicate(results: Array, centre: Array, scale: Array, quantiles: Array, sums: Array) -> None:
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
        for which in range(quantiles.shape[1]):
            quantile = quantiles[row, which]
            below = at_most = 0
            for i in range(len(values)):
                below += values[i] < quantile
                at_most += values[i] <= quantile
            sums[row, BELOW + 2 * which] += below
            sums[row, AT_MOST + 2 * which] += at_most


@kernel(fastmath=False)
def scaled(value: float, centre: float, per_unit: float) -> float:
    """A kernel of its own, so that a loop that may reorder its sums cannot reorder this."""
    return (value - centre) * per_unit
