import decimal
from decimal import Decimal

import numpy as np
import pytest

from mcstudio.formula import Formula, Formulas, Kind, Program
from mcstudio.toolkit.rounding import POINTS, rounding


def rounding_of(text, mean, sd, kind=Kind.CONTINUOUS):
    x = np.random.default_rng(1).normal(mean, sd, POINTS)
    return x, rounding(Program([Formula.parse(text)], ["x"], {"x": kind}), x[None])[0]


@pytest.mark.parametrize(
    ("text", "exact", "mean", "sd", "cause"),
    [
        (
            "(1/sqrt(1 - (x/299792458)^2) - 1) * 299792458^2",
            lambda x: (1 / (1 - (x / 299792458) ** 2).sqrt() - 1) * 299792458**2,
            10,
            1,
            "'1/sqrt(1 - (x/299792458)^2) - 1' subtracts nearly equal numbers",
        ),
        ("3 * (exp(x) - 1) / x", lambda x: 3 * (x.exp() - 1) / x, 1e-15, 1e-16, "'exp(x) - 1' subtracts"),
        ("log(1 + x) / x", lambda x: (1 + x).ln() / x, 1e-17, 1e-18, "'log(1 + x)' magnifies"),
        ("max(1e15 + x + 0.3 - 1e15, 0)", lambda x: max(x + Decimal("0.3"), 0), 0, 100, "0.3 - 1e15' sub"),
        ("sqrt(x^2 + 1e18) - 1e9", lambda x: (x * x + 10**18).sqrt() - 10**9, 3, 1, "- 1e9' subtracts"),
        (
            "1e7 * (1 + x)",
            lambda x: 10**7 * (1 + x),
            3e-12,
            1e-13,
            "'1 + x' is near 1, where floats are 2.2e-16",
        ),
        ("mod(x * 1e12, 0.7)", lambda x: x * 10**12 % Decimal("0.7"), 5, 1, "'mod(x * 1e12, 0.7)' magnifies"),
    ],
)
def test_the_error_holds_the_exact_value_and_names_its_cause(text, exact, mean, sd, cause):
    x, found = rounding_of(text, mean, sd)
    with decimal.localcontext(prec=80):
        actual = np.array(
            [float(exact(Decimal(a)) - Decimal(b)) for a, b in zip(x, found.values, strict=True)]
        )
    missed = np.abs(actual - found.error.shift) > found.error.radius + 1e-9 * np.abs(actual)
    assert missed.mean() <= (0.01 if "mod" in text else 0)  # A remainder may wrap.
    assert found.error.size.mean() < 10 * np.abs(actual).mean()
    assert cause in found.cause()


@pytest.mark.parametrize(
    "text", ["log1p(x) / x", "expm1(x) + tanh(x)", "log(1 + x) * x / ((1 + x) - 1)", "where(x < 1, x, 1e300)"]
)
def test_a_stable_formula_has_an_error_of_a_few_roundings(text):
    _, found = rounding_of(text, 1e-12, 1e-13)
    assert (found.error.size < 1e-14 * np.abs(found.values)).all()


def test_an_argument_too_large_for_its_period_leaves_no_digit():
    assert rounding_of("sin(1e17 * x)", 1, 0.1)[1].error.size.mean() > 0.5


def test_a_condition_is_in_doubt_only_where_rounding_decides_it():
    assert rounding_of("(1 - cos(x)) / x^2 > 0.4", 1e-8, 1e-9)[1].error.radius.mean() == 1
    assert rounding_of("(1 - cos(x)) / x^2 > 0.4", 1, 1)[1].error.radius.mean() == 0
    assert not rounding_of("x + 0.2 <= 0.3", 0.1, 0, Kind.DISCRETE)[1].error.size.any()


def test_the_cause_is_quoted_from_the_line_that_holds_it():
    formulas = Formulas.parse("y = 2 * d\nd = (x + 1e16)  # large\n    - 1e16")
    found = rounding(Program(formulas, ["x"]), np.linspace(0, 1, 50)[None])[0]
    assert found.cause() == "'(x + 1e16) - 1e16' subtracts nearly equal numbers"
