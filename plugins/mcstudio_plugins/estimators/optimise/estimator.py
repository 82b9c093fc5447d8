"""Searches in rounds. Each batch carries one lane of searches on, and starts a new one when it converges."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np

from mcstudio import api
from mcstudio.api import Array, Batch, Estimate, Findings, History, InputError, Plot, RunError, parameter
from mcstudio.formula import BoundsField, ConditionField, FormulaField, Program
from mcstudio.toolkit.domains import Box
from mcstudio_plugins.estimators.optimise import plots, verdict
from mcstudio_plugins.estimators.optimise.annealing import ANNEALING
from mcstudio_plugins.estimators.optimise.evolution import EVOLUTION
from mcstudio_plugins.estimators.optimise.objective import NEGLIGIBLE, Objective
from mcstudio_plugins.estimators.optimise.region import approach
from mcstudio_plugins.estimators.optimise.search import Search

MOST_VARIABLES = 200
#: Random points tried before giving up on finding one with a value, times the dimension.
MOST_TRIES = 1 << 24
TRIES_BEFORE_APPROACH = 1 << 14
#: The searches that must find the best value before a run without a stop rule ends.
CONFIRMATIONS = 3
KEPT_RESULTS = 20
KEPT_POINTS = 1500


class OptimiseParameters(api.Parameters):
    formula: FormulaField = parameter(help="The function to make least or greatest.")
    bounds: BoundsField = parameter(help="The range of each variable. An end may be -inf or inf.")
    region: ConditionField | None = parameter(None, help="A condition that the point must meet.")
    goal: Literal["min", "max"] = parameter("min", help="Whether to seek the least or the greatest value.")
    method: Literal["evolution", "annealing", "random"] = parameter(
        "evolution",
        help="evolution: adaptive differential evolution, the strongest. annealing: simulated annealing. "
        "random: pure random search.",
    )
    target: float | None = parameter(None, help="End the run once a value at least this good is found.")


class Found(api.Tally, stored_as="optimise.tally"):
    """Points are columns that end with their cost."""

    best: Array
    evaluations: int
    #: Each lane's search, or the number of its next restart.
    lanes: tuple[Search | int, ...]
    #: The best of the searches that have ended: a point, its cost and the evaluations that it took.
    results: Array
    ended: int
    #: The most that a search has gained on its typical first point, which scales "the same value".
    depth: float
    tried: Array
    latest: Array

    def merge(self, later: Self) -> Self:
        results = np.hstack([self.results, later.results]) if later.ended else self.results
        full = self.tried.shape[1] >= KEPT_POINTS
        return type(self)(
            later.best if later.best[-1] <= self.best[-1] else self.best,
            self.evaluations + later.evaluations,
            self.lanes + later.lanes,
            results[:, np.argsort(results[-2], kind="stable")[:KEPT_RESULTS]] if later.ended else results,
            self.ended + later.ended,
            max(self.depth, later.depth),
            self.tried if full else np.hstack([self.tried, later.tried]),
            later.latest,
        )


class State(api.Record, stored_as="optimise.state"):
    #: A point that has a value, for a search whose own first points have none.
    known: Array
    found: Found


class Optimise(api.Estimator[OptimiseParameters, State, Found]):
    name = "optimise"
    state_version = 1
    title = "Optimisation"
    description = "Seeks the least or greatest value of a formula within bounds and a region."
    sample_noun = "evaluations"
    example: ClassVar[Mapping[str, Any]] = {
        "formula": "20 + x^2 + y^2 - 10*cos(2*pi*x) - 10*cos(2*pi*y)",
        "bounds": {"x": [-5.12, 5.12], "y": [-5.12, 5.12]},
    }
    Parameters = OptimiseParameters

    def __init__(self, parameters: OptimiseParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        formula, region = parameters.formula, parameters.region
        used = (*formula.variables, *(region.variables if region else ()))
        self._box = Box(parameters.bounds, used, MOST_VARIABLES)
        if "optimum" in self._box.names:
            raise InputError("A variable cannot be called 'optimum', which names the result.", "bounds")
        self._sign = 1.0 if parameters.goal == "min" else -1.0
        self._objective = Objective(formula, region, self._sign, self._box)
        self._method = {"evolution": EVOLUTION, "annealing": ANNEALING}.get(parameters.method)
        self._budget = 400_000 * self._box.dimension if self._method else 1_000_000

    def default_stop(self) -> api.Stop:
        return api.Stop()

    def start(self, stream: api.Stream) -> State:
        known = self._first_point(stream)
        nothing = np.empty((len(known), 0))
        return State(known, Found(known, 0, (0,), np.empty((len(known) + 1, 0)), 0, 0.0, nothing, nothing))

    def schedule(self, state: State) -> api.Schedule | None:
        found, target = state.found, self.parameters.target
        if found.evaluations and target is not None and found.best[-1] <= self._sign * target:
            return None
        lanes, done = len(found.lanes), found.evaluations
        if self._box.dimension <= 2:
            # The whole landscape is on show, so short rounds let the population be watched.
            share = max(24, done // 5 // lanes)
        else:
            share = max(256, min(3 * done, 3072), done // 2 // lanes)
        share = min(share, 1_000_000 // (5 + self._box.dimension))
        return api.Schedule(first=share, largest=share, total=share * lanes)

    def is_settled(self, state: State) -> bool:
        found = state.found
        confirmed = self.parameters.target is None and self._is_confirmed(found)
        return confirmed or found.evaluations >= self._budget or found.best[-1] == -math.inf

    def draw(self, state: State, batch: Batch) -> Found:
        if self._method is None:
            return self._random_search(state, batch)
        lane = state.found.lanes[1 if batch.start else 0]
        best, left, depth, results, tried = state.known, batch.size, 0.0, [], []
        rival = float(state.found.results[-2].min(initial=math.inf)), self._margin(state.found)
        while left:
            if isinstance(lane, int):
                search = self._method.begin(self._objective, lane, state.known, left, batch.stream)
                left -= search.evaluations
                tried.append(np.vstack([search.points, search.costs]))
            else:
                search = lane
            moved, ended = self._method.advance(self._objective, search, rival, left, batch.stream)
            left -= moved.evaluations - search.evaluations
            best = moved.best if moved.best[-1] <= best[-1] else best
            depth = max(depth, moved.opening[1] - float(moved.best[-1]))
            lane = moved.restart + 1 if ended else moved
            # A search that never left a plateau confirms nothing.
            if ended and moved.best[-1] < moved.opening[1]:
                results.append([*moved.best, moved.evaluations])
        latest = np.vstack([moved.points, moved.costs])[:, :200]
        table = np.array(results).reshape(-1, len(best) + 1).T
        return Found(
            best, batch.size, (lane,), table, len(results), depth, np.hstack([*tried[:1], latest]), latest
        )

    def adapt(self, state: State, tally: Found, stream: api.Stream) -> State:
        # A second lane opens only for a problem that the first few searches have not settled.
        found = state.found.merge(tally)
        second = (2,) if len(tally.lanes) == 1 and found.ended >= CONFIRMATIONS else ()
        return State(state.known, found.replace(lanes=tally.lanes + second))

    def tracked(self, state: State, tally: Found | None) -> Sequence[Estimate]:
        *point, cost = _so_far(state, tally).best.tolist()
        return (Estimate("optimum", self._sign * cost + 0.0), *map(Estimate, self._box.names, point))

    def findings(self, state: State, tally: Found | None) -> Findings:
        found = _so_far(state, tally)
        converged = bool(self._agreeing(found).any())
        warnings, notes = verdict.judge(self._objective, found.best, converged)
        estimates = tuple(each.replace(trusted=not warnings) for each in self.tracked(state, tally))
        summary = "The optimum is the best found, not proven: a better point may exist."
        if found.ended:
            summary += (
                f" {self._agreeing(found).sum()} of {self._counted(found)} finished searches reached it."
            )
        if not warnings:
            warnings = self._doubts(found)
        rows = np.vstack([self._sign * found.results[-2] + 0.0, found.results[:-2], found.results[-1]]).T
        columns = ("optimum", *self._box.names, "evaluations used")
        table = api.Table("searches", columns, rows, caption="Where the best searches ended")
        return Findings(estimates, (table,) if found.ended else (), tuple(warnings), (summary, *notes))

    def plots(
        self, state: State, tally: Found | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        found = _so_far(state, tally)
        return [
            plots.landscape(self._objective, self._sign, found.best, found.tried, found.latest),
            *plots.progress_plots(history, self._box.names, self.sample_noun),
        ]

    def _first_point(self, stream: api.Stream) -> Array:
        """Any point with a value. Looking now means that a run never ends without an optimum to show."""
        box, region = self._box, self.parameters.region
        tried, met = 0, region is None
        while tried * box.dimension < MOST_TRIES:
            stream.raise_if_cancelled()
            points = box.scatter(stream, min(max(3 * tried, 16), 1 << 14), (-3, 9) if tried else (-1, 1))
            if region is not None and not met and tried == TRIES_BEFORE_APPROACH:
                points = approach(region, box, stream)
            costs = self._objective.costs(points)
            if costs[first := np.argmax(costs < np.inf)] < np.inf:
                return np.append(points[:, first], costs[first])
            if region is not None and not met:
                met = bool((Program([region], box.names).evaluate(points) == 1).any())
            tried += points.shape[1]
        if met:
            raise RunError(
                f"There is no optimum: the formula was undefined or infinite at all {tried:,} points tried."
            )
        raise RunError(
            f"There is no optimum: none of {tried:,} random points was in the region, and no search found "
            "a way into it. It may be empty. If it is an equality, solve it for one variable."
        )

    def _random_search(self, state: State, batch: Batch) -> Found:
        points = self._box.scatter(batch.stream, batch.size)
        costs = self._objective.costs(points)
        best = np.append(points[:, costs.argmin()], costs.min())
        latest = np.vstack([points[:, :200], costs[:200]])
        return Found(best, batch.size, (0,), state.found.results, 0, 0.0, latest, latest)

    def _margin(self, found: Found) -> float:
        """How near to the best cost another must be to count as the same."""
        best, precision = float(found.best[-1]), self._method.precision if self._method else 0.0
        return precision * (1e-3 * abs(best) + min(found.depth, 1.0)) if best > -math.inf else 0.0

    def _agreeing(self, found: Found) -> Array:
        """For each kept result, whether it has the best value or, at a cusp, at least the best place."""
        point = found.best[:-1]
        near = np.abs(found.results[:-2].T - point) <= NEGLIGIBLE * self._objective.sizes(point)
        agreeing: Array = near.all(axis=1) | (found.results[-2] <= found.best[-1] + self._margin(found))
        return agreeing

    def _counted(self, found: Found) -> str:
        return f"the {KEPT_RESULTS} best" if self._agreeing(found).sum() == KEPT_RESULTS else str(found.ended)

    def _is_confirmed(self, found: Found) -> bool:
        """Each search that ended elsewhere shows that the landscape deceives, and asks for one more."""
        if found.ended < CONFIRMATIONS:
            return False
        agreeing = int(self._agreeing(found).sum())
        return agreeing >= CONFIRMATIONS + min(found.ended - agreeing, CONFIRMATIONS)

    def _doubts(self, found: Found) -> list[str]:
        target = self.parameters.target
        if target is not None and found.best[-1] <= self._sign * target:
            return []
        if found.evaluations < self._budget:
            early = self._method is not None and not found.ended
            return ["No search has converged yet, so a better value is likely."] if early else []
        if target is not None:
            return [f"The target, {target:g}, has not been reached."]
        if self._method is None or self._agreeing(found).sum() > 1:
            return []
        if not found.ended and not found.depth:
            return [
                "The formula had the same value wherever it was tried. A narrow dip may have been missed."
            ]
        return ["No two searches agree on the best value, so a better one is likely. Run for longer."]


def _so_far(state: State, tally: Found | None) -> Found:
    return state.found if tally is None else state.found.merge(tally)
