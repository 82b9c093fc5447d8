"""A run as one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from mcstudio.core import formatting
from mcstudio.core.report import Report, Table
from mcstudio.core.tables import DataTable, Matrix
from mcstudio.files.atomic import replacing
from mcstudio.files.figures import figure_svg
from mcstudio.storage.provenance import rerun_study, versions
from mcstudio.study.files import describe, study_bundle
from mcstudio.study.job import Job

MOST_ESTIMATES = 1000
MOST_ROWS = 100
MOST_INPUT_ROWS = 20
MOST_COLUMNS = 12
MOST_ATTACHED_BYTES = 20_000_000


class Shown(NamedTuple):
    """A table as text, cut to what a page can hold."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labelled: bool
    remarks: Sequence[str]


def write_report(path: Path, job: Job, report: Report) -> None:
    import jinja2

    source = (resources.files("mcstudio_resources") / "report.html").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    used = versions(job)
    inputs = list(_inputs(job))
    study, files = study_bundle({**rerun_study(job, report), "versions": used})
    left_out = [name for name, content in files.items() if len(content) > MOST_ATTACHED_BYTES]
    page = environment.from_string(source).render(
        title=job.title or job.estimator.title,
        about=job.description,
        estimator=job.estimator,
        report=report,
        duration=formatting.duration(report.seconds),
        written=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
        estimates=_estimates(report),
        # Inside HTML, an <svg> element needs no namespaces.
        plots=[
            (plot.title, re.sub(r' xmlns(:\w+)?="[^"]*"', "", figure_svg(plot), count=2))
            for plot in report.plots
        ],
        tables=[_shown(table, MOST_ROWS) for table in report.tables.values()],
        settings=[(name, value) for name, value in inputs if isinstance(value, str)],
        input_tables=[value for _, value in inputs if isinstance(value, Shown)],
        study=study,
        attachments=[
            (name, base64.b64encode(files[name]).decode()) for name in files if name not in left_out
        ],
        left_out=left_out,
        versions=used,
    )
    with replacing(path) as file:
        file.write(page.encode(errors="replace"))


def _estimates(report: Report) -> Shown:
    estimates = list(report.estimates.values())
    header, rows = formatting.estimate_rows(estimates[:MOST_ESTIMATES])
    return Shown("Estimates", header, rows, True, _cut(len(estimates), MOST_ESTIMATES, "rows"))


def _cut(count: int, most: int, noun: str) -> list[str]:
    return (
        [f"The first {most:,} of {count:,} {noun} are shown; the exported files have all."]
        if count > most
        else []
    )


def _shown(table: Table, most_rows: int, height: int | None = None, notes: Sequence[str] = ()) -> Shown:
    header = list(table.columns[:MOST_COLUMNS])
    rows = [[formatting.number(cell) for cell in row[:MOST_COLUMNS]] for row in table.rows[:most_rows]]
    if table.row_labels:
        header = ["", *header]
        rows = [[label, *row] for label, row in zip(table.row_labels, rows, strict=False)]
    remarks = [table.caption, *notes, *_cut(height or len(table.rows), most_rows, "rows")]
    remarks += _cut(len(table.columns), MOST_COLUMNS, "columns")
    return Shown(table.title, header, rows, bool(table.row_labels), [text for text in remarks if text])


def _inputs(job: Job) -> Iterator[tuple[str, str | Shown]]:
    yield "estimator", job.estimator.name
    yield from _settings("", job.estimator.parameters.plain())
    for kind in job.kinds_in_use():
        if choice := job.choices.get(kind):
            yield f"{kind} sampler", choice.sampler.name
            yield from _settings(f"{kind} sampler", choice.parameters.plain())
    yield from _settings("stop", job.stop.plain())
    yield "seed", str(job.seed)


def _settings(name: str, value: Any) -> Iterator[tuple[str, str | Shown]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _settings(f"{name} › {key}" if name else key, item)
    elif isinstance(value, Matrix):
        yield name, describe(value)
        columns = value.column_labels or tuple(str(at + 1) for at in range(value.values.shape[1]))
        table = Table(name, columns, value.values, value.row_labels)
        yield name, _shown(table, MOST_INPUT_ROWS, notes=value.notes)
    elif isinstance(value, DataTable):
        yield name, describe(value)
        rows = tuple(zip(*(column[:MOST_INPUT_ROWS] for column in value.columns), strict=True))
        table = Table(name, value.names, rows, value.row_labels)
        yield name, _shown(table, MOST_INPUT_ROWS, value.row_count, value.notes)
    elif value not in (None, [], ""):
        yield name, _text(value)


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        more = f", … ({len(value):,} in all)" if len(value) > MOST_ROWS else ""
        return f"[{', '.join(map(_text, value[:MOST_ROWS]))}{more}]"
    return str(value).lower() if isinstance(value, bool) else str(value)
