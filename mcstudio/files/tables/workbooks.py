"""Excel and OpenDocument workbooks."""

import contextlib
import dataclasses
import io
import re
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from mcstudio.core.errors import InputError, suggestion
from mcstudio.core.tables import Choice
from mcstudio.files.tables import sheet_signs, sheet_xml
from mcstudio.files.tables.limits import MAX_UNPACKED_BYTES, check_shape
from mcstudio.files.tables.options import advice

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

    from mcstudio.files.tables.grid import Grid

ZIP_MAGIC = b"PK\x03\x04"
XLS_MAGIC = b"\xd0\xcf\x11\xe0"
MOST_LISTED = 8

_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*(e[-+]?\d+)?")
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)((?:\s[^<>]*)?)>")
_ODS_REPEAT = re.compile(rb"""number-(?:rows|columns)-repeated\s*=\s*["'](\d{1,18})""")


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP_MAGIC, XLS_MAGIC))


def sheet_names(data: bytes) -> list[str]:
    with _opened(data, whole=False) as workbook:
        return _worksheets(workbook)


def read_sheet(data: bytes, name: str | None, hidden_cells: str | None, with_signs: bool = False) -> "Grid":
    """`with_signs` keeps the % or the currency with which a number is shown."""
    from python_calamine import SheetVisibleEnum

    with _opened(data, whole=True) as workbook:
        names = _worksheets(workbook)
        if name and name not in names:
            raise InputError(f"There is no sheet '{name}'. {suggestion(name, names)}")
        hidden = {
            sheet.name for sheet in workbook.sheets_metadata if sheet.visible != SheetVisibleEnum.Visible
        }
        candidates = [name] if name else [each for each in names if each not in hidden]
        sheets = [workbook.get_sheet_by_name(each, load_merged_cells=False) for each in candidates]
        filled = [sheet for sheet in sheets if sheet.height]
        if len(filled) > 1:
            filled = [sheet for sheet in filled if _has_numbers(sheet)] or filled
        if len(filled) > 1:
            listed = ", ".join(f"'{sheet.name}'" for sheet in filled)
            raise InputError(
                f"Several sheets hold data: {listed}. Choose one; in a study, write "
                f'{{file = "...", sheet = "{filled[0].name}"}}.'
            )
        if not filled:
            raise InputError(f"The sheet '{name}' is empty." if name else "Every sheet is empty.")
        notes = [f"Read the sheet '{filled[0].name}'."] if len(names) > 1 else []
        unseen: sheet_xml.Hidden = [], []
        signs = {}
        if data.startswith(ZIP_MAGIC):
            place = filled[0].name, workbook.sheet_names.index(filled[0].name)
            unseen = sheet_xml.hidden_in(data, *place)
            signs = sheet_signs.signs_in(data, *place) if with_signs else {}
        elif hidden_cells == "skip":
            raise InputError("An xls file does not show this reader what is hidden. Save it as xlsx.")
        else:
            notes.append("Any hidden rows of an xls file are read like the others.")
            notes += [
                "In an xls file, 5% is read as 0.05. If it has percentages, save it as xlsx."
            ] * with_signs
        return _grid(filled[0], unseen, hidden_cells, notes, signs)


def _grid(
    sheet: Any,
    hidden: sheet_xml.Hidden,
    chosen: str | None,
    notes: list[str],
    signs: Mapping[tuple[int, int], str],
) -> "Grid":
    from mcstudio.files.tables.grid import SHEET, Grid

    margin, kept = sheet.start[1], chosen != "skip"
    in_rows, in_columns = (np.zeros(last + 1, bool) for last in sheet.end)
    for flags, spans in zip((in_rows, in_columns), hidden, strict=True):
        for span in spans:
            flags[span.start : span.stop] = True
    columns = np.flatnonzero(in_columns[margin:]).tolist()
    # Only those with numbers could change a result.
    found: dict[str, set[int]] = {"row": set(), "column": set()}

    def rows() -> Iterator[list[str]]:
        for index, row in enumerate(_rows(sheet)):
            for at in range(len(row)) if in_rows[index] else columns:
                if _NUMBER.fullmatch(row[at]):
                    found["row" if in_rows[index] else "column"].add(index if in_rows[index] else at + margin)
            for at in range(len(row)) if signs else ():
                row[at] = _signed(row[at], signs.get((index, at + margin), ""))
            for at in () if kept else columns:
                row[at] = ""
            yield row

    grid = dataclasses.replace(Grid.of(rows(), SHEET, *notes), margin=margin, keeps_hidden=kept)
    grid = dataclasses.replace(grid, hidden_rows=tuple(np.flatnonzero(in_rows).tolist()))
    if not (what := " and ".join(_listed(noun, places) for noun, places in found.items() if places)):
        return grid
    done = f"{'Read' if kept else 'Skipped'} the sheet's hidden {what}."
    label = f"Read hidden {' and '.join(f'{noun}s' for noun, places in found.items() if places)}"
    grid = dataclasses.replace(grid, choices=(Choice("hidden", label, kept),))
    # Columns are asked for by name, but a row slips unseen into all of them.
    if chosen is None and found["row"]:
        return dataclasses.replace(grid, warnings=(f"{done} {advice('hidden', kept)}",))
    return dataclasses.replace(grid, notes=[*notes, done])


def _listed(noun: str, places: set[int]) -> str:
    numbers = [str(place + 1) for place in sorted(places)[:MOST_LISTED]]
    more = f" and {len(places) - MOST_LISTED:,} more" if len(places) > MOST_LISTED else ""
    return f"{noun}{'s' * (len(places) > 1)} {', '.join(numbers)}{more}"


def _rows(sheet: Any) -> Iterator[list[str]]:
    for row in sheet.iter_rows(preserve_errors=True):
        yield [cell if type(cell) is str else _text(cell) for cell in row]


def _text(cell: Any) -> str:
    if type(cell) is float:
        text = repr(cell).removesuffix(".0")
        return f"{text}0" if text[-4:-3] == "." and text[-3:].isdigit() else text  # Never thousands.
    return str(getattr(cell, "value", cell))  # An error such as #DIV/0! has its text in `value`.


def _signed(text: str, sign: str) -> str:
    if not sign or not re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", text):
        return text
    if sign != "%":
        return f"{text} {sign}"
    percent = float(f"{float(text) * 100:.15g}")
    return f"{_text(percent) if abs(percent) >= 1e-4 else np.format_float_positional(percent, trim='-')}%"


def _has_numbers(sheet: Any) -> bool:
    return any(_NUMBER.fullmatch(cell) for row in _rows(sheet) for cell in row)


def _worksheets(workbook: "CalamineWorkbook") -> list[str]:
    from python_calamine import SheetTypeEnum

    return [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]


@contextlib.contextmanager
def _opened(data: bytes, *, whole: bool) -> Iterator["CalamineWorkbook"]:
    import python_calamine

    try:
        if data.startswith(ZIP_MAGIC):
            _check_archive(data, whole)
        with python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            yield workbook
    except (InputError, KeyboardInterrupt):
        raise
    except python_calamine.PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except BaseException as error:  # A panic in the Rust reader is not an Exception.
        raise InputError(f"This is not a workbook that can be read: {error}") from None


def _check_archive(data: bytes, whole: bool) -> None:
    """The reader allocates the whole rectangle around a sheet's cells, and aborts if it cannot."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES / 1e6:,.0f} MB"
            raise InputError(f"The workbook unpacks to {size / 1e6:,.0f} MB; the limit is {limit}.")
        if not {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
            raise InputError("This archive is not an xlsx or ods workbook. Unpack it, or save it as one.")
        for member in archive.infolist():
            with archive.open(member) as file:
                if member.filename == "content.xml":
                    _check_ods(file)
                elif whole:
                    _check_xlsx(file)


def _check_xlsx(file: IO[bytes]) -> None:
    import polars as pl

    rows = columns = 0
    for chunk in sheet_xml.chunks(file):
        # Only cells that hold something count: formatting alone often reaches the sheet's edge.
        tags = pl.Series([chunk.decode("latin-1")]).str.extract_all(r"""\sr=["'][A-Z]+\d+["'][^<>/]*>""")
        places = tags.explode().drop_nulls().str.slice(4)
        if len(places):
            letters = places.str.extract("^([A-Z]+)").unique().to_list()
            last = max(letters, key=lambda name: (len(name), name))[:8]
            columns = max(columns, sum(26**at * (ord(letter) - 64) for at, letter in enumerate(last[::-1])))
            rows = max(rows, int(places.str.extract(r"(\d+)").cast(pl.Float64).to_numpy().max()))
            check_shape(rows, columns)


def _check_ods(file: IO[bytes]) -> None:
    row = column = width = 0
    for chunk in sheet_xml.chunks(file):
        for tag, attributes in _ODS_TAG.findall(chunk):
            repeat = _ODS_REPEAT.search(attributes) if b"-repeated" in attributes else None
            count = int(repeat[1]) if repeat else 1
            if tag == b"table":
                row = width = 0
            elif tag == b"table-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value" in attributes:
                    width = max(width, column)
                    check_shape(row, width)
