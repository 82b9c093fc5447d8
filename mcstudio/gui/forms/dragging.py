"""Lets the pointer drag, and the keys step, any number in the fields under a widget."""

from dataclasses import dataclass
from decimal import Decimal

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, QTimer, Signal, Slot
from PySide6.QtGui import QCursor, QHoverEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QAbstractScrollArea, QAbstractSpinBox, QApplication, QLineEdit, QWidget
from shiboken6 import isValid

from mcstudio.gui.forms.number_fields import NumberField, field_of
from mcstudio.gui.forms.numerals import Numeral

PIXELS_TO_A_STEP = 6
_ALT, _SHIFT = Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.ShiftModifier
_STEPS: dict[int, int] = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1}
_Type = QEvent.Type


@dataclass
class _Change:
    """A number that is being changed. Each new text is made from the first, so no error builds up."""

    field: NumberField
    numeral: Numeral
    value: Decimal

    def set(self, value: Decimal) -> bool:
        before, self.value = self.field.text(), value
        text, caret = self.numeral.replaced(value)
        if text != before:
            self.field.write(text, caret)
        return self.field.text() != before

    def step(self, start: Decimal, steps: int, *, fine: bool, hasten: bool = False) -> bool:
        return self.set(
            self.numeral.stepped(start, steps, fine=fine, hasten=hasten, whole=self.field.is_whole)
        )


@dataclass
class _Drag:
    change: _Change
    #: The place and the value from which steps are counted. They move when Shift goes down or up.
    origin: QPoint
    anchor: Decimal
    fine: bool
    had_focus: bool
    begun: bool = False
    cancelled: bool = False


class NumberDragger(QObject):
    """A drag changes a number in a field without focus, and with Alt in any field.

    A field is watched only once the pointer or the focus has reached it. So those made later are served,
    and no other widget's events pass through Python.
    """

    began = Signal()
    #: The field has changed, and has sent its own signal.
    moved = Signal()
    #: Esc has put the number back. `ended` follows.
    cancelled = Signal()
    ended = Signal()

    def __init__(self, root: QWidget) -> None:
        super().__init__(root)
        self._root = root
        self._drag: _Drag | None = None
        self._stepped: _Change | None = None
        self._pointed: tuple[QWidget, QCursor] | None = None
        # Qt moves the focus before it delivers the press, so this runs between the two.
        self._just_focused = QTimer(self, singleShot=True, interval=0)
        root.setAttribute(Qt.WidgetAttribute.WA_Hover)
        root.installEventFilter(self)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._focus_moved)

    @property
    def is_dragging(self) -> bool:
        return self._drag is not None and self._drag.begun and not self._drag.cancelled

    @Slot()
    def _focus_moved(self) -> None:
        widget = outer = QApplication.focusWidget()
        while outer is not None and outer is not self._root:  # `isAncestorOf` stops at a dialog.
            outer = outer.parentWidget()
        if widget is None or outer is None or field_of(widget) is None:
            return
        if QApplication.mouseButtons() & Qt.MouseButton.LeftButton:
            self._just_focused.start()
        widget.installEventFilter(self)
        if isinstance(widget, QAbstractScrollArea):
            widget.viewport().installEventFilter(self)
        elif isinstance(widget, QAbstractSpinBox) and (line := widget.findChild(QLineEdit)):
            line.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == _Type.HoverMove and watched is self._root and isinstance(event, QHoverEvent):
            self._hover(event)
        elif kind == _Type.Hide and self._drag and self._drag.change.field.widget is watched:
            self._finish()
        elif watched is self._root or not isinstance(watched, QWidget):
            pass
        elif isinstance(event, QMouseEvent):
            if kind in (_Type.MouseButtonPress, _Type.MouseButtonDblClick):
                return self._press(watched, event)
            return self._move(event) if kind == _Type.MouseMove else self._release(event)
        elif kind in (_Type.KeyPress, _Type.ShortcutOverride) and isinstance(event, QKeyEvent):
            return self._key(watched, event)
        return False

    def _hover(self, event: QHoverEvent) -> None:
        if self._drag is not None:
            return
        widget = self._root.childAt(event.position().toPoint())
        field = field_of(widget) if widget else None
        if (
            widget
            and field
            and (event.modifiers() & _ALT or not (field.has_caret and field.widget.hasFocus()))
        ):
            point = widget.mapFrom(self._root, event.position().toPoint())
            self._point_at(widget if widget is field.surface and field.under(point) else None)
        else:
            self._point_at(None)

    def _point_at(self, widget: QWidget | None) -> None:
        if self._pointed is not None and isValid(self._pointed[0]):
            if self._pointed[0] is widget:
                return
            self._pointed[0].setCursor(self._pointed[1])
        self._pointed = (widget, widget.cursor()) if widget else None
        if widget:
            widget.setCursor(Qt.CursorShape.SizeHorCursor)

    def _press(self, widget: QWidget, event: QMouseEvent) -> bool:
        if event.button() != Qt.MouseButton.LeftButton:
            return self.is_dragging
        self._finish()
        had_focus = not self._just_focused.isActive()
        self._just_focused.stop()
        field = field_of(widget)
        if field is None or widget is not field.surface:
            return False
        if had_focus and field.has_caret and not event.modifiers() & _ALT:
            return False
        if numeral := field.under(event.position().toPoint()):
            change, fine = _Change(field, numeral, numeral.value), bool(event.modifiers() & _SHIFT)
            self._drag = _Drag(change, event.globalPosition().toPoint(), numeral.value, fine, had_focus)
        return False

    def _move(self, event: QMouseEvent) -> bool:
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._finish()  # Something else took the release.
        if (drag := self._drag) is None or drag.cancelled:
            return drag is not None
        place = event.globalPosition().toPoint()
        way = place - drag.origin
        if not drag.begun:
            if max(abs(way.x()), abs(way.y())) < PIXELS_TO_A_STEP:
                return True
            if abs(way.y()) > abs(way.x()) and not event.modifiers() & _ALT:
                self._finish()  # A drag up or down selects lines or cells.
                return False
            drag.begun = True
            self._point_at(drag.change.field.surface)
            self.began.emit()
        if (fine := bool(event.modifiers() & _SHIFT)) != drag.fine:
            drag.origin, drag.anchor, drag.fine = place, drag.change.value, fine
        steps = int((place - drag.origin).x() / PIXELS_TO_A_STEP)
        if drag.change.step(drag.anchor, steps, fine=fine, hasten=True):
            self.moved.emit()
        return True

    def _release(self, event: QMouseEvent) -> bool:
        dragged = self._drag is not None and self._drag.begun
        if event.button() == Qt.MouseButton.LeftButton:
            self._finish()
        return dragged

    def _finish(self) -> None:
        drag, self._drag = self._drag, None
        if drag is None:
            return
        if not drag.begun:
            self._point_at(None)
            return
        if not drag.had_focus and isValid(drag.change.field.widget):
            drag.change.field.widget.clearFocus()  # Or else the next drag would select text.
        if not drag.cancelled:
            self.ended.emit()

    def _key(self, widget: QWidget, event: QKeyEvent) -> bool:
        pressed = event.type() == _Type.KeyPress
        if (drag := self._drag) is not None and drag.begun:
            if pressed and event.key() == Qt.Key.Key_Escape and not drag.cancelled:
                drag.change.set(drag.change.numeral.value)
                drag.cancelled = True
                self.cancelled.emit()
                self.ended.emit()
            event.accept()  # No other key, nor any shortcut, acts in the middle of a drag.
            return True
        if event.key() not in _STEPS or not event.modifiers() & _ALT or not widget.hasFocus():
            return False
        if (field := field_of(widget)) is None or (numeral := field.at_caret()) is None:
            return False
        if pressed:
            self._step(field, numeral, _STEPS[event.key()], bool(event.modifiers() & _SHIFT))
        event.accept()
        return True

    def _step(self, field: NumberField, numeral: Numeral, steps: int, fine: bool) -> None:
        change = self._stepped
        # Steps in a row are one change, so that `a - 0` goes on to `a + 1` and `a + 2`.
        if not (
            change
            and change.field == field
            and change.numeral.replaced(change.value) == (numeral.text, numeral.end)
        ):
            change = self._stepped = _Change(field, numeral, numeral.value)
        self.began.emit()
        if change.step(change.value, steps, fine=fine):
            self.moved.emit()
        self.ended.emit()
