"""Poles whose numerators cancel, and their finite twins."""

from math import factorial, inf

import numpy as np
import pytest
from scipy.special import binom

import mcstudio
from mcstudio.formula import Formula
from mcstudio.formula.language.operations import FUNCTIONS, compute
from mcstudio.toolkit.precise import precise_values
from mcstudio.toolkit.series import with_series
from mcstudio.toolkit.trees import program_of

#: Each with the coefficient and the power of term k = 1, 2, ... of its Taylor series.
NUMERATORS = {
    "log(1 + x^8)": lambda k: (-((-1) ** k) / k, 8 * k),
    "(exp(x^6) - 1)": lambda k: (1 / factorial(k), 6 * k),
    "(1 - cos(x^3))": lambda k: (-((-1) ** k) / factorial(2 * k), 6 * k),
    "(sqrt(1 + x^4) - 1)": lambda k: (binom(0.5, k), 4 * k),
    "(x - sin(x))": lambda k: (-((-1) ** k) / factorial(2 * k + 1), 2 * k + 1),
}
END = 0.8


def over(numerator, excess):
    """The ratio that goes as x^-excess."""
    return f"{numerator}/abs(x)^{NUMERATORS[numerator](1)[1] + excess}"


def integral_of(numerator, excess):
    terms = [NUMERATORS[numerator](k) for k in range(1, 60)]
    rise = 1 - terms[0][1] - excess
    return sum(times * END ** (power + rise) / (power + rise) for times, power in terms)


def run(estimator, **parameters):
    report = mcstudio.run(
        {"estimator": estimator, "seed": 1, "stop": {"samples": 1 << 15}, "parameters": parameters}
    )
    return next(iter(report.estimates.values())), " ".join(report.warnings)


def assert_right(result, truth, precision):
    estimate, warnings = result
    assert estimate.trusted and not warnings
    assert abs(estimate.value - truth) < 2 * estimate.half_width < precision * abs(truth)


@pytest.mark.parametrize("numerator", NUMERATORS)
def test_a_pole_is_found_though_its_numerator_cancels(numerator):
    formula = over(numerator, 1)
    assert "diverges at x = 0." in run("integral", formula=formula, bounds={"x": [0, 1]})[1]
    assert "improper" in run("density", formula=formula, bounds={"x": [0, 1]})[1]
    for x in ("uniform(0, 1)", "normal(0.05, 0.01)"):
        assert "The mean of Y looks infinite" in run("model", formulas=f"Y = {formula}", inputs={"x": x})[1]


@pytest.mark.parametrize("numerator", NUMERATORS)
def test_its_finite_twins_are_right(numerator):
    for excess in (0, 0.5):
        formula, truth = over(numerator, excess), integral_of(numerator, excess)
        assert_right(run("integral", formula=formula, bounds={"x": [0, END]}), truth, 1e-3)
        mean = integral_of(numerator, excess - 1) / truth
        assert_right(run("density", formula=formula, bounds={"x": [0, END]}), mean, 0.05)
    result = run("model", formulas=f"Y = {over(numerator, 0)}", inputs={"x": f"uniform(0, {END})"})
    assert_right(result, integral_of(numerator, 0) / END, 0.01)


@pytest.mark.parametrize(
    ("formula", "bounds", "place"),
    [
        ("exp(x)*log(1 + ((x - 3)/50)^8)/abs(x - 3)^9", {"x": [1, 7]}, "x = 3"),
        ("(1 + cos(x))^2/(pi - x)^5", {"x": [0, "pi"]}, "x = 3.14159"),
        ("abs(x - 0.3)^5/(1 - cos((x - 0.3)^3))", {"x": [0, 1]}, "x = 0.3"),
        ("log(1 + x^8 + y^8)/(x^2 + y^2)^5", {"x": [0, 1], "y": [0, 1]}, "x = 0, y = 0"),
        ("1 + (log(y + x^8) - log(y))/x^9", {"x": [0, 1], "y": [1, 2]}, "x = 0"),
        ("(log(y + x^8) - log(y))/abs(x)^9", {"x": [-1, 2], "y": [1, 2]}, "x = 0"),
        ("(log(x^8 + 1) - 8*log(x))*x^7", {"x": [1, inf]}, "x = inf"),
        ("(exp(1/x^8)*y - y)*x^7", {"x": [1, inf], "y": [1, 2]}, "x = inf"),
    ],
)
def test_divergence_is_found_at_any_place_and_in_several_variables(formula, bounds, place):
    estimate, warnings = run("integral", formula=formula, bounds=bounds)
    assert estimate.low is None and f"diverges at {place}." in warnings


def test_a_tail_that_is_lost_in_rounding_counts_in_the_interval():
    estimate, _ = run("integral", formula="(pi/2 - atan(x^8))*x^6.5", bounds={"x": [1, inf]})
    assert estimate.low < sum((-1) ** k / (2 * k + 1) / (16 * k + 0.5) for k in range(999)) < estimate.high


@pytest.mark.parametrize("r", ["uniform(0, 1)", "normal(0.05, 0.01)"])
def test_a_model_has_its_pole_where_no_series_serves(r):
    inputs = {"r": r, "c": "uniform(1, 2)"}
    assert "The mean of Y looks" in run("model", formulas="Y = (log(c + r^8) - log(c))/r^9", inputs=inputs)[1]


def test_a_cancellation_may_span_lines_and_use_constant_inputs():
    formulas, inputs = "Y = (g - 1)*c^2; g = 1/sqrt(1 - (v/c)^2)", {"v": "normal(10, 1)", "c": 299792458}
    mean, warnings = run("model", formulas=formulas, inputs=inputs)
    assert abs(mean.value - 50.5) < 2 * mean.half_width < 0.5 and "for Y" not in warnings


@pytest.mark.parametrize(
    "text", [*(over(each, 0) for each in NUMERATORS), "1/sin(x)^2 - 1/x^2", "(1e-6*x - tanh(1e-6*x))/x^3"]
)
def test_a_series_keeps_nearly_every_digit_on_both_sides(text):
    root, points = Formula.parse(text).root, np.outer([1, -1], np.geomspace(1e-15, 1.5, 40)).reshape(1, -1)
    mended = with_series(root, ["x"], np.array([-2.0]), np.array([2.0]))
    assert program_of(["x"], mended).evaluate(points)[0] == pytest.approx(
        precise_values(["x"], root, points), rel=1e-11, abs=0
    )


@pytest.mark.parametrize(
    "text", ["1/(x - 0.3)", "sin(x)/x", "(1 - x^2)/(1 + x)", "(exp(x + 5) - 1)/x", "1 - cos(x)"]
)
def test_other_formulas_are_left_alone(text):
    root = Formula.parse(text).root
    assert with_series(root, ["x"], np.zeros(1), np.ones(1)) is root


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_function_has_precise_values(name):
    rest = [0.7, 0.9][: FUNCTIONS[name].fewest - 1] if name != "interp" else [[-1, 1, 3], [2, 7, -4]]
    root = Formula.parse(f"{name}({', '.join(map(str, ['x', *rest]))})").root
    points = np.array([-2.6, -0.4, 0.3, 1.7, 24.2])
    with np.errstate(all="ignore"):
        expected = np.interp(points, *rest) if name == "interp" else compute(name, points, *rest)
    # A value of 0 cannot be told from one whose digits have all cancelled.
    expected = np.where(expected == 0, np.nan, expected)
    assert precise_values(["x"], root, points[None]) == pytest.approx(expected, rel=1e-12, nan_ok=True)


@pytest.mark.parametrize(
    ("formula", "p", "n", "mean"),
    [
        ("(1 - (1 - p)^n)/p", "uniform(1e-17, 1e-15)", "poisson(5)", 5),
        ("(1 - (1 - p)^n)/p", "uniform(0, 3)", "discrete([0, 2], [1, 1])", 0.25),
        ("(n^p - 1)/p", "normal(0, 1e-15)", "uniform(1, 2)", np.log(4) - 1),
    ],
)
def test_a_power_of_two_varying_parts_keeps_its_digits(formula, p, n, mean):
    assert_right(run("model", formulas=f"Y = {formula}", inputs={"p": p, "n": n}), mean, 0.1)
