"""Tables as CSV, at full precision, for pandas, R and spreadsheets."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mcstudio.core.cells import column_names
from mcstudio.core.report import Table
from mcstudio.files.atomic import write_bytes

_NUMBER = r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf)"
_HARMLESS = re.compile(rf"{_NUMBER}( ± {_NUMBER})?%?|[-+]", re.IGNORECASE)


def inert(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _HARMLESS.fullmatch(text)
    return f"'{text}" if is_formula else text


def write_table(path: Path, table: Table) -> None:
    write_bytes(path, table_bytes(table))


def table_bytes(table: Table) -> bytes:
    rows: Iterable[Sequence[Any]] = table.rows.tolist() if isinstance(table.rows, np.ndarray) else table.rows
    if not table.row_labels:
        return csv_bytes(table.columns, rows)
    labelled = ((label, *row) for label, row in zip(table.row_labels, rows, strict=True))
    return csv_bytes(("label", *table.columns), labelled)


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Any]] = ()) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(inert, column_names(header)))
    writer.writerows(map(_cell, row) for row in rows)
    content = text.getvalue()
    # Excel needs the byte order mark to see UTF-8; older R trips on it, so it is there only when needed.
    return content.encode("ascii" if content.isascii() else "utf-8-sig", errors="replace")


def _cell(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value).title()
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return inert(value) if isinstance(value, str) else value
