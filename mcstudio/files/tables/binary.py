"""NumPy and Parquet files, which hold numbers exactly."""

import io
import math
import warnings
import zipfile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from mcstudio.core.cells import column_names
from mcstudio.core.errors import InputError
from mcstudio.core.memory import check_memory
from mcstudio.core.tables import (
    MAX_SIZE,
    AnyMatrix,
    DataTable,
    Matrix,
    SparseMatrix,
    check_size,
    from_scipy,
    table_of,
)
from mcstudio.files.tables.limits import BLOCK_BYTES, check_shape

NPY_MAGIC = b"\x93NUMPY"
PARQUET_MAGIC = b"PAR1"
#: The Parquet column that holds row labels; pandas stores an unnamed index under this name.
LABELS = "__index_level_0__"


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            first = np.lib.format.read_magic(file) == (1, 0)
            reader = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
            return reader(file)
    except Exception as error:  # The header is Python source, and fails in as many ways.
        raise InputError(f"The NumPy file is damaged: {error}") from None


def read_npy(file: IO[bytes], large: bool) -> Matrix | DataTable:
    shape, fortran_order, dtype = _npy_header(file)
    if dtype.hasobject:
        raise InputError("The NumPy file holds pickled objects, which are never loaded. Save plain numbers.")
    if len(shape) > (1 if dtype.names else 2):
        raise InputError(f"The array has {len(shape)} dimensions; at most 2 can be used.")
    rows, columns = (*shape, 1, 1)[:2]
    if large and min(rows, columns) > MAX_SIZE:
        check_size(rows, columns, large=True)
    else:
        check_shape(rows, len(dtype.names) if dtype.names else columns)
    kinds = [dtype[name].kind for name in dtype.names] if dtype.names else [dtype.kind]
    if not set(kinds) <= set("fiubU" if dtype.names else "fiub"):
        raise InputError(f"The array holds {dtype.name} values; only real numbers can be used.")
    if min(rows, columns, dtype.itemsize) <= 0:
        raise InputError("There are no numbers.")
    check_memory(size := rows * columns * dtype.itemsize, "The array")
    data = np.empty(size, np.uint8)
    for start in range(0, size, BLOCK_BYTES):
        part = data[start : start + BLOCK_BYTES]
        if len(block := file.read(len(part))) < len(part):
            raise InputError("The NumPy file is cut short: it holds fewer numbers than its header declares.")
        part[:] = np.frombuffer(block, np.uint8)
    array = np.frombuffer(data, dtype)
    if dtype.names:
        try:
            return table_of(dtype.names, [array[name] for name in dtype.names])
        except SystemError:  # NumPy's answer to a code point beyond Unicode.
            raise InputError("The NumPy file is damaged: its text is not Unicode.") from None
    with np.errstate(all="ignore"):
        values = array.reshape((rows, columns), order="F" if fortran_order else "C")
        return Matrix(np.ascontiguousarray(values, dtype=float))


def npy_bytes(values: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, values, allow_pickle=False)
    return file.getvalue()


def is_npz(head: bytes) -> bool:
    """Whether it is a zip whose first member is a NumPy file."""
    return head.startswith(b"PK\3\4") and head[30:][: int.from_bytes(head[26:28], "little")].endswith(b".npy")


def read_npz(file: IO[bytes], large: bool) -> AnyMatrix | DataTable:
    """What `scipy.sparse.save_npz` wrote, or the only array that `numpy.savez` did."""
    import scipy.sparse

    try:
        with zipfile.ZipFile(file) as members:
            names = members.namelist()
            if len(names) == 1:
                return read_npy(members.open(names[0]), large)
            if not {"format.npy", "shape.npy", "data.npy"} <= set(names):
                raise InputError(
                    f"The file holds {len(names)} arrays, not a sparse matrix. "
                    "Save one array with numpy.save, or a sparse matrix with scipy.sparse.save_npz."
                )
            check_memory(2 * sum(member.file_size for member in members.infolist()), "Reading the matrix")
            rows, columns = (*np.load(members.open("shape.npy")).tolist(), 1)[:2]
            check_size(
                rows, columns, large=large, entries=math.prod(_npy_header(members.open("data.npy"))[0])
            )
        if min(rows, columns) <= MAX_SIZE:
            check_shape(rows, columns)
        file.seek(0)
        sparse = scipy.sparse.load_npz(file)
        if hasattr(sparse, "indptr"):  # SciPy's conversions trust the indices.
            sparse.check_format()
            if (np.diff(sparse.indptr) < 0).any():
                raise ValueError("its rows are out of order")
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The NumPy file is damaged: {error}") from None
    return from_scipy(sparse, large=large)


def npz_bytes(matrix: SparseMatrix) -> bytes:
    import scipy.sparse

    file = io.BytesIO()
    scipy.sparse.save_npz(file, matrix.csr, compressed=False)
    return file.getvalue()


def read_parquet(data: bytes) -> DataTable:
    import polars as pl

    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        check_shape(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
        labels = tuple(frame.drop_in_place(LABELS).cast(pl.String).fill_null("")) if LABELS in frame else ()
        columns = [
            column.cast(pl.Float64) if column.dtype.is_numeric() else column.cast(pl.String).fill_null("")
            for column in frame
        ]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"The Parquet file cannot be read: {str(error).splitlines()[0]}") from None
    table = table_of(column_names(frame.columns), [column.to_numpy() for column in columns])
    return table.replace(row_labels=labels)


def parquet_bytes(table: DataTable) -> bytes:
    import polars as pl

    columns = [
        pl.Series(name, column) if column.dtype.kind == "f" else pl.Series(name, column.tolist(), pl.String)
        for name, column in zip(table.names, table.columns, strict=True)
    ]
    if table.row_labels:
        columns.append(pl.Series(LABELS, table.row_labels, pl.String))
    file = io.BytesIO()
    pl.DataFrame(columns).write_parquet(file)
    return file.getvalue()
