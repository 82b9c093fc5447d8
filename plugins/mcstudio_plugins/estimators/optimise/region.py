"""Finds the way into a region too small for random points to hit, by lowering how far outside it they are."""

import math
import sys

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Formula, Node
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.trees import build
from mcstudio_plugins.estimators.optimise.evolution import EVOLUTION
from mcstudio_plugins.estimators.optimise.objective import Objective

RESTARTS = 4
EVALUATIONS_A_VARIABLE = 20_000


def approach(region: Formula, box: Box, stream: Stream) -> Array:
    """Points, one to a column, that are in the region or as near to it as a few searches came."""
    objective = Objective(Formula.of(region.text, _shortfall(region.root, True)), None, 1.0, box)
    nowhere, most = np.append(box.anchor, sys.float_info.max), EVALUATIONS_A_VARIABLE * box.dimension
    for restart in range(RESTARTS):
        search = EVOLUTION.begin(objective, restart, nowhere, most, stream)
        search, _ = EVOLUTION.advance(objective, search, (math.inf, 0.0), most, stream)
        if search.best[-1] == 0:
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
