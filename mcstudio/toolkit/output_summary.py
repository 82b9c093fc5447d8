"""An output's estimates as in JCGM 101, each with its Monte Carlo error, and the reasons to doubt them."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcstudio.api import Array, Estimate, Findings, RunError
from mcstudio.stats import intervals
from mcstudio.stats.moments import Moments
from mcstudio.stats.quantiles import Sketch, quantile_estimate
from mcstudio.stats.shortest import shortest_interval
from mcstudio.stats.spread import sd_estimate
from mcstudio.stats.tails import KEPT, Tail
from mcstudio.toolkit.outputs import (
    AT_MOST,
    BELOW,
    COUNT,
    SQUARES,
    SUM,
    Output,
    PilotRun,
    TrialTally,
    coverage_levels,
    quantile_levels,
)
from mcstudio.toolkit.unseen.allowance import Allowance, Unseen, much_wider
from mcstudio.toolkit.unseen.divergence import Cause

QUANTILES = ("low", "median", "high")
#: A design's replicates give the error of a probability once each has about this many hits and misses.
HITS_A_REPLICATE = 3
ENOUGH_TO_SEE_A_GAP = 500_000
#: A run has failed when no output is defined in any of this many trials.
UNDEFINED_TO_FAIL = 10_000


@dataclass
class OutputSummary:
    output: Output
    tally: TrialTally
    pilot: PilotRun | None
    coverage: float
    #: What the formula says of the parts that trials miss. Without it, only the values drawn are judged.
    unseen: Unseen | None = None
    percentiles: Sequence[float] = ()

    def __post_init__(self) -> None:
        own = self.tally.outputs[self.output.row]
        self.name, self.moments = self.output.name, own.moments
        self.sketch = own.sketch or Sketch.of([])
        self.undefined = self.tally.count - own.moments.count
        self.is_constant = self.moments.count == 0 or self.moments.min[0] == self.moments.max[0]
        # Replicates are equally good estimates only while none has lost trials.
        sums = None if self.undefined or self.is_constant else self.tally.replicates
        self._sums = None if sums is None else sums[:, self.output.row]
        self._has_finite_variance = bool(self.unseen and self.unseen.has_finite_variance)

    @cached_property
    def estimates(self) -> list[Estimate]:
        if self.output.is_condition:
            return [self._checked(self.mean).replace(label="Probability", output=self.name)]
        mean, sd = self.mean, self.sd
        if self.infinite:
            mean = mean.replace(trusted=False)
            sd = sd.replace(high=None if sd.low is None else math.inf, stderr=None, trusted=False)
        if self.infinite == "mean":
            mean = Estimate(mean.name, mean.value, trusted=False)
        keys = *QUANTILES, *(percentile_name(each).lower() for each in self.percentiles)
        low, median, high, *chosen = (self._unbound_in_gap(self._quantile(*each)) for each in enumerate(keys))
        # No run could know a mean or a quantile of zero to a fraction of itself.
        places = [estimate.replace(scale=sd.value) for estimate in (mean, median, low, high, *chosen)]
        shortest = shortest_interval(self.name, self.sketch, self.coverage)
        return [
            self._checked(estimate).replace(label=label, output=self.name)
            for estimate, label in zip(
                (places[0], sd, *places[1:4], *shortest, *places[4:]),
                (*_labels(self.coverage), *map(percentile_name, self.percentiles)),
                strict=True,
            )
        ]

    def _unbound_in_gap(self, quantile: Estimate) -> Estimate:
        """A quantile that falls in a gap, as a fair coin's median does, could never meet a tolerance."""
        if quantile.low is None or quantile.high is None or self.sketch.count < ENOUGH_TO_SEE_A_GAP:
            return quantile
        low, high, step = quantile.low, quantile.high, (quantile.high - quantile.low) / 4
        # A few values are allowed for, since the sketch spreads those at a gap's edge across it.
        quarters = self.sketch.histogram([low, low + step, low + 2 * step, low + 3 * step, high]).tolist()
        in_gap = low < high and sum(quarters[1:3]) <= sum(quarters) / 20
        return quantile.replace(binding=False) if in_gap else quantile

    def _checked(self, estimate: Estimate) -> Estimate:
        varies = self.output.drivers and not (self.is_constant and self.unseen and self.unseen.is_fixed)
        if not (varies or self.undefined):
            value = 0.0 if estimate.name.endswith(".sd") else estimate.value
            return Estimate(estimate.name, value, value, value, 0.0)
        if self.undefined:
            return estimate.replace(trusted=False, binding=True)
        if self.is_constant and not self.output.is_condition and not any(self._beyond):
            return Estimate(estimate.name, estimate.value, trusted=False)
        return estimate

    @cached_property
    def mean(self) -> Estimate:
        mean = self.drawn_mean
        if self.output.is_condition or mean.low is None or mean.high is None:
            return mean
        return self._clipped(self._allowance.on_mean(mean)).replace(trusted=mean.trusted or self._is_bounded)

    def _clipped(self, mean: Estimate) -> Estimate:
        """To the values that the output can take."""
        if self.unseen is None or mean.low is None or mean.high is None:
            return mean
        least, most = self.unseen.envelope.limits.tolist()
        return mean.replace(
            low=max(mean.low, min(least, mean.value)), high=min(mean.high, max(most, mean.value))
        )

    @cached_property
    def sd(self) -> Estimate:
        sd, wider = self._drawn_sd, self._allowance.wider
        if self.is_constant and wider:
            return sd.replace(low=0.0, high=wider, trusted=self._is_bounded)
        if sd.low is None or sd.high is None:
            return sd
        return self._allowance.on_sd(sd).replace(trusted=sd.trusted or self._is_bounded)

    @property
    def tracked_mean(self) -> Estimate:
        """For a history. Any model's first trials leave something unseen, which is not worth scouting for."""
        drawn = self.drawn_mean
        if self.unseen is None or self.output.is_condition or self.moments.count < intervals.FEWEST_SAMPLES:
            return drawn
        width = 4 * (drawn.half_width or 0.0)
        return (
            self.mean if self.unseen.could_matter(self.moments, (width, math.inf)) else self._clipped(drawn)
        )

    @property
    def _is_bounded(self) -> bool:
        """Whether the intervals hold even if a few trials dominate, since all beyond those is allowed for."""
        return (
            self._has_finite_variance
            and self.moments.count >= intervals.FEWEST_SAMPLES
            and self._is_open
            and (not self.is_constant or any(self._beyond))
        )

    @property
    def _is_open(self) -> bool:
        """Whether the mean and sd could have intervals, which what was not drawn would widen."""
        return bool(self.output.drivers) and not (self.output.is_condition or self.undefined or self.cause)

    @cached_property
    def _beyond(self) -> Allowance:
        if self.unseen is None or not self._is_open or self.moments.count < intervals.FEWEST_SAMPLES:
            return Allowance()
        widths = self.drawn_mean.half_width or 0.0, self._drawn_sd.half_width or 0.0
        matters = self.unseen.could_matter(self.moments, widths, doubtful=not self.drawn_mean.trusted)
        return self.unseen.beyond(self.moments) if matters else Allowance()

    @cached_property
    def _allowance(self) -> Allowance:
        if self.unseen is None or not self._is_open or self._sums is None:
            return self._beyond
        return Allowance(*map(max, self._beyond, self.unseen.jumps(self.moments)))

    @property
    def is_well_drawn(self) -> bool:
        """Whether the trials alone show the variance, as anything else that is worked out from them needs."""
        return self.drawn_mean.trusted and self.estimates[0].trusted and not self.note

    @cached_property
    def note(self) -> str:
        """Which intervals are much wider for what has not been drawn, and why; empty if none."""
        if self.unseen is None or not any(self._beyond) or self.infinite:
            return ""
        names = much_wider((self.mean, self._clipped(self.drawn_mean)), (self.sd, self._drawn_sd))
        # Under a design, a common jump may be what has widened them.
        names *= max(self._beyond[:2]) >= max(self._allowance[:2]) / 2
        if not names:
            return ""
        return (
            f"Few trials or none have met {self.unseen.source(self.moments)}. What that could add is in "
            f"the interval{'s' * (len(names) > 1)} of {' and '.join(names)}, which more trials will narrow."
        )

    @cached_property
    def drawn_mean(self) -> Estimate:
        """With the interval that the trials alone give."""
        name, count = f"{self.name}.mean", self.moments.count
        if self.output.is_condition:
            hits = round(self.moments.mean[0] * count) if count else 0
            plain = intervals.proportion_estimate(name, hits, count)
            if self._sums is None or min(hits, count - hits) < HITS_A_REPLICATE * len(self._sums):
                return plain
        else:
            plain = intervals.mean_estimate(name, self.moments)
        if self._sums is None or self.pilot is None:
            return plain
        scale, counts = float(self.pilot.scale[self.output.row]), self._sums[:, COUNT]
        step = float(self.moments.max[0] - self.moments.min[0]) / scale / counts[0]
        means = self._sums[:, SUM] / counts
        spread = intervals.replicate_estimate(name, means, resolution=step, jumps=self.output.is_condition)
        # A design can be exact, as antithetic pairs are for a sum. Then only rounding is left.
        rounding = math.ulp(plain.value) + 4 * sys.float_info.epsilon * float(self.moments.sd[0])
        width, stderr = (spread.half_width or 0.0) * scale + rounding, (spread.stderr or 0.0) * scale
        # The most extreme trial dominates a replicate's error, so a skewed output skews the replicates.
        below = above = width
        if np.isfinite(means).all():
            skewed = intervals.mean_estimate(name, Moments.of(means), scale=scale)
            if skewed.low is not None and skewed.high is not None:
                below, above = max(width, skewed.value - skewed.low), max(width, skewed.high - skewed.value)
        return plain.replace(low=plain.value - below, high=plain.value + above, stderr=stderr)

    @cached_property
    def _drawn_sd(self) -> Estimate:
        variances = None
        if self._sums is not None and self.pilot is not None:
            counts, sums, squares = (self._sums[:, column] for column in (COUNT, SUM, SQUARES))
            mean = sums.sum() / counts.sum()
            variances = (squares - 2 * mean * sums) / counts + mean**2
            # The sums lose a spread that is far from the pilot's, as when only one of them met a rare value.
            ratio = np.sqrt(variances.mean()) * self.pilot.scale[self.output.row] / self.moments.sd[0]
            variances = variances if 0.5 < ratio < 2 else None
        tail = None if self._has_finite_variance else self.tail
        return sd_estimate(f"{self.name}.sd", self.moments, self.sketch, tail, variances)

    def _quantile(self, which: int, key: str) -> Estimate:
        name, p = f"{self.name}.{key}", quantile_levels(self.coverage, self.percentiles)[which]
        plain = quantile_estimate(name, self.sketch, p)
        if self._sums is None or not plain.trusted:
            return plain
        gain = min(
            _gain(self._sums[:, COUNT], self._sums[:, column + 2 * which], p) for column in (BELOW, AT_MOST)
        )
        gain = gain if math.isfinite(gain) else 1.0
        return quantile_estimate(name, self.sketch, p, effective_count=self.sketch.count * gain)

    @cached_property
    def tail(self) -> Tail:
        count = self.sketch.count
        ranks = np.arange(1.0, min(count, 2 * KEPT) + 1)
        ranks[KEPT:] += count - len(ranks)
        # Where most trials give one value, as in max(X, 0), only the rest say anything of the tail.
        median = float(self.sketch.quantile(0.5))
        others = count * float(1 - self.sketch.cdf(median) + self.sketch.share_below(median))
        return Tail(round(others), median, self.sketch.at_rank(ranks))

    @property
    def cause(self) -> Cause | None:
        return self.unseen.cause if self.unseen else None

    @cached_property
    def infinite(self) -> str:
        """The lowest moment that is, or looks, infinite; empty if none."""
        if self._has_finite_variance:
            return ""
        return self.cause.moment if self.cause and self.tail.infinite != "mean" else self.tail.infinite

    def warning(self, inputs: Sequence[str]) -> str:
        """The main reason why some of `estimates` are not trusted; empty if all are."""
        name, count, estimates = self.name, self.tally.count, self.estimates
        if self.undefined:
            values = self.tally.outputs[self.output.row].first_undefined.rows[0].tolist()
            shown = [f"{inputs[row]} = {values[row]:.6g}" for row in self.output.uses]
            example = ", ".join(shown[:8] + ["…"] * (len(shown) > 8))
            return (
                f"{name} is undefined or infinite in {self.undefined:,} of {count:,} trials "
                f"({100 * self.undefined / count:.3g}%)"
                + (f", such as the one with {example}." if shown else ".")
                + (" Its results describe only the other trials." if self.moments.count else "")
            )
        if all(estimate.trusted for estimate in estimates):
            return ""
        if self.is_constant and self.output.is_condition:
            held = "every one" if self.mean.value else "none"
            return f"{name} held in {held} of {count:,} trials, so its probability is only bounded."
        if self.is_constant and count > 1:
            return f"{name} was the same in all {count:,} trials; a rare other value cannot be ruled out."
        if not self.output.is_condition and (moment := self.infinite):
            spoiled = "mean and sd" if moment == "mean" else "sd, and the interval of its mean,"
            reason = (
                f"The tails of {name} are so heavy that its {moment} may be infinite, or need more trials"
            )
            if self.cause and self.cause.moment == moment:
                reason = f"The {moment} of {name} looks infinite, {self.cause.reason}"
            return f"{reason}. Its {spoiled} cannot be relied on. Use the median and the coverage intervals."
        doubted = [
            label if label.isupper() else label.lower()
            for label in (each.label.partition(",")[0] for each in estimates if not each.trusted)
        ]
        *others, last = dict.fromkeys(doubted)
        figures = f"{', '.join(others)} and {last}" if others else last
        verb = "are" if others else "is"
        return f"More trials are needed to say how precisely the {figures} of {name} {verb} known."


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def percentile_name(percentile: float) -> str:
    return f"P{percentile:.10g}"


def _labels(coverage: float) -> list[str]:
    kinds = f"{percent(coverage)} interval", f"Shortest {percent(coverage)} interval"
    ends = (f"{kind}, {end} end" for kind in kinds for end in ("low", "high"))
    return ["Mean", "Standard deviation", "Median", *ends]


def output_findings(summaries: Sequence[OutputSummary], inputs: Sequence[str]) -> Findings:
    """Every output's estimates and warning. `inputs` are the inputs' names."""
    warnings = tuple(filter(None, (summary.warning(inputs) for summary in summaries)))
    if all(summary.undefined == summary.tally.count >= UNDEFINED_TO_FAIL for summary in summaries):
        raise RunError(warnings[0])
    estimates = tuple(each for summary in summaries for each in summary.estimates)
    return Findings(
        estimates, warnings=warnings, notes=tuple(filter(None, (each.note for each in summaries)))
    )


def tracked_estimates(summaries: Sequence[OutputSummary]) -> list[Estimate]:
    """For the history: every mean, and the spread of the first output."""
    estimates = [summary.tracked_mean for summary in summaries]
    main = summaries[0]
    if not main.output.is_condition:
        # Their intervals would cost more than all the rest.
        low, _, high = main.sketch.quantile(coverage_levels(main.coverage))
        values = {"sd": main.moments.sd[0], "low": low, "high": high}
        estimates += [Estimate(f"{main.name}.{name}", value) for name, value in values.items()]
    return estimates


def _gain(counts: Array, beyond: Array, p: float) -> float:
    """How many independent trials one of a design's is worth, judged by the replicates' counts at a
    value near the quantile `p`. Infinite if the counts cannot tell."""
    replicates, share = len(counts), beyond.sum() / counts.sum()
    if min(share, 1 - share) < 0.1 * min(p, 1 - p):
        return math.inf
    # Counts are whole numbers, so they hide about this much variance.
    variance = max(float(beyond.var(ddof=1)), 1 / 6)
    widening = (intervals.t_quantile(replicates - 1) / intervals.Z95) ** 2
    return float(counts[0] * share * (1 - share) / (variance * widening))
