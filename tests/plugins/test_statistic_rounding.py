import pytest
from scipy.special import zeta
from scipy.stats import norm

import mcstudio


def run(statistic, population, size, samples=20_000):
    parameters = {"source": "population", "population": population, "size": size, "statistic": statistic}
    study = {"estimator": "statistic", "seed": 1, "stop": {"samples": samples}, "parameters": parameters}
    return mcstudio.run(study, workers=1)


@pytest.mark.parametrize(
    ("statistic", "population", "size", "mean"),
    [
        ("sum(x) <= 0.3", "discrete([0.1, 0.2])", 2, 0.75),
        ("sum(x) == 0", "discrete([-0.3, 0.1, 0.2])", 3, 6 / 27),
        ("mean(x) <= 0.15", "discrete([0.1, 0.2])", 100, 0.5 + 0.0795892 / 2),
        ("mean(x + 0.2 <= 0.3)", "discrete([0.1, 0.2])", 5, 0.5),
        ("mean(x == mean(x))", "discrete([0.1, 0.2, 0.3])", 3, 5 / 27),
        ("max(x) - min(x) >= 0.1", "discrete([0.2, 0.3])", 2, 0.5),
    ],
)
def test_values_that_differ_only_by_rounding_tie(statistic, population, size, mean):
    report = run(statistic, population, size)
    found = report.estimates["mean"]
    assert abs(found.value - mean) < 2 * found.half_width < 0.02
    assert not any("Rounding" in text for text in (*report.warnings, *report.notes))


def test_cancellation_between_reductions_is_in_the_interval():
    report = run("mean(x^2) - mean(x)^2", "normal(1e8, 1)", 10)
    for name, truth in (("mean", 0.9), ("sd", 0.18**0.5)):
        assert report.estimates[name].low <= truth <= report.estimates[name].high
    assert "'mean(x^2) - mean(x)^2' subtracts nearly equal numbers" in report.warnings[0]
    assert not run("mean(x^2) - mean(x)^2", "normal(100, 1)", 10).warnings


@pytest.mark.parametrize(
    ("statistic", "population", "mean"),
    [
        ("mean(where(x > 0, (1e17 + x) - 1e17, 0))", "uniform(0, 1)", 0.5),
        ("median((1e17 + x) - 1e17)", "normal(3, 1)", 3),
        ("var((1e17 + x) - 1e17)", "normal(0, 1)", 1),
        ("mean((x - mean((1e17 + x) - 1e17))^2)", "normal(3, 1)", 0.8),
        ("mean(x + where(0.3 < x < 0.3001, 1e4 * ((1e17 + x) - 1e17), 0))", "uniform(0, 1)", 0.80005),
        ("mean(x + where(x > 5, 1e6 * ((1e17 + x) - 1e17), 0))", "normal(0, 1)", 1e6 * norm.pdf(5)),
    ],
)
def test_rounding_inside_a_reduction_is_in_the_interval(statistic, population, mean):
    report = run(statistic, population, 5)
    assert report.estimates["mean"].low <= mean <= report.estimates["mean"].high
    assert "'(1e17 + x) - 1e17' subtracts nearly equal numbers" in report.warnings[0]


@pytest.mark.parametrize("statistic", ["mean((1 - cos(x)) / x^2)", "mean((x - mean(x))^3) / sd(x)^3"])
def test_an_ordinary_statistic_hears_nothing_of_rounding(statistic):
    report = run(statistic, "exponential(mean=1)", 10)
    assert not any("Rounding" in text for text in (*report.warnings, *report.notes))


@pytest.mark.parametrize(
    ("statistic", "population", "mean"),
    [
        ("mean(x/(exp(x) - 1))", "gamma(shape=0.5, scale=1)", zeta(1.5, 2) / 2),
        ("mean((1 - exp(-x))/x)", "gamma(shape=0.2, scale=1)", (2**0.8 - 1) / 0.8),
        ("mean((1 - cos(x))/x^2)", "normal(0, 1)", 0.462155),
        ("mean(((1 + x)^3 - 1)/x)", "normal(0, 0.01)", 3.0001),
        ("mean(sin(x)/x)", "uniform(-1, 1)", 0.946083),
    ],
)
def test_a_ratio_that_cancels_keeps_its_digits(statistic, population, mean):
    report = run(statistic, population, 10)
    for name, truth in (("mean", mean), ("bias", 0)):
        found = report.estimates[name]
        assert found.trusted and abs(found.value - truth) < 2 * found.half_width < 0.003
    assert not report.warnings


def test_rounding_counts_in_large_samples():
    report = run("mean((1e17 + x) - 1e17 + x)", "uniform(0, 1)", 250_000, 200)
    assert report.estimates["mean"].low <= 1 <= report.estimates["mean"].high
    assert "'(1e17 + x) - 1e17' subtracts nearly equal numbers" in report.warnings[0]
