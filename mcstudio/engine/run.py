"""A run in the background, which can be paused, stepped and stopped from another thread."""

import contextlib
import dataclasses
import threading
import time
import traceback
from collections.abc import Callable

from mcstudio.core.blas import one_blas_thread
from mcstudio.core.errors import Cancelled, InputError, RunError
from mcstudio.core.kernels import clock
from mcstudio.core.report import Report, Status
from mcstudio.engine import stopping
from mcstudio.engine.loop import Loop
from mcstudio.engine.pace import WATCH_SECONDS, Pace, watch_delay
from mcstudio.engine.state import RunState, report_at
from mcstudio.engine.workers import Workers
from mcstudio.study.job import Job

ENDED = ("finished", "stopped", "failed")
FRAME_SECONDS = 1 / 33
QUIET_SECONDS = 0.2
#: The fraction of one core that live reports may take: at first, and once the picture has settled.
EARLY_SHARE, LATE_SHARE = 0.2, 0.04
SAVE_SECONDS = 3.0


class Run:
    """One thread drives the loop and another turns its newest position into `report`.

    Stopping never waits for the driver, so it answers at once even if a plugin hangs. To go on
    after the end, start a new run from `position`.
    """

    def __init__(
        self,
        job: Job,
        workers: Callable[[], Workers],
        position: RunState | None = None,
        *,
        pace: Pace = Pace.FULL,
        live: bool = False,
        save: Callable[[Job, RunState, Report], None] | None = None,
    ) -> None:
        """`workers` is called in the background; so is `save`, every few seconds and at the end.

        A `live` run reports at the screen's rate, with plots; any other has plots only when saved.
        """
        self.job = job
        self.position = position
        self.report = Report("running", job.seed, position.samples if position else 0, 0.0)
        #: What ended a failed run.
        self.failure: BaseException | None = None
        self._origin = position
        self._pace = pace
        self._live = live
        self._save = save
        self._save_warning: tuple[str, ...] = ()
        self._status: Status = "running"
        self._steps_left: int | None = 1 if pace is Pace.STEP else None
        self._loop: Loop | None = None
        self._changed = threading.Condition()
        self._status_changed = threading.Event()
        self._done = threading.Event()
        threading.Thread(target=self._drive, args=(workers,), name="mcstudio-driver", daemon=True).start()
        threading.Thread(target=self._keep_reporting, name="mcstudio-reporter", daemon=True).start()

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
        return self._done.wait(seconds)

    def _set_status(self, status: Status, failure: BaseException | None = None) -> None:
        with self._changed:
            if self._status in ENDED:
                return
            self._status, self.failure = status, failure
            if status in ENDED and self._loop is not None:
                self._loop.cancelled.set()
            self._changed.notify_all()
        self._status_changed.set()

    def _drive(self, workers: Callable[[], Workers]) -> None:
        try:
            loop = self._loop = Loop(self.job, workers(), self._origin)
            with contextlib.closing(iter(loop)) as positions:
                for position in positions:
                    if not self._publish(position, loop):
                        return
            self._set_status("finished")
        except Cancelled:
            pass
        except BaseException as error:
            self._set_status("failed", error)

    def _publish(self, position: RunState, loop: Loop) -> bool:
        """Make `position` the newest once no pause holds it back. False when the run has ended."""
        with self._changed:
            began = clock()
            self._changed.wait_for(lambda: self._status != "paused")
            loop.exclude_time(clock() - began)
            if self._status in ENDED:
                return False
            self.position = position
            if self._steps_left is not None:
                self._steps_left -= 1
                if self._steps_left <= 0:
                    self._steps_left = None
                    if stopping.progress(self.job, position) != 1:
                        self._set_status("paused")
            elif self._pace is Pace.WATCH and (delay := watch_delay(self.job, self._origin, position)) > 0:
                self._changed.wait(delay)
            return self._status not in ENDED

    def _keep_reporting(self) -> None:
        reported: tuple[RunState | None, Status] | None = None
        saved = self._origin
        started = saved_at = time.perf_counter()
        with contextlib.ExitStack() as stack:
            stack.callback(self._done.set)
            stack.enter_context(one_blas_thread)
            while True:
                self._status_changed.clear()
                with self._changed:
                    position, status = self.position, self._status
                began, worked = time.perf_counter(), time.thread_time()
                due = status in ENDED or (position is not saved and began - saved_at >= SAVE_SECONDS)
                if due or reported != (position, status):
                    reported = position, status
                    status = self._refresh(position, status, plots=self._live or due)
                cost = time.thread_time() - worked
                if due:
                    self._store(position)
                    saved, saved_at = position, time.perf_counter()
                if status in ENDED:
                    return
                interval = FRAME_SECONDS if self._live else QUIET_SECONDS
                share = EARLY_SHARE if began - started < WATCH_SECONDS else LATE_SHARE
                interval = max(interval, min(cost / share, 1.0))
                self._status_changed.wait(max(began + interval - time.perf_counter(), cost))

    def _refresh(self, position: RunState | None, status: Status, plots: bool) -> Status:
        try:
            fraction = stopping.progress(self.job, position) if position else None
            fraction = 1.0 if status == "finished" else fraction
            report = report_at(self.job, position, status, plots=plots, progress=fraction)
        except Exception as error:
            self._set_status("failed", error)
            self._status, self.failure = "failed", self.failure or error
            status, report = (
                "failed",
                Report("failed", self.job.seed, self.report.samples, self.report.seconds),
            )
        error_text = _describe(self.failure) if status == "failed" else ""
        warnings = (*report.warnings, *self._save_warning)
        self.report = dataclasses.replace(report, error=error_text, warnings=warnings)
        return status

    def _store(self, position: RunState | None) -> None:
        if self._save is None or position is None:
            return
        earlier = self._save_warning
        try:
            self._save(self.job, position, self.report)
            self._save_warning = ()
        except Exception as error:
            self._save_warning = (f"The run could not be saved. {error}",)
        kept = [warning for warning in self.report.warnings if warning not in earlier]
        if self._save_warning != earlier:
            self.report = dataclasses.replace(self.report, warnings=(*kept, *self._save_warning))


def _describe(failure: BaseException | None) -> str:
    if isinstance(failure, RunError | InputError):
        return str(failure)
    return "".join(traceback.format_exception_only(failure)).strip()
