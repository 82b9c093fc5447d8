"""A matrix or a data table from whatever was read."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mcstudio.core.cells import column_names, quoted
from mcstudio.core.errors import InputError
from mcstudio.core.tables import AnyMatrix, DataTable, Matrix, check_finite, check_size, table_of
from mcstudio.files.tables import layout
from mcstudio.files.tables.grid import SHEET, SPACES, Grid
from mcstudio.files.tables.layout import Body, counts_up, increasing_integers
from mcstudio.files.tables.numbers import BLANK, GAP, NUMBER, TEXT, UNCLEAR, Mask
from mcstudio.files.tables.options import Options
from mcstudio.files.tables.totals import settle_totals

_NUMBERED_HEADER = "The numbers in the first row were read as column names."


def as_matrix(source: Grid | AnyMatrix | DataTable, mirror: bool, large: bool, options: Options) -> AnyMatrix:
    if isinstance(source, Grid):
        return _matrix(layout.find_body(source), mirror, large, options)
    if isinstance(source, DataTable):
        values = np.column_stack([source.usable().column(name) for name in source.names])
        source = Matrix(values, source.row_labels, source.names, source.notes)
    if isinstance(source, Matrix):
        check_size(*source.shape, large=large)
    return check_finite(source)


def as_table(source: Grid | Matrix | DataTable, options: Options) -> DataTable:
    if isinstance(source, Matrix):
        return table_of([""] * source.values.shape[1], list(source.values.T)).replace(notes=source.notes)
    return _table(layout.find_body(source), options) if isinstance(source, Grid) else source


def _matrix(body: Body, mirror: bool, large: bool, options: Options) -> Matrix:
    if not body.grid.bare:
        _find_matrix_labels(body, options)
    check_size(len(body.rows), len(body.columns), large=large)
    values, kinds = body.values, body.kinds
    if len(values) == len(body.columns) > 1 and (kinds != NUMBER).any():
        values, kinds = _mirrored(body, values, kinds, mirror)
    if (kinds != NUMBER).any():
        row, column = (int(index) for index in np.argwhere(kinds != NUMBER)[0])
        lengths = (kinds != BLANK).sum(axis=1)
        message = body.complaint(row, column)
        if (kinds[row, column:] == BLANK).all() and lengths[row] < lengths.max():
            message += (
                f" That row has {lengths[row]} cells, and row {lengths.argmax() + 1} has {lengths.max()}."
            )
        raise InputError(message, cell=(row, column))
    names = tuple(body.names) if any(body.names) else ()
    return Matrix(
        np.ascontiguousarray(values),
        body.labels,
        names,
        tuple(body.notes),
        tuple(body.warnings),
        tuple(body.choices),
    )


def _find_matrix_labels(body: Body, options: Options) -> None:
    if body.short_header or (body.unsure_of_header and len(body.rows) == len(body.columns)):
        body.notes.append("Skipped the title above the numbers.")
        body.names = []
    if not body.names:
        _find_numbered_labels(body)
    if len(body.rows) >= len(body.columns):
        settle_totals(body, options.totals, observations=False)
    if len(body.columns) > 1 and _has_matrix_labels(body):
        body.take_first_column_as_labels()


def _has_matrix_labels(body: Body) -> bool:
    if layout.is_label_column(body):
        return True
    if body.names:
        if not body.names[0] or body.names[0] == "Unnamed: 0":
            return True
        if body.column_text(0).to_list() == body.names[1:]:
            return True
    height, width = len(body.rows), len(body.columns)
    index = body.column_values(0)
    return (width == height + 1 > 2 and counts_up(index) and bool(body.names)) or (
        height > 2 and width in (2, height + 1) and counts_up(index, (0,))
    )


def _find_numbered_labels(body: Body) -> None:
    """A header of numbers, as pandas writes by default, is known by its shape."""
    if len(body.rows) < 2 or len(body.columns) < 2 or _shift_short_header(body):
        return
    kinds, values = body.kinds, body.values
    height, width = values.shape
    top, side = values[0, 1:], values[1:, 0]
    if kinds[0, 0] in (BLANK, TEXT) and (kinds[0, 1:] != BLANK).all():
        # A symmetric matrix that lacks its first cell also has its first row down its side.
        mirrored = body.row_text(0)[1:] == body.column_text(0).to_list()[1:]
        whole = increasing_integers(top) and not (values[1:, 1:] % 1 == 0).all()
        ordered = width > 4 and bool((np.diff(top) > 0).all())
        default = counts_up(top) and counts_up(side) and (width > 2 or top[0] == 0)
        named = (kinds[1:, 0] == TEXT).all() and (
            kinds[0, 0] == BLANK or (height == width > 2 and increasing_integers(top))
        )
        found = default or named or (mirrored and (whole or ordered or TEXT in kinds[0, 1:]))
    else:
        found = height == width + 1 and counts_up(values[0])
    if found:
        labelled = kinds[0, 0] != NUMBER
        body.take_first_row_as_names()
        body.names[0] = "" if labelled else body.names[0]
        body.notes.append(_NUMBERED_HEADER)


def _shift_short_header(body: Body) -> bool:
    """Take a printed 0 1 2 that has lost its indent for the header that it is."""
    if body.grid.separator != SPACES or len(body.rows) < 3 or len(body.columns) < 3:
        return False
    top = body.cells.values[body.rows[0], body.columns]
    if not (np.isnan(top[-1]) and counts_up(top[:-1]) and counts_up(body.column_values(0)[1:])):
        return False
    body.take_first_row_as_names()
    body.names = ["", *body.names[:-1]]
    return True


def _mirrored(
    body: Body, values: NDArray[Any], kinds: NDArray[Any], allowed: bool
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The whole matrix if just one triangle is given; else as it was."""
    size = len(values)
    lower: Mask = np.tri(size, dtype=bool)
    # In the smallest matrix, one NaN or one short row is likelier to be a mistake than a triangle.
    given = kinds > (GAP if size > 2 else BLANK)
    for name, triangle, whole in (
        ("lower", lower, lower),
        ("upper", lower.T, lower.T),
        ("upper", lower[::-1] if size > 2 else lower, lower.T),  # Each row begins at the margin.
    ):
        if (given == triangle).all():
            if (kinds[triangle] != NUMBER).any():
                return values, np.where(triangle, kinds, NUMBER)
            if not allowed:
                row, column = (int(index) for index in np.argwhere(~whole)[0])
                raise InputError(
                    f"Only the {name} triangle is given, so row {row + 1}, column {column + 1} could be "
                    "zero or its mirror image. This matrix need not be symmetric: write out all of it.",
                    cell=(row, column),
                )
            full = np.empty((size, size))
            full[whole] = full.T[whole] = values[triangle]
            body.notes.append(f"The {name} triangle was mirrored to make a symmetric matrix.")
            return full, np.full_like(kinds, NUMBER)
    return values, kinds


def _table(body: Body, options: Options) -> DataTable:
    if not (body.names or body.grid.bare or _shift_short_header(body)):
        _find_numbered_names(body)
    _check_row_lengths(body)
    settle_totals(body, options.totals, observations=True)
    if len(body.columns) > 1 and body.names and body.names[0] in ("", "Unnamed: 0"):
        first = body.column_values(0)
        if layout.is_label_column(body) or (np.isfinite(first).all() and (first % 1 == 0).all()):
            body.take_first_column_as_labels()
    places = body.places()
    _name_every_column(body, places, options)
    kinds = body.kinds
    numbers, words = (kinds >= NUMBER).sum(axis=0), (kinds == TEXT).sum(axis=0)
    bad = kinds > GAP
    bad &= kinds != NUMBER
    columns: dict[str, NDArray[Any]] = {}
    faults = []
    has_bad = bad.sum(axis=0)
    for index, name in enumerate(body.names):
        if has_bad[index]:
            columns[name] = _text_column(body, index, numeric=numbers[index] >= words[index])
            if numbers[index] >= words[index]:
                row = int(bad[:, index].argmax())
                faults.append((name, row, body.complaint(row, index, places[index])))
        elif numbers[index]:
            columns[name] = body.column_values(index)
    remarks = {
        "Left out as empty": [name for name in body.names if name not in columns],
        "Read as text": [body.names[index] for index in np.flatnonzero(words > numbers)],
        "With gaps": [body.names[i] for i in np.flatnonzero((numbers > 0) & (numbers + words < len(kinds)))],
    }
    notes = [f"{remark}: {_listed(names)}." for remark, names in remarks.items() if names]
    notes += [message for _, _, message in faults[:5]]
    said = (*body.notes, *notes), tuple(faults), tuple(body.warnings), tuple(body.choices)
    return DataTable(tuple(columns), tuple(columns.values()), body.labels, *said)


def _name_every_column(body: Body, places: list[int], options: Options) -> None:
    if not body.names:
        body.notes.append("There is no header, so the columns have the numbers of their places.")
    given = body.names or [""] * len(places)
    body.names = list(column_names(given, places))
    if options.numbering == "compact":
        compact = column_names(given)
        pairs = zip(compact, body.names, places, strict=True)
        if moved := [f"{quoted(old)} is column {place + 1}" for old, new, place in pairs if old != new]:
            body.warnings.append(
                "Empty columns and row labels are not counted, as in a study of format 1. "
                f"In the file, {', '.join(moved[:8])}{', …' * (len(moved) > 8)}."
            )
        body.names = list(compact)


def _listed(names: list[str]) -> str:
    return ", ".join(map(quoted, names[:8])) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def _text_column(body: Body, index: int, *, numeric: bool) -> NDArray[Any]:
    text = body.column_text(index)
    if numeric:  # Spelled plainly, so that a saved copy is again known for numbers with a fault.
        text = (
            pl.Series(body.column_values(index))
            .cast(pl.String)
            .zip_with(pl.Series(body.column_kinds(index) == NUMBER), text)
        )
        unclear = np.flatnonzero(body.column_kinds(index) == UNCLEAR)
        text = text.scatter(unclear, text.gather(unclear) + " (?)")
    return text.to_numpy()


def _find_numbered_names(body: Body) -> None:
    """Names such as 0, 1, 2 or years look like one more row of data."""
    if len(body.rows) < 2:
        return
    kinds = body.cells.kinds[body.rows[:200]][:, body.columns]
    values = body.cells.values[body.rows[:200]][:, body.columns]
    numbered = kinds[0] == NUMBER
    top, below = values[0, numbered], values[1:, numbered]
    if not len(top) or (kinds[0, 1:] <= GAP).any() or not increasing_integers(top):
        return
    indexed = kinds[0, 0] == BLANK and (counts_up(values[1:, 0]) or (kinds[1:, 0] == TEXT).all())
    are_years = [(part >= 1800) & (part <= 2200) for part in (top, below)]
    years = len(top) > 1 and are_years[0].all() and are_years[1].mean() < 0.1
    default = body.row_text(0) == [str(index) for index in range(len(body.columns))]
    # pandas writes every float with a point, so its header stands out from them.
    floats = all(
        "." in cell or "," in cell or not cell
        for row in range(1, min(len(kinds), 20))
        for cell in body.row_text(row)
    )
    headed = kinds[0, 0] == TEXT and len(top) > 1 and (kinds[1:, 0] == NUMBER).all()
    if indexed or years or headed or (default and floats and len(top) > 1):
        body.take_first_row_as_names()
        body.notes.append(_NUMBERED_HEADER)
    elif default and (len(top) > 2 or (floats and len(kinds) > 3)):
        raise InputError(
            f"The first row, on {body.line(0)}, is ambiguous: it may be data, or the column numbers that "
            "pandas writes. Put names in its place if it is a header, or above it if it is data.",
            cell=(0, 0),
        )


def _check_row_lengths(body: Body) -> None:
    """A cell too many or too few shifts its neighbours into the wrong columns."""
    if body.grid.separator == SHEET:
        return
    filled = body.kinds != BLANK
    lengths = filled.shape[1] - filled[:, ::-1].argmax(axis=1)
    usual = sum(index < len(body.short_header) for index in body.columns) if body.short_header else None
    if usual is None:
        usual = len(body.names) or int(np.bincount(lengths).argmax())
    uneven = lengths != usual if body.grid.separator == SPACES else lengths > usual
    if uneven.any():
        row = int(uneven.argmax())
        others = "the header has" if body.names else "most have"
        raise InputError(
            f"The row on {body.line(row)} has {lengths[row]} cells, but {others} {usual}. "
            "Put quotes around a cell that holds the separator, and write NA for a gap.",
            cell=(row, int(min(lengths[row], usual))),
        )
