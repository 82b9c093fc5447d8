import subprocess
import sys

import numpy as np
import pytest
from scipy import special

from mcstudio.api import InputError
from mcstudio.formula import FUNCTIONS, Distribution, Formula, Program
from mcstudio.formula.language.special import SPECIAL
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.logarithm import in_logs
from mcstudio.toolkit.precise import WithoutOverflow
from mcstudio.toolkit.trees import program_of


def evaluate(text, x):
    return Program([Formula.parse(text)], ["x"]).evaluate(np.array([x], float))[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lambertw(x)", lambda x: np.where(x > -1 / np.e, special.lambertw(x, tol=1e-15).real, np.nan)),
        ("sinc(x)", np.sinc),
        ("gammainccinv(2, x)", lambda x: special.gammainccinv(2, x)),
        ("zeta(x)", special.zeta),
        ("comb(x, 3)", lambda x: special.comb(x, 3)),
        (
            "normcdf(x) + digamma(x) + gammaln(x)",
            lambda x: special.ndtr(x) + special.psi(x) + special.gammaln(x),
        ),
    ],
)
def test_those_that_are_not_called_directly_agree_with_scipy(text, expected):
    x = np.array([-7.3, -0.367, -0.2, -1e-9, 1e-30, 0.4, 2.5, 3, 10, 80.1, 1e8 + 0.5])
    assert evaluate(text, x) == pytest.approx(expected(x), rel=1e-12, abs=0, nan_ok=True)


@pytest.mark.parametrize("name", [*(name for name in SPECIAL if name in FUNCTIONS), "comb"])
def test_a_bound_holds_every_value_and_closes_in(name):
    random, names = np.random.default_rng(0), "xyz"[: FUNCTIONS[name].fewest]
    shape, root = (len(names), 600), Formula.parse(f"{name}({', '.join(names)})").root
    centres = random.normal(0.7, 1, shape) * 10 ** random.uniform(-2, 2, shape)
    radii = np.where(random.random(shape) < 0.2, 0, 10 ** random.uniform(-9, 1, shape))
    centres[radii == 0] = np.ceil(np.abs(centres[radii == 0]))
    points = centres[..., None] + radii[..., None] * random.uniform(-1.2, 1.2, (*shape, 12)).clip(-1, 1)
    values = program_of(names, root).evaluate(points.reshape(len(names), -1)).reshape(-1, 12)
    ranges = FormulaRanges.of_trees(names, root)
    least, most = (end[0, :, None] for end in ranges.over(centres - radii, centres + radii))
    assert ((least <= values) & (values <= most))[np.isfinite(values)].all()
    least, most = ranges.over(*(np.full((len(names), 1), end) for end in (0.3, 0.300001)))
    assert name == "comb" or most - least < 0.01


@pytest.mark.parametrize(
    "text", ["ndtr(-x)", "expit(-x)", "erfcx(-x)", "i0(x)", "k1(x)", "iv(2.5, x)", "exp1(x)", "expi(x)"]
)
def test_logarithms_reach_beyond_floats(text):
    root, precise = Formula.parse(text).root, WithoutOverflow()
    expected = [
        float(precise.context.log(precise.value(root, {"x": precise.context.mpf(x)}))) for x in (3, 900)
    ]
    assert program_of(["x"], in_logs(root).log).evaluate(np.array([[3.0, 900]]))[0] == pytest.approx(
        expected, rel=1e-11
    )


def test_the_names_of_functions_still_serve_as_variables_and_distributions():
    assert Formula.parse("k0*k0(beta) + j1").variables == ("k0", "beta", "j1")
    assert Distribution.parse("beta(2, 3)").mean == pytest.approx(0.4)


def test_other_formulas_do_not_import_scipys_functions():
    script = """import sys, numpy, mcstudio.formula as f
f.Program([f.Formula.parse("sin(x)")], ["x"]).evaluate(numpy.ones((1, 1)))
sys.exit("scipy.special.cython_special" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_tables_agree_with_numpy():
    random = np.random.default_rng(0)
    xs, ys = np.sort(random.normal(size=1000)), random.normal(size=1000)
    x = np.append(random.normal(0, 2, 5000), [*xs, np.nan, np.inf, -np.inf])
    found = evaluate(f"interp(x, {xs.tolist()}, {ys.tolist()}) + interp(x, [0, pi/2], [0, 2*3])", x)
    assert found == pytest.approx(np.interp(x, xs, ys) + np.interp(x, [0, np.pi / 2], [0, 6]), nan_ok=True)


def test_entries_of_a_table_may_vary():
    assert evaluate("interp(1.5, [0, x, 3], [0, 2*x, 0])", [1, 2, 4]) == pytest.approx(
        [1.5, 3, np.nan], nan_ok=True
    )


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ("[1, 3, 2], [1, 2, 3]", "must increase, but 2 comes after 3"),
        ("[1, 2, 2], [1, 2, 3]", "2 is given twice"),
        ("[1, 2, 3], [1, 2]", "3 x values and 2 y values"),
        ("[1], [1]", "at least two points"),
        ("[1, inf], [1, 2]", "finite numbers"),
        ("1, 2", r"Write interp\(x, \[x1"),
    ],
)
def test_a_bad_table_is_refused(lists, message):
    with pytest.raises(InputError, match=message):
        Formula.parse(f"interp(x, {lists})")
