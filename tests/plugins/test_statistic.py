import math
from importlib import resources

import numpy as np
import polars as pl
import pytest
from scipy import stats

import mcstudio
from benchmarks.calibration.statistic import BOOTSTRAPS, bootstrap_coverage, ideal_studentised
from mcstudio.api import Batch, InputError, RunError
from mcstudio.formula import Distribution
from mcstudio.study.job import prepare
from mcstudio_plugins.estimators.statistic import jackknife, sampling
from mcstudio_plugins.estimators.statistic.reductions import standard_error
from mcstudio_plugins.estimators.statistic.statistic import Statistic
from mcstudio_plugins.estimators.statistic.theory import true_value

SKEWED = np.random.default_rng(1).lognormal(size=40)
NORMAL = {"population": "normal(0, 1)", "size": 10}


def study(samples=20_000, stop=None, **parameters):
    return {
        "estimator": "statistic",
        "seed": 1,
        "stop": stop or {"samples": samples},
        "parameters": parameters,
    }


def run(*arguments, **parameters):
    return mcstudio.run(study(*arguments, **parameters), workers=1, history=False, plots=True)


def stream():
    return mcstudio.sampler("uniform", seed=1).stream


def agrees(estimate, truth):
    """Within four standard errors, which a right answer misses once in 16,000."""
    return abs(estimate.value - truth) <= 4 * estimate.stderr


def warns(report, words):
    return any(words in warning for warning in report.warnings)


@pytest.mark.parametrize("size", [2, 7, 300])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mean(x)", np.mean),
        ("sum(x) / n", np.mean),
        ("median(x)", np.median),
        ("var(x)", lambda x: x.var(ddof=1)),
        ("sd(x) / sqrt(n)", stats.sem),
        ("max(x) - min(x)", np.ptp),
        ("max(min(x), 0) + quantile(x, 1)", lambda x: max(x.min(), 0) + x.max()),
        ("quantile(x, 3/4) - quantile(x, 1/4)", stats.iqr),
        ("trimmed_mean(x, 0.2)", lambda x: stats.trim_mean(x, 0.2)),
        ("median(abs(x - median(x)))", stats.median_abs_deviation),
        ("mean(x > 0.5)", lambda x: np.mean(x > 0.5)),
        ("median(log(x + 1))", lambda x: np.median(np.log(np.where(x > -1, x + 1, np.nan)))),
    ],
)
def test_statistics_of_rows(text, expected, size):
    rows = np.random.default_rng(size).normal(size=(20, size))
    wanted = [expected(row) for row in rows]
    np.testing.assert_allclose(Statistic(text).of_samples(rows), wanted, rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize(
    ("population", "text", "truth"),
    [
        ("exponential(mean=1)", "sd(x) / median(x)", 1 / math.log(2)),
        ("exponential(mean=1)", "mean(log(x))", -np.euler_gamma),
        ("normal(0, 1)", "median(abs(x - median(x)))", stats.norm.ppf(0.75)),
        ("normal(0, 1)", "mean(x > 1)", stats.norm.sf(1)),
        ("exponential(mean=1)", "trimmed_mean(x, 0.25)", 1 + 1.5 * math.log(4 / 3) - math.log(2)),
        ("discrete([1, 2, 3, 4, 5, 6])", "median(x)", 3.5),
        ("poisson(3)", "mean(x^2)", 12),
    ],
)
def test_the_value_for_the_whole_population(population, text, truth):
    assert true_value(Statistic(text), Distribution.parse(population), 10).value == pytest.approx(
        truth, abs=1e-4
    )


def test_the_mean_of_exponential_values_has_a_gamma_distribution():
    found = run(population="exponential(mean=1)", size=5, coverage=0.9).estimates
    law = stats.gamma(5, scale=0.2)
    truths = {"mean": 1, "sd": law.std(), "bias": 0, "low": law.ppf(0.05), "high": law.ppf(0.95)}
    assert list(found) == list(truths)
    assert all(agrees(found[name], truth) for name, truth in truths.items())
    assert found["sd"].reference == pytest.approx(law.std())
    assert not agrees(found["high"], stats.norm(1, law.std()).ppf(0.95))


@pytest.mark.parametrize(
    ("text", "population", "value"),
    [
        ("sum((x - mean(x))^2)/(n - 1)", "normal(0, 1)", 1),
        ("sum((x - sum(x)/n)^2/(n - 1))", "normal(3, 2)", 4),
        ("(n - 1)/n*var(x)", "normal(0, 1)", 1),
        ("(n + 1)/n*max(x)", "uniform(0, 1)", 1),
        ("(n - 1)/sum(x)", "exponential(mean=1)", 1),
        ("(sum(x) + 1)/(n + 2)", "binomial(1, 0.1)", 0.1),
        ("(sum(x) + sqrt(n)/2)/(n + sqrt(n))", "binomial(1, 0.1)", 0.1),
        ("mean(x)^2 - var(x)/n", "normal(1, 1)", 1),
        ("mean(x)^2 - var(x)/n", "normal(0, 1)", 0),
        ("(1 - 1/n)^sum(x)", "poisson(2)", math.exp(-2)),
        ("sd(x)*sqrt((n - 1)/2)*gamma((n - 1)/2)/gamma(n/2)", "normal(0, 3)", 3),
        ("sum(x) > 8", "binomial(1, 0.5)", 1),
        ("sd(x)/sqrt(n)", "normal(0, 1)", 0.1**0.5),
        ("mean(x)*(1 - mean(x))/(n - 1)", "binomial(1, 0.5)", 0.025),
        ("sum(x) - 3", "normal(2, 1)", 17),
        ("sqrt(n)*(mean(x) - 1)/sd(x)", "normal(2, 1)", 10**0.5),
        ("log(n)*mean(x)", "normal(1, 1)", math.log(10)),
        ("exp(exp(sum(x)))", "normal(0, 1)", math.e),
    ],
)
def test_a_statistic_estimates_its_limit_or_leading_term_and_else_keeps_its_size(text, population, value):
    found = true_value(Statistic(text), Distribution.parse(population), 10)
    assert found.value == pytest.approx(value, rel=1e-7, abs=0) and found.error < 1e-6


def test_a_limit_that_floats_cannot_reach_is_not_given():
    assert math.isnan(run(**NORMAL, statistic="mean((1 + x/n)^n)").estimates["bias"].value)


@pytest.mark.parametrize(
    ("text", "share"), [("var(x)", 0), ("sum((x - mean(x))^2)/(n - 1)", 0), ("var(x)*(n - 1)/n", -0.1)]
)
def test_the_bootstrap_finds_the_bias_of_a_variance(text, share):
    report = run(data=list(range(10)), statistic=text)
    assert agrees(report.estimates["bias"], share * 8.25)


def test_bias():
    assert agrees(run(population="uniform(0, 1)", size=9, statistic="max(x)").estimates["bias"], -0.1)
    assert agrees(run(**NORMAL, statistic="var(x) * (n - 1) / n").estimates["bias"], -0.1)


@pytest.mark.parametrize("text", ["max(x)", "max(abs(x))", "mean(1 / x^2)"])
def test_there_is_no_bias_without_a_finite_true_value(text):
    report = run(2000, **NORMAL, statistic=text)
    assert math.isnan(report.estimates["bias"].value)
    assert "no bias to report" in report.notes[1]


@pytest.mark.parametrize(("text", "function"), [("mean(x)", np.mean), ("sd(x)", stats.tstd)])
def test_bca_agrees_with_scipy_and_the_percentile_interval_does_not(text, function):
    # SciPy's own error adds a tenth to the standard error of the difference.
    theirs = stats.bootstrap((SKEWED,), function, n_resamples=100_000, rng=2).confidence_interval
    ours = run(data={"v": SKEWED}, statistic=text, method="bca").estimates
    assert agrees(ours["low"], theirs.low)
    assert agrees(ours["high"], theirs.high)
    plain = run(data={"v": SKEWED}, statistic=text, method="percentile").estimates
    assert not agrees(plain["high"], theirs.high)


def test_the_default_interval_of_a_mean_is_studentised_and_widened():
    report, mirrored = run(data={"v": SKEWED}), run(data={"v": -SKEWED}).estimates
    for (name, truth), other in zip(ideal_studentised(SKEWED).items(), ("high", "low"), strict=True):
        assert agrees(report.estimates[name], truth)
        assert agrees(mirrored[other], -truth)
    assert report.tables["intervals"].row_labels[:2] == ("studentised", "BCa")
    by_jackknife = run(data={"v": SKEWED}, method="bca").tables["intervals"].rows[0]
    assert report.tables["intervals"].rows[1] == pytest.approx(by_jackknife)


@pytest.mark.parametrize(
    "name", ["mean of 30 lognormal values, log_sd 1.5", "variance of 50 exponential values"]
)
def test_intervals_of_skewed_data_hold_the_true_value(name):
    data_sets = 250
    _, warned, held = bootstrap_coverage(*BOOTSTRAPS[name], data_sets)
    assert warned < 0.2
    assert held == pytest.approx(0.95, abs=4 * math.sqrt(0.95 * 0.05 / data_sets))


@pytest.mark.parametrize(
    "text",
    [
        "sum(x)",
        "var(x)",
        "sd(x) / mean(x)",
        "exp(mean(log(x)))",
        "mean((x - mean(x))^3) / sd(x)^3",
        "sqrt(mean((x + 100)^2) - mean(x + 100)^2)",
    ],
)
def test_the_delta_methods_error_is_the_jackknifes(text):
    data, statistic = np.random.default_rng(2).uniform(1, 2, 2000) ** 2, Statistic(text)
    left_out = statistic.of_samples(np.array([np.delete(data, i) for i in range(len(data))]))
    values, influences = statistic.with_influences(data[None])
    assert values == statistic.of_samples(data[None])
    # They differ by terms of order 1 / n.
    assert standard_error(influences)[0] == pytest.approx(
        left_out.std() * math.sqrt(len(data) - 1), rel=10 / len(data)
    )


def test_an_outlier_gives_a_warning_and_no_negative_variance():
    report = run(data={"v": [*SKEWED, 40]}, statistic="var(x)")
    assert warns(report, "No method is reliable")
    assert report.estimates["low"].value > 0


@pytest.mark.parametrize(("data", "text"), [([0.1, 0.7] * 20, "var(x)"), (SKEWED, "median(x)")])
def test_a_statistic_that_is_not_nearly_linear_is_not_studentised(data, text):
    assert "studentised" not in run(2000, data={"v": data}, statistic=text).tables["intervals"].row_labels


def test_the_quick_path_for_a_mean_draws_the_same_resamples():
    data, quick, general = SKEWED[:39], np.empty((2, 3000)), np.empty((2, 3000))
    shown = sampling.ResampledMeans(data).draw(stream(), *quick)
    same = sampling.draw_statistics(stream(), Distribution.of_data(data), 39, Statistic("mean(x)"), *general)
    np.testing.assert_allclose(quick, general, rtol=1e-14)
    np.testing.assert_array_equal(shown, same)


def test_the_jackknife_of_large_data_is_near_exact_and_not_quadratic(monkeypatch):
    data, statistic, rows = np.random.default_rng(3).lognormal(size=20_000), Statistic("var(x)"), []
    of_samples = statistic.of_samples
    monkeypatch.setattr(statistic, "of_samples", lambda block: rows.append(len(block)) or of_samples(block))
    exact = stats.skew((data - data.mean()) ** 2) / (6 * math.sqrt(len(data)))
    assert jackknife.acceleration(statistic, data, stream()) == pytest.approx(exact, rel=1e-3)
    assert sum(rows) <= jackknife.MOST_LEFT_OUT


def test_the_jackknife_of_huge_data_costs_less_than_ten_resamples(monkeypatch):
    data, statistic, sizes = np.random.default_rng(3).exponential(size=2_000_000), Statistic("mean(x)"), []
    of_samples = statistic.of_samples
    monkeypatch.setattr(statistic, "of_samples", lambda block: sizes.append(block.size) or of_samples(block))
    exact = stats.skew(data) / (6 * math.sqrt(len(data)))
    assert jackknife.acceleration(statistic, data, stream()) == pytest.approx(exact, rel=0.01)
    assert sum(sizes) < 10 * len(data)


@pytest.mark.parametrize(
    ("data", "text"),
    [([1, 2, 2, 2, 2, 3, 9], "median(x)"), ([0.1] * 20, "mean(x)"), ([0.1] * 20, "sd(x)"), ([1, 2], "sd(x)")],
)
def test_undefined_bca_falls_back_to_a_finite_percentile_interval(data, text):
    report = run(2000, data={"v": data}, statistic=text)
    assert warns(report, "BCa is undefined")
    assert all(math.isfinite(estimate.value) for estimate in report.estimates.values())
    assert report.tables["intervals"].rows[0] == (
        report.estimates["low"].value,
        report.estimates["high"].value,
    )


def test_the_bootstrap_says_where_it_is_not_valid():
    assert warns(run(2000, data={"v": SKEWED}, statistic="max(x)"), "not a valid")
    assert warns(run(2000, data={"v": SKEWED[:6]}), "only 6 values")
    assert not run(data={"v": SKEWED}).warnings


@pytest.mark.parametrize(("shift", "scale"), [(1e9, 1e-3), (0, 1e-200)])
@pytest.mark.parametrize("text", ["mean(x)", "median(x)", "sd(x) + min(x)"])
def test_location_and_scale_do_not_matter(shift, scale, text):
    plain = run(4000, data={"v": SKEWED}, statistic=text).estimates
    moved = run(4000, data={"v": shift + scale * SKEWED}, statistic=text).estimates
    assert moved["sd"].value / scale == pytest.approx(plain["sd"].value, rel=1e-3)
    assert (moved["high"].value - shift) / scale == pytest.approx(plain["high"].value, rel=1e-2)


def test_gaps_are_left_out_and_counted():
    report = run(1000, data={"name": list("abcd"), "v": [1, None, 2, 6]}, column="v")
    assert report.estimates["mean"].reference == 3
    assert any("1 of the 4" in note for note in report.notes)


def test_heavy_tails_are_stated_and_never_meet_a_tolerance():
    report = run(stop={"samples": 20_000, "tolerance": 1000}, population="t(1)", size=10)
    assert report.samples == 20_000
    assert warns(report, "looks infinite")
    assert [estimate.trusted for estimate in report.estimates.values()] == [False] * 3 + [True] * 2


def test_a_relative_tolerance_ends_even_where_the_mean_is_zero():
    assert run(stop={"relative_tolerance": 0.05, "samples": 10**6}, **NORMAL).samples < 20_000


def test_undefined_statistics_are_counted_or_fail_the_run():
    report = run(2000, population="normal(2, 1)", size=10, statistic="median(log(x))")
    assert warns(report, "undefined or infinite for")
    assert not any(estimate.trusted for estimate in report.estimates.values())
    with pytest.raises(RunError, match="for all"):
        run(2000, population="uniform(-2, -1)", size=3, statistic="mean(log(x))")


@pytest.mark.parametrize(
    ("parameters", "field", "advice"),
    [
        ({}, "population", "Give a population"),
        ({"population": "t(3)"}, "size", "number of values"),
        ({**NORMAL, "data": [1, 2]}, "data", "not both"),
        ({**NORMAL, "size": 1, "statistic": "sd(x)"}, "size", "at least 2"),
        ({**NORMAL, "statistic": "x + mean(x)"}, "statistic", "whole sample"),
        ({**NORMAL, "statistic": "mean(y)"}, "statistic", "Unknown name 'y'"),
        ({**NORMAL, "statistic": "std(x)"}, "statistic", "Did you mean 'sd'"),
        ({**NORMAL, "statistic": "2"}, "statistic", "must use the sample"),
        ({**NORMAL, "statistic": "mean(mean(x))"}, "statistic", "formula in x"),
        ({**NORMAL, "statistic": "quantile(x, 95)"}, "statistic", "between 0 and 1"),
        ({**NORMAL, "statistic": "trimmed_mean(x, 0.5)"}, "statistic", "below 0.5"),
        ({"data": [1]}, "data", "at least 2"),
        ({"data": {"a": [1, 2], "b": [3, 4]}}, "column", "a, b"),
        ({"data": [-1, 2], "statistic": "mean(log(x))"}, "statistic", "data itself"),
    ],
)
def test_refusals(parameters, field, advice):
    with pytest.raises(InputError, match=advice) as caught:
        prepare(study(**parameters))
    assert caught.value.field == f"parameters.{field}"


def test_source_chooses_between_a_population_and_data():
    both = {**NORMAL, "data": [4, 6]}
    assert run(100, source="data", **both).estimates["mean"].reference == 5
    assert run(100, source="population", **both).estimates["mean"].reference == 0


def test_the_first_steps_add_one_sample_each_and_draws_are_exported():
    job = prepare(study(**NORMAL))
    state, draws = job.estimator.start(stream()), []
    assert {job.estimator.schedule(state).size(done) for done in range(30)} == {1}
    tally = job.estimator.draw(state, Batch(5, 0, job.stream(0), job.stream(1), draws))
    assert draws[0].shape == (5, 1)
    assert draws[0][-1, 0] == tally.latest.statistic == pytest.approx(tally.latest.values.mean())


@pytest.mark.parametrize("samples", [1, 2, 3, 40])
@pytest.mark.parametrize(
    "parameters",
    [NORMAL, {"population": "3", "size": 1}, {"population": "poisson(500)", "size": 500}, {"data": SKEWED}],
)
def test_every_early_step_shows_all_three_pictures(samples, parameters):
    report = run(samples, **parameters)
    histogram = report.plots[0].layers[0]
    assert all(plot.layers for plot in report.plots)
    assert histogram.heights.sum() == samples


def test_bins_hold_equally_many_points_of_a_lattice():
    edges = (
        run(population="discrete([1, 2, 3, 4, 5, 6])", size=5, statistic="sum(x)").plots[0].layers[0].edges
    )
    np.testing.assert_allclose(edges % 1, 0.5)


def test_workers_do_not_change_a_bit():
    given = study(30_000, data={"v": SKEWED}, statistic="median(x) / sd(x)")
    one, two = (mcstudio.run(given, workers=count).to_json()["estimates"] for count in (1, 2))
    assert one == two


def test_the_examples_run_without_warnings():
    examples = list((resources.files("mcstudio_resources") / "examples").glob("statistic-*.toml"))
    assert len(examples) == 4
    assert not any(mcstudio.run(path, history=False).warnings for path in examples)


def bootstrap_of(data, **parameters):
    study = {"estimator": "statistic", "seed": 3, "parameters": {"data": data, **parameters}}
    return mcstudio.run(study, workers=1)


def test_constant_data_has_no_bias_from_rounding():
    assert bootstrap_of([0.1] * 20).estimates["bias"].value == 0


def test_a_bootstrap_is_never_said_to_have_an_infinite_variance():
    data = [*np.random.default_rng(5).lognormal(size=40), 1e4]
    (warning,) = bootstrap_of(data, statistic="quantile(x, 0.9)").warnings
    assert "far more samples are needed" in warning


def test_a_data_frame_is_data_and_a_columns_case_does_not_matter():
    frame = pl.DataFrame({"name": ["a", "b", "c"], "Mass": [1.0, None, 3.0]})
    expected = bootstrap_of([1, 3]).estimates["sd"].value
    assert bootstrap_of(frame, column="mass").estimates["sd"].value == expected
    assert bootstrap_of(frame["Mass"]).estimates["sd"].value == expected


def test_a_mean_of_values_with_infinite_variance_is_doubted_however_normal_it_looks():
    parameters = {"population": "t(2)", "size": 1000}
    study = {"estimator": "statistic", "seed": 1, "stop": {"samples": 150}, "parameters": parameters}
    report = mcstudio.run(study, workers=1)
    assert (report.estimates["sd"].high, report.estimates["sd"].trusted) == (np.inf, False)
    assert "variance looks infinite" in report.warnings[0]
