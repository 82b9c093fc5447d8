"""What the samples of `statistic` have missed is in its intervals, and nothing else is."""

import math

import pytest
from scipy.stats import binom, chi2, norm, poisson, t

import mcstudio


def run(statistic, population, size):
    parameters = {"population": population, "size": size, "statistic": statistic}
    study = {"estimator": "statistic", "seed": 1, "stop": {"samples": 5000}, "parameters": parameters}
    return mcstudio.run(study, workers=1)


@pytest.mark.parametrize(
    ("statistic", "population", "size", "usual", "added"),
    [
        ("mean(x)", "discrete([1, 2, 1e10], [5e7, 5e7, 1])", 10, 1.5, 100),
        ("mean(x)", "discrete([-1e12, 1, 2], [1, 5e9, 5e9])", 1000, 1.5, -100),
        ("mean(x + 1e9*(x > 5.5))", "normal(0, 1)", 10, 0, 1e9 * norm.sf(5.5)),
        ("mean(x) - 1e9*(mean(x) < -0.5)", "normal(0, 1)", 100, 0, -1e9 * norm.sf(5)),
        ("var(x) + 1e9*(var(x) > 3.5)", "normal(0, 1)", 21, 1, 1e9 * chi2.sf(70, 20)),
        ("mean(x) + 1e9*(sum(x) > 45)", "poisson(2)", 10, 2, 1e9 * poisson.sf(45, 20)),
        ("mean(x) + 1e9*(sum(x) >= 7)", "binomial(1, 0.01)", 40, 0.01, 1e9 * binom.sf(6, 40, 0.01)),
        ("mean(x) + 1e9*(mean(x)/sd(x)*sqrt(n) > 15)", "normal(0, 1)", 10, 0, 1e9 * t.sf(15, 9)),
        ("mean(x) + 1e9*(median(x) > 0.85)", "uniform(0, 1)", 41, 0.5, 1e9 * binom.sf(20, 41, 0.15)),
    ],
)
def test_the_interval_holds_what_rare_samples_add(statistic, population, size, usual, added):
    report = run(statistic, population, size)
    mean = report.estimates["mean"]
    assert mean.trusted
    assert mean.low <= usual + added <= mean.high
    assert mean.high - mean.low < 5 * abs(added)
    assert any("Rare samples" in note for note in report.notes)


@pytest.mark.parametrize(
    ("statistic", "population", "size", "moment"),
    [
        ("1/mean(x)", "normal(1, 1)", 25, "mean"),
        ("mean(1/x)", "normal(5.5, 1)", 10, "mean"),
        ("abs(mean(x))^-0.7", "normal(1, 1)", 25, "variance"),
        ("1/mean(x)", "poisson(1.5)", 10, "mean"),
    ],
)
def test_a_pole_that_no_sample_came_near_makes_a_moment_infinite(statistic, population, size, moment):
    report = run(statistic, population, size)
    assert not report.estimates["mean"].trusted
    assert report.estimates["sd"].high == math.inf
    assert f"{moment} looks infinite, because" in report.warnings[0]


@pytest.mark.parametrize("population", ["normal(10, 1)", "gamma(shape=4, scale=1)", "poisson(30)"])
@pytest.mark.parametrize(
    "statistic",
    ["mean(x)", "max(x)", "sd(x)/mean(x)", "mean(log(x))", "median(abs(x - median(x)))", "1/mean(x)"],
)
def test_ordinary_statistics_are_left_alone(statistic, population):
    report = run(statistic, population, 20)
    assert not any("infinite" in warning for warning in report.warnings)
    assert not any("Rare samples" in note for note in report.notes)


def test_a_true_value_of_zero_is_not_given_as_rounding_error():
    notes = run("mean((x - mean(x))^3)", "normal(0, 1)", 20).notes
    assert "bias is measured from the population's own value, 0." in notes
