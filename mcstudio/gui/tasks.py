"""Slow work off the window's thread. Workers touch no Qt object: a timer collects their results."""

import gc
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from mcstudio.core.tasks import TaskGroup

POLL_MILLISECONDS = 15


class Tasks(TaskGroup):
    """A group of tasks whose results land on the window's thread, for as long as `parent` lives."""

    def __init__(self, parent: QObject) -> None:
        timer = self._timer = QTimer(parent, interval=POLL_MILLISECONDS)
        super().__init__(timer.start)
        timer.timeout.connect(lambda: self._poll())

    def _poll(self) -> None:
        self.collect()
        if not self.is_busy():
            self._timer.stop()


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
