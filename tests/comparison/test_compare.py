import csv
import json
import math
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest

import mcstudio
from mcstudio import InputError, RunError
from mcstudio.comparison import compare, repeats, running, split_values
from mcstudio.study import examples
from mcstudio.study.files import read_study
from mcstudio.study.settings import with_setting

PLUGIN = """
from mcstudio import api

before_run = lambda parameters: None

class Sum(api.Tally):
    count: int
    total: float

class Mean(api.Estimator):
    name = title = description = "mean"

    class Parameters(api.Parameters):
        shift: float = 0.0
        reach: float = 1.96
        known: bool = True

    def start(self, stream):
        before_run(self.parameters)

    def schedule(self, state):
        return api.Schedule(first=1 << 14, largest=1 << 14)

    def draw(self, state, batch):
        return Sum(batch.size, batch.stream.generator.standard_normal(batch.size).sum())

    def findings(self, state, tally):
        value = tally.total / tally.count + self.parameters.shift
        reach = self.parameters.reach / tally.count**0.5
        reference = 0.0 if self.parameters.known else None
        mean = api.Estimate("x.mean", value, value - reach, value + reach, reference=reference)
        return api.Findings((mean,), warnings=(f"It is {value}.",) if value > 0.5 else ())

@api.hookimpl
def mcstudio_estimators():
    return [Mean]
"""
STUDY = {"estimator": "mean", "seed": 1, "stop": {"samples": 100}}


@pytest.fixture(autouse=True)
def plugin(add_plugin):
    add_plugin("mean", PLUGIN)
    return sys.modules["mcstudio_file_plugin_mean"]


def rows(comparison, timeless=False):
    found = json.loads(json.dumps(comparison.to_json(), allow_nan=False))["rows"]
    return [{k: v for k, v in row.items() if not (timeless and k.startswith("seconds"))} for row in found]


def test_it_finds_a_planted_bias_and_a_narrow_interval():
    vary = {"parameters.shift": [0, 0.1], "parameters.reach": [1.96, 1]}
    found = rows(compare(STUDY, vary, 1000))
    assert [(row["parameters.shift"], row["parameters.reach"]) for row in found] == [
        (0, 1.96), (0, 1), (0.1, 1.96), (0.1, 1),
    ]  # fmt: skip
    for row in found:
        shift, reach = row["parameters.shift"], row["parameters.reach"]
        coverage = sum(math.erf((reach + sign * 10 * shift) / math.sqrt(2)) for sign in (-1, 1)) / 2
        truths = {"bias": shift, "spread": 0.1, "rmse": math.hypot(0.1, shift), "coverage": coverage}
        for name, truth in truths.items():
            assert row[name] == pytest.approx(truth, abs=4 * row[f"{name}_stderr"]), name
        assert (abs(row["bias"]) > 4 * row["bias_stderr"]) == bool(shift)
        assert row["seconds"] > 0 < row["seconds_stderr"]


def test_the_seed_fixes_each_row_whatever_the_workers_or_the_other_rows():
    study = {**STUDY, "stop": {"samples": 200_000}}
    alone = rows(compare(study, {"parameters.shift": [0]}, 3, workers=1), timeless=True)
    together = rows(compare(study, {"parameters.shift": [1, 0]}, 3, workers=3), timeless=True)
    assert alone == together[1:]
    assert alone != rows(compare({**study, "seed": 2}, {"parameters.shift": [0]}, 3), timeless=True)


def test_without_a_reference_it_says_so_until_given_the_truth():
    study = {**STUDY, "parameters": {"known": False}}
    unknown = compare(study, repeats=20)
    assert [rows(unknown)[0][name] for name in ("bias", "rmse", "coverage")] == [None] * 3
    assert "no reference answer for x.mean" in unknown.warnings[0]
    assert "Bias" not in unknown.display_table.columns
    assert unknown.plots[0].y_label == "spread"
    told = compare({**study, "compare": {"truth": {"x": {"mean": 0}}, "repeats": 20}})
    assert rows(told, timeless=True) == rows(compare(STUDY, repeats=20), timeless=True)
    assert not told.warnings


def test_compilation_is_not_counted_as_time(plugin, monkeypatch):
    clock = SimpleNamespace(now=0.0, runs=0)

    def spend(parameters):
        clock.runs += 1
        clock.now += 60 if clock.runs in (1, 3, 7) else 1

    plugin.before_run = spend
    monkeypatch.setattr(repeats, "time", SimpleNamespace(perf_counter=lambda: clock.now))
    assert rows(compare({**STUDY, "stop": {"samples": 10}}, repeats=10))[0]["seconds"] == 1


@pytest.mark.parametrize("how", ["cancel", "ctrl-c"])
def test_stopping_keeps_the_result_so_far(plugin, how):
    cancelled, runs = threading.Event(), []

    def stop_at_the_first_run(parameters):
        runs.append(parameters)
        if len(runs) == 21:
            cancelled.set() if how == "cancel" else signal_interrupt()

    def signal_interrupt():
        raise KeyboardInterrupt

    plugin.before_run = stop_at_the_first_run
    stopped = compare(STUDY, {"parameters.shift": [0, 1]}, 1000, cancelled=cancelled)
    first, second = rows(stopped, timeless=True)
    assert stopped.status == "stopped"
    assert 0 < stopped.progress <= 0.01
    assert first["repeats"] - second["repeats"] in (0, 1)
    plugin.before_run = lambda parameters: None
    assert [first] == rows(compare(STUDY, {"parameters.shift": [0]}, first["repeats"]), timeless=True)


def test_every_snapshot_can_be_shown_and_never_changes(monkeypatch):
    monkeypatch.setattr(running, "PROGRESS_SECONDS", 0)
    seen = []
    final = compare(STUDY, {"stop.samples": [10, 1000]}, 200, progress=seen.append)
    assert [row["repeats"] for row in rows(seen[0])] == [1]
    assert [snapshot.progress for snapshot in seen] == sorted(snapshot.progress for snapshot in seen)
    assert all(snapshot.display_table.rows and snapshot.plots for snapshot in seen[:3])
    cost = final.plots[-1]
    assert cost.log_y and list(cost.layers[-1].y) == [row["rmse"] for row in rows(final)]


def test_a_comparison_stopped_before_any_run_is_empty():
    cancelled = threading.Event()
    cancelled.set()
    empty = compare(STUDY, cancelled=cancelled)
    assert (rows(empty), empty.display_table.rows, empty.plots) == ([], (), ())


def test_a_failing_combination_is_named_and_the_others_go_on(plugin):
    plugin.before_run = lambda parameters: 1 / parameters.shift and None
    partly = compare(STUDY, {"parameters.shift": [0, 1]}, 20)
    assert (partly.status, partly.progress) == ("failed", 1)
    assert "shift 0 failed in repeat 1" in partly.warnings[0]
    assert [row["repeats"] for row in rows(partly)] == [20]
    with pytest.raises(RunError, match="ZeroDivisionError"):
        compare(STUDY)


def test_warnings_of_runs_are_counted_and_pointless_variation_is_named():
    warnings = compare(STUDY, {"parameters.shift": [0, 2], "samplers.sphere": ["rejection"]}, 20).warnings
    assert len(warnings) == 2
    assert "no sphere sampler, so varying that changes nothing" in warnings[0]
    assert warnings[1].startswith("In 20 of 40 runs: It is")


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"vary": {"samplers.normal": ["clt", "box-muler"]}}, "Did you mean 'box-muller'"),
        ({"vary": {"parameters.shift": [0, "far"]}}, "with parameters.shift = far"),
        ({"vary": {"shift": [0]}}, "parameters.shift"),
        ({"vary": {"seed": [0, 1]}}, "cannot be varied"),
        ({"vary": {"stop.samples": []}}, "at least one value"),
        ({"vary": {"samplers.normal": "clt"}}, "list"),
        ({"vary": {"parameters.shift": list(range(20)), "stop.samples": list(range(20))}}, "limit is 256"),
        ({"repeats": 1}, "compare.repeats"),
        ({"repeats": 10**9}, "100000"),
        ({"repeat": 5}, "Did you mean 'repeats'"),
        ({"printed": [{"when": {}}]}, "values"),
    ],
)
def test_bad_settings_are_refused_before_anything_runs(plugin, table, message):
    plugin.before_run = pytest.fail
    with pytest.raises(InputError, match=message):
        compare({**STUDY, "compare": table})


def test_an_unknown_estimate_or_too_many_results_are_refused(monkeypatch):
    with pytest.raises(InputError, match=r"Did you mean 'x\.mean'"):
        compare({**STUDY, "compare": {"truth": {"x.man": 0}}})
    monkeypatch.setattr(running, "MAX_RESULTS", 50)
    with pytest.raises(InputError, match="allows 25 repeats"):
        compare(STUDY, {"parameters.shift": [0, 1]})


def test_typed_values_split_only_outside_brackets_and_quotes():
    assert split_values('a, normal(0, 1),[[1, 2]], "x, y",') == ["a", "normal(0, 1)", "[[1, 2]]", '"x, y"']


def test_the_paper_example_keeps_its_printed_results_when_exported(tmp_path):
    first = compare(examples.paths()["eigen-compare-paper"], repeats=2)
    first.export(tmp_path)
    assert rows(compare(tmp_path / "study.toml"), timeless=True) == rows(first, timeless=True)


def test_an_export_reruns_elsewhere_with_its_input_data(tmp_path):
    for name, text in (("a.csv", "2,1\n1,3\n"), ("b.csv", "5,2\n2,1\n")):
        (tmp_path / name).write_text(text)
    study = {"estimator": "eigen", "parameters": {"method": "published", "matrix": "a.csv"}}
    for vary in ({"samplers.normal": ["clt", "box-muller"]}, {"parameters.matrix": ["a.csv", "b.csv"]}):
        out = tmp_path / next(iter(vary))
        first = compare(study, vary, 3, folder=tmp_path)
        first.export(out)
        with (out / "comparison.csv").open(encoding="utf-8-sig") as file:
            written = [float(row["rmse"]) for row in csv.DictReader(file)]
        again = compare(out / "study.toml")
        assert written == [row["rmse"] for row in rows(first)] == [row["rmse"] for row in rows(again)]


def test_any_exported_repeat_can_be_run_alone(tmp_path):
    compare(STUDY, repeats=3).export(tmp_path)
    with (tmp_path / "repeats.csv").open(encoding="utf-8-sig") as file:
        *_, last = csv.DictReader(file)
    alone = mcstudio.run({**STUDY, "seed": int(last["seed"])})
    assert (last["repeat"], float(last["value"])) == ("3", alone.estimates["x.mean"].value)


def test_the_paper_example_sets_its_six_results_among_ours():
    path = examples.paths()["eigen-compare-paper"]
    comparison = compare(path, repeats=200)
    found = rows(comparison)
    assert len({(row["samplers.normal"], row["samplers.sphere"]) for row in found}) == 6
    assert len({row["printed"] for row in found}) == 18
    assert max(abs(row["printed_z"]) for row in found) < 4
    # The paper takes its last eigenvalue from the trace, which checks how its figures were copied.
    assert np.reshape([row["printed"] for row in found], (3, 6)).sum(axis=0) == pytest.approx(1, abs=2e-5)
    assert comparison.plots[1].layers[-1].label == "printed"


@pytest.mark.parametrize(("key", "other"), [("stop.samples", 10), ("parameters.matrix", [[1, 0], [0, 2]])])
def test_printed_results_are_not_shown_beside_another_problem(key, other):
    study = with_setting(read_study(examples.paths()["eigen-compare-paper"]), key, other)
    comparison = compare(study, repeats=2)
    assert "printed" not in comparison.table.columns
    assert any("for other settings" in warning for warning in comparison.warnings)
