"""Where the integral diverges, and how much of it lies closer to a pole or infinity than points can come."""

import math
from collections.abc import Iterator

import numpy as np

from mcstudio.api import Array, Record
from mcstudio.toolkit.bounds.poles import Singularity, SingularitySearch
from mcstudio.toolkit.growth import along_rays
from mcstudio.toolkit.sound_range import followed_outwards
from mcstudio_plugins.estimators.integral.grid import MOST_TAIL
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.placing import BINS

#: About as near to a pole at 0 as a grid's points surely come; and how many times its last knot they reach.
NEAREST, REACH = 1e-150, 2.0 ** (12 * MOST_TAIL)


class Unreached(Record, stored_as="integral.unreached"):
    """The share of the integral between a place and the nearest point ever sampled; inf if it diverges."""

    place: str
    is_infinite: bool
    share: float
    #: Near a pole, the chance of a value above v falls as v to minus this power.
    #: It is inf if the variance is finite there, and 0 if the place is no pole.
    index: float = 0.0


def cut_off(integrand: Integrand) -> Iterator[Unreached]:
    """What lies beyond the ends that were pulled in."""
    for axis, side, _, share in integrand.cuts:
        yield _at(integrand, integrand.given.bounds[:, side], [axis], share)


def unreached(integrand: Integrand, points: Array) -> Iterator[Unreached]:
    """Poles and tails are sought from the `points`, which must be inside the region to lead to any."""
    box = integrand.box
    search = SingularitySearch(box.names, integrand.form.log, box.low, box.high)
    tails = [each for each in search.tails(points) if not integrand.finite[each.axes].any()]
    for each in search.poles(points) + [followed_outwards(each, integrand.form, box.names) for each in tails]:
        if share := math.inf if each.diverges() else _share_beyond(integrand, each):
            found = _at(integrand, each.point, each.axes.tolist(), share)
            if not found.is_infinite:
                found = found.replace(index=len(each.axes) / each.power if each.diverges(2) else math.inf)
            yield found


def _at(integrand: Integrand, point: Array, axes: list[int], share: float) -> Unreached:
    place = ", ".join(f"{integrand.names[axis]} = {point[axis]:g}" for axis in axes[:4])
    return Unreached(place, bool(np.isinf(point[axes]).any()), share)


@np.errstate(all="ignore")
def _share_beyond(integrand: Integrand, found: Singularity) -> float:
    """Measured along one line through the place, and from there on by its power law."""
    (point, axes, power), box = found, integrand.box
    is_tail = np.isinf(point).any()
    decay = -power - len(axes) if is_tail else len(axes) - power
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
    sizes = np.logaddexp(*np.where(sides < np.inf, sides, -np.inf)) + len(axes) * np.log(distances)
    masses = np.exp(sizes - sizes.max())
    if is_tail:
        past = masses[::-1].cumsum()[::-1] + masses[-1] / decay
        last_knot = distances[past > past[0] / BINS].max(initial=0)
        return float(np.nan_to_num(np.interp(REACH * last_knot, distances, past) / past[0]))
    sound = int((masses > 0).argmax())
    return float(np.nan_to_num(masses[sound] * (nearest / distances[sound]) ** decay / decay / masses.sum()))
