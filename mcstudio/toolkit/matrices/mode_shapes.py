"""Eigenvectors drawn on the shape that their matrix's pattern has: a chain, a grid or a graph."""

import functools
import math
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from mcstudio.api import Array, Curve, Image, Layer, Matrix, Plot, Scatter, SparseMatrix, Texts, kernel
from mcstudio.toolkit.matrices.graph_layout import layout
from mcstudio.toolkit.matrices.grids import Grid, Indices, cut_out_points, grid_of, some_edges

TITLE = "Mode shapes"
SCALE = "component / largest"
MOST_MODES = 10
#: Along a curve, and along the longer side of a picture.
MOST_POINTS, MOST_PIXELS = 300, 100
#: A graph up to this size is drawn in dots and lines, and a larger one in pixels.
MOST_DOTS, MOST_LINES = 150, 400
SAMPLED_EDGES = 40_000
#: An edge of so many pixels is a grey line, and a shorter one part of a surface.
LONG_EDGE = 12
#: A mode that is strong on only a few pixels gets dots on the strongest, or it could not be seen.
STRONG, FEW_PIXELS, MOST_MARKS = 0.25, 300, 60
#: A matrix with a larger share of its entries has no shape to speak of.
FULLEST = 0.4

Drawing: TypeAlias = Callable[[Array, Sequence[str]], Plot]


class ModeShapes:
    """The pattern is analysed once, at the first call of `plots`."""

    def __init__(self, matrix: Matrix | SparseMatrix) -> None:
        self._matrix = matrix
        self._last: tuple[Callable[[], Array | None], tuple[str, ...], Plot] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return ModeShapes, (self._matrix,)

    def plots(self, vectors: Array, names: Sequence[str]) -> list[Plot]:
        """One picture of the first few vectors, which are rows; none for a small, dense matrix."""
        if not len(vectors) or self._drawing is None:
            return []
        last, names = self._last, tuple(names[: min(len(vectors), MOST_MODES)])
        if last is None or last[0]() is not vectors or last[1] != names:
            last = self._last = weakref.ref(vectors), names, self._drawing(vectors[: len(names)], names)
        return [last[2]]

    @functools.cached_property
    def _drawing(self) -> Drawing | None:
        matrix, size = self._matrix, self._matrix.size
        count = np.count_nonzero(matrix.values) if isinstance(matrix, Matrix) else len(matrix.columns)
        if size < 3 or count > max(FULLEST * size**2, 3 * size - 2):
            return functools.partial(_curves, Grid((size,))) if size > MOST_MODES else None
        if isinstance(matrix, Matrix):
            from scipy.sparse import csr_array

            matrix = SparseMatrix.of(csr_array(matrix.values))
        starts, columns = matrix.starts, matrix.columns
        if grid := grid_of(starts, columns):
            return functools.partial(_curves if len(grid.sides) == 1 else _images, grid)
        ends = np.column_stack(some_edges(starts, columns, SAMPLED_EDGES))
        if len(points := cut_out_points(starts, columns)):
            points -= points.min(axis=0)
            side = int(points.max()) + 1
            return _Raster(
                points * min(side, MOST_PIXELS) // side, ends[:0], f"{size:,} points of a grid"
            ).plot
        places, about = layout(starts, columns), f"graph of {size:,} nodes"
        if size <= MOST_DOTS and len(ends) <= 2 * MOST_LINES:
            return functools.partial(_dots, places, ends[ends[:, 0] < ends[:, 1]], about)
        return _Raster(np.rint(places * (MOST_PIXELS - 1)).astype(np.int32), ends, about).plot


class _Tiles:
    """Room for pictures of one size, in reading order, each under its name."""

    def __init__(self, count: int, width: float, height: float, lines: int = 1) -> None:
        self._count, self._width, self._height = count, width, height
        self._line = 0.26 * max(height, 0.7)
        self._step = max(width, 0.8) + 0.17 * lines, height + lines * self._line + 0.08
        # Plots are from square to twice as wide as tall.
        self._across = min(
            range(1, count + 1),
            key=lambda across: max(across * self._step[0] / 1.6, math.ceil(count / across) * self._step[1]),
        )
        down, across = np.divmod(np.arange(count), self._across)
        #: The lower left corner of each.
        self.corners = np.column_stack([across * self._step[0], -down * self._step[1]])

    def image(self, number: int, values: Array, width: float, height: float) -> Image:
        x, y = (self.corners[number] + [(self._width - width) / 2, self._height - height]).tolist()
        return Image(values, (x, x + width, y, y + height), "" if number else SCALE, "signed")

    def plot(self, layers: Sequence[Layer], about: str, *lines: Sequence[str]) -> Plot:
        x, y = (self.corners + np.array([self._width / 2, self._height + 0.03])).T
        heights = [y + self._line * above for above in reversed(range(len(lines)))]
        texts = [Texts(x, height, tuple(line)) for height, line in zip(heights, lines, strict=True)]
        return Plot(
            TITLE,
            about,
            "",
            (*layers, *texts),
            equal_aspect=True,
            x_range=(-self._step[0] / 2 + x[0], x.max() + self._step[0] / 2),
            y_range=(self.corners[-1, 1] - 0.05, self._step[1]),
            axes=False,
        )


def _scaled(values: Array) -> Array:
    """With 1 as the largest size."""
    return np.asarray(values / (np.fmax.reduce(np.abs(values), axis=None) or 1.0))


def _field(grid: Grid, vector: Array) -> Array:
    """A vector on its grid. Of a point's unknowns, it is the one that has the largest component."""
    field = vector.reshape(grid.shape)
    if grid.unknowns_axis is None:
        return field
    return np.asarray(np.moveaxis(field, grid.unknowns_axis, 0)[_peak(field)[grid.unknowns_axis]])


def _peak(field: Array) -> tuple[int, ...]:
    return tuple(int(at) for at in np.unravel_index(_largest_at(field.reshape(-1)), field.shape))


def _of_unknowns(grid: Grid) -> str:
    count = math.prod(grid.shape) // math.prod(grid.sides)
    return f", strongest of {count} unknowns" if count > 1 else ""


def _curves(grid: Grid, vectors: Array, names: Sequence[str]) -> Plot:
    (size,) = grid.sides
    layers = []
    for level, vector in enumerate(vectors):
        field = _field(grid, vector)
        kept = np.arange(size) if size <= 2 * MOST_POINTS else _extremes(field, MOST_POINTS)
        layers.append(Curve(kept.astype(float) + 1, level + 0.46 * _scaled(field[kept]), colour=level))
    label = "row" if grid.unknowns_axis is None else f"point{_of_unknowns(grid)}"
    # The first mode is often all on one side of its level.
    y_range = min(float(layers[0].y.min()), 0) - 0.1, max(float(layers[-1].y.max()), len(names) - 1) + 0.1
    return Plot(TITLE, label, "", tuple(layers), y_range=y_range, y_ticks=tuple(names))


def _images(grid: Grid, vectors: Array, names: Sequence[str]) -> Plot:
    fields = [_field(grid, vector) for vector in vectors]
    about = f"{' × '.join(map(str, grid.sides[::-1]))} grid{_of_unknowns(grid)}"
    lines = [names]
    if len(grid.sides) == 3:
        cuts = [_cut(field) for field in fields]
        fields = [field for field, _ in cuts]
        lines.append([place for _, place in cuts])
        about += ", cut through each peak"
    longest = max(max(field.shape) for field in fields)
    # A thin strip is widened, so that it can be seen.
    sizes = np.maximum(np.array([field.shape[::-1] for field in fields]) / longest, 0.2).tolist()
    tiles = _Tiles(len(names), max(w for w, _ in sizes), max(h for _, h in sizes), len(lines))
    layers = [
        tiles.image(number, _scaled(_pooled(field, MOST_PIXELS)), *sizes[number])
        for number, field in enumerate(fields)
    ]
    return tiles.plot(layers, about, *lines)


def _cut(field: Array) -> tuple[Array, str]:
    """Of the large planes through the peak, the first in which it varies about the most."""
    peak = _peak(field)
    axes = [axis for axis in range(3) if field.shape[axis] <= 2 * min(field.shape)]
    planes = {axis: np.moveaxis(field, axis, 0)[peak[axis]] for axis in axes}
    axis = max(axes, key=lambda axis: round(2 * np.ptp(planes[axis]) / abs(field[peak] or 1.0)))
    return planes[axis], f"{'zyx'[axis]} = {peak[axis] + 1}"


def _dots(places: Array, ends: Indices, about: str, vectors: Array, names: Sequence[str]) -> Plot:
    tiles = _Tiles(len(names), *(places.max(axis=0) + 0.05))
    lines = np.concatenate([places[ends], np.full((len(ends), 1, 2), np.nan)], axis=1).reshape(-1, 2)
    values = np.concatenate([_scaled(vector) for vector in vectors])
    # The strongest are drawn last, on top.
    order = np.argsort(np.abs(values))
    x, y = (tiles.corners[:, None] + places).reshape(-1, 2)[order].T
    lines = (tiles.corners[:, None] + lines).reshape(-1, 2)
    edges = Curve(lines[:, 0], lines[:, 1], colour="muted", width=0.35)
    nodes = Scatter(x, y, SCALE, size=6 if len(places) <= 50 else 4, values=values[order], scale="signed")
    return tiles.plot([edges, nodes], about, names)


class _Raster:
    """A pixel shows the strongest of its nodes. One without any shades an edge that crosses it."""

    def __init__(self, pixels: Indices, ends: Indices, about: str) -> None:
        self._about = about
        self._shape = int(pixels[:, 1].max()) + 1, int(pixels[:, 0].max()) + 1
        strides = np.array([1, self._shape[1]], np.int32)
        self._cells = pixels @ strides
        first, last = pixels[ends[:, 0]], pixels[ends[:, 1]]
        lengths = np.abs(last - first).max(axis=1)
        # Where edges cross, the shortest is shown.
        order = np.argsort(lengths, kind="stable")
        # All the long edges of a network would fill the gaps between its communities.
        short = np.searchsorted(lengths[order], LONG_EDGE)
        order = np.concatenate([order[:short], order[short :: (len(order) - short) // MOST_LINES + 1]])
        edges = np.repeat(order, lengths[order])
        begins = np.repeat(np.cumsum(lengths[order]) - lengths[order], lengths[order])
        shares = (np.arange(len(edges)) - begins) / lengths[edges]
        crossed = np.rint(first[edges] + shares[:, None] * (last - first)[edges]).astype(np.int32) @ strides
        crossed, at = np.unique(crossed, return_index=True)
        is_taken = np.bincount(self._cells, minlength=math.prod(self._shape)) > 0
        is_empty = ~is_taken[crossed]
        self._crossed, at = crossed[is_empty], at[is_empty]
        self._weights = np.column_stack([1 - shares[at], shares[at]]) * (lengths[edges[at], None] < LONG_EDGE)
        self._ends = self._cells[ends[edges[at]]]
        # A mesh that is about as fine as the pixels would have pinholes between its edges.
        is_drawn = np.isin(np.arange(len(is_taken)), crossed) | is_taken
        padded = np.pad(is_drawn.reshape(self._shape), 1).astype(int)
        around = np.array([padded[1:-1, :-2], padded[1:-1, 2:], padded[:-2, 1:-1], padded[2:, 1:-1]]).reshape(
            4, -1
        )
        self._holes = np.flatnonzero(~is_drawn & (around.sum(axis=0) >= 3) & bool(len(ends)))
        self._beside = self._holes + np.where(around[0, self._holes], -1, 1)

    def plot(self, vectors: Array, names: Sequence[str]) -> Plot:
        height, width = (side / max(self._shape) for side in self._shape)
        tiles = _Tiles(len(names), width, height)
        layers: list[Layer] = []
        marks = []
        for number, vector in enumerate(vectors):
            values = _scaled(_strongest(vector, self._cells, math.prod(self._shape)))
            strong = np.flatnonzero(np.abs(values) > STRONG)
            marked = (
                strong[np.argsort(np.abs(values[strong]))[-MOST_MARKS:]]
                if len(strong) <= FEW_PIXELS
                else strong[:0]
            )
            places = (np.column_stack(np.divmod(marked, self._shape[1])[::-1]) + 0.5) / max(self._shape)
            marks.append(np.column_stack([places + tiles.corners[number], values[marked]]))
            values[self._crossed] = (values[self._ends] * self._weights).sum(axis=1)
            values[self._holes] = values[self._beside]
            layers.append(tiles.image(number, values.reshape(self._shape), width, height))
        x, y, shades = np.concatenate(marks).T
        layers.append(Scatter(x, y, size=5, values=shades, scale="signed"))
        return tiles.plot(layers, self._about, names)


@kernel
def _largest_at(values: Array) -> int:
    best, largest = 0, 0.0
    for at in range(len(values)):
        # The first of equal peaks stays the one, whatever their rounding errors.
        if abs(values[at]) > largest:
            best, largest = at, abs(values[at]) * (1 + 1e-6)
    return best


@kernel
def _extremes(values: Array, count: int) -> Indices:
    """Where each of `count` stretches is least and greatest, in order."""
    kept = np.empty(2 * count, np.int64)
    for stretch in range(count):
        least = greatest = stretch * len(values) // count
        low = high = values[least]
        for at in range(least, (stretch + 1) * len(values) // count):
            if values[at] < low:
                least, low = at, values[at]
            if values[at] > high:
                greatest, high = at, values[at]
        kept[2 * stretch], kept[2 * stretch + 1] = min(least, greatest), max(least, greatest)
    return kept


@kernel
def _pooled(field: Array, most: int) -> Array:
    """The strongest value in each block, of at most `most` along a side."""
    rows, columns = field.shape
    height, width = min(rows, most), min(columns, most)
    pooled = np.zeros((height, width))
    for row in range(rows):
        line = pooled[row * height // rows]
        for block in range(width):
            best = line[block]
            for column in range(block * columns // width, (block + 1) * columns // width):
                best = field[row, column] if abs(field[row, column]) > abs(best) else best
            line[block] = best
    return pooled


@kernel
def _strongest(vector: Array, cells: Indices, count: int) -> Array:
    """The strongest value in each cell, or NaN."""
    values = np.full(count, np.nan)
    for node in range(len(vector)):
        if not abs(vector[node]) <= abs(values[cells[node]]):
            values[cells[node]] = vector[node]
    return values
