"""Matrix Market files."""

import io
import re

import numpy as np
import polars as pl

from mcstudio.core.cells import MINUS_SIGNS, quoted
from mcstudio.core.errors import InputError
from mcstudio.core.tables import Matrix, check_size
from mcstudio.files.tables.limits import check_shape
from mcstudio.files.tables.numbers import BARE_EXPONENT

BANNER = re.compile(r"\s*%%?MatrixMarket", re.IGNORECASE)

_INDEX = r"[0-9]{1,9}"
_REAL = r"-?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?"
_FIELDS = {"real": _REAL, "double": _REAL, "integer": r"-?[0-9]{1,18}", "pattern": ""}
_SYMMETRIES = ("general", "symmetric", "skew-symmetric", "hermitian")


def read(text: str) -> Matrix:
    import scipy.io

    lines = pl.Series([text]).str.split("\n").explode().str.strip_chars()
    layout, field, symmetry = _banner(lines.filter(lines != "")[0])
    content = ((lines != "") & ~lines.str.starts_with("%")).arg_true()
    lines = lines.gather(content)
    sizes = [_INDEX + "[0-9]*"] * (3 if layout == "coordinate" else 2)
    if not len(lines) or len(lines[0]) > 100 or not re.fullmatch(r"\s+".join(sizes), lines[0]):
        raise InputError("The Matrix Market size line is missing, or is not whole numbers.")
    rows, columns, *declared = (int(size) for size in lines[0].split())
    check_shape(rows, columns)
    check_size(rows, columns)
    if rows * columns == 0 or (symmetry != "general" and rows != columns):
        raise InputError(f"A {symmetry} matrix cannot be {rows} x {columns}.")
    triangle = rows * (rows + (-1 if symmetry == "skew-symmetric" else 1)) // 2
    count = declared[0] if declared else rows * columns if symmetry == "general" else triangle
    if count != len(lines) - 1:
        raise InputError(f"The size line calls for {count:,} entries, but {len(lines) - 1:,} follow it.")

    # SciPy's reader stops quietly at a character that it does not know, taking 1,5 or 1D3 for 1.
    spelling = dict.fromkeys(MINUS_SIGNS, "-") | dict.fromkeys("dDqQE", "e")
    entries = (
        lines[1:]
        .str.replace_many(list(spelling), list(spelling.values()))
        .str.replace(BARE_EXPONENT, "${1}e${2}")
        .str.replace_all(r"(^|\s)\+([0-9.])", "${1}${2}")
    )
    parts = [part for part in (*[_INDEX] * (2 if declared else 0), _FIELDS[field]) if part]
    valid = entries.str.contains("^" + "[ \t]+".join(parts) + "$")
    if not valid.all():
        at = (~valid).arg_true()[0] + 1
        raise InputError(f"Line {content[at] + 1} is not a valid {field} entry: {quoted(lines[at])}.")
    if not count:
        return Matrix(np.zeros((rows, columns)))
    size_line = " ".join(map(str, (rows, columns, *declared)))
    body = entries.str.join("\n")[0]
    clean = f"%%MatrixMarket matrix {layout} {field} {symmetry}\n{size_line}\n{body}\n"
    try:
        found = scipy.io.mmread(io.BytesIO(clean.encode()), spmatrix=False)
    except (ValueError, OverflowError) as error:
        cause = re.sub(r"Line (\d+)", lambda line: f"Line {content[int(line[1]) - 2] + 1}", str(error))
        raise InputError(f"The Matrix Market file is damaged. {cause}") from None
    if not declared:
        return Matrix(np.ascontiguousarray(found, dtype=float))
    places, repeats = np.unique(found.row.astype(np.int64) * columns + found.col, return_counts=True)
    if (repeats > 1).any():
        row, column = divmod(int(places[repeats.argmax()]), columns)
        mirror = "" if symmetry == "general" else f" A {symmetry} file lists only one triangle."
        raise InputError(f"Row {row + 1}, column {column + 1} is given twice.{mirror}", cell=(row, column))
    return Matrix(found.astype(float).toarray())


def _banner(line: str) -> tuple[str, str, str]:
    words = line.lower().split()
    if "complex" in words:
        raise InputError("The matrix is complex; only real matrices can be used.")
    match words:
        case [_, "matrix", "coordinate" | "array" as layout, field, symmetry] if (
            field in _FIELDS and symmetry in _SYMMETRIES and (layout, field) != ("array", "pattern")
        ):
            return layout, field, symmetry
    raise InputError("The first line must be like '%%MatrixMarket matrix coordinate real general'.")
