"""The window's commands and menus, and when each command is available."""

import functools
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QMainWindow,
    QMenu,
    QMessageBox,
)

from mcstudio.engine.pace import Pace
from mcstudio.gui import dialogs, theme
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.manual import show_manual
from mcstudio.gui.manual_pages import page_for
from mcstudio.gui.plugins import PluginsDialog, PluginTools
from mcstudio.gui.report_dialog import ReportDialog
from mcstudio.gui.room import Room
from mcstudio.gui.study_files import StudyFiles
from mcstudio.gui.toolbar import Toolbar
from mcstudio.gui.views.results import ResultsView
from mcstudio.gui.views.tabs import Views
from mcstudio.gui.widgets.basic import Choice, tooltip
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


def _switch(
    menu: QMenu, text: str, room: Room, turn: Callable[[bool], object], is_on: Callable[[], bool], *keys: str
) -> QAction:
    made = _add(menu, text, lambda: turn(not is_on()), *keys)
    made.setCheckable(True)
    made.setChecked(is_on())
    room.changed.connect(lambda: made.setChecked(is_on()))
    return made


class Commands:
    def __init__(
        self,
        window: QMainWindow,
        panel: StudyPanel,
        views: Views,
        room: Room,
        files: StudyFiles,
        exporter: Exporter,
        plugin_tools: PluginTools,
    ) -> None:
        self._window, self._panel, self._views, self._workspace = window, panel, views, panel.workspace
        self._room, self._files, self._exporter = room, files, exporter
        bar = window.menuBar()
        self._fill_file_menu(bar.addMenu("&File"), files, exporter)
        bar.addMenu("&Edit").addActions([panel.undo, panel.redo])
        for action in (panel.undo, panel.redo):
            action.triggered.connect(lambda: room.show_form())
        self.examples = bar.addMenu("E&xamples")
        self.examples.aboutToShow.connect(lambda: files.fill_examples(self.examples, self.play_example))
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
        self.manual = _add(
            help_menu, "&Manual for this view", lambda: show_manual(window, self._topic()), "F1"
        )
        _add(help_menu, "&Getting started", lambda: show_manual(window, "getting-started"))
        _add(help_menu, "The &window", lambda: show_manual(window, "window"))
        self.reference = _add(
            help_menu, "&Formulas and distributions", lambda: show_manual(window, "reference"), "Shift+F1"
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
        self.export_report = _add(self.export, "&Report as PDF or HTML…", self._report, "Ctrl+P")
        self.export_workbook = _add(self.export, "All tables for E&xcel…", self._workbook)
        self.export_tables = _add(self.export, "Results as &CSV…", self._export_view, "Ctrl+E")
        self.export_table = _add(
            self.export,
            "One &table as CSV or NumPy…",
            of_result(
                lambda result: exporter.table(result, self._views.results.tables.name_in_view(result.report))
            ),
        )
        self.export_draws = _add(self.export, "Raw &draws as CSV…", of_result(exporter.draws))
        self.export_plot = _add(self.export, "&Plots as PNG, SVG or PDF…", self._views.export_plot)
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
        self.gallery = _add(menu, "&Gallery", views.show_gallery, "Ctrl+K", tip="Tasks and examples")
        menu.addSeparator()
        room = self._room
        self.form = _switch(menu, "F&orm", room, room.show_form, lambda: room.shows_form, "Ctrl+B")
        self.form.setToolTip(tooltip("Show or hide the form"))
        self.wide = _switch(menu, "&Wide form", room, room.widen_form, lambda: room.is_wide, "Ctrl+Shift+B")
        self.present = _switch(
            menu, "&Presentation", room, room.present, lambda: room.is_presenting, "F11", "Ctrl+Shift+Return"
        )
        _add(menu, "&Enlarge the table, or show the plots", views.results.toggle_plots, "Ctrl+T")
        _add(menu, "&Fit the plots to their data", lambda: views.plots_in_view().fit_views(), "Ctrl+Shift+F")
        menu.addSeparator()
        self.zoom_in = _add(menu, "Zoom &in", lambda: room.step_zoom(1), "Ctrl++", "Ctrl+=")
        self.zoom_out = _add(menu, "&Zoom out", lambda: room.step_zoom(-1), "Ctrl+-")
        self.actual_size = _add(menu, "&Actual size", lambda: room.set_zoom(1.0), "Ctrl+0")
        menu.addSeparator()
        group = QActionGroup(menu)
        self.themes = {}
        for choice in theme.CHOICES:
            action = _add(menu, f"{choice.capitalize()} theme", functools.partial(self.set_theme, choice))
            action.setCheckable(True)
            self.themes[choice] = group.addAction(action)

    def _toolbar(self) -> Toolbar:
        self.pace = Choice("Pace")
        self.pace.setMinimumContentsLength(9)
        for pace, (text, tip) in PACES.items():
            self.pace.add(text, pace.value, tip)
        self.pace.currentIndexChanged.connect(lambda: self._workspace.set_pace(Pace(self.pace.currentData())))
        names = ("form", "run", "pause", "step", "stop", "continue_run", "rerun")
        actions = {name: getattr(self, name) for name in names}
        self._bar = Toolbar(actions, self.pace, self.gallery, self._views.tabs, self.export)
        self.buttons = self._bar.buttons
        return self._bar

    def stop_everything(self) -> None:
        for work in (self._workspace, self._views.compare, self._views.lab, self._views.what_if):
            work.stop()

    def set_theme(self, choice: str) -> None:
        dialogs.settings().setValue("theme", choice)
        theme.apply(choice)
        self.themes.get(choice, self.themes["system"]).setChecked(True)

    def follow_state(self) -> None:
        workspace, views = self._workspace, self._views
        state, result = workspace.state, workspace.result
        self.run.setText("&Resume" if workspace.can_resume else "&Run")
        for action in (self.run, self.step):
            action.setEnabled(workspace.study is not None and state != "preparing")
        self.pause.setEnabled(state == "running")
        self.stop.setEnabled(
            state != "idle" or any(v.is_busy for v in (views.compare, views.lab, views.what_if))
        )
        for action in (self.continue_run, self.continue_tenfold):
            action.setEnabled(workspace.can_continue)
        self.rerun.setEnabled(state == "idle" and result is not None and result.can_rerun)
        self._bar.rerun_slot.setVisible(result is not None and bool(result.obstacle) and result.can_rerun)
        self.keep_seed.setEnabled(exports.can_export(result))
        # Export is of what is in view, and never of a run that is out of sight.
        if not isinstance(view := views.in_view, ResultsView):
            result = None
        self.export_tables.setEnabled(
            exports.can_export(result) if isinstance(view, ResultsView) else view.can_export
        )
        self.export_report.setEnabled(exports.can_export(result))
        self.export_workbook.setEnabled(exports.can_export(result))
        self.export_table.setEnabled(result is not None and bool(result.report.tables))
        self.export_draws.setEnabled(exports.can_export(result) and exports.has_draws(result))

    def _topic(self) -> str:
        """The manual's page for what is in view."""
        views, study = self._views, self._workspace.study
        pages: dict[object, str] = {
            views.runs: "window#runs",
            views.compare: "compare",
            views.what_if: "what-if",
            views.lab: "sampler-lab",
        }
        return pages.get(views.in_view) or (page_for(study.estimator) if study else "window")

    def _report(self) -> None:
        ReportDialog(self._window, self._panel, self._exporter).open()

    def _workbook(self) -> None:
        if (result := self._workspace.result) is not None:
            self._exporter.workbook(result.reworded(**self._workspace.words))

    def _export_view(self) -> None:
        if not isinstance(view := self._views.in_view, ResultsView):
            view.export()
        elif self._workspace.result is not None:
            self._exporter.tables(self._workspace.result)

    def play_example(self, path: Path) -> None:
        self._files.open(path, own_file=False, then=self._play)

    def _play(self) -> None:
        if self._workspace.study is not None and "compare" in self._workspace.study.values:
            self._views.compare.start()
        else:
            self._panel.when_ready(self._workspace.run)

    def _show_about(self) -> None:
        about = (
            f"MC Studio {metadata.version('mcstudio')}\nA workbench for Monte Carlo simulation.\nMIT licence."
        )
        QMessageBox.about(self._window, "About MC Studio", about)


def _show(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()
