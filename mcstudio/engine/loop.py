"""The one loop behind every run. Batches merge in order, so workers and pace never change a bit."""

import functools
import math
import threading
from collections import deque
from collections.abc import Generator, Iterator
from typing import Any

from mcstudio.api.estimator import DrawSink
from mcstudio.api.schedule import Schedule
from mcstudio.api.stream import Announcement, Stream
from mcstudio.core.blas import one_blas_thread
from mcstudio.core.errors import blaming
from mcstudio.core.kernels import clock
from mcstudio.core.report import Report
from mcstudio.engine import stopping
from mcstudio.engine.batches import ADAPT, START, BatchSpec, Deferred, Pending, Workers, draw_noting_samplers
from mcstudio.engine.state import HistoryPoint, RunState, report_at
from mcstudio.study.job import Job

#: The history gains a point, and a tolerance is checked, when the count has grown by these factors.
HISTORY_GROWTH = 1.12
CHECK_GROWTH = 1.02
#: Each of the first rounds gains a point too, since a round may improve on the last by any amount.
RECORDED_ROUNDS = 100


class Loop:
    """Iterating yields the run's state after each batch, until a stop rule or the method ends the run."""

    def __init__(
        self,
        job: Job,
        workers: Workers,
        run_state: RunState | None = None,
        *,
        history: bool = True,
        draws: DrawSink | None = None,
    ) -> None:
        """With `draws`, batches are drawn in turn on the calling thread, and append their raw draws to it."""
        self.job = job
        self.cancelled = threading.Event()
        #: The latest that the estimator has said of its start.
        self.announcement: Announcement | None = None
        self._draws = draws
        self._workers = workers
        self._from = run_state
        self._history = history
        self._first_check = (
            job.estimator.fewest_for_tolerance() if stopping.has_tolerance(job.stop) else math.inf
        )
        self._time_zero = 0.0

    def exclude_time(self, seconds: float) -> None:
        """Leave a pause out of the running time."""
        self._time_zero += seconds

    def __iter__(self) -> Generator[RunState, None, None]:
        with one_blas_thread, blaming(f"The estimator {self.job.estimator.name}"):
            try:
                yield from self._rounds()
            finally:
                self.cancelled.set()
                self._workers.end_run()

    def _rounds(self) -> Iterator[RunState]:
        estimator = self.job.estimator
        self._time_zero = clock() - (self._from.seconds if self._from else 0.0)
        run_state = self._starting_state()
        while (schedule := estimator.schedule(run_state.state)) and not self._is_over(run_state, schedule):
            one_blas_thread.cover_loaded_libraries()
            this_round = run_state.round
            for spec, pending in self._batches(run_state, schedule):
                run_state = self._merged(run_state, schedule, spec, pending)
                yield run_state
                if run_state.round == this_round and self._is_over(run_state, schedule):
                    return

    def _stream(self, drawn: set[str], *key: int) -> Stream:
        return self.job.stream(
            *key, cancelled=self.cancelled, drawn=drawn, mapper=self._workers.map, listener=self._hear
        )

    def _hear(self, announcement: Announcement) -> None:
        self.announcement = announcement

    def _starting_state(self) -> RunState:
        if self._from is None:
            drawn: set[str] = set()
            state = self.job.estimator.start(self._stream(drawn, START))
            return RunState(state, samplers=tuple(sorted(drawn)))
        run_state, count = self._from, self.job.stop.samples
        if run_state.before_cut is not None and (count is None or count > run_state.samples):
            run_state = run_state.before_cut
        # The stop rule may have changed since the last check.
        if run_state.checked == run_state.samples >= max(self._first_check, 1):
            return self._checked(run_state)
        return run_state.replace(excess=math.inf)

    def _is_over(self, run_state: RunState, schedule: Schedule) -> bool:
        done, stop, estimator = run_state.round_samples, self.job.stop, self.job.estimator
        if run_state.samples == 0:
            return False
        if stop.exact and stop.samples is not None and run_state.samples >= stop.samples:
            return True
        if stop.seconds is not None and run_state.seconds >= stop.seconds and not schedule.whole:
            return True
        if not done and stop.samples is stop.seconds is None and estimator.is_settled(run_state.state):
            return not (1 < run_state.excess < math.inf and estimator.can_narrow(run_state.state))
        if done and schedule.round_up(done) != done:
            return False
        return (
            run_state.excess <= 1
            or (stop.samples is not None and run_state.samples >= stop.samples)
            or (stop.seconds is not None and run_state.seconds >= stop.seconds)
        )

    def _batches(self, run_state: RunState, schedule: Schedule) -> Iterator[tuple[BatchSpec, Pending]]:
        """The rest of this round's batches in order, with later ones already under way."""
        end = schedule.total or math.inf
        if (count := self.job.stop.samples) is not None:
            wanted = count - (run_state.samples - run_state.round_samples)
            wanted = max(wanted, run_state.round_samples + 1)
            end = min(wanted, end) if self.job.stop.exact else schedule.round_up(wanted)
        number, start = run_state.batches, run_state.round_samples
        under_way: deque[tuple[BatchSpec, Pending]] = deque()
        while start < end or under_way:
            while start < end and len(under_way) < self._workers.lookahead:
                at_once = start < schedule.seamless and not self._history and self._first_check == math.inf
                size = schedule.seamless - start if at_once else schedule.size(start)
                spec = BatchSpec(number, run_state.round, start, int(min(size, end - start)))
                under_way.append((spec, self._submit(run_state.state, spec)))
                number, start = number + 1, start + spec.size
            yield under_way.popleft()

    def _submit(self, state: Any, spec: BatchSpec) -> Pending:
        if self._draws is None:
            return self._workers.submit(self.job, state, spec, self.cancelled)
        return Deferred(
            functools.partial(draw_noting_samplers, self.job, state, spec, self.cancelled, self._draws)
        )

    def _merged(self, before: RunState, schedule: Schedule, spec: BatchSpec, pending: Pending) -> RunState:
        estimator = self.job.estimator
        tally, kinds = pending.result()
        drawn = {*kinds, *(before.samplers or ())}
        if before.tally is not None:
            tally = before.tally.merge(tally)
        state, round_number, done = before.state, before.round, spec.start + spec.size
        if done == schedule.total:
            stream = self._stream(drawn, ADAPT, round_number)
            state, tally, round_number, done = (
                estimator.adapt(state, tally, stream),
                None,
                round_number + 1,
                0,
            )
        samples, points = before.samples + spec.size, before.history
        at_rest = done == 0 or schedule.round_up(done) == done
        due = not points or samples >= points[-1].samples * HISTORY_GROWTH
        if self._history and (due or (done == 0 and round_number <= RECORDED_ROUNDS)):
            points = (*points, HistoryPoint.of(samples, estimator.tracked(state, tally)))
        run_state = RunState(
            state,
            tally,
            round=round_number,
            batches=before.batches + 1,
            samples=samples,
            round_samples=done,
            seconds=clock() - self._time_zero,
            history=points,
            checked=before.checked,
            excess=before.excess,
            before_cut=before if spec.size < schedule.size(spec.start) else None,
            samplers=None if before.samplers is None else tuple(sorted(drawn)),
        )
        if at_rest and samples >= max(before.checked * CHECK_GROWTH, self._first_check):
            return self._checked(run_state)
        return run_state

    def _checked(self, run_state: RunState) -> RunState:
        estimates = self.job.estimator.findings(run_state.state, run_state.tally).estimates
        return run_state.replace(checked=run_state.samples, excess=stopping.excess(self.job.stop, estimates))


def run_to_end(job: Job, workers: Workers, *, history: bool = True, plots: bool = False) -> Report:
    """Run on the calling thread."""
    with workers, one_blas_thread:
        last = deque(Loop(job, workers, history=history), maxlen=1)
        return final_report(job, last[0] if last else None, plots=plots, answers=history or plots)


def final_report(
    job: Job, run_state: RunState | None, *, plots: bool = False, answers: bool = False
) -> Report:
    """Putting the result into words is a large part of a tiny run, so it is done only on request."""
    report = report_at(job, run_state, "finished", plots=plots, answers=answers, progress=1.0)
    return stopping.with_missed_tolerance(job.stop, report)
