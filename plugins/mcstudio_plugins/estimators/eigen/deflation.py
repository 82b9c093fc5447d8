"""The paper's deflation: take the direction with the least sum, and project the others away from it."""

import math

import numpy as np

from mcstudio.api import Array, kernel

#: A direction whose squared length falls below this in deflation counts as the paper's null vector.
NULL = 1e-8


@kernel(fastmath={"reassoc", "contract"})
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def _orthonormalise(vector: Array, vectors: Array, found: int) -> float:
    """Gram-Schmidt against the first `found` rows. Returns the squared length that was left."""
    left = 1.0
    for _ in range(2):  # The second turn removes what cancellation left in the first.
        for row in range(found):
            other = vectors[row]
            overlap = _dot(vector, other)
            for i in range(len(vector)):
                vector[i] -= overlap * other[i]
        squared = _dot(vector, vector)
        left *= squared
        if left < NULL:
            break
        for i in range(len(vector)):
            vector[i] /= math.sqrt(squared)
        if squared > 0.5:
            break
    return left


@kernel
def _quadratic(covariance: Array, vector: Array, image: Array) -> float:
    for i in range(len(vector)):
        image[i] = _dot(covariance[i], vector)
    return _dot(image, vector)


@kernel
def deflate(
    covariance: Array,
    directions: Array,
    sums: Array,
    vectors: Array,
    values: Array,
    first: int,
    last: int,
    axis: int,
) -> int:
    """Find vectors `first` to `last`. `axis`, returned for the next call, is where Gram-Schmidt resumes.

    Rotating a direction, dropping its first components and rotating back is a projection, so the
    directions stay in the original coordinates and each sum is updated, not recomputed.
    """
    size, count = directions.shape
    image, along, across = np.empty(size), np.empty(count), np.empty(count)
    for stage in range(first, last):
        vector = vectors[stage]
        least, best = math.inf, -1
        if stage:
            # Every null direction becomes the first axis of the new coordinates, and one always is null.
            while axis < size:
                for i in range(size):
                    vector[i] = 1.0 if i == axis else 0.0
                if _orthonormalise(vector, vectors, stage) >= NULL:
                    break
                axis += 1
            least = _quadratic(covariance, vector, image)
        if stage < size - 1:
            for j in range(count):
                if sums[j] < least:
                    least, best = sums[j], j
        if best >= 0 or stage == 0:
            for i in range(size):
                vector[i] = directions[i, max(best, 0)]
            _orthonormalise(vector, vectors, stage)
            least = _quadratic(covariance, vector, image)
        values[stage] = least
        if stage < size - 2:
            _project(directions, sums, vector, image, least, along, across)
    return axis


@kernel
def _project(
    directions: Array, sums: Array, vector: Array, image: Array, least: float, along: Array, across: Array
) -> None:
    """Take `vector` out of every direction and normalise it. A null direction's sum becomes infinite."""
    size, count = directions.shape
    for j in range(count):
        along[j] = across[j] = 0.0
    for i in range(size):
        row, component, imaged = directions[i], vector[i], image[i]
        for j in range(count):
            along[j] += component * row[j]
            across[j] += imaged * row[j]
    for j in range(count):
        left = 1.0 - along[j] * along[j]
        alive = left >= NULL
        sums[j] = (sums[j] + along[j] * (along[j] * least - 2.0 * across[j])) / left if alive else math.inf
        across[j] = 1.0 / math.sqrt(left) if alive else 0.0
    for i in range(size):
        row, component = directions[i], vector[i]
        for j in range(count):
            row[j] = (row[j] - along[j] * component) * across[j]
