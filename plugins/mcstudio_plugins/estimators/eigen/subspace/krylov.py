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

    def _space(self, state: Subspace, basis: Array, images: Array, start: Array, stream: Stream) -> Expansion:
        """Extend an orthonormal basis by S, KS, K²S... until it holds the answer or is full."""
        known, projected = basis.shape[1], basis.T @ images
        rest = start - basis @ (basis.T @ start)
        steps, is_enough = 0, False
        while steps < MOST_STEPS and not is_enough:
            # Twice, since what is left of a product may be no more than rounding error.
            block = np.linalg.qr(rest)[0]
            block = block - basis @ (basis.T @ block)
            block = _straightened(block)
            image = np.hstack([self._product(panel, stream) for panel in _panels(block)])[:, : block.shape[1]]
            basis, images = np.hstack([basis, block]), np.hstack([images, image])
            overlaps = basis.T @ image
            rest = image - basis @ overlaps
            projected = np.block([[projected, overlaps[: len(projected)]], [overlaps.T]])
            steps += 1
            is_enough = len(projected) >= len(basis) or (
                not state.is_settled and self._holds_answer(projected, rest)
            )
        return Expansion(
            state.replace(steps=state.steps + steps), _panels(basis[:, known:]), _panels(images[:, known:])
        )

    def _holds_answer(self, projected: Array, rest: Array) -> bool:
        """Lanczos's estimate of the residuals. It decides only when to look at the true ones."""
        values, vectors = np.linalg.eigh(projected)
        residuals = np.linalg.norm(rest @ vectors[-rest.shape[1] :, : self.count], axis=0)
        goals = np.minimum(
            DIGITS * np.abs(values[: self.count]), RESIDUAL * np.abs(values[: self.count]).max()
        )
        return bool((residuals < goals).all())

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
