"""How fast a function grows or decays towards a point or infinity, judged from a few probes.

Every estimator's test for a pole or a heavy tail comes down to this. It is evidence, not proof.
"""

import math
from collections.abc import Callable

import numpy as np

from mcstudio.api import Array

#: A power above this cannot be told from 0, at which an integral diverges.
SLOWEST_DECAY = -1e-3


def along_rays(
    function: Callable[[Array], Array], origins: Array, directions: Array, distances: Array
) -> Array:
    """The function's values, with a row for each ray and a column for each distance along it.

    `directions` has a column for each ray. `origins` has too, or is the one point that they all leave.
    """
    points = origins.reshape(len(origins), -1, 1) + directions[:, :, None] * distances
    return function(points.reshape(len(points), -1)).reshape(-1, len(distances))


@np.errstate(invalid="ignore")
def growth_power(scales: Array, log_sizes: Array, steadiness: float | None = None) -> Array:
    """The power p at which sizes grow as scale^p along the last axis: the least between any two neighbours.

    `scales` rise towards the limit: they are distances towards infinity, and their reciprocals towards
    a point. A power law keeps its slope, whereas a narrow peak or a lognormal tail flattens. So with
    `steadiness`, the power is 0 unless the last slope is more than that share of the one before.
    """
    slopes = np.diff(log_sizes) / np.diff(np.log(scales))
    if steadiness is None:
        return np.where(log_sizes[..., -1] == -np.inf, -np.inf, slopes.min(axis=-1))
    steady = np.isfinite(slopes).all(axis=-1) & (slopes[..., -1] > steadiness * slopes[..., -2])
    return np.where(steady, slopes.min(axis=-1), 0)


def integral_beyond(limit: float, scales: Array, masses: Array) -> float:
    """The integral past the scale `limit`, if `masses` go on as a power law; infinite if it diverges.

    `masses` are the integral for each unit of log(scale), at `scales`.
    """
    if not masses.all():
        return 0.0
    power = float(growth_power(scales, np.log(masses)))
    return float(masses[-1] * (limit / scales[-1]) ** power / -power) if power < SLOWEST_DECAY else math.inf
