"""Tables as CSV, at full precision, for pandas, R and spreadsheets; or as NumPy arrays."""

import codecs
import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.cells import column_names
from mcstudio.core.errors import InputError
from mcstudio.core.report import Numbered, Table
from mcstudio.files.atomic import Content, write_bytes

PIECE_CELLS = 100_000
_NUMBER = r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf)"
_HARMLESS = re.compile(rf"{_NUMBER}( ± {_NUMBER})?%?|[-+]", re.IGNORECASE)


def inert(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _HARMLESS.fullmatch(text)
    return f"'{text}" if is_formula else text


def write_table(path: Path, table: Table) -> None:
    """As a NumPy array if the name ends in .npy, and otherwise as CSV."""
    write_bytes(path, table_content(table, path.suffix))


def table_content(table: Table, suffix: str) -> Content:
    if suffix.lower() != ".npy":
        return lambda file: file.writelines(csv_pieces(table))
    if not table.is_numeric:
        raise InputError(f"The table {table.name} holds text, so it can be written only as CSV.")
    return lambda file: np.save(file, np.asarray(table.rows, float).reshape(table.shape), allow_pickle=False)


def is_bulky(table: Table) -> bool:
    """Whether it is an array that is slow to write and to read as text."""
    return isinstance(table.rows, np.ndarray) and table.rows.dtype == float and table.rows.size > PIECE_CELLS


def csv_pieces(table: Table) -> Iterator[bytes]:
    if not is_bulky(table):
        yield table_bytes(table)
        return
    names, labels = table.columns, table.row_labels
    mark = b"" if all(map(str.isascii, labels)) else codecs.BOM_UTF8
    if isinstance(names, Numbered) and re.fullmatch(r"\w*", names.prefix, re.ASCII):
        yield mark + b"label," * bool(labels)
        for start in range(0, len(names), PIECE_CELLS):
            yield b"," * bool(start) + ",".join(names[start : start + PIECE_CELLS]).encode()
        yield b"\r\n"
    else:
        yield mark + csv_bytes((*("label",) * bool(labels), *names)).removeprefix(mark)
    yield from _number_pieces(np.asarray(table.rows), labels)


def _number_pieces(rows: Array, labels: Sequence[str]) -> Iterator[bytes]:
    """Polars is many times faster, but only on few columns. So it gets one, which is then cut into rows."""
    import polars as pl

    width = rows.shape[1]
    # Readers skip a blank line.
    gap = '""' if width == 1 and not labels else ""
    for start in range(0, rows.size, PIECE_CELLS):
        cells, file = rows.flat[start : start + PIECE_CELLS], io.BytesIO()
        frame = pl.Series(cells, nan_to_null=True).to_frame()
        frame.write_csv(file, include_header=False, line_terminator=",", null_value=gap, quote_style="never")
        text = file.getvalue().replace(b"inf", b"Inf") if np.isinf(cells).any() else file.getvalue()
        commas = np.flatnonzero(np.frombuffer(text, np.uint8) == ord(","))
        ends = commas[(-1 - start) % width :: width].tolist()
        lines = [text[before + 1 : end] for before, end in itertools.pairwise((-1, *ends, len(text)))]
        for at, row in enumerate(range(start // width, start // width + len(lines))):
            if labels and start <= row * width < start + len(cells):
                lines[at] = _quoted(inert(labels[row])).encode(errors="replace") + b"," + lines[at]
        yield b"\r\n".join(lines)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if re.search('[,"\r\n]', text) else text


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
