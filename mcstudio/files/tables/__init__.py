"""One reader for every matrix, vector and table, from a file or the clipboard.

Text and sheets become a `Grid` of cells; `layout` finds the header and the body in it, and `shapes`
makes a matrix or a table of those. Binary formats give numbers directly. Modules that need polars
are imported on first use, to keep it off the path to the first window.
"""

import contextlib
import functools
import gzip
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from mcstudio.core.errors import InputError
from mcstudio.core.tables import AnyMatrix, DataTable, SparseMatrix
from mcstudio.files.reading import decode, opened
from mcstudio.files.tables import binary, workbooks
from mcstudio.files.tables.limits import BLOCK_BYTES, MAX_BYTES
from mcstudio.files.tables.options import Options

if TYPE_CHECKING:
    from mcstudio.files.tables.grid import Grid

__all__ = ["SUFFIXES", "parse_matrix", "parse_table", "read_matrix", "read_table", "sheet_names"]

#: For file dialogs. The reader itself goes by content.
SUFFIXES = ("csv", "tsv", "txt", "dat", "xlsx", "xlsm", "xls", "ods", "mtx", "gz", "npy", "npz", "parquet")

#: Also when it is out of place, since the entries would otherwise pass for a table of three columns.
_MARKET = re.compile(r"^\S*?[^\S\n]*%%?MatrixMarket", re.IGNORECASE | re.MULTILINE)
_HEAD_LENGTH = 1024
_GZIP_MAGIC = b"\x1f\x8b"

Source: TypeAlias = "Grid | AnyMatrix | DataTable"
PathLike: TypeAlias = str | os.PathLike[str]
T = TypeVar("T", AnyMatrix, DataTable)


def read_matrix(
    path: PathLike, sheet: str | None = None, *, mirror: bool = True, large: bool = False, **options: Any
) -> AnyMatrix:
    """Finite numbers in any rectangular shape. A triangle is mirrored, or without `mirror` refused.

    With `large`, a square one may have more than 1,000 rows, and is then sparse if its file is.
    """
    with _opened(path) as file:
        chosen = Options(**options)
        matrix = _matrix(_file_source(file, sheet, chosen, large), mirror, large, chosen)
    return _with_reread(
        matrix, functools.partial(read_matrix, path, sheet, mirror=mirror, large=large, **options)
    )


def parse_matrix(text: str, *, mirror: bool = True, large: bool = False, **options: Any) -> AnyMatrix:
    matrix = _matrix(_text_source(text, large), mirror, large, Options(**options))
    return _with_reread(matrix, functools.partial(parse_matrix, text, mirror=mirror, large=large, **options))


def read_table(path: PathLike, sheet: str | None = None, **options: Any) -> DataTable:
    """Named columns, at least one of them numbers."""
    with _opened(path) as file:
        chosen = Options(**options)
        table = _table(_file_source(file, sheet, chosen), chosen)
    return _with_reread(table, functools.partial(read_table, path, sheet, **options))


def parse_table(text: str, **options: Any) -> DataTable:
    table = _table(_text_source(text), Options(**options))
    return _with_reread(table, functools.partial(parse_table, text, **options))


def word_grids(source: Path | str, sheet: str | None, options: Options) -> list["Grid"]:
    """The ways to cut a file, or some text, into cells that may be mostly words."""
    from mcstudio.files.tables import delimited

    if isinstance(source, str):
        return list(delimited.splittings(delimited.tidy(source)))
    with _opened(source) as file:
        data = _whole(file)
        if workbooks.is_workbook(data[:_HEAD_LENGTH]) and not binary.is_npz(data[:_HEAD_LENGTH]):
            return [workbooks.read_sheet(data, sheet, options.hidden, with_signs=True)]
        if data.startswith((binary.NPY_MAGIC, binary.PARQUET_MAGIC)) or binary.is_npz(data[:_HEAD_LENGTH]):
            return []
        return word_grids(decode(data), None, options)


def sheet_names(path: PathLike) -> list[str]:
    """Empty unless the file is a workbook."""
    with _opened(path) as file:
        head = _head(file)
        is_workbook = workbooks.is_workbook(head) and not binary.is_npz(head)
        return workbooks.sheet_names(_whole(file)) if is_workbook else []


def _with_reread(found: T, reread: Callable[..., T]) -> T:
    return found if isinstance(found, SparseMatrix) or not found.choices else found.replace(reread=reread)


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[IO[bytes]]:
    with opened(Path(path)) as file:
        try:
            yield (
                cast(IO[bytes], gzip.GzipFile(fileobj=file)) if _head(file).startswith(_GZIP_MAGIC) else file
            )
        except InputError as error:
            raise InputError(f"{Path(path).name}: {error.message}", cell=error.cell) from None


def _head(file: IO[bytes]) -> bytes:
    head = file.read(_HEAD_LENGTH)
    file.seek(0)
    return head


def _whole(file: IO[bytes]) -> bytes:
    size = os.fstat(file.fileno()).st_size
    most = MAX_BYTES + 1 if isinstance(file, gzip.GzipFile) else -1
    if size > MAX_BYTES or len(data := file.read(most)) > MAX_BYTES:
        raise InputError(f"The file is too large for its format; the limit is {MAX_BYTES / 1e6:,.0f} MB.")
    return data


def _blocks(file: IO[bytes]) -> Iterator[str]:
    """The text, some whole lines at a time."""
    from mcstudio.files.tables import delimited

    while block := file.read(BLOCK_BYTES) + file.readline(MAX_BYTES):
        if len(block) > MAX_BYTES:
            raise InputError(f"A line is too long; the limit is {MAX_BYTES / 1e6:,.0f} MB.")
        yield delimited.tidy(block.decode() if block.isascii() else decode(block))


def _file_source(file: IO[bytes], sheet: str | None, options: Options, large: bool = False) -> Source:
    head = _head(file)
    if workbooks.is_workbook(head) and not binary.is_npz(head):
        return workbooks.read_sheet(_whole(file), sheet, options.hidden)
    if sheet:
        raise InputError(f"This is not a workbook, so it has no sheet '{sheet}'.")
    if binary.is_npz(head):
        return binary.read_npz(file, large)
    if head.startswith(binary.NPY_MAGIC):
        return binary.read_npy(file, large)
    if _MARKET.search(head.decode("utf-8-sig", "replace")):
        from mcstudio.files.tables import market

        return market.read(_blocks(file), large)
    data = _whole(file)
    if data.startswith(binary.PARQUET_MAGIC) and data.endswith(binary.PARQUET_MAGIC):
        return binary.read_parquet(data)
    return _text_source(decode(data), large)


def _text_source(text: str, large: bool = False) -> Source:
    from mcstudio.files.tables import delimited, market, printed

    if len(text) > MAX_BYTES:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_BYTES:,}.")
    text = delimited.tidy(text)
    if _MARKET.search(text.lstrip()[:_HEAD_LENGTH]):
        return market.read([text], large)
    return printed.read(text) or delimited.read(text)


def _matrix(source: Source, mirror: bool, large: bool, options: Options) -> AnyMatrix:
    from mcstudio.files.tables import shapes

    return shapes.as_matrix(source, mirror, large, options)


def _table(source: Source, options: Options) -> DataTable:
    from mcstudio.files.tables import shapes

    assert not isinstance(source, SparseMatrix)
    return shapes.as_table(source, options).usable()
