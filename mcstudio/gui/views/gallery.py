"""Where to start: tasks and examples with their pictures, a search, and the recent studies."""

import functools
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from mcstudio.gui import theme
from mcstudio.gui.tasks import Tasks, ignore
from mcstudio.gui.widgets.basic import Line, Text, button, column, row, tooltip
from mcstudio.gui.widgets.tables import Index
from mcstudio.study import examples
from mcstudio.workspace.gallery import Entry, entries

TILE_WIDTH, PICTURE_HEIGHT, GAP = 124, 62, 4
RECENT_WIDTH = 170


class _Links(QListWidget):
    """One click, or Enter, takes an item."""

    taken = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setObjectName("links")
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMouseTracking(True)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda index: self.taken.emit(index.row()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space) and self.currentItem():
            self.taken.emit(self.currentRow())
        else:
            super().keyPressEvent(event)


class _Tiles(_Links):
    """Tiles that fill each row. An item with no entry is a heading, and takes a row of its own."""

    def __init__(self) -> None:
        super().__init__("Tasks and examples")
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setItemDelegate(_Painter(self))
        self.entries: list[Entry | None] = []
        theme.follow(self, self.doItemsLayout)

    def present(self, sections: dict[str, Sequence[Entry]]) -> None:
        self.clear()
        self.entries = []
        for heading, found in sections.items():
            if found:
                self.entries += [None, *found]
                QListWidgetItem(heading, self).setFlags(Qt.ItemFlag.NoItemFlags)
            for entry in found:
                QListWidgetItem(entry.title, self).setToolTip(
                    tooltip(entry.title) + tooltip(entry.description)
                )


class _Painter(QStyledItemDelegate):
    def __init__(self, tiles: _Tiles) -> None:
        super().__init__(tiles)
        self._tiles = tiles

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        room, line = self._tiles.viewport().width() - 4, self._tiles.fontMetrics().height()
        if self._tiles.entries[index.row()] is None:
            return QSize(room, round(1.8 * line))
        across = max(room // theme.scaled(TILE_WIDTH), 1)
        return QSize(room // across, theme.scaled(PICTURE_HEIGHT + 5 * GAP) + 2 * line)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        gap, title = theme.scaled(GAP), index.data()
        tile: QRect = option.rect.adjusted(0, 0, -2 * gap, -2 * gap)
        painter.save()
        font = self._tiles.font()
        if (entry := self._tiles.entries[index.row()]) is None:
            font.setBold(True)
            painter.setFont(font)
            painter.setPen(QColor(theme.colour("ink")))
            painter.drawText(option.rect, Qt.AlignmentFlag.AlignVCenter, title)
        else:
            lit = option.state & (QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus)
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            painter.setPen(QColor(theme.colour("accent" if lit else "line")))
            painter.setBrush(QColor(theme.colour("panel")))
            painter.drawRoundedRect(QRectF(tile).adjusted(0.5, 0.5, -0.5, -0.5), 6, 6)
            picture = tile.adjusted(gap, gap, -gap, 0)
            picture.setHeight(theme.scaled(PICTURE_HEIGHT))
            _picture(entry.pictured, theme.is_dark()).paint(painter, picture)
            words = tile.adjusted(gap, picture.height() + gap, -gap, 0)
            painter.setFont(font)
            painter.setPen(QColor(theme.colour("ink")))
            shown = painter.fontMetrics().elidedText(
                title, Qt.TextElideMode.ElideRight, int(1.7 * words.width())
            )
            painter.drawText(words, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, shown)
        painter.restore()


@functools.cache
def _picture(example: str, dark: bool) -> QIcon:
    return QIcon(str(examples.thumbnail(example, dark=dark))) if example else theme.application_icon()


class Gallery(QWidget):
    task_chosen = Signal(str)
    example_chosen = Signal(object)
    recent_chosen = Signal(object)
    file_wanted = Signal()
    shown = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._tasks = Tasks(self)
        self._entries: tuple[Sequence[Entry], Sequence[Entry]] = (), ()
        self._estimator = ""
        self.search = QLineEdit(placeholderText="Search tasks and examples", clearButtonEnabled=True)
        self.search.setAccessibleName("Search tasks and examples")
        self.search.textChanged.connect(lambda: self._list())
        self.search.returnPressed.connect(self._choose_first)
        self.tiles = _Tiles()
        self.tiles.taken.connect(lambda at: self._choose(self.tiles.entries[at]))
        self._nothing = Text(style="help")
        self.recent = _Links("Recent studies")
        self._recent: Sequence[Path] = ()
        self.recent.taken.connect(lambda at: self.recent_chosen.emit(self._recent[at]))
        side = QWidget()
        column(
            Line("Recent studies", "heading"), self.recent, button("Open…", self.file_wanted.emit), on=side
        )
        theme.follow(side, lambda: side.setFixedWidth(theme.scaled(RECENT_WIDTH)))
        invitation = Line("Press Run for the study in the form, or start from one of these.", "heading")
        main = column(invitation, self.search, self._nothing, self.tiles)
        row(main, side, on=self, margins=(9, 6, 0, 0), spacing=12)
        self.follow_plugins()

    def follow_plugins(self) -> None:
        self._tasks.start("entries", entries, self._take, ignore)

    def follow_estimator(self, name: str) -> None:
        """Its examples come first."""
        if name != self._estimator:
            self._estimator = name
            self._list()

    def present_recent(self, paths: Sequence[Path]) -> None:
        self._recent = paths
        self.recent.clear()
        for path in paths:
            QListWidgetItem(path.stem, self.recent).setToolTip(tooltip(str(path)))
        if not paths:
            QListWidgetItem("None yet", self.recent).setFlags(Qt.ItemFlag.NoItemFlags)

    def showEvent(self, event: object) -> None:
        self.shown.emit()

    def _take(self, found: tuple[Sequence[Entry], Sequence[Entry]]) -> None:
        self._entries = found
        self._list()

    def _list(self) -> None:
        query, current = self.search.text(), self.tiles.currentRow()
        tasks, found = ([entry for entry in kind if entry.matches(query)] for kind in self._entries)
        found.sort(key=lambda entry: (not entry.is_titled(query), entry.estimator != self._estimator))
        tasks.sort(key=lambda entry: not entry.is_titled(query))
        sections: dict[str, Sequence[Entry]] = {"Tasks": tasks, "Examples, which run at a click": found}
        # Whoever searches is more likely after an example, which is the more particular.
        self.tiles.present(dict(reversed(sections.items())) if query.strip() else sections)
        if self.tiles.hasFocus():
            self.tiles.setCurrentRow(current)
        self._nothing.say(f"Nothing matches “{query}”." if query and not self.tiles.entries else "")

    def _choose_first(self) -> None:
        if self.search.text().strip():
            self._choose(next(filter(None, self.tiles.entries), None))

    def _choose(self, entry: Entry | None) -> None:
        if entry is not None and entry.path is not None:
            self.example_chosen.emit(entry.path)
        elif entry is not None:
            self.task_chosen.emit(entry.estimator)
