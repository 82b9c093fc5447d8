"""A block Krylov space, for a dense matrix: its products cost so much that every one is worth keeping."""

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.toolkit.matrices.lanes import WIDTH
from mcstudio.toolkit.matrices.products import Panel
from mcstudio_plugins.estimators.eigen.subspace.pencil import Block, side_by_side
from mcstudio_plugins.estimators.eigen.subspace.route import Expansion, ProductRoute
from mcstudio_plugins.estimators.eigen.subspace.state import DIGITS, RESIDUAL, Subspace

MOST_STEPS = 12


class KrylovRoute(ProductRoute):
    dtype = np.float64

    def first(self, state: Subspace, normals: Block, stream: Stream) -> Expansion:
        nothing = np.empty((self.pencil.size, 0))
        return self._space(state, nothing, nothing, side_by_side(normals), stream)

    def following(self, state: Subspace, drives: Block, stream: Stream) -> Expansion:
        assert state.block
        width = len(state.block.values)
        vectors, residuals = (side_by_side(each)[:, :width] for each in (state.block.vectors, drives))
        return self._space(state, vectors, vectors * state.block.values + residuals, residuals, stream)

    def _space(self, state: Subspace, known: Array, pushed: Array, start: Array, stream: Stream) -> Expansion:
        """Extend orthonormal vectors, whose images are `pushed`, by S, KS, K²S... as far as is needed."""
        (size, end), width = known.shape, start.shape[1]
        basis, images = (np.empty((size, end + MOST_STEPS * width), order="F") for _ in range(2))
        basis[:, :end], images[:, :end] = known, pushed
        projected, rest, steps = known.T @ pushed, start - known @ (known.T @ start), 0
        while True:
            # Twice, since what is left of a product may be no more than rounding error.
            block = np.linalg.qr(rest)[0]
            block = _straightened(block - basis[:, :end] @ (basis[:, :end].T @ block))
            new, end, steps = slice(end, end + block.shape[1]), end + block.shape[1], steps + 1
            image = side_by_side([self._product(panel, stream) for panel in _panels(block)])
            basis[:, new], images[:, new] = block, image[:, : block.shape[1]]
            if end >= size:  # The last block overfills the space, so the basis is no longer orthonormal.
                weights = np.eye(end)
                break
            overlaps = basis[:, :end].T @ images[:, new]
            rest = images[:, new] - basis[:, :end] @ overlaps
            projected = np.block([[projected, overlaps[: new.start]], [overlaps.T]])
            values, turns = np.linalg.eigh(projected)
            if steps == MOST_STEPS or (
                not state.is_settled and self._suffices(values, rest @ turns[new, : self.count])
            ):
                # The next Ritz value and the last show how fast the block converges.
                weights = np.delete(turns, slice(state.width + 1, -1), axis=1)
                break
        state = state.replace(block=None, steps=state.steps + steps)
        return Expansion(state, _panels(basis[:, :end] @ weights), _panels(images[:, :end] @ weights))

    def _suffices(self, values: Array, residuals: Array) -> bool:
        """By Lanczos's estimate of the residuals, which decides only when to look at the true ones."""
        sizes = np.abs(values[: self.count])
        return bool(
            (np.linalg.norm(residuals, axis=0) < np.minimum(DIGITS * sizes, RESIDUAL * sizes.max())).all()
        )

    def _product(self, panel: Panel, stream: Stream) -> Array:
        return np.vstack(
            stream.map(lambda rows: self.pencil.stiffness.times(panel, rows), self.pencil.pieces)
        )


def _straightened(block: Array) -> Array:
    """Orthonormal columns. Nearly orthonormal ones need no more than a Newton step."""
    skew = block.T @ block - np.eye(block.shape[1])
    return block - block @ skew / 2 if np.abs(skew).max() < 1e-8 else np.asarray(np.linalg.qr(block)[0])


def _panels(vectors: Array) -> list[Panel]:
    padded = np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % WIDTH)))
    return [np.ascontiguousarray(panel) for panel in np.hsplit(padded, padded.shape[1] // WIDTH)]
