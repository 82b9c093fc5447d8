"""From scores to an estimate: its interval, what that allows for, and every reason to doubt it."""

import math
import sys
from collections.abc import Iterator

import numpy as np

from mcstudio.api import DesignSampler, Estimate
from mcstudio.stats import intervals
from mcstudio.stats.tails import FEWEST_VALUES, Tail
from mcstudio_plugins.estimators.integral.edges import divergence
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.sampling import IntegralPlan, Scores

NAME = "integral"
#: Above these shares of the integral, a missed part and the unreachable end of a singularity get a warning.
NOTABLE_MISS, NOTABLE_UNREACHED = 1e-5, 1e-3
#: Scores up to this many times their mean are no sign of a peak or a pole.
MODEST = 16
#: What lies beyond the largest score needs no warning while it is below this share of the integral.
SLIGHT_BEYOND = 0.05
_LOST = (
    "One of the formula's terms was 0 wherever it was tried, yet its bounds leave room for a part that "
    "matters. Narrow the bounds around that part, or remove the term."
)
_HEAVY_TAIL = {
    "mean": "The largest scores outweigh all the rest, as with infinite variance or a peak that so few "
    "points cannot resolve. No interval can be given.",
    "variance": "The scores appear to have infinite variance, from a singularity, a slow tail or a peak "
    "that is not yet resolved, so the interval may be too narrow. Split the range at any singularity.",
}


def estimate_and_warnings(
    integrand: Integrand, plan: IntegralPlan, design: type[DesignSampler], scores: Scores
) -> tuple[Estimate, tuple[str, ...]]:
    """The estimate is trusted exactly when there are no warnings."""
    is_run = plan.trial is not None  # The pilot judges its trials more strictly, to find the best plan.
    seen = scores if plan.trial is None else scores.merge(plan.trial)
    estimate = (
        _sampling_estimate(integrand, design, scores) if scores.hits else _no_hits(integrand, plan, scores)
    )
    warnings = list(_undefined(integrand, scores, seen))
    # Each coordinate's Jacobian is rounded too.
    allowance = (8 + 2 * integrand.dimension) * sys.float_info.epsilon * abs(estimate.value) + plan.rounding
    for mass, warning in _unsampled(plan, scores, seen.typical, estimate.half_width or 0.0):
        allowance += mass
        warnings += [warning] if warning else []
    infinite, doubt = _outward(seen.tail).infinite, _doubt(scores, seen)
    count, step = scores.moments.count, float(seen.moments.max[0] - seen.moments.min[0])
    is_level = seen.heaviest <= MODEST * abs(seen.moments.mean[0])
    if (infinite or doubt) and is_level and count >= FEWEST_VALUES:
        # A few scores stand out only because the rest are so level. It is enough to allow for more like them.
        infinite, doubt, allowance = "", "", allowance + intervals.UNSEEN_EVENTS * step / count
    elif is_run and not is_level and count >= FEWEST_VALUES and 1 < (index := _pole_index(plan)) < math.inf:
        # The poles explain the largest scores, and their power says how much lies beyond the largest so far.
        allowance += (beyond := intervals.UNSEEN_EVENTS * scores.heaviest / count / (index - 1))
        if beyond < SLIGHT_BEYOND * abs(estimate.value):
            infinite, doubt = "", ""
    if not scores.hits and not plan.is_zero:
        warnings.append(
            f"None of the {scores.moments.count:,} points met a value other than 0. The integral may be 0, "
            "or lie in a peak or region too small to have been hit: narrow the bounds around it."
        )
    elif infinite and math.isfinite(allowance):
        warnings.append(_HEAVY_TAIL[infinite])
    elif doubt and not warnings:
        warnings.append(doubt)
    value, exponent = estimate.value, plan.proposal.exponent
    if estimate.low is None or estimate.high is None or math.isinf(allowance) or infinite == "mean":
        return Estimate(NAME, unscaled(value, exponent), trusted=not warnings), tuple(dict.fromkeys(warnings))
    value, low, high = (
        unscaled(x, exponent) for x in (value, estimate.low - allowance, estimate.high + allowance)
    )
    stderr = estimate.stderr and unscaled(estimate.stderr, exponent)
    return Estimate(NAME, value, low, high, stderr, trusted=not warnings), tuple(dict.fromkeys(warnings))


def _pole_index(plan: IntegralPlan) -> float:
    """Of the strongest pole; 0 if there is none, or a slow tail."""
    return min((part.index for part in plan.unreached), default=0.0)


def _outward(tail: Tail) -> Tail:
    """Scores that fall away towards 0 are bounded, however slowly they thin out."""
    outward = np.abs(tail.extremes) > abs(tail.centre)
    return tail.replace(extremes=np.where(outward, tail.extremes, tail.centre))


def unscaled(number: float, exponent: int) -> float:
    with np.errstate(over="ignore"):
        return float(np.ldexp(number, exponent))


def _sampling_estimate(integrand: Integrand, design: type[DesignSampler], scores: Scores) -> Estimate:
    moments, count = scores.moments, scores.moments.count
    mean, heaviest = float(moments.mean[0]), scores.heaviest
    if integrand.is_constant and moments.min[0] == moments.max[0]:
        return Estimate(NAME, mean, mean, mean, 0.0)
    if not design.independent:
        step = float(moments.max[0] - moments.min[0]) or heaviest
        resolution = step * len(scores.means) / count
        return intervals.replicate_estimate(
            NAME, scores.means, resolution=resolution, jumps=integrand.has_jumps
        )
    hits_agree = math.isclose(abs(mean), heaviest * (scores.hits / count), rel_tol=1e-13)
    if hits_agree and count > 1:
        estimate = intervals.proportion_estimate(
            NAME, scores.hits, count, scale=math.copysign(heaviest, mean)
        )
        return estimate.replace(value=mean)
    return intervals.mean_estimate(NAME, moments)


def _no_hits(integrand: Integrand, plan: IntegralPlan, scores: Scores) -> Estimate:
    """An upper limit on the region's volume, times the formula's range; nothing if that is unknown."""
    values = scores.plotted.formula
    values = np.array([1.0]) if integrand.formula.is_condition else values[np.isfinite(values)]
    if plan.is_zero:
        return Estimate(NAME, 0.0, 0.0, 0.0, 0.0)
    if plan.grid is None or not plan.is_even or not values.any():
        return Estimate(NAME, 0.0)
    volume = float(np.prod(np.diff(integrand.bounds)[:, 0] * plan.grid.factors))
    most = intervals.proportion_estimate(NAME, 0, scores.moments.count, scale=volume).high or 0.0
    return Estimate(NAME, 0.0, most * float(values.min(initial=0)), most * float(values.max(initial=0)))


def _undefined(integrand: Integrand, scores: Scores, seen: Scores) -> Iterator[str]:
    if (found := seen.undefined).example is not None:
        counted = scores.undefined.count
        where = f"{counted:,} of {scores.moments.count:,}" if counted else f"{found.count:,} pilot"
        yield (
            f"The integrand is undefined or infinite at {where} points, such as "
            f"{integrand.box.describe(found.example)}. "
            "They count as 0; leave them out with the bounds or a region."
        )


def _unsampled(
    plan: IntegralPlan, scores: Scores, typical: float, half_width: float
) -> Iterator[tuple[float, str]]:
    """Parts of the integral that the points do not reach: the size of each, and a warning if it matters."""
    if found := divergence(plan.unreached):
        yield math.inf, found.warning
        return
    for part in plan.unreached:
        if part.is_infinite:
            problem = f"Part of the integral lies further towards {part.place} than floats can follow"
            advice = "Integrate over the variable's logarithm, or write the formula without cancellation."
        else:
            problem = f"Part of the integral lies closer to {part.place} than floats can reach"
            advice = "Integrate over the distance from the singularity, or over its logarithm."
        warning = f"{problem}, and any interval is widened for it. {advice}"
        yield part.share * typical, warning if part.share > NOTABLE_UNREACHED else ""
    warning = (
        f"Part of the integral is lost to rounding: {plan.rounding_cause}. Rewrite the formula to avoid it."
    )
    yield plan.rounded_away * typical, warning if plan.rounded_away > NOTABLE_UNREACHED else ""
    notable = max(half_width, NOTABLE_MISS * typical)
    for mass, place in (each.unseen(scores.moments.count) for each in plan.coverages):
        # The mass is itself only estimated, so twice as much is allowed.
        yield 2 * mass, f"The points have missed a peak near {place}." if mass > notable else ""
    if scores.hits and plan.lost > math.log(notable) + plan.proposal.exponent * math.log(2):
        yield 0.0, _LOST


def _doubt(scores: Scores, seen: Scores) -> str:
    if seen.moments.min[0] == seen.moments.max[0]:  # The interval then allows for a part too small to be hit.
        return ""
    count = scores.moments.count
    if seen.moments.kurtosis[0] * intervals.FEWEST_BEHIND_VARIANCE > count >= intervals.FEWEST_SAMPLES:
        return "A few points dominate the spread, so a peak may be missed and the interval too narrow."
    return intervals.mean_doubt(scores.moments)
