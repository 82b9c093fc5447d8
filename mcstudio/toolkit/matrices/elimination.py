"""The arithmetic that makes a sparse Cholesky factor, with BLAS for the larger parts. It imports Numba."""

from typing import Any

import llvmlite.binding
import numpy as np
from numba.core import types
from numba.extending import get_cython_function_address

from mcstudio.api import Array
from mcstudio.toolkit.matrices.ordering import Ints, Longs
from mcstudio.toolkit.matrices.supernodes import Layout
from mcstudio.toolkit.vectorised import allocation_free, inlined

#: Multiplications below which a plain loop is quicker than a call to BLAS.
SMALL = 400
#: Rows of an update that are formed at once.
CHUNK = 256
#: Fortran takes everything by address, so a task has a copy of `WORDS`. These are its constants' offsets.
N, T, U, L, MINUS_ONE, ONE, ZERO = range(0, 56, 8)
WORDS = np.concatenate([[*b"NTUL"], np.array([-1.0, 1.0, 0.0]).view(np.int64), np.zeros(5, np.int64)])
#: The offsets of words 7 to 10, which are set to the sizes of each call.
A, B, C, D = range(56, 88, 8)


def _routine(library: str, name: str, arguments: int) -> Any:
    """By name, not by address, so that the kernels can be cached."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    llvmlite.binding.add_symbol(f"mcstudio_{name}", address)
    return types.ExternalFunction(f"mcstudio_{name}", types.void(*[types.intp] * arguments))


_gemm, _trsm = _routine("blas", "dgemm", 13), _routine("blas", "dtrsm", 11)
_potrf = _routine("lapack", "dpotrf", 5)


@inlined
def _find(rows: Ints, low: int, high: int, row: int) -> int:
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if rows[middle] < row else (low, middle)
    return low


@allocation_free
def _update(
    layout: Layout, values: Array, s: int, low: int, high: int, local: Ints, buffer: Array, words: Longs
) -> None:
    """Takes its sources' products from some rows of a supernode. `local` says where each row starts."""
    firsts, tops, offsets, rows, updates, sources = layout
    first, last, w = firsts[s], firsts[s + 1], np.intp(words.ctypes.data)
    data = np.intp(values.ctypes.data)
    target, beyond = values[offsets[s] :], tops[s] + high
    for source in sources[updates[s] : updates[s + 1]]:
        width, bottom = firsts[source + 1] - firsts[source], tops[source + 1]
        origin = offsets[source] - tops[source] * width
        left = _find(rows, tops[source] + width, bottom, first)
        right = _find(rows, left, bottom, last)
        begin = _find(rows, left, bottom, rows[tops[s] + low]) if low else left
        end = _find(rows, begin, bottom, rows[beyond]) if beyond < tops[s + 1] else bottom
        count, across = right - left, rows[left:right]
        if (end - begin) * count * width < SMALL:
            for i in range(begin, end):
                at = local[rows[i]] - first
                for j in range(left, min(right, i + 1)):
                    total, a, b = 0.0, origin + i * width, origin + j * width
                    for k in range(width):  # Unsigned indices spare a test for negative ones.
                        total += values[np.uint64(a + k)] * values[np.uint64(b + k)]
                    target[np.uint64(at + rows[np.uint64(j)])] -= total
            continue
        for top in range(begin, end, CHUNK):
            height = min(CHUNK, end - top)
            corner = local[rows[top]] + rows[left] - first
            span = local[rows[top + height - 1]] + rows[right - 1] - first - corner
            # Rows and columns that lie together in the target need no scattering.
            in_place = span == (height - 1) * (last - first) + count - 1
            words[7], words[8], words[9] = count, height, width
            words[10] = last - first if in_place else count
            a, b = data + 8 * (origin + left * width), data + 8 * (origin + top * width)
            c = data + 8 * (offsets[s] + corner) if in_place else np.intp(buffer.ctypes.data)
            keep = w + (ONE if in_place else ZERO)
            _gemm(w + T, w + N, w + A, w + B, w + C, w + MINUS_ONE, a, w + C, b, w + C, keep, c, w + D)
            for i in range(0 if in_place else height):
                at, product = local[rows[top + i]] - first, buffer[i * count :]
                for j in range(count):
                    target[np.uint64(at + across[j])] += product[j]


@allocation_free
def divide(layout: Layout, values: Array, s: int, low: int, high: int, words: Longs) -> None:
    """Finishes some rows of a supernode whose triangle is factored."""
    width, w = layout.firsts[s + 1] - layout.firsts[s], np.intp(words.ctypes.data)
    low, part = max(low, width), values[layout.offsets[s] :]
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
    layout: Layout,
    values: Array,
    task: tuple[int, int, int, int],
    local: Ints,
    buffer: Array,
    words: Longs,
) -> bool:
    """Factors a range of supernodes, and tells whether every pivot was positive.

    A task is (first, last, low, high). Unless `high` is 0, it does only those rows, and `divide` follows.
    """
    starts, columns, entries, order, place = matrix
    for s in range(task[0], task[1]):
        first, width = layout.firsts[s], layout.firsts[s + 1] - layout.firsts[s]
        rows, part = (layout.rows[layout.tops[s] : layout.tops[s + 1]], values[layout.offsets[s] :])
        low, high = task[2], task[3] or len(rows)
        for i in range(low, high):
            local[rows[i]] = i * width
        for k in range(width):
            for at in range(starts[order[first + k]], starts[order[first + k] + 1]):
                row = place[columns[at]]
                is_ours = row >= max(first + k, rows[low]) and (high == len(rows) or row < rows[high])
                if is_ours and entries[at]:
                    i = local[row] // width
                    if not (low <= i < high and rows[i] == row):
                        raise ValueError("The matrix has an entry outside the pattern that was analysed.")
                    part[i * width + k] += entries[at]
        _update(layout, values, s, low, high, local, buffer, words)
        if low == 0 and not _factor_triangle(part, width, words):
            return False
        if not task[3]:
            divide(layout, values, s, low, high, words)
    return True
