"""A card's title, legend and notes, and its quiet buttons."""

import html
from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QIcon,
    QLinearGradient,
    QPainter,
    QPen,
    QPixmap,
    QResizeEvent,
)
from PySide6.QtWidgets import QApplication, QMenu, QToolButton, QWidget

from mcstudio.core.plots import Band, Curve, Image, Layer, Plot, Rule, Scatter, Steps, value_range
from mcstudio.core.ticks import plain
from mcstudio.gui import theme
from mcstudio.gui.plots.layers import colour_stops
from mcstudio.gui.plots.names import fitted, metrics, text_width
from mcstudio.gui.widgets.basic import link, row

MOST_IN_TOOLTIP = 40
#: A legend leaves the rest of its card half the height, and at least this much.
LEAST_PLOT = 130
#: No label is shortened to less than this width.
LEAST_LABEL = 60
#: Each is a few lines through these x, y, x, y... on a square of 16.
_ICONS: dict[str, list[list[float]]] = {
    "enlarge": [[9, 3, 13, 3, 13, 7], [13, 3, 9.5, 6.5], [3, 9, 3, 13, 7, 13], [3, 13, 6.5, 9.5]],
    "fill": [[2, 6, 2, 3, 5, 3], [11, 3, 14, 3, 14, 6], [14, 10, 14, 13, 11, 13], [5, 13, 2, 13, 2, 10]],
    "detach": [[5.5, 5, 5.5, 2.5, 14, 2.5, 14, 10, 11.5, 10], [2, 6, 10.5, 6, 10.5, 13.5, 2, 13.5, 2, 6]],
    "menu": [[3, 4.5, 13, 4.5], [3, 8, 13, 8], [3, 11.5, 13, 11.5]],
}


class Entry(NamedTuple):
    label: str
    #: "line", "dashes", "dot", "patch" or "ramp"; or nothing, for words alone.
    kind: str
    colours: tuple[str, ...]
    alpha: int = 255
    #: The value at the right of a ramp. The label ends with that at its left.
    end: str = ""


def _entry(layer: Layer) -> Entry:
    label = " ".join(layer.label.split())
    if isinstance(layer, Image) or (isinstance(layer, Scatter) and layer.values is not None):
        low, high = value_range(layer)
        step = (high - low or abs(high)) / 50
        return Entry(f"{label}: {plain(low, step)}", "ramp", colour_stops(layer), end=plain(high, step))
    colours = (theme.plot_palette().colour(layer.colour),)
    if isinstance(layer, Rule | Curve):
        return Entry(label, "dashes" if isinstance(layer, Rule) or layer.dashed else "line", colours)
    alpha = 90 if isinstance(layer, Band) else 150 if isinstance(layer, Steps) else 255
    return Entry(label, "dot" if isinstance(layer, Scatter) else "patch", colours, alpha)


def _bold() -> QFont:
    font = QApplication.font()
    font.setWeight(QFont.Weight.DemiBold)
    return font


def icon_button(icon: str, name: str, action: Callable[[], object] | QMenu) -> QToolButton:
    made = link("", action, name)
    made.setAccessibleName(name)

    def restyle() -> None:
        pixmap = QPixmap(64, 64)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.scale(4, 4)
            painter.setPen(QPen(QColor(theme.colour("muted")), 1.3))
            for line in _ICONS[icon]:
                painter.drawPolyline(list(map(QPointF, line[::2], line[1::2])))
        made.setIcon(QIcon(pixmap))
        made.setIconSize(QSize(theme.scaled(14), theme.scaled(14)))
        made.setFixedSize(theme.scaled(22), theme.scaled(22))

    theme.follow(made, restyle)
    return made


class Heading(QWidget):
    def __init__(self, buttons: Sequence[QToolButton]) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._buttons = buttons
        row(None, *buttons, on=self, spacing=0)
        self.title = self._shown_title = ""
        self.entries: list[Entry] = []
        #: Those that fit, each with its left edge and its line.
        self.placed: list[tuple[Entry, float, int]] = []
        self.notes: Sequence[str] = ()
        self._lines, self._most_lines = 1, 2

    def allow(self, card_height: int) -> None:
        """Give the legend the lines that a card of this height can spare."""
        spare = min(card_height / 2, card_height - theme.scaled(LEAST_PLOT))
        if (most := max(int(spare / metrics().height()), 2)) != self._most_lines:
            self._most_lines = most
            self.lay_out()

    def present(self, plot: Plot, ghosts: int, moving: bool, notes: Sequence[str]) -> None:
        entries = [_entry(layer) for layer in plot.layers[ghosts:] if layer.label]
        if ghosts:
            entries.insert(0, Entry("before", "line", (theme.plot_palette().muted,), 170))
        entries = list(dict.fromkeys(entries))
        if (plot.title, entries, notes) != (self.title, self.entries, self.notes):
            # A legend whose numbers change must not make the plot jump up and down.
            least = self._lines if moving and plot.title == self.title else 1
            self.title, self.entries, self.notes = plot.title, entries, notes
            self.lay_out(least)

    def lay_out(self, least_lines: int = 1) -> None:
        first, bold = theme.scaled(22), QFontMetricsF(_bold())
        room = self.width() - 4
        for button in (button for button in self._buttons if not button.isHidden()):
            button.setFixedHeight(first)
            room -= min(button.sizeHint().width(), button.maximumWidth())
        self._shown_title = bold.elidedText(
            " ".join(self.title.split()), Qt.TextElideMode.ElideMiddle, room - 4
        )
        start = bold.horizontalAdvance(self._shown_title) + theme.scaled(16)
        # A legend reads best in one piece: beside the title, or else under it.
        self.placed = self._flowed(self.entries, start, room, 0)
        if self.placed and (self.placed[-1][2] or start + self._width(self.entries[0]) > room):
            self.placed = self._under_title()
        line = self.placed[-1][2] if self.placed else 0
        is_cut = [entry for entry, _, _ in self.placed] != self.entries or self._shown_title != self.title
        for note in self.notes:
            for words in fitted([note], self.width() - 8, self._most_lines)[0]:
                line += 1
                self.placed.append((Entry(words, "", ()), 4, line))
        self._lines = max(line + 1, least_lines)
        below = round(metrics().height()) * (self._lines - 1)
        if (layout := self.layout()) is not None and self.maximumHeight() != first + below:
            layout.setContentsMargins(0, 0, 0, below)
            self.setFixedHeight(first + below)
        self._describe(is_cut)
        self.update()

    def _flowed(
        self, entries: Sequence[Entry], left: float, right: float, line: int
    ) -> list[tuple[Entry, float, int]]:
        placed, x = [], left
        for entry in entries:
            if x > left and x + self._width(entry) > right:
                x, line = left, line + 1
            placed.append((entry, x, line))
            x += self._width(entry) + theme.scaled(10)
        return placed

    def _under_title(self) -> list[tuple[Entry, float, int]]:
        """In as many lines as it needs. With too few, the labels are shortened to fit more columns."""
        right, labels, columns = self.width() - 2, [entry.label for entry in self.entries], 1
        placed = self._flowed(self.entries, 4, right, 1)
        while (width := (right + theme.scaled(10) - 4) / columns - theme.scaled(28)) >= theme.scaled(
            LEAST_LABEL
        ):
            pairs = zip(self.entries, fitted(labels, width), strict=True)
            entries = [entry if entry.end else entry._replace(label=label) for entry, (label,) in pairs]
            placed, columns = self._flowed(entries, 4, right, 1), columns + 1
            if placed[-1][2] <= self._most_lines:
                return placed
        kept = [each for each in placed if each[2] <= self._most_lines]
        if len(kept) < len(placed):
            kept[-1] = Entry(f"… {len(placed) - len(kept) + 1} more", "", ()), *kept[-1][1:]
        return kept

    def _describe(self, is_cut: bool) -> None:
        lines = [f"<b>{html.escape(self.title)}</b>"]
        for entry in self.entries[:MOST_IN_TOOLTIP] if is_cut else ():
            words = html.escape(f"{entry.label} to {entry.end}" if entry.end else entry.label)
            lines.append(f'<span style="color:{entry.colours[-1]}">■</span> {words}')
        self.setToolTip(
            "<br>".join(lines) + "<br>…" * (len(self.entries) > MOST_IN_TOOLTIP) if is_cut else ""
        )
        self.setAccessibleName(", ".join([self.title, *(entry.label for entry in self.entries), *self.notes]))

    @staticmethod
    def _width(entry: Entry) -> float:
        return text_width(entry.label + entry.end) + theme.scaled(48 if entry.end else 17)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.lay_out()

    def paintEvent(self, event: QEvent) -> None:
        first, zoom, font, ink = theme.scaled(22), theme.zoom(), metrics(), QColor(theme.colour("ink"))
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colour("panel")))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(ink)
            painter.setFont(_bold())
            painter.drawText(
                QRectF(4, 0, self.width(), first), Qt.AlignmentFlag.AlignVCenter, self._shown_title
            )
            painter.setFont(theme.small_font())
            for entry, x, line in self.placed:
                y = first + (line - 0.5) * round(font.height()) - 1 if line else first / 2 + 0.5
                base = y + font.ascent() - font.height() / 2
                painter.setPen(ink)
                painter.drawText(
                    QPointF(x + (0 if entry.end or not entry.kind else 17 * zoom), base), entry.label
                )
                if entry.end:
                    x += font.horizontalAdvance(entry.label) + 4 * zoom
                    painter.drawText(QPointF(x + 44 * zoom, base), entry.end)
                if entry.kind:
                    _paint_key(painter, entry, x, y, zoom)


def _paint_key(painter: QPainter, entry: Entry, x: float, y: float, zoom: float) -> None:
    colour = QColor(entry.colours[0])
    colour.setAlpha(entry.alpha)
    if entry.kind == "ramp":
        ramp = QLinearGradient(x, 0, x + 40 * zoom, 0)
        for number, stop in enumerate(entry.colours):
            ramp.setColorAt(number / (len(entry.colours) - 1), QColor(stop))
        painter.fillRect(QRectF(x, y - 5 * zoom, 40 * zoom, 10 * zoom), ramp)
    elif entry.kind == "dot":
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(colour)
        painter.drawEllipse(QPointF(x + 9 * zoom, y), 3.5 * zoom, 3.5 * zoom)
    else:
        pieces = {"line": [(0, 13, 2.5)], "dashes": [(0, 5, 1.5), (8, 5, 1.5)], "patch": [(3, 10, 10.0)]}
        for left, width, height in pieces[entry.kind]:
            painter.fillRect(
                QRectF(x + left * zoom, y - height * zoom / 2, width * zoom, height * zoom), colour
            )
