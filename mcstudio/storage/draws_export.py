"""A run's raw draws as CSV. They are never kept, so the run is replayed from its seed."""

import contextlib
import io
import threading
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from mcstudio.api.schedule import Stop
from mcstudio.core.arrays import Array
from mcstudio.core.errors import Cancelled, InputError, RunError
from mcstudio.engine.loop import Loop
from mcstudio.engine.workers import Threads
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
        sink = _CsvSink(file, len(columns), cancelled)
        loop = Loop(job.replace(stop=Stop(samples=samples)), Threads(1), history=False, draws=sink)
        try:
            with contextlib.closing(iter(loop)) as states:
                for state in states:
                    if progress is not None:
                        progress(state.samples)
                    if state.samples >= samples:
                        break
        except RunError as error:
            # The loop blames the estimator for any error inside a batch, a full disk too.
            raise sink.write_error or error from None
        sink.flush()


class _CsvSink:
    """Writes draws as they come, a chunk at a time."""

    def __init__(self, file: BinaryIO, width: int, cancelled: threading.Event | None) -> None:
        self._file = file
        self._cancelled = cancelled
        self._buffer = np.empty((max(CHUNK_CELLS // width, 1), width), order="F")
        self._held = 0
        self.write_error: OSError | None = None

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
            self.write_error = error
            raise
