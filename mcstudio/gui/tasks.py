"""Slow work off the window's thread. Workers touch no Qt object: a timer collects their results."""

import gc
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, QTimer

from mcstudio.core.errors import Cancelled

R = TypeVar("R")
POLL_MILLISECONDS = 15


@dataclass
class _Task:
    future: Future[Any]
    done: Callable[[Any], object]
    failed: Callable[[BaseException], object]


class Tasks(QObject):
    """A new task replaces any with the same key, whose late result then never lands."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._tasks: dict[Hashable, _Task] = {}
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._collect)

    def start(
        self,
        key: Hashable,
        work: Callable[[], R],
        done: Callable[[R], object],
        failed: Callable[[BaseException], object],
    ) -> None:
        """`work` must refer to plain data only; `done` and `failed` are called on the window's thread."""
        future: Future[R] = Future()
        self._tasks[key] = _Task(future, done, failed)
        threading.Thread(target=_perform, args=(work, future), name="mcstudio-task", daemon=True).start()
        self._timer.start()

    def forget(self, key: Hashable) -> None:
        self._tasks.pop(key, None)

    def is_busy(self, key: Hashable = None) -> bool:
        return bool(self._tasks) if key is None else key in self._tasks

    def _collect(self) -> None:
        for key, task in list(self._tasks.items()):
            if task.future.done() and self._tasks.get(key) is task:
                del self._tasks[key]
                if (error := task.future.exception()) is not None:
                    task.failed(error)
                else:
                    task.done(task.future.result())
        if not self._tasks:
            self._timer.stop()


def _perform(work: Callable[[], R], future: Future[R]) -> None:
    try:
        future.set_result(work())
    except (Exception, SystemExit, Cancelled) as error:
        future.set_exception(error)


def ignore(_: object) -> None:
    pass


class Collector(QObject):
    """Runs Python's cyclic collector here: on a worker, it could destroy Qt objects and crash."""

    #: A full collection stalls the window, so it waits for this many young ones: more during a run.
    YOUNG_PER_FULL_IDLE, YOUNG_PER_FULL_BUSY = 30, 240

    def __init__(self, parent: QObject, is_idle: Callable[[], bool]) -> None:
        super().__init__(parent)
        self._is_idle = is_idle
        self._young = 0
        gc.disable()
        timer = QTimer(self, interval=250)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        if gc.get_count()[0] < gc.get_threshold()[0]:
            return
        self._young += 1
        if self._young >= (self.YOUNG_PER_FULL_IDLE if self._is_idle() else self.YOUNG_PER_FULL_BUSY):
            self._young = 0
            gc.collect()
        else:
            gc.collect(0)
