"""The strip at the foot of the form, where help and errors appear without moving any field."""

import bisect
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QObject, QRect, Qt, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QFrame, QWidget

from mcstudio.gui import theme
from mcstudio.gui.forms.base import Row
from mcstudio.gui.widgets.basic import STRETCH, Line, Text, column, discard, link, row, tooltip

#: Larger text gets fewer lines, or else it would leave the form no room.
LINES, FEWEST_LINES = 5, 3
MARGINS = (12, 4, 10, 4)


class Notice(NamedTuple):
    """What is wrong, and in which of the form's rows."""

    message: str
    row: Row | None = None
    remedies: Mapping[str, Callable[[], object]] = {}

    @property
    def place(self) -> str:
        if self.row is None:
            return "This study"
        titles = [each.title for each in dict.fromkeys((self.row, self.row.at_fault()))]
        return " › ".join(filter(None, [*titles, self.row.editor.fault_place]))


class Foot(QFrame):
    """It has the room of `reserved`. Only errors too long for that rise over the end of the form."""

    #: The user wants to see this row.
    wanted = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("foot")
        self.reserved = QWidget()
        self.help, self._whole_help = Text(style="help"), ""
        self.help.setParent(self)
        self.help.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._notices, self._said = QWidget(self), ""
        self.reserved.installEventFilter(self)
        theme.follow(self, self._place)

    def text(self) -> str:
        return self._said

    def explain(self, help: str) -> None:
        if help != self._whole_help:
            self._whole_help = help
            self._place()

    def present(self, notices: Sequence[Notice]) -> None:
        if not notices and not self._said:
            return
        self._said = "\n".join(f"{notice.place}: {notice.message}" for notice in notices)
        self.setAccessibleName(self._said)
        discard(self._notices)
        self._notices = QWidget(self)
        self._notices.setObjectName("notices")
        layout = column(on=self._notices, margins=MARGINS, spacing=0)
        for notice in notices:
            links = [link(text, action) for text, action in notice.remedies.items()]
            if notice.row is not None:
                links.append(link("Show", functools.partial(self.wanted.emit, notice.row)))
            layout.addLayout(row(Line(notice.place, "heading"), STRETCH, *links, spacing=2))
            layout.addWidget(Text(notice.message, "error"))
        self._notices.setVisible(bool(notices))
        self._place()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Move, QEvent.Type.Resize):
            self._place()
        return False

    def _place(self) -> None:
        metrics, (left, top, right, bottom) = QFontMetrics(theme.small_font()), MARGINS
        lines = min(max(round(LINES / theme.zoom()), FEWEST_LINES), LINES)
        self.reserved.setFixedHeight(lines * metrics.lineSpacing() + top + bottom + 1)
        room = self.reserved.geometry()
        taken = self._notices.heightForWidth(room.width()) if self._said else 0
        self.setGeometry(room.adjusted(0, min(room.height() - taken - 1, 0), 0, 0))
        self._notices.setGeometry(0, 1, room.width(), taken)
        rest = self.rect().adjusted(left, 1 + taken + top, -right, -bottom)
        self.help.setGeometry(rest)
        shown = _fitted(self._whole_help, metrics, rest)
        self.help.say(shown)
        self.help.setToolTip("" if shown == self._whole_help else tooltip(self._whole_help))
        self.raise_()


def _fitted(text: str, metrics: QFontMetrics, room: QRect) -> str:
    """As many whole words as there is room for."""
    words = text.split(" ")

    def first(count: int) -> str:
        return " ".join(words[:count]) + "…" * (0 < count < len(words))

    def overflows(count: int) -> bool:
        return metrics.boundingRect(room, Qt.TextFlag.TextWordWrap, first(count)).height() > room.height()

    return first(bisect.bisect_left(range(1, len(words) + 1), True, key=overflows))
