"""LAPACK's Cholesky factor of a dense matrix, with the `solve` of the sparse one."""

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from mcstudio.api import Array, Stream
from mcstudio.core.blas import one_blas_thread


class DenseCholesky:
    def __init__(self, factor: tuple[Array, bool]) -> None:
        self._factor = factor

    @classmethod
    def of(cls, values: Array) -> "DenseCholesky | None":
        """None if the matrix is not positive definite. It is overwritten."""
        # SciPy's BLAS may have been loaded since the run began.
        with one_blas_thread:
            try:
                return cls(cho_factor(values.T, overwrite_a=True, check_finite=False))
            except LinAlgError:
                return None

    def solve(self, block: Array, stream: Stream) -> Array:
        stream.raise_if_cancelled()
        return np.ascontiguousarray(cho_solve(self._factor, block, check_finite=False))
