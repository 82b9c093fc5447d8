"""Dense and sparse matrices alike as compressed rows, and their Gershgorin discs."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Matrix, SparseMatrix, kernel

Indices: TypeAlias = NDArray[np.int32]


class Rows(NamedTuple):
    starts: Indices
    #: None for a dense matrix.
    columns: Indices | None
    entries: Array

    @classmethod
    def of(cls, matrix: Matrix | SparseMatrix) -> "Rows":
        if isinstance(matrix, SparseMatrix):
            return cls(matrix.starts, matrix.columns, matrix.entries)
        starts = np.arange(matrix.size + 1, dtype=np.int32) * np.int32(matrix.size)
        return cls(starts, None, matrix.values.reshape(-1))

    def csr(self, scale: float) -> Any:
        """The matrix times `scale`. SciPy's own conversion of a dense one is slow."""
        from scipy.sparse import csr_array

        size, entries = len(self.starts) - 1, self.entries * scale
        if self.columns is not None:
            return csr_array((entries, self.columns, self.starts), shape=(size, size))
        columns = np.tile(np.arange(size, dtype=np.int32), size)
        full = csr_array((entries, columns, self.starts.copy()), shape=(size, size))
        full.eliminate_zeros()
        return full

    def discs(self) -> tuple[Array, Array, float]:
        """Their centres and radii, and the size of the largest entry."""
        centres, radii = np.zeros(len(self.starts) - 1), np.empty(len(self.starts) - 1)
        return centres, radii, _discs(*self, centres, radii)


@kernel(fastmath={"reassoc", "nnan", "nsz"})
def _discs(starts: Indices, columns: Indices | None, entries: Array, centres: Array, radii: Array) -> float:
    largest = 0.0
    for row in range(len(centres)):
        begin, radius = starts[row], 0.0
        for at in range(np.uint64(begin), np.uint64(starts[row + 1])):
            is_centre = (np.int64(at) - begin if columns is None else columns[at]) == row
            radius += 0.0 if is_centre else abs(entries[at])
            largest = max(largest, abs(entries[at]))
            if columns is not None and is_centre:
                centres[row] = entries[at]
        if columns is None:
            centres[row] = entries[begin + row]
        radii[row] = radius
    return largest
