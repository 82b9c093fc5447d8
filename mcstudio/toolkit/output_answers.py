"""An output in words: its value with its own spread, or how often it holds."""

import math
from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from mcstudio.api import Answer, Estimate, stated
from mcstudio.core.answers import typeset
from mcstudio.core.formatting import to_error
from mcstudio.toolkit.output_summary import OutputSummary, percent

#: A range is given as ± while that moves each of its ends by less than this share of its half-width.
LOPSIDED = 0.05
#: A smaller probability is given as one time in so many.
RARE = 0.01
#: A probability is given by the ends of its interval while they differ by more than this factor.
VAGUE = 3.0
_LARGE = ((12, "trillion"), (9, "billion"), (6, "million"))


def supported(estimate: Estimate, spread: float) -> str:
    """Its value down to the second digit of `spread`, or to the first of its own error if that is larger."""
    return stated(estimate.value, _resolution(spread, estimate), with_error=False)


def _resolution(spread: float, *estimates: Estimate) -> float:
    """An error never takes the first digit of the spread."""
    errors = [each.half_width or 0.0 for each in estimates]
    return max(spread, 10 * min(max(errors), spread)) if math.isfinite(spread) else 0.0


def simulation_error(*estimates: Estimate) -> str:
    """A sentence on the largest error among these."""
    errors = [each.half_width for each in estimates]
    if None in errors or not math.isfinite(error := max(filter(None, errors), default=0.0)):
        return "The simulation's own error is not known yet."
    return (
        f"The simulation's own error is {'up to ' * (len(errors) > 1)}± {two_digits(error)}." if error else ""
    )


def two_digits(value: float) -> str:
    return stated(value, abs(value), with_error=False)


def within(estimate: Estimate) -> str:
    """An estimate with its simulation error, which is given by its ends if it is lopsided."""
    low, value, high = estimate.low, estimate.value, estimate.high
    if low is None or high is None or not math.isfinite(width := (high - low) / 2):
        return two_digits(value)
    if abs(value - low - width) <= width / 4:
        return stated(value, width)
    ends = (low, ROUND_FLOOR), (high, ROUND_CEILING)
    return " to ".join(typeset(to_error(end, min(width, abs(end)), way)) for end, way in ends)


def with_range(centre: Estimate, low: Estimate, high: Estimate, level: str) -> str:
    """Such as 12.3 ± 1.5 (95%), or 12.3 (95%: 11.4 to 14.4) where that would misplace the ends."""
    half = high.value / 2 - low.value / 2
    if not abs(centre.value - low.value - half) <= LOPSIDED * half:
        value, first, last = (_own_digits(each, half) for each in (centre, low, high))
        return f"{value} ({level}: {first} to {last})"
    resolution = _resolution(half, centre, low, high)
    if f"{resolution:.1e}".partition("e")[2] == f"{half:.1e}".partition("e")[2]:
        return f"{stated(centre.value, half)} ({level})"
    value, width = (stated(each, resolution, with_error=False) for each in (centre.value, half))
    return f"{value} ± {width} ({level})"


def _own_digits(estimate: Estimate, spread: float) -> str:
    """A value far smaller than the spread, as a skewed output's low end is, keeps digits of its own."""
    size = max(abs(estimate.value), 10 * (estimate.half_width or 0.0))
    return supported(estimate, min(spread, size) or spread)


def output_answer(summary: OutputSummary, estimates: Mapping[str, Estimate], remark: str = "") -> Answer:
    """`estimates` are by name. A `remark` opens the detail."""
    name, count = summary.name, summary.tally.count
    if summary.undefined == count:
        return Answer(f"{name} has no value", "It was undefined or infinite in every trial.", name, False)
    mean = estimates[f"{name}.mean"]
    if summary.output.is_condition:
        answer = probability_answer(name, mean, summary.moments.count, "trials")
    elif summary.is_constant:
        answer = _constant_answer(summary, mean)
    else:
        answer = _spread_answer(summary, estimates)
    if summary.undefined:
        share = f"{two_digits(100 * summary.undefined / count)}%"
        remark = f"These figures leave out the {share} of trials in which it is undefined. {remark}"
        answer = answer.replace(text=f"{answer.text}, undefined in {share}", trusted=False)
    return answer.replace(detail=f"{remark.strip()} {answer.detail}".strip(), output=name)


def _constant_answer(summary: OutputSummary, mean: Estimate) -> Answer:
    name, value = summary.name, stated(mean.value, 0.0)
    if mean.low == mean.high == mean.value:
        return Answer(f"{name} = {value}", "It does not vary.")
    if not summary.output.drivers:
        return Answer(f"{name} = {within(mean)}", "It does not vary. Only rounding leaves it in doubt.")
    detail = "Another value may be too rare to have been drawn."
    if mean.trusted:
        detail += f" Allowing for that, its mean is {within(mean)}."
    return Answer(f"{name} = {value} in every trial so far", detail, trusted=mean.trusted)


def _spread_answer(summary: OutputSummary, estimates: Mapping[str, Estimate]) -> Answer:
    name, level, sketch = summary.name, percent(summary.coverage), summary.sketch
    mean, sd, median, low, high = (
        estimates[f"{name}.{key}"] for key in ("mean", "sd", "median", "low", "high")
    )
    half = high.value / 2 - low.value / 2
    ends = [low.value, high.value]
    shares = sketch.cdf(ends) - sketch.share_below(ends)
    if half == 0:
        usual = stated(low.value, 0.0)
        text = f"{name} = {usual} in {_share_text(float(shares[0]), 1 / math.sqrt(sketch.count))} of trials"
        return Answer(text, _moments_text(summary, mean, sd), trusted=low.trusted and high.trusted)
    # A mean that is in doubt, or that rare values have drawn out of the range, does not stand for it.
    has_mean = not summary.infinite and low.value <= mean.value <= high.value
    if has_mean and median.trusted and low.trusted and not summary.undefined:
        has_mean = mean.trusted and (mean.half_width or 0.0) <= half / 2
    centre = mean if has_mean else median
    if (shares * sketch.count > 2).any() and shares.max() > LOPSIDED * (1 - summary.coverage):
        # An end is a value that recurs, so the range holds more than was asked for.
        first, last = (min(stated(end.value, 0.0), _own_digits(end, half), key=len) for end in (low, high))
        figures, level = f"{_own_digits(centre, half)} ({level}: {first} to {last})", f"at least {level}"
    else:
        figures = with_range(centre, low, high, level)
    if has_mean:
        text = f"{name} = {figures}"
        spread = f"the standard deviation is {supported(sd, sd.value)}"
        if not (sd.trusted or summary.undefined) or not (sd.half_width or 0.0) < sd.value / 2:
            spread = "the standard deviation is still in doubt"
        detail = f"The mean, and the range that holds {level} of its values; {spread}."
    else:
        text = f"{name}: median {figures}"
        detail = f"The range holds {level} of its values. {_moments_text(summary, mean, sd)}"
    trusted = centre.trusted and low.trusted and high.trusted
    return Answer(text, f"{detail} {simulation_error(centre, low, high)}".strip(), trusted=trusted)


def _moments_text(summary: OutputSummary, mean: Estimate, sd: Estimate) -> str:
    if summary.infinite == "mean":
        return "Its tails are so heavy that it seems to have no mean or standard deviation."
    if summary.infinite:
        return "Its tails are so heavy that it seems to have no standard deviation."
    if not mean.trusted:
        return "Its mean and standard deviation are still in doubt."
    return f"With its rare values, the simulation puts its mean at {within(mean)}."


def probability_answer(name: str, estimate: Estimate, count: int, noun: str) -> Answer:
    """How often something holds, from `count` of the `noun`. What was never seen gets a limit."""
    value, low, high = estimate.value, estimate.low, estimate.high
    if low is None or high is None:
        return Answer(f"{name}: {_share_text(value, 0.0)} of the time", trusted=False)
    if low == high and value in (0, 1):
        return Answer(f"{name}: {'always' if value else 'never'}", "It does not depend on chance.")
    # What nearly always holds is told by its exceptions.
    usual = value > 0.5
    chance, least, most = (1 - value, 1 - high, 1 - low) if usual else (value, low, high)
    if chance == 0:
        if most < RARE:
            limit = f"{'false ' * usual}less than 1 time in {_times(most, 2, ROUND_FLOOR)}"
        elif usual:
            limit = f"more than {_percent_end(low, ROUND_FLOOR)} of the time"
        else:
            limit = f"less than {_percent_end(high, ROUND_CEILING)} of the time"
        seen = f"It held in {'all' if usual else 'none of'} {count:,} {noun}"
        return Answer(f"{name}: {limit}", f"{seen}, so this is only a limit, with 95% confidence.")
    is_vague = most > VAGUE * least
    if chance < RARE and least > 0:
        if is_vague:
            times = f"{_times(most, 2, ROUND_FLOOR)} to {_times(least, 2, ROUND_CEILING)}"
        else:
            times = _times(chance, 2 if most - least < chance else 1, ROUND_HALF_EVEN)
        text = f"{'all but ' * usual}1 time in {times}"
    elif is_vague:
        text = f"{_percent_end(low, ROUND_FLOOR)} to {_percent_end(high, ROUND_CEILING)} of the time"
    else:
        text = f"{_share_text(value, (high - low) / 2)} of the time"
    detail = f"Its probability is {within(estimate)}, allowing for the simulation's own error (95%)."
    return Answer(f"{name}: {text}", detail, trusted=estimate.trusted)


def _share_text(share: float, error: float) -> str:
    """To three digits if the error allows, and never rounded to none or all."""
    rest = min(share, 1 - share)
    resolution = min(max(10 * error, rest / 10), 10 * rest, 0.1)
    return f"{stated(100 * share, 100 * resolution, with_error=False)}%"


def _percent_end(share: float, rounding: str) -> str:
    return f"{Context(2, rounding).create_decimal(repr(100 * share)).normalize():f}%"


def _times(chance: float, digits: int, rounding: str) -> str:
    times = Context(digits, rounding).create_decimal(repr(1 / chance))
    for power, word in _LARGE:
        if times >= 10**power:
            return f"{times.scaleb(Decimal(-power)).normalize():,f} {word}"
    return f"{times.normalize():,f}"
