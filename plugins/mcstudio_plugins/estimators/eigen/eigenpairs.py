"""Approximate eigenvalues and eigenvectors, with a guaranteed bound on how wrong the values can be."""

import functools
import math
from collections.abc import Callable

import numpy as np

from mcstudio.api import Array, Record, kernel
from mcstudio.toolkit.linear_algebra import fix_signs

EPSILON = 2.0**-52
#: The paper's methods and LAPACK's reference take this many rows, and no method gives more eigenvalues.
MOST_SMALL = 1000

#: Raises when the run has been stopped. Long steps call it between their parts.
CancelCheck = Callable[[], None]


def never_cancelled() -> None:
    """The check for work that has no stream to be cancelled through."""


class Eigenpairs(Record, stored_as="eigen.eigenpairs"):
    """In the units of its `ScaledMatrix`: ascending values, and their unit vectors one to a row."""

    values: Array
    vectors: Array
    #: The length of Av - λv for each pair.
    residuals: Array
    #: No sorted value is further than this from the sorted eigenvalue.
    bound: float


class ScaledMatrix:
    """A symmetric matrix divided by a power of two, `unit`, so that no square overflows."""

    def __init__(self, values: Array, least_unit: float = 0.0) -> None:
        self.size = len(values)
        largest = float(np.abs(values).max())
        self.unit = math.ldexp(0.5, math.frexp(max(largest, least_unit))[1])
        self.values = np.ascontiguousarray(values / self.unit)
        lengths = np.empty(self.size)
        self.frobenius = row_lengths(self.values, lengths)
        #: The spectral norm is at least this.
        self.least_norm = float(lengths.max())
        self._row_sums = np.abs(self.values).sum(axis=1)
        #: Neither the spectral norm nor that of the entries' absolute values is more than this.
        self.most_norm = min(float(self._row_sums.max()), self.frobenius)

    @functools.cached_property
    def lapack(self) -> Array:
        """The reference eigenvalues, in the user's units. No estimate is made from them."""
        return np.linalg.eigvalsh(self.values) * self.unit

    def dominating_shift(self) -> float:
        """What the diagonal needs to equal the rest of each row: the paper's (3) without its 1."""
        diagonal = self.values.diagonal()
        return float((self._row_sums - np.abs(diagonal) - diagonal).max())

    def eigenpairs(
        self, vectors: Array, values: Array | None = None, check_cancelled: CancelCheck = never_cancelled
    ) -> Eigenpairs:
        """Sort, sign and bound nearly orthonormal rows. `values` default to their Rayleigh quotients."""
        images = vectors.dot(self.values)
        check_cancelled()
        gram = vectors.dot(vectors.T)
        if values is None:
            values = np.einsum("ij,ij->i", images, vectors) / gram.diagonal()
        residuals = np.empty(self.size)
        bound = _bound(vectors, values, images, gram, self.most_norm, residuals)
        order = values.argsort(kind="stable")
        ordered = vectors.take(order, axis=0)
        fix_signs(ordered)
        return Eigenpairs(values.take(order), ordered, residuals.take(order), bound)


@kernel
def row_lengths(rows: Array, lengths: Array) -> float:
    """Fill in each row's length and return the Frobenius norm, both safe from underflow."""
    peak = 0.0
    for i in range(rows.shape[0]):
        for j in range(rows.shape[1]):
            peak = max(peak, abs(rows[i, j]))
    peak = peak if peak > 0.0 else 1.0
    total = 0.0
    for i in range(rows.shape[0]):
        squares = 0.0
        for j in range(rows.shape[1]):
            part = rows[i, j] / peak
            squares += part * part
        lengths[i] = peak * math.sqrt(squares)
        total += squares
    return peak * math.sqrt(total)


@kernel
def _bound(vectors: Array, values: Array, images: Array, gram: Array, norm: float, residuals: Array) -> float:
    """Weyl's inequality, in the form that holds for any invertible V: |VA - ΛV| / σ_min(V).

    `images` is VA and `gram` is VV'; both are overwritten.
    """
    size = len(values)
    largest = 0.0
    for i in range(size):
        largest = max(largest, abs(values[i]))
        gram[i, i] -= 1.0
        for j in range(size):
            images[i, j] -= values[i] * vectors[i, j]
    # Twice the worst relative error of a sum of `size` products, whatever their order.
    slack = (size + 2) * EPSILON
    skew = row_lengths(gram, residuals) + size * slack
    if not skew < 0.5:
        return math.inf
    rounding = math.sqrt(size) * (slack * norm + 4 * EPSILON * largest)
    return (row_lengths(images, residuals) * (1.0 + size * slack) + rounding) / math.sqrt(1.0 - skew)
