"""Shows one page of the manual, a section to a turn, with its pictures fitted to the width."""

import functools
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QPoint, Qt, QTimer, QUrl
from PySide6.QtGui import (
    QColor,
    QImage,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
)
from PySide6.QtWidgets import QApplication, QTextBrowser, QTextEdit

from mcstudio.gui import theme
from mcstudio.gui.manual_pages import FOLDER, Page, Section
from mcstudio.gui.tasks import Tasks, ignore

MOST_MARKS = 200


def _style() -> str:
    colour, scaled = theme.colour, theme.scaled
    return f"""
        p, li {{ line-height: 120%; }}
        p {{ margin: {scaled(7)}px 0; }}
        p.picture {{ line-height: 100%; }}
        h1, h2, h3, h4 {{ font-weight: 600; margin: {scaled(16)}px 0 {scaled(4)}px 0; }}
        h1 {{ margin-top: 0; }}
        a[href] {{ color: {colour("accent")}; }}
        code, pre {{ font-family: '{theme.fixed_font().family()}', monospace; }}
        code {{ background-color: {colour("window")}; }}
        pre {{ white-space: pre-wrap; margin: 0; }}
        table {{ margin: {scaled(6)}px 0; }}
        table.grid {{ border-collapse: collapse; }}
        th, td {{ padding: {scaled(4)}px {scaled(6)}px; border: 1px solid {colour("border")}; }}
        th {{ background-color: {colour("window")}; text-align: left; font-weight: 600; }}
        td.code {{ background-color: {colour("window")}; border: none; padding: {scaled(8)}px; }}
    """


def _fitted(names: Sequence[str], width: int, ratio: float) -> dict[str, QImage]:
    images = {}
    for name in names:
        if not (image := QImage(FOLDER / name)).isNull():
            pixels = round(min(image.width(), width) * ratio)
            images[name] = image.scaledToWidth(pixels, Qt.TransformationMode.SmoothTransformation)
            images[name].setDevicePixelRatio(ratio)
    return images


class PageText(QTextBrowser):
    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setAccessibleName("Page")
        self.setUndoRedoEnabled(False)
        self.page: Page | None = None
        self._tasks = Tasks(self)
        self._waiting: list[Section] = []
        #: Where each section starts in the text.
        self._starts: dict[str, int] = {}
        #: Where the reader is: an anchor, or a position in the text. Either outlasts a change of zoom.
        self.place: str | int = 0
        self._font = QApplication.font()
        self._words: Sequence[str] = ()
        self._turn = QTimer(self, interval=0)
        self._turn.timeout.connect(self._add_section)
        self._refit = QTimer(self, singleShot=True, interval=150)
        self._refit.timeout.connect(self._redraw)
        self.verticalScrollBar().valueChanged.connect(self._note_place)
        theme.follow(self, self._redraw)

    @property
    def is_loading(self) -> bool:
        return self._tasks.is_busy() or self._turn.isActive() or self._refit.isActive()

    def _note_place(self) -> None:
        # A change of zoom also scrolls, before the page is drawn afresh.
        if not self.is_loading and self._font == QApplication.font():
            top = self.cursorForPosition(QPoint(0, 2)).position()
            self.place = top if self.verticalScrollBar().value() else 0

    def present(self, page: Page, place: str | int, words: Sequence[str] = ()) -> None:
        """`words` are marked."""
        self.page, self.place, self._words = page, place, words
        self._turn.stop()
        width = self.maximumViewportSize().width() - theme.scaled(2 * 14) - 16
        work = functools.partial(_fitted, page.images, max(width, 50), self.devicePixelRatioF())
        self._tasks.start("images", work, self._begin, ignore)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self.page and self.page.images and event.size().width() != event.oldSize().width():
            self._refit.start()

    def _redraw(self) -> None:
        # With the bar always there, a page's length cannot change its width.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setStyleSheet(f"QTextBrowser {{ border: 1px solid {theme.colour('line')}; }}")
        if self.page is not None:
            self.present(self.page, self.place, self._words)

    def _begin(self, images: dict[str, QImage]) -> None:
        assert self.page is not None
        self._turn.start()
        self.setExtraSelections([])
        self.clear()
        self._font, font = QApplication.font(), QApplication.font()
        font.setPointSizeF(font.pointSizeF() * 1.1)
        document = self.document()
        document.setDefaultFont(font)
        document.setDefaultStyleSheet(_style())
        document.setDocumentMargin(theme.scaled(14))
        document.setIndentWidth(theme.scaled(24))
        for name, image in images.items():
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
        self._waiting, self._starts = list(self.page.sections), {}
        self._add_section()

    def _add_section(self) -> None:
        if not self._waiting:
            self._arrive()
            self._turn.stop()
            return
        section = self._waiting.pop(0)
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        look = QTextBlockFormat()
        look.setTopMargin(theme.scaled(16) if self._starts else 0)
        if cursor.block().text():
            cursor.insertBlock(look, QTextCharFormat())
        else:
            cursor.setBlockFormat(look)
        self._starts[section.anchor] = cursor.position()
        cursor.insertHtml(section.html.replace("<p><img", '<p class="picture"><img'))
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.document().size()  # Lays out the new part now, rather than the whole page at the end.

    def _arrive(self) -> None:
        start = self.place if isinstance(self.place, int) else self._starts.get(self.place, 0)
        cursor = QTextCursor(self.document())
        cursor.setPosition(min(start, self.document().characterCount() - 1))
        self.setTextCursor(cursor)
        bar = self.verticalScrollBar()
        bar.setValue(bar.value() + self.cursorRect().top() if start else 0)
        marks: list[Any] = []
        look = QTextCharFormat()
        look.setBackground(QColor(theme.colour("selection")))
        for word in self._words:
            found = self.document().find(word, start)
            while not found.isNull() and len(marks) < MOST_MARKS:
                mark: Any = QTextEdit.ExtraSelection()
                mark.cursor, mark.format = found, look
                marks.append(mark)
                found = self.document().find(word, found)
        self.setExtraSelections(marks)
        if marks and isinstance(self.place, str):
            below = self.cursorRect(marks[0].cursor).bottom() - self.viewport().height() * 2 // 3
            bar.setValue(bar.value() + max(below, 0))
