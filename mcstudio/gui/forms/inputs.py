"""The editor for a model's inputs: a grid with a row for each, over the details of the current one."""

import contextlib
import functools
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeySequence
from PySide6.QtWidgets import QMenu, QScrollArea, QWidget

from mcstudio.core.errors import InputError
from mcstudio.formula import FAMILIES, Formulas
from mcstudio.gui import theme
from mcstudio.gui.forms import input_columns as columns
from mcstudio.gui.forms import input_kinds as kinds
from mcstudio.gui.forms.base import FieldEditor, Given
from mcstudio.gui.forms.data import SamplePicker
from mcstudio.gui.forms.grid import NO_CELL, Cell, Grid
from mcstudio.gui.forms.input_columns import ARGUMENTS, KIND, NAME, PREVIEW
from mcstudio.gui.forms.input_previews import Previews
from mcstudio.gui.forms.input_row import InputRow
from mcstudio.gui.forms.input_sheet import TOTAL, InputSheet
from mcstudio.gui.forms.input_transfer import Transfer
from mcstudio.gui.forms.renaming import Followed
from mcstudio.gui.forms.wording import about_arguments
from mcstudio.gui.widgets.basic import STRETCH, Line, Text, column, link, row, tooltip
from mcstudio.gui.widgets.tables import add_action, selected_block
from mcstudio.toolkit.input_fields import MAX_INPUTS

FEWEST_ROWS = 6
#: The lines of the form that stay in view around a long grid.
LINES_AROUND = 7
_Keys = QKeySequence.StandardKey


class InputsEditor(FieldEditor):
    """Formulas add rows and rename them, but only the user takes away one that has anything in it."""

    wide = True
    #: The fields of formulas must take these texts. With the flag, the rest of the form starts afresh.
    rewrote = Signal(object, bool)
    #: The user wants the window's full width, or to give it back.
    room_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sheet = InputSheet()
        #: Whether the form holds an example that nobody has touched, which an import replaces.
        self.is_example: Callable[[], bool] = lambda: False
        self._followed, self._used = Followed(), frozenset[str]()
        self._spanned: tuple[list[int], int] = [], 0
        self._scrolled: QWidget | None = None
        self.grid = Grid("Inputs", columns.HEADINGS, self._cell)
        self.previews = Previews(self, self._show_previews)
        self.transfer = Transfer(self)
        self.source = self.transfer.source
        self.figures, self._told, self.picker = Line(style="help"), Text(style="help"), SamplePicker()
        self._picked: InputRow | None = None
        self._widen = link(
            "Full width", self.room_wanted.emit, "Give the inputs the whole window, or give it back."
        )
        self._total = link("Add their total", self._add_total, f"Add the formula {TOTAL}.")
        self._tidy = link("Remove unused", self._remove_unused, "Remove the rows that no formula uses.")
        self.picker.buttons.addWidget(
            link("Fit…", self.transfer.fit, "Find a distribution that fits these values.")
        )
        self.source.reading.connect(self.tell)
        column(
            self.grid,
            self._told,
            self.figures,
            row(self._total, self._tidy, STRETCH, spacing=2),
            self.picker,
            on=self,
            spacing=2,
        )
        self.setFocusProxy(self.grid)
        self.grid.edited.connect(self._write)
        self.grid.chosen.connect(self._offer_kinds)
        self.grid.resized.connect(self._lay_out)
        self.grid.selectionModel().currentRowChanged.connect(lambda: self._show_current())
        self.picker.changed.connect(self._take_sample)
        self.picker.complained.connect(self.complained)
        add_action(self.grid, "Copy", self.transfer.copy, _Keys.Copy)
        add_action(self.grid, "Copy the whole table", lambda: self.transfer.copy_rows(self.rows))
        add_action(self.grid, "Paste", self.transfer.paste, _Keys.Paste)
        add_action(self.grid, "Clear", self._clear, [QKeySequence(_Keys.Delete), QKeySequence("Backspace")])
        add_action(self.grid, "Remove these rows", lambda: self._remove(self.selection()[0]))
        theme.follow(self, self._show)

    def tools(self) -> Sequence[QWidget]:
        return [
            link("Open…", self.source.choose_file, "Read a table with a row for each input."),
            link("Paste", self.source.paste, "Take a table copied from a spreadsheet."),
            self._widen,
        ]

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
        self.source.cancel()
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
            names = Formulas.parse(text).variables[:MAX_INPUTS] if text else ()
            filled = [each.name for each in self.rows if not each.is_blank]
            renames = self._followed.renames(names, filled)
            self.sheet = self.sheet.following(names, dict(renames))
            for old, new in renames:
                self.renamed.emit(old, new)
            self._show()

    def take(self, sheet: InputSheet, *, afresh: bool = False) -> None:
        """An edit by the user."""
        before, self.sheet = self.sheet, sheet.with_needed_rows()._replace(renames=())
        for old, new in sheet.renames:
            self.renamed.emit(old, new)
        if afresh or sheet.formulas != before.formulas:
            self._followed = Followed()
            self.rewrote.emit(sheet.formulas, afresh)
        self._followed.settle()
        self._show()
        self.changed.emit()

    def tell(self, news: str) -> None:
        """It stays until the next edit."""
        self._told.say(news)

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
            if (
                each.kind.is_sample
                and place in ARGUMENTS
                and each.table.value is None
                and not each.text.strip()
            ):
                return "Type or paste the values, or open a table."
            if each.kind.is_call:
                return about_arguments(message, dict(zip(each.kind.arguments, each.cells, strict=True)))
        return message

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
        if place == NAME and each.name not in self._used:
            return cell._replace(muted=True, help="No formula uses this input.")
        return cell

    def _write(self, at: int, place: int, text: str) -> None:
        try:
            self.take(self.sheet.with_cell(at, place, text))
        except InputError as error:
            self.complained.emit(error.message)

    def _clear(self) -> None:
        rows, places = self.selection()
        if NAME in places:
            self._remove(rows)
            return
        sheet = self.sheet
        for at in rows:
            for place in places:
                sheet = sheet.with_cell(at, place, "")
        self.take(sheet)

    def _remove(self, rows: Collection[int]) -> None:
        self.take(self.sheet.without({self.rows[at].name for at in rows}))

    def _remove_unused(self) -> None:
        self._remove([at for at, each in enumerate(self.rows) if each.name not in self._used])

    def _add_total(self) -> None:
        *others, last = self.sheet.formulas
        self.take(self.sheet._replace(formulas=(*others, f"{last.rstrip()}\n{TOTAL}".lstrip())))

    def _offer_kinds(self, at: int, place: int) -> None:
        def offer(menu: QMenu, kind: kinds.Kind) -> None:
            labels = (
                ", ".join(map(kinds.label_of, kind.arguments))
                if kind.is_call and "(" not in kind.title
                else ""
            )
            action = menu.addAction(f"{kind.title}\t{labels}", functools.partial(self._choose, at, kind))
            action.setToolTip(tooltip(kind.help))
            menu.setToolTipsVisible(True)

        menu = QMenu(self.grid)
        menu.aboutToHide.connect(menu.deleteLater)
        for kind in kinds.USUAL:
            offer(menu, kind)
        menu.addSeparator()
        families = menu.addMenu("All distributions")
        for name in sorted(FAMILIES):
            forms = kinds.forms_of(name)
            within = families.addMenu(kinds.title_of(name)) if len(forms) > 1 else families
            for kind in forms:
                offer(within, kind)
        menu.addAction("Fit to data…", self.transfer.fit)
        offer(menu, kinds.TEXT)
        corner = self.grid.visualRect(self.grid.model().index(at, place)).bottomLeft()
        menu.popup(self.grid.viewport().mapToGlobal(corner))

    def _choose(self, at: int, kind: kinds.Kind) -> None:
        self.take(self.sheet.with_row(at, chosen := self.rows[at].with_kind(kind)))
        if "" in chosen.cells and chosen.table.value is None:
            self.grid.go_to(at, ARGUMENTS[chosen.cells.index("")], edit=True)

    def _take_sample(self) -> None:
        if (each := self.current) is not None:
            table, name, paired = self.picker.state()
            if table is not each.as_table:
                each = each.with_sample(table, name)
            each = each.edited(column=name if each.table.value else None, paired=paired)
            self.take(self.sheet.with_row(self.grid.currentIndex().row(), each))

    def _show(self) -> None:
        self._used = self.sheet.used()
        self.tell("")
        is_idle = len(self._used) < len(self.rows)
        self._total.setVisible(is_idle and len(self.rows) > 1 and "total" not in "".join(self.sheet.formulas))
        self._tidy.setVisible(is_idle and bool(self._used))
        self._lay_out()
        self._show_current()

    def _lay_out(self) -> None:
        grid, room = self.grid, self._scrolled.height() if self._scrolled else 0
        most = max(room // grid.verticalHeader().defaultSectionSize() - LINES_AROUND, FEWEST_ROWS)
        grid.present(len(self.rows) + 1, most)
        needed = [place for _, place in grid.faults]
        widths = columns.widths_for(self.rows, grid.fontMetrics(), grid.viewport().width(), needed)
        grid.share(widths)
        listing = [at for at, each in enumerate(self.rows) if not each.kind.is_call]
        if (spanned := (listing, sum(bool(widths[place]) for place in ARGUMENTS))) != self._spanned:
            self._spanned = spanned
            grid.clearSpans()
            for at in listing:
                grid.setSpan(at, ARGUMENTS[0], 1, max(spanned[1], 2))
        self._widen.setText(
            "Back to the results" if self.width() > 0.9 * self.window().width() else "Full width"
        )

    def _show_previews(self) -> None:
        self.grid.viewport().update()
        self._show_current()

    def _show_current(self) -> None:
        each = self.current
        if headed := each or next(iter(self.rows), None):
            self.grid.headings[ARGUMENTS[0] : ARGUMENTS[-1] + 1] = columns.argument_headings(headed)
            self.grid.horizontalHeader().viewport().update()
        self.figures.setFixedHeight(2 * self.figures.fontMetrics().lineSpacing() + 2)
        if each is None:
            self.figures.setText("" if self.rows else "Type a formula or a name, or paste a table.")
        else:
            first, _, second = self.previews.of(each).figures.partition("\n")
            about = filter(None, (second, each.df and f"df {each.df}", each.description))
            self.figures.setText(f"{each.name}: {first or each.kind.title}\n{' · '.join(about)}")
        is_sample = each is not None and each.kind.is_sample
        self.picker.setVisible(is_sample)
        if each is not None and is_sample and each is not self._picked:
            self._picked = each
            with QSignalBlocker(self.picker):
                self.picker.restore((each.as_table, each.column, each.paired))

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
