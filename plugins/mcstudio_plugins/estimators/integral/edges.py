"""How close to a singular bound the formula can be evaluated, and how much of the integral lies closer."""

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


class Unreached(Record):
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
        cube = integrand.probe(grid, stream, POINTS).cube
        cube[axis] = abs(side - 1 / BINS)
        jacobians = grid.place(cube) / (BINS * abs(width) * power)
        rungs = np.unique((bound + width * 16.0 ** -np.arange(10 * power)).clip(*limits[axis]))
        rungs = rungs if side else rungs[::-1]
        points = np.tile(cube, len(rungs))
        points[axis] = np.repeat(rungs, POINTS)
        distances = np.abs(rungs - bound)
        with np.errstate(all="ignore"):
            masses = np.abs(integrand.values(points)).reshape(-1, POINTS) @ jacobians / POINTS * distances
        usable = int(np.cumprod(np.isfinite(masses)).sum())
        if usable >= 5 and distances[usable - 1] < ROUNDING_ZONE * abs(width):
            limits[axis, side] = rungs[usable - 1]
            found.append(Unreached(axis, float(bound), _beyond(distances[:usable], masses[:usable])))
    return grid.replace(limits=limits), tuple(found)


def _beyond(distances: Array, masses: Array) -> float:
    """Extrapolate the mass per unit of log distance, from rungs that rounding has not yet spoiled."""
    far, near = masses[-5], masses[-3]
    if not (far and near):
        return 0.0
    decay = math.log(far / near) / math.log(distances[-5] / distances[-3])
    return (
        float(near * (distances[-1] / distances[-3]) ** decay / decay) if decay > SLOWEST_DECAY else math.inf
    )
