"""The pass of Ciuiu and Costinescu (2008): normal vectors, directions, the least sum, deflation."""

import functools
import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from mcstudio.api import Array, Batch, InputError, Record, SphereSampler, Stream, Tally
from mcstudio.stats.head import Head
from mcstudio_plugins.estimators.eigen.deflation import deflate
from mcstudio_plugins.estimators.eigen.eigenpairs import CancelCheck, Eigenpairs, ScaledMatrix

PLOTTED = 1000
#: The most numbers that all the directions together may hold.
MOST_COMPONENTS = 20_000_000
#: Arrays are drawn and worked through in pieces of about this many numbers.
PIECE = 1 << 18
#: Up to this many multiplications, a pass is quick enough to redo whenever more vectors arrive.
QUICK_PASS = 5_000_000


class DirectionSearch(Record, stored_as="eigen.direction_search"):
    """What the plots show of a pass, in the matrix's scaled units."""

    cloud: Array
    #: The first directions, as two plotted coordinates each, and their sums (4) over the count.
    directions: Array
    sums: Array


class NormalVectors(Tally, stored_as="eigen.tally"):
    """Standard normal vectors Z. Sum (4) needs only their scatter matrix, since X = LZ."""

    count: int
    scatter: Array
    #: The first of the vectors X, in the two coordinates that are plotted.
    cloud: Head
    #: True when it covers every vector so far, and so stands in for what came before.
    cumulative: bool = False
    #: What a pass over just these vectors found, where it is too slow to repeat for a report.
    frame: Eigenpairs | None = None
    search: DirectionSearch | None = None

    def merge(self, later: Self) -> Self:
        if later.cumulative:
            return later
        return type(self)(
            self.count + later.count, self.scatter + later.scatter, self.cloud.merge(later.cloud)
        )


class PassState(Record, stored_as="eigen.published_pass"):
    """A pass under way: its directions, one to a column, and the vectors of finished rounds."""

    directions: Array
    normals: NormalVectors | None = None
    #: The first vectors Z, where they are drawn in advance.
    opening: Array | None = None

    @property
    def count(self) -> int:
        return self.normals.count if self.normals else 0

    def with_tally(self, tally: NormalVectors | None) -> NormalVectors:
        normals = self.normals.merge(tally) if self.normals and tally else self.normals or tally
        assert normals is not None
        return normals


def check_directions(count: int, size: int, samplers: Mapping[str, Any]) -> None:
    if count * size > MOST_COMPONENTS:
        most = MOST_COMPONENTS // size
        raise InputError(f"At size {size:,}, at most {most:,} directions fit in memory.", "directions")
    try:
        samplers.get("sphere", SphereSampler).check_work(count, size)
    except InputError as error:
        raise InputError(error.message, "samplers.sphere") from None


def batch_limit(size: int) -> int:
    """How many normal vectors take about 10 ms to draw and square."""
    return max(4_000_000 // (size * (1 + size // 100)), 500)


class PaperPass:
    """The steps that both methods share, for B = A + shift I."""

    def __init__(self, matrix: ScaledMatrix, shift: float, directions: int) -> None:
        self.matrix = matrix
        self.shift = shift
        self.direction_count = directions
        self._trace = math.fsum(matrix.values.diagonal().tolist())
        self.quick = (directions + matrix.size) * matrix.size**2 <= QUICK_PASS

    @functools.cached_property
    def factor(self) -> Array:
        shifted = self.matrix.values.copy()
        shifted.flat[:: self.matrix.size + 1] += self.shift
        return np.asarray(np.linalg.cholesky(shifted), dtype=float)

    @functools.cached_property
    def plane(self) -> tuple[int, int]:
        """The two most strongly coupled coordinates, in which the cloud's tilt shows best."""
        coupling = np.abs(self.matrix.values)
        coupling.flat[:: self.matrix.size + 1] = -1
        first, second = divmod(int(coupling.argmax()), self.matrix.size)
        # A plot is wider than it is high.
        diagonal = self.matrix.values.diagonal()
        return (first, second) if diagonal[first] >= diagonal[second] else (second, first)

    @functools.cached_property
    def _to_plane(self) -> Array:
        return np.ascontiguousarray(self.factor.take(self.plane, axis=0).T)

    def draw_normals(self, batch: Batch, drawn: int, export: Array | None) -> NormalVectors:
        """`drawn` vectors came before these. Each Z is exported as `export` Z, if that is given."""
        size = self.matrix.size
        rows = max(PIECE // size, 512)
        pieces = None
        for start in range(0, batch.size, rows):
            batch.stream.raise_if_cancelled()
            count = min(rows, batch.size - start)
            normals = batch.stream.normal.draw(count * size).reshape(count, size)
            piece = self.summarise(normals, drawn + start)
            pieces = piece if pieces is None else pieces.merge(piece)
            if export is not None:
                self.export(normals, export, batch)
        assert pieces is not None
        return pieces

    def summarise(self, normals: Array, drawn: int, cumulative: bool = False) -> NormalVectors:
        cloud = Head(normals[: max(PLOTTED - drawn, 0)].dot(self._to_plane), PLOTTED)
        return NormalVectors(len(normals), normals.T.dot(normals), cloud, cumulative)

    def export(self, normals: Array, factor: Array, batch: Batch) -> None:
        if batch.draws is not None:
            batch.draws.append(normals @ factor.T * math.sqrt(self.matrix.unit))

    def draw_directions(self, stream: Stream) -> Array:
        """Unit vectors, one to a column."""
        size = self.matrix.size
        directions = np.empty((size, self.direction_count))
        rows = PIECE // size
        for start in range(0, self.direction_count, rows):
            stream.raise_if_cancelled()
            count = min(rows, self.direction_count - start)
            directions[:, start : start + count] = stream.sphere.draw(count, size).T
        return directions

    def covariance(self, normals: NormalVectors, divisor: int, check_cancelled: CancelCheck) -> Array:
        """The matrix S for which v'Sv is sum (4) over `divisor`."""
        half = self.factor.dot(normals.scatter)
        check_cancelled()
        product: Array = half.dot(self.factor.T)
        product /= divisor
        return product

    def minimise(
        self, covariance: Array, directions: Array, check_cancelled: CancelCheck
    ) -> tuple[Array, Array]:
        """The vectors found, one to a row, and their eigenvalues of A."""
        size, count = directions.shape
        remaining, sums = directions.copy(), np.empty(count)
        columns = max(PIECE // size, 256)
        for start in range(0, count, columns):
            check_cancelled()
            sums[start : start + columns] = sums_along(covariance, remaining[:, start : start + columns])
        vectors, values = np.zeros((size, size)), np.empty(size)
        stages = max(32 * PIECE // (size * (count + 4 * size)), 1)
        axis = 0
        for first in range(0, size, stages):
            check_cancelled()
            last = min(first + stages, size)
            axis = deflate(covariance, remaining, sums, vectors, values, first, last, axis)
        values -= self.shift
        values[-1] = self._trace - math.fsum(values[:-1].tolist())
        return vectors, values

    def search(
        self, normals: NormalVectors, covariance: Array, directions: Array, vectors: Array
    ) -> DirectionSearch:
        shown = directions[:, : min(PLOTTED, max(100_000 // self.matrix.size, 200))]
        places = plot_coordinates(shown.T, vectors)
        return DirectionSearch(normals.cloud.rows, places, sums_along(covariance, shown))


def sums_along(covariance: Array, directions: Array) -> Array:
    sums: Array = np.einsum("ij,ij->j", covariance.dot(directions), directions)
    return sums


def plot_coordinates(directions: Array, vectors: Array) -> Array:
    """Two coordinates for each row: an equal-area map in 3-D, else its parts along the outer vectors."""
    if len(vectors) == 3:
        longitude = np.degrees(np.arctan2(directions[:, 1], directions[:, 0]))
        return np.column_stack([longitude, directions[:, 2]])
    return directions @ vectors[[0, -1]].T
