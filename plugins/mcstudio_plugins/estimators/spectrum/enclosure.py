"""What the entries alone tell of the extreme eigenvalues."""

import math
import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, InputError, Matrix, SparseMatrix, kernel
from mcstudio.toolkit.matrices.rows import Rows

EPSILON = sys.float_info.epsilon
#: Diagonal entries in this ratio cost the smaller half its digits.
FAR_APART = EPSILON**-0.5


class Enclosure(NamedTuple):
    #: Every eigenvalue lies between these.
    low: float
    high: float
    #: The eigenvalues reach at least as far as these, which are Rayleigh quotients.
    reached: tuple[float, float]
    #: The largest sum of a row's absolute values.
    norm: float
    #: The power of two above it. Dividing by that rounds nothing.
    scale: float
    #: The mean eigenvalue, and the variance of the eigenvalues over the scale.
    mean: float
    variance: float
    #: The least and the greatest diagonal entry.
    diagonal: tuple[float, float]
    median_diagonal: float

    @property
    def blur(self) -> float:
        """How far the rounding of a product or a factorisation may move an eigenvalue."""
        return 4 * EPSILON * (self.norm or sys.float_info.min**0.5)

    def is_graded(self, ratio: float) -> bool:
        """Whether the diagonal is positive, and spans more than this ratio."""
        return 0 < ratio * self.diagonal[0] < self.diagonal[1]


def enclosure_of(matrix: Matrix | SparseMatrix) -> Enclosure:
    rows = Rows.of(matrix)
    diagonal, radii, _ = rows.discs()
    with np.errstate(over="ignore"):
        sizes, of_ones = np.abs(diagonal) + radii, rows.entries.sum() / matrix.size
    terms = int(np.diff(rows.starts).max())
    norm = float(sizes.max())
    if norm and not 1e-280 < norm < 1e280:
        size = "large" if norm > 1 else "small"
        raise InputError(f"The entries are too {size} to compute with. Scale the matrix.", "matrix")
    slack = diagonal - radii
    low, rounding = float(slack.min()), terms * EPSILON * sizes
    if (slack >= -rounding).all() and (slack <= rounding).any():
        # Gershgorin's discs touch 0, as a Laplacian's do. Rows with slack can still hold the others up.
        bound = 0.0
        if isinstance(matrix, SparseMatrix):
            grounds = np.where(slack > rounding, slack, 0)
            bound = 1 / _resistance(matrix.starts, matrix.columns, matrix.entries, grounds)
        low = max(bound + min(low, 0), 0)
    quotients = float(diagonal.min()), float(diagonal.max()), float(of_ones)
    high, reached = float((diagonal + radii).max()), (min(quotients), max(quotients))
    scale, mean = math.ldexp(1, math.frexp(norm)[1]), float(diagonal.mean())
    if isinstance(matrix, Matrix):
        squares = np.array(
            [np.square(np.delete(row, at) / scale).sum() for at, row in enumerate(matrix.values)]
        )
    else:
        squares = _squares_beside(matrix.starts, matrix.columns, matrix.entries, 1 / scale)
    variance = float((squares + np.square((diagonal - mean) / scale)).mean())
    return Enclosure(
        low, high, reached, norm, scale, mean, variance, quotients[:2], float(np.median(diagonal))
    )


@kernel
def _squares_beside(
    starts: NDArray[np.int32], columns: NDArray[np.int32], entries: Array, factor: float
) -> Array:
    squares = np.zeros(len(starts) - 1)
    for row in range(len(squares)):
        for at in range(starts[row], starts[row + 1]):
            if columns[at] != row:
                squares[row] += (entries[at] * factor) ** 2
    return squares


@kernel
def _resistance(
    starts: NDArray[np.int32], columns: NDArray[np.int32], entries: Array, grounds: Array
) -> float:
    """The sum over the rows of the resistance R of a path to one with slack; infinite if some have none.

    In a diagonally dominant matrix v_i^2 <= R_i v'Av, so no eigenvalue is below one over that sum.
    """
    resistance, queue, count = 1 / grounds, np.empty(len(grounds), np.int32), 0
    for row in range(len(grounds)):
        if grounds[row] > 0:
            queue[count] = row
            count += 1
    done = 0
    while done < count:
        row = queue[done]
        done += 1
        for at in range(starts[row], starts[row + 1]):
            through = resistance[row] + 1 / abs(entries[at])
            if resistance[columns[at]] == np.inf and through < np.inf:
                queue[count] = columns[at]
                count += 1
            resistance[columns[at]] = min(resistance[columns[at]], through)
    return float(resistance.sum())


def neat(value: float, tolerance: float) -> float:
    """The short decimal, such as 0 or 1, that `value` is within `tolerance` of; or else itself."""
    rounded = round(value, -math.ceil(math.log10(1000 * tolerance))) + 0.0
    return rounded if abs(rounded - value) <= tolerance else value
