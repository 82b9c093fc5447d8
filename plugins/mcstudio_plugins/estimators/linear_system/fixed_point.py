"""A linear system in the form x = Ax + f, and whether random walks can solve it."""

import functools
from typing import NoReturn

import numpy as np
import scipy

from mcstudio.api import Array, InputError

#: A series that needs more than 2 to this power terms would need hopelessly long walks.
MOST_DOUBLINGS = 24
LARGEST = 1e300


class FixedPointSystem:
    """`matrix` and `source` are A and f. `sizes` bound the unknowns: the sum of |A|^n |f| over n."""

    def __init__(self, matrix: Array, vector: Array, standard: bool) -> None:
        self.size = len(matrix)
        self.notes: tuple[str, ...] = ()
        self.subject = "the Jacobi matrix I - D⁻¹A" if standard else "A"
        self._given = (matrix if standard else np.eye(self.size) - matrix), vector
        if not standard:
            sizes = self._adopt(matrix, vector)
        elif (sizes := self._split(matrix, vector) if matrix.diagonal().all() else None) is None:
            order = _strongest_diagonal(matrix)
            if (order != np.arange(self.size)).any():
                sizes = self._split(matrix[order], vector[order])
                self.notes = ("The equations were reordered to put the largest entries on the diagonal.",)
        if sizes is None:
            self._refuse()
        if not sizes.max() <= LARGEST:
            raise InputError(f"The solution may pass {LARGEST:g}. Scale the vector down.", "vector")
        self.sizes: Array = sizes

    @functools.cached_property
    def reference(self) -> Array:
        """By LAPACK. No estimate is made from it."""
        return np.asarray(np.linalg.solve(*self._given), dtype=float)

    def _split(self, matrix: Array, vector: Array) -> Array | None:
        with np.errstate(over="ignore"):
            diagonal = matrix.diagonal()
            return self._adopt(np.eye(self.size) - matrix / diagonal[:, None], vector / diagonal)

    def _adopt(self, matrix: Array, source: Array) -> Array | None:
        self.matrix, self.source = matrix, source
        return series_sum(np.abs(matrix), np.abs(source))

    def _refuse(self) -> NoReturn:
        radius, absolute = _radius(self.matrix), _radius(np.abs(self.matrix))
        if radius >= 1 - 1e-12:
            reason = (
                f"The series diverges: the spectral radius of {self.subject} is {radius:.6g}, "
                "and it must be below 1."
            )
        elif absolute >= 1 - 1e-12:
            usual = _radius(np.abs(self.matrix) * np.abs(self.matrix).sum(axis=1, keepdims=True))
            reason = (
                f"The variance is infinite. The spectral radius of {self.subject} is {radius:.6g}, but "
                f"that of its absolute values is {absolute:.6g}, so no walk's variance matrix "
                f"has a radius below 1 (with the usual probabilities it is {usual:.6g})."
            )
        else:
            reason = (
                f"The series converges too slowly for walks to end: the absolute values of {self.subject} "
                f"have spectral radius {absolute:.12g}."
            )
        raise InputError(" ".join([reason, *self.notes]), "matrix")


def series_sum(matrix: Array, vector: Array) -> Array | None:
    """The sum of matrix^n vector, both non-negative; None unless the matrix's powers die away.

    Unlike elimination it never subtracts, so a zero stays zero and a tiny entry keeps its digits.
    """
    peak = float(vector.max()) or 1.0
    with np.errstate(all="ignore"):
        sums = np.column_stack([np.nan_to_num(vector / peak), np.ones(len(vector))])
        for _ in range(MOST_DOUBLINGS):
            more = matrix @ sums
            sums += more
            if not np.isfinite(sums).all():
                break
            # What is still missing is about the square of this.
            if (more <= 1e-7 * sums).all():
                return np.asarray(sums[:, 0] * peak)
            matrix = matrix @ matrix
    return None


def _radius(matrix: Array) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max()) if np.isfinite(matrix).all() else np.inf


def _strongest_diagonal(matrix: Array) -> np.typing.NDArray[np.intp]:
    """The order of rows with the largest product on the diagonal. If any order converges, this does."""
    with np.errstate(divide="ignore"):
        costs = -np.log(np.abs(matrix.T))
    try:
        order: np.typing.NDArray[np.intp] = scipy.optimize.linear_sum_assignment(costs)[1]
    except ValueError:
        zero = int(np.argmin(matrix.diagonal() != 0))
        raise InputError(
            f"The matrix is singular: the diagonal is zero in row {zero + 1}, and every order of the "
            "equations leaves a zero on it.",
            "matrix",
            cell=(zero, zero),
        ) from None
    return order
