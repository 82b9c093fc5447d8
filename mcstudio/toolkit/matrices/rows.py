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
        own, radius = entries[starts[row] : starts[row + 1]], 0.0
        centre = row if columns is None else np.searchsorted(columns[starts[row] : starts[row + 1]], row)
        if columns is not None and (centre == len(own) or columns[starts[row] + centre] != row):
            centre = len(own)
        for part in own[:centre], own[centre + 1 :]:
            for at in range(len(part)):
                radius += abs(part[at])
                largest = largest if largest > abs(part[at]) else abs(part[at])
        centres[row], radii[row] = own[centre] if centre < len(own) else 0.0, radius
        largest = max(largest, abs(centres[row]))
    return largest
