"""The best point, and what can be said of it: on a bound, at an edge, unconfirmed, or no optimum at all."""

import math

import numpy as np

from mcstudio.api import Array, Estimate, Findings, Table
from mcstudio.toolkit.growth import along_rays, growth_power
from mcstudio_plugins.estimators.optimise.objective import COST, NEGLIGIBLE, Objective
from mcstudio_plugins.estimators.optimise.restarts import KEPT_RESULTS, SearchResults, SearchTally
from mcstudio_plugins.estimators.optimise.search import SearchMethod

#: The distances from the best point at which the formula is probed, as multiples of each variable's size.
DISTANCES = np.array([1e3, 1e-3, 1e-6, 1e-9])
VERY_FAR = 1e30


def estimates_of(objective: Objective, found: SearchTally) -> tuple[Estimate, ...]:
    *point, cost = found.best.tolist()
    return (Estimate("optimum", objective.sign * cost + 0.0), *map(Estimate, objective.box.names, point))


def findings_of(
    objective: Objective, method: SearchMethod | None, found: SearchTally, budget: int
) -> Findings:
    agreeing = found.agreeing(objective, method)
    unbounded, notes = _inspect(objective, found.best, converged=agreeing > 0)
    best = tuple(each.replace(trusted=not unbounded) for each in estimates_of(objective, found))
    warning = unbounded or _doubt(objective, method, found, agreeing, found.evaluations >= budget)
    summary, tables = "The optimum is the best found, not proven: a better point may exist.", []
    if found.ended:
        counted = f"the {KEPT_RESULTS} best" if agreeing == KEPT_RESULTS else found.ended
        summary += f" {agreeing} of {counted} finished searches reached it."
        results = SearchResults.of(found.results)
        rows = np.vstack([objective.sign * results.costs + 0.0, results.points, results.evaluations]).T
        columns = ("optimum", *objective.box.names, "evaluations used")
        tables.append(Table("searches", columns, rows, caption="Where the best searches ended"))
    return Findings(best, tuple(tables), (warning,) if warning else (), (summary, *notes))


def _doubt(
    objective: Objective, method: SearchMethod | None, found: SearchTally, agreeing: int, spent: bool
) -> str:
    """Why a better value is likely. `spent` is whether the run has used its default budget."""
    if objective.meets_target(found.best):
        return ""
    if not spent:
        return (
            "No search has converged yet, so a better value is likely." if method and not found.ended else ""
        )
    if objective.target is not None:
        return f"The target, {objective.target:g}, has not been reached."
    if method is None or agreeing > 1:
        return ""
    if not found.ended and not found.depth:
        return "The formula had the same value wherever it was tried. A narrow dip may have been missed."
    return "No two searches agree on the best value, so a better one is likely. Run for longer."


def _inspect(objective: Objective, best: Array, converged: bool) -> tuple[str, list[str]]:
    """From probes around the best point: any reason to think that no optimum exists, and notes."""
    box, point, cost = objective.box, best[:COST], float(best[COST])
    sizes, names = objective.sizes(point), np.array(box.names)
    far, outer, middle, inner = along_rays(
        lambda probes: objective.costs(probes.clip(box.low[:, None], box.high[:, None])),
        point,
        np.hstack([np.diag(sizes), -np.diag(sizes)]),
        DISTANCES,
    ).T
    escapes = ([box.open_above, box.open_below] & (far.reshape(2, -1) <= cost)).any(axis=0) & converged
    escapes |= ~box.finite & (np.abs(point) > VERY_FAR)
    if cost == -math.inf or (not escapes.any() and _is_pole(outer, middle, inner, cost)):
        return f"The formula appears unbounded near {box.describe(point)}, so there may be no optimum.", []
    if escapes.any():
        return (
            "The problem appears unbounded: the formula improves, or stays level, as "
            f"{', '.join(names[escapes])} goes towards infinity, so there may be no optimum."
        ), []
    notes = [
        f"The best point lies on the {side} bound of {', '.join(names[on])}: "
        "wider bounds may hold a better one."
        for side, ends in (("lower", box.low), ("upper", box.high))
        if (on := np.abs(point - ends) <= NEGLIGIBLE * sizes).any()
    ]
    if np.isinf(middle).any():
        notes.append("The best point lies on the edge of the region, or of where the formula is defined.")
    return "", notes


@np.errstate(all="ignore")
def _is_pole(outer: Array, middle: Array, inner: Array, cost: float) -> bool:
    """Towards a true optimum the gains from probe to probe die away. Towards a pole they do not."""
    first, second = outer - middle, middle - inner
    # At a logarithmic pole the power is 0.
    lasting = growth_power(1 / DISTANCES[-2:], np.log([first, second]).T) > -0.03
    above_rounding = np.isfinite(first + second) & (first > 1e-9 * np.abs(outer))
    return bool((lasting & above_rounding & (inner - cost > 0.3 * first)).any())
