"""A measurement's GUM result: its validation (JCGM 101, 8) and its statement (JCGM 100, 7.2)."""

import math
from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, Decimal
from functools import partial
from typing import NamedTuple

from mcstudio.api import Answer, Estimate, stated
from mcstudio.toolkit.few_readings import degrees
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_answers import sized_like
from mcstudio.toolkit.output_summary import OutputSummary, percent
from mcstudio_plugins.estimators.model.first_order import FirstOrder, whole_df

VALIDATED, NOT_VALIDATED, UNDECIDED = "validated", "not validated", "needs more trials"
ROUNDING = 1e-14
MOST_NOTES = 4


def is_measurement(choice: str, inputs: Inputs) -> bool:
    """Unless the user says, it is one if an input has readings, a stated df, or a certificate's U."""
    return any(each.is_measured for each in inputs.evaluations) if choice == "auto" else choice == "yes"


class Validation(NamedTuple):
    #: How far each end of the GUM interval is from the Monte Carlo one.
    d_low: float
    d_high: float
    #: The numerical tolerance.
    delta: float
    #: The simulation's own, in either end.
    error: float
    verdict: str


def validate(
    result: FirstOrder, summary: OutputSummary, estimates: Mapping[str, Estimate], digits: int
) -> Validation:
    low, high = (estimates[f"{summary.name}.{key}"] for key in ("low", "high"))
    gaps = abs(low.value - result.low), abs(high.value - result.high)
    errors = [
        max(end.value - end.low, end.high - end.value)
        if end.trusted and end.low is not None and end.high is not None
        else math.inf
        for end in (low, high)
    ]
    delta = 0.5 * 10.0 ** _last_place(result.uncertainty, digits) if result.uncertainty else 0.0
    allowed = delta + ROUNDING * abs(result.value)
    # Twice the error, or one sound result in ten would be turned down by chance.
    if any(gap - 2 * error > allowed for gap, error in zip(gaps, errors, strict=True)):
        verdict = NOT_VALIDATED
    elif all(gap + error <= allowed for gap, error in zip(gaps, errors, strict=True)):
        verdict = VALIDATED
    else:
        verdict = NOT_VALIDATED if summary.undefined and math.inf in errors else UNDECIDED
    return Validation(*gaps, delta, max(errors), verdict)


def _last_place(value: float, digits: int) -> int:
    return Decimal(f"{value:.{digits - 1}e}").adjusted() - digits + 1


def rounded_up(uncertainty: float) -> float:
    """To two digits, and upwards unless the third is 0: 10.47 to 11 but 28.05 to 28 (JCGM 100, 7.2.6)."""
    exact = Decimal(f"{uncertainty:.12e}")
    step = Decimal(1).scaleb(exact.adjusted() - 1)
    return float((exact - step * Decimal("0.0999999999999")).quantize(step, ROUND_CEILING))


def statement(name: str, result: FirstOrder, unit: str, coverage: float) -> str:
    figures = stated(result.value, rounded_up(result.expanded))
    if unit:
        figures = f"{figures} {unit}" if figures.startswith("(") else f"({figures}) {unit}"
    basis = f"{degrees(whole_df(result.df))} and " if result.df < 1e4 else ""
    return f"{name} = {figures}, with k = {result.k:.2f} for {basis}{percent(coverage)} coverage"


def simulated_k(name: str, estimates: Mapping[str, Estimate]) -> float | None:
    """None unless the standard deviation is known to 1%."""
    sd, low, high = (estimates[f"{name}.{key}"] for key in ("sd", "low", "high"))
    is_known = sd.trusted and sd.half_width is not None and sd.half_width < sd.value / 100
    return (high.value / 2 - low.value / 2) / sd.value if is_known else None


def answers(
    simulated: Answer, result: FirstOrder, check: Validation, unit: str, coverage: float, k: float | None
) -> list[Answer]:
    """Both methods' answers, each under its name. The one to quote comes first. `k` is Monte Carlo's own."""
    if k and check.verdict == NOT_VALIDATED and "±" in simulated.text:
        detail = f"{simulated.detail} Its k is the half-width of the range over the standard deviation."
        simulated = simulated.replace(text=f"{simulated.text}, with k = {k:.2f}", detail=detail)
    simulated = simulated.replace(text=f"{simulated.text}, by Monte Carlo")
    if not result.uncertainty:
        return [
            simulated.replace(
                detail=f"Quote this: the GUM's first order finds no uncertainty. {simulated.detail}"
            )
        ]

    size = partial(sized_like, result.uncertainty, unit)
    tolerance = size(check.delta, 1)
    basis = f"The GUM result, from a standard uncertainty of {size(result.uncertainty)}."
    gap = max(check[:2])
    fits_one_digit = check.delta < gap + check.error <= 0.5 * 10.0 ** _last_place(result.uncertainty, 1)
    verdict = {
        VALIDATED: f"Quote this one: Monte Carlo validates it to {tolerance}.",
        UNDECIDED: f"Quote this one: Monte Carlo does not contradict it, "
        f"but needs more trials to validate it to {tolerance}."
        if check.error < math.inf
        else "Monte Carlo needs more trials to check it.",
        NOT_VALIDATED: f"It is not validated: before rounding, U is {size(result.expanded, 4)} and an end is "
        f"{size(gap)} from Monte Carlo's, but the tolerance is {tolerance}."
        + " It would be if only one digit of that uncertainty were validated."
        * fits_one_digit,
    }[check.verdict]
    linear = Answer(
        statement(simulated.output, result, unit, coverage), f"{basis} {verdict}", simulated.output
    )
    if check.verdict != NOT_VALIDATED:
        return [linear, simulated]
    advice = "Quote this one, rather than the GUM result below. " * simulated.trusted
    return [simulated.replace(detail=advice + simulated.detail), linear]


def notes(
    results: Mapping[str, FirstOrder], checks: Mapping[str, Validation], estimates: Mapping[str, Estimate]
) -> list[str]:
    found = [
        note for name, result in results.items() for note in _notes(name, result, checks.get(name), estimates)
    ]
    if len(found) > MOST_NOTES:
        found[MOST_NOTES:] = [f"Other outputs' GUM results have {len(found) - MOST_NOTES} more such notes."]
    return found


def _notes(
    name: str, result: FirstOrder, check: Validation | None, estimates: Mapping[str, Estimate]
) -> Iterator[str]:
    if not result.exists:
        yield (
            f"{name} has no first-order result: it has no derivative at the inputs' values, "
            "or an input has no finite variance."
        )
    elif check and check.verdict == NOT_VALIDATED:
        cause = "the output is not normal"
        sd = estimates[f"{name}.sd"]
        if math.isfinite(result.df):
            cause = "the output does not follow the t distribution that gives k"
        # Where trials have missed a rare value, the first-order uncertainty may be the better one.
        elif sd.trusted and not (
            math.isclose(result.uncertainty, sd.value, rel_tol=0.05) or holds(sd, result.uncertainty)
        ):
            cause = f"it has a standard uncertainty of {result.uncertainty:.3g} against {sd.value:.3g}"
        yield f"The GUM interval for {name} is not validated: {cause}. Use the Monte Carlo one."
    if result.unequal:
        yield (
            f"The Welch-Satterthwaite formula does not apply to {name}, since {', '.join(result.unequal)} "
            "are correlated but differ in degrees of freedom. They are counted as one input with the "
            "fewest, which errs towards a larger k."
        )


def holds(estimate: Estimate, value: float) -> bool:
    return estimate.low is not None and estimate.high is not None and estimate.low <= value <= estimate.high
