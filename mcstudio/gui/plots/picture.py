"""A plot as pixels, in which only what has changed is worked out and painted again."""

import itertools

import numpy as np
from PySide6.QtCore import QSize, Qt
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
        self._pixels: QPixmap | None = None
        #: The axes and the first layers, for as long as those stay the same.
        self._backdrop: QPixmap | None = None
        self._in_backdrop: list[Shape] = []
        self._dots: dict[Shape, QPixmap] = {}

    def compose(self, plot: Plot, size: QSize, ghosts: int, moving: bool) -> bool:
        """Whether it now looks different. While `moving`, the axes shift as seldom as they can."""
        with np.errstate(all="ignore"):
            ranges = self._fit(plot, LOOSEST_WITH_GHOSTS if ghosts else LOOSEST if moving else 0)
            words = plot.x_label, plot.y_label, plot.x_ticks, plot.y_ticks
            given = plot.x_range is None, plot.y_range is None
            layout = (ranges, size, words, given, plot.axes, plot.equal_aspect, runs_down(plot), moving)
            if layout != self._layout or self.axes is None:
                self.axes, self._layout = Axes(plot, list(ranges.values()), size), layout
                self._shapes, self._backdrop, self._pixels = [], None, None
            shapes = []
            for number, layer in enumerate(plot.layers):
                old = self._shapes[number] if number < len(self._shapes) else None
                if old is None or not old.holds(layer) or old.ghost != (number < ghosts):
                    new = Shape(layer, self.axes.scales, number < ghosts)
                    old = old if old is not None and moving and new.looks_like(old) else new
                shapes.append(old)
        if shapes != self._shapes:
            self._shapes, self._pixels = shapes, None
        return self._pixels is None

    def _fit(self, plot: Plot, loosest: float) -> dict[tuple[int, bool], scales.Range]:
        ranges = {}
        for axis, log in enumerate((plot.log_x, plot.log_y)):
            wanted, shown = scales.fit(plot, axis), self._ranges.get((axis, log))
            if loosest and shown and not (plot.x_range, plot.y_range)[axis]:
                wanted = scales.drawable(*scales.steady(shown, wanted, loosest), log)
            ranges[axis, log] = wanted
        self._ranges = ranges
        return ranges

    def pixels(self, size: QSize, ratio: float) -> QPixmap:
        if self._backdrop is not None and self._backdrop.devicePixelRatio() != ratio:
            self._backdrop = self._pixels = None
            self._dots = {}
        if self._pixels is not None:
            return self._pixels
        pairs = zip(self._shapes, self._painted, strict=False)
        settled = [new for new, _ in itertools.takewhile(lambda pair: pair[0] is pair[1], pairs)]
        if self._backdrop is None or settled[: len(self._in_backdrop)] != self._in_backdrop:
            self._backdrop, self._in_backdrop = _blank(size, ratio, QColor(theme.colour("panel"))), []
            if self.axes is not None:
                with QPainter(self._backdrop) as painter:
                    self.axes.paint(painter)
        self._dots = {shape: dots for shape, dots in self._dots.items() if shape in self._shapes}
        self._paint(self._backdrop, settled[len(self._in_backdrop) :])
        self._pixels = self._backdrop.copy()
        for shape in self._shapes[len(settled) :]:
            has_many = isinstance(shape.layer, Scatter) and len(shape.x) > MANY_DOTS
            if has_many and shape in self._painted and shape not in self._dots:
                self._dots[shape] = self._paint(
                    _blank(size, ratio, QColor(Qt.GlobalColor.transparent)), [shape]
                )
        self._in_backdrop, self._painted = settled, self._shapes
        return self._paint(self._pixels, self._shapes[len(settled) :])

    def _paint(self, pixmap: QPixmap, shapes: list[Shape]) -> QPixmap:
        if shapes and self.axes is not None:
            with QPainter(pixmap) as painter, np.errstate(all="ignore"):
                painter.setClipRect(self.axes.area.toAlignedRect())
                for shape in shapes:
                    if shape in self._dots:
                        painter.drawPixmap(0, 0, self._dots[shape])
                    else:
                        shape.paint(painter)
        return pixmap


def _blank(size: QSize, ratio: float, colour: QColor) -> QPixmap:
    pixmap = QPixmap(size * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(colour)
    return pixmap
