"""Editors for a table of data, and for choosing among its columns."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QCheckBox, QInputDialog, QListWidget, QListWidgetItem, QWidget

from mcstudio.core import formatting
from mcstudio.core.tables import DataTable
from mcstudio.files import tables
from mcstudio.gui import theme
from mcstudio.gui.forms.base import FieldEditor, Given
from mcstudio.gui.forms.scalars import ChoiceEditor
from mcstudio.gui.forms.sources import ReaderChoices, TableSource
from mcstudio.gui.widgets.basic import STRETCH, Line, Text, column, link, row
from mcstudio.gui.widgets.tables import Content, TableView, fit_rows

PREVIEW_ROWS = 4
LISTED_COLUMNS = 6


class DataEditor(FieldEditor):
    wide = True

    def __init__(self) -> None:
        super().__init__()
        self._given = Given(None)
        self._described = ""
        self.source = TableSource(self, tables.read_table, tables.parse_table, self._take)
        self.preview = TableView("Data")
        self.summary = Text(style="help")
        self.source.reading.connect(lambda text: self.summary.say(text or self._described))
        self.choices = ReaderChoices(self.source)
        column(self.preview, self.summary, self.choices, on=self, spacing=3)
        self.set_value(None)
        theme.follow(self, self._fit)

    def _fit(self) -> None:
        fit_rows(self.preview)
        lines = min(self.preview.content.row_count, PREVIEW_ROWS) + 1
        self.preview.setFixedHeight(lines * self.preview.verticalHeader().defaultSectionSize() + 12)

    def tools(self) -> Sequence[QWidget]:
        return [
            link("Open…", self.source.choose_file, "Read a CSV, text, spreadsheet or NumPy file."),
            link("Paste", self.source.paste, "Take cells copied from a spreadsheet."),
            link("Type…", self._type, "Type the values in."),
            link("Clear", lambda: self._take(None, "")),
        ]

    def value(self) -> Any:
        return self._given.value

    def set_value(self, value: Any) -> None:
        self.restore(Given(value))

    def state(self) -> Given:
        return self._given

    def restore(self, state: Any) -> None:
        self.source.cancel()  # What it brought would overwrite this later change.
        self._given, value, origin = state, state.value, state.origin
        self._described = "No data."
        self.preview.setVisible(isinstance(value, DataTable))
        if isinstance(value, DataTable):
            size = f"{value.row_count:,} rows, {len(value.names):,} column{'s' * (len(value.names) != 1)}"
            self._described = " ".join([f"{size} from {origin}." if origin else f"{size}.", *value.notes])

            def cell(row: int, column: int) -> str:
                return formatting.number(value.columns[column][row], 12)

            self.preview.present(Content(value.names, value.row_count, cell, value.row_labels))
            self._fit()
        self.summary.say(self._described)
        self.choices.present(value if isinstance(value, DataTable) else None)

    def _take(self, table: DataTable | None, origin: str) -> None:
        self.restore(Given(table, origin))
        self.changed.emit()

    def _type(self) -> None:
        question = "One row to a line, with the columns' names above if you like:"
        text, accepted = QInputDialog.getMultiLineText(self, "Data", question, self.property("typed") or "")
        if accepted:
            self.setProperty("typed", text)
            self.source.take_text(text, "what you typed")


def _numeric_names(siblings: Sequence[Any]) -> tuple[str, ...]:
    return next((table.numeric_names for table in siblings if isinstance(table, DataTable)), ())


class ColumnEditor(ChoiceEditor):
    def __init__(self) -> None:
        super().__init__([None])
        self._names: tuple[str, ...] | None = None

    def follow(self, siblings: Sequence[Any]) -> None:
        names, chosen = _numeric_names(siblings), self.value()
        if names == self._names:
            return
        # A name that came with the study stays even if it is wrong, so that validation can say so.
        keep = chosen in names or (self._names is None and chosen is not None)
        self._names = names
        self.choice.blockSignals(True)
        self.choice.clear()
        self.choice.add("(the only column)" if len(names) == 1 else "(choose)", None)
        for name in names:
            self.choice.add(name, name)
        self.set_value(chosen if keep else None)
        self.choice.blockSignals(False)


class ColumnsEditor(FieldEditor):
    """Every column ticked is passed on as an empty list, which stands for all of them."""

    def __init__(self) -> None:
        super().__init__()
        self._names: tuple[str, ...] | None = None
        self._chosen: list[str] = []
        self.list = QListWidget()
        self.list.itemChanged.connect(lambda: self._read_ticks())
        self.setFocusProxy(self.list)
        row(self.list, on=self)
        theme.follow(self, self._show_ticks)

    def value(self) -> list[str]:
        return list(self._chosen)

    def set_value(self, value: Any) -> None:
        self._chosen, self._names = [str(name) for name in value] if isinstance(value, list) else [], None

    def restore(self, state: Any) -> None:
        self._chosen = state
        self._show_ticks()

    def follow(self, siblings: Sequence[Any]) -> None:
        names = _numeric_names(siblings)
        if names == self._names:
            return
        if self._names is not None and not set(self._chosen) <= set(names):
            self._chosen = []
        self._names = names
        self._show_ticks()

    def _show_ticks(self) -> None:
        self.list.blockSignals(True)
        self.list.clear()
        # Qt's own height for a row is too small until the list has been styled.
        height = self.fontMetrics().height() + theme.scaled(6)
        for name in self._names or ():
            item, ticked = QListWidgetItem(name, self.list), not self._chosen or name in self._chosen
            item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
            item.setSizeHint(QSize(0, height))
        self.list.blockSignals(False)
        self.list.setFixedHeight(max(min(self.list.count(), LISTED_COLUMNS), 1) * height + 4)

    def _read_ticks(self) -> None:
        items = [self.list.item(index) for index in range(self.list.count())]
        ticked = [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]
        self._chosen = [] if len(ticked) == len(items) else ticked
        self.changed.emit()


class SamplePicker(FieldEditor):
    """A column of a table, as an input's readings or data."""

    def __init__(self, *tools: QWidget) -> None:
        super().__init__()
        self.table, self.column = DataEditor(), ColumnEditor()
        self.paired = QCheckBox("Paired")
        self.paired.setToolTip("Paired inputs were observed together, a row at a time.")
        self.table.changed.connect(lambda: self.column.follow([self.table.value()]))
        for signal in (self.table.changed, self.column.changed, self.paired.toggled):
            signal.connect(self.changed)
        self.table.complained.connect(self.complained)
        choices = row(Line("column", "help"), self.column, self.paired)
        choices.setStretch(1, 1)
        column(row(*self.table.tools(), STRETCH, *tools, spacing=2), choices, self.table, on=self, spacing=3)

    def state(self) -> Any:
        return self.table.state(), self.column.value(), self.paired.isChecked()

    def restore(self, state: Any) -> None:
        self.table.restore(state[0])
        self.column.follow([self.table.value()])
        self.column.set_value(state[1])
        self.paired.setChecked(state[2])
