"""The cost that every method lowers: the formula, signed for the goal, and infinite where it may not go."""

import copy
import math
import sys
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.formula import Formula, Node, run_program
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.trees import build, program_of
from mcstudio.toolkit.vectorised import allocation_free
from mcstudio.toolkit.worst_case import CAUTION, Shaken, WorstCase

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
    #: What a plot of the signed cost shows.
    label = "formula"

    def __init__(
        self, root: Node, region: Formula | None, box: Box, sign: float = 1, target: float | None = None
    ) -> None:
        self.box, self.sign, self.target = box, sign, target
        root = root if sign > 0 else build("negate", root)
        if region is not None:
            root = build("where", region.root, root, math.inf)
        self.cost, self._program = root, program_of(box.names, root)
        self._as_computed, self._units = self._program, np.minimum(box.high - box.low, 1)

    @cached_property
    def wary(self) -> "Objective":
        """The same, but each point also pays for its rounding error, so that noise cannot win."""
        wary = copy.copy(self)
        wary._program = WorstCase(self.box.names, self.cost)
        return wary

    @cached_property
    def _shaken(self) -> Shaken:
        return Shaken(self._program)

    def is_noise(self, best: Array, margin: float) -> bool:
        """Whether rounding may have moved a point's cost by more than `margin`."""
        cost, shaken = float(best[COST]), self._shaken.values(best[:COST]).tolist()
        steady = all(each == cost or abs(each - cost) <= margin for each in shaken)
        return not steady and self.rounding_error(best) > margin

    def as_computed(self, best: Array) -> float:
        """The cost of a point, with nothing added for rounding."""
        if self._program is self._as_computed:
            return float(best[COST])
        return float(self._as_computed.evaluate(best[:COST, None])[0, 0])

    def rescored(self, best: Array) -> Array:
        """A point with its cost, kept finite so that a search can start from it."""
        return np.append(best[:COST], min(self.costs(best[:COST, None])[0], sys.float_info.max))

    def rounding_error(self, best: Array) -> float:
        """A bound on that of a point's cost."""
        worst, cost = float(self.wary.costs(best[:COST, None])[0]), self.as_computed(best)
        return 0.0 if worst == cost else (worst - cost) / CAUTION

    def for_kernels(self) -> CostFunction:
        program, box = self._program, self.box
        return CostFunction(program.code, program.numbers, program.scratch(), box.low, box.high, self._units)

    def meets_target(self, best: Array) -> bool:
        if self.target is None:
            return False
        value = self.value(float(best[COST]))
        return value <= self.target if self.sign > 0 else value >= self.target

    def value(self, cost: float) -> float | Decimal:
        """The formula's, at a point with this cost."""
        return self.sign * cost + 0.0

    def gap(self, cost: float, other: float) -> float | Decimal:
        """Between the formula's values."""
        return abs(cost - other)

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
