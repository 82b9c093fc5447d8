"""Results as CSV, at full precision, for pandas, R and spreadsheets."""

import contextlib
import csv
import functools
import io
import math
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from mcstudio.api.cells import column_names
from mcstudio.api.report import Report, Table
from mcstudio.api.schedule import Stop
from mcstudio.api.stream import Cancelled
from mcstudio.arrays import Array
from mcstudio.engine.loop import Loop
from mcstudio.engine.workers import Deferred, Order, Pending, draw
from mcstudio.errors import InputError, RunError
from mcstudio.files.atomic import replacing, write_together
from mcstudio.files.names import safe_name
from mcstudio.files.provenance import rerun_study, versions
from mcstudio.files.studies import study_bytes
from mcstudio.study import Job

CHUNK_CELLS = 1 << 18
ESTIMATE_COLUMNS = ("name", "value", "low", "high", "stderr", "reference", "guaranteed", "trusted")

_NUMBER = r"[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|inf)"
_HARMLESS = re.compile(rf"{_NUMBER}( ± {_NUMBER})?%?|[-+]", re.IGNORECASE)


def inert(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not _HARMLESS.fullmatch(text)
    return f"'{text}" if is_formula else text


def table_files(report: Report) -> dict[str, Table]:
    """The tables that a run exports, by file name."""
    tables = {"estimates": _estimates(report), "convergence": _convergence(report)}
    tables["messages"] = _messages(report)
    for table in report.tables.values():
        name = stem = safe_name(table.name)
        copy = 1
        while name.casefold() in {"draws", *map(str.casefold, tables)}:
            copy += 1
            name = f"{stem}-{copy}"
        tables[name] = table
    return {f"{name}.csv": table for name, table in tables.items()}


def export_run(folder: Path, job: Job, report: Report) -> list[Path]:
    """Write a run's results and a study that repeats it. No file changes until all are written."""
    contents = {folder / name: table_bytes(table) for name, table in table_files(report).items()}
    study = rerun_study(job, report)
    path = folder / "study.toml"
    contents[path] = _stop_comment(job, study) + study_bytes(path, {**study, "versions": versions(job)})
    write_together(contents)
    return list(contents)


def write_table(path: Path, table: Table) -> None:
    write_together({path: table_bytes(table)})


def _stop_comment(job: Job, study: dict[str, Any]) -> bytes:
    if study.get("stop", {}) == job.stop.plain():
        return b""
    rule = ", ".join(f"{key} = {value}" for key, value in job.stop.plain().items()) or "the method's own"
    return f"# [stop] holds the count that the run reached. Its rule was: {rule}.\n".encode()


def _estimates(report: Report) -> Table:
    rows = tuple(tuple(getattr(each, key) for key in ESTIMATE_COLUMNS) for each in report.estimates.values())
    return Table("estimates", ESTIMATE_COLUMNS, rows)


def _convergence(report: Report) -> Table:
    history = report.history
    columns = (history.value.tolist(), history.low.tolist(), history.high.tolist())
    rows = tuple(
        (int(samples), *cells)
        for samples, *marks in zip(history.samples, *columns, strict=True)
        for cells in zip(history.names, *marks, strict=True)
    )
    return Table("convergence", ("samples", "name", "value", "low", "high"), rows)


def _messages(report: Report) -> Table:
    rows = [("status", report.status), *([("error", report.error)] if report.error else [])]
    rows += [*(("warning", text) for text in report.warnings), *(("note", text) for text in report.notes)]
    return Table("messages", ("kind", "text"), tuple(rows))


def table_bytes(table: Table) -> bytes:
    rows: Iterable[Sequence[Any]] = table.rows.tolist() if isinstance(table.rows, np.ndarray) else table.rows
    if not table.row_labels:
        return _csv_bytes(table.columns, rows)
    labelled = ((label, *row) for label, row in zip(table.row_labels, rows, strict=True))
    return _csv_bytes(("label", *table.columns), labelled)


def _csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Any]] = ()) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(inert, column_names(header)))
    writer.writerows(map(_cell, row) for row in rows)
    content = text.getvalue()
    # Excel needs the byte order mark to see UTF-8; older R trips on it, so it is there only when needed.
    return content.encode("ascii" if content.isascii() else "utf-8-sig", errors="replace")


def _cell(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value).title()
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    return inert(value) if isinstance(value, str) else value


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
        file.write(_csv_bytes(columns))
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

    def submit(self, job: Job, state: Any, order: Order, cancelled: threading.Event) -> Pending:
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
