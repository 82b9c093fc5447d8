"""The main window: draws a workspace, with its study on the left and its results on the right."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QKeyEvent, QResizeEvent
from PySide6.QtWidgets import QMainWindow

from mcstudio.core.errors import InputError
from mcstudio.engine.pace import Pace
from mcstudio.gui import dialogs, placement, theme
from mcstudio.gui.autosave import Autosave
from mcstudio.gui.commands import Commands
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.handle_editing import HandleEditing
from mcstudio.gui.plugins import PluginTools
from mcstudio.gui.room import Room, stored_zoom
from mcstudio.gui.study_files import StudyFiles, recent_studies
from mcstudio.gui.tasks import Collector
from mcstudio.gui.views.tabs import Views
from mcstudio.gui.widgets.basic import chain_tab_order
from mcstudio.gui.widgets.status import RunStatus
from mcstudio.storage.checkpoint import Summary
from mcstudio.study import examples
from mcstudio.workspace.documents import Document, read_document
from mcstudio.workspace.workspace import FAILED, Workspace

POLL_MILLISECONDS = 8
TEXT_MILLISECONDS = 200
REFUSED = "The study was not run."


class MainWindow(QMainWindow):
    def __init__(self, study: Path | None = None) -> None:
        super().__init__()
        settings = dialogs.settings()
        theme.apply(str(settings.value("theme", "system")), stored_zoom())
        self.setWindowIcon(theme.application_icon())
        self.setAcceptDrops(True)
        self._may_close = False
        self._situation: tuple[object, ...] = ()
        self.workspace = Workspace()
        self._polling = QTimer(self, interval=POLL_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._collector = Collector(self, lambda: not self.workspace.has_work)
        self.exporter = Exporter(self)
        self.panel = StudyPanel(self.workspace)
        self.study_files = StudyFiles(self.panel, self.exporter)
        self.plugin_tools = PluginTools(self)
        self.autosave = Autosave(self, self.workspace)
        self._build_views()
        self.commands = Commands(
            self, self.panel, self.views, self.room, self.study_files, self.exporter, self.plugin_tools
        )
        self._connect()
        self._restore_settings()
        self._open_first(study)

    def _build_views(self) -> None:
        self.status = RunStatus()
        self.views = Views(self.panel, self.exporter, self.plugin_tools)
        self.banner = self.views.banner
        self.room = Room(self, self.panel, self.views)
        self._splitter = self.room.splitter
        self._splitters = {"columns": self._splitter, "rows": self.views.results.splitter}
        self.setCentralWidget(self._splitter)
        self.setStatusBar(self.status)

    def _connect(self) -> None:
        self._polling.timeout.connect(self._poll)
        self.workspace.changed.connect(self._refresh)
        self.workspace.said.connect(self.banner.say)
        self.workspace.refused.connect(self._refuse)
        self.workspace.study_wanted.connect(self.study_files.adopt)
        self.workspace.showing.connect(self.views.show_results)
        self.workspace.store_changed.connect(self.views.runs.refresh)
        self.panel.switched.connect(self._after_switch)
        self.panel.edited.connect(self._withdraw_complaints)
        self.panel.edited.connect(self._after_edit)
        self.views.results.card.keep_wanted.connect(self.workspace.rerun)
        self.panel.dragger.began.connect(self.workspace.begin_previews)
        self.panel.dragger.moved.connect(self._preview)
        HandleEditing(self.views.results.plots.edits, self.panel, self.workspace, self.banner.say)
        self.panel.restored.connect(self.workspace.take_back_previews)
        self.room.presenting.connect(self._remember_placement)
        self._connect_gallery()
        self.study_files.saved.connect(self._after_edit)
        self.study_files.opened.connect(self._after_open)
        self.views.runs.open_wanted.connect(self.workspace.open_run)
        self.views.runs.delete_wanted.connect(self.workspace.delete_runs)
        self.plugin_tools.reloaded.connect(self._follow_plugins)
        self.plugin_tools.said.connect(self.banner.say)
        self.exporter.began.connect(self.banner.say)
        self.exporter.succeeded.connect(self.banner.offer)
        self.views.tabs.currentChanged.connect(lambda: self.commands.follow_state())
        for view in (self.views.runs, self.views.compare, self.views.lab, self.views.what_if):
            view.changed.connect(self.commands.follow_state)
        self.panel.checked.connect(lambda: self.banner.withdraw(REFUSED))
        self.panel.complained.connect(self.banner.say)
        for writer in (self.exporter, self.study_files, self.autosave):
            writer.failed.connect(self.banner.say)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._restore_theme)
        ticker = QTimer(self, interval=TEXT_MILLISECONDS)
        ticker.timeout.connect(self._refresh_text)
        ticker.start()
        QTimer.singleShot(TEXT_MILLISECONDS, self, self.views.results.plots.rehearse)

    def _connect_gallery(self) -> None:
        gallery, files = self.views.results.gallery, self.study_files
        gallery.task_chosen.connect(self._take_task)
        gallery.example_chosen.connect(self.commands.play_example)
        gallery.recent_chosen.connect(files.open)
        gallery.file_wanted.connect(files.choose_file)
        for signal in (gallery.shown, files.saved, files.opened):
            signal.connect(lambda *_: gallery.present_recent(recent_studies()))

    def _preview(self) -> None:
        if self.panel.page is not None:
            self.panel.page.commit()
            self.workspace.preview()

    def _take_task(self, estimator: str) -> None:
        self.room.show_form()
        self.panel.switch_to(estimator)

    def _restore_settings(self) -> None:
        settings = dialogs.settings()
        placement.restore(self, self._splitters)
        self.commands.pace.setCurrentIndex(self.commands.pace.findData(Pace.WATCH.value))
        self.panel.cluster.setText(str(settings.value("cluster", "")))
        self._restore_theme()

    def _remember_placement(self) -> None:
        placement.remember(self, self._splitters)

    def _open_first(self, study: Path | None) -> None:
        try:
            self.study_files.show(read_document(examples.paths()[examples.FIRST], own_file=False))
        except InputError:  # Its plugin is switched off.
            self.panel.follow_plugins()
        self.plugin_tools.announce_failures()
        remarks: list[str] = []
        if recovered := self.autosave.drafts.recover(remarks.append):
            for document in recovered:
                self.study_files.show(document)
            remarks.insert(0, "MC Studio did not close properly, so your unsaved edits were brought back.")
        if remarks:
            self.banner.say(" ".join(remarks), "note")
        self.views.runs.if_cut_off(self._tell_of_cut_off)
        if study is not None:
            self.study_files.open_any(study)
        self._refresh()

    def _tell_of_cut_off(self, run: Summary) -> None:
        news = f"The run “{run.title}” is unfinished: open it under Runs, then press Continue."
        self.banner.say(f"{self.banner.message.text()} {news}".strip(), "note")

    def focusNextPrevChild(self, next: bool) -> bool:
        # Rows come and go as the user types, so the order is worked out when it is needed.
        chain_tab_order(self._splitter)
        return super().focusNextPrevChild(next)

    def _poll(self) -> None:
        self.workspace.poll()
        if not self.workspace.has_work:
            self._polling.stop()

    def _refuse(self, error: BaseException) -> None:
        self.banner.say(f"{REFUSED} {self.panel.point_at(error)}")
        self.room.show_form()

    def _withdraw_complaints(self) -> None:
        """They were about the study as it was before."""
        for opening in (REFUSED, FAILED):
            self.banner.withdraw(opening)

    def _refresh(self) -> None:
        if self.workspace.has_work and not self._polling.isActive():
            self._polling.start()
        result = self.workspace.result
        report = result.report if result else None
        self.views.results.present(report, self.workspace.ghost)
        # Plots follow every report, but digits that changed so fast could not be read.
        situation = (
            self.workspace.state,
            report and (report.status, bool(report.estimates)),
            self.workspace.is_stale and not self.workspace.awaits_preview,
            id(result and result.job),
        )
        if situation != self._situation or self.workspace.state != "running":
            self._situation = situation
            self._refresh_text()
            self.views.results.qualify(stale=situation[2], preview=bool(result and result.is_preview))
            self.commands.follow_state()

    def _refresh_text(self) -> None:
        self.views.results.show_words()
        self.status.present(self.workspace, self.workspace.is_opening or self.study_files.is_opening)

    def _after_open(self, document: Document) -> None:
        self.banner.say("")
        self.views.bring_up(self.views.compare if "compare" in document.study else self.views.results)

    def _after_switch(self) -> None:
        self._withdraw_complaints()
        self.views.compare.follow_study()
        self.views.results.plots.start_afresh()
        if self.panel.page is not None:
            self.views.results.gallery.follow_estimator(self.panel.page.estimator.name)
        self._after_edit()

    def _after_edit(self) -> None:
        if (page := self.panel.page) is not None:
            self.setWindowTitle(f"{page.model.name.replace('[*]', '')}[*] – MC Studio")
            self.setWindowModified(page.model.modified)
        self.autosave.note_change()
        self._refresh()

    def _follow_plugins(self, created: str) -> None:
        self.panel.follow_plugins()
        self.views.lab.follow_plugins(created)
        self.views.results.gallery.follow_plugins()
        self.commands.examples.clear()
        if created:
            self.views.bring_up(self.views.lab)

    def _restore_theme(self) -> None:
        self.commands.set_theme(str(dialogs.settings().value("theme", "system")))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.room.fit_form()
        super().resizeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.room.present(False)
        super().keyPressEvent(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        self.study_files.open_any(
            next(Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile())
        )

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            self.panel.page_as_typed()
            self.study_files.ask_to_save(self.workspace.unsaved(), self._allow_closing)
        if not self._may_close or self.exporter.is_busy:
            event.ignore()
            return
        settings = dialogs.settings()
        if not self.room.is_presenting:
            self._remember_placement()
        self.room.present(False)
        settings.setValue("cluster", self.panel.cluster.text())
        settings.sync()
        self.commands.stop_everything()
        self.workspace.close()
        self.autosave.drafts.close([])

    def terminate(self) -> None:
        """End at the system's request, with no question. Unsaved edits come back at the next start."""
        self.panel.page_as_typed()
        self.autosave.drafts.close([study.document() for study in self.workspace.unsaved()])
        self._allow_closing()

    def _allow_closing(self) -> None:
        """Also called later, once a save has finished; closing is tried until no file is half written."""
        self._may_close = True
        self.exporter.cancel_draws()
        retry = QTimer(self, interval=50)
        retry.timeout.connect(lambda: retry.stop() if self.close() else None)
        retry.start()
