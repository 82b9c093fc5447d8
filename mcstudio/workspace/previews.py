"""Runs that follow a number while it is dragged, and are not kept."""

import functools
import time
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from mcstudio.core.report import ENDED
from mcstudio.core.tasks import TaskGroup
from mcstudio.workspace.documents import Document
from mcstudio.workspace.runs import ActiveRun, Result, RunOptions, new_result

#: A preview that has nothing to show after this many seconds gives way to a newer one.
PATIENCE_SECONDS = 0.5
Origin = TypeVar("Origin")


class _Request(NamedTuple, Generic[Origin]):
    document: Document
    options: RunOptions
    origin: Origin


class Previews(Generic[Origin]):
    """Edits come faster than pictures. So one preview starts at a time, and only the newest edit waits."""

    def __init__(self, show: Callable[[ActiveRun, Origin], object], busy: Callable[[], object]) -> None:
        """`show` gets each preview once it has something to show. `busy` asks for calls of `poll`."""
        self._show, self._busy = show, busy
        self._tasks = TaskGroup(busy)
        self._waiting: _Request[Origin] | None = None
        self._starting: tuple[ActiveRun, Origin, float] | None = None

    @property
    def is_busy(self) -> bool:
        return self._tasks.is_busy() or self._waiting is not None or self._starting is not None

    def request(self, document: Document, options: RunOptions, origin: Origin) -> None:
        self._waiting = _Request(document, options, origin)
        self.poll()
        self._busy()

    def cancel(self) -> None:
        self._tasks.cancel("prepare")
        if self._starting is not None:
            self._starting[0].stop()
        self._waiting = self._starting = None

    def poll(self) -> None:
        self._tasks.collect()
        if self._starting is not None:
            run, origin, began = self._starting
            if run.report.estimates or run.report.status in ENDED:
                self._starting = None
                self._show(run, origin)
            elif self._waiting is not None and time.perf_counter() - began > PATIENCE_SECONDS:
                self._starting = None
                run.stop()
        if self._waiting is not None and self._starting is None and not self._tasks.is_busy():
            request, self._waiting = self._waiting, None
            self._tasks.start(
                "prepare",
                functools.partial(new_result, request.document),
                functools.partial(self._begin, request),
                # The form says what is wrong with a value, and the last preview stays in view.
                lambda _: self._busy(),
            )

    def _begin(self, request: _Request[Origin], start: Result) -> None:
        self._starting = ActiveRun(start, request.options), request.origin, time.perf_counter()
