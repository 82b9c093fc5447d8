"""The sums and the density, with intervals that hold the sampling error and what the brackets left open."""

import functools
import math
from statistics import NormalDist

import numpy as np

from mcstudio.api import Answer, Array, Estimate, Findings, Table, answer_for_all, stated
from mcstudio.formula import Formulas
from mcstudio.stats.intervals import FEWEST_SAMPLES, Z95, mean_estimate
from mcstudio_plugins.estimators.spectrum import density
from mcstudio_plugins.estimators.spectrum.plan import BLOCK, Plan, Probes


@functools.cache
def _folded_quantiles() -> tuple[Array, Array]:
    """Biases b, and by how much the 95% point of |N(b, 1)| exceeds them."""
    normal = NormalDist()
    tails = np.linspace(0.025, 0.05 - 1e-9, 200)
    near, far = (np.array([-normal.inv_cdf(p) for p in each]) for each in (tails, 0.05 - tails))
    return (far - near) / 2, near


def widened(reach: float, bias: float) -> float:
    """How far a 95% interval must reach, if it would go as far as `reach` without a bias of at most this."""
    return bias + (
        reach / Z95 * float(np.interp(bias / reach * Z95, *_folded_quantiles())) if reach > 0 else 0
    )


def _estimate(name: str, tally: Probes, series: int, scale: float = 1) -> Estimate:
    estimate = mean_estimate(name, tally.moments, series, scale=scale)
    if estimate.low is None or estimate.high is None:
        return estimate
    value, bias = estimate.value, scale * float(tally.widths[series]) / tally.moments.count / 2
    # A quadratic form in signs has no rare values: its tail is at worst a chi-square's, which the allowance
    # for skew covers. If every probe agrees, as for a diagonal matrix, that is the answer.
    return estimate.replace(
        low=value - widened(value - estimate.low, bias),
        high=value + widened(estimate.high - value, bias),
        trusted=tally.moments.count >= FEWEST_SAMPLES,
    )


def sums(
    plan: Plan, tally: Probes, formulas: Formulas | None, size: int, references: Array | None
) -> list[Estimate]:
    estimates, counts = [], formulas.conditions if formulas else ()
    names = formulas.outputs if formulas else ()
    for series, name in enumerate(names):
        estimate = _estimate(name, tally, series)
        kind = "Count of eigenvalues" if name in counts else "Sum over the eigenvalues"
        if name in counts and estimate.low is not None and estimate.high is not None:
            value, low, high = np.clip([estimate.value, estimate.low, estimate.high], 0, size).tolist()
            estimate = estimate.replace(value=value, low=low, high=high)
        reference = math.nan if references is None else float(references[series])
        estimates.append(
            estimate.replace(
                reference=reference if math.isfinite(reference) else None,
                trusted=estimate.trusted and not plan.doubt,
                scale=float(tally.moments.sd[series]) if estimate.stderr else None,
                label=kind if len(names) > 1 else name,
                output=name if len(names) > 1 else "",
            )
        )
    return estimates


def answers_of(plan: Plan, findings: Findings, formulas: Formulas | None, size: int) -> list[Answer]:
    """One for each line, or without any, where the eigenvalues lie."""
    if not formulas:
        (peak,), (x, heights, *_) = findings.estimates, np.asarray(findings.tables[0].rows, float).T
        at = int(heights.argmax())
        low, high = (stated(float(f"{end:.6g}")) for end in (plan.extent.low, plan.extent.high))
        place = stated(x[at], 10 * (x[at] - x[at - 1] if at else x[1] - x[0]), with_error=False)
        height = answer_for_all([peak.replace(label="density")])
        detail = f"Their smoothed density is highest near {place}, where {height.text}. {height.detail}"
        return [Answer(f"The eigenvalues lie between {low} and {high}", detail.strip(), "", peak.trusted)]
    answers = []
    for estimate in findings.estimates:
        answer = answer_for_all([estimate.replace(label=estimate.name)])
        is_count = estimate.name in formulas.conditions
        what = (
            "How many of the {:,} eigenvalues meet the condition"
            if is_count
            else "The sum over all {:,} eigenvalues"
        )
        answers.append(answer.replace(detail=f"{what.format(size)}. {answer.detail}".strip()))
    return answers


def findings_of(plan: Plan, tally: Probes, estimates: list[Estimate], size: int) -> Findings:
    warnings = [plan.doubt] if plan.doubt else []
    if tally.moments.count < FEWEST_SAMPLES:
        warnings.append(f"Fewer than {FEWEST_SAMPLES} probes are too few for a reliable interval.")
    notes = _method(plan, tally, [each.name for each in estimates])
    for series, estimate in enumerate(estimates):
        if plan.factored is not None and series in plan.factored[:, 0]:
            continue
        rounding = tally.rounding[series] / tally.moments.count
        truncation = tally.widths[series] / tally.moments.count - rounding
        features = plan.extent.features
        jumps = features[(features[:, 0] == series) & (features[:, 4] == 1), 3]
        # Single precision alone leaves rounding of up to a standard error.
        if len(jumps) and rounding > max(jumps.min() / 2, estimate.stderr or 0):
            warnings.append(
                f"Some eigenvalues lie on a jump of {estimate.name}, to within rounding. Its interval "
                f"allows for either side, which differ by about {rounding:.3g}. Move the edge a little to "
                "decide them."
            )
        elif estimate.half_width and estimate.half_width > 1e-9 * max(abs(estimate.value), jumps.sum()):
            if rounding > estimate.half_width:
                notes.append(
                    f"The interval of {estimate.name} is mostly rounding error, which no more probes remove."
                    + (" The matrix's range of scales is too wide for it." if plan.graded else "")
                )
            elif truncation > estimate.half_width / 2:
                notes.append(
                    f"Cutting the Lanczos runs short leaves {estimate.name} open by ±{truncation / 2:.2g}. "
                    "Its interval includes that, and so errs on the wide side."
                )
    table, peak = _density(plan, tally, size, len(estimates))
    return Findings(tuple(estimates or [peak]), (table,), tuple(warnings), tuple(notes))


def _density(plan: Plan, tally: Probes, size: int, first: int) -> tuple[Table, Estimate]:
    axis = plan.axis
    points = [_estimate("peak_density", tally, first + at, 1 / size) for at in range(density.POINTS)]
    values = np.maximum(np.array([(each.value, each.low, each.high) for each in points], float), 0)
    unit, units = ("decade", " decades") if axis.logarithmic else ("unit", "")
    caption = (
        f"The share of the {size:,} eigenvalues in each {unit} of x, with a 95% interval at each point. "
        f"It is smoothed by a normal kernel whose sd is {axis.bandwidth:.3g}{units}."
    )
    rows = np.column_stack([density.grid(axis), values])
    labels = ("Eigenvalue x", "Density", "Interval from", "Interval to")
    table = Table("density", ("x", "density", "low", "high"), rows, (), caption, (), "Density", labels)
    return table, points[int(values[:, 0].argmax())].replace(label="Highest density")


def _method(plan: Plan, tally: Probes, names: list[str]) -> list[str]:
    notes = [f"The eigenvalues lie between {plan.extent.low:.6g} and {plan.extent.high:.6g}."]
    for each, steps in zip(plan.passes, tally.steps / tally.moments.count, strict=True):
        served = ", ".join([*names, "the density"][at] for at in each.serves)
        operator = "the matrix" if each.shift is None else f"the inverse of A + {each.shift:.3g} I"
        deflation = f" {BLOCK} dominant directions were summed apart." if each.deflation else ""
        notes.append(f"For {served}, a probe took {steps:.0f} Lanczos steps on {operator}.{deflation}")
    for formula, *_ in () if plan.factored is None else plan.factored:
        notes.append(f"The Cholesky factor's diagonal gave {names[int(formula)]}, without sampling.")
    return notes
