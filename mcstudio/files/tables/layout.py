"""Tells titles, the header, row labels and footnotes from the numbers."""

import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.cells import cell_name, not_a_number, quoted, unclear_mark
from mcstudio.core.errors import InputError
from mcstudio.core.tables import Choice
from mcstudio.files.tables.delimited import COMMENT
from mcstudio.files.tables.grid import SHEET, SPACES, Block, Grid, Row
from mcstudio.files.tables.numbers import BLANK, GAP, NUMBER, TEXT, UNCLEAR, Cells, Mask, read_cells

Indices = NDArray[np.intp]

_RULE = re.compile(r"(?=.*[-=]{3})[-=:_+| ]+")
_BROKEN_NUMBER = re.compile(r"[<>~≈≤≥( ]*[-+.]?\d[^a-zA-Z]*[a-zA-Z]?|#[A-Z/0]+[!?]")


@dataclass
class Body:
    """A choice of rows and columns from the cells, narrowed as labels and the like are recognised."""

    grid: Grid
    cells: Cells
    #: The source row of the first row of `cells`.
    offset: int
    rows: Indices
    columns: Indices
    notes: list[str]
    warnings: list[str]
    choices: list[Choice]
    #: One for each of `columns` and `rows`, or none.
    names: list[str] = field(default_factory=list)
    labels: tuple[str, ...] = ()
    #: A row that looked like a header but is too short for the body.
    short_header: Row = field(default_factory=list)
    #: The header fits only if the first column of numbers is row names.
    unsure_of_header: bool = False

    @property
    def values(self) -> Array:
        return np.asarray(self.cells.values[np.ix_(self.rows, self.columns)])

    @property
    def kinds(self) -> NDArray[np.uint8]:
        return np.asarray(self.cells.kinds[np.ix_(self.rows, self.columns)])

    def column_values(self, column: int) -> Array:
        return np.asarray(self.cells.values[self.rows, self.columns[column]])

    def column_kinds(self, column: int) -> NDArray[np.uint8]:
        return np.asarray(self.cells.kinds[self.rows, self.columns[column]])

    def column_text(self, column: int) -> pl.Series:
        return self.cells.text.gather(self.rows * self.cells.kinds.shape[1] + self.columns[column])

    def row_text(self, row: int) -> list[str]:
        return self.cells.text.gather(self.rows[row] * self.cells.kinds.shape[1] + self.columns).to_list()

    def line(self, row: int) -> str:
        if not self.grid.keeps_lines:
            return f"row {row + 1}"
        noun = "sheet row" if self.grid.separator == SHEET else "line"
        return f"{noun} {self.offset + self.rows[row] + 1}"

    def places(self) -> list[int]:
        """Each column's zero-based position, as someone who looks at the source would count."""
        # The bar that opens each line of a Markdown table sets off no column.
        framed = self.grid.separator == "|" and bool((self.cells.kinds[self.rows, 0] == BLANK).all())
        return [int(place) for place in self.columns + self.grid.margin - (framed and self.columns[0] > 0)]

    def complaint(self, row: int, column: int, number: int | None = None) -> str:
        """Why this cell cannot be used as a number. `number` is the position by which to name its column."""
        number = column if number is None else number
        place = cell_name(
            row, number, self.labels, [""] * (number - column) + self.names if self.names else ()
        )
        if self.grid.keeps_lines and self.offset + self.rows[row] != row:
            place += f" on {self.line(row)}"
        unclear = self.cells.kinds[self.rows[row], self.columns[column]] == UNCLEAR
        return (unclear_mark if unclear else not_a_number)(place, self.row_text(row)[column])

    def take_first_row_as_names(self) -> None:
        self.names, self.rows = self.row_text(0), self.rows[1:]

    def take_first_column_as_labels(self) -> None:
        self.labels = tuple(self.column_text(0).to_list())
        self.columns, self.names = self.columns[1:], self.names[1:]


def counts_up(values: Array, starts: tuple[int, ...] = (0, 1)) -> bool:
    """Whether these are the default labels of pandas or R."""
    return len(values) > 0 and values[0] in starts and bool((np.diff(values) == 1).all())


def increasing_integers(values: Array) -> bool:
    return bool(np.isfinite(values).all() and (values % 1 == 0).all() and (np.diff(values) > 0).all())


def find_body(grid: Grid) -> Body:
    head = [_trimmed(row) for row in grid.head]
    start, header = (0, None) if grid.bare else _top(head, grid)
    cells = read_cells(Block.stacked([Block.of(head[start:]), *grid.rest]), grid.separator)
    rows = np.arange(len(cells.kinds)) if grid.bare else _data_rows(cells)
    if not grid.keeps_hidden:
        rows = rows[~np.isin(rows + start, grid.hidden_rows)]
    if not len(rows):
        raise InputError("There are no numbers.")
    body = Body(
        grid, cells, start, rows, np.arange(0), [*grid.notes, *cells.notes], [*grid.warnings], [*grid.choices]
    )
    if grid.bare:
        body.columns = np.arange(cells.kinds.shape[1])
        return body
    _drop_footer(body)
    filled = (cells.kinds[body.rows] != BLANK).any(axis=0)
    body.columns = np.flatnonzero(filled)
    named = header is not None and _name_columns(body, _without_comment_mark(head[header], grid))
    skipped = [row for index, row in enumerate(head[:start]) if row and not (named and index == header)]
    if skipped := [row for row in skipped if not _RULE.fullmatch("".join(row))]:
        count = "1 line" if len(skipped) == 1 else f"{len(skipped)} lines"
        body.notes.append(f"Skipped {count} above the numbers: {_shown(skipped[0])}.")
    return body


def _shown(row: Row) -> str:
    return quoted(" ".join(cell for cell in row if cell))


def _trimmed(row: Row) -> Row:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _without_comment_mark(row: Row, grid: Grid) -> Row:
    """NumPy's savetxt puts the header behind a #."""
    if row[0] == "#" and grid.separator == SPACES:
        return row[1:]
    return [row[0].removeprefix("# "), *row[1:]]


def _top(head: list[Row], grid: Grid) -> tuple[int, int | None]:
    """The first row of numbers, and the row above it that may be their header."""
    cells = read_cells(Block.of(head), grid.separator)
    numeric, text, filled = cells.numeric, cells.kinds == TEXT, (cells.kinds != BLANK).sum(axis=1)
    comment = np.array([bool(row and COMMENT.match(row[0])) for row in head], dtype=bool)
    with_numbers = numeric.any(axis=1) & ~comment
    if not with_numbers.any():
        raise InputError(_no_numbers(head))
    sample = np.flatnonzero(with_numbers)
    of_numbers = numeric[sample].sum(axis=0) >= np.maximum(text[sample].sum(axis=0), 1)
    if not of_numbers.any():
        of_numbers = numeric[sample].any(axis=0)
    usual = int(np.median(filled[sample[len(sample) // 2 :]]))
    numbers, words = numeric[:, of_numbers].sum(axis=1), text[:, of_numbers].sum(axis=1)
    gaps = (cells.kinds[:, of_numbers] == GAP).sum(axis=1)
    rule = np.array([bool(_RULE.fullmatch("".join(row))) for row in head], dtype=bool)
    # A bad cell must not turn the first row of numbers into a header.
    is_data = ((numbers + gaps > 0) & (words == 0)) | ((numbers >= np.maximum(words, 1)) & (filled >= usual))
    is_data |= numeric[:, 0] & (filled == usual)
    if of_numbers.sum() == 1:
        at = int(of_numbers.argmax())
        is_data |= [len(row) > at and bool(_BROKEN_NUMBER.fullmatch(row[at])) for row in head]
    is_data &= ~comment & ~rule
    is_header = (words > 0) & ~is_data & ~rule & (2 * filled >= usual)
    is_header &= (filled > 1) | (usual <= 2)
    # A first line such as "Results, 2024" stands apart from the table, and unlike its rows.
    title, *below = np.flatnonzero(filled)[:3]
    if len(below) == 2 and title + 1 < below[0] == below[1] - 1 and text[title, 0] and numeric[title].any():
        unlike = filled[title] != usual or not text[below[1], 0] or not (is_data & text[:, 0])[below[0]]
        if unlike and numeric[title].sum() == 1:
            is_data[title] = is_header[title] = False
    start = int(is_data.argmax()) if is_data.any() else int(sample[0])
    # Short lines such as "Year;2024" above a full header are part of the title.
    for index in range(start, min(start + 50, int(sample[-1]))):
        if is_data[index] and filled[index] >= usual:
            break
        if is_header[index] and not numbers[index] and filled[index] >= max(usual - 1, 2):
            start = index + 1 + int(is_data[index + 1 :].argmax())
            break
    above = np.flatnonzero(is_header[:start] & ~comment[:start]).tolist()
    above = above or np.flatnonzero(is_header[:start]).tolist()[-1:]
    if len(above) > 1 and above[-2] == above[-1] - 1 and _are_units(head[above[-1]], head[above[-2]]):
        return start, above[-2]
    if not above:
        return start, None
    # Rows that have a label but only blanks for numbers are data too.
    labelled = [row for row in range(above[-1] + 1, start) if head[row] and not (rule[row] or comment[row])]
    return labelled[0] if labelled and not words[labelled].any() else start, above[-1]


def _no_numbers(head: list[Row]) -> str:
    rows = [row for row in head if row]
    return f"There are no numbers; the text begins {_shown(rows[0])}." if rows else "There are no numbers."


def _are_units(row: Row, names: Row) -> bool:
    if len(names) < len(row) or not all(names[1:]) or len(set(names)) < len(names):
        return False
    cells = [cell for cell in row if cell]
    return (
        any(cell[0] in "([" for cell in cells)
        or len(set(cells)) < len(cells)
        or all(
            re.fullmatch(r"[kcmµμn]?(m|g|s|l|L|Pa|N|V|A|W|J|Hz|mol)([/^²³].*)?|°.|[%$€£-]", c) for c in cells
        )
    )


def _data_rows(cells: Cells) -> Indices:
    height, width = cells.kinds.shape
    kept: Mask = (cells.kinds != BLANK).any(axis=1)
    wordy = np.flatnonzero(cells.kinds[:, 0] == TEXT) if height else np.arange(0)
    first = cells.text.gather(wordy * width)
    kept[wordy[first.str.contains(r"^(#+|%+|//)(\s|$)|^[-=]{3,}$").to_numpy()]] = False
    return np.flatnonzero(kept)


def _drop_footer(body: Body) -> None:
    kinds, rows = body.cells.kinds, body.rows
    numeric = body.cells.numeric
    with_numbers = np.flatnonzero(numeric[rows].any(axis=1))
    if not len(with_numbers):
        raise InputError("There are no numbers.")
    last = int(with_numbers[-1])
    usual = kinds[rows[last]]
    width = (usual != BLANK).sum()
    for index in range(last + 1, len(rows)):
        row = kinds[rows[index]]
        apart = rows[index] > rows[index - 1] + 1
        count, first = (row != BLANK).sum(), int((row != BLANK).argmax())
        if body.grid.separator == SPACES:
            remark = count != width and GAP not in row
        else:
            text = body.cells.text[int(rows[index]) * len(row) + first]
            remark = count == 1 < width and (usual[first] != TEXT or ":" in text or text.count(" ") > 2)
        if TEXT in row and (apart or remark):
            body.notes.append(f"Skipped the text below the numbers, from {body.line(index)}.")
            body.rows = rows[:index]
            return


def _name_columns(body: Body, header: Row) -> bool:
    """False if the header does not fit, and so is a title."""
    span = int(body.columns[-1]) + 1
    one_short = len(header) == span - 1 > 0 and header[0] and body.columns[0] == 0
    if one_short and not (span == 2 and " " in header[0]) and _has_row_names(body):
        header = ["", *header]  # R writes no name above its row names.
        body.unsure_of_header = TEXT not in body.column_kinds(0)
    fits = len(header) == span if body.grid.separator == SPACES else len(header) > body.columns[0]
    if not fits or (len(header) == 1 and span > 1):
        return False
    if len(header) < span:
        body.short_header = header
    named = [index for index, name in enumerate(header) if name]
    width = max(len(header), span)
    if width > body.cells.kinds.shape[1]:
        body.cells = _widened(body, width)
    body.columns = np.union1d(body.columns, named).astype(np.intp)
    body.names = [" ".join(header[index].split()) if index < len(header) else "" for index in body.columns]
    return True


def _widened(body: Body, width: int) -> Cells:
    block = Block(body.cells.text, *body.cells.kinds.shape)
    return read_cells(Block.stacked([block, Block(block.cells.clear(), 0, width)]), body.grid.separator)


def _has_row_names(body: Body) -> bool:
    if 2 * (body.column_kinds(-1) != BLANK).sum() <= len(body.rows) != len(body.columns) - 1:
        return False  # The header is right and a few rows are too long. A triangle is no such case.
    if (body.column_kinds(0) == TEXT).any():
        return body.column_text(0).n_unique() == len(body.rows)
    return len(body.rows) > 1 and increasing_integers(body.column_values(0))


def is_label_column(body: Body) -> bool:
    kinds = body.column_kinds(0)
    return bool((kinds == TEXT).sum() > (kinds >= NUMBER).sum())
