"""The paper's pass, then rounds in which a control variate leaves less noise each time.

This is sequential Monte Carlo in the sense of Halton (1962): each round samples only the last one's error.
"""

import math

import numpy as np

from mcstudio.api import Array, Batch, Record, Schedule, Stop, Stream
from mcstudio_plugins.estimators.eigen.eigenpairs import EPSILON, CancelCheck, Eigenpairs, ScaledMatrix
from mcstudio_plugins.estimators.eigen.jacobi import off_diagonal, sweep
from mcstudio_plugins.estimators.eigen.paper_pass import (
    DirectionSearch,
    NormalVectors,
    PaperPass,
    PassState,
    batch_limit,
)

#: A sound normal sampler needs about 20 rounds, so only a faulty one meets this limit.
MOST_ROUNDS = 80
MOST_SWEEPS = 4
#: Stands for the paper's 1 in (3), in units near the matrix's largest entry.
MARGIN = 0.5
#: A quick pass is redone as its vectors grow from a few, so that it can be watched.
FIRST_VECTORS, GROWTH = 8, 0.5


class Refinement(Record, stored_as="eigen.refinement"):
    """Where the sequential method stands after some rounds."""

    #: The best pairs so far. Their vectors are the frame of axes in which the next round works.
    frame: Eigenpairs
    #: The paper's pass, which is the first round, until it has all its vectors.
    trial: PassState | None
    rounds: int = 0
    #: The residual's norm after the paper's pass.
    first_residual: float = math.inf
    converged: bool = False
    search: DirectionSearch | None = None


class SequentialMethod:
    def __init__(self, values: Array, directions: int) -> None:
        self.matrix = matrix = ScaledMatrix(values)
        self.paper = PaperPass(matrix, matrix.dominating_shift() + MARGIN, directions)
        self.round_size = max(1000, 32 * matrix.size)
        #: A residual this small is rounding error.
        self._goal = 2 * EPSILON * math.sqrt(matrix.size) * matrix.frobenius

    def default_stop(self) -> Stop:
        return Stop()

    def start(self, stream: Stream) -> Refinement:
        axes = self.matrix.eigenpairs(np.eye(self.matrix.size), check_cancelled=stream.raise_if_cancelled)
        return Refinement(axes, PassState(self.paper.draw_directions(stream)))

    def schedule(self, state: Refinement) -> Schedule | None:
        if state.converged or state.rounds >= MOST_ROUNDS:
            return None
        total = self.round_size
        if state.trial and self.paper.quick:
            total = min(max(int(state.trial.count * GROWTH), FIRST_VECTORS), total - state.trial.count)
        size = min(batch_limit(self.matrix.size), total)
        return Schedule(first=size, largest=size, total=total, whole=True)

    def draw(self, state: Refinement, batch: Batch) -> NormalVectors:
        if state.trial:
            return self.paper.draw_normals(batch, state.trial.count + batch.start, self.paper.factor)
        export = None
        if batch.draws is not None:
            export = state.frame.vectors.T @ self._factors(state.frame, batch.stream.raise_if_cancelled)[0]
        return self.paper.draw_normals(batch, self.round_size, export)

    def adapt(self, state: Refinement, tally: NormalVectors, stream: Stream) -> Refinement:
        if state.trial:
            return self._paper_pass(state.frame, state.trial, tally, stream.raise_if_cancelled)
        check_cancelled = stream.raise_if_cancelled
        estimate = self._controlled_estimate(state.frame, tally, check_cancelled)
        vectors = state.frame.vectors
        # Rotating further than this would only fit the estimate's noise.
        enough = off_diagonal(estimate) * math.sqrt(self.matrix.size / tally.count) / 2
        for _ in range(MOST_SWEEPS):
            estimate, vectors = sweep(estimate, vectors, stream)
            if off_diagonal(estimate) <= enough:
                break
        vectors = _reorthonormalised(vectors, check_cancelled)
        pairs = self.matrix.eigenpairs(vectors, check_cancelled=check_cancelled)
        residual = _residual(pairs)
        stalled = _residual(state.frame) / 2 < residual < 16 * self._goal
        converged = stalled or residual <= self._goal
        return state.replace(frame=pairs, rounds=state.rounds + 1, converged=converged)

    def eigenpairs(self, state: Refinement, tally: NormalVectors | None) -> Eigenpairs:
        return state.frame

    def search(self, state: Refinement, tally: NormalVectors | None) -> DirectionSearch | None:
        return state.search

    def progress(self, state: Refinement) -> float:
        """The share of the digits gained, since every round gains about as many."""
        if self.schedule(state) is None:
            return 1.0
        first_share = 0.4 if self.paper.quick else 0.06
        if state.trial:
            doublings = math.log2(max(state.trial.count / FIRST_VECTORS, 0.5)) + 1
            return first_share * doublings / (math.log2(self.round_size / FIRST_VECTORS) + 1)
        gained = math.log(state.first_residual / _residual(state.frame))
        share = max(gained / math.log(state.first_residual / self._goal), state.rounds / MOST_ROUNDS)
        return min(first_share + (1 - first_share) * share, 0.99)

    def _paper_pass(
        self, pairs: Eigenpairs, trial: PassState, tally: NormalVectors, check_cancelled: CancelCheck
    ) -> Refinement:
        normals = trial.with_tally(tally)
        covariance = self.paper.covariance(normals, normals.count, check_cancelled)
        complete = normals.count == self.round_size
        # A diagonal matrix's own axes are exact, and no search improves on them.
        if off_diagonal(self.matrix.values):
            vectors, values = self.paper.minimise(covariance, trial.directions, check_cancelled)
            pairs = self.matrix.eigenpairs(vectors, None if complete else values, check_cancelled)
        search = self.paper.search(normals, covariance, trial.directions, pairs.vectors)
        if not complete:
            return Refinement(pairs, PassState(trial.directions, normals), search=search)
        return Refinement(pairs, None, 1, _residual(pairs), _residual(pairs) <= self._goal, search)

    def _factors(self, pairs: Eigenpairs, check_cancelled: CancelCheck) -> tuple[Array, Array]:
        """L and sqrt(D) for the matrix in this frame, shifted until it is well conditioned."""
        leftover = pairs.vectors @ self.matrix.values - pairs.values[:, None] * pairs.vectors
        check_cancelled()
        rotated = leftover @ pairs.vectors.T
        check_cancelled()
        rotated = (rotated + rotated.T) / 2
        heights = pairs.values - pairs.values[0]
        diagonal = heights + heights[-1] + 2 * _residual(pairs)
        np.fill_diagonal(rotated, diagonal)
        return np.asarray(np.linalg.cholesky(rotated), dtype=float), np.sqrt(diagonal)

    def _controlled_estimate(
        self, pairs: Eigenpairs, tally: NormalVectors, check_cancelled: CancelCheck
    ) -> Array:
        """D + (XX' - YY')/N, less the shift. In terms of L - sqrt(D), its large terms never arise."""
        excess, roots = self._factors(pairs, check_cancelled)
        excess.flat[:: len(roots) + 1] -= roots
        check_cancelled()
        half = excess @ tally.scatter / tally.count
        check_cancelled()
        cross = half * roots
        estimate: Array = half @ excess.T + cross + cross.T
        estimate.flat[:: len(roots) + 1] += pairs.values - pairs.values[0]
        return estimate


def _residual(pairs: Eigenpairs) -> float:
    return math.hypot(*pairs.residuals.tolist())


def _reorthonormalised(vectors: Array, check_cancelled: CancelCheck) -> Array:
    """One Newton step towards orthonormal rows, which undoes the rounding of many rotations."""
    skew = vectors @ vectors.T - np.eye(len(vectors))
    check_cancelled()
    straight = vectors - skew @ vectors / 2
    check_cancelled()
    return straight
