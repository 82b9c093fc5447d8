"""The functions that a Python script calls."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from mcstudio.api.report import Report
from mcstudio.api.stream import Stream
from mcstudio.engine.loop import run_to_end
from mcstudio.engine.workers import workers_for
from mcstudio.files.studies import read_study
from mcstudio.study import check_kind, choose_samplers, fresh_seed, prepare

StudySource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]


def load(study: StudySource) -> tuple[Mapping[str, Any], Path]:
    """A study's data, and the folder that its paths are relative to."""
    if isinstance(study, Mapping):
        return study, Path()
    return read_study(Path(study)), Path(study).parent


def run(
    study: StudySource,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    history: bool = True,
    plots: bool = False,
) -> Report:
    """Run a study file, or a dict of the same shape. Raises `InputError` or `RunError`."""
    job = prepare(*load(study))
    return run_to_end(job, workers_for(job, workers, cluster), history=history, plots=plots)


def sampler(name: str, *, seed: int | None = None, using: Mapping[str, str] = {}, **parameters: Any) -> Any:
    """A sampler such as "normal/box-muller". `using` names the samplers that it draws from, by kind."""
    kind, _, short_name = name.partition("/")
    check_kind(kind)
    names = {**using, kind: short_name} if short_name else using
    for other in names:
        check_kind(other)
    choices = choose_samplers(names, {kind: parameters})
    return Stream(choices, fresh_seed() if seed is None else seed).sampler(kind)
