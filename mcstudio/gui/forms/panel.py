"""The window's left side: the estimator picker over one page for each estimator that has been used."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QEvent, Qt, QTimer, Signal, Slot
from PySide6.QtGui import QStatusTipEvent
from PySide6.QtWidgets import QApplication, QInputDialog, QScrollArea, QWidget

from mcstudio.api.estimator import Estimator
from mcstudio.engine.workers import MAX_WORKERS, core_count
from mcstudio.gui import theme
from mcstudio.gui.forms.base import Row
from mcstudio.gui.forms.dragging import NumberDragger
from mcstudio.gui.forms.entry import Entry
from mcstudio.gui.forms.fold import Fold, unfold
from mcstudio.gui.forms.foot import Foot
from mcstudio.gui.forms.form import LABEL_WIDTH
from mcstudio.gui.forms.page import StudyPage
from mcstudio.gui.forms.sources import TableSource
from mcstudio.gui.forms.undoing import Undoing
from mcstudio.gui.widgets.basic import STRETCH, Choice, Counter, Line, column, discard, row
from mcstudio.plugin_host import registry
from mcstudio.workspace.documents import Document, OpenStudy, starter_document
from mcstudio.workspace.workspace import Workspace

#: A part that has just been opened or built has its place only once the form has been laid out again.
LAYOUT_MILLISECONDS = 50


def estimators_by_title() -> list[type[Estimator[Any, Any, Any]]]:
    plugins = registry.current()
    return sorted(map(plugins.estimator, plugins.names("estimator")), key=lambda found: found.title.lower())


class StudyPanel(QWidget):
    #: Another page is in view, or the same estimator's page was replaced.
    switched = Signal()
    edited = Signal()
    #: Undo, Redo or Esc has brought back an earlier state of the form.
    restored = Signal()
    checked = Signal(object)
    complained = Signal(str)
    #: A field wants the window's full width, or to give it back.
    room_wanted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.pages: dict[str, StudyPage] = {}
        self.page: StudyPage | None = None
        self._undoing = Undoing(self)
        self.undo, self.redo = self._undoing.undo, self._undoing.redo
        self.undo.triggered.connect(lambda: self._travel(back=True))
        self.redo.triggered.connect(lambda: self._travel(back=False))
        self.dragger = NumberDragger(self)
        self.dragger.began.connect(self._begin_drag)
        self.dragger.cancelled.connect(self._cancel_drag)
        self.dragger.ended.connect(self._undoing.end_drag)
        self.picker = Choice("Estimator")
        self.picker.activated.connect(lambda: self.switch_to(self.picker.currentData()))
        self.workers = Counter("Workers", 1, MAX_WORKERS, core_count())
        self.workers.setStatusTip("How many threads or processes share a run. It never changes the result.")
        self.cluster = Entry("Cluster", "none: use threads")
        self.cluster.setStatusTip('The address of a Dask scheduler, or "local" for worker processes.')
        self.workers.valueChanged.connect(lambda: self._take_options())
        self.cluster.textChanged.connect(lambda: self._take_options())
        self._labels, computing = (Line("Workers"), Line("Cluster")), QWidget()
        column(*map(row, self._labels, (self.workers, self.cluster)), on=computing, spacing=4)
        self.computing = Fold("Computing")
        self.computing.add(computing)
        self._stack = column()
        content = self._content = QWidget()
        content.setObjectName("panel")
        column(self._stack, self.computing, STRETCH, on=content, margins=(12, 0, 10, 10), spacing=2)
        self.scroll_area = QScrollArea(widgetResizable=True)
        self.scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroll_area.setWidget(content)
        label = Line("&Estimator", "heading")
        label.setBuddy(self.picker)
        top = row(label, self.picker, margins=(12, 10, 10, 0))
        top.setStretch(1, 1)
        self.foot = Foot(self)
        self.foot.wanted.connect(lambda line: self._bring_up(line.at_fault(), focus=True))
        column(top, self.scroll_area, self.foot.reserved, on=self, spacing=4)
        self.setObjectName("panel")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        theme.follow(self, self._restyle)
        self._list_estimators()
        self._summarise()
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        application.focusChanged.connect(self._follow_focus)
        for signal in (self.switched, self.edited):
            signal.connect(self._offer_undo)

    def _restyle(self) -> None:
        for label in self._labels:
            label.setFixedWidth(theme.scaled(LABEL_WIDTH))
        self.setStyleSheet(
            f"#foot {{ background: {theme.colour('panel')}; border-top: 1px solid {theme.colour('line')}; }}"
            f'#notices, [faulty="true"] {{ background: {theme.colour("error_tint")}; }}'
        )

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QStatusTipEvent):  # Qt sends one as the pointer enters or leaves a field.
            self._explain(event.tip())
            return True
        return super().event(event)

    @Slot(QWidget, QWidget)
    def _follow_focus(self, _: QWidget | None, focused: QWidget | None) -> None:
        if focused is not None and self.page is not None and self.page.isAncestorOf(focused):
            focused.installEventFilter(self._undoing)
        self._explain()

    def _explain(self, hovered: str = "") -> None:
        """Help for what is under the pointer, or else for what has the focus, or else for the study."""
        help, widget = hovered, QApplication.focusWidget()
        while not help and widget is not None and self.isAncestorOf(widget):
            help, widget = widget.statusTip(), widget.parentWidget()
        self.foot.explain(help or (self.page.description if self.page else ""))

    def _show_notices(self) -> None:
        self.foot.present(self.page.notices if self.page else [])

    def _offer_undo(self) -> None:
        self.undo.setEnabled(self.page is not None and self.page.history.can_undo)
        self.redo.setEnabled(self.page is not None and self.page.history.can_redo)

    def _travel(self, *, back: bool) -> None:
        focused = self.isAncestorOf(QApplication.focusWidget() or self.window())
        if (page := self.page_as_typed()) is not None and (part := page.travel(back=back)) is not None:
            self._bring_up(part, focus=focused)
        self.restored.emit()

    def _begin_drag(self) -> None:
        self._undoing.begin_drag()
        if self.page is not None:
            self.page.begin_drag()

    def _cancel_drag(self) -> None:
        if self.page is not None:
            self.page.cancel_drag()
            self.restored.emit()

    def _bring_up(self, part: QWidget, *, focus: bool = False) -> None:
        unfold(part)
        if isinstance(part, Row) and part.fault:
            part.editor.reveal()
        if focus and not part.isAncestorOf(QApplication.focusWidget() or self):
            (part.editor if isinstance(part, Row) else part).setFocus()

        def scroll() -> None:
            covered = self.foot.height() - self.foot.reserved.height()
            self.scroll_area.ensureWidgetVisible(part, 0, covered + theme.scaled(40))

        QTimer.singleShot(LAYOUT_MILLISECONDS, part, scroll)

    def _summarise(self) -> None:
        count, cluster = self.workers.value(), self.cluster.text().strip()
        self.computing.summarise(
            f"{count} worker{'s' * (count != 1)}" + f" · cluster {cluster}" * bool(cluster)
        )

    def _take_options(self) -> None:
        workers, cluster = self.workers.value(), self.cluster.text().strip()
        self.workspace.options = replace(self.workspace.options, workers=workers, cluster=cluster)
        self._summarise()

    def _list_estimators(self) -> None:
        self.picker.clear()
        for estimator in estimators_by_title():
            self.picker.add(estimator.title, estimator.name, estimator.description)

    def switch_to(self, estimator: str) -> None:
        if estimator not in self.pages:
            try:
                self.put(starter_document(estimator))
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
        self._show_notices()
        self._explain()
        self.workspace.switch_to(self.page.model)
        self.switched.emit()

    def put(self, document: Document) -> None:
        """Give a study the place of its estimator's page."""
        page = StudyPage(OpenStudy(document), self._undoing.gesture, self._content, blank=document.blank)
        page.edited.connect(self.edited)
        page.checked.connect(self.checked)
        page.room_wanted.connect(self.room_wanted)
        page.noticed.connect(self._show_notices)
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
            self._show_notices()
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
        """Mark the field of an error and scroll to it. Returns the words used for it."""
        if self.page is None or (notice := self.page.mark(error)) is None:
            return str(error)
        if notice.row is None:
            return notice.message
        self._bring_up(notice.row.at_fault())
        message = notice.message or str(error).partition("\n")[0]
        return f"Check “{notice.place}” in the form. {message}"
