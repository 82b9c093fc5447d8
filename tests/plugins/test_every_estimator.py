"""Puts every built-in estimator through the same checks, and shows that each check can fail."""

import os
import tempfile
import threading
from typing import NamedTuple, get_args
from unittest import mock

import numpy as np
import pytest

from mcstudio import api
from mcstudio.plugin_host.registry import Registry
from mcstudio.study.job import prepare
from tests.plugins import estimator_checks as checks
from tests.plugins.estimator_checks import CLASS_CHECKS, STUDY_CHECKS, Case

BOOTSTRAP = {"source": "data", "data": {"x": [1.0, 4, 2, 8, 5, 7, 13, 3]}, "column": "x"}
#: What a method needs changed in its estimator's example.
CHANGES = {
    "density-rejection": {"bounds": {"x": [-8, 8], "y": [-8, 8]}, "ceiling": 4.1},
    "statistic-bca": BOOTSTRAP,
    "statistic-percentile": BOOTSTRAP,
}


def built_in_estimators():
    with tempfile.TemporaryDirectory() as empty, mock.patch.dict(os.environ, MCSTUDIO_HOME=empty):
        plugins = Registry()
    names = [
        name for name in plugins.names("estimator") if plugins.owner(f"estimator/{name}").source.built_in
    ]
    return [plugins.estimator(name) for name in names]


def case_of(estimator, samplers=(), **changes):
    study = {"estimator": estimator.name, "seed": 1, "samplers": dict(samplers)}
    study["parameters"] = {**estimator.example, **changes}
    return Case(lambda samples: prepare({**study, "stop": {"samples": samples}}))


def cases_of(estimator):
    """Its example, under each of its methods, and under a sequence if it takes a design."""
    field = estimator.Parameters.model_fields.get("method")
    for method in get_args(field.annotation) if field else ():
        name = f"{estimator.name}-{method}"
        if name in CHANGES or method != field.default:
            yield name, case_of(estimator, method=method, **CHANGES.get(name, {}))
    if "design" in estimator.sampler_kinds(estimator.example):
        yield f"{estimator.name}-sobol", case_of(estimator, {"design": "sobol"})


EXAMPLES = {estimator.name: case_of(estimator) for estimator in built_in_estimators()}
CASES = EXAMPLES | {name: case for each in built_in_estimators() for name, case in cases_of(each)}


def named(value):
    return getattr(value, "__name__", None)


@pytest.mark.parametrize("check", [checks.folder_has_the_common_files, *CLASS_CHECKS], ids=named)
@pytest.mark.parametrize("name", EXAMPLES)
def test_every_estimator(name, check):
    check(EXAMPLES[name])


@pytest.mark.parametrize("check", STUDY_CHECKS, ids=named)
@pytest.mark.parametrize("name", sorted(CASES))
def test_every_method(name, check):
    check(CASES[name])


class Sum(api.Tally, stored_as="sound.tally"):
    total: api.Array
    extra: object = None


class Sound(api.Estimator):
    """Passes every check but the folder's. It borrows pi's name for the sake of its manual page."""

    name = "pi"
    state_version = 1

    class Parameters(api.Parameters):
        table_at: int = api.parameter(1, help="Unused.")

    def draw(self, state, batch):
        values = batch.stream.uniform.draw(batch.size)
        if batch.draws is not None:
            batch.draws.append(values[:, None])
        return self.tally(values)

    def tally(self, values):
        return Sum(values.sum(keepdims=True))

    def findings(self, state, tally):
        return api.Findings((api.Estimate("total", tally.total[0], label="Total"),))

    def answers(self, state, tally, findings):
        return [api.answer_for(findings.estimates[0])]

    def draw_columns(self):
        return ("u",)


class Unversioned(Sound):
    state_version = None


class NoHelp(Sound):
    class Parameters(api.Parameters):
        table_at: int = 1


class NotInTheManual(Sound):
    class Parameters(api.Parameters):
        secret: int = api.parameter(1, help="Unused.")


class ForgetsAParameter(Sound):
    class Parameters(Sound.Parameters):
        def plain(self):
            return {}


class UnnamedRecord(Sound):
    class Unnamed(api.Tally):
        pass

    def tally(self, values):
        return super().tally(values).replace(extra=self.Unnamed())


class StoresANamedTuple(Sound):
    class Pair(NamedTuple):
        first: float
        second: float

    def start(self, stream):
        return Sum(np.zeros(1), self.Pair(1.0, 2.0))


class DependsOnItsThread(Sound):
    def tally(self, values):
        return super().tally(values + (threading.current_thread() is threading.main_thread()))


class CountsItsCalls(Sound):
    calls = 0

    def tally(self, values):
        self.calls += 1
        return super().tally(values + self.calls)


class ChangesItsState(Sound):
    def start(self, stream):
        return Sum(np.zeros(1))

    def draw(self, state, batch):
        state.total[0] += 1
        return super().draw(state, batch)


class MergesInPlace(Sound):
    class InPlace(Sum, stored_as="sound.in_place"):
        def merge(self, later):
            self.total[0] += later.total[0]
            return self

    def tally(self, values):
        return self.InPlace(values.sum(keepdims=True))


class KeepsEverySample(Sound):
    class Everything(Sum, stored_as="sound.everything"):
        def merge(self, later):
            return self.replace(total=np.concatenate([self.total, later.total]))

    def tally(self, values):
        return self.Everything(values < 0.5)


class FailsEarly(Sound):
    def findings(self, state, tally):
        return api.Findings((api.Estimate("ratio", 1 / int(tally.total[0] > 100)),))

    def tracked(self, state, tally):
        return ()


class UnlabelledAxis(Sound):
    def plots(self, *arguments):
        return [plot.replace(y_label="") for plot in super().plots(*arguments)]


class SaysNothing(Sound):
    def answers(self, *arguments):
        return ()


class LeavesItsErrorUnexplained(Sound):
    def answers(self, *arguments):
        return [api.Answer("Total = 1 ± 2")]


class ShowsAName(Sound):
    def findings(self, state, tally):
        return super().findings(state, tally).replace(tables=(api.Table("ends", ("shortest_low",), ((1,),)),))


class NamesTooManyColumns(Sound):
    def draw_columns(self):
        return ("u", "v")


class DrawsMoreToExport(Sound):
    def draw(self, state, batch):
        batch.stream.uniform.draw(0 if batch.draws is None else 1)
        return super().draw(state, batch)


class DrawsUndeclaredNormals(Sound):
    def draw(self, state, batch):
        batch.stream.normal.draw(1)
        return super().draw(state, batch)


FAULTS = {
    Sound: checks.folder_has_the_common_files,
    Unversioned: checks.declares_a_state_version,
    NoHelp: checks.parameters_are_explained,
    NotInTheManual: checks.parameters_are_explained,
    ForgetsAParameter: checks.plain_parameters_parse_back,
    UnnamedRecord: checks.records_have_stable_names,
    StoresANamedTuple: checks.records_survive_the_archive,
    DependsOnItsThread: checks.workers_change_no_bit,
    CountsItsCalls: checks.a_continued_run_equals_a_direct_one,
    ChangesItsState: checks.steps_leave_their_arguments_alone,
    MergesInPlace: checks.steps_leave_their_arguments_alone,
    KeepsEverySample: checks.the_tally_does_not_grow,
    FailsEarly: checks.findings_and_plots_work_from_the_first_batch,
    UnlabelledAxis: checks.findings_and_plots_work_from_the_first_batch,
    SaysNothing: checks.states_an_answer_from_the_first_batch,
    LeavesItsErrorUnexplained: checks.states_an_answer_from_the_first_batch,
    ShowsAName: checks.nothing_reads_like_code,
    NamesTooManyColumns: checks.raw_draws_match_their_columns,
    DrawsMoreToExport: checks.raw_draws_match_their_columns,
    DrawsUndeclaredNormals: checks.draws_only_from_the_declared_kinds,
}


def toy_case(estimator):
    parameters = estimator.Parameters.parse(dict.fromkeys(estimator.Parameters.model_fields, 2))
    return Case(lambda samples: EXAMPLES["pi"].job(samples).replace(estimator=estimator(parameters, {})))


@pytest.mark.parametrize("check", [*CLASS_CHECKS, *STUDY_CHECKS], ids=named)
def test_each_check_passes_a_sound_estimator_and_has_a_fault_to_find(check):
    check(toy_case(Sound))
    assert check in FAULTS.values()


@pytest.mark.parametrize("faulty", FAULTS, ids=named)
def test_each_fault_is_found(faulty):
    case = toy_case(faulty)
    assert case.states, "it must run, or every check would fail"
    with pytest.raises((AssertionError, api.RunError)):
        FAULTS[faulty](case)
