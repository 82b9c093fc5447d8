"""Settings that fold away under one line, which says what they are."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QWidget

from mcstudio.gui import theme
from mcstudio.gui.widgets.basic import column, elided, tell_whole


class Opener(QAbstractButton):
    """A chevron that points down while it is open, with any title and summary beside it."""

    def __init__(self, title: str = "") -> None:
        super().__init__(checkable=True, text=title)
        self.summary = ""
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)

    def summarise(self, summary: str) -> None:
        self.summary = summary
        self.setAccessibleName(f"{self.text()}: {summary}")
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(theme.scaled(16), self.fontMetrics().height() + theme.scaled(10))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.toggle()
        elif event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.setChecked(event.key() == Qt.Key.Key_Right)
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        side, accent = theme.scaled(16), QColor(theme.colour("accent"))
        corners = ((-2, -1), (0, 1), (2, -1)) if self.isChecked() else ((-1, -2), (1, 0), (-1, 2))
        centre, bold = QPointF(side / 2, self.height() / 2), self.font()
        bold.setBold(True)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(accent) if self.hasFocus() else QPen(Qt.PenStyle.NoPen))
            if self.underMouse():
                painter.setBrush(QColor(theme.colour("tint")))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)
            painter.setPen(QPen(accent, side / 10))
            painter.drawPolyline([centre + QPointF(*corner) * side / 9 for corner in corners])
            if not self.text():
                return
            room = self.rect().adjusted(
                side + QFontMetrics(bold).horizontalAdvance(f"{self.text()}  "), 0, 0, 0
            )
            summary = elided(self.summary, self.fontMetrics(), room.width())
            tell_whole(self, "" if summary == self.summary else self.summary)
            painter.setPen(QColor(theme.colour("muted")))
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, summary)
            painter.setFont(bold)
            painter.setPen(accent)
            painter.drawText(self.rect().adjusted(side, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, self.text())


class Fold(QWidget):
    def __init__(self, title: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.opener, self.content = Opener(title), QWidget(self)
        self._layout = column(on=self.content, margins=(0, 0, 0, 6), spacing=2)
        column(self.opener, self.content, on=self, spacing=2)
        self.content.hide()
        self.opener.toggled.connect(self.content.setVisible)

    def add(self, *parts: QWidget) -> None:
        for part in parts:
            self._layout.addWidget(part)

    def summarise(self, summary: str) -> None:
        self.opener.summarise(summary)


def unfold(widget: QWidget) -> None:
    """Open the fold that a widget is in, if any."""
    if (parent := widget.parentWidget()) is not None:
        if isinstance(parent, Fold) and widget is not parent.opener:
            parent.opener.setChecked(True)
        unfold(parent)
