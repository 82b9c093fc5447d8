"""The estimate beside its reference, with notes on how it was reached."""

import math
import sys
from collections.abc import Iterator

from mcstudio.api import DesignSampler, Estimate, Findings, RunError
from mcstudio.toolkit.output_rounding import SERIOUS
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.interval import estimate_and_warnings, unscaled
from mcstudio_plugins.estimators.integral.mixture import Mixture
from mcstudio_plugins.estimators.integral.sampling import IntegralPlan, Scores

#: Half-widths between the estimate and its reference, beyond which one of them must be wrong.
IRRECONCILABLE = 5


def findings_of(
    integrand: Integrand, plan: IntegralPlan, design: type[DesignSampler], scores: Scores, exact: float | None
) -> Findings:
    estimate, warnings = estimate_and_warnings(integrand, plan, design, scores)
    size = abs(estimate.value)
    # A doubtful estimate may underflow only because its points have missed a peak.
    if (
        (mean := scores.moments.mean[0])
        and estimate.half_width is not None
        and (size == math.inf or (size < sys.float_info.min and not warnings))
    ):
        decades = math.log10(abs(mean)) + plan.proposal.exponent * math.log10(2)
        raise RunError(
            f"The integral is about 1e{decades:.0f}, which a float cannot hold. Rescale the variables."
        )
    rounding = unscaled(plan.rounding, plan.proposal.exponent)
    notes = tuple(_notes(integrand, plan, design, scores, estimate))
    if plan.rounding_cause and estimate.half_width and 2 * rounding > estimate.half_width:
        remark = (
            f"Rounding can move the integral by about {rounding:.2g}: {plan.rounding_cause}. "
            "The interval allows for it, and more points will not lessen it."
        )
        warnings, notes = (
            ((*warnings, remark), notes) if rounding > SERIOUS * size else (warnings, (remark, *notes))
        )
    reference = plan.reference if exact is None and estimate.half_width is not None else exact
    if reference is not None and estimate.trusted and estimate.half_width is not None:
        allowed = IRRECONCILABLE * estimate.half_width + 1e-12 * abs(estimate.value)
        if abs(reference - estimate.value) > allowed:
            source = "Quadrature gives" if exact is None else "The known answer is"
            warnings += (f"{source} {reference:.10g}, far outside the interval: one of the two is wrong.",)
    return Findings((estimate.replace(reference=reference),), (), warnings, notes)


def _notes(
    integrand: Integrand, plan: IntegralPlan, design: type[DesignSampler], scores: Scores, estimate: Estimate
) -> Iterator[str]:
    if plan.reason:
        yield f"The method {plan.method} was chosen, with design {design.name}: in the pilot, {plan.reason}."
        if design.independent:
            yield "The design sobol usually gives a far smaller error for as many points."
    if isinstance(plan.proposal, Mixture) and (parts := len(plan.proposal.channels)) > 1:
        yield f"The points are shared among {parts} channels, for the parts that bounds on the formula found."
    for axis, side, end, share in integrand.cuts:
        if share or math.isinf(integrand.given.bounds[axis, side]):
            place = f"{integrand.names[axis]} = {end:.15g}"
            yield f"The points stop at {place}: beyond it, the formula's value is only rounding error."
    if plan.is_zero:
        yield "Bounds on the formula show that it is 0 throughout."
    elif plan.unresolved > math.log(estimate.half_width or sys.float_info.min):
        most = unscaled(1.0, round(min(plan.unresolved / math.log(2) + 0.5, 2000)))
        size = f"up to {most:.1g}" if most < abs(estimate.value) else "any size"
        yield f"No further part was found, but the formula's bounds are too loose to rule out one of {size}."
    if plan.grid and (
        normal := [name for name, (_, sd) in zip(integrand.names, plan.grid.normals, strict=True) if sd]
    ):
        which = "All variables" if len(normal) == integrand.dimension else ", ".join(normal)
        yield f"{which}: drawn from normal distributions that match the integrand's tails."
    if plan.box is not None or (integrand.region is not None and plan.is_even):
        yield f"{scores.hits:,} of {scores.moments.count:,} points were hits."
    if scores.overflows:
        yield f"At {scores.overflows:,} points the integrand left the box; the excess is included."
    if not design.independent and estimate.half_width is not None:
        yield f"The interval comes from {len(scores.means)} independent randomisations."
    yield f"A pilot of {plan.pilot_points:,} further points is not part of the estimate."
