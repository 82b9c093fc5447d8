"""The window's left side: the estimator picker over one page for each estimator that has been used."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QInputDialog, QLineEdit, QScrollArea, QWidget

from mcstudio.api.estimator import Estimator
from mcstudio.engine.workers import MAX_WORKERS, core_count
from mcstudio.gui.forms.form import LABEL_WIDTH
from mcstudio.gui.forms.page import StudyPage
from mcstudio.gui.forms.sources import TableSource
from mcstudio.gui.widgets.basic import STRETCH, Choice, Counter, Line, column, discard, row, tooltip
from mcstudio.plugin_host import registry
from mcstudio.workspace.documents import Document, OpenStudy, blank_document
from mcstudio.workspace.workspace import Workspace

LEAST_WIDTH = 372


def estimators_by_title() -> list[type[Estimator[Any, Any, Any]]]:
    plugins = registry.current()
    return sorted(map(plugins.estimator, plugins.names("estimator")), key=lambda found: found.title.lower())


class StudyPanel(QWidget):
    #: Another page is in view, or the same estimator's page was replaced.
    switched = Signal()
    edited = Signal()
    checked = Signal(object)
    complained = Signal(str)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.pages: dict[str, StudyPage] = {}
        self.page: StudyPage | None = None
        self.undo, self.redo = QAction("&Undo", self, enabled=False), QAction("&Redo", self, enabled=False)
        self.undo.setShortcuts(QKeySequence.StandardKey.Undo)
        self.redo.setShortcuts(QKeySequence.StandardKey.Redo)
        self.picker = Choice("Estimator")
        self.picker.activated.connect(lambda: self.switch_to(self.picker.currentData()))
        self.workers = Counter("Workers", 1, MAX_WORKERS, core_count())
        self.cluster = QLineEdit(placeholderText="none: use threads")
        self.cluster.setAccessibleName("Cluster")
        self.cluster.setToolTip(tooltip('The address of a Dask scheduler, or "local" for worker processes.'))
        self.workers.valueChanged.connect(lambda: self._take_options())
        self.cluster.textChanged.connect(lambda: self._take_options())
        computing = [
            row(Line(name), field) for name, field in (("Workers", self.workers), ("Cluster", self.cluster))
        ]
        for line in computing:
            line.itemAt(0).widget().setFixedWidth(LABEL_WIDTH)  # type: ignore[union-attr]
        self._stack = column()
        content = QWidget()
        content.setObjectName("panel")
        column(
            self._stack,
            Line("Computing", "section"),
            *computing,
            STRETCH,
            on=content,
            margins=(12, 0, 10, 10),
        )
        self.scroll_area = QScrollArea(widgetResizable=True)
        self.scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroll_area.setWidget(content)
        label = Line("&Estimator", "heading")
        label.setBuddy(self.picker)
        top = row(label, self.picker, margins=(12, 10, 10, 0))
        top.setStretch(1, 1)
        column(top, self.scroll_area, on=self)
        self.setObjectName("panel")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setMinimumWidth(LEAST_WIDTH)
        self._list_estimators()

    def _take_options(self) -> None:
        workers, cluster = self.workers.value(), self.cluster.text().strip()
        self.workspace.options = replace(self.workspace.options, workers=workers, cluster=cluster)

    def _list_estimators(self) -> None:
        self.picker.clear()
        for estimator in estimators_by_title():
            self.picker.add(f"{estimator.title} ({estimator.name})", estimator.name, estimator.description)

    def switch_to(self, estimator: str) -> None:
        if estimator not in self.pages:
            try:
                self.put(blank_document(estimator))
            except Exception as error:  # A plugin's parameters may defeat the form.
                self.complained.emit(f"The form of the estimator {estimator} could not be built. {error}")
                self.picker.setCurrentIndex(
                    self.picker.findData(self.page.estimator.name) if self.page else -1
                )
                return
        if self.pages[estimator] is self.page:
            return
        if self.page is not None and self.page.isAncestorOf(QApplication.focusWidget() or self):
            self.picker.setFocus()  # Or else it falls to whatever follows the page.
        self.page = self.pages[estimator]
        self.picker.choose(estimator)
        for page in self.pages.values():
            page.setVisible(page is self.page)
        self.scroll_area.verticalScrollBar().setValue(0)
        self.workspace.switch_to(self.page.model)
        self.switched.emit()

    def put(self, document: Document) -> None:
        """Give a study the place of its estimator's page."""
        page = StudyPage(OpenStudy(document))
        page.hide()
        page.edited.connect(self.edited)
        page.checked.connect(self.checked)
        if old := self.pages.get(page.estimator.name):
            discard(old)
        self.pages[page.estimator.name] = page
        self._stack.addWidget(page)

    def follow_plugins(self) -> None:
        """A page whose plugin has gone keeps its text."""
        self._list_estimators()
        available = registry.current().names("estimator")
        for name, page in self.pages.items():
            try:
                page.follow_plugins()
            except Exception as error:
                self.complained.emit(f"The form of the estimator {name} could not be rebuilt. {error}")
            if name not in available:
                self.picker.add(f"{name} (plugin missing)", name)
        if self.page is not None:
            self.picker.choose(self.page.estimator.name)
        elif available:
            self.switch_to(available[0])

    def page_as_typed(self) -> StudyPage | None:
        """The page in view, once a cell or counter that is still being edited has handed over its text."""
        if (focused := QApplication.focusWidget()) is not None and self.isAncestorOf(focused):
            focused.clearFocus()
            focused.setFocus()
        if self.page is not None:
            self.page.commit()
        return self.page

    def when_ready(self, command: Callable[[], object]) -> None:
        """Run a command on the page as typed, once any file that it is reading has come."""
        page = self.page_as_typed()
        sources = page.findChildren(TableSource) if page else []
        if source := next((each for each in sources if each.is_reading), None):
            source.waiting = lambda: self.when_ready(command) if self.page is page else None
        else:
            command()

    def keep_seed(self) -> None:
        if self.page is not None and self.workspace.result is not None:
            self.page.seed.set_value(self.workspace.result.report.seed)
            self.page.note_edit(changes_problem=False)

    def retitle(self) -> None:
        if (page := self.page) is not None:
            question, old = "The title, for reports and the list of runs:", page.model.values.get("title", "")
            title, accepted = QInputDialog.getText(self, "MC Studio", question, text=old)
            if accepted:
                page.retitle(title.strip())

    def point_at(self, error: BaseException) -> str:
        """Show an error beside its field and scroll to it. Returns the words used there."""
        if self.page is None:
            return str(error)
        label = self.page.mark(error)
        # It has its place only once the form has been laid out again.
        QTimer.singleShot(50, label, lambda: self.scroll_area.ensureWidgetVisible(label, 0, 90))
        return label.text()
