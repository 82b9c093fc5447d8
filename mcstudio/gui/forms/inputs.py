"""The editor for a model's inputs: their grid with its tools, over the details of the current row."""

import functools
from collections.abc import Collection, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from mcstudio.formula import FAMILIES
from mcstudio.gui import theme
from mcstudio.gui.forms import input_kinds as kinds
from mcstudio.gui.forms.data import SamplePicker
from mcstudio.gui.forms.input_columns import ARGUMENTS, KIND, NAME
from mcstudio.gui.forms.input_grid import InputGrid
from mcstudio.gui.forms.input_row import InputRow
from mcstudio.gui.forms.input_transfer import Transfer
from mcstudio.gui.widgets.basic import STRETCH, Banner, Line, Text, column, link, row, tooltip
from mcstudio.gui.widgets.tables import add_action
from mcstudio.toolkit.input_table import TOTAL, InputTable, listed

_Keys = QKeySequence.StandardKey


class InputsEditor(InputGrid):
    #: The user wants the window's full width, or to give it back.
    room_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.figures, self.news = Line(style="help"), Banner()
        self.transfer = Transfer(self, self._tell)
        self.source = self.transfer.source
        self._picked: InputRow | None = None
        self._widen = link(
            "Full width", self.room_wanted.emit, "Give the inputs the whole window, or give it back."
        )
        self._total = link("Add their total", self._add_total, "Add up the rows.")
        self.outside = Text(style="caution")
        self._tidy = link("Remove unused", self._remove_unused, "Remove the rows that no formula uses.")
        # What is left out of a sum is said above the grid, as the end of a long one is out of view.
        offers = row(self._total, self._tidy, STRETCH, spacing=2)
        self._join = link("Add to the sum", lambda: self.take(self.sheet.with_summed(self._unused())))
        left_out = row(self.outside, self._join, spacing=2)
        left_out.setStretch(0, 1)
        self._layout = column(self.news, left_out, self.grid, offers, self.figures, on=self, spacing=2)
        self.source.reading.connect(lambda text: self.figures.setText(text) if text else self._show_current())
        self.redrawn.connect(self._show_tools)
        self.previews.arrived.connect(self._show_current)
        self.grid.chosen.connect(lambda: self._offer_kinds())
        self.grid.selectionModel().currentRowChanged.connect(lambda: self._show_current())
        add_action(self.grid, "Copy", self.transfer.copy, _Keys.Copy)
        add_action(self.grid, "Copy the whole table", lambda: self.transfer.copy_rows(self.rows))
        add_action(self.grid, "Paste", self.transfer.paste, _Keys.Paste)
        add_action(self.grid, "Clear", self._clear, [QKeySequence(_Keys.Delete), QKeySequence("Backspace")])
        add_action(self.grid, "Change the distribution…", self._offer_kinds)
        add_action(self.grid, "Remove these rows", lambda: self._remove(self.selection()[0]))
        theme.follow(self, self._show)

    def tools(self) -> Sequence[QWidget]:
        return [
            link("Open…", self.source.choose_file, "Read a table with a row for each input."),
            link("Paste", self.source.paste, "Take a table copied from a spreadsheet."),
            self._widen,
        ]

    @functools.cached_property
    def picker(self) -> SamplePicker:
        picker = SamplePicker(link("Fit…", self.transfer.fit, "Find a distribution that fits these values."))
        picker.changed.connect(self._take_sample)
        picker.complained.connect(self.complained)
        self._layout.addWidget(picker)
        return picker

    def set_value(self, value: Any) -> None:
        super().set_value(value)
        self._tell(" ".join(value.notes) if isinstance(value, InputTable) else "")

    def _tell(self, news: str) -> None:
        self.news.say(news, "note")

    def restore(self, state: Any) -> QWidget | None:
        self.source.cancel()  # What it brought would overwrite this later change.
        self._tell("")
        return super().restore(state)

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
        self._remove([at for at, each in enumerate(self.rows) if each.name not in self.used])

    def _add_total(self) -> None:
        self.take(self.sheet.with_formula(TOTAL, [each.name for each in self.rows if not each.is_blank]))

    def _unused(self) -> list[str]:
        return [each.name for each in self.rows if each.name not in self.used]

    def _offer_kinds(self) -> None:
        if self.current is None:
            return
        at = self.grid.currentIndex().row()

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
        corner = self.grid.visualRect(self.grid.model().index(at, KIND)).bottomLeft()
        menu.popup(self.grid.viewport().mapToGlobal(corner))

    def _choose(self, at: int, kind: kinds.Kind) -> None:
        """It goes for all the selected rows."""
        self.take(
            self.sheet.with_rows(self.rows[each].with_kind(kind) for each in {at, *self.selection()[0]})
        )
        chosen = self.rows[at]
        if "" in chosen.cells and chosen.table.value is None:
            self.grid.go_to(at, ARGUMENTS[chosen.cells.index("")], edit=True)

    def _take_sample(self) -> None:
        if (each := self.current) is not None:
            table, name, paired = self.picker.state()
            if table is not each.as_table:
                each = each.with_sample(table, name)
            if name and name != each.column:
                each = each.with_unit_of(name)
            each = each.edited(column=name if each.table.value else None, paired=paired)
            self.take(self.sheet.with_row(self.grid.currentIndex().row(), each))

    def _show_tools(self) -> None:
        is_idle = bool(self.sheet.formulas) and len(self.used) < len(self.rows)
        runs, has_total = self.sheet.runs(), "total" in "".join(self.sheet.formulas)
        self.outside.say(f"Not in the sum: {listed(self._unused())}." if is_idle and runs else "")
        self._join.setVisible(is_idle and len(runs) == 1)
        self._total.setVisible(is_idle and len(self.rows) > 1 and not (runs or has_total))
        self._tidy.setVisible(is_idle and bool(self.used))
        self._show_current()

    def _show_current(self) -> None:
        each = self.current
        self.figures.setFixedHeight(2 * self.figures.fontMetrics().lineSpacing() + 2)
        if each is None:
            self.figures.setText("" if self.rows else "Type a formula or a name, or paste a table.")
        else:
            first, _, second = self.previews.of(each).figures.partition("\n")
            about = filter(None, (second, each.df and f"df {each.df}", each.description))
            self.figures.setText(f"{each.name}: {first or each.kind.title}\n{' · '.join(about)}")
        is_sample = each is not None and each.kind.is_sample
        if is_sample or self._picked is not None:
            self.picker.setVisible(is_sample)
        if each is not None and is_sample and each is not self._picked:
            self._picked = each
            with QSignalBlocker(self.picker):
                self.picker.restore((each.as_table, each.column, each.paired))

    def resizeEvent(self, event: object) -> None:
        self._widen.setText(
            "Back to the results" if self.width() > 0.9 * self.window().width() else "Full width"
        )
