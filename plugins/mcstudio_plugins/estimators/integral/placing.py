"""The kernels that spread points over the unit cube, and carry them from there through a grid."""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.stats.elementary import CENTRAL, central_normal_quantile, exp, log_normal, normal_quantile

BINS = 64
#: Each bin is made of two pieces.
PIECES = 2 * BINS
EDGE = 2.0**-53
#: Korobov's multiplier. Of all below 8,192, it gives the most even lattices at the sizes that a pilot uses.
MULTIPLIER = 1797
#: An end bin's power law puts the point at a depth in (0, 1] at base + factor * depth^power.
POWER, BASE, FACTOR = range(3)
#: Points that are placed at a time, a power of two whose scratch space fits the nearest cache.
CHUNK = 256
#: Where each row starts in the scratch space.
LEFT, RIGHT, SKEW, PLACED, SLOPE, SQUARES = range(0, 6 * CHUNK, CHUNK)


@kernel
def fill_lattice(shifts: Array, out: Array) -> None:
    """Fill the columns, a power of two in number, with a shifted Korobov lattice."""
    count, step = out.shape[1], 1
    for axis in range(len(out)):
        for i in range(count):
            place = (i * step & count - 1) * (1 / count) + shifts[axis]
            out[axis, i] = place - (place >= 1)
        step = step * MULTIPLIER & count - 1


@kernel(_nrt=False)
def _stretch(low: float, width: float, limits: Array, row: Array) -> None:
    least, most = limits[0], limits[1]
    for i in range(len(row)):
        row[i] = min(max(low + width * row[i], least), most)


@kernel
def place(
    knots: Array,
    bent: NDArray[np.bool_],
    pieces: Array,
    laws: Array,
    limits: Array,
    factors: Array,
    normals: Array,
    points: Array,
    jacobians: Array,
) -> None:
    scratch, ends = np.zeros(SQUARES + CHUNK), np.empty(CHUNK, np.uint32)
    has_normals = False
    for axis in range(len(points)):
        has_normals |= normals[axis, 1] != 0
    for start in range(0, len(jacobians), CHUNK):
        slopes, squares, common = jacobians[start : start + CHUNK], scratch[SQUARES:], 1.0
        slopes[:] = 1.0
        squares[:] = 0.0
        for axis in range(len(points)):
            row = points[axis, start : start + CHUNK]
            if normals[axis, 1]:
                _spread_normally(normals[axis, 0], normals[axis, 1], row, scratch, ends)
                common *= normals[axis, 1] * factors[axis] * math.sqrt(2 * math.pi)
            elif bent[axis]:
                table, factor = pieces[axis].reshape(-1), factors[axis] * PIECES
                _bend(table, laws[axis], limits[axis], factor, row, slopes, scratch, ends)
            else:
                width = knots[axis, BINS] - knots[axis, 0]
                _stretch(knots[axis, 0], width, limits[axis], row)
                common *= width * factors[axis]
        _scale(common, has_normals, squares, slopes)


@kernel(_nrt=False, fastmath={"contract"})
def _scale(common: float, has_normals: bool, squares: Array, slopes: Array) -> None:
    for i in range(len(slopes)):
        slopes[i] *= common
    for i in range(len(slopes) * has_normals):
        slopes[i] *= exp(squares[i] / 2)


@kernel(_nrt=False, fastmath={"contract"})
def _spread_normally(mean: float, sd: float, row: Array, scratch: Array, ends: NDArray[np.uint32]) -> None:
    """The few points in the tails are gathered, so that the rest are spared their logarithm and root."""
    scores, tails, squares, found = scratch[PLACED:], scratch[LEFT:], scratch[SQUARES:], 0
    for i in range(len(row)):
        scores[i] = central_normal_quantile(row[i])
    for i in range(len(row)):
        ends[found & (CHUNK - 1)], tails[found & (CHUNK - 1)] = i, row[i]
        found += abs(row[i] - 0.5) > CENTRAL
    for end in range(min(-(-found // 16) * 16, CHUNK)):  # Whole vectors are quicker than a remainder.
        tails[end] = normal_quantile(tails[end])
    for end in range(found):
        scores[ends[end]] = tails[end]
    for i in range(len(row)):
        row[i] = mean + sd * scores[i]
    for i in range(len(row)):
        squares[i] += scores[i] * scores[i]


@kernel(fastmath={"contract"})
def _bend(
    pieces: Array,
    laws: Array,
    limits: Array,
    factor: float,
    row: Array,
    jacobians: Array,
    scratch: Array,
    ends: NDArray[np.uint32],
) -> None:
    """In four passes, so that those with the arithmetic have no branch or look-up, and are vectorised."""
    low_bin, high_bin, found = 0 if laws[0, POWER] else BINS, BINS - 1 if laws[1, POWER] else BINS, 0
    for i in range(len(row)):
        index = int(row[i] * PIECES) & (PIECES - 1)
        scratch[LEFT + i], scratch[RIGHT + i] = pieces[3 * index], pieces[3 * index + 1]
        scratch[SKEW + i] = pieces[3 * index + 2]
        ends[found & (CHUNK - 1)] = i
        found += (index >> 1 == low_bin) | (index >> 1 == high_bin)
    for i in range(len(row) & (2 * CHUNK - 1)):  # The mask shows the compiler that no index is negative.
        left, right, skew = scratch[LEFT + i], scratch[RIGHT + i], scratch[SKEW + i]
        along = row[i] * PIECES - np.int32(row[i] * PIECES)
        inverse = 1 / (1 - along + skew * along)
        # A weighted mean of the edges stays accurate beside either, however far off the other is.
        scratch[PLACED + i] = left * ((1 - along) * inverse) + right * (skew * along * inverse)
        scratch[SLOPE + i] = (right - left) * (skew * inverse * inverse)
    for end in range(found):
        i = int(ends[end])
        side = int(row[i] > 0.5)
        depth, power = max(abs(side - row[i]), EDGE) * BINS, laws[side, POWER]
        distance = laws[side, FACTOR] * exp(power * log_normal(depth))
        scratch[PLACED + i], scratch[SLOPE + i] = (
            laws[side, BASE] + distance,
            abs(distance * power) / (2 * depth),
        )
    least, most = limits[0], limits[1]
    for i in range(len(row) & (2 * CHUNK - 1)):
        row[i] = min(max(scratch[PLACED + i], least), most)
        jacobians[i] *= scratch[SLOPE + i] * factor


@kernel
def add_densities(
    knots: Array,
    bent: NDArray[np.bool_],
    pieces: Array,
    laws: Array,
    factors: Array,
    normals: Array,
    points: Array,
    scale: float,
    densities: Array,
) -> None:
    for i in range(len(densities)):
        inside = 0
        while inside < len(points) and knots[inside, 0] <= points[inside, i] <= knots[inside, BINS]:
            inside += 1
        if inside < len(points):
            continue
        jacobian = 1.0
        for axis in range(len(points)):
            x = points[axis, i]
            side = int(x >= knots[axis, BINS - 1])
            if normals[axis, 1]:
                z = (x - normals[axis, 0]) / normals[axis, 1]
                slope = normals[axis, 1] * math.sqrt(2 * math.pi) * math.exp(z * z / 2)
            elif not bent[axis]:
                slope = knots[axis, BINS] - knots[axis, 0]
            elif laws[axis, side, POWER] and (side or x <= knots[axis, 1]):
                power, distance = laws[axis, side, POWER], x - laws[axis, side, BASE]
                slope = BINS * abs(distance * power) / (distance / laws[axis, side, FACTOR]) ** (1 / power)
            else:
                index, step = 0, BINS
                while step:
                    index, step = index + step * (pieces[axis, index + step, 0] <= x), step >> 1
                left, right, skew = pieces[axis, index, 0], pieces[axis, index, 1], pieces[axis, index, 2]
                inverse = ((right - x) + (x - left) / skew) / (right - left)
                slope = PIECES * (right - left) * skew * inverse * inverse
            jacobian *= slope * factors[axis]
        densities[i] += scale / jacobian if jacobian > 0 else 0.0
