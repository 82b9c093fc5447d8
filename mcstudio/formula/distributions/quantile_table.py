"""A quantile function as a table of polynomials, which spares an iteration for each value."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from mcstudio.core.arrays import Array
from mcstudio.core.kernels import kernel

#: Each tail's probabilities are halved this many times, and each half is cut into 2^CELL_BITS cells.
#: So a cell is short beside its distance from 0 or 1, and a probability's own bits say which it is in.
OCTAVES, CELL_BITS = 14, 3
CELLS = OCTAVES << CELL_BITS
TERMS = 10
#: A cell whose ends are further than this from the true quantile, relative to it, is not used.
TOLERANCE = 2e-13

_WITHIN_BITS = 52 - CELL_BITS
_FIRST_CELL = (1022 - OCTAVES) << CELL_BITS


class QuantileTable:
    def __init__(self, quantile: Callable[[Array], Array], upper_quantile: Callable[[Array], Array]) -> None:
        self._exact = quantile
        edges = ((_FIRST_CELL + np.arange(CELLS + 1, dtype=np.int64)) << _WITHIN_BITS).view(float)
        nodes = chebyshev.chebpts1(TERMS)
        p = edges[:-1] + np.diff(edges) * (nodes[:, None] + 1) / 2
        values = np.hstack([quantile(p), upper_quantile(p)])
        ends = np.hstack([[at[:-1], at[1:]] for at in (quantile(edges), upper_quantile(edges))])
        terms = np.linalg.solve(polynomial.polyvander(nodes, TERMS - 1), values - values[0])
        terms[0] += values[0]
        errors = np.abs(polynomial.polyval([-1.0, 1.0], terms).T - ends).max(axis=0)
        usable = errors <= TOLERANCE * np.abs(ends).max(axis=0)
        self._terms = np.ascontiguousarray(np.where(usable, terms, np.nan).T)

    def __call__(self, p: Array) -> Array:
        flat, out = np.ascontiguousarray(p).ravel(), np.empty(p.size)
        _look_up(flat, self._terms, out)
        if len(missing := np.flatnonzero(np.isnan(out))):
            out[missing] = self._exact(flat[missing])
        return out.reshape(p.shape)


@kernel
def _look_up(p: Array, terms: Array, out: Array) -> None:
    """NaN where the table has no answer."""
    for i in range(len(p)):
        out[i] = min(p[i], 1 - p[i])
    bits = out.view(np.int64)
    for i in range(len(p)):
        cell = (bits[i] >> _WITHIN_BITS) - _FIRST_CELL
        value = np.nan
        if 0 <= cell < CELLS:
            row = np.uint64(cell + CELLS * (p[i] > 0.5))
            t = (bits[i] & ((1 << _WITHIN_BITS) - 1)) * 2.0 ** (1 - _WITHIN_BITS) - 1
            value = 0.0
            for power in range(TERMS - 1, -1, -1):
                value = value * t + terms[row, power]
        out[i] = value
