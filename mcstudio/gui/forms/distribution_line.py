"""Lays out a distribution's family and arguments: on one line if their numbers fit whole, or else on more."""

from collections.abc import Mapping

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcstudio.gui import theme
from mcstudio.gui.forms.entry import Entry, line_height
from mcstudio.gui.forms.fold import Opener
from mcstudio.gui.forms.preview import Preview, Thumbnail
from mcstudio.gui.widgets.basic import Choice, Line, discard

GAP = 3
#: From this width on, the shape and the figures stand beside the arguments.
WIDE = 640
THUMBNAIL = 64


class DistributionLine(QWidget):
    #: It has been opened or closed, or its shape has come into view.
    detail_changed = Signal()

    def __init__(self, compact: bool) -> None:
        super().__init__()
        self.compact, self.is_detailed = compact, False
        self.choice, self.opener = Choice("Distribution"), Opener()
        self.opener.setAccessibleName("Details")
        self.opener.setChecked(not compact)
        self.thumbnail, self.figures = Thumbnail(), Line(style="help")
        for part in (self.choice, self.opener, self.thumbnail, self.figures):
            part.setParent(self)
        for part in (self.thumbnail, self.figures):
            part.hide()
        self.opener.setHidden(not compact)
        self._figures = ""
        self._arguments: list[tuple[Line, Entry]] = []
        self.opener.toggled.connect(lambda: self._arrange())
        self.opener.toggled.connect(self.detail_changed)
        theme.follow(self, self._arrange)

    def present(self, arguments: Mapping[str, Entry]) -> None:
        for pair in self._arguments:
            for part in pair:
                discard(part)
        self._arguments = [(Line(name.replace("_", " "), "help"), entry) for name, entry in arguments.items()]
        for label, entry in self._arguments:
            label.setParent(self)
            entry.setParent(self)
            entry.show()
            entry.textChanged.connect(self._make_room)
        self._arrange()

    def show_preview(self, preview: Preview) -> None:
        self.thumbnail.present(preview.heights)
        self._figures = preview.figures
        self._arrange()

    def _make_room(self) -> None:
        if any(entry.is_cut for _, entry in self._arguments):
            self._arrange()

    def resizeEvent(self, event: object) -> None:
        self._arrange()

    def showEvent(self, event: object) -> None:
        self._arrange()

    def _arrange(self) -> None:
        height = line_height(self)
        if not self.isVisible():
            self.setFixedHeight(height)
            return
        opened, wide = self.opener.isChecked(), self.width() >= theme.scaled(WIDE)
        end = self.width() - self.compact * theme.scaled(16)
        self.opener.setGeometry(end, 0, self.width() - end, height)
        left = round(0.17 * end) if wide else min(max(theme.scaled(86), round(0.29 * end)), theme.scaled(110))
        if opened:
            left = max(left, min(self.fontMetrics().horizontalAdvance(self.choice.currentText()) + 34, end))
        self.choice.setGeometry(0, 0, left, height)
        left += GAP
        right = round(0.6 * end) if wide and not opened else end
        top = 0
        if not any(self._fill(self._arguments, left, right, 0, named) for named in (True, opened or wide)):
            waiting = self._arguments
            while waiting:
                top += height + GAP
                count = len(waiting)
                while not self._fill(waiting[:count], 0, end, top, True, force=count == 1):
                    count -= 1
                waiting = waiting[count:]
        self.figures.setText(self._figures if opened else self._figures.partition("\n")[0])
        below = 2 * self.fontMetrics().height() + GAP
        if opened:
            self._place_preview(0, top + height + GAP, end, below)
        elif wide:
            self._place_preview(right + 3 * GAP, 0, end, height)
        self.setFixedHeight(top + height + opened * (below + 2 * GAP))
        for part in (self.thumbnail, self.figures):
            part.setVisible(opened or wide)
        if self.is_detailed != (opened or wide):
            self.is_detailed = opened or wide
            self.detail_changed.emit()

    def _place_preview(self, left: int, top: int, right: int, height: int) -> None:
        width = theme.scaled(THUMBNAIL)
        self.thumbnail.setGeometry(left, top + 2, width, height - 4)
        self.figures.setGeometry(left + width + 2 * GAP, top, right - left - width - 2 * GAP, height)

    def _fill(
        self,
        pairs: list[tuple[Line, Entry]],
        left: int,
        right: int,
        top: int,
        named: bool,
        force: bool = False,
    ) -> bool:
        """Share a line among some arguments, as equally as their texts allow. False if they do not fit."""
        labels = [named * (label.sizeHint().width() + 2 * GAP) for label, _ in pairs]
        needs = [
            label + max(entry.needed_width(), theme.scaled(36))
            for label, (_, entry) in zip(labels, pairs, strict=True)
        ]
        room = right - left - GAP * (len(pairs) - 1)
        if sum(needs) > room and not force:
            return False
        widths, height = [0] * len(pairs), self.choice.height()
        for done, index in enumerate(sorted(range(len(pairs)), key=lambda index: -needs[index])):
            widths[index] = min(max(needs[index], room // (len(pairs) - done)), room)
            room -= widths[index]
        for (label, entry), label_width, width in zip(pairs, labels, widths, strict=True):
            label.setVisible(named)
            label.setGeometry(left + GAP, top, max(label_width - GAP, 0), height)
            entry.setGeometry(left + label_width, top, width - label_width, height)
            entry.setStatusTip("" if named else f"This is its {label.text()}. Open the row to see more.")
            left += width + GAP
        return True
