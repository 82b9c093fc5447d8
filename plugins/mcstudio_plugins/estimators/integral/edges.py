"""How close to a singular or infinite bound the points come, and how much of the integral lies closer."""

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio.toolkit.growth import SLOWEST_DECAY, along_rays, growth_power, integral_beyond
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.placing import BINS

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
    """The integral between a bound and the nearest point that is ever sampled; inf if it diverges."""

    axis: int
    bound: float
    mass: float


def keep_off_singular_bounds(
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
            found.append(Unreached(axis, float(bound), mass))
    return grid.replace(limits=limits), tuple(found)


@np.errstate(all="ignore")
def divergent_corner(integrand: Integrand, grid: VegasGrid) -> tuple[Unreached, ...]:
    """1/(x^2 + y^2) diverges only as its variables approach the bounds that they crowd against together."""
    middles, ranges = grid.knots[:, BINS // 2], np.diff(integrand.bounds)[:, 0]
    upper = integrand.bounds[:, 1] - middles < middles - integrand.bounds[:, 0]
    bounds, firsts = np.where(upper, grid.knots[:, [-1, -2]].T, grid.knots[:, :2].T)
    if (axes := np.abs(middles - bounds) < ranges / BINS).sum() < 2:
        return ()
    corner, closeness = np.where(axes, bounds, middles), np.array([1e-2, 1e-4, 1e-6])
    direction = np.where(axes, firsts - bounds, 0)[:, None]
    sizes = np.abs(along_rays(integrand.values, corner, direction, closeness))
    diverges = growth_power(1 / closeness, np.log(sizes), steadiness=0.5) - axes.sum() > SLOWEST_DECAY
    return (Unreached(int(axes.argmax()), float(corner[axes.argmax()]), np.inf),) if diverges.all() else ()


def slow_tails(integrand: Integrand, grid: VegasGrid, stream: Stream) -> tuple[Unreached, ...]:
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
            found.append(Unreached(axis, float(integrand.bounds[axis, side]), mass))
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
