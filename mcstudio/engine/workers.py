"""Where batches are drawn: on this machine's threads, or else on a cluster."""

import functools
import os
import queue
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, Self

from mcstudio.core.errors import InputError
from mcstudio.core.tasks import Task
from mcstudio.engine.batches import BatchSpec, Deferred, Pending, Workers, draw_noting_samplers
from mcstudio.study.job import Job

MAX_WORKERS = 1024
#: Below this many seconds, handing a batch to another thread costs more than it saves.
WORTH_A_THREAD = 1e-3


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Threads:
    """Daemon threads: `ThreadPoolExecutor` joins its own at exit, so a hung sampler would block that."""

    def __init__(self, count: int | None = None) -> None:
        self._count = core_count() if count is None else count
        if not 1 <= self._count <= MAX_WORKERS:
            raise InputError(f"Must be from 1 to {MAX_WORKERS}, not {count}.", "workers")
        self._reset()

    def _reset(self) -> None:
        self._queue: queue.SimpleQueue[Task[Any] | None] = queue.SimpleQueue()
        self._started = 0
        self._parallel = False
        self.lookahead = 1

    def submit(self, job: Job, state: Any, spec: BatchSpec, cancelled: threading.Event) -> Pending:
        work = functools.partial(draw_noting_samplers, job, state, spec, cancelled)
        if self._count == 1:
            return Deferred(work)
        if not self._parallel:
            return Deferred(functools.partial(self._timed, work))
        return self._handed_over(Task(work))

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
        """The caller takes items too, so it never waits for a thread that is busy with other work."""
        items = list(items)
        if min(self._count, len(items)) < 2:
            return map(function, items)
        self._go_parallel()  # Work that is large enough to share has batches that are too.
        tasks = [Task(functools.partial(function, item)) for item in items]
        unclaimed = iter(tasks)

        def claim() -> None:
            for task in unclaimed:
                task.perform()

        for _ in range(min(self._count, len(tasks)) - 1):
            self._handed_over(Task(claim))
        claim()
        return [task.result() for task in tasks]

    def _handed_over(self, task: Task[Any]) -> Task[Any]:
        self._queue.put(task)
        if self._started < self._count:
            self._started += 1
            Task(functools.partial(_serve, self._queue)).start()
        return task

    def _timed(self, work: Callable[[], Any]) -> Any:
        began = time.perf_counter()
        tally = work()
        if time.perf_counter() - began > WORTH_A_THREAD:
            self._go_parallel()
        return tally

    def _go_parallel(self) -> None:
        self._parallel, self.lookahead = True, 3 * self._count

    def end_run(self) -> None:
        if self._parallel:
            for _ in range(self._started):
                self._queue.put(None)
            self._reset()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


def _serve(tasks: "queue.SimpleQueue[Task[Any] | None]") -> None:
    for task in iter(tasks.get, None):
        task.perform()


def workers_for(count: int | None = None, cluster: str | None = None) -> Workers:
    """Threads, or the Dask cluster at an address, or "local" for worker processes on this machine."""
    if not cluster:
        return Threads(count)
    from mcstudio.engine.cluster import Cluster

    return Cluster(cluster, count or core_count())
