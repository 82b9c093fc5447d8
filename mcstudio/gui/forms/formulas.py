"""The editor for formulas, which underlines the character at fault."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from mcstudio.core.errors import InputError
from mcstudio.gui import theme
from mcstudio.gui.forms.base import FieldEditor
from mcstudio.gui.widgets.basic import restyle, row
from mcstudio.study.settings import text_of

MOST_LINES = 10


class FormulaEditor(FieldEditor):
    wide = True

    def __init__(self, least_lines: int) -> None:
        super().__init__()
        self._least_lines = least_lines
        self.text = QPlainTextEdit(tabChangesFocus=True)
        self.text.setFont(theme.fixed_font())
        self.text.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.text.document().setDocumentMargin(2)
        self.text.textChanged.connect(self.changed)
        self.text.document().documentLayout().documentSizeChanged.connect(lambda: self._fit())
        self.setFocusProxy(self.text)
        row(self.text, on=self)
        self._fit()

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
        self.text.setPlainText("\n".join(map(text_of, lines)).rstrip("\n"))

    def mark(self, error: InputError | None) -> bool:
        restyle(self.text, "invalid", error is not None)
        marks = []
        if error is not None and error.position is not None and (text := self.text.toPlainText()):
            # Qt counts UTF-16 units.
            start = len(text[: min(error.position, len(text) - 1)].encode("utf-16-le", "replace")) // 2
            cursor = QTextCursor(self.text.document())
            cursor.setPosition(start)
            cursor.movePosition(QTextCursor.MoveOperation.NextCharacter, QTextCursor.MoveMode.KeepAnchor)
            look = QTextCharFormat()
            look.setBackground(QColor(theme.colour("error")))
            look.setForeground(QColor(theme.colour("panel")))
            selection: Any = QTextEdit.ExtraSelection()
            selection.cursor, selection.format = cursor, look
            marks.append(selection)
        self.text.setExtraSelections(marks)
        return False
