"""A grid with a row for each of a model's inputs, which keeps in step with the formulas."""

import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QScrollArea, QWidget

from mcstudio.core.errors import InputError
from mcstudio.gui import theme
from mcstudio.gui.forms import input_columns as columns
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.figures import meanings
from mcstudio.gui.forms.grid import NO_CELL, SHAPE, Cell, Grid
from mcstudio.gui.forms.input_columns import ARGUMENTS, NAME, PREVIEW
from mcstudio.gui.forms.input_previews import Previews
from mcstudio.gui.forms.input_row import InputRow
from mcstudio.gui.forms.input_sheet import InputSheet
from mcstudio.gui.forms.renaming import Followed, names_in
from mcstudio.gui.forms.wording import about_arguments
from mcstudio.gui.widgets.tables import selected_block
from mcstudio.toolkit.input_fields import MAX_INPUTS

FEWEST_ROWS = 6
#: The lines of the form that stay in view around a long grid.
LINES_AROUND = 11


class Import(NamedTuple):
    """What the rest of the study should know of a table that has come in."""

    origin: str
    notes: Sequence[str]
    replaces: bool
    is_three_point: bool


class InputGrid(FieldEditor):
    """Formulas add rows and rename them, but only the user takes away one that has anything in it."""

    wide = True
    #: The fields of formulas must take these texts. With the flag, the rest of the form starts afresh.
    rewrote = Signal(object, bool)
    #: The edit that is under way is this `Import`.
    imported = Signal(object)
    #: Its rows have changed, by an edit or otherwise.
    redrawn = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sheet, self.used = InputSheet(), frozenset[str]()
        #: Whether the form holds an example that nobody has touched, which an import replaces.
        self.is_example: Callable[[], bool] = lambda: False
        self._followed = Followed()
        self._spans: list[tuple[int, int, int, int]] = []
        self._scrolled: QWidget | None = None
        self.grid, self.previews = Grid("Inputs", columns.HEADINGS, self._cell), Previews(self)
        self.previews.arrived.connect(self.grid.viewport().update)
        self.grid.edited.connect(self._write)
        self.grid.resized.connect(self._lay_out)
        self.setFocusProxy(self.grid)

    @property
    def rows(self) -> tuple[InputRow, ...]:
        return self.sheet.rows

    @property
    def current(self) -> InputRow | None:
        at = self.grid.currentIndex().row()
        return self.rows[at] if 0 <= at < len(self.rows) else None

    def selection(self) -> tuple[list[int], list[int]]:
        """Its rows, and those of its columns that are in view."""
        rows, places = selected_block(self.grid) if self.grid.selectionModel().hasSelection() else ([], [])
        return [at for at in rows if at < len(self.rows)], [
            at for at in places if not self.grid.isColumnHidden(at)
        ]

    def value(self) -> Any:
        return self.sheet.value()

    def set_value(self, value: Any) -> None:
        self.sheet, self._followed = InputSheet.of(value), Followed()
        self._show()

    def state(self) -> Any:
        return self.rows, self.sheet.unread

    def restore(self, state: Any) -> QWidget | None:
        before, self.sheet = self.rows, self.sheet._replace(rows=state[0], unread=state[1])
        self._followed.settle()
        self._show()
        changed = (at for at, each in enumerate(self.rows) if before[at : at + 1] != (each,))
        if (at := next(changed, None)) is not None:
            self.grid.go_to(at, max(self.grid.currentIndex().column(), NAME))
        return None

    def follow(self, siblings: Sequence[Any]) -> None:
        text = "\n".join(filter(None, siblings))
        self.sheet = self.sheet._replace(formulas=tuple(each or "" for each in siblings))
        if not self._followed.take(text):
            return
        with contextlib.suppress(InputError):
            names, lines = names_in(text)
            filled = [each.name for each in self.rows if not each.is_blank]
            renames = self._followed.renames(names, filled)
            self.sheet = self.sheet.following(names[:MAX_INPUTS], lines, dict(renames))
            for old, new in renames:
                self.renamed.emit(old, new)
            self._show()

    def take(self, sheet: InputSheet, *, afresh: bool = False, table: Import | None = None) -> None:
        """An edit by the user."""
        before, self.sheet = self.sheet, sheet.with_wanted_rows()._replace(renames=())
        for old, new in sheet.renames:
            self.renamed.emit(old, new)
        if afresh or sheet.formulas != before.formulas:
            self._followed = Followed()
            self.rewrote.emit(sheet.formulas, afresh)
        if table is not None:
            self.imported.emit(table)
        self._followed.settle()
        self._show()
        self.changed.emit()

    def mark(self, error: InputError | None) -> bool:
        field = f"{error.field}." if error else ""
        named = [at for at, each in enumerate(self.rows) if field.startswith(f"{each.name}.")]
        self.grid.faults, self.fault_place = set(), ""
        if error and named:
            at = max(named, key=lambda at: len(self.rows[at].name))
            self.fault_place = self.rows[at].name
            self.grid.faults = {(at, columns.at_fault(self.rows[at], error))}
        self._lay_out()
        return False

    def explain(self, error: InputError) -> str:
        message = super().explain(error)
        for at, place in self.grid.faults:
            each = self.rows[at]
            if each.kind.is_sample and place in ARGUMENTS and each.as_table.value is None:
                return "Give bare numbers, as in 1.5, 2.5, 3, or open a table. A unit has its own column."
            if each.kind.is_call:
                return about_arguments(message, dict(zip(each.kind.arguments, each.cells, strict=True)))
        return message

    def remedies(self, error: InputError) -> Mapping[str, Callable[[], object]]:
        return {
            f"Use {text}": functools.partial(self._write, at, place, text)
            for at, place in self.grid.faults
            if place in ARGUMENTS and self.rows[at].kind.is_call
            for text in meanings(self._cell(at, place).text)
        }

    def reveal(self) -> None:
        for cell in self.grid.faults:
            self.grid.go_to(*cell)

    def _cell(self, at: int, place: int) -> Cell:
        if at >= len(self.rows):
            help = "Type a name to add an input, or paste rows from a spreadsheet."
            return Cell(hint="Add…", help=help) if place == NAME else NO_CELL
        each = self.rows[at]
        if place == PREVIEW:
            preview = self.previews.of(each)
            figures = preview.figures.partition("\n")[0] * (self.grid.columnWidth(place) > theme.scaled(120))
            return Cell(figures, help=preview.figures, editable=False, muted=True, shape=preview.heights)
        cell = columns.cell_of(each, place)
        if place == NAME and each.name not in self.used:
            return cell._replace(muted=True, help="No formula uses this input.")
        return cell

    def _write(self, at: int, place: int, text: str) -> None:
        try:
            self.take(self.sheet.with_cell(at, place, text))
        except InputError as error:
            self.complained.emit(error.message)

    def _show(self) -> None:
        self.used = self.sheet.used()
        self._lay_out()
        self._head_arguments()
        self.redrawn.emit()

    def _head_arguments(self) -> None:
        self.grid.headings[ARGUMENTS[0] : ARGUMENTS[-1] + 1] = columns.argument_headings(self.rows)
        self.grid.horizontalHeader().viewport().update()

    def _lay_out(self) -> None:
        grid, room = self.grid, self._scrolled.height() if self._scrolled else 0
        most = max(room // grid.verticalHeader().defaultSectionSize() - LINES_AROUND, FEWEST_ROWS)
        grid.present(len(self.rows) + 1, most)
        if not self.isVisible():
            return
        needed = [place for _, place in grid.faults]
        widths = columns.widths_for(self.rows, grid.fontMetrics(), grid.viewport().width(), needed)
        grid.headings[PREVIEW] = columns.HEADINGS[PREVIEW] * (widths[PREVIEW] > theme.scaled(SHAPE))
        grid.share(widths)
        end = max(place for place in ARGUMENTS if widths[place]) + 1
        starts = {
            at: ARGUMENTS[len(each.cells) - 1] for at, each in enumerate(self.rows) if each.kind.ends_long
        }
        spans = [(at, start, 1, end - start) for at, start in starts.items() if end - start > 1]
        if spans != self._spans:
            self._spans = spans
            grid.clearSpans()
            for span in spans:
                grid.setSpan(*span)

    def showEvent(self, event: object) -> None:
        """A long grid takes the height that the form has."""
        outer = self.parentWidget()
        while outer is not None and not isinstance(outer, QScrollArea):
            outer = outer.parentWidget()
        if outer is not None and self._scrolled is None:
            self._scrolled = outer
            outer.installEventFilter(self)
        self._lay_out()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._lay_out()
        return False
