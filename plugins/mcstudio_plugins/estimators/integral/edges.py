"""Where the integral diverges, and how much of it lies closer to a pole or infinity than points can come."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.api import Answer, Array, Record
from mcstudio.toolkit.bounds.funnels import poles_and_funnels
from mcstudio.toolkit.bounds.poles import Singularity, SingularitySearch
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.bounds.sections import curved_tails
from mcstudio.toolkit.domains import FAR
from mcstudio.toolkit.growth import SLOWEST_DECAY, along_rays
from mcstudio.toolkit.precise import precise_values
from mcstudio.toolkit.sound_range import VANISHED, followed_outwards
from mcstudio_plugins.estimators.integral.grid import MOST_TAIL
from mcstudio_plugins.estimators.integral.integrand import Integrand, Probe
from mcstudio_plugins.estimators.integral.placing import BINS

#: About as near to a pole at 0 as a grid's points surely come; and how many times its last knot they reach.
NEAREST, REACH = 1e-150, 2.0 ** (12 * MOST_TAIL)
#: Why an integral may yet have a value, though its size has no finite integral that could be found.
OSCILLATES, BORDERLINE = "oscillates", "borderline"
#: As a share of an end at infinity: where the last tenth of the decades before it begins.
_LAST_TENTH = FAR**-0.1


class Unreached(Record, stored_as="integral.unreached"):
    """The share of the integral between a place and the nearest point ever sampled; inf if it diverges."""

    place: str
    is_infinite: bool
    share: float
    #: Near a pole, the chance of a value above v falls as v to minus this power.
    #: It is inf if the variance is finite there, and 0 if the place is no pole.
    index: float = 0.0
    #: One of the reasons above, if divergence is not certain.
    doubt: str = ""


class Divergence(NamedTuple):
    answer: Answer
    warning: str


def divergence(parts: Sequence[Unreached]) -> Divergence | None:
    """In words, from the part that is most certain; None if every part is finite."""
    part = min((each for each in parts if math.isinf(each.share)), key=lambda each: each.doubt, default=None)
    if part is None:
        return None
    if not part.doubt:
        answer = Answer(
            "The integral diverges", f"It has no finite value, because of its part at {part.place}."
        )
        return Divergence(answer, f"The integral diverges at {part.place}. No interval can be given.")
    if part.doubt == OSCILLATES:
        verdict = "The integral does not converge absolutely"
        grounds = (
            f"The integral of the absolute value diverges at {part.place}, where the sign keeps changing. "
            "Any value comes from cancellation, which sampling cannot find. Integrate by parts until the "
            "absolute value has an integral, or damp the integrand and let the damping go to 0."
        )
    else:
        verdict = "The integral may diverge"
        grounds = (
            f"Towards {part.place}, each decade that floats reach adds almost as much as the last. "
            "Integrate over the logarithm of the distance to find out."
        )
    return Divergence(Answer(verdict, grounds, trusted=False), f"{verdict}. {grounds}")


def cut_off(integrand: Integrand) -> Iterator[Unreached]:
    """What lies beyond the ends that were pulled in."""
    box = integrand.given
    for axis, side, _, share in integrand.cuts:
        point = box.ordinary
        point[axis] = box.bounds[axis, side]
        if 1 < share < math.inf:
            # An oscillation can hide a divergence over the few decades that gave the share.
            path = _path_to(integrand, point, [axis])
            distances = np.abs(path[axis] - (box.anchor if np.isinf(point[axis]) else point)[axis])
            masses = np.abs(precise_values(integrand.names, integrand.form.value, path)) * distances
            _, earlier, _, later = np.fmax.reduce(masses.reshape(4, -1), axis=1)
            depth = abs(math.log(distances[-1] / distances[0])) / 2
            share = math.inf if later > earlier * math.exp(SLOWEST_DECAY * depth) else share
        yield _at(integrand, point, [axis], share)


def unreached(integrand: Integrand, points: Array) -> Iterator[Unreached]:
    """Poles and tails are sought from the `points`, which must be inside the region to lead to any."""
    box = integrand.box
    search = SingularitySearch(box.names, integrand.form.log, box.low, box.high)
    tails = [each for each in search.tails(points) if not integrand.finite[each.axes].any()]
    tails = [followed_outwards(each, integrand.form, box.names) for each in tails]
    for each, share, path in curved_tails(box, integrand.form.log, tails):
        if share > np.finfo(float).eps:
            yield _at(integrand, each.point, each.axes.tolist(), share, path)
    for each in poles_and_funnels(box, integrand.form.log, points)[0] + tails:
        if share := math.inf if each.diverges() else _share_beyond(integrand, each):
            found = _at(integrand, each.point, each.axes.tolist(), share)
            if math.isinf(share) and not each.diverges():
                found = found.replace(doubt=BORDERLINE)
            if not found.is_infinite:
                found = found.replace(index=each.dimension / each.power if each.diverges(2) else math.inf)
            yield found


def at_the_ends(integrand: Integrand, probe: Probe) -> Iterator[Unreached]:
    """Points that carry weight out to the stand-in for infinity show a tail that bounds could not follow."""
    box, masses = integrand.box, np.abs(probe.weights)
    for side, axis in np.argwhere([box.open_below, box.open_above]).tolist():
        low, high = ends = np.array([box.low, box.high])
        end = ends[side, axis]
        if not (outer := masses[probe.points[axis] / end > _LAST_TENTH].sum()) or abs(end) > FAR:
            continue
        ends[1 - side, axis] = end / 10
        bounds = FormulaRanges.of_trees(box.names, integrand.form.log).over(low[:, None], high[:, None])
        if bounds[1][0, 0] > VANISHED:
            # This is 1 for a tail like 1/x. Up to a half, it is more than a power law leaves beyond the end.
            share = float(10 * outer / masses.sum())
            found = Unreached(f"{box.names[axis]} = {end * math.inf:g}", True, share)
            yield found if share < 0.5 else found.replace(share=math.inf, doubt=BORDERLINE)


def _at(
    integrand: Integrand, point: Array, axes: list[int], share: float, path: Array | None = None
) -> Unreached:
    place = ", ".join(f"{integrand.names[axis]} = {point[axis]:g}" for axis in axes[:4])
    found = Unreached(place, bool(np.isinf(point[axes]).any()), share)
    if math.isinf(share):
        path = _path_to(integrand, point, axes) if path is None else path
        values = precise_values(integrand.names, integrand.form.value, path[:, path.shape[1] // 4 :])
        if np.count_nonzero(np.diff(values[np.abs(values) > 0] > 0)) > 2:
            return found.replace(doubt=OSCILLATES)
    return found


def _path_to(integrand: Integrand, point: Array, axes: list[int]) -> Array:
    """From one side, since a pole such as that of 1/x changes sign without oscillating."""
    box, ray = integrand.given, np.zeros(len(point))
    ray[axes] = np.linspace(1, 1.5, len(axes))
    if (far := np.isinf(point)).any():
        return np.where(far, box.anchor, point)[:, None] + np.outer(
            ray * np.sign(point), np.logspace(0, 70, 48)
        )
    ray *= np.where(point - box.low < box.high - point, 1, -1)
    width, nearest = min((box.high - box.low)[axes].min() / 4, 1), np.spacing(np.abs(point[axes]).max())
    return np.asarray(point[:, None] + np.outer(ray, np.geomspace(width, max(nearest, 1e-70 * width), 48)))


@np.errstate(all="ignore")
def _share_beyond(integrand: Integrand, found: Singularity) -> float:
    """Measured along one line through the place, and from there on by its power law; inf if it has none."""
    (point, axes, power, _), box = found, integrand.box
    is_tail = np.isinf(point).any()
    decay = -power - found.dimension if is_tail else found.dimension - power
    if is_tail and 2 * decay * MOST_TAIL > 1:  # An end bin follows it with a finite variance.
        return 0.0
    ray = np.zeros(len(point))
    ray[axes] = np.where(point - box.low < box.high - point, 1, -1)[axes] * np.linspace(1, 1.5, len(axes))
    width = float((box.high - box.low)[axes].max())
    origin = np.where(np.isinf(point), box.anchor, point)
    nearest = max(float(np.spacing(np.abs(origin[axes])).max()), NEAREST * min(width, 1), 1e-300)
    # Each distance stands for one unit of their logarithm.
    distances = np.exp(np.arange(math.log(min(16 * nearest, width / 16)), math.log(width / 4)))

    def logs(x: Array) -> Array:
        return np.where(box.holds(x), integrand.log_sizes(x), -np.inf)

    sides = along_rays(logs, origin, np.outer(ray, [1, -1]), distances)
    sizes = np.logaddexp(*np.where(sides < np.inf, sides, -np.inf)) + found.dimension * np.log(distances)
    if _is_borderline(np.log(distances) * (1 if is_tail else -1), sizes):
        return math.inf
    masses = np.exp(sizes - sizes.max())
    if is_tail:
        past = masses[::-1].cumsum()[::-1] + masses[-1] / decay
        last_knot = distances[past > past[0] / BINS].max(initial=0)
        return float(np.nan_to_num(np.interp(REACH * last_knot, distances, past) / past[0]))
    sound = int((masses > 0).argmax())
    return float(np.nan_to_num(masses[sound] * (nearest / distances[sound]) ** decay / decay / masses.sum()))


def _is_borderline(depths: Array, log_masses: Array) -> bool:
    """Whether the mass in a decade falls about as 1/depth, as for 1/(x*log(x)). Depth is log(distance)."""
    order, marks = depths.argsort(), depths.max(initial=0) * np.array([0.25, 0.5, 1])
    if not marks[0] > 1:
        return False
    first, second = -np.diff(np.interp(marks, depths[order], log_masses[order])) / math.log(2)
    # Under a power law the second is twice the first. Under 1/depth both are 1.
    return bool(0 < second < 1.5 * min(first, 1) and first < math.inf)
