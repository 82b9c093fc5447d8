"""Pulls in an end of a range where rounding leaves the formula no digits, as for log(1 + 1/x) far out."""

import math
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array
from mcstudio.toolkit.bounds.poles import Singularity
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.bounds.sections import curved_tails, is_thread
from mcstudio.toolkit.domains import FAR, Box
from mcstudio.toolkit.growth import growth_power, integral_beyond
from mcstudio.toolkit.logarithm import LogForm
from mcstudio.toolkit.precise import is_series, precise_values
from mcstudio.toolkit.rounding import Rounding, rounding
from mcstudio.toolkit.trees import program_of

#: A value is noise when its error is this share of it; and that matters at this share of the mass.
NOISY, NOTABLE = 1e-3, 1e-6
#: Steps towards an end. They are not round, since round numbers often cancel exactly.
_STEP = 10**0.5
_SCALES = 1.37 * _STEP ** np.arange(197)
#: In logarithms: a tail that is bounded by this has underflowed, which does no harm.
VANISHED = -700
#: What lies beyond a cut is followed precisely for so many steps. Two stretches of them give its power.
_FOLLOWED, _STRETCH = 24, 3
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
def unsound_ends(form: LogForm, box: Box, moment: int = 0) -> list[Cut]:
    """Each end is approached along one line, with the other variables held at ordinary values.

    Towards infinity, the mass that counts is that of the `moment` of this order.
    """
    units, origin, rays, cuts = box.units, box.ordinary, {}, []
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
            places[-3:] if math.isinf(box.bounds[axis, side]) else np.append(places, box.bounds[axis, side])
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
            sizes, errors = _sizes_and_errors(form, box.names, points)
            if (last := _onset(sizes, errors, spans)) is not None:
                # Very near an end, the distances themselves have few digits.
                stop = min(last + _FOLLOWED, int((np.spacing(np.abs(places)) < NOTABLE * distances).sum()))
                first, masses = max(stop - _FOLLOWED, 0), (sizes * spans)[:stop]
                logs = precise_values(box.names, form.log, points[:, first:stop])
                masses[first:] = np.exp(np.fmax(logs, -np.inf) + np.log(spans[first:stop]))
                cuts.append(Cut(axis, side, float(places[last]), _share_past(last, masses) if stop else 0.0))
    return cuts or _threads(form, box)


def _threads(form: LogForm, box: Box) -> list[Cut]:
    """Where a region that runs to infinity becomes too thin for floats."""
    if not any(node.text in ("<", "<=", ">", ">=") and not is_series(node) for node in form.value.walk()):
        return []
    return [
        Cut(axis, int(each.tail.point[axis] > 0), float(each.path[axis, -1]), each.share)
        for each in curved_tails(box, form.log, ())
        for axis in each.tail.axes.tolist()
        if is_thread(box, form.log, each)
    ]


def _sizes_and_errors(form: LogForm, names: tuple[str, ...], points: Array) -> tuple[Array, Array]:
    """Where a factor overflows, the size comes from logarithms, which may cancel in their turn."""
    found = rounding(program_of(names, form.value), points)[0]
    sizes, errors = np.abs(found.values), real_errors(found)
    if form.extreme and (lost := ~np.isfinite(sizes)).any():
        log = rounding(program_of(names, form.log), points[:, lost])[0]
        sizes[lost] = np.exp(log.values)
        errors[lost] = np.exp(log.values + log.error.size) - sizes[lost]
    return sizes, errors


def _onset(sizes: Array, errors: Array, distances: Array) -> int | None:
    """The last step before the noise matters."""
    masses = sizes * distances
    noisy, finite = errors > NOISY * sizes, np.isfinite(masses)
    largest = masses[np.logical_and.accumulate(~noisy & finite)].max(initial=0)
    spoiled = noisy & ((errors * distances > NOTABLE * largest) | ~np.append(finite[1:], True))
    return int(spoiled.argmax()) - 1 if spoiled.any() and largest and not spoiled[0] else None


def _share_past(last: int, masses: Array) -> float:
    """From the masses at the steps, and beyond them by their power law."""
    scales, rest = _SCALES[: len(masses)], 0.0
    if len(masses) >= 2 * _STRETCH:
        # The largest of a stretch is not misled by the zeros of an oscillation.
        known = [at + masses[at : at + _STRETCH].argmax() for at in len(masses) - _STRETCH * np.array([2, 1])]
        rest = integral_beyond(max(scales[-1], _SCALES[last]), scales[known], masses[known])
    return float((np.trapezoid(masses[last:], dx=math.log(_STEP)) + rest) / masses[: last + 1].max())
