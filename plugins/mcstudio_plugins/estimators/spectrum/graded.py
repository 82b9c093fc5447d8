"""A second pilot, for a matrix whose large entries, such as penalty supports, drown its low eigenvalues."""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, RunError, Stream
from mcstudio_plugins.estimators.spectrum import costs
from mcstudio_plugins.estimators.spectrum.enclosure import EPSILON, FAR_APART
from mcstudio_plugins.estimators.spectrum.operators import GRADED, Inverse
from mcstudio_plugins.estimators.spectrum.pilot import UNSHIFTED_STEPS, Pilot, Trial
from mcstudio_plugins.estimators.spectrum.plan import Plan
from mcstudio_plugins.estimators.spectrum.problem import Problem

#: Lanczos on the inverse squares the ratio of the extreme eigenvalues, which must not overflow.
WIDEST = 1e120


def plan_for(problem: Problem, stream: Stream) -> Plan:
    try:
        pilot = Pilot(problem, stream)
        plan = pilot.plan()
    except RunError:
        if (inverse := _sharper_inverse(problem, stream)) is None:
            raise
    else:
        if not (pilot.is_drowned or plan.doubt):
            return plan
        if (inverse := _sharper_inverse(problem, stream)) is None:
            return plan.replace(graded=problem.enclosure.is_graded(FAR_APART))
    return GradedPilot(problem, stream, inverse).plan()


def _sharper_inverse(problem: Problem, stream: Stream) -> Inverse | None:
    """That of the matrix itself, if it can be had and shows the matrix to be positive definite."""
    enclosure = problem.enclosure
    if not enclosure.is_graded(GRADED) or enclosure.is_graded(WIDEST):
        return None
    inverse = problem.inverse(0.0, stream) if problem.factoriser(stream).affordable else None
    return inverse if inverse and inverse.floor else None


class GradedPilot(Pilot):
    """No operator sees the whole spectrum, so it tries one for the bottom, the bulk and the top."""

    def __init__(self, problem: Problem, stream: Stream, inverse: Inverse) -> None:
        super().__init__(problem, stream, inverse.floor)
        self._unshifted, self._factored = inverse, np.empty((0, 3))

    def plan(self) -> Plan:
        return super().plan().replace(graded=True, factored=self._factored)

    def _trials(self) -> list[Trial]:
        problem, ends = self._problem, self._ends
        plain, wanted = self._plain(False), np.ones(self._count + 1, bool)
        bottom = Trial(problem, self._unshifted, self._seed, self._stream)
        self._go_on(plain, wanted, costs.PLAIN_STEPS, lambda: ends.extent is not None)
        self._go_on(bottom, wanted, UNSHIFTED_STEPS)
        self._go_on(bottom, wanted, bottom.most_steps, lambda: ends.low >= ends.reached[0] / 2)
        if ends.extent is None:
            ends.assume_found()
        self._factored = self._logarithms()
        wanted[self._factored[:, 0].astype(int)] = False
        bulk = self._inverse(problem.enclosure.median_diagonal)
        assert bulk is not None
        for trial in (bottom, plain):
            self._check(trial)
        for trial, most in ((bottom, bottom.run.steps), (plain, costs.PLAIN_STEPS), (bulk, bulk.most_steps)):
            # The density alone is not worth long runs.
            self._go_on(trial, wanted, min(self._fewest, most))
            if wanted[:-1].any():
                self._go_on(trial, np.append(wanted[:-1], False), most)
            wanted[:-1] &= (trial.excess[:-1] > 1) | (trial.blurs()[: self._count] > 1)
        return [bottom, bulk, plain]

    def _best(self, trials: list[Trial]) -> NDArray[np.intp]:
        """Those with the narrowest brackets. Rounding can close a bracket that is still wide."""
        widths = np.array([trial.brackets.widths.mean(axis=1) for trial in trials if trial.brackets])
        best = np.append(
            widths[:, : self._count].argmin(axis=0), widths[:, self._count :].sum(axis=1).argmin()
        )
        if not self._axis(1).logarithmic:
            best[-1] = len(trials) - 1
        best[self._factored[:, 0].astype(int)] = -1
        return best

    def _logarithms(self) -> Array:
        """As `Plan.factored`. Every decade counts alike in a logarithm, so no one operator can sum it."""
        extent, inverse, size = self._ends.extent, self._unshifted, self._problem.size
        assert extent is not None
        rows = self._problem.summands.logarithms(extent.low, extent.high)
        formulas, offsets, slopes = rows[~np.isin(rows[:, 0], extent.features[:, 0])].T
        logs = inverse.factor.log_pivots() + math.log(inverse.scale)
        largest = max(abs(math.log(end)) for end in (extent.low, extent.high))
        errors = np.abs(slopes) * (2 * inverse.relative_blur + 32 * EPSILON * largest) + 32 * EPSILON * abs(
            offsets
        )
        return np.column_stack([formulas, size * offsets + slopes * logs.sum(), 2 * size * errors])
