"""Where the integral diverges, and how much of it lies closer to a pole or infinity than points can come."""

import math
from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio.toolkit.bounds.poles import Singularity, SingularitySearch
from mcstudio.toolkit.growth import integral_beyond
from mcstudio.toolkit.sound_range import followed_outwards
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.mixture import Mixture
from mcstudio_plugins.estimators.integral.placing import BINS
from mcstudio_plugins.estimators.integral.terms import Candidate

#: The points that stand for the other axes at each place along one.
POINTS = 8
#: A formula that fails further than this share of its first bin from the bound is really undefined there.
ROUNDING_ZONE = 1e-6
#: A tail whose end bin follows a lower power than this may hold mass that no point reaches.
SLOW_TAIL = -1.0
#: A tail is slow if this share of its mass for each decade is left at the last of `_DEPTHS`.
SLOW_SHARE = 1e-6
#: Shares of an end bin: from the least that a run surely meets, to the least that a float can give.
_DEPTHS = 2.0 ** -np.arange(12, 48, 7)


class Unreached(Record, stored_as="integral.unreached"):
    """The integral between a place and the nearest point that is ever sampled; inf if it diverges."""

    place: str
    is_infinite: bool
    mass: float


def singularities(integrand: Integrand, even_points: Array, parts: Sequence[Candidate]) -> list[Singularity]:
    box = integrand.box
    search = SingularitySearch(box.names, integrand.form.log, box.low, box.high)
    # Only a point inside the region can be followed to a pole or along a tail.
    points = np.hstack(
        [
            *(each.sample.points[:, each.sample.masses.argsort()[-1:]] for each in parts[:POINTS]),
            even_points[:, :POINTS],
        ]
    )
    tails = [each for each in search.tails(points) if not integrand.finite[each.axes].any()]
    return search.poles(points) + [followed_outwards(each, integrand.form, box.names) for each in tails]


def limited(
    integrand: Integrand,
    proposal: VegasGrid | Mixture,
    found: Sequence[Singularity],
    log_mass: float,
    stream: Stream,
) -> tuple[VegasGrid | Mixture, tuple[Unreached, ...]]:
    """The proposal, kept off the bounds where rounding spoils the formula; and what it cannot reach."""
    unreached = [
        _at(integrand, each.point, each.axes.tolist(), math.inf) for each in found if each.diverges()
    ][:1]
    for pole in (each for each in found if np.isfinite(each.point).all() and not each.diverges()):
        # A grid's end bin measures this at a bound. Elsewhere, the pole is taken to hold all the mass.
        inner = [
            axis
            for axis in pole.axes
            if integrand.box.low[axis] < pole.point[axis] < integrand.box.high[axis]
        ]
        if closest := max(
            np.spacing(np.abs(pole.point[inner]))
            / np.minimum(np.diff(integrand.bounds)[inner, 0], np.abs(pole.point[inner]) + 1),
            default=0,
        ):
            logs = (
                log_mass + (len(pole.axes) - pole.power) * math.log(closest) - proposal.exponent * math.log(2)
            )
            unreached.append(_at(integrand, pole.point, pole.axes.tolist(), math.exp(min(logs, 700))))
    channels = list(proposal.channels) if isinstance(proposal, Mixture) else [proposal]
    for index, grid in enumerate(channels):
        if isinstance(grid, VegasGrid):
            channels[index], near = _keep_off_singular_bounds(integrand, grid, stream)
            scale = 2.0 ** np.clip(grid.exponent - proposal.exponent, -1000, 1000)
            # Whether it diverges is not judged from a grid's few knots.
            own = (*near, *_slow_tails(integrand, grid, stream))
            unreached += [each.replace(mass=each.mass * scale) for each in own if each.mass < math.inf]
    if isinstance(proposal, Mixture):
        return proposal.replace(channels=tuple(channels)), tuple(unreached)
    assert isinstance(channels[0], VegasGrid)
    return channels[0], tuple(unreached)


def _at(integrand: Integrand, point: Array, axes: list[int], mass: float) -> Unreached:
    place = ", ".join(f"{integrand.names[axis]} = {point[axis]:g}" for axis in axes[:4])
    return Unreached(place, bool(np.isinf(point[axes]).any()), mass)


def _keep_off_singular_bounds(
    integrand: Integrand, grid: VegasGrid, stream: Stream
) -> tuple[VegasGrid, tuple[Unreached, ...]]:
    """Floats end a singularity such as 1/(1 - x) at 1e16, so sampling alone would find it integrable."""
    limits, found = grid.limits.copy(), []
    for axis, side in np.argwhere(grid.powers > 0).tolist():
        power, bound, width = grid.laws[axis, side]
        places = np.unique((bound + width * 16.0 ** -np.arange(10 * power)).clip(*limits[axis]))
        places = places if side else places[::-1]
        distances = np.abs(places - bound)
        masses = _slices(integrand, grid, axis, side, np.repeat(places, POINTS), stream) * distances
        usable = int(np.cumprod(np.isfinite(masses)).sum())
        if usable >= 5 and distances[usable - 1] < ROUNDING_ZONE * abs(width):
            limits[axis, side] = places[usable - 1]
            mass = _beyond(distances[0] / distances[:usable], masses[:usable])
            found.append(_at(integrand, grid.knots[:, -side], [axis], mass))
    return grid.replace(limits=limits), tuple(found)


def _slow_tails(integrand: Integrand, grid: VegasGrid, stream: Stream) -> tuple[Unreached, ...]:
    """A tail such as 1/(x log(x)^2) keeps a share of its integral beyond any float."""
    found = []
    for axis, side in np.argwhere((grid.powers < SLOW_TAIL) & (grid.normals[:, 1:] == 0)).tolist():
        power, base, factor = grid.laws[axis, side]
        # Each place is spread a little, lest it fall on a zero of an oscillating tail.
        offsets = factor * np.outer(_DEPTHS**power, np.linspace(1, 1.1, POINTS))
        distances = np.abs(offsets[:, 0])
        masses = _slices(integrand, grid, axis, side, base + offsets.ravel(), stream) * distances
        if np.isfinite(masses).all() and masses[-1] > SLOW_SHARE * masses[0]:
            passed = float(np.trapezoid(masses, np.log(distances)))
            mass = passed + _beyond(distances, masses)
            found.append(_at(integrand, grid.knots[:, -side], [axis], mass))
    return tuple(found)


def _slices(
    integrand: Integrand, grid: VegasGrid, axis: int, side: int, places: Array, stream: Stream
) -> Array:
    """The integral over the other axes near one end of `axis`, for each `POINTS` of `places` in turn."""
    cube = integrand.probe(grid, stream, POINTS).cube
    cube[axis] = abs(side - 1 / BINS)
    power, _, factor = grid.laws[axis, side]
    jacobians = grid.place(cube) / abs(BINS * factor * power)
    points = np.tile(cube, len(places) // POINTS)
    points[axis] = places
    with np.errstate(all="ignore"):
        return np.asarray(np.abs(integrand.values(points)).reshape(-1, POINTS) @ jacobians / POINTS)


def _beyond(scales: Array, masses: Array) -> float:
    """The integral past the last place, extrapolated from earlier ones that rounding has not yet spoiled."""
    return integral_beyond(scales[-1], scales[[-5, -3]], masses[[-5, -3]])
