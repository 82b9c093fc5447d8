"""How close to a singular or infinite bound the points come, and how much of the integral lies closer."""

import math

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio_plugins.estimators.integral.grid import Grid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.placing import BINS

POINTS = 8
#: A formula that fails further than this share of its first bin from the bound is really undefined there.
ROUNDING_ZONE = 1e-6
SLOWEST_DECAY = 1e-3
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
    integrand: Integrand, grid: Grid, stream: Stream
) -> tuple[Grid, tuple[Unreached, ...]]:
    """Floats end a singularity such as 1/(1 - x) at 1e16, so sampling alone would find it integrable."""
    limits, found = grid.limits.copy(), []
    for axis, side in np.argwhere(grid.powers > 0).tolist():
        power, (bound, width) = grid.powers[axis, side], grid.pieces[axis, -side, :2]
        rungs = np.unique((bound + width * 16.0 ** -np.arange(10 * power)).clip(*limits[axis]))
        rungs = rungs if side else rungs[::-1]
        distances = np.abs(rungs - bound)
        masses = _slices(integrand, grid, axis, side, np.repeat(rungs, POINTS), stream) * distances
        usable = int(np.cumprod(np.isfinite(masses)).sum())
        if usable >= 5 and distances[usable - 1] < ROUNDING_ZONE * abs(width):
            limits[axis, side] = rungs[usable - 1]
            found.append(Unreached(axis, float(bound), _beyond(distances[:usable], masses[:usable])))
    return grid.replace(limits=limits), tuple(found)


def slow_tails(integrand: Integrand, grid: Grid, stream: Stream) -> tuple[Unreached, ...]:
    """A tail such as 1/(x log(x)^2) keeps a share of its integral beyond any float."""
    found = []
    for axis, side in np.argwhere((grid.powers < SLOW_TAIL) & (grid.normals[:, 1:] == 0)).tolist():
        base, factor = grid.pieces[axis, -side, :2]
        # Each rung is spread a little, lest it fall on a zero of an oscillating tail.
        offsets = factor * np.outer(_DEPTHS ** grid.powers[axis, side], np.linspace(1, 1.1, POINTS))
        distances = np.abs(offsets[:, 0])
        masses = _slices(integrand, grid, axis, side, base + offsets.ravel(), stream) * distances
        if np.isfinite(masses).all() and masses[-1] > SLOW_SHARE * masses[0]:
            passed = float(np.trapezoid(masses, np.log(distances)))
            mass = passed + _beyond(1 / distances, masses)
            found.append(Unreached(axis, float(integrand.bounds[axis, side]), mass))
    return tuple(found)


def _slices(integrand: Integrand, grid: Grid, axis: int, side: int, places: Array, stream: Stream) -> Array:
    """The integral over the other axes near one end of `axis`, for each `POINTS` of `places` in turn."""
    cube = integrand.probe(grid, stream, POINTS).cube
    cube[axis] = abs(side - 1 / BINS)
    jacobians = grid.place(cube) / abs(BINS * grid.pieces[axis, -side, 1] * grid.powers[axis, side])
    points = np.tile(cube, len(places) // POINTS)
    points[axis] = places
    with np.errstate(all="ignore"):
        return np.asarray(np.abs(integrand.values(points)).reshape(-1, POINTS) @ jacobians / POINTS)


def _beyond(distances: Array, masses: Array) -> float:
    """Extrapolate the mass per unit of log distance, from rungs that rounding has not yet spoiled."""
    far, near = masses[-5], masses[-3]
    if not (far and near):
        return 0.0
    decay = math.log(far / near) / math.log(distances[-5] / distances[-3])
    return (
        float(near * (distances[-1] / distances[-3]) ** decay / decay) if decay > SLOWEST_DECAY else math.inf
    )
