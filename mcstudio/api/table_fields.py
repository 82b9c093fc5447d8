"""The parameter types that accept a matrix or a table, in place or as a file."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeAlias, cast

import numpy as np
import pydantic

from mcstudio.api.parameters import Editor
from mcstudio.api.presets import preset_matrix
from mcstudio.core.cells import column_names, not_a_number, number_in
from mcstudio.core.errors import InputError, suggestion
from mcstudio.core.symmetry import PARTS, symmetric
from mcstudio.core.tables import (
    COMPLEX,
    MAX_SIZE,
    AnyMatrix,
    DataTable,
    Matrix,
    SparseMatrix,
    check_finite,
    check_size,
    check_square,
    from_scipy,
    is_list,
    table_of,
    with_gaps,
)
from mcstudio.files.reading import locate
from mcstudio.files.tables import read_matrix, read_table

_LABEL_KEYS = ("labels", "row_labels", "column_labels")
_READER_KEYS = ("totals", "hidden", "numbering")


def _rows(value: Any) -> Any:
    """Rows of equal length. A flat list is one column."""
    if not is_list(value):
        raise InputError("Must be a list of numbers, a list of rows, or the path of a file.")
    if len(value) == 0:
        raise InputError("There are no numbers.")
    value = with_gaps(value)
    if isinstance(value, np.ndarray) and value.dtype.kind != "O":
        if value.ndim > 2:
            raise InputError(f"The array has {value.ndim} dimensions; at most 2 can be used.")
        return value[:, None] if value.ndim == 1 else value
    rows = [row if is_list(row) else [row] for row in value]
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]):
            message = f"Row {index + 1} has {len(row)} cells, but row 1 has {len(rows[0])}."
            raise InputError(message, cell=(index, min(len(row), len(rows[0]))))
    return rows


def _inline_matrix(value: Any, large: bool) -> AnyMatrix:
    if isinstance(value, SparseMatrix):  # Anyone can make one, and kernels trust its indices.
        said = ("row_labels", "column_labels", "notes", "warnings", "preset")
        return from_scipy(value.csr, large=large).replace(**{name: getattr(value, name) for name in said})
    if isinstance(value, Matrix):
        check_size(*value.shape, large=large)
        return value.replace(values=np.ascontiguousarray(with_gaps(value.values), dtype=float))
    if hasattr(value, "tocsr"):
        return from_scipy(value, large=large)
    rows = _rows(value)
    check_size(len(rows), len(rows[0]), large=large)
    if isinstance(rows, np.ndarray) and rows.dtype.kind == "c":
        raise InputError(COMPLEX)
    if isinstance(rows, np.ndarray) and rows.dtype.kind in "fiub":
        # A large array is shared with the caller, since copying it can take longer than the run.
        return Matrix(
            np.asarray(rows, float) if min(rows.shape) > MAX_SIZE else np.array(rows, float, order="C")
        )
    return Matrix(np.array([[number_in(cell) for cell in row] for row in rows], dtype=float))


def _options(value: Any, *more_keys: str) -> Mapping[str, Any]:
    """Any form of a parameter as a mapping with "values" or "file"."""
    if hasattr(value, "to_numpy"):  # A frame or series of pandas or polars.
        return {"values": value.to_numpy(), "column_labels": list(getattr(value, "columns", ()))}
    if not isinstance(value, Mapping) or hasattr(value, "tocsr"):  # SciPy's DOK format is a dict.
        return {"file" if isinstance(value, str | os.PathLike) else "values": value}
    if "preset" in value and "preset" in more_keys:
        if "values" in value or "file" in value:
            raise InputError("Give only one of 'values', 'file' and 'preset'.")
        return value
    keys = ("values", "file", "sheet", *_LABEL_KEYS, *_READER_KEYS, *more_keys)
    for key in value:
        if key not in keys:
            raise InputError(f"Unknown key '{key}'. {suggestion(str(key), keys)}")
    if ("values" in value) == ("file" in value):
        raise InputError("Give either 'values' or 'file'.")
    if "values" in value and (keys_of_file := _reader_options(value)):
        raise InputError(f"'{next(iter(keys_of_file))}' applies only to a file.")
    return value


def _reader_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: options[key] for key in _READER_KEYS if key in options}


def _path_and_sheet(options: Mapping[str, Any], info: pydantic.ValidationInfo) -> tuple[Path, str | None]:
    file, sheet = options["file"], options.get("sheet")
    if not isinstance(file, str | os.PathLike) or not str(file).strip():
        raise InputError("Give the numbers, or the path of a file.")
    if re.search("[\b\t\n\f\r]", str(file)):
        raise InputError(
            f"The path {file!r} has a backslash, which is special between double quotes. "
            "Put the path in single quotes, or write / for each backslash."
        )
    path = locate(file, (info.context or {}).get("folder", Path()))
    return path, None if sheet is None else str(sheet)


def _labels(given: Any, count: int, noun: str) -> tuple[str, ...]:
    if not is_list(given):
        raise InputError("Labels must be a list.")
    if len(given) not in (0, count):
        raise InputError(f"There are {len(given)} labels for {count} {noun}.")
    return tuple(str(label) for label in given)


def _matrix(
    options: Mapping[str, Any], info: pydantic.ValidationInfo, *, mirror: bool = False, large: bool = False
) -> AnyMatrix:
    """The numbers and their labels, not yet checked."""
    source: Any = options.get("values")
    if "preset" in options:
        source = preset_matrix(
            {key: options[key] for key in options if key not in (*_LABEL_KEYS, "part")}, large=large
        )
    if "file" in options:
        source = read_matrix(
            *_path_and_sheet(options, info), mirror=mirror, large=large, **_reader_options(options)
        )
        if isinstance(source, Matrix) and source.choices:
            source = source.replace(
                reread=lambda **chosen: _matrix({**options, **chosen}, info, mirror=mirror, large=large)
            )
    matrix: AnyMatrix = _inline_matrix(source, large) if "values" in options else source
    rows, columns = matrix.shape
    if rows * columns == 0:
        raise InputError("There are no numbers.")
    row_labels, column_labels = matrix.row_labels, matrix.column_labels
    if "labels" in options:
        row_labels = options["labels"] if rows >= columns else ()
        column_labels = options["labels"] if columns >= rows else ()
    row_labels = _labels(options.get("row_labels", row_labels), rows, "rows")
    column_labels = _labels(options.get("column_labels", column_labels), columns, "columns")
    if mirror and rows == columns:
        row_labels, column_labels = row_labels or column_labels, column_labels or row_labels
    if (row_labels, column_labels) != (matrix.row_labels, matrix.column_labels):
        matrix = matrix.replace(row_labels=row_labels, column_labels=column_labels)
    if isinstance(matrix, SparseMatrix) or min(rows, columns) > MAX_SIZE:
        return matrix
    if is_list(source) and not np.isfinite(matrix.values).all():
        row, column = (int(index) for index in np.argwhere(~np.isfinite(matrix.values))[0])
        typed, place = _rows(source)[row][column], matrix.cell_name(row, column)
        message = not_a_number(place, "" if typed is None else str(typed))
        if np.ma.is_masked(source[row]):
            message = f"Row {row + 1} has a masked cell, and a matrix can have no gaps."
        raise InputError(message, cell=(row, column))
    return matrix


def _square(value: Any, info: pydantic.ValidationInfo) -> Matrix:
    return cast(Matrix, _large_square(value, info, large=False))


def _large_square(value: Any, info: pydantic.ValidationInfo, *, large: bool = True) -> AnyMatrix:
    matrix = check_finite(_matrix(_options(value, "preset"), info, large=large))
    check_square(*matrix.shape)
    return matrix


def _symmetric(value: Any, info: pydantic.ValidationInfo) -> Matrix:
    return cast(Matrix, _large_symmetric(value, info, large=False))


def _large_symmetric(value: Any, info: pydantic.ValidationInfo, *, large: bool = True) -> AnyMatrix:
    options = _options(value, "preset", "part")
    if (part := options.get("part")) not in (None, *PARTS):
        raise InputError(f"""'part' must be "symmetric" or "triangle", not {part!r}.""")
    matrix = _matrix(options, info, mirror=True, large=large)
    check_square(*matrix.shape)
    matrix = symmetric(matrix, part)
    if isinstance(matrix, Matrix) and not (values := matrix.values).flags.c_contiguous:
        # It is its own transpose, so an array in Fortran's order needs no copy.
        return matrix.replace(values=np.ascontiguousarray(values.T))
    return matrix


def _vector(value: Any, info: pydantic.ValidationInfo) -> Matrix:
    matrix = check_finite(cast(Matrix, _matrix(_options(value), info)))
    rows, columns = matrix.values.shape
    if columns == 1:
        return matrix
    if rows != 1:
        raise InputError(f"Must be one row or one column of numbers, but it is {rows:,} x {columns:,}.")
    return matrix.transposed()


def _names_columns(value: Any) -> bool:
    """Whether it maps names to columns, some of which may be called "file" or "values"."""
    if not isinstance(value, Mapping) or ("file" in value and not is_list(value["file"])):
        return False
    rows = value.get("values", ())
    return not (is_list(rows) and len(rows) > 0 and is_list(rows[0]))


def _data(value: Any, info: pydantic.ValidationInfo) -> DataTable:
    if isinstance(value, DataTable):
        plain = tuple(map(with_gaps, value.columns))
        # Inputs that share a table go on sharing it.
        same = all(new is old for new, old in zip(plain, value.columns, strict=True))
        return (value if same else value.replace(columns=plain)).usable()
    if isinstance(value, np.ndarray) and value.dtype.names:
        return table_of(value.dtype.names, [value[name] for name in value.dtype.names]).usable()
    if isinstance(value, Matrix):
        value = {"values": value.values, "labels": value.column_labels, "row_labels": value.row_labels}
    if _names_columns(value):
        return table_of(list(value), list(value.values())).usable()
    options = _options(value)
    given = options.get("column_labels", options.get("labels", ()))
    if "file" in options:
        table = read_table(*_path_and_sheet(options, info), **_reader_options(options))
        if table.choices:
            table = table.replace(reread=lambda **chosen: _data({**options, **chosen}, info))
        if names := column_names(_labels(given, len(table.names), "columns")):
            faults = tuple((names[table.names.index(name)], row, text) for name, row, text in table.faults)
            table = table.replace(names=names, faults=faults)
    else:
        rows = _rows(options["values"])
        columns = list(rows.T if isinstance(rows, np.ndarray) else zip(*rows, strict=True))
        table = table_of(_labels(given, len(columns), "columns") or [""] * len(columns), columns)
    if "row_labels" in options:
        table = table.replace(row_labels=_labels(options["row_labels"], table.row_count, "rows"))
    return table.usable()


SymmetricMatrix: TypeAlias = Annotated[
    Matrix, pydantic.PlainValidator(_symmetric), Editor("matrix", symmetric=True)
]
#: Dense up to 1,000 rows. Above that, it stays as dense or sparse as it was given.
LargeSymmetricMatrix: TypeAlias = Annotated[
    AnyMatrix, pydantic.PlainValidator(_large_symmetric), Editor("matrix", symmetric=True, large=True)
]
SquareMatrix: TypeAlias = Annotated[Matrix, pydantic.PlainValidator(_square), Editor("matrix")]
#: For showing a matrix that should be symmetric and is not.
LargeSquareMatrix: TypeAlias = Annotated[AnyMatrix, pydantic.PlainValidator(_large_square)]
#: A matrix with one column.
Vector: TypeAlias = Annotated[Matrix, pydantic.PlainValidator(_vector), Editor("vector")]
Data: TypeAlias = Annotated[DataTable, pydantic.PlainValidator(_data), Editor("data")]
Column: TypeAlias = Annotated[str | None, Editor("column", names_from=("data",))]
Columns: TypeAlias = Annotated[list[str], Editor("columns", names_from=("data",))]
