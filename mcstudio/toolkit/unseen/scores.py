"""The inputs as functions of independent standard normal scores, in which a rare event is a distant one."""

import copy
from collections.abc import Collection
from functools import cached_property

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.formula import Distribution
from mcstudio.toolkit.inputs import Inputs

#: Nothing is sought beyond this score, or its chance.
REACH, LEAST_CHANCE = 12, 2e-33
#: A continuous input is taken to be straight between scores this far apart.
STEP = 1 / 8
_KNOTS = np.arange(-REACH, REACH + STEP, STEP)


class Marginals:
    """Each input's values by its own score. They are worked out when first needed."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.paired = dict(zip(inputs.paired, inputs.paired_data, strict=True))

    @cached_property
    def knots(self) -> Array:
        """A row for each input, which is 0 for a discrete one."""
        table = np.zeros((len(self.inputs.names), len(_KNOTS)))
        for row, each in enumerate(self.inputs.steps):
            if not each.discrete:
                table[row] = each.at_scores(_KNOTS)
        return table

    def moving_with(self, names: Collection[str]) -> tuple[str, ...]:
        """Those inputs, and any that are correlated or paired with them."""
        wanted = set(names)
        for group in (
            self.inputs.copula.names,
            self.inputs.paired,
            *(each.names for each in self.inputs.joint),
        ):
            wanted |= set(group) if wanted.intersection(group) else set()
        return tuple(name for name in self.inputs.names if name in wanted)

    def ordered_by(self, features: Array) -> "Marginals":
        """With the paired rows that are extreme in a feature last, and most of all in the first."""
        ranks = features.argsort(axis=1).argsort(axis=1)
        depths = np.minimum(ranks + 1, features.shape[1] - ranks) * np.arange(1, len(features) + 1)[:, None]
        order = np.argsort(-depths.min(axis=0))
        ordered = copy.copy(self)
        ordered.paired = {name: column[order] for name, column in self.paired.items()}
        return ordered


class Scores:
    """Some inputs, and those that move with them. Each has an axis; paired ones all follow the first's."""

    def __init__(self, marginals: Marginals, names: Collection[str]) -> None:
        inputs, self.names = marginals.inputs, marginals.moving_with(names)
        wanted = set(self.names)
        rows = [row for row, name in enumerate(inputs.names) if name in wanted]
        self.distributions: list[Distribution] = [inputs.distributions[row] for row in rows]
        self.axes = {name: axis for axis, name in enumerate(self.names)}
        self._marginals, self._knots = marginals, marginals.knots[rows]
        self._correlated = [self.axes[name] for name in inputs.copula.names if name in wanted]
        self._factor = inputs.copula.factor if self._correlated else np.empty((0, 0))
        self.paired = [self.axes[name] for name in inputs.paired if name in wanted]
        self._joint = [
            (group, [self.axes[name] for name in group.names])
            for group in inputs.joint
            if group.names[0] in wanted
        ]
        self.discrete = [axis for axis, each in enumerate(self.distributions) if each.discrete]
        #: The axes whose values jump, and so cannot be interpolated.
        self.jumping = [axis for axis, each in enumerate(self.distributions) if each.discrete or each.mixed]

    def direction(self, axis: int) -> tuple[list[int], Array]:
        """The axes that make up an input's own score, and their weights, whose squares add up to 1."""
        if axis in self._correlated:
            return self._correlated, self._factor[self._correlated.index(axis)]
        for group, axes in self._joint:
            if axis in axes:  # Only roughly its own score, which costs a search some efficiency and no more.
                return axes, group.factor[axes.index(axis)]
        return [self.paired[0] if axis in self.paired else axis], np.ones(1)

    def values(self, scores: Array) -> Array:
        """From a row for each axis to a row for each input."""
        if self._correlated:
            scores = scores.copy()
            scores[self._correlated] = self._factor @ scores[self._correlated]
        values = self._of_own_scores(scores)
        for group, axes in self._joint:
            values[axes] = group.values(values[axes])
        for axis in self.paired:
            column = self._marginals.paired[self.names[axis]]
            picked = scipy.special.ndtr(scores[self.paired[0]]) * len(column)
            values[axis] = column.take(picked.astype(np.intp), mode="clip")
        return values

    def ranges(self, low: Array, high: Array) -> tuple[Array, Array]:
        """From boxes of scores to boxes that hold the inputs' values there."""
        if self._correlated:
            low, high = low.copy(), high.copy()
            middle = self._factor @ (high + low)[self._correlated] / 2
            reach = np.abs(self._factor) @ (high - low)[self._correlated] / 2
            low[self._correlated], high[self._correlated] = middle - reach, middle + reach
        low, high = low.copy(), high.copy()
        low[self.paired], high[self.paired] = -REACH, REACH
        low, high = self._of_own_scores(low), self._of_own_scores(high)
        for group, axes in self._joint:
            low[axes], high[axes] = group.ranges(low[axes], high[axes])
        return low, high

    def _of_own_scores(self, scores: Array) -> Array:
        values = _interpolated(self._knots, np.ascontiguousarray(scores))
        for axis in self.jumping:
            values[axis] = self.distributions[axis].at_scores(scores[axis])
        return values


def chance_between(low: Array, high: Array) -> Array:
    """It works from the nearer tail, where probabilities keep their digits."""
    near, far = np.minimum(high, -low), np.minimum(low, -high)
    return np.asarray(scipy.special.ndtr(near) - scipy.special.ndtr(far))


def score_between(low: Array, high: Array, share: Array | float) -> Array:
    """The score that has this share of the chance between two others on its outer side."""
    beyond = scipy.special.ndtr(np.minimum(low, -high))
    scores = scipy.special.ndtri(beyond + share * chance_between(low, high))
    return np.asarray(np.where(low + high > 0, -scores, scores).clip(low, high))


@kernel
def _interpolated(knots: Array, scores: Array) -> NDArray[np.float64]:
    values = np.empty(scores.shape)
    for row in range(scores.shape[0]):
        for i in range(scores.shape[1]):
            place = (min(max(scores[row, i], -REACH), REACH) + REACH) / STEP
            knot = min(int(place), knots.shape[1] - 2)
            values[row, i] = knots[row, knot] + (place - knot) * (knots[row, knot + 1] - knots[row, knot])
    return values
