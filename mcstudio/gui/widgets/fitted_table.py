"""A table of a few columns, which does what it can to show them all without scrolling sideways."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtGui import QIcon, QPixmap, QResizeEvent
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from mcstudio.gui import theme
from mcstudio.gui.widgets.tables import Content, Index, TableView

#: Before an error or a remark, or after an item of a list.
_BREAK = re.compile(r" (?=[±(])|(?<=,) ")
SWATCH = 9
_NEW_LINE = "\N{LINE SEPARATOR}"


def _lines(text: str) -> list[str]:
    """In two, at the break nearest to its middle."""
    at = min(
        (found.start() for found in _BREAK.finditer(text)), key=lambda at: abs(2 * at - len(text)), default=0
    )
    return [text[:at], text[at + 1 :]] if at else [text]


class _Cells(QStyledItemDelegate):
    is_folded = False
    #: The palette's colour for the row at a place in the view.
    colour_at: Callable[[int], int | None]

    def initStyleOption(self, option: Any, index: Index) -> None:
        super().initStyleOption(option, index)
        if self.is_folded:
            option.text = _NEW_LINE.join(_lines(option.text))
        if index.column() == 0 and (colour := self.colour_at(index.row())) is not None:
            size = theme.scaled(SWATCH)
            swatch, icon = QPixmap(size, size), QIcon()
            swatch.fill(theme.plot_palette().colour(colour))
            for mode in (QIcon.Mode.Normal, QIcon.Mode.Selected):
                icon.addPixmap(swatch, mode)
            option.icon, option.decorationSize = icon, swatch.size()
            option.features |= QStyleOptionViewItem.ViewItemFeature.HasDecoration


class FittedTable(TableView):
    _widths: dict[bool, list[int]]
    _measured: tuple[Content, str] | None = None

    def __init__(self, name: str, least: Mapping[int, int], *, folds: bool = False) -> None:
        """Only the columns in `least` may be cut, down to those widths and in that order. Before that, a
        table that `folds` gives each row a second line.
        """
        self._least, self._folds = least, folds
        self._colours: Mapping[int, int] = {}
        super().__init__(name, sortable=True)
        self._cells = _Cells(self)
        self._cells.colour_at = lambda place: self._colours.get(self._model.order[place])
        self.setItemDelegate(self._cells)

    def mark(self, colours: Mapping[int, int]) -> None:
        """Give rows the colours that they have in plots, so that the table is a legend too."""
        self._colours = colours
        self.viewport().update()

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
                widest += theme.scaled(2 * SWATCH) * (column == 0)
                heading = metrics.horizontalAdvance(name) + theme.scaled(14)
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
        self._cells.is_folded = folded
