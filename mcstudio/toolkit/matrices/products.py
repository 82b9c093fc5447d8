"""A matrix times a panel of sixteen vectors, in one pass over the matrix. It imports Numba."""

import itertools
import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.toolkit.matrices.lanes import (
    CACHE_LINE,
    WIDTH,
    Lanes,
    like,
    load,
    multiply_add,
    prefetch,
    rounded_once,
    store,
)

#: Of shape (rows, 16), in float32 or float64.
Panel: TypeAlias = NDArray[Any]
Indices: TypeAlias = NDArray[np.int32]


def new_panels(*shape: int, dtype: Any = np.float64) -> Panel:
    """Zeros of shape (*shape, 16), whose rows each begin a cache line."""
    size = math.prod(shape) * WIDTH * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    first = -memory.ctypes.data % CACHE_LINE
    panels: Panel = memory[first : first + size].view(dtype).reshape(*shape, WIDTH)
    return panels


def row_pieces(work_before: NDArray[Any], work: int) -> list[slice]:
    """Runs of rows with about `work` each. `work_before` is cumulative, with one more item than rows."""
    count = max(int(work_before[-1]) // work, 1)
    cuts = np.searchsorted(work_before, np.arange(1, count) * (int(work_before[-1]) // count))
    edges = sorted({0, *cuts.tolist(), len(work_before) - 1})
    return [slice(*ends) for ends in itertools.pairwise(edges)]


def look_ahead(columns: Indices) -> int:
    """How many entries ahead to fetch rows of a panel: none where they come in order, as in a grid."""
    sample = columns[len(columns) // 2 :][:4096]
    is_scattered = len(np.unique(sample // 64)) > len(sample) // 8
    return 32 if is_scattered else 0


@kernel(forceinline=True)
def row_product(
    starts: Indices, columns: Indices, entries: NDArray[Any], panel: Panel, row: int, ahead: int = 0
) -> Lanes:
    """One row of the product, in the panel's precision, for a kernel that does more in the same pass."""
    return _added_to(like(panel, 0), starts, columns, entries, panel, row, ahead)


@kernel(forceinline=True)
def _added_to(
    total: Lanes, starts: Indices, columns: Indices, entries: NDArray[Any], panel: Panel, row: int, ahead: int
) -> Lanes:
    # Unsigned indices spare a test for negative ones.
    for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
        if ahead:
            prefetch(panel, columns[min(at + np.uint64(ahead), np.uint64(len(columns) - 1))])
        total = multiply_add(entries[at], load(panel, columns[at]), total)
    return total


@kernel
def sparse_product(
    starts: Indices, columns: Indices, entries: Array, panel: Panel, first: int, out: Panel, ahead: int = 0
) -> None:
    """Fill `out` with the product's rows from `first` on. It is at least as precise as the panel."""
    for row in range(len(out)):
        store(out, row, _added_to(like(out, 0), starts, columns, entries, panel, first + row, ahead))


@kernel
def add_dense_product(matrix: NDArray[Any], panel: Panel, out: Panel) -> None:
    """Add `matrix @ panel` to `out`. BLAS is slower at this shape, and cannot mix precisions."""
    # So many rows of the panel stay in the cache, beside those of a matrix that is a transposed panel.
    run = 1024 if matrix.flags.c_contiguous else 64
    for first in range(0, len(panel), run):
        for row in range(0, len(out), 2):
            other = min(row + 1, len(out) - 1)
            upper, lower = load(out, row), load(out, other)
            for at in range(np.uint64(first), np.uint64(min(first + run, len(panel)))):
                factor = like(out, load(panel, at))
                upper = multiply_add(matrix[row, at], factor, upper)
                lower = multiply_add(matrix[other, at], factor, lower)
            store(out, row, upper)
            store(out, other, lower)


@kernel
def compensated_product(
    starts: Indices, columns: Indices | None, entries: Array, panel: Panel, first: int, out: Panel
) -> None:
    """As `sparse_product`, but as if in twice the precision: Dot2 of Ogita, Rump and Oishi (2005).

    A matrix without `columns` is dense.
    """
    for row in range(len(out)):
        total, lost = like(out, 0), like(out, 0)
        begin = starts[first + row]
        for at in range(begin, starts[first + row + 1]):
            factor = like(out, load(panel, at - begin if columns is None else columns[at]))
            term = entries[at] * factor
            grown = total + term
            added = grown - total
            lost += (total - (grown - added)) + (term - added) - rounded_once(-entries[at], factor, term)
            total = grown
        store(out, row, total + lost)
