"""Pulls in an end of a range where rounding leaves the formula no digits, as for log(1 + 1/x) far out."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.poles import Singularity
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.domains import FAR, Box
from mcstudio.toolkit.growth import growth_power, integral_beyond
from mcstudio.toolkit.logarithm import LogForm
from mcstudio.toolkit.rounding import Rounding, rounding
from mcstudio.toolkit.trees import program_of

#: A value is noise when its error is this share of it; and that matters at this share of the mass.
NOISY, NOTABLE = 1e-3, 1e-6
#: Steps towards an end. They are not round, since round numbers often cancel exactly.
_SCALES = 1.37 * 10.0 ** np.arange(99)
#: In logarithms: a tail that is bounded by this has underflowed, which does no harm.
VANISHED = -700
#: A power is measured from values with errors below this share, over so many steps, and must be so steady.
_PRECISE, _STEPS, _STEADY = 1e-5, 8, 0.05
#: The last places at which a tail is bounded.
_OUTERMOST = FAR * np.array([1e-10, 1e-1])


class Cut(NamedTuple):
    axis: int
    #: 0 for the lower end and 1 for the upper, and where it now is.
    side: int
    end: float
    #: What lies beyond, as a share of the largest mass in a decade before it; infinite if that diverges.
    share: float


def followed_outwards(tail: Singularity, form: LogForm, names: tuple[str, ...]) -> Singularity:
    """A very wide function begins to fall only beyond where its tail was measured."""
    points = np.where(
        np.isinf(tail.point)[:, None], np.outer(np.sign(tail.point), _OUTERMOST), tail.point[:, None]
    )
    # Bounds over a stretch are not misled by the zeros of an oscillation.
    low, high = np.sort([points, points * (1 + np.isinf(tail.point))[:, None]], axis=0)
    logs = FormulaRanges.of_trees(names, form.log).over(low, high)[1][0]
    overflows = FormulaRanges.of_trees(names, form.value).largest_step(low[:, -1], high[:, -1]) == np.inf
    if not (np.isfinite(logs).all() or (logs[-1] == -np.inf and not overflows)):
        return tail
    return tail._replace(power=min(tail.power, float(growth_power(_OUTERMOST, logs))))


def real_errors(found: Rounding) -> Array:
    """A 0 that came of exact cancellation is 0 for the neighbouring floats too."""
    return np.where((found.values == 0) & (found.error.shift == 0), 0, found.error.size)


@np.errstate(all="ignore")
def unsound_ends(form: LogForm, box: Box, moment: int = 0) -> Iterator[Cut]:
    """Each end is approached along one line, with the other variables held at ordinary values.

    Towards infinity, the mass that counts is that of the `moment` of this order.
    """
    units = np.where(box.finite, (box.high - box.low) / 4, np.maximum(np.abs(box.anchor), 1))
    origin = box.anchor + units * np.where(box.open_above | box.finite, 0.61, -0.61)
    rays = {}
    for axis, side in np.ndindex(box.dimension, 2):
        end, sign = box.bounds[axis, side], 2 * side - 1
        distances = units[axis] * (_SCALES if math.isinf(end) else 1 / _SCALES)
        distances = distances[(distances > 8 * np.spacing(abs(end))) | math.isinf(end)]
        start = box.anchor[axis] if math.isinf(end) else end
        rays[axis, side] = distances, start + distances * (sign if math.isinf(end) else -sign)
    low, high = np.tile(origin[:, None], (2, 1, len(rays)))
    for column, ((axis, side), (_, places)) in enumerate(rays.items()):
        # Towards infinity only the last steps are bounded, and towards a finite end all of them.
        part = (
            places[-2:] if math.isinf(box.bounds[axis, side]) else np.append(places, box.bounds[axis, side])
        )
        low[axis, column], high[axis, column] = part.min(), part.max()
    highest = FormulaRanges.of_trees(box.names, form.log).over(low, high)[1][0]
    for ((axis, side), (distances, places)), most in zip(rays.items(), highest, strict=True):
        if len(places) and (
            most == np.inf or (math.isinf(box.bounds[axis, side]) and not -np.inf < most < VANISHED)
        ):
            points = np.repeat(origin[:, None], len(places), axis=1)
            points[axis] = places
            spans = distances * _SCALES**moment if math.isinf(box.bounds[axis, side]) else distances
            if found := _onset(rounding(program_of(box.names, form.value), points)[0], spans):
                yield Cut(axis, side, float(places[found[0]]), found[1])


@np.errstate(over="ignore")
def _onset(found: Rounding, distances: Array) -> tuple[int, float] | None:
    """The last step before the noise matters, and the share of the mass that lies beyond."""
    errors, masses = real_errors(found), np.abs(found.values) * distances
    noisy, finite = errors > NOISY * np.abs(found.values), np.isfinite(masses)
    sound = np.logical_and.accumulate(~noisy & finite)
    largest = masses[sound].max(initial=0)
    spoiled = noisy & ((errors * distances > NOTABLE * largest) | ~np.append(finite[1:], True))
    if not spoiled.any() or (last := int(spoiled.argmax()) - 1) < 2:
        return None
    known = [int(sound.sum()) - 3, int(sound.sum()) - 1]
    if known[0] < 0 or masses[known[1]] <= NOTABLE * largest:
        return last, 0.0
    return last, float(integral_beyond(_SCALES[last], _SCALES[known], masses[known]) / largest)


@np.errstate(all="ignore")
def power_before_noise(root: Node, names: tuple[str, ...], points: Array, distances: Array) -> float:
    """The power law that a tail follows as it sinks into rounding error; -inf if it does no such thing.

    The `points` are along a ray, at many `distances` to a decade.
    """
    found = rounding(program_of(names, root), points)[0]
    shares = found.error.size / np.abs(found.values)
    # An error that was found exactly can be small by chance, so the run of precise values must be unbroken.
    runs = np.convolve(shares < _PRECISE, np.ones(_STEPS), "valid") == _STEPS
    ends = np.flatnonzero(runs[:-1] & ~runs[1:] & (shares[_STEPS:] < NOISY))
    if runs[-1] or not len(ends):
        return -math.inf
    last = slice(ends[-1], ends[-1] + _STEPS)
    sizes = np.abs(found.values[last])
    # A tail that oscillates follows a power only in its bounds, which count if the values come near them.
    stretches = np.sort([points[:, :-1][:, last], points[:, 1:][:, last]], axis=0)
    most = np.abs(FormulaRanges.of_trees(names, root).over(*stretches)).max(axis=0)[0]
    for each in (sizes, most) if (sizes > most / 4).any() else (sizes,):
        slopes = np.diff(np.log(each)) / np.diff(np.log(distances[last]))
        if np.ptp(slopes) < _STEADY * max(abs(power := float(slopes.mean())), 1):
            return power
    return -math.inf
