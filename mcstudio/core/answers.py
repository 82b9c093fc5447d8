"""Results in words, for people. Files and scripts get names and plain numbers instead."""

import functools
import math
import re
from collections.abc import Sequence
from decimal import ROUND_CEILING, Decimal

from mcstudio.core import formatting
from mcstudio.core.report import Answer, Estimate, Report, Table

UNRELIABLE = "Unreliable"
#: The most letters in an answer's line.
ROOM = 64
#: In a list, a value that is known to so many digits is given to them, without its error.
ENOUGH_DIGITS = 6
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPT = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_LONG_WHOLE = re.compile(r"(?<![.\d])\d{5,}")


def subscript(number: int) -> str:
    return str(number).translate(_SUBSCRIPT)


@functools.lru_cache(maxsize=16)
def subscripted(letter: str, count: int) -> tuple[str, ...]:
    """Such as λ₁, λ₂, λ₃."""
    return tuple(letter + subscript(number + 1) for number in range(count))


def power_of_ten(exponent: int) -> str:
    return "10" + str(exponent).translate(_SUPERSCRIPT)


def typeset(number: str) -> str:
    """A formatted number as it would be printed: −1,234,567.8 or 1.2 × 10⁻⁷."""
    mantissa, _, exponent = number.partition("e")
    grouped = _LONG_WHOLE.sub(lambda whole: f"{int(whole[0]):,}", mantissa)
    grouped = grouped.replace("-", "−").replace("inf", "∞")
    return f"{grouped} × {power_of_ten(int(exponent))}" if exponent else grouped


def _in_full(number: str) -> str:
    """Without a power of ten, unless that takes too many zeros."""
    exact = Decimal(number)
    return typeset(f"{exact:f}" if -6 < exact.adjusted() < 12 else number)


def _plus_minus(value: str, error: str) -> str:
    if "e" not in value + error:
        return f"{typeset(value)} ± {typeset(error)}"
    exact, width = Decimal(value), Decimal(error)
    power = max(exact.adjusted(), width.adjusted())
    if not exact or -4 < power < 12 or width.adjusted() < power - 6:
        return f"{_in_full(value)} ± {_in_full(error)}"
    scaled = (typeset(f"{each.scaleb(-power):f}") for each in (exact, width))
    return f"({' ± '.join(scaled)}) × {power_of_ten(power)}"


def stated(value: float, error: float | None = None, *, with_error: bool = True) -> str:
    """A value to the digits that its error supports, and that error: 3.1416 ± 0.0032."""
    if error is None or not (math.isfinite(value) and 0 < error < math.inf):
        text = typeset(formatting.to_error(value, 0) if error == 0 else formatting.number(value))
        return f"{text} ± ∞" if with_error and error == math.inf else text
    shown = formatting.to_error(value, error)
    return _plus_minus(shown, formatting.to_error(error, error)) if with_error else _in_full(shown)


def _with_reach(estimate: Estimate) -> str:
    reach = formatting.reach(estimate)
    if not (math.isfinite(estimate.value) and 0 < reach < math.inf):
        return stated(estimate.value, reach)
    return _plus_minus(*formatting.rounded(estimate)[:2])


def _kind(estimate: Estimate) -> str:
    return "guaranteed bound" if estimate.guaranteed else "95% interval"


def called(estimate: Estimate) -> str:
    """What people call it where its output's name is not beside it."""
    if estimate.label and estimate.output not in ("", estimate.label):
        return f"{estimate.output}: {estimate.label}"
    return estimate.label or estimate.name


def answer_for(estimate: Estimate, label: str = "") -> Answer:
    """One estimate with its simulation error. A lopsided interval is given by its ends."""
    name, value, width = label or called(estimate), estimate.value, estimate.half_width
    if math.isnan(value):
        return Answer(f"{name} has no value", "", estimate.output, estimate.trusted)
    if not width or math.isnan(width):
        text, detail = stated(value, width), ""
    elif formatting.is_centred(estimate):
        text, detail = _with_reach(estimate), f"The ± is the simulation's error ({_kind(estimate)})."
    else:
        ends = " to ".join(map(typeset, formatting.interval_ends(estimate)))
        text = stated(value, width, with_error=False)
        detail = f"The simulation's {_kind(estimate)} is {ends}."
    return Answer(f"{name} = {text}", detail, estimate.output, estimate.trusted)


def _enough_digits(estimate: Estimate, reach: float, neighbours: Sequence[Estimate]) -> str:
    """Every whole digit that is known, and as many as tell it from a neighbour that surely differs."""
    value = estimate.value
    if not 0 < abs(value) < math.inf:
        return stated(value)
    size = math.floor(math.log10(abs(value)))
    needed = size + 1 if size < 12 else 0
    for other in neighbours:
        if 2 * (reach + formatting.reach(other)) < (gap := abs(other.value - value)) < math.inf:
            needed = max(needed, size - math.floor(math.log10(gap)) + 1)
    known = size - math.floor(math.log10(reach)) if reach > 0 else formatting.FLOAT_DIGITS
    return typeset(f"{value:.{max(ENOUGH_DIGITS, min(needed, known, formatting.FLOAT_DIGITS))}g}")


def answer_for_all(estimates: Sequence[Estimate], lead: str = "") -> Answer:
    """As many as fit in a line after `lead`, and a count of the rest."""
    text, shown, hidden = lead, 0, []
    for estimate in estimates:
        reach = formatting.reach(estimate)
        is_precise = reach <= 10.0**-ENOUGH_DIGITS * abs(estimate.value)
        if is_precise:
            number = _enough_digits(estimate, reach, estimates[max(shown - 1, 0) : shown + 2])
        elif math.isnan(reach):
            number = typeset(formatting.resolved(estimate.value, estimate.scale, ENOUGH_DIGITS))
        else:
            number = _with_reach(estimate)
        longer = f"{text}{', ' if shown else ''}{estimate.label or estimate.name} = {number}"
        if shown and len(longer) + len(_more(len(estimates) - shown - 1)) > ROOM:
            break
        text, shown = longer, shown + 1
        hidden += [reach] if is_precise else []
    kind = _kind(estimates[0])
    if "±" in text:
        detail = f"The ± is the simulation's error ({kind})."
    elif largest := max(hidden, default=0):
        error = typeset(formatting.to_error(largest, largest, ROUND_CEILING))
        detail = f"The simulation's error{' in each value shown' * (shown > 1)} is within {error} ({kind})."
    else:
        detail = ""
    trusted = all(estimate.trusted for estimate in estimates[:shown])
    return Answer(text + _more(len(estimates) - shown), detail, estimates[0].output, trusted)


def _more(count: int) -> str:
    return f" and {count:,} more" if count else ""


def answers_of(report: Report) -> Sequence[Answer]:
    """The estimator's own words, or else the first estimate of each output."""
    if report.answers:
        return report.answers
    firsts: dict[str, Estimate] = {}
    for estimate in report.estimates.values():
        firsts.setdefault(estimate.output, estimate)
    return [answer_for(estimate) for estimate in firsts.values()]


def estimate_headings(estimates: Sequence[Estimate]) -> list[str]:
    """They say whose error it is, since an output's own spread is easily taken for it."""
    words = {"±": "Simulation error, ±", "95% interval": "Simulation's 95% interval", "Error": "True error"}
    return [words.get(heading, heading) for heading in formatting.estimate_header(list(estimates))]


def typeset_cells(estimate: Estimate) -> list[str]:
    """What stands under those headings, after the estimate's name."""
    _, value, reach, interval, reference, error = formatting.estimate_row(estimate)
    if estimate.half_width is not None:
        interval = " to ".join(map(typeset, formatting.interval_ends(estimate)))
        interval += " (unreliable)" * (not estimate.trusted)
    return [typeset(value), typeset(reach), interval, typeset(reference), typeset(error)]


def row_headings(table: Table, report: Report) -> Sequence[str]:
    """A row that is named after an estimate is called by that estimate's label."""
    known = report.estimates
    if not table.row_labels or table.row_labels[0] not in known:
        return table.row_labels
    return [(known[name].label if name in known else "") or name for name in table.row_labels]


def about(table: Table, output: str, outputs: Sequence[str]) -> Table | None:
    """What a table says of one of these outputs. Its first column may name each row's."""
    if table.output not in ("", output):
        return None
    if tuple(table.columns[:1]) != ("output",) or table.row_labels:
        return table
    if not {row[0] for row in table.rows} <= set(outputs):
        return table
    rows = tuple(tuple(row[1:]) for row in table.rows if row[0] == output)
    own = table.replace(rows=rows, columns=table.columns[1:], column_labels=table.column_labels[1:])
    if table.details:
        kept = [at for at, row in enumerate(table.rows) if row[0] == output]
        own = own.replace(details=table.details.of_rows(kept))
    return own if rows else None


def own_first(remarks: Sequence[str], output: str, outputs: Sequence[str]) -> list[str]:
    """Those that name this output, then those that name none. None is left out, as a name may be a word."""

    def rank(remark: str) -> int:
        named = set(re.findall(r"\w+", remark)).intersection(outputs)
        return 0 if output in named else 2 if named else 1

    return sorted(remarks, key=rank) if len(outputs) > 1 else list(remarks)


def sentence(answer: Answer) -> str:
    """Its text where nothing else can show that it is not to be relied on."""
    return answer.text if answer.trusted else f"{UNRELIABLE}: {answer.text}"


def headline(report: Report) -> str:
    """The first answer, for a progress bar."""
    return next(map(sentence, answers_of(report)), "")


def listed(report: Report) -> str:
    """The first answer and a count of the other outputs, for a list of runs."""
    others = len({answer.output for answer in answers_of(report)} - {""}) - 1
    return headline(report) + f" · {others:,} more output{'s' * (others > 1)}" * (others > 0)
