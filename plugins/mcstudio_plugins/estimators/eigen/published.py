"""The method of Ciuiu and Costinescu (2008), step for step."""

import dataclasses

from mcstudio.api import Array, Batch, Schedule, Stop, Stream
from mcstudio_plugins.estimators.eigen.eigenpairs import (
    CancelCheck,
    Eigenpairs,
    ScaledMatrix,
    never_cancelled,
)
from mcstudio_plugins.estimators.eigen.paper_pass import (
    MOST_COMPONENTS,
    DirectionSearch,
    NormalVectors,
    PaperPass,
    PassState,
    batch_limit,
)

PAPER_VECTORS = 1000
FIRST_ROUND = 125
_DEFAULT_STOP = Stop(samples=PAPER_VECTORS)


class PublishedMethod:
    def __init__(self, values: Array, directions: int, unbiased: bool) -> None:
        self.matrix = matrix = ScaledMatrix(values, least_unit=1.0)
        # Beside huge entries the paper's 1 is lost in rounding, which could leave B singular.
        margin = max(1 / matrix.unit, 1e-12 * matrix.most_norm)
        self.paper = PaperPass(matrix, matrix.dominating_shift() + margin, directions)
        self._unbiased = unbiased
        # A report, its history and its plots all ask for the same pass.
        self._latest: tuple[NormalVectors, Eigenpairs] | None = None

    def default_stop(self) -> Stop:
        return _DEFAULT_STOP

    def start(self, stream: Stream) -> PassState:
        directions = self.paper.draw_directions(stream)
        if not self.paper.quick:
            return PassState(directions)
        # With these at hand, a run that nobody watches gets the same bits from one batch as from twenty.
        opening = stream.normal.draw(PAPER_VECTORS * self.matrix.size).reshape(PAPER_VECTORS, -1)
        return PassState(directions, opening=opening)

    def schedule(self, state: PassState) -> Schedule:
        if self.paper.quick:
            return Schedule(largest=batch_limit(self.matrix.size), seamless=PAPER_VECTORS)
        # Each batch is a round, so that its pass can run in `draw`, where it can be stopped.
        size = min(state.count or FIRST_ROUND, MOST_COMPONENTS // self.matrix.size)
        return Schedule(first=size, largest=size, total=size)

    def draw(self, state: PassState, batch: Batch) -> NormalVectors:
        if state.opening is not None and batch.start < PAPER_VECTORS:
            so_far = state.opening[: batch.start + batch.size]
            self.paper.export(so_far[batch.start :], self.paper.factor, batch)
            return self.paper.summarise(so_far, 0, cumulative=True)
        # A batch's number, and so its own stream, depends on how the opening was cut.
        batch = dataclasses.replace(batch, stream=batch.round_stream.child(batch.start))
        drawn = self.paper.draw_normals(batch, state.count + batch.start, self.paper.factor)
        if self.paper.quick:
            return drawn
        normals, check_cancelled = state.with_tally(drawn), batch.stream.raise_if_cancelled
        covariance = self._covariance(normals, check_cancelled)
        pairs = self._pass(state, covariance, check_cancelled)
        search = self.paper.search(normals, covariance, state.directions, pairs.vectors)
        return normals.replace(cumulative=True, frame=pairs, search=search)

    def adapt(self, state: PassState, tally: NormalVectors, stream: Stream) -> PassState:
        return PassState(state.directions, tally)

    def eigenpairs(self, state: PassState, tally: NormalVectors | None) -> Eigenpairs:
        normals = state.with_tally(tally)
        if normals.frame is not None:
            return normals.frame
        latest = self._latest
        if latest is None or latest[0] is not normals:
            covariance = self._covariance(normals, never_cancelled)
            latest = self._latest = normals, self._pass(state, covariance, never_cancelled)
        return latest[1]

    def search(self, state: PassState, tally: NormalVectors | None) -> DirectionSearch:
        normals = state.with_tally(tally)
        if normals.search is not None:
            return normals.search
        covariance = self._covariance(normals, never_cancelled)
        return self.paper.search(normals, covariance, state.directions, self.eigenpairs(state, tally).vectors)

    def progress(self, state: PassState) -> None:
        return None

    def _covariance(self, normals: NormalVectors, check_cancelled: CancelCheck) -> Array:
        return self.paper.covariance(normals, max(normals.count - self._unbiased, 1), check_cancelled)

    def _pass(self, state: PassState, covariance: Array, check_cancelled: CancelCheck) -> Eigenpairs:
        vectors, values = self.paper.minimise(covariance, state.directions, check_cancelled)
        return self.matrix.eigenpairs(vectors, values, check_cancelled)
