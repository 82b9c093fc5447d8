"""An optimum that floats cannot reach, as of a likelihood that underflows, is sought by its logarithm."""

import math
import sys
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Formula, Node
from mcstudio.toolkit.bounds.poles import DEEPEST
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.logarithm import in_logs
from mcstudio.toolkit.trees import filled, program_of
from mcstudio_plugins.estimators.optimise.evolution import EVOLUTION
from mcstudio_plugins.estimators.optimise.objective import COST, Objective

#: So many points show whether floats fail anywhere. If they do, a short search shows whether that matters.
POINTS, EVALUATIONS_A_VARIABLE = 256, 4000
WIDE = Context(Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])


class LogObjective(Objective):
    """It keeps the order of the formula's values, of either sign, and near e^`level` follows their log."""

    label = "formula, on a compressed scale"

    def __init__(
        self, root: Node, region: Formula | None, box: Box, sign: float, target: float | None, level: float
    ) -> None:
        form, self._level = in_logs(root), level
        excess = filled("size - level", size=form.log, level=level)
        ranked = filled("side*(max(excess, 0) + 1/(1 - min(excess, 0)))", side=form.sign, excess=excess)
        super().__init__(ranked, region, box, sign, target)

    def log_size(self, cost: float) -> float:
        size = abs(cost)
        return self._level + (size - 1 if size >= 1 else 1 - 1 / size) if size else -math.inf

    def value(self, cost: float) -> Decimal:
        size = WIDE.exp(Decimal(self.log_size(cost)))
        return size.copy_negate() if self.sign * cost < 0 else size

    def gap(self, cost: float, other: float) -> Decimal:
        return WIDE.subtract(self.value(cost), self.value(other)).copy_abs()


def level_beyond_floats(
    root: Node, region: Formula | None, box: Box, sign: float, stream: Stream
) -> float | None:
    """The logarithm of the optimum's size, roughly, if the formula overflows or underflows there."""
    if not in_logs(root).extreme:
        return None
    plain, logs = program_of(box.names, root), LogObjective(root, region, box, sign, None, 0.0)

    def is_lost(points: Array) -> bool:
        sizes, costs = np.abs(plain.evaluate(points)[0]), logs.costs(points)
        is_held = (sys.float_info.min <= sizes) & (sizes < math.inf)
        return bool((np.isfinite(costs) & (costs != 0) & ~is_held).any())

    if not is_lost(box.scatter(stream, POINTS)):
        return None
    nowhere, most = np.append(box.anchor, sys.float_info.max), EVALUATIONS_A_VARIABLE * box.dimension
    search = EVOLUTION.begin(logs, 0, nowhere, most, stream)
    best = EVOLUTION.advance(logs, search, (math.inf, 0.0), most, stream)[0].best
    level = logs.log_size(float(best[COST]))
    # One that runs away even in logarithms is unbounded, or levels off at 0.
    return level if abs(level) < -DEEPEST and is_lost(best[:COST, None]) else None
