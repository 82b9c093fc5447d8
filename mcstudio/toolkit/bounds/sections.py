"""Tails that no ray follows, as under y = 1/x, from the mass in cross-sections of an infinite axis."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.poles import DEEPEST, Singularity, with_rounding
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.bounds.survey import TIGHT, Goal, splits_within, survey
from mcstudio.toolkit.domains import FAR, Box
from mcstudio.toolkit.growth import SLOWEST_DECAY, growth_power

#: With more variables than this, boxes cannot measure a section; and the operations that one may spend.
MOST_AXES, WORK = 6, 1 << 19
#: A section is measured if no more than this share of its bound is in boxes that are left in doubt.
DOUBT = 0.1
#: Powers that differ by less than this are the same tail, measured in two ways.
SAME_POWER = 0.01
#: A thread's width, as a share of its distance from 0.
THREAD = 1e-12
_OUTERMOST, _STEPS = FAR / 1e10, 32


class Section(NamedTuple):
    #: In logarithms: its mass, and the most that this can be.
    mass: float
    most: float
    is_measured: bool
    heaviest: Array
    #: Whether it is only a few floats wide, or close to underflow.
    is_thin: bool = False


class CurvedTail(NamedTuple):
    #: Its power is that of the sections' mass.
    tail: Singularity
    #: The mass beyond where it can be followed, over the mass before; inf if it diverges.
    share: float
    #: Points along it, one to a column.
    path: Array


@np.errstate(all="ignore")
def curved_tails(box: Box, log_size: Node, straight: Sequence[Singularity]) -> list[CurvedTail]:
    """Those that fall more slowly than the `straight` ones, which rays found."""
    if box.finite.all() or not 1 < box.dimension <= MOST_AXES:
        return []
    ranges, found = FormulaRanges.of_trees(box.names, log_size), list[CurvedTail]()
    for side, axis in np.argwhere([box.open_below, box.open_above]).tolist():
        end = math.inf if side else -math.inf
        seen = [each.power + len(each.axes) - 1 for each in straight if each.point[axis] == end]
        unit = math.copysign(max(abs(box.anchor[axis]), 1), end)
        section = cache(partial(_section, ranges, box, axis, unit))
        for power, share, path in _followed(section, abs(unit), max(seen, default=-math.inf)):
            point = np.where(np.arange(box.dimension) == axis, end, path[:, -1])
            found.append(CurvedTail(Singularity(point, np.array([axis]), power), share, path))
    return found


def is_thread(box: Box, log_size: Node, found: CurvedTail) -> bool:
    """Whether all that lies past its path is a few floats wide, as for abs(y - 1) < 1/x^2.

    Points that round onto such a thread would give it far too much weight.
    """
    (axis,), end, beyond = found.tail.axes, found.path[:, -1], np.array([box.low, box.high])
    beyond[int(found.tail.point[axis] < 0), axis] = end[axis]
    for across in np.flatnonzero(np.isfinite(found.tail.point) & (np.abs(end) > 1 / FAR)):
        low, high = np.repeat(beyond[:, :, None], 2, axis=2)
        high[across, 0], low[across, 1] = end[across] + THREAD * abs(end[across]) * np.array([-1, 1])
        most = FormulaRanges.of_trees(box.names, log_size).over(low, high)[1][0]
        if not (most > -np.inf)[low[across] <= high[across]].any():
            return True
    return False


def _followed(
    section: Callable[[float], Section], unit: float, seen: float
) -> Iterator[tuple[float, float, Array]]:
    """Its power, share and path, if that power is above the one `seen`. Distances are logarithms of units."""
    whole = math.log(_OUTERMOST / unit)
    # A tail that ends is of no concern, unless it was so thin that it ended by underflow.
    for outermost in (whole, whole / 2, whole / 4, whole / 8) if whole > 1 else ():
        found = section(outermost)
        if found.is_thin or (outermost == whole and (found.most > DEEPEST or not found.is_measured)):
            break
    else:
        return
    last = outermost
    if not found.is_measured:
        if not ((nearer := section(whole / 4)).is_measured or nearer.is_thin or nearer.most == -math.inf):
            return  # The bounds are too loose.
        # It has become too thin for floats, so it is measured up to where that happens.
        last, beyond = 0.0, outermost
        while beyond - last > 0.5:
            middle = (last + beyond) / 2
            last, beyond = (middle, beyond) if section(middle).is_measured else (last, middle)
    far = last * np.array([0.5, 0.75, 1])
    # Where it is loose bounds that end the measuring, the tail may not have begun.
    if not (
        (last > whole / 4 or section(last).is_thin)
        and last
        and all(section(each).is_measured for each in far)
    ):
        return
    power = float(growth_power(np.exp(far), np.array([section(each).mass for each in far])))
    if last < outermost and not (section(last).is_thin and section(outermost).most == -math.inf):
        power = min(power, (section(outermost).most - section(last).mass) / (outermost - last))
    if not power > seen + SAME_POWER:
        return
    steps = np.linspace(0, last, _STEPS + 1)
    masses = np.array([section(each).mass for each in steps]) + steps
    masses = np.exp(masses - masses.max())
    gap = math.log(FAR / _OUTERMOST) * (last == whole)
    rest = masses[-1] * np.exp((power + 1) * gap) / -(power + 1) if power + 1 < SLOWEST_DECAY else math.inf
    path = np.transpose([section(each).heaviest for each in steps])
    # It is itself only estimated, so twice as much is allowed.
    yield power, float(2 * rest / np.trapezoid(masses, steps)), path


def _section(ranges: FormulaRanges, box: Box, axis: int, unit: float, distance: float) -> Section:
    low, high = with_rounding(box.low, box.high)
    low[axis] = box.anchor[axis] + unit * math.exp(distance)
    high[axis] = np.nextafter(low[axis], math.inf)  # A box must have a volume.
    if not ranges.over(low[:, None], high[:, None])[1][0, 0] > DEEPEST:
        return Section(-math.inf, -math.inf, True, low)
    boxes = survey(ranges, low, high, splits_within(WORK, ranges, box.dimension), Goal())
    volumes = boxes.log_volumes - math.log(high[axis] - low[axis])
    # Poles are judged elsewhere.
    least, most = volumes + np.fmax(
        [boxes.least, np.where(boxes.most < np.inf, boxes.most, boxes.least)], -np.inf
    )
    if (total := float(np.logaddexp.reduce(most))) == -math.inf:
        return Section(total, total, False, low)  # Rounding may have closed it, as for x < y < x + 1/x.
    mass = float(np.logaddexp(np.logaddexp.reduce(least), total)) - math.log(2)
    is_measured = np.exp(most - total)[most - least > TIGHT].sum() < DOUBT
    heaviest = (boxes.low + boxes.high)[:, (least if least.max() > -math.inf else most).argmax()] / 2
    thin = boxes.high.max(axis=1) - boxes.low.min(axis=1) < THREAD * np.abs(heaviest) + 1 / FAR
    return Section(mass, total, bool(is_measured), heaviest, bool(np.delete(thin, axis).any()))
