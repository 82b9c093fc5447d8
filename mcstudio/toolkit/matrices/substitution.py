"""Forward and backward substitution with a sparse Cholesky factor, in sixteen lanes. It imports Numba."""

import numpy as np

from mcstudio.api import Array
from mcstudio.toolkit.matrices.lanes import load, multiply_add, prefetch, prefetch_address, store
from mcstudio.toolkit.matrices.ordering import Ints
from mcstudio.toolkit.matrices.supernodes import Layout
from mcstudio.toolkit.vectorised import allocation_free, inlined

#: How far ahead memory is asked for: in rows of the block, and in bytes of the factor.
AHEAD, BYTES_AHEAD = 16, 4096


@inlined
def _fetch_row(block: Array, rows: Ints, at: int) -> None:
    """Rows are met in no order that the processor could foresee, so it is told of each in good time."""
    prefetch(block, rows[min(max(at, 0), len(rows) - 1)])


@allocation_free
def find_slots(layout: Layout, order: Ints, ends: Ints, slots: Ints, links: Ints) -> int:
    """Where the forward solve keeps each row of each supernode. Gives the number of places.

    A range of supernodes, which stops at one of `ends`, has spare places for the rows of later ranges, so
    that no two threads write to one. `links` leads from a row through its spares.
    """
    used, begin = len(order), 0
    for end in ends:
        own = used
        for at in range(layout.tops[begin], layout.tops[end]):
            slots[at] = row = order[layout.rows[at]]
            if layout.rows[at] >= layout.firsts[end]:
                if links[row] < own:
                    links[used], links[row] = links[row], used
                    used += 1
                slots[at] = links[row]
        begin = end
    return used


@allocation_free
def forward(
    layout: Layout,
    values: Array,
    slots: Ints,
    links: Ints,
    order: Ints,
    first: int,
    last: int,
    block: Array,
    x: Array,
    own: Array,
) -> None:
    """Solves with L into `x`, which starts as zeros. Until a row is solved, it holds a sum of products."""
    for s in range(first, last):
        width = layout.firsts[s + 1] - layout.firsts[s]
        rows, part = (slots[layout.tops[s] : layout.tops[s + 1]], values[layout.offsets[s] :])
        for i in range(width):
            _fetch_row(block, order, layout.firsts[s] + i + AHEAD)
            _fetch_row(x, order, layout.firsts[s] + i + AHEAD)
            a, spare, row = load(x, rows[i]), links[rows[i]], part[i * width :]
            while spare:
                a, spare = a + load(x, spare), links[spare]
            for k in range(i):
                a = multiply_add(row[k], load(own, k), a)
            a = (load(block, rows[i]) - a) * (1 / row[i])
            store(own, i, a)
            store(x, rows[i], a)
        for i in range(width, len(rows), 2):  # Two rows keep the adders busy. An odd one is done twice over.
            j = min(i + 1, len(rows) - 1)
            a, b, row, other = load(x, rows[i]), load(x, rows[j]), part[i * width :], part[j * width :]
            for k in range(width):
                prefetch_address(np.intp(row.ctypes.data) + BYTES_AHEAD + 16 * k)
                known = load(own, k)
                a, b = multiply_add(row[k], known, a), multiply_add(other[k], known, b)
            store(x, rows[i], a)
            store(x, rows[j], b)


@allocation_free
def backward(
    layout: Layout, values: Array, slots: Ints, order: Ints, first: int, last: int, x: Array, own: Array
) -> None:
    """Solves with the transpose of L, in place. `own` holds minus what is left of a supernode's rows."""
    for s in range(last - 1, first - 1, -1):
        width = layout.firsts[s + 1] - layout.firsts[s]
        rows, part = (slots[layout.tops[s] : layout.tops[s + 1]], values[layout.offsets[s] :])
        for k in range(width):
            _fetch_row(x, order, layout.firsts[s] + k - AHEAD)
            store(own, k, load(x, rows[k]) * -1.0)
        odd = (len(rows) - width) & 1
        for i in range(width + odd, len(rows), 2):
            a, b = load(x, rows[i]), load(x, rows[i + 1])
            row, other = part[i * width :], part[(i + 1) * width :]
            for k in range(width):
                prefetch_address(np.intp(row.ctypes.data) + BYTES_AHEAD + 16 * k)
                store(own, k, multiply_add(row[k], a, multiply_add(other[k], b, load(own, k))))
        for i in range(width + odd - 1, -1, -1):
            row = part[i * width :]
            if i < width:
                store(x, rows[i], load(own, i) * (-1 / row[i]))
            a = load(x, rows[i])
            for k in range(min(i, width)):
                store(own, k, multiply_add(row[k], a, load(own, k)))
