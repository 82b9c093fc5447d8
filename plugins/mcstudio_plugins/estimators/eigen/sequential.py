"""The paper's pass, then rounds in which a control variate leaves less noise each time."""

import math

import numpy as np

from mcstudio.api import Array, Batch, Record, Schedule, Stop, Stream
from mcstudio_plugins.estimators.eigen.frames import EPSILON, Checkpoint, Frame, Symmetric
from mcstudio_plugins.estimators.eigen.paper import Normals, PaperPass, Search, batch_limit
from mcstudio_plugins.estimators.eigen.rotations import off_diagonal, sweep

#: A sound normal sampler needs about 20 rounds, so only a faulty one meets this limit.
MOST_ROUNDS = 80
MOST_SWEEPS = 4
#: Stands for the paper's 1 in (3), in units near the matrix's largest entry.
MARGIN = 0.5


class Refinement(Record):
    """Where the sequential method stands after some rounds."""

    frame: Frame
    rounds: int = 0
    #: The residual's norm after the paper's pass.
    first_residual: float = math.inf
    converged: bool = False
    search: Search | None = None


class Sequential:
    def __init__(self, values: Array, directions: int) -> None:
        self.matrix = matrix = Symmetric(values)
        self.paper = PaperPass(matrix, matrix.dominating_shift() + MARGIN, directions)
        self._round_size = max(1000, 32 * matrix.size)
        #: A residual this small is rounding error.
        self._goal = 2 * EPSILON * math.sqrt(matrix.size) * matrix.frobenius

    def default_stop(self) -> Stop:
        return Stop()

    def start(self, stream: Stream) -> Refinement:
        return Refinement(self.matrix.frame(np.eye(self.matrix.size), checkpoint=stream.raise_if_cancelled))

    def schedule(self, state: Refinement) -> Schedule | None:
        if state.converged or state.rounds >= MOST_ROUNDS:
            return None
        size = min(batch_limit(self.matrix.size), self._round_size)
        return Schedule(first=size, largest=size, total=self._round_size, whole=True)

    def draw(self, state: Refinement, batch: Batch) -> Normals:
        export = None
        if batch.draws is not None and state.rounds:
            export = state.frame.vectors.T @ self._factors(state.frame, batch.stream.raise_if_cancelled)[0]
        elif batch.draws is not None:
            export = self.paper.factor
        return self.paper.draw_normals(batch, state.rounds * self._round_size + batch.start, export)

    def adapt(self, state: Refinement, tally: Normals, stream: Stream) -> Refinement:
        if state.rounds == 0:
            return self._first_pass(state, tally, stream)
        checkpoint = stream.raise_if_cancelled
        estimate, vectors = self._controlled_estimate(state.frame, tally, checkpoint), state.frame.vectors
        # Rotating further than this would only fit the estimate's noise.
        enough = off_diagonal(estimate) * math.sqrt(self.matrix.size / tally.count) / 2
        for _ in range(MOST_SWEEPS):
            estimate, vectors = sweep(estimate, vectors, stream)
            if off_diagonal(estimate) <= enough:
                break
        frame = self.matrix.frame(_straightened(vectors, checkpoint), checkpoint=checkpoint)
        residual = _residual(frame)
        stalled = _residual(state.frame) / 2 < residual < 16 * self._goal
        return state.replace(
            frame=frame, rounds=state.rounds + 1, converged=stalled or residual <= self._goal
        )

    def solve(self, stream: Stream) -> Refinement:
        """Every round at once, for an estimator to which the eigenvalues are only a first step."""
        state = self.start(stream)
        while self.schedule(state):
            own = stream.child(state.rounds)
            state = self.adapt(state, self.draw(state, Batch(self._round_size, 0, own, own)), own)
        return state

    def frame(self, state: Refinement, tally: Normals | None) -> Frame:
        return state.frame

    def search(self, state: Refinement, tally: Normals | None) -> Search | None:
        return state.search

    def progress(self, state: Refinement) -> float:
        """The share of the digits gained, since every round gains about as many."""
        if self.schedule(state) is None:
            return 1.0
        if state.rounds == 0:
            return 0.0
        gained = math.log(state.first_residual / _residual(state.frame))
        share = max(gained, 0.0) / math.log(state.first_residual / self._goal)
        return min(max((1 + share * 15) / 16, state.rounds / MOST_ROUNDS), 0.99)

    def remarks(self, state: Refinement, tally: Normals | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Warnings and notes."""
        rounds = (
            f"{state.rounds} round{'' if state.rounds == 1 else 's'} of {self._round_size:,} normal vectors"
        )
        if state.converged:
            return (), (f"Converged to rounding error in {rounds}.",)
        if state.rounds < MOST_ROUNDS:
            return (), (f"Not converged after {rounds}. The bounds hold, and more rounds narrow them.",)
        cause = "The bounds still hold. Check that the normal sampler gives independent N(0, 1) values."
        return (f"The method did not converge in {rounds}. {cause}",), ()

    def _first_pass(self, state: Refinement, tally: Normals, stream: Stream) -> Refinement:
        checkpoint = stream.raise_if_cancelled
        directions = self.paper.draw_directions(stream)
        covariance = self.paper.covariance(tally, tally.count, checkpoint)
        frame = state.frame
        if frame.residuals.any():  # A diagonal matrix's own axes are exact, and no search improves on them.
            vectors, _ = self.paper.minimise(covariance, directions, checkpoint)
            frame = self.matrix.frame(vectors, checkpoint=checkpoint)
        search = self.paper.search(tally, covariance, directions, frame.vectors)
        return Refinement(frame, 1, _residual(frame), _residual(frame) <= self._goal, search)

    def _factors(self, frame: Frame, checkpoint: Checkpoint) -> tuple[Array, Array]:
        """L and sqrt(D) for the matrix in this frame, shifted until it is well conditioned."""
        leftover = frame.vectors @ self.matrix.values - frame.values[:, None] * frame.vectors
        checkpoint()
        rotated = leftover @ frame.vectors.T
        checkpoint()
        rotated = (rotated + rotated.T) / 2
        heights = frame.values - frame.values[0]
        diagonal = heights + heights[-1] + 2 * _residual(frame)
        np.fill_diagonal(rotated, diagonal)
        return np.linalg.cholesky(rotated), np.sqrt(diagonal)

    def _controlled_estimate(self, frame: Frame, tally: Normals, checkpoint: Checkpoint) -> Array:
        """D + (XX' - YY')/N, less the shift. In terms of L - sqrt(D), its large terms never arise."""
        excess, roots = self._factors(frame, checkpoint)
        excess.flat[:: len(roots) + 1] -= roots
        checkpoint()
        half = excess @ tally.scatter / tally.count
        checkpoint()
        cross = half * roots
        estimate: Array = half @ excess.T + cross + cross.T
        estimate.flat[:: len(roots) + 1] += frame.values - frame.values[0]
        return estimate


def _residual(frame: Frame) -> float:
    return math.hypot(*frame.residuals.tolist())


def _straightened(vectors: Array, checkpoint: Checkpoint) -> Array:
    """One Newton step towards orthonormal rows, which undoes the rounding of many rotations."""
    skew = vectors @ vectors.T - np.eye(len(vectors))
    checkpoint()
    straight = vectors - skew @ vectors / 2
    checkpoint()
    return straight
