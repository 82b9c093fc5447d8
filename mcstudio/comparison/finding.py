"""What a comparison has found about one estimate, in a sentence. It claims only what its repeats show."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from mcstudio.comparison import labels, slopes
from mcstudio.comparison.performance import Measure, Performance
from mcstudio.comparison.repeats import Outcome
from mcstudio.comparison.slopes import ErrorCurve
from mcstudio.core import formatting
from mcstudio.core.answers import stated, typeset
from mcstudio.core.arrays import Array
from mcstudio.stats.intervals import t_quantile

#: With fewer, the errors of the figures are themselves rough.
FEW_REPEATS = 20
#: The chance of claiming a difference where there is none, however many settings there are.
FALSE_ALARM = 0.01
#: Intervals that hold the truth less often than this are not honest 95% intervals.
LEAST_COVERAGE = 0.93


def sentence(outcomes: Sequence[Outcome], name: str, label: str, curves: Mapping[str, ErrorCurve]) -> str:
    label = labels.in_phrase(label, name, "the ")
    having = [each for each in outcomes if name in each.estimates and each.estimates[name].count]
    if not having:
        return f"No repeat gave a value for {label}."
    if min(each.estimates[name].count for each in having) < FEW_REPEATS:
        return f"It takes {FEW_REPEATS} repeats of each setting to judge {label}."
    known = slopes.has_truth(having, name)
    # Each method is judged by its longest runs.
    longest = {
        family: max(members, key=lambda each: each.samples.value)
        for family, members in slopes.families(having).items()
    }
    errors = {family: each.estimates[name].error(known) for family, each in longest.items()}
    subject = f"error in {label}" if known else f"spread in {label}"
    best, *others = sorted(errors, key=lambda family: errors[family].value)
    rate = (
        f" (slope {stated(curves[best].slope.value, curves[best].slope.half_width)})"
        if best in curves
        else ""
    )
    largest = max(abs(each.estimates[name].mean.value) for each in having)
    if max(error.value for error in errors.values()) <= formatting.ROUNDING * largest:
        words = f"There is no {subject} beyond rounding"
    elif not others:
        words = f"The {subject} is {stated(errors[best].value, errors[best].half_width)}{rate}"
    else:
        found = {family: each.estimates[name] for family, each in longest.items()}
        worse = [family for family in others if errs_more(found[family], found[best], known, len(found))]
        if not worse:
            span = _span(errors, best, others[-1])
            words = f"No setting has a clearly smaller {subject} than another: each has {span}"
        elif worse == others:
            words = f"The {subject} is smallest with {best}{rate}, and {_times(errors, others[0], best)}"
        else:
            tied = len(others) - len(worse)
            ties = next(each for each in others if each not in worse) if tied == 1 else f"{tied} others"
            words = f"The {subject} is smallest with {best} or {ties}, and {_times(errors, worse[-1], best)}"
        counts = [each.samples.value for each in longest.values()]
        words += ", though their sample counts differ" * (max(counts) > 1.1 * min(counts))
    short = [each for each in having if undercovers(each.estimates[name], len(having))]
    if short:
        worst = min(short, key=lambda each: each.estimates[name].coverage.value)
        whose = f" with {worst.combination.label}" * bool(worst.combination.label)
        share = worst.estimates[name].coverage.value
        words += f"; the intervals{whose} hold the truth only {share:.0%} of the time"
    return words + "."


def errs_more(first: Performance, second: Performance, known: bool, settings: int) -> bool:
    """By a t test on a log scale and by Mann and Whitney's, which skewed errors cannot mislead.

    Both have Bonferroni's allowance for every pair of settings.
    """
    error, other = first.error(known), second.error(known)
    if not (error.value and other.value):
        return error.value > other.value
    level = 1 - FALSE_ALARM / (settings * (settings - 1))
    quantile = t_quantile(min(error.repeats, other.repeats) - 1, level)
    noise = math.hypot(error.error / error.value, other.error / other.value)
    sizes, others = _sizes(first, known), _sizes(second, known)
    pairs = len(sizes) * len(others)
    larger = sum(int(np.searchsorted(others, sizes, side).sum()) for side in ("left", "right")) / 2
    score = (larger - pairs / 2) / math.sqrt(pairs * (len(sizes) + len(others) + 1) / 12)
    return math.log(error.value / other.value) > quantile * noise and score > quantile


def _sizes(found: Performance, known: bool) -> Array:
    """Of the repeats' errors, ascending."""
    results = found.results[np.isfinite(found.results["value"])]
    return np.sort(np.abs(results["value"] - (results["truth"] if known else np.median(results["value"]))))


def undercovers(found: Performance, settings: int) -> bool:
    """Whether so few hits would be a surprise from honest intervals."""
    share, _, count = found.coverage
    if not share < LEAST_COVERAGE:
        return False
    from scipy.special import bdtr

    return bool(bdtr(round(share * count), count, LEAST_COVERAGE) < FALSE_ALARM / settings)


def _two_digits(value: float) -> str:
    return typeset(formatting.to_error(value, value))


def _span(errors: Mapping[str, Measure], first: str, last: str) -> str:
    return " to ".join(dict.fromkeys(_two_digits(errors[family].value) for family in (first, last)))


def _times(errors: Mapping[str, Measure], family: str, best: str) -> str:
    if not errors[best].value:
        return f"{_two_digits(errors[family].value)} with {family}"
    return f"{_two_digits(errors[family].value / errors[best].value)} times as large with {family}"
