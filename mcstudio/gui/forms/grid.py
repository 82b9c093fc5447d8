"""A table to type in as in a spreadsheet. It costs the same however many rows it has."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPointF, QRect, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPen, QStatusTipEvent
from PySide6.QtWidgets import (
    QApplication,
    QCompleter,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QTableView,
    QWidget,
)

from mcstudio.core.arrays import Array
from mcstudio.gui import theme
from mcstudio.gui.forms.entry import Entry
from mcstudio.gui.forms.figures import shortened
from mcstudio.gui.forms.preview import draw_shape
from mcstudio.gui.widgets.basic import elided, tooltip
from mcstudio.gui.widgets.tables import ROOT, Index, compact

#: The room on each side of a cell's text, and that of a shape and of a menu's arrow.
PADDING, SHAPE, ARROW = 4, 44, 9
_Role, _Flag, _Hint = Qt.ItemDataRole, Qt.ItemFlag, QStyledItemDelegate.EndEditHint
_TEXTS = (int(_Role.DisplayRole), int(_Role.EditRole))
_TIPS = {int(_Role.ToolTipRole), int(_Role.StatusTipRole), int(_Role.AccessibleDescriptionRole)}
_FIXED = _Flag.ItemIsEnabled | _Flag.ItemIsSelectable
_EDITABLE = _FIXED | _Flag.ItemIsEditable
_ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_ARROWS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class Cell(NamedTuple):
    text: str = ""
    #: Stands before the text, where there is room.
    label: str = ""
    #: Stands in for a text that does not fit.
    short: str = ""
    #: Stands in for no text.
    hint: str = ""
    help: str = ""
    editable: bool = True
    #: Whether it holds numbers, which can be dragged, and whether those must be whole.
    numeric: bool = False
    whole: bool = False
    muted: bool = False
    ticked: bool | None = None
    #: What typing is completed to. Such a cell has a menu too.
    choices: Sequence[str] = ()
    shape: Array | None = None


NO_CELL = Cell(editable=False)


class _Model(QAbstractTableModel):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self._grid, self.count, self.headings = grid, 0, list[str]()

    def rowCount(self, parent: Index = ROOT) -> int:
        return self.count

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.headings)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return _EDITABLE if self._grid.cell_at(index).editable else _FIXED

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role in _TEXTS:
            return self._grid.cell_at(index).text
        if role not in _TIPS:
            return None
        cell = self._grid.cell_at(index)
        return tooltip(f"{cell.label} {cell.text}".strip()[:500]) if role == _Role.ToolTipRole else cell.help

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if value != self._grid.cell_at(index).text:
            self._grid.edited.emit(index.row(), index.column(), value)
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        return self.headings[section] if role in _TEXTS and orientation == Qt.Orientation.Horizontal else None


class _Delegate(QStyledItemDelegate):
    def __init__(self, grid: "Grid") -> None:
        super().__init__(grid)
        self._grid = grid

    def createEditor(self, parent: QWidget, option: Any, index: Index) -> QWidget:
        cell = self._grid.cell_at(index)
        entry = Entry(cell.label or self._grid.headings[index.column()], cell.hint)
        entry.setParent(parent)
        entry.setStatusTip(cell.help)
        entry.is_whole = cell.whole
        if cell.choices:
            completer = QCompleter(list(cell.choices), entry)
            completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            entry.setCompleter(completer)
        return entry

    def eventFilter(self, editor: Any, event: QEvent) -> bool:
        """Enter goes down, or from a menu's cell on to what that choice asks for."""
        if not (
            isinstance(event, QKeyEvent) and event.type() == event.Type.KeyPress and event.key() in _ENTER
        ):
            return super().eventFilter(editor, event)
        grid, now, onward = self._grid, self._grid.currentIndex(), editor.completer() is not None
        self.commitData.emit(editor)
        self.closeEditor.emit(editor, _Hint.EditNextItem if onward else _Hint.NoHint)
        if not onward and now.row() + 1 < grid.model().rowCount():
            grid.go_to(now.row() + 1, now.column())
        return True

    def setEditorData(self, editor: Any, index: Index) -> None:
        editor.put(self._grid.cell_at(index).text)

    def updateEditorGeometry(self, editor: Any, option: Any, index: Index) -> None:
        """A narrow cell's editor reaches over its neighbours."""
        box, room = QRect(option.rect), self._grid.viewport().width()
        least = theme.scaled(220 if editor.completer() else 90)
        box.setWidth(min(max(box.width(), editor.needed_width(), least), room))
        box.moveRight(min(box.right(), room - 1))
        editor.setGeometry(box.adjusted(0, -1, 0, 1))

    def paint(self, painter: QPainter, option: Any, index: Index) -> None:
        grid, box = self._grid, option.rect
        cell, metrics = grid.cell_at(index), grid.fontMetrics()
        focused = grid.hasFocus()
        if (index.row(), index.column()) in grid.faults:
            painter.fillRect(box, QColor(theme.colour("error_tint")))
            painter.setPen(QColor(theme.colour("error")))
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        elif option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(theme.colour("selection" if focused else "tint")))
        if focused and index == grid.currentIndex():
            painter.setPen(QColor(theme.colour("accent")))
            painter.drawRect(box.adjusted(0, 0, -1, -1))
        if cell.shape is not None:
            width = min(theme.scaled(SHAPE), box.width() - 2 * PADDING)
            draw_shape(
                painter, QRect(box.left() + PADDING, box.top() + 3, width, box.height() - 6), cell.shape
            )
        if cell.ticked is not None:
            _draw_tick(painter, box, cell.ticked)
        if cell.choices:
            _draw_line(
                painter, QPointF(box.right() - theme.scaled(7), box.center().y() + 1), "muted", _CHEVRON
            )
        text, place = grid.placed(cell, box)
        painter.setPen(QColor(theme.colour("muted")))
        if cell.label and metrics.horizontalAdvance(cell.label) + 2 * PADDING <= place.left() - box.left():
            painter.drawText(box.adjusted(PADDING, 0, 0, 0), _LEFT, cell.label)
        if not cell.muted:
            painter.setPen(QColor(theme.colour("ink" if cell.text else "faded")))
        painter.drawText(place, _LEFT | Qt.TextFlag.TextDontClip, text)


_CHEVRON, _TICK = ((-3, -1.5), (0, 1.5), (3, -1.5)), ((-3, 0), (-1, 2.5), (3, -2.5))


def _draw_line(
    painter: QPainter, centre: QPointF, colour: str, corners: Sequence[tuple[float, float]]
) -> None:
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QPen(QColor(theme.colour(colour)), 1.4 * theme.zoom()))
    painter.drawPolyline([centre + QPointF(*corner) * theme.zoom() for corner in corners])
    painter.restore()


def _draw_tick(painter: QPainter, box: QRect, ticked: bool) -> None:
    square = QRect(0, 0, theme.scaled(13), theme.scaled(13))
    square.moveCenter(box.center())
    painter.fillRect(square, QColor(theme.colour("accent" if ticked else "border")))
    if ticked:
        _draw_line(painter, square.toRectF().center(), "on_accent", _TICK)
    else:
        painter.fillRect(square.adjusted(1, 1, -1, -1), QColor(theme.colour("field")))


class Grid(QTableView):
    """It holds nothing itself: it asks its owner for each cell in view, and says what was typed."""

    edited = Signal(int, int, str)
    #: A cell with a tick or a menu has been clicked, or had Space pressed.
    chosen = Signal(int, int)
    resized = Signal()

    def __init__(self, name: str, headings: Sequence[str], cell: Callable[[int, int], Cell]) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.cell, self._model = cell, _Model(self)
        self.headings = self._model.headings = list(headings)
        self.faults: set[tuple[int, int]] = set()
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self))
        compact(self)
        self.setMouseTracking(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setMinimumSectionSize(10)
        header.setStyleSheet("QHeaderView::section { padding-left: 3px; padding-right: 0; }")
        header.setDefaultAlignment(_LEFT)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)

    def cell_at(self, index: Index) -> Cell:
        return self.cell(index.row(), index.column()) if index.isValid() else NO_CELL

    def present(self, count: int, most: int) -> None:
        """Show `count` rows, in the room of at most `most`. The selection and any open editor stay."""
        model = self._model
        if count > model.count:
            model.beginInsertRows(ROOT, model.count, count - 1)
            model.count = count
            model.endInsertRows()
        elif count < model.count:
            model.beginRemoveRows(ROOT, count, model.count - 1)
            model.count = count
            model.endRemoveRows()
        rows = min(count, most) * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(self.horizontalHeader().sizeHint().height() + rows + 2 * self.frameWidth())
        self.viewport().update()

    def share(self, widths: Sequence[int]) -> None:
        """A column without width is hidden."""
        for column, width in enumerate(widths):
            if self.isColumnHidden(column) != (not width):
                self.setColumnHidden(column, not width)
            if width:
                self.setColumnWidth(column, width)

    def go_to(self, row: int, column: int, *, edit: bool = False) -> None:
        self.setCurrentIndex(self._model.index(row, column))
        self.scrollTo(self.currentIndex())
        if edit and self.cell(row, column).editable:
            self.setFocus()
            self.edit(self.currentIndex())

    def placed(self, cell: Cell, box: QRect) -> tuple[str, QRect]:
        """As much of a cell's text as fits, and where it is drawn."""
        left = PADDING + (cell.shape is not None) * (theme.scaled(SHAPE) + 2 * PADDING)
        room = box.adjusted(left, 0, -PADDING - bool(cell.choices) * theme.scaled(ARROW), 0)
        text, metrics = (cell.text or cell.hint)[:500].replace("\n", " "), self.fontMetrics()
        if room.width() < 2 * PADDING:
            return "", room
        if not cell.numeric:
            text = cell.short if cell.short and metrics.horizontalAdvance(text) > room.width() else text
            return elided(text, metrics, room.width()), room
        if metrics.horizontalAdvance(text) > room.width():
            fitting = (each for each in shortened(text) if metrics.horizontalAdvance(each) <= room.width())
            text = next(fitting, "") or metrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
        return text, room.adjusted(room.width() - metrics.horizontalAdvance(text), 0, 0, 0)

    def moveCursor(self, action: QTableView.CursorAction, modifiers: Qt.KeyboardModifier) -> QModelIndex:
        """Tab goes to the next cell that can be edited."""
        step = {self.CursorAction.MoveNext: 1, self.CursorAction.MovePrevious: -1}.get(action)
        if step is None:
            return super().moveCursor(action, modifiers)
        now, width = self.currentIndex(), len(self.headings)
        for place in range(now.row() * width + now.column() + step, self._model.count * width * step, step):
            row, column = divmod(place, width)
            if place >= 0 and not self.isColumnHidden(column) and self.cell(row, column).editable:
                return self._model.index(row, column)
        return now

    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        if self.hasFocus():
            QApplication.sendEvent(self, QStatusTipEvent(self.cell_at(current).help))

    def keyboardSearch(self, search: str) -> None:
        """Qt would jump to a cell that starts with the key, and the next key would overwrite that."""

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Whoever is only passing through the form by Tab is not led through every cell."""
        is_passing = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.setTabKeyNavigation(not is_passing)
        super().focusInEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setTabKeyNavigation(True)
        super().mousePressEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        now, is_editing = self.currentIndex(), self.state() == self.State.EditingState
        if event.key() in _ARROWS or event.key() == Qt.Key.Key_Escape:
            self.setTabKeyNavigation(event.key() in _ARROWS)
        if event.key() == Qt.Key.Key_Space and self._offers_choice(now):
            self.chosen.emit(now.row(), now.column())
        elif event.key() in _ENTER and now.isValid() and not is_editing:
            self.go_to(now.row(), now.column(), edit=True)
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        index = self.indexAt(event.position().toPoint())
        is_click = event.button() == Qt.MouseButton.LeftButton and self.selectedIndexes() == [index]
        if is_click and self.state() != self.State.EditingState and self._offers_choice(index):
            self.chosen.emit(index.row(), index.column())

    def _offers_choice(self, index: Index) -> bool:
        cell = self.cell_at(index)
        return cell.ticked is not None or bool(cell.choices)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.resized.emit()
