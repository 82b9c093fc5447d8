"""Searches in rounds. Each batch of a round carries one search on, and restarts it when it converges."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from mcstudio import api
from mcstudio.api import Answer, Array, Batch, Estimate, Findings, History, InputError, Plot
from mcstudio.toolkit.domains import Box
from mcstudio_plugins.estimators.optimise import plots, restarts
from mcstudio_plugins.estimators.optimise.annealing import ANNEALING
from mcstudio_plugins.estimators.optimise.evolution import EVOLUTION
from mcstudio_plugins.estimators.optimise.feasibility import feasible_point
from mcstudio_plugins.estimators.optimise.findings import answer_of, estimates_of, findings_of
from mcstudio_plugins.estimators.optimise.limit import Limit, LimitSearch
from mcstudio_plugins.estimators.optimise.magnitudes import LogObjective, level_beyond_floats
from mcstudio_plugins.estimators.optimise.objective import COST, Objective
from mcstudio_plugins.estimators.optimise.parameters import OptimiseParameters
from mcstudio_plugins.estimators.optimise.restarts import CONFIRMATIONS, SearchTally

MOST_VARIABLES = 200


class OptimiseState(api.Record, stored_as="optimise.state"):
    #: A point that has a value, for a search whose own first points have none.
    known: Array
    found: SearchTally
    limit: Limit
    #: The logarithm of the optimum's size, roughly, if floats cannot reach it.
    level: float | None = None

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
        self._problem = formula.root, region, box, sign
        self._objectives: dict[float | None, Objective] = {None: Objective(*self._problem, parameters.target)}
        self._method = {"evolution": EVOLUTION, "annealing": ANNEALING}.get(parameters.method)
        self._budget = 400_000 * box.dimension if self._method else 1_000_000

    def default_stop(self) -> api.Stop:
        return api.Stop()

    def _objective(self, level: float | None) -> Objective:
        if level is not None and level not in self._objectives:
            self._objectives[level] = LogObjective(*self._problem, self.parameters.target, level)
        return self._objectives[level]

    def start(self, stream: api.Stream) -> OptimiseState:
        level = level_beyond_floats(*self._problem, stream.child(0))
        known = feasible_point(self._objective(level), self.parameters.region, stream)
        no_results, no_points = np.empty((len(known) + 1, 0)), np.empty((len(known), 0))
        found = SearchTally(known, 0, (0,), no_results, 0, 0.0, no_points, no_points)
        return OptimiseState(known, found, Limit(), level)

    def schedule(self, state: OptimiseState) -> api.Schedule | None:
        searches, done = len(state.found.lanes), state.found.evaluations
        if done and self._objective(state.level).meets_target(state.found.best):
            return None
        if (dimension := self._objective(state.level).box.dimension) <= 2:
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
        agreeing = found.agreeing(self._objective(state.level), self._method)
        return agreeing >= CONFIRMATIONS + min(found.ended - agreeing, CONFIRMATIONS)

    def draw(self, state: OptimiseState, batch: Batch) -> SearchTally:
        """A batch whose best point is noise is drawn again, warily."""
        objective, found, limit = self._objective(state.level), state.found, state.limit
        if found.noise is None:
            tally = self._search(objective, state.known, limit, found, batch)
            # A batch that gains nothing has no point to check, unless the first one has not been.
            if (found.evaluations and tally.best[COST] >= found.best[COST]) or not self._is_noise(
                objective, tally.best, tally.replace(depth=max(tally.depth, found.depth))
            ):
                return tally
            found, limit = found.without(tally.best, objective), Limit()
        wary = objective.wary
        tally = self._search(wary, wary.rescored(state.known), limit, found, batch)
        best = tally.best if tally.best[COST] <= found.best[COST] else found.best
        return tally.replace(best=best, noise=found.noise, error=wary.rounding_error(best))

    def _search(
        self, objective: Objective, known: Array, limit: Limit, found: SearchTally, batch: Batch
    ) -> SearchTally:
        if self._method is None:
            return restarts.random_search(objective, found, batch)
        return restarts.continue_searching(objective, self._method, known, limit, found, batch)

    def _is_noise(self, objective: Objective, point: Array, found: SearchTally) -> bool:
        """Whether a point's rounding error is more than searches may differ by."""
        return objective.is_noise(point, found.replace(best=point).margin(self._method or EVOLUTION))

    def adapt(self, state: OptimiseState, tally: SearchTally, stream: api.Stream) -> OptimiseState:
        # A second search runs alongside only for a problem that the first few have not settled.
        found = state.found.merge(tally)
        if state.found.noise is None and found.noise is not None:
            state = state.replace(limit=Limit())
        second = (2,) if len(tally.lanes) == 1 and found.ended >= CONFIRMATIONS else ()
        state = state.replace(found=found.replace(lanes=tally.lanes + second))
        return self._surveyed(state) if self._survey_is_due(state) else state

    def _survey_is_due(self, state: OptimiseState) -> bool:
        """Once there is a value worth proving, then as the run grows, and before it ends."""
        found, last = state.found, state.limit.evaluations
        if self._objective(state.level).meets_target(found.best) or found.reaches(state.limit, self._method):
            return False
        if (found.ended or found.evaluations >= self._budget // 32) and found.evaluations >= 4 * last:
            return True
        return self.is_settled(state) and found.evaluations >= 1.5 * last

    def _surveyed(self, state: OptimiseState) -> OptimiseState:
        found = state.found
        margin = found.margin(self._method)
        objective = found.judged_by(self._objective(state.level))
        limit = LimitSearch(self._objective(state.level)).tightened(
            objective, state.limit, state.known, found.best, margin, found.evaluations
        )
        # Random search is the baseline for the others, so it gets no help.
        if self._method and limit.needle is not None and limit.needle[COST] < found.best[COST]:
            if found.noise is None and self._is_noise(objective, limit.needle, found):
                return state.replace(found=found.without(limit.needle, objective), limit=Limit())
            error = 0.0 if found.noise is None else objective.rounding_error(limit.needle)
            found = found.replace(best=limit.needle, error=error, lanes=(1, *found.lanes[1:]))
        return state.replace(found=found, limit=limit)

    def tracked(self, state: OptimiseState, tally: SearchTally | None) -> Sequence[Estimate]:
        found = state.including(tally)
        return estimates_of(found.judged_by(self._objective(state.level)), found)

    def findings(self, state: OptimiseState, tally: SearchTally | None) -> Findings:
        found = state.including(tally)
        objective = found.judged_by(self._objective(state.level))
        findings = findings_of(
            objective, self.parameters.formula, self._method, found, state.limit, self._budget
        )
        return objective.box.with_remarks(findings)

    def answers(
        self, state: OptimiseState, tally: SearchTally | None, findings: Findings
    ) -> Sequence[Answer]:
        found = state.including(tally)
        reached = found.reaches(state.limit, self._method)
        return (
            answer_of(found.judged_by(self._objective(state.level)), found, findings, state.limit, reached),
        )

    def plots(
        self, state: OptimiseState, tally: SearchTally | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        found = state.including(tally)
        return [
            plots.landscape(self._objective(state.level), found.best, found.tried, found.latest),
            *plots.progress_plots(history, self._objective(state.level).box.names, self.sample_noun),
        ]
