import numpy as np
import pytest

from mcstudio.formula import Formula
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.factors import Factor, independent_factors

BOX = Box(dict.fromkeys("xyz", (-2, -1)), {}, 3)


@pytest.mark.parametrize(
    ("text", "groups"),
    [
        ("exp(-(x^2 + y^2)/2 - 3*(z - 1)^2)", [[0], [1], [2]]),
        ("5*exp(x - z*x)/(y^2*7)", [[0, 2], [1]]),
        ("x < 0 and y < z + 5", [[0], [1, 2]]),
        ("2/(x^2*y^2)", [[0], [1], [2]]),
        # Negative factors stay together, and a negative constant goes with them.
        ("x*y^2*z", [[0, 2], [1]]),
        ("-3*(x^2*y)", [[0], [1], [2]]),
        ("exp(x) + exp(y)*exp(z)", [[0, 1, 2]]),
    ],
)
def test_factors_share_no_variable_and_multiply_to_the_whole(text, groups):
    root = Formula.parse(text).root
    factors, points = independent_factors(root, BOX), -1 - np.random.default_rng(1).random((3, 20))
    assert [factor.rows for factor in factors] == groups
    whole = Factor(BOX, [0, 1, 2], root).density.at(points)
    assert np.isfinite(whole).all()
    assert sum(factor.density.at(points[factor.rows]) for factor in factors) == pytest.approx(whole)
