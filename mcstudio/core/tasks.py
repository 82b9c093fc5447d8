"""Work in the background, with progress and cancellation."""

import threading
from collections.abc import Callable, Hashable
from concurrent import futures
from typing import Any, Generic, NamedTuple, Self, TypeVar

R = TypeVar("R")


class Task(Generic[R]):
    """Its thread is a daemon, so a plugin that hangs cannot keep the program from ending."""

    def __init__(self, work: Callable[..., R], *, monitored: bool = False) -> None:
        """`monitored` work takes the keywords `progress`, a function to call, and `cancelled`, an event."""
        self._work, self._monitored = work, monitored
        self._future: futures.Future[R] = futures.Future()
        self.cancelled = threading.Event()
        #: What the work last said of its progress.
        self.progress: Any = None

    def start(self) -> Self:
        threading.Thread(target=self.perform, name="mcstudio-task", daemon=True).start()
        return self

    def perform(self) -> None:
        """Do the work on the calling thread."""
        monitors = {"progress": self._note, "cancelled": self.cancelled} if self._monitored else {}
        try:
            self._future.set_result(self._work(**monitors))
        except BaseException as error:
            self._future.set_exception(error)

    def _note(self, progress: Any) -> None:
        self.progress = progress

    def wait(self, seconds: float | None = None) -> bool:
        """Whether it has ended, after waiting at most `seconds`."""
        return bool(futures.wait([self._future], seconds).done)

    def result(self) -> R:
        """Waits for the end, and raises whatever the work raised."""
        return self._future.result()


class _Awaited(NamedTuple):
    task: Task[Any]
    done: Callable[[Any], object]
    failed: Callable[[BaseException], object]


class TaskGroup:
    """Tasks whose results are handed over on the thread that calls `collect`.

    A new task cancels any with the same key, whose late result then never lands.
    """

    def __init__(self, started: Callable[[], object]) -> None:
        """`started` is called with each new task, so that the owner knows to call `collect`."""
        self._started = started
        self._awaited: dict[Hashable, _Awaited] = {}

    def start(
        self,
        key: Hashable,
        work: Callable[..., R],
        done: Callable[[R], object],
        failed: Callable[[BaseException], object],
        *,
        monitored: bool = False,
    ) -> Task[R]:
        """`work` must refer to plain data only, never to a widget."""
        self.cancel(key)
        task = Task(work, monitored=monitored).start()
        self._awaited[key] = _Awaited(task, done, failed)
        self._started()
        return task

    def cancel(self, key: Hashable) -> None:
        if awaited := self._awaited.pop(key, None):
            awaited.task.cancelled.set()

    def is_busy(self, key: Hashable = None) -> bool:
        return bool(self._awaited) if key is None else key in self._awaited

    def collect(self) -> None:
        for key, awaited in list(self._awaited.items()):
            if awaited.task.wait(0) and self._awaited.get(key) is awaited:
                del self._awaited[key]
                try:
                    result = awaited.task.result()
                except BaseException as error:
                    awaited.failed(error)
                else:
                    awaited.done(result)
