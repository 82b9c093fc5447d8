"""How the window's room is shared: the form's width, a plot that fills it, the zoom, and presenting."""

import bisect

from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtWidgets import QMainWindow, QSplitter

from mcstudio.gui import dialogs, theme
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.views.tabs import Views

ZOOMS = (0.8, 0.9, 1.0, 1.15, 1.3, 1.5, 1.75, 2.0, 2.5, 3.0)
LEAST_FORM_WIDTH, USUAL_FORM_WIDTH, LEAST_FOR_BOTH = 372, 400, 800
#: The form's share of the window when it is widened.
WIDE_SHARE = 0.66
#: Presenting makes the screen hold as much text as this many pixels across usually do.
PRESENTED_WIDTH = 900


class Room(QObject):
    changed = Signal()
    #: A presentation is about to begin, and the layout is still the user's own.
    presenting = Signal()

    def __init__(self, window: QMainWindow, panel: StudyPanel, views: Views) -> None:
        super().__init__(window)
        self._window, self._panel, self._views = window, panel, views
        self.splitter = QSplitter(childrenCollapsible=False, handleWidth=5)
        self.splitter.addWidget(panel)
        self.splitter.addWidget(views)
        self.splitter.setStretchFactor(1, 1)
        self.splitter.setSizes([theme.scaled(USUAL_FORM_WIDTH), 1000])
        self.splitter.splitterMoved.connect(self.changed)
        self.form_wanted, self._form_fills = True, False
        #: While presenting: the zoom, whether the form was shown, its width and the window's state before.
        self._before: tuple[float, bool, QByteArray, Qt.WindowState] | None = None
        theme.follow(panel, self.fit_form)
        for signal in (views.tabs.currentChanged, views.wanted, panel.switched):
            signal.connect(lambda *_: self.fill_with_form(False))
        panel.room_wanted.connect(lambda: self.fill_with_form(not self._form_fills))
        for grid in views.grids:
            grid.fill_wanted.connect(lambda: self._share())

    @property
    def is_presenting(self) -> bool:
        return self._before is not None

    @property
    def shows_form(self) -> bool:
        return self.form_wanted and not self._views.plots_in_view().is_filling

    @property
    def is_wide(self) -> bool:
        return self._panel.isVisible() and self._panel.width() > self._views.width()

    def show_form(self, shown: bool = True) -> None:
        self.form_wanted = shown
        if shown and self._views.plots_in_view().is_filling:
            self._views.plots_in_view().go_back()
        self._share()

    def fill_with_form(self, fills: bool) -> None:
        """Give the form the whole window, until there is something to see beside it."""
        self._form_fills = fills
        self._share()

    def widen_form(self, wide: bool) -> None:
        self._form_fills = False
        self.show_form()
        self._divide(wide)
        self.changed.emit()

    def present(self, presenting: bool) -> None:
        if presenting and self._before is None:
            self.presenting.emit()
            self._before = (
                theme.zoom(),
                self.form_wanted,
                self.splitter.saveState(),
                self._window.windowState(),
            )
            self.form_wanted = False
            self._window.showFullScreen()
            fitting = self._window.screen().size().width() / PRESENTED_WIDTH
            self.set_zoom(max(theme.zoom(), min(ZOOMS, key=lambda zoom: abs(zoom - fitting))))
        elif not presenting and self._before is not None:
            zoom, self.form_wanted, widths, state = self._before
            self.set_zoom(zoom)
            self.splitter.restoreState(widths)
            self._before = None
            self._window.setWindowState(state)
        self._share()

    def step_zoom(self, steps: int) -> None:
        at = bisect.bisect_left(ZOOMS, theme.zoom()) + steps
        self.set_zoom(ZOOMS[min(max(at, 0), len(ZOOMS) - 1)])

    def set_zoom(self, zoom: float) -> None:
        if not self.is_presenting:
            dialogs.settings().setValue("zoom", zoom)
        if zoom == theme.zoom():
            return
        is_wide, fitted = self.is_wide, self._has_room_for_both()
        theme.set_zoom(zoom)
        # The form gives way when the text outgrows the window, and comes back with the room.
        if fitted != self._has_room_for_both() and not self.is_presenting:
            self.form_wanted = not fitted
        self._divide(is_wide and fitted)
        self._share()

    def fit_form(self) -> None:
        """However large the text, the form must not push the window wider."""
        room = self._window.width() - self._views.minimumWidth() - self.splitter.handleWidth()
        self._panel.setMinimumWidth(min(theme.scaled(LEAST_FORM_WIDTH), max(room, LEAST_FORM_WIDTH)))

    def _has_room_for_both(self) -> bool:
        return self.splitter.width() >= theme.scaled(LEAST_FOR_BOTH)

    def _divide(self, wide: bool) -> None:
        whole = self.splitter.width()
        form = round(WIDE_SHARE * whole) if wide else min(theme.scaled(USUAL_FORM_WIDTH), whole // 2)
        self.splitter.setSizes([form, whole - form])

    def _share(self) -> None:
        views = self._views
        self._panel.setVisible(self.shows_form and views.in_view is not views.lab)
        self._form_fills &= not self._panel.isHidden()
        views.setHidden(self._form_fills)
        views.results.hide_tables(views.results.plots.is_filling or self.is_presenting)
        self.changed.emit()


def stored_zoom() -> float:
    stored = str(dialogs.settings().value("zoom", ""))
    return next((zoom for zoom in ZOOMS if f"{zoom:g}" == stored.removesuffix(".0")), 1.0)
