"""What Lanczos runs on: the matrix, or the inverse of the shifted matrix. It imports Numba."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from mcstudio.api import Array, Matrix, SparseMatrix, Stream, check_memory
from mcstudio.toolkit.matrices.cholesky import Cholesky, analyse
from mcstudio.toolkit.matrices.dense_cholesky import DenseCholesky
from mcstudio.toolkit.matrices.products import Panel, add_dense_product, look_ahead, row_pieces
from mcstudio_plugins.estimators.spectrum import costs, recurrence
from mcstudio_plugins.estimators.spectrum.enclosure import Enclosure
from mcstudio_plugins.estimators.spectrum.plan import BLOCK

#: The entries in a piece of work, which the pilot's threads share and which cannot be cancelled.
PIECE = 1 << 18


def pieces(size: int, rows: int = 1 << 12) -> list[slice]:
    return [slice(first, first + rows) for first in range(0, size, rows)]


def summed(work: Callable[[slice], Array], parts: list[slice], stream: Stream) -> Array:
    first, *others = stream.map(work, parts)
    return sum(others, first)


class Product:
    """The matrix over its scale, so that its eigenvalues lie between -1 and 1."""

    shift = None

    def __init__(self, matrix: Matrix | SparseMatrix, enclosure: Enclosure, single: bool = False) -> None:
        self.matrix, self.scale = matrix, enclosure.scale
        self.dtype = np.float32 if single else np.float64
        #: How far rounding may move an eigenvalue.
        self.blur = max(enclosure.blur, 1.5 * float(np.finfo(self.dtype).eps) * enclosure.norm)
        self.step_seconds, self._factor = costs.step_seconds(matrix), 1 / self.scale
        if isinstance(matrix, Matrix):
            self._pieces = row_pieces(np.arange(matrix.size + 1) * matrix.size, 4 * PIECE)
            return
        self._pieces = row_pieces(matrix.starts + np.arange(matrix.size + 1), PIECE)
        self._entries, self._ahead = matrix.entries, look_ahead(matrix.columns)
        if single:
            self._entries, self._factor = np.empty(len(matrix.entries), np.float32), 1.0
            np.divide(matrix.entries, self.scale, out=self._entries, casting="same_kind")

    def node(self, x: Any) -> Any:
        """The operator's eigenvalue where the matrix has `x`."""
        return x / self.scale

    def eigenvalue(self, node: Any) -> Any:
        return node * self.scale

    def apply(self, current: Panel, older: Panel, factors: Array, stream: Stream) -> Array:
        """As `recurrence.multiply`, for all rows."""
        matrix, factors = self.matrix, factors * [[self._factor], [1]]

        def piece(rows: slice) -> Array:
            if isinstance(matrix, Matrix):
                product = np.zeros_like(older[rows])
                add_dense_product(matrix.values[rows], current, product)
                return recurrence.combine(product, older[rows], factors, current[rows])
            sparse = matrix.starts, matrix.columns, self._entries, self._ahead
            return recurrence.multiply(*sparse, current, older, factors, rows.start, rows.stop)

        return summed(piece, self._pieces, stream)


class Inverse:
    """scale (A + shift I)^-1, whose condition number is the root of A's for the best shift."""

    dtype = np.float64

    def __init__(
        self, solve: Callable[[Panel, Stream], Panel], shift: float, enclosure: Enclosure, entries: int
    ) -> None:
        self._solve, self.shift, self.scale, self.blur = solve, shift, enclosure.scale, enclosure.blur
        self.step_seconds = costs.solve_seconds(entries)

    def node(self, x: Any) -> Any:
        return self.scale / (x + self.shift)

    def eigenvalue(self, node: Any) -> Any:
        return self.scale / node - self.shift

    def apply(self, current: Panel, older: Panel, factors: Array, stream: Stream) -> Array:
        solved = self._solve(current, stream)

        def piece(rows: slice) -> Array:
            return recurrence.combine(solved[rows], older[rows], factors, current[rows])

        return summed(piece, pieces(len(solved), 1 << 16), stream)


Operator: TypeAlias = Product | Inverse


class Factoriser:
    """Cholesky factors of A + shift I, where they are affordable."""

    def __init__(self, matrix: Matrix | SparseMatrix, enclosure: Enclosure, stream: Stream) -> None:
        self._matrix, self._enclosure, size = matrix, enclosure, matrix.size
        if isinstance(matrix, Matrix):
            self.affordable, self._entries = size**3 / 3 <= costs.MOST_FLOPS, size * size // 2
            self._bytes = matrix.bytes
            return
        self._analysis = analyse(self._shifted(4 * enclosure.scale), costs.MOST_FLOPS, stream)
        self.affordable = self._analysis is not None
        if self._analysis is not None:
            self._entries, self._bytes = self._analysis.entries + BLOCK * size, self._analysis.bytes

    def inverse(self, shift: float, stream: Stream) -> Inverse | None:
        """None if A + shift I is not positive definite."""
        check_memory(self._bytes + self._matrix.bytes, "Factoring this ill-conditioned matrix", "matrix")
        factor: Cholesky | DenseCholesky | None
        if isinstance(self._matrix, Matrix):
            values = self._matrix.values / self._enclosure.scale
            values[np.diag_indices(len(values))] += shift / self._enclosure.scale
            factor = DenseCholesky.of(values)
        else:
            assert self._analysis is not None
            factor = self._analysis.factor(self._shifted(shift), stream)
        return Inverse(factor.solve, shift, self._enclosure, self._entries) if factor else None

    def _shifted(self, shift: float) -> Any:
        assert isinstance(self._matrix, SparseMatrix)
        shifted = self._matrix.csr + shift * scipy.sparse.eye_array(self._matrix.size, format="csr")
        shifted.data /= self._enclosure.scale
        return shifted
