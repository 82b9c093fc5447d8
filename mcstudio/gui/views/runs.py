"""The list of stored runs: reopen, overlay, export and delete."""

import functools
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QTableView, QWidget

from mcstudio.core.plots import Band, Curve, Layer, Plot, Rule
from mcstudio.core.report import Report
from mcstudio.gui import dialogs
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.plots.grid import PlotGrid
from mcstudio.gui.tasks import Tasks, ignore
from mcstudio.gui.widgets.basic import STRETCH, Choice, Line, button, column, row, stacked
from mcstudio.gui.widgets.tables import Content, TableView, add_action, selected_block
from mcstudio.storage import store
from mcstudio.storage.checkpoint import Summary
from mcstudio.workspace.exports import export_stored_runs
from mcstudio.workspace.workspace import Workspace

MOST_OVERLAID = 8


class RunsView(QWidget):
    open_wanted = Signal(object)
    delete_wanted = Signal(object)
    complained = Signal(str)
    #: `can_export` may have changed.
    changed = Signal()

    def __init__(self, workspace: Workspace, exporter: Exporter) -> None:
        super().__init__()
        self._workspace, self._exporter = workspace, exporter
        self._tasks = Tasks(self)
        self.runs: dict[Path, Summary] = {}
        self._overlaid: list[tuple[str, Report]] = []
        self.table = TableView("Stored runs")
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.selectionModel().selectionChanged.connect(lambda: self._selected_anew())
        self.table.activated.connect(lambda: self._open())
        add_action(self.table, "Delete", self._delete, QKeySequence.StandardKey.Delete)
        self.plots = PlotGrid("Every run is kept here. Select several, with Ctrl or Shift, to overlay them.")
        self.estimate = Choice("Estimate to overlay")
        self.estimate.setMinimumContentsLength(14)
        self.estimate.activated.connect(lambda: self._overlay())
        self.open_button = button("Open", self._open, primary=True)
        self.export_button = button("Export CSV…", self.export)
        self.delete_button = button("Delete…", self._delete)
        tools = row(
            self.open_button, self.export_button, self.delete_button, STRETCH, Line("Overlay"), self.estimate
        )
        column(tools, stacked(self.table, self.plots, (4, 6)), on=self).setStretch(1, 1)
        self._selected_anew()

    def showEvent(self, event: object) -> None:
        self.refresh()

    def refresh(self) -> None:
        if self.isVisible():
            self._tasks.start("list", store.stored_runs, self._list, self._complain)

    def if_cut_off(self, then: Callable[[Summary], object]) -> None:
        """Call `then` with the latest run, if it never ended."""

        def look(runs: dict[Path, Summary]) -> None:
            if (newest := next(iter(runs.values()), None)) and _status(newest) == "unfinished":
                then(newest)

        self._tasks.start("cut off", store.stored_runs, look, ignore)

    def selected(self) -> list[Path]:
        folders = list(self.runs)
        return (
            [folders[row] for row in selected_block(self.table)[0]]
            if self.table.selectionModel().hasSelection()
            else []
        )

    def _list(self, runs: dict[Path, Summary]) -> None:
        if runs == self.runs and runs:
            return
        chosen = set(self.selected())
        self.table.clearSelection()
        self.runs = runs
        rows = [
            [
                run.saved[5:19],
                textwrap.shorten(run.title, 40, placeholder="…"),
                run.headline,
                _status(run),
                f"{run.samples:,}",
                run.samplers,
                str(run.seed),
            ]
            for run in runs.values()
        ]
        self.table.present(
            Content.of_rows(["Saved", "Study", "Result", "Status", "Samples", "Samplers", "Seed"], rows)
        )
        # A run that ends meanwhile must not move the selection from under Delete or Export.
        if runs:
            self.table.select_rows([place for place, folder in enumerate(runs) if folder in chosen] or [0])

    def _selected_anew(self) -> None:
        runs = self.selected()
        self.open_button.setEnabled(len(runs) == 1)
        self.export_button.setEnabled(bool(runs))
        self.delete_button.setEnabled(bool(runs))
        self.changed.emit()
        self._tasks.start(
            "overlay",
            functools.partial(_reports, [(folder, self.runs[folder]) for folder in runs[:MOST_OVERLAID]]),
            self._offer,
            self._complain,
        )

    def _offer(self, reports: list[tuple[str, Report]]) -> None:
        self._overlaid, chosen = reports, self.estimate.currentText()
        self.estimate.clear()
        self.estimate.addItems(
            list(dict.fromkeys(name for _, report in reports for name in report.estimates))
        )
        self.estimate.setCurrentText(chosen)
        self._overlay()

    def _overlay(self) -> None:
        self.plots.present(
            overlay(self._overlaid, self.estimate.currentText()) if self.estimate.count() else ()
        )

    def _open(self) -> None:
        for folder in self.selected()[:1]:
            self.open_wanted.emit(folder)

    @property
    def can_export(self) -> bool:
        return bool(self.selected())

    def export(self) -> None:
        folders = self.selected()
        if folders and (parent := dialogs.folder_to_fill(self, "Choose where the runs' folders go")):
            self._exporter.write(parent, functools.partial(export_stored_runs, folders, parent))

    def _delete(self) -> None:
        runs = self.selected()
        what = f"the run “{self.runs[runs[0]].title}”" if len(runs) == 1 else f"{len(runs)} runs"
        if runs and dialogs.confirm(self, f"Delete {what}? This cannot be undone.", "Delete"):
            self.table.clearSelection()
            self.delete_wanted.emit(runs)

    def _complain(self, error: BaseException) -> None:
        self.complained.emit(str(error))


def _status(run: Summary) -> str:
    return "unfinished" if run.status in ("running", "paused") else run.status


def _reports(runs: Sequence[tuple[Path, Summary]]) -> list[tuple[str, Report]]:
    large = ("tables", "plots")
    return [
        (f"{run.saved[11:19]} {run.samplers}", store.report_of(folder, without=large)) for folder, run in runs
    ]


def overlay(reports: Sequence[tuple[str, Report]], name: str) -> tuple[Plot, Plot]:
    """One estimate's course in several runs."""
    paths: list[Layer] = []
    widths: list[Layer] = []
    references = set()
    for colour, (label, report) in enumerate(reports):
        if name in report.estimates:
            samples, (value, low, high) = report.history.samples, report.history.of(name)
            paths += [Band(samples, low, high, "", colour), Curve(samples, value, label, colour)]
            widths.append(Curve(samples, np.abs(high - low) / 2, label, colour))
            references.add(report.estimates[name].reference)
    paths += [
        Rule(reference, "reference")
        for reference in references
        if reference is not None and len(references) == 1
    ]
    return (
        Plot("Convergence", "samples", name, tuple(paths), log_x=True),
        Plot("Precision", "samples", "half-width of interval", tuple(widths), log_x=True, log_y=True),
    )
