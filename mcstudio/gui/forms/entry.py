"""A line to type in, which never hides a part of its text without saying so."""

from PySide6.QtCore import QMargins, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QLineEdit, QStyle, QStyleOptionFrame, QWidget

from mcstudio.gui.widgets.basic import tell_whole

#: The pixels on each side of the text: the style sheet's border and padding, and Qt's own margin.
MARGIN = 8


def line_height(widget: QWidget) -> int:
    return widget.fontMetrics().height() + 10


class Entry(QLineEdit):
    #: Whether it takes only whole numbers, so that a drag must give no others.
    is_whole = False

    def __init__(self, name: str = "", placeholder: str = "") -> None:
        super().__init__(placeholderText=placeholder)
        self.setAccessibleName(name)

    def put(self, text: str) -> None:
        if text != self.text():
            self.setText(text)

    def needed_width(self) -> int:
        return self.fontMetrics().horizontalAdvance(self.text()) + 2 * MARGIN + 1

    @property
    def is_cut(self) -> bool:
        return bool(self.text()) and self.needed_width() > self.width()

    def paintEvent(self, event: QPaintEvent) -> None:
        tell_whole(self, self.text() if self.is_cut else "")
        if not self.is_cut or self.hasFocus():
            super().paintEvent(event)
            return
        option, room = QStyleOptionFrame(), self.rect().marginsRemoved(QMargins(MARGIN, 0, MARGIN, 0))
        self.initStyleOption(option)
        # The middle goes, so that a number keeps its sign and its exponent.
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideMiddle, room.width())
        with QPainter(self) as painter:
            self.style().drawPrimitive(QStyle.PrimitiveElement.PE_PanelLineEdit, option, painter, self)
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, text)
