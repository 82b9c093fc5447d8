"""A fence is a box about a peak, on all of whose faces bounds show the function to be negligible."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.peaks import Peak

#: In logarithms: the share of a peak's mass that may lie beyond a face.
NEGLIGIBLE = 28
#: A face stands at most this many widths from its peak, and all must close within so many passes.
REACH, PASSES = 1024, 12
#: A face is pushed out by these factors, and in the end drawn in by each of these sets in turn.
_OUTWARDS = np.concatenate([[1], 2 ** np.arange(0.125, 20, 0.5)])
_INWARDS = np.linspace(1, 0, 24, endpoint=False), np.linspace(1, 0.95, 24)


class Fence(NamedTuple):
    #: The box's lower and upper corner. If the fence did not close, it holds only the peak's surroundings.
    corners: Array
    closed: bool
    #: Whether the function is exactly 0 on the faces, as around a shape.
    hard: bool


def fence_about(peak: Peak, ranges: FormulaRanges, box: Box) -> Fence:
    """`ranges` bound the function's logarithm."""
    room = np.array([peak.z - box.low, box.high - peak.z])
    room[:, unused := np.setdiff1d(range(box.dimension), ranges.used)] = 0
    most, reach, first = np.minimum(room, REACH * peak.widths), np.minimum(room, peak.widths / REACH), None
    for _ in range(PASSES):
        tried = np.minimum(reach[..., None] * _OUTWARDS, most[..., None])
        levels = np.where(tried == room[..., None], -np.inf, _levels(peak, ranges, reach, tried))
        reach = np.minimum(_nearest(tried, levels < -NEGLIGIBLE), most)
        first = reach if first is None else first
        if (closed := bool((levels[..., 0] < -NEGLIGIBLE).all())) or (
            levels.min(axis=2) >= -NEGLIGIBLE
        ).any():
            break
    hard = closed and bool((levels[..., 0] == -np.inf).all() and (reach < room).any())
    for shares in _INWARDS[: closed + hard]:
        low = _levels(peak, ranges, reach, tried := reach[..., None] * shares) < -NEGLIGIBLE
        reach = np.minimum(_nearest(tried, np.logical_and.accumulate(low, axis=2)), reach)
    reach = reach if closed or first is None else first
    at_bound = (reach == room) | np.isin(range(box.dimension), unused)
    return Fence(np.where(at_bound, [box.low, box.high], peak.z + reach * [[-1], [1]]), closed, hard)


def _nearest(tried: Array, chosen: NDArray[np.bool_]) -> Array:
    return np.asarray(np.where(chosen, tried, np.inf).min(axis=2))


def _levels(peak: Peak, ranges: FormulaRanges, reach: Array, tried: Array) -> Array:
    """For each side, axis and distance in `tried`: roughly the logarithm of the share of the mass beyond.

    The face there spans `reach` on the other axes.
    """
    axes, ends = np.arange(len(peak.z)), (peak.z - reach[0], peak.z + reach[1])
    low, high = (np.tile(end[:, None, None, None], (1, *tried.shape)) for end in ends)
    faces = peak.z[:, None] + np.array([-1, 1])[:, None, None] * tried
    low[axes, :, axes] = high[axes, :, axes] = faces.transpose(1, 0, 2)
    most = ranges.over(low.reshape(len(axes), -1), high.reshape(len(axes), -1))[1].reshape(tried.shape)
    # What lies beyond a face grows with its area and its distance.
    area = np.log(np.maximum(reach.sum(axis=0) / peak.widths, 1)).sum()
    return np.asarray(
        np.fmax(most, -np.inf) - peak.log + area + np.log(np.maximum(tried / peak.widths[:, None], 1))
    )
