"""Plans a sweep and runs it."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from mcstudio.api.parameters import Parameters
from mcstudio.comparison.overlay import outlines_of
from mcstudio.comparison.plan import Combination, Plan, Settings, dotted, plan
from mcstudio.comparison.repeats import last_of, states_of
from mcstudio.core.blas import one_blas_thread
from mcstudio.core.errors import Cancelled, InputError, RunError
from mcstudio.core.report import Status
from mcstudio.engine.loop import final_report
from mcstudio.engine.workers import workers_for
from mcstudio.study import scenarios
from mcstudio.study.files import StudySource, input_files, load
from mcstudio.study.job import Study, fresh_seed, placing_keys, prepare
from mcstudio.what_if.axis import Axis
from mcstudio.what_if.result import Sweep
from mcstudio.what_if.series import Point


class _Table(Parameters):
    """A study's [sweep] table."""

    vary: dict[str, list[Any]] = {}

    _flatten = pydantic.field_validator("vary", mode="before")(dotted)


def sweep(
    study: StudySource,
    vary: Mapping[str, Iterable[Any]] | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    folder: Path | None = None,
    progress: Callable[[Sweep], None] | None = None,
    cancelled: threading.Event | None = None,
) -> Sweep:
    """Run a study once for each combination of the values in `vary`, all on the same seed.

    Without `vary`, it runs the study's [sweep] table, or else its scenarios. `folder` is what the study's
    paths are relative to. Setting `cancelled`, or Ctrl-C, gives the runs so far with the status "stopped".
    Raises `InputError` before any run, or `RunError` if every run failed.
    """
    values, own_folder = load(study)
    folder, source = folder or own_folder, [] if isinstance(study, Mapping) else [Path(study).resolve()]
    planned = _plan(values, vary, folder, source)
    axis, of_scenarios = Axis.of(planned), not planned.settings.vary
    points: list[Point] = []
    errors: list[str] = []

    def snapshot(status: Status) -> Sweep:
        return Sweep(status, planned, axis, tuple(points), tuple(errors))

    try:
        with workers_for(workers, cluster) as opened, one_blas_thread:
            for place, each in enumerate(planned.combinations):
                job = each.job.replace(seed=planned.seed)
                try:
                    last = last_of(states_of(job, opened, cancelled or threading.Event()))
                    report = final_report(job, last, plots=of_scenarios, answers=True)
                    kept = replace(report, tables={}, plots=())
                    points.append(Point(place, each, kept, outlines_of(report.plots)))
                except (RunError, InputError) as error:
                    errors.append(f"The run with {each.label} failed: {error}")
                if progress:
                    progress(snapshot("running"))
    except (Cancelled, KeyboardInterrupt):
        return snapshot("stopped")
    if not points:
        raise RunError(errors[0])
    return snapshot("failed" if errors else "finished")


def _plan(
    study: Mapping[str, Any], vary: Mapping[str, Iterable[Any]] | None, folder: Path, source: Sequence[Path]
) -> Plan:
    with placing_keys(study):
        outline = Study.parse(study)
    try:
        varied = _Table.parse(outline.sweep if vary is None else {"vary": vary}).vary
    except InputError as error:
        raise error.within("sweep") from None
    if varied:
        plain = {
            key: [v.item() if isinstance(v, np.generic) else v for v in each] for key, each in varied.items()
        }
        return plan(study, Settings.parse({"vary": plain}), folder, source, "sweep.vary")
    if not outline.scenarios:
        raise InputError(
            "Give a key and its values to vary, as in parameters.inputs.gap.sd=0.1,0.2,0.3, "
            "or give the study scenarios."
        )
    combinations = []
    for name, scenario in scenarios.read(study, folder).items():
        if scenario.fault:
            raise scenario.fault
        try:
            job = prepare({**study, **scenario.settings}, folder)
        except InputError as error:
            raise scenarios.in_scenario(name, error) from None
        combinations.append(Combination((name,), name, name, job, {}))
    seed = fresh_seed() if outline.seed is None else outline.seed
    return Plan(
        study,
        Settings.parse({}),
        seed,
        tuple(combinations),
        frozenset({*source, *input_files([study], folder)}),
        folder,
    )
