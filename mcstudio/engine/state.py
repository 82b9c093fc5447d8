"""Where a run stands, and the report that it gives there."""

import itertools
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

    #: The estimator's own state for this round, and the merge of the round's batches so far.
    state: Any
    tally: Any = None
    round: int = 0
    #: Batches merged, in all rounds.
    batches: int = 0
    #: Samples drawn, in all rounds and in this one.
    samples: int = 0
    round_samples: int = 0
    seconds: float = 0.0
    history: tuple[HistoryPoint, ...] = ()
    #: The count at which the tolerance was last checked, and its worst half-width over that allowed.
    checked: int = 0
    excess: float = np.inf
    #: Set when the last batch was cut short to meet a count. Going on starts from here and draws
    #: that batch in full, so a continued run equals one that was never interrupted.
    before_cut: "RunState | None" = None
    #: The kinds of sampler that were drawn from. None for a run that began in a release that did not tell.
    samplers: tuple[str, ...] | None = None


def report_at(
    job: Job,
    run_state: RunState | None,
    status: Status,
    *,
    plots: bool = False,
    answers: bool = True,
    progress: float | None = None,
) -> Report:
    if run_state is None or (run_state.tally is None and run_state.round == 0):
        return Report(status, job.seed, 0, run_state.seconds if run_state else 0.0, progress=progress)
    estimator = job.estimator
    with blaming(f"The estimator {estimator.name}"):
        findings = estimator.findings(run_state.state, run_state.tally)
        earlier = [point for point in run_state.history if point.samples < run_state.samples]
        now = [HistoryPoint.of(run_state.samples, findings.estimates)] if run_state.history or plots else []
        history = _history([*earlier, *now]) if now else NO_HISTORY
        drawn = tuple(estimator.plots(run_state.state, run_state.tally, findings, history)) if plots else ()
        stated = tuple(estimator.answers(run_state.state, run_state.tally, findings)) if answers else ()
        warnings, notes = _sampler_remarks(job, run_state.samplers)
    return Report(
        status,
        job.seed,
        run_state.samples,
        run_state.seconds,
        {estimate.name: estimate for estimate in findings.estimates},
        {table.name: table for table in findings.tables},
        (*job.input_warnings, *warnings, *findings.warnings),
        (*notes, *findings.notes),
        drawn,
        history,
        progress,
        answers=stated,
    )


def _sampler_remarks(job: Job, drawn: Sequence[str] | None) -> tuple[list[str], list[str]]:
    """Warnings of approximate samplers in use, and notes of those that were chosen in vain."""
    used = job.kinds_in_use() if drawn is None else drawn
    warnings, notes = [], []
    for kind, (sampler, _) in job.choices.items():
        if kind in used and sampler.approximate:
            warnings.append(f"The sampler {kind}/{sampler.name} is approximate: {sampler.description}")
        elif kind not in used and not job.is_default(kind):
            notes.append(f"The sampler {kind}/{sampler.name} was not used: this run drew nothing from it.")
    return warnings, notes


def _history(points: Sequence[HistoryPoint]) -> History:
    names = points[-1].names
    columns = {name: column for column, name in enumerate(names)}
    values = np.full((len(points), len(names), 3), np.nan)
    row = 0
    for own, group in itertools.groupby(points, lambda point: point.names):
        block = np.array([point.values for point in group])
        kept = [index for index, name in enumerate(own) if name in columns]
        values[row : row + len(block), [columns[own[index]] for index in kept]] = block[:, kept]
        row += len(block)
    samples = np.array([point.samples for point in points], dtype=float)
    return History(names, samples, values[..., 0], values[..., 1], values[..., 2])
