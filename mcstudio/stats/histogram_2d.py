"""Where a long run's draws fall in a plane, for a picture behind the scatter of its first ones."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.kernels import kernel
from mcstudio.core.plots import Image
from mcstudio.core.records import Tally
from mcstudio.stats.head import PLOTTED_POINTS

CELLS = 64
#: The first so many draws all count, and there is a picture once they are in.
FIRST_DRAWS = 1 << 15
#: More points than this change nothing that an eye could see.
ENOUGH = 1 << 24


def leading_share(start: int, size: int, one_in: int) -> int:
    """How many of `size` draws to count, from their first on, given that `start` draws come before them."""
    return max(min(FIRST_DRAWS - start, size), size // one_in)


class Histogram2D(Tally, stored_as="histogram_2d"):
    """Counts on a grid in each of some planes.

    A batch cannot know the run's grid, so it hands on its points, and they are counted as it is merged.
    """

    #: The points that are not counted yet: (plane, x or y, point).
    points: Array
    #: A row for each plane: left, right, bottom, top. Unless it is given, the first points set it.
    extents: Array | None = None
    #: (plane, row, column), and how many points each plane was offered.
    counts: NDArray[np.int32] | None = None
    count: int = 0

    @classmethod
    def of(cls, x: Array, y: Array, extents: ArrayLike | None = None) -> Self:
        """`x` and `y` have shape (n,) or (planes, n). A point with a NaN is left out."""
        points = np.stack([np.atleast_2d(x), np.atleast_2d(y)], axis=1, dtype=float)
        return cls(points, None if extents is None else np.array(extents, float).reshape(-1, 4))

    def merge(self, later: Self) -> Self:
        if self.count >= ENOUGH:
            return self
        counts = self.counts
        if later.counts is not None:
            if self.extents is None or later.extents is None or (self.extents != later.extents).any():
                raise ValueError(
                    "Two runs of batches can be merged only if they were given the same extents."
                )
            counts = later.counts if counts is None else counts + later.counts
        points = np.concatenate([self.points, later.points], axis=2) if self.points.size else later.points
        return type(self)(points, self.extents, counts, self.count + later.count)._counted()

    def _counted(self) -> Self:
        points, extents = self.points, self.extents
        if points.shape[2] < (PLOTTED_POINTS if self.counts is None else 1):
            return self
        if extents is None:
            extents = np.array([[*_around(x), *_around(y)] for x, y in points[..., :PLOTTED_POINTS]])
        counts = (
            np.zeros((len(points), CELLS, CELLS), np.int32) if self.counts is None else self.counts.copy()
        )
        _count(np.ascontiguousarray(points), extents, counts)
        return type(self)(points[..., :0].copy(), extents, counts, self.count + points.shape[2])

    def images(self, plane: int = 0, offsets: tuple[float, float] = (0.0, 0.0)) -> list[Image]:
        """The layer to put first in a plot whose axes are less `offsets`; none while the run is short."""
        if self.count + self.points.shape[2] < FIRST_DRAWS:
            return []
        whole = self._counted()
        assert whole.counts is not None and whole.extents is not None
        counts, (left, right, bottom, top) = whole.counts[plane], whole.extents[plane].tolist()
        columns, rows = counts.any(axis=0).nonzero()[0], counts.any(axis=1).nonzero()[0]
        if not len(rows):
            return []
        # Empty margins would only widen the plot's axes.
        ends = (int(columns[0]), int(columns[-1]) + 1), (int(rows[0]), int(rows[-1]) + 1)
        x = [left - offsets[0] + (right - left) / CELLS * at for at in ends[0]]
        y = [bottom - offsets[1] + (top - bottom) / CELLS * at for at in ends[1]]
        # The cube root brings out the thin parts, which the scatter cannot show.
        values = np.cbrt(counts[slice(*ends[1]), slice(*ends[0])], dtype=np.float32)
        empty = np.flatnonzero(values == 0)
        values.flat[empty[1:]] = (
            np.nan
        )  # They are transparent, but for one that starts the colour scale at 0.
        return [Image(values, (x[0], x[1], y[0], y[1]), scale="faint")]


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
