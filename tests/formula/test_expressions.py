import contextlib
import copy
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcstudio.core.errors import InputError
from mcstudio.formula import FAMILIES, Distribution, Formula, Formulas, Program, Signature
from mcstudio.formula.language.parser import MAX_NESTING
from mcstudio.formula.language.tokens import MAX_LENGTH


def refusal(parse, text):
    with pytest.raises(InputError) as caught:
        parse(text)
    return caught.value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 + 2 * 3^2", 19),
        ("-2^2", -4),
        ("2^-1", 0.5),
        ("2^3^2", 512),
        ("2**3*2", 16),
        ("2^-1^2 * 4", 2),
        ("8 / 4 / 2 - 1 - 1", -1),
        ("1.5e3 + .5 + 2.", 1502.5),
        ("6 ÷ 3 − 2 × 3 · 1e−1 * 10", -4),
        ("π - pi + ln(e)", 1),
        ("3 > 2 > 1", 1),
        ("(3 > 2) > 1", 0),
        ("1 < 2 ≤ 2 ≠ 3", 1),
        ("1 < 3 < 2", 0),
        ("not 1 > 2 and 0 or 1", 1),
        ("1 or 1 and 0", 1),
        ("min(3, 1, 2) + max(1, 5) # a comment\n + 1", 7),
        ("round(2.5) - round(-0.5) + round(0.49999999999999994)", 4),
        ("mod(-1, 3) + factorial(4) + ceil(0.2) + sign(-3)", 26),
        ("log10(1000) + log2(8)", 6),
        ("9^9^9^9", math.inf),
        ("-inf", -math.inf),
    ],
)
def test_values(text, value):
    assert Formula.parse(text).number() == pytest.approx(value, rel=1e-15)


def test_names_are_listed_in_order_of_appearance():
    formula = Formula.parse("lambda * E + e^θ_1 / gamma(gamma) - Größe * pi + E")
    assert formula.variables == ("lambda", "E", "θ_1", "gamma", "Größe")
    assert formula.constants == ("e", "pi")


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("x < 1", True),
        ("not x", True),
        ("where(x, x < 1, x > 2)", True),
        ("(x < 1) * 2", False),
        ("x", False),
    ],
)
def test_conditions(text, condition):
    assert Formula.parse(text).is_condition == condition


@pytest.mark.parametrize(
    ("text", "position", "advice"),
    [
        ("2x", 1, "2*x"),
        ("(a)(b)", 3, "To multiply"),
        ("a(b + 1)", 0, "a*("),
        ("x = 1", 2, "=="),
        ("where(x = 1, 2, 3)", 6, "=="),
        ("x²", 1, "x^2"),
        ("sin x", 4, "sin(x)"),
        ("SQRT(x)", 0, "'sqrt'"),
        ("np.sin(x)", 2, "prefix"),
        ("x[0]", 1, "index"),
        ("[x]", 0, "round brackets"),
        ("1,5", 1, "1.5"),
        ("1 000", 2, "spaces"),
        ("x > 0 && y > 0", 6, "'and'"),
        ("x > 0 AND y > 0", 6, "lower case"),
        ("5 % 2", 2, "mod("),
        ("a if b else c", 2, "where("),
        ("if(a, b, c)", 0, "where("),
        ("1 + (2 * (3)", 4, "never closed"),
        ("1)", 1, "no opening"),
        ("1 +", 3, "after '+'"),
        ("1 * / 2", 4, "before '/'"),
        ("log(x, 2)", 0, "log(base)"),
        ("min(x)", 0, "min(a, b"),
        ("1e999", 0, "too large"),
        ("  # nothing", 0, "needed"),
        ("__import__(os)", 0, "not a function"),
        ("eval('1')", 0, "not a function"),
        ("x.__class__", 1, "cannot be used"),
    ],
)
def test_mistakes_are_placed_and_explained(text, position, advice):
    error = refusal(Formula.parse, text)
    assert error.position == position
    assert advice in error.message


def test_the_message_has_a_caret_under_the_character():
    first, line, caret = refusal(Formulas.parse, "A = 1\nB = " + "1 + " * 30 + "$ + 1").message.split("\n")
    assert "line 2, character 125" in first
    assert line[caret.index("^")] == "$"


@pytest.mark.parametrize(
    ("opening", "closing"),
    [("(", ")"), ("-", ""), ("2^", ""), ("not ", ""), ("1 or 1 and 1 < 1 + 1 * sin(", ")")],
)
def test_nesting_is_limited(opening, closing):
    assert Formula.parse(opening * MAX_NESTING + "x" + closing * MAX_NESTING).variables == ("x",)
    assert "nested" in refusal(Formula.parse, opening * 2000 + "x" + closing * 2000).message


def test_length_is_limited_and_a_long_sum_is_not_nesting():
    formula = Formula.parse("+".join(["x"] * 5000))
    assert copy.deepcopy(formula) == formula
    assert Program([formula], ["x"]).evaluate([[2.0]])[0, 0] == 10_000
    assert "limit" in refusal(Formula.parse, "1" + " " * MAX_LENGTH).message


def test_lines_use_each_other_in_any_order():
    formulas = Formulas.parse(
        "bad = fail  # an alias\nfail = e > limit\n\ne = a *\n  pi\n  + b; twice = 2 * e"
    )
    assert formulas.outputs == ("bad", "fail", "e", "twice")
    assert formulas.conditions == ("bad", "fail")
    assert (formulas.variables, formulas.constants) == (("limit", "a", "b"), ("pi",))
    values = Program(formulas, ["a", "b", "limit"]).evaluate([[0.0], [5.0], [4.0]])
    assert values[:, 0].tolist() == [1, 1, 5, 10]


@pytest.mark.parametrize(
    ("text", "position", "advice"),
    [
        ("A = B\nB = C\nC = A", 4, "A uses B uses C uses A"),
        ("A = A + 1", 4, "itself"),
        ("A = 1\nA = 2", 6, "twice"),
        ("A + B", 0, "Y = A + B"),
        ("A = 1 +\nB = 2", 7, "after '+'"),
        ("A = (1\nB = 2", 4, "never closed"),
        ("A =\nB = 2", 3, "after '='"),
        ("A = 1\nB + 2", 6, "Y = A + B"),
    ],
)
def test_mistakes_in_lines(text, position, advice):
    error = refusal(Formulas.parse, text)
    assert error.position == position
    assert advice in error.message


def test_reductions_are_lifted_out_innermost_first():
    functions = {"mean": Signature(), "max": Signature()}
    formula, reductions = Formula.parse_reducing("max(mean(x), max(x - mean(x)))", functions)
    assert [each.name for each in reductions] == ["mean(x)", "max(x - mean(x))"]
    assert reductions[1].arguments[0].variables == ("x", "mean(x)")
    assert formula.variables == ("mean(x)", "max(x - mean(x))")


WORDS = [*"()[],;=+-*/^<>#.\n xe10²", "==", "not ", " and ", "inf", "1e308", "min(", "where(", "Y = ", "sd="]
TEXTS = st.text() | st.lists(st.sampled_from(WORDS + [f"{name}(" for name in FAMILIES])).map("".join)


@settings(max_examples=400)
@given(TEXTS)
def test_any_text_gives_a_result_or_a_placed_error(text):
    for parse in (Formula.parse, Formulas.parse, Distribution.parse):
        try:
            parsed = parse(text)
        except InputError as error:
            assert 0 <= error.position <= len(text)
        else:
            assert parse(parsed.plain()) == parsed


TREES = st.recursive(
    st.sampled_from(["2.0", "3.0", "0.5", "7.0"]),
    lambda inner: (
        st.tuples(inner, st.sampled_from(["+", "-", "*", "/", "**"]), inner).map(" ".join)
        | inner.map("({})".format)
        | inner.map("-{}".format)
    ),
    max_leaves=6,
)


@given(TREES)
def test_arithmetic_binds_as_in_python(text):
    value = Formula.parse(text.replace("**", "^")).number()
    with contextlib.suppress(ArithmeticError):
        expected = eval(text)
        if isinstance(expected, float):
            assert value == pytest.approx(expected, rel=1e-9)
