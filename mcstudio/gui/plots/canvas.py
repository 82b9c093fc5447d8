"""Shows a plot's picture, and answers the pointer and the keys: pan, zoom, the readout and the marker."""

import math

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from mcstudio.core.cumulative import Cumulative, Reading
from mcstudio.core.plots import Plot, Rule, runs_down, turned
from mcstudio.gui import theme
from mcstudio.gui.plots import axes, handles, overlays, scales
from mcstudio.gui.plots.picture import Picture
from mcstudio.gui.plots.readout import Readout, readout
from mcstudio.gui.plots.setting import Setting, with_ghost
from mcstudio.gui.widgets.basic import tooltip

#: The share of an axis that an arrow key moves the marker by, and the view by.
MARKER_STEP, PAN_STEP = 0.01, 0.1
ZOOM_STEP = 1.25
MARKER_TIP = "Drag this marker to read any probability."
#: The pixels that Alt and an arrow key move the readout by.
READOUT_STEP = 6
_ARROWS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ZOOMS = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}


class Canvas(QWidget):
    #: The user has changed `setting`.
    adjusted = Signal()
    #: The view that is kept while a rule is dragged. Events come before `__init__` is through.
    _kept_range: tuple[float, float] | None = None

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setting = Setting()
        self.picture = Picture()
        #: As it is drawn: with the user's setting, after its ghosts, and perhaps on its side.
        self.drawn = self._plot = Plot("", "", "", ())
        self.ghosts = 0
        self.is_turned = False
        #: Whether its last plot looked just like the one before.
        self.is_still = False
        self.readout: Readout | None = None
        self.cumulative: Cumulative | None = None
        self.reading: Reading | None = None
        self.edits = handles.HandleEdits(self)
        #: The rule under a press.
        self._held: handles.Held | None = None
        self._earlier: Plot | None = None
        self._moving = self._holds_marker = self._has_ring = False
        self._pointer: QPointF | None = None
        self._pressed: QPointF | None = None
        #: Of more bars than fit: the first in view, and how many are.
        self._first_row, self._rows = 0.0, 0

    def present(self, plot: Plot, earlier: Plot | None, moving: bool) -> None:
        if plot.title != self._plot.title:
            self.picture, self._first_row = Picture(), 0
        if plot.cumulative is not self._plot.cumulative:
            self.cumulative = Cumulative(plot.cumulative) if plot.cumulative else None
        self._plot, self._earlier, self._moving = plot, earlier, moving
        self._compose()

    def start_afresh(self) -> None:
        self.picture = Picture()
        self._compose()

    def _compose(self) -> None:
        plot = self.setting.applied(self._plot)
        if self._held and self._kept_range:
            plot = handles.moved(plot, self._held).replace(x_range=self._kept_range)
        own = len(plot.layers)
        plot = with_ghost(plot, self.setting.applied(self._earlier)) if self._earlier else plot
        self.ghosts = len(plot.layers) - own
        crowded = plot.x_ticks and not plot.cumulative and not axes.names_fit(plot.x_ticks, self.width())
        on_side = turned(plot) if crowded else None
        plot, self.is_turned = on_side or plot, on_side is not None
        self._rows = 0
        if plot.y_ticks and runs_down(plot):
            self._rows = min(axes.rows_that_fit(plot, self.size()), len(plot.y_ticks))
            self._first_row = min(max(self._first_row, 0), len(plot.y_ticks) - self._rows)
            plot = plot.replace(
                y_range=(round(self._first_row) - 0.5, round(self._first_row) + self._rows - 0.5)
            )
        self.drawn, before = plot, (self.readout, self._marker_x(), self.marker_side)
        held = [axis ^ self.is_turned for axis in self.setting.zoomed] + [1] * bool(self._rows)
        held += [0] * bool(self._kept_range)
        changed = self.picture.compose(plot, self.size(), self.ghosts, self._moving, held)
        self.is_still = changed.isNull()
        self.reading = self.setting.reading(self.cumulative)
        self._read()
        self.update(changed if before == (self.readout, self._marker_x(), self.marker_side) else self.rect())

    def _read(self) -> None:
        self.readout, point, frame = None, self._pointer, self.picture.axes
        if frame and (held := self._held or (self._handle_at(point) if point else None)):
            self.readout = Readout(
                0,
                frame.scales[0].pixel(held.at),
                frame.area.center().y(),
                held.words(self.drawn, self.cumulative),
            )
        elif point is not None and frame and frame.area.contains(point) and not self._is_on_marker(point):
            self.readout = readout(self.drawn, frame.scales, self.ghosts, point.x(), point.y())

    def _handle_at(self, point: QPointF) -> handles.Held | None:
        """The marker can always be taken by its own grip, above the plot."""
        if (frame := self.picture.axes) is None or point.y() < theme.scaled(20):
            return None
        gaps = [
            (abs(frame.scales[0].pixel(each.at) - point.x()), each) for each in handles.handled(self.drawn)
        ]
        gap, nearest = min(gaps, key=lambda pair: pair[0], default=(math.inf, None))
        return nearest if gap <= theme.scaled(6) else None

    def _drag_rule(self, held: handles.Held, frame: axes.Axes, x: float) -> None:
        scale = frame.scales[0]
        if self._kept_range is None:
            self._kept_range = scale.value(scale.start), scale.value(scale.end)
            self.edits.began.emit()
        self._held = handles.dragged(
            self.drawn, held, scale, min(max(x, frame.area.left()), frame.area.right())
        )
        if self._held != held:
            self._compose()
            self.edits.moved.emit(*self._held)

    def _let_go(self, *, cancel: bool = False) -> None:
        was_dragged, self._pressed, self._held, self._kept_range = self._kept_range, None, None, None
        if was_dragged:
            if cancel:
                self.edits.cancelled.emit()
            self.edits.ended.emit()
            self._compose()

    def _marker_x(self) -> int | None:
        if self.reading is None or (frame := self.picture.axes) is None:
            return None
        return round(
            min(max(frame.scales[0].pixel(self.reading.value), frame.area.left()), frame.area.right())
        )

    @property
    def marker_side(self) -> int:
        """−1 or 1 if the marker's value is off the left or the right of the view, and otherwise 0."""
        if self.reading is None or (frame := self.picture.axes) is None:
            return 0
        x = frame.scales[0].pixel(self.reading.value)
        return (x > frame.area.right() + 1) - (x < frame.area.left() - 1)

    def _is_on_marker(self, point: QPointF) -> bool:
        if (x := self._marker_x()) is None or (self.marker_side and point.y() >= theme.scaled(20)):
            return False
        return abs(point.x() - x) <= theme.scaled(12 if point.y() < theme.scaled(20) else 5)

    def mark(self, value: float) -> None:
        self.setting.value = value
        self.adjusted.emit()

    def nudge_marker(self, steps: int) -> None:
        if self.cumulative and self.reading and (frame := self.picture.axes):
            value = self.reading.value
            step = frame.scales[0].step(value) * frame.area.width() * MARKER_STEP
            for _ in range(abs(steps)):
                value = self.cumulative.beside(value, math.copysign(step, steps))
            self.mark(value)

    def _move_view(self, about: QPointF, shift: QPointF, factor: float = 1) -> None:
        """Stretch the picture about a point, and then shift it."""
        if (frame := self.picture.axes) is None:
            return
        for axis, (at, by) in enumerate(((about.x(), shift.x()), (about.y(), shift.y()))):
            scale = frame.scales[axis]
            if axis and self._rows:
                self._first_row -= by * scale.step(0)
            elif not self._rows or factor != 1 or int(self.is_turned) in self.setting.zoomed:
                low, high = (scale.along(at + (end - by - at) / factor) for end in (scale.start, scale.end))
                low, high = (
                    scales.from_range(end, scale.log) for end in scales.drawable(low, high, scale.log)
                )
                self.setting.zoomed[axis ^ self.is_turned] = low, high
        self.adjusted.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed, self._holds_marker = event.position(), self._is_on_marker(event.position())
            self._held = self._handle_at(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._let_go()

    def hideEvent(self, event: object) -> None:
        self._let_go()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and self._kept_range:  # No shortcut acts in the middle of a drag.
            if event.type() == QEvent.Type.KeyPress and event.key() == Qt.Key.Key_Escape:
                self._let_go(cancel=True)
            event.accept()
            return True
        return super().event(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.ignore()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point, frame = event.position(), self.picture.axes
        if frame is None:
            return
        if self._pressed is None or not event.buttons():
            self._point_at(point)
            self.setToolTip(tooltip(MARKER_TIP if self._is_on_marker(point) else frame.whole_text_at(point)))
            can_drag = self._is_on_marker(point) or self._handle_at(point)
            self.setCursor(Qt.CursorShape.SizeHorCursor if can_drag else Qt.CursorShape.ArrowCursor)
        elif self._held:
            if self._kept_range or abs(point.x() - self._pressed.x()) > 2:
                self._pointer = None
                self._drag_rule(self._held, frame, point.x())
        elif self._holds_marker and self.cumulative:
            self._point_at(None)
            value = frame.scales[0].value(min(max(point.x(), frame.area.left()), frame.area.right()))
            self.mark(self.cumulative.near(value, frame.scales[0].step(value)))
        elif (
            self._pointer is None or (point - self._pressed).manhattanLength() > 4
        ):  # More than a shaky click.
            self._point_at(None)
            shift, self._pressed = point - self._pressed, point
            self._move_view(point, shift)

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def _point_at(self, point: QPointF | None) -> None:
        self._pointer, before = point, self.readout
        self._read()
        if self.readout != before:
            self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / 120
        if 0 < self._rows < len(self.drawn.y_ticks):
            self._move_view(event.position(), QPointF(0, 3 * notches * self._row_height()))
        elif notches:
            self._move_view(event.position(), QPointF(), ZOOM_STEP**notches)

    def _row_height(self) -> float:
        return self.picture.axes.area.height() / self._rows if self.picture.axes else 0

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, centre = Qt.Key(event.key()), QRectF(self.rect()).center()
        if key in _ZOOMS:
            self._move_view(centre, QPointF(), ZOOM_STEP ** _ZOOMS[key])
        elif key not in _ARROWS:
            event.ignore()
        elif event.modifiers() & Qt.KeyboardModifier.AltModifier:
            point = (self._pointer or centre) + QPointF(*_ARROWS[key]) * theme.scaled(READOUT_STEP)
            self._point_at(point if QRectF(self.rect()).contains(point) else self._pointer)
            self.setAccessibleDescription(", ".join(self.readout.lines if self.readout else ()))
        elif self.reading and _ARROWS[key][0]:
            self.nudge_marker(
                _ARROWS[key][0] * (10 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
            )
        else:
            x, y = _ARROWS[key]
            self._move_view(centre, QPointF(x * self.width(), y * self.height()) * -PAN_STEP)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._has_ring = event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason)
        self.update()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if not self.underMouse():
            self._point_at(None)
        self.update()

    def resizeEvent(self, event: object) -> None:
        self._compose()

    def sizeHint(self) -> QSize:
        return QSize(theme.scaled(200), theme.scaled(120))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.picture.paint(painter, self.size(), self.devicePixelRatioF())
            if (frame := self.picture.axes) is None:
                return
            if self._has_ring and self.hasFocus():
                painter.setPen(QColor(theme.colour("accent")))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(self.rect().adjusted(0, 0, -1, -1))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if 0 < self._rows < len(self.drawn.y_ticks):
                overlays.paint_scroll(
                    painter, frame.area, round(self._first_row), self._rows, len(self.drawn.y_ticks)
                )
            for rule in (each for each in self.drawn.layers if isinstance(each, Rule) and each.handle):
                if frame.area.left() <= (at := frame.scales[0].pixel(rule.at)) <= frame.area.right():
                    overlays.paint_grip(painter, frame.area, at, theme.plot_palette().colour(rule.colour))
            if (x := self._marker_x()) is not None:
                overlays.paint_marker(painter, frame.area, x, self.marker_side)
            if self.readout is not None:
                overlays.paint_readout(painter, frame.area, self.size(), self.readout)
