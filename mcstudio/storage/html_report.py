"""A run as one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from mcstudio.core import answers, formatting
from mcstudio.core.report import Report, Table
from mcstudio.core.tables import AnyMatrix, DataTable, SparseMatrix
from mcstudio.files.atomic import write_bytes
from mcstudio.files.figures import figure_svg
from mcstudio.storage.provenance import Provenance
from mcstudio.study.files import study_bytes
from mcstudio.study.tables import split_off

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
    #: The columns that hold words, which go to the left. Numbers go to the right.
    worded: Collection[int] = ()


def write_report(path: Path, provenance: Provenance, report: Report) -> None:
    import jinja2

    source = (resources.files("mcstudio_resources") / "report.html").read_text("utf-8")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    inputs = list(_inputs(provenance))
    study, files = split_off(provenance.repeating(report))
    left_out = [name for name, content in files.items() if len(content) > MOST_ATTACHED_BYTES]
    page = environment.from_string(source).render(
        title=provenance.study.get("title") or provenance.estimator_title,
        about=provenance.study.get("description"),
        provenance=provenance,
        report=report,
        duration=formatting.duration(report.seconds),
        written=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
        answers=answers.answers_of(report),
        sentence=answers.sentence,
        estimates=_estimates(report),
        # Inside HTML, an <svg> element needs no namespaces.
        plots=[
            (plot.title, re.sub(r' xmlns(:\w+)?="[^"]*"', "", figure_svg(plot), count=2))
            for plot in report.plots
        ],
        tables=[_result_table(table, report) for table in report.shown_tables],
        settings=[(name, value) for name, value in inputs if isinstance(value, str)],
        input_tables=[value for _, value in inputs if isinstance(value, Shown)],
        study=study_bytes(study).decode(),
        attachments=[
            (name, base64.b64encode(files[name]).decode()) for name in files if name not in left_out
        ],
        left_out=left_out,
    )
    write_bytes(path, page.encode(errors="replace"))


def _estimates(report: Report) -> Shown:
    estimates = list(report.estimates.values())
    shown = estimates[:MOST_ESTIMATES]
    header = answers.estimate_headings(shown)
    rows = [[answers.called(each), *answers.typeset_cells(each)][: len(header)] for each in shown]
    return Shown("Estimates", header, rows, True, _cut(len(estimates), MOST_ESTIMATES, "rows"))


def _result_table(table: Table, report: Report) -> Shown:
    shown = _shown(table.replace(row_labels=tuple(answers.row_headings(table, report))), MOST_ROWS)
    is_named = table.output in ("", *table.title.split())
    return shown if is_named else shown._replace(title=f"{table.output}: {table.title}")


def _cut(count: int, most: int, noun: str) -> list[str]:
    return (
        [f"The first {most:,} of {count:,} {noun} are shown; the exported files have all."]
        if count > most
        else []
    )


def _shown(table: Table, most_rows: int, height: int | None = None, notes: Sequence[str] = ()) -> Shown:
    header, labelled = list(table.headings[:MOST_COLUMNS]), bool(table.row_labels)
    cells = [row[:MOST_COLUMNS] for row in table.rows[:most_rows]]
    rows = [
        [
            text if isinstance(cell, str) else answers.typeset(text)
            for cell, text in zip(row, formatting.table_row(table, at, MOST_COLUMNS), strict=True)
        ]
        for at, row in enumerate(cells)
    ]
    kinds = (
        {isinstance(cell, str) for cell in column if cell not in (None, "")}
        for column in zip(*cells, strict=False)
    )
    worded = {at + labelled for at, kind in enumerate(kinds) if kind == {True}}
    if labelled:
        header = ["", *header]
        rows = [[label, *row] for label, row in zip(table.row_labels, rows, strict=False)]
    remarks = [table.caption, *notes, *_cut(height or len(table.rows), most_rows, "rows")]
    remarks += _cut(len(table.columns), MOST_COLUMNS, "columns")
    return Shown(table.title, header, rows, labelled, [text for text in remarks if text], worded)


def _inputs(provenance: Provenance) -> Iterator[tuple[str, str | Shown]]:
    study = provenance.study
    yield "estimator", study["estimator"]
    yield from _settings("", study.get("parameters", {}))
    for kind, name in provenance.samplers.items():
        yield f"{kind} sampler", name
        yield from _settings(f"{kind} sampler", study.get("sampler_parameters", {}).get(kind, {}))
    for kind, name in provenance.unused_samplers.items():
        yield f"{kind} sampler", f"{name} (not used)"
    yield from _settings("stop", study.get("stop", {}))
    yield from _settings("seed", study.get("seed"))


def _settings(name: str, value: Any) -> Iterator[tuple[str, str | Shown]]:
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _settings(f"{name} › {key}" if name else key, item)
    elif isinstance(value, AnyMatrix):
        yield name, "a {:,} x {:,} matrix".format(*value.shape)
        yield from _settings(name, value.preset)
        if isinstance(value, SparseMatrix):
            yield from _settings(name, {"entries": f"{len(value.entries):,}", "notes": " ".join(value.notes)})
            return
        columns = value.column_labels or tuple(str(at + 1) for at in range(value.values.shape[1]))
        table = Table(name, columns, value.values, value.row_labels)
        yield name, _shown(table, MOST_INPUT_ROWS, notes=value.notes)
    elif isinstance(value, DataTable):
        yield name, f"a table of {value.row_count:,} rows and {len(value.names):,} columns"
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
