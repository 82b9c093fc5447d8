"""Shares a canvas between the data and the words of its axes, and paints those."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from mcstudio.core import ticks
from mcstudio.core.plots import Plot, runs_down
from mcstudio.gui import theme
from mcstudio.gui.plots.names import elided, fitted, metrics, text_width
from mcstudio.gui.plots.scales import Range, Scale, drawable, from_range

#: The most of a canvas's width that names on the y axis may take.
NAMES_SHARE = 0.5
#: The most lines that a bar is given for its name.
NAME_LINES = 3
_CENTRE = Qt.AlignmentFlag.AlignCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Label(NamedTuple):
    box: QRectF
    text: str
    #: All of it, where `text` is shortened.
    whole: str
    alignment: Qt.AlignmentFlag = _CENTRE


def names_fit(names: Sequence[str], width: float) -> bool:
    """Whether they fit side by side under a plot on a canvas this wide."""
    line = metrics().height()
    return all(text_width(name) + line / 3 <= (width - 5 * line) / len(names) for name in names)


def name_height() -> float:
    return metrics().height() * 0.9


def row_height(names: Sequence[str], width: float) -> float:
    """What a bar needs for the longest of these names to be whole, on a canvas this wide."""
    lines = max(map(len, fitted(names, math.floor(NAMES_SHARE * width), NAME_LINES)), default=1)
    return name_height() if lines == 1 else lines * metrics().height() + 1


def rows_that_fit(plot: Plot, size: QSize) -> int:
    """How many of its names fit one above another on a canvas of this size."""
    height = size.height() - _margins(metrics().height(), True)
    return max(int(height / row_height(plot.y_ticks, size.width())), 1)


def _margins(line: float, ticked: bool) -> float:
    return (1.5 + ticked) * line + 3


class Axes:
    def __init__(self, plot: Plot, ranges: Sequence[Range], size: QSize) -> None:
        self._plot, self._size, self._font = plot, size, metrics()
        self._line = line = self._font.height()
        self._whole = [ticks.is_whole(plot, axis) for axis in (0, 1)]
        self.labels: list[Label] = []
        top, height = round(line / 2), max(round(size.height() - _margins(line, plot.axes)), 8)
        beside = line + 2 if plot.y_label and plot.axes else 0
        left, marks = beside + 2 * line * plot.axes, list[ticks.Tick]()
        # With equal scales the y range depends on the width that its own ticks leave.
        for _ in range(3 if plot.equal_aspect else 1):
            self._place(QRectF(left, top, max(size.width() - left - line, 8), height), ranges)
            marks = self._marks(1)
            widest = max((text_width(mark.text) for mark in marks), default=0)
            widest = min(widest, math.floor(NAMES_SHARE * size.width())) if plot.y_ticks else widest
            left = max(math.ceil(beside + widest + 8), left if plot.equal_aspect else 0)
        self._place(QRectF(left, top, max(round(size.width() - left - line), 8), height), ranges)
        self._grid: list[QLineF] = []
        self._label_x(self._marks(0))
        self._label_y(self._marks(1) if plot.equal_aspect else marks, left - beside - 7)
        self._y_title = QPointF(self.area.left() - left + line / 2, self.area.center().y())

    def _place(self, area: QRectF, ranges: Sequence[Range]) -> None:
        plot, ranges, lengths = self._plot, list(ranges), [area.width(), area.height()]
        if plot.equal_aspect:
            unit = max((high - low) / length for (low, high), length in zip(ranges, lengths, strict=True))
            for axis, (low, high) in enumerate(ranges):
                if (plot.x_range, plot.y_range)[axis]:
                    lengths[axis] = max((high - low) / unit, 1)
                else:
                    more = (unit * lengths[axis] - (high - low)) / 2
                    ranges[axis] = drawable(low - more, high + more, (plot.log_x, plot.log_y)[axis])
        self.area = QRectF(0, 0, *lengths)
        self.area.moveCenter(area.center())
        ends = self.area.bottom(), self.area.top()
        self.scales = (
            Scale(plot.log_x, *ranges[0], self.area.left(), self.area.right()),
            Scale(plot.log_y, *ranges[1], *(ends[::-1] if runs_down(plot) else ends)),
        )

    def _marks(self, axis: int) -> list[ticks.Tick]:
        scale, names = self.scales[axis], (self._plot.x_ticks, self._plot.y_ticks)[axis]
        length = abs(scale.end - scale.start)
        if not self._plot.axes:
            return []
        if names:
            places = range(max(math.ceil(scale.low), 0), min(math.floor(scale.high) + 1, len(names)))
            widest = max((text_width(names[at]) for at in places[:50]), default=0)
            need = name_height() if axis else min(widest, 4 * self._line) + self._line / 3
            every = max(math.ceil(need * scale.step(0) - 0.05), 1)
            return [ticks.Tick(at, names[at]) for at in places[::every]]

        def room(text: str) -> float:
            return max(self._line * 1.2 + (not axis) * text_width(text), length / 9)

        return ticks.ticks(
            from_range(scale.low, scale.log),
            from_range(scale.high, scale.log),
            length,
            room,
            log=scale.log,
            whole=self._whole[axis],
        )

    def _label_x(self, marks: Sequence[ticks.Tick]) -> None:
        area, line, named, across = self.area, self._line, bool(self._plot.x_ticks), self._size.width()
        places = [self.scales[0].pixel(mark.at) for mark in marks]
        room = abs(places[1] - places[0]) - line / 4 if len(places) > 1 else area.width()
        names = fitted([mark.text for mark in marks], room) if named else ()
        for at, (x, mark) in enumerate(zip(places, marks, strict=True)):
            text = names[at][0] if named else mark.text
            width = text_width(text) + 2
            box = QRectF(min(max(x - width / 2, 0), across - width), area.bottom() + 2, width, line)
            self.labels.append(Label(box, text, mark.text))
            if not named:
                self._grid.append(QLineF(round(x), area.top(), round(x), area.bottom()))
        title = elided(self._plot.x_label, across - 4)
        width = text_width(title) + 2
        left = min(max(area.center().x() - width / 2, 0), across - width)
        box = QRectF(left, area.bottom() + 2 + line * self._plot.axes, width, line)
        self.labels.append(Label(box, title, self._plot.x_label))

    def _label_y(self, marks: Sequence[ticks.Tick], width: float) -> None:
        area, named = self.area, bool(self._plot.y_ticks)
        places = [self.scales[1].pixel(mark.at) for mark in marks]
        room = abs(places[1] - places[0]) if len(places) > 1 else area.height()
        names = fitted(self._plot.y_ticks, width, max(int(room / self._line), 1))
        for y, mark in zip(places, marks, strict=True):
            lines = names[int(mark.at)] if named else [mark.text]
            height = self._line * len(lines)
            box = QRectF(area.left() - 5 - width, y - height / 2, width, height)
            self.labels.append(Label(box, "\n".join(lines), mark.text, _RIGHT))
            if not (named and runs_down(self._plot)):
                self._grid.append(QLineF(area.left(), round(y), area.right(), round(y)))

    def whole_text_at(self, point: QPointF) -> str:
        if abs(point.x() - self._y_title.x()) < self._line / 2:
            return self._plot.y_label
        under = (label for label in self.labels if "…" in label.text and label.box.contains(point))
        return next((label.whole for label in under), "")

    def paint(self, painter: QPainter) -> None:
        area = self.area
        painter.setFont(theme.small_font())
        if self._plot.axes:
            painter.setPen(QPen(QColor(theme.colour("line")), 0))
            painter.drawLines(self._grid)
            painter.setPen(QPen(QColor(theme.colour("border")), 0))
            painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
        painter.setPen(QColor(theme.colour("muted")))
        for label in self.labels:
            painter.drawText(label.box, label.alignment | Qt.TextFlag.TextDontClip, label.text)
        if self._plot.axes and self._plot.y_label:
            height = self._size.height()
            title = elided(self._plot.y_label, height - 4)
            length = text_width(title) + 2
            painter.translate(self._y_title.x(), max(self._y_title.y(), length / 2))
            painter.rotate(-90)
            painter.drawText(QRectF(-length / 2, -self._line / 2, length, self._line), _CENTRE, title)
            painter.resetTransform()
