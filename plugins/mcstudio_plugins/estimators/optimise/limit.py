"""What bounds on the formula show: a cost that no point can beat, a point that searches missed, or a pole."""

import math
from functools import cached_property

import numpy as np

from mcstudio.api import Array, Record
from mcstudio.toolkit.bounds.poles import FEW_AXES, SingularitySearch, with_rounding
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.bounds.survey import Goal, survey
from mcstudio.toolkit.trees import build
from mcstudio_plugins.estimators.optimise.objective import COST, NEGLIGIBLE, Objective

#: Enough to follow each variable down to the spacing of floats at a few places.
SPLITS_A_VARIABLE = 256
#: A split costs about as much as this many evaluations, so a survey takes no longer than the run so far.
EVALUATIONS_A_SPLIT = 16
#: The operations that one survey may spend on bounds of boxes, which is about a tenth of a second.
MOST_WORK = 1 << 22
#: In an infinite range, a second survey keeps within this many times the best point's size.
NEARBY = 1e3


class Limit(Record, stored_as="optimise.limit"):
    """What the surveys so far have shown."""

    #: No point costs less.
    cost: float = -math.inf
    #: The evaluations that had been made at the last survey.
    evaluations: int = 0
    #: A point that beat the searches, then its cost; and the widths of the box that it was found in.
    needle: Array | None = None
    widths: Array | None = None
    #: A point towards which the cost falls without limit.
    pole: Array | None = None


def open_valleys(objective: Objective, best: Array, times: float) -> list[str]:
    """The variables that have run far, and do better so many times further out if the others follow."""
    box, point, names = objective.box, best[:COST], []
    has_run = np.where(point < 0, box.open_below, box.open_above) & (np.abs(point) > times)
    for axis in np.flatnonzero(has_run & (best[COST] > -math.inf))[:FEW_AXES]:
        ranges = FormulaRanges.of_trees(box.names, build("negate", objective.cost))
        reach = times**2 * objective.sizes(point)
        low, high = np.clip([point - reach, point + reach], box.low, box.high)
        low[axis] = high[axis] = times * point[axis]
        splits = min(SPLITS_A_VARIABLE * box.dimension, MOST_WORK // FEW_AXES // ranges.size // box.dimension)
        left = survey(ranges, low, high, splits + 1, Goal(by_mass=False, floor=-float(best[COST])))
        if left.low.size and objective.wary.costs((left.low + left.high) / 2).min() < best[COST]:
            names.append(box.names[axis])
    return names


class LimitSearch:
    def __init__(self, objective: Objective) -> None:
        self._objective, self._box = objective, objective.box

    @cached_property
    def _ranges(self) -> FormulaRanges:
        return FormulaRanges.of_trees(self._box.names, build("negate", self._objective.cost))

    def tightened(
        self, objective: Objective, limit: Limit, known: Array, best: Array, margin: float, evaluations: int
    ) -> Limit:
        """Survey the boxes that could beat `best` by more than `margin`. `known` is any point with a cost."""
        box, to_beat, limit = self._box, float(best[COST]) - margin, limit.replace(evaluations=evaluations)
        if to_beat == -math.inf:
            return limit.replace(pole=self._pole(known, best))
        splits = SPLITS_A_VARIABLE * box.dimension + evaluations // EVALUATIONS_A_SPLIT
        # A split may try every axis.
        splits = min(splits, MOST_WORK // (self._ranges.size * box.dimension) + 1)
        goal = Goal(by_mass=False, floor=-to_beat)
        surveys = [survey(self._ranges, box.low, box.high, splits, goal)]
        limit = limit.replace(cost=max(limit.cost, -float(surveys[0].most.max(initial=-best[COST]))))
        if limit.cost >= to_beat:
            return self._with_pole(limit, known, best)
        if not box.finite.all():  # Loose bounds far out may have taken all the work.
            reach = NEARBY * self._objective.sizes(best[:COST])
            near = np.clip([best[:COST] - reach, best[:COST] + reach], box.low, box.high)
            surveys.append(survey(self._ranges, near[0], near[1], splits, goal))
        low, high = np.hstack([each.low for each in surveys]), np.hstack([each.high for each in surveys])
        costs = objective.costs(centres := (low + high) / 2)
        if costs[first := costs.argmin()] < to_beat:
            best = np.append(centres[:, first], costs[first])
            limit = limit.replace(needle=best, widths=high[:, first] - low[:, first])
        return self._with_pole(limit, known, best)

    def _with_pole(self, limit: Limit, known: Array, best: Array) -> Limit:
        """Where only rounding keeps an end off a pole, the floats' own limit is none."""
        rounded = with_rounding(self._box.low, self._box.high)[:, :, None]
        if limit.cost > -math.inf and self._ranges.over(*rounded)[1][0, 0] < math.inf:
            return limit
        pole = self._pole(known, best)
        return limit if pole is None else limit.replace(cost=-math.inf, pole=pole)

    def _pole(self, known: Array, best: Array) -> Array | None:
        """A bound can be infinite where the formula is not, as for sin(x)/x, so the growth is measured."""
        box, objective = self._box, self._objective
        gain = build("log", build("max", build("-", float(known[COST]), objective.cost), 0))
        # A pole may show only along one axis, as where a likelihood's width shrinks about one observation.
        point, moving = best[:COST, None], np.eye(box.dimension, dtype=bool)
        reach = moving * NEGLIGIBLE * objective.sizes(point[:, 0])
        near = np.clip([point - reach, point + reach], box.low[:, None], box.high[:, None])
        suspects = moving[(self._ranges.over(*near)[1][0] == math.inf) & (box.dimension > 1)]
        for free in (True, *suspects):
            low, high = np.where(free, [box.low, box.high], point.T)
            if poles := SingularitySearch(box.names, gain, low, high).poles(point):
                return poles[0].point
        return None
