"""Tells from a matrix's pattern whether its rows are the points of a chain or a grid, taken in order."""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import kernel

Indices: TypeAlias = NDArray[np.integer]

SAMPLED_ENTRIES = 3000
MOST_UNKNOWNS = 6
FEW_POINTS = 40
#: A stencil of 27 points with all their unknowns has no more offsets than this.
MOST_OFFSETS = 14 * (2 * MOST_UNKNOWNS - 1)
#: The share of entries that may join distant points, as a few ties or shortcuts do.
STRAY_SHARE = 0.02


class Grid(NamedTuple):
    """A vector reshaped to `shape` has up to three axes in space, and perhaps one for a point's unknowns."""

    shape: tuple[int, ...]
    unknowns_axis: int | None = None

    @property
    def sides(self) -> tuple[int, ...]:
        return tuple(side for axis, side in enumerate(self.shape) if axis != self.unknowns_axis)


def some_edges(starts: Indices, columns: Indices, most: int) -> tuple[Indices, Indices]:
    """The two ends of the entries off the diagonal, or of a fixed sample of about `most` of them."""
    count = len(columns)
    # An even stride could fall in step with a stencil.
    picked = (
        np.arange(count) if count <= most else np.sort(np.random.default_rng(0).integers(count, size=most))
    )
    rows, others = np.searchsorted(starts, picked.astype(starts.dtype), "right") - 1, columns[picked]
    return rows[rows != others], others[rows != others].astype(rows.dtype)


def grid_of(starts: Indices, columns: Indices) -> Grid | None:
    """The grid on which the entries make the simplest stencil, if they join only near points."""
    size = len(starts) - 1
    rows, others = some_edges(starts, columns, SAMPLED_ENTRIES)
    offsets, counts = np.unique(np.abs(rows - others), return_counts=True)
    if not len(offsets):
        return Grid((size,))
    is_narrow = offsets[-1] <= max(size // 4, 1)
    # A band without gaps would also pass for a chain with several unknowns to a point.
    if is_narrow and len(offsets) == offsets[-1] and counts.min() > 0.7 * counts.max():
        return Grid((size,))
    usual = offsets[np.argsort(-counts, kind="stable")[:MOST_OFFSETS]]
    disorder = {grid: _disorder(grid, rows, others) for grid in _candidates(size, usual)}
    best = min(disorder, key=disorder.__getitem__)
    # Any few points are near each other, so there the entries must also fill half of the stencil.
    if disorder[best] < (math.log(2 * len(rows) / size) if size <= FEW_POINTS else math.inf):
        return best
    return Grid((size,)) if is_narrow and offsets[-1] ** 2 <= size / 4 else None


def _candidates(size: int, offsets: Indices) -> Iterator[Grid]:
    """Simplest first. Some stencils have only diagonal neighbours, so a stride can be beside an offset."""
    near = {int(offset) + step for offset in offsets for step in (-1, 0, 1)}
    strides = sorted((each for each in near if 1 < each < size and size % each == 0), reverse=True)
    chains: list[tuple[int, ...]] = [(size,)]
    for _ in range(4):
        for chain in chains:
            shape = tuple(outer // inner for outer, inner in itertools.pairwise((*chain, 1)))
            if len(shape) <= 3:
                yield Grid(shape)
            # A point's unknowns are numbered together, or each runs through the whole grid in turn.
            for axis in (len(shape) - 1, 0):
                if shape[axis] <= MOST_UNKNOWNS and size > 2 * shape[axis] * max(shape[axis], 8):
                    yield Grid(shape, axis)
        chains = [
            (*chain, each)
            for chain in chains
            for each in strides
            if each < chain[-1] and chain[-1] % each == 0
        ]


def _disorder(grid: Grid, rows: Indices, others: Indices) -> float:
    """The entropy of the entries' steps on the grid, which may wrap around. Infinite if they reach far."""
    codes, is_stray = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
    for axis, side in reversed(list(enumerate(grid.shape))):
        (rows, here), (others, there) = np.divmod(rows, side), np.divmod(others, side)
        steps = there - here
        if axis == grid.unknowns_axis or side > 4:
            steps = (steps + side // 2) % side - side // 2
        if axis != grid.unknowns_axis:
            # On a short side, two steps would reach nearly any point.
            is_stray |= np.abs(steps) > (2 if side >= 10 else 1)
        if is_stray.mean() > STRAY_SHARE:
            return math.inf
        codes = codes * 2 * side + steps
    shares = np.sort(np.unique(codes, return_counts=True)[1]) / len(codes)
    return float(-(shares * np.log(shares)).sum())


@kernel
def cut_out_points(starts: Indices, columns: Indices) -> Indices:
    """Each row's x and y, if they are one piece of a five-point grid, such as a disc, taken line by line.

    Otherwise it is empty.
    """
    size = len(starts) - 1
    points, is_placed = np.zeros((size, 2), np.int32), np.zeros(size, np.bool_)
    queue, count = np.zeros(size, np.int32), 1
    is_placed[0] = True
    for done in range(size):
        if done == count:
            return points[:0]
        row = queue[done]
        for entry in range(starts[row], starts[row + 1]):
            other = columns[entry]
            # The next row is beside this one, and any other is in the next line.
            across = other - row if abs(other - row) <= 1 else 0
            up = 0 if abs(other - row) <= 1 else 1 if other > row else -1
            x, y = points[row, 0] + across, points[row, 1] + up
            if is_placed[other] and (points[other, 0] != x or points[other, 1] != y):
                return points[:0]
            if not is_placed[other]:
                points[other, 0], points[other, 1], is_placed[other] = x, y, True
                queue[count] = other
                count += 1
    for row in range(1, size):
        if (points[row, 1], points[row, 0]) <= (points[row - 1, 1], points[row - 1, 0]):
            return points[:0]
    return points
