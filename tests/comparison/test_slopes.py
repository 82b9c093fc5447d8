import csv
import math
from types import SimpleNamespace

import numpy as np
import pytest

import mcstudio
from mcstudio.comparison import compare, finding, slopes
from mcstudio.comparison.early import EarlyValues
from mcstudio.comparison.performance import RESULT
from mcstudio.study import examples
from tests.comparison.test_compare import STUDY, plugin, rows  # noqa: F401
from tests.comparison.test_figures import performance

SMOOTH = {
    "estimator": "model",
    "seed": 1,
    "stop": {"samples": 4096},
    "parameters": {"formulas": "y = exp(x)", "inputs": {"x": "uniform(0, 1)"}},
}
DESIGNS = {"samplers.design": ["random", "sobol"]}


@pytest.mark.parametrize("truth", [{}, {"y.mean": math.e - 1}])
def test_random_points_give_a_half_and_sobol_points_clearly_more(truth):
    result = compare({**SMOOTH, "compare": {"truth": truth}}, DESIGNS, 40)
    random, sobol = (row for row in rows(result) if row["estimate"] == "y.mean")
    assert random["slope"] == pytest.approx(-0.5, abs=4 * random["slope_stderr"])
    assert random["slope_stderr"] < 0.05
    assert sobol["slope"] + 4 * sobol["slope_stderr"] < -0.75
    plot = result.plots[0]
    assert (plot.log_x, plot.log_y, plot.y_label) == (True, True, "RMSE" if truth else "spread")
    assert [layer.label[:10] for layer in plot.layers if layer.label] == ["random: −0", "sobol: −1."]
    assert result.finding.startswith(
        f"The {'error' if truth else 'spread'} in the mean of y is smallest with sobol"
    )


def test_a_point_on_the_way_is_what_shorter_runs_give(tmp_path):
    study = {"estimator": "pi", "seed": 3, "samplers": {"design": "sobol"}, "stop": {"samples": 16384}}
    compare(study, repeats=20).export(tmp_path)
    with (tmp_path / "errors.csv").open(encoding="utf-8-sig") as file:
        points = {float(row["samples"]): float(row["error"]) for row in csv.DictReader(file)}
    varied = compare(study, {"stop.samples": [int(count) for count in points]}, 20)
    assert len(points) >= 4
    assert list(points.values()) == pytest.approx([row["rmse"] for row in rows(varied)])
    assert rows(varied)[0]["slope"] == pytest.approx(rows(compare(tmp_path / "study.toml"))[0]["slope"])


def test_a_method_that_draws_all_at_once_has_slopes_too():
    result = mcstudio.compare(examples.paths()["eigen-compare-paper"], repeats=20)
    for row in rows(result)[:6]:
        assert row["slope"] == pytest.approx(-0.5, abs=4 * row["slope_stderr"])
    assert result.finding.startswith("No setting has a clearly smaller error in λ₁")


@pytest.mark.parametrize("truth", [0.0, math.nan])
def test_a_slopes_interval_holds_the_true_slope_95_times_in_100(truth):
    """Running means of one stream, so the points are correlated; and the last has more repeats behind it."""
    generator, counts, trials, hits = np.random.default_rng(5), np.array([16, 64, 256, 1024]), 1000, 0
    for _ in range(trials):
        means = (generator.standard_normal((60, 4)) * np.sqrt(np.diff(counts, prepend=0))).cumsum(1) / counts
        results = np.full(60, truth, RESULT)
        results["value"] = means[:, -1]
        outcome = SimpleNamespace(
            combination=SimpleNamespace(family=""),
            estimates={"x": SimpleNamespace(results=results, truth=truth)},
            costs={"samples": np.full(60, 1024)},
            early=EarlyValues(np.tile(counts[:-1], (20, 1)), {"x": means[:20, :-1]}),
        )
        slope = slopes.curves([outcome], "x")[""].slope
        hits += abs(slope.value + 0.5) <= slope.half_width
    assert hits / trials == pytest.approx(0.95, abs=4 * math.sqrt(0.95 * 0.05 / trials))


def test_plus_minus_is_a_95_percent_half_width_and_files_keep_standard_errors():
    result = compare(STUDY, repeats=100)
    row, table = rows(result)[0], result.display_table
    assert row["mean_stderr"] == pytest.approx(row["spread"] / 10)
    shown = float(table.rows[0][table.columns.index("Mean")].partition("±")[2])
    assert shown == pytest.approx(1.984 * row["mean_stderr"], abs=0.0005)
    assert "95%" in table.caption


def test_the_finding_names_narrow_intervals_and_ties():
    result = compare(STUDY, {"parameters.reach": [1.96, 1]}, 200)
    assert "; the intervals with reach 1 hold the truth only" in result.finding
    assert result.about().undercovering == (1,)
    words = compare(STUDY, {"parameters.shift": [0, 0.001, 1]}, 50).finding
    assert "smallest with shift 0" in words and " or " in words and "times as large with shift 1;" in words
    assert "It takes 20 repeats" in compare(STUDY, repeats=5).finding


@pytest.mark.parametrize("known", [True, False])
def test_equal_settings_with_skewed_errors_are_seldom_told_apart(known):
    generator, trials, claims = np.random.default_rng(2), 400, 0
    for _ in range(trials):
        found = [performance(values) for values in generator.exponential(size=(6, 20)) - 1]
        best = min(found, key=lambda each: each.error(known).value)
        claims += any(finding.errs_more(each, best, known, 6) for each in found)
    assert claims / trials < 0.01 + 3 * math.sqrt(0.01 / trials)


def test_more_curves_than_colours_are_numbered():
    study = {"estimator": "model", "seed": 1, "parameters": {"formulas": "y = a", "inputs": {"a": "1"}}}
    vary = {
        "parameters.inputs.a": [f"normal(0, {sd})" for sd in range(1, 10)],
        "stop.samples": [64, 128, 256],
    }
    plots = compare(study, vary, 5, workers=1).about(None).plots
    for plot in (plots[0], plots[-1]):
        numbers = [layer.texts[0] for layer in plot.layers if hasattr(layer, "texts")]
        assert [layer.label[:3] for layer in plot.layers if layer.label] == [f"({n})" for n in numbers]
        assert numbers == list("123456789")
    assert plots[1].note == "The first 24 of 27 settings."
