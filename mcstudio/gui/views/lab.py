"""The sampler lab's view."""

import functools
from collections.abc import Callable

from PySide6.QtWidgets import QHeaderView, QSplitter, QWidget

from mcstudio.api.samplers import KINDS
from mcstudio.files.exports import write_table
from mcstudio.gui import dialogs, theme
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.forms.samplers import SamplerPicker
from mcstudio.gui.forms.wording import in_words
from mcstudio.gui.views.task_view import TaskView
from mcstudio.gui.widgets.basic import STRETCH, column, link, row
from mcstudio.gui.widgets.tables import Content, TableView
from mcstudio.lab import LabReport, check_sampler
from mcstudio.plugin_host.registry import DEFAULT_SAMPLERS
from mcstudio.workspace.exports import file_stem

SIDE_WIDTH = 470
PLACEHOLDER = (
    "Pick a sampler and press Check.\nIt is tested for moments, fit, tails, dependence and repeatability."
)


class LabView(TaskView[LabReport]):
    def __init__(
        self, exporter: Exporter, new_sampler: Callable[[], object], reload: Callable[[], object]
    ) -> None:
        super().__init__("Check", PLACEHOLDER, TableView("The sampler's tests"))
        self._exporter = exporter
        self.picker = SamplerPicker(KINDS)
        self.picker.set_value(f"normal/{DEFAULT_SAMPLERS['normal']}")
        self.picker.changed.connect(self.clear)
        reload_link = link("Reload plugins", reload, "Read the plugin files again after an edit (F5).")
        write_link = link("Write a sampler…", new_sampler, "Start a plugin of your own, to check here.")
        buttons = row(self.start_button, self.stop_button, STRETCH, self.export_button)
        self.table.setWordWrap(True)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.setVerticalScrollMode(TableView.ScrollMode.ScrollPerPixel)
        side = QWidget()
        column(
            self.picker,
            buttons,
            self.progress,
            self.summary,
            self.table,
            self.remarks,
            row(write_link, reload_link, STRETCH),
            on=side,
        ).setStretch(4, 1)
        self._split = QSplitter(childrenCollapsible=False, handleWidth=8)
        for widget in (side, self.plots):
            self._split.addWidget(widget)
        self._split.setStretchFactor(1, 1)
        row(self._split, on=self, margins=(8, 4, 0, 0))
        self.setMinimumWidth(1)  # It has the whole window. While hidden, it must not squeeze the form.
        theme.follow(self, lambda: self._split.setSizes([theme.scaled(SIDE_WIDTH), 1]))

    def _named(self) -> str:
        sampler = self.picker.sampler
        return in_words(sampler.name, sampler.description) if sampler else self.picker.value()

    def follow_plugins(self, chosen: str = "") -> None:
        """The verdicts go, as they were on the code as it was."""
        self.picker.follow_plugins()
        if chosen:
            self.picker.set_value(chosen)
        self.clear()

    def start(self) -> None:
        check = functools.partial(check_sampler, self.picker.value(), parameters=self.picker.parameters())
        self.launch(check)
        self.summary.say(f"Checking {self._named()}…")

    @property
    def can_export(self) -> bool:
        return self.result is not None and bool(self.result.verdicts)

    def export(self) -> None:
        if (report := self.result) is not None and self.can_export:
            name = f"{file_stem(report.sampler)}-tests.csv"
            if path := dialogs.file_to_save(self, "Save the tests", name, "CSV (*.csv)"):
                self._exporter.write(path, functools.partial(write_table, path, report.table))

    def show_progress(self, progress: float) -> None:
        self.progress.setValue(round(1000 * progress))

    def show_result(self, result: LabReport) -> None:
        speed = "" if result.nanoseconds is None else f"It takes {result.nanoseconds:.3g} ns a value."
        self.summary.say(result.summary.replace(result.sampler, self._named()))
        verdicts = sorted(result.verdicts, key=lambda verdict: verdict.passed)
        rows = [
            [verdict.test, "✓ passed" if verdict.passed else "✗ failed", verdict.explanation]
            for verdict in verdicts
        ]
        self.table.present(Content.of_rows(["Test", "Verdict", "Why"], rows, range(len(result.failures))))
        self.plots.present(result.plots)
        self.remarks.present((), [*result.notes, speed])
