"""The functions that a Python script calls."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from mcstudio.api.stream import Stream
from mcstudio.core.report import Report
from mcstudio.engine.loop import run_to_end
from mcstudio.engine.workers import workers_for
from mcstudio.study.files import StudySource, load
from mcstudio.study.job import check_kind, choose_samplers, fresh_seed, prepare


def run(
    study: StudySource,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    history: bool = True,
    plots: bool = False,
    report: str | os.PathLike[str] | None = None,
    xlsx: str | os.PathLike[str] | None = None,
) -> Report:
    """Run a study file, or a dict of the same shape. Raises `InputError` or `RunError`.

    `report` names a PDF or HTML file to write, and `xlsx` a workbook of the tables.
    """
    if report is None and xlsx is None:
        return run_to_end(prepare(*load(study)), workers_for(workers, cluster), history=history, plots=plots)
    from mcstudio.workspace import exports, runs
    from mcstudio.workspace.documents import Document

    start = runs.new_result(Document(*load(study), None if isinstance(study, Mapping) else Path(study)))
    assert start.job is not None
    if report is not None:
        exports.check_report(start, Path(report))
    if xlsx is not None:
        exports.check_workbook(start, Path(xlsx))
    result = replace(start, report=run_to_end(start.job, workers_for(workers, cluster), plots=True))
    for path, write in ((report, exports.export_report), (xlsx, exports.export_workbook)):
        if path is not None:
            _warn(write(result, Path(path)))
    return result.report


def export(
    run: str | os.PathLike[str],
    file: str | os.PathLike[str],
    *,
    author: str | None = None,
    notes: str | None = None,
) -> None:
    """Write a saved run's report as .pdf or .html, or its tables as .xlsx."""
    from mcstudio.storage import store
    from mcstudio.workspace import exports, runs

    result = runs.stored_result(store.find(os.fspath(run)), to_continue=False)
    write = exports.export_workbook if Path(file).suffix.lower() == ".xlsx" else exports.export_report
    _warn(write(result.reworded(author=author, notes=notes), Path(file)))


def _warn(remarks: list[str]) -> None:
    for remark in remarks:
        warnings.warn(remark, stacklevel=3)


def sampler(name: str, *, seed: int | None = None, using: Mapping[str, str] = {}, **parameters: Any) -> Any:
    """A sampler such as "normal/box-muller". `using` names the samplers that it draws from, by kind."""
    kind, _, short_name = name.partition("/")
    check_kind(kind)
    names = {**using, kind: short_name} if short_name else using
    for other in names:
        check_kind(other)
    choices = choose_samplers(names, {kind: parameters})
    return Stream(choices, fresh_seed() if seed is None else seed).sampler(kind)
