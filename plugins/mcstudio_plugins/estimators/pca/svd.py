"""Principal components by LAPACK's singular value decomposition of a factor of the covariance matrix.

Forming the matrix itself would square its condition number, and lose small components beside large ones.
"""

import sys
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.api import Array, Estimate, Record, Stream
from mcstudio.toolkit.linear_algebra import fix_signs
from mcstudio_plugins.estimators.pca.orthogonal_regression import Equations

#: The rows that each step of the QR factorisation takes in.
BLOCK_ROWS = 2048
#: NumPy's driver divides and conquers a matrix larger than this, which blurs small singular values.
LARGEST_UNDIVIDED = 25
#: That matters where one column is smaller than this fraction of another.
GRADED = 1e-6


class Quantities(NamedTuple):
    """What gets an interval. They are kept side by side in one array, along its last axis."""

    variances: Array
    shares: Array
    cumulative: Array
    #: Those of the equations, one after another.
    coefficients: Array

    @classmethod
    def split(cls, joined: Array, components: int) -> "Quantities":
        return cls(*np.split(joined, [components, 2 * components, 3 * components], axis=-1))


def joined_quantities(sds: Array, coefficients: Array) -> Array:
    """A row of `Quantities` for each of a stack of analyses."""
    variances = sds**2
    totals = variances.cumsum(axis=1)
    with np.errstate(invalid="ignore"):
        shares, cumulative = variances / totals[:, -1:], totals / totals[:, -1:]
    return np.hstack(Quantities(variances, shares, cumulative, coefficients.reshape(len(sds), -1)))


class Decomposition(Record, stored_as="pca.decomposition"):
    """The data's own analysis."""

    #: What is taken from each column, and what it is then divided by.
    centres: Array
    scales: Array
    #: One to a row, the largest first.
    components: Array
    #: The standard deviation along each. It is zero for one that rounding alone could have made.
    sds: Array
    #: The variances, with bounds on their rounding error.
    estimates: tuple[Estimate, ...]
    equations: Equations
    quantities: Array


def decompose(table: Array, centres: Array, scales: Array, dimension: int, stream: Stream) -> Decomposition:
    """`table` has a row for each column of the data, already centred and scaled."""
    size, rows = table.shape
    factor = _triangular_factor(table, stream) / np.sqrt(rows - 1)
    (sds,), (components,) = principal_axes(factor[None])
    # Rounding moves each column by a fraction of its own length, which grows with the longest chain of
    # sums. To first order, a component feels each column's error in proportion to its loading.
    chain = min(rows, BLOCK_ROWS) + rows // BLOCK_ROWS + size + 16
    errors = chain * sys.float_info.epsilon * (np.abs(components) @ np.hypot.reduce(factor))
    lows, highs = (np.sort(np.maximum(end, 0) ** 2)[::-1].tolist() for end in (sds - errors, sds + errors))
    sds = np.where(sds > errors, sds, 0.0)
    order = np.argsort(-sds, kind="stable")
    sds, components = sds[order], components[order]
    fix_signs(components)
    estimates = tuple(
        Estimate(f"lambda_{index + 1}", value, lows[index], highs[index], guaranteed=True, scale=highs[0])
        for index, value in enumerate((sds**2).tolist())
    )
    equations = Equations.spanned_by(components[:dimension])
    coefficients = equations.coefficients(components[None], centres[None], scales[None])
    (quantities,) = joined_quantities(sds[None], coefficients)
    return Decomposition(centres, scales, components, sds, estimates, equations, quantities)


def principal_axes(factors: Array) -> tuple[Array, Array]:
    """For a stack of matrices F, where F'F is a covariance matrix: the sds, and the components as rows."""
    factors, sizes, order = _largest_first(factors)
    if factors.shape[1] > LARGEST_UNDIVIDED and sizes[sizes > 0].min() < GRADED * sizes.max():
        each = [scipy.linalg.svd(factor, lapack_driver="gesvd")[1:] for factor in factors]
        values, vectors = map(np.array, zip(*each, strict=True))
    else:
        _, values, vectors = np.linalg.svd(factors)
    return _padded(values, len(order)), vectors.take(order.argsort(), axis=2)


def principal_sds(factors: Array) -> Array:
    """The sds alone, which are quicker."""
    return _padded(np.linalg.svdvals(_largest_first(factors)[0]), factors.shape[2])


def _largest_first(factors: Array) -> tuple[Array, Array, NDArray[np.intp]]:
    """LAPACK keeps the digits of small columns only if the large ones come first."""
    sizes = np.abs(factors).max(axis=(0, 1))
    order = np.argsort(-sizes, kind="stable")
    return factors.take(order, axis=2), sizes, order


def _padded(sds: Array, size: int) -> Array:
    return np.hstack([sds, np.zeros((len(sds), size - sds.shape[1]))])


def _triangular_factor(table: Array, stream: Stream) -> Array:
    """The R of the data's QR factorisation, taken with the largest columns first."""
    order = np.argsort(-np.ptp(table, axis=1), kind="stable")
    factor = np.empty((0, len(table)))
    for start in range(0, table.shape[1], BLOCK_ROWS):
        stream.raise_if_cancelled()
        stacked = np.hstack([factor.T, table[order, start : start + BLOCK_ROWS]]).T
        factor = np.asarray(np.linalg.qr(stacked, mode="r"))
    return factor[:, order.argsort()]
