"""One block of probes, in no estimate, that finds the spectrum's ends and the cheapest way to each sum."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Plot, RunError, SparseMatrix, Stream
from mcstudio_plugins.estimators.spectrum import costs, density, trend
from mcstudio_plugins.estimators.spectrum.brackets import (
    Brackets,
    brackets_of,
    more_steps,
    single_precision_probes,
)
from mcstudio_plugins.estimators.spectrum.deflation import deflated
from mcstudio_plugins.estimators.spectrum.ends import Ends
from mcstudio_plugins.estimators.spectrum.lanczos import Lanczos
from mcstudio_plugins.estimators.spectrum.operators import Operator
from mcstudio_plugins.estimators.spectrum.plan import SMALL, Axis, Pass, Plan
from mcstudio_plugins.estimators.spectrum.plots import pilot_plot
from mcstudio_plugins.estimators.spectrum.problem import Problem

#: A flag for each formula, and last for the density.
Mask = NDArray[np.bool_]
#: Below this many entries the vectors stay in the cache, and single precision gains little.
SINGLE_FROM = 100_000
#: The axis is logarithmic if half the eigenvalues are in this bottom share of a positive spectrum.
BOTTOM = 0.02
#: In so many steps the inverse of the matrix itself has done any sum like that of 1/x.
UNSHIFTED_STEPS = 8
FEWEST_INVERSE_STEPS = 40
#: A bracket that is nearer to closing than this is left to the matrix itself.
WORTH_FACTORING = 3
#: For a pass that serves only the density, beside others that cost far more.
DENSITY_STEPS = 48
#: An eigenvalue below so many times the rounding is hard for the least shift to see.
NEAR_ROUNDING = 1e4


class Trial:
    """The pilot's probes on one operator."""

    def __init__(self, problem: Problem, operator: Operator, seed: int, stream: Stream) -> None:
        self.shift, self.single = operator.shift, operator.dtype == np.float32
        self.run = Lanczos(operator, problem.pilot_probes(operator, seed, stream), stream)
        self._probes, floor = problem.probes, costs.PLAIN_STEPS
        if self.shift is not None:
            # It may take half as long again as the matrix itself.
            plain_seconds = floor * costs.step_seconds(problem.matrix)
            floor = max(int(1.5 * plain_seconds / operator.step_seconds), FEWEST_INVERSE_STEPS)
        self.most_steps = max(costs.affordable_steps(operator.step_seconds, problem.probes), floor)
        self.brackets: Brackets | None = None
        self.trend: Array | None = None
        #: For each formula and the density: `Brackets.excess`, and the steps from which that was at most 1.
        self.excess = np.full(len(problem.summands.names) + 1, np.inf)
        #: The same without the trend.
        self.raw_brackets: Brackets | None = None
        self.raw_excess = self.excess
        self.closed_at = np.full(len(self.excess), costs.MOST_STEPS)

    def single_until(self, wanted: Mask) -> float:
        if self.brackets is None:
            return math.inf
        return single_precision_probes(self.brackets, np.flatnonzero(wanted[:-1]).tolist())

    def blurs(self) -> Array:
        """For each row of the brackets: its rounding over what would not matter."""
        if (brackets := self.brackets) is None:
            return np.full(len(self.excess), np.inf)
        widths = brackets.rounding.mean(axis=1)
        allowed = np.maximum(
            brackets.sd / math.sqrt(self._probes), 1e-6 * np.abs(brackets.middles.mean(axis=1))
        )
        with np.errstate(all="ignore"):
            return np.where(widths > 0, widths / allowed, 0)

    def as_pass(self, served: Mask, fewest: int) -> Pass:
        steps = min(max(int(self.closed_at[served].max()), fewest), self.run.steps, self.most_steps)
        # The density alone is not worth long runs.
        most = (
            steps
            if self.excess[-1] > 1 >= self.excess[:-1][served[:-1]].max(initial=0) and served[-1]
            else self.most_steps
        )
        single_until = int(self.single_until(served)) if self.single else 0
        return Pass(self.shift, tuple(np.flatnonzero(served).tolist()), steps, most, single_until, self.trend)


class Pilot:
    def __init__(self, problem: Problem, stream: Stream, floor: float = 0) -> None:
        self._problem, self._stream = problem, stream
        self._seed = int(stream.generator.integers(1 << 62))
        self._ends = Ends(problem.enclosure, problem.summands, problem.size, floor)
        self._count = len(problem.summands.names)
        self._fewest = costs.density_steps(costs.step_seconds(problem.matrix), alone=not self._count)
        self._crowded = False
        self._pictures: list[Plot] = []
        #: Once there is a plan: whether rounding spoils a sum, or hides what would close its bracket.
        self.is_drowned = False

    def plan(self) -> Plan:
        self._announce("the first Lanczos steps")
        trials = self._trials()
        self._announce("the first probes")
        best = self._best(trials)
        near_rounding = self._ends.low < NEAR_ROUNDING * self._problem.enclosure.blur
        self.is_drowned = any(
            trials[at].blurs()[formula] > 1 or (near_rounding and trials[at].excess[formula] > 1)
            for formula, at in enumerate(best[:-1])
        )
        chosen = [
            (
                trial.as_pass(best == at, DENSITY_STEPS if trial.shift is None and at else 1),
                trial.raw_brackets,
                np.empty(0) if trial.brackets is None else trial.brackets.sd,
                trial.run.coefficients,
            )
            for at, trial in enumerate(trials)
            if (best == at).any()
        ]
        del trials
        assert self._ends.extent is not None
        plan = Plan(self._ends.extent, self._axis(chosen[-1][0].steps), (), self._seed, self._ends.doubt)
        return plan.replace(
            passes=tuple(deflated(self._problem, plan, *each, self._stream) for each in chosen)
        )

    def _announce(self, work: str) -> None:
        about = (
            "A pilot finds the ends of the spectrum and the cheapest way to each sum. It is in no estimate."
        )
        self._stream.announce(f"Preparing: {work}…", about, self._pictures)

    def _best(self, trials: list[Trial]) -> NDArray[np.intp]:
        """The trial for each formula, and for the density."""
        # Of those that closed a bracket, the first takes the fewest steps.
        best: NDArray[np.intp] = np.maximum([trial.raw_excess for trial in trials], 1).argmin(axis=0)
        if not self._axis(1).logarithmic:
            best[-1] = len(trials) - 1
        return best

    def _trials(self) -> list[Trial]:
        """The last is on the matrix itself."""
        matrix, ends, everything = self._problem.matrix, self._ends, np.ones(self._count + 1, bool)
        plain = self._plain(isinstance(matrix, SparseMatrix) and len(matrix.entries) >= SINGLE_FROM)
        plain = self._go_on(plain, everything, costs.PLAIN_STEPS)
        inverses = self._inverses(plain)
        if ends.extent is None:
            # Only the pilot has to go far enough to see the ends.
            plain = self._plain(False) if plain.single else plain
            longest = min(4 * plain.most_steps, costs.MOST_STEPS)
            self._go_on(plain, everything, longest, lambda: ends.extent is not None)
            if ends.extent is None:
                ends.assume_found()
                self._check(plain)
        others = np.min([np.full(self._count + 1, np.inf), *(trial.excess for trial in inverses)], axis=0)
        left = (others > 1) & ((plain.raw_excess <= others) | ~self._open_at_bottom(plain))
        left[-1] = False
        return [*inverses, self._go_on(plain, left, plain.most_steps)]

    def _plain(self, single: bool) -> Trial:
        trial = Trial(self._problem, self._problem.product(single, self._stream), self._seed, self._stream)
        trial.run.advance_to(min(self._fewest, self._problem.size + 1))
        self._check(trial)
        return trial

    def _inverse(self, shift: float) -> Trial | None:
        self._announce("a Cholesky factor")
        operator = self._problem.inverse(shift, self._stream)
        return Trial(self._problem, operator, self._seed, self._stream) if operator else None

    def _open_at_bottom(self, plain: Trial) -> Mask:
        """An inverse sees the bottom of a positive spectrum better, and the rest worse."""
        wanted, ends = plain.raw_excess > WORTH_FACTORING, self._ends
        for formula, left, *_ in () if ends.extent is None else ends.extent.features:
            wanted[int(formula)] &= left < BOTTOM * ends.reached[1]
        return wanted & (ends.reached[0] >= 0)

    def _inverses(self, plain: Trial) -> list[Trial]:
        problem, ends, wanted = self._problem, self._ends, self._open_at_bottom(plain)
        if not wanted.any() or not problem.factoriser(self._stream).affordable:
            return []
        if (trial := self._inverse(problem.least_shift)) is None:
            ends.note_indefinite()
            return []
        ends.note_semidefinite()
        self._go_on(trial, wanted, UNSHIFTED_STEPS)
        self._go_on(trial, wanted, trial.most_steps, lambda: ends.low >= ends.reached[0] / 2)
        self._check(plain)
        trials = [trial] if (trial.excess[wanted] <= 1).any() else []
        wanted, steps = self._open_at_bottom(plain) & (trial.excess > 1), trial.most_steps
        del trial
        if not trials:
            problem.forget_least_shift(self._stream)
        if ends.extent is None or not wanted.any():
            return trials
        # The geometric mean serves both ends alike. But the top matters more, and takes about
        # 2.5 sqrt(top / shift) steps.
        bottom, top = ends.reached
        shifted = self._inverse(top * max(math.sqrt(bottom / top), (2.5 / steps) ** 2))
        assert shifted is not None
        return [*trials, self._go_on(shifted, wanted, steps)]

    def _go_on(self, trial: Trial, wanted: Mask, most: int, enough: Callable[[], bool] = bool) -> Trial:
        while True:
            if trial.single and trial.single_until(wanted) < self._problem.probes:
                trial = self._plain(False)
            steps = trial.run.steps
            if steps and (steps >= most or not (trial.excess[wanted] > 1).any() or enough()):
                return trial
            # Far from its goal, a long run need not be checked so often.
            far = 3 < trial.excess[wanted].max() < np.inf and steps >= costs.PLAIN_STEPS
            trial.run.advance_to(max(min(2 * steps, most) if far else more_steps(steps, most), 2))
            self._check(trial)

    def _check(self, trial: Trial) -> None:
        problem, ends, run = self._problem, self._ends, trial.run
        ends.learn(run)
        work = f"{run.steps:,} Lanczos steps on the {'matrix' if trial.shift is None else 'inverse'}"
        self._announce(work)
        if trial.shift is None:
            self._crowded = ends.reached[0] > 0 and _median(run) < BOTTOM * ends.reached[1]
        if ends.extent is None:
            return
        axis = self._axis(run.steps)
        trial.raw_brackets = trial.brackets = brackets = brackets_of(
            run, problem.summands, ends.extent, axis, self._stream
        )
        if not (finite := np.isfinite(brackets.widths).all(axis=1)).all():
            raise RunError(
                f"The sum of {problem.summands.names[finite.argmin()]} is too large for floating point."
            )
        # Only an inverse can tell apart the decades at the bottom, and only the matrix itself the rest.
        if (trial.shift is not None) == axis.logarithmic or not self._pictures:
            self._pictures = [pilot_plot(axis, brackets.middles[self._count :].mean(axis=1) / problem.size)]
            self._announce(work)
        # The margin spares most blocks a second look.
        trial.raw_excess = trial.excess = brackets.excess(1.3 * problem.probes)
        if trial.shift is None and problem.size > SMALL:
            trial.trend = trend.fitted(brackets, run, problem.enclosure, self._count)
            trial.brackets = trend.without(trial.trend, brackets, run, problem.enclosure)
            trial.excess = trial.brackets.excess(1.3 * problem.probes)
        if problem.is_least(trial.shift):
            # Rounding hides the top of the spectrum from this operator, and no other sees the bottom better.
            share = 1e-6 + ((trial.shift or 0) / ends.reached[0] if ends.reached[0] > 0 else 0)
            allowed = np.maximum(brackets.sd / problem.probes, share * np.abs(brackets.middles.mean(axis=1)))
            trial.excess[:-1][(brackets.rounding.mean(axis=1) > allowed)[: self._count]] = np.inf
        if not axis.logarithmic and (trial.shift is not None or self._crowded):
            trial.raw_excess[-1] = trial.excess[-1] = np.inf
        trial.closed_at = np.where(
            trial.excess <= 1, np.minimum(trial.closed_at, run.steps), costs.MOST_STEPS
        )

    def _axis(self, steps: int) -> Axis:
        ends = self._ends
        if self._crowded and ends.low > 0:
            return density.logarithmic_axis(max(ends.low, ends.reached[0] / 4), ends.reached[1])
        return density.linear_axis(*ends.reached, max(steps, self._fewest))


def _median(run: Lanczos) -> float:
    """Roughly, from the first probe's first steps."""
    alphas, betas = (each[:96, 0] for each in run.coefficients)
    nodes, vectors = np.linalg.eigh(np.diag(alphas) + np.diag(betas[:-1], -1))
    return float(run.operator.eigenvalue(nodes[np.searchsorted(np.cumsum(vectors[0] ** 2), 0.5)]))
