"""A run in the background, which can be paused, stepped and stopped from another thread."""

import contextlib
import dataclasses
import functools
import threading
import time
import traceback
import weakref
from collections.abc import Callable
from typing import Protocol

from mcstudio.core.blas import one_blas_thread
from mcstudio.core.errors import Cancelled, InputError, RunError
from mcstudio.core.kernels import clock
from mcstudio.core.report import ENDED, Report, Status
from mcstudio.core.tasks import Task
from mcstudio.engine import stopping
from mcstudio.engine.batches import Workers
from mcstudio.engine.loop import Loop
from mcstudio.engine.pace import Pace, watch_delay
from mcstudio.engine.state import RunState, report_at
from mcstudio.study.job import Job

FRAME_SECONDS = 1 / 32
QUIET_SECONDS = 0.2
#: The fraction of one core that reports may take, live and otherwise. Dearer ones come less often.
REPORT_SHARE, QUIET_SHARE = 0.15, 0.04
SAVE_SECONDS = 3.0
#: The fraction of a run's time that checkpoints may take. Large ones come less often.
SAVE_SHARE = 0.08


class Writer(Protocol):
    def save(self, state: RunState, report: Report) -> None: ...

    def close(self) -> None: ...


class Run:
    """One thread drives the loop and another turns its newest state into `report`.

    Stopping never waits for the driver, so it answers at once even if a plugin hangs. To go on
    after the end, start a new run from `state`.
    """

    def __init__(
        self,
        job: Job,
        workers: Callable[[], Workers],
        state: RunState | None = None,
        *,
        pace: Pace = Pace.FULL,
        live: bool = False,
        writer: Writer | None = None,
        report: Report | None = None,
    ) -> None:
        """`workers` is called in the background; so is `writer`, every few seconds and at the end.

        `report` is that of `state`, and stands until there is something new to report.
        A `live` run reports at the screen's rate, with plots; any other has plots only when saved.
        """
        self.job = job
        self.state = state
        self._first_report = report
        self.report = dataclasses.replace(
            report or Report("running", job.seed, 0, 0.0), status="running", error=""
        )
        #: What ended a failed run.
        self.failure: BaseException | None = None
        #: Why the last save did not work.
        self.save_failure: Exception | None = None
        self._origin = state
        self._pace = pace
        self._live = live
        self._writer = writer
        self._status: Status = "running"
        self._steps_left: int | None = 1 if pace is Pace.STEP else None
        self._loop: Loop | None = None
        self._changed = threading.Condition()
        self._wake_reporter = threading.Event()
        #: Whether a report was due and had no new state to tell of.
        self._state_is_awaited = False
        Task(functools.partial(self._drive, workers)).start()
        self._reporter = Task(self._keep_reporting).start()

    @property
    def status(self) -> Status:
        """The status now; that of `report` may lag by a moment."""
        return self._status

    def pause(self) -> None:
        self._set_status("paused")

    def resume(self) -> None:
        with self._changed:
            self._steps_left = None
            self._set_status("running")

    def step(self) -> None:
        """Merge one more batch, then pause."""
        with self._changed:
            self._steps_left = (self._steps_left or 0) + 1
            self._set_status("running")

    def set_pace(self, pace: Pace) -> None:
        with self._changed:
            self._pace = pace
            self._changed.notify_all()
        if pace is Pace.STEP:
            self.pause()

    def stop(self) -> None:
        """End the run, keeping the result so far."""
        self._set_status("stopped")

    def wait(self, seconds: float | None = None) -> bool:
        """Whether the final report is ready and saved, after waiting at most `seconds` for it."""
        return self._reporter.wait(seconds)

    def _set_status(self, status: Status, failure: BaseException | None = None) -> None:
        with self._changed:
            if self._status in ENDED:
                return
            self._status, self.failure = status, failure
            if status in ENDED and self._loop is not None:
                self._loop.cancelled.set()
            self._changed.notify_all()
        self._wake_reporter.set()

    def _drive(self, workers: Callable[[], Workers]) -> None:
        try:
            with workers() as opened:
                loop = self._loop = Loop(self.job, opened, self._origin)
                with contextlib.closing(iter(loop)) as states:
                    for state in states:
                        if not self._publish(state, loop):
                            return
            self._set_status("finished")
        except Cancelled:
            pass
        except BaseException as error:
            self._set_status("failed", error)

    def _publish(self, state: RunState, loop: Loop) -> bool:
        """Make `state` the newest once no pause holds it back. False when the run has ended."""
        with self._changed:
            began = clock()
            self._changed.wait_for(lambda: self._status != "paused")
            loop.exclude_time(clock() - began)
            if self._status in ENDED:
                return False
            self.state = state
            if self._state_is_awaited:
                self._wake_reporter.set()
            if self._steps_left is not None:
                self._steps_left -= 1
                if self._steps_left <= 0:
                    self._steps_left = None
                    if stopping.progress(self.job, state) != 1:
                        self._set_status("paused")
            elif self._pace is Pace.WATCH and (delay := watch_delay(self.job, self._origin, state)) > 0:
                self._changed.wait(delay)
            return self._status not in ENDED

    def _keep_reporting(self) -> None:
        reported: tuple[object, ...] | None = None
        # Weak, since a state can be large and the next save far off.
        saved = self._origin and weakref.ref(self._origin)
        next_save = time.perf_counter() + SAVE_SECONDS
        with contextlib.ExitStack() as stack:
            if self._writer is not None:
                stack.callback(self._writer.close)
            stack.enter_context(one_blas_thread)
            while True:
                self._wake_reporter.clear()
                with self._changed:
                    state, status = self.state, self._status
                    self._state_is_awaited = self._live and reported is not None and reported[0] is state
                began, worked = time.perf_counter(), time.thread_time()
                due = status in ENDED or (state is not (saved and saved()) and began >= next_save)
                said = self._loop.announcement if self._loop and state is None else None
                if due or reported != (state, status, said):
                    reported = state, status, said
                    report = self._report(state, status, plots=self._live or due)
                    if said and report.status not in ENDED:
                        report = dataclasses.replace(report, answers=(said.words,), plots=said.plots)
                    status = report.status
                    self._show(report)
                cost = time.thread_time() - worked
                if due:
                    before = time.perf_counter()
                    self._save(state, report)
                    saved, after = state and weakref.ref(state), time.perf_counter()
                    next_save = after + max(SAVE_SECONDS, (after - before) / SAVE_SHARE)
                if status in ENDED:
                    return
                interval = FRAME_SECONDS if self._live else QUIET_SECONDS
                interval = max(interval, min(cost / (REPORT_SHARE if self._live else QUIET_SHARE), 1.0))
                self._wake_reporter.wait(max(began + interval - time.perf_counter(), cost))

    def _report(self, state: RunState | None, status: Status, plots: bool) -> Report:
        try:
            fraction = stopping.progress(self.job, state) if state else None
            fraction = 1.0 if status == "finished" else fraction
            if state is self._origin and self._first_report is not None:
                report = dataclasses.replace(self._first_report, status=status, progress=fraction)
            else:
                report = report_at(self.job, state, status, plots=plots, progress=fraction)
            report = stopping.with_missed_tolerance(self.job.stop, report)
        except Exception as error:
            self._set_status("failed", error)
            self._status, self.failure = "failed", self.failure or error
            report = Report("failed", self.job.seed, self.report.samples, self.report.seconds)
        return dataclasses.replace(report, error=_describe(self.failure) if report.status == "failed" else "")

    def _save(self, state: RunState | None, report: Report) -> None:
        if self._writer is None or state is None:
            return
        earlier, self.save_failure = self.save_failure, None
        try:
            self._writer.save(state, report)
        except Exception as error:
            self.save_failure = error
        if earlier or self.save_failure:
            self._show(report)

    def _show(self, report: Report) -> None:
        if self.save_failure is not None:
            warning = f"The run could not be saved. {self.save_failure}"
            report = dataclasses.replace(report, warnings=(*report.warnings, warning))
        self.report = report


def _describe(failure: BaseException | None) -> str:
    if isinstance(failure, RunError | InputError):
        return str(failure)
    return "".join(traceback.format_exception_only(failure)).strip()
