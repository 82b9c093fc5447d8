"""Results on standard output; progress and messages on standard error."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator, Sequence
from typing import IO, Any

import click

from mcstudio.cli.spelling import spelled_for
from mcstudio.core import answers, formatting
from mcstudio.core.report import Report, Table

MOST_ROWS = 60
MOST_COLUMNS = 12
#: What is shown of a table that has more.
HEAD_ROWS, HEAD_COLUMNS = 10, 6
PROGRESS_STEPS = 1000


def say(message: str) -> None:
    click.echo(_printable(message, sys.stderr), err=True)


def show(text: str = "") -> None:
    click.echo(_printable(text, sys.stdout))


def _printable(text: str, stream: IO[str] | None) -> str:
    # A label from a file must not be able to send escape codes to the terminal.
    text = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)
    return spelled_for(getattr(stream, "encoding", None) or "utf-8", text)


def reserve_output(context: click.Context, _: click.Parameter, as_json: bool) -> bool:
    """With --json, whatever else is printed, as by a plugin, goes to standard error."""
    if as_json:
        context.meta["json"] = context.obj.enter_context(_diverted_output())
    return as_json


@contextlib.contextmanager
def _diverted_output() -> Iterator[IO[str] | None]:
    """Gives the real standard output."""
    real: IO[str] | None = sys.stdout
    with contextlib.ExitStack() as stack:
        if real is sys.__stdout__ and real is not None and sys.__stderr__ is not None:
            # Compiled code and worker processes write to the descriptor.
            real.flush()
            real = stack.enter_context(os.fdopen(os.dup(1), "w", encoding="utf-8"))
            stack.callback(os.dup2, real.fileno(), 1)
            os.dup2(2, 1)
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield real


def show_json(data: Any) -> None:
    click.echo(json.dumps(data, allow_nan=False), file=click.get_current_context().meta["json"])


def show_rows(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    header, *rows = ([_printable(cell, sys.stdout) for cell in row] for row in (header, *rows))
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, ["-" * width for width in widths], *rows):
        show("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def show_table(table: Table, *, whole: bool = False) -> None:
    show(f"{table.name}: {table.caption}" if table.caption else table.name)
    height, width = table.shape
    is_cut = not whole and (height > MOST_ROWS or width > MOST_COLUMNS)
    down, across = (min(height, HEAD_ROWS), min(width, HEAD_COLUMNS)) if is_cut else table.shape
    header, rows = table.columns[:across], [formatting.table_row(table, row, across) for row in range(down)]
    if table.row_labels:
        header, rows = ["", *header], [[table.row_labels[at], *row] for at, row in enumerate(rows)]
    show_rows(header, rows)
    if is_cut:
        ways = "--out" if table.is_large else "--out or --json"
        show(f"(The first of {height:,} rows by {width:,} columns: use {ways} to get them all)")


def show_answers(report: Report) -> None:
    for answer in answers.answers_of(report):
        show(answers.sentence(answer) + f"\n  {answer.detail}" * bool(answer.detail))


def show_report(report: Report, name: str, noun: str) -> None:
    show_answers(report)
    took = formatting.duration(report.seconds)
    show(f"\n{name}: {report.status} after {report.samples:,} {noun} in {took}, seed {report.seed}\n")
    show_rows(*formatting.estimate_rows(list(report.estimates.values())))
    for table in report.shown_tables:
        show()
        show_table(table)
    remarks = [*(f"Note: {note}" for note in report.notes), *(f"Warning: {text}" for text in report.warnings)]
    if remarks:
        show("\n" + "\n".join(remarks))


class ProgressBar:
    """Appears only on a terminal, and only once the work has lasted a moment."""

    def __init__(self, title: str) -> None:
        self._bar: Any = None
        if sys.stderr.isatty():
            from tqdm import tqdm

            layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}<{remaining}{postfix}"
            self._bar = tqdm(
                desc=title, total=PROGRESS_STEPS, bar_format=layout, delay=0.3, leave=False, miniters=0
            )

    def update(self, fraction: float | None, detail: str = "") -> None:
        if self._bar is not None:
            self._bar.set_postfix_str(_printable(detail, sys.stderr), refresh=False)
            self._bar.update(round((fraction or 0) * PROGRESS_STEPS) - self._bar.n)

    def say(self, message: str) -> None:
        if self._bar is not None:
            self._bar.clear()
        say(message)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
