"""The pilot: everything that is learnt about the integrand before the first counted point."""

import functools
import math

import numpy as np

from mcstudio.api import Batch, DesignSampler, Estimate, Stream
from mcstudio.stats import designs
from mcstudio.toolkit.bounds.parts import log_sum
from mcstudio_plugins.estimators.integral import edges, sampling
from mcstudio_plugins.estimators.integral.channels import Channels, narrow_terms
from mcstudio_plugins.estimators.integral.coverage import Coverage
from mcstudio_plugins.estimators.integral.gaussian import with_normal_axes
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.interval import estimate_and_warnings
from mcstudio_plugins.estimators.integral.mixture import Mixture, Product
from mcstudio_plugins.estimators.integral.sampling import IntegralPlan, Scores
from mcstudio_plugins.estimators.integral.tuning import TUNING
from mcstudio_plugins.estimators.integral.vegas import Trainer

#: Keeps the factors' streams apart from the trials'.
_FACTOR_KEY = 0xFAC
#: Poles and tails are sought from so many parts, and as many even points.
_ORIGINS = 8


def plan_of(integrand: Integrand, method: str, design: type[DesignSampler], stream: Stream) -> IntegralPlan:
    pilot = IntegralPilot(integrand, method, design, stream)
    plan = pilot.plan()
    probe = integrand.probe(plan.proposal, stream, TUNING.rounding_points)
    rounding, cause = integrand.rounding_error(probe)
    plan = plan.replace(rounded_away=integrand.lost_share(probe) if cause else 0.0)
    reference = None if isinstance(plan.proposal, Product) else integrand.quadrature(pilot.channels.peaks)
    unreached = (*edges.cut_off(integrand), *plan.unreached)
    if not any(each.is_infinite for each in unreached):
        unreached += tuple(edges.at_the_ends(integrand, probe))
    return plan.replace(unreached=unreached, reference=reference, rounding=rounding, rounding_cause=cause)


class IntegralPilot:
    def __init__(
        self,
        integrand: Integrand,
        method: str,
        design: type[DesignSampler],
        stream: Stream,
        is_factor: bool = False,
    ) -> None:
        """The variances of factors multiply, so each is searched and adapted to, however mild it seems."""
        self._integrand, self._method, self._design, self._stream = integrand, method, design, stream
        self._adapting = "vegas" if method == "auto" else method
        # Whatever the method, an infinite axis needs a map that suits the integrand.
        self._free = ~integrand.finite | (method in ("auto", "vegas"))
        self._trainer = Trainer(integrand, stream, self._free)
        self._whole, self._trials = VegasGrid.spanning(integrand.bounds), 0
        self._opening = self._trainer.probe(self._whole, self._trainer.round_size)
        self._narrow = (
            list(integrand.form.terms) if is_factor else narrow_terms(integrand, self._opening.points)
        )

    @functools.cached_property
    def channels(self) -> Channels:
        return Channels(self._integrand, self._narrow, self._opening.points, self._stream)

    @functools.cached_property
    def _unreached(self) -> tuple[edges.Unreached, ...]:
        samples = [each.sample for each in self.channels.candidates[:_ORIGINS]]
        heaviest = [each.points[:, each.masses.argsort()[-1:]] for each in samples]
        return tuple(
            edges.unreached(self._integrand, np.hstack([*heaviest, self._opening.points[:, :_ORIGINS]]))
        )

    def plan(self) -> IntegralPlan:
        """One grid if that will do, and else a plan for each factor, or a mixture."""
        may_mix = self._free.all() and bool(self._narrow)
        tangled = may_mix and (len(self._narrow) > 1 or not self.channels.is_simple)
        if tangled and (product := self._by_factors()):
            return product
        may_mix &= not (self.channels.is_zero or any(each.share == math.inf for each in self._unreached))
        plan = None if may_mix and self.channels.need_mixture else self._with_one_grid()
        if plan is None or (
            may_mix
            and (self.channels.has_long_tails or not (self._covers(plan) and self._verdict(plan).trusted))
        ):
            if not tangled and (product := self._by_factors()):
                return product
            mixed = self._tried(self._adapting, self.channels.mixture(plan.grid if plan else None))
            if plan is None or not self._covers(plan) or self._verdict(mixed).trusted:
                plan = mixed.replace(reason="one grid could not cover it all" * (self._method == "auto"))
        return plan.replace(pilot_points=self._trainer.points + self.channels.points)

    def _by_factors(self) -> IntegralPlan | None:
        """For factors that share no variable. What each one's plan misses, the product misses."""
        factors = self._integrand.factors()
        if len(factors) < 2 or self._method == "hit-or-miss":
            return None
        plans = [
            IntegralPilot(
                factor, self._adapting, self._design, self._stream.child(_FACTOR_KEY, index), True
            ).plan()
            for index, (_, factor) in enumerate(factors)
        ]
        sizes = np.array([plan.trial.typical if plan.trial else 0 for plan in plans])
        if not sizes.all():
            return None
        product = Product(tuple(rows for rows, _ in factors), tuple(plan.proposal for plan in plans))
        logs = np.log(sizes) + np.array([plan.proposal.exponent for plan in plans]) * math.log(2)
        unresolved, lost = (
            log_sum(logs.sum() - logs + each) for each in np.array([(p.unresolved, p.lost) for p in plans]).T
        )
        unreached = tuple(part for each in plans for part in each.unreached)
        plan = IntegralPlan(self._adapting, product, unreached, None, (), unresolved, lost, False)
        trial = self._trial(plan)
        others = [(each, trial.typical / size) for each, size in zip(plans, sizes.tolist(), strict=True)]
        return plan.replace(
            coverages=tuple(
                part.replace(masses=part.masses * scale) for each, scale in others for part in each.coverages
            ),
            trial=trial,
            pilot_points=self._trainer.points + sum(each.pilot_points for each in plans),
            reason="each factor needed its own plan" * (self._method == "auto"),
        )

    def _with_one_grid(self) -> IntegralPlan:
        method, trainer = self._adapting, self._trainer
        if not self._free.any():
            return self._tried(method, self._whole)
        peaks = [each.part.peak for each in self.channels.candidates[:1] if not each.term.frame]
        starts = [self._whole.gathered(peak.z, peak.widths, self._free) for peak in peaks]
        plan = self._tried(method, trainer.train(self._whole, *starts, first=self._opening))
        return self._better_of(plan) if self._method == "auto" else plan

    def _tried(self, method: str, proposal: VegasGrid | Mixture) -> IntegralPlan:
        """The plan, with its trial and what it cannot reach."""
        channels = self.channels
        coverage = Coverage.of(proposal, channels.samples, self._integrand.names)
        box = self._box(proposal) if method == "hit-or-miss" else None
        missed = channels.unresolved, channels.lost
        plan = IntegralPlan(method, proposal, self._unreached, box, (coverage,), *missed, channels.is_zero)
        return plan.replace(trial=self._trial(plan))

    def _trial(self, plan: IntegralPlan) -> Scores:
        self._trials += 1
        stream = self._stream.child(self._trials)
        size = designs.schedule_for(self._design, TUNING.trial_points).round_up(TUNING.trial_points)
        self._trainer.points += size
        trial = sampling.draw(self._integrand, plan, self._design, Batch(size, 0, stream, stream))
        # Far out on an infinite axis, the opening points meet overflows that say nothing about the integral.
        finite = self._integrand.finite.all()
        return trial.replace(undefined=trial.undefined.merge(self._opening.undefined)) if finite else trial

    def _verdict(self, plan: IntegralPlan) -> Estimate:
        assert plan.trial is not None
        return estimate_and_warnings(self._integrand, plan.replace(trial=None), self._design, plan.trial)[0]

    def _covers(self, plan: IntegralPlan) -> bool:
        """Whether what the plan misses stays small beside its error, however long it runs."""
        assert plan.trial is not None
        trial, count = plan.trial, plan.trial.moments.count
        error = (
            trial.moments.sd[0] / count**0.5
            if self._design.independent
            else (trial.means / (trial.heaviest or 1)).std() * trial.heaviest / len(trial.means) ** 0.5
        )
        rate = 1 if self._design.is_sequence else 0.5
        return all(
            plan.coverages[0].unseen(count * times)[0]
            <= max(error / times**rate, TUNING.negligible * trial.typical)
            for times in (1, 8, 64, 512)
        )

    def _box(self, proposal: VegasGrid | Mixture) -> tuple[float, float]:
        weights = self._trainer.probe(proposal, TUNING.trial_points).weights
        headroom = 1.0 if len(np.unique(weights[weights != 0])) == 1 else TUNING.headroom
        return float(weights.min(initial=0)) * headroom, float(weights.max(initial=0)) * headroom

    def _better_of(self, vegas: IntegralPlan) -> IntegralPlan:
        """`vegas` or the plain mean, whichever did better in its trial."""
        finite = self._integrand.finite
        assert vegas.grid is not None
        grid = with_normal_axes(self._integrand, self._whole.taking(vegas.grid.knots, ~finite), self._stream)
        if not (finite.any() or grid.normals.any()):
            return vegas.replace(reason="the infinite ranges needed an adapted grid")
        plain = self._tried("mean", grid)
        assert plain.trial is not None and vegas.trial is not None
        if not vegas.trial.hits:
            return plain.replace(reason="VEGAS found nothing to adapt to")
        ours, theirs = self._verdict(plain), self._verdict(vegas)
        if not self._covers(plain):
            reason = "the plain mean missed part of the integral"
        elif not self._narrow and not theirs.trusted:
            # The bounds show that even points miss nothing, whereas VEGAS can make huge scores at a jump.
            return plain.replace(reason="VEGAS gave no reliable interval")
        elif ours.half_width is None or theirs.half_width is None or (theirs.trusted and not ours.trusted):
            reason = "the plain mean gave no reliable interval"
        elif ours.half_width > TUNING.vegas_handicap * theirs.half_width > 0:
            reason = f"its error was {ours.half_width / theirs.half_width:,.1f} times smaller"
        else:
            return plain.replace(reason="VEGAS did not do clearly better")
        return vegas.replace(reason=reason)
