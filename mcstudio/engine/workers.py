"""Where batches are drawn: on this machine's threads, behind an interface that a cluster shares."""

import functools
import os
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, Protocol

from mcstudio.api.estimator import Batch, DrawSink
from mcstudio.core.errors import InputError
from mcstudio.study.job import Job

MAX_WORKERS = 1024
#: Below this many seconds, handing a batch to another thread costs more than it saves.
WORTH_A_THREAD = 1e-3

# The first number of a stream's key, which keeps the four uses of a seed apart.
BATCH, ROUND, START, ADAPT = range(4)


class BatchSpec(NamedTuple):
    """One batch to draw."""

    number: int
    round: int
    start: int
    size: int


def draw(
    job: Job, state: Any, order: BatchSpec, cancelled: threading.Event | None, draws: DrawSink | None = None
) -> Any:
    with (
        job.stream(BATCH, order.number, cancelled=cancelled) as stream,
        job.stream(ROUND, order.round, cancelled=cancelled) as round_stream,
    ):
        stream.raise_if_cancelled()
        return job.estimator.draw(state, Batch(order.size, order.start, stream, round_stream, draws))


class Pending(Protocol):
    def result(self) -> Any: ...


class Workers(Protocol):
    @property
    def lookahead(self) -> int:
        """How many batches to keep under way."""

    def submit(self, job: Job, state: Any, order: BatchSpec, cancelled: threading.Event) -> Pending: ...

    def close(self) -> None: ...


class Deferred(NamedTuple):
    """Work done by whoever asks for its result."""

    result: Callable[[], Any]


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """Daemon threads: `ThreadPoolExecutor` joins its own at exit, so a hung sampler would block that."""

    def __init__(self, count: int | None = None) -> None:
        self._count = core_count() if count is None else count
        if not 1 <= self._count <= MAX_WORKERS:
            raise InputError(f"Must be from 1 to {MAX_WORKERS}, not {count}.", "workers")
        self._queue: queue.SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = queue.SimpleQueue()
        self._started = 0
        self._parallel = False
        self.lookahead = 1

    def submit(self, job: Job, state: Any, order: BatchSpec, cancelled: threading.Event) -> Pending:
        work = functools.partial(draw, job, state, order, cancelled)
        if self._count == 1:
            return Deferred(work)
        if not self._parallel:
            return Deferred(functools.partial(self._timed, work))
        future: Future[Any] = Future()
        self._queue.put((future, work))
        if self._started < self._count:
            self._started += 1
            threading.Thread(target=self._serve, name="mcstudio-worker", daemon=True).start()
        return future

    def _timed(self, work: Callable[[], Any]) -> Any:
        began = time.perf_counter()
        tally = work()
        if time.perf_counter() - began > WORTH_A_THREAD:
            self._parallel = True
            self.lookahead = 3 * self._count
        return tally

    def _serve(self) -> None:
        while (item := self._queue.get()) is not None:
            future, work = item
            try:
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)

    def close(self) -> None:
        for _ in range(self._started):
            self._queue.put(None)


def workers_for(job: Job, count: int | None = None, cluster: str | None = None) -> Workers:
    """Threads, or the Dask cluster at an address, or "local" for worker processes on this machine."""
    if not cluster:
        return Threads(count)
    from mcstudio.engine.cluster import Cluster

    return Cluster(job, cluster, count or core_count())
