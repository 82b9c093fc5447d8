"""Colours a formula by the language's own tokens, and finds the brackets round the caret."""

import re
import time
from itertools import islice

from PySide6.QtCore import QTimer
from PySide6.QtGui import QColor, QFont, QSyntaxHighlighter, QTextCharFormat
from PySide6.QtWidgets import QPlainTextEdit

from mcstudio.formula.language.operations import CONSTANTS
from mcstudio.formula.language.tokens import Token, scan
from mcstudio.gui import theme
from mcstudio.gui.forms.number_fields import to_qt

#: Colouring goes on in the next turn after so many seconds, and stops after so many tokens of a line.
TURN, MOST_TOKENS = 0.01, 2400
#: On a light field, and on a dark one.
COLOURS = {
    "number": ("#a84300", "#f5a962"),
    "unit": ("#a84300", "#f5a962"),
    "function": ("#0059b3", "#6cbcf5"),
    "constant": ("#7a35b8", "#c9a5f7"),
    "keyword": ("#a8206b", "#f28fc2"),
    "name": ("#00634a", "#7fdcb8"),
    "comment": ("#687182", "#9ba5b5"),
}
_BRACKET = re.compile(r"#.*|[][()]")


def _role(token: Token, following: str) -> str:
    if token.kind == "name":
        return "function" if following == "(" else "constant" if token.text in CONSTANTS else "name"
    if token.kind == "sign":
        return "keyword" if token.text.isalpha() else ""
    return "constant" if token.text == "inf" or token.kind == "unit" else token.kind


def brackets_of(text: str) -> dict[int, int | None]:
    """Where each opening bracket stands, and where it is closed."""
    pairs: dict[int, int | None] = {}
    unclosed = []
    for found in _BRACKET.finditer(text):
        if found[0] in "([":
            unclosed.append(found.start())
            pairs[found.start()] = None
        elif found[0] in ")]" and unclosed:
            pairs[unclosed.pop()] = found.start()
    return pairs


class Colouring(QSyntaxHighlighter):
    def __init__(self, editor: QPlainTextEdit) -> None:
        super().__init__(editor.document())
        self._looks: dict[str, QTextCharFormat] = {}
        self._spent = 0.0
        self._pending: set[int] = set()
        self._next_turn = QTimer(self, singleShot=True, interval=0)
        self._next_turn.timeout.connect(self._go_on)
        theme.follow(editor, self._restyle)

    def _restyle(self) -> None:
        for role, shades in COLOURS.items():
            look = self._looks[role] = QTextCharFormat()
            look.setForeground(QColor(shades[theme.is_dark()]))
        self._looks["keyword"].setFontWeight(QFont.Weight.Bold)
        self._looks["comment"].setFontItalic(True)
        self.rehighlight()

    def _go_on(self) -> None:
        self._spent, started = 0, time.perf_counter()
        for number in sorted(self._pending):
            if time.perf_counter() - started > TURN:
                self._next_turn.start()
                return
            self._pending.discard(number)
            self.rehighlightBlock(self.document().findBlockByNumber(number))

    def highlightBlock(self, text: str) -> None:
        self._next_turn.start()
        if self._spent > TURN:
            self._pending.add(self.currentBlock().blockNumber())
            return
        started = time.perf_counter()
        tokens, is_wide = list(islice(scan(text), MOST_TOKENS)), to_qt(text, len(text)) > len(text)
        for token, following in zip(tokens, [*(each.text for each in tokens[1:]), ""], strict=False):
            if role := _role(token, following):
                start, end = (to_qt(text, at) if is_wide else at for at in (token.start, token.end))
                self.setFormat(start, end - start, self._looks[role])
        self._spent += time.perf_counter() - started
