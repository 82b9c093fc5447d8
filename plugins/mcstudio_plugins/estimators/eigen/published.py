"""The method of Ciuiu and Costinescu (2008), step for step."""

import dataclasses
import math

from mcstudio.api import Array, Batch, Schedule, Stop, Stream
from mcstudio_plugins.estimators.eigen.frames import Checkpoint, Frame, Symmetric, uninterrupted
from mcstudio_plugins.estimators.eigen.paper import (
    MOST_COMPONENTS,
    Normals,
    PaperPass,
    Search,
    Trial,
    batch_limit,
)

PAPER_VECTORS = 1000
FIRST_ROUND = 125
_DEFAULT_STOP = Stop(samples=PAPER_VECTORS)


class Published:
    def __init__(self, values: Array, directions: int, unbiased: bool) -> None:
        self.matrix = matrix = Symmetric(values, least_unit=1.0)
        # Beside huge entries the paper's 1 is lost in rounding, which could leave B singular.
        margin = max(1 / matrix.unit, 1e-12 * matrix.most_norm)
        self.paper = PaperPass(matrix, matrix.dominating_shift() + margin, directions)
        self._unbiased = unbiased
        # A report, its history and its plots all ask for the same pass.
        self._latest: tuple[Normals, Frame] | None = None

    def default_stop(self) -> Stop:
        return _DEFAULT_STOP

    def start(self, stream: Stream) -> Trial:
        directions = self.paper.draw_directions(stream)
        if not self.paper.quick:
            return Trial(directions)
        # With these at hand, a run that nobody watches gets the same bits from one batch as from twenty.
        opening = stream.normal.draw(PAPER_VECTORS * self.matrix.size).reshape(PAPER_VECTORS, -1)
        return Trial(directions, opening=opening)

    def schedule(self, state: Trial) -> Schedule:
        if self.paper.quick:
            return Schedule(largest=batch_limit(self.matrix.size), seamless=PAPER_VECTORS)
        # Each batch is a round, so that its pass can run in `draw`, where it can be stopped.
        size = min(state.count or FIRST_ROUND, MOST_COMPONENTS // self.matrix.size)
        return Schedule(first=size, largest=size, total=size)

    def draw(self, state: Trial, batch: Batch) -> Normals:
        if state.opening is not None and batch.start < PAPER_VECTORS:
            so_far = state.opening[: batch.start + batch.size]
            self.paper.export(so_far[batch.start :], self.paper.factor, batch)
            return self.paper.summarise(so_far, 0, cumulative=True)
        # A batch's number, and so its own stream, depends on how the opening was cut.
        batch = dataclasses.replace(batch, stream=batch.round_stream.child(batch.start))
        drawn = self.paper.draw_normals(batch, state.count + batch.start, self.paper.factor)
        if self.paper.quick:
            return drawn
        normals, checkpoint = state.with_tally(drawn), batch.stream.raise_if_cancelled
        covariance = self._covariance(normals, checkpoint)
        frame = self._pass(state, covariance, checkpoint)
        search = self.paper.search(normals, covariance, state.directions, frame.vectors)
        return normals.replace(cumulative=True, frame=frame, search=search)

    def adapt(self, state: Trial, tally: Normals, stream: Stream) -> Trial:
        return Trial(state.directions, tally)

    def frame(self, state: Trial, tally: Normals | None) -> Frame:
        normals = state.with_tally(tally)
        if normals.frame is not None:
            return normals.frame
        latest = self._latest
        if latest is None or latest[0] is not normals:
            covariance = self._covariance(normals, uninterrupted)
            latest = self._latest = normals, self._pass(state, covariance, uninterrupted)
        return latest[1]

    def search(self, state: Trial, tally: Normals | None) -> Search:
        normals = state.with_tally(tally)
        return normals.search or self.paper.search(
            normals,
            self._covariance(normals, uninterrupted),
            state.directions,
            self.frame(state, tally).vectors,
        )

    def progress(self, state: Trial) -> None:
        return None

    def remarks(self, state: Trial, tally: Normals | None) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Warnings and notes."""
        matrix, frame = self.matrix, self.frame(state, tally)
        values = frame.values.tolist()
        note = f"Formula (3) shifts the diagonal by {self.paper.shift * matrix.unit:.6g}."
        norm = max(matrix.least_norm, max(-values[0], values[-1]) - frame.bound)
        if frame.bound > norm / 2 and matrix.size > 1:
            warning = (
                f"The bound, ±{frame.bound * matrix.unit:.3g}, is so wide that the answer is useless. "
                "The published method suits small matrices with entries near 1: use the sequential method."
            )
            return (warning,), (note,)
        trace = sum(values) + matrix.size * self.paper.shift
        if frame.bound > 10 * trace / math.sqrt(state.with_tally(tally).count) and matrix.size > 1:
            warning = "More normal vectors will not narrow the bound: the number of directions limits it."
            return (warning,), (note,)
        return (), (note,)

    def _covariance(self, normals: Normals, checkpoint: Checkpoint) -> Array:
        return self.paper.covariance(normals, max(normals.count - self._unbiased, 1), checkpoint)

    def _pass(self, state: Trial, covariance: Array, checkpoint: Checkpoint) -> Frame:
        vectors, values = self.paper.minimise(covariance, state.directions, checkpoint)
        return self.matrix.frame(vectors, values, checkpoint)
