"""Numbers as text, with no more digits than their error supports."""

import itertools
import math
from collections.abc import Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import Any, NamedTuple

from mcstudio.core.report import Cell, Estimate, Table

ERROR_DIGITS = 2
FLOAT_DIGITS = 16
#: Numbers that differ by less than this share are shown as the same.
ROUNDING = 1e-14
UNIT = "Unit"
MISSING = "–"
_EXACT = Context(prec=800)


class Rounded(NamedTuple):
    value: str
    #: What follows the ±.
    reach: str
    interval: str
    reference: str


def number(value: Cell, digits: int = 6) -> str:
    """A value that has no error bar."""
    if isinstance(value, str):
        return value
    if value is None or math.isnan(value):
        return MISSING
    if abs(value) < 1e15 and value == int(value):
        return str(int(value))
    if float(typed := f"{value:.12g}") == value:  # A number that someone typed keeps all its digits.
        return typed
    whole_digits = len(str(int(abs(value)))) if abs(value) < 1e12 else 0
    return f"{value:.{max(digits, whole_digits + 3)}g}"


def resolved(value: Cell, step: float | None, digits: int = 6) -> str:
    """As `number`, with more digits if those would hide a difference of `step`."""
    text = number(value, digits)
    if isinstance(value, str) or value is None or step is None or not math.isfinite(value):
        return text
    if step == 0:  # It is exact, so it keeps its digits if someone could have typed them.
        return typed if float(text) != value == float(typed := f"{value:.15g}") else text
    if not step < abs(value) * 10.0 ** (2 - digits) or float(text) == value:
        return text
    return min(text, to_error(value, step), key=lambda each: Decimal(each).as_tuple().exponent)


def table_row(table: Table, row: int, most: int | None = None, start: int = 0) -> list[str]:
    """A row's cells from `start` on, with digits enough to show their errors and to tell them apart."""
    cells = list(table.rows[row][start : None if most is None else start + most])
    steps: dict[int, float] = {}
    ranked = sorted(
        (cell, at) for at, cell in enumerate(cells) if isinstance(cell, float) and math.isfinite(cell)
    )
    for (lower, first), (upper, second) in itertools.pairwise(ranked):
        if (gap := float(upper) - float(lower)) > ROUNDING * abs(upper):
            steps[first], steps[second] = min(gap, steps.get(first, gap)), gap
    for column, errors in table.errors:
        if isinstance(error := table.rows[row][table.columns.index(errors)], float | int):
            steps[table.columns.index(column) - start] = error
    return [resolved(cell, steps.get(at)) for at, cell in enumerate(cells)]


def to_error(value: float | None, error: float | None, rounding: str = ROUND_HALF_EVEN) -> str:
    """`value`, down to the second significant digit of `error`."""
    if value is None or error is None or not (math.isfinite(value) and 0 < error < math.inf):
        return resolved(value, 0 if error == 0 else None, 10)
    exact = Decimal(repr(float(value)))
    place = max(
        Decimal(f"{error:.{ERROR_DIGITS - 1}e}").adjusted() - ERROR_DIGITS + 1,
        exact.adjusted() - FLOAT_DIGITS,
    )
    rounded = _EXACT.plus(exact.quantize(Decimal(1).scaleb(place), rounding, _EXACT))
    size = max(rounded.adjusted(), place + ERROR_DIGITS - 1)
    if -6 < size < 12 and place < 4:
        return f"{rounded:f}"
    return f"{rounded:e}".replace("e+", "e") if rounded else "0"


def plus_minus(value: float | None, error: float | None) -> str:
    if error is None or math.isnan(error):
        return number(value)
    return f"{to_error(value, error)} ± {to_error(error, error)}"


def interval_ends(estimate: Estimate) -> tuple[str, str]:
    """Rounded outwards, so that a bound stays a bound."""
    width = estimate.half_width
    return to_error(estimate.low, width, ROUND_FLOOR), to_error(estimate.high, width, ROUND_CEILING)


def reach(estimate: Estimate) -> float:
    """From the value to the further end of its interval. NaN without one."""
    if estimate.low is None or estimate.high is None:
        return math.nan
    return max(estimate.value - estimate.low, estimate.high - estimate.value)


def is_centred(estimate: Estimate) -> bool:
    """Whether its interval is near enough to symmetric to be given by a ± alone."""
    return reach(estimate) <= 1.25 * (estimate.half_width or 0.0) < math.inf


def _reach_text(estimate: Estimate, value: str) -> str:
    error = reach(estimate)
    if estimate.guaranteed and math.isfinite(estimate.value) and 0 < error < math.inf:
        # A bound must still hold once both numbers are rounded.
        return to_error(error + abs(float(value) - estimate.value), error, ROUND_CEILING)
    return to_error(error, error)


def rounded(estimate: Estimate) -> Rounded:
    width = estimate.half_width
    reference = "" if estimate.reference is None else number(estimate.reference, 10)
    if width is None:
        value = resolved(estimate.value, estimate.scale, 10 if estimate.trusted else 4)
        return Rounded(value, MISSING, MISSING, reference)
    if estimate.reference is not None and 0 < width < 1e-8 * abs(estimate.reference):
        reference = to_error(estimate.reference, width)
    ends = interval_ends(estimate)
    # The digits follow the ±, unless the interval is so lopsided that this would hide its nearer end.
    value = to_error(estimate.value, reach(estimate) if is_centred(estimate) else width)
    return Rounded(value, _reach_text(estimate, value), f"[{ends[0]}, {ends[1]}]", reference)


def estimate_header(estimates: list[Estimate]) -> list[str]:
    kinds = {"Guaranteed bound" if e.guaranteed else "95% interval" for e in estimates if e.low is not None}
    header = ["Estimate", "Value", "±", kinds.pop() if len(kinds) == 1 else "Interval"]
    header += ["Reference", "Error"] * any(e.reference is not None for e in estimates)
    return header + [UNIT] * any(e.unit for e in estimates)


def under(header: Sequence[str], cells: Sequence[Any], estimate: Estimate) -> list[Any]:
    """Of an estimate's cells, those that the header has, and its unit."""
    has_units = header[-1] == UNIT
    return [*cells[: len(header) - has_units], *[estimate.unit] * has_units]


def labelled(name: str, unit: str | None) -> str:
    """For an axis or a column."""
    return f"{name} ({unit})" if unit else name


def with_unit(figures: str, unit: str | None) -> str:
    return f"{figures} {unit}" if unit else figures


def estimate_row(estimate: Estimate) -> list[str]:
    value, plus_minus, interval, reference = rounded(estimate)
    error = (
        ""
        if estimate.reference is None
        else f"{estimate.value - estimate.reference:.2g}".replace("nan", MISSING)
    )
    return [
        estimate.name,
        value,
        plus_minus,
        interval + " (unreliable)" * (not estimate.trusted),
        reference,
        error,
    ]


def estimate_rows(estimates: list[Estimate]) -> tuple[list[str], list[list[str]]]:
    """The header and the cells of the results table."""
    header = estimate_header(estimates)
    return header, [under(header, estimate_row(estimate), estimate) for estimate in estimates]


def count(value: float) -> str:
    """A rate or a large count in a few characters, such as 1.25 M."""
    for size, prefix in ((1e12, " T"), (1e9, " G"), (1e6, " M"), (1e3, " k")):
        if value >= size * 0.9995:
            return f"{value / size:.3g}{prefix}"
    return f"{value:.3g}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    if seconds < 60:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
