"""From scores to an estimate, and every reason that sampling can give to doubt it."""

import math
import sys
from collections.abc import Iterator

import numpy as np

from mcstudio.api import DesignSampler, Estimate, RunError
from mcstudio.stats import intervals
from mcstudio.stats.tails import Tail
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.sampling import Plan, Scores

NAME = "integral"
#: An allowance for the unreachable end of a singularity is worth a warning above this share of the integral.
NOTABLE_ALLOWANCE = 1e-5


def judge(
    integrand: Integrand, plan: Plan, design: type[DesignSampler], scores: Scores
) -> tuple[Estimate, tuple[str, ...]]:
    """The estimate and its warnings. It is trusted exactly when there are none."""
    seen = scores if plan.trial is None else scores.merge(plan.trial)
    estimate = (
        _sampling_estimate(integrand, design, scores) if scores.hits else _no_hits(integrand, plan, scores)
    )
    warnings = list(_undefined(integrand, scores, seen))
    # Each coordinate's Jacobian is rounded, and so is the formula.
    allowance = (8 + 2 * integrand.dimension) * sys.float_info.epsilon * abs(estimate.value)
    for mass, warning in _unsampled(integrand, plan, seen, estimate.half_width or 0.0):
        allowance += mass
        warnings += [warning] if warning else []
    infinite = _outward(seen.tail).infinite
    if not scores.hits:
        warnings.append(
            f"None of the {scores.moments.count:,} points met a value other than 0. The integral may be 0, "
            "or lie in a peak or region too small to have been hit: narrow the bounds around it."
        )
    elif infinite and math.isfinite(allowance):
        warnings.append(_HEAVY_TAIL[infinite])
    elif not warnings and (doubt := _doubt(scores, seen)):
        warnings.append(doubt)
    if estimate.low is None or estimate.high is None or math.isinf(allowance) or infinite == "mean":
        numbers: list[float | None] = [estimate.value, None, None, None]
    else:
        numbers = [estimate.value, estimate.low - allowance, estimate.high + allowance, estimate.stderr]
    value, *rest = (None if number is None else _unscaled(number, plan.grid.exponent) for number in numbers)
    if (
        estimate.value
        and numbers[1] is not None
        and not (value and sys.float_info.min < abs(value) < math.inf)
    ):
        decades = math.log10(abs(estimate.value)) + plan.grid.exponent * math.log10(2)
        raise RunError(
            f"The integral is about 1e{decades:.0f}, which a float cannot hold. Rescale the variables."
        )
    low, high, stderr = rest
    return Estimate(NAME, value or 0.0, low, high, stderr, trusted=not warnings), tuple(warnings)


_HEAVY_TAIL = {
    "mean": "The integral appears to diverge, or has a peak too narrow for so few points to resolve: "
    "the largest scores outweigh all the rest. No interval can be given.",
    "variance": "The scores appear to have infinite variance, from a singularity, a slow tail or a peak "
    "that is not yet resolved, so the interval may be too narrow. Split the range at any singularity.",
}


def _outward(tail: Tail) -> Tail:
    """Scores that fall away towards 0 are bounded, however slowly they thin out."""
    return tail.replace(
        extremes=np.where(np.abs(tail.extremes) > abs(tail.centre), tail.extremes, tail.centre)
    )


def _unscaled(number: float, exponent: int) -> float:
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


def _no_hits(integrand: Integrand, plan: Plan, scores: Scores) -> Estimate:
    """An upper limit on the region's volume, times the formula's range; nothing if that is unknown."""
    values = scores.head.rows[:, 2]
    values = np.array([1.0]) if integrand.formula.is_condition else values[np.isfinite(values)]
    if plan.grid.bent.any() or not values.any():
        return Estimate(NAME, 0.0)
    volume = float(np.prod(np.diff(integrand.bounds)[:, 0] * plan.grid.factors))
    most = intervals.proportion_estimate(NAME, 0, scores.moments.count, scale=volume).high or 0.0
    return Estimate(NAME, 0.0, most * float(values.min(initial=0)), most * float(values.max(initial=0)))


def _undefined(integrand: Integrand, scores: Scores, seen: Scores) -> Iterator[str]:
    checks = seen.undefined
    # Far out on an infinite axis, scouts meet overflows that say nothing about the integral.
    if seen.scouts is not None and integrand.finite.all():
        checks = checks.merge(seen.scouts.undefined)
    if checks.example is None:
        return
    count = scores.moments.count
    where = (
        f"{scores.undefined.count:,} of {count:,}" if scores.undefined.count else f"{checks.count:,} pilot"
    )
    yield (
        f"The integrand is undefined or infinite at {where} points, such as "
        f"{integrand.describe(checks.example)}. They count as 0; leave them out with the bounds or a region."
    )


def _unsampled(
    integrand: Integrand, plan: Plan, seen: Scores, half_width: float
) -> Iterator[tuple[float, str]]:
    """Parts of the integral that the points do not reach: the size of each, and a warning if it matters."""
    for part in plan.unreached:
        place = f"{integrand.names[part.axis]} = {part.bound:g}"
        if math.isinf(part.mass):
            yield part.mass, f"The integral appears to diverge at {place}. No interval can be given."
        elif part.mass > NOTABLE_ALLOWANCE * seen.typical:
            warning = (
                f"Part of the integral lies closer to {place} than floats can reach, and the interval is "
                "widened for it. "
            )
            if math.isinf(part.bound):
                warning += "Integrate over the variable's logarithm instead."
            else:
                warning += "A variable that is 0 at the singularity would reach it."
            yield part.mass, warning
        else:
            yield part.mass, ""
    missed = [scouts.missed(seen.heaviest) for scouts in (seen.scouts, *plan.peaks) if scouts is not None]
    if notable := [(mass, point) for mass, point in missed if mass > half_width / 2]:
        place = integrand.describe(max(notable, key=lambda each: each[0])[1])
        yield sum(mass for mass, _ in notable), f"The points have missed a peak near {place}."


def _doubt(scores: Scores, seen: Scores) -> str:
    count, level = scores.moments.count, seen.moments.min[0] == seen.moments.max[0]
    if level:  # The interval then allows for a part too small to have been hit.
        return ""
    if seen.moments.kurtosis[0] * intervals.FEWEST_BEHIND_VARIANCE > count >= intervals.FEWEST_SAMPLES:
        return "A few points dominate the spread, so a peak may be missed and the interval too narrow."
    return intervals.mean_doubt(scores.moments)
