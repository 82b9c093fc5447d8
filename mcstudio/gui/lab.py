"""The sampler lab's view."""

import functools
from collections.abc import Callable

from PySide6.QtWidgets import QHeaderView

from mcstudio.api.samplers import KINDS
from mcstudio.gui.bench import Bench
from mcstudio.gui.forms.samplers import SamplerPicker
from mcstudio.gui.results import stacked
from mcstudio.gui.tables import Content
from mcstudio.gui.widgets import STRETCH, button, column, discard, link, row
from mcstudio.lab import LabReport, check_sampler
from mcstudio.registry import DEFAULT_SAMPLERS

PLACEHOLDER = (
    "Pick a sampler and press Check.\nIt is tested for moments, fit, tails, dependence and repeatability."
)


class LabView(Bench):
    def __init__(self, new_sampler: Callable[[], object], reload: Callable[[], object]) -> None:
        super().__init__("Check", PLACEHOLDER)
        self.report: LabReport | None = None
        self.picker = SamplerPicker(KINDS)
        self.picker.set_value(f"normal/{DEFAULT_SAMPLERS['normal']}")
        buttons = row(
            *(self.start_button, self.stop_button),
            button("Write a sampler…", new_sampler),
            link("Reload plugins", reload, "Read the plugin files again after an edit."),
        )
        self._top = row(self.picker, column(buttons, STRETCH))
        self._top.setStretch(0, 1)
        self.table.setWordWrap(True)
        self.table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        verdict = row(self.summary, STRETCH, self.progress)
        column(self._top, verdict, stacked(self.plots, self.table, (6, 4)), self.remarks, on=self).setStretch(
            2, 1
        )

    def follow_plugins(self, chosen: str = "") -> None:
        old, self.picker = self.picker, SamplerPicker(KINDS)
        self.picker.choice.setCurrentIndex(max(self.picker.choice.findData(chosen or old.value()), 0))
        self.picker.set_parameters({} if chosen else old.parameters())
        self._top.replaceWidget(old, self.picker)
        discard(old)

    def start(self) -> None:
        check = functools.partial(check_sampler, self.picker.value(), parameters=self.picker.parameters())
        self.table.present(Content())
        self.plots.present(())
        self.remarks.present(())
        self.launch(lambda tell, cancelled: check(progress=tell, cancelled=cancelled))
        self.summary.setText(f"Checking {self.picker.value()}…")

    def show_progress(self, news: float) -> None:
        self.progress.setValue(round(1000 * news))

    def show_result(self, result: LabReport) -> None:
        self.report = result
        speed = "" if result.nanoseconds is None else f" Speed: {result.nanoseconds:.3g} ns a value."
        self.summary.setText(result.summary + speed)
        verdicts = sorted(result.verdicts, key=lambda verdict: verdict.passed)
        rows = [
            [verdict.test, "✓ passed" if verdict.passed else "✗ failed", verdict.explanation]
            for verdict in verdicts
        ]
        self.table.present(Content.of_rows(["Test", "Verdict", "Why"], rows, range(len(result.failures))))
        self.plots.present(result.plots)
        self.remarks.present((), result.notes)
