"""Searches in rounds. Each batch of a round carries one search on, and restarts it when it converges."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from mcstudio import api
from mcstudio.api import Array, Batch, Estimate, Findings, History, InputError, Plot
from mcstudio.toolkit.domains import Box
from mcstudio_plugins.estimators.optimise import plots, restarts
from mcstudio_plugins.estimators.optimise.annealing import ANNEALING
from mcstudio_plugins.estimators.optimise.evolution import EVOLUTION
from mcstudio_plugins.estimators.optimise.feasibility import feasible_point
from mcstudio_plugins.estimators.optimise.findings import estimates_of, findings_of
from mcstudio_plugins.estimators.optimise.limit import Limit, LimitSearch
from mcstudio_plugins.estimators.optimise.objective import COST, Objective
from mcstudio_plugins.estimators.optimise.parameters import OptimiseParameters
from mcstudio_plugins.estimators.optimise.restarts import CONFIRMATIONS, SearchTally

MOST_VARIABLES = 200


class OptimiseState(api.Record, stored_as="optimise.state"):
    #: A point that has a value, for a search whose own first points have none.
    known: Array
    found: SearchTally
    limit: Limit

    def including(self, tally: SearchTally | None) -> SearchTally:
        return self.found if tally is None else self.found.merge(tally)


class Optimise(api.Estimator[OptimiseParameters, OptimiseState, SearchTally]):
    name = "optimise"
    state_version = 2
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
        box = Box(parameters.bounds, {"formula": formula, "region": region}, MOST_VARIABLES)
        if "optimum" in box.names:
            raise InputError("A variable cannot be called 'optimum', which names the result.", "bounds")
        sign = 1.0 if parameters.goal == "min" else -1.0
        self._objective = Objective(formula.root, region, box, sign, parameters.target)
        self._limits = LimitSearch(self._objective)
        self._method = {"evolution": EVOLUTION, "annealing": ANNEALING}.get(parameters.method)
        self._budget = 400_000 * box.dimension if self._method else 1_000_000

    def default_stop(self) -> api.Stop:
        return api.Stop()

    def start(self, stream: api.Stream) -> OptimiseState:
        known = feasible_point(self._objective, self.parameters.region, stream)
        no_results, no_points = np.empty((len(known) + 1, 0)), np.empty((len(known), 0))
        found = SearchTally(known, 0, (0,), no_results, 0, 0.0, no_points, no_points)
        return OptimiseState(known, found, Limit())

    def schedule(self, state: OptimiseState) -> api.Schedule | None:
        searches, done = len(state.found.lanes), state.found.evaluations
        if done and self._objective.meets_target(state.found.best):
            return None
        if (dimension := self._objective.box.dimension) <= 2:
            # The whole landscape is on show, so short rounds let the population be watched.
            share = max(24, done // 5 // searches)
        else:
            share = max(256, min(3 * done, 3072), done // 2 // searches)
        share = min(share, 1_000_000 // (5 + dimension))
        return api.Schedule(first=share, largest=share, total=share * searches)

    def is_settled(self, state: OptimiseState) -> bool:
        found = state.found
        if found.evaluations >= self._budget or found.best[COST] == -math.inf or state.limit.pole is not None:
            return True
        if found.reaches(state.limit, self._method):
            # A point that the survey found is polished first.
            return state.limit.needle is None or found.evaluations >= 2 * state.limit.evaluations
        if self.parameters.target is not None or found.ended < CONFIRMATIONS:
            return False
        # Each search that ended elsewhere shows that the landscape deceives, and asks for one more.
        agreeing = found.agreeing(self._objective, self._method)
        return agreeing >= CONFIRMATIONS + min(found.ended - agreeing, CONFIRMATIONS)

    def draw(self, state: OptimiseState, batch: Batch) -> SearchTally:
        if self._method is None:
            return restarts.random_search(self._objective, state.found, batch)
        return restarts.continue_searching(
            self._objective, self._method, state.known, state.limit, state.found, batch
        )

    def adapt(self, state: OptimiseState, tally: SearchTally, stream: api.Stream) -> OptimiseState:
        # A second search runs alongside only for a problem that the first few have not settled.
        found = state.found.merge(tally)
        second = (2,) if len(tally.lanes) == 1 and found.ended >= CONFIRMATIONS else ()
        state = state.replace(found=found.replace(lanes=tally.lanes + second))
        return self._surveyed(state) if self._survey_is_due(state) else state

    def _survey_is_due(self, state: OptimiseState) -> bool:
        """Once there is a value worth proving, then as the run grows, and before it ends."""
        found, last = state.found, state.limit.evaluations
        if self._objective.meets_target(found.best) or found.reaches(state.limit, self._method):
            return False
        if (found.ended or found.evaluations >= self._budget // 32) and found.evaluations >= 4 * last:
            return True
        return self.is_settled(state) and found.evaluations >= 1.5 * last

    def _surveyed(self, state: OptimiseState) -> OptimiseState:
        found = state.found
        margin = found.margin(self._method)
        limit = self._limits.tightened(state.limit, state.known, found.best, margin, found.evaluations)
        # Random search is the baseline for the others, so it gets no help.
        if self._method and limit.needle is not None and limit.needle[COST] < found.best[COST]:
            found = found.replace(best=limit.needle, lanes=(1, *found.lanes[1:]))
        return OptimiseState(state.known, found, limit)

    def tracked(self, state: OptimiseState, tally: SearchTally | None) -> Sequence[Estimate]:
        return estimates_of(self._objective, state.including(tally))

    def findings(self, state: OptimiseState, tally: SearchTally | None) -> Findings:
        found = findings_of(self._objective, self._method, state.including(tally), state.limit, self._budget)
        return self._objective.box.with_remarks(found)

    def plots(
        self, state: OptimiseState, tally: SearchTally | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        found = state.including(tally)
        return [
            plots.landscape(self._objective, found.best, found.tried, found.latest),
            *plots.progress_plots(history, self._objective.box.names, self.sample_noun),
        ]
