import numpy as np
import pytest

from mcstudio.stats.quadrature import tanh_sinh


def test_singularities_at_both_ends_cost_no_digits():
    nodes, complements, weights = tanh_sinh(129, 5)
    assert weights @ (nodes * complements) ** -0.5 == pytest.approx(np.pi, rel=1e-13)
    assert weights @ np.log(nodes) == pytest.approx(-1, rel=1e-13)
