"""The cost that every method lowers: the formula, signed for the goal, and infinite where it may not go."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.formula import Formula, Node, run_program
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.trees import build, program_of
from mcstudio.toolkit.vectorised import allocation_free

#: Points closer than this fraction of their size count as the same.
NEGLIGIBLE = 1e-9
#: A point is kept with its cost after it, at this index.
COST = -1


class CostFunction(NamedTuple):
    """What a kernel needs of the objective. Each thread needs its own."""

    code: NDArray[np.int64]
    numbers: Array
    scratch: Array
    low: Array
    high: Array
    #: The size below which each variable counts as zero, unless the cost shows otherwise.
    units: Array


class Objective:
    def __init__(
        self, root: Node, region: Formula | None, box: Box, sign: float = 1, target: float | None = None
    ) -> None:
        self.box, self.sign, self.target = box, sign, target
        root = root if sign > 0 else build("negate", root)
        if region is not None:
            root = build("where", region.root, root, math.inf)
        self.cost, self._program = root, program_of(box.names, root)
        self._units = np.minimum(box.high - box.low, 1)

    def for_kernels(self) -> CostFunction:
        program, box = self._program, self.box
        return CostFunction(program.code, program.numbers, program.scratch(), box.low, box.high, self._units)

    def meets_target(self, best: Array) -> bool:
        return self.target is not None and best[COST] <= self.sign * self.target

    def sizes(self, point: Array) -> Array:
        return np.asarray(np.maximum(np.abs(point), self._units))

    def snapped(self, best: Array) -> Array:
        """A point and its cost, moved onto any bound that it all but touches, if that is no worse."""
        point, low, high = best[:COST], self.box.low, self.box.high
        at_low, at_high = np.abs(point - [low, high]) <= NEGLIGIBLE * self.sizes(point)
        if not (at_low | at_high).any():
            return best
        point = np.where(at_low, low, np.where(at_high, high, point))
        cost = self.costs(point[:, None])[0]
        return np.append(point, cost) if cost <= best[COST] else best

    def beside(self, point: Array, steps: Array) -> Array:
        """The costs one step down each axis, and in a second row one step up."""
        probes = point + np.vstack([-np.diag(steps), np.diag(steps)])
        return self.costs(probes.clip(self.box.low, self.box.high).T).reshape(2, -1)

    def costs(self, points: Array) -> Array:
        costs = self._program.evaluate(points)[0]
        return np.where(np.isnan(costs), np.inf, costs)


@allocation_free
def score(
    code: NDArray[np.int64],
    numbers: Array,
    scratch: Array,
    points: Array,
    count: int,
    costs: Array,
    best: Array,
) -> bool:
    """Fill the one row of `costs`. True if one of the first `count` beat `best`, which it replaces."""
    run_program(code, numbers, points, costs, scratch)
    winner = -1
    for i in range(count):
        if math.isnan(costs[0, i]):
            costs[0, i] = math.inf
        if costs[0, i] < best[COST]:
            winner, best[COST] = i, costs[0, i]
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
