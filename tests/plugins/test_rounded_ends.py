"""Poles at an end of a range that floats miss, or reach, only by a rounding."""

import math

import pytest

import mcstudio

QUARTER = [0, "pi/2"]


def run(estimator, **parameters):
    study = {"estimator": estimator, "seed": 1, "stop": {"samples": 1 << 16}, "parameters": parameters}
    return mcstudio.run(study, workers=1, history=False)


@pytest.mark.parametrize(
    ("formula", "ends"),
    [
        ("1/cos(x)", QUARTER),
        ("tan(x)^2", QUARTER),
        ("x/sin(x)", [0, "pi"]),
        ("1/sin(x)", ["-pi", -1]),
        ("tan(radians(x))", [0, 90]),
        ("tan(pi*x/2)", [0, 1]),
    ],
)
def test_an_integral_diverges(formula, ends):
    assert "diverges" in run("integral", formula=formula, bounds={"x": ends}).warnings[0]


@pytest.mark.parametrize(
    ("formula", "ends", "truth"),
    [
        ("sqrt(tan(x))", QUARTER, math.pi / math.sqrt(2)),
        ("log(cos(x))", QUARTER, -math.pi / 2 * math.log(2)),
        ("cos(x)*tan(x)", QUARTER, 1),
        ("tan(x)", [0, 1.5707963], -math.log(math.cos(1.5707963))),
    ],
)
def test_a_finite_twin_stays_right(formula, ends, truth):
    found = run("integral", formula=formula, bounds={"x": ends}).estimates["integral"]
    assert found.trusted
    assert abs(found.value - truth) < 3 * found.half_width


def test_a_density_is_improper():
    assert "improper" in run("density", formula="tan(x)", bounds={"x": QUARTER}).warnings[0]


def test_a_maximum_does_not_exist():
    assert "unbounded" in run("optimise", formula="tan(x)", bounds={"x": QUARTER}, goal="max").warnings[0]


@pytest.mark.parametrize(
    ("formula", "x"), [("tan(x)", "uniform(0, pi/2)"), ("1/cos(radians(x))", "uniform(0, 90)")]
)
def test_a_model_has_no_mean(formula, x):
    report = run("model", formulas=f"y = {formula}", inputs={"x": x})
    assert any("mean of y looks infinite" in each for each in report.warnings)


@pytest.mark.parametrize(
    ("formula", "p", "truth"),
    [("log(p/(1 - p))", "beta(10.5, 0.5)", 4.26651), ("-log(1 - p)", "beta(2, 0.5)", 8 / 3)],
)
def test_an_input_that_rounds_onto_its_end_leaves_a_mean(formula, p, truth):
    found = run("model", formulas=f"y = {formula}", inputs={"p": p}).estimates["y.mean"]
    assert found.trusted
    assert abs(found.value - truth) < 3 * found.half_width


@pytest.mark.parametrize(("power", "moment"), [(0.3, "variance"), (0.55, "mean")])
def test_growth_towards_such_an_end_is_still_seen(power, moment):
    report = run("model", formulas=f"y = (1 - p)^-{power}", inputs={"p": "beta(2, 0.5)"})
    assert any(f"{moment} of y looks infinite" in each for each in report.warnings)
