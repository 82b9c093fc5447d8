"""Spherical coordinates. Angle 0 is the longitude, and angle j > 0 the latitude towards axis j + 1."""

import math
from typing import TypeAlias

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.stats.elementary import sincos_turns
from mcstudio.toolkit.vectorised import inlined
from mcstudio_plugins.samplers.blockwise import BlockLoop, BlockTransform

#: A block gives this many points, or fewer where they would have too many coordinates to stay in cache.
MOST_POINTS = 128
MOST_COORDINATES = 1 << 14

#: The dimension, and room for sines and cosines: a row for each angle, a column for each point.
Angles: TypeAlias = tuple[int, Array, Array]


def angle_transform(
    stream: Stream, loop: BlockLoop, dimension: int, uniforms_per_point: int
) -> BlockTransform:
    points = min(MOST_POINTS, MOST_COORDINATES // dimension + 1)
    shape = max(dimension - 1, 1), points
    angles = dimension, np.empty(shape), np.empty(shape)
    return BlockTransform(stream, loop, points * max(uniforms_per_point, 1), points * dimension, angles)


@inlined
def to_points(longitudes: Array, angles: Angles, out: Array) -> int:
    """Finish a block whose latitudes are in `angles`. `longitudes` are in turns."""
    dimension, sines, cosines = angles
    points = len(sines[0])
    for point in range(points):
        sines[0, point], cosines[0, point] = sincos_turns(longitudes[point])
    if dimension == 1:
        for point in range(points):
            out[point] = math.copysign(1.0, longitudes[point] - 0.5)
        return points
    # From the last axis down, the cosines become the length that is left for the lower axes.
    for angle in range(dimension - 2, 0, -1):
        for point in range(points):
            sines[angle - 1, point] *= cosines[angle, point]
        for point in range(points):
            cosines[angle - 1, point] *= cosines[angle, point]
    for axis in range(dimension):
        values = sines[axis - 1] if axis else cosines[0]
        for point in range(points):
            out[np.uint64(point * dimension + axis)] = values[point]
    return points * dimension
