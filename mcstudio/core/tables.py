"""Matrices and data tables."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.cells import MISSING, cell_name, column_names, not_a_number, number_in
from mcstudio.core.errors import InputError, suggestion
from mcstudio.core.records import Record

MAX_SIZE = 1000


class Choice(NamedTuple):
    """Cells of a source that may or may not be data. `key` is the reader's option for them."""

    key: str
    label: str
    kept: bool


class Matrix(Record, stored_as="matrix"):
    """Finite numbers in two dimensions. `notes` say what the reader did."""

    values: Array
    row_labels: tuple[str, ...] = ()
    column_labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    #: As for a `DataTable`.
    warnings: tuple[str, ...] = ()
    choices: tuple[Choice, ...] = ()
    reread: Callable[..., "Matrix"] | None = None

    unstored = ("choices", "reread")

    def cell_name(self, row: int, column: int) -> str:
        """A zero-based cell as a message names it."""
        return cell_name(row, column, self.row_labels, self.column_labels)

    def transposed(self) -> "Matrix":
        values = np.ascontiguousarray(self.values.T)
        return self.replace(values=values, row_labels=self.column_labels, column_labels=self.row_labels)


class DataTable(Record, stored_as="data_table"):
    """Named columns: float64 with NaN for gaps, or object arrays of text."""

    names: tuple[str, ...]
    columns: tuple[NDArray[Any], ...]
    row_labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    #: A name, a zero-based row and a message for each column of numbers that has an unreadable
    #: cell. Such a column is held as text, and is an error only for whoever asks for it.
    faults: tuple[tuple[str, int, str], ...] = ()
    #: The reader's guesses that could change a result. Every report on this table repeats them.
    warnings: tuple[str, ...] = ()
    #: What could be read another way, and the reader again, to be called as `reread(totals="keep")`.
    choices: tuple[Choice, ...] = ()
    reread: Callable[..., "DataTable"] | None = None

    unstored = ("choices", "reread")

    @property
    def row_count(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def numeric_names(self) -> tuple[str, ...]:
        """Includes columns with a fault, so that taking them all never leaves one out unnoticed."""
        faulty = {name for name, _, _ in self.faults}
        named = zip(self.names, self.columns, strict=True)
        return tuple(name for name, column in named if column.dtype.kind == "f" or name in faulty)

    def column(self, name: str | None = None) -> Array:
        """A column's numbers, with NaN for gaps. None stands for the only numeric column."""
        numeric = self.numeric_names
        if name is None:
            if len(numeric) != 1:
                raise InputError(f"The data has {len(numeric)} columns of numbers. {suggestion('', numeric)}")
            name = numeric[0]
        if name not in self.names:
            alike = [known for known in self.names if known.casefold() == name.casefold()]
            if len(alike) != 1:
                raise InputError(f"The data has no column '{name}'. {suggestion(name, numeric)}")
            name = alike[0]
        if name not in numeric:
            raise InputError(f"The column '{name}' holds text, not numbers. {suggestion('', numeric)}")
        for faulty, row, message in self.faults:
            if faulty == name:
                raise InputError(message, cell=(row, self.names.index(name)))
        return self.columns[self.names.index(name)]

    def usable(self) -> "DataTable":
        """This table, if at least one column gives numbers."""
        if self.row_count == 0:
            raise InputError("The data has no rows.")
        if not any(column.dtype.kind == "f" for column in self.columns):
            if self.faults:
                self.column(self.faults[0][0])
            raise InputError("The data has no column of numbers.")
        return self


def check_size(rows: int, columns: int) -> None:
    if min(rows, columns) > MAX_SIZE:
        raise InputError(f"The matrix is {rows:,} x {columns:,}; the limit is {MAX_SIZE:,} x {MAX_SIZE:,}.")


def check_finite(matrix: Matrix) -> Matrix:
    finite = np.isfinite(matrix.values)
    if not finite.all():
        row, column = (int(index) for index in np.argwhere(~finite)[0])
        message = not_a_number(matrix.cell_name(row, column), str(matrix.values[row, column]))
        raise InputError(message, cell=(row, column))
    return matrix


def table_of(names: Sequence[Any], columns: Sequence[Any]) -> DataTable:
    """A table from lists or arrays of numbers, numeric text and other text."""
    unique = column_names([str(name) for name in names])
    arrays, faults = [], []
    for index, (name, cells) in enumerate(zip(unique, columns, strict=True)):
        if not is_list(cells):
            raise InputError(f"The column '{name}' must be a list of values.")
        if len(cells) != len(columns[0]):
            counts = f"{len(cells)} values, but '{unique[0]}' has {len(columns[0])}"
            raise InputError(f"The column '{name}' has {counts}.")
        array, bad_row = _data_column(with_gaps(cells))
        arrays.append(array)
        if bad_row is not None:
            place = cell_name(bad_row, index, (), unique)
            faults.append((name, bad_row, not_a_number(place, str(cells[bad_row]))))
    return DataTable(unique, tuple(arrays), faults=tuple(faults))


def _data_column(cells: Any) -> tuple[NDArray[Any], int | None]:
    """The column, and the row of the first stray cell if most of it is numbers."""
    if isinstance(cells, np.ndarray) and cells.ndim == 1 and cells.dtype.kind in "fiub":
        values = cells.astype(float)
    else:
        values = np.array([number_in(cell) for cell in cells], dtype=float)
    unread = np.flatnonzero(~np.isfinite(values)).tolist()
    bad = [row for row in unread if cells[row] is not None and str(cells[row]).strip().lower() not in MISSING]
    if not bad:
        return values, None
    text = np.array(["" if cell is None else str(cell) for cell in cells], dtype=object)
    return text, bad[0] if len(values) - len(unread) >= len(bad) else None


def with_gaps(cells: Any) -> Any:
    """A masked array as a plain one, with NaN or None for its masked cells. Anything else as it is."""
    if not hasattr(cells, "mask") or not isinstance(cells, np.ma.MaskedArray):  # np.ma loads on first use.
        return cells
    if cells.dtype.kind in "fiub":
        return np.where(np.ma.getmaskarray(cells), np.nan, np.asarray(cells, dtype=float))
    return np.array(cells.tolist(), dtype=object)


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)
