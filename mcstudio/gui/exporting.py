"""Asks where each export should go, and writes it in the background."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from mcstudio.core.errors import Cancelled
from mcstudio.core.plots import Plot
from mcstudio.core.tasks import Task
from mcstudio.files import figures
from mcstudio.gui import dialogs
from mcstudio.gui.figure_dialog import FigureDialog
from mcstudio.gui.tasks import Tasks
from mcstudio.workspace import exports
from mcstudio.workspace.exports import file_stem
from mcstudio.workspace.runs import Result

#: From this many draws on, the user is asked first: ten million are a few hundred megabytes.
MANY_DRAWS = 10_000_000


class Exporter(QObject):
    began = Signal(str, str)
    succeeded = Signal(object)
    failed = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._tasks = Tasks(self)
        self._draws: list[Task[object]] = []

    @property
    def is_busy(self) -> bool:
        return self._tasks.is_busy()

    def cancel_draws(self) -> None:
        for task in self._draws:
            task.cancelled.set()

    def write(
        self,
        path: Path,
        work: Callable[..., object],
        then: Callable[[bool], object] = bool,
        *,
        monitored: bool = False,
    ) -> Task[object]:
        """`then` is told whether it worked. `work` may return a list of warnings."""

        def done(remarks: object) -> None:
            self.succeeded.emit(path)
            if (
                isinstance(remarks, list) and remarks and isinstance(remarks[0], str)
            ):  # Not the files written.
                self.began.emit(" ".join([f"Wrote {path}.", *remarks]), "warning")
            then(True)

        def fail(error: BaseException) -> None:
            self.failed.emit("" if isinstance(error, Cancelled) else str(error))
            then(False)

        self.began.emit(f"Writing {path}…", "note")
        return self._tasks.start(object(), work, done, fail, monitored=monitored)

    def results_folder(self, title: str) -> Path | None:
        """The folder chosen if it is empty, or else a new one inside it: nothing is ever replaced."""
        chosen = dialogs.folder_to_fill(self._window, "Choose a folder for the CSV files")
        if chosen is None or not any(chosen.glob("*")):
            return chosen
        return exports.unused_folder(chosen, file_stem(title))

    def tables(self, result: Result) -> None:
        if folder := self.results_folder(result.provenance.title):
            self.write(folder, functools.partial(exports.export_tables, result, folder))

    def table(self, result: Result, name: str | None = None) -> None:
        """Without a `name`, the user picks one."""
        tables = result.report.tables
        titles = {table.title: name for name, table in tables.items()}
        if name is None and (title := dialogs.pick(self._window, "Which table?", list(titles))):
            name = titles[title]
        if name is None:
            return
        kinds = ["CSV (*.csv)", *["NumPy (*.npy)"] * tables[name].is_numeric]
        offered = ";;".join(kinds[::-1] if tables[name].is_large else kinds)
        if path := dialogs.file_to_save(self._window, "Save the table", file_stem(name), offered):
            self.write(path, functools.partial(exports.export_table, result, name, path, overwrite=True))

    def workbook(self, result: Result) -> None:
        name = f"{file_stem(result.provenance.title)}.xlsx"
        if path := dialogs.file_to_save(self._window, "Save the tables", name, "Excel workbook (*.xlsx)"):
            self.write(path, functools.partial(exports.export_workbook, result, path))

    def plot(self, plot: Plot) -> None:
        self.plots([plot])

    def plots(self, plots: Sequence[Plot], chosen: int | None = None) -> None:
        """`chosen` is the one to offer first."""
        dialog = FigureDialog(self._window, plots, chosen)
        dialog.save_wanted.connect(lambda: self._save_figures(dialog))
        self.failed.connect(dialog.show_failure)
        dialog.open()

    def _save_figures(self, dialog: FigureDialog) -> None:
        plots, kind = dialog.plots, dialog.kind.currentData()
        save: Callable[..., None]
        if len(plots) == 1:
            kinds = sorted(figures.FORMATS, key=lambda each: each != kind)
            offered = ";;".join(f"{each.upper()} (*.{each})" for each in kinds)
            path = dialogs.file_to_save(dialog, "Save the plot", figures.figure_stem(plots[0]), offered)
            save = functools.partial(figures.save_figure, plot=plots[0])
        elif kind == "pdf":
            path = dialogs.file_to_save(dialog, "Save the plots", "plots", "PDF (*.pdf)")
            save = functools.partial(figures.save_pages, plots=plots)
        else:
            path = dialogs.folder_to_fill(dialog, "Choose a folder for the plots")
            save = functools.partial(figures.save_each, plots=plots, kind=kind)
        if path:
            work = functools.partial(save, path, dark=dialog.colours.currentData(), size=dialog.figure_size)
            dialog.begin_saving()
            self.write(path, work, dialog.end_saving)

    def draws(self, result: Result) -> None:
        job, samples = result.job, result.report.samples
        if job is None:
            return
        if samples > MANY_DRAWS:
            answers = {f"The first {MANY_DRAWS:,}": MANY_DRAWS, "All of them": samples}
            size = samples * len(job.estimator.draw_columns()) * 20 / 1e9
            answer = dialogs.ask(
                self._window, f"The {samples:,} draws would take about {size:,.1f} GB.", *answers
            )
            if answer is None:
                return
            samples = answers[answer]
        name = f"{file_stem(result.provenance.title)}-draws.csv"
        if (path := dialogs.file_to_save(self._window, "Save the raw draws", name, "CSV (*.csv)")) is None:
            return
        dialog = QProgressDialog(
            "Writing the raw draws…", "Cancel", 0, 101, self._window, minimumDuration=400
        )
        dialog.setWindowModality(Qt.WindowModality.NonModal)
        work = functools.partial(exports.export_draws, result, path, samples)
        task = self.write(path, work, lambda _: dialog.deleteLater(), monitored=True)
        self._draws = [*(earlier for earlier in self._draws if not earlier.wait(0)), task]
        dialog.canceled.connect(task.cancelled.set)
        timer = QTimer(dialog, interval=100)
        timer.timeout.connect(lambda: dialog.setValue(min(100 * (task.progress or 0) // samples, 100)))
        timer.start()
