"""The five estimates, with what they mean and the reasons to doubt them."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from statistics import NormalDist
from typing import Literal, NamedTuple

from mcstudio.api import Estimate, Findings, Table
from mcstudio.stats import bca
from mcstudio.stats.intervals import FEWEST_SAMPLES, mean_doubt, mean_estimate
from mcstudio.stats.quantiles import quantile_estimate
from mcstudio.stats.spread import sd_estimate
from mcstudio.toolkit.output_rounding import OutputRounding
from mcstudio.toolkit.unseen.allowance import much_wider
from mcstudio_plugins.estimators.statistic import studentised
from mcstudio_plugins.estimators.statistic.scout import SampleScout
from mcstudio_plugins.estimators.statistic.statistic import Statistic
from mcstudio_plugins.estimators.statistic.tally import Estimand, StatisticTally

#: A true value counts as found when two integrations agree to this fraction of the statistic's spread.
LARGEST_ESTIMAND_ERROR = 0.02
#: With fewer values than this, bootstrap intervals cover noticeably less than they claim.
FEWEST_FOR_BOOTSTRAP = 15
STUDENTISED = "studentised"
ENDS_HOLD = "The interval's low and high ends still hold."


class SamplingProblem(NamedTuple):
    statistic: Statistic
    size: int
    #: The probability left out on each side of the interval from low to high.
    tail: float
    #: None when the samples come from a population.
    bootstrap: Literal["auto", "bca", "percentile"] | None
    #: Whether every value that can be drawn is the same.
    constant: bool
    references: Mapping[str, float]
    #: The statistic's lowest moment that is known to be infinite; empty if none is.
    infinite: str
    #: None where only the samples drawn are judged.
    scout: SampleScout | None
    #: False where rare samples could matter, but are too large to be sought.
    is_checked: bool

    @property
    def coverage(self) -> float:
        return 1 - 2 * self.tail


def without_intervals(estimand: Estimand, tally: StatisticTally) -> list[Estimate]:
    """For the first few samples, whose intervals would cost more than they say."""
    mean, sd = float(tally.moments.mean[0]), float(tally.moments.sd[0])
    bias = mean - estimand.target if math.isfinite(estimand.target) and not estimand.error else math.nan
    values = {"mean": mean, "sd": sd, "bias": bias, "low": math.nan, "high": math.nan}
    return [Estimate(name, value, trusted=False) for name, value in values.items()]


def with_rounding(found: Findings, rounding: OutputRounding) -> Findings:
    mean, sd, bias, *ends = found.estimates
    (wider, sd, *ends), warning, note = rounding.applied([mean, sd, *ends])
    if bias.low is not None and bias.high is not None:
        added = (wider.half_width or 0.0) - (mean.half_width or 0.0)
        bias = bias.replace(low=bias.low - added, high=bias.high + added)
    return found.replace(
        estimates=(wider, sd, bias, *ends),
        warnings=tuple(filter(None, (warning, *found.warnings))),
        notes=tuple(filter(None, (*found.notes, note))),
    )


class StatisticSummary:
    def __init__(self, problem: SamplingProblem, estimand: Estimand, tally: StatisticTally) -> None:
        self.problem, self.estimand, self.tally = problem, estimand, tally
        moments, sketch, references = tally.moments, tally.sketch, problem.references
        # Unlike the sd, this suits any tails.
        low, high = sketch.quantile([0.05, 0.95]).tolist()
        self._spread = float(high - low or moments.max[0] - moments.min[0]) / 3.3
        mean = mean_estimate("mean", moments, reference=references.get("mean"))
        scout = problem.scout if moments.count >= FEWEST_SAMPLES and not tally.undefined else None
        self._cause, self._widened = scout.cause if scout else None, list[str]()
        self.known_infinite = problem.infinite or (self._cause.moment if self._cause else "")
        self.infinite = self.known_infinite or tally.tail.infinite
        if scout and self.infinite and not self.known_infinite and scout.has_finite_variance:
            self.infinite = ""
        sd = sd_estimate("sd", moments, sketch, tally.tail, is_finite=not self.infinite)
        sd = sd.replace(reference=references.get("sd"))
        if scout and not self.known_infinite:
            allowance, drawn = scout.beyond(moments), (mean, sd)
            mean, sd = allowance.on_mean(mean), allowance.on_sd(sd)
            self._widened = much_wider(*zip((mean, sd), drawn, strict=True))
        if self.known_infinite and sd.low is not None:
            sd = sd.replace(high=math.inf, stderr=None)
        self._levels = levels = {"low": problem.tail, "high": 1 - problem.tail}
        # The delta method fails where the statistic is far from linear, as at its least value.
        self._pivots = tally.pivots if sd.value / 2 < estimand.stderr < 2 * sd.value else None
        self.method, self._why_not_bca, ends = STUDENTISED, "", self._studentised_ends()
        if not ends and problem.bootstrap in ("auto", "bca"):
            self.method, (ends, self._why_not_bca) = "BCa", self._bca_ends()
        self.method = self.method if ends else "percentile"
        ends = ends or [
            quantile_estimate(name, sketch, p, reference=references.get(name)) for name, p in levels.items()
        ]
        self.estimates = [self._scaled(estimate) for estimate in (mean, sd, self._bias_of(mean), *ends)]
        self._mean, self._sd, self._bias, self._low, self._high = self.estimates

    def findings(self) -> Findings:
        infinite, moments = self.infinite, [self._mean, self._sd, self._bias]
        doubted = (
            self.estimates
            if self.tally.undefined
            else moments
            if infinite or not self.problem.is_checked
            else []
        )
        percent = f"{100 - 200 * self.problem.tail:.10g}%"
        interval = f"{percent} {'confidence ' * bool(self.problem.bootstrap)}interval"
        mean = "Mean of the resamples" if self.problem.bootstrap else "Mean"
        labels = mean, "Standard error", "Bias", f"{interval}, low end", f"{interval}, high end"
        estimates = tuple(
            each.replace(trusted=each.trusted and each not in doubted, label=label)
            for each, label in zip(self.estimates, labels, strict=True)
        )
        warnings = (*self._simulation_warnings(infinite), *self._bootstrap_warnings())
        return Findings(estimates, (self._intervals(percent),), warnings, tuple(self._notes(percent)))

    def _scaled(self, estimate: Estimate) -> Estimate:
        """With a scale for a relative tolerance, or exact if every sample is the same."""
        if not self.problem.constant:
            return estimate.replace(scale=self._spread)
        value = 0.0 if estimate.name == "sd" else estimate.value
        return estimate if math.isnan(value) else Estimate(estimate.name, value, value, value, 0.0)

    def _bias_of(self, mean: Estimate) -> Estimate:
        true, error = self.estimand.target, self.estimand.error

        def less_true(value: float) -> float:
            # What theory gives and what is summed in another order may differ by rounding.
            return 0.0 if math.isclose(value, true, rel_tol=1e-14) else value - true

        allowed = max(1e-12 * abs(true), LARGEST_ESTIMAND_ERROR * self._spread)
        if not (math.isfinite(true) and error <= allowed):
            return Estimate("bias", math.nan, binding=False)
        return mean.replace(
            name="bias",
            value=less_true(mean.value) if self.problem.constant else mean.value - true,
            low=None if mean.low is None else mean.low - true - error,
            high=None if mean.high is None else mean.high - true + error,
            reference=None if mean.reference is None else less_true(mean.reference),
            # It is as precise as the mean, and often so near zero that no relative tolerance could be met.
            binding=False,
        )

    def _studentised_ends(self) -> list[Estimate]:
        problem, sketch = self.problem, self.tally.sketch
        ends = (
            studentised.ends(self.estimand, problem.size, self._pivots, problem.tail) if self._pivots else []
        )
        if not ends:
            return []
        # An outlier swells the standard error, which could take the shorter side where no resample goes,
        # such as below zero for a variance. So that side stays within all but a few of them.
        low, high = ends
        few = problem.tail / 10
        least, most = sketch.quantile([few, 1 - few]).tolist()
        if high.value - self.estimand.value > self.estimand.value - low.value:
            return [quantile_estimate("low", sketch, few) if low.value < least else low, high]
        return [low, quantile_estimate("high", sketch, 1 - few) if high.value > most else high]

    def _bca_ends(self) -> tuple[list[Estimate], str]:
        """The two ends, or none and the reason."""
        sketch, value, acceleration = self.tally.sketch, self.estimand.value, self.estimand.acceleration
        if math.isnan(acceleration):
            return [], "leaving out one value at a time gives the same statistic every time, or none"
        # Resamples that tie with the data, up to rounding, count half.
        margin = 4 * math.ulp(value) + 1e-9 * self._spread
        below = float(sketch.cdf([value - margin, value + margin]).mean())
        if not 0 < below < 1:
            return [], "every resample so far falls on the same side of the data's own value"
        low, high = (
            bca.end_estimate(name, sketch, p, below, acceleration) for name, p in self._levels.items()
        )
        return ([low, high], "") if low and high else ([], "its correction is too large at this coverage")

    def _simulation_warnings(self, infinite: str) -> Iterator[str]:
        problem, tally = self.problem, self.tally
        if tally.undefined:
            yield (
                f"The statistic is undefined or infinite for {tally.undefined:,} of "
                f"{tally.undefined + tally.moments.count:,} samples. The estimates describe only the others."
            )
        if problem.constant:
            yield "Every value is the same, so the statistic does not vary."
            return
        if infinite:
            # Resamples are finite in number, and theory may know the variance.
            finite = problem.bootstrap or "sd" in problem.references
            effect = f"its {infinite} may be infinite, or need more samples"
            if finite:
                effect = "far more samples are needed"
            elif self.known_infinite:
                effect = f"its {self.known_infinite} looks infinite"
            reason = f"The statistic's tails are so heavy that {effect}"
            if self._cause and self._cause.moment == infinite:
                reason = f"The statistic's {infinite} looks infinite, {self._cause.reason}"
            yield f"{reason}. Do not rely on its mean, standard error or bias. {ENDS_HOLD}"
        elif doubt := mean_doubt(tally.moments):
            yield doubt
        elif not self._sd.trusted:
            yield "A few extreme samples dominate the spread, so the standard error's ± may be too small."
        if not (problem.is_checked or infinite):
            yield (
                "The statistic rests on detail too fine to follow in samples this large, so what rare "
                f"samples could add to its mean, standard error and bias is unknown. {ENDS_HOLD}"
            )
        if not (self._low.trusted and self._high.trusted):
            yield "Too few samples lie beyond the interval's ends to say how precise they are."

    def _bootstrap_warnings(self) -> Iterator[str]:
        if self.problem.bootstrap is None:
            return
        if reason := self._why_not_bca:
            yield f"BCa is undefined, because {reason}. The percentile interval is given instead."
        yield from self.interval_doubts

    @cached_property
    def interval_doubts(self) -> tuple[str, ...]:
        """Why a bootstrap's confidence interval may not hold, however many resamples there are."""
        return tuple(self._interval_doubts())

    def _interval_doubts(self) -> Iterator[str]:
        problem = self.problem
        if problem.size < FEWEST_FOR_BOOTSTRAP:
            yield f"With only {problem.size} values, a bootstrap interval tends to be too narrow."
        elif self._pivots and (self.method != STUDENTISED or studentised.is_too_skewed(self._pivots)):
            yield (
                "A few of the values, far from the rest, set the interval. No method is reliable for so "
                "few data with so much skew: the true value may lie beyond the interval's longer side."
            )
        if any(stage.is_extreme(problem.size) for stage in problem.statistic.stages):
            yield (
                "A resample cannot go beyond the data, so for a minimum, a maximum or a quantile near one, "
                "this is not a valid confidence interval."
            )
        if self._low.value == self._high.value and self._low.trusted and not problem.constant:
            yield "Ties give nearly every resample the same statistic, so the interval is too narrow."

    def _intervals(self, percent: str) -> Table:
        tail = self.problem.tail
        centre = self.estimand.value if self.problem.bootstrap else self._mean.value
        reach = -NormalDist().inv_cdf(tail) * self._sd.value
        rows = {self.method: (self._low.value, self._high.value)}
        if self.method == STUDENTISED and (ends := self._bca_ends()[0]):
            rows["BCa"] = (ends[0].value, ends[1].value)
        rows["percentile"] = tuple(self.tally.sketch.quantile([tail, 1 - tail]).tolist())
        rows["normal approximation"] = (centre - reach, centre + reach)
        caption = f"{percent} intervals for {self.problem.statistic.label}, by each method."
        return Table(
            "intervals",
            ("low", "high"),
            tuple(rows.values()),
            tuple(rows),
            caption,
            label="Intervals by each method",
            column_labels=("Low end", "High end"),
        )

    def _notes(self, percent: str) -> Iterator[str]:
        label, size, estimand = self.problem.statistic.label, self.problem.size, self.estimand
        if names := [{"sd": "standard error"}.get(each, each) for each in self._widened]:
            yield (
                "Rare samples, of which few or none were drawn, give far larger or smaller values. What they "
                f"could add is in the interval{'s' * (len(names) > 1)} of the {' and the '.join(names)}, "
                "which more samples will narrow."
            )
        if self.problem.bootstrap:
            yield f"For the {size:,} values of the data, {label} is {estimand.value:.13g}."
            yield (
                f"The low and high ends are those of its {percent} {self.method} confidence interval. "
                "That and the standard error (sd) give the data's uncertainty. "
                "Each ± is only the simulation's error."
            )
            if not math.isnan(estimand.resampled):
                yield self._bias_note("the data as a population")
            return
        # Where values tie, no range holds exactly that share.
        sketch = self.tally.sketch
        held = float(sketch.cdf(self._high.value) - sketch.share_below(self._low.value))
        yield (
            f"In at least {percent} of samples of {size:,}, {label} lies between the interval's low and high "
            f"ends, or on one. It did in {100 * held:.{len(percent) + 1}g}% of those drawn."
        )
        yield self._bias_note("the whole population")

    def _bias_note(self, whole: str) -> str:
        label, size, estimand = self.problem.statistic.label, self.problem.size, self.estimand
        if math.isnan(self._bias.value):
            return f"There is no bias to report: for {whole}, {label} has no known finite value."
        # Integration leaves rounding error where the value is 0.
        is_zero = estimand.error and abs(estimand.target) < 1e-12 * self._spread
        value = f"{0 if is_zero else estimand.target:.{5 if estimand.error else 12}g}"
        if estimand.power > 0:
            return f"The bias is measured from {value}, the value for {whole} with n kept at {size:,}."
        if estimand.power < 0:
            return (
                f"For {whole}, {label} shrinks as n^{estimand.power:.4g}. "
                f"The bias is measured from that leading term at n = {size:,}, which is {value}."
            )
        if estimand.power == 0:
            return f"The bias is measured from {value}, the value for {whole} as n grows."
        return (
            f"The bias is measured from {value}, the value for {whole}."
            if self.problem.bootstrap
            else f"The bias is measured from the population's own value, {value}."
        )
