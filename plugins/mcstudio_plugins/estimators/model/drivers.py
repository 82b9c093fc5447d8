"""The sd that each input causes in an output, from trials that stand for the whole run's variance."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from mcstudio.api import Array, Tally, kernel
from mcstudio.formula import Program
from mcstudio.stats.head import PLOTTED_POINTS
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_summary import OutputSummary
from mcstudio.toolkit.outputs import scaled

#: The ranking is redrawn live, so its trials times its inputs are at most this.
MOST_NUMBERS = 50_000
MOST_TRIALS = 1000
#: Its multiples spread evenly over (0, 1), and stand in for random numbers without using up the run's.
GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
#: Trials are passed over this many at a time where none is picked.
_RUN = 256


class TrialSample(Tally, stored_as="model.trial_sample"):
    """A priority sample (Duffield, Lund and Thorup, 2007) of trials, by their part in an output's variance.

    So a rare event is in it as often as its share of the variance, however long the run.
    """

    #: A row for each, of the columns below and then the inputs.
    rows: Array

    def merge(self, later: Self) -> Self:
        rows = np.concatenate([self.rows, later.rows])
        if len(rows) <= 2 * _limit(rows.shape[1] - INPUTS):
            return type(self)(rows)
        return type(self)(_most_urgent(rows))


#: The trials that it stands for, the root of their part in the sum of squares, and that over the root
#: of a uniform number.
COUNT, SIZE, PRIORITY, INPUTS = range(4)


def _limit(inputs: int) -> int:
    return min(MOST_NUMBERS // max(inputs, 1), MOST_TRIALS)


@np.errstate(all="ignore")  # Sizes may reach the end of the range of floats.
def _most_urgent(rows: Array) -> Array:
    """The rows of highest priority, each standing also for its share of those that are dropped."""
    limit = _limit(rows.shape[1] - INPUTS)
    if len(rows) <= limit:
        return rows
    order = np.argsort(-rows[:, PRIORITY], kind="stable")
    kept, threshold = rows[order[:limit]], rows[order[limit], PRIORITY]
    growth = np.fmax(threshold / kept[:, SIZE], 1)
    kept[:, COUNT] *= growth**2
    kept[:, SIZE] *= growth
    return kept


class TrialPicker:
    """Builds one batch's samples, one for each of the `outputs`, a block of trials at a time."""

    def __init__(self, start: int, outputs: Sequence[int]) -> None:
        self._done = start
        self._picked: dict[int, list[Array]] = {row: [] for row in outputs}

    def add(self, trials: Array, results: Array) -> None:
        inputs, size = trials.shape
        skipped = min(max(PLOTTED_POINTS - self._done, 0), size)  # The tally has the first trials in full.
        self._done += size
        # A block's fair share of the sample so far.
        count = math.ceil(_limit(inputs) * (size - skipped) / self._done)
        for row, picked in self._picked.items():
            rows = np.empty((count, INPUTS + inputs))
            picked.append(rows[: count and _pick(trials, results[row], skipped, self._done, rows)])

    def samples(self) -> tuple[TrialSample, ...]:
        return tuple(TrialSample(np.concatenate(picked)) for picked in self._picked.values())


def _pick(trials: Array, values: Array, skipped: int, done: int, rows: Array) -> int:
    """Fill `rows` with trials after the `skipped` ones, and return how many there are."""
    found = _pick_systematically(trials, values, skipped, done, rows)
    if found < 0:  # Some values are undefined, or their squares are beyond the range of a float.
        defined = skipped + np.flatnonzero(np.isfinite(values[skipped:]))
        unit = np.abs(values[defined]).max(initial=0.0)
        if unit == 0:
            return 0
        found = max(_pick_systematically(trials.take(defined, 1), values[defined] / unit, 0, done, rows), 0)
        with np.errstate(over="ignore"):
            rows[:found, SIZE:INPUTS] *= unit
    return found


@kernel
def _pick_systematically(trials: Array, values: Array, skipped: int, done: int, rows: Array) -> int:
    """Each trial's chance goes with its squared deviation plus their mean. -1 if those cannot be summed."""
    values = values[skipped:]
    size = len(values)
    first, middle, last = values[0], values[size // 2], values[-1]
    centre = max(min(first, middle), min(max(first, middle), last))  # Their median is seldom a rare value.
    sums = np.zeros(-(-size // _RUN))
    for run in range(len(sums)):
        sums[run] = _sum_of_squares(values[run * _RUN : (run + 1) * _RUN], centre)
    mean = sums.sum() / size
    if not 1e-280 < mean < 1e280:
        return 0 if mean == 0 and (values == centre).all() else -1
    step = 2 * mean * size / len(rows)
    left, found = step * (done * GOLDEN_RATIO % 1), 0
    for run in range(len(sums)):
        end = min((run + 1) * _RUN, size)
        mass = sums[run] + mean * (end - run * _RUN)
        if left >= mass:
            left -= mass
            continue
        for i in range(run * _RUN, end):
            mass = (values[i] - centre) ** 2 + mean
            left -= mass
            while left < 0 and found < len(rows):
                rows[found, COUNT], rows[found, SIZE] = step / mass, math.sqrt(step)
                rows[found, PRIORITY] = math.sqrt(step / (1 - (done - found) * math.sqrt(2) % 1))
                for row in range(len(trials)):
                    rows[found, INPUTS + row] = trials[row, skipped + i]
                left, found = left + step, found + 1
    return found


@kernel(fastmath={"reassoc"})
def _sum_of_squares(values: Array, centre: float) -> float:
    total = 0.0
    for i in range(len(values)):
        total += scaled(values[i], centre, 1.0) ** 2
    return total


def effects(program: Program, inputs: Inputs, summary: OutputSummary, sample: TrialSample | None) -> Array:
    """The sd that each input causes with the others held, by Jansen's (1999) formula.

    It is a budget's contribution, but it sees curvature and interactions too.
    """
    width, row, found = len(inputs.names), summary.output.row, np.zeros(len(inputs.names))
    if summary.is_constant or not 0 < (sd := float(summary.moments.sd[0])) < math.inf:
        return found
    head = summary.tally.head.rows
    mean = float(summary.moments.mean[0])
    sizes = np.hypot(head[:, width + row] - mean, sd)
    priorities = sizes / np.sqrt(1 - np.arange(len(head)) * GOLDEN_RATIO % 1)
    first = np.column_stack([np.ones(len(head)), sizes, priorities, head[:, :width]])[np.isfinite(sizes)]
    rows = _most_urgent(first if sample is None else np.concatenate([first, sample.rows]))
    trials = rows[:, INPUTS:].T.copy()
    partners = head[np.arange(len(head) // 2, len(head) // 2 + len(rows)) % len(head), :width].T
    own = (program.evaluate(trials)[row] - mean) / sd
    variance = np.nansum(rows[:, COUNT] * own**2)

    def effect(swapped: list[int], least_share: float = 0.0) -> float:
        kept = trials[swapped]
        trials[swapped] = partners[swapped]
        other = (program.evaluate(trials)[row] - mean) / sd
        trials[swapped] = kept
        # A pair may be reached from either of its trials. It counts mostly for the one that is further
        # out, since the sample has many of those and the partners have few.
        shares = np.maximum((1 + own**2) / (2 + own**2 + other**2), least_share)
        return sd * math.sqrt(min(np.nansum(rows[:, COUNT] * shares * (other - own) ** 2) / variance, 1))

    for group in _dependent_groups(inputs, summary.output.drivers):
        found[group] = together = effect(group)
        if len(group) > 1:
            # Alone, one of them is moved to where it never goes, so it is held to what they do together.
            found[group] = [min(effect([member], least_share=0.5), together) for member in group]
    return found


def _dependent_groups(inputs: Inputs, rows: Sequence[int]) -> Iterator[list[int]]:
    """`rows`, in sets that are independent of each other."""
    labels = {name: inputs.paired[0] if name in inputs.paired else name for name in inputs.names}
    for first, second, value in inputs.copula.correlations:
        if value and (old := labels[first]) != (new := labels[second]):
            labels = {name: new if label == old else label for name, label in labels.items()}
    groups: dict[str, list[int]] = {}
    for row in rows:
        groups.setdefault(labels[inputs.names[row]], []).append(row)
    yield from groups.values()
