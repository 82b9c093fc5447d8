"""Rotations of Jacobi (1846) in the planes of a frame. Each minimises the paper's sum in its plane."""

import math

import numpy as np

from mcstudio.api import Array, Stream, kernel

#: Matrix entries rotated between two looks at whether the run was stopped.
ENTRIES_A_CALL = 20_000_000


def sweep(matrix: Array, vectors: Array, stream: Stream) -> tuple[Array, Array]:
    """Shuffle the frame's axes, then rotate once in each of their planes. `matrix` is in that frame."""
    size = len(matrix)
    order = stream.uniform.draw(size).argsort()
    matrix, vectors = matrix.take(order, axis=0).take(order, axis=1), vectors.take(order, axis=0)
    steps = max(ENTRIES_A_CALL // size**2, 1)
    for first in range(0, size, steps):
        stream.raise_if_cancelled()
        rotate_neighbours(matrix, vectors, first, min(first + steps, size))
    return np.triu(matrix) + np.triu(matrix, 1).T, vectors


@kernel
def off_diagonal(matrix: Array) -> float:
    """The Frobenius norm of what is off the diagonal, read from the upper triangle."""
    total = 0.0
    for i in range(len(matrix)):
        for j in range(i + 1, len(matrix)):
            total += matrix[i, j] * matrix[i, j]
    return math.sqrt(2.0 * total)


@kernel(fastmath={"contract"})
def _mix(first: Array, second: Array, cosine: float, sine: float) -> None:
    for i in range(len(first)):
        x, y = first[i], second[i]
        first[i], second[i] = sine * x + cosine * y, cosine * x - sine * y


@kernel(fastmath={"contract"})
def _mix_pairs(row: Array, cosines: Array, sines: Array) -> None:
    for i in range(len(cosines)):
        x, y = row[2 * i], row[2 * i + 1]
        row[2 * i], row[2 * i + 1] = sines[i] * x + cosines[i] * y, cosines[i] * x - sines[i] * y


@kernel
def rotate_neighbours(matrix: Array, vectors: Array, first: int, last: int) -> None:
    """Steps `first` to `last` of a sweep, on the upper triangle of `matrix` and the rows of `vectors`.

    A step rotates and swaps every other pair of neighbouring axes, so memory is read in order, and
    in as many steps as there are axes each meets every other once.
    """
    size = len(matrix)
    cosines, sines = np.empty(size // 2), np.empty(size // 2)
    for step in range(first, last):
        offset = step % 2
        pairs = (size - offset) // 2
        for pair in range(pairs):
            p = offset + 2 * pair
            upper, lower, coupling = matrix[p, p], matrix[p + 1, p + 1], matrix[p, p + 1]
            tangent = 0.0
            if coupling != 0.0:
                ratio = (lower - upper) / (2.0 * coupling)
                tangent = math.copysign(1.0, ratio) / (abs(ratio) + math.sqrt(1.0 + ratio * ratio))
            cosines[pair] = 1.0 / math.sqrt(1.0 + tangent * tangent)
            sines[pair] = tangent * cosines[pair]
            matrix[p, p], matrix[p + 1, p + 1] = lower + tangent * coupling, upper - tangent * coupling
            matrix[p, p + 1] = 0.0
        if offset:
            _mix_pairs(matrix[0][1:], cosines[:pairs], sines[:pairs])
        for pair in range(pairs):
            p = offset + 2 * pair
            above, below = matrix[p][p + 2 :], matrix[p + 1][p + 2 :]
            _mix(above, below, cosines[pair], sines[pair])
            _mix_pairs(above, cosines[pair + 1 : pairs], sines[pair + 1 : pairs])
            _mix_pairs(below, cosines[pair + 1 : pairs], sines[pair + 1 : pairs])
            _mix(vectors[p], vectors[p + 1], cosines[pair], sines[pair])
