"""The rows under the headings of a table of inputs: their names, their numbers, and which are totals."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.core.errors import InputError
from mcstudio.files.tables.grid import SHEET, Block
from mcstudio.files.tables.numbers import BLANK, GAP, NUMBER, UNCLEAR, read_cells
from mcstudio.toolkit.input_table.choices import Choice, UnsettledError
from mcstudio.toolkit.input_table.headings import NAMING, WORDS, Heading

#: The numbers that are not in the input's unit.
RATIOS = ("probability", "k", "df", "shape")
SPREADS = ("sd", "U", "half_width")

_WITH_UNIT = re.compile(r"[-+−]?\d*\.?\d+([eE][-+]?\d+)? +(1/)?[^\W\d]\S*|[-+−]?\d*\.?\d+ *°[CF]?")
_ROOT = re.compile(r"(?:√|sqrt) ?\(?(\d+)\)?", re.IGNORECASE)
_INFINITE = re.compile(r"∞|inf(inite|inity)?", re.IGNORECASE)
_TOTAL = re.compile(r"\b((sub)?totals?|sum|summe|gesamt)\b", re.IGNORECASE)
_ONLY_TOTAL = re.compile(
    rf"\W*((grand|sub|project|overall)\W*)?{_TOTAL.pattern}( (project )?(costs?|estimate))?\W*"
    r"|(combined|expanded) (standard )?uncertainty.*",
    re.IGNORECASE,
)


class Row(NamedTuple):
    #: As in the file, from 1.
    number: int
    name: str
    #: The filled cells, by their columns' roles.
    words: dict[str, str]
    cells: dict[str, str]
    #: Of those cells that are plain numbers.
    values: dict[str, float]

    def error(self, message: str) -> InputError:
        return InputError(f"Row {self.number}{f' ({self.name})' if self.name else ''}: {message}")


def rows_of(lines: dict[int, list[str]], headings: Sequence[Heading], separator: str) -> list[Row]:
    """`headings` have different roles, of which one is "name"."""
    places = [at for at, each in enumerate(headings) if each.role and each.role not in WORDS]
    block = Block.of([[line[at] for at in places] or [""] for line in lines.values()])
    read, rows = read_cells(block, separator), []
    for (number, line), values, kinds in zip(lines.items(), read.values, read.kinds, strict=True):
        words = {
            each.role: text for each, text in zip(headings, line, strict=True) if text and each.role in WORDS
        }
        row = Row(number, words.pop("name", ""), words, {}, {})
        for at, value, kind in zip(places, values.tolist(), kinds, strict=False):
            role, text = headings[at].role, line[at]
            if kind == UNCLEAR and "," in text and (separator == "," or re.search("[$£¥]", text)):
                kind, value = NUMBER, round(value * 1000, 6)  # These never go with a decimal comma.
            elif "€" in text and separator != SHEET and abs(value) < 1000 and re.search(r"\.\d{3}\b", text):
                kind = UNCLEAR
            if kind not in (BLANK, GAP) and not (role == "df" and _INFINITE.fullmatch(text)):
                row.cells[role] = text
                if kind == NUMBER:
                    has_sign = text.endswith("%") or headings[at].aside != "%"
                    row.values[role] = value if has_sign else value / 100
                    row.cells[role] += "" if has_sign else "%"
                elif kind == UNCLEAR:
                    raise row.error(
                        f"'{text}' could have a decimal mark or thousands. Write it without groups."
                    )
        if not row.name:
            row = row._replace(name=next(filter(_TOTAL.search, line), ""))
        rows.append(row)
    return rows


def numbers_of(row: Row, headings: Sequence[Heading]) -> dict[str, str]:
    """The row's numbers as arguments, by role."""
    values = dict(row.values)
    amounts = [role for role in row.cells if role not in RATIOS]
    percents = [role for role in amounts if row.cells[role].endswith("%") and role in values]
    base = next(
        (values[role] for role in ("value", "mean", "mode") if role in values.keys() - percents), None
    )
    for role in percents:
        if len(percents) < len(amounts):
            if role not in SPREADS or base is None:
                raise row.error(
                    f"'{row.cells[role]}' is a percentage beside amounts. Give the amount itself."
                )
            values[role] *= abs(base)
        elif row.words.get("unit") in ("%", "percent"):
            values[role] *= 100
    if values.get("probability", 0) > 1:
        raise row.error(f"The probability is {row.cells['probability']}. Write it as 0.3 or 30%.")
    numbers = {}
    for heading in headings:
        if (role := heading.role) in values:
            short = f"{values[role]:.15g}"
            numbers[role] = short if role in percents or float(short) == values[role] else repr(values[role])
        elif role == "k" and (root := _ROOT.fullmatch(row.cells.get(role, ""))):
            numbers[role] = f"sqrt({root[1]})"
        elif role in row.cells:
            text = row.cells[role]
            if role in RATIOS or not _WITH_UNIT.fullmatch(text):
                raise row.error(f"'{text}', under '{heading.text}', is not a number.")
            numbers[role] = text
        if role == "U" and role in numbers and (k := re.search(r"k ?= ?(\d+\.?\d*)", heading.aside)):
            numbers.setdefault("k", k[1])
    return numbers


def without_totals(rows: Sequence[Row], totals: str | None) -> tuple[list[Row], list[Row]]:
    """The items and the totals. A row that could be either is refused, unless `totals` settles it."""
    items: list[Row] = []
    skipped: list[Row] = []
    start = 0
    for row in rows:
        amounts = {role: value for role, value in row.values.items() if role not in RATIOS and value}
        is_labelled = bool(_TOTAL.search(row.name))
        fewest = 1 if is_labelled else 2 if not row.name else 3
        may_sum = is_labelled or not row.name or row is rows[-1] or len(amounts) > 1
        adds_up = may_sum and any(
            len(above) >= fewest and _adds_up(above, amounts) for above in (items, items[start:])
        )
        is_total = bool(_ONLY_TOTAL.fullmatch(row.name)) or (adds_up and (is_labelled or not row.name))
        # "Total station hire" is an item, which shows in its being smaller than another.
        is_large = is_labelled and all(
            value >= each.values.get(role, 0) for role, value in amounts.items() for each in items[start:]
        )
        is_doubtful = not is_total and (adds_up or (is_large and bool(items)))
        if is_doubtful and totals is None:
            raise UnsettledError(
                row.error("This looks like a total of the rows above. Remove it, or call it Total.").message,
                Choice("It is a total", {"totals": "skip"}),
                Choice("It is an item", {"totals": "keep"}),
            )
        if is_total or (is_doubtful and totals == "skip"):
            skipped.append(row)
            start = len(items)
        else:
            items.append(row)
    return items, skipped


def _adds_up(above: Sequence[Row], amounts: dict[str, float]) -> bool:
    return bool(amounts) and all(
        math.isclose(sum(each.values.get(role, 0) for each in above), value, rel_tol=1e-4)
        for role, value in amounts.items()
    )


def with_one_name(headings: Sequence[Heading], lines: Sequence[Sequence[str]]) -> list[Heading]:
    """The best column of words names the rows, and the next best describes them."""

    def rank(at: int) -> tuple[bool, int]:
        filled = [line[at] for line in lines if line[at]]
        is_wordy = bool(filled) and np.mean([any(map(str.isalpha, text)) for text in filled]) >= 0.5
        return not is_wordy, NAMING.index(headings[at].role)

    naming = sorted((at for at, each in enumerate(headings) if each.role in NAMING), key=rank)
    if not naming or (rank(naming[0])[0] and headings[naming[0]].role == "quantity"):
        naming = [
            at for at, each in enumerate(headings) if not each.role and any(line[at] for line in lines)
        ][:1]
    if not naming:
        raise InputError("No column names the inputs. Head one Name or Item.")
    others = [at for at in naming[1:] if not rank(at)[0] and headings[at].role != "id"]
    others.sort(key=lambda at: headings[at].role != "description")
    roles = dict(zip([naming[0], *others], ("name", "description"), strict=False))
    return [
        each._replace(role=roles.get(at, "" if each.role in NAMING else each.role))
        for at, each in enumerate(headings)
    ]
