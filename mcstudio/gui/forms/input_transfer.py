"""Brings files and the clipboard into the grid of inputs, and copies its cells back."""

import contextlib
import csv
import functools
import io
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mcstudio.core.errors import InputError
from mcstudio.core.tables import DataTable
from mcstudio.files import tables
from mcstudio.files.exports import inert
from mcstudio.gui import dialogs
from mcstudio.gui.forms.base import Given
from mcstudio.gui.forms.fit_dialog import FitDialog
from mcstudio.gui.forms.input_columns import (
    ARGUMENTS,
    DESCRIPTION,
    DF,
    HEADINGS,
    KIND,
    NAME,
    PREVIEW,
    UNIT,
    cell_of,
)
from mcstudio.gui.forms.input_grid import Import, InputGrid
from mcstudio.gui.forms.input_kinds import CONSTANT, DATA, READINGS, USUAL, forms_of, label_of
from mcstudio.gui.forms.input_row import InputRow, listed, name_and_unit
from mcstudio.gui.forms.input_sheet import InputSheet, named_in
from mcstudio.gui.forms.sources import TableSource
from mcstudio.gui.widgets.basic import menu_text
from mcstudio.gui.widgets.tables import copy_cells
from mcstudio.study.settings import text_of
from mcstudio.toolkit import input_table
from mcstudio.toolkit.input_fields import MAX_INPUTS
from mcstudio.toolkit.input_table import TOTAL, NoHeadingsError, UnsettledError, read_inputs

#: The columns of a copy of the whole table, in which a distribution is one cell.
WHOLE = (NAME, DESCRIPTION, UNIT, KIND, DF)
#: A larger file is not searched for inputs unless it is opened as such.
MOST_BYTES = 1_000_000
FIT, PAIRED = "Fit a distribution…", "Paired readings"
REPLACE, ADD = "Replace the inputs", "Add to them"


class _Found(NamedTuple):
    """What some text or a file could be taken for."""

    cells: Sequence[Sequence[str]] = ()
    inputs: Sequence[InputRow] = ()
    numbers: DataTable | None = None
    notes: Sequence[str] = ()
    formula: str = TOTAL
    #: What the user must settle, and how to read it again then.
    doubt: tuple[UnsettledError, Callable[..., "_Found"]] | None = None


class Transfer:
    def __init__(self, editor: InputGrid, tell: Callable[[str], None]) -> None:
        self._editor, self._tell = editor, tell
        self.source = TableSource(editor, _in_file, _in_text, self._take_table)
        #: The formula that the latest table implied.
        self._implied = ""

    def copy(self) -> None:
        rows, places = self._editor.selection()
        if {NAME, KIND, ARGUMENTS[0]} <= set(places):
            self.copy_rows([self._editor.rows[at] for at in rows])
            return
        chosen, places = [self._editor.rows[at] for at in rows], [at for at in places if at != PREVIEW]
        _copy(chosen, places, [])

    def copy_rows(self, rows: Sequence[InputRow]) -> None:
        _copy(rows, WHOLE, [[HEADINGS[place] for place in WHOLE]])

    def paste(self) -> None:
        self.source.paste(self._take_block)

    def fit(self) -> None:
        if (row := self._editor.current) is not None:
            self._fit(row, row.as_table, row.column)

    def _fit(self, row: InputRow, table: Given, column: str | None) -> None:
        dialog = FitDialog(self._editor, row.name, table, column)
        dialog.chosen.connect(lambda text: self._put([row.with_text(text).edited(df="")]))
        dialog.open()

    def _take_table(self, found: _Found, origin: str) -> None:
        """It goes by its names, wherever the cursor is."""
        if found.doubt:
            self._settle(*found.doubt, origin)
        elif found.inputs:
            self._add(found, origin)
        elif found.numbers is not None:
            self._take_sample(found.numbers, origin, found.notes)
        elif _is_named_numbers(found.cells):
            self._take_named_numbers(found.cells)
        else:
            self._write(found.cells, len(self._editor.rows), NAME)

    def _settle(self, error: UnsettledError, again: Callable[..., _Found], origin: str) -> None:
        choices = {menu_text(each.label): each.options for each in error.choices}
        if answer := dialogs.ask(self._editor, error.question, *choices):
            read = functools.partial(again, **choices[answer])
            self.source.start(f"Reading {origin}…", read, lambda found: self._take_table(found, origin))

    def _take_block(self, found: _Found, origin: str) -> None:
        editor, cells = self._editor, found.cells
        (rows, places), now = editor.selection(), editor.grid.currentIndex()
        top, left = min(rows, default=max(now.row(), 0)), min(places, default=NAME)
        under = editor.rows[top : top + len(cells)]
        width = max(map(len, cells), default=0)
        is_single = len(cells) == width == 1
        if found.inputs or found.doubt or not editor.grid.currentIndex().isValid():
            self._take_table(found, origin)
        elif is_single and len(rows) * len(places) > 1:
            self._write([[cells[0][0]] * len(places)] * len(rows), top, left, rows, places)
        elif found.numbers is not None and not is_single and left not in (DESCRIPTION, DF):
            fits = left in ARGUMENTS and len(under) == len(cells) and found.numbers.row_count == len(cells)
            if fits and all(
                row.kind.is_call and left + width <= ARGUMENTS[0] + len(row.cells) for row in under
            ):
                self._write(_plain_numbers(cells, found.numbers), top, left)
            else:
                self._take_sample(found.numbers, origin)
        elif left == NAME and _is_named_numbers(cells):
            self._take_named_numbers(cells)
        else:
            self._write(cells, top, left)

    def _write(
        self,
        cells: Sequence[Sequence[str]],
        top: int,
        left: int,
        rows: Sequence[int] = (),
        places: Sequence[int] = (),
    ) -> None:
        editor, sheet = self._editor, self._editor.sheet
        places = places or [at for at in range(left, PREVIEW) if not editor.grid.isColumnHidden(at)]
        try:
            if top + len(cells) > (MAX_INPUTS if left == NAME else len(sheet.rows)):
                raise InputError(f"The {len(cells):,} rows do not fit here. New rows need their names.")
            if any(any(line[len(places) :]) for line in cells):
                raise InputError("The cells reach past the last column. Copy them with their headings.")
            for at, line in zip(rows or range(top, top + len(cells)), cells, strict=True):
                if at >= len(sheet.rows) and not (line and line[0].strip()):
                    raise InputError(f"Row {at - top + 1} has no name.")
                for place, text in zip(places, line, strict=False):
                    sheet = sheet.with_cell(at, place, text)
        except InputError as error:
            editor.complained.emit(f"Nothing was changed. {error.message}")
        else:
            editor.take(sheet)

    def _add(self, found: _Found, origin: str) -> None:
        """A table of inputs takes the place of an untouched example, and brings a formula if none is left."""
        editor, sheet, rows, notes = self._editor, self._editor.sheet, found.inputs, [*found.notes]
        names = [row.name for row in rows]
        afresh = editor.is_example() and not set(names) <= set(sheet.names)
        if afresh:
            sheet = InputSheet(formulas=("",) * len(sheet.formulas))
        if (answer := self._replace_or_add(sheet, names, origin)) is None:
            return
        apart = named_in(found.formula)
        is_outdated = answer == REPLACE and found.formula != self._implied
        is_written = bool(sheet.formulas) and (
            not any(sheet.formulas) or (is_outdated and sheet.lines_of(self._implied) is not None)
        )
        if answer == REPLACE:
            sheet = sheet.replaced_by(rows, apart)
            if kept := [row.name for row in sheet.rows if not row.is_blank and row.name not in names]:
                notes.append(f"Not in the table, but kept: {input_table.listed(kept)}.")
        else:
            new = [name for name in names if name not in sheet.names and name not in apart]
            sheet = sheet.with_rows(rows).with_summed(new)
        if is_written:
            sheet, self._implied = sheet.with_formula(found.formula, names, self._implied), found.formula
        elif found.formula != TOTAL and sheet.formulas and sheet.lines_of(found.formula) is None:
            notes.append(f"The formulas were kept, though the table implies {found.formula}.")
        is_three_point = any(row.kind.family == "pert" or "mode" in row.kind.arguments for row in rows)
        editor.take(sheet, afresh=afresh, table=Import(origin, notes, answer == REPLACE, is_three_point))
        self._tell(" ".join(notes))

    def _replace_or_add(self, sheet: InputSheet, names: Sequence[str], origin: str) -> str | None:
        """Only the user knows whether a row that the table lacks has been dropped from it."""
        kept = {*names, *sheet.beside_the_sums()}
        filled = [row.name for row in sheet.rows if not row.is_blank]
        if not (missing := [name for name in filled if name not in kept]):
            return REPLACE
        question = f"These inputs are not in {origin}: {input_table.listed(missing)}."
        answers = (REPLACE, ADD) if 2 * len(missing) < len(filled) else (ADD, REPLACE)
        return dialogs.ask(
            self._editor, f"{question}\n\nReplacing removes them. Adding keeps them.", *answers
        )

    def _take_named_numbers(self, cells: Sequence[Sequence[str]]) -> None:
        """Without headings, only the user knows what the numbers after each name are."""
        count = len(cells[0]) - 1
        offered = (*USUAL, forms_of("uniform")[0], forms_of("triangular")[0])
        kinds = {
            f"{kind.title}: {', '.join(map(label_of, kind.arguments))}": kind
            for kind in sorted(offered, key=lambda kind: "mode" not in kind.arguments)
            if kind.is_call and len(kind.arguments) == count
        } | ({READINGS.title: READINGS} if count > 1 else {})
        if answer := dialogs.pick(self._editor, "What are the numbers after each name?", list(kinds)):
            kind, rows = kinds[answer], []
            for name, *numbers in cells:
                texts = [", ".join(numbers)] if kind.is_sample else numbers
                rows.append(
                    self._row_named(name).edited(
                        kind=kind, typed=dict(zip(kind.arguments, texts, strict=True))
                    )
                )
            self._add(_Found(inputs=rows), "the clipboard")

    def _take_sample(self, table: DataTable, origin: str, notes: Sequence[str] = ()) -> None:
        """Values are never resampled unless the user says so."""
        editor, current = self._editor, self._editor.current

        def ask(question: str, *answers: str) -> str | None:
            return dialogs.ask(editor, "\n\n".join([*notes, question]), *answers)

        if table.row_count == 1:
            table = DataTable(
                ("values",), (np.array([table.column(name)[0] for name in table.numeric_names]),)
            )
        names = table.numeric_names
        bare = [name_and_unit(name, editor.sheet.names)[0] for name in names]
        rows = [
            self._row_named(own if bare.count(own) == 1 and name not in editor.sheet.names else name)
            for own, name in zip(bare, names, strict=True)
        ]
        if len(names) > 1:
            question = (
                f"Each of the {len(names)} columns becomes an input. What are their {table.row_count:,} rows?"
            )
            answer = ask(question, PAIRED, "Separate readings", DATA.title)
        else:
            if current is not None and rows[0] not in editor.rows:
                rows = [current]
            question = f"What are these {table.row_count:,} values of {rows[0].name}?"
            is_known = rows[0].kind is READINGS
            answer = READINGS.title if is_known else ask(question, READINGS.title, DATA.title, FIT)
        rows = [row.with_unit_of(name) for row, name in zip(rows, names, strict=True)]
        if answer == FIT:
            self._fit(rows[0], Given(table, origin), names[0])
        elif answer is not None:
            kind, given = DATA if answer == DATA.title else READINGS, Given(table, origin)
            paired = len(names) > 1 and answer in (PAIRED, DATA.title)
            taken = [
                row.with_kind(kind)
                .with_sample(given, name)
                .edited(paired=paired or (row.paired and len(names) == 1))
                for row, name in zip(rows, names, strict=True)
            ]
            self._put(taken)

    def _put(self, rows: Sequence[InputRow]) -> None:
        editor = self._editor
        editor.take(editor.sheet.with_rows(rows))
        editor.grid.go_to([row.name for row in editor.rows].index(rows[0].name), KIND)

    def _row_named(self, name: str) -> InputRow:
        return next((row for row in self._editor.rows if row.name == name), InputRow(name))


def _copy(rows: Sequence[InputRow], places: Sequence[int], headings: list[list[str]]) -> None:
    def text(row: InputRow, place: int) -> str:
        if place == KIND and ARGUMENTS[0] not in places:
            return row.written
        return "" if place == DF and row.kind.is_sample else cell_of(row, place).text

    copy_cells([*headings, *([inert(text(row, place)) for place in places] for row in rows)])


def _is_number(text: str) -> bool:
    return [type(item) for item in listed(text)] == [float]


def _is_named_numbers(cells: Sequence[Sequence[str]]) -> bool:
    is_block = len({len(line) for line in cells}) == 1 and len(cells[0]) > 1
    return is_block and all(line[0] and all(map(_is_number, line[1:])) for line in cells)


def _plain_numbers(cells: Sequence[Sequence[str]], table: DataTable) -> Sequence[Sequence[str]]:
    """They keep their digits as written, unless they have a currency, groups or a decimal comma."""
    if all(_is_number(text) for line in cells for text in line):
        return cells
    return [
        ["" if np.isnan(number) else text_of(number) for number in line]
        for line in zip(*table.columns, strict=True)
    ]


def _in_text(text: str) -> _Found:
    if not text.strip():
        raise InputError("The clipboard holds no text.")
    cells = [
        [cell.strip().removeprefix("'") for cell in line]
        for line in csv.reader(io.StringIO(text.rstrip("\r\n")), delimiter="\t")
    ]
    if cells[0] == [HEADINGS[place] for place in WHOLE]:
        return _Found(cells, _own_rows(cells[1:]))
    numbers = None
    with contextlib.suppress(InputError):
        table = tables.parse_table(text)
        numbers = table if len(table.numeric_names) == len(table.names) and not table.row_labels else None
    try:
        return _inputs_in(text)
    except InputError as error:
        if numbers is None and len(cells) > 1 and not isinstance(error, NoHeadingsError):
            raise
    return _Found(cells, numbers=numbers)


def _inputs_in(source: Path | str, sheet: str | None = None, **options: Any) -> _Found:
    try:
        table = read_inputs(source, sheet, **options)
    except UnsettledError as error:
        if not error.choices:
            raise
        return _Found(doubt=(error, functools.partial(_inputs_in, source, sheet, **options)))
    return _Found(inputs=InputSheet.of(table).rows, notes=table.notes, formula=table.formula)


def _own_rows(cells: Sequence[Sequence[str]]) -> Sequence[InputRow]:
    sheet = InputSheet()
    for at, line in enumerate(line for line in cells if line and line[0]):
        for place, text in zip(WHOLE, line, strict=False):
            sheet = sheet.with_cell(at, place, text)
    return sheet.rows


def holds_inputs(path: Path, *, or_data: bool) -> bool:
    """Whether it is a table of inputs. Where it could be data instead, some row must be uncertain."""
    for sheet in tables.sheet_names(path) or [""] if path.stat().st_size <= MOST_BYTES else ():
        try:
            found = _inputs_in(path, sheet or None)
        except NoHeadingsError:
            continue
        except InputError:
            found = _Found()
        if not or_data or any(row.kind is not CONSTANT for row in found.inputs):
            return True
    return False


def _in_file(path: Path, sheet: str | None) -> _Found:
    try:
        return _inputs_in(path, sheet)
    except NoHeadingsError as error:
        if not (table := tables.read_table(path, sheet)).numeric_names:
            raise
        has_words = bool(table.row_labels) or len(table.numeric_names) < len(table.names)
        return _Found(numbers=table, notes=[error.message] * has_words)
