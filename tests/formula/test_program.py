import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcstudio.core.errors import InputError
from mcstudio.core.kernels import kernel
from mcstudio.formula import FUNCTIONS, Formula, Kind, Program, run_program
from mcstudio.formula.language.interpreter import BLOCK
from mcstudio.formula.language.operations import PRIMITIVES, TIE_OPERATIONS
from mcstudio.formula.language.special import UNLISTED

RNG = np.random.default_rng(1)
EDGES = [0.0, -0.0, 1, -1, 2, -3, 0.5, np.inf, -np.inf, np.nan, 1e308, 1e-300, 710.2, -745, 1e22, np.pi / 2]
POINTS = np.hstack(
    [
        np.array(list(itertools.product(EDGES, repeat=3))).T,
        RNG.normal(size=(3, 10_000)) * 10 ** RNG.uniform(-3, 7, (3, 10_000)),
        RNG.normal(size=(3, 5000)) * 10 ** RNG.uniform(-300, 300, (3, 5000)),
    ]
)
COMPOSED = ["log10", "log2", "log1p", "expm1", "sinh", "cosh", "tanh", "arctanh", "ceil", "sign", "degrees"]


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def evaluate(text, values=POINTS):
    return Program([Formula.parse(text)], "xyz"[: len(values)]).evaluate(values)[0]


@pytest.mark.parametrize(
    "name", [*(name for name in PRIMITIVES if name not in (*TIE_OPERATIONS, *UNLISTED)), *COMPOSED]
)
def test_each_operation_agrees_with_numpy_over_the_whole_range(name):
    count = FUNCTIONS[name].fewest if name in FUNCTIONS else 2
    text = f"{name}({', '.join('xyz'[:count])})" if name in FUNCTIONS else f"x {name} y"
    expected = (PRIMITIVES.get(name) or getattr(np, name))(*POINTS[:count])
    # SciPy and the C library differ in the last few digits of these.
    rtol = 1e-11 if name in ("erfc", "lgamma") else 1e-14
    np.testing.assert_allclose(evaluate(text), expected, rtol=rtol, atol=1e-305)


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 7, 32, 33, -1, -2, 0.5, 2.5, -1.5, 0.3])
def test_constant_powers(exponent):
    x = RNG.normal(size=(1, 1000)) * 100
    np.testing.assert_allclose(evaluate(f"x^({exponent})", x), x[0] ** exponent, rtol=1e-14)


def test_results_that_users_expect_to_be_exact():
    k = np.arange(23.0)[None]
    assert evaluate("log10(10^x)", k).tolist() == evaluate("log2(2^x)", k).tolist() == k[0].tolist()
    assert evaluate("cbrt(x^3)", k).tolist() == k[0].tolist()
    assert evaluate("(-1)^x", k)[:3].tolist() == [1, -1, 1]
    assert evaluate("cos(x) + exp(x) + sin(x + pi/2) + cosh(x)", k)[0] == 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sqrt(x) > 1", math.nan),
        ("sqrt(x) != 1", math.nan),
        ("not sqrt(x) > 1", math.nan),
        ("max(sqrt(x), 1)", math.nan),
        ("min(1, sqrt(x))", math.nan),
        ("sqrt(x)^0", math.nan),
        ("0 * sqrt(x)", math.nan),
        ("where(sqrt(x) > 0, 1, 2)", math.nan),
        ("x < 0 and log(x) < 1", math.nan),
        ("where(x > 0, sqrt(x), 5)", 5),
        ("x > 0 and log(x) < 1", 0),
        ("log(x) < 1 or x < 0", 1),
    ],
)
def test_an_undefined_value_is_hidden_only_where_it_cannot_matter(text, expected):
    np.testing.assert_equal(evaluate(text, [[-1.0]])[0], expected)


def test_repeated_parts_are_computed_once():
    once = Program([Formula.parse("sin(x + y)")], "xy")
    again = Program([Formula.parse("sin(x + y) * sin(y + x)")], "xy")
    assert len(again.code) == len(once.code) + 1


def test_an_input_takes_the_place_of_a_constant():
    assert Program([Formula.parse("e^2 + pi")], ["e"]).evaluate([[3.0]])[0, 0] == 9 + math.pi


def test_an_unknown_name_is_placed():
    with pytest.raises(InputError, match="Did you mean 'mass'") as caught:
        Program([Formula.parse("2 * mas")], ["mass"])
    assert caught.value.position == 4


@pytest.mark.parametrize("count", [0, 1, BLOCK - 1, BLOCK, 2 * BLOCK + 1])
def test_outputs_that_are_inputs_constants_or_repeats(count):
    values = RNG.random((count, 2)).T
    program = Program([Formula.parse(text) for text in ("y", "2^3", "x - y", "x - y", "1 / x")], "xy")
    x, y = values
    out = np.empty((count, 5)).T
    assert program.evaluate(values, out) is out
    np.testing.assert_array_equal(out, [y, np.full(count, 8), x - y, x - y, 1 / x])


def test_wrong_shapes_never_reach_the_kernel():
    program = Program([Formula.parse("x + y")], "xy")
    with pytest.raises(ValueError, match="2 rows"):
        program.evaluate(np.ones((1, 5)))
    with pytest.raises(ValueError, match="out"):
        program.evaluate(np.ones((2, 5)), np.empty((1, 4)))


def test_a_result_does_not_depend_on_threads_or_its_place_in_a_block():
    program = Program([Formula.parse("sin(x) * exp(y) + log(abs(z))^0.7")], "xyz")
    with ThreadPoolExecutor(4) as pool:
        pieces = list(pool.map(program.evaluate, np.array_split(POINTS, 301, axis=1)))
    np.testing.assert_array_equal(np.hstack(pieces), program.evaluate(POINTS))


@kernel
def total(code, numbers, values, scratch):
    out = np.empty((1, values.shape[1]))
    run_program(code, numbers, values, out, scratch)
    return out[0, 0] + out[0, 1]


def test_a_kernel_can_run_a_program():
    program = Program([Formula.parse("x^2")], "x")
    assert total(program.code, program.numbers, np.array([[3.0, 4.0]]), program.scratch()) == 25


TREES = st.recursive(
    st.sampled_from(["x", "y", "z", "x", "2", "0", "1.5"]),
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["+", "-", "*", "/", ">", "!=", "or"]), inner)
        | st.builds("{}({})".format, st.sampled_from(["-", "abs", "sqrt", "round"]), inner)
        | st.builds("{}({}, {}, {})".format, st.sampled_from(["where", "clip"]), inner, inner, inner)
    ),
    max_leaves=20,
)


@given(st.lists(TREES, min_size=1, max_size=3))
def test_the_machine_agrees_with_constant_folding(texts):
    values = Program(
        [Formula.parse(text) for text in texts], "xyz", dict.fromkeys("xyz", Kind.DISCRETE)
    ).evaluate([[0.7], [-2.5], [3.0]])
    fixed = [text.replace("x", "0.7").replace("y", "(-2.5)").replace("z", "3") for text in texts]
    np.testing.assert_array_equal(values[:, 0], [Formula.parse(text).number() for text in fixed])
