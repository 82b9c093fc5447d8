"""A report's plots: an overview of as many as read well, or one enlarged, and any that are detached."""

import functools
import time
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QWidget

from mcstudio.core.plots import Band, Curve, Plot, Rule, Scatter
from mcstudio.gui import theme
from mcstudio.gui.plots import room
from mcstudio.gui.plots.card import PlotCard
from mcstudio.gui.plots.detached import DetachedPlot
from mcstudio.gui.plots.handles import HandleEdits
from mcstudio.gui.plots.setting import Setting
from mcstudio.gui.widgets.basic import Text, menu_text

TURN_SECONDS = 0.01
#: During a run, a plot that has not visibly changed is looked at again only after so long.
STILL_SECONDS = 0.1
REHEARSED = 4


class PlotGrid(QWidget):
    #: With the plot as the user has set it.
    save_wanted = Signal(object)
    fill_wanted = Signal(bool)

    def __init__(self, placeholder: str) -> None:
        super().__init__()
        self.plots: Sequence[Plot] = ()
        self.cards: list[PlotCard] = []
        self.detached: dict[str, DetachedPlot] = {}
        #: The index of the plot that is enlarged.
        self.chosen: int | None = None
        self.is_filling = False
        self.edits = HandleEdits(self)
        self.placeholder = Text(placeholder, "help")
        self.placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.placeholder.setParent(self)
        self._by_title: dict[str, Plot] = {}
        self._ghosts: dict[str, Plot] = {}
        self._settings: defaultdict[str, Setting] = defaultdict(Setting)
        self._moving = False
        #: The place and the title of the enlarged plot, which outlast a moment without plots.
        self._choice: tuple[int, str] | None = None
        self._choice_before_filling: int | None = None
        self._arranged: tuple[object, ...] = ()
        self._later = QTimer(self, singleShot=True, interval=1)
        self._later.timeout.connect(self._draw)
        self._after_rest = QTimer(self, singleShot=True, interval=round(1000 * STILL_SECONDS))
        self._after_rest.timeout.connect(self._draw)
        theme.follow(self, self._restyle)

    def present(
        self,
        plots: Sequence[Plot],
        *,
        moving: bool = False,
        ghosts: Sequence[Plot] = (),
        others: Sequence[Plot] = (),
    ) -> None:
        """`ghosts` are drawn behind the plots of the same titles. `others` keep detached plots up to date."""
        are_first = moving and bool(plots) and not self.plots
        self.plots, self._moving = plots, moving
        self._by_title = {plot.title: plot for plot in (*others, *plots)}
        self._ghosts = {plot.title: plot for plot in ghosts}
        if not plots and not ghosts:  # The next results may lie anywhere.
            for setting in self._settings.values():
                setting.zoomed.clear()
        self.chosen, titles = None, [plot.title for plot in plots]
        if self._choice and plots:
            at, title = self._choice
            self.chosen = titles.index(title) if title in titles else at if at < len(plots) else None
            self._choice = None if self.chosen is None else (self.chosen, titles[self.chosen])
        self.placeholder.setHidden(bool(plots))
        if not plots and not moving:  # No card is left to offer the way back.
            self.fill(False)
        if are_first:  # The answer and the tables are about to take their room.
            self._later.start()
        else:
            self._draw()

    def as_shown(self) -> list[Plot]:
        """All its plots, with the log axes, the ranges and the markers that the user has set."""
        return [self._settings[plot.title].exported(plot) for plot in self.plots]

    def choose(self, index: int | None) -> None:
        """Enlarge a plot, or with None go back to the overview."""
        had_focus = self.isAncestorOf(self.focusWidget() or self.placeholder) and self.isVisible()
        self.chosen = index if index is not None and index < len(self.plots) else None
        self._choice = None if self.chosen is None else (self.chosen, self.plots[self.chosen].title)
        self._draw()
        if self.cards and (had_focus or self.chosen is not None):
            self.cards[0].canvas.setFocus()

    def fill(self, filling: bool) -> None:
        """Ask for the whole window, or give it back."""
        if filling != self.is_filling:
            self.is_filling = filling
            self.fill_wanted.emit(filling)
            self._draw()

    def go_back(self) -> None:
        self.choose(self._choice_before_filling if self.is_filling else None)
        self._choice_before_filling = None
        self.fill(False)

    def detach(self, index: int) -> None:
        title = self.plots[index].title
        if title not in self.detached:
            window = self.detached[title] = DetachedPlot(self.window(), title)
            window.closed.connect(lambda: self.detached.pop(title, None))
            self._listen_to(window.card)
            self._show(window.card, self.plots[index])
        self.detached[title].show()
        self.detached[title].raise_()
        self.detached[title].activateWindow()

    def fit_views(self) -> None:
        for setting in self._settings.values():
            setting.zoomed.clear()
        for card in self._all_cards():
            card.reset_view()

    def start_afresh(self) -> None:
        """For another study: forget the enlarged plot, the log axes, the zooms and the markers."""
        self._settings.clear()
        self._choice = self.chosen = None
        self.fill(False)
        self._draw()

    @property
    def is_drawing(self) -> bool:
        return self._later.isActive()

    def _all_cards(self) -> list[PlotCard]:
        return [*self.cards, *(window.card for window in self.detached.values())]

    def _draw(self) -> None:
        began, pairs = time.perf_counter(), []
        if self.isVisible():
            shown = self.plots if self.chosen is None else self.plots[self.chosen : self.chosen + 1]
            boxes = room.places(shown, self.size())
            if len(self.cards) < len(boxes):  # Making a card is enough for one turn.
                self._new_card()
                self._later.start()
                return
            self._arrange(boxes)
            pairs = list(zip(self.cards[: len(boxes)], shown, strict=False))
        for title, window in self.detached.items():
            window.note.setVisible(title not in self._by_title)
            if title in self._by_title:
                pairs.append((window.card, self._by_title[title]))
        # The one that has waited longest goes first; what does not fit in this turn gets the next.
        for card, plot in sorted(pairs, key=lambda pair: pair[0].presented_at):
            wanted = plot, self._ghosts.get(plot.title), self._moving
            is_current = card.canvas.setting is self._settings[plot.title] and not card.isHidden()
            if is_current and (card.plot, card.ghost, card.moving) == wanted:
                continue
            is_resting = card.canvas.is_still and began < card.presented_at + STILL_SECONDS
            if is_current and is_resting and self._moving and not self._ghosts:
                self._after_rest.start()
                continue
            if began + TURN_SECONDS < time.perf_counter():
                self._later.start()
                break
            self._show(card, plot)
            if card.isHidden():
                card.show()

    def _show(self, card: PlotCard, plot: Plot) -> None:
        ghost, setting = self._ghosts.get(plot.title), self._settings[plot.title]
        card.present(plot, moving=self._moving, ghost=ghost, setting=setting)

    def _arrange(self, boxes: list[QRect]) -> None:
        is_enlarged, left_out = self.chosen is not None, len(self.plots) - len(boxes)
        if (arranged := (boxes, is_enlarged, left_out, self.is_filling)) == self._arranged:
            return
        self._arranged = arranged
        for card in self.cards[len(boxes) :]:
            card.hide()
        for card, box in zip(self.cards, boxes, strict=False):
            buttons = [card.detach]
            if is_enlarged or self.is_filling:
                buttons.append(card.back)
            if not is_enlarged and len(self.plots) > 1:
                buttons.append(card.enlarge)
            elif not self.is_filling:
                buttons.append(card.fill)
            if left_out and box.topRight() == self.rect().topRight():
                card.more.setText(f"{left_out} more plot{'s' * (left_out > 1)} ▾")
                buttons.append(card.more)
            card.offer(*buttons)
            card.setGeometry(box)

    def _list_plots(self, menu: QMenu) -> None:
        menu.clear()
        in_view = [card.plot for card in self.cards if not card.isHidden()]
        for index, plot in enumerate(self.plots):
            action = menu.addAction(menu_text(plot.title), functools.partial(self.choose, index))
            action.setCheckable(True)
            action.setChecked(plot in in_view)

    def rehearse(self) -> None:
        """Make cards and load their fonts, one to a turn, so that a run's first frame does not stall."""
        if len(self.cards) < REHEARSED:
            card, line = self._new_card(), np.array([1.0, 1000.0])
            layers = Curve(line, line, "a"), Rule(1, "b"), Scatter(line, line, "c"), Band(line, line, line)
            card.present(Plot("", "⁻⁵ ▾", "y", layers, log_x=True, cumulative=Curve(line, line / 1000)))
            card.grab()
            QTimer.singleShot(20, self, self.rehearse)

    def _new_card(self) -> PlotCard:
        card, number = PlotCard(self), len(self.cards)
        card.hide()
        card.toggle_wanted.connect(lambda: self._toggle(number))
        card.fill_wanted.connect(lambda: self._fill_with(number))
        card.detach_wanted.connect(lambda: self.detach(self._index_on(number)))
        menu = card.more.menu()
        menu.aboutToShow.connect(lambda: self._list_plots(menu))
        self._listen_to(card)
        self.cards.append(card)
        return card

    def _listen_to(self, card: PlotCard) -> None:
        card.save_wanted.connect(self.save_wanted)
        card.canvas.edits.pass_to(self.edits)
        card.adjusted.connect(lambda: self._match(card))

    def _match(self, adjusted: PlotCard) -> None:
        """A plot can be both here and detached."""
        for card in self._all_cards():
            if card is not adjusted and card.canvas.setting is adjusted.canvas.setting:
                card.refresh()

    def _index_on(self, card: int) -> int:
        return card if self.chosen is None else self.chosen

    def _toggle(self, card: int) -> None:
        if self.chosen is None and len(self.plots) > 1:
            self.choose(card)
        else:
            self.go_back()

    def _fill_with(self, card: int) -> None:
        self._choice_before_filling = self.chosen
        self.choose(self._index_on(card))
        self.fill(True)

    def _restyle(self) -> None:
        self.setMinimumSize(theme.scaled(240), theme.scaled(130))
        self._arranged = ()
        self._draw()

    def event(self, event: QEvent) -> bool:
        can_go_back = self.chosen is not None or self.is_filling
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape and can_go_back:
            if event.type() == QEvent.Type.KeyPress:
                self.go_back()
            event.accept()  # As an override too, so that the window's own use of the key waits.
            return True
        return super().event(event)

    def sizeHint(self) -> QSize:
        return QSize(theme.scaled(600), theme.scaled(300))

    def showEvent(self, event: object) -> None:
        self._draw()

    def resizeEvent(self, event: object) -> None:
        self.placeholder.setGeometry(self.rect())
        if not self.is_drawing:
            self._draw()
