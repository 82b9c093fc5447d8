"""The window's left side: the estimator picker over one page for each estimator that has been used."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QLineEdit, QScrollArea, QWidget

from mcstudio import registry
from mcstudio.engine.workers import MAX_WORKERS, core_count
from mcstudio.gui.documents import Document, blank_document
from mcstudio.gui.forms.form import LABEL_WIDTH
from mcstudio.gui.page import StudyPage
from mcstudio.gui.widgets import (
    STRETCH,
    Choice,
    Counter,
    Line,
    chain_tab_order,
    column,
    discard,
    row,
    tooltip,
)

LEAST_WIDTH = 372


class StudyPanel(QWidget):
    #: Another page is in view, or the same estimator's page was replaced.
    switched = Signal()
    edited = Signal()
    checked = Signal(object)
    complained = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.pages: dict[str, StudyPage] = {}
        self.page: StudyPage | None = None
        self.picker = Choice("Estimator")
        self.picker.activated.connect(lambda: self.switch_to(self.picker.currentData()))
        self.workers = Counter("Workers", 1, MAX_WORKERS, core_count())
        self.cluster = QLineEdit(placeholderText="none: use threads")
        self.cluster.setAccessibleName("Cluster")
        self.cluster.setToolTip(tooltip('The address of a Dask scheduler, or "local" for worker processes.'))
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

    def _list_estimators(self) -> None:
        self.picker.clear()
        plugins = registry.current()
        for name in plugins.names("estimator"):
            estimator = plugins.estimator(name)
            self.picker.add(f"{estimator.title} ({name})", name, estimator.description)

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
        self.page = self.pages[estimator]
        self.picker.choose(estimator)
        for page in self.pages.values():
            page.setVisible(page is self.page)
        self.scroll_area.verticalScrollBar().setValue(0)
        chain_tab_order(self)
        self.switched.emit()

    def put(self, document: Document) -> None:
        """Give a study the place of its estimator's page."""
        page = StudyPage(document)
        page.hide()
        page.edited.connect(self.edited)
        page.checked.connect(self.checked)
        if old := self.pages.get(page.estimator.name):
            discard(old)
        self.pages[page.estimator.name] = page
        self._stack.addWidget(page)

    def follow_plugins(self) -> None:
        """Rebuild each page on the plugins as they now are. One whose plugin has gone keeps its text."""
        self._list_estimators()
        available = registry.current().names("estimator")
        for name, page in list(self.pages.items()):
            if name in available:
                try:
                    self.put(page.document())
                except Exception as error:
                    self.complained.emit(f"The form of the estimator {name} could not be rebuilt. {error}")
            else:
                self.picker.add(f"{name} (plugin missing)", name)
        if self.page is not None:
            self.picker.choose(self.page.estimator.name)
            self.switch_to(self.page.estimator.name)
        elif available:
            self.switch_to(available[0])

    def page_as_typed(self) -> StudyPage | None:
        """The page in view, once a cell or counter that is still being edited has handed over its text."""
        if (focused := QApplication.focusWidget()) is not None and self.isAncestorOf(focused):
            focused.clearFocus()
            focused.setFocus()
        return self.page

    def point_at(self, error: BaseException) -> None:
        if self.page is not None:
            place = self.page.mark(error)
            self.scroll_area.ensureWidgetVisible(place, 0, 30)
