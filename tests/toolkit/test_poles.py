import numpy as np
import pytest

from mcstudio.formula import Formula
from mcstudio.toolkit.bounds.poles import SingularitySearch
from mcstudio.toolkit.domains import FAR
from mcstudio.toolkit.logarithm import in_logs

UNIT, LINE, HALF = (0, 1), (-FAR, FAR), (0, FAR)


def singularities(text, *ranges):
    low, high = np.array(ranges, float).T
    search = SingularitySearch(("x", "y", "z")[: len(low)], in_logs(Formula.parse(text).root).log, low, high)
    shares = np.random.default_rng(1).random((len(low), 8))
    points = low.clip(-5, None)[:, None] + (high.clip(None, 5) - low.clip(-5, None))[:, None] * shares
    return search.poles(points) + search.tails(points)


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        ("1/x", [UNIT]),
        ("exp(-100*(x - 0.5)^2) + 1e-5/x", [UNIT]),
        ("1/sqrt(x) + 1e-3/(1 - x)", [UNIT]),
        ("1/(x - 0.3)", [UNIT]),
        ("tan(x)", [(0, 2)]),
        ("1/(exp(x) - 1)", [UNIT]),
        ("1/(1 - cos(x))", [UNIT]),
        ("(sqrt(1 + x) - 1)/x^2", [UNIT]),
        ("log(1 + x^2)/x^3", [UNIT]),
        ("gamma(x)", [UNIT]),
        ("exp(1/x)", [UNIT]),
        ("1/(x*sqrt(y))", [UNIT, UNIT]),
        ("1/(sqrt(x)*y*sqrt(z))", [UNIT] * 3),
        ("y/x", [UNIT, UNIT]),
        ("1/abs(x - y)", [UNIT, UNIT]),
        ("1/(x^2 + y^2)", [UNIT, UNIT]),
        ("1/((x - 0.4)^2 + (y - 0.7)^2)", [UNIT, UNIT, UNIT]),
        ("1/abs(1 - x^2 - y^2)", [UNIT, UNIT]),
        ("exp(-x) + 1e-9/(1 + x)", [HALF]),
        ("sin(x)/x", [HALF]),
        ("1/(1 + x^2 + y^2)", [LINE, LINE]),
        ("exp(-x^2)", [LINE, LINE]),
    ],
)
def test_divergence_is_found(text, ranges):
    assert any(each.diverges() for each in singularities(text, *ranges))


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        ("x^-0.99*exp(-x)", [HALF]),
        ("log(x)^4", [UNIT]),
        ("sin(x)/x", [(-1, 1)]),
        ("x/(exp(x) - 1)", [HALF]),
        ("(1 - cos(x))/x^2", [UNIT]),
        ("(exp(x) - 1 - x)/x^2", [UNIT]),
        ("1/sin(x)^2 - 1/x^2", [UNIT]),
        ("1/(exp(x) - 1) - 1/x", [UNIT]),
        ("(exp(-x) - exp(-2*x))/x", [HALF]),
        ("1/(1e-20 + x^2)", [LINE]),
        ("1/(1e-12 + (x - 0.3)^2)", [UNIT]),
        ("exp(-1/x)/x^2", [HALF]),
        ("1/sqrt(x^2 + y^2)", [UNIT, UNIT]),
        ("1/sqrt(x^2 - x*y + y^2)", [UNIT, UNIT]),
        ("1/(1 - x*y)", [UNIT, UNIT]),
        ("1/(x + y)", [UNIT, UNIT]),
        ("1/sqrt(x*y)", [UNIT, UNIT]),
        ("1/sqrt(1 - x^2 - y^2)", [UNIT, UNIT]),
        ("1/(x^2 + y^2 + z^2)", [(-1, 1)] * 3),
        ("1/(1 - cos(x)*cos(y)*cos(z))", [(0, np.pi)] * 3),
        ("1/(1 + x^2 + y^2)^1.5", [LINE, LINE]),
        ("exp(-x^2 + x*y - y^2)", [LINE, LINE]),
        ("(1 + x)^-1.01", [HALF]),
    ],
)
def test_a_finite_integral_is_not_called_divergent(text, ranges):
    assert not any(each.diverges() for each in singularities(text, *ranges))


def test_a_pole_has_its_place_axes_and_power():
    (pole,) = singularities("(1 + x)/abs(y - 0.25)^0.7", UNIT, UNIT)
    assert (pole.point[1], pole.axes.tolist(), pole.power) == (
        pytest.approx(0.25),
        [1],
        pytest.approx(0.7, abs=1e-3),
    )
    assert pole.diverges(order=2) and not pole.diverges()


@pytest.mark.filterwarnings("error")
def test_a_pole_in_a_vast_range_has_its_power():
    assert singularities("x^-0.5", (0, 1e200))[0].power == pytest.approx(0.5)
