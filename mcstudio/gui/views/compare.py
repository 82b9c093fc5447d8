"""The Compare view: crosses settings of the study in the form, and repeats each."""

import functools
import threading
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QWidget

from mcstudio.comparison import Comparison, compare, split_values
from mcstudio.comparison.plan import DEFAULT_REPEATS, MAX_REPEATS, Settings
from mcstudio.core.errors import InputError
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.page import StudyPage
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.views.results import STALE
from mcstudio.gui.views.task_view import TaskView
from mcstudio.gui.widgets.basic import (
    Choice,
    Counter,
    Line,
    Text,
    column,
    discard,
    link,
    row,
    stacked,
)
from mcstudio.gui.widgets.tables import Content
from mcstudio.plugin_host import registry
from mcstudio.study.fields import fields_of
from mcstudio.study.settings import parse_value, text_of

PLACEHOLDER = (
    "Choose what to vary in the study on the left.\n"
    "Each combination is repeated, to measure its bias, spread, coverage and time."
)


def _offers(page: StudyPage) -> dict[str, list[Any]]:
    """The keys worth varying, each with values to start from."""
    plugins, kinds = registry.current(), page.kinds_in_use()
    offers: dict[str, list[Any]] = {
        f"samplers.{kind}": [*plugins.names(kind)] for kind in kinds[1:] + kinds[:1]
    }
    forms = {
        f"sampler_parameters.{kind}": picker.sampler for kind, picker in page.pickers.items() if kind in kinds
    }
    for section, owner in {"parameters": page.estimator, **forms}.items():
        for field in fields_of(owner.Parameters) if owner else ():
            if field.editor is None or field.editor.kind in ("formula", "distribution", "column"):
                switch = [False, True] if bool in field.types else []
                offers[f"{section}.{field.name}"] = field.options or switch
    return {**offers, "stop.samples": [1000, 10_000, 100_000]}


class _Varied(QWidget):
    def __init__(
        self, view: "CompareView", offers: dict[str, list[Any]], key: str, values: list[Any]
    ) -> None:
        super().__init__()
        self.key, self.values = (
            Choice("What to vary"),
            QLineEdit(placeholderText="values, separated by commas"),
        )
        self.values.setAccessibleName("Values")
        self.key.setMinimumContentsLength(20)
        for name in offers:
            self.key.add(name, name)
        self.key.choose(key)
        self._fill(values)
        self.key.activated.connect(lambda: self._fill(offers.get(self.key.currentData(), [])))
        self.key.activated.connect(lambda: view.note_edit())
        self.values.textEdited.connect(lambda: view.note_edit())
        self.values.returnPressed.connect(view.start)
        row(
            Line("Vary"),
            self.key,
            self.values,
            link("×", lambda: view.remove(self), "Do not vary this"),
            on=self,
        )

    def _fill(self, values: list[Any]) -> None:
        self.values.setText(", ".join(map(text_of, values)))
        self.values.setCursorPosition(0)


class CompareView(TaskView[Comparison]):
    def __init__(self, panel: StudyPanel, exporter: Exporter) -> None:
        super().__init__("Compare", PLACEHOLDER)
        self._panel, self._exporter = panel, exporter
        self.varied: list[_Varied] = []
        self._followed: StudyPage | None = None
        self.repeats = Counter("Repeats", 2, MAX_REPEATS, DEFAULT_REPEATS)
        self.repeats.valueChanged.connect(lambda: self.note_edit())
        #: The page that was compared, and its revision then.
        self._source: tuple[StudyPage, int] | None = None
        self.stale = Text(style="caution")
        panel.switched.connect(self._show_staleness)
        panel.edited.connect(self._show_staleness)
        self._rows = column(spacing=3)
        tools = row(
            self.start_button,
            self.stop_button,
            Line("Repeats"),
            self.repeats,
            link("Vary more", self._add_next),
        )
        tools.addWidget(self.summary, 1)
        tools.addStretch()
        tools.addWidget(self.progress)
        tools.addWidget(self.export_button)
        split = stacked(self.plots, self.table, (1, 1))
        column(self._rows, tools, self.stale, split, self.remarks, on=self).setStretch(3, 1)

    def _show_staleness(self) -> None:
        page = self._panel.page
        self.stale.say(STALE if page and self._source not in (None, (page, page.model.revision)) else "")

    def showEvent(self, event: object) -> None:
        self.follow_study()

    def follow_study(self) -> None:
        page = self._panel.page
        if page is None or page is self._followed or not self.isVisible():
            return
        self._followed = page
        while self.varied:
            discard(self.varied.pop())
        try:
            settings = Settings.parse(page.model.values.get("compare", {}))
        except InputError as error:
            settings = Settings.parse({})
            self.complained.emit(str(error.within("compare")))
        with QSignalBlocker(self.repeats):
            self.repeats.setValue(settings.repeats)
        for key, values in (settings.vary or dict([next(iter(_offers(page).items()))])).items():
            self._add(page, key, values)

    def _add(self, page: StudyPage, key: str, values: list[Any]) -> None:
        self.varied.append(_Varied(self, _offers(page), key, values))
        self._rows.addWidget(self.varied[-1])

    def _add_next(self) -> None:
        if (page := self._panel.page) is not None:
            free = [(key, values) for key, values in _offers(page).items() if key not in self._vary()]
            for key, values in free[:1]:
                self._add(page, key, values)
            self.note_edit()

    def remove(self, line: _Varied) -> None:
        self.varied.remove(line)
        discard(line)
        self.note_edit()

    def _vary(self) -> dict[str, list[Any]]:
        return {
            line.key.currentData(): [*map(parse_value, split_values(line.values.text()))]
            for line in self.varied
        }

    def note_edit(self) -> None:
        """What is varied is saved with the study."""
        if (page := self._panel.page) is not None:
            settings = {"vary": self._vary(), "repeats": self.repeats.value()}
            page.model.values["compare"] = {**page.model.values.get("compare", {}), **settings}
            page.note_edit(changes_problem=False)

    def start(self) -> None:
        self.follow_study()
        self.repeats.interpretText()
        if (page := self._panel.page_as_typed()) is None:
            return
        self._source = page, page.model.revision
        self._show_staleness()
        options = self._panel.workspace.options
        arguments = page.study(), self._vary(), self.repeats.value()
        run = functools.partial(
            compare, *arguments, workers=options.workers, cluster=options.cluster, folder=page.model.folder
        )

        def work(progress: Callable[[Any], None], cancelled: threading.Event) -> Comparison:
            return _worked_out(run(progress=lambda now: progress(_worked_out(now)), cancelled=cancelled))

        self.launch(work)

    def show_progress(self, progress: Comparison) -> None:
        self.summary.say(progress.summary)
        self.progress.setValue(round(1000 * progress.progress))
        self.table.present(Content.of_table(progress.display_table))
        self.plots.present(progress.plots, moving=progress.status == "running")
        self.remarks.present(progress.warnings, [progress.display_table.caption])

    def show_result(self, result: Comparison) -> None:
        self.show_progress(result)

    def export(self) -> None:
        if self.result is not None and (folder := self._exporter.results_folder("comparison")):
            self._exporter.write(folder, functools.partial(self.result.export, folder))


def _worked_out(comparison: Comparison) -> Comparison:
    """Fills its cached tables and plots, so that the window's thread need not."""
    _ = comparison.display_table, comparison.plots, comparison.warnings
    return comparison
