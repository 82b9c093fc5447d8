"""Tails that narrow, oscillate or barely fall."""

from math import inf

import pytest

import mcstudio

STRIP = {"x": [1, inf], "y": [0, 1]}


def run(formula, bounds, estimator="integral"):
    parameters = {"formula": formula, "bounds": bounds}
    report = mcstudio.run(
        {"estimator": estimator, "seed": 1, "stop": {"samples": 1 << 15}, "parameters": parameters}
    )
    return next(iter(report.estimates.values())), report


@pytest.mark.parametrize("formula", ["y < 1/x", "exp(-x*y)", "y > 1 - 1/sqrt(x)"])
def test_a_narrowing_tail_diverges(formula):
    estimate, report = run(formula, STRIP)
    assert report.answers[0].text == "The integral diverges" and not estimate.trusted


def test_points_show_a_narrowing_tail_in_too_many_variables_for_bounds():
    bounds = STRIP | {name: [0, 1] for name in "abcdf"}
    estimate, report = run("(y < 1/x)*(1 + a*b*c*d*f*y)", bounds)
    assert report.answers[0].text == "The integral may diverge" and not estimate.trusted


@pytest.mark.parametrize(
    ("formula", "truth", "trusted"),
    [("y < x^-1.02", 50, False), ("y < x^-1.5", 2, True), ("abs(y - 0.5) < 0.1/x^2", 0.2, True)],
)
def test_a_narrowing_tail_is_allowed_for(formula, truth, trusted):
    estimate, _ = run(formula, STRIP)
    assert estimate.trusted == trusted
    assert abs(estimate.value - truth) < 2 * estimate.half_width < truth / 5


@pytest.mark.parametrize(
    ("formula", "bounds", "words"),
    [
        ("y < 1/x", STRIP, "appears improper"),
        ("y + a + b < x^(-1/3)", STRIP | {"a": [0, 1], "b": [0, 1]}, "appears improper"),
        ("y < 1/x^2", STRIP, "do not exist: x.mean"),
        ("x^-0.999*exp(-0.001*x)", {"x": [0, inf]}, "The pole is too steep"),
    ],
)
def test_a_density_names_the_cause(formula, bounds, words):
    assert words in " ".join(run(formula, bounds, "density")[1].warnings)


@pytest.mark.parametrize(
    ("formula", "ends", "verdict"),
    [
        ("sin(x)/x", [0, inf], "does not converge absolutely"),
        ("cos(x)/sqrt(x)", [0, inf], "does not converge absolutely"),
        ("sin(1/x)/x", [0, 1], "does not converge absolutely"),
        ("1/(x*log(x))", [2, inf], "may diverge"),
        ("sin(x)^2/x", [0, inf], "diverges"),
        ("1/x", [-1, 1], "diverges"),
    ],
)
def test_only_a_certain_divergence_is_trusted(formula, ends, verdict):
    (answer,) = run(formula, {"x": ends})[1].answers
    assert (answer.text, answer.trusted) == (f"The integral {verdict}", verdict == "diverges")
