"""Scaling points to length one."""

import math

import numpy as np

from mcstudio.api import Array
from mcstudio.toolkit.vectorised import allocation_free, inlined


@inlined
def _normalise(values: Array, dimension: int) -> None:
    for point in range(len(values) // dimension):
        first = point * dimension
        square = 0.0
        for axis in range(dimension):
            square += values[np.uint64(first + axis)] * values[np.uint64(first + axis)]
        scale = 1.0 / math.sqrt(square + (square == 0))
        for axis in range(dimension):
            values[np.uint64(first + axis)] *= scale
        # The origin has no direction, so it gets the first axis.
        values[np.uint64(first)] += square == 0


@allocation_free
def normalise(values: Array, dimension: int) -> None:
    """`values` holds the points one after another."""
    if dimension == 1:
        for at in range(len(values)):
            values[at] = math.copysign(1.0, values[at])
    # Rows this short vectorise only across points, for which the compiler must know their length.
    elif dimension == 2:
        _normalise(values, 2)
    elif dimension == 3:
        _normalise(values, 3)
    elif dimension == 4:
        _normalise(values, 4)
    else:
        _normalise(values, dimension)
