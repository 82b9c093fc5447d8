import math

import mpmath
import numpy as np
import pytest

import mcstudio
from mcstudio.formula import Formula
from mcstudio.toolkit.logarithm import in_logs
from mcstudio.toolkit.precise import precise_values
from mcstudio.toolkit.saturation import with_tails
from mcstudio.toolkit.trees import program_of

POINTS = np.array([[-21.3, -7.1, -1.3, -0.4, 0.3, 0.9, 2.2, 7.1, 21.3]])
HALF, LINE = [0, "inf"], ["-inf", "inf"]


def run(estimator, **parameters):
    study = {"estimator": estimator, "seed": 1, "stop": {"samples": 1 << 16}, "parameters": parameters}
    return mcstudio.run(study, workers=1, history=False)


def assert_holds(estimate, truth):
    assert estimate.trusted
    assert abs(estimate.value - truth) < 3 * estimate.half_width < truth / 10


@pytest.mark.parametrize(
    "text",
    [
        "1 - erf(x)",
        "1 - 0.5*(1 + erf(x/sqrt(2)))",
        "2 - erfc(x)",
        "tanh(3*x) + 1",
        "1 - tanh(x)^2",
        "1 - erf(x)*erf(1.1*x)",
        "1 - 1/(1 + exp(-3*x))",
        "1 - exp(3*x)/(2 + exp(3*x))",
        "1 - 2/pi*atan(1e20*x)",
        "90 - degrees(atan(1e20*x))",
        "1 - (1 - exp(-3*x))^3",
        "1 - sqrt(1 + exp(-3*x))",
        "1 - exp(-exp(-3*x))",
        "erf(x + 1) - erf(x - 1)",
        "erfc(x + 1) - erfc(x - 1)",
        "1/tanh(2*x) - 1",
        "log(1 + exp(-3*x))",
        "log(0.5 + 0.5*erf(x))",
    ],
)
def test_the_digits_are_kept_on_both_sides(text):
    root = Formula.parse(text).root
    form, truths = in_logs(mended := with_tails(root)), precise_values(["x"], root, POINTS)
    values, logs, signs = program_of(["x"], mended, form.log, form.sign).evaluate(POINTS)
    np.testing.assert_allclose([values, signs * np.exp(logs)], [truths, truths], rtol=1e-11)


@pytest.mark.parametrize("text", ["1 - exp(-x)", "2 + erf(x)", "1 - 1/(1 + x)", "exp(-log(1 + exp(x)))"])
def test_other_formulas_are_left_alone(text):
    root = Formula.parse(text).root
    assert with_tails(root) is root


def test_erfc_has_a_logarithm_where_it_underflows():
    points = [24.9, 25.1, 40.0, 1e5]
    found = program_of(["x"], in_logs(Formula.parse("erfc(x)").root).log).evaluate(np.array([points]))[0]
    np.testing.assert_allclose(found, [float(mpmath.log(mpmath.erfc(x))) for x in points], rtol=1e-15)


@pytest.mark.parametrize(
    ("formula", "ends", "truth"),
    [
        ("exp(x)*(1 - erf(sqrt(x)))", [0, 100], 20 / math.sqrt(math.pi) - 1 + 0.0561409927438226),
        (
            "exp(1.8*x)*(1 - tanh(x))",
            HALF,
            float(mpmath.nsum(lambda k: (-1) ** k / (k + 0.1), [0, mpmath.inf])),
        ),
        ("1 - tanh(x)", HALF, math.log(2)),
        ("log(1 + exp(-x))", HALF, math.pi**2 / 12),
        ("1 - (1 - exp(-x/1000))^3", HALF, 11_000 / 6),
    ],
)
def test_integrals_keep_their_tails(formula, ends, truth):
    report = run("integral", formula=formula, bounds={"x": ends})
    assert_holds(report.estimates["integral"], truth)
    assert not any("too loose" in each for each in report.notes)


def test_a_tail_that_diverges_is_seen():
    assert "diverges" in run("integral", formula="exp(x^2)*(1 - erf(x))", bounds={"x": HALF}).warnings[0]


@pytest.mark.parametrize("rate", [1, 7])
def test_an_exponentially_modified_gaussian(rate):
    report = run("density", formula=f"exp(-{rate}*x)*(1 - erf(({rate} - x)/sqrt(2)))", bounds={"x": LINE})
    assert_holds(report.estimates["x.sd"], math.hypot(1, 1 / rate))


def test_a_model_keeps_a_tail_across_its_lines():
    report = run("model", formulas="p = erf(sqrt(x))\ny = exp(x)*(1 - p)", inputs={"x": "uniform(0, 100)"})
    assert_holds(report.estimates["y.mean"], 0.10339932664)


@pytest.mark.parametrize("estimator", ["integral", "density"])
@pytest.mark.parametrize(
    ("formula", "bounds"),
    [
        ("exp(x^2)*(x - x*erf(x))", {"x": [0, 10]}),
        ("exp(24*x)*(x - x*erf(x))", {"x": HALF}),
        ("exp(1.9*x - 9*(y - x)^2)*(1 - cos(exp(-x)))", {"x": HALF, "y": LINE}),
    ],
)
def test_a_tail_that_is_still_lost_is_not_trusted(estimator, formula, bounds):
    report = run(estimator, formula=formula, bounds=bounds)
    assert not any(each.trusted for each in report.estimates.values())
    assert any("lost to rounding" in each for each in report.warnings)


def test_a_lost_tail_without_mass_does_no_harm():
    formula, bounds = "exp(x)*(1 - abs(tanh(x)))", {"x": [0, 50]}
    assert_holds(run("integral", formula=formula, bounds=bounds).estimates["integral"], math.pi / 2)
    mean = float(4 * mpmath.catalan / mpmath.pi)
    assert_holds(run("density", formula=formula, bounds=bounds).estimates["x.mean"], mean)
