"""The tanh-sinh rule (Takahasi and Mori, 1974), for integrands that may be singular at an end."""

from typing import NamedTuple

import numpy as np

from mcstudio.core.arrays import Array


class QuadratureRule(NamedTuple):
    """Nodes in (0, 1), ascending, and their weights."""

    nodes: Array
    #: One minus each node, with the digits that the subtraction would lose.
    complements: Array
    weights: Array


def tanh_sinh(count: int, reach: float) -> QuadratureRule:
    """`count` nodes that come within exp(-pi sinh(reach)) of each end. A reach of 6 is near underflow."""
    t, step = np.linspace(-reach, reach, count, retstep=True)
    nodes = 1 / (1 + np.exp(-np.pi * np.sinh(t)))
    return QuadratureRule(nodes, nodes[::-1], np.pi * step * np.cosh(t) * nodes * nodes[::-1])
