"""The sd that each input causes in an output, from trials that stand for the whole run's variance."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Tally, kernel
from mcstudio.formula import Program
from mcstudio.stats.head import PLOTTED_POINTS
from mcstudio.stats.intervals import Z95
from mcstudio.stats.moments import Moments
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output, scaled

#: The ranking is redrawn live, so its trials times its inputs are at most this.
MOST_NUMBERS = 50_000
MOST_TRIALS = 1000
#: Many outputs share so many trials, down to so few each.
ALL_TRIALS, FEWEST_TRIALS = 12_000, 250
#: A ranking is worked out again when its sample has gained the worth of about so many trials.
FRESH_TRIALS = 40
#: Its multiples spread evenly over (0, 1), and stand in for random numbers without using up the run's.
GOLDEN_RATIO = (math.sqrt(5) - 1) / 2
#: A sample is corrected by at most so many standard errors. One that is further short of an input's variance
#: has not seen its tails, and cannot tell what the output does there.
MOST_MISSED = 5
#: Trials are passed over this many at a time where none is picked.
_RUN = 256


class TrialSample(Tally, stored_as="model.trial_sample"):
    """A priority sample (Duffield, Lund and Thorup, 2007) of trials, by their part in an output's variance.

    So a rare event is in it as often as its share of the variance, however long the run.
    """

    #: A row for each, of the columns below and then the inputs.
    rows: Array
    most: int = MOST_TRIALS

    def merge(self, later: Self) -> Self:
        rows = np.concatenate([self.rows, later.rows])
        if len(rows) <= 2 * _limit(rows.shape[1] - INPUTS, self.most):
            return type(self)(rows, self.most)
        return type(self)(_most_urgent(rows, self.most), self.most)


#: The trials that it stands for, the root of their part in the sum of squares, and that over the root
#: of a uniform number.
COUNT, SIZE, PRIORITY, INPUTS = range(4)


def _limit(inputs: int, most: int) -> int:
    return min(MOST_NUMBERS // max(inputs, 1), most)


@np.errstate(all="ignore")  # Sizes may reach the end of the range of floats.
def _most_urgent(rows: Array, most: int) -> Array:
    """The rows of highest priority, each standing also for its share of those that are dropped."""
    limit = _limit(rows.shape[1] - INPUTS, most)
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
        self._done, self._outputs = start, np.array(outputs, np.int64)
        self._most = min(max(ALL_TRIALS // max(len(outputs), 1), FEWEST_TRIALS), MOST_TRIALS)
        self._picked: list[Array] = []

    def add(self, trials: Array, results: Array) -> None:
        if not len(self._outputs):
            return
        inputs, size = trials.shape
        skipped = min(max(PLOTTED_POINTS - self._done, 0), size)  # The tally has the first trials in full.
        self._done += size
        # A block's fair share of the sample so far.
        count = math.ceil(_limit(inputs, self._most) * (size - skipped) / self._done)
        rows = np.zeros((len(self._outputs), count, INPUTS + inputs))
        self._picked.append(rows)
        if count:
            for at in _pick_for_each(trials, results, self._outputs, skipped, self._done, rows):
                _pick_scaled(trials, results[self._outputs[at]], skipped, self._done, rows[at])

    def samples(self) -> tuple[TrialSample, ...]:
        picked = np.concatenate(self._picked, axis=1) if self._picked else ()
        return tuple(TrialSample(rows[rows[:, COUNT] > 0], self._most) for rows in picked)


@kernel
def _pick_for_each(
    trials: Array, results: Array, outputs: NDArray[np.int64], skipped: int, done: int, rows: Array
) -> NDArray[np.intp]:
    """Fill `rows` with trials after the `skipped` ones. Returns the outputs for which that failed."""
    failed, count = np.empty(len(outputs), np.intp), 0
    for at in range(len(outputs)):
        failed[count] = at
        values = np.ascontiguousarray(results[outputs[at]])
        count += _pick_systematically(trials, values, skipped, done, rows[at]) < 0
    return failed[:count]


def _pick_scaled(trials: Array, values: Array, skipped: int, done: int, rows: Array) -> None:
    """Where some values are undefined, or their squares are beyond the range of a float."""
    defined = skipped + np.flatnonzero(np.isfinite(values[skipped:]))
    if unit := np.abs(values[defined]).max(initial=0.0):
        _pick_systematically(trials.take(defined, 1), values[defined] / unit, 0, done, rows)
        with np.errstate(over="ignore"):
            rows[:, SIZE:INPUTS] *= unit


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


#: The fields of `_Shares`, for one input.
_Swap = tuple[float, float, float, float, float]


class Effects(NamedTuple):
    """For each input, the sd that it causes, and the 95% interval that the ranking's own trials leave."""

    sizes: Array
    low: Array | None = None
    high: Array | None = None


class _Shares(NamedTuple):
    """For each input, as shares of the output's variance."""

    #: What a line in the input does not account for, and the standard error of the whole.
    rest: Array
    error: Array
    #: The line's slope, squared, in the ranking's unit for each sd of the input.
    slope: Array
    #: The input's own variance, in the same terms: as the sample has it, and its standard error.
    seen: Array
    seen_error: Array


class Ranking:
    """The sd that each input causes in one output with the others held, by Jansen's (1999) formula.

    It is a budget's contribution, but it sees curvature and interactions too. `trials` are the run's first.
    The same formula on the input itself should give its known variance. That is a control variate, which
    leaves no sampling error where the output is linear in the input, and little where it nearly is.
    """

    def __init__(
        self, program: Program, inputs: Inputs, output: Output, trials: Array, results: Array
    ) -> None:
        self._program, self._row, self._trials, self._results = program, output.row, trials, results
        groups = inputs.groups(output.drivers)
        self._groups = [group for group in groups if len(group) > 1]
        self._alone = [group[0] for group in groups if len(group) == 1]
        self._sds = np.array([inputs.distributions[row].sd for row in self._alone])
        self._latest: tuple[object, _Shares | None] = None, None

    @cached_property
    def of_first_trials(self) -> Effects:
        moments = Moments.of(self._results[np.isfinite(self._results)])
        return self.effects(float(moments.mean[0]), float(moments.sd[0]), None)

    def effects(self, mean: float, sd: float, sample: TrialSample | None) -> Effects:
        """The shares rest on a rough sd and on nearly all of the sample, so they seldom need working out."""
        if not 0 < sd < math.inf:
            return Effects(np.zeros(len(self._trials)))
        unit = 2.0 ** math.floor(math.log2(sd))
        centre = mean - math.remainder(mean, max(unit / 8, math.ulp(mean)))
        rows = _bulk(sample, unit) if sample else np.empty((0, INPUTS + len(self._trials)))
        key, (known, shares) = (centre, unit, len(rows), rows[-1:].tobytes()), self._latest
        if key != known or shares is None:
            shares = self._shares(centre, unit, rows)
            self._latest = key, shares
        known_variance = (unit / sd) ** 2
        control = np.minimum(known_variance, shares.seen + MOST_MISSED * shares.seen_error)
        found = shares.rest + shares.slope * control
        error = np.hypot(shares.error, shares.slope * np.minimum(known_variance - control, shares.seen_error))
        return Effects(*sd * np.sqrt((found + np.multiply.outer((0, -Z95, Z95), error)).clip(0, 1)))

    def _shares(self, centre: float, unit: float, later: Array) -> _Shares:
        head, found = self._trials.T, _Shares(*np.zeros((len(_Shares._fields), len(self._trials))))
        sizes = np.hypot(self._results - centre, unit)
        priorities = sizes / np.sqrt(1 - np.arange(len(head)) * GOLDEN_RATIO % 1)
        first = np.column_stack([np.ones(len(head)), sizes, priorities, head])[np.isfinite(sizes)]
        rows = _most_urgent(np.concatenate([first, later]), MOST_TRIALS)
        trials = rows[:, INPUTS:].T.copy()
        partners = head[np.arange(len(head) // 2, len(head) // 2 + len(rows)) % len(head)].T
        own = (self._program.evaluate(trials)[self._row] - centre) / unit
        if not (variance := np.nansum(rows[:, COUNT] * own**2)) > 0:
            return found
        counts = rows[:, COUNT] / variance

        def swap(swapped: int | list[int], sd: float = math.nan, least_share: float = 0.0) -> _Swap:
            kept = trials[swapped].copy()
            trials[swapped] = partners[swapped]
            other = (self._program.evaluate(trials)[self._row] - centre) / unit
            trials[swapped] = kept
            moves = (partners[swapped] - kept) / sd if 0 < sd < math.inf else np.zeros(len(own))
            return _swap_shares(counts, own, other, moves, least_share)

        for row, sd in zip(self._alone, self._sds.tolist(), strict=True):
            for part, value in zip(found, swap(row, sd), strict=True):
                part[row] = value
        for group in self._groups:
            together = swap(group)
            for row in group:
                # Alone, one of them is moved to where it never goes, so it is held to what they do together.
                found.rest[row], found.error[row], *_ = min(swap(row, least_share=0.5), together)
        return found


@kernel
def _swap_shares(counts: Array, own: Array, other: Array, moves: Array, least_share: float) -> _Swap:
    """One input's `_Shares`. Swapping it `moves` it by so many of its sds, and the output to `other`."""
    terms, is_defined = np.zeros((3, len(own))), True
    share = seen = 0.0
    for i in range(len(own)):
        # A pair may be reached from either of its trials. It counts mostly for the one that is further
        # out, since the sample has many of those and the partners have few.
        weight = counts[i] * max((1 + own[i] ** 2) / (2 + own[i] ** 2 + other[i] ** 2), least_share)
        effect = weight * (other[i] - own[i]) ** 2
        if math.isfinite(effect):
            terms[0, i], terms[1, i], terms[2, i] = effect, weight * moves[i] ** 2, counts[i] * own[i] ** 2
            share, seen = share + effect, seen + terms[1, i]
        else:
            is_defined = False
    squares = products = seen_squares = 0.0
    for i in range(len(own)):
        # Both are ratios to the sample's variance, so that is taken out of their errors.
        effect, control = terms[0, i] - share * terms[2, i], terms[1, i] - seen * terms[2, i]
        squares, products = squares + effect**2, products + effect * control
        seen_squares += control**2
    # Among the defined trials alone, an input has another variance.
    if not (is_defined and 0 < seen_squares < math.inf):
        return share, math.sqrt(squares), 0.0, 0.0, 0.0
    slope = products / seen_squares
    error = math.sqrt(max(squares - slope * products, 0.0))
    return share - slope * seen, error, slope, seen, math.sqrt(seen_squares)


def _bulk(sample: TrialSample, unit: float) -> Array:
    """The first rows, up to the last at which their sum of squares passes a power of a fixed factor."""
    rows, growth = sample.rows, 1 + FRESH_TRIALS / sample.most
    sums = np.cumsum(np.square(rows[:, SIZE] / unit))
    if not (len(sums) and 0 < sums[-1] < math.inf):
        return rows
    return rows[: sums.searchsorted(growth ** math.floor(math.log(sums[-1], growth))) + 1]
