"""An output in words: its value with its own spread, or how often it holds."""

import itertools
import math
from collections.abc import Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import NamedTuple

from mcstudio.api import Answer, Estimate, stated
from mcstudio.core.answers import typeset
from mcstudio.core.formatting import to_error, with_unit
from mcstudio.formula.units.reading import finer_unit
from mcstudio.stats import intervals
from mcstudio.stats.quantiles import Sketch
from mcstudio.toolkit.output_summary import OutputSummary, percent, percentile_name
from mcstudio.toolkit.unseen.allowance import much_wider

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
    size = sized(error, estimates[0].unit)
    return f"The simulation's own error in these figures is up to ± {size}." if error else ""


def sized(spread: float, unit: str) -> str:
    finer, times = finer_unit(unit, spread)
    return with_unit(two_digits(spread * times), finer)


def sized_like(lead: float, unit: str, size: float, digits: int = 2) -> str:
    """In the unit that fits `lead`, so that the figures of a sentence can be compared."""
    finer, times = finer_unit(unit, lead)
    size *= times
    return with_unit(stated(size, size * 10.0 ** (2 - digits), with_error=False), finer)


def two_digits(value: float) -> str:
    return stated(value, abs(value), with_error=False)


def within(estimate: Estimate) -> str:
    """An estimate with its simulation error, which is given by its ends if it is lopsided."""
    if estimate.unit:
        return with_unit(within(estimate.replace(unit="")), estimate.unit)
    low, value, high = estimate.low, estimate.value, estimate.high
    if low is None or high is None or not math.isfinite(width := (high - low) / 2):
        return two_digits(value)
    if abs(value - low - width) <= width / 4:
        return stated(value, width)
    ends = (low, ROUND_FLOOR), (high, ROUND_CEILING)
    return " to ".join(typeset(to_error(end, min(width, abs(end)), way)) for end, way in ends)


def with_range(centre: Estimate, low: Estimate, high: Estimate, level: str) -> str:
    """Such as 12.3 ± 1.5 (95%), or 12.3 (95%: 11.4 to 14.4) where that would misplace the ends."""
    half, unit = high.value / 2 - low.value / 2, centre.unit
    if not abs(centre.value - low.value - half) <= LOPSIDED * half:
        value, first, last = (_own_digits(each, half) for each in (centre, low, high))
        return f"{with_unit(value, unit)} ({level}: {first} to {with_unit(last, unit)})"
    resolution = _resolution(half, centre, low, high)
    if unit:
        finer, times = finer_unit(unit, half)
        value, width = (
            stated(x * by, resolution * by, with_error=False) for x, by in ((centre.value, 1), (half, times))
        )
        return f"{value} {unit} ± {width} {finer} ({level})"
    if f"{resolution:.1e}".partition("e")[2] == f"{half:.1e}".partition("e")[2]:
        return f"{stated(centre.value, half)} ({level})"
    value, width = (stated(each, resolution, with_error=False) for each in (centre.value, half))
    return f"{value} ± {width} ({level})"


def _own_digits(estimate: Estimate, spread: float) -> str:
    """A value far smaller than the spread, as a skewed output's low end is, keeps digits of its own."""
    size = max(abs(estimate.value), 10 * (estimate.half_width or 0.0))
    return supported(estimate, min(spread, size) or spread)


def _recurring(estimate: Estimate, spread: float) -> str:
    """A value that is drawn again and again, such as a count, is given exactly if that is no longer."""
    value, rounded = estimate.value, _own_digits(estimate, spread)
    return min(stated(value, 0.0), rounded, key=len) if float(f"{value:.12g}") == value else rounded


class Spread(NamedTuple):
    """What is known of values that vary."""

    sketch: Sketch
    coverage: float
    #: The lowest moment that looks infinite; empty if none.
    infinite: str
    #: The lowest that the formula shows to be so. The values alone cannot tell that from a heavy tail.
    lacks: str
    #: Whether rounding has made the mean's interval much wider.
    is_rounded: bool
    mean: Estimate
    sd: Estimate
    median: Estimate
    low: Estimate
    high: Estimate


class Wording(NamedTuple):
    draws: str = "trials"
    values: str = "its values"
    sd: str = "standard deviation"
    #: Follows the sd's value.
    more: str = ""


def output_answer(summary: OutputSummary, estimates: Mapping[str, Estimate], remark: str = "") -> Answer:
    """`estimates` are by name. A `remark` opens the detail."""
    name, count = summary.name, summary.tally.count
    if summary.undefined == count:
        return Answer(f"{name} has been undefined in every trial", output=name)
    mean = estimates[f"{name}.mean"]
    is_rounded = bool(much_wider((mean, summary.mean)))
    if summary.output.is_condition:
        answer = probability_answer(name, mean, summary.moments.count, "trials")
    elif summary.is_constant:
        answer = constant_answer(name, mean, bool(summary.output.drivers), is_rounded, "trial")
    else:
        others = (estimates[f"{name}.{key}"] for key in ("sd", "median", "low", "high"))
        lacks = summary.cause.moment if summary.cause else ""
        spread = Spread(summary.sketch, summary.coverage, summary.infinite, lacks, is_rounded, mean, *others)
        answer = spread_answer(name, spread, Wording())
    answer = answer.replace(detail=f"{remark} {answer.detail}".strip(), output=name)
    return with_undefined(answer, summary.undefined, count, "trials")


def percentiles_answer(summary: OutputSummary, estimates: Mapping[str, Estimate]) -> Answer | None:
    name, percentiles = summary.name, summary.percentiles
    if not percentiles or summary.output.is_condition or summary.is_constant:
        return None
    found = [estimates[f"{name}.{percentile_name(each).lower()}"] for each in percentiles]
    # The digits follow the output's spread, and go on as far as it takes to tell the figures apart.
    values = sorted({each.value for each in found})
    half = estimates[f"{name}.high"].value / 2 - estimates[f"{name}.low"].value / 2
    spread = min([half / 10 or math.inf, *(10 * (b - a) for a, b in itertools.pairwise(values))])
    unit = f" {summary.output.unit}" if summary.output.unit else ""
    figures = []
    for each in found:
        number = (_recurring if each.low == each.high else _own_digits)(each, spread)
        figures.append(f"{each.label} {number}{unit}")
    meaning = f"{name} is at most its {found[-1].label} in {percent(percentiles[-1] / 100)} of trials."
    detail = f"{meaning} {simulation_error(*found)}".strip()
    answer = Answer(f"{name}: {', '.join(figures)}", detail, name, all(each.trusted for each in found))
    return with_undefined(answer, summary.undefined, summary.tally.count, "trials")


def with_undefined(answer: Answer, undefined: int, count: int, noun: str) -> Answer:
    if not undefined:
        return answer
    share = share_text(undefined / count, 0.0, 2)
    detail = f"These figures leave out the {share} of {noun} in which it is undefined. {answer.detail}"
    return answer.replace(text=f"{answer.text}, undefined in {share}", detail=detail, trusted=False)


def constant_answer(name: str, mean: Estimate, may_vary: bool, is_rounded: bool, draw: str) -> Answer:
    value = with_unit(stated(mean.value, 0.0 if mean.trusted else None), mean.unit)
    if mean.trusted and mean.low == mean.high:
        return Answer(f"{name} = {value}", "It does not vary.")
    if not may_vary:
        detail = "It does not vary. Only rounding leaves it in doubt."
        return Answer(f"{name} = {within(mean)}", detail, trusted=mean.trusted)
    detail = (
        "Rounding can hide how it varies."
        if is_rounded
        else "Another value may be too rare to have been drawn."
    )
    if mean.trusted:
        detail += f" Allowing for that, its mean is {within(mean)}."
    return Answer(f"{name} = {value} in every {draw} so far", detail, trusted=mean.trusted)


def spread_answer(name: str, spread: Spread, wording: Wording) -> Answer:
    sketch, coverage, infinite, *_, mean, sd, median, low, high = spread
    half, level = high.value / 2 - low.value / 2, percent(coverage)
    ends = [low.value, high.value]
    tied = max((sketch.cdf(ends) - sketch.share_below(ends)).tolist())
    if half == 0:
        share = share_text(tied, intervals.Z95 * math.sqrt(tied * (1 - tied) / sketch.count))
        text = f"{name} = {with_unit(stated(low.value, 0.0), low.unit)} in {share} of {wording.draws}"
        return Answer(text, _moments_text(spread), trusted=low.trusted and high.trusted)
    # A mean that is in doubt, or that rare values have drawn out of the range, does not stand for it.
    has_mean = not infinite and low.value <= mean.value <= high.value
    if has_mean and low.trusted and high.trusted:
        has_mean = mean.trusted and (mean.half_width or 0.0) <= half / 2
    centre = mean if has_mean else median
    if tied * sketch.count > 2 and tied > LOPSIDED * (1 - coverage):
        # An end is a value that recurs, so the range holds more than was asked for.
        first, last = (_recurring(end, half) for end in (low, high))
        value, last = (with_unit(each, centre.unit) for each in (_own_digits(centre, half), last))
        figures, level = f"{value} ({level}: {first} to {last})", f"at least {level}"
    else:
        figures = with_range(centre, low, high, level)
    trusted = centre.trusted and low.trusted and high.trusted
    if has_mean:
        # Where the whole answer is marked as unreliable, the sd needs no mark of its own.
        is_known = (sd.trusted or not trusted) and (sd.half_width or 0.0) < sd.value / 2
        finer, times = finer_unit(sd.unit, sd.value)
        size = stated(sd.value * times, _resolution(sd.value, sd) * times, with_error=False)
        size = with_unit(size, finer) if is_known else "still in doubt"
        text = f"{name} = {figures}"
        detail = f"The mean, and the range that holds {level} of {wording.values}; "
        detail += f"its {wording.sd} is {size}{wording.more}."
    else:
        text = f"{name}: median {figures}"
        detail = f"The range holds {level} of {wording.values}. {_moments_text(spread)}"
    return Answer(text, f"{detail} {simulation_error(centre, low, high)}".strip(), trusted=trusted)


def moments_answer(name: str, mean: Estimate, sd: Estimate, where: str = "") -> Answer:
    text = f"{name}: mean {supported(mean, sd.value)}, standard deviation {supported(sd, sd.value)}"
    detail = f"The centre and the spread of {name}{where}. {simulation_error(mean, sd)}"
    return Answer(text, detail.strip(), trusted=mean.trusted and sd.trusted)


def _moments_text(spread: Spread) -> str:
    names = {"mean": "mean or standard deviation", "variance": "standard deviation"}
    if spread.lacks:
        return f"Its tails are so heavy that it seems to have no {names[spread.lacks]}."
    if spread.infinite and not spread.is_rounded:
        return f"Its tails are too heavy for this run to give its {names[spread.infinite]}."
    if not spread.mean.trusted:
        return "Its mean and standard deviation are still in doubt."
    cause = "Allowing for rounding" if spread.is_rounded else "With its rare values"
    return f"{cause}, the simulation puts its mean at {within(spread.mean)}."


def probability_answer(name: str, estimate: Estimate, count: int, noun: str) -> Answer:
    """How often something holds, from `count` of the `noun`. What was never seen gets a limit."""
    value, low, high = estimate.value, estimate.low, estimate.high
    if low is None or high is None:
        return Answer(f"{name}: {share_text(value, 0.0)} of the time", trusted=False)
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
            error = (1 / least - 1 / most) / 2
            digits = 1 if error >= 10 ** math.floor(-math.log10(chance)) else 2
            times = _times(chance, digits, ROUND_HALF_EVEN)
        text = f"{'all but ' * usual}1 time in {times}"
    elif is_vague:
        text = f"{_percent_end(low, ROUND_FLOOR)} to {_percent_end(high, ROUND_CEILING)} of the time"
    else:
        text = f"{share_text(value, (high - low) / 2)} of the time"
    detail = f"Its probability is {within(estimate)}, allowing for the simulation's own error (95%)."
    return Answer(f"{name}: {text}", detail, trusted=estimate.trusted)


def share_text(share: float, error: float, digits: int = 3) -> str:
    """To so many digits if the error allows, and never rounded to none or all."""
    rest = min(share, 1 - share)
    resolution = min(max(10 * error, rest * 10.0 ** (2 - digits)), 10 * rest, 0.1)
    return f"{stated(100 * share, 100 * resolution, with_error=False)}%"


def _percent_end(share: float, rounding: str) -> str:
    return f"{Context(2, rounding).create_decimal(repr(100 * share)).normalize():f}%"


def _times(chance: float, digits: int, rounding: str) -> str:
    times = Context(digits, rounding).create_decimal(repr(1 / chance))
    for power, word in _LARGE:
        if times >= 10**power:
            return f"{times.scaleb(Decimal(-power)).normalize():,f} {word}"
    return f"{times.normalize():,f}"
