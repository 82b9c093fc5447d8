"""The functions that a Python script calls."""

from collections.abc import Mapping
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
) -> Report:
    """Run a study file, or a dict of the same shape. Raises `InputError` or `RunError`."""
    job = prepare(*load(study))
    return run_to_end(job, workers_for(workers, cluster), history=history, plots=plots)


def sampler(name: str, *, seed: int | None = None, using: Mapping[str, str] = {}, **parameters: Any) -> Any:
    """A sampler such as "normal/box-muller". `using` names the samplers that it draws from, by kind."""
    kind, _, short_name = name.partition("/")
    check_kind(kind)
    names = {**using, kind: short_name} if short_name else using
    for other in names:
        check_kind(other)
    choices = choose_samplers(names, {kind: parameters})
    return Stream(choices, fresh_seed() if seed is None else seed).sampler(kind)
