"""The cost that every method lowers: the formula, signed for the goal, and infinite where it may not go."""

import math
from typing import Any

import numpy as np

from mcstudio.api import Array, kernel
from mcstudio.formula import Formula, Program, run_program
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.trees import build

#: Points closer than this fraction of their size count as the same.
NEGLIGIBLE = 1e-9


class Objective:
    def __init__(self, formula: Formula, region: Formula | None, sign: float, box: Box) -> None:
        self.box = box
        root = formula.root if sign > 0 else build("negate", formula.root)
        if region is not None:
            root = build("where", region.root, root, math.inf)
        self._program = Program([Formula.of(formula.text, root)], box.names)
        #: Rows: the lower bounds, the upper bounds, and the size below which a variable counts as zero.
        self.limits = np.array([box.low, box.high, np.minimum(box.high - box.low, 1)])

    def machine(self) -> Any:
        """What `score` needs to run the formula, for one thread."""
        return self._program.code, self._program.numbers, self._program.scratch()

    def sizes(self, point: Array) -> Array:
        sizes: Array = np.maximum(np.abs(point), self.limits[2])
        return sizes

    def snapped(self, best: Array) -> Array:
        """A point and its cost, moved onto any bound that it all but touches, if that is no worse."""
        point, bounds = best[:-1], self.limits[:2]
        touching = np.abs(point - bounds) <= NEGLIGIBLE * self.sizes(point)
        if not touching.any():
            return best
        point = np.where(touching[0], bounds[0], np.where(touching[1], bounds[1], point))
        cost = self.costs(point[:, None])[0]
        return np.append(point, cost) if cost <= best[-1] else best

    def costs(self, points: Array) -> Array:
        costs = self._program.evaluate(points)[0]
        return np.where(np.isnan(costs), np.inf, costs)


@kernel
def score(machine: Any, points: Array, count: int, costs: Array, best: Array) -> bool:
    """Fill the one row of `costs`. True if one of the first `count` beat `best`: a point, then its cost."""
    run_program(machine[0], machine[1], points, costs, machine[2])
    winner = -1
    for i in range(count):
        if math.isnan(costs[0, i]):
            costs[0, i] = math.inf
        if costs[0, i] < best[-1]:
            winner, best[-1] = i, costs[0, i]
    if winner >= 0:
        for j in range(len(points)):
            best[j] = points[j, winner]
    return winner >= 0


@kernel(inline="always")
def inside(moved: float, here: float, low: float, high: float, uniform: float) -> float:
    """A move past a bound stops halfway to it, or now and then on it, where an optimum may lie."""
    if low <= moved <= high:
        return moved
    bound = low if moved < low else high
    return bound if uniform < 0.1 else (here + bound) / 2


@kernel(inline="always")
def heavy_tailed(uniform: float) -> float:
    """Close to a Cauchy variate, without the cost of a tangent."""
    centred = 2 * uniform - 1
    return 1.4 * centred / (1.0001 - centred * centred)
