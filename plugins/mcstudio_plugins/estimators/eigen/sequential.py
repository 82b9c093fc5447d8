"""The paper's pass, then rounds in which a control variate leaves less noise each time."""

import math

import numpy as np

from mcstudio.api import Array, Batch, Record, Schedule, Stop, Stream
from mcstudio_plugins.estimators.eigen.frames import EPSILON, Checkpoint, Frame, Symmetric
from mcstudio_plugins.estimators.eigen.paper import Normals, PaperPass, Search, Trial, batch_limit
from mcstudio_plugins.estimators.eigen.rotations import off_diagonal, sweep

#: A sound normal sampler needs about 20 rounds, so only a faulty one meets this limit.
MOST_ROUNDS = 80
MOST_SWEEPS = 4
#: Stands for the paper's 1 in (3), in units near the matrix's largest entry.
MARGIN = 0.5
#: A quick pass is redone as its vectors grow from a few, so that it can be watched.
FIRST_VECTORS, GROWTH = 8, 0.5


class Refinement(Record, stored_as="eigen.refinement"):
    """Where the sequential method stands after some rounds."""

    frame: Frame
    #: The paper's pass, which is the first round, until it has all its vectors.
    trial: Trial | None
    rounds: int = 0
    #: The residual's norm after the paper's pass.
    first_residual: float = math.inf
    converged: bool = False
    search: Search | None = None


class Sequential:
    def __init__(self, values: Array, directions: int, unfold: bool = True) -> None:
        self.matrix = matrix = Symmetric(values)
        self.paper = PaperPass(matrix, matrix.dominating_shift() + MARGIN, directions)
        self._round_size = max(1000, 32 * matrix.size)
        self._unfold = unfold and self.paper.quick
        #: A residual this small is rounding error.
        self._goal = 2 * EPSILON * math.sqrt(matrix.size) * matrix.frobenius

    def default_stop(self) -> Stop:
        return Stop()

    def start(self, stream: Stream) -> Refinement:
        axes = self.matrix.frame(np.eye(self.matrix.size), checkpoint=stream.raise_if_cancelled)
        return Refinement(axes, Trial(self.paper.draw_directions(stream)))

    def schedule(self, state: Refinement) -> Schedule | None:
        if state.converged or state.rounds >= MOST_ROUNDS:
            return None
        total = self._round_size
        if state.trial and self._unfold:
            total = min(max(int(state.trial.count * GROWTH), FIRST_VECTORS), total - state.trial.count)
        size = min(batch_limit(self.matrix.size), total)
        return Schedule(first=size, largest=size, total=total, whole=True)

    def draw(self, state: Refinement, batch: Batch) -> Normals:
        if state.trial:
            return self.paper.draw_normals(batch, state.trial.count + batch.start, self.paper.factor)
        export = None
        if batch.draws is not None:
            export = state.frame.vectors.T @ self._factors(state.frame, batch.stream.raise_if_cancelled)[0]
        return self.paper.draw_normals(batch, self._round_size, export)

    def adapt(self, state: Refinement, tally: Normals, stream: Stream) -> Refinement:
        if state.trial:
            return self._paper_pass(state.frame, state.trial, tally, stream.raise_if_cancelled)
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
        while (schedule := self.schedule(state)) and schedule.total:
            own = stream.child(state.rounds, state.trial.count if state.trial else 0)
            state = self.adapt(state, self.draw(state, Batch(schedule.total, 0, own, own)), own)
        return state

    def frame(self, state: Refinement, tally: Normals | None) -> Frame:
        return state.frame

    def search(self, state: Refinement, tally: Normals | None) -> Search | None:
        return state.search

    def progress(self, state: Refinement) -> float:
        """The share of the digits gained, since every round gains about as many."""
        if self.schedule(state) is None:
            return 1.0
        first_share = 0.4 if self._unfold else 0.06
        if state.trial:
            doublings = math.log2(max(state.trial.count / FIRST_VECTORS, 0.5)) + 1
            return first_share * doublings / (math.log2(self._round_size / FIRST_VECTORS) + 1)
        gained = math.log(state.first_residual / _residual(state.frame))
        share = max(gained / math.log(state.first_residual / self._goal), state.rounds / MOST_ROUNDS)
        return min(first_share + (1 - first_share) * share, 0.99)

    def remarks(self, state: Refinement, tally: Normals | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Warnings and notes."""
        rounds = (
            f"{state.rounds} round{'' if state.rounds == 1 else 's'} of {self._round_size:,} normal vectors"
        )
        if state.converged:
            return (), (f"Converged to rounding error in {rounds}.",)
        if state.rounds < MOST_ROUNDS:
            stage = "in the first round" if state.trial else f"after {rounds}"
            return (), (f"Not converged: {stage}. The bounds hold, and more rounds narrow them.",)
        cause = "The bounds still hold. Check that the normal sampler gives independent N(0, 1) values."
        return (f"The method did not converge in {rounds}. {cause}",), ()

    def _paper_pass(self, frame: Frame, trial: Trial, tally: Normals, checkpoint: Checkpoint) -> Refinement:
        normals = trial.with_tally(tally)
        covariance = self.paper.covariance(normals, normals.count, checkpoint)
        complete = normals.count == self._round_size
        # A diagonal matrix's own axes are exact, and no search improves on them.
        if off_diagonal(self.matrix.values):
            vectors, values = self.paper.minimise(covariance, trial.directions, checkpoint)
            frame = self.matrix.frame(vectors, None if complete else values, checkpoint)
        search = self.paper.search(normals, covariance, trial.directions, frame.vectors)
        if not complete:
            return Refinement(frame, Trial(trial.directions, normals), search=search)
        return Refinement(frame, None, 1, _residual(frame), _residual(frame) <= self._goal, search)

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
        return np.asarray(np.linalg.cholesky(rotated), dtype=float), np.sqrt(diagonal)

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
