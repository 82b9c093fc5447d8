"""Opening and saving studies: files, examples, the recent list, and the question before edits are lost."""

import functools
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QMenu

from mcstudio.gui import dialogs
from mcstudio.gui.exporting import Exporter, file_name
from mcstudio.gui.forms.page import StudyPage
from mcstudio.gui.forms.panel import StudyPanel, estimators_by_title
from mcstudio.gui.tasks import Tasks
from mcstudio.gui.widgets.basic import menu_text
from mcstudio.study import examples
from mcstudio.study.files import read_study, write_study
from mcstudio.workspace.documents import Document, blank_document, read_document

MOST_RECENT = 10


class Library(QObject):
    opened = Signal(object)
    saved = Signal()
    failed = Signal(str)

    def __init__(self, panel: StudyPanel, exporter: Exporter) -> None:
        super().__init__(panel)
        self._panel, self._exporter = panel, exporter
        self._tasks = Tasks(self)

    def open(self, path: Path, *, own_file: bool = True, then: Callable[[], object] = bool) -> None:
        """Without `own_file`, as for an example, saving asks for a new name."""

        adopt = functools.partial(self._adopt, then=then)

        def fail(error: BaseException) -> None:
            self.failed.emit(f"{path.name} was not opened. {error}")

        self._tasks.start("open", functools.partial(read_document, path, own_file=own_file), adopt, fail)

    def new(self) -> None:
        if (page := self._panel.page) is not None:
            self._tasks.start(
                "open",
                functools.partial(blank_document, page.estimator.name),
                self._adopt,
                lambda error: self.failed.emit(str(error)),
            )

    def _adopt(self, document: Document, then: Callable[[], object] = bool) -> None:
        self._panel.page_as_typed()
        replaced = self._panel.pages.get(document.study["estimator"])
        self.settle([replaced] if replaced else [], functools.partial(self.show, document, then))

    def show(self, document: Document, then: Callable[[], object] = bool) -> None:
        self._panel.put(document)
        self._panel.switch_to(document.study["estimator"])
        if document.path is not None:
            _remember(document.path)
        self.opened.emit(document)
        then()

    def save(self, page: StudyPage, *, ask_name: bool = False, then: Callable[[], object] = bool) -> None:
        """`then` is called once it is safely on disk."""
        path = page.path
        if path is None or ask_name:
            name = path.name if path else f"{file_name(page.name)}.toml"
            if (path := dialogs.file_to_save(self._panel, "Save the study", name, dialogs.STUDIES)) is None:
                return
        study, revision = page.study(), page.revision

        def done(worked: bool) -> None:
            if worked:
                page.path = path
                page.mark_saved(revision)
                _remember(path)
                self.saved.emit()
                then()

        self._exporter.write(path, functools.partial(write_study, path, study), done)

    def settle(self, pages: list[StudyPage], then: Callable[[], object]) -> None:
        """Offer to save each page that has unsaved edits, and go on unless the user cancels."""
        unsaved = [page for page in pages if page.modified]
        if not unsaved:
            then()
            return
        page, go_on = unsaved[0], functools.partial(self.settle, unsaved[1:], then)
        answer = dialogs.ask(self._panel, f"Save the changes to “{page.name}”?", "Save", "Discard")
        if answer == "Save":
            self.save(page, then=go_on)
        elif answer == "Discard":
            go_on()

    def fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        for name in _recent():
            menu.addAction(menu_text(name), functools.partial(self.open, Path(name)))
        if menu.isEmpty():
            menu.addAction("No recent studies").setEnabled(False)

    def fill_examples(self, menu: QMenu, then: Callable[[], object]) -> None:
        if not menu.isEmpty():
            return
        studies = {path: read_study(path) for path in examples.paths().values()}
        for estimator in estimators_by_title():
            if own := [path for path, study in studies.items() if study["estimator"] == estimator.name]:
                group = menu.addMenu(menu_text(estimator.title))
                for path in own:
                    opening = functools.partial(self.open, path, own_file=False, then=then)
                    group.addAction(menu_text(studies[path]["title"]), opening)


def _recent() -> list[str]:
    return [name for name in str(dialogs.settings().value("recent", "")).split("\n") if name]


def _remember(path: Path) -> None:
    names = dict.fromkeys([str(path.resolve()), *_recent()])
    dialogs.settings().setValue("recent", "\n".join(list(names)[:MOST_RECENT]))
