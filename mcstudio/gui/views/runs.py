"""The list of stored runs: search, reopen, overlay, export, delete and prune."""

import functools
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

from mcstudio.comparison.overlay import MOST_RUNS, Overlay
from mcstudio.gui import dialogs
from mcstudio.gui.exporting import Exporter
from mcstudio.gui.plots.grid import PlotGrid
from mcstudio.gui.tasks import Tasks, ignore
from mcstudio.gui.views.prune import PruneDialog
from mcstudio.gui.widgets.basic import STRETCH, Choice, Line, button, column, row, stacked
from mcstudio.gui.widgets.fitted_table import FittedTable
from mcstudio.gui.widgets.tables import Content, add_action
from mcstudio.storage import store
from mcstudio.storage.checkpoint import Summary
from mcstudio.workspace import run_list
from mcstudio.workspace.exports import export_stored_runs
from mcstudio.workspace.run_list import COLUMNS, Row, amount
from mcstudio.workspace.workspace import Workspace

NUMERIC = frozenset(map(COLUMNS.index, ("Samples", "Size", "Seed")))
LEAST_WIDTHS = {COLUMNS.index("Study"): 120, COLUMNS.index("Answer"): 225}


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
        #: Every stored run, and those that match the search.
        self._rows: list[Row] = []
        self._found: list[Row] = []
        self._overlay = Overlay()
        self._overlaid: list[tuple[Path, Summary]] = []
        self.search = QLineEdit(placeholderText="Search the runs", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the runs")
        self.search.textChanged.connect(lambda: self._list(self._rows))
        self.total = Line()
        self.table = FittedTable("Stored runs", LEAST_WIDTHS)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.selectionModel().selectionChanged.connect(lambda: self._follow_selection())
        self.table.activated.connect(lambda: self._open())
        add_action(self.table, "Delete", self._delete, QKeySequence.StandardKey.Delete)
        self.plots = PlotGrid("Every run is kept here. Select several, with Ctrl or Shift, to overlay them.")
        self.output = Choice("Output to overlay")
        self.output.setMinimumContentsLength(14)
        self.output.activated.connect(lambda: self._draw())
        self.hint = Line(style="help")
        self.open_button = button("Open", self._open, primary=True)
        self.export_button = button("Export CSV…", self.export)
        self.delete_button = button("Delete…", self._delete)
        self.prune_button = button("Prune…", self._prune)
        tools = row(self.search, self.total, self.prune_button)
        tools.setStretch(0, 1)
        below = QWidget()
        actions = row(
            self.open_button, self.export_button, self.delete_button, self.hint, STRETCH, self.output
        )
        column(actions, self.plots, on=below).setStretch(1, 1)
        column(tools, stacked(self.table, below, (4, 7)), on=self).setStretch(1, 1)
        self._list([])
        self._offer(self._overlay)

    @property
    def runs(self) -> dict[Path, Summary]:
        """Those in the list."""
        return {each.run.folder: each.run.summary for each in self._found}

    @property
    def is_busy(self) -> bool:
        return self._tasks.is_busy()

    @property
    def can_export(self) -> bool:
        return self.table.selectionModel().hasSelection()

    def showEvent(self, event: object) -> None:
        self.refresh()

    def refresh(self) -> None:
        if self.isVisible():
            self._tasks.start("list", run_list.rows, self._list, self._complain)

    def if_cut_off(self, then: Callable[[Summary], object]) -> None:
        """Call `then` with the latest run, if it never ended."""
        self._tasks.start("cut off", store.latest, lambda run: run and run.is_cut_off and then(run), ignore)

    def selected(self) -> list[Path]:
        return [self._found[place].run.folder for place in self.table.selected_rows()]

    def _list(self, rows: list[Row]) -> None:
        found = run_list.matching(rows, self.search.text())
        of_all = f"{len(found):,} of " * (len(found) < len(rows))
        self.total.setText(of_all + amount([each.run for each in rows]) if rows else "")
        self.prune_button.setEnabled(bool(rows))
        if found != self._found or not found:
            chosen = set(self.selected())
            content = Content(
                COLUMNS,
                len(found),
                lambda row, column: found[row].cells[column],
                numeric=NUMERIC,
                key=lambda row, column: found[row].keys[column],
            )
            # A run that ends meanwhile must not move the selection from under Delete or Export.
            kept = [place for place, each in enumerate(found) if each.run.folder in chosen]
            with QSignalBlocker(self.table.selectionModel()):
                self.table.clearSelection()
                self._found = found
                self.table.present(content)
                if found:
                    self.table.select_rows(kept or [0])
        self._rows = rows
        self._follow_selection()

    def _follow_selection(self) -> None:
        runs = [self._found[place].run for place in self.table.selected_rows()]
        self.open_button.setEnabled(len(runs) == 1)
        self.export_button.setEnabled(bool(runs))
        self.delete_button.setEnabled(bool(runs))
        hint = "Select more, with Ctrl or Shift, to overlay them." * (len(runs) == 1 < len(self._found))
        if len(runs) > 1:
            hint = f"{amount(runs)} selected." + f" The first {MOST_RUNS} are overlaid." * (
                len(runs) > MOST_RUNS
            )
        self.hint.setText(hint)
        self._mark()
        self.changed.emit()
        if (overlaid := [(run.folder, run.summary) for run in runs[:MOST_RUNS]]) != self._overlaid:
            self._overlaid = overlaid
            read = functools.partial(Overlay.of, [folder for folder, _ in overlaid])
            self._tasks.start("overlay", read, self._offer, self._complain)

    def _offer(self, overlay: Overlay) -> None:
        self._overlay, chosen = overlay, self.output.currentData()
        self.output.clear()
        for name, label in overlay.choices().items():
            self.output.add(label, name, label)
        self.output.setCurrentIndex(max(self.output.findData(chosen), 0))
        self.output.setVisible(self.output.count() > 1)
        self._mark()
        self._draw()

    def _mark(self) -> None:
        colours = {run.folder: colour for colour, run in enumerate(self._overlay.runs)}
        folders = (each.run.folder for each in self._found)
        self.table.mark({place: colours[folder] for place, folder in enumerate(folders) if folder in colours})

    def _draw(self) -> None:
        self.plots.present(self._overlay.plots(self.output.currentData()))

    def _open(self) -> None:
        for folder in self.selected()[:1]:
            self.open_wanted.emit(folder)

    def export(self) -> None:
        folders = self.selected()
        if folders and (parent := dialogs.folder_to_fill(self, "Choose where the runs' folders go")):
            self._exporter.write(parent, functools.partial(export_stored_runs, folders, parent))

    def _delete(self) -> None:
        runs = [self._found[place].run for place in self.table.selected_rows()]
        what = f"the run “{runs[0].summary.title}”" if len(runs) == 1 else amount(runs)
        if runs and dialogs.confirm(self, f"Delete {what}? This cannot be undone.", "Delete"):
            self.table.clearSelection()
            self.delete_wanted.emit([run.folder for run in runs])

    def _prune(self) -> None:
        dialog = PruneDialog(self, self._workspace.open_folders)
        dialog.chosen.connect(self.delete_wanted)
        dialog.open()

    def _complain(self, error: BaseException) -> None:
        self.complained.emit(str(error))
