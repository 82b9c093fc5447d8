"""What every estimator must do. Each check takes a `Case`, and raises if the estimator falls short."""

import copy
import dataclasses
import functools
import importlib
import re
from collections.abc import Mapping
from pathlib import Path
from unittest import mock

import numpy as np

from mcstudio.api import Record
from mcstudio.core.answers import row_headings
from mcstudio.engine import workers
from mcstudio.engine.loop import Loop
from mcstudio.engine.state import report_at
from mcstudio.files.archive import from_bytes, to_bytes

MANUAL = Path(__file__).parents[2] / "docs" / "estimators"
COMMON_FILES = {"__init__.py", "estimator.py", "parameters.py", "findings.py", "plots.py"}
#: The long run's first eighth is enough to fill every bounded summary.
SHORT, LONG = 3000, 160_000
#: Such as lambda_1, l.mean, a**2 or 1e-07.
CODE = re.compile(r"\w_\w|[a-zA-Z]\.[a-z]|\*\*|\de[-+]?\d|\b(nan|inf|None)\b")
LONGEST_ANSWER = 72


def run_states(job, worker_count=1, after=None):
    """Where the run stands after each batch. Even the briefest batches go to the threads."""
    with mock.patch.object(workers, "WORTH_A_THREAD", -1):
        return list(Loop(job, workers.Threads(worker_count), after))


class Case:
    """One study. `prepare(samples)` gives a new job for it at each call."""

    def __init__(self, prepare):
        self._prepare = prepare

    def job(self, samples=SHORT):
        return self._prepare(samples)

    @functools.cached_property
    def states(self):
        return run_states(self.job())

    @property
    def estimator(self):
        return type(self.job().estimator)


def parts(value):
    """A value and all that it holds, at any depth."""
    yield value
    if hasattr(value, "plain"):
        value = [value.plain()]
    elif isinstance(value, Mapping):
        value = list(value.items())
    elif dataclasses.is_dataclass(value):
        value = list(vars(value).items())
    if isinstance(value, tuple | list):
        for item in value:
            yield from parts(item)


def bits(*values):
    """A copy that is equal only for the same types, shapes and bits."""

    def of(part):
        if isinstance(part, np.ndarray):
            return part.dtype, part.shape, part.tobytes()
        return repr(part) if np.isscalar(part) else type(part)

    return [of(part) for part in parts(values)]


def outcome(states):
    return bits(states[-1].samples, states[-1].state, states[-1].tally)


def with_steps(job, **steps):
    estimator = copy.copy(job.estimator)
    vars(estimator).update(steps)
    return job.replace(estimator=estimator)


def folder_has_the_common_files(case):
    package, _, module = case.estimator.__module__.rpartition(".")
    assert module == "estimator"
    assert case.estimator.Parameters.__module__ == f"{package}.parameters"
    folder = Path(importlib.import_module(package).__file__).parent
    assert {path.name for path in folder.iterdir()} >= COMMON_FILES


def declares_a_state_version(case):
    assert isinstance(case.estimator.state_version, int)


def parameters_are_explained(case):
    page = (MANUAL / f"{case.estimator.name}.md").read_text("utf-8")
    for name, field in case.estimator.Parameters.model_fields.items():
        assert field.description, f"{name} has no help"
        assert f"`{name}`" in page, f"{name} is not in the manual"


def plain_parameters_parse_back(case):
    parameters = case.job().estimator.parameters
    again = type(parameters).parse(parameters.plain())
    assert bits(dict(again)) == bits(dict(parameters))


def records_have_stable_names(case):
    held = parts([(each.state, each.tally) for each in case.states])
    for record in {type(part) for part in held if isinstance(part, Record)}:
        assert record.stored_name() != f"{record.__module__}.{record.__qualname__}"


def records_survive_the_archive(case):
    held = tuple((each.state, each.tally) for each in case.states)
    assert bits(from_bytes(to_bytes(held))) == bits(held)


def workers_change_no_bit(case):
    assert outcome(run_states(case.job(), 2)) == outcome(case.states)


def a_continued_run_equals_a_direct_one(case):
    middle = from_bytes(to_bytes(case.states[(len(case.states) - 1) // 2]))
    assert outcome([middle, *run_states(case.job(), after=middle)]) == outcome(case.states)


def steps_leave_their_arguments_alone(case):
    job, seen = case.job(), {}

    def remember(*values):
        for value in values:
            if isinstance(value, Record) and id(value) not in seen:
                seen[id(value)] = value, bits(value)

    def watched(step, *arguments):
        remember(*arguments)
        result = step(*arguments)
        remember(result)  # A tally's merge takes it as an argument.
        return result

    steps = ("schedule", "draw", "adapt", "tracked", "findings", "answers", "plots")
    job = with_steps(
        job, **{name: functools.partial(watched, getattr(job.estimator, name)) for name in steps}
    )
    report_at(job, run_states(job)[-1], "finished", plots=True)
    for record, before in seen.values():
        assert bits(record) == before, f"a {type(record).__name__} was changed"


def the_tally_does_not_grow(case):
    states = run_states(case.job(LONG))
    count = states[-1].samples

    def size(each):
        held = parts((each.state, each.tally))
        return sum(part.nbytes if isinstance(part, np.ndarray) else 8 for part in held)

    early = states[: sum(each.samples < count / 8 for each in states) + 1]
    # To keep anything of each sample takes at least a byte.
    assert max(map(size, states)) - max(map(size, early)) < max(count - early[-1].samples, 1)


def findings_and_plots_work_from_the_first_batch(case):
    job = case.job()
    for each in case.states:
        report = report_at(job, each, "running", plots=True)
        assert len({plot.title for plot in report.plots}) == len(report.plots) > 0
        for plot in report.plots:
            assert plot.x_label or plot.x_ticks, f"{plot.title} has no x label"
            assert plot.y_label or plot.y_ticks, f"{plot.title} has no y label"
    assert report.estimates


def states_an_answer_from_the_first_batch(case):
    job = case.job()
    for each in case.states:
        report = report_at(job, each, "running", plots=True)
        held = (*report.estimates.values(), *report.tables.values(), *report.plots)
        outputs = [answer.output for answer in report.answers]
        assert sorted(outputs) == (sorted({part.output for part in held} - {""}) or [""])
        for answer in report.answers:
            assert 0 < len(answer.text) <= LONGEST_ANSWER and "\n" not in answer.text, answer.text
            assert "±" not in answer.text or answer.detail, f"{answer.text} does not say what its ± means"


def nothing_reads_like_code(case):
    job = case.job()
    own = re.findall(
        r"\w+_\w+", repr([part for part in parts(job.estimator.parameters) if isinstance(part, str)])
    )
    own = set(own) - set(type(job.estimator.parameters).model_fields)
    for each in (case.states[0], case.states[-1]):
        report = report_at(job, each, "running", plots=True)
        texts = [text for answer in report.answers for text in (answer.text, answer.detail)]
        for estimate in report.estimates.values():
            assert estimate.label, f"{estimate.name} has no label"
            texts.append(estimate.label)
        for table in report.tables.values():
            assert len(table.headings) == len(table.columns)
            texts += [table.title, table.caption, *table.headings, *row_headings(table, report)]
        for plot in report.plots:
            texts += [plot.title, plot.x_label, plot.y_label, *plot.x_ticks, *plot.y_ticks]
            texts += [layer.label for layer in plot.layers]
        # Users' own names are theirs to choose.
        theirs = re.compile("|".join(sorted(own, key=len, reverse=True)) or "^$")
        assert [text for text in texts if CODE.search(theirs.sub("", text))] == []


def raw_draws_match_their_columns(case):
    job, draws = case.job(), []
    exporting = with_steps(
        job, draw=lambda state, batch: job.estimator.draw(state, dataclasses.replace(batch, draws=draws))
    )
    assert outcome(run_states(exporting)) == outcome(case.states), "exporting changes the result"
    columns = job.estimator.draw_columns()
    assert len(set(columns)) == len(columns)
    assert {rows.shape[1:] for rows in draws} == ({(len(columns),)} if columns else set())


def draws_only_from_the_declared_kinds(case):
    job = case.job()
    declared = job.replace(choices={kind: job.choices[kind] for kind in job.kinds_in_use()})
    assert outcome(run_states(declared)) == outcome(case.states)


#: Those that depend on the class alone, and those that also depend on the study.
CLASS_CHECKS = (declares_a_state_version, parameters_are_explained)
STUDY_CHECKS = (
    plain_parameters_parse_back,
    records_have_stable_names,
    records_survive_the_archive,
    workers_change_no_bit,
    a_continued_run_equals_a_direct_one,
    steps_leave_their_arguments_alone,
    the_tally_does_not_grow,
    findings_and_plots_work_from_the_first_batch,
    states_an_answer_from_the_first_batch,
    nothing_reads_like_code,
    raw_draws_match_their_columns,
    draws_only_from_the_declared_kinds,
)
