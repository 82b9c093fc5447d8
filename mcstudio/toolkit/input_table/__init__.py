"""A table with a row for each input, from a file or a paste."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcstudio.core.errors import InputError
from mcstudio.files import tables
from mcstudio.files.reading import locate
from mcstudio.files.tables.options import Options
from mcstudio.formula import Distribution
from mcstudio.toolkit.input_table.choices import Choice as Choice
from mcstudio.toolkit.input_table.choices import UnsettledError as UnsettledError
from mcstudio.toolkit.input_table.headings import WORDS, Heading, headings_of, is_header
from mcstudio.toolkit.input_table.statement import family_named, statement

if TYPE_CHECKING:
    from mcstudio.files.tables.grid import Grid
    from mcstudio.toolkit.input_table.rows import Row

MOST_ROWS = 5000
MOST_LISTED = 6
THREE_POINT = ("pert", "triangular")
TOTAL = "total = sum(inputs)"
_KEYS = ("file", "text", "sheet", "three_point", "totals", "hidden")


class NoHeadingsError(InputError):
    """It may be a table of something else, such as readings."""


class InputTable(dict[str, Any]):
    """Inputs by name, as a study has them, with notes on how they were read."""

    def __init__(self, inputs: Mapping[str, Any], notes: Sequence[str] = (), formula: str = TOTAL) -> None:
        super().__init__(inputs)
        self.notes = tuple(notes)
        #: What the table implies: its sum, with any sensitivity coefficients and markups.
        self.formula = formula


def read_inputs(
    source: Path | str, sheet: str | None = None, *, three_point: str = "pert", **options: Any
) -> InputTable:
    """From a file if `source` is a `Path`, and otherwise from the text itself. `options` are the reader's."""
    chosen = Options(**options)
    if (family := family_named(str(three_point))) not in THREE_POINT:
        raise InputError(f"""'three_point' must be "pert" or "triangular", not {three_point!r}.""")
    grids = tables.word_grids(source, sheet, chosen)
    try:
        return _inputs(*_header(grids), family, chosen)
    except InputError as error:
        place = f"{source.name}: " if isinstance(source, Path) else ""
        if isinstance(error, UnsettledError):
            raise UnsettledError(place + error.question, *error.choices) from None
        raise type(error)(place + error.message) from None


def tabled_inputs(value: Any, folder: Path) -> Any:
    """A study's `inputs`, read if they are a path, a table's text, or `{ file = ... }` with options."""
    if isinstance(value, str | Path):
        value = {"text" if "\n" in str(value).strip() else "file": value}
    if not isinstance(value, Mapping) or not set(value) <= set(_KEYS):
        return value
    options = dict(value)
    file, text = options.pop("file", ""), options.pop("text", "")
    # An input may itself be called file or text.
    if isinstance(file, str | Path) and re.search(r"\.[a-zA-Z]+$", str(file)):
        return read_inputs(locate(file, folder), **options)
    return read_inputs(text, **options) if isinstance(text, str) and "\n" in text.strip() else value


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = f" and {len(names) - MOST_LISTED + 1:,} more"
    return ", ".join(names) if len(names) <= MOST_LISTED else ", ".join(names[: MOST_LISTED - 1]) + rest


def _header(grids: Sequence["Grid"]) -> tuple["Grid", int]:
    """The grid and the row in which most headings are known."""
    found = [
        (sum(bool(each.role) for each in headings), grid, at)
        for grid in grids
        for at, row in enumerate(grid.head[:50])
        if is_header(headings := headings_of(row[:100]))
    ]
    if not found:
        raise NoHeadingsError(
            "No row of headings was found. A table of inputs has one such as Item, Min, Most likely, Max; "
            "or Name, Value, Standard uncertainty; or Name, Distribution."
        )
    return max(found, key=lambda each: each[0])[1:]


def _lines(grid: "Grid", top: int) -> dict[int, list[str]]:
    """The rows below the headings that hold anything, by number, all of one width."""
    if len(grid.head) + sum(block.height for block in grid.rest) > MOST_ROWS:
        raise InputError(f"There are more than {MOST_ROWS:,} rows, which is too many for a table of inputs.")
    rest = (row for block in grid.rest for row in block.cells.reshape((-1, block.width)).to_list())
    lines = [
        [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in row] for row in (*grid.head, *rest)
    ]
    width, last = max(map(len, lines)), max(at for at, text in enumerate(lines[top]) if text)
    lines = [line + [""] * (width - len(line)) for line in lines]
    kept = {at + 1: line for at, line in enumerate(lines) if at > top and any(line) and line != lines[top]}
    for number, line in kept.items():
        if grid.separator in ",;" and any(line[last + 1 :]) and re.search(r"\d", "".join(line[1:])):
            advice = f"Put quotes around a cell that has '{grid.separator}' in it."
            raise InputError(f"Row {number} has more cells than there are headings. {advice}")
    if not kept:
        raise InputError("There are no rows below the headings.")
    return kept


def _check(headings: Sequence[Heading]) -> None:
    from mcstudio.toolkit.input_table.rows import RATIOS

    seen: dict[str, Heading] = {}
    for each in headings:
        if each.role and seen.setdefault(each.role, each) is not each:
            raise InputError(
                f"The columns '{seen[each.role].text}' and '{each.text}' mean the same. Keep one."
            )
    if "k" in seen and "U" not in seen and "sd" in seen and seen["sd"].text == "u":
        raise InputError(
            "Beside k, 'u' is unclear. Head it U if it is expanded, or else Standard uncertainty."
        )
    amounts = [each for role, each in seen.items() if role not in (*WORDS, *RATIOS)]
    measures = {
        each.aside: each.text for each in amounts if each.aside not in ("", "%") and "=" not in each.aside
    }
    if len(measures) > 1:
        raise InputError(f"The columns {listed(measures.values())} are in different units. Use one for all.")


def _inputs(grid: "Grid", top: int, three_point: str, options: Options) -> InputTable:
    from mcstudio.toolkit.input_table import rows as reading

    lines = _lines(grid, top)
    width = len(next(iter(lines.values())))
    headings = reading.with_one_name(headings_of((grid.head[top] + [""] * width)[:width]), [*lines.values()])
    _check(headings)
    rows = reading.rows_of(lines, headings, grid.separator)
    filled = [row for row in rows if row.cells or "distribution" in row.words]
    items, totals = reading.without_totals(filled, options.totals)
    inputs: dict[str, Any] = {}
    assumed: dict[str, list[str]] = {}
    unused: dict[str, list[str]] = {}
    for row in items:
        if not row.name or row.name in inputs:
            raise row.error("An earlier row has this name too." if row.name else "It has no name.")
        inputs[row.name], family, left = _input(row, reading.numbers_of(row, headings), three_point)
        assumed.setdefault(family, []).append(row.name)
        for each in headings:
            if each.role in left:
                unused.setdefault(each.text, []).append(row.name)
    if not inputs:
        raise InputError("No row below the headings has numbers or a distribution.")

    def which(names: Sequence[str]) -> str:
        return "every row" if len(names) == len(inputs) > 1 else listed(names)

    notes = [f"{_TAKEN[family]} was taken for {which(names)}." for family, names in assumed.items() if family]
    if three_point in assumed:
        notes[-1] += " A Distribution column can name another, such as triangular or PERT."
    ignored = (
        each.text or f"column {at + 1 + grid.margin}"
        for at, each in enumerate(headings)
        if not each.role and any(line[at] for line in lines.values())
    )
    left_out = {
        "Columns that were not used": list(ignored),
        "Left out as totals": [f"row {row.number} ({row.name or 'no name'})" for row in totals],
        "Left out for having no numbers": [row.name for row in rows if row.name and row not in filled],
    }
    notes += [f"{reason}: {listed(names)}." for reason, names in left_out.items() if names]
    notes += [f"'{heading}' was not used for {which(names)}." for heading, names in unused.items()]
    return InputTable(inputs, [*notes, *grid.warnings, *grid.notes])


_TAKEN = {
    "pert": "A PERT distribution",
    "triangular": "A triangular distribution",
    "normal": "A normal distribution",
    "uniform": "A uniform distribution",
    "constant": "A constant",
}


def _input(row: "Row", numbers: dict[str, str], three_point: str) -> tuple[Any, str, set[str]]:
    """The input as a study has it, the family if it was assumed, and the roles of the cells left unused."""
    details: dict[str, Any] = {key: row.words[key] for key in ("description", "unit") if key in row.words}
    named, kind, left = row.words.get("distribution", ""), row.words.get("type", ""), set(numbers)
    if found := re.fullmatch(r"(?:type )?([ab])", kind.lower()):
        details["type"] = found[1].upper()
    elif kind and not named and _is_family(kind):
        named = kind
    elif kind:
        left.add("type")
    try:
        text, family, used = statement(named, numbers, three_point)
        if text != named and row.cells.keys() <= row.values.keys() and not re.search(r"\(.*\d", named):
            Distribution.parse(text)
    except InputError as error:
        raise row.error(error.message.partition(" See character")[0]) from None
    if "df" in numbers and "df" not in used:
        details["df"] = row.values["df"]
    return {"distribution": text, **details} if details else text, family, left - used - {"df"}


def _is_family(text: str) -> bool:
    try:
        return bool(family_named(text))
    except InputError:
        return False
