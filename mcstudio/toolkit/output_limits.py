"""An output against its limits: the share of trials beyond them, and the capability index Cpk."""

import math
from collections.abc import Mapping
from statistics import NormalDist

from mcstudio.api import Answer, Array, Estimate, stated
from mcstudio.stats import intervals
from mcstudio.stats.quantiles import quantile_estimate
from mcstudio.toolkit.output_answers import (
    RARE,
    probability_answer,
    share_text,
    two_digits,
    with_undefined,
    within,
)
from mcstudio.toolkit.output_summary import HITS_A_REPLICATE, OutputSummary

#: Cpk takes the output to reach three sds from its mean. It misleads when that is off by this many sds.
MISPLACED = 0.3


def limit_estimates(summary: OutputSummary, mean: Estimate, sd: Estimate) -> list[Estimate]:
    """None of them holds up a tolerance, since a good process may have no trial beyond its limits."""
    name, counts = summary.name, summary.tally.beyond
    assert counts is not None
    own = counts[:, summary.output.row]
    found = [_share(summary, "outside", "Share outside the limits", own.sum(axis=1))]
    if None not in (summary.output.low_limit, summary.output.high_limit):
        found.append(_share(summary, "below", "Share below the low limit", own[:, 0]))
        found.append(_share(summary, "above", "Share above the high limit", own[:, 1]))
    found.append(_cpk(summary, mean, sd).replace(label="Cpk"))
    return [each.replace(output=name, binding=False) for each in found]


def _share(summary: OutputSummary, key: str, label: str, hits: Array) -> Estimate:
    """`hits` has a count for each replicate."""
    name, count, total = f"{summary.name}.{key}", summary.moments.count, int(hits.sum())
    found = intervals.proportion_estimate(name, total, count).replace(label=label)
    if found.low is None or found.high is None:
        return found
    value, low, high = found.value, found.low, found.high
    if not summary.output.drivers:
        low = high = value
    elif len(hits) > 1 and 0 < total < count and not summary.undefined:
        size = count / len(hits)
        spread = intervals.replicate_estimate(name, hits / size, resolution=1 / size, jumps=True)
        width = spread.half_width or 0.0
        # Replicates with few hits say little. They may still show that hits come in pairs.
        if min(total, count - total) >= HITS_A_REPLICATE * len(hits):
            low, high, found = value, value, found.replace(stderr=spread.stderr)
        low, high = max(min(low, value - width), 0.0), min(max(high, value + width), 1.0)
    return found.replace(low=low, high=high, trusted=not summary.undefined)


def _cpk(summary: OutputSummary, mean: Estimate, sd: Estimate) -> Estimate:
    """Its interval joins those of the mean and the sd (Zou and Donner, 2008), with all they allow for."""
    name, output = f"{summary.name}.cpk", summary.output
    if summary.infinite or summary.is_constant or not 0 < sd.value < math.inf:
        return Estimate(name, math.nan, trusted=False)
    limits = zip((-1, 1), (output.low_limit, output.high_limit), strict=True)
    sides = {
        side: side * (limit - mean.value) / (3 * sd.value) for side, limit in limits if limit is not None
    }
    value = min(sides.values())
    if mean.low is None or mean.high is None or not (sd.low and sd.high):
        return Estimate(name, value, trusted=False)
    skewness, kurtosis = float(summary.moments.skewness[0]), float(summary.moments.kurtosis[0])
    correlation = skewness / math.sqrt(max(kurtosis - 1, skewness**2, 1e-300))
    ends = []
    for side, index in sides.items():
        by_mean = sorted(side * (mean.value - end) / (3 * sd.value) for end in (mean.low, mean.high))
        by_sd = sorted(index * (sd.value / end - 1) for end in (sd.low, sd.high))
        # Under a design it is not known how the two errors go together, so they are added.
        together = correlation * side * math.copysign(1, index) if summary.tally.replicates is None else 1
        down, up = (
            math.sqrt(max(a * a + b * b + 2 * together * a * b, 0))
            for a, b in zip(by_mean, by_sd, strict=True)
        )
        ends.append((index - down, index + up))
    low, high = map(min, zip(*ends, strict=True))
    stderr = (high - low) / (2 * intervals.Z95)
    return Estimate(name, value, low, high, stderr, trusted=mean.trusted and sd.trusted)


def _is_far_from_normal(summary: OutputSummary) -> bool:
    mean, sd = float(summary.moments.mean[0]), float(summary.moments.sd[0])
    for score in (-3, 3):
        end = quantile_estimate("", summary.sketch, NormalDist().cdf(score))
        if end.trusted and abs(end.value - mean - score * sd) > MISPLACED * sd + 2 * (end.half_width or 0.0):
            return True
    return False


def limits_answer(summary: OutputSummary, estimates: Mapping[str, Estimate]) -> Answer | None:
    name, count = summary.name, summary.moments.count
    outside, cpk = estimates.get(f"{name}.outside"), estimates.get(f"{name}.cpk")
    if outside is None or cpk is None or outside.low is None or outside.high is None:
        return None
    limits = summary.output.low_limit, summary.output.high_limit
    low, high = (None if each is None else stated(each, 0.0) for each in limits)
    unit = f" {summary.output.unit}" if summary.output.unit else ""
    where = f"above {high}" if low is None else f"below {low}" if high is None else f"outside {low} to {high}"
    answer = probability_answer(f"{name} {where}{unit}", outside, count, "trials")
    text, details = answer.text, []
    if outside.value == 0 < outside.high:
        ppm = f": under {two_digits(1e6 * outside.high)} ppm" * (outside.high < RARE)
        details.append(f"It was in none of {count:,} trials, so that is a bound, with 95% confidence{ppm}.")
    elif outside.value == 1 > outside.low:
        text = f"{name} {where}{unit} in every trial"
    elif outside.low < outside.high:
        scale, word = (1e6, " ppm") if outside.value < RARE else (100, "%")
        details.append(f"That is {within(intervals.mapped(outside, lambda x: scale * x))}{word}.")
    if outside.value and f"{name}.below" in estimates:
        below, above = (_side(estimates[f"{name}.{key}"], outside.value < RARE) for key in ("below", "above"))
        details.append(f"Below: {below}; above: {above}.")
    if math.isnan(cpk.value):
        details += ["It has no Cpk, for want of a standard deviation."] * bool(summary.output.drivers)
    elif cpk.trusted:
        text += f"; Cpk {stated(cpk.value, max(10 * (cpk.half_width or 0.0), 0.1), with_error=False)}"
        if _is_far_from_normal(summary):
            details.append(f"{name} is far from normal, so go by the share and not by Cpk.")
    else:
        details.append("Its Cpk is still in doubt.")
    answer = Answer(text, " ".join(details), name, outside.trusted)
    return with_undefined(answer, summary.undefined, summary.tally.count, "trials")


def _side(share: Estimate, in_ppm: bool) -> str:
    if not share.value:
        return "none seen"
    return (
        f"{two_digits(1e6 * share.value)} ppm" if in_ppm else share_text(share.value, share.half_width or 0.0)
    )
