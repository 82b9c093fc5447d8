"""Restarted searches: as one ends the next begins, until enough of them agree on the best value."""

import math
from typing import NamedTuple, Self

import numpy as np

from mcstudio.api import Array, Batch, Tally
from mcstudio_plugins.estimators.optimise.limit import Limit
from mcstudio_plugins.estimators.optimise.objective import COST, NEGLIGIBLE, Objective
from mcstudio_plugins.estimators.optimise.search import SearchMethod, SearchState

#: The searches that must find the best value before a run without a stop rule ends.
CONFIRMATIONS = 3
KEPT_RESULTS = 20
#: The points that are kept for plotting: from the whole run, and from its latest batch.
KEPT_POINTS, LATEST_POINTS = 1500, 200


class SearchResults(NamedTuple):
    """Where searches ended, one to a column, and the evaluations that each took."""

    points: Array
    costs: Array
    evaluations: Array

    @classmethod
    def of(cls, table: Array) -> Self:
        return cls(table[:-2], *table[-2:])


class SearchTally(Tally, stored_as="optimise.tally"):
    """Points are columns that end with their cost."""

    best: Array
    evaluations: int
    #: For each of the searches that run side by side, its state, or the number of its next restart.
    lanes: tuple[SearchState | int, ...]
    #: The best of the searches that have ended, as the rows of `SearchResults`.
    results: Array
    ended: int
    #: The most that a search has gained on its typical first point, which scales "the same value".
    depth: float
    tried: Array
    latest: Array
    #: A point that won by its rounding error. Once there is one, every cost is a wary one.
    noise: Array | None = None
    #: From then on, a bound on the rounding error at the best point.
    error: float = 0.0

    def merge(self, later: Self) -> Self:
        if (self.noise is None) != (later.noise is None):  # Costs of the two kinds cannot be compared.
            first, second = (
                each.lanes if each.noise is not None else each.restarts for each in (self, later)
            )
            return (later if self.noise is None else self).replace(
                evaluations=self.evaluations + later.evaluations, lanes=first + second
            )
        winner = later if later.best[COST] <= self.best[COST] else self
        results = self.results
        if later.ended:
            results = np.hstack([results, later.results])
            results = results[:, np.argsort(SearchResults.of(results).costs, kind="stable")[:KEPT_RESULTS]]
        return type(self)(
            winner.best,
            self.evaluations + later.evaluations,
            self.lanes + later.lanes,
            results,
            self.ended + later.ended,
            max(self.depth, later.depth),
            self.tried if self.tried.shape[1] >= KEPT_POINTS else np.hstack([self.tried, later.tried]),
            later.latest,
            self.noise,
            winner.error,
        )

    @property
    def restarts(self) -> tuple[int, ...]:
        """Lanes that give up their searches."""
        return tuple(each if isinstance(each, int) else each.restart for each in self.lanes)

    def judged_by(self, objective: Objective) -> Objective:
        return objective if self.noise is None else objective.wary

    def without(self, noise: Array, objective: Objective) -> Self:
        """What is left of the searches once the point `noise` has shown that they must be wary."""
        best = objective.wary.rescored(self.best)
        return self.replace(
            best=best,
            lanes=self.restarts,
            results=self.results[:, :0],
            ended=0,
            depth=0.0,
            noise=noise,
            error=objective.wary.rounding_error(best),
        )

    def margin(self, method: SearchMethod | None) -> float:
        """How near to the best cost another must be to count as the same."""
        best, precision = float(self.best[COST]), method.precision if method else 0.0
        margin = max(precision * (1e-3 * abs(best) + min(self.depth, 1.0)), 2 * self.error)
        return margin if best > -math.inf and margin < math.inf else 0.0

    def reaches(self, limit: Limit, method: SearchMethod | None) -> bool:
        """Whether the best cost is proven to be the least."""
        return self.noise is None and bool(-math.inf < self.best[COST] - self.margin(method) <= limit.cost)

    def agreeing(self, objective: Objective, method: SearchMethod | None) -> int:
        """How many of the kept results have the best value or, at a cusp, at least the best place."""
        if method is None or not self.ended:
            return 0
        point, results = self.best[:COST], SearchResults.of(self.results)
        near = (np.abs(results.points.T - point) <= NEGLIGIBLE * objective.sizes(point)).all(axis=1)
        return int((near | (results.costs <= self.best[COST] + self.margin(method))).sum())


def continue_searching(
    objective: Objective, method: SearchMethod, known: Array, limit: Limit, so_far: SearchTally, batch: Batch
) -> SearchTally:
    """Carry one of the round's searches on for a batch. `known` is any point that has a value."""
    current = so_far.lanes[1 if batch.start else 0]
    best, left, depth, results, tried = known, batch.size, 0.0, [], []
    rival = float(SearchResults.of(so_far.results).costs.min(initial=math.inf)), so_far.margin(method)
    while left:
        if isinstance(current, int):
            # Searches from anywhere would miss a needle again, so every other one begins there.
            start = (
                (limit.needle, limit.widths) if limit.needle is not None and current % 2 else (known, None)
            )
            search = method.begin(objective, current, start[0], left, batch.stream, start[1])
            left -= search.evaluations
            tried.append(np.vstack([search.points, search.costs]))
        else:
            search = current
        moved, ended = method.advance(objective, search, rival, left, batch.stream)
        left -= moved.evaluations - search.evaluations
        best = moved.best if moved.best[COST] <= best[COST] else best
        _, first_median = moved.opening
        depth = max(depth, first_median - float(moved.best[COST]))
        current = moved.restart + 1 if ended else moved
        # A search that never left a plateau confirms nothing.
        if ended and moved.best[COST] < first_median:
            results.append([*moved.best, moved.evaluations])
    latest = np.vstack([moved.points, moved.costs])[:, :LATEST_POINTS]
    table, shown = np.array(results).reshape(-1, len(best) + 1).T, np.hstack([*tried[:1], latest])
    return SearchTally(best, batch.size, (current,), table, len(results), depth, shown, latest)


def random_search(objective: Objective, so_far: SearchTally, batch: Batch) -> SearchTally:
    """The limit of restarting: every point is new."""
    points = objective.box.scatter(batch.stream, batch.size)
    costs = objective.costs(points)
    best = np.append(points[:, costs.argmin()], costs.min())
    latest = np.vstack([points[:, :LATEST_POINTS], costs[:LATEST_POINTS]])
    first = np.sort(latest[COST, np.isfinite(latest[COST])])
    depth = float(first[len(first) // 2] - first[0]) if len(first) else 0.0
    return SearchTally(best, batch.size, (0,), so_far.results, 0, depth, latest, latest)
