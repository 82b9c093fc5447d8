"""The editor for formulas: coloured text that completes names, over a typeset preview."""

import re
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QKeySequence, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QListWidgetItem, QPlainTextEdit, QTextEdit

from mcstudio.core.errors import InputError
from mcstudio.gui import theme
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.forms.colouring import Colouring, brackets_of
from mcstudio.gui.forms.completion import Offers, offers_for, usages_of
from mcstudio.gui.forms.formula_preview import FormulaPreview
from mcstudio.gui.forms.number_fields import from_qt, to_qt
from mcstudio.gui.widgets.basic import column, discard, restyle
from mcstudio.study.settings import text_of

MOST_LINES = 10
#: Completions are offered unasked once a name is this long.
LEAST_LETTERS = 2
_Key, _Keys = Qt.Key, QKeySequence.StandardKey
_LAST_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*\Z")
_USED_NAME = re.compile(r"#.*|(?<![\w.])(?!(?:and|or|not)\b)([^\W\d]\w*)\b(?!\s*\()")


class FormulaText(QPlainTextEdit):
    """It keeps no history of its own: undo belongs to the whole form."""

    focus_changed = Signal()

    def __init__(self) -> None:
        super().__init__(tabChangesFocus=True, undoRedoEnabled=False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.document().setDocumentMargin(2)
        self.offers: Offers | None = None
        self.cursorPositionChanged.connect(self._withdraw)
        Colouring(self)

    def caret(self) -> int:
        return from_qt(self.toPlainText(), self.textCursor().position())

    def usages(self) -> dict[str, str]:
        return usages_of(self.accessibleDescription())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() != QEvent.Type.KeyRelease:
            if event.matches(_Keys.Undo) or event.matches(_Keys.Redo):
                event.ignore()
                return False
            if self._steer(event):
                event.accept()
                return True
        elif event.type() == QEvent.Type.Hide:
            self._withdraw()
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        control = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.MetaModifier
        if event.key() == _Key.Key_Space and event.modifiers() & control:
            self._offer(asked=True)
            return
        was_offering, length = self.offers is not None, self.document().characterCount()
        super().keyPressEvent(event)
        if self.document().characterCount() != length or event.text().isalnum():
            self._withdraw()
            if was_offering or event.text().isalnum() or event.text() == "_":
                self._offer(asked=False)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self.focus_changed.emit()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.focus_changed.emit()
        # The form takes the focus away for a moment whenever it gathers what was typed.
        QTimer.singleShot(0, self, lambda: None if self.hasFocus() else self._withdraw())

    def _steer(self, event: QKeyEvent) -> bool:
        """Whether the key is for the completions. Enter and Tab are theirs only once one is chosen."""
        offers, key = self.offers, event.key()
        if offers is None or offers.isHidden() or event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier:
            return False
        keys = [_Key.Key_Down, _Key.Key_Escape]
        if offers.currentRow() >= 0:
            keys += [_Key.Key_Up, _Key.Key_Tab, _Key.Key_Return, _Key.Key_Enter]
        if key in keys and event.type() == QEvent.Type.KeyPress:
            if key in (_Key.Key_Down, _Key.Key_Up):
                offers.step(1 if key == _Key.Key_Down else -1)
            elif key == _Key.Key_Escape:
                self._withdraw()
            else:
                self._take(offers.currentItem())
        return key in keys

    def _begun(self) -> str:
        """The part of a name that stands before the caret."""
        found = _LAST_NAME.search(self.toPlainText()[: self.caret()][-200:])
        return found[0] if found else ""

    def _offer(self, asked: bool) -> None:
        self._withdraw()
        text, caret, begun = self.toPlainText(), self.caret(), self._begun()
        is_inside = text[caret : caret + 1].isalnum()
        if "#" in text[:caret].rpartition("\n")[2] or (
            not asked and (len(begun) < LEAST_LETTERS or is_inside)
        ):
            return
        texts = [text[: caret - len(begun)] + text[caret:]]
        others = self.window().findChildren(FormulaText)
        texts += [each.toPlainText() for each in others if each is not self and each.isVisible()]
        names = set(_USED_NAME.findall("\n".join(texts))) - {""}
        if offers := offers_for(begun, names, self.usages())[:100]:
            self.offers = Offers(self, offers, asked)
            self.offers.itemClicked.connect(self._take)

    def _take(self, item: QListWidgetItem) -> None:
        name, bracket, _ = item.text().partition("(")
        cursor, begun = self.textCursor(), self._begun()
        if self.toPlainText()[self.caret() :].startswith("("):
            bracket = ""
        cursor.setPosition(cursor.position() - to_qt(begun, len(begun)), QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(name + bracket)
        self._withdraw()

    def _withdraw(self) -> None:
        if self.offers is not None:
            discard(self.offers)
            self.offers = None


class FormulaEditor(FieldEditor):
    wide = True

    def __init__(self, least_lines: int) -> None:
        """With more than one line, it takes lines of `name = formula`."""
        super().__init__()
        self._least_lines = least_lines
        self._last, self._is_loading = "", False
        self._fault: int | None = None
        self.text = FormulaText()
        self.preview = FormulaPreview(named=least_lines > 1)
        self.text.textChanged.connect(self._edited)
        self.text.cursorPositionChanged.connect(self._point)
        self.text.focus_changed.connect(self._point)
        self.text.document().documentLayout().documentSizeChanged.connect(lambda: self._fit())
        self.setFocusProxy(self.text)
        column(self.text, self.preview, on=self, spacing=1)
        theme.follow(self, self._restyle)

    def _restyle(self) -> None:
        self.text.setFont(theme.fixed_font())
        self._fit()
        self._point()

    def _fit(self) -> None:
        document = self.text.document()
        for number in range(min(document.blockCount(), MOST_LINES)):
            # Qt wraps a line only once it is asked for its size.
            document.documentLayout().blockBoundingRect(document.findBlockByNumber(number))
        lines = min(max(document.lineCount(), self._least_lines), MOST_LINES)
        self.text.setFixedHeight(lines * self.text.fontMetrics().lineSpacing() + 15)

    def resizeEvent(self, event: object) -> None:
        self._fit()

    def showEvent(self, event: object) -> None:
        self._fit()

    def value(self) -> str | None:
        text = self.text.toPlainText()
        return text if text.strip() else None

    def set_value(self, value: Any) -> None:
        lines = value if isinstance(value, list) else [value]
        text = "\n".join(map(text_of, lines)).rstrip("\n")
        # After an undo the caret is still before the same text.
        from_end = self.text.document().characterCount() - self.text.textCursor().position()
        self._is_loading = True
        self.text.setPlainText(text)
        self._is_loading = False
        if self.text.hasFocus():
            cursor = self.text.textCursor()
            cursor.setPosition(max(self.text.document().characterCount() - from_end, 0))
            self.text.setTextCursor(cursor)

    def mark(self, error: InputError | None) -> bool:
        restyle(self.text, "invalid", error is not None)
        self._fault = error.position if error else None
        self.preview.refuse(self._fault is not None)
        self._point()
        return False

    def _edited(self) -> None:
        if (text := self.text.toPlainText()) != self._last:  # Colouring counts as a change too.
            self._last = text
            self.preview.read(text, typed=not self._is_loading)
            self._point()
            self.changed.emit()

    def _point(self) -> None:
        """Mark the character at fault, and the bracket at the caret with its partner."""
        text, caret = self.text.toPlainText(), self.text.caret()
        pairs, marks = brackets_of(text), []
        if self._fault is not None and text:
            marks.append(self._marked(text, min(self._fault, len(text) - 1), "panel", "error"))
        closed = {end: start for start, end in pairs.items() if end is not None}
        partners = closed | {start: end for end, start in closed.items()}
        if self.text.hasFocus() and (near := [at for at in (caret - 1, caret) if at in partners]):
            marks += [self._marked(text, at, "ink", "selection") for at in (near[0], partners[near[0]])]
        self.text.setExtraSelections(marks)
        around = [start for start, end in pairs.items() if start < caret and (end is None or end >= caret)]
        called = _LAST_NAME.search(text[: around[-1]][-40:]) if around else None
        self.preview.point_at(caret, self.text.usages().get(called[0], "") if called else "")

    def _marked(self, text: str, position: int, ink: str, background: str) -> Any:
        cursor = QTextCursor(self.text.document())
        cursor.setPosition(to_qt(text, position))
        cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
        look = QTextCharFormat()
        look.setBackground(QColor(theme.colour(background)))
        look.setForeground(QColor(theme.colour(ink)))
        selection: Any = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = cursor, look
        return selection
