"""The pilot: everything that is learnt about the integrand before the first counted point."""

import numpy as np

from mcstudio.api import Batch, DesignSampler, Stream
from mcstudio.stats import designs
from mcstudio_plugins.estimators.integral import edges, sampling, search
from mcstudio_plugins.estimators.integral.coverage import KEPT, CoverageCheck
from mcstudio_plugins.estimators.integral.findings import estimate_and_warnings
from mcstudio_plugins.estimators.integral.gaussian import with_normal_axes
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.sampling import IntegralPlan, Scores
from mcstudio_plugins.estimators.integral.tuning import TUNING
from mcstudio_plugins.estimators.integral.vegas import Trainer, power_of_two


class IntegralPilot:
    def __init__(
        self, integrand: Integrand, method: str, design: type[DesignSampler], stream: Stream
    ) -> None:
        self._integrand, self._method, self._design, self._stream = integrand, method, design, stream
        # Whatever the method, an infinite axis needs a map that suits the integrand.
        free = ~integrand.finite | (method in ("auto", "vegas"))
        self._trainer = trainer = Trainer(integrand, free, stream)
        self._whole, self._trials = VegasGrid.spanning(integrand.bounds), 0
        self._opening = trainer.probe(self._whole, trainer.round_size)
        self._peaks = list(search.grids_at_peaks(integrand, self._opening, stream))
        # A method that cannot act on what a check finds needs fewer points for it.
        coordinates = TUNING.checked_coordinates / (1 if free.any() else 4)
        self._check_size = power_of_two(coordinates / integrand.dimension)
        self._overall = trainer.probe(self._whole, self._check_size)
        self._near_peaks = [trainer.probe(grid, KEPT) for grid in self._peaks]

    def plan(self) -> IntegralPlan:
        """Train a grid, and mix in another for each part that it misses. Then `auto` weighs the result."""
        trainer, start = self._trainer, self._opening
        method = "vegas" if self._method == "auto" else self._method
        if not trainer.free.any():
            return self._tried(method, self._whole)[0]
        if search.seems_zero(start):
            start, larger = search.richest_probe(trainer, self._whole, self._peaks)
            # Even one hit there may be on a part that training will not find.
            self._overall = larger or self._overall
        plan, missed = self._tried(method, trainer.train(start, trainer.round_size))
        parts, size = 1, max(self._check_size, 4 * trainer.round_size)
        while missed is not None and parts < TUNING.most_parts and not trainer.is_spent:
            if missed not in self._peaks and len(self._overall.weights) == self._check_size:
                # Where one part was met only by chance there may be more, so look harder.
                self._overall = trainer.probe(self._whole, TUNING.search_points)
            start = trainer.probe(self._whole.taking(missed, trainer.free), size)
            parts += 1
            plan, missed = self._tried(method, trainer.mix(plan.grid, trainer.train(start, size), parts))
        if self._method != "auto":
            return plan
        narrow = parts > 1 or missed is not None
        return plan.replace(reason="a narrow peak was found") if narrow else self._better_of(plan)

    def _tried(self, method: str, grid: VegasGrid) -> tuple[IntegralPlan, VegasGrid | None]:
        """The plan after a trial and checks, and a grid about any notable part that it misses."""
        grid, unreached = edges.keep_off_singular_bounds(self._integrand, grid, self._stream)
        unreached += edges.divergent_corner(self._integrand, grid)
        unreached += edges.slow_tails(self._integrand, grid, self._stream)
        plan = IntegralPlan(method, grid, unreached, self._box(grid) if method == "hit-or-miss" else None)
        self._trials += 1
        stream = self._stream.child(self._trials)
        size = designs.schedule_for(self._design, TUNING.trial_points).round_up(TUNING.trial_points)
        self._trainer.points += size
        trial = sampling.draw(self._integrand, plan, self._design, Batch(size, 0, stream, stream))

        covered = float(np.sort(np.abs(trial.tail.extremes))[-TUNING.fewest_hits])
        typical = min(covered, trial.typical)
        overall = CoverageCheck.of(self._overall, grid, covered, typical)
        at_peaks = tuple(CoverageCheck.of(probe, grid, covered, typical) for probe in self._near_peaks)
        plan = plan.replace(
            whole=self._whole if grid.bent.any() else None,
            peak_checks=at_peaks,
            trial=trial.replace(check=overall),
            pilot_points=self._trainer.points,
        )
        masses, tolerated = [each.missed(covered)[0] for each in at_peaks], TUNING.tolerated_miss * typical
        if max(masses, default=0) > tolerated:
            return plan, self._peaks[int(np.argmax(masses))]
        mass, point = overall.missed(covered)
        if mass > tolerated:
            knots = VegasGrid.knots_about(self._integrand.bounds, point, 0.01)
            return plan, VegasGrid.through(knots, self._trainer.free)
        return plan, None

    def _box(self, grid: VegasGrid) -> tuple[float, float]:
        weights = self._trainer.probe(grid, TUNING.trial_points).weights
        headroom = 1.0 if len(np.unique(weights[weights != 0])) == 1 else TUNING.headroom
        return float(weights.min(initial=0)) * headroom, float(weights.max(initial=0)) * headroom

    def _better_of(self, vegas: IntegralPlan) -> IntegralPlan:
        """`vegas` or the plain mean, whichever did better in its trial."""
        finite = self._integrand.finite
        grid = with_normal_axes(self._integrand, self._whole.taking(vegas.grid, ~finite), self._stream)
        if not (finite.any() or grid.normals.any()):
            return vegas.replace(reason="the infinite ranges needed an adapted grid")
        plain, missed = self._tried("mean", grid)
        assert plain.trial is not None and vegas.trial is not None
        if not vegas.trial.hits:
            return plain.replace(reason="VEGAS found nothing to adapt to")
        ours, theirs = (
            estimate_and_warnings(self._integrand, plan.replace(trial=None), self._design, trial)[0]
            for plan, trial in ((plain, plain.trial), (vegas, vegas.trial))
        )
        # At a jump, VEGAS itself can make a few huge scores, where the integrand is no larger than elsewhere.
        bounded = finite.all() and _highest(vegas.trial) <= 2 * _highest(plain.trial)
        spread = np.ldexp(vegas.trial.means.std(), vegas.grid.exponent - plain.grid.exponent)
        as_good = plain.trial.means.std() <= TUNING.vegas_handicap * spread
        if bounded and as_good and not (theirs.trusted or missed):
            return plain.replace(reason="VEGAS gave no reliable interval")
        if ours.half_width is None or theirs.half_width is None or (theirs.trusted and not ours.trusted):
            reason = "the plain mean gave no reliable interval"
        elif missed or abs(ours.value - theirs.value) > 2 * (ours.half_width + theirs.half_width):
            reason = "the plain mean missed part of the integral"
        elif ours.half_width > TUNING.vegas_handicap * theirs.half_width > 0:
            reason = f"its error was {ours.half_width / theirs.half_width:,.1f} times smaller"
        else:
            return plain.replace(reason="VEGAS did not do clearly better")
        return vegas.replace(reason=reason, pilot_points=plain.pilot_points)


def _highest(trial: Scores) -> float:
    points = trial.plotted
    return float(np.abs(points.formula[points.inside == 1]).max(initial=0))
