"""Sparse matrices whose eigenvalues are known in closed form."""

import functools

import numpy as np
import scipy.sparse as sp


def _tridiagonal(size, beside, centre):
    return sp.diags_array([beside, centre, beside], offsets=[-1, 0, 1], shape=(size, size), dtype=float)


def _angles(size):
    return np.arange(1, size + 1) * np.pi / (size + 1)


def _sums(axes):
    return np.sort(functools.reduce(np.add.outer, axes).ravel())


def grid(shape):
    """The Laplacian with fixed edges."""
    return sp.csr_array(functools.reduce(sp.kronsum, [_tridiagonal(side, -1, 2) for side in shape]))


def grid_eigenvalues_by_wave(shape):
    """In an array of that shape."""
    return functools.reduce(np.add.outer, [4 * np.sin(_angles(side) / 2) ** 2 for side in shape])


def grid_eigenvalues(shape):
    return np.sort(grid_eigenvalues_by_wave(shape).ravel())


def plate(shape):
    """A simply supported beam or plate. Its eigenvalues are the grid's, squared."""
    return sp.csr_array(grid(shape) @ grid(shape))


def membrane(rows, columns):
    """K and the consistent M of bilinear finite elements, both times six so that every entry is exact."""
    (k1, m1), (k2, m2) = ((_tridiagonal(side, -1, 2), _tridiagonal(side, 1, 4)) for side in (rows, columns))
    return sp.csr_array(6 * (sp.kron(k1, m2) + sp.kron(m1, k2))), sp.csr_array(sp.kron(m1, m2))


def membrane_eigenvalues(rows, columns):
    return _sums([12 * np.sin(a / 2) ** 2 / (2 + np.cos(a)) for a in map(_angles, (rows, columns))])
