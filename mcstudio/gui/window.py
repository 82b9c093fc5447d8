"""The main window: joins the study on the left to the run and the views on the right."""

from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import (
    QDialog,
    QInputDialog,
    QMainWindow,
    QMessageBox,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from mcstudio.core.errors import InputError
from mcstudio.engine.pace import Pace
from mcstudio.gui import dialogs, placement, theme
from mcstudio.gui.commands import Commands
from mcstudio.gui.control import Result, RunControl
from mcstudio.gui.drafts import Drafts
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.library import Library
from mcstudio.gui.plots.grid import PlotGrid
from mcstudio.gui.plugins import PluginsDialog, PluginTools
from mcstudio.gui.reference import ReferenceDialog
from mcstudio.gui.session import REFUSED, Session
from mcstudio.gui.tasks import Collector
from mcstudio.gui.views.compare import CompareView
from mcstudio.gui.views.lab import LabView
from mcstudio.gui.views.results import STALE, ResultsView
from mcstudio.gui.views.runs import RunsView
from mcstudio.gui.views.task_view import Bench
from mcstudio.gui.widgets.basic import Banner, chain_tab_order, column
from mcstudio.gui.widgets.status import RunStatus
from mcstudio.storage import store
from mcstudio.study import examples
from mcstudio.workspace.documents import Document, read_document

TEXT_MILLISECONDS = 200


class MainWindow(QMainWindow):
    def __init__(self, study: Path | None = None) -> None:
        super().__init__()
        settings = dialogs.settings()
        theme.apply(str(settings.value("theme", "system")))
        self.setWindowIcon(theme.application_icon())
        self.setAcceptDrops(True)
        self._may_close = False
        self._situation: tuple[object, ...] = ()
        self.control = RunControl(self)
        self._collector = Collector(self, lambda: self.control.is_settled)
        self.exporter = Exporter(self)
        self.panel = StudyPanel()
        self.library = Library(self.panel, self.exporter)
        self.session = Session(self.panel, self.control, self.library)
        self.plugin_tools = PluginTools(self)
        self.drafts = Drafts(self, lambda: [page.document() for page in self.panel.unsaved()])
        self._build_views()
        self.commands = Commands(self)
        self._connect()
        self._restore_settings()
        self._open_first(study)

    def _build_views(self) -> None:
        self.banner, self.status = Banner(), RunStatus()
        self.results = ResultsView()
        self.runs = RunsView(self.exporter)
        self.compare = CompareView(self.panel, self.exporter)
        self.lab = LabView(self.plugin_tools.new_sampler, self.plugin_tools.reload)
        self._views: tuple[ResultsView | RunsView | Bench, ...] = (
            self.results,
            self.runs,
            self.compare,
            self.lab,
        )
        self.tabs, stack = (
            QTabBar(drawBase=False, usesScrollButtons=False),
            QStackedWidget(),
        )
        self.tabs.setObjectName("views")
        self.tabs.setAccessibleName("Views")
        for title in ("Results", "Runs", "Compare", "Sampler lab"):
            self.tabs.addTab(title)
        for view in self._views:
            stack.addWidget(view)
            view.plots.save_wanted.connect(self.exporter.plot)
        self.tabs.currentChanged.connect(stack.setCurrentIndex)
        right = QWidget()
        column(self.banner, stack, on=right, margins=(3, 6, 8, 6)).setStretch(1, 1)
        self._splitter = QSplitter(childrenCollapsible=False, handleWidth=5)
        self._splitter.addWidget(self.panel)
        self._splitter.addWidget(right)
        self._splitter.setStretchFactor(1, 1)
        self._splitters = {"columns": self._splitter, "rows": self.results.splitter}
        self.setCentralWidget(self._splitter)
        self.setStatusBar(self.status)

    def _connect(self) -> None:
        self.control.changed.connect(self._refresh)
        self.session.said.connect(self.banner.say)
        self.session.showing.connect(lambda: self._show_view(self.results))
        self.tabs.currentChanged.connect(lambda at: self.panel.setHidden(self._views[at] is self.lab))
        self.control.stored.connect(self.runs.refresh)
        self.panel.switched.connect(self._after_switch)
        self.panel.edited.connect(self._after_edit)
        self.library.saved.connect(self._after_edit)
        self.library.opened.connect(self._after_open)
        self.runs.open_wanted.connect(self.session.open_run)
        self.runs.deleted.connect(self.session.forget_runs)
        self.plugin_tools.reloaded.connect(self._follow_plugins)
        self.plugin_tools.said.connect(self.banner.say)
        self.exporter.began.connect(self.banner.say)
        self.exporter.succeeded.connect(self.banner.offer)
        self.panel.checked.connect(lambda: self.banner.withdraw(REFUSED))
        for bench in (self.compare, self.lab):
            bench.changed.connect(self._refresh)
        for source in (self.panel, self.runs, self.compare, self.lab):
            source.complained.connect(self.banner.say)
        for writer in (self.exporter, self.library, self.drafts):
            writer.failed.connect(self.banner.say)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system_theme)
        ticker = QTimer(self, interval=TEXT_MILLISECONDS)
        ticker.timeout.connect(self._refresh_text)
        ticker.start()
        QTimer.singleShot(TEXT_MILLISECONDS, self, self.results.plots.rehearse)

    def _restore_settings(self) -> None:
        settings = dialogs.settings()
        self._splitter.setSizes([400, 1000])
        placement.restore(self, self._splitters)
        self.commands.pace.setCurrentIndex(self.commands.pace.findData(Pace.WATCH.value))
        self.panel.cluster.setText(str(settings.value("cluster", "")))
        self.set_theme(str(settings.value("theme", "system")))

    def _open_first(self, study: Path | None) -> None:
        try:
            self.library.show(read_document(examples.paths()[examples.FIRST], own_file=False))
        except InputError:  # Its plugin is switched off.
            self.panel.follow_plugins()
        self.plugin_tools.announce_failures()
        if recovered := self.drafts.recover():
            for document in recovered:
                self.library.show(document)
            self.banner.say(
                "MC Studio did not close properly, so your unsaved edits were brought back.", "note"
            )
        self.runs.if_cut_off(self._tell_of_cut_off)
        if study is not None:
            self.open_file(study)
        self._refresh()

    def _tell_of_cut_off(self, run: store.Summary) -> None:
        news = f"The run “{run.title}” is unfinished: open it under Runs, then press Continue."
        self.banner.say(f"{self.banner.message.text()} {news}".strip(), "note")

    def stop_everything(self) -> None:
        for work in (self.control, self.compare, self.lab):
            work.stop()

    def focusNextPrevChild(self, next: bool) -> bool:
        # Rows come and go as the user types, so the order is worked out when it is needed.
        chain_tab_order(self._splitter)
        return super().focusNextPrevChild(next)

    def play_example(self) -> None:
        """An example that is a comparison runs at a click."""
        if self.panel.page is not None and "compare" in self.panel.page.kept:
            self.compare.start()

    def _show_view(self, view: QWidget) -> None:
        self.tabs.setCurrentIndex(next(at for at, known in enumerate(self._views) if known is view))

    def _refresh(self) -> None:
        result = self.control.result
        report = result.report if result else None
        if report is not None and report is not self.results.report and report.status == "failed":
            self.banner.say(f"The run failed. {report.error}")
        self.results.present(report)
        # Plots follow every report, but digits that changed so fast could not be read.
        situation = (
            self.control.state,
            report and (report.status, bool(report.estimates)),
            self.session.is_stale,
        )
        if situation != self._situation or self.control.state != "running":
            self._situation = situation
            self._refresh_text()
            self.results.stale.setText(STALE if report is not None and self.session.is_stale else "")
            self.commands.follow_state()

    def _refresh_text(self) -> None:
        self.results.show_table()
        self.status.present(self.control.state, self.control.result)

    # Studies and stored runs

    def choose_file(self) -> None:
        if path := dialogs.file_to_open(self, "Open a study or a table", dialogs.ANYTHING):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        """A study, a saved run, or a table for the first field that takes one."""
        if path.is_dir() or path.name == store.CHECKPOINT:
            self.session.open_run(path if path.is_dir() else path.parent)
        elif path.suffix.lower() == ".toml":
            self.library.open(path)
        elif self.panel.page is None or not self.panel.page.form.open_table(path):
            self.banner.say(f"{path.name} is not a study (.toml), and this estimator takes no table.")

    def choose_run(self) -> None:
        if folder := dialogs.folder_to_fill(self, "Choose the folder of a saved run"):
            self.session.open_run(folder)

    def save(self, *, ask_name: bool = False) -> None:
        if (page := self.panel.page_as_typed()) is not None:
            self.library.save(page, ask_name=ask_name)

    def retitle(self) -> None:
        if (page := self.panel.page) is not None:
            question = "The title, for reports and the list of runs:"
            title, accepted = QInputDialog.getText(
                self, "MC Studio", question, text=page.kept.get("title", "")
            )
            if accepted:
                page.retitle(title.strip())

    def _after_open(self, document: Document) -> None:
        self.banner.say("")
        self._show_view(self.compare if "compare" in document.study else self.results)

    def _after_switch(self) -> None:
        self.banner.withdraw(REFUSED)
        self.compare.follow_study()
        self._after_edit()

    def _after_edit(self) -> None:
        if (page := self.panel.page) is not None:
            self.setWindowTitle(f"{page.name.replace('[*]', '')}[*] – MC Studio")
            self.setWindowModified(page.modified)
        self.drafts.note_change()
        self._refresh()

    # Exports, plugins and looks

    def export(self, how: Callable[[Result], None]) -> None:
        if self.control.result is not None:
            how(self.control.result)

    def plots_in_view(self) -> PlotGrid:
        return self._views[self.tabs.currentIndex()].plots

    def export_plot(self) -> None:
        grid = self.plots_in_view()
        if not grid.plots:
            self.banner.say("There is no plot yet. Press Run first.", "note")
        else:
            index = grid.tabs.currentIndex()
            self.exporter.one_of(grid.plots[index - 1 : index] if index > 0 else grid.plots)

    def _follow_plugins(self, created: str) -> None:
        self.panel.follow_plugins()
        self.lab.follow_plugins(created)
        self.commands.examples.clear()
        if created:
            self._show_view(self.lab)

    def show_plugins(self) -> QDialog:
        return _shown(PluginsDialog(self, self.plugin_tools))

    def show_reference(self) -> QDialog:
        return _shown(ReferenceDialog(self))

    def show_about(self) -> None:
        about = (
            f"MC Studio {metadata.version('mcstudio')}\nA workbench for Monte Carlo simulation.\nMIT licence."
        )
        QMessageBox.about(self, "About MC Studio", about)

    def set_theme(self, choice: str) -> None:
        dialogs.settings().setValue("theme", choice)
        theme.apply(choice)
        self.commands.themes.get(choice, self.commands.themes["system"]).setChecked(True)
        self.commands.follow_theme()
        self.results.follow_theme()
        for view in self._views[1:]:
            view.plots.follow_theme()

    def _follow_system_theme(self) -> None:
        self.set_theme(str(dialogs.settings().value("theme", "system")))

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_file(next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()))

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            self.panel.page_as_typed()
            self.library.settle(self.panel.unsaved(), self._allow_closing)
        if not self._may_close or self.exporter.is_busy:
            event.ignore()
            return
        settings = dialogs.settings()
        placement.remember(self, self._splitters)
        settings.setValue("cluster", self.panel.cluster.text())
        settings.sync()
        self.stop_everything()
        self.control.close()
        self.drafts.close()

    def _allow_closing(self) -> None:
        """Also called later, once a save has finished; closing is tried until no file is half written."""
        self._may_close = True
        self.exporter.cancel_draws()
        retry = QTimer(self, interval=50)
        retry.timeout.connect(lambda: retry.stop() if self.close() else None)
        retry.start()


def _shown(dialog: QDialog) -> QDialog:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.show()
    return dialog
