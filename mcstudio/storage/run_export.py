"""A result as CSV files, with a study that repeats it."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mcstudio.core.report import Report, Table
from mcstudio.files.exports import is_bulky
from mcstudio.files.names import free_name, safe_name
from mcstudio.study.files import study_bytes


def tables_of(report: Report) -> list[Table]:
    status = [("status", report.status), *[("error", report.error)] * bool(report.error)]
    remarks = [*(("warning", text) for text in report.warnings), *(("note", text) for text in report.notes)]
    return [_estimates(report), convergence(report), messages([*status, *remarks]), *report.tables.values()]


def messages(rows: Sequence[tuple[str, str]]) -> Table:
    return Table("messages", ("kind", "text"), tuple(rows))


def files_of(
    tables: Sequence[Table], is_free: Callable[[str, Table], bool] = lambda *_: True
) -> dict[str, Table]:
    """The table for each file, under names that are distinct on any system. A bulky one has two."""
    files: dict[str, Table] = {}

    def is_usable(table: Table, name: str) -> bool:
        return name.casefold() not in {"draws.csv", *map(str.casefold, files)} and is_free(name, table)

    for table in tables:
        for suffix in (".csv", ".npy") if is_bulky(table) else (".csv",):
            files[free_name(safe_name(table.name), suffix, functools.partial(is_usable, table))] = table
    return files


def study_file(study: Mapping[str, Any], rule: Mapping[str, Any]) -> bytes:
    """An exported study, with a comment that keeps the run's own stop rule if it has another."""
    words = ", ".join(f"{key} = {value}" for key, value in rule.items()) or "the method's own"
    comment = f"# [stop] holds the count that the run reached. Its rule was: {words}.\n"
    return (b"" if study.get("stop", {}) == rule else comment.encode()) + study_bytes(study)


def _estimates(report: Report) -> Table:
    columns = report.estimate_columns
    rows = tuple(tuple(getattr(each, key) for key in columns) for each in report.estimates.values())
    return Table("estimates", columns, rows)


def convergence(report: Report) -> Table:
    history = report.history
    columns = (history.value.tolist(), history.low.tolist(), history.high.tolist())
    rows = tuple(
        (int(samples), *cells)
        for samples, *points in zip(history.samples, *columns, strict=True)
        for cells in zip(history.names, *points, strict=True)
    )
    return Table("convergence", ("samples", "name", "value", "low", "high"), rows)
