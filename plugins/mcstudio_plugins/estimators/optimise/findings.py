"""The best point, and what can be said of it: on a bound, at an edge, unconfirmed, or no optimum at all."""

import math
import sys
from collections.abc import Iterable
from decimal import Decimal

import numpy as np

from mcstudio.api import Answer, Array, Estimate, Findings, Table, answer_for_all, stated
from mcstudio.formula import Formula, Program
from mcstudio.toolkit.domains import FAR, SCATTERED
from mcstudio.toolkit.growth import along_rays
from mcstudio.toolkit.rounding import rounding
from mcstudio.toolkit.worst_case import CAUTION
from mcstudio_plugins.estimators.optimise.limit import Limit, open_valleys
from mcstudio_plugins.estimators.optimise.magnitudes import WIDE
from mcstudio_plugins.estimators.optimise.objective import COST, NEGLIGIBLE, Objective
from mcstudio_plugins.estimators.optimise.restarts import KEPT_RESULTS, SearchResults, SearchTally
from mcstudio_plugins.estimators.optimise.search import SearchMethod

#: The distances from the best point at which the formula is probed, as multiples of each variable's size.
FAR_OFF, CLOSE = 1e3, 1e-6
VERY_FAR = 1e30
#: A limit says nothing if it is this many times the size of the formula's values away.
LOOSEST = 1e3
#: An optimum is unknown if rounding may have moved it by this share of the size of the formula's values.
COARSEST = 1e-4


def estimates_of(objective: Objective, found: SearchTally) -> tuple[Estimate, ...]:
    point, cost = found.best[:COST].tolist(), objective.as_computed(found.best)
    variables = (Estimate(name, at, label=name) for name, at in zip(objective.box.names, point, strict=True))
    return (Estimate("optimum", float(objective.value(cost)), label=_best_value(objective)), *variables)


def _best_value(objective: Objective) -> str:
    return "Lowest value" if objective.sign > 0 else "Highest value"


def _is_beyond_floats(value: float | Decimal) -> bool:
    is_held = sys.float_info.min <= abs(float(value)) < math.inf
    return isinstance(value, Decimal) and value.is_normal(WIDE) and not is_held


def _stated(value: float | Decimal) -> str:
    return f"{value:.6g}" if _is_beyond_floats(value) else stated(float(value))


def answer_of(
    objective: Objective, found: SearchTally, findings: Findings, limit: Limit, reached: bool
) -> Answer:
    """`reached` is whether the best point is within the searches' margin of the limit."""
    best, *variables = findings.estimates
    limits = [table.rows[0] for table in findings.tables if table.name == "limit"]
    words = ("Minimum", "Lowest found:", "lower"), ("Maximum", "Highest found:", "higher")
    proven, unproven, better = words[objective.sign < 0]
    detail = f"It is not proven: a {better} value may exist."
    cost = objective.as_computed(found.best)
    if not best.trusted:
        detail = findings.warnings[0]
    elif limits and (gap := objective.gap(cost, min(cost, limit.cost))):
        gap = type(gap)(f"{gap:.2g}")
        proof = f"bounds on the formula show that no value is {better} by more than {_stated(gap)}."
        detail = f"It is proven: {proof}" if reached else f"{detail[:-1]}, though {proof}"
    elif limits:
        detail = f"It is proven: bounds on the formula show that no value is {better}."
    tidy, widths = _tidied(objective, found), (objective.box.high - objective.box.low).tolist()
    *places, cost = tidy or [*(each.value for each in variables), cost]
    point = [
        each.replace(value=at, scale=width / 1000)
        for each, at, width in zip(variables, places, widths, strict=True)
    ]
    lead = f"{proven if limits and reached else unproven} {_stated(objective.value(cost))} at "
    return Answer(answer_for_all(point, lead).text, detail, "", best.trusted)


def _tidied(objective: Objective, found: SearchTally) -> list[float]:
    """The best point with zeros for its tiny coordinates, and then its cost, if that is no worse."""
    point, box = found.best[:COST], objective.box
    is_tiny = (np.abs(point) < CLOSE * objective.sizes(point)) & (box.low <= 0) & (box.high >= 0)
    if found.noise is not None or not is_tiny.any():
        return []
    tidy = np.where(is_tiny, 0.0, point)
    cost = float(objective.costs(tidy[:, None])[0])
    is_as_good = -math.inf < cost <= found.best[COST] + 4 * math.ulp(cost) < math.inf
    return [*tidy.tolist(), cost] if is_as_good else []


def findings_of(
    objective: Objective,
    formula: Formula,
    method: SearchMethod | None,
    found: SearchTally,
    limit: Limit,
    budget: int,
) -> Findings:
    agreeing, proven = found.agreeing(objective, method), found.reaches(limit, method)
    spent = found.evaluations >= budget
    warning = "" if method else _out_of_reach(objective, found.best, limit)
    warning = warning or _no_optimum(
        objective, found.best, limit, converged=agreeing > 0 if method else spent
    )
    noise = "" if warning else _noise(objective, formula, found)
    warning = warning or _stopped_by_noise(objective, found)
    best = tuple(each.replace(trusted=not warning) for each in estimates_of(objective, found))
    notes = [] if warning else _edges(objective, found.best, found.margin(method))
    notes += [noise] if noise else []
    beyond = "" if warning else _beyond_floats(objective, found.best)
    overflows = bool(beyond) and math.isinf(best[0].value)
    notes += [beyond] if beyond and not overflows else []
    # Bounds hold the values as they are computed, noise and all.
    limit = limit.replace(cost=-math.inf) if warning or found.noise is not None else limit
    summary, tables = _proof(objective, found, limit, proven)
    warning = warning or _doubt(objective, method, found, agreeing, proven, spent)
    if found.ended and best[0].trusted:
        counted = f"the {KEPT_RESULTS} best" if agreeing == KEPT_RESULTS else found.ended
        summary += f" {agreeing} of {counted} finished searches reached it."
    if found.ended:
        results = SearchResults.of(found.results)
        values = [float(objective.value(objective.as_computed(each))) for each in found.results[:-1].T]
        rows = np.vstack([values, results.points, results.evaluations]).T
        columns = ("optimum", *objective.box.names, "evaluations used")
        labels = (_best_value(objective), *objective.box.names, "Evaluations used")
        tables.append(
            Table("searches", columns, rows, (), "Where the best searches ended", (), "Searches", labels)
        )
    if overflows:
        best, warning = (best[0].replace(trusted=False), *best[1:]), warning or beyond
    return Findings(best, tuple(tables), (warning,) if warning else (), (summary, *notes))


def _beyond_floats(objective: Objective, best: Array) -> str:
    """The best value, if no float can hold it; or nothing."""
    if not _is_beyond_floats(value := objective.value(objective.as_computed(best))):
        return ""
    return (
        f"The best value, {value:.10g}, {'overflows' if math.isinf(value) else 'underflows'} in floats, so "
        f"estimates and tables give it as {float(value) + 0.0:g}. Its place was found in logarithms."
    )


def _noise(objective: Objective, formula: Formula, found: SearchTally) -> str:
    """Where rounding spoilt a value that would have won, and why; or nothing."""
    if found.noise is None or found.noise[COST] == objective.as_computed(found.best):
        return ""
    point, box = found.noise[:COST], objective.box
    cause = rounding(Program([formula], box.names), point[:, None])[0].cause()
    return (
        f"Rounding spoils the formula's value at points such as {box.describe(point)}, where {cause}. "
        "They were passed over, and the optimum is the best sound value."
    )


def _stopped_by_noise(objective: Objective, found: SearchTally) -> str:
    """Why the best sound point may not be the best one, or nothing."""
    if found.noise is None:
        return ""
    box, point, cost = objective.box, found.best[:COST], objective.as_computed(found.best)
    if found.error > max(
        COARSEST * (abs(cost) + min(found.depth, 1.0)), NEGLIGIBLE * _sound_depth(objective, found)
    ):
        return "Rounding leaves the formula too few digits near its best point, so the optimum is unknown."
    # On the way to infinity, a search stops where rounding begins to cost more than the formula gains.
    outwards = np.where(point < 0, box.open_below, box.open_above)
    further = np.append(np.where(outwards, 2 * point, point), cost)
    gain = cost - objective.as_computed(further)
    if (
        outwards.any()
        and abs(gain) < CAUTION * objective.rounding_error(further) > 1.5 * CAUTION * found.error
    ):
        return _levels_off(np.array(box.names)[outwards])
    return ""


def _sound_depth(objective: Objective, found: SearchTally) -> float:
    """How far a typical point's cost is above the best, beyond any doubt that rounding leaves."""
    costs = [
        objective.as_computed(each) - CAUTION * objective.rounding_error(each) for each in found.tried.T[:32]
    ]
    defined = sorted(each for each in costs if math.isfinite(each))
    return defined[len(defined) // 2] - float(found.best[COST]) if defined else 0.0


def _levels_off(names: Iterable[str]) -> str:
    listed = ", ".join(names)
    return f"The formula levels off as {listed} goes towards infinity, so no one point may be the best."


def _proof(objective: Objective, found: SearchTally, limit: Limit, proven: bool) -> tuple[str, list[Table]]:
    """What is proven, in words and as a table."""
    cost, least = float(found.best[COST]), min(limit.cost, float(found.best[COST]))
    if not cost - least <= LOOSEST * max(abs(cost), found.depth) < math.inf:
        reason = (
            "Bounds on the formula give no limit" if limit.evaluations else "No limit was sought so early"
        )
        return f"The optimum is the best found, not proven. {reason}, so a better point may exist.", []
    row = objective.value(cost), objective.value(least), objective.gap(cost, least)
    beyond = "below" if objective.sign > 0 else "above"
    table = Table(
        "limit",
        ("best found", "proven limit", "gap"),
        (tuple(map(float, row)),),
        caption=f"No value is {beyond} the limit",
        label="Proof",
        column_labels=("Best found", "Proven limit", "Gap"),
    )
    if proven:
        within = f" by more than {row[2]:.2g}" if cost > least else ""
        return f"The optimum is proven: bounds on the formula show that no point beats it{within}.", [table]
    return (
        f"The optimum is the best found, not proven. Bounds on the formula prove that no value is {beyond} "
        f"{row[1]:.10g}, so a better point could gain at most {row[2]:.2g}."
    ), [table]


def _doubt(
    objective: Objective,
    method: SearchMethod | None,
    found: SearchTally,
    agreeing: int,
    proven: bool,
    spent: bool,
) -> str:
    """Why a better value is likely. `spent` is whether the run has used its default budget."""
    if objective.meets_target(found.best):
        return ""
    if objective.target is not None and (spent or proven):
        return f"The target, {objective.target:g}, has not been reached."
    if proven:
        return ""
    if not spent:
        return (
            "No search has converged yet, so a better value is likely." if method and not found.ended else ""
        )
    if method is None or agreeing > 1:
        return ""
    if not found.ended and not found.depth:
        return "The formula had the same value wherever it was tried. A narrow dip may have been missed."
    return "No two searches agree on the best value, so a better one is likely. Run for longer."


def _no_optimum(objective: Objective, best: Array, limit: Limit, converged: bool) -> str:
    """Why there may be none, or nothing."""
    box, point = objective.box, best[:COST]
    far = objective.beside(point, FAR_OFF * objective.sizes(point))
    escapes = ([box.open_below, box.open_above] & (far <= best[COST])).any(axis=0) & converged
    if (escapes := escapes | (~box.finite & (np.abs(point) > VERY_FAR))).any() and limit.pole is None:
        names = ", ".join(np.array(box.names)[escapes])
        distant = np.where(escapes[:, None], np.sign(point)[:, None] * [FAR, FAR**1.5], point[:, None])
        first, last = objective.costs(distant).tolist()
        if abs(first - last) < NEGLIGIBLE:
            return _levels_off(np.array(box.names)[escapes])
        return (
            f"The problem appears unbounded: the formula improves, or stays level, as {names} goes towards "
            "infinity, so there may be no optimum."
        )
    if limit.pole is not None:
        return f"The formula appears unbounded near {box.describe(limit.pole)}, so there may be no optimum."
    if converged and (valleys := open_valleys(objective, best, FAR_OFF)):
        return _levels_off(valleys)
    if best[COST] > -math.inf:
        return ""
    return f"The formula overflows, or divides by zero, at {box.describe(point)}, so its optimum is unknown."


def _out_of_reach(objective: Objective, best: Array, limit: Limit) -> str:
    """Why a better value lies further towards an infinite bound than random points go, or nothing."""
    box, point, reach = objective.box, best[:COST], 10.0 ** SCATTERED[1]
    if box.finite.all():
        return ""
    rays = np.hstack([-np.diag(box.open_below * 1.0), np.diag(box.open_above * 1.0)])
    rays = rays[:, rays.any(axis=0)]
    starts, distances = np.where(rays, box.anchor[:, None], point[:, None]), np.geomspace(reach, FAR / 10, 96)
    # Far out, a value can be better by its rounding error alone.
    costs = along_rays(objective.wary.costs, starts, rays, distances)
    ray, step = np.unravel_index(costs.argmin(), costs.shape)
    further = np.append(starts[:, ray] + rays[:, ray] * distances[step], costs.min())
    if limit.needle is not None and (np.abs(limit.needle[:COST] - box.anchor) > reach)[~box.finite].any():
        further = min(further, objective.wary.rescored(limit.needle), key=lambda each: each[COST])
    if further[COST] >= best[COST] - objective.rounding_error(best):
        return ""
    return _no_optimum(objective, further, limit, converged=False) or (
        f"A better value lies at {box.describe(further[:COST])}, further out than random points go. "
        "Use another method, or finite bounds."
    )


def _edges(objective: Objective, best: Array, margin: float) -> list[str]:
    """Notes on what holds the best point back."""
    box, point, names = objective.box, best[:COST], np.array(objective.box.names)
    gaps = np.abs(point - [box.low, box.high])
    near = gaps <= NEGLIGIBLE * objective.sizes(point)
    if near.any():  # A variable may be tiny beside its range, and still have its best value there.
        near &= objective.beside(point, gaps.min(axis=0) / 2) <= best[COST] + margin
    notes = [
        f"The best point lies on the {side} bound of {', '.join(names[on])}: "
        "wider bounds may hold a better one."
        for side, on in zip(("lower", "upper"), near, strict=True)
        if on.any()
    ]
    if np.isinf(objective.beside(point, CLOSE * np.minimum(objective.sizes(point), gaps.min(axis=0)))).any():
        notes.append("The best point lies on the edge of the region, or of where the formula is defined.")
    return notes
