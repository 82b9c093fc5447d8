"""Starts, steers and watches the window's one run. A timer reads its newest report."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mcstudio.api.schedule import MAX_SAMPLES, Stop
from mcstudio.core.errors import InputError
from mcstudio.core.report import Report
from mcstudio.engine.pace import Pace
from mcstudio.engine.run import ENDED, Run
from mcstudio.engine.state import RunState
from mcstudio.engine.workers import Workers, workers_for
from mcstudio.gui.tasks import Tasks
from mcstudio.storage import store
from mcstudio.study.job import Job, prepare
from mcstudio.workspace.documents import Document

POLL_MILLISECONDS = 8
#: How long closing waits for a stopped run's last checkpoint.
CLOSING_SECONDS = 2.0


@dataclass(frozen=True)
class Result:
    """What the results view shows. A stored run whose plugin has gone has only its report."""

    title: str
    report: Report
    job: Job | None
    position: RunState | None
    saver: store.Saver
    #: Why a stored run cannot go on.
    obstacle: str = ""
    #: Whether it began at the pace that slows a short run.
    watched: bool = False

    @property
    def can_continue(self) -> bool:
        if self.job is None or self.position is None or self.report.status not in ("finished", "stopped"):
            return False
        return self.job.estimator.schedule(self.position.state) is not None


def read_result(folder: Path) -> Result:
    report, job, position, obstacle = store.load_report(folder), None, None, ""
    try:
        job = store.load_job(folder)
        position = store.load_position(folder, job)
    except InputError as error:
        obstacle = str(error)
    return Result(store.summary_of(folder).title, report, job, position, store.Saver(folder), obstacle)


class RunControl(QObject):
    #: The result or the state has changed.
    changed = Signal()
    #: The study could not be run, for this reason.
    refused = Signal(object)
    #: A run has ended, and has been saved.
    stored = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.result: Result | None = None
        self.pace = Pace.WATCH
        self.workers: int | None = None
        self.cluster = ""
        self._run: Run | None = None
        self._unsaved: list[Run] = []
        self._tasks = Tasks(self)
        self._timer = QTimer(self, interval=POLL_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._poll)

    @property
    def state(self) -> str:
        """ "idle", "preparing", "running" or "paused"."""
        if self._tasks.is_busy():
            return "preparing"
        return self._run.status if self._run is not None and self._run.status not in ENDED else "idle"

    @property
    def is_settled(self) -> bool:
        """Whether nothing is running, and every result is shown and saved."""
        return self.state == "idle" and not self._unsaved

    def start(
        self, document: Document, title: str, accepted: Callable[[], object], *, stepping: bool
    ) -> None:
        """`accepted` is called if the study proves valid, just before its run begins."""

        def begin(job: Job) -> None:
            self.stop()  # Not before: a mistake in the form must not end a run under way.
            accepted()
            self._begin(job.replace(title=title), None, store.Saver(), stepping)

        def refuse(error: BaseException) -> None:
            self.refused.emit(error)
            self.changed.emit()

        self._tasks.start(
            "prepare", functools.partial(prepare, document.study, document.folder), begin, refuse
        )
        self.changed.emit()

    def go_on(self, stop: Stop | None = None, factor: int = 2, *, stepping: bool = False) -> None:
        """Continue to `stop`; without one, a stopped run finishes and a finished one grows by `factor`."""
        result = self.result
        if self.state != "idle" or result is None or not result.can_continue:
            return
        assert result.job is not None
        if stop is None and result.report.status == "finished":
            stop = Stop(samples=min(factor * result.report.samples, MAX_SAMPLES))
        self._begin(result.job.replace(stop=stop or result.job.stop), result.position, result.saver, stepping)

    def _begin(self, job: Job, position: RunState | None, saver: store.Saver, stepping: bool) -> None:
        earlier = [*self._unsaved] if position is not None else []
        workers = functools.partial(_workers_after, earlier, job, self.workers, self.cluster)
        run = Run(job, workers, position, pace=Pace.STEP if stepping else self.pace, live=True, save=saver)
        self._run = run
        self._unsaved.append(run)
        if position is None:
            watched = self.pace is Pace.WATCH and not stepping and job.stop.seconds is None
            self.result = Result(job.title, run.report, job, None, saver, watched=watched)
        self._timer.start()
        self.changed.emit()

    def show(self, result: Result | None) -> None:
        self.stop()
        self._run, self.result = None, result
        self.changed.emit()

    def pause(self) -> None:
        if self._run is not None:
            self._run.pause()
            self.changed.emit()

    def resume(self) -> None:
        if self._run is not None:
            self._run.set_pace(Pace.WATCH if self.pace is Pace.STEP else self.pace)
            self._run.resume()
            self.changed.emit()

    def step(self) -> None:
        if self._run is not None:
            self._run.step()

    def stop(self) -> None:
        self._tasks.forget("prepare")
        if self._run is not None:
            self._run.stop()
        self.changed.emit()

    def set_pace(self, pace: Pace) -> None:
        self.pace = pace
        if self._run is not None:
            self._run.set_pace(pace)
        self.changed.emit()

    def close(self) -> None:
        """Stop, and give the last checkpoint a moment to be written."""
        self.stop()
        for run in self._unsaved:
            run.wait(CLOSING_SECONDS)

    def _poll(self) -> None:
        saved = [run for run in self._unsaved if run.wait(0)]
        if self._run is not None and self.result is not None:
            report, shown = self._run.report, self.result.report
            # A continued run starts with an empty report, which must not blank what is shown.
            if report is not shown and (report.estimates or not shown.estimates or report.status == "failed"):
                self.result = replace(
                    self.result, report=report, job=self._run.job, position=self._run.position
                )
                self.changed.emit()
        if saved:
            self._unsaved = [run for run in self._unsaved if run not in saved]
            self.stored.emit()
        if not self._unsaved:
            self._timer.stop()


def _workers_after(earlier: list[Run], job: Job, count: int | None, cluster: str) -> Workers:
    for run in earlier:
        run.wait()  # Its last checkpoint must not land on top of this run's.
    return workers_for(job, count, cluster)
