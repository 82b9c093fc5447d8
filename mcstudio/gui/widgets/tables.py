"""Read-only tables that can be sorted and copied, and that cost the same however large they are."""

import csv
import functools
import io
import itertools
import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QColor, QGuiApplication, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableView

from mcstudio.core import formatting
from mcstudio.core.answers import typeset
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
    #: The columns to align to the right.
    numeric: Container[int] = ()
    #: What a cell is sorted by, where that is not its text.
    key: Callable[[int, int], Any] | None = None
    #: All the keys at once, for a table that is too long to go through.
    array: Any = None
    #: A cell as it is shown, where that is not as it is copied.
    shown: Callable[[int, int], str] | None = None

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

        def key(row: int, column: int) -> Any:
            return table.rows[row][column]

        def shown(row: int, column: int) -> str:
            return cell(row, column) if isinstance(key(row, column), str) else typeset(cell(row, column))

        array = table.rows if isinstance(table.rows, np.ndarray) and table.is_numeric else None
        numeric: Container[int] = range(len(table.columns))
        if array is None:
            numeric = {at for row in table.rows for at, value in enumerate(row) if isinstance(value, Real)}
        return cls(
            table.headings, len(table.rows), cell, table.row_labels, frozenset(), numeric, key, array, shown
        )

    def text(self, row: int, column: int) -> str:
        return (self.shown or self.cell)(row, column)

    def order(self, column: int, descending: bool) -> Sequence[int]:
        """The rows sorted by a column: numbers, then text, and missing values always last."""
        if self.array is not None:
            values = self.array[:, column].astype(float)
            return np.argsort(-values if descending else values, kind="stable")  # type: ignore[return-value]
        keys = [(self.key or self.cell)(row, column) for row in range(self.row_count)]
        is_missing = [key in (None, "") or (isinstance(key, float) and math.isnan(key)) for key in keys]
        present = sorted(
            (row for row, missing in enumerate(is_missing) if not missing),
            key=lambda row: (1, key.casefold()) if isinstance(key := keys[row], str) else (0, key),
            reverse=descending,
        )
        return [*present, *(row for row, missing in enumerate(is_missing) if missing)]

    def page(self, first: int) -> "Content":
        def shifted(function: Callable[[int, int], Any] | None) -> Any:
            return function and (lambda row, column: function(row, first + column))

        columns = self.columns[first : first + PAGE_COLUMNS]
        return replace(
            self,
            columns=columns,
            cell=shifted(self.cell),
            key=shifted(self.key),
            shown=shifted(self.shown),
            numeric={column for column in range(len(columns)) if first + column in self.numeric},
            array=None if self.array is None else self.array[:, first:],
        )


class _Model(QAbstractTableModel):
    content = Content()
    #: The content's row at each place in the view.
    order: Sequence[int] = ()

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.content.row_count

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.content.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == _DISPLAY:
            return self.content.text(self.order[index.row()], index.column())
        if role == _ALIGNMENT:
            return _RIGHT if index.column() in self.content.numeric else _LEFT
        if role == _FOREGROUND and self.order[index.row()] in self.content.flagged:
            return QColor(theme.colour("caution"))
        if role == _TOOLTIP:
            return tooltip(self.content.text(self.order[index.row()], index.column()))
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        if role == _ALIGNMENT:
            return _RIGHT if across and section in self.content.numeric else _LEFT
        labels = self.content.columns if across else self.content.row_labels
        if role not in (_DISPLAY, _TOOLTIP) or section >= len(labels):
            return None
        label = labels[section if across else self.order[section]]
        return label if role == _DISPLAY else tooltip(label)


# Looking up an enum member is slow, and Qt asks for many roles of every cell.
_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_FOREGROUND = int(Qt.ItemDataRole.ForegroundRole)
_TOOLTIP = int(Qt.ItemDataRole.ToolTipRole)
_ALIGNMENT = int(Qt.ItemDataRole.TextAlignmentRole)
_WHOLE_ROWS = QTableView.SelectionBehavior.SelectRows
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def fit_rows(view: QTableView) -> None:
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 7)


def compact(view: QTableView) -> None:
    """Call it once, after the view has its model."""
    rows = view.verticalHeader()
    rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    rows.setMinimumSectionSize(10)
    theme.follow(view, lambda: fit_rows(view))
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
    view.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    for header in (rows, view.horizontalHeader()):
        header.setHighlightSections(False)
        # Or else each paint of a header asks the model for every selected cell.
        header.setSelectionModel(QItemSelectionModel(view.model(), header))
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

    def __init__(self, name: str, *, sortable: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self._model = _Model(self)
        self.setModel(self._model)
        compact(self)
        header = self.horizontalHeader()
        for each in (header, self.verticalHeader()):
            each.setTextElideMode(Qt.TextElideMode.ElideRight)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        if sortable:
            header.sectionPressed.disconnect()  # Or else a click would select the column too.
            header.setSortIndicatorShown(True)
            header.setSortIndicatorClearable(True)
            header.sortIndicatorChanged.connect(lambda: self._sort())
            add_action(self, "Sort by this column", self._sort_by_current)
        theme.follow(self, lambda: self._fit_columns(may_shrink=True))
        self.verticalScrollBar().valueChanged.connect(lambda: self._fit_columns(may_shrink=False))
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
        header = self.horizontalHeader()
        if old.columns != content.columns:
            with QSignalBlocker(header):
                header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        if reshaped:
            self._model.beginResetModel()
            self._model.content = content
            self._model.order = self._order()
            self._model.endResetModel()
            self.verticalHeader().setVisible(bool(content.row_labels))
        else:
            self._model.content = content
            self._sort()
        header.setStretchLastSection(len(content.columns) - 1 not in content.numeric)
        self._fit_columns(may_shrink=reshaped)
        self.viewport().update()

    def _order(self) -> Sequence[int]:
        header = self.horizontalHeader()
        if not 0 <= (column := header.sortIndicatorSection()) < len(self.content.columns):
            return range(self.content.row_count)
        return self.content.order(column, header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder)

    def _sort(self) -> None:
        """The selection goes with its rows."""
        old, new = self._model.order, self._order()
        if new == old if isinstance(new, range) and isinstance(old, range) else np.array_equal(old, new):
            return
        selected = self.selected_rows() if self.selectionBehavior() == _WHOLE_ROWS else []
        self._model.order = new
        if selected:
            self.select_rows(selected)
        self._fit_columns(may_shrink=False)
        self.viewport().update()
        self.verticalHeader().viewport().update()

    def _sort_by_current(self) -> None:
        header, column = self.horizontalHeader(), max(self.currentIndex().column(), 0)
        again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (
            column,
            Qt.SortOrder.AscendingOrder,
        )
        header.setSortIndicator(
            column, Qt.SortOrder.DescendingOrder if again else Qt.SortOrder.AscendingOrder
        )

    def selected_rows(self) -> list[int]:
        """The content's own row numbers, in the order in which they are shown."""
        places = selected_block(self)[0] if self.selectionModel().hasSelection() else []
        return [int(self._model.order[place]) for place in places]

    def current_row(self) -> int | None:
        """The content's own number of the row that has the cursor."""
        return int(self._model.order[at]) if (at := self.currentIndex().row()) >= 0 else None

    def select_rows(self, rows: Sequence[int]) -> None:
        """The content's own rows, as one change of the selection and in as few ranges as there can be."""
        rows = np.flatnonzero(np.isin(self._model.order, rows)).tolist()
        selection, last_column = QItemSelection(), len(self.content.columns) - 1
        for _, numbered in itertools.groupby(enumerate(rows), lambda pair: pair[1] - pair[0]):
            run = [row for _, row in numbered]
            selection.select(self._model.index(run[0], 0), self._model.index(run[-1], last_column))
        flags = QItemSelectionModel.SelectionFlag
        self.selectionModel().setCurrentIndex(self._model.index(rows[0], 0), flags.NoUpdate)
        self.selectionModel().select(selection, flags.ClearAndSelect)

    def _fit_columns(self, may_shrink: bool) -> None:
        content, metrics, top = self.content, self.fontMetrics(), max(self.rowAt(0), 0)
        arrow = theme.scaled(12) * self.horizontalHeader().isSortIndicatorShown()
        for column, name in enumerate(
            content.columns[: min(MEASURED_COLUMNS, len(content.columns) - self.wordWrap())]
        ):
            rows = self._model.order[top : top + MEASURED_ROWS]
            longest = max((content.text(row, column) for row in rows), key=len, default="")
            heading = metrics.horizontalAdvance(name) + arrow
            width = max(metrics.horizontalAdvance(longest), heading) + theme.scaled(18)
            if column not in content.numeric:
                width = min(width, theme.scaled(WIDEST_COLUMN))
            if may_shrink or width > self.columnWidth(column):
                self.setColumnWidth(column, width)

    def copy(self) -> None:
        self.copy_block(self.content, *selected_block(self))

    def copy_block(self, content: Content, rows: Sequence[int], columns: Sequence[int]) -> None:
        """`rows` are places in the view."""
        count = len(rows) * len(columns)
        if count > MOST_CELLS:
            self.refused.emit(f"{count:,} cells are too many to copy. Select fewer, or export the table.")
            return
        rows = [self._model.order[place] for place in rows]
        cells = [[content.cell(row, column) for column in columns] for row in rows]
        if len(columns) == len(content.columns) and count > 1:
            cells.insert(0, list(content.columns))
            if content.row_labels:
                labels = ["", *(content.row_labels[row] for row in rows)]
                cells = [[label, *line] for label, line in zip(labels, cells, strict=True)]
        copy_cells([[inert(cell) for cell in line] for line in cells])
