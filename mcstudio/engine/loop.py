"""The one loop behind every run. Batches merge in order, so workers and pace never change a bit."""

import contextlib
import math
import threading
from collections import deque
from collections.abc import Generator, Iterator

from mcstudio.api.schedule import Schedule
from mcstudio.core.blas import one_blas_thread
from mcstudio.core.errors import blaming
from mcstudio.core.kernels import clock
from mcstudio.core.report import Report
from mcstudio.engine import stopping
from mcstudio.engine.state import HistoryPoint, RunState, report_at
from mcstudio.engine.workers import ADAPT, START, BatchSpec, Pending, Workers
from mcstudio.study.job import Job

#: The history gains a mark, and a tolerance is checked, when the count has grown by these factors.
MARK_GROWTH = 1.12
CHECK_GROWTH = 1.02
#: Each of the first rounds gains a mark too, since a round may improve on the last by any amount.
MARKED_ROUNDS = 100


class Loop:
    """Iterating yields the position after each batch, until a stop rule or the method ends the run."""

    def __init__(
        self, job: Job, workers: Workers, position: RunState | None = None, *, history: bool = True
    ) -> None:
        self.job = job
        self.cancelled = threading.Event()
        self._workers = workers
        self._from = position
        self._history = history
        self._first_check = (
            job.estimator.fewest_for_tolerance() if stopping.has_tolerance(job.stop) else math.inf
        )
        self._time_zero = 0.0

    def exclude_time(self, seconds: float) -> None:
        """Leave a pause out of the running time."""
        self._time_zero += seconds

    def __iter__(self) -> Generator[RunState, None, None]:
        with (
            contextlib.closing(self._workers),
            one_blas_thread,
            blaming(f"The estimator {self.job.estimator.name}"),
        ):
            try:
                yield from self._rounds()
            finally:
                self.cancelled.set()

    def _rounds(self) -> Iterator[RunState]:
        estimator = self.job.estimator
        self._time_zero = clock() - (self._from.seconds if self._from else 0.0)
        position = self._starting_position()
        while (schedule := estimator.schedule(position.state)) and not self._is_over(position, schedule):
            one_blas_thread.cover_loaded_libraries()
            this_round = position.round
            for order, pending in self._batches(position, schedule):
                position = self._merged(position, schedule, order, pending)
                yield position
                if position.round == this_round and self._is_over(position, schedule):
                    return

    def _starting_position(self) -> RunState:
        if self._from is None:
            return RunState(self.job.estimator.start(self.job.stream(START, cancelled=self.cancelled)))
        position, count = self._from, self.job.stop.samples
        if position.before_cut is not None and (count is None or count > position.samples):
            position = position.before_cut
        # The stop rule may have changed since the last check.
        if position.checked == position.samples >= max(self._first_check, 1):
            return self._checked(position)
        return position.replace(excess=math.inf)

    def _is_over(self, position: RunState, schedule: Schedule) -> bool:
        done, stop = position.round_samples, self.job.stop
        if position.samples == 0:
            return False
        if stop.exact and stop.samples is not None and position.samples >= stop.samples:
            return True
        if stop.seconds is not None and position.seconds >= stop.seconds and not schedule.whole:
            return True
        if (
            not done
            and stop.samples is stop.seconds is None
            and self.job.estimator.is_settled(position.state)
        ):
            return True
        if done and schedule.round_up(done) != done:
            return False
        return (
            position.excess <= 1
            or (stop.samples is not None and position.samples >= stop.samples)
            or (stop.seconds is not None and position.seconds >= stop.seconds)
        )

    def _batches(self, position: RunState, schedule: Schedule) -> Iterator[tuple[BatchSpec, Pending]]:
        """The rest of this round's batches in order, with later ones already under way."""
        end = schedule.total or math.inf
        if (count := self.job.stop.samples) is not None:
            wanted = count - (position.samples - position.round_samples)
            wanted = max(wanted, position.round_samples + 1)
            end = min(wanted, end) if self.job.stop.exact else schedule.round_up(wanted)
        number, start = position.batches, position.round_samples
        under_way: deque[tuple[BatchSpec, Pending]] = deque()
        while start < end or under_way:
            while start < end and len(under_way) < self._workers.lookahead:
                at_once = start < schedule.seamless and not self._history and self._first_check == math.inf
                size = schedule.seamless - start if at_once else schedule.size(start)
                order = BatchSpec(number, position.round, start, int(min(size, end - start)))
                under_way.append(
                    (order, self._workers.submit(self.job, position.state, order, self.cancelled))
                )
                number, start = number + 1, start + order.size
            yield under_way.popleft()

    def _merged(self, before: RunState, schedule: Schedule, order: BatchSpec, pending: Pending) -> RunState:
        estimator = self.job.estimator
        tally = pending.result()
        if before.tally is not None:
            tally = before.tally.merge(tally)
        state, round_number, done = before.state, before.round, order.start + order.size
        if done == schedule.total:
            stream = self.job.stream(ADAPT, round_number, cancelled=self.cancelled)
            state, tally, round_number, done = (
                estimator.adapt(state, tally, stream),
                None,
                round_number + 1,
                0,
            )
        samples, marks = before.samples + order.size, before.marks
        at_rest = done == 0 or schedule.round_up(done) == done
        due = not marks or samples >= marks[-1].samples * MARK_GROWTH
        if self._history and (due or (done == 0 and round_number <= MARKED_ROUNDS)):
            marks = (*marks, HistoryPoint.of(samples, estimator.tracked(state, tally)))
        position = RunState(
            state,
            tally,
            round_number,
            before.batches + 1,
            samples,
            done,
            clock() - self._time_zero,
            marks,
            before.checked,
            before.excess,
            before if order.size < schedule.size(order.start) else None,
        )
        if at_rest and samples >= max(before.checked * CHECK_GROWTH, self._first_check):
            return self._checked(position)
        return position

    def _checked(self, position: RunState) -> RunState:
        estimates = self.job.estimator.findings(position.state, position.tally).estimates
        return position.replace(checked=position.samples, excess=stopping.excess(self.job.stop, estimates))


def run_to_end(job: Job, workers: Workers, *, history: bool = True, plots: bool = False) -> Report:
    """Run on the calling thread."""
    with one_blas_thread:
        last = deque(Loop(job, workers, history=history), maxlen=1)
        return report_at(job, last[0] if last else None, "finished", plots=plots, progress=1.0)
