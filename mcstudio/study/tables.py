"""The matrices and tables inside a study: written inline or to side files, and read back."""

import contextlib
import hashlib
import math
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mcstudio.api.parameters import Parameters
from mcstudio.api.table_fields import Data, LargeSquareMatrix, LargeSymmetricMatrix, Vector
from mcstudio.core.errors import InputError
from mcstudio.core.tables import AnyMatrix, DataTable, Matrix, SparseMatrix
from mcstudio.files.names import free_name, safe_name
from mcstudio.files.reading import opened
from mcstudio.files.tables import binary
from mcstudio.files.tables.limits import BLOCK_BYTES
from mcstudio.toolkit.input_table import InputTable, tabled_inputs

MOST_INLINE_CELLS = 2500
SIDE_FILE = re.compile(r"study-[\w.-]+-[0-9a-f]{8}(-\d+)?\.(npy|npz|parquet)")


class _Tables(Parameters):
    symmetric: LargeSymmetricMatrix | None = None
    matrix: LargeSquareMatrix | None = None
    vector: Vector | None = None
    data: Data | None = None


#: The ways in which a parameter can hold tables.
TABLE_KINDS = (*_Tables.model_fields, "inputs")


def read_as(kind: str, value: Any, folder: Path) -> Any:
    """A parameter with its tables in memory, or as it was if it cannot be read as that kind."""
    if kind == "inputs":
        with contextlib.suppress(InputError):
            value = tabled_inputs(value, folder)
    if kind == "inputs" and isinstance(value, Mapping) and not isinstance(value, InputTable):
        return {
            name: {
                **item,
                **{key: read_as("data", item[key], folder) for key in ("data", "readings") if key in item},
            }
            if isinstance(item, Mapping)
            else item
            for name, item in value.items()
        }
    if kind in _Tables.model_fields:
        with contextlib.suppress(InputError):
            return getattr(_Tables.parse({kind: value}, folder), kind)
    return value


def map_tables(value: Any, change: Callable[[AnyMatrix | DataTable, str], Any], key: str = "") -> Any:
    """Plain data in which each table has given way to `change(table, its key)`."""
    if isinstance(value, AnyMatrix | DataTable):
        return change(value, key)
    if isinstance(value, Mapping):
        return {name: map_tables(item, change, str(name)) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_tables(item, change, key) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return value if value is None or isinstance(value, int | float | str) else str(value)


def inline(table: AnyMatrix | DataTable) -> Any:
    if not isinstance(table, DataTable) and table.preset:
        return {**table.preset, **_labels(table)}
    assert not isinstance(table, SparseMatrix)  # It is always too large.
    if isinstance(table, Matrix):
        is_vector = table.values.shape[1] == 1 < len(table.values)
        values = (table.values[:, 0] if is_vector else table.values).tolist()
        return {**labels, "values": values} if (labels := _labels(table)) else values
    columns = [column.tolist() for column in table.columns]
    if not table.row_labels:
        return dict(zip(table.names, columns, strict=True))
    return {"labels": table.names, "row_labels": table.row_labels, "values": list(zip(*columns, strict=True))}


def split_off(
    study: Mapping[str, Any], stem: str = "study", folder: Path | None = None
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The study with a description in place of each preset and a name in place of each large table, and
    those side files by name.

    A name comes from the content, so an earlier study that is still in `folder` keeps its own data.
    """
    side_files: dict[str, bytes] = {}
    # Several parameters may share one table, which is then encoded once.
    references: dict[int, Any] = {}

    def referred_to(table: AnyMatrix | DataTable, key: str) -> Any:
        if not isinstance(table, DataTable) and table.preset:
            return inline(table)
        if _cells(table) > MOST_INLINE_CELLS and id(table) not in references:
            if isinstance(table, Matrix):
                content, suffix, labels = binary.npy_bytes(table.values), ".npy", _labels(table)
            elif isinstance(table, SparseMatrix):
                content, suffix, labels = binary.npz_bytes(table), ".npz", _labels(table)
            else:
                content, suffix, labels = binary.parquet_bytes(table), ".parquet", {}
            start = f"{safe_name(stem)[:25]}-{safe_name(key)[:25]}-{hashlib.sha256(content).hexdigest()[:8]}"
            name = free_name(start, suffix, lambda name: folder is None or _can_hold(folder / name, content))
            side_files[name] = content
            references[id(table)] = {"file": name, **labels} if labels else name
        return references.get(id(table), table)

    return map_tables(study, referred_to), side_files


def joined(value: Any, folder: Path) -> Any:
    """The reverse of `split_off` for a study.toml. A side file that cannot be read stays a name."""
    options = value if isinstance(value, Mapping) else {"file": value}
    if isinstance(name := options.get("file"), str) and SIDE_FILE.fullmatch(name):
        kinds = ("data",) if name.endswith(".parquet") else ("matrix", "vector")
        readings = (read_as(kind, value, folder) for kind in kinds)
        return next((table for table in readings if table is not value), value)
    if isinstance(value, Mapping):
        return {key: joined(item, folder) for key, item in value.items()}
    return [joined(item, folder) for item in value] if isinstance(value, list) else value


def _cells(table: AnyMatrix | DataTable) -> int:
    return table.row_count * len(table.names) if isinstance(table, DataTable) else math.prod(table.shape)


def _labels(matrix: AnyMatrix) -> dict[str, Any]:
    rows, columns = matrix.row_labels, matrix.column_labels
    if rows and rows == columns:
        return {"labels": rows}
    return {key: labels for key, labels in (("row_labels", rows), ("column_labels", columns)) if labels}


def _can_hold(path: Path, content: bytes) -> bool:
    with contextlib.suppress(InputError), opened(path) as file:
        starts = range(0, len(content) + BLOCK_BYTES, BLOCK_BYTES)
        return all(file.read(BLOCK_BYTES) == content[at : at + BLOCK_BYTES] for at in starts)
    return not os.path.lexists(path)
