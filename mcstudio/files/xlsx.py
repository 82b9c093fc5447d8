"""Tables as the sheets of an Excel workbook. Text is never written as a formula or a link."""

import io
import itertools
import math
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mcstudio.core.report import Table
from mcstudio.files.names import free_name

#: Excel's limits.
MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT, LONGEST_NAME = 1_048_576, 16_384, 32_767, 31
#: In characters. Excel shows eleven of a number.
NUMBER_WIDTH, WIDEST = 13, 90
#: The archive's comment. A program that saves the workbook again drops it.
MARK = b"Written by MC Studio"


class _Whole(float):
    """XlsxWriter asks for 16 digits, and a float64 can need 17."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).upper()


def xlsx_bytes(tables: Sequence[Table], title: str = "", author: str = "") -> tuple[bytes, list[str]]:
    """With remarks on what Excel has no room for. They are also added to the first sheet."""
    import xlsxwriter

    remarks = [remark for table in tables for remark in _cuts(table)]
    file, taken = io.BytesIO(), {"history"}  # Excel keeps that name for itself.
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as book:
        book.set_properties({"title": _line(title)[:255], "author": _line(author)[:255]})
        head = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "top"})
        text = book.add_format({"text_wrap": True, "valign": "top", "quote_prefix": True})
        for table in tables:
            stem = re.sub(r"[\[\]:*?/\\ ]+", " ", _line(table.title))[: LONGEST_NAME - 4].strip("' ")
            name = free_name(stem or "Table", "", lambda name: name.casefold() not in taken)
            taken.add(name.casefold())
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            for at, width in enumerate(_widths(table)):
                sheet.set_column(at, at, width)
            extra = [("Warning", remark) for remark in remarks] if table is tables[0] else []
            for row, cells in enumerate(itertools.chain(_rows(table), extra)):
                for column, cell in enumerate(cells):
                    _write(sheet, row, column, cell, text if row else head)
    with zipfile.ZipFile(file, "a") as archive:
        archive.comment = MARK
    return file.getvalue(), remarks


def _line(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def _rows(table: Table) -> Iterator[Sequence[Any]]:
    """Its heading, and then as much as fits."""
    labels = table.row_labels
    most = MOST_COLUMNS - bool(labels)
    yield [*[""] * bool(labels), *table.headings[:most]]
    for at, row in enumerate(table.rows[: MOST_ROWS - 1]):
        yield [*labels[at : at + 1], *row[:most]]


def _widths(table: Table) -> Iterator[float]:
    for heading, *cells in zip(*itertools.islice(_rows(table), 1000), strict=False):
        lines = [line for cell in cells if isinstance(cell, str) for line in cell.split("\n")]
        numbers = any(isinstance(cell, float) for cell in cells)
        yield min(max(len(heading), NUMBER_WIDTH * numbers, 8, *map(len, lines)) + 3, WIDEST)


def _write(sheet: Any, row: int, column: int, cell: Any, style: Any) -> None:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, float) and not math.isfinite(cell):
        cell = "" if math.isnan(cell) else "∞" if cell > 0 else "−∞"
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif isinstance(cell, int | float) and (isinstance(cell, float) or abs(cell) <= 2**53):
        sheet.write_number(row, column, _Whole(cell) if isinstance(cell, float) else cell)
    elif cell not in (None, ""):
        text = str(cell)[: LONGEST_TEXT - 1].encode(errors="replace").decode()
        # XlsxWriter would take this for its own markup.
        sheet.write_string(
            row, column, text + " " * (text.startswith("<r>") and text.endswith("</r>")), style
        )


def _cuts(table: Table) -> Iterator[str]:
    height, width = table.shape
    room = MOST_ROWS - 1, MOST_COLUMNS - bool(table.row_labels)
    for count, most, noun in zip((height, width), room, ("rows", "columns"), strict=True):
        if count > most:
            yield f"Excel has room for {most:,} of the {count:,} {noun} of “{table.title}”. CSV has all."
    if not table.is_numeric and any(len(str(cell)) >= LONGEST_TEXT for row in table.rows for cell in row):
        yield f"A text in “{table.title}” is cut to the {LONGEST_TEXT:,} characters of an Excel cell."
