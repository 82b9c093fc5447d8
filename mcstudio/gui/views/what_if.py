"""The What-if view: runs the study in the form over a range of one number, or in each of its scenarios."""

import functools
from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QGridLayout, QLineEdit

from mcstudio.comparison import labels
from mcstudio.core.answers import typeset
from mcstudio.core.errors import InputError
from mcstudio.core.report import Table
from mcstudio.formula.distributions.calls import quantity
from mcstudio.gui import theme
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.page import REST_MILLISECONDS, StudyPage
from mcstudio.gui.forms.panel import StudyPanel
from mcstudio.gui.tasks import ignore
from mcstudio.gui.views.many_runs import ManyRunsView
from mcstudio.gui.views.scenarios import ScenarioRow
from mcstudio.gui.widgets.basic import STRETCH, Choice, Counter, Line, button, row
from mcstudio.gui.widgets.fitted_table import FittedTable
from mcstudio.gui.widgets.tables import Content
from mcstudio.study.keys import DEFAULT_COUNT, MOST_VALUES, unit_at
from mcstudio.study.settings import text_of
from mcstudio.what_if.offers import Number, numbers_in, valid_ends
from mcstudio.what_if.result import Sweep
from mcstudio.what_if.running import sweep

PLACEHOLDER = (
    "Choose a number of the study on the left and press Sweep, to plot the result against it.\n"
    "Or keep the form's settings as scenarios, and overlay them."
)


class WhatIfView(ManyRunsView[Sweep]):
    def __init__(self, panel: StudyPanel, exporter: Exporter) -> None:
        table = FittedTable("What-if", {0: 110})
        super().__init__("Sweep", PLACEHOLDER, table, panel, exporter)
        self._mark = table.mark
        self._numbers: dict[str, Number] = {}
        #: The page and the number that the range was filled in for.
        self._filled: tuple[object, ...] = ()
        self._of_scenarios = False
        self.key, self.unit = Choice("What to vary"), Line()
        self.first, self.last = QLineEdit(), QLineEdit()
        self.count = Counter("Number of values", 2, MOST_VALUES, DEFAULT_COUNT)
        self.scenarios = ScenarioRow(panel)
        self.overlay_button = button("Run all", self.start_scenarios)
        self.export_button.setText("Export…")
        self._following = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._connect()
        varied = row(
            self.key,
            Line("from"),
            self.first,
            Line("to"),
            self.last,
            self.unit,
            Line("in"),
            self.count,
            Line("runs"),
        )
        varied.setStretch(0, 1)
        settings = QGridLayout()
        settings.addWidget(Line("Vary"), 0, 0)
        settings.addLayout(varied, 0, 1)
        settings.addWidget(self.start_button, 0, 2)
        settings.addWidget(self.stop_button, 0, 3)
        for place, each in enumerate(
            (Line("Scenarios"), self.scenarios, self.overlay_button, self.export_button)
        ):
            settings.addWidget(each, 1, place)
        settings.setColumnStretch(1, 1)
        self.lay_out(settings, row(STRETCH, self.progress), (7, 3))

    def _connect(self) -> None:
        self.key.activated.connect(lambda: self._fill_range())
        self.count.valueChanged.connect(lambda: self.show_staleness())
        for end, name in ((self.first, "From"), (self.last, "To")):
            end.setAccessibleName(name)
            end.textChanged.connect(lambda: self.show_staleness())
            end.textEdited.connect(lambda: self._tasks.cancel("range"))
            end.returnPressed.connect(self.start)
        theme.follow(self, self._restyle)
        self.scenarios.complained.connect(self.complained)
        self._following.timeout.connect(self.follow_study)
        self._panel.edited.connect(self._following.start)
        self._panel.switched.connect(self.follow_study)

    def _restyle(self) -> None:
        for end in (self.first, self.last):
            end.setMaximumWidth(theme.scaled(88))

    def showEvent(self, event: object) -> None:
        self.follow_study()

    def follow_study(self) -> None:
        if (page := self._panel.page) is None or not self.isVisible():
            return
        study, chosen = page.model.values, self.key.currentData()
        self._numbers = {number.key: number for number in numbers_in(study)}
        self.key.clear()
        for key, number in self._numbers.items():
            self.key.add(labels.heading(study, key) + ", held fixed" * (number.value is None), key)
        self.key.setCurrentIndex(max(self.key.findData(chosen), 0) if page in self._filled else 0)
        number = self._numbers[self.key.currentData()]
        is_typed = self.first.isModified() or self.last.isModified()
        if self._filled[:2] != (page, number.key) or not (is_typed or self._filled[2] == number.value):
            self._fill_range()
        self.unit.setText(unit_at(study, number.key, page.model.folder))
        self.scenarios.follow_study()

    def _fill_range(self) -> None:
        if page := self._panel.page:
            number = self._numbers[self.key.currentData()]
            self._filled = page, number.key, number.value
            self._show_range(number.ends())
            self.unit.setText(unit_at(page.model.values, number.key, page.model.folder))
            work = functools.partial(valid_ends, page.study(), page.model.folder, number)
            self._tasks.start("range", work, self._show_range, ignore)

    def _show_range(self, ends: tuple[float, float]) -> None:
        for end, value in zip((self.first, self.last), ends, strict=True):
            end.setText(text_of(value))
            end.setCursorPosition(0)
        self.show_staleness()

    def asked(self, page: StudyPage) -> object:
        shared = [page.model.values.get(key) for key in ("stop", "seed")]
        if self._of_scenarios:
            return shared, page.model.scenarios
        return (
            shared,
            page.model.problem,
            self.key.currentData(),
            self.first.text(),
            self.last.text(),
            self.count.value(),
        )

    def _values(self) -> list[float]:
        ends = []
        for end in (self.first, self.last):
            if (found := quantity(end.text())) is None or found[1] not in ("", self.unit.text()):
                raise InputError(f"“{end.accessibleName()}” must be a number, such as 0.5 or 1e-3.")
            ends.append(found[0])
        return self._numbers[self.key.currentData()].values(ends[0], ends[1], self.count.value())

    def start(self) -> None:
        self._panel.when_ready(self._sweep)

    def _sweep(self) -> None:
        self.follow_study()
        self.count.interpretText()
        try:
            self._launch({self.key.currentData(): self._values()})
        except InputError as error:
            self.complained.emit(str(error))

    def start_scenarios(self) -> None:
        if self.scenarios.scenarios:
            self._panel.when_ready(lambda: self._launch({}))
        else:
            self.complained.emit(
                "There are no scenarios yet. Press Keep, change the form, and press Keep again."
            )

    def _launch(self, vary: Mapping[str, list[Any]]) -> None:
        if page := self._panel.page:
            self._tasks.cancel("range")
            self._of_scenarios = not vary
            self.plots.start_afresh()
            self.run(page, _sweep_in_words, page.study(), vary)

    def draw(self, result: Sweep, name: str) -> None:
        picture, is_running = result.about(name), result.status == "running"
        self.summary.say("Running…" if is_running else picture.finding or f"{result.status.capitalize()}.")
        self.table.present(_content(picture.table, len(result.axis.headings), picture.unreliable))
        self._mark(picture.colours)
        self.caption.say(
            f"{result.summary}. The ± is the simulation's own error, not the spread of the result."
        )

    def export(self) -> None:
        if self.result is not None and (folder := self._exporter.results_folder("what-if")):
            self._exporter.write(folder, functools.partial(self.result.export, folder, self._picked[0]))


def _sweep_in_words(study: Mapping[str, Any], vary: Mapping[str, list[Any]], **options: Any) -> Sweep:
    """Its refusals name no key."""
    try:
        return sweep(study, vary, **options)
    except InputError as error:
        message = error.message
        for key in vary:
            message = message.replace(key, labels.noun(study, key))
        raise InputError(message) from None


def _content(table: Table, keys: int, flagged: tuple[int, ...]) -> Content:
    """The first `keys` columns may hold the user's own words."""

    def cell(row: int, column: int) -> str:
        return str(table.rows[row][column])

    def key(row: int, column: int) -> Any:
        found = quantity(cell(row, column))
        return found[0] if found and not found[1] else cell(row, column)

    def shown(row: int, column: int) -> str:
        return cell(row, column) if isinstance(key(row, column), str) else typeset(cell(row, column))

    numeric = range(keys, len(table.columns))
    return Content(
        table.columns,
        len(table.rows),
        cell,
        flagged=frozenset(flagged),
        numeric=numeric,
        key=key,
        shown=shown,
    )
