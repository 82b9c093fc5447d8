"""Read-only tables that can be copied, and that cost the same however large they are."""

import csv
import functools
import io
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QColor, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableView

from mcstudio.core import formatting
from mcstudio.core.report import MOST_CELLS, Table
from mcstudio.files.exports import inert
from mcstudio.gui import theme
from mcstudio.gui.widgets.basic import tooltip

Index: TypeAlias = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
MEASURED_ROWS = 30
MEASURED_COLUMNS = 40
WIDEST_COLUMN = 420
#: The cells of a row that are put into words together.
STRETCH = 50
#: Qt goes through every column to lay out and to select, so a wider table is shown a page at a time.
PAGE_COLUMNS = 1000


@dataclass(frozen=True)
class Content:
    columns: Sequence[str] = ()
    row_count: int = 0
    cell: Callable[[int, int], str] = lambda row, column: ""
    row_labels: Sequence[str] = ()
    #: Rows to show in the colour of a warning.
    flagged: frozenset[int] = frozenset()

    @classmethod
    def of_rows(
        cls, columns: Sequence[str], rows: Sequence[Sequence[str]], flagged: Sequence[int] = ()
    ) -> "Content":
        return cls(columns, len(rows), lambda row, column: rows[row][column], flagged=frozenset(flagged))

    @classmethod
    def of_table(cls, table: Table) -> "Content":
        @functools.lru_cache(maxsize=256)
        def stretch(row: int, number: int) -> list[str]:
            return formatting.table_row(table, row, STRETCH, number * STRETCH)

        def cell(row: int, column: int) -> str:
            return stretch(row, column // STRETCH)[column % STRETCH]

        return cls(table.columns, len(table.rows), cell, table.row_labels)

    def page(self, first: int) -> "Content":
        columns = self.columns[first : first + PAGE_COLUMNS]
        return replace(self, columns=columns, cell=lambda row, column: self.cell(row, first + column))


class _Model(QAbstractTableModel):
    content = Content()

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.content.row_count

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.content.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == _DISPLAY:
            return self.content.cell(index.row(), index.column())
        if role == _FOREGROUND and index.row() in self.content.flagged:
            return QColor(theme.colour("caution"))
        if role == _TOOLTIP and len(text := self.content.cell(index.row(), index.column())) > 40:
            return tooltip(text)
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if role != _DISPLAY:
            return None
        labels = self.content.columns if orientation == Qt.Orientation.Horizontal else self.content.row_labels
        return labels[section] if section < len(labels) else None


# Looking up an enum member is slow, and Qt asks for many roles of every cell.
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_FOREGROUND = int(Qt.ItemDataRole.ForegroundRole)
_TOOLTIP = int(Qt.ItemDataRole.ToolTipRole)


def compact(view: QTableView) -> None:
    rows = view.verticalHeader()
    rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    rows.setMinimumSectionSize(10)
    rows.setDefaultSectionSize(view.fontMetrics().height() + 7)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    for header in (rows, view.horizontalHeader()):
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(MEASURED_ROWS)


def add_action(view: QTableView, text: str, action: Callable[[], object], keys: Any = None) -> QAction:
    made = QAction(text, view)
    if keys is not None:
        made.setShortcuts(keys)
    made.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
    made.triggered.connect(lambda: action())
    view.addAction(made)
    return made


def selected_block(view: QTableView) -> tuple[list[int], list[int]]:
    """The selected rows and columns; all of them when nothing is selected."""
    ranges = list(view.selectionModel().selection())  # type: ignore[call-overload]
    if not ranges:
        return list(range(view.model().rowCount())), list(range(view.model().columnCount()))
    rows = {row for part in ranges for row in range(part.top(), part.bottom() + 1)}
    columns = {column for part in ranges for column in range(part.left(), part.right() + 1)}
    return sorted(rows), sorted(columns)


def copy_cells(rows: Sequence[Sequence[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    QGuiApplication.clipboard().setText(text.getvalue())


class TableView(QTableView):
    refused = Signal(str)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._model = _Model(self)
        self.setModel(self._model)
        compact(self)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        add_action(self, "Copy", self.copy, QKeySequence.StandardKey.Copy)
        add_action(self, "Select all", self.selectAll, QKeySequence.StandardKey.SelectAll)

    @property
    def content(self) -> Content:
        return self._model.content

    def present(self, content: Content) -> None:
        """Show new cells. If the shape is the same, the selection and scroll position stay."""
        old = self._model.content
        reshaped = (old.columns, old.row_count, old.row_labels) != (
            content.columns,
            content.row_count,
            content.row_labels,
        )
        if reshaped:
            self._model.beginResetModel()
        self._model.content = content
        if reshaped:
            self._model.endResetModel()
            self.verticalHeader().setVisible(bool(content.row_labels))
        self._fit_columns(may_shrink=reshaped)
        self.viewport().update()

    def select_rows(self, rows: Sequence[int]) -> None:
        """Ascending rows, as one change of the selection and in as few ranges as there can be."""
        selection, last_column = QItemSelection(), len(self.content.columns) - 1
        for _, numbered in itertools.groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            run = [row for _, row in numbered]
            selection.select(self._model.index(run[0], 0), self._model.index(run[-1], last_column))
        flags = QItemSelectionModel.SelectionFlag
        self.selectionModel().setCurrentIndex(self._model.index(rows[0], 0), flags.NoUpdate)
        self.selectionModel().select(selection, flags.ClearAndSelect)

    def _fit_columns(self, may_shrink: bool) -> None:
        content, metrics = self.content, self.fontMetrics()
        for column, name in enumerate(
            content.columns[: min(MEASURED_COLUMNS, len(content.columns) - self.wordWrap())]
        ):
            cells = [content.cell(row, column) for row in range(min(content.row_count, MEASURED_ROWS))]
            width = min(metrics.horizontalAdvance(max([name, *cells], key=len)) + 16, WIDEST_COLUMN)
            if may_shrink or width > self.columnWidth(column):
                self.setColumnWidth(column, width)

    def copy(self) -> None:
        self.copy_block(self.content, *selected_block(self))

    def copy_block(self, content: Content, rows: Sequence[int], columns: Sequence[int]) -> None:
        count = len(rows) * len(columns)
        if count > MOST_CELLS:
            self.refused.emit(f"{count:,} cells are too many to copy. Select fewer, or export the table.")
            return
        cells = [[content.cell(row, column) for column in columns] for row in rows]
        if len(columns) == len(content.columns) and count > 1:
            cells.insert(0, list(content.columns))
            if content.row_labels:
                labels = ["", *(content.row_labels[row] for row in rows)]
                cells = [[label, *line] for label, line in zip(labels, cells, strict=True)]
        copy_cells([[inert(cell) for cell in line] for line in cells])
