"""Matrix Market files, read a block of lines at a time.

SciPy's reader stops quietly at a character that it does not know, taking 1,5 or 1D3 for 1.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.cells import MINUS_SIGNS, quoted
from mcstudio.core.errors import InputError
from mcstudio.core.memory import check_memory
from mcstudio.core.tables import COMPLEX, MAX_SIZE, AnyMatrix, Matrix, check_size, from_scipy
from mcstudio.files.tables.limits import check_shape
from mcstudio.files.tables.numbers import BARE_EXPONENT

_INDEX = r"\+?[0-9]{1,9}"
_REAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_FIELDS = {"real": _REAL, "double": _REAL, "integer": r"[+-]?[0-9]{1,18}", "pattern": ""}
#: What an entry is multiplied by to give its mirror image.
_SIGNS = {"general": 0, "symmetric": 1, "skew-symmetric": -1, "hermitian": 1}
_SPELLING = dict.fromkeys(MINUS_SIGNS, "-") | dict.fromkeys("dDqQ", "e")


class _Header(NamedTuple):
    coordinate: bool
    field: str
    symmetry: str
    rows: int
    columns: int
    #: The lines of entries that should follow.
    length: int


def read(blocks: Iterable[str], large: bool) -> AnyMatrix:
    """Each block of the text ends at the end of a line."""
    numbered = _numbered_lines(blocks)
    first, numbers = next(numbered)
    banner, (first, numbers) = first[0], _content(first[1:], numbers[1:])
    content = itertools.chain([(first, numbers)], itertools.starmap(_content, numbered))
    first, numbers = next((block for block in content if len(block[0])), (pl.Series([""]), numbers))
    header = _header(banner, first[0], large)
    parts, length = [], 0
    for lines, places in itertools.chain([(first[1:], numbers[1:])], content):
        length += len(lines)
        if length <= header.length:
            parts.append(_entries(lines, places, header))
    if length != header.length:
        raise InputError(f"The size line calls for {header.length:,} entries, but {length:,} follow it.")
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    del parts
    return _from_coordinates(header, *columns) if header.coordinate else _from_array(header, *columns)


def _numbered_lines(blocks: Iterable[str]) -> Iterator[tuple[pl.Series, pl.Series]]:
    """The lines that are not blank, and their numbers in the file."""
    first = 1
    for block in blocks:
        lines = pl.Series([block.removesuffix("\n")]).str.split("\n").explode().str.strip_chars()
        filled = lines != ""
        yield lines.filter(filled), filled.arg_true() + first
        first += len(lines)


def _content(lines: pl.Series, numbers: pl.Series) -> tuple[pl.Series, pl.Series]:
    kept = ~lines.str.starts_with("%")
    return lines.filter(kept), numbers.filter(kept)


def _header(banner: str, size_line: str, large: bool) -> _Header:
    words = banner.lower().split()
    if "complex" in words:
        raise InputError(COMPLEX)
    match words:
        case [_, "matrix", "coordinate" | "array" as layout, field, symmetry] if (
            field in _FIELDS and symmetry in _SIGNS and (layout, field) != ("array", "pattern")
        ):
            coordinate, sign = layout == "coordinate", _SIGNS[symmetry]
        case _:
            raise InputError("The first line must be like '%%MatrixMarket matrix coordinate real general'.")
    if len(size_line) > 100 or not re.fullmatch(r"\s+".join(["[0-9]+"] * (2 + coordinate)), size_line):
        raise InputError("The Matrix Market size line is missing, or is not whole numbers.")
    rows, columns, *declared = (int(size) for size in size_line.split())
    length = declared[0] if coordinate else rows * (rows + sign) // 2 if sign else rows * columns
    entries = length + abs(sign) * max(length - rows, 0)
    check_size(rows, columns, large=large, entries=entries if coordinate else None)
    if min(rows, columns) <= MAX_SIZE:
        check_shape(rows, columns)
    else:
        check_memory((44 if coordinate else 16) * entries, "Reading the matrix")
    if rows * columns == 0 or (sign and rows != columns):
        raise InputError(f"A {symmetry} matrix cannot be {rows} x {columns}.")
    return _Header(coordinate, field, symmetry, rows, columns, length)


def _entries(lines: pl.Series, numbers: pl.Series, header: _Header) -> list[NDArray[Any]]:
    """Zero-based rows and columns, if the lines give them, and then values."""
    sizes = [header.rows, header.columns] * header.coordinate
    parts = [*[_INDEX] * len(sizes), *filter(None, [_FIELDS[header.field]])]
    pattern, plain = "^" + "[ \t]+".join(parts) + "$", lines

    def check(valid: pl.Series, fault: str) -> None:
        if not valid.all():
            at = (~valid).arg_true()[0]
            raise InputError(f"Line {numbers[at]} {fault}: {quoted(lines[at])}.")

    if not lines.str.contains(pattern).all():
        plain = lines.str.replace_many(_SPELLING).str.replace(BARE_EXPONENT, "${1}e${2}")
        check(plain.str.contains(pattern), f"is not a valid {header.field} entry")
    words = plain.str.replace_all("\t", " ", literal=True).str.split(" ").explode()
    words = words.filter(words != "")
    found = []
    for place, size in enumerate(sizes):
        indices = words.gather_every(len(parts), place).cast(pl.Int32)
        check(indices != 0, "has the index 0, but Matrix Market counts rows and columns from 1")
        check(
            indices.is_between(1, size), f"lies outside rows 1 to {sizes[0]:,} and columns 1 to {sizes[1]:,}"
        )
        found.append(indices.to_numpy() - 1)
    if header.field == "pattern":
        return [*found, np.ones(len(lines))]
    return [*found, words.gather_every(len(parts), len(sizes)).cast(pl.Float64).to_numpy()]


def _from_array(header: _Header, values: Array) -> Matrix:
    """The file goes down each column in turn: all of it, or its part of the lower triangle."""
    size, sign = header.rows, _SIGNS[header.symmetry]
    if not sign:
        return Matrix(np.ascontiguousarray(values.reshape(header.columns, size).T))
    full = np.zeros((size, size))
    for column in range(size):
        top = column + (sign < 0)
        part, values = values[: size - top], values[size - top :]
        full[top:, column], full[column, top:] = part, sign * part
    return Matrix(full)


def _from_coordinates(header: _Header, rows: NDArray[Any], columns: NDArray[Any], values: Array) -> AnyMatrix:
    import scipy.sparse

    if sign := _SIGNS[header.symmetry]:
        off = rows != columns
        rows, columns = np.concatenate([rows, columns[off]]), np.concatenate([columns, rows[off]])
        values = np.concatenate([values, sign * values[off]])
    found = scipy.sparse.coo_array((values, (rows, columns)), (header.rows, header.columns)).tocsr()
    if found.nnz < len(values):
        places = np.sort(rows.astype(np.int64) * header.columns + columns)
        row, column = divmod(int(places[np.diff(places).argmin()]), header.columns)
        mirror = f" A {header.symmetry} file lists only one triangle." if sign else ""
        raise InputError(f"Row {row + 1}, column {column + 1} is given twice.{mirror}", cell=(row, column))
    return from_scipy(found, large=True)
