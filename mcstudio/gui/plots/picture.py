"""A plot as pixels, in which only what has changed is worked out and painted again."""

import itertools
from collections.abc import Collection

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPixmap

from mcstudio.core.plots import Plot, Scatter, runs_down
from mcstudio.gui import theme
from mcstudio.gui.plots import scales
from mcstudio.gui.plots.axes import Axes
from mcstudio.gui.plots.layers import Shape

#: How many times wider than its data an axis may stay, during a run and while a number is dragged.
LOOSEST, LOOSEST_WITH_GHOSTS = 1.6, 3.0
#: This many dots take longer to paint than a copy of their picture does.
MANY_DOTS = 300


class Picture:
    def __init__(self) -> None:
        self.axes: Axes | None = None
        self._layout: tuple[object, ...] = ()
        self._ranges: dict[tuple[int, bool], scales.Range] = {}
        self._shapes: list[Shape] = []
        self._painted: list[Shape] = []
        #: The axes alone; and with the first layers, for as long as those stay the same.
        self._bare = self._backdrop = QPixmap()
        self._in_backdrop: list[Shape] = []
        self._dots: dict[Shape, QPixmap] = {}

    def compose(self, plot: Plot, size: QSize, ghosts: int, moving: bool, held: Collection[int]) -> QRect:
        """Gives the part that now looks different. While `moving`, axes shift seldom, unless `held`."""
        changed = QRect()
        with np.errstate(all="ignore"):
            ranges = self._fit(plot, LOOSEST_WITH_GHOSTS if ghosts else LOOSEST if moving else 0, held)
            words = plot.x_label, plot.y_label, plot.x_ticks, plot.y_ticks
            given = plot.x_range is None, plot.y_range is None
            layout = (ranges, size, words, given, plot.axes, plot.equal_aspect, runs_down(plot), moving)
            if layout != self._layout or self.axes is None:
                self.axes, self._layout = Axes(plot, list(ranges.values()), size), layout
                self._shapes, self._bare, changed = [], QPixmap(), QRect(QPoint(), size)
            shapes = []
            for number, layer in enumerate(plot.layers):
                old = self._shapes[number] if number < len(self._shapes) else None
                if old is None or not old.holds(layer) or old.ghost != (number < ghosts):
                    new = Shape(layer, self.axes.scales, number < ghosts)
                    old = old if old is not None and moving and new.looks_like(old) else new
                shapes.append(old)
        if shapes != self._shapes:
            self._shapes, changed = shapes, changed | self.axes.area.toAlignedRect()
        return changed

    def _fit(self, plot: Plot, loosest: float, held: Collection[int]) -> dict[tuple[int, bool], scales.Range]:
        ranges = {}
        for axis, log in enumerate((plot.log_x, plot.log_y)):
            wanted, shown = scales.fit(plot, axis), self._ranges.get((axis, log))
            if loosest and shown and axis not in held:
                wanted = scales.drawable(*scales.steady(shown, wanted, loosest), log)
            ranges[axis, log] = wanted
        self._ranges = ranges
        return ranges

    def paint(self, painter: QPainter, size: QSize, ratio: float) -> None:
        if self._bare.isNull() or self._bare.devicePixelRatio() != ratio:
            self._bare = _blank(size, ratio, QColor(theme.colour("panel")))
            if self.axes is not None:
                with QPainter(self._bare) as bare:
                    self.axes.paint(bare)
            self._backdrop, self._in_backdrop, self._dots = QPixmap(self._bare), [], {}
        pairs = zip(self._shapes, self._painted, strict=False)
        settled = [new for new, _ in itertools.takewhile(lambda pair: pair[0] is pair[1], pairs)]
        changing = self._shapes[len(settled) :]
        if settled[: len(self._in_backdrop)] != self._in_backdrop:
            self._backdrop, self._in_backdrop = QPixmap(self._bare), []
        self._dots = {shape: dots for shape, dots in self._dots.items() if shape in self._shapes}
        self._add(self._backdrop, settled[len(self._in_backdrop) :])
        for shape in changing:
            has_many = isinstance(shape.layer, Scatter) and len(shape.x) > MANY_DOTS
            if has_many and shape in self._painted and shape not in self._dots:
                self._dots[shape] = self._add(
                    _blank(size, ratio, QColor(Qt.GlobalColor.transparent)), [shape]
                )
        self._in_backdrop, self._painted = settled, self._shapes
        painter.drawPixmap(0, 0, self._backdrop)
        self._paint(painter, changing)

    def _add(self, pixmap: QPixmap, shapes: list[Shape]) -> QPixmap:
        if shapes:
            with QPainter(pixmap) as painter:
                self._paint(painter, shapes)
        return pixmap

    def _paint(self, painter: QPainter, shapes: list[Shape]) -> None:
        if shapes and self.axes is not None:
            painter.setClipRect(self.axes.area.toAlignedRect())
            with np.errstate(all="ignore"):
                for shape in shapes:
                    if shape in self._dots:
                        painter.drawPixmap(0, 0, self._dots[shape])
                    else:
                        shape.paint(painter)
            painter.setClipping(False)


def _blank(size: QSize, ratio: float, colour: QColor) -> QPixmap:
    pixmap = QPixmap(size * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(colour)
    return pixmap
