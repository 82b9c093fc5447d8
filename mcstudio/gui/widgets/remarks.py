"""A result's warnings and notes."""

import html
from collections.abc import Sequence

from PySide6.QtWidgets import QTextEdit

from mcstudio.gui import theme

REMARK_LINES = 4


class Remarks(QTextEdit):
    """Warnings, then notes, in no more room than they need."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName("Warnings and notes")
        self.setStyleSheet("background: transparent; border: none")
        self.setFont(theme.small_font())
        self.document().setDocumentMargin(2)
        self.document().documentLayout().documentSizeChanged.connect(lambda: self._fit())
        self._html = ""
        self.hide()

    def present(self, warnings: Sequence[str], notes: Sequence[str] = ()) -> None:
        lines = [("caution", f"<b>Warning:</b> {html.escape(text)}") for text in warnings]
        lines += [("muted", html.escape(text)) for text in notes if text]
        made = "".join(f'<div style="color:{theme.colour(shade)}">{text}</div>' for shade, text in lines)
        if made != self._html:
            self._html = made
            self.setHtml(made)
            self.setVisible(bool(made))

    def _fit(self) -> None:
        most = REMARK_LINES * self.fontMetrics().lineSpacing() + 6
        self.setFixedHeight(min(round(self.document().size().height()) + 2, most))
