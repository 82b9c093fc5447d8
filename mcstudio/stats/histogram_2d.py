"""Where a long run's draws fall in a plane, for a picture behind the scatter of its first ones."""

import functools
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.kernels import kernel
from mcstudio.core.plots import Image
from mcstudio.core.records import Record, Tally
from mcstudio.stats.head import PLOTTED_POINTS

CELLS = 64
#: The first so many draws all count, and there is a picture once they are in.
FIRST_DRAWS = 1 << 15
#: More points than this change nothing that an eye could see.
ENOUGH = 1 << 24
#: The picture changes only when its points have grown by this factor, so that it is seldom drawn again.
GROWTH = 1.2


def leading_share(start: int, size: int, one_in: int) -> int:
    """How many of `size` draws to count, from their first on, given that `start` draws come before them."""
    return max(min(FIRST_DRAWS - start, size), size // one_in)


class _Grids(Record, stored_as="histogram_2d.grids"):
    #: (plane, row, column), and how many points each plane was offered.
    counts: NDArray[np.int32]
    count: int


class Histogram2D(Tally, stored_as="histogram_2d"):
    """Counts on a grid in each of some planes.

    A batch cannot know the run's grid, so it hands on its points, and they are counted as it is merged.
    """

    #: The points that are not counted yet: (plane, x or y, point).
    points: Array
    #: A row for each plane: left, right, bottom, top. Unless it is given, the first points set it.
    extents: Array | None = None
    #: All that are counted, and as they were when they had last grown by `GROWTH`.
    counted: _Grids | None = None
    shown: _Grids | None = None

    @classmethod
    def of(cls, x: Array, y: Array, extents: ArrayLike | None = None) -> Self:
        """`x` and `y` have shape (n,) or (planes, n). A point with a NaN is left out."""
        points = np.stack([np.atleast_2d(x), np.atleast_2d(y)], axis=1, dtype=float)
        return cls(points, None if extents is None else np.array(extents, float).reshape(-1, 4))

    def merge(self, later: Self) -> Self:
        mine, theirs = self.counted, later.counted
        if self.shown and self.shown.count >= ENOUGH:
            return self
        if theirs and (self.extents is None or not np.array_equal(self.extents, np.asarray(later.extents))):
            raise ValueError("Two runs of batches can be merged only if they were given the same extents.")
        counted = (
            _Grids(mine.counts + theirs.counts, mine.count + theirs.count)
            if mine and theirs
            else mine or theirs
        )
        points = np.concatenate([self.points, later.points], axis=2) if self.points.size else later.points
        return type(self)(points, self.extents, counted, self.shown)._up_to_date()

    def _up_to_date(self) -> Self:
        points, extents, counted, shown = self.points, self.extents, self.counted, self.shown
        if points.shape[2] >= (1 if counted else PLOTTED_POINTS):
            if extents is None:
                extents = np.array([[*_around(x), *_around(y)] for x, y in points[..., :PLOTTED_POINTS]])
            counts = counted.counts.copy() if counted else np.zeros((len(points), CELLS, CELLS), np.int32)
            _count(np.ascontiguousarray(points), extents, counts)
            counted = _Grids(counts, (counted.count if counted else 0) + points.shape[2])
            points = points[..., :0].copy()
        if counted and counted.count >= (GROWTH * shown.count if shown else FIRST_DRAWS):
            shown = counted
        return type(self)(points, extents, counted, shown)

    def images(self, plane: int = 0, offsets: tuple[float, float] = (0.0, 0.0)) -> list[Image]:
        """The layer to put first in a plot whose axes are less `offsets`; none while the run is short."""
        whole = self._up_to_date() if self.points.shape[2] >= FIRST_DRAWS else self
        if whole.shown is None or whole.extents is None:
            return []
        (left, right, bottom, top), (x, y) = whole.extents[plane].tolist(), offsets
        image = _image(whole.shown, plane, (left - x, right - x, bottom - y, top - y))
        return [image] if image else []


@functools.lru_cache(maxsize=256)
def _image(grids: _Grids, plane: int, extent: tuple[float, float, float, float]) -> Image | None:
    counts, (left, right, bottom, top) = grids.counts[plane], extent
    columns, rows = counts.any(axis=0).nonzero()[0].tolist(), counts.any(axis=1).nonzero()[0].tolist()
    if not rows:
        return None
    # Empty margins would only widen the plot's axes.
    x = [left + (right - left) / CELLS * at for at in (columns[0], columns[-1] + 1)]
    y = [bottom + (top - bottom) / CELLS * at for at in (rows[0], rows[-1] + 1)]
    # The cube root brings out the thin parts, which the scatter cannot show.
    values = np.cbrt(counts[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], dtype=np.float32)
    # Empty cells are transparent, but for one that starts the colour scale at 0.
    values.flat[np.flatnonzero(values == 0)[1:]] = np.nan
    return Image(values, (x[0], x[1], y[0], y[1]), scale="faint")


def _around(values: Array) -> tuple[float, float]:
    """A range with room for later draws, but not for far outliers."""
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        return 0.0, 0.0
    least, low, high, most = ordered[[0, len(ordered) // 40, -1 - len(ordered) // 40, -1]].tolist()
    reach = (high - low) or (most - least)
    # A crowded end is a bound, and a thin one is a tail that goes on.
    return max(2 * least - low - reach / 100, low - 2 * reach), min(
        2 * most - high + reach / 100, high + 2 * reach
    )


@kernel
def _count(points: Array, extents: Array, counts: NDArray[np.int32]) -> None:
    for plane in range(len(points)):
        left, bottom = extents[plane, 0], extents[plane, 2]
        across, up = CELLS / (extents[plane, 1] - left), CELLS / (extents[plane, 3] - bottom)
        for i in range(points.shape[2]):
            column, row = (points[plane, 0, i] - left) * across, (points[plane, 1, i] - bottom) * up
            if 0 <= column < CELLS and 0 <= row < CELLS:
                counts[plane, np.uint64(row), np.uint64(column)] += 1
