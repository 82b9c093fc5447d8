"""The pilot: everything that is learnt about the integrand before the first counted point."""

import math

import numpy as np

from mcstudio.api import Batch, DesignSampler, Stream
from mcstudio.stats import designs
from mcstudio_plugins.estimators.integral import sampling, verdict
from mcstudio_plugins.estimators.integral.edges import keep_off_singular_bounds, slow_tails
from mcstudio_plugins.estimators.integral.gaussian import with_normal_axes
from mcstudio_plugins.estimators.integral.grid import Grid
from mcstudio_plugins.estimators.integral.integrand import Integrand, Probe
from mcstudio_plugins.estimators.integral.sampling import Plan, Scores
from mcstudio_plugins.estimators.integral.scouts import KEPT, Scouts
from mcstudio_plugins.estimators.integral.training import Trainer, power_of_two

TRIAL_POINTS = 8192
SCOUTED_COORDINATES = 1 << 18
#: A grid that has turned away from this share of the integral is trained again.
TOLERATED_MISS = 1e-3
#: VEGAS must cut the trial's error by this factor: its points cost more, and even ones gain less with n.
VEGAS_HANDICAP = 2.5
HEADROOM = 1.05
COVER_ZOOM = 0.01
#: The most grids that are trained apart and then mixed.
MOST_PARTS = 4
#: A weight that fewer of a trial's points reach than this was met by luck, not by the grid.
FEWEST_COVERED = 8


class Pilot:
    def __init__(
        self, integrand: Integrand, method: str, design: type[DesignSampler], stream: Stream
    ) -> None:
        self._integrand, self._method, self._design, self._stream = integrand, method, design, stream
        self._adaptive = method in ("auto", "vegas")
        # Whatever the method, an infinite axis needs a map that suits the integrand.
        self._trainer = Trainer(integrand, ~integrand.finite | self._adaptive, stream)
        self._peaks = [(grid, self._trainer.probe(grid, KEPT)) for grid in self._trainer.peaks]
        self._trials = 0
        self._trial_size = designs.schedule_for(design, TRIAL_POINTS).round_up(TRIAL_POINTS)

    def plan(self) -> Plan:
        trainer, method = self._trainer, "vegas" if self._adaptive else self._method
        plan = self._tried(method, trainer.train() if trainer.free.any() else trainer.whole)
        # A method that cannot act on what the scouts find needs fewer of them.
        coordinates = SCOUTED_COORDINATES if trainer.free.any() else SCOUTED_COORDINATES // 4
        size = power_of_two(coordinates / self._integrand.dimension)
        probe = trainer.probe(trainer.whole, size)
        plan, stray = self._scouted(plan, probe)
        elusive = stray is not None
        for parts in range(2, MOST_PARTS + 1):
            if stray is None or not trainer.free.any() or trainer.is_spent:
                break
            other = trainer.train_from(stray, size)
            ends = keep_off_singular_bounds(self._integrand, other, self._stream)[1]
            if divergent := tuple(end for end in ends if math.isinf(end.mass)):
                plan = plan.replace(unreached=divergent)
                break
            plan, stray = self._scouted(self._tried(method, trainer.mix(plan.grid, other, 1 / parts)), probe)
        if self._method == "auto":
            plan = plan.replace(reason="a narrow peak was found") if elusive else self._better_of(plan, probe)
        return plan.replace(pilot_points=trainer.points + self._trials * self._trial_size)

    def _scouted(self, plan: Plan, probe: Probe) -> tuple[Plan, Grid | None]:
        """The plan with the scouts' evidence, and a grid about any part that matters and that it misses."""
        trial = plan.trial
        assert trial is not None
        covered = float(np.sort(np.abs(trial.tail.extremes))[-FEWEST_COVERED])
        typical = min(covered, trial.typical)
        scouts = Scouts.of(probe, self._trainer.whole, plan.grid, covered, typical)
        peaks = tuple(Scouts.of(near, grid, plan.grid, covered, typical) for grid, near in self._peaks)
        plan = plan.replace(trial=trial.replace(scouts=scouts), peaks=peaks)
        masses = [each.missed(covered)[0] for each in peaks]
        if max(masses, default=0) > TOLERATED_MISS * typical:
            return plan, self._peaks[int(np.argmax(masses))][0]
        mass, point = scouts.missed(covered)
        if mass > TOLERATED_MISS * typical:
            knots = Grid.knots_about(self._integrand.bounds, point, COVER_ZOOM)
            return plan, Grid.through(knots, self._trainer.free)
        return plan, None

    def _tried(self, method: str, grid: Grid) -> Plan:
        grid, unreached = keep_off_singular_bounds(self._integrand, grid, self._stream)
        unreached += slow_tails(self._integrand, grid, self._stream)
        box = self._box(grid) if method == "hit-or-miss" else None
        plan = Plan(method, grid, box=box, unreached=unreached)
        self._trials += 1
        stream = self._stream.child(self._trials)
        trial = sampling.draw(self._integrand, plan, self._design, Batch(self._trial_size, 0, stream, stream))
        return plan.replace(trial=trial, whole=self._trainer.whole if grid.bent.any() else None)

    def _box(self, grid: Grid) -> tuple[float, float]:
        weights = self._trainer.probe(grid, TRIAL_POINTS).weights
        level = len(np.unique(weights[weights != 0])) == 1
        headroom = 1.0 if level else HEADROOM
        return float(weights.min(initial=0)) * headroom, float(weights.max(initial=0)) * headroom

    def _better_of(self, vegas: Plan, probe: Probe) -> Plan:
        finite, whole = self._integrand.finite, self._trainer.whole
        knots = np.where(finite[:, None], whole.knots, vegas.grid.knots)
        grid = with_normal_axes(self._integrand, Grid.through(knots, ~finite), self._stream)
        if not (finite.any() or grid.normals.any()):
            return vegas.replace(reason="the infinite ranges needed an adapted grid")
        plain, stray = self._scouted(self._tried("mean", grid), probe)
        if not (vegas.trial and vegas.trial.hits):
            return plain.replace(reason="VEGAS found nothing to adapt to")
        assert plain.trial is not None
        ours, theirs = (
            verdict.judge(self._integrand, plan.replace(trial=None), self._design, trial)[0]
            for plan, trial in ((plain, plain.trial), (vegas, vegas.trial))
        )
        # At a jump, VEGAS itself can make a few huge scores, where the integrand is no larger than elsewhere.
        bounded = finite.all() and _highest(vegas.trial) <= 2 * _highest(plain.trial)
        spread = np.ldexp(vegas.trial.means.std(), vegas.grid.exponent - plain.grid.exponent)
        as_good = plain.trial.means.std() <= VEGAS_HANDICAP * spread
        if bounded and as_good and stray is None and not theirs.trusted:
            return plain.replace(reason="VEGAS gave no reliable interval")
        if ours.half_width is None or theirs.half_width is None or (theirs.trusted and not ours.trusted):
            return vegas.replace(reason="the plain mean gave no reliable interval")
        if stray is not None or abs(ours.value - theirs.value) > 2 * (ours.half_width + theirs.half_width):
            return vegas.replace(reason="the plain mean missed part of the integral")
        if ours.half_width > VEGAS_HANDICAP * theirs.half_width > 0:
            return vegas.replace(
                reason=f"its error was {ours.half_width / theirs.half_width:,.1f} times smaller"
            )
        return plain.replace(reason="VEGAS did not do clearly better")


def _highest(trial: Scores) -> float:
    formula, inside = trial.head.rows[:, 2:4].T
    return float(np.abs(formula[inside == 1]).max(initial=0))
