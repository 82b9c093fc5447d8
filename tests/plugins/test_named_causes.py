"""An answer blames rounding, rare values or a missing moment only where that is the cause."""

import pytest

import mcstudio

WIDE = "lognormal(log_mean=0, log_sd=8)"


def run(estimator, formula, x):
    """`formula` is of x. A statistic is its mean over samples of 5."""
    parameters = {"formulas": f"Y = {formula}", "inputs": {"x": x}}
    if estimator == "statistic":
        parameters = {"statistic": f"mean({formula})", "population": x, "size": 5}
    study = {"estimator": estimator, "seed": 1, "stop": {"samples": 20_000}, "parameters": parameters}
    return mcstudio.run(study)


@pytest.mark.parametrize("estimator", ["model", "statistic"])
@pytest.mark.parametrize(
    ("formula", "x", "words"),
    [
        ("x", WIDE, "too heavy for this run"),
        ("1/x", "normal(0, 1)", "seems to have no mean"),
        ("(1e17 + x) - 1e17", "uniform(0, 1)", "Rounding can hide"),
        ("(1e16 + x) - 1e16 + x/9", "uniform(0, 0.9)", "Allowing for rounding"),
        ("1e6*(x > 3)", "normal(0, 1)", "With its rare values"),
    ],
)
def test_the_answer_names_the_cause(estimator, formula, x, words):
    assert words in run(estimator, formula, x).answers[0].detail


def test_rare_values_that_rounding_makes_are_called_so():
    inputs = {"x": "normal(0, 1e-3)", "y": "uniform(0, 1)"}
    parameters = {"formulas": "Y = (exp(x + y) - exp(y) - x*exp(y))/x^2", "inputs": inputs}
    study = {"estimator": "model", "seed": 1, "stop": {"samples": 50_000}, "parameters": parameters}
    assert "a value of x at which rounding spoils" in mcstudio.run(study).notes[0]


@pytest.mark.parametrize("size", [1e9, 0.1, -3])
def test_a_mean_keeps_the_sign_of_its_output(size):
    inputs = {"A": "binomial(1, 0.01)", "B": "binomial(1, 0.003)"}
    study = {"estimator": "model", "seed": 1, "stop": {"samples": 50_000}, "samplers": {"design": "sobol"}}
    report = mcstudio.run({**study, "parameters": {"formulas": f"Y = {size}*A*B", "inputs": inputs}})
    mean = report.estimates["Y.mean"]
    assert mean.low < size * 3e-5 < mean.high and mean.low * mean.high >= 0


def test_rare_events_that_meet_a_whole_number_are_not_called_rounding():
    parameters = {"formulas": "Y = 1e9*(A + B + C >= 2)", "inputs": dict.fromkeys("ABC", "bernoulli(1e-4)")}
    study = {"estimator": "model", "seed": 1, "stop": {"samples": 20_000}, "parameters": parameters}
    assert "have met one branch of A + B + C >= 2" in mcstudio.run(study).notes[0]


@pytest.mark.parametrize("estimator", ["model", "statistic"])
@pytest.mark.parametrize(
    ("formula", "x"),
    [
        ("x/(1 - x)", "beta(9, 2)"),
        ("1000*(1 - x)^(-1/2.1)", "uniform(0, 1)"),
        ("((-log(x))^-0.48 - 1)/0.48", "uniform(0, 1)"),
        ("(1/x - 1)^-0.48", "uniform(0, 1)"),
    ],
)
def test_the_last_floats_of_a_range_are_not_held_against_the_formula(estimator, formula, x):
    report = run(estimator, formula, x)
    assert not any("Rounding" in each for each in (*report.warnings, *report.notes))
