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
#: For each value of a matrix's key `part`: what it does, and the note that says so.
PARTS = {
    "symmetric": (
        "use its symmetric part, (A + Aᵀ)/2",
        "The matrix is not symmetric, so its symmetric part, (A + Aᵀ)/2, was taken.",
    ),
    "triangle": ("mirror its triangle", "The matrix held only one triangle, which was mirrored."),
}
#: A tile and its mirror image fit in the cache together.
_TILE = 256


def offer(part: str) -> str:
    """How the message on a matrix that is not symmetric ends."""
    return f'To {PARTS[part][0]}, give it part = "{part}".'


def symmetric(matrix: AnyMatrix, part: str | None = None) -> AnyMatrix:
    """It also checks that every number is finite, since one pass over a large matrix can do both."""
    if is_symmetric(matrix):
        return matrix
    check_finite(matrix)
    check_memory(matrix.bytes * (2 if isinstance(matrix, Matrix) else 7), "Making the matrix symmetric")
    if part == "triangle" and _is_triangle(matrix):
        return _mirrored(matrix).replace(notes=(*matrix.notes, PARTS[part][1]))
    mean, cell = _dense_mean(matrix) if isinstance(matrix, Matrix) else _sparse_mean(matrix)
    if cell is None or part == "symmetric":
        return mean.replace(notes=(*matrix.notes, PARTS["symmetric"][1] if cell else AVERAGED))
    row, column = cell
    values = matrix.values if isinstance(matrix, Matrix) else matrix.csr
    # Many programs store one triangle, whose symmetric part would halve every entry off the diagonal.
    advice = f"It has entries on only one side of its diagonal. {offer('triangle')}"
    raise InputError(
        f"The matrix is not symmetric: {matrix.cell_name(row, column)} is {values[row, column]:.12g}, "
        f"but {matrix.cell_name(column, row)} is {values[column, row]:.12g}. "
        f"{advice if _is_triangle(matrix) else offer('symmetric')}",
        cell=cell,
    )


def _is_triangle(matrix: AnyMatrix) -> bool:
    if isinstance(matrix, Matrix):
        return not (np.triu(matrix.values, 1).any() and np.tril(matrix.values, -1).any())
    offsets = matrix.columns - np.repeat(np.arange(matrix.size, dtype=np.int32), np.diff(matrix.starts))
    return bool(offsets.min() >= 0 or offsets.max() <= 0)


def _mirrored(matrix: AnyMatrix) -> AnyMatrix:
    if isinstance(matrix, Matrix):
        return matrix.replace(values=np.where(matrix.values != 0, matrix.values, matrix.values.T))
    given = matrix.csr
    whole = SparseMatrix.of(given + (given.T - given.multiply(given.T != 0)))
    return matrix.replace(starts=whole.starts, columns=whole.columns, entries=whole.entries)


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
