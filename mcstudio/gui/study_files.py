"""Opening and saving studies: files, examples, the recent list, and the question before edits are lost."""

import contextlib
import functools
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from mcstudio.core.errors import InputError
from mcstudio.gui import dialogs
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.data import DataEditor
from mcstudio.gui.forms.input_transfer import holds_inputs
from mcstudio.gui.forms.inputs import InputsEditor
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import menu_text
from mcstudio.plugin_host import registry
from mcstudio.storage.checkpoint import CHECKPOINT_FILE
from mcstudio.study.files import write_study
from mcstudio.workspace import gallery
from mcstudio.workspace.documents import Document, OpenStudy, blank_document, read_document
from mcstudio.workspace.exports import file_stem

MOST_RECENT = 10
MODEL = "model"


class StudyFiles(QObject):
    opened = Signal(object)
    saved = Signal()
    failed = Signal(str)

    def __init__(self, panel: StudyPanel, exporter: Exporter) -> None:
        super().__init__(panel)
        self._panel, self._exporter = panel, exporter
        self._tasks = Tasks(self)

    @property
    def is_opening(self) -> bool:
        return self._tasks.is_busy("open")

    def open(self, path: Path, *, own_file: bool = True, then: Callable[[], object] = bool) -> None:
        """Without `own_file`, as for an example, saving asks for a new name."""

        def fail(error: BaseException) -> None:
            self.failed.emit(f"{path.name} was not opened. {error}")

        self._tasks.start(
            "open",
            functools.partial(read_document, path, own_file=own_file),
            functools.partial(self.adopt, then=then),
            fail,
        )

    def open_any(self, path: Path) -> None:
        """A study, a saved run, or a table for the first field that takes one."""
        if path.is_dir() or path.name == CHECKPOINT_FILE:
            self._panel.workspace.open_run(path if path.is_dir() else path.parent)
        elif path.suffix.lower() == ".toml":
            self.open(path)
        else:
            self._route_table(path)

    def _route_table(self, path: Path) -> None:
        """A table of inputs goes to a model, whichever estimator is in view."""
        editor = self._panel.page.form.table_editor() if self._panel.page else None
        if isinstance(editor, InputsEditor) or MODEL not in registry.current().names("estimator"):
            self._open_table(path, False)
            return

        def look() -> bool:
            with contextlib.suppress(InputError, OSError):  # The field's own reader will say so.
                return holds_inputs(path, or_data=isinstance(editor, DataEditor))
            return False

        done = functools.partial(self._open_table, path)
        if editor is not None:  # Run waits for what a field is reading.
            editor.source.start(f"Reading {path.name}…", look, done)
        else:
            self._tasks.start("open", look, done, lambda error: self.failed.emit(str(error)))

    def _open_table(self, path: Path, is_of_inputs: bool) -> None:
        if is_of_inputs:
            self._panel.switch_to(MODEL)
        if (editor := self._panel.page.form.table_editor() if self._panel.page else None) is not None:
            editor.source.open(path)
        else:
            self.failed.emit(f"{path.name} is not a study (.toml), and this estimator takes no table.")

    def choose_file(self) -> None:
        if path := dialogs.file_to_open(self._panel, "Open a study or a table", dialogs.ANYTHING):
            self.open_any(path)

    def choose_run(self) -> None:
        if folder := dialogs.folder_to_fill(self._panel, "Choose the folder of a saved run"):
            self._panel.workspace.open_run(folder)

    def save_in_view(self, *, ask_name: bool = False) -> None:
        if (page := self._panel.page_as_typed()) is not None:
            self.save(page.model, ask_name=ask_name)

    def new(self) -> None:
        if (page := self._panel.page) is not None:
            self._tasks.start(
                "open",
                functools.partial(blank_document, page.estimator.name),
                self.adopt,
                lambda error: self.failed.emit(str(error)),
            )

    def adopt(self, document: Document, then: Callable[[], object] = bool) -> None:
        self._panel.page_as_typed()
        replaced = self._panel.workspace.studies.get(document.study["estimator"])
        self.ask_to_save([replaced] if replaced else [], functools.partial(self.show, document, then))

    def show(self, document: Document, then: Callable[[], object] = bool) -> None:
        self._panel.put(document)
        self._panel.switch_to(document.study["estimator"])
        if document.path is not None:
            _remember(document.path)
        self.opened.emit(document)
        then()

    def save(self, study: OpenStudy, *, ask_name: bool = False, then: Callable[[], object] = bool) -> None:
        """`then` is called once it is safely on disk."""
        path = study.path
        if path is None or ask_name:
            name = path.name if path else f"{file_stem(study.name)}.toml"
            if (path := dialogs.file_to_save(self._panel, "Save the study", name, dialogs.STUDIES)) is None:
                return
        values, revision = study.document().study, study.revision

        def done(worked: bool) -> None:
            if worked:
                study.path, study.saved_revision = path, revision
                _remember(path)
                self.saved.emit()
                then()

        self._exporter.write(path, functools.partial(write_study, path, values), done)

    def ask_to_save(self, studies: list[OpenStudy], then: Callable[[], object]) -> None:
        """Offer to save each study that has unsaved edits, and go on unless the user cancels."""
        unsaved = [study for study in studies if study.modified]
        if not unsaved:
            then()
            return
        study, go_on = unsaved[0], functools.partial(self.ask_to_save, unsaved[1:], then)
        answer = dialogs.ask(self._panel, f"Save the changes to “{study.name}”?", "Save", "Discard")
        if answer == "Save":
            self.save(study, then=go_on)
        elif answer == "Discard":
            go_on()

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_studies():
            menu.addAction(menu_text(str(path)), functools.partial(self.open, path))
        if menu.isEmpty():
            menu.addAction("No recent studies").setEnabled(False)

    def fill_examples(self, menu: QMenu, play: Callable[[Path], object]) -> None:
        if not menu.isEmpty():
            return
        tasks, found = gallery.entries()
        for task in tasks:
            if own := [(e.title, e.path) for e in found if e.path and e.estimator == task.estimator]:
                group = menu.addMenu(menu_text(task.title))
                for title, path in own:
                    group.addAction(menu_text(title), functools.partial(play, path))


def recent_studies() -> list[Path]:
    return [Path(name) for name in str(dialogs.settings().value("recent", "")).split("\n") if name]


def _remember(path: Path) -> None:
    names = dict.fromkeys(map(str, [path.resolve(), *recent_studies()]))
    dialogs.settings().setValue("recent", "\n".join(list(names)[:MOST_RECENT]))
