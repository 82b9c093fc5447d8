"""Finds a first point that is in the region and has a value, so that every run has an optimum to show."""

import math
import sys

import numpy as np

from mcstudio.api import Array, RunError, Stream
from mcstudio.formula import Formula, Node, Program
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.trees import build
from mcstudio_plugins.estimators.optimise.evolution import EVOLUTION
from mcstudio_plugins.estimators.optimise.objective import COST, Objective

#: Random points tried before giving up, times the dimension.
MOST_TRIES = 1 << 24
#: After this many have missed the region, a few searches lower how far outside it they are.
TRIES_BEFORE_APPROACH = 1 << 14
RESTARTS = 4
EVALUATIONS_A_VARIABLE = 20_000


def feasible_point(objective: Objective, region: Formula | None, stream: Stream) -> Array:
    """The point, followed by its cost."""
    box, tried, met = objective.box, 0, region is None
    while tried * box.dimension < MOST_TRIES:
        stream.raise_if_cancelled()
        points = box.scatter(stream, min(max(3 * tried, 16), 1 << 14), (-3, 9) if tried else (-1, 1))
        if region is not None and not met and tried == TRIES_BEFORE_APPROACH:
            points = _approach(region, box, stream)
        costs = objective.costs(points)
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


def _approach(region: Formula, box: Box, stream: Stream) -> Array:
    """Points, one to a column, that are in the region or as near to it as a few searches came."""
    objective = Objective(_shortfall(region.root, True), None, box)
    nowhere, most = np.append(box.anchor, sys.float_info.max), EVALUATIONS_A_VARIABLE * box.dimension
    for restart in range(RESTARTS):
        search = EVOLUTION.begin(objective, restart, nowhere, most, stream)
        search, _ = EVOLUTION.advance(objective, search, (math.inf, 0.0), most, stream)
        if search.best[COST] == 0:
            break
    return search.points[:, search.costs.argsort()]


def _shortfall(condition: Node, wanted: bool) -> Node:
    """Zero where the condition has the `wanted` value, and larger the further it is from that."""
    match condition.text, condition.operands:
        case "not", [inner]:
            return _shortfall(inner, not wanted)
        case "and" | "or", [first, second]:
            both = (condition.text == "and") == wanted
            return build("+" if both else "min", _shortfall(first, wanted), _shortfall(second, wanted))
        case "<" | "<=" | ">" | ">=", [left, right]:
            lower, upper = (left, right) if condition.text.startswith("<") == wanted else (right, left)
            return build("max", build("-", lower, upper), 0)
    return build("-", 1, condition) if wanted else condition
