"""Makes a square matrix exactly symmetric, or says why it is not. The one that is given never changes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError
from mcstudio.core.kernels import kernel
from mcstudio.core.memory import check_memory
from mcstudio.core.tables import AnyMatrix, Matrix, SparseMatrix, check_finite

#: Mirrored cells may differ by this fraction of their scale: the rounding of a computed matrix
#: that was then written with nine or more digits.
TOLERANCE = 1e-8
AVERAGED = "Mirrored cells that differed only by rounding were averaged."
PART_TAKEN = "The matrix is not symmetric, so its symmetric part, (A + Aᵀ)/2, was taken."
OFFER = 'To use its symmetric part, (A + Aᵀ)/2, give it part = "symmetric".'
#: A tile and its mirror image fit in the cache together.
_TILE = 128


def symmetric(matrix: AnyMatrix, *, take_part: bool = False) -> AnyMatrix:
    """It also checks that every number is finite, since one pass over a large matrix can do both."""
    if is_symmetric(matrix):
        return matrix
    check_finite(matrix)
    check_memory(matrix.bytes * (2 if isinstance(matrix, Matrix) else 7), "Making the matrix symmetric")
    mean, cell = _dense_mean(matrix) if isinstance(matrix, Matrix) else _sparse_mean(matrix)
    if cell and not take_part:
        row, column = cell
        values = matrix.values if isinstance(matrix, Matrix) else matrix.csr
        raise InputError(
            f"The matrix is not symmetric: {matrix.cell_name(row, column)} is {values[row, column]:.12g}, "
            f"but {matrix.cell_name(column, row)} is {values[column, row]:.12g}. {OFFER}",
            cell=cell,
        )
    return mean.replace(notes=(*matrix.notes, PART_TAKEN if cell else AVERAGED))


def is_symmetric(matrix: AnyMatrix) -> bool:
    """Exactly so, and finite."""
    if isinstance(matrix, SparseMatrix):
        return _mirrors_itself(matrix.starts, matrix.columns, matrix.entries)
    values = matrix.values
    with np.errstate(all="ignore"):  # A difference is 0 only between equal finite numbers.
        return not any(((values[a, b] - values[b, a].T) != 0).any() for a, b in _tiles(matrix.size))


def _tiles(size: int) -> Iterator[tuple[slice, slice]]:
    edges = [slice(start, start + _TILE) for start in range(0, size, _TILE)]
    return ((rows, columns) for index, rows in enumerate(edges) for columns in edges[index:])


@kernel
def _mirrors_itself(starts: NDArray[np.int32], columns: NDArray[np.int32], entries: Array) -> bool:
    # Going down the rows meets the mirror images of each row's entries in that row's own order.
    unmet = starts[:-1].copy()
    for row in range(len(unmet)):
        for at in range(unmet[row], starts[row + 1]):
            column = columns[at]
            mirror = unmet[column]
            if mirror == starts[column + 1] or columns[mirror] != row or entries[at] - entries[mirror] != 0:
                return False
            unmet[column] += 1
    return True


def _rounding(values: Array, terms: int) -> float:
    """What rounding can leave in a sum of so many terms, halved as the cells are."""
    return 16 * terms * math.ulp(max(values.max(), -values.min()) / 2)


def _apart(half: Array, mirrored: Array, scale: Array, rounding: float) -> NDArray[np.bool_]:
    # Judged pair by pair, so that one huge variance cannot hide a typing error among small ones.
    allowed = TOLERANCE * np.maximum(np.maximum(np.abs(half), np.abs(mirrored)), scale)
    return np.asarray(np.abs(half - mirrored) > np.maximum(allowed, rounding))


def _dense_mean(matrix: Matrix) -> tuple[AnyMatrix, tuple[int, int] | None]:
    """The symmetric part, and the first cell that is further from its mirror image than rounding explains."""
    values, mean = matrix.values, np.empty_like(matrix.values)
    root, rounding = np.sqrt(np.abs(values.diagonal()) / 2), _rounding(values, matrix.size)
    cells = []
    for a, b in _tiles(matrix.size):
        tile, mirrored = values[a, b], np.ascontiguousarray(values[b, a].T)
        half, other = tile / 2, mirrored / 2
        mean[a, b] = part = np.where(tile == mirrored, tile, half + other)
        mean[b, a] = part.T
        if np.abs(half - other).max() > rounding:
            apart = _apart(half, other, np.outer(root[a], root[b]), rounding)
            if apart.any():
                row, column = divmod(int(apart.argmax()), apart.shape[1])
                cells.append((a.start + row, b.start + column))
    return matrix.replace(values=mean), min(cells, default=None)


def _sparse_mean(matrix: SparseMatrix) -> tuple[AnyMatrix, tuple[int, int] | None]:
    half: Any = matrix.csr / 2
    other = half.T.tocsr()
    rounding = _rounding(matrix.entries, int(np.diff(matrix.starts).max()))
    rows, columns = (abs(half - other) > rounding).nonzero()
    cell = None
    if len(rows):
        root = np.sqrt(np.abs(half.diagonal()))
        apart = _apart(half[rows, columns], other[rows, columns], root[rows] * root[columns], rounding)
        cell = (int(rows[apart.argmax()]), int(columns[apart.argmax()])) if apart.any() else None
    mean = SparseMatrix.of(half + other)
    return matrix.replace(starts=mean.starts, columns=mean.columns, entries=mean.entries), cell
