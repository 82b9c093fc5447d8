"""The Compare view: crosses settings of the study in the form, and repeats each."""

import functools
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QLineEdit, QWidget

from mcstudio.comparison import Comparison, compare, labels
from mcstudio.comparison.plan import DEFAULT_REPEATS, MAX_REPEATS, Settings
from mcstudio.comparison.result import Picture
from mcstudio.core.answers import typeset
from mcstudio.core.errors import InputError
from mcstudio.core.formatting import MISSING
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.page import StudyPage
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.views.many_runs import ManyRunsView
from mcstudio.gui.widgets.basic import (
    Choice,
    Counter,
    Line,
    column,
    discard,
    link,
    row,
    tooltip,
)
from mcstudio.gui.widgets.fitted_table import FittedTable
from mcstudio.gui.widgets.tables import Content
from mcstudio.plugin_host import registry
from mcstudio.study.fields import fields_of
from mcstudio.study.keys import typed_values
from mcstudio.study.settings import text_of
from mcstudio.what_if.offers import numbers_in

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
            elif field.editor.kind == "inputs" and isinstance(
                inputs := page.model.values.get(section, {}).get(field.name), dict
            ):
                offers |= {
                    f"{section}.{field.name}.{name}": [text]
                    for name, text in inputs.items()
                    if isinstance(text, str)
                }
    for number in numbers_in(page.model.values):
        if number.value is not None and number.key.startswith("parameters."):
            offers.setdefault(number.key, [number.value])
    return {**offers, "stop.samples": [1000, 10_000, 100_000]}


def _values(text: str) -> list[Any]:
    try:
        return typed_values(text)
    except InputError:  # A range that is half typed.
        return [text]


class _Varied(QWidget):
    def __init__(
        self,
        view: "CompareView",
        study: Mapping[str, Any],
        offers: dict[str, list[Any]],
        key: str,
        values: list[Any],
    ) -> None:
        super().__init__()
        self.key, self.values = (
            Choice("What to vary"),
            QLineEdit(placeholderText="values, separated by commas"),
        )
        self.values.setAccessibleName("Values")
        self.key.setMinimumContentsLength(14)
        for name in dict.fromkeys([*offers, key]):
            self.key.add(labels.heading(study, name), name, name)
        self.key.choose(key)
        self._fill(values)
        self.key.activated.connect(lambda: self._fill(offers.get(self.key.currentData(), [])))
        self.key.activated.connect(lambda: view.note_edit())
        self.values.textEdited.connect(lambda: view.note_edit())
        self.values.textEdited.connect(lambda text: self.values.setToolTip(tooltip(text)))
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
        self.values.setToolTip(tooltip(self.values.text()))


class CompareView(ManyRunsView[Comparison]):
    def __init__(self, panel: StudyPanel, exporter: Exporter) -> None:
        table = FittedTable("Comparison", {0: 130}, folds=True)
        super().__init__("Compare", PLACEHOLDER, table, panel, exporter)
        self._mark = table.mark
        self.varied: list[_Varied] = []
        self._followed: StudyPage | None = None
        self.repeats = Counter("Repeats", 2, MAX_REPEATS, DEFAULT_REPEATS)
        self.repeats.valueChanged.connect(lambda: self.note_edit())
        self._rows = column(spacing=3)
        tools = row(
            self.start_button,
            self.stop_button,
            Line("Repeats"),
            self.repeats,
            link("Vary more", self._add_next),
        )
        tools.addStretch()
        tools.addWidget(self.progress)
        tools.addWidget(self.export_button)
        self.lay_out(self._rows, tools, (1, 1))

    def asked(self, page: StudyPage) -> object:
        return page.model.settings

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
        self.varied.append(
            _Varied(
                self, {**page.model.values, "estimator": page.model.estimator}, _offers(page), key, values
            )
        )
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
        return {line.key.currentData(): _values(line.values.text()) for line in self.varied}

    def note_edit(self) -> None:
        """What is varied is saved with the study."""
        if (page := self._panel.page) is not None:
            settings = {"vary": self._vary(), "repeats": self.repeats.value()}
            page.model.values["compare"] = {**page.model.values.get("compare", {}), **settings}
            page.note_edit(changes_problem=False)

    def start(self) -> None:
        self.follow_study()
        self.repeats.interpretText()
        if (page := self._panel.page_as_typed()) is not None:
            self.run(page, compare, page.study(), self._vary(), self.repeats.value())

    def draw(self, result: Comparison, name: str) -> None:
        picture, running = result.about(name), result.status == "running"
        # A test that is made again at every look would sooner or later find something.
        self.summary.say("Comparing…" if running else picture.finding or "Stopped.")
        self.table.present(_content(picture))
        self._mark(dict(enumerate(picture.colours)))
        self.caption.say(f"{result.summary}; {picture.table.caption}.")

    def export(self) -> None:
        if self.result is not None and (folder := self._exporter.results_folder("comparison")):
            self._exporter.write(folder, functools.partial(self.result.export, folder))


def _content(picture: Picture) -> Content:
    """The first column names the setting, and each other starts with a number."""
    table = picture.table

    def cell(row: int, column: int) -> str:
        return str(table.rows[row][column])

    def key(row: int, column: int) -> Any:
        return (
            row
            if column == 0
            else None
            if cell(row, column) == MISSING
            else float(cell(row, column).split()[0])
        )

    def shown(row: int, column: int) -> str:
        return " ".join(map(typeset, cell(row, column).split())) if column else cell(row, column)

    numeric, flagged = range(1, len(table.columns)), frozenset(picture.undercovering)
    return Content(
        table.columns, len(table.rows), cell, flagged=flagged, numeric=numeric, key=key, shown=shown
    )
