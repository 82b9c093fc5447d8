"""The line under a distribution that reads its marker, and in which a value or a percentile can be typed."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QFontMetrics, QKeyEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QToolTip, QWidget

from mcstudio.core.cumulative import Reading
from mcstudio.core.ticks import parsed, plain
from mcstudio.gui import theme
from mcstudio.gui.widgets.basic import restyle, row, tooltip

SHORTEST_NAME = 8
_STEPS = {Qt.Key.Key_Up: 1, Qt.Key.Key_Down: -1, Qt.Key.Key_PageUp: 10, Qt.Key.Key_PageDown: -10}


class _Field(QLineEdit):
    """As wide as its number. A run does not overwrite what is being typed."""

    entered = Signal(float)
    nudged = Signal(int)

    def __init__(self, name: str, advice: str, is_percent: bool = False) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignCenter)
        self._advice, self._is_percent, self._number = advice, is_percent, ""
        self.setAccessibleName(name)
        self.setToolTip(f"{advice} Or drag the marker on the plot.")
        self.textEdited.connect(self._fit)
        self.editingFinished.connect(self._enter)

    def say(self, number: str) -> None:
        self._number = number
        if not self.isModified() and number != self.text():
            was_selected = self.hasSelectedText()
            self.setText(number)
            if was_selected:
                self.selectAll()
        self._fit()

    def _fit(self) -> None:
        digits = self.text().translate(str.maketrans("123456789", "0" * 9))
        self.setFixedWidth(
            max(QFontMetrics(theme.small_font()).horizontalAdvance(digits), theme.scaled(30)) + 16
        )

    def _enter(self) -> None:
        if not self.isModified():
            return
        try:
            number = parsed(self.text().rstrip("% ") if self._is_percent else self.text())
        except ValueError:
            number = None
        if number is None or (self._is_percent and not 0 <= number <= 100):
            if self.hasFocus():
                restyle(self, "invalid", True)
                QToolTip.showText(self.mapToGlobal(self.rect().bottomLeft()), self._advice, self)
                return
        else:
            self.entered.emit(number)
        self._revert()

    def _revert(self) -> None:
        restyle(self, "invalid", False)
        self.setModified(False)
        self.say(self._number)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self._revert()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in _STEPS:
            self._revert()
            self.nudged.emit(_STEPS[key])
        elif key == Qt.Key.Key_Escape and self.isModified():
            self._revert()
        else:
            super().keyPressEvent(event)
            if key in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
                self.selectAll()
                event.accept()  # The card would take it as a wish to enlarge.


class MarkerLine(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.value = _Field("Marker's value", "Type a value, such as 50.3 or 2e6.")
        self.percent = _Field("Marker's percentile", "Type a percentage from 0 to 100.", is_percent=True)
        self._opening, self._relation, self._above = labels = QLabel(), QLabel(), QLabel()
        for label in labels:
            label.setTextFormat(Qt.TextFormat.PlainText)
        self._said: tuple[str, Reading] | None = None
        parts = self._opening, self.value, self._relation, self.percent, self._above
        row(*parts, None, on=self, margins=(4, 1, 0, 2), spacing=2)
        self.setMinimumWidth(1)  # It fits its words to the card, and not the card to its words.
        theme.follow(self, self._restyle)

    def _restyle(self) -> None:
        self.setStyleSheet(
            f"* {{ font-size: {theme.small_font().pointSizeF()}pt; }} QLineEdit {{ padding: 0; }}"
        )
        self._fill()

    def present(self, name: str, reading: Reading) -> None:
        if (name, reading) != self._said:
            self._said = name, reading
            self._fill()

    def _fill(self) -> None:
        if self._said is None:
            return
        (name, reading), metrics = self._said, QFontMetrics(theme.small_font())
        self.value.say(plain(reading.value))
        self.percent.say(reading.below)
        relation, above = f"{reading.unit}) {reading.relation}", f" · above: {reading.above}"
        room = self.width() - self.value.width() - self.percent.width() - 20
        # The numbers and their signs come first, then that it is a marker, and then the whole name.
        least = name if len(name) <= SHORTEST_NAME else f"{name[:SHORTEST_NAME]}…"
        choices = [("Movable marker: ", name, above), ("Marker: ", least, above), ("Marker: ", least, "")]
        lead, _, above = next(
            (
                each
                for each in choices
                if metrics.horizontalAdvance(f"P( ≤{relation}" + "".join(each)) <= room
            ),
            ("", "", ""),
        )
        room -= metrics.horizontalAdvance(f"{lead}P( ≤{relation}{above}")
        shown = metrics.elidedText(name, Qt.TextElideMode.ElideRight, room + 1)
        for label, text in (
            (self._opening, f"{lead}P({shown} ≤"),
            (self._relation, relation),
            (self._above, above),
        ):
            label.setText(text)
            label.setFixedWidth(metrics.horizontalAdvance(text) + 2 * bool(text))
        whole = reading.words(name)
        self.setToolTip(tooltip(whole))
        self.setAccessibleName(whole)

    def resizeEvent(self, event: QEvent) -> None:
        self._fill()
