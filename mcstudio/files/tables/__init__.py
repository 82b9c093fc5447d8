"""One reader for every matrix, vector and table, from a file or the clipboard.

Text and sheets become a `Grid` of cells; `layout` finds the header and the body in it, and `shapes`
makes a matrix or a table of those. Binary formats give numbers directly. Modules that need polars
are imported on first use, to keep it off the path to the first window.
"""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from mcstudio.core.errors import InputError
from mcstudio.core.tables import DataTable, Matrix
from mcstudio.files.reading import decode, read_bytes
from mcstudio.files.tables import binary, workbooks
from mcstudio.files.tables.limits import MAX_BYTES
from mcstudio.files.tables.options import Options

if TYPE_CHECKING:
    from mcstudio.files.tables.grid import Grid

__all__ = ["SUFFIXES", "parse_matrix", "parse_table", "read_matrix", "read_table", "sheet_names"]

#: For file dialogs. The reader itself goes by content.
SUFFIXES = ("csv", "tsv", "txt", "dat", "xlsx", "xlsm", "xls", "ods", "mtx", "npy", "parquet")

Source: TypeAlias = "Grid | Matrix | DataTable"
PathLike: TypeAlias = str | os.PathLike[str]
T = TypeVar("T", Matrix, DataTable)


def read_matrix(path: PathLike, sheet: str | None = None, *, mirror: bool = True, **options: Any) -> Matrix:
    """Finite numbers in any rectangular shape. A triangle is mirrored, or without `mirror` refused."""
    with _opened(path) as data:
        chosen = Options(**options)
        matrix = _matrix(_file_source(data, sheet, chosen), mirror, chosen)
    return _with_reread(matrix, functools.partial(read_matrix, path, sheet, mirror=mirror, **options))


def parse_matrix(text: str, *, mirror: bool = True, **options: Any) -> Matrix:
    matrix = _matrix(_text_source(text), mirror, Options(**options))
    return _with_reread(matrix, functools.partial(parse_matrix, text, mirror=mirror, **options))


def read_table(path: PathLike, sheet: str | None = None, **options: Any) -> DataTable:
    """Named columns, at least one of them numbers."""
    with _opened(path) as data:
        chosen = Options(**options)
        table = _table(_file_source(data, sheet, chosen), chosen)
    return _with_reread(table, functools.partial(read_table, path, sheet, **options))


def parse_table(text: str, **options: Any) -> DataTable:
    table = _table(_text_source(text), Options(**options))
    return _with_reread(table, functools.partial(parse_table, text, **options))


def sheet_names(path: PathLike) -> list[str]:
    """Empty unless the file is a workbook."""
    with _opened(path) as data:
        return workbooks.sheet_names(data) if workbooks.is_workbook(data) else []


def _with_reread(found: T, reread: Callable[..., T]) -> T:
    return found.replace(reread=reread) if found.choices else found


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[bytes]:
    data = read_bytes(Path(path), MAX_BYTES)
    try:
        yield data
    except InputError as error:
        raise InputError(f"{Path(path).name}: {error.message}", cell=error.cell) from None


def _file_source(data: bytes, sheet: str | None, options: Options) -> Source:
    if workbooks.is_workbook(data):
        return workbooks.read_sheet(data, sheet, options.hidden)
    if sheet:
        raise InputError(f"This is not a workbook, so it has no sheet '{sheet}'.")
    if data.startswith(binary.NPY_MAGIC):
        return binary.read_npy(data)
    if data.startswith(binary.PARQUET_MAGIC) and data.endswith(binary.PARQUET_MAGIC):
        return binary.read_parquet(data)
    return _text_source(decode(data))


def _text_source(text: str) -> Source:
    from mcstudio.files.tables import delimited, market, printed

    if len(text) > MAX_BYTES:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_BYTES:,}.")
    text = delimited.tidy(text)
    if market.BANNER.match(text):
        return market.read(text)
    return printed.read(text) or delimited.read(text)


def _matrix(source: Source, mirror: bool, options: Options) -> Matrix:
    from mcstudio.files.tables import shapes

    return shapes.as_matrix(source, mirror, options)


def _table(source: Source, options: Options) -> DataTable:
    from mcstudio.files.tables import shapes

    return shapes.as_table(source, options).usable()
