"""One search: a population that a method moves until it has converged, and is then started afresh."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio_plugins.estimators.optimise.objective import COST, CostFunction, Objective

#: A search's memory: its generation, the generations since it improved, the best cost of the ended
#: searches, how near a cost must be to count as the same, and then the method's own part.
GENERATION, IDLE, RIVAL, MARGIN, OWN = range(5)
RANDOMS_AT_ONCE = 1 << 15


class SearchState(Record, stored_as="optimise.search"):
    #: How many searches came before it. Later ones are larger or slower.
    restart: int
    points: Array
    costs: Array
    memory: Array
    #: The best point, then its cost.
    best: Array
    #: The least and the median finite cost of the first points.
    opening: tuple[float, float]
    evaluations: int


@dataclass(frozen=True)
class SearchMethod:
    #: Takes (function, points, costs, memory, best, randoms), with a row of randoms for each
    #: evaluation. Works in place, and returns how many it used and whether the search has ended.
    move: Callable[[CostFunction, Array, Array, Array, Array, Array], tuple[int, bool]]
    #: From the dimension and the restart.
    population: Callable[[int, int], int]
    #: The method's own part of the memory, from the first points, their costs and the restart.
    memory: Callable[[Array, Array, int], Array]
    #: Uniforms for each evaluation, from the dimension.
    uniforms: Callable[[int], int]
    #: Searches whose results differ by less than this fraction have found the same optimum.
    precision: float

    def begin(
        self,
        objective: Objective,
        restart: int,
        known: Array,
        most: int,
        stream: Stream,
        around: Array | None = None,
    ) -> SearchState:
        """Spend at most `most` evaluations on random points. `known` stands in if none has a value.

        With the widths `around`, the points are `known` and others from one to a hundred widths away.
        """
        box, size = objective.box, self.population(objective.box.dimension, restart)
        if around is None:
            points = box.scatter(stream, size)
        else:
            offsets = (stream.uniform.draw(size * box.dimension).reshape(size, -1) - 0.5) * around
            offsets *= np.append(0, np.geomspace(1, 100, size - 1))[:, None]
            points = (known[:COST] + offsets).clip(box.low, box.high).T.copy()
        costs, count = np.full(points.shape[1], np.inf), min(most, points.shape[1])
        costs[:count] = objective.costs(points[:, :count])
        if costs.min() == np.inf:
            points[:, 0], costs[0] = known[:COST], known[COST]
        ranked = np.sort(costs[costs < np.inf])
        best = np.append(points[:, costs.argmin()], ranked[0])
        memory = np.concatenate([np.zeros(OWN), self.memory(points, ranked, restart)])
        opening = float(ranked[0]), float(ranked[len(ranked) // 2])
        return SearchState(restart, points, costs, memory, best, opening, count)

    def advance(
        self, objective: Objective, search: SearchState, rival: tuple[float, float], most: int, stream: Stream
    ) -> tuple[SearchState, bool]:
        """The search after at most `most` more evaluations, and whether it has ended."""
        points, costs = search.points.copy(), search.costs.copy()
        memory, best = search.memory.copy(), search.best.copy()
        memory[RIVAL], memory[MARGIN] = rival
        function, width = objective.for_kernels(), self.uniforms(len(points))
        at_once = max(RANDOMS_AT_ONCE // width // len(costs), 1) * len(costs)
        spent, ended = 0, False
        while spent < most and not ended:
            stream.raise_if_cancelled()
            randoms = stream.uniform.draw(min(at_once, most - spent) * width).reshape(-1, width)
            used, ended = self.move(function, points, costs, memory, best, randoms)
            spent += used
        best = objective.snapped(best) if ended else best
        evaluations = search.evaluations + spent
        return SearchState(search.restart, points, costs, memory, best, search.opening, evaluations), ended
