"""Moments that are infinite though a run looks tame, and population values that cancel."""

import pytest

import mcstudio


def run(estimator, **parameters):
    study = {"estimator": estimator, "seed": 1, "stop": {"samples": 5000}, "parameters": parameters}
    return mcstudio.run(study, workers=1)


@pytest.mark.parametrize(
    ("population", "size", "statistic", "moment"),
    [
        ("cauchy(0, 1)", 20, "quantile(x, 0.9)", "variance"),
        ("cauchy(0, 1)", 4, "median(x)", "variance"),
        ("cauchy(0, 1)", 5, "median(x)", None),
        ("cauchy(0, 1)", 20, "quantile(x, 0.01)", "mean"),
        ("t(4, 0, 1)", 10, "var(x)", "variance"),
        ("t(5, 0, 1)", 10, "var(x)", None),
        ("exponential(mean=1)", 2, "1/mean(x)", "variance"),
        ("exponential(mean=1)", 3, "1/mean(x)", None),
    ],
)
def test_a_few_extreme_values_together_can_take_a_moment(population, size, statistic, moment):
    report = run("statistic", population=population, size=size, statistic=statistic)
    said = [each for each in ("mean", "variance") if f"{each} looks infinite" in " ".join(report.warnings)]
    assert said == ([moment] if moment else [])
    assert not (moment and report.estimates["sd"].trusted)


@pytest.mark.parametrize(
    ("x", "is_lost"), [("t(5, 0.0005, 0.01)", True), ("t(30, 0, 0.01)", False), ("normal(0, 3)", False)]
)
def test_growth_that_outruns_every_power_counts_where_it_outweighs_the_rest(x, is_lost):
    report = run("model", formulas="y = 100*exp(x)", inputs={"x": x})
    assert ("mean of y looks infinite" in " ".join(report.warnings)) == is_lost


@pytest.mark.parametrize(
    ("population", "statistic", "value"),
    [
        ("normal(1e8, 1)", "mean(x^2) - mean(x)^2", "1"),
        ("normal(1e10, 3)", "sqrt(mean(x^2) - mean(x)^2)", "3"),
        ("uniform(1e8, 100000012)", "(sum(x^2) - sum(x)^2/n)/(n - 1)", "12"),
        ("binomial(10, 0.5)", "mean((x + 1e8)^2) - mean(x + 1e8)^2", "2.5"),
    ],
)
def test_a_population_keeps_its_value_where_means_cancel(population, statistic, value):
    note = run("statistic", population=population, size=10, statistic=statistic).notes[-1]
    assert note.endswith(f"own value, {value}.") or f"measured from {value}, " in note
