"""One plot, with its title, legend, buttons and marker."""

import functools
import time

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QGuiApplication, QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QMenu, QToolButton, QWidget

from mcstudio.core.left_out import notes_of
from mcstudio.core.plots import Plot
from mcstudio.gui import theme
from mcstudio.gui.plots.canvas import Canvas
from mcstudio.gui.plots.handles import handled
from mcstudio.gui.plots.heading import Heading, icon_button
from mcstudio.gui.plots.marker import MarkerLine
from mcstudio.gui.plots.scales import allows_log
from mcstudio.gui.plots.setting import Setting, marked_name
from mcstudio.gui.widgets.basic import column, link, menu_text

#: The picture follows every frame of a run, but digits that changed so fast could not be read.
WORDS_MILLISECONDS = 200


class PlotCard(QFrame):
    #: To enlarge it, or to go back.
    toggle_wanted = Signal()
    fill_wanted = Signal()
    detach_wanted = Signal()
    save_wanted = Signal(object)
    adjusted = Signal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setObjectName("card")
        self.plot: Plot | None = None
        self.ghost: Plot | None = None
        self.moving = False
        self.presented_at = 0.0
        self.canvas = Canvas()
        self.marker = MarkerLine()
        self.menu = QMenu(self)
        self.menu.aboutToShow.connect(self._fill_menu)
        self.back = link("‹ Back", self.toggle_wanted.emit, "Back to the overview (Esc)")
        self.more = link("", QMenu(self), "Choose a plot to enlarge")
        self.more.setAccessibleName("More plots")
        self.enlarge = icon_button("enlarge", "Enlarge", self.toggle_wanted.emit)
        self.fill = icon_button("fill", "Fill the window", self.fill_wanted.emit)
        self.detach = icon_button("detach", "Detach into its own window", self.detach_wanted.emit)
        self._offers = self.back, self.more, self.enlarge, self.fill, self.detach
        self.limits = link("Add limit ▾", QMenu(self), "Add a limit, which can then be dragged")
        self.limits.menu().aboutToShow.connect(self._fill_limits)
        self.limits.hide()
        self.heading = Heading([self.limits, *self._offers, icon_button("menu", "Plot options", self.menu)])
        self._words = QTimer(self, singleShot=True, interval=WORDS_MILLISECONDS)
        self._words.timeout.connect(self._say)
        column(self.heading, self.canvas, self.marker, on=self, margins=(4, 2, 3, 2), spacing=0).setStretch(
            1, 1
        )
        self.marker.hide()
        self.offer()
        self.canvas.adjusted.connect(self._adjust)
        self.marker.value.entered.connect(self.canvas.mark)
        self.marker.percent.entered.connect(self._mark_percentile)
        for field in (self.marker.value, self.marker.percent):
            field.nudged.connect(self.canvas.nudge_marker)
        theme.follow(self, self._restyle)

    def present(
        self, plot: Plot, *, moving: bool = False, ghost: Plot | None = None, setting: Setting | None = None
    ) -> None:
        """While `moving`, the axes leave room to grow and shift as seldom as they can."""
        is_new = self.plot is None or plot.title != self.plot.title
        if is_new:
            self.setAccessibleName(plot.title)
            self.canvas.setAccessibleName(f"Plot: {plot.title}")
        self.canvas.setting = setting or (Setting() if is_new else self.canvas.setting)
        self.plot, self.ghost, self.moving, self.presented_at = plot, ghost, moving, time.perf_counter()
        self.canvas.present(plot, ghost, moving)
        if is_new or not moving:
            self._say()
        elif not self._words.isActive():
            self._words.start()

    def offer(self, *buttons: QToolButton) -> None:
        """Show these of its buttons, beside that of the menu."""
        for button in self._offers:
            button.setVisible(button in buttons)
        self.heading.lay_out()

    def as_shown(self) -> Plot | None:
        return self.plot and self.canvas.setting.exported(self.plot)

    def refresh(self) -> None:
        if self.plot is not None:
            self.canvas.present(self.plot, self.ghost, self.moving)
            self._say()

    def reset_view(self) -> None:
        self.canvas.setting.zoomed.clear()
        self.canvas.start_afresh()
        self._adjust()

    def _say(self) -> None:
        plot, reading = self.canvas.drawn, self.canvas.reading
        # Not of the user's zoom, or the plot would jump under the pointer.
        notes = notes_of(self.canvas.setting.scaled(self.plot)) if self.plot else ()
        if self.limits.isHidden() == bool(plot.offers):
            self.limits.setVisible(bool(plot.offers))
            self.heading.lay_out()
        self.heading.present(plot, self.canvas.ghosts, self.moving, notes)
        if reading and plot.cumulative:
            self.marker.present(marked_name(plot), reading._replace(unit=plot.x_unit))
        self.marker.setVisible(reading is not None)

    def _restyle(self) -> None:
        self.canvas.start_afresh()
        self.refresh()
        self.heading.lay_out()

    def _adjust(self) -> None:
        self.refresh()
        self.adjusted.emit()

    def _mark_percentile(self, percent: float) -> None:
        self.canvas.setting.value, self.canvas.setting.chance = None, percent / 100
        self._adjust()

    def _set_log(self, axis: int, log: bool) -> None:
        self.canvas.setting.logs[axis] = log
        self.canvas.setting.zoomed.pop(axis, None)
        self._adjust()

    def _fill_limits(self) -> None:
        self.limits.menu().clear()
        self._add_offers(self.limits.menu())

    def _add_offers(self, menu: QMenu) -> None:
        for rule in self.canvas.drawn.offers:
            if handle := rule.handle:
                add = functools.partial(
                    self.canvas.edits.set, handle, float(f"{rule.at + handle.offset:.15g}")
                )
                menu.addAction(menu_text(f"Add {handle.name}"), add)

    def _fill_menu(self) -> None:
        menu, drawn = self.menu, self.canvas.drawn
        menu.clear()
        for side, name in enumerate(("Log &x axis", "Log &y axis")):
            axis = side ^ self.canvas.is_turned
            action = menu.addAction(name)
            action.setCheckable(True)
            action.setChecked((drawn.log_x, drawn.log_y)[side])
            action.setEnabled(self.plot is not None and allows_log(self.plot, axis))
            action.triggered.connect(lambda log, axis=axis: self._set_log(axis, log))
        menu.addAction("&Fit to the data", self.reset_view)
        menu.addSeparator()
        self._add_offers(menu)
        for handle in (each.handle for each in handled(drawn) if each.handle.optional):
            menu.addAction(
                menu_text(f"Remove {handle.name}"), functools.partial(self.canvas.edits.set, handle, None)
            )
        menu.addSeparator()
        for button, name in ((self.back, "&Back"), (self.enlarge, "E&nlarge"), (self.detach, "&Detach")):
            if not button.isHidden():
                menu.addAction(name, button.click)
        if not (self.enlarge.isHidden() and self.fill.isHidden()):
            menu.addAction("Fill the &window", self.fill_wanted.emit)
        menu.addSeparator()
        menu.addAction("&Copy as a picture", self._copy)
        menu.addAction("&Export…", lambda: self.save_wanted.emit(self.as_shown()))

    def _copy(self) -> None:
        buttons = [button for button in self.heading.findChildren(QToolButton) if not button.isHidden()]
        for button in buttons:
            button.hide()
        QGuiApplication.clipboard().setPixmap(self.grab())
        for button in buttons:
            button.show()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.heading.allow(self.height())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.toggle_wanted.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.canvas.hasFocus():
            self.toggle_wanted.emit()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu.popup(event.globalPos())
