"""Bounds on the outputs over ever larger boxes of the inputs, and the chance of a trial outside each."""

import math

import numpy as np
import scipy

from mcstudio.api import Array
from mcstudio.formula import Formulas
from mcstudio.toolkit.bounds.poles import with_rounding
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.growth import growth_power
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output
from mcstudio.toolkit.unseen.scores import REACH

#: Each box takes every input out to one of these scores.
LEVELS = np.arange(0.5, REACH + 0.5, 0.5)
#: A pole counts within this score, or chance. Every ratio of normal inputs has one somewhere.
POLE_SCORE, POLE_CHANCE = 6.0, 1e-9
#: A variance is infinite where values grow as their chance to the power -1/2. Just short of that, most of
#: it lies beyond the last box.
STEEPEST_GROWTH = 0.49


class Envelope:
    """One output's bounds in each box, up to the last in which they are finite."""

    def __init__(self, least: Array, most: Array, drivers: int, limits: Array) -> None:
        #: Its least and greatest value for any inputs at all, however unlikely. NaN if it has none.
        self.limits = limits
        finite = np.logical_and.accumulate(np.isfinite(least) & np.isfinite(most))
        self.least, self.most = least[finite], most[finite]
        self.is_finite = bool(finite.all())
        self.may_have_pole = not finite[LEVELS <= POLE_SCORE].all()
        self._outside = 2 * drivers * scipy.special.ndtr(-LEVELS[finite])

    @property
    def growth(self) -> float:
        """The power of their chance at which the last bounds widen."""
        if self.may_have_pole:
            return math.inf
        spans = (self.most / 2 - self.least / 2)[-2:]
        return 0.0 if spans[0] == spans[1] else float(growth_power(1 / self._outside[-2:], np.log(spans)))

    @property
    def span(self) -> float:
        return math.inf if self.may_have_pole else float(self.most[-1] - self.least[-1])

    def points(self, chance: float) -> tuple[Array, Array]:
        """Values with weights, at least as extreme as any part of the output that has this chance."""
        outside = np.minimum(self._outside, chance)
        weights = np.concatenate([[chance], outside[:-1]]) - outside
        return np.concatenate([self.least, self.most]), np.concatenate([weights, weights])


def envelopes(formulas: Formulas, inputs: Inputs, outputs: list[Output]) -> dict[int, Envelope]:
    """By the output's row. They hold however the inputs depend on each other."""
    scores = np.append(-LEVELS, LEVELS)
    values = np.array([each.at_scores(scores) for each in inputs.distributions]).reshape(-1, 2, len(LEVELS))
    ranges, boxes = FormulaRanges(formulas, inputs.names, inputs.kinds), values.swapaxes(0, 1)
    least, most = ranges.over(*boxes)
    discrete = np.array([each.discrete for each in inputs.distributions], bool)[:, None]
    most[np.isinf(ranges.over(*np.where(discrete, boxes, with_rounding(*boxes)))).any(axis=0)] = np.inf
    supports = np.reshape([each.support for each in inputs.distributions], (-1, 2))
    limits = np.hstack(ranges.over(supports[:, :1], supports[:, 1:]))
    return {
        each.row: Envelope(least[each.row], most[each.row], len(each.drivers), limits[each.row])
        for each in outputs
    }
