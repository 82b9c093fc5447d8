"""What a sweep shows, in one sentence. A change counts only where two runs' intervals do not meet."""

import itertools
import math
from collections.abc import Mapping

from mcstudio.comparison import labels
from mcstudio.core.answers import UNRELIABLE, stated
from mcstudio.core.report import Estimate
from mcstudio.what_if.axis import Axis
from mcstudio.what_if.series import Series, Subject, first, is_trusted


def sentence(axis: Axis, subject: Subject, cases: Mapping[int, str]) -> str:
    """`cases` has each run's label, by its place."""
    centre = _in_order(axis, subject.centre)
    if len(centre) < 2:
        return ""
    estimate = first(centre)
    name = labels.of_estimate(estimate)
    name = labels.in_phrase(name, estimate.output, "the ") if estimate.output else name
    parts, used = [f"{name} {_course(axis, centre, cases)}"], [centre]
    if subject.outside:
        used.append(_in_order(axis, subject.outside))
        second = "its share outside the limits"
    elif subject.low:
        used.append(_in_order(axis, {at: _width(subject.low[at], subject.high[at]) for at in centre}))
        second = f"the width of its {subject.interval}"
    if len(used) > 1 and len(used[1]) > 1:
        parts.append(f"{second} {_course(axis, used[1], cases)}")
    text = "; ".join(parts) + "."
    if axis.is_one_line:
        start, *_, end = centre
        text = f"As {axis.name} goes from {axis.value(start)} to {axis.value(end)}, {text}"
    elif text.startswith("the "):
        text = "T" + text[1:]
    return text if all(map(is_trusted, used)) else f"{UNRELIABLE}: {text}"


def _in_order(axis: Axis, values: Series) -> Series:
    return {
        at: values[at] for at in sorted(values, key=axis.x.__getitem__) if math.isfinite(values[at].value)
    }


def _width(low: Estimate, high: Estimate) -> Estimate:
    (least, most), (top_least, top_most) = _ends(low), _ends(high)
    return high.replace(
        value=high.value - low.value,
        low=top_least - most,
        high=top_most - least,
        trusted=low.trusted and high.trusted,
    )


def _ends(estimate: Estimate) -> tuple[float, float]:
    value = estimate.value
    return value if estimate.low is None else estimate.low, value if estimate.high is None else estimate.high


def _course(axis: Axis, values: Series, cases: Mapping[int, str]) -> str:
    pairs = list(itertools.combinations(map(_ends, values.values()), 2))
    rises = any(later[0] > earlier[1] for earlier, later in pairs)
    falls = any(later[1] < earlier[0] for earlier, later in pairs)
    start, *_, end = values.values()
    if not (rises or falls) and all(each.half_width == 0 for each in values.values()):
        return f"stays at {_said(start)}"
    if not (rises or falls):
        surest = min(values.values(), key=lambda each: each.half_width or math.inf)
        return f"stays near {_said(surest)}, within the simulation's error"
    if axis.is_one_line and rises != falls and (end.value > start.value) == rises:
        return f"{'rises' if rises else 'falls'} from {_said(start)} to {_said(end)}"
    low, high = (
        f"{_said(values[at])} " + (f"at {axis.value(at)}" if axis.is_one_line else f"with “{cases[at]}”")
        for at in (pick(values, key=lambda at: values[at].value) for pick in (min, max))
    )
    return f"ranges from {low} to {high}"


def _said(estimate: Estimate) -> str:
    """A zero that is only no hit so far is given as its limit."""
    if estimate.value == 0 == estimate.low and estimate.high:
        return f"0 (at most {stated(estimate.high, estimate.high, with_error=False)})"
    return f"{stated(estimate.value, estimate.half_width, with_error=False)} {estimate.unit}".rstrip()
