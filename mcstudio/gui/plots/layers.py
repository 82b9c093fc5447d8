"""One pyqtgraph item for each layer of a plot, kept from viewport to viewport."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsPathItem

from mcstudio.core.arrays import Array
from mcstudio.core.plots import Band, Bars, Curve, Image, Layer, Rule, Scatter, Steps, Texts, value_range
from mcstudio.gui import theme
from mcstudio.gui.plots.items import Dots, Polyline, Words
from mcstudio.gui.plots.scales import FARTHEST, AxisScale, Range

#: Odd, so that zero has its own on a scale that is centred on it.
SHADES = 17
#: A layer that has moved by less than this fraction of the view, about half a pixel, is not redrawn.
INVISIBLE = 1e-3


@dataclass(frozen=True)
class Viewport:
    """The scales and ranges of a plot's two axes."""

    scales: tuple[AxisScale, AxisScale]
    ranges: tuple[Range, Range]

    def place(self, axis: int, values: Array | float, floor: bool = False) -> Array:
        """Drawn coordinates. With `floor`, what a log axis cannot show goes far below the view."""
        low, high = self.ranges[axis]
        reach = (high - low) * FARTHEST
        placed = self.scales[axis](values)
        if floor and self.scales[axis].log:
            placed = np.where(np.asarray(values) <= 0, -np.inf, placed)
        return np.minimum(np.maximum(placed, low - reach), high + reach)


def colour_stops(layer: Layer) -> tuple[str, ...]:
    stops: tuple[str, ...] = getattr(theme.plot_palette(), getattr(layer, "scale", "sequential"))
    return stops


def style_of(layer: Layer) -> tuple[object, ...]:
    """What an item is made with; anything else can change from viewport to viewport."""
    names = ("colour", "dashed", "size", "scale", "vertical", "texts")
    return (
        type(layer),
        getattr(layer, "values", None) is None,
        isinstance(layer, Curve) and layer.width,
        *(getattr(layer, name, None) for name in names),
    )


def _colour(colour: int | str, alpha: int = 255) -> QColor:
    made = QColor(theme.plot_palette().colour(colour))
    made.setAlpha(alpha)
    return made


def _pen(colour: int | str, width: float, dashed: bool = False) -> QPen:
    width *= QGuiApplication.primaryScreen().devicePixelRatio()  # Cosmetic pens count device pixels.
    pen = QPen(_colour(colour), width, Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine)
    pen.setCosmetic(True)
    return pen


def _fractions(layer: Image | Scatter) -> Array:
    low, high = value_range(layer)
    return np.asarray((np.asarray(layer.values, dtype=float) - low) / ((high - low) or 1)).clip(0, 1)


def _table(layer: Layer, size: int) -> Any:
    return pg.ColorMap(None, list(colour_stops(layer))).getLookupTable(nPts=size, alpha=True)


def _outline(x: Array, y: Array) -> QPainterPath:
    kept = np.isfinite(x) & np.isfinite(y)
    path: QPainterPath = pg.arrayToQPath(x[kept], y[kept], finiteCheck=False)
    return path


class LayerItem:
    def __init__(self, layer: Layer) -> None:
        self._drawn: tuple[Array, ...] = ()
        self._shades: Any = None
        self.items: list[Any]
        match layer:
            case Curve():
                pen = _pen(layer.colour, (1 if layer.dashed else 1.8) * layer.width, layer.dashed)
                self.items = [Polyline(pen=pen, antialias=True, connect="finite")]
                # Separate segments are four times faster than one wide path, but would restart the dashes.
                self.items[0].setSegmentedLineMode("off" if layer.dashed else "on")
            case Rule():
                self.items = [
                    pg.InfiniteLine(angle=90 * layer.vertical, pen=_pen(layer.colour, 1, dashed=True))
                ]
            case Scatter() if layer.values is not None:
                self.items = [Dots(layer.size, [QColor(*shade) for shade in _table(layer, SHADES).tolist()])]
            case Scatter():
                self.items = [Dots(layer.size, [_colour(layer.colour, 230)])]
            case Texts():
                self.items = [Words(layer.texts, _colour(layer.colour), theme.small_font())]
            case Image():
                self.items = [pg.ImageItem(axisOrder="row-major")]
            case _:
                shape = QGraphicsPathItem()
                shape.setPen(Qt.PenStyle.NoPen)
                shape.setBrush(_colour(layer.colour, {Band: 55, Steps: 150}.get(type(layer), 215)))
                self.items = [shape]
                if isinstance(layer, Bars):
                    self.items.append(Polyline(pen=_pen("ink", 1), connect="pairs"))

    def draw(self, layer: Layer, viewport: Viewport) -> None:
        x, y, *rest = geometry = _geometry(layer, viewport)
        if self._looks_the_same(geometry, viewport):
            return
        self._drawn = geometry
        item = self.items[0]
        match layer:
            case Curve():
                item.setData(x, y, connect="finite")
            case Rule():
                item.setVisible(bool(np.isfinite(x + y).all()))
                item.setPos(np.nan_to_num(x + y).item())
            case Scatter():
                kept = np.isfinite(x) & np.isfinite(y)
                shades = np.rint(np.nan_to_num(rest[0][kept]) * (SHADES - 1)) if rest else 0
                item.place(x[kept], y[kept], shades)
            case Texts():
                item.place(x, y)
            case Image():
                self._shades = _table(layer, 256) if self._shades is None else self._shades
                pixels = self._shades[(np.nan_to_num(rest[0]) * 255).astype(np.uint8)]
                pixels[np.isnan(rest[0]), 3] = 0
                item.setImage(pixels, autoLevels=False)
                item.setRect(QRectF(x[0], y[0], x[1] - x[0], y[1] - y[0]))
            case _:
                item.setPath(_outline(x, y))
                if isinstance(layer, Bars):
                    self.items[1].setData(*rest, connect="pairs")

    def _looks_the_same(self, geometry: tuple[Array, ...], viewport: Viewport) -> bool:
        if [part.shape for part in geometry] != [part.shape for part in self._drawn]:
            return False
        x_span, y_span = (high - low for low, high in viewport.ranges)
        spans = (x_span, y_span, x_span, y_span) if len(geometry) == 4 else (x_span, y_span, 4.0)
        return all(
            not (np.abs(new - old) > INVISIBLE * span).any() and (np.isnan(new) == np.isnan(old)).all()
            for new, old, span in zip(geometry, self._drawn, spans, strict=False)
        )


def _geometry(layer: Layer, viewport: Viewport) -> tuple[Array, ...]:
    """x and y in drawn coordinates; then shades from 0 to 1, or the x and y of error bars."""
    match layer:
        case Scatter() if layer.values is not None:
            return viewport.place(0, layer.x), viewport.place(1, layer.y), _fractions(layer)
        case Curve() | Scatter() | Texts():
            return viewport.place(0, layer.x), viewport.place(1, layer.y)
        case Rule():
            at, zero = viewport.place(int(not layer.vertical), np.array([layer.at])), np.zeros(1)
            return (at, zero) if layer.vertical else (zero, at)
        case Image():
            extent = np.array(layer.extent)
            return viewport.place(0, extent[:2]), viewport.place(1, extent[2:]), _fractions(layer)
        case Band():
            x, y = np.concatenate([layer.x, layer.x[::-1]]), np.concatenate([layer.low, layer.high[::-1]])
            return viewport.place(0, x), viewport.place(1, y, floor=True)
        case Steps():
            y = np.concatenate([[0], np.repeat(np.nan_to_num(layer.heights), 2), [0]])
            return viewport.place(0, np.repeat(layer.edges, 2)), viewport.place(1, y, floor=True)
        case Bars():
            x = (np.asarray(layer.x)[:, None] + np.array([-1, -1, 1, 1]) * layer.width / 2).ravel()
            y = (np.nan_to_num(layer.heights)[:, None] * np.array([0, 1, 1, 0])).ravel()
            ends = np.empty((0, 2)) if layer.low is None else np.column_stack([layer.low, layer.high])  # type: ignore[list-item]
            known = ~np.isnan(ends).any(axis=1)
            centres = np.repeat(np.asarray(layer.x)[: len(ends)][known], 2)
            if layer.horizontal:
                whiskers = viewport.place(0, ends[known].ravel(), floor=True), viewport.place(1, centres)
                return viewport.place(0, y, floor=True), viewport.place(1, x), *whiskers
            whiskers = viewport.place(0, centres), viewport.place(1, ends[known].ravel(), floor=True)
            return viewport.place(0, x), viewport.place(1, y, floor=True), *whiskers
