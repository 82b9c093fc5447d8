"""The arithmetic behind `quantiles.Sketch`.

A set of knots has three rows: ascending values, the count below each, and the count at most each.
Whatever lies between two knots is taken to be spread evenly.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.kernels import kernel

#: More knots than this are thinned to about half as many.
MOST = 8192
#: Fewer values than this are simply sorted.
WORTH_BINNING = 60_000
CELLS = 8192
PROBED = 2048


def of_values(values: Array) -> Array:
    binned = _binned(values) if len(values) >= WORTH_BINNING else None
    if binned is not None:
        return binned
    ordered = _sorted_finite(values)
    distinct = int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1
    return _of_sorted(ordered, distinct, 0.5 if distinct > MOST else 0.0)


def merged(larger: Array, smaller: Array) -> Array:
    union, settled = _union(larger, smaller)
    return _thinned(union, settled) if len(settled) > MOST else union


def _sorted_finite(values: Array) -> Array:
    ordered = np.sort(values)
    return ordered[ordered.searchsorted(-np.inf, "right") : ordered.searchsorted(np.inf)]


def _binned(values: Array) -> Array | None:
    """Count the bulk in equal cells and sort only the tails and crowded cells. None if that does not suit."""
    probe = _sorted_finite(values[:: len(values) // PROBED | 1])
    if len(probe) < PROBED // 2 or (probe[1:] == probe[:-1]).any():
        return None  # Cells would blur values that recur.
    low, high = float(probe[len(probe) // 200]), float(probe[-len(probe) // 200])
    scale = CELLS / (high - low)
    edges = low + np.arange(CELLS + 1) / scale if 0 < scale < math.inf else None
    if edges is None or (edges[1:] <= edges[:-1]).any():
        return None
    cells = np.empty(len(values), np.uint16)
    counts = _count_cells(values, low, scale, cells)
    crowded = _crowded(counts, len(values))
    spilled = int(counts[crowded].sum())
    if spilled > len(values) // 3:
        return None
    rest = _sorted_finite(_gather(values, cells, crowded, spilled))
    counts[crowded] = 0
    ranks = np.cumsum(counts[:-1])
    union, settled = _union(np.array([edges, ranks, ranks]), _of_sorted(rest, len(rest), 0.0))
    settled[:] = False
    return _thinned(union, settled)


@kernel
def _allowance(rank: float, count: float) -> float:
    """How many values may lie between two knots near this rank.

    It follows the sampling error of a quantile. It is smaller still in the far tails and at the
    median, which is where a density is most often singular.
    """
    tail = max(min(rank, count - rank), 0.0)
    by_sampling_error = math.sqrt(tail * (count - tail)) * (math.pi / 2048)
    return min(by_sampling_error, tail / 32, (count / 2 - tail) / 32 + count * 1e-5)


@kernel
def _count_cells(values: Array, low: float, scale: float, cells: NDArray[np.uint16]) -> NDArray[np.int64]:
    """The first and last cells take the tails. Two loops, since the first can then be vectorised."""
    for i in range(len(values)):
        place = (values[i] - low) * scale + 1.0
        place = place if place > 0.0 else 0.0
        cells[i] = np.int32(place if place < CELLS + 1.0 else CELLS + 1.0)
    counts = np.zeros(CELLS + 2, np.int64)
    for i in range(len(values)):
        counts[cells[i]] += 1
    return counts


@kernel
def _crowded(counts: NDArray[np.int64], count: int) -> NDArray[np.bool_]:
    crowded = np.empty(len(counts), np.bool_)
    rank = 0.0
    for cell in range(len(counts)):
        crowded[cell] = counts[cell] > 2 * _allowance(rank + counts[cell] / 2, float(count))
        rank += counts[cell]
    crowded[0] = crowded[-1] = True
    return crowded


@kernel
def _gather(values: Array, cells: NDArray[np.uint16], wanted: NDArray[np.bool_], count: int) -> Array:
    gathered = np.empty(count + 1)
    filled = np.uint64(0)
    for i in range(len(values)):
        gathered[filled] = values[i]
        filled += np.uint64(wanted[cells[i]])
    return gathered[:count]


@kernel
def _of_sorted(ordered: Array, distinct: int, spacing: float) -> Array:
    """A knot for each run of equal values, skipping `spacing` times the allowance after each."""
    count = len(ordered)
    knots = np.empty((3, distinct))
    made = end = 0
    while end < count:
        skipped = int(spacing * _allowance(float(end), float(count))) if spacing else 0
        start = end = min(end + skipped, count - 1)
        value = ordered[start]
        while start > 0 and ordered[start - 1] == value:
            start -= 1
        while end < count and ordered[end] == value:
            end += 1
        knots[0, made], knots[1, made], knots[2, made] = value, start, end
        made += 1
    return knots[:, :made].copy()


@kernel(inline="always")
def _rank_before(knots: Array, following: int, x: float) -> float:
    """The rank of `x`, which lies strictly between the knot `following` and the one before."""
    if following == 0:
        return 0.0
    rank: float = knots[2, following - 1]
    if following < knots.shape[1] and knots[1, following] > rank:
        part = (x - knots[0, following - 1]) / (knots[0, following] - knots[0, following - 1])
        rank += part * (knots[1, following] - rank)
    return rank


@kernel
def _union(first: Array, second: Array) -> tuple[Array, NDArray[np.bool_]]:
    """The sum of two distributions at the knots of both, and which of those are the first's."""
    room = first.shape[1] + second.shape[1]
    knots, settled = np.empty((3, room)), np.empty(room, np.bool_)
    i = j = made = 0
    while i + j < room:
        x = first[0, i] if i < first.shape[1] else np.inf
        y = second[0, j] if j < second.shape[1] else np.inf
        if x <= y:
            below, at_most = first[1, i], first[2, i]
            i += 1
        else:
            below = at_most = _rank_before(first, i, y)
        if y <= x:
            below, at_most = below + second[1, j], at_most + second[2, j]
            j += 1
        else:
            rank = _rank_before(second, j, x)
            below, at_most = below + rank, at_most + rank
        knots[0, made], knots[1, made], knots[2, made] = min(x, y), below, at_most
        settled[made] = x <= y
        made += 1
    return knots[:, :made].copy(), settled[:made]


@kernel
def _thinned(knots: Array, settled: NDArray[np.bool_]) -> Array:
    """Drop the knots that the allowance can spare, overwriting `knots`.

    Settled knots stay where they can. Dropping a knot leaves the others exact, but a new one takes an
    interpolated rank, and over thousands of merges knots that kept moving would smear the distribution.
    """
    last = knots.shape[1] - 1
    count = knots[2, last]
    made, next_settled = 1, 0
    rank = knots[2, 0]
    allowance = _allowance(rank, count)
    for i in range(1, last + 1):
        while next_settled < last and (next_settled <= i or not settled[next_settled]):
            next_settled += 1
        span = knots[1, next_settled] - rank
        if i == last:
            keep = True
        elif settled[i]:
            keep = span > 0.75 * allowance
        else:
            keep = span > allowance and knots[1, i + 1] - rank > 0.5 * allowance
        if keep:
            rank = knots[2, i]
            knots[0, made], knots[1, made], knots[2, made] = knots[0, i], knots[1, i], rank
            allowance = _allowance(rank, count)
            made += 1
    return knots[:, :made].copy()


@kernel
def ranks_at(knots: Array, points: Array) -> Array:
    """Two rows: the count below each point, and the count at most it."""
    ranks = np.empty((2, len(points)))
    for at in range(len(points)):
        i = np.searchsorted(knots[0], points[at])
        if i < knots.shape[1] and knots[0, i] == points[at]:
            ranks[0, at], ranks[1, at] = knots[1, i], knots[2, i]
        else:
            ranks[0, at] = ranks[1, at] = _rank_before(knots, i, points[at])
    return ranks


@kernel(inline="always")
def _value_near(knots: Array, i: int, rank: float) -> float:
    """The value at `rank`, which the knot `i` is the first to reach."""
    value: float = knots[0, i]
    if i > 0 and rank < knots[1, i]:
        value -= (knots[1, i] - rank) / (knots[1, i] - knots[2, i - 1]) * (value - knots[0, i - 1])
    return value


@kernel
def values_at(knots: Array, ranks: Array) -> Array:
    """Ranks that rise in small steps are found by walking, and others by bisection."""
    values, last, i = np.full(len(ranks), np.nan), knots.shape[1] - 1, 0
    for at in range(len(ranks) if last >= 0 else 0):
        rank = ranks[at]
        if at and ranks[at - 1] <= rank <= knots[2, min(i + 8, last)]:
            while knots[2, i] < rank:
                i += 1
        else:
            i = min(int(np.searchsorted(knots[2], rank)), last)
        values[at] = _value_near(knots, i, rank)
    return values


@kernel
def outline(knots: Array) -> Array:
    """Two rows, of values and shares: a few corners that keep the curve well within its sampling error.

    From each corner it goes on for as long as one straight line can pass near every point on the way.
    """
    count, points = knots[2, -1], 2 * knots.shape[1]
    corners = np.empty((2, points))
    x = last_x = corners[0, 0] = knots[0, 0]
    rank = last_rank = corners[1, 0] = 0.0
    made, least, most = 1, -np.inf, np.inf
    for point in range(1, points):
        next_x, next_rank = knots[0, point >> 1], knots[1 + (point & 1), point >> 1]
        if next_x == last_x and next_rank == last_rank:
            continue
        if (last_x != x or last_rank != rank) and not (
            last_x > x and least * (next_x - x) <= next_rank - rank <= most * (next_x - x)
        ):
            x, rank, least, most = last_x, last_rank, -np.inf, np.inf
            corners[0, made], corners[1, made] = x, rank / count
            made += 1
        if next_x > x:
            tail = max(min(next_rank, count - next_rank), 0.0)
            near, per_unit = max(min(count * 1e-4, tail * 2e-3), math.sqrt(tail) / 4), 1 / (next_x - x)
            least = max(least, (next_rank - rank - near) * per_unit)
            most = min(most, (next_rank - rank + near) * per_unit)
        last_x, last_rank = next_x, next_rank
    corners[0, made], corners[1, made] = last_x, 1.0
    return corners[:, : made + 1].copy()


@kernel
def interpolation_error(knots: Array, rank: float) -> float:
    values, below, at_most = knots[0], knots[1], knots[2]
    i = int(np.searchsorted(at_most, rank))
    if not 1 < i < len(values) - 1 or rank >= below[i]:
        return 0.0
    width = float(values[i] - values[i - 1])
    if min(at_most[i - 1] - below[i - 1], at_most[i] - below[i]) > 1.5:
        return width  # Values recur here, so those between the knots may be bunched anywhere.
    # The next knots out show the curvature, and with it how far the curve sags from the chord.
    a, b = (below[i - 2] + at_most[i - 2]) / 2, (below[i - 1] + at_most[i - 1]) / 2
    c, d = (below[i] + at_most[i]) / 2, (below[i + 1] + at_most[i + 1]) / 2
    if not a < b < c < d:
        return width  # A gap in the distribution begins here.
    before, after = (values[i - 1] - values[i - 2]) / (b - a), (values[i + 1] - values[i]) / (d - c)
    curvature = abs(after - before) / (d + c - b - a)
    return min(float(curvature * (c - b) ** 2 / 2), width)
