"""A Chebyshev filter in B = K/M, for a sparse K. B is scaled to a norm of 1, to suit single precision."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Stream, kernel
from mcstudio.toolkit.matrices.lanes import like, load, multiply_add, store
from mcstudio.toolkit.matrices.products import Indices, Panel, row_pieces, row_product
from mcstudio_plugins.estimators.eigen.subspace import chebyshev
from mcstudio_plugins.estimators.eigen.subspace.pencil import Block, Pencil
from mcstudio_plugins.estimators.eigen.subspace.route import Expansion, ProductRoute
from mcstudio_plugins.estimators.eigen.subspace.state import RESIDUAL, Subspace

LANCZOS_STEPS = 16
#: A row costs as much as this many more entries. A piece of a step takes a tenth of a millisecond or more.
ROW_WORK, LEAST_PIECE, MOST_PIECES = 3, 300_000, 64
#: Single precision cannot tell eigenvalues apart that differ by less than this share of the norm.
LEAST_SINGLE_GAP = 1e-5


class PolynomialRoute(ProductRoute):
    dtype = np.float32

    def __init__(self, pencil: Pencil, count: int) -> None:
        super().__init__(pencil, count)
        assert pencil.stiffness.columns is not None
        self._pattern = pencil.stiffness.starts, pencil.stiffness.columns
        work_before = pencil.stiffness.starts + ROW_WORK * np.arange(pencil.size + 1)
        self._pieces = row_pieces(work_before, max(LEAST_PIECE, int(work_before[-1]) // MOST_PIECES))
        self._latest: NDArray[Any] | None = None

    def first(self, state: Subspace, normals: Block, stream: Stream) -> Expansion:
        lowest, cut, far = self._outline(normals[0][:, 0], 2 * state.width, stream)
        chosen = chebyshev.first_plan(lowest, cut, far, self.pencil.size, state.most_degree)
        step = self._stepper(np.float32, stream)
        vectors = [chebyshev.filtered(chosen, panel, np.float32, step) for panel in normals]
        return Expansion(state.replace(far=far * self.pencil.reach, steps=chosen.degree), vectors)

    def following(self, state: Subspace, drives: Block, stream: Stream) -> Expansion:
        assert state.block
        chosen = self.plan(state)
        dtype = np.float32 if chosen.rate**2 * abs(chosen.radius) > LEAST_SINGLE_GAP else np.float64
        scales = 1 / (state.block.weighted_residuals + 1e-25)
        step = self._stepper(dtype, stream)
        vectors = chebyshev.corrections(
            chosen, drives, scales, step, dtype, self.pencil, state.block.vectors, stream
        )
        return Expansion(state.after_steps(chosen.degree), vectors)

    def _entries(self, dtype: type) -> NDArray[Any]:
        entries, pencil = self._latest, self.pencil
        if entries is None or entries.dtype != dtype:
            factors: Any = pencil.stiffness.scale / pencil.reach
            if pencil.mass:
                factors = np.repeat(factors / pencil.masses, np.diff(pencil.stiffness.starts))
            entries = np.empty(len(pencil.stiffness.entries), dtype)
            self._latest = np.multiply(pencil.stiffness.entries, factors, out=entries, casting="same_kind")
        return entries

    def _stepper(self, dtype: type, stream: Stream) -> chebyshev.Step:
        matrix = *self._pattern, self._entries(dtype), self.pencil.stiffness.ahead

        def step(current: Panel, previous: Panel, drive: Panel, a: float, b: float, weights: Array) -> None:
            given = *matrix, current, previous, drive, a, b, weights
            stream.map(lambda rows: _step(*given, rows.start, rows.stop), self._pieces)

        return step

    def _outline(self, start: Array, count: int, stream: Stream) -> tuple[float, float, float]:
        """Estimates of B's lowest eigenvalue, of a value with `count` below it, and of the highest.

        They come from a short Lanczos run from a normal vector, whose Gauss rule sketches the spectrum.
        """
        pencil, matrix = self.pencil, (*self._pattern, self._entries(np.float32))
        masses = pencil.masses.astype(np.float32)
        current = (start / np.linalg.norm(start)).astype(np.float32) / np.sqrt(masses)
        previous, diagonal, beside = np.zeros_like(current), [], [0.0]

        def advance(rows: slice) -> None:
            _lanczos_step(*matrix, current, previous, beside[-1], rows.start, rows.stop)

        for _ in range(LANCZOS_STEPS):
            stream.map(advance, self._pieces)
            diagonal.append(float((masses * previous) @ current))
            previous -= diagonal[-1] * current
            beside.append(float(np.sqrt((masses * previous) @ previous)))
            if beside[-1] < 1e-15:
                break
            previous, current = current, previous / beside[-1]
        nodes, vectors = np.linalg.eigh(np.diag(diagonal) + np.diag(beside[1:-1], -1))
        errors = beside[-1] * np.abs(vectors[-1])
        cut = float(nodes[np.searchsorted(np.cumsum(vectors[0, :-1] ** 2) * pencil.size, count)])
        highest = min(nodes[-1] + errors[-1], pencil.highest / pencil.reach)
        return max(nodes[0] - errors[0], pencil.lowest / pencil.reach), cut, max(highest, cut + RESIDUAL)


@kernel
def _lanczos_step(
    starts: Indices,
    columns: Indices,
    entries: NDArray[Any],
    current: NDArray[Any],
    previous: NDArray[Any],
    beside: float,
    first: int,
    end: int,
) -> None:
    for row in range(first, end):
        total = np.float32(0)
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += entries[at] * current[np.uint32(columns[at])]
        previous[row] = total - beside * previous[row]


@kernel
def _step(
    starts: Indices,
    columns: Indices,
    entries: NDArray[Any],
    ahead: int,
    current: Panel,
    previous: Panel,
    drive: Panel,
    a: float,
    b: float,
    weights: Array,
    first: int,
    end: int,
) -> None:
    drive_weights = like(current, load(weights, 0))
    for row in range(first, end):
        rest = multiply_add(b, load(current, row), drive_weights * load(drive, row) - load(previous, row))
        store(
            previous, row, multiply_add(a, row_product(starts, columns, entries, current, row, ahead), rest)
        )
