"""A table of a few columns, which does what it can to show them all without scrolling sideways."""

import re
from collections.abc import Mapping
from typing import Any

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStyledItemDelegate

from mcstudio.gui import theme
from mcstudio.gui.widgets.tables import Content, TableView

#: Before an error or a remark, or after an item of a list.
_BREAK = re.compile(r" (?=[±(])|(?<=,) ")
_NEW_LINE = "\N{LINE SEPARATOR}"


def _lines(text: str) -> list[str]:
    """In two, at the break nearest to its middle."""
    at = min(
        (found.start() for found in _BREAK.finditer(text)), key=lambda at: abs(2 * at - len(text)), default=0
    )
    return [text[:at], text[at + 1 :]] if at else [text]


class _Folder(QStyledItemDelegate):
    def displayText(self, value: Any, locale: Any) -> str:
        return _NEW_LINE.join(_lines(str(value)))


class FittedTable(TableView):
    _widths: dict[bool, list[int]]
    _measured: tuple[Content, str] | None = None

    def __init__(self, name: str, least: Mapping[int, int], *, folds: bool = False) -> None:
        """Only the columns in `least` may be cut, down to those widths and in that order. Before that, a
        table that `folds` gives each row a second line.
        """
        self._least, self._folds, self._is_folded = least, folds, False
        super().__init__(name, sortable=True)
        self._delegates = self.itemDelegate(), _Folder(self)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns(may_shrink=True)

    def _natural_widths(self, folded: bool) -> list[int]:
        content, metrics = self.content, self.fontMetrics()
        if self._measured != (content, self.font().key()):
            self._measured, self._widths = (content, self.font().key()), {}
        if folded not in self._widths:
            self._widths[folded] = []
            for column, name in enumerate(content.columns):
                texts = {content.text(row, column) for row in range(content.row_count)}
                lines = [line for text in texts for line in _lines(text)] if folded else texts
                # The longest is not always the widest.
                widest = max(map(metrics.horizontalAdvance, sorted(lines, key=len)[-12:]), default=0)
                heading = metrics.horizontalAdvance(name) + theme.scaled(18)
                self._widths[folded].append(max(widest, heading) + theme.scaled(12))
        return list(self._widths[folded])

    def _fit_columns(self, may_shrink: bool) -> None:
        if not self.content.columns:
            return
        # As if it scrolled down, or else the scroll bar's coming could change what made it come.
        room = self.contentsRect().width() - self.verticalScrollBar().sizeHint().width()
        folded = self._folds and sum(self._natural_widths(False)) > room
        widths = self._natural_widths(folded)
        for column, least in self._least.items():
            widths[column] -= max(min(sum(widths) - room, widths[column] - theme.scaled(least)), 0)
        spare = max(room - sum(widths), 0) // len(widths)
        self.horizontalHeader().setStretchLastSection(True)
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width + spare)
        self.verticalHeader().setDefaultSectionSize(
            self.fontMetrics().height() * (1 + folded) + 7 - 2 * folded
        )
        if folded != self._is_folded:
            self._is_folded = folded
            self.setItemDelegate(self._delegates[folded])
