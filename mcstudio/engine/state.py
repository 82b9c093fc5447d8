"""Where a run stands, and the report that it gives there."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.errors import blaming
from mcstudio.core.records import Record
from mcstudio.core.report import Estimate, History, Report, Status
from mcstudio.study.job import Job

NO_HISTORY = History()


class HistoryPoint(Record, stored_as="history_point"):
    """The estimates at one sample count: a row of value, low and high for each name."""

    samples: int
    names: tuple[str, ...]
    values: Array

    @classmethod
    def of(cls, samples: int, estimates: Sequence[Estimate]) -> "HistoryPoint":
        values = np.array([(e.value, e.low, e.high) for e in estimates], dtype=float).reshape(-1, 3)
        return cls(samples, tuple(estimate.name for estimate in estimates), values)


class RunState(Record, stored_as="run_state"):
    """All that a run has done. With its job, this is enough to go on to the same bits."""

    state: Any
    tally: Any = None
    round: int = 0
    #: Batches merged, in all rounds.
    batches: int = 0
    #: Samples drawn, in all rounds and in this one.
    samples: int = 0
    round_samples: int = 0
    seconds: float = 0.0
    marks: tuple[HistoryPoint, ...] = ()
    #: The count at which the tolerance was last checked, and its worst half-width over that allowed.
    checked: int = 0
    excess: float = np.inf
    #: Set when the last batch was cut short to meet a count. Going on starts from here and draws
    #: that batch in full, so a continued run equals one that was never interrupted.
    before_cut: "RunState | None" = None


def report_at(
    job: Job, position: RunState | None, status: Status, *, plots: bool = False, progress: float | None = None
) -> Report:
    if position is None or (position.tally is None and position.round == 0):
        return Report(status, job.seed, 0, position.seconds if position else 0.0, progress=progress)
    estimator = job.estimator
    with blaming(f"The estimator {estimator.name}"):
        findings = estimator.findings(position.state, position.tally)
        earlier = [mark for mark in position.marks if mark.samples < position.samples]
        now = [HistoryPoint.of(position.samples, findings.estimates)] if position.marks or plots else []
        history = _history([*earlier, *now]) if now else NO_HISTORY
        drawn = tuple(estimator.plots(position.state, position.tally, findings, history)) if plots else ()
    return Report(
        status,
        job.seed,
        position.samples,
        position.seconds,
        {estimate.name: estimate for estimate in findings.estimates},
        {table.name: table for table in findings.tables},
        (*_sampler_warnings(job), *findings.warnings),
        findings.notes,
        drawn,
        history,
        progress,
    )


def _sampler_warnings(job: Job) -> list[str]:
    approximate = {kind: choice.sampler for kind, choice in job.choices.items() if choice.sampler.approximate}
    used = job.kinds_in_use() if approximate else ()
    return [
        f"The sampler {kind}/{sampler.name} is approximate: {sampler.description}"
        for kind, sampler in approximate.items()
        if kind in used
    ]


def _history(marks: Sequence[HistoryPoint]) -> History:
    names = marks[-1].names
    columns = {name: column for column, name in enumerate(names)}
    values = np.full((len(marks), len(names), 3), np.nan)
    for row, mark in zip(values, marks, strict=True):
        if mark.names == names:
            row[:] = mark.values
        else:
            kept = [index for index, name in enumerate(mark.names) if name in columns]
            row[[columns[mark.names[index]] for index in kept]] = mark.values[kept]
    samples = np.array([mark.samples for mark in marks], dtype=float)
    return History(names, samples, values[..., 0], values[..., 1], values[..., 2])
