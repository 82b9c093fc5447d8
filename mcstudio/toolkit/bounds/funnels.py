"""Poles whose neighbourhood narrows, as that of exp(-(x - m)^2/t^2)/t does with t.

Hierarchical models have them. No ray shows their mass, so the highest point of each cross-section is
followed in, and its widths measured.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.poles import LEAST_RISE, Singularity, SingularitySearch
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.peaks import FALL, Peak, climb, widths_at
from mcstudio.toolkit.trees import log_program

#: The sections' distances, a decade apart. They are not round, since round numbers often cancel exactly.
_DISTANCES = 0.61 * 10.0 ** np.arange(12, -41, -1)
#: As shares of a coordinate: the narrowest width that is followed, and that is measured.
_FOLLOWED, _MEASURED = 1e-13, 1e-10
#: In logarithms: a formula that falls this far on the way in has vanished.
_VANISHED = 700
#: A power law's slopes over two decades agree to within this.
_STEADY = 1e-3
#: In widths: a step that leaves the funnel, unless other axes can follow.
_STEP_OUT = 30


class Funnel(NamedTuple):
    pole: Singularity
    #: From the outside in. On the pole's own axis, the width is the distance from it.
    sections: list[Peak]
    #: The logarithm of each one's mass in a decade, but for a factor that they share.
    masses: Array


def poles_and_funnels(box: Box, log_size: Node, targets: Array) -> tuple[list[Singularity], list[Funnel]]:
    """The poles, with those of the funnels among them."""
    density, poles, funnels = LogDensity(log_program(box.names, log_size), box), [], []
    for place in SingularitySearch(box.names, log_size, box.low, box.high).unbounded(targets):
        found = [each for side in (1, -1) if len(place.axes) == 1 and (each := _funnel(density, place, side))]
        poles += [each.pole for each in found] or [place] * place.is_pole
        funnels += found
    return poles, funnels


@np.errstate(all="ignore")
def _funnel(density: LogDensity, place: Singularity, side: int) -> Funnel | None:
    (axis,), box, start = place.axes, density.box, place.point
    room = (box.high if side > 0 else box.low)[axis] - start[axis]
    distances = _DISTANCES[(side * room > _DISTANCES) & (_MEASURED * abs(start[axis]) < _DISTANCES)]
    if len(distances) < 3 or not (coupled := _coupled(density, start, axis, side * distances[-3:])).any():
        return None
    sections = list(_sections(density, start, axis, side * distances, coupled))
    if sections[-1].log < max(each.log for each in sections) - _VANISHED:
        return None
    sections = [each for each in sections if (each.widths > _MEASURED * np.abs(each.z))[coupled].all()]
    if len(sections) < 3:
        return None
    logs = np.array([[*np.log(each.widths), -each.log] for each in sections[-3:]])
    earlier, later = np.diff(logs, axis=0) / np.diff(logs[:, [axis]], axis=0)
    narrowing = coupled & (np.abs(later[:-1]) > _STEADY)
    if not (narrowing.any() and (np.abs(later - earlier) < _STEADY)[np.append(narrowing, True)].all()):
        return None
    if (across := _across(density, sections[-3], narrowing)) is None:
        return None
    point = np.where(np.arange(len(start)) == axis, start, sections[-1].z)
    pole = Singularity(point, place.axes, float(later[-1]), float(later[:-1][across].sum()))
    across[axis] = True
    return Funnel(
        pole, sections, np.array([each.log + np.log(each.widths[across]).sum() for each in sections])
    )


def _coupled(density: LogDensity, point: Array, axis: int, offsets: Array) -> NDArray[np.bool_]:
    """The other axes on which the growth towards the pole depends."""
    box = density.box
    steps = np.minimum(box.high - box.low, np.maximum(np.abs(point), 1)) / 100
    steps *= np.where(point - box.low < box.high - point, 1, -1) * (np.arange(len(point)) != axis)
    points = np.repeat(point[:, None] + np.diag(steps), 2, axis=1)
    points[axis] += np.tile(offsets[[0, -1]], len(point))
    rises = np.diff(density.at(points).reshape(-1, 2))[:, 0]
    return np.asarray(np.isfinite(rises[axis]) & ~(np.abs(rises - rises[axis]) < LEAST_RISE))


def _sections(
    density: LogDensity, start: Array, axis: int, offsets: Array, free: NDArray[np.bool_]
) -> Iterator[Peak]:
    """The top of each, until the formula vanishes or is too narrow for floats."""
    z, widths, highest = start.copy(), np.maximum(np.abs(start), 1) / 100, -math.inf
    for offset in offsets:
        z[axis] = start[axis] + offset
        log = float(climb(density, z[:, None], (widths * free)[:, None])[0])
        widths = widths_at(density, z, log)
        widths[axis], highest = abs(offset), max(highest, log)
        yield Peak(z.copy(), log, widths)
        if log < highest - _VANISHED or (widths < _FOLLOWED * np.abs(z))[free].any():
            return


def _across(density: LogDensity, top: Peak, narrowing: NDArray[np.bool_]) -> NDArray[np.bool_] | None:
    """A tilted funnel is narrow along more axes than it has narrow directions. None if it is unclear."""
    box, across = density.box, narrowing.copy()
    for axis in np.flatnonzero(narrowing):
        z, across[axis] = top.z.copy(), False
        inwards = 1 if z[axis] - box.low[axis] < box.high[axis] - z[axis] else -1
        z[axis] += _STEP_OUT * top.widths[axis] * inwards
        log = climb(density, z[:, None], (top.widths * across)[:, None])[0]
        if log == -math.inf and across.any():
            return None
        across[axis] = log < top.log - FALL
    return across
