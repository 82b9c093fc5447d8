"""Offers functions, constants and names while one is typed. Nothing is taken unless it is chosen."""

import re
from collections.abc import Iterable, Mapping, Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPlainTextEdit, QScrollArea, QWidget

from mcstudio.formula import FUNCTIONS
from mcstudio.gui import theme

MOST_ROWS = 7
_CONSTANTS = ("pi", "e", "inf")
_CALL = re.compile(r"\b([^\W\d]\w+)\([^()]*\)")
_CALLS = re.compile(rf"{_CALL.pattern}((,| and| or) {_CALL.pattern})+")


def usages_of(help: str) -> dict[str, str]:
    """How each function is called: the language's, and those that a field's help adds, such as mean(x)."""
    usages = {name: f"{name}({signature.arguments})" for name, signature in FUNCTIONS.items()}
    # Only a list of calls names functions: a lone one may be any example.
    listed = {call[1]: call[0] for calls in _CALLS.finditer(help) for call in _CALL.finditer(calls[0])}
    return listed | usages


def offers_for(start: str, names: Iterable[str], usages: Mapping[str, str]) -> list[str]:
    """The user's names come first."""
    known = dict.fromkeys([*sorted(names), *_CONSTANTS, *sorted(usages.values())])
    return [each for each in known if each.lower().startswith(start.lower()) and each != start]


class Offers(QListWidget):
    """A list that floats under the caret. It is no popup, as that would take the editor's keys."""

    def __init__(self, editor: QPlainTextEdit, offers: Sequence[str], chosen: bool) -> None:
        super().__init__(editor.window())
        self.setAccessibleName("Completions")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFont(editor.font())
        self.setStyleSheet(f"QListView {{ border-color: {theme.colour('accent')}; }}")
        self.addItems(offers)
        hint = QListWidgetItem("↓ to choose, then Enter", self)
        hint.setFlags(Qt.ItemFlag.NoItemFlags)
        hint.setForeground(QColor(theme.colour("muted")))
        hint.setFont(theme.small_font())
        self.setCurrentRow(0 if chosen else -1)
        window, caret = editor.window(), editor.cursorRect()
        width = min(self.sizeHintForColumn(0) + theme.scaled(24), window.width())
        height = self.sizeHintForRow(0) * min(self.count(), MOST_ROWS) + 2 * self.frameWidth() + 2
        place = editor.viewport().mapTo(window, caret.bottomLeft()) + QPoint(0, 3)
        if place.y() + height > window.height():
            place -= QPoint(0, height + caret.height() + 6)
        self.setGeometry(min(place.x(), window.width() - width), place.y(), width, height)
        outer: QWidget | None = editor
        while outer := outer and outer.parentWidget():
            if isinstance(outer, QScrollArea):
                outer.verticalScrollBar().valueChanged.connect(self.hide)
        editor.destroyed.connect(self.deleteLater)
        self.show()

    def step(self, rows: int) -> None:
        self.setCurrentRow((self.currentRow() + rows) % (self.count() - 1))
