"""Recognising tails that fall like a normal density's, for which a normal map is the smoothest."""

from statistics import NormalDist

import numpy as np

from mcstudio.api import Stream
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.placing import BINS

POINTS = 16
#: In standard deviations: far enough for the tails to outweigh any other factor, short of underflow.
REACH = 14
#: A map that is narrower than the tails would give unbounded weights.
WIDENING = 1.01
MOST_MISMATCH = 1.5

_SCORES = np.array([NormalDist().inv_cdf(edge / BINS) for edge in range(1, BINS)])


def with_normal_axes(integrand: Integrand, trained: VegasGrid, stream: Stream) -> VegasGrid:
    """`trained`, with a normal map on each axis that is infinite both ways and has such tails."""
    knots, normals = trained.knots.copy(), trained.normals.copy()
    axes = np.flatnonzero(np.isinf(integrand.bounds).all(axis=1))
    points = integrand.probe(trained, stream, POINTS).points if len(axes) else np.empty(0)
    for axis in axes:
        inner = knots[axis, 1:-1]
        centre, spread = inner.mean(), inner @ _SCORES / (_SCORES @ _SCORES)
        moved = np.tile(points, 3)
        moved[axis] = np.repeat(centre + spread * np.array([-REACH, 0, REACH]), POINTS)
        with np.errstate(all="ignore"):
            left, middle, right = np.log(np.abs(integrand.values(moved))).reshape(3, -1)
            ratio = REACH / np.sqrt(np.median(2 * middle - left - right))
            shift = np.median(right - left) / (2 * REACH) * ratio**2
        if 1 / MOST_MISMATCH < ratio < MOST_MISMATCH and abs(shift) < 1:
            normals[axis] = centre + spread * shift, spread * ratio * WIDENING
            knots[axis, 1:-1] = normals[axis, 0] + normals[axis, 1] * _SCORES
    return VegasGrid.through(knots, trained.bent).replace(normals=normals)
