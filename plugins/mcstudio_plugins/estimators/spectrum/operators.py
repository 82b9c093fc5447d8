"""What Lanczos runs on: the matrix, or the inverse of the shifted matrix. It imports Numba."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse

from mcstudio.api import Array, Matrix, SparseMatrix, Stream, check_memory
from mcstudio.toolkit.matrices.cholesky import Cholesky, analyse
from mcstudio.toolkit.matrices.products import Panel, add_dense_product, look_ahead, row_pieces
from mcstudio.toolkit.matrices.rows import Rows
from mcstudio_plugins.estimators.spectrum import costs, recurrence
from mcstudio_plugins.estimators.spectrum.enclosure import EPSILON, Enclosure
from mcstudio_plugins.estimators.spectrum.plan import BLOCK

#: The entries in a piece of work, which the pilot's threads share and which cannot be cancelled.
PIECE = 1 << 18
#: A diagonal that spans less than this gains little from bounds relative to it.
GRADED = 100
POWER_STEPS = 6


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

    def blur_at(self, x: Any) -> Any:
        return self.blur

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

    def __init__(self, factor: Cholesky, shift: float, enclosure: Enclosure, entries: int) -> None:
        self.factor, self.shift, self.scale, self.blur = factor, shift, enclosure.scale, enclosure.blur
        self.step_seconds = costs.solve_seconds(entries)
        #: Rounding moves no eigenvalue of A + shift I by more than this share of itself.
        self.relative_blur = math.inf
        #: None of those eigenvalues is below this.
        self.floor = 0.0

    def measure_rounding(self, scaled: Any, stream: Stream) -> None:
        """A factor's error is small beside the diagonal, not just the norm (Demmel and Veselić, 1992).

        So what counts is the condition of the factored matrix, `scaled`, once its diagonal is made 1.
        """
        roots = np.sqrt(scaled.diagonal())[:, None]
        norm = float((abs(scaled) @ (1 / roots) / roots).max())
        block = np.random.Generator(np.random.SFC64(0)).standard_normal((len(roots), BLOCK))
        # The lowest eigenvector's part of these vectors is almost never below 0.1.
        growth = 10 ** (1 / POWER_STEPS)
        for _ in range(POWER_STEPS):
            block = roots * self.factor.solve(roots * block, stream)
            length = math.sqrt(np.square(block).sum() / BLOCK)
            block, growth = block / length, growth * length ** (1 / POWER_STEPS)
        if (share := 4 * EPSILON * norm * growth) < 0.5:
            self.relative_blur, self.floor = share, self.scale * float(roots.min()) ** 2 / growth / 2

    def blur_at(self, x: Any) -> Any:
        return np.minimum(self.blur, self.relative_blur * (x + self.shift)) if self.floor else self.blur

    def node(self, x: Any) -> Any:
        return self.scale / (x + self.shift)

    def eigenvalue(self, node: Any) -> Any:
        return self.scale / node - self.shift

    def apply(self, current: Panel, older: Panel, factors: Array, stream: Stream) -> Array:
        solved = self.factor.solve(current, stream)

        def piece(rows: slice) -> Array:
            return recurrence.combine(solved[rows], older[rows], factors, current[rows])

        return summed(piece, pieces(len(solved), 1 << 16), stream)


Operator: TypeAlias = Product | Inverse


class Factoriser:
    """Cholesky factors of A + shift I, where they are affordable."""

    def __init__(self, matrix: Matrix | SparseMatrix, enclosure: Enclosure, stream: Stream) -> None:
        self._matrix, self._enclosure, self._analysis = matrix, enclosure, None
        if isinstance(matrix, SparseMatrix) or matrix.size**3 / 3 <= costs.MOST_FLOPS:
            self._analysis = analyse(self._shifted(4 * enclosure.scale), costs.MOST_FLOPS, stream)
        self.affordable = self._analysis is not None

    def inverse(self, shift: float, stream: Stream) -> Inverse | None:
        """None if A + shift I is not positive definite."""
        analysis, matrix = self._analysis, self._matrix
        assert analysis is not None
        check_memory(analysis.bytes + matrix.bytes, "Factoring this ill-conditioned matrix", "matrix")
        shifted = self._shifted(shift)
        if (factor := analysis.factor(shifted, stream)) is None:
            return None
        inverse = Inverse(factor, shift, self._enclosure, analysis.entries + BLOCK * matrix.size)
        if self._enclosure.is_graded(GRADED):
            inverse.measure_rounding(shifted, stream)
        return inverse

    def _shifted(self, shift: float) -> Any:
        scale, identity = self._enclosure.scale, scipy.sparse.eye_array(self._matrix.size, format="csr")
        return Rows.of(self._matrix).csr(1 / scale) + shift / scale * identity
