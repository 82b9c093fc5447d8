"""Asks where each export should go, and writes it in the background."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressDialog, QWidget

from mcstudio.core.errors import Cancelled
from mcstudio.core.plots import Plot
from mcstudio.files.names import safe_name
from mcstudio.gui import dialogs, theme
from mcstudio.gui.control import Result
from mcstudio.gui.tasks import Tasks
from mcstudio.storage import store
from mcstudio.storage.draws_export import export_draws
from mcstudio.storage.run_export import export_run

#: From this many draws on, the user is asked first: ten million are a few hundred megabytes.
MANY_DRAWS = 10_000_000


def file_name(title: str) -> str:
    return safe_name(title.lower().replace("'", "").removesuffix(".toml"))


class Exporter(QObject):
    began = Signal(str, str)
    succeeded = Signal(object)
    failed = Signal(str)

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._tasks = Tasks(self)
        self._cancelled = threading.Event()

    @property
    def is_busy(self) -> bool:
        return self._tasks.is_busy()

    def cancel_draws(self) -> None:
        self._cancelled.set()

    def write(self, path: Path, work: Callable[[], object], then: Callable[[bool], object] = bool) -> None:
        """`then` is told whether it worked."""

        def done(_: object) -> None:
            self.succeeded.emit(path)
            then(True)

        def fail(error: BaseException) -> None:
            self.failed.emit("" if isinstance(error, Cancelled) else str(error))
            then(False)

        self.began.emit(f"Writing {path}…", "note")
        self._tasks.start(object(), work, done, fail)

    def results_folder(self, title: str) -> Path | None:
        """The folder chosen if it is empty, or else a new one inside it: nothing is ever replaced."""
        chosen = dialogs.folder_to_fill(self._window, "Choose a folder for the CSV files")
        if chosen is None or not any(chosen.glob("*")):
            return chosen
        return store.unused_path(chosen, file_name(title))

    def tables(self, result: Result) -> None:
        job, report = result.job, result.report
        if job is not None and (folder := self.results_folder(result.title)):
            self.write(folder, lambda: export_run(folder, job, report))

    def report(self, result: Result) -> None:
        job, report, name = result.job, result.report, f"{file_name(result.title)}.html"
        if job is not None and (
            path := dialogs.file_to_save(self._window, "Save a report", name, "HTML (*.html)")
        ):

            def work() -> None:
                from mcstudio.storage.html_report import write_report

                write_report(path, job, report)

            self.write(path, work)

    def plot(self, plot: Plot) -> None:
        name, dark = file_name(plot.title), theme.is_dark()
        if path := dialogs.file_to_save(self._window, "Save the plot", name, "PNG (*.png);;SVG (*.svg)"):

            def work() -> None:
                from mcstudio.files.figures import save_figure

                save_figure(path, plot, dark=dark)

            self.write(path, work)

    def one_of(self, plots: Sequence[Plot]) -> None:
        titles = [plot.title for plot in plots]
        title = titles[0] if len(titles) == 1 else dialogs.pick(self._window, "Which plot?", titles)
        if title is not None:
            self.plot(plots[titles.index(title)])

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
        name = f"{file_name(result.title)}-draws.csv"
        if (path := dialogs.file_to_save(self._window, "Save the raw draws", name, "CSV (*.csv)")) is None:
            return
        cancelled = self._cancelled = threading.Event()
        written = [0]
        dialog = QProgressDialog(
            "Writing the raw draws…", "Cancel", 0, 101, self._window, minimumDuration=400
        )
        dialog.setWindowModality(Qt.WindowModality.NonModal)
        dialog.canceled.connect(cancelled.set)
        timer = QTimer(dialog, interval=100)
        timer.timeout.connect(lambda: dialog.setValue(min(100 * written[0] // samples, 100)))
        timer.start()

        def work() -> None:
            export_draws(path, job, samples, lambda count: written.__setitem__(0, count), cancelled)

        self.write(path, work, lambda _: dialog.deleteLater())
