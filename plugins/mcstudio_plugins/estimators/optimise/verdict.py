"""What can be said of the best point by looking around it: on a bound, at an edge, or no optimum at all."""

import math

import numpy as np

from mcstudio.api import Array
from mcstudio_plugins.estimators.optimise.objective import NEGLIGIBLE, Objective

#: The distances at which the formula is probed, as fractions of each variable's size.
DISTANCES = np.array([1e-3, 1e-6, 1e-9])
VERY_FAR = 1e30


def judge(objective: Objective, best: Array, converged: bool) -> tuple[list[str], list[str]]:
    """Warnings, each a reason to think that no optimum exists, and notes."""
    box, point, cost = objective.box, best[:-1], float(best[-1])
    sizes = objective.sizes(point)
    moves = np.hstack([np.diag(sizes), -np.diag(sizes)])
    probes = np.hstack([point[:, None] + moves * distance for distance in (*DISTANCES, 1e3)])
    costs = objective.costs(np.clip(probes, box.low[:, None], box.high[:, None])).reshape(4, -1)
    near, far = costs[:3], costs[3].reshape(2, -1)

    escapes = (box.open_above & (far[0] <= cost)) | (box.open_below & (far[1] <= cost))
    escapes = (escapes & converged) | (~box.finite & (np.abs(point) > VERY_FAR))
    if cost == -math.inf or (not escapes.any() and _is_pole(near, cost)):
        return [f"The formula appears unbounded near {box.describe(point)}, so there may be no optimum."], []
    if escapes.any():
        return [
            f"The problem appears unbounded: the formula improves, or stays level, as "
            f"{', '.join(np.array(box.names)[escapes])} goes towards infinity, so there may be no optimum."
        ], []
    notes = [
        f"The best point lies on the {side} bound of {', '.join(np.array(box.names)[on])}: "
        "wider bounds may hold a better one."
        for side, ends in (("lower", box.low), ("upper", box.high))
        if (on := np.abs(point - ends) <= NEGLIGIBLE * sizes).any()
    ]
    if np.isinf(near[1]).any():
        notes.append("The best point lies on the edge of the region, or of where the formula is defined.")
    return [], notes


def _is_pole(near: Array, cost: float) -> bool:
    """Towards a true optimum the gains die away with the distance. Towards a pole they do not."""
    with np.errstate(invalid="ignore", over="ignore"):
        outer, inner, last = near[0] - near[1], near[1] - near[2], near[2] - cost
        steady = (outer > 1e-9 * np.abs(near[0])) & (inner > 0.8 * outer) & (last > 0.3 * outer)
    return bool((steady & np.isfinite(near).all(axis=0)).any())
