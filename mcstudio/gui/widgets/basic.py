"""Small widgets that every view uses. Labels are plain text, so users' text is never markup."""

import html
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from PySide6.QtCore import QSize, Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices, QFontMetrics, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QSplitter,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

STRETCH = None
LONGEST_MESSAGE = 900
_NUMBER = re.compile(r"(?<!\w)[-−+]?\.?\d(?:[.,]?\d|[eE][-−+]?\d)*")


def elided(text: str, metrics: QFontMetrics, width: int) -> str:
    """As much of a line as fits, with an ellipsis. A number is left out rather than cut."""
    if metrics.horizontalAdvance(text) <= width:
        return text
    end = len(metrics.elidedText(text, Qt.TextElideMode.ElideRight, width).removesuffix("…"))
    end = next((found.start() for found in _NUMBER.finditer(text) if found.start() < end < found.end()), end)
    return text[:end] + "…"


def tell_whole(widget: QWidget, text: str) -> None:
    """Give a widget the text that it has cut as its tooltip, unless it has one of its own."""
    if widget.toolTip() in ("", widget.property("whole")) and widget.toolTip() != (tip := tooltip(text)):
        widget.setProperty("whole", tip)
        widget.setToolTip(tip)


class Text(QLabel):
    """A wrapping label that takes no room while it is empty."""

    def __init__(self, text: str = "", style: str = "") -> None:
        super().__init__()
        self.setObjectName(style)
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # Otherwise one long word, such as a path, widens the whole window.
        self.setMinimumWidth(40)
        self.say(text)

    def say(self, text: str) -> None:
        self.setText(text if len(text) <= LONGEST_MESSAGE else text[:LONGEST_MESSAGE] + "…")
        if not text or self.parent() is not None:
            self.setVisible(bool(text))


class Line(QLabel):
    """One line of text that ends in an ellipsis, rather than resizing anything, when it is long."""

    def __init__(self, text: str = "", style: str = "") -> None:
        super().__init__(text)
        self.setObjectName(style)
        self.setTextFormat(Qt.TextFormat.PlainText)

    def minimumSizeHint(self) -> QSize:
        return QSize(10, super().minimumSizeHint().height())

    def shown(self) -> str:
        metrics, width = self.fontMetrics(), self.contentsRect().width()
        if self.wordWrap() or self.sizeHint().width() <= self.width():
            return self.text()
        return "\n".join(elided(line, metrics, width) for line in self.text().split("\n"))

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.shown()
        tell_whole(self, "" if shown == self.text() else self.text())
        if shown == self.text():
            super().paintEvent(event)
            return
        flags = int(self.alignment()) | (Qt.TextFlag.TextShowMnemonic if self.buddy() else 0)
        with QPainter(self) as painter:
            self.drawFrame(painter)
            self.style().drawItemText(
                painter,
                self.contentsRect(),
                flags,
                self.palette(),
                self.isEnabled(),
                shown,
                self.foregroundRole(),
            )


class Banner(QFrame):
    """A message across the top of a view, which stays until dismissed or replaced."""

    spoke = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.message = Text()
        close = link("Dismiss", self.hide)
        self._path = Path()
        self.open_link = link("Open", lambda: show_in_desktop(self._path))
        row(self.message, self.open_link, close, on=self, margins=(10, 5, 6, 5)).setStretch(0, 1)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.hide()

    def say(self, text: str, level: Literal["error", "warning", "note"] = "error") -> None:
        self.message.say(text)
        restyle(self, "level", level)
        self.open_link.hide()
        self.setVisible(bool(text))
        if text:
            self.spoke.emit()

    def offer(self, path: Path) -> None:
        """Say that a file or folder was written, with a link to it."""
        self.say(f"Wrote {path}", "note")
        self._path = path
        self.open_link.setVisible(path.suffix != ".toml")

    def withdraw(self, opening: str) -> None:
        """Take down a message that begins so, as it no longer holds."""
        if self.message.text().startswith(opening):
            self.say("")


class Choice(QComboBox):
    """A combo box whose items carry values, and which scrolling past cannot change."""

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self.setMaxVisibleItems(24)

    def add(self, text: str, value: object, tip: str = "") -> None:
        self.addItem(text, value)
        self.setItemData(self.count() - 1, tooltip(tip), Qt.ItemDataRole.ToolTipRole)

    def choose(self, value: object) -> None:
        """Select `value`. One that is not on offer is added, so that validation can say why not."""
        if self.findData(value) < 0:
            self.add(str(value), value)
        self.setCurrentIndex(self.findData(value))

    def paintEvent(self, event: QPaintEvent) -> None:
        option: Any = QStyleOptionComboBox()
        self.initStyleOption(option)
        control, text = QStyle.ComplexControl.CC_ComboBox, self.currentText()
        room = self.style().subControlRect(control, option, QStyle.SubControl.SC_ComboBoxEditField, self)
        option.currentText = elided(text, self.fontMetrics(), room.width())
        tell_whole(self, "" if option.currentText == text else text)
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 2 * self.fontMetrics().height())
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Counter(QSpinBox):
    def __init__(self, name: str, low: int, high: int, value: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setToolTip(name)
        self.setRange(low, high)
        self.setValue(value)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def show_in_desktop(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(path))


def tooltip(text: str) -> str:
    return f"<p>{html.escape(text)}</p>" if text else ""


def menu_text(text: str) -> str:
    """Text for a menu, tab or button, in which "&" would mark a shortcut."""
    return text.replace("&", "&&")


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def button(text: str, action: Callable[[], object], *, primary: bool = False) -> QPushButton:
    made = QPushButton(text)
    made.setObjectName("primary" if primary else "")
    made.setAutoDefault(False)
    made.clicked.connect(lambda: action())
    return made


def link(text: str, action: Callable[[], object] | QMenu, tip: str = "") -> QToolButton:
    """A quiet button, for the tools of one field."""
    made = QToolButton()
    made.setText(text)
    made.setObjectName("flat")
    made.setToolTip(tooltip(tip))
    if isinstance(action, QMenu):
        made.setMenu(action)
        made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    else:
        made.clicked.connect(lambda: action())
    return made


Margins = tuple[int, int, int, int]


def row(
    *items: QWidget | QLayout | None,
    on: QWidget | None = None,
    margins: Margins = (0, 0, 0, 0),
    spacing: int = 6,
) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, on, margins, spacing)


def column(
    *items: QWidget | QLayout | None,
    on: QWidget | None = None,
    margins: Margins = (0, 0, 0, 0),
    spacing: int = 6,
) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, on, margins, spacing)


def _filled(
    layout: QBoxLayout,
    items: tuple[QWidget | QLayout | None, ...],
    on: QWidget | None,
    margins: Margins,
    spacing: int,
) -> QBoxLayout:
    if on is not None:
        on.setLayout(layout)
    layout.setContentsMargins(*margins)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def stacked(top: QWidget, bottom: QWidget, shares: tuple[int, int]) -> QSplitter:
    splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=5)
    for index, widget in enumerate((top, bottom)):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, shares[index])
    splitter.setSizes([100 * share for share in shares])
    return splitter


def discard(widget: QWidget) -> None:
    widget.hide()
    widget.deleteLater()


def chain_tab_order(root: QWidget) -> None:
    """Make Tab follow the layout under `root`, whatever the order in which its widgets were made."""
    previous: QWidget | None = None

    def visit(item: QWidget) -> None:
        nonlocal previous
        if isinstance(item, QScrollArea) and (content := item.widget()) is not None:
            visit(content)
        elif isinstance(item, QSplitter):
            for index in range(item.count()):
                visit(item.widget(index))  # type: ignore[arg-type]
        elif item.focusPolicy() & Qt.FocusPolicy.TabFocus:
            if previous is not None:
                QWidget.setTabOrder(previous, item)
            previous = item
        else:
            parts = [each for each in item.children() if isinstance(each, QWidget) and not each.isWindow()]
            if (layout := item.layout()) is not None:
                parts = _laid_out(layout, parts)
            else:  # It places its parts itself.
                parts.sort(key=lambda each: (each.y(), each.x()))
            for part in parts:
                visit(part)

    visit(root)


def _laid_out(layout: QLayout, widgets: list[QWidget]) -> list[QWidget]:
    """Those of `widgets` that the layout holds, at any depth, in its order.

    `itemAt` is avoided: PySide keeps its result after Qt has freed it, and that corrupts memory.
    """
    places = {layout.indexOf(each): [each] for each in widgets}
    for inner in layout.children():
        if isinstance(inner, QLayout):
            places[layout.indexOf(inner)] = _laid_out(inner, widgets)
    return [each for place in sorted(places) if place >= 0 for each in places[place]]
