"""NumPy and Parquet files, which hold numbers exactly."""

import io
import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcstudio.core.cells import column_names
from mcstudio.core.errors import InputError
from mcstudio.core.tables import DataTable, Matrix, table_of
from mcstudio.files.tables.limits import check_shape

NPY_MAGIC = b"\x93NUMPY"
PARQUET_MAGIC = b"PAR1"
#: The Parquet column that holds row labels; pandas stores an unnamed index under this name.
LABELS = "__index_level_0__"


def read_npy(data: bytes) -> Matrix | DataTable:
    file = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            first = np.lib.format.read_magic(file) == (1, 0)
            reader = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
            shape, fortran_order, dtype = reader(file)
    except Exception as error:  # The header is Python source, and fails in as many ways.
        raise InputError(f"The NumPy file is damaged: {error}") from None
    if dtype.hasobject:
        raise InputError("The NumPy file holds pickled objects, which are never loaded. Save plain numbers.")
    if len(shape) > (1 if dtype.names else 2):
        raise InputError(f"The array has {len(shape)} dimensions; at most 2 can be used.")
    rows, columns = (*shape, 1, 1)[:2]
    check_shape(rows, len(dtype.names) if dtype.names else columns)
    kinds = [dtype[name].kind for name in dtype.names] if dtype.names else [dtype.kind]
    if not set(kinds) <= set("fiubU" if dtype.names else "fiub"):
        raise InputError(f"The array holds {dtype.name} values; only real numbers can be used.")
    if min(rows, columns, dtype.itemsize) <= 0:
        raise InputError("There are no numbers.")
    if len(data) - file.tell() < math.prod(shape) * dtype.itemsize:
        raise InputError("The NumPy file is cut short: it holds fewer numbers than its header declares.")
    array = np.frombuffer(data, dtype, rows * columns, file.tell())
    if dtype.names:
        try:
            return table_of(dtype.names, [array[name] for name in dtype.names])
        except SystemError:  # NumPy's answer to a code point beyond Unicode.
            raise InputError("The NumPy file is damaged: its text is not Unicode.") from None
    with np.errstate(all="ignore"):
        values = array.reshape((rows, columns), order="F" if fortran_order else "C")
        return Matrix(np.array(values, dtype=float, order="C"))


def npy_bytes(values: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, values, allow_pickle=False)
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
