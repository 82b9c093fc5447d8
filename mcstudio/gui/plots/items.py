"""Plot items that are quick to redraw. They fill the view, since the card already knows their ranges."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QGuiApplication, QPainter, QPixmap

from mcstudio.core.arrays import Array


class Polyline(pg.PlotCurveItem):  # type: ignore[misc]
    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        pg.GraphicsObject.viewTransformChanged(self)  # The curve's own leaves a stale `viewRect`.


class _Overlay(pg.GraphicsObject):  # type: ignore[misc]
    """Painted in the screen's own units, at points that follow the view."""

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        self.prepareGeometryChange()
        super().viewTransformChanged()


class Words(_Overlay):
    def __init__(self, texts: Sequence[str], colour: QColor, font: QFont) -> None:
        super().__init__()
        self._texts, self._colour, self._font = texts, colour, font
        self._points: list[QPointF] = []
        self._spacing = math.inf

    def place(self, x: Array, y: Array) -> None:
        self._points = [QPointF(*point) for point in zip(x.tolist(), y.tolist(), strict=True)]
        self._spacing = float(np.diff(x)[np.diff(y) == 0].min(initial=np.inf))
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        to_screen = painter.transform()
        painter.resetTransform()
        painter.setPen(self._colour)
        font = QFont(self._font)
        # Neighbours in a line get smaller rather than run together, as long as they can be read.
        widest = max(map(QFontMetrics(font).horizontalAdvance, self._texts), default=0) + 8
        font.setPointSizeF(font.pointSizeF() * min(max(self._spacing * to_screen.m11() / widest, 0.7), 1))
        painter.setFont(font)
        metrics = painter.fontMetrics()
        for point, text in zip(self._points, self._texts, strict=False):
            if math.isfinite(point.x() + point.y()):
                shift = QPointF(metrics.horizontalAdvance(text) / 2, metrics.descent())
                painter.drawText(to_screen.map(point) - shift, text)


class Dots(_Overlay):
    """pyqtgraph's scatter item looks up a style for every point, which costs more than drawing it."""

    def __init__(self, size: float, shades: Sequence[QColor]) -> None:
        super().__init__()
        self._ratio = max((screen.devicePixelRatio() for screen in QGuiApplication.screens()), default=1.0)
        self._side = math.ceil(size * self._ratio) + 2
        self._stamps = QPixmap(self._side * len(shades), self._side)
        self._stamps.fill(Qt.GlobalColor.transparent)
        with QPainter(self._stamps) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for number, shade in enumerate(shades):
                painter.setBrush(shade)
                painter.drawEllipse(
                    QRectF(number * self._side + 1, 1, size * self._ratio, size * self._ratio)
                )
        self._fragments = PrimitiveArray(QPainter.PixmapFragment, 10)
        self._x = self._y = np.empty(0)

    def place(self, x: Array, y: Array, shades: Any = 0) -> None:
        self._x, self._y = x, y
        self._fragments.resize(len(x))
        # A fragment's x and y; its source's left, top, width and height; two scales, rotation and opacity.
        fragments = self._fragments.ndarray()
        fragments[:] = 0, 0, 0, 0, self._side, self._side, 1 / self._ratio, 1 / self._ratio, 0, 1
        fragments[:, 2] = shades * self._side
        self.update()

    def paint(self, painter: QPainter, *_: object) -> None:
        if len(self._x):
            to_screen, fragments = painter.transform(), self._fragments.ndarray()
            fragments[:, 0] = self._x * to_screen.m11() + to_screen.dx()
            fragments[:, 1] = self._y * to_screen.m22() + to_screen.dy()
            painter.resetTransform()
            arguments: Any = (*self._fragments.drawargs(), self._stamps)
            painter.drawPixmapFragments(*arguments)
