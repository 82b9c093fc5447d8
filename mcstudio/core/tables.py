"""Matrices and data tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeGuard, TypeVar

import numpy as np
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.cells import MISSING, cell_name, column_names, not_a_number, number_in
from mcstudio.core.errors import InputError, suggestion
from mcstudio.core.kernels import kernel
from mcstudio.core.memory import check_memory
from mcstudio.core.records import Record

#: Up to this many rows a matrix is always dense. Only a parameter for large matrices takes more.
MAX_SIZE = 1000
MAX_LARGE_SIZE = 10_000_000
MAX_ENTRIES = 200_000_000
COMPLEX = "The matrix is complex; only real matrices can be used."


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
    #: The description that made it, which a study holds in place of its numbers.
    preset: Mapping[str, Any] | None = None

    unstored = ("choices", "reread", "preset")

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.values)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.values), self.values.shape[1]

    @property
    def bytes(self) -> int:
        return self.values.nbytes

    def cell_name(self, row: int, column: int) -> str:
        """A zero-based cell as a message names it."""
        return cell_name(row, column, self.row_labels, self.column_labels)

    def transposed(self) -> "Matrix":
        values = np.ascontiguousarray(self.values.T)
        return self.replace(values=values, row_labels=self.column_labels, column_labels=self.row_labels)


class SparseMatrix(Record, stored_as="sparse_matrix"):
    """A square matrix in compressed rows, with both triangles, and no zeros or duplicates.

    Row `i` has `entries[starts[i]:starts[i + 1]]`, in ascending order of their `columns`.
    """

    starts: NDArray[np.int32]
    columns: NDArray[np.int32]
    entries: Array
    row_labels: tuple[str, ...] = ()
    column_labels: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    preset: Mapping[str, Any] | None = None

    unstored = ("preset",)

    @classmethod
    def of(cls, sparse: Any) -> "SparseMatrix":
        """From a square SciPy matrix of any format, which is never changed, and copied only if need be."""
        given = sparse.tocsr() if sparse.dtype == float else _as_floats(sparse).tocsr()
        count = given.indptr[-1]
        found = cls(
            np.ascontiguousarray(given.indptr, np.int32),
            np.ascontiguousarray(given.indices[:count], np.int32),
            np.ascontiguousarray(given.data[:count]),
        )
        if _is_tidy(found.starts, found.columns, found.entries):
            return found
        tidy = found.csr.copy()
        try:
            tidy.check_format()
        except ValueError as error:
            raise InputError(f"The sparse matrix is damaged: {error}.") from None
        tidy.sum_duplicates()
        tidy.eliminate_zeros()
        return cls(tidy.indptr, tidy.indices, tidy.data)

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.starts) - 1

    @property
    def shape(self) -> tuple[int, int]:
        return self.size, self.size

    @property
    def bytes(self) -> int:
        return self.starts.nbytes + self.columns.nbytes + self.entries.nbytes

    @property
    def csr(self) -> Any:
        """A `scipy.sparse.csr_array` of the same memory."""
        import scipy.sparse

        return scipy.sparse.csr_array((self.entries, self.columns, self.starts), self.shape)

    def cell_name(self, row: int, column: int) -> str:
        return cell_name(row, column, self.row_labels, self.column_labels)


AnyMatrix: TypeAlias = Matrix | SparseMatrix
M = TypeVar("M", bound=AnyMatrix)


def _as_floats(sparse: Any) -> Any:
    # Before duplicates are summed, which would overflow small integers. `astype` sums them first.
    plain = sparse.copy() if sparse.format in ("csr", "csc") else sparse.tocoo(copy=True)
    plain.data = plain.data.astype(float)
    return plain


@kernel
def _is_tidy(starts: NDArray[np.int32], columns: NDArray[np.int32], entries: Array) -> bool:
    size = len(starts) - 1
    for row in range(size):
        if not 0 <= starts[row] <= starts[row + 1] <= min(len(columns), len(entries)):
            return False
        last = -1
        for at in range(starts[row], starts[row + 1]):
            if not last < columns[at] < size or entries[at] == 0:
                return False
            last = columns[at]
    return True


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


def check_size(rows: int, columns: int, *, large: bool = False, entries: int | None = None) -> None:
    """Refuse a matrix before its memory is spent. Only a sparse one has `entries`."""
    if min(rows, columns) <= MAX_SIZE:
        return
    shape = f"The matrix is {rows:,} x {columns:,}"
    if not large:
        raise InputError(f"{shape}; the limit is {MAX_SIZE:,} x {MAX_SIZE:,}.")
    check_square(rows, columns)
    if rows > MAX_LARGE_SIZE:
        raise InputError(f"{shape}; the limit is {MAX_LARGE_SIZE:,} rows.")
    count = rows * columns if entries is None else entries
    if count > MAX_ENTRIES:
        raise InputError(f"{shape}, with {count:,} entries; the limit is {MAX_ENTRIES:,} entries.")
    check_memory(8 * count if entries is None else 12 * count + 4 * rows, "The matrix")


def is_large(matrix: object) -> TypeGuard[AnyMatrix]:
    return isinstance(matrix, AnyMatrix) and min(matrix.shape) > MAX_SIZE


def check_square(rows: int, columns: int) -> None:
    if rows != columns:
        raise InputError(f"The matrix must be square, but it is {rows:,} x {columns:,} (rows x columns).")


def check_finite(matrix: M) -> M:
    numbers = matrix.entries if isinstance(matrix, SparseMatrix) else matrix.values
    finite = np.isfinite(numbers)
    if not finite.all():
        at = int(finite.argmin())
        if isinstance(matrix, SparseMatrix):
            row, column = int(np.searchsorted(matrix.starts, at, "right")) - 1, int(matrix.columns[at])
        else:
            row, column = divmod(at, numbers.shape[1])
        raise InputError(
            not_a_number(matrix.cell_name(row, column), str(numbers.flat[at])), cell=(row, column)
        )
    return matrix


def from_scipy(sparse: Any, *, large: bool) -> AnyMatrix:
    """A SciPy sparse matrix or vector, as a dense one unless it is large."""
    if sparse.dtype.kind not in "fiub":
        raise InputError(COMPLEX)
    if sparse.ndim > 2:
        raise InputError(f"The array has {sparse.ndim} dimensions; at most 2 can be used.")
    rows, columns = (*sparse.shape, 1)[:2]
    check_size(rows, columns, large=large, entries=sparse.nnz)
    if min(rows, columns) > MAX_SIZE:
        return SparseMatrix.of(sparse)
    if rows * columns > MAX_ENTRIES:
        check_square(rows, columns)
    return Matrix(np.ascontiguousarray(_as_floats(sparse).toarray().reshape(rows, columns)))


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
