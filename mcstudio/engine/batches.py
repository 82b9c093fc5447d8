"""One batch, and the interface of whatever draws batches."""

import threading
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

from mcstudio.api.estimator import Batch, DrawSink
from mcstudio.study.job import Job

# The first number of a stream's key, which keeps the four uses of a seed apart.
BATCH, ROUND, START, ADAPT = range(4)
#: A batch's tally, and the kinds of sampler that it drew from.
Drawn: TypeAlias = tuple[Any, tuple[str, ...]]


class BatchSpec(NamedTuple):
    """One batch to draw."""

    number: int
    round: int
    start: int
    size: int


def draw(
    job: Job,
    state: Any,
    spec: BatchSpec,
    cancelled: threading.Event | None,
    draws: DrawSink | None = None,
    drawn: set[str] | None = None,
) -> Any:
    with (
        job.stream(BATCH, spec.number, cancelled=cancelled, drawn=drawn) as stream,
        job.stream(ROUND, spec.round, cancelled=cancelled, drawn=drawn) as round_stream,
    ):
        stream.raise_if_cancelled()
        return job.estimator.draw(state, Batch(spec.size, spec.start, stream, round_stream, draws))


def draw_noting_samplers(
    job: Job, state: Any, spec: BatchSpec, cancelled: threading.Event | None, draws: DrawSink | None = None
) -> Drawn:
    kinds: set[str] = set()
    return draw(job, state, spec, cancelled, draws, kinds), tuple(kinds)


class Pending(Protocol):
    def result(self) -> Drawn: ...


class Workers(Protocol):
    """Draws the batches of one run after another, until the end of its `with` block."""

    @property
    def lookahead(self) -> int:
        """How many batches to keep under way."""

    def submit(self, job: Job, state: Any, spec: BatchSpec, cancelled: threading.Event) -> Pending: ...

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterable[Any]:
        """Share the pieces of a step between rounds, which use this process's memory."""

    def end_run(self) -> None: ...

    def __enter__(self) -> Self: ...

    def __exit__(self, *_: object) -> None: ...


class Deferred(NamedTuple):
    """Work done by whoever asks for its result."""

    result: Callable[[], Any]
