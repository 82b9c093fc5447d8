"""The formula at the caret, typeset. Its height never changes as one types."""

import functools

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QWidget

from mcstudio.gui import theme
from mcstudio.gui.forms.math_boxes import EM, RULE, Box
from mcstudio.gui.forms.typesetting import DOTS, Statement, statements_of, typeset
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import tooltip

#: Its height, and the largest and the smallest type, in sizes of the window's text.
HEIGHT, LARGEST, SMALLEST = 3.6, 1.15, 0.8
MARGIN = 7


class FormulaPreview(QWidget):
    def __init__(self, named: bool) -> None:
        super().__init__()
        self.setAccessibleName("The formula, typeset")
        self.setToolTip(
            tooltip(f"How the formula at the caret is read. Move the caret to see behind {DOTS}.")
        )
        self._named = named
        self._tasks = Tasks(self)
        self._statements: list[Statement] = []
        self._caret = self._shown_caret = 0
        self._usage = ""
        self._unreadable = self._refused = False
        self._box: Box | None = None
        self._room = QRectF()
        theme.follow(self, self._restyle)

    @property
    def is_reading(self) -> bool:
        return self._tasks.is_busy()

    def read(self, text: str, *, typed: bool) -> None:
        """While what is `typed` cannot be read, the last formula that could stays, dimmed."""

        def present(statements: list[Statement]) -> None:
            self._statements, self._unreadable, self._box = statements, False, None
            self.point_at(self._caret, self._usage)

        def dim(_: object) -> None:
            self._unreadable = True
            if not (typed and text.strip()):
                self._statements = []
            self.update()

        self._tasks.start("parse", functools.partial(statements_of, text, self._named), present, dim)

    def point_at(self, caret: int, usage: str) -> None:
        """`usage` gives the arguments of the function that the caret is in."""
        self._caret, self._usage = caret, usage
        if not (self._unreadable or self.is_reading):
            self._shown_caret, self._box = caret, None
        self.update()

    def refuse(self, refused: bool) -> None:
        """Dim a formula that can be read, but not used."""
        self._refused = refused
        self.update()

    def _restyle(self) -> None:
        self._em = QApplication.font().pointSizeF() * self.logicalDpiY() / 72
        self._box = None
        self.setFixedHeight(round(HEIGHT * self._em))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        room = QRectF(self.rect()).adjusted(MARGIN, 1, -MARGIN, -1)
        dimmed = self._unreadable or self._refused
        with QPainter(self) as painter:
            if dimmed and self._usage:
                painter.setPen(QColor(theme.colour("accent")))
                width = min(self.fontMetrics().horizontalAdvance(self._usage), int(room.width()) // 2)
                usage = self.fontMetrics().elidedText(self._usage, Qt.TextElideMode.ElideRight, width + 1)
                painter.drawText(room, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, usage)
                room.setWidth(room.width() - width - MARGIN)
            if not self._statements or room.isEmpty():
                return
            if self._box is None or room != self._room:
                begun = [each for each in self._statements if each.start <= self._shown_caret]
                statement, least = (begun or self._statements[:1])[-1], SMALLEST * self._em / EM
                self._box = typeset(statement, self._shown_caret, room.width() / least, room.height() / least)
                self._room = room
            box = self._box
            scale = min(LARGEST * self._em / EM, room.width() / box.width, room.height() / box.height)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.colour("faded" if dimmed else "ink")), RULE))
            painter.translate(room.left(), round(room.center().y() + (box.above - box.below) * scale / 2))
            painter.scale(scale, scale)
            box.paint(painter)
