"""Results in words, for people. Files and scripts get names and plain numbers instead."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal

from mcstudio.core import formatting
from mcstudio.core.report import Answer, Estimate, Report

UNRELIABLE = "Unreliable"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPT = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def subscript(number: int) -> str:
    return str(number).translate(_SUBSCRIPT)


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_SUPERSCRIPT)


def typeset(number: str) -> str:
    """A formatted number as it would be printed: −1,234,567.8 or 1.2 × 10⁻⁷."""
    mantissa, _, exponent = number.partition("e")
    grouped = re.sub(r"(?<![.\d])\d{5,}", lambda whole: f"{int(whole[0]):,}", mantissa)
    grouped = grouped.replace("-", "−").replace("inf", "∞")
    return f"{grouped} × {power_of_ten(int(exponent))}" if exponent else grouped


def stated(value: float, error: float | None = None, *, with_error: bool = True) -> str:
    """A value to the digits that its error supports, and that error: 3.1416 ± 0.0032."""
    if error is None or not (math.isfinite(value) and 0 < error < math.inf):
        text = typeset(formatting.to_error(value, 0) if error == 0 else formatting.number(value))
        return f"{text} ± ∞" if with_error and error == math.inf else text
    shown, width = formatting.to_error(value, error), formatting.to_error(error, error)
    if not with_error:
        return typeset(shown)
    if "e" not in shown + width:
        return f"{typeset(shown)} ± {typeset(width)}"
    power = max(Decimal(each).adjusted() for each in (shown, width) if Decimal(each))
    scaled = [
        typeset(f"{Decimal(each).scaleb(-power):f}") if Decimal(each) else "0" for each in (shown, width)
    ]
    if -6 < power < 12 or Decimal(width).adjusted() < power - 6:
        plain = (
            f"{Decimal(each):f}" if -6 < Decimal(each).adjusted() < 12 else each for each in (shown, width)
        )
        return " ± ".join(map(typeset, plain))
    return f"({scaled[0]} ± {scaled[1]}) × {power_of_ten(power)}"


def answer_for(estimate: Estimate, label: str = "") -> Answer:
    """One estimate with its simulation error. A lopsided interval is given by its ends."""
    name, width = label or estimate.label or estimate.name, estimate.half_width
    low, value, high = estimate.low, estimate.value, estimate.high
    kind = "guaranteed bound" if estimate.guaranteed else "95% interval"
    if math.isnan(value):
        return Answer(f"{name} has no value", "", estimate.output, estimate.trusted)
    if low is None or high is None or not width or math.isnan(width):
        text, detail = stated(value, width), ""
    elif (reach := max(value - low, high - value)) <= 1.25 * width and math.isfinite(width):
        text, detail = stated(value, reach), f"The ± is the simulation's error ({kind})."
    else:
        ends = " to ".join(map(typeset, formatting.interval_ends(estimate)))
        text, detail = stated(value, width, with_error=False), f"The simulation's {kind} is {ends}."
    return Answer(f"{name} = {text}", detail, estimate.output, estimate.trusted)


def answers_of(report: Report) -> Sequence[Answer]:
    """The estimator's own words, or else the first estimate of each output."""
    if report.answers:
        return report.answers
    firsts: dict[str, Estimate] = {}
    for estimate in report.estimates.values():
        firsts.setdefault(estimate.output, estimate)
    return [answer_for(estimate) for estimate in firsts.values()]


def sentence(answer: Answer) -> str:
    """Its text where nothing else can show that it is not to be relied on."""
    return answer.text if answer.trusted else f"{UNRELIABLE}: {answer.text}"


def headline(report: Report) -> str:
    """The first answer, for a list of runs or a progress bar."""
    return next(map(sentence, answers_of(report)), "")
