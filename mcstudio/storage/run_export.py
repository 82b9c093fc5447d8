"""A run as CSV files, with a study that repeats it."""

from pathlib import Path
from typing import Any

from mcstudio.core.report import Report, Table
from mcstudio.files.atomic import write_together
from mcstudio.files.exports import table_bytes
from mcstudio.files.names import safe_name
from mcstudio.storage.provenance import rerun_study, versions
from mcstudio.study.files import study_bytes
from mcstudio.study.job import Job

ESTIMATE_COLUMNS = ("name", "value", "low", "high", "stderr", "reference", "guaranteed", "trusted")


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
