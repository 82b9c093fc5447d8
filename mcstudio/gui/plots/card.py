"""One plot, with its title and legend."""

import html
import time

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QMouseEvent
from PySide6.QtWidgets import QFrame, QGraphicsScene, QMenu, QWidget

from mcstudio.core.plots import Curve, Image, Layer, Plot, Rule, Scatter, runs_down, value_range
from mcstudio.gui import theme
from mcstudio.gui.plots import scales
from mcstudio.gui.plots.axes import Axis
from mcstudio.gui.plots.layers import LayerItem, Viewport, colour_stops, style_of
from mcstudio.gui.widgets.basic import Text, column

MOST_LEGEND_ENTRIES = 10


class _Canvas(pg.PlotWidget):  # type: ignore[misc]
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        event.ignore()

    def sizeHint(self) -> QSize:
        return QSize(200, 120)


class PlotCard(QFrame):
    double_clicked = Signal()
    save_wanted = Signal(object)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setObjectName("card")
        self.plot: Plot | None = None
        self.presented_at = 0.0
        self.heading = Text()
        self.heading.setTextFormat(Qt.TextFormat.RichText)
        self.heading.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self._axes = Axis("bottom"), Axis("left")
        axes = {"bottom": self._axes[0], "left": self._axes[1]}
        self.canvas = _Canvas(background=theme.colour("panel"), axisItems=axes, enableMenu=False)
        self.canvas.setMinimumSize(120, 80)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.hideButtons()
        # Our items' bounds follow the view, and Qt's index can keep pointers to such items once removed.
        self.canvas.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        self.canvas.getPlotItem().layout.setContentsMargins(0, 6, 14, 3)
        for axis in self._axes:
            axis.setZValue(-1000)  # Puts the grid behind the data.
        self._view = self.canvas.getViewBox()
        self._view.disableAutoRange()
        self._view.sigRangeChangedManually.connect(self._take_manual_control)
        self._manual = False
        self._frame: Viewport | None = None
        self._styles: list[tuple[object, ...]] = []
        self._items: list[LayerItem] = []
        layout = column(self.heading, self.canvas, on=self, margins=(8, 4, 4, 2), spacing=0)
        layout.setStretch(1, 1)

    def present(self, plot: Plot, *, moving: bool = False) -> None:
        """While `moving`, the axes leave room to grow and shift as seldom as they can."""
        if self.plot is None or plot.title != self.plot.title:
            self._manual, self._frame = False, None
            self.setAccessibleName(plot.title)
        self.plot, self.presented_at = plot, time.perf_counter()
        self._match_items(plot)
        with np.errstate(all="ignore"):
            frame = self._fit(plot, moving)
            for item, layer in zip(self._items, plot.layers, strict=True):
                item.draw(layer, frame)
        entries = [_legend_entry(layer) for layer in plot.layers if layer.label][:MOST_LEGEND_ENTRIES]
        legend = (
            f'<span style="font-size:{theme.small_font().pointSizeF()}pt">{" &nbsp; ".join(entries)}</span>'
        )
        self.heading.setText(f"<b>{html.escape(plot.title)}</b> &nbsp; {legend}")
        self.heading.show()

    def follow_theme(self) -> None:
        self.canvas.setBackground(theme.colour("panel"))
        for axis in self._axes:
            axis.follow_theme()
        self._styles = [()]  # Matches no plot, so the items are made again in the new colours.
        self.reset_view()

    def reset_view(self) -> None:
        self._manual, self._frame = False, None
        if self.plot is not None:
            self.present(self.plot)

    def _match_items(self, plot: Plot) -> None:
        styles = [style_of(layer) for layer in plot.layers]
        if styles == self._styles:
            return
        for item in (item for layer in self._items for item in layer.items):
            self._view.removeItem(item)
        self._styles, self._items = styles, [LayerItem(layer) for layer in plot.layers]
        for depth, item in enumerate(item for layer in self._items for item in layer.items):
            self._view.addItem(item, ignoreBounds=True)
            item.setZValue(depth)

    def _fit(self, plot: Plot, moving: bool) -> Viewport:
        old = self._frame
        if self._manual and old is not None:
            x_range, y_range = self._view.viewRange()
            return Viewport(old.scales, (tuple(x_range), tuple(y_range)))
        fitted = []
        self._view.invertY(runs_down(plot))
        for axis, label, names in ((0, plot.x_label, plot.x_ticks), (1, plot.y_label, plot.y_ticks)):
            scale, wanted = scales.fit(plot, axis, old.scales[axis] if old else scales.AxisScale())
            shown = old.ranges[axis] if old and moving and old.scales[axis] == scale else None
            fitted.append((scale, scales.steady(shown, wanted)))
            self._axes[axis].describe(scale.label(label), scale.log, names, plot.axes)
        (x_scale, x_range), (y_scale, y_range) = fitted
        self._frame = Viewport((x_scale, y_scale), (x_range, y_range))
        if self._frame != old:
            self._view.setAspectLocked(plot.equal_aspect, x_scale.factor / y_scale.factor)
            self._view.setRange(xRange=x_range, yRange=y_range, padding=0)
        return self._frame

    def _take_manual_control(self) -> None:
        self._manual = True

    def resizeEvent(self, event: object) -> None:
        # A locked aspect widens the range on each resize and never narrows it again.
        if self._frame is not None and not self._manual:
            self._view.setRange(xRange=self._frame.ranges[0], yRange=self._frame.ranges[1], padding=0)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.double_clicked.emit()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Fit to the data", self.reset_view)
        menu.addAction("Copy as a picture", lambda: QGuiApplication.clipboard().setPixmap(self.grab()))
        menu.addAction("Save as PNG or SVG…", lambda: self.save_wanted.emit(self.plot))
        menu.popup(event.globalPos())


def _legend_entry(layer: Layer) -> str:
    label = html.escape(layer.label[:40]).replace(" ", "&nbsp;").replace("-", "-&#8288;")
    if isinstance(layer, Image) or (isinstance(layer, Scatter) and layer.values is not None):
        low, high = value_range(layer)
        ramp = "".join(f'<span style="background:{stop}">&nbsp;&nbsp;</span>' for stop in colour_stops(layer))
        return f"{label}:&nbsp;{low:.3g}&nbsp;{ramp}&nbsp;{high:.3g}"
    if isinstance(layer, Rule) or (isinstance(layer, Curve) and layer.dashed):
        glyph = "╍"
    else:
        glyph = "━" if isinstance(layer, Curve) else "●" if isinstance(layer, Scatter) else "■"
    return (
        f'<span style="color:{theme.plot_palette().colour(layer.colour)}">{glyph}</span>&#8288;&nbsp;{label}'
    )
