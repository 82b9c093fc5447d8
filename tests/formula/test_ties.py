import math
import operator
import re
from fractions import Fraction

import numpy as np
import pytest

from mcstudio.formula import Formula, Formulas, Kind, Program

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def evaluate(text, discrete=True, **inputs):
    program = Program(
        [Formula.parse(text)], list(inputs), dict.fromkeys(inputs, Kind.DISCRETE) if discrete else {}
    )
    return program.evaluate(np.array([np.atleast_1d(each) for each in inputs.values()], float))[0]


@pytest.mark.parametrize("sign", COMPARISONS)
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("a + b", "c"),
        ("a + b - c", "0"),
        ("a * b", "c / 10"),
        ("(1000000 + a) - 1000000", "b"),
        ("a^2 / 3", "c"),
    ],
)
def test_decimals_compare_as_fractions_do(sign, left, right):
    tenths = np.mgrid[-9:10, -9:10, -9:10].reshape(3, -1)
    a, b, c = (np.array([Fraction(int(each), 10) for each in row]) for row in tenths)
    sides = (eval(side.replace("^", "**"), {"a": a, "b": b, "c": c}) for side in (left, right))
    found = evaluate(f"{left} {sign} {right}", **dict(zip("abc", tenths / 10, strict=True)))
    np.testing.assert_array_equal(found, COMPARISONS[sign](*sides))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" + ".join(["a"] * 3000) + " == 300", 1),
        (" + ".join(["a"] * 3000) + " < 300.000000001", 1),
        ("floor((a + 0.7) * 10)", 8),
        ("ceil(a * 3 * 10)", 3),
        ("round((a + 0.905) * 100)", 101),
        ("mod(0.3, a)", 0),
        ("mod(3 * a, 0.3)", 0),
        ("mod(0.35, a)", 0.05),
        ("sign(a + 0.2 - 0.3)", 0),
        ("where(a + 0.2 - 0.3, 1, 2)", 2),
        ("not a + 0.2 - 0.3", 1),
        ("sqrt(0.3 - a - 0.2)", 0),
        ("acos(3 * a / 0.3)", 0),
        ("sin(10 * a * pi) == 0", 1),
        ("sqrt(a)^2 == a", 1),
        ("exp(log(a)) >= a and exp(log(a)) <= a", 1),
        ("min(a, 1e30) < 0.2", 1),
        ("a + 0.2", 0.3),
        ("a + 0.2 - 0.3", 0),
        ("log1p(a * 1e-14) < 1.00000000000001e-15 < expm1(a * 1.0000000000001e-14)", 1),
    ],
    ids=lambda each: str(each)[-40:],
)
def test_a_value_that_is_off_only_by_rounding_acts_as_the_exact_one(text, expected):
    assert evaluate(text, a=0.1)[0] == expected
    assert Formula.parse(re.sub(r"\ba\b", "0.1", text)).number() == expected


@pytest.mark.parametrize(
    ("text", "a"),
    [
        ("a > 0", 1e-300),
        ("a * a > 0", 1e-150),
        ("a + 1 > a", 1e15),
        ("a + 1 > a", 2**53 - 1),
        ("a + 0.25 > a", 1e15),
        ("a > 1", math.nextafter(1, 2)),
        ("a + 0.2 > 0.3", 0.100000000000001),
        ("floor(a * 10) == 2", 0.299999999999999),
        ("mod(a, 0.1) > 0", 1e-20),
        ("mod(2^a, 7) == 1", 60),
        ("exp(a) > 1e300", 1000),
        ("exp(a) >= exp(a)", 1000),
        ("a * 1e-20 < 1.1e-20", 1),
    ],
)
def test_values_that_really_differ_stay_different(text, a):
    assert evaluate(text, a=a)[0] == evaluate(text, discrete=False, a=a)[0] == 1


@pytest.mark.parametrize(
    "text",
    [
        "(x > 0) * 0.1 + (y > 0) * 0.2 <= 0.3",
        "min(x, 0.1) + 0.2 <= 0.3",
        "where(x > 0, 0.1, y) + 0.2 == 0.3",
        "(x < 0) * y + 0.1 + 0.2 <= 0.3",
        "floor(x) * 0.1 + 0.2 <= 0.3",
        "x / (x + y) + y / (x + y) <= 1",
        "floor(sin(x)^2 + cos(x)^2)",
        "x * 0.1 * 10 == x",
    ],
)
def test_continuous_inputs_can_give_ties_too(text):
    x, y = np.random.default_rng(1).uniform(1, 2, (2, 1000))
    assert evaluate(text, discrete=False, x=x, y=y).all()


def test_a_narrow_range_of_a_continuous_input_keeps_its_width():
    x = 1e6 + np.arange(-2000, 2000) * math.ulp(1e6)
    for text, expected in [
        ("abs(x - 1e6)", abs(x - 1e6)),
        ("abs(x + 0.1 - 1000000.1)", abs(x + 0.1 - 1000000.1)),
    ]:
        np.testing.assert_array_equal(evaluate(f"{text} < 1e-7", discrete=False, x=x), expected < 1e-7)


@pytest.mark.parametrize(
    ("compared", "plain"),
    [("(x^2 + y^2 - 1)^3 < x^2 * y^3", "(x^2 + y^2 - 1)^3 - x^2 * y^3"), ("floor(x / y)", "sqrt(x / y)")],
)
def test_a_continuous_comparison_costs_no_more_than_a_difference(compared, plain):
    assert len(Program([Formula.parse(compared)], "xy").code) == len(
        Program([Formula.parse(plain)], "xy").code
    )


def test_a_line_takes_the_error_of_those_that_it_uses():
    program = Program(
        Formulas.parse("ok = rest >= 0.1; rest = total - 1000; total = a + 999.9 + 0.1"),
        "a",
        {"a": Kind.DISCRETE},
    )
    assert program.evaluate([[0.1]])[:, 0].tolist() == [1, 0.1, 1000.1]
