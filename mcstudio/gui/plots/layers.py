"""Each layer of a plot in pixels, and how it is painted."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetricsF, QImage, QPainter, QPen, QPixmap, QPolygonF

from mcstudio.core.arrays import Array
from mcstudio.core.plots import Band, Bars, Curve, Image, Layer, Rule, Scatter, Steps, Texts, value_range
from mcstudio.gui import theme
from mcstudio.gui.plots.scales import Scale

#: Odd, so that zero has its own on a scale that is centred on it.
SHADES = 17
#: A layer that has moved by less than this many pixels is not redrawn.
INVISIBLE = 0.3
_STYLE = ("colour", "dashed", "width", "size", "scale", "vertical", "texts")
_SMOOTH = QPainter.RenderHint.Antialiasing


def colour_stops(layer: Layer) -> tuple[str, ...]:
    stops: tuple[str, ...] = getattr(theme.plot_palette(), getattr(layer, "scale", "sequential"))
    return stops


class Shape:
    """A layer on given scales. `x` and `y` are its points, or its outline."""

    def __init__(self, layer: Layer, scales: Sequence[Scale], ghost: bool) -> None:
        self.layer, self.ghost, self._scales = layer, ghost, scales
        self.x, self.y, *self._rest = _geometry(layer, *scales)

    def holds(self, layer: Layer) -> bool:
        """Whether it is made of these very arrays, which is quicker to see than that it looks the same."""
        mine = vars(self.layer)
        return type(layer) is type(self.layer) and all(
            value is mine[name] or (isinstance(value, str | float | int | tuple) and value == mine[name])
            for name, value in vars(layer).items()
        )

    def looks_like(self, other: "Shape") -> bool:
        mine, theirs = (self.x, self.y, *self._rest), (other.x, other.y, *other._rest)
        return (
            (type(self.layer), self.ghost) == (type(other.layer), other.ghost)
            and [part.shape for part in mine] == [part.shape for part in theirs]
            and all(getattr(self.layer, name, 0) == getattr(other.layer, name, 0) for name in _STYLE)
            and all(
                not (np.abs(new - old) > INVISIBLE).any() and (np.isnan(new) == np.isnan(old)).all()
                for new, old in zip(mine, theirs, strict=True)
            )
        )

    def paint(self, painter: QPainter) -> None:
        layer, x, y = self.layer, self.x, self.y
        painter.setRenderHint(_SMOOTH, isinstance(layer, Curve))
        match layer:
            case Curve():
                self._paint_curve(painter, layer)
            case Rule() if np.isfinite(x + y).all():
                painter.setPen(self._pen(1, dashed=True))
                painter.drawLine(QLineF(x[0], y[0], x[1], y[1]))
            case Scatter():
                self._paint_dots(painter, layer)
            case Texts():
                self._paint_words(painter, layer)
            case Image():
                self._paint_image(painter, layer)
            case Band():
                self._paint_band(painter)
            case Steps():
                kept = np.isfinite(x + y)
                painter.setPen(self._pen(1.4) if self.ghost else Qt.PenStyle.NoPen)
                painter.setBrush(self._colour(150))
                (painter.drawPolyline if self.ghost else painter.drawPolygon)(_polygon(x[kept], y[kept]))
            case Bars():
                self._paint_bars(painter)

    def _paint_bars(self, painter: QPainter) -> None:
        painter.setPen(self._pen(1) if self.ghost else Qt.PenStyle.NoPen)
        painter.setBrush(self._colour(90 if self.ghost else 215))
        corners = np.column_stack([self.x, self.y]).reshape(-1, 4)
        boxes = corners[np.isfinite(corners).all(axis=1)].tolist()
        painter.drawRects([QRectF(a, b, c - a, d - b).normalized() for a, b, c, d in boxes])
        painter.setPen(QPen(QColor(theme.plot_palette().ink), theme.zoom()))
        _draw_segments(painter, np.column_stack(self._rest).reshape(-1, 4))

    def _colour(self, alpha: int = 255) -> QColor:
        made = QColor(theme.plot_palette().colour(getattr(self.layer, "colour", 0)))
        made.setAlpha(alpha * 2 // 3 if self.ghost else alpha)
        return made

    def _pen(self, width: float, dashed: bool = False) -> QPen:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        return QPen(self._colour(), width * theme.zoom(), style)

    def _paint_curve(self, painter: QPainter, layer: Curve) -> None:
        pen = self._pen((1 if layer.dashed else 1.8) * layer.width, layer.dashed)
        if self.ghost:  # It is opaque, since its segments overlap.
            pen.setColor(QColor(theme.colour("faded")))
        painter.setPen(pen)
        x, y = self.x, self.y
        known = np.isfinite(x + y) & np.isfinite(layer.y)
        if layer.dashed:
            for run in _runs(known):
                painter.drawPolyline(_polygon(x[run], y[run]))
        else:  # Separate segments are four times faster than one wide path, but would restart the dashes.
            _draw_segments(painter, np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])[known[:-1] & known[1:]])
        if len(x) == 1 or not known.all():
            padded = np.concatenate([[False], known, [False]])
            lone = known & ~padded[:-2] & ~padded[2:]
            painter.setPen(QPen(pen.color(), 6 * theme.zoom(), c=Qt.PenCapStyle.RoundCap))
            painter.drawPoints(_polygon(x[lone], y[lone]))

    def _paint_band(self, painter: QPainter) -> None:
        x, low, high = self.x, self.y, self._rest[0]
        painter.setPen(Qt.PenStyle.NoPen)
        for run in _runs(np.isfinite(x + low + high)):
            if run.stop - run.start > 1:
                painter.setBrush(self._colour(55))
                there, back = (x[run], low[run]), (x[run][::-1], high[run][::-1])
                painter.drawPolygon(_polygon(*np.concatenate([there, back], axis=1)))
            else:
                at, half = run.start, 5 * theme.zoom()
                box = QRectF(x[at] - half, min(low[at], high[at]) - 1, 2 * half, abs(high[at] - low[at]) + 2)
                painter.fillRect(box, self._colour(110))

    def _paint_dots(self, painter: QPainter, layer: Scatter) -> None:
        ratio = painter.device().devicePixelRatioF()
        colours = _shades(colour_stops(layer), SHADES).tolist() if self._rest else [self._colour(230).rgba()]
        stamps = _stamps(layer.size * theme.zoom() * ratio, tuple(colours))
        side, kept = stamps.height(), np.isfinite(self.x + self.y)
        fragments = PrimitiveArray(QPainter.PixmapFragment, 10)
        fragments.resize(int(kept.sum()))
        # A fragment's x and y; its source's left, top, width and height; two scales, rotation and opacity.
        table = fragments.ndarray()
        table[:] = 0, 0, 0, 0, side, side, 1, 1, 0, 1
        table[:, 0], table[:, 1] = self.x[kept] * ratio, self.y[kept] * ratio
        if self._rest:
            table[:, 2] = np.nan_to_num(self._rest[0][kept]) * side
        if len(table):
            painter.scale(1 / ratio, 1 / ratio)  # Stamps that need no scaling are much quicker.
            arguments: Any = (*fragments.drawargs(), stamps)
            painter.drawPixmapFragments(*arguments)
            painter.resetTransform()

    def _paint_words(self, painter: QPainter, layer: Texts) -> None:
        painter.setPen(self._colour())
        font = theme.small_font()
        # Neighbours in a line get smaller rather than run together, as long as they can be read.
        spacing = float(np.abs(np.diff(self.x))[np.diff(self.y) == 0].min(initial=np.inf))
        widest = max(map(QFontMetricsF(font).horizontalAdvance, layer.texts), default=0) + 8
        font.setPointSizeF(font.pointSizeF() * min(1, max(0.7, spacing / widest)))
        painter.setFont(font)
        metrics = QFontMetricsF(font)
        for x, y, text in zip(self.x.tolist(), self.y.tolist(), layer.texts, strict=False):
            if math.isfinite(x + y):
                painter.drawText(
                    QPointF(x - metrics.horizontalAdvance(text) / 2, y - metrics.descent()), text
                )

    def _paint_image(self, painter: QPainter, layer: Image) -> None:
        shades, ends = self._rest[0], []
        if not shades.size or not np.isfinite(self.x + self.y).all():
            return
        # Only the cells in view are drawn, each the right way round.
        for axis, scale in enumerate(self._scales):
            edges = cell_edges(layer, axis, scale)
            low, high = sorted((scale.start, scale.end))
            seen = (np.maximum(edges[:-1], edges[1:]) > low) & (np.minimum(edges[:-1], edges[1:]) < high)
            if not len(cells := np.flatnonzero(seen)):
                return
            ends.append(sorted((edges[cells[0]], edges[cells[-1] + 1])))
            shades = shades.take(cells if edges[0] < edges[-1] else cells[::-1], 1 - axis)
        colours = np.append(_shades(colour_stops(layer), 256), np.uint32(0))
        pixels = colours.take(np.fmin(shades, 256).astype(np.intp))
        image = QImage(pixels.data, pixels.shape[1], len(pixels), QImage.Format.Format_ARGB32_Premultiplied)
        (left, right), (top, bottom) = ends
        painter.drawImage(QRectF(left, top, right - left, bottom - top), image)


def cell_edges(layer: Image, axis: int, scale: Scale) -> Array:
    """In pixels. On a log axis the cells are equally wide as drawn."""
    start, end = layer.extent[2 * axis : 2 * axis + 2]
    space = np.geomspace if scale.log and min(start, end) > 0 else np.linspace
    return scale(space(start, end, np.shape(layer.values)[1 - axis] + 1))


def _runs(known: NDArray[np.bool_]) -> list[slice]:
    if known.all():
        return [slice(0, len(known))] if len(known) else []
    changes = np.flatnonzero(np.diff(known, prepend=False, append=False)).tolist()
    return list(map(slice, changes[::2], changes[1::2]))


def _polygon(x: Array, y: Array) -> QPolygonF:
    polygon: QPolygonF = pg.functions.arrayToQPolygonF(x, y) if len(x) else QPolygonF()
    return polygon


def _draw_segments(painter: QPainter, ends: Array) -> None:
    ends = ends[np.isfinite(ends).all(axis=1)]
    if len(ends):
        lines = PrimitiveArray(QLineF, 4)
        lines.resize(len(ends))
        lines.ndarray()[:] = ends
        painter.drawLines(*lines.drawargs())


@functools.lru_cache(32)
def _shades(stops: tuple[str, ...], count: int) -> Array:
    """A colour scale, in Qt's packed colours."""
    table = pg.ColorMap(None, list(stops)).getLookupTable(nPts=count, alpha=True).astype(np.uint32)
    packed: Array = (table << np.array([16, 8, 0, 24], np.uint32)).sum(axis=1, dtype=np.uint32)
    return packed


@functools.lru_cache(64)
def _stamps(size: float, colours: tuple[int, ...]) -> QPixmap:
    """A dot of each colour, side by side."""
    side = math.ceil(size)
    stamps = QPixmap(side * len(colours), side)
    stamps.fill(Qt.GlobalColor.transparent)
    with QPainter(stamps) as painter:
        painter.setRenderHint(_SMOOTH)
        painter.setPen(Qt.PenStyle.NoPen)
        for number, colour in enumerate(colours):
            painter.setBrush(QColor.fromRgba(colour))
            painter.drawEllipse(QPointF((number + 0.5) * side, side / 2), size / 2, size / 2)
    return stamps


def _shade_numbers(layer: Image | Scatter, count: int) -> Array:
    low, high = value_range(layer)
    fractions = (np.asarray(layer.values, dtype=float) - low) / ((high - low) or 1)
    numbers: Array = np.rint(fractions.clip(0, 1) * (count - 1))
    return numbers


def _geometry(layer: Layer, x: Scale, y: Scale) -> tuple[Array, ...]:
    """x and y in pixels; then shades, or a band's upper edge, or the x and y of error bars."""
    match layer:
        case Scatter() if layer.values is not None:
            return x(layer.x), y(layer.y), _shade_numbers(layer, SHADES)
        case Curve() | Scatter() | Texts():
            return x(layer.x), y(layer.y)
        case Rule() if layer.vertical:
            return x([layer.at] * 2), np.array([y.start, y.end])
        case Rule():
            return np.array([x.start, x.end]), y([layer.at] * 2)
        case Image():
            return x(layer.extent[:2]), y(layer.extent[2:]), _shade_numbers(layer, 256)
        case Band():
            return x(layer.x), y(layer.low, floor=True), y(layer.high, floor=True)
        case Steps():
            heights = np.concatenate([[0], np.repeat(np.nan_to_num(layer.heights), 2), [0]])
            return x(np.repeat(layer.edges, 2), floor=True), y(heights, floor=True)
        case Bars():
            across, along = (y, x) if layer.horizontal else (x, y)
            sides = across(np.add.outer(layer.x, [-layer.width / 2, layer.width / 2]).ravel())
            tips = along(np.outer(np.nan_to_num(layer.heights), [0, 1]).ravel(), floor=True)
            if layer.low is None or layer.high is None:
                centres = ends = np.empty(0)
            else:
                centres = across(np.repeat(layer.x, 2))
                ends = along(np.column_stack([layer.low, layer.high]).ravel(), floor=True)
            return (tips, sides, ends, centres) if layer.horizontal else (sides, tips, centres, ends)
