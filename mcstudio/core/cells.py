"""Single cells: how they are read, and how messages name them."""

import math
import numbers
import re
from collections.abc import Sequence
from typing import Any

#: What statistics packages, spreadsheets and people write for a gap, in lower case.
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "-nan", "null", "none", "missing", "\\n"}
    | {"-", "--", "–", "—", "−", ".", "?"}
)
MINUS_SIGNS = "−–—‐‑‒﹣－"

_PLAIN_SPELLING = str.maketrans({"D": "e", "d": "e", "_": "?", ",": "."} | dict.fromkeys(MINUS_SIGNS, "-"))
_COMMA_OR_THOUSANDS = re.compile(r"\W?[1-9]\d{0,2},\d{3}")


def number_in(cell: Any) -> float:
    """The number that a typed cell holds, or NaN."""
    try:
        if isinstance(cell, str):
            return math.nan if is_ambiguous(cell) else float(cell.translate(_PLAIN_SPELLING))
        return float(cell) if type(cell) is float or isinstance(cell, numbers.Real) else math.nan
    except (ValueError, OverflowError):
        return math.nan


def is_ambiguous(text: str) -> bool:
    return "," in text and _COMMA_OR_THOUSANDS.fullmatch(text.strip()) is not None


def quoted(text: str) -> str:
    return f"'{text}'" if len(text) <= 40 else f"'{text[:40]}…'"


def cell_name(
    row: int, column: int, row_labels: Sequence[str] = (), column_labels: Sequence[str] = ()
) -> str:
    """Such as "row 2 ('cyl'), column 3 ('disp')", from zero-based positions."""
    return ", ".join(
        f"{noun} {index + 1}" + (f" ({quoted(labels[index])})" if labels and labels[index] else "")
        for noun, index, labels in (("row", row, row_labels), ("column", column, column_labels))
    )


def not_a_number(place: str, text: str) -> str:
    """The message for a cell that should hold a finite number."""
    if not text.strip():
        return f"The cell at {place} is blank."
    if is_ambiguous(text):
        return unclear_mark(place, text.strip())
    return f"The cell at {place} is {quoted(text)}, which is not a finite number."


def unclear_mark(place: str, text: str) -> str:
    whole = text.replace(",", "").replace(".", "")
    return (
        f"The cell at {place} is ambiguous: {quoted(text)} may have a decimal mark or a thousands "
        f"separator. Write {text.replace(',', '.')}0 or {whole}."
    )


def column_names(given: Sequence[str], places: Sequence[int] = ()) -> tuple[str, ...]:
    """The names with blanks filled in and repeats numbered, so that each column can be asked for.

    `places` are the columns' zero-based positions in their source, where some were left out.
    """
    names: dict[str, None] = {}
    for index, name in zip(places or range(len(given)), given, strict=True):
        unique = name or f"column {index + 1}"
        while unique in names:
            unique = f"{unique} ({index + 1})"
        names[unique] = None
    return tuple(names)
