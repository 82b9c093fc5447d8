"""A run's raw draws as CSV. They are never kept, so the run is replayed from its seed."""

import contextlib
import functools
import io
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mcstudio.api.schedule import Stop
from mcstudio.core.arrays import Array
from mcstudio.core.errors import Cancelled, InputError, RunError
from mcstudio.engine.loop import Loop
from mcstudio.engine.workers import BatchSpec, Deferred, Pending, draw
from mcstudio.files.atomic import replacing
from mcstudio.files.exports import csv_bytes
from mcstudio.study.job import Job

CHUNK_CELLS = 1 << 18


def export_draws(
    path: Path,
    job: Job,
    samples: int,
    progress: Callable[[int], None] | None = None,
    cancelled: threading.Event | None = None,
) -> None:
    """Replay a run of `samples` samples and stream its raw draws to `path`. May raise `Cancelled`.

    `progress` is given the number of samples replayed so far.
    """
    columns = job.estimator.draw_columns()
    if not columns:
        raise InputError(f"The estimator {job.estimator.name} has no raw draws to export.")
    if samples < 1:
        raise InputError("The run has drawn nothing yet.")
    with replacing(path) as file:
        file.write(csv_bytes(columns))
        replay = _Replay(file, len(columns), cancelled, progress or (lambda _: None))
        loop = Loop(job.replace(stop=Stop(samples=samples)), replay, history=False)
        with replay.blaming_the_disk(), contextlib.closing(iter(loop)) as positions:
            for position in positions:
                replay.progress(position.samples)
                if position.samples >= samples:
                    break
        replay.flush()


class _Replay:
    """Workers that draw each batch in turn, and the sink that writes its draws as they come."""

    lookahead = 1

    def __init__(
        self, file: BinaryIO, width: int, cancelled: threading.Event | None, progress: Callable[[int], None]
    ) -> None:
        self.progress = progress
        self._file = file
        self._cancelled = cancelled
        self._buffer = np.empty((max(CHUNK_CELLS // width, 1), width), order="F")
        self._held = 0
        self._write_error: OSError | None = None

    def submit(self, job: Job, state: Any, order: BatchSpec, cancelled: threading.Event) -> Pending:
        return Deferred(functools.partial(draw, job, state, order, self._cancelled, self))

    def close(self) -> None:
        pass

    def append(self, draws: Array) -> None:
        width = self._buffer.shape[1]
        if draws.ndim != 2 or draws.shape[1] != width:
            raise RunError(f"The estimator names {width} columns of draws, but gave the shape {draws.shape}.")
        while len(draws):
            count = min(len(draws), len(self._buffer) - self._held)
            self._buffer[self._held : self._held + count] = draws[:count]
            self._held, draws = self._held + count, draws[count:]
            if self._held == len(self._buffer):
                self.flush()

    def flush(self) -> None:
        import polars as pl

        if self._cancelled is not None and self._cancelled.is_set():
            raise Cancelled
        text = io.BytesIO()
        frame = pl.from_numpy(self._buffer[: self._held], orient="row")
        frame.write_csv(text, include_header=False, line_terminator="\r\n")
        self._held = 0
        try:
            self._file.write(text.getbuffer())
        except OSError as error:
            self._write_error = error
            raise

    @contextlib.contextmanager
    def blaming_the_disk(self) -> Iterator[None]:
        """The loop lays any error inside a batch at the estimator's door."""
        try:
            yield
        except RunError as error:
            raise self._write_error or error from None
