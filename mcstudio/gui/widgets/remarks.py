"""A result's warnings and notes."""

import html
from collections.abc import Sequence

from PySide6.QtWidgets import QApplication, QTextEdit

from mcstudio.gui import theme


class Remarks(QTextEdit):
    """Warnings, then notes, in no more room than they need. Beyond `most_lines` they scroll."""

    def __init__(self, name: str = "Warnings and notes", most_lines: int = 4) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setStyleSheet("QTextEdit { background: transparent; border: none }")
        self.document().setDocumentMargin(2)
        self.document().documentLayout().documentSizeChanged.connect(lambda: self._fit())
        self.most_lines = most_lines
        self._lines: list[tuple[str, str]] = []
        theme.follow(self, self._write)

    def present(self, warnings: Sequence[str], notes: Sequence[str] = (), lead: Sequence[str] = ()) -> None:
        """`lead` comes before them all."""
        lines = [("ink", html.escape(text)) for text in lead if text]
        lines += [("caution", f"<b>Warning:</b> {html.escape(text)}") for text in warnings]
        lines += [("muted", html.escape(text)) for text in notes if text]
        lines = [(shade, text.replace("± ", "±&nbsp;")) for shade, text in lines]
        if lines != self._lines:
            self._lines = lines
            self._write()

    def _write(self) -> None:
        sizes = dict.fromkeys(("ink", "caution"), QApplication.font().pointSizeF())
        sizes |= {"muted": theme.small_font().pointSizeF()}
        self.setHtml(
            "".join(
                f'<div style="color:{theme.colour(shade)}; font-size:{sizes[shade]}pt">{text}</div>'
                for shade, text in self._lines
            )
        )
        if not self._lines or self.parent() is not None:
            self.setVisible(bool(self._lines))

    def _fit(self) -> None:
        """It ends with a whole line."""
        document, heights = self.document(), list[float]()
        height = document.size().height()
        for number in range(min(document.blockCount(), self.most_lines + 1)):
            layout = document.findBlockByNumber(number).layout()
            heights += [layout.lineAt(line).height() for line in range(layout.lineCount())]
        if len(heights) > self.most_lines:
            height = sum(heights[: self.most_lines])
        self.setFixedHeight(round(height) + 2)
