"""The window's menus and toolbar, and when each command is available."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from mcstudio.engine.pace import Pace
from mcstudio.gui import theme
from mcstudio.gui.widgets.basic import Choice, Line, tooltip

if TYPE_CHECKING:
    from mcstudio.gui.window import MainWindow

_Keys = QKeySequence.StandardKey
PACES = {
    Pace.STEP: ("Step by step", "One batch at each press of Step."),
    Pace.WATCH: ("Watch", "A short run unfolds over a few seconds; a long one is not slowed."),
    Pace.FULL: ("Full speed", "As fast as possible."),
}


def _add(menu: QMenu, text: str, action: Callable[[], object], *keys: str | _Keys, tip: str = "") -> QAction:
    made = menu.addAction(text)
    made.setShortcuts([QKeySequence(key) for key in keys])
    made.triggered.connect(lambda: action())
    if tip:
        made.setToolTip(
            tooltip(f"{tip} ({made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
        )
    return made


class Commands:
    def __init__(self, window: "MainWindow") -> None:
        self._window = window
        bar = window.menuBar()
        self._fill_file_menu(bar.addMenu("&File"))
        self.examples = bar.addMenu("E&xamples")
        self.examples.aboutToShow.connect(
            lambda: window.library.fill_examples(self.examples, window.play_example)
        )
        self._fill_run_menu(bar.addMenu("&Run"))
        self._fill_view_menu(bar.addMenu("&View"))
        tools = bar.addMenu("&Tools")
        _add(tools, "&Plugins…", window.show_plugins, "Ctrl+Shift+P")
        self.reload = _add(tools, "&Reload plugins", window.plugin_tools.reload, "F5")
        _add(tools, "&Write a sampler…", window.plugin_tools.new_sampler)
        _add(tools, "Open the plugin &folder", window.plugin_tools.open_folder)
        help_menu = bar.addMenu("&Help")
        _add(help_menu, "&Formulas and distributions", window.show_reference, "F1")
        _add(help_menu, "&About MC Studio", window.show_about)
        window.addToolBar(self._toolbar())

    def _fill_file_menu(self, menu: QMenu) -> None:
        window, exporter = self._window, self._window.exporter
        self.new = _add(menu, "&New study", window.library.new, _Keys.New)
        self.open = _add(menu, "&Open…", window.choose_file, _Keys.Open)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(lambda: window.library.fill_recent(self.recent))
        _add(menu, "Open a saved r&un…", window.choose_run)
        self.save = _add(menu, "&Save", window.save, _Keys.Save)
        self.save_as = _add(menu, "Save &as…", lambda: window.save(ask_name=True), "Ctrl+Shift+S")
        _add(menu, "Change the &title…", window.retitle)
        menu.addSeparator()
        self.export = menu.addMenu("&Export")
        self.export_tables = _add(
            self.export, "Results as &CSV…", lambda: window.export(exporter.tables), "Ctrl+E"
        )
        self.export_draws = _add(self.export, "Raw &draws as CSV…", lambda: window.export(exporter.draws))
        self.export_report = _add(
            self.export, "&Report as HTML…", lambda: window.export(exporter.report), "Ctrl+P"
        )
        self.export_plot = _add(self.export, "&Plot as PNG or SVG…", window.export_plot)
        menu.addSeparator()
        _add(menu, "&Quit", window.close, "Ctrl+Q")

    def _fill_run_menu(self, menu: QMenu) -> None:
        window = self._window
        self.run = _add(
            menu, "&Run", window.session.run, "Ctrl+R", "Ctrl+Return", tip="Run the study, or resume it"
        )
        self.pause = _add(menu, "&Pause", window.control.pause, "F7", tip="Pause the run")
        self.step = _add(menu, "S&tep", window.session.step, "F8", tip="Draw one more batch")
        self.stop = _add(
            menu, "&Stop", window.stop_everything, "Ctrl+.", "Shift+F5", tip="Stop, keeping the result so far"
        )
        tip = "Finish a stopped run, or double a finished one, or go on to a new stop rule"
        self.more = _add(menu, "&Continue", window.session.go_on, "Ctrl+G", tip=tip)
        self.much_more = _add(
            menu, "Continue to te&n times the samples", lambda: window.session.go_on(10), "Ctrl+Shift+G"
        )
        menu.addSeparator()
        self.keep_seed = _add(menu, "&Keep this run's seed", window.session.keep_seed)

    def _fill_view_menu(self, menu: QMenu) -> None:
        window = self._window
        for index in range(window.tabs.count()):
            _add(
                menu,
                window.tabs.tabText(index),
                functools.partial(window.tabs.setCurrentIndex, index),
                f"Ctrl+{index + 1}",
            )
        menu.addSeparator()
        _add(menu, "&Fit the plots to their data", lambda: window.plots_in_view().fit_views(), "Ctrl+0")
        _add(menu, "&Enlarge the table, or show the plots", window.results.toggle_plots, "Ctrl+T")
        menu.addSeparator()
        group = QActionGroup(menu)
        self.themes = {}
        for choice in theme.CHOICES:
            action = _add(menu, f"{choice.capitalize()} theme", functools.partial(window.set_theme, choice))
            action.setCheckable(True)
            self.themes[choice] = group.addAction(action)

    def _toolbar(self) -> QToolBar:
        bar = QToolBar("Run", movable=False, iconSize=QSize(14, 14))
        bar.toggleViewAction().setVisible(False)
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.buttons: dict[str, QWidget] = {}
        for name in ("run", "pause", "step", "stop", "more"):
            bar.addAction(getattr(self, name))
            self.buttons[name] = bar.widgetForAction(getattr(self, name))
            self.buttons[name].setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.buttons["run"].setObjectName("primary")
        self.buttons["run"].setMinimumWidth(92)
        bar.addSeparator()
        self.pace = Choice("Pace")
        self.pace.setMinimumContentsLength(9)
        for pace, (text, tip) in PACES.items():
            self.pace.add(text, pace.value, tip)
        self.pace.currentIndexChanged.connect(
            lambda: self._window.control.set_pace(Pace(self.pace.currentData()))
        )
        label = Line("&Pace")
        label.setBuddy(self.pace)
        export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        export.setText("Export ▾")
        export.setMenu(self.export)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (label, self.pace, gap, self._window.tabs):
            bar.addWidget(widget)
        bar.addSeparator()
        bar.addWidget(export)
        return bar

    def follow_theme(self) -> None:
        for name in self.buttons:
            action = getattr(self, name)
            action.setIcon(theme.icon(name, "on_accent" if name == "run" else "ink"))
            action.setIconVisibleInMenu(False)

    def follow_state(self) -> None:
        control = self._window.control
        state, result = control.state, control.result
        has_page = self._window.panel.page is not None
        self.run.setText("&Resume" if self._window.session.can_resume else "&Run")
        self.run.setEnabled(has_page and state != "preparing")
        self.pause.setEnabled(state == "running")
        self.step.setEnabled(has_page and state != "preparing")
        self.stop.setEnabled(state != "idle" or self._window.compare.is_busy or self._window.lab.is_busy)
        for action in (self.more, self.much_more):
            action.setEnabled(state == "idle" and result is not None and result.can_continue)
        job = result.job if result and result.report.estimates and result.report.status != "failed" else None
        for action in (self.export_tables, self.export_report, self.keep_seed):
            action.setEnabled(job is not None)
        self.export_draws.setEnabled(job is not None and bool(job.estimator.draw_columns()))
