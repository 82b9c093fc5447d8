"""The arithmetic of a sparse Cholesky factor, on the dense panels of `supernodes`. It imports Numba."""

import llvmlite.binding
import numpy as np
from numba import types
from numba.extending import get_cython_function_address

from mcstudio.api import Array
from mcstudio.toolkit.matrices.lanes import load, multiply_add, store
from mcstudio.toolkit.matrices.ordering import Ints, Longs
from mcstudio.toolkit.matrices.supernodes import Panels
from mcstudio.toolkit.vectorised import allocation_free, inlined

#: Multiplications below which a plain loop is quicker than a call to BLAS.
SMALL = 400
#: Rows of an update that are formed at once.
CHUNK = 256
#: Fortran takes everything by address. These are the first of `words`; the sizes follow.
N, T, U, L, MINUS_ONE, ONE, ZERO = range(0, 56, 8)
WORDS = np.concatenate([[*b"NTUL"], np.array([-1.0, 1.0, 0.0]).view(np.int64), np.zeros(5, np.int64)])
A, B, C, D = range(56, 88, 8)


def _routine(library: str, name: str, arguments: int) -> types.ExternalFunction:
    """By name, not by address, so that the kernels can be cached."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    llvmlite.binding.add_symbol(f"mcstudio_{name}", address)
    return types.ExternalFunction(f"mcstudio_{name}", types.void(*[types.intp] * arguments))


_gemm, _trsm, _potrf = (
    _routine("blas", "dgemm", 13),
    _routine("blas", "dtrsm", 11),
    _routine("lapack", "dpotrf", 5),
)


@inlined
def _find(rows: Ints, low: int, high: int, row: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rows[middle] < row else (low, middle)
    return low


@allocation_free
def _update(
    panels: Panels, values: Array, panel: int, low: int, high: int, local: Ints, buffer: Array, words: Longs
) -> None:
    """Takes earlier panels' products from some rows of a panel. `local` says where each row starts."""
    firsts, tops, offsets, rows, updates, sources = panels
    first, last, w = firsts[panel], firsts[panel + 1], np.intp(words.ctypes.data)
    data = np.intp(values.ctypes.data)
    target = values[offsets[panel] :]
    for source in sources[updates[panel] : updates[panel + 1]]:
        width, bottom = firsts[source + 1] - firsts[source], tops[source + 1]
        origin = offsets[source] - tops[source] * width
        left = _find(rows, tops[source] + width, bottom, first)
        right = _find(rows, left, bottom, last)
        begin = _find(rows, left, bottom, rows[tops[panel] + low]) if low else left
        end = _find(rows, begin, bottom, rows[tops[panel] + high - 1] + 1)
        count, across = right - left, rows[left:right]
        if (end - begin) * count * width < SMALL:
            for i in range(begin, end):
                at = local[rows[i]] - first
                for j in range(left, min(right, i + 1)):
                    total = 0.0
                    for k in range(width):
                        total += (
                            values[np.uint64(origin + i * width + k)]
                            * values[np.uint64(origin + j * width + k)]
                        )
                    target[np.uint64(at + rows[np.uint64(j)])] -= total
            continue
        for top in range(begin, end, CHUNK):
            height = min(CHUNK, end - top)
            corner = local[rows[top]] + rows[left] - first
            span = local[rows[top + height - 1]] + rows[right - 1] - first - corner
            in_place = span == (height - 1) * (last - first) + count - 1
            words[7], words[8], words[9], words[10] = (
                count,
                height,
                width,
                last - first if in_place else count,
            )
            a, b = data + 8 * (origin + left * width), data + 8 * (origin + top * width)
            c = data + 8 * (offsets[panel] + corner) if in_place else np.intp(buffer.ctypes.data)
            keep = w + (ONE if in_place else ZERO)
            _gemm(w + T, w + N, w + A, w + B, w + C, w + MINUS_ONE, a, w + C, b, w + C, keep, c, w + D)
            for i in range(0 if in_place else height):
                at, product = local[rows[top + i]] - first, buffer[i * count :]
                for j in range(count):
                    target[np.uint64(at + across[j])] += product[j]


@allocation_free
def divide(panels: Panels, values: Array, panel: int, low: int, high: int, words: Longs) -> None:
    """Finishes some rows of a panel whose triangle is factored."""
    width, w = panels.firsts[panel + 1] - panels.firsts[panel], np.intp(words.ctypes.data)
    low, part = max(low, width), values[panels.offsets[panel] :]
    if (high - low) * width * width < SMALL:
        for k in range(width):
            inverse = 1 / part[k * width + k]
            for i in range(low, high):
                total = part[i * width + k]
                for j in range(k):
                    total -= part[np.uint64(i * width + j)] * part[np.uint64(k * width + j)]
                part[i * width + k] = total * inverse
    else:
        words[7], words[8], a = width, high - low, np.intp(part.ctypes.data)
        _trsm(w + L, w + U, w + T, w + N, w + A, w + B, w + ONE, a, w + A, a + 8 * low * width, w + A)


@allocation_free
def _factor_triangle(part: Array, width: int, words: Longs) -> bool:
    if width**3 >= 6 * SMALL:
        words[7], words[8], w = width, 0, np.intp(words.ctypes.data)
        _potrf(w + U, w + A, np.intp(part.ctypes.data), w + A, w + B)
        if words[8]:
            return False
    else:
        for i in range(width):
            for k in range(i + 1):
                total = part[i * width + k]
                for j in range(k):
                    total -= part[i * width + j] * part[k * width + j]
                part[i * width + k] = total / part[k * width + k] if k < i else np.sqrt(total)
    positive = True
    for k in range(width):
        positive &= 0 < part[k * width + k] < np.inf
    return positive


@allocation_free
def factor(
    matrix: tuple[Ints, Ints, Array, Ints, Ints],
    panels: Panels,
    values: Array,
    task: tuple[int, int, int, int],
    local: Ints,
    buffer: Array,
    words: Longs,
) -> bool:
    """Factors a range of panels, and tells whether every pivot was positive.

    A task is (first, last, low, high). Unless `high` is 0, it does only those rows, and `divide` follows.
    """
    starts, columns, entries, order, place = matrix
    for panel in range(task[0], task[1]):
        first, width = panels.firsts[panel], panels.firsts[panel + 1] - panels.firsts[panel]
        rows, part = panels.rows[panels.tops[panel] : panels.tops[panel + 1]], values[panels.offsets[panel] :]
        low, high = task[2], task[3] or len(rows)
        for i in range(low, high):
            local[rows[i]] = i * width
        for k in range(width):
            for at in range(starts[order[first + k]], starts[order[first + k] + 1]):
                row = place[columns[at]]
                if (
                    row >= max(first + k, rows[low])
                    and (high == len(rows) or row < rows[high])
                    and entries[at]
                ):
                    i = local[row] // width
                    if not (low <= i < high and rows[i] == row):
                        raise ValueError("The matrix has an entry outside the pattern that was analysed.")
                    part[i * width + k] += entries[at]
        _update(panels, values, panel, low, high, local, buffer, words)
        if low == 0 and not _factor_triangle(part, width, words):
            return False
        if not task[3]:
            divide(panels, values, panel, low, high, words)
    return True


@allocation_free
def find_slots(panels: Panels, order: Ints, ends: Ints, slots: Ints, links: Ints) -> int:
    """Where the forward solve keeps each row of each panel. Gives the number of places.

    A range of panels, which stops at one of `ends`, has spare places for the rows of later ranges, so that no
    two threads write to one. `links` leads from a row through its spares.
    """
    used, begin = len(order), 0
    for end in ends:
        own = used
        for at in range(panels.tops[begin], panels.tops[end]):
            slots[at] = row = order[panels.rows[at]]
            if panels.rows[at] >= panels.firsts[end]:
                if links[row] < own:
                    links[used], links[row] = links[row], used
                    used += 1
                slots[at] = links[row]
        begin = end
    return used


@allocation_free
def forward(
    panels: Panels,
    values: Array,
    slots: Ints,
    links: Ints,
    first: int,
    last: int,
    block: Array,
    x: Array,
    own: Array,
) -> None:
    """Solves with L into `x`, which starts as zeros. Until a row is solved, it holds a sum of products."""
    for panel in range(first, last):
        width = panels.firsts[panel + 1] - panels.firsts[panel]
        rows, part = slots[panels.tops[panel] : panels.tops[panel + 1]], values[panels.offsets[panel] :]
        for i in range(width):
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
                known = load(own, k)
                a, b = multiply_add(row[k], known, a), multiply_add(other[k], known, b)
            store(x, rows[i], a)
            store(x, rows[j], b)


@allocation_free
def backward(panels: Panels, values: Array, slots: Ints, first: int, last: int, x: Array, own: Array) -> None:
    """Solves with the transpose of L, in place."""
    for panel in range(last - 1, first - 1, -1):
        width = panels.firsts[panel + 1] - panels.firsts[panel]
        rows, part = slots[panels.tops[panel] : panels.tops[panel + 1]], values[panels.offsets[panel] :]
        for k in range(width):
            store(own, k, load(x, rows[k]) * -1.0)
        odd = (len(rows) - width) & 1
        for i in range(len(rows) - 2, width + odd - 1, -2):
            a, b, row, other = (
                load(x, rows[i]),
                load(x, rows[i + 1]),
                part[i * width :],
                part[(i + 1) * width :],
            )
            for k in range(width):
                store(own, k, multiply_add(row[k], a, multiply_add(other[k], b, load(own, k))))
        for i in range(width + odd - 1, -1, -1):
            row = part[i * width :]
            if i < width:
                store(x, rows[i], load(own, i) * (-1 / row[i]))
            a = load(x, rows[i])
            for k in range(min(i, width)):
                store(own, k, multiply_add(row[k], a, load(own, k)))
