from math import inf, pi, sqrt

import numpy as np
import pytest

from mcstudio.stats.quadrature import tanh_sinh
from mcstudio.toolkit.reference import checked_integrals


def integrals(function, *breaks):
    return checked_integrals(function, [np.array(each) for each in breaks], tanh_sinh(257, 4.5), 1e-10)


@pytest.mark.parametrize(
    ("function", "breaks", "exact"),
    [
        (lambda x: x**-0.5, [0, 4], 4),
        (np.exp, [-inf, 1], np.e),
        (lambda x: x**-2, [2, inf], 0.5),
        (lambda x: 1 / (1 + x * x), [-inf, inf], pi),
        (lambda x: np.exp(-abs(x - 50)), [-inf, 50, inf], 2),
    ],
)
def test_every_kind_of_range(function, breaks, exact):
    assert integrals(function, breaks) == pytest.approx([exact], rel=1e-12)


def test_each_row_is_integrated_over_both_axes():
    found = integrals(lambda x: np.exp(-(x[0] ** 2)) * [x[1], x[1] ** 2], [0, inf], [0, 1, 3])
    assert found == pytest.approx(np.array([4.5, 9]) * sqrt(pi) / 2, rel=1e-12)


@pytest.mark.parametrize("function", [lambda x: 1 / x, lambda x: 1.0 * (x < 0.3), lambda x: np.sqrt(x - 0.5)])
def test_no_answer_for_a_pole_a_jump_or_an_undefined_part(function):
    assert integrals(function, [0, 1]) is None
