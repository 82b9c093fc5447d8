"""A report's plots: an overview of the first few, and a tab to enlarge each."""

import math
import textwrap
import time
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QTabBar, QWidget

from mcstudio.core.plots import Band, Curve, Plot, Rule, Scatter
from mcstudio.gui.plots.card import PlotCard
from mcstudio.gui.widgets.basic import Text, column, menu_text

#: The least room, in pixels, that a plot in the overview may have.
LEAST_WIDTH, LEAST_HEIGHT = 385, 155
TURN_SECONDS = 0.01
LONGEST_TAB = 36


class PlotGrid(QWidget):
    save_wanted = Signal(object)

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.plots: Sequence[Plot] = ()
        self.cards: list[PlotCard] = []
        self.tabs = QTabBar(expanding=False, drawBase=False)
        self.tabs.setAccessibleName("Plots")
        self.tabs.currentChanged.connect(lambda: self._draw())
        self.placeholder = Text(placeholder, "help")
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._grid = QGridLayout()
        self._grid.setSpacing(6)
        self._columns = 0
        self._moving = False
        self._later = QTimer(self, singleShot=True, interval=1)
        self._later.timeout.connect(self._draw)
        layout = column(self.tabs, self.placeholder, self._grid, on=self, spacing=4)
        layout.setStretch(1, 1)
        layout.setStretch(2, 1)
        self.tabs.hide()

    def present(self, plots: Sequence[Plot], *, moving: bool = False, ghosts: Sequence[Plot] = ()) -> None:
        titles = [plot.title for plot in plots]
        before = [plot.title for plot in self.plots]
        self.plots, self._moving = plots, moving
        if titles != before:
            enlarged = before[self.tabs.currentIndex() - 1] if self.tabs.currentIndex() > 0 else None
            self.tabs.blockSignals(True)
            while self.tabs.count():
                self.tabs.removeTab(0)
            for title in ("Overview", *titles):
                self.tabs.addTab(menu_text(textwrap.shorten(title, LONGEST_TAB, placeholder="…")))
            self.tabs.setCurrentIndex(titles.index(enlarged) + 1 if enlarged in titles else 0)
            self.tabs.blockSignals(False)
            self.tabs.setVisible(len(plots) > 1)
            self.placeholder.setVisible(not plots)
        self._draw()

    def fit_views(self) -> None:
        for card in self.cards:
            card.reset_view()

    def follow_theme(self) -> None:
        for card in self.cards:
            card.follow_theme()

    @property
    def is_drawing(self) -> bool:
        return self._later.isActive()

    def _draw(self) -> None:
        if not self.isVisible():
            return
        began = time.perf_counter()
        index, (rows, columns) = self.tabs.currentIndex(), _room(self.size())
        shown = self.plots[index - 1 : index] if index > 0 else self.plots[: rows * columns]
        self._arrange(len(shown), len(shown) if rows == 1 or len(shown) <= 2 else (len(shown) + 1) // 2)
        pairs = zip(self.cards, shown, strict=False)
        waiting = [(card, plot) for card, plot in pairs if card.plot is not plot or card.isHidden()]
        # The one that has waited longest goes first; what does not fit in this turn gets the next.
        for card, plot in sorted(waiting, key=lambda pair: pair[0].presented_at):
            if began + TURN_SECONDS < time.perf_counter():
                self._later.start()
                break
            card.present(plot, moving=self._moving)
            if card.isHidden():
                card.show()
                began = -math.inf  # Its first paint is enough for one turn.

    def rehearse(self) -> None:
        """Make cards and load their fonts, one to a turn, so that a run's first frame does not stall."""
        if len(self.cards) < math.prod(_room(self.size())):
            card, line = self._new_card(), np.array([1.0, 1000.0])
            layers = (
                Curve(line, line, "a"),
                Rule(1, "b"),
                Scatter(line, line, "c"),
                Band(line, line, line, "d"),
            )
            card.present(Plot("", "x", "y", layers, log_x=True))
            card.grab()
            QTimer.singleShot(20, self, self.rehearse)

    def _new_card(self) -> PlotCard:
        card, number = PlotCard(self), len(self.cards)
        card.hide()
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        policy.setRetainSizeWhenHidden(True)
        card.setSizePolicy(policy)
        card.double_clicked.connect(lambda: self._toggle(number))
        card.save_wanted.connect(self.save_wanted)
        self.cards.append(card)
        return card

    def _arrange(self, count: int, columns: int) -> None:
        if count == self._grid.count() and columns == self._columns:
            return
        self._columns = columns
        while len(self.cards) < count:
            self._new_card()
        # With an odd number, the first plot takes a whole column.
        tall = count > columns and count % 2 == 1
        for number, card in enumerate(self.cards):
            self._grid.removeWidget(card)
            if number < count:
                if tall and number == 0:
                    self._grid.addWidget(card, 0, 0, 2, 1)
                elif tall:
                    line, place = divmod(number - 1, columns - 1)
                    self._grid.addWidget(card, line, place + 1)
                else:
                    self._grid.addWidget(card, *divmod(number, columns))
            if number >= count:
                card.hide()

    def _toggle(self, number: int) -> None:
        self.tabs.setCurrentIndex(0 if self.tabs.currentIndex() > 0 else number + 1)

    def showEvent(self, event: object) -> None:
        self._draw()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if _room(event.size()) != _room(event.oldSize()):
            self._draw()


def _room(size: QSize) -> tuple[int, int]:
    """How many rows and columns of plots fit."""
    return 1 + (size.height() >= 2 * LEAST_HEIGHT + 30), 2 + (size.width() >= 3 * LEAST_WIDTH)
