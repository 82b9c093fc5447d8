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
from mcstudio.toolkit.input_table.choices import Choice as Choice
from mcstudio.toolkit.input_table.choices import Decisions
from mcstudio.toolkit.input_table.choices import UnsettledError as UnsettledError
from mcstudio.toolkit.input_table.columns import columns_of
from mcstudio.toolkit.input_table.headings import headings_of, is_header
from mcstudio.toolkit.input_table.implied import TOTAL as TOTAL
from mcstudio.toolkit.input_table.statement import family_named

if TYPE_CHECKING:
    from mcstudio.files.tables.grid import Grid

MOST_ROWS = 5000
MOST_LISTED = 6
THREE_POINT = ("pert", "triangular")
_DECISIONS = ("ignore", "headings", "amounts")
_KEYS = ("file", "text", "sheet", "three_point", "totals", "hidden", *_DECISIONS)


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
    decisions = Decisions(**{key: options.pop(key) for key in _DECISIONS if key in options})
    chosen = Options(**options)
    if (family := family_named(str(three_point))) not in THREE_POINT:
        raise InputError(f"""'three_point' must be "pert" or "triangular", not {three_point!r}.""")
    grids = tables.word_grids(source, sheet, chosen)
    try:
        return _inputs(*_header(grids), family, chosen, decisions)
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


def _inputs(grid: "Grid", top: int, three_point: str, options: Options, chosen: Decisions) -> InputTable:
    from mcstudio.toolkit.input_table.items import Items
    from mcstudio.toolkit.input_table.rows import rows_of

    lines = _lines(grid, top)
    width = len(next(iter(lines.values())))
    headings = columns_of((grid.head[top] + [""] * width)[:width], [*lines.values()], grid.margin, chosen)
    items = Items(headings, rows_of(lines, headings, grid.separator), three_point, options.totals, chosen)
    ignored = [
        each.text
        for at, each in enumerate(headings)
        if each.role in ("", "id") and any(line[at] for line in lines.values())
    ]
    notes = [*items.notes(), *[f"Columns that were not used: {listed(ignored)}."] * bool(ignored)]
    return InputTable(items.inputs, [*notes, *grid.warnings, *grid.notes], items.formula)
