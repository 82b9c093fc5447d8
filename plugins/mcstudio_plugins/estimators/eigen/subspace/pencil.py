"""The matrices K and M of Kx = λMx, scaled so that nothing overflows and the wanted end is the lowest."""

import functools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, InputError, Matrix, SparseMatrix
from mcstudio.toolkit.matrices.lanes import WIDTH
from mcstudio.toolkit.matrices.products import (
    Panel,
    add_dense_product,
    compensated_product,
    look_ahead,
    row_pieces,
    sparse_product,
)
from mcstudio.toolkit.matrices.rows import Rows
from mcstudio_plugins.estimators.eigen.eigenpairs import EPSILON

#: Vectors as panels, of shape (panels, rows, 16). Spare columns are zero.
Block: TypeAlias = NDArray[Any] | list[Panel]
#: A piece's rows of a few panels fit in the cache, and it has no more entries than this.
PIECE_ROWS, PIECE_ENTRIES = 4096, 1 << 20


class Operator:
    """A symmetric matrix times `scale`, a signed power of two that brings its largest entry near 1."""

    def __init__(self, matrix: Matrix | SparseMatrix, sign: float = 1.0) -> None:
        self.size, self._rows = matrix.size, Rows.of(matrix)
        self.starts, self.columns, self.entries = self._rows
        self.ahead = 0 if self.columns is None else look_ahead(self.columns)
        self.diagonal, self.radii, largest = self._rows.discs()
        self.scale = math.ldexp(sign, -max(math.frexp(largest)[1], -1000))
        self.diagonal *= self.scale
        self.radii *= abs(self.scale)
        self.row_sums = np.abs(self.diagonal) + self.radii
        #: The spectral norm lies between these.
        self.least_norm = largest * abs(self.scale)
        self.most_norm = float(self.row_sums.max())
        #: The worst relative error of a row's sum.
        self.slack = (int(np.diff(self.starts).max()) + 2) * EPSILON

    @property
    def is_dense(self) -> bool:
        return self.columns is None

    def csr(self) -> Any:
        return self._rows.csr(self.scale)

    def times(self, panel: Panel, rows: slice, compensated: bool = False) -> Panel:
        """Some rows of the product."""
        out = np.empty((rows.stop - rows.start, WIDTH))
        if compensated:
            compensated_product(self.starts, self.columns, self.entries, panel, rows.start, out)
        elif self.columns is None:
            out[:] = 0
            add_dense_product(self.entries.reshape(self.size, self.size)[rows], panel, out)
        else:
            sparse_product(self.starts, self.columns, self.entries, panel, rows.start, out, self.ahead)
        out *= self.scale
        return out


class Pencil:
    def __init__(
        self, matrix: Matrix | SparseMatrix, mass: Matrix | SparseMatrix | None, sign: float
    ) -> None:
        self.stiffness = stiffness = Operator(matrix, sign)
        self.mass = None if mass is None else Operator(mass)
        self.size = matrix.size
        #: An eigenvalue here times this is the user's.
        self.unit = (self.mass.scale if self.mass else 1.0) / stiffness.scale
        self.masses = self.mass.diagonal if self.mass else np.broadcast_to(1.0, self.size)
        #: No more eigenvalues than this are finite.
        self.rank = int(np.count_nonzero(self.masses)) if self.mass else self.size
        #: Whether M is diagonal and positive, so that a polynomial in K/M needs no factorisation.
        self.is_lumped = self.mass is None or bool(self.masses.min() > 0 and not self.mass.radii.any())
        #: Gershgorin's limits on every eigenvalue.
        self.lowest, self.highest = -math.inf, math.inf
        if self.is_lumped:
            reach = stiffness.radii + stiffness.slack * stiffness.row_sums
            self.lowest = float(((stiffness.diagonal - reach) / self.masses).min())
            self.highest = float(((stiffness.diagonal + reach) / self.masses).max())

    def check_masses(self, count: int) -> None:
        if self.mass is None:
            return
        masses = self.masses
        if (wrong := (masses < 0) | ((masses == 0) & (self.mass.radii > 0))).any():
            row = int(wrong.argmax())
            fault = "is negative" if masses[row] else "is 0 while others in its row are not"
            raise InputError(
                f"It is not a mass matrix: the diagonal entry of row {row + 1:,} {fault}.", "mass"
            )
        if self.rank == 0:
            raise InputError("It has no mass in any row.", "mass")
        if self.rank < self.size and self.unit < 0:
            raise InputError(
                f"Row {masses.argmin() + 1:,} has no mass, so the largest eigenvalue is infinite.", "mass"
            )
        if self.rank < count:
            raise InputError(
                f"Only {self.rank:,} rows have mass, so no more eigenvalues are finite.", "count"
            )

    @property
    def axis_values(self) -> Array:
        """The Rayleigh quotients of the axes that have mass."""
        return self.stiffness.diagonal[self.masses > 0] / self.masses[self.masses > 0]

    @property
    def reach(self) -> float:
        """No eigenvalue is larger than this in size."""
        return max(-self.lowest, self.highest) or 1.0

    @functools.cached_property
    def pieces(self) -> list[slice]:
        """Rows to share among threads. Their results are added in order, so the bits are always the same."""
        work_before = self.stiffness.starts + WIDTH * np.arange(self.size + 1)
        return row_pieces(work_before, min(int(work_before[-1]) * PIECE_ROWS // self.size, PIECE_ENTRIES))

    def mass_times(self, panel: Panel, rows: slice, compensated: bool = False) -> Panel:
        """It may be a view of the panel."""
        return self.mass.times(panel, rows, compensated) if self.mass else panel[rows]


def side_by_side(block: Block) -> Array:
    """One vector to a column."""
    return np.hstack(list(block))


def inner_products(left: Sequence[Panel], right: Sequence[Panel]) -> Array:
    """L'R, for the vectors of these panels side by side."""
    out = np.zeros((len(right), len(left), WIDTH, WIDTH))
    for panel, column in zip(right, out, strict=True):
        for other, tile in zip(left, column, strict=True):
            add_dense_product(other.T, panel, tile)
    return out.transpose(1, 2, 0, 3).reshape(WIDTH * len(left), -1)


def tiles_of(weights: Array) -> Array:
    """A matrix with whole panels of rows, as squares for `add_combinations`."""
    padded = np.pad(weights, ((0, 0), (0, -weights.shape[1] % WIDTH)))
    return np.ascontiguousarray(padded.reshape(len(padded) // WIDTH, WIDTH, -1, WIDTH).transpose(2, 0, 1, 3))


def add_combinations(panels: Sequence[Panel], tiles: Array, out: Block, rows: slice) -> None:
    """Add the vectors times some weights to `out`, in these rows."""
    for target, column in zip(out, tiles, strict=True):
        for panel, tile in zip(panels, column, strict=True):
            add_dense_product(panel[rows], tile, target[rows])
