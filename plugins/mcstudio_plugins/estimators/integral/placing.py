"""The kernels behind `Grid.place`."""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.stats.elementary import exp, log_normal, normal_quantile

BINS = 64
EDGE = 2.0**-53
#: Points that are placed at a time, a power of two whose scratch space fits the nearest cache.
CHUNK = 256
#: Where each row starts in the scratch space.
LEFT, RIGHT, RISE, FALL, PLACED, SLOPE, SQUARES = range(0, 7 * CHUNK, CHUNK)


@kernel
def _stretch(low: float, width: float, limits: Array, row: Array) -> None:
    least, most = limits[0], limits[1]
    for i in range(len(row)):
        row[i] = min(max(low + width * row[i], least), most)


@kernel
def place(
    knots: Array,
    bent: NDArray[np.bool_],
    pieces: Array,
    powers: Array,
    limits: Array,
    factors: Array,
    normals: Array,
    points: Array,
    jacobians: Array,
) -> None:
    scratch, ends = np.empty(SQUARES + CHUNK), np.empty(CHUNK, np.uint32)
    for start in range(0, len(jacobians), CHUNK):
        slopes, squares, common = jacobians[start : start + CHUNK], scratch[SQUARES:], 1.0
        slopes[:] = 1.0
        squares[:] = 0.0
        for axis in range(len(points)):
            row = points[axis, start : start + CHUNK]
            if normals[axis, 1]:
                _spread_normally(normals[axis, 0], normals[axis, 1], row, squares)
                common *= normals[axis, 1] * factors[axis] * math.sqrt(2 * math.pi)
            elif bent[axis]:
                _bend(
                    pieces[axis].reshape(-1),
                    powers[axis],
                    limits[axis],
                    factors[axis] * BINS,
                    row,
                    slopes,
                    scratch,
                    ends,
                )
            else:
                width = knots[axis, BINS] - knots[axis, 0]
                _stretch(knots[axis, 0], width, limits[axis], row)
                common *= width * factors[axis]
        for i in range(len(slopes)):
            slopes[i] *= common * exp(squares[i] / 2)


@kernel
def _spread_normally(mean: float, sd: float, row: Array, squares: Array) -> None:
    for i in range(len(row)):
        z = normal_quantile(row[i])
        row[i] = mean + sd * z
        squares[i] += z * z


@kernel(fastmath={"contract"})
def _bend(
    pieces: Array,
    powers: Array,
    limits: Array,
    factor: float,
    row: Array,
    jacobians: Array,
    scratch: Array,
    ends: NDArray[np.uint32],
) -> None:
    """In four passes, so that those with the arithmetic have no branch or look-up, and are vectorised."""
    low_bin, high_bin, found = 0 if powers[0] else BINS, BINS - 1 if powers[1] else BINS, 0
    for i in range(len(row)):
        index = int(row[i] * BINS) & (BINS - 1)
        scratch[LEFT + i], scratch[RIGHT + i] = pieces[4 * index], pieces[4 * index + 1]
        scratch[RISE + i], scratch[FALL + i] = pieces[4 * index + 2], pieces[4 * index + 3]
        ends[found & (CHUNK - 1)] = i
        found += (index == low_bin) | (index == high_bin)
    for i in range(len(row) & (2 * CHUNK - 1)):  # The mask shows the compiler that no index is negative.
        left, right, rise, fall = scratch[LEFT + i], scratch[RIGHT + i], scratch[RISE + i], scratch[FALL + i]
        before = row[i] * BINS - np.int32(row[i] * BINS)
        after = 1 - before
        towards_right, towards_left = before * (before + rise * after), after * (after + fall * before)
        inverse = 1 / (towards_right + towards_left)
        # A weighted mean of the edges stays accurate beside either, however far off the other is.
        scratch[PLACED + i] = left * (towards_left * inverse) + right * (towards_right * inverse)
        bend = before * (fall * before + 2 * after) + rise * after * after
        scratch[SLOPE + i] = (right - left) * (bend * inverse * inverse)
    for end in range(found):
        i = int(ends[end])
        side = int(row[i] > 0.5)
        depth = max(abs(side - row[i]), EDGE) * BINS
        distance = scratch[RIGHT + i] * exp(powers[side] * log_normal(depth))
        scratch[PLACED + i], scratch[SLOPE + i] = (
            scratch[LEFT + i] + distance,
            abs(distance * powers[side]) / depth,
        )
    least, most = limits[0], limits[1]
    for i in range(len(row) & (2 * CHUNK - 1)):
        row[i] = min(max(scratch[PLACED + i], least), most)
        jacobians[i] *= scratch[SLOPE + i] * factor
