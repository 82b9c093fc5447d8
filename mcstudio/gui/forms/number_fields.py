"""One way to find and rewrite the numbers in line edits, formula editors, spin boxes and table cells."""

from dataclasses import dataclass

from PySide6.QtCore import QModelIndex, QPoint, QRectF, Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QDoubleSpinBox, QLineEdit, QPlainTextEdit, QSpinBox, QTableView, QWidget

from mcstudio.gui.forms.entry import Entry
from mcstudio.gui.forms.grid import Grid
from mcstudio.gui.forms.numerals import Numeral, numeral_at
from mcstudio.gui.forms.renaming import shared_length

#: How far beside its digits a number can still be caught, in pixels.
REACH = 3


def to_qt(text: str, position: int) -> int:
    """A position in `text` as Qt counts it, in UTF-16 units."""
    return len(text[:position].encode("utf-16-le", "replace")) // 2


def from_qt(text: str, units: int) -> int:
    return len(text.encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore"))


class NumberField:
    #: What has the focus, and what gets the pointer's events.
    widget: QWidget
    is_whole = False
    #: Whether the pointer is needed to select its text, once it has the focus.
    has_caret = True

    @property
    def surface(self) -> QWidget:
        return self.widget

    def text(self) -> str:
        raise NotImplementedError

    def write(self, text: str, caret: int) -> None:
        """Change the text, with the signals that typing would send."""
        raise NotImplementedError

    def under(self, point: QPoint) -> Numeral | None:
        raise NotImplementedError

    def at_caret(self) -> Numeral | None:
        raise NotImplementedError


def field_of(widget: QWidget) -> NumberField | None:
    """The editable field that a widget is, or is the inside of."""
    parent = widget.parentWidget()
    for each in (parent, widget) if widget.isEnabled() else ():
        if isinstance(each, QSpinBox | QDoubleSpinBox):
            return None if each.isReadOnly() else _Spin(each)
        if isinstance(each, QPlainTextEdit) and widget in (each, each.viewport()):
            return None if each.isReadOnly() else _Lines(each)
        if isinstance(each, QTableView) and widget in (each, each.viewport()):
            if isinstance(each, Grid):
                return _GridCell(each)
            return _Cell(each) if each.editTriggers() else None
        if isinstance(each, QLineEdit) and each is widget:
            return None if each.isReadOnly() else _Line(each)
    return None


@dataclass
class _Line(NumberField):
    widget: QLineEdit

    def __post_init__(self) -> None:
        self.is_whole = isinstance(self.widget, Entry) and self.widget.is_whole

    def text(self) -> str:
        return self.widget.text()

    def write(self, text: str, caret: int) -> None:
        self.widget.setText(text)
        self.widget.setCursorPosition(to_qt(text, caret))
        self.widget.setModified(True)
        self.widget.textEdited.emit(text)
        if (parent := self.widget.parentWidget()) and isinstance(table := parent.parentWidget(), QTableView):
            table.commitData(self.widget)

    def under(self, point: QPoint) -> Numeral | None:
        line, text = self.widget, self.text()
        if (found := numeral_at(text, from_qt(text, line.cursorPositionAt(point)))) is None:
            return None
        # Only the caret tells how far the text has scrolled.
        width = line.fontMetrics().horizontalAdvance
        caret = QRectF(line.inputMethodQuery(Qt.InputMethodQuery.ImCursorRectangle)).center().x()
        x = point.x() - caret + width(text[: from_qt(text, line.cursorPosition())])
        return found if width(text[: found.start]) - REACH <= x <= width(text[: found.end]) + REACH else None

    def at_caret(self) -> Numeral | None:
        return numeral_at(self.text(), from_qt(self.text(), self.widget.cursorPosition()))


@dataclass
class _Spin(NumberField):
    widget: QSpinBox | QDoubleSpinBox

    def __post_init__(self) -> None:
        self.is_whole = isinstance(self.widget, QSpinBox)

    @property
    def surface(self) -> QLineEdit:
        return self.widget.findChildren(QLineEdit)[0]

    def text(self) -> str:
        box = self.widget
        return f"{box.value():.{box.decimals() if isinstance(box, QDoubleSpinBox) else 0}f}"

    def write(self, text: str, caret: int) -> None:
        value = min(max(float(text), self.widget.minimum()), self.widget.maximum())
        if isinstance(self.widget, QSpinBox):
            self.widget.setValue(round(value))
        else:
            self.widget.setValue(value)

    def under(self, point: QPoint) -> Numeral | None:
        return _Line(self.surface).under(point) and self.at_caret()

    def at_caret(self) -> Numeral | None:
        return numeral_at(self.text(), 0)


@dataclass
class _Lines(NumberField):
    widget: QPlainTextEdit

    @property
    def surface(self) -> QWidget:
        return self.widget.viewport()

    def text(self) -> str:
        return self.widget.toPlainText()

    def _cursor(self, position: int) -> QTextCursor:
        cursor = QTextCursor(self.widget.document())
        cursor.setPosition(to_qt(self.text(), position))
        return cursor

    def write(self, text: str, caret: int) -> None:
        old = self.text()
        start = shared_length(old, text)
        kept = shared_length(old[start:][::-1], text[start:][::-1])
        cursor = self._cursor(start)
        cursor.setPosition(to_qt(old, len(old) - kept), QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(text[start : len(text) - kept])
        self.widget.setTextCursor(self._cursor(caret))

    def under(self, point: QPoint) -> Numeral | None:
        nearest = self.widget.cursorForPosition(point)
        box = self.widget.cursorRect(nearest)
        reach = self.widget.fontMetrics().horizontalAdvance("0") // 2 + 1
        if not box.adjusted(-reach, 0, reach, 0).contains(point):
            return None
        return numeral_at(self.text(), from_qt(self.text(), nearest.position()))

    def at_caret(self) -> Numeral | None:
        return numeral_at(self.text(), from_qt(self.text(), self.widget.textCursor().position()))


@dataclass
class _Cell(NumberField):
    """Stands for the cell in which a number was last looked for."""

    widget: QTableView
    cell: tuple[int, int] = (-1, -1)

    @property
    def surface(self) -> QWidget:
        return self.widget.viewport()

    def text(self) -> str:
        return str(self.widget.model().index(*self.cell).data(Qt.ItemDataRole.EditRole))

    def write(self, text: str, caret: int) -> None:
        model = self.widget.model()
        model.setData(model.index(*self.cell), text, Qt.ItemDataRole.EditRole)

    def _number_in(self, row: int, column: int) -> Numeral | None:
        self.cell = row, column
        if row < 0 or not self.widget.model().index(row, column).flags() & Qt.ItemFlag.ItemIsEditable:
            return None
        found = numeral_at(self.text(), 0)
        return found if found and found.end == len(found.text) else None

    def under(self, point: QPoint) -> Numeral | None:
        index = self.widget.indexAt(point)
        if (found := self._number_in(index.row(), index.column())) is None:
            return None
        # The rest of the cell is left for starting a selection.
        alignment = int(index.data(Qt.ItemDataRole.TextAlignmentRole) or Qt.AlignmentFlag.AlignLeft)
        box = self.widget.visualRect(index).adjusted(REACH, 0, -REACH, 0)
        digits = self.widget.fontMetrics().boundingRect(box, alignment, str(index.data()))
        return found if digits.left() - 2 * REACH <= point.x() <= digits.right() + 2 * REACH else None

    def at_caret(self) -> Numeral | None:
        return self._number_in(self.widget.currentIndex().row(), self.widget.currentIndex().column())


@dataclass
class _GridCell(_Cell):
    """Its numbers may stand among other text, such as a unit."""

    widget: Grid
    has_caret = False

    def _numeral(self, index: QModelIndex, position: int) -> Numeral | None:
        cell = self.widget.cell_at(index)
        self.cell, self.is_whole = (index.row(), index.column()), cell.whole
        return numeral_at(cell.text, position) if cell.numeric and cell.editable else None

    def under(self, point: QPoint) -> Numeral | None:
        index, width = self.widget.indexAt(point), self.widget.fontMetrics().horizontalAdvance
        cell = self.widget.cell_at(index)
        shown, box = self.widget.placed(cell, self.widget.visualRect(index))
        x = point.x() - box.left()
        position = sum(width(shown[: end + 1]) <= x for end in range(len(shown)))
        if position > shared_length(shown, cell.text):  # It is past where the text was shortened.
            position = shared_length(shown, cell.text)
        return self._numeral(index, position) if x >= -REACH else None

    def at_caret(self) -> Numeral | None:
        return self._numeral(self.widget.currentIndex(), 0)
