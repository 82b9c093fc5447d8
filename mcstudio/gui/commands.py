"""The window's menus and toolbar, and when each command is available."""

import functools
from collections.abc import Callable
from importlib import metadata

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QMainWindow,
    QMenu,
    QMessageBox,
    QSizePolicy,
    QToolBar,
    QToolButton,
    QWidget,
)

from mcstudio.engine.pace import Pace
from mcstudio.gui import dialogs, theme
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.plugins import PluginsDialog, PluginTools
from mcstudio.gui.reference import ReferenceDialog
from mcstudio.gui.study_files import StudyFiles
from mcstudio.gui.views.tabs import Views
from mcstudio.gui.widgets.basic import Choice, Line, tooltip
from mcstudio.workspace import exports
from mcstudio.workspace.runs import Result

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
    def __init__(
        self,
        window: QMainWindow,
        panel: StudyPanel,
        views: Views,
        files: StudyFiles,
        exporter: Exporter,
        plugin_tools: PluginTools,
    ) -> None:
        self._window, self._panel, self._views, self._workspace = window, panel, views, panel.workspace
        bar = window.menuBar()
        self._fill_file_menu(bar.addMenu("&File"), files, exporter)
        self.examples = bar.addMenu("E&xamples")
        self.examples.aboutToShow.connect(lambda: files.fill_examples(self.examples, self._play_example))
        self._fill_run_menu(bar.addMenu("&Run"))
        self._fill_view_menu(bar.addMenu("&View"))
        tools = bar.addMenu("&Tools")
        self.plugins = _add(
            tools, "&Plugins…", lambda: _show(PluginsDialog(window, plugin_tools)), "Ctrl+Shift+P"
        )
        self.reload = _add(tools, "&Reload plugins", plugin_tools.reload, "F5")
        _add(tools, "&Write a sampler…", plugin_tools.new_sampler)
        _add(tools, "Open the plugin &folder", plugin_tools.open_folder)
        help_menu = bar.addMenu("&Help")
        self.reference = _add(
            help_menu, "&Formulas and distributions", lambda: _show(ReferenceDialog(window)), "F1"
        )
        _add(help_menu, "&About MC Studio", self._show_about)
        window.addToolBar(self._toolbar())

    def _fill_file_menu(self, menu: QMenu, files: StudyFiles, exporter: Exporter) -> None:
        def of_result(export: Callable[[Result], object]) -> Callable[[], object]:
            return lambda: self._workspace.result and export(self._workspace.result)

        self.new = _add(menu, "&New study", files.new, _Keys.New)
        self.open = _add(menu, "&Open…", files.choose_file, _Keys.Open)
        self.recent = menu.addMenu("Open &recent")
        self.recent.aboutToShow.connect(lambda: files.fill_recent(self.recent))
        _add(menu, "Open a saved r&un…", files.choose_run)
        self.save = _add(menu, "&Save", files.save_in_view, _Keys.Save)
        self.save_as = _add(menu, "Save &as…", lambda: files.save_in_view(ask_name=True), "Ctrl+Shift+S")
        _add(menu, "Change the &title…", self._panel.retitle)
        menu.addSeparator()
        self.export = menu.addMenu("&Export")
        self.export_tables = _add(self.export, "Results as &CSV…", of_result(exporter.tables), "Ctrl+E")
        self.export_table = _add(
            self.export,
            "One &table as CSV or NumPy…",
            of_result(
                lambda result: exporter.table(result, self._views.results.table_in_view(result.report))
            ),
        )
        self.export_draws = _add(self.export, "Raw &draws as CSV…", of_result(exporter.draws))
        self.export_report = _add(self.export, "&Report as HTML…", of_result(exporter.report), "Ctrl+P")
        self.export_plot = _add(self.export, "&Plot as PNG or SVG…", self._views.export_plot)
        menu.addSeparator()
        _add(menu, "&Quit", self._window.close, "Ctrl+Q")

    def _fill_run_menu(self, menu: QMenu) -> None:
        workspace = self._workspace

        def as_typed(command: Callable[[], object]) -> Callable[[], object]:
            return lambda: self._panel.when_ready(command)

        tip = "Run the study, or resume it"
        self.run = _add(menu, "&Run", as_typed(workspace.run), "Ctrl+R", "Ctrl+Return", tip=tip)
        self.pause = _add(menu, "&Pause", workspace.pause, "F7", tip="Pause the run")
        self.step = _add(menu, "S&tep", as_typed(workspace.step), "F8", tip="Draw one more batch")
        self.stop = _add(
            menu, "&Stop", self.stop_everything, "Ctrl+.", "Shift+F5", tip="Stop, keeping the result so far"
        )
        tip = "Finish a stopped run, or double a finished one, or go on to a new stop rule"
        self.continue_run = _add(menu, "&Continue", workspace.continue_run, "Ctrl+G", tip=tip)
        self.continue_tenfold = _add(
            menu, "Continue to te&n times the samples", lambda: workspace.continue_run(10), "Ctrl+Shift+G"
        )
        tip = "Run the result in view again from its seed, as a new run"
        self.rerun = _add(menu, "R&erun", workspace.rerun, "Ctrl+Shift+R", tip=tip)
        menu.addSeparator()
        self.keep_seed = _add(menu, "&Keep this run's seed", self._panel.keep_seed)

    def _fill_view_menu(self, menu: QMenu) -> None:
        views, tabs = self._views, self._views.tabs
        for index in range(tabs.count()):
            _add(
                menu, tabs.tabText(index), functools.partial(tabs.setCurrentIndex, index), f"Ctrl+{index + 1}"
            )
        menu.addSeparator()
        _add(menu, "&Fit the plots to their data", lambda: views.plots_in_view().fit_views(), "Ctrl+0")
        _add(menu, "&Enlarge the table, or show the plots", views.results.toggle_plots, "Ctrl+T")
        menu.addSeparator()
        group = QActionGroup(menu)
        self.themes = {}
        for choice in theme.CHOICES:
            action = _add(menu, f"{choice.capitalize()} theme", functools.partial(self.set_theme, choice))
            action.setCheckable(True)
            self.themes[choice] = group.addAction(action)

    def _toolbar(self) -> QToolBar:
        bar = QToolBar("Run", movable=False, iconSize=QSize(14, 14))
        bar.toggleViewAction().setVisible(False)
        bar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.buttons: dict[str, QWidget] = {}
        for name in ("run", "pause", "step", "stop", "continue_run"):
            bar.addAction(getattr(self, name))
            self.buttons[name] = bar.widgetForAction(getattr(self, name))
            self.buttons[name].setFocusPolicy(Qt.FocusPolicy.TabFocus)
        # It appears only for a run that cannot go on.
        self.buttons["rerun"] = rerun = QToolButton(toolButtonStyle=bar.toolButtonStyle())
        rerun.setDefaultAction(self.rerun)
        self._rerun_slot = bar.addWidget(rerun)
        self.buttons["run"].setObjectName("primary")
        self.buttons["run"].setMinimumWidth(92)
        bar.addSeparator()
        self.pace = Choice("Pace")
        self.pace.setMinimumContentsLength(9)
        for pace, (text, tip) in PACES.items():
            self.pace.add(text, pace.value, tip)
        self.pace.currentIndexChanged.connect(lambda: self._workspace.set_pace(Pace(self.pace.currentData())))
        label = Line("&Pace")
        label.setBuddy(self.pace)
        export = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        export.setText("Export ▾")
        export.setMenu(self.export)
        gap = QWidget()
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        for widget in (label, self.pace, gap, self._views.tabs):
            bar.addWidget(widget)
        bar.addSeparator()
        bar.addWidget(export)
        return bar

    def stop_everything(self) -> None:
        for work in (self._workspace, self._views.compare, self._views.lab):
            work.stop()

    def set_theme(self, choice: str) -> None:
        dialogs.settings().setValue("theme", choice)
        theme.apply(choice)
        self.themes.get(choice, self.themes["system"]).setChecked(True)
        for name in self.buttons:
            action = getattr(self, name)
            action.setIcon(
                theme.icon("run" if name == "rerun" else name, "on_accent" if name == "run" else "ink")
            )
            action.setIconVisibleInMenu(False)
        self._views.follow_theme()

    def follow_state(self) -> None:
        workspace, views = self._workspace, self._views
        state, result = workspace.state, workspace.result
        self.run.setText("&Resume" if workspace.can_resume else "&Run")
        for action in (self.run, self.step):
            action.setEnabled(workspace.study is not None and state != "preparing")
        self.pause.setEnabled(state == "running")
        self.stop.setEnabled(state != "idle" or views.compare.is_busy or views.lab.is_busy)
        for action in (self.continue_run, self.continue_tenfold):
            action.setEnabled(workspace.can_continue)
        self.rerun.setEnabled(state == "idle" and result is not None and result.can_rerun)
        self._rerun_slot.setVisible(result is not None and bool(result.obstacle) and result.can_rerun)
        for action in (self.export_tables, self.export_report, self.keep_seed):
            action.setEnabled(exports.can_export(result))
        self.export_table.setEnabled(result is not None and bool(result.report.tables))
        self.export_draws.setEnabled(exports.can_export(result) and exports.has_draws(result))

    def _play_example(self) -> None:
        """An example that is a comparison runs at a click."""
        if self._workspace.study is not None and "compare" in self._workspace.study.values:
            self._views.compare.start()

    def _show_about(self) -> None:
        about = (
            f"MC Studio {metadata.version('mcstudio')}\nA workbench for Monte Carlo simulation.\nMIT licence."
        )
        QMessageBox.about(self._window, "About MC Studio", about)


def _show(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()
