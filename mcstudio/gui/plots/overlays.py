"""What is painted over a plot's picture."""

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from mcstudio.gui import theme
from mcstudio.gui.plots.names import metrics
from mcstudio.gui.plots.readout import Readout


def paint_marker(painter: QPainter, area: QRectF, x: float, off_side: int) -> None:
    """With its value off a side of the view, it has no line, and its handle points that way."""
    zoom, ink = theme.zoom(), QColor(theme.colour("ink"))
    if not off_side:
        painter.fillRect(QRectF(x - zoom, area.top(), 2 * zoom, area.height()), ink)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(ink)
    painter.drawRoundedRect(QRectF(x - 11 * zoom, 1, 22 * zoom, 14 * zoom), 4 * zoom, 4 * zoom)
    painter.setBrush(QColor(theme.colour("panel")))
    for side in (off_side,) if off_side else (-1, 1):
        corners = (2, 3.5), (7.5, 7), (2, 10.5)
        painter.drawPolygon([QPointF(x + side * across * zoom, 1 + down * zoom) for across, down in corners])


def paint_grip(painter: QPainter, area: QRectF, x: float, colour: str) -> None:
    """Shows that a rule can be dragged."""
    zoom, y = theme.zoom(), area.center().y()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(QRectF(x - 5 * zoom, y - 11 * zoom, 10 * zoom, 22 * zoom), 3 * zoom, 3 * zoom)
    for across in (-2, 1):
        painter.fillRect(
            QRectF(x + across * zoom, y - 6 * zoom, zoom, 12 * zoom), QColor(theme.colour("panel"))
        )


def paint_scroll(painter: QPainter, area: QRectF, first: int, shown: int, count: int) -> None:
    """Shows which part of a long list of bars is in view."""
    x, row = area.right() + theme.scaled(8), area.height() / count
    for name, top, rows in (("line", 0, count), ("muted", first, shown)):
        painter.setPen(QPen(QColor(theme.colour(name)), theme.scaled(4), c=Qt.PenCapStyle.RoundCap))
        painter.drawLine(QLineF(x, area.top() + top * row, x, area.top() + (top + rows) * row))
    painter.setFont(theme.small_font())
    corner = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignBottom
    painter.drawText(
        painter.window().adjusted(2, 0, 0, -1), corner, f"{first + 1}–{first + shown} of {count}"
    )


def paint_readout(painter: QPainter, area: QRectF, size: QSize, readout: Readout) -> None:
    x = min(max(readout.x, area.left()), area.right())
    y = min(max(readout.y, area.top()), area.bottom())
    painter.setPen(QPen(QColor(theme.colour("ink")), 1.5 * theme.zoom()))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawEllipse(QPointF(x, y), theme.scaled(4), theme.scaled(4))
    if not readout.lines:
        return
    text, pad, gap = "\n".join(readout.lines), theme.scaled(4), theme.scaled(10)
    flags = Qt.AlignmentFlag.AlignLeft.value | Qt.TextFlag.TextWordWrap.value
    box = metrics().boundingRect(QRectF(0, 0, size.width() - 4 * pad - 2, size.height()), flags, text)
    box.adjust(0, 0, 3 * pad, 2 * pad)
    left = x + gap if x + gap + box.width() < size.width() else max(x - gap - box.width(), 1)
    top = y - gap - box.height() if y - gap > box.height() else min(y + gap, size.height() - box.height() - 1)
    box.moveTo(round(left) + 0.5, max(round(top), 0) + 0.5)
    painter.setPen(QColor(theme.colour("border")))
    painter.setBrush(QColor(theme.colour("field")))
    painter.drawRoundedRect(box, pad, pad)
    painter.setPen(QColor(theme.colour("ink")))
    painter.setFont(theme.small_font())
    painter.drawText(box.adjusted(1.5 * pad, pad, -pad, 0), flags, text)
