import numpy as np
import pytest

from mcstudio.formula import FUNCTIONS, Formula, Formulas, Kind, Program
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.logarithm import in_logs
from mcstudio.toolkit.trees import program_of

NAMES = ("x", "y", "z")
OPERATORS = ("+", "-", "*", "/", "^", "<", "<=", ">", ">=", "==", "!=", "and", "or")


def random_formula(random, depth):
    if depth == 0 or random.random() < 0.1:
        return str(random.choice([*NAMES, *NAMES, "2", "3", "0.5", "(-1)", "1.7", "40", "(-2.5)"]))
    if random.random() < 0.5:
        left, right = random_formula(random, depth - 1), random_formula(random, depth - 1)
        return f"({left} {random.choice(OPERATORS)} {right})"
    name = random.choice(sorted(FUNCTIONS))
    if name == "interp":
        return f"interp({random_formula(random, depth - 1)}, [-2, 0, 0.3, 1, 40], [3, -1, 5, 5, 0.1])"
    return f"{name}({', '.join(random_formula(random, depth - 1) for _ in range(FUNCTIONS[name].fewest))})"


def boxes_and_points(random, count=60, points=24):
    centres = random.normal(size=(3, count)) * 10 ** random.uniform(-2, 2, count)
    radii = 10 ** random.uniform(-9, 1.5, (3, count))
    low, high = centres - radii, centres + radii
    shares = random.uniform(-0.2, 1.2, (3, count, points)).clip(0, 1)
    inside = (low[..., None] + (high - low)[..., None] * shares).clip(low[..., None], high[..., None])
    return low, high, inside


def divides_by_zero(root, points):
    """Where some part of the formula is infinite. A bound need not follow it through that."""
    return np.isinf(program_of(NAMES, *root.walk()).evaluate(points)).any(axis=0)


@pytest.mark.parametrize("in_logarithms", [False, True])
def test_a_bound_holds_every_value_in_its_box(in_logarithms):
    random, checked = np.random.default_rng(1), 0
    for _ in range(600):
        text = random_formula(random, random.integers(1, 4))
        formula = Formula.parse(text).root
        root = in_logs(formula).log if in_logarithms else formula
        low, high, inside = boxes_and_points(random)
        least, most = (end[0, :, None] for end in FormulaRanges.of_trees(NAMES, root).over(low, high))
        points = inside.reshape(3, -1)
        values = program_of(NAMES, root).evaluate(points).reshape(inside.shape[1:])
        defined = ~np.isnan(values) & ~divides_by_zero(formula, points).reshape(values.shape)
        assert ((least <= values) & (values <= most))[defined].all(), text
        checked += defined.sum()
    assert checked > 500_000


def test_a_bound_holds_values_that_tie():
    random, kinds = np.random.default_rng(2), dict.fromkeys(NAMES, Kind.DISCRETE)
    for _ in range(300):
        formulas = [Formula.parse(random_formula(random, random.integers(2, 4)))]
        low = random.integers(-12, 12, (3, 200))
        high = low + random.integers(0, 2, low.shape)
        points = random.integers(low, high + 1) / 10
        least, most = FormulaRanges(formulas, NAMES, kinds).over(low / 10, high / 10)
        values = Program(formulas, NAMES, kinds).evaluate(points)
        traced = np.array(list(Program(formulas, NAMES, kinds).trace(points).values()))
        defined = ~np.isnan(values) & ~np.isinf(traced).any(axis=0)
        assert ((least <= values) & (values <= most))[defined].all(), formulas


@pytest.mark.parametrize(
    ("text", "box", "expected"),
    [
        ("x^2", (-1, 2), (0, 4)),
        ("1/x", (0, 2), (0.5, np.inf)),
        ("1/x", (-2, 0), (-np.inf, -0.5)),
        ("sin(x)", (1, 2), (np.sin(1), 1)),
        ("tanh(x)", (-1, 1), (np.tanh(-1), np.tanh(1))),
        ("sqrt(x)", (-4, 4), (0, 2)),
        ("sqrt(x)", (-4, -1), (np.nan, np.nan)),
        ("gamma(x)", (1, 4), (0.8856031944108887, 6)),
        ("x < 1 or x > 5", (2, 3), (0, 0)),
        ("x > 0 and log(x) < 1", (-2, -1), (0, 0)),
        ("where(x > 0, 5, x)", (-1, 1), (-1, 5)),
        ("exp(-x^2)", (-np.inf, np.inf), (0, 1)),
        ("x^41", (-2, -1), (-(2.0**41), -1)),
        ("mod(x, 3)", (4, 5), (1, 2)),
    ],
)
def test_a_bound_is_tight_where_a_variable_appears_once(text, box, expected):
    found = FormulaRanges([Formula.parse(text)], ["x"]).over(*np.reshape(box, (2, 1, 1)))
    assert np.ravel(found) == pytest.approx(expected, rel=1e-12, nan_ok=True)


def test_logarithms_bound_what_underflows():
    form = in_logs(Formula.parse("exp(-x^2) + 3*exp(-2*x^2)").root)
    found = FormulaRanges.of_trees(["x"], form.log).over(np.array([[100.0]]), np.array([[200.0]]))
    assert np.ravel(found) == pytest.approx([-40_000, -10_000])


def test_lines_may_use_each_other():
    formulas = Formulas.parse("b = a*2\na = x + 1\nc = 7")
    least, most = FormulaRanges(formulas, ["x"]).over(np.array([[0.0]]), np.array([[1.0]]))
    assert Program(formulas, ["x"]).outputs == ("b", "a", "c")
    assert (least.ravel().tolist(), most.ravel().tolist()) == ([2, 1, 7], [4, 2, 7])
