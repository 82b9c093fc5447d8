"""How much the parts of an output that a run has not drawn could add to its mean and variance."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Estimate
from mcstudio.formula import Formulas
from mcstudio.stats.intervals import UNSEEN_EVENTS
from mcstudio.stats.moments import Moments
from mcstudio.toolkit.bounds.arithmetic import FUNCTION_ERROR
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output
from mcstudio.toolkit.rounding import rounding
from mcstudio.toolkit.unseen.branches import Branch, Trees
from mcstudio.toolkit.unseen.divergence import Cause, cause_of
from mcstudio.toolkit.unseen.envelope import STEEPEST_GROWTH, Envelope, envelopes
from mcstudio.toolkit.unseen.scores import Marginals
from mcstudio.toolkit.unseen.scout import Scout

#: The scout's probabilities are rough, so they are multiplied by this.
SAFETY = 2.0
#: An output is scouted if its bounds let the unseen part pass this share of a half-width. That is the very
#: worst: all of the chance that a run can miss, at the furthest value.
SLIGHT = 0.5
#: A note says so when what has not been drawn makes an interval this many times as wide.
NOTED_WIDENING = 1.5


class Allowance(NamedTuple):
    """How far the mean could move down and up, and the square roots of how far the variance could."""

    below: float = 0.0
    above: float = 0.0
    narrower: float = 0.0
    wider: float = 0.0

    def on_mean(self, mean: Estimate) -> Estimate:
        if mean.low is None or mean.high is None:
            return mean
        return mean.replace(
            low=mean.value - math.hypot(mean.value - mean.low, self.below),
            high=mean.value + math.hypot(mean.high - mean.value, self.above),
        )

    def on_sd(self, sd: Estimate) -> Estimate:
        if sd.low is None or sd.high is None:
            return sd
        least = sd.value * math.sqrt(1 - (self.narrower / sd.value) ** 2) if self.narrower < sd.value else 0.0
        return sd.replace(
            low=max(sd.value - math.hypot(sd.value - sd.low, sd.value - least), 0.0),
            high=sd.value + math.hypot(sd.high - sd.value, math.hypot(sd.value, self.wider) - sd.value),
        )


class Unseen:
    """Of one output. Its bounds settle most cases at once, and it is scouted only when they do not."""

    def __init__(self, output: Output, envelope: Envelope, trees: Trees, marginals: Marginals) -> None:
        self._output, self.envelope, self.trees, self.marginals = output, envelope, trees, marginals
        self.root = trees.roots[output.row]
        growth = 0.0 if output.is_condition or not output.drivers else envelope.growth
        self._is_tame = growth < STEEPEST_GROWTH
        # Steps can hide up to half of a rise.
        self._may_diverge = not self._is_tame or (2 * growth >= STEEPEST_GROWTH and self._has_jumps)

    @cached_property
    def is_fixed(self) -> bool:
        """Whether nothing within reach changes it, as when its only branch has no chance."""
        if self._output.is_condition or not self.envelope.is_finite:
            return False
        return self.envelope.span == 0 or (
            self.scout.has_null_branch and not (self.scout.unreached or np.ptp(self.scout.values))
        )

    @cached_property
    def branches(self) -> list[Branch]:
        return self.trees.branches(self.root)

    @cached_property
    def _has_jumps(self) -> bool:
        return any(each.jumps for each in self.branches)

    @cached_property
    def scout(self) -> Scout:
        return Scout(self.marginals, self.root, self.branches, self.envelope)

    @cached_property
    def cause(self) -> Cause | None:
        """Why a moment is infinite, where the formula shows that."""
        return cause_of(self.scout, self.envelope.may_have_pole) if self._may_diverge else None

    @cached_property
    def has_finite_variance(self) -> bool:
        return not self.cause and (self._is_tame or self.scout.has_finite_variance)

    def could_matter(self, moments: Moments, widths: tuple[float, float], doubtful: bool = False) -> bool:
        """By the bounds alone. `widths` are the half-widths of the mean and the sd so far."""
        if not self._is_tame:
            return True
        # Bounds put a sum's terms at their extremes together, and so overstate its reach by about this.
        slack = 1 if doubtful or self._has_jumps else math.sqrt(len(self._output.drivers))
        values, weights = self.envelope.points(UNSEEN_EVENTS / moments.count)
        mean, sd = float(moments.mean[0]), float(moments.sd[0])
        below, above, _, wider = beyond_extremes(mean + (values - mean) / slack, weights, moments)
        return max(below, above) > SLIGHT * widths[0] or math.hypot(sd, wider) - sd > SLIGHT * widths[1]

    def beyond(self, moments: Moments) -> Allowance:
        """What lies beyond the extremes drawn.

        What lies between them is no worse than one more trial at an extreme, which intervals allow for.
        """
        scout = self.scout
        found = (beyond_extremes(scout.values, SAFETY * each, moments) for each in scout.weightings)
        return Allowance(
            *np.sum([list(map(max, *found)), *self._unreached(moments).values()], axis=0).tolist()
        )

    def _unreached(self, moments: Moments) -> dict[str, Allowance]:
        """By the branch's text. All that is known of each is that the trials have not met it."""
        found = {}
        for branch, chance, bounds in self.scout.unreached:
            weight = min(SAFETY * chance, UNSEEN_EVENTS / moments.count) / bounds.shape[1]
            found[branch.text] = beyond_extremes(bounds.ravel(), np.full(bounds.size, weight), moments)
        return found

    def jumps(self, moments: Moments) -> Allowance:
        """What a few trials across a branch could change. A design's replicates can hide that by agreeing."""
        found, mean, few = [Allowance()], float(moments.mean[0]), UNSEEN_EVENTS / moments.count
        for taken, spared, weights in self.scout.changes if self.branches else ():
            gaps, sums = taken - spared, (taken - mean) + (spared - mean)
            roots = np.sign(gaps) * np.sign(sums) * np.sqrt(np.abs(gaps)) * np.sqrt(np.abs(sums))
            if weights.sum() * moments.count > 1:  # Then it may have been taken too often as well.
                gaps, roots, weights = np.append(gaps, -gaps), np.append(roots, -roots), np.tile(weights, 2)
            moves = (_worst(sign * gaps, SAFETY * weights, few, 1) for sign in (-1, 1))
            spreads = (_worst(sign * roots, SAFETY * weights, few, 2) for sign in (-1, 1))
            found.append(Allowance(*moves, *spreads))
        return Allowance(*np.max(found, axis=0).tolist())

    def source(self, moments: Moments) -> str:
        """The part of the formula that most of the allowance comes from."""
        scout, mean = self.scout, float(moments.mean[0])
        unreached = {text: each.wider for text, each in self._unreached(moments).items()}
        if sum(unreached.values()) > self.beyond(moments).wider / 2:
            return f"one branch of {max(unreached, key=unreached.__getitem__)}, which may not be possible"
        excess = np.abs(scout.values - scout.values.clip(moments.min[0], moments.max[0]))
        sizes = (excess / excess.max()) * (np.abs(scout.values - mean) / excess.max())
        shares = scout.weightings.max(axis=0) * sizes
        point = int(shares.argmax())
        worst, *_ = rounding(scout.program, scout.inputs[:, [point]])
        if worst.error.size[0] > abs(scout.values[point] - mean) / 2:
            return f"a value of {scout.input_behind(point)} at which rounding spoils the formula"
        # A branch stands out if it holds far more of the allowance than of the probability.
        parts, chances = scout.taken @ shares / shares.sum(), scout.taken @ scout.weights
        if (standing := np.where(parts > 4 * chances, parts * -np.log(chances), 0)).any():
            branch, others = scout.branches[standing.argmax()], parts[standing.argmax()] < 0.5
            kind = "a rare value" if branch.margin is None else "one branch"
            return f"{kind} of {branch.text}{', or others like it' * bool(others)}"
        return f"a rare value of {scout.input_behind(point)}"


def much_wider(*pairs: tuple[Estimate, Estimate]) -> list[str]:
    """The names of those that are, from each estimate with its allowance and without."""
    return [
        whole.name
        for whole, drawn in pairs
        if (whole.half_width or 0) > NOTED_WIDENING * (drawn.half_width or 0)
    ]


@np.errstate(all="ignore")
def unseen_of(formulas: Formulas, inputs: Inputs, outputs: list[Output]) -> dict[int, Unseen]:
    """By the output's row."""
    bounds, trees, marginals = (
        envelopes(formulas, inputs, outputs),
        Trees(formulas, inputs),
        Marginals(inputs),
    )
    return {each.row: Unseen(each, bounds[each.row], trees, marginals) for each in outputs}


def beyond_extremes(values: Array, weights: Array, moments: Moments) -> Allowance:
    low, high, mean = float(moments.min[0]), float(moments.max[0]), float(moments.mean[0])
    # An output that varies only by rounding has nothing beyond it.
    nearest = values.clip(low - FUNCTION_ERROR * abs(mean), high + FUNCTION_ERROR * abs(mean))
    excess = values - nearest
    roots = np.sqrt(weights * np.abs(excess)) * np.sqrt(np.abs((values - mean) + (nearest - mean)))
    below, above = (float(weights @ np.maximum(sign * excess, 0)) for sign in (-1, 1))
    return Allowance(below, above, wider=_norm(roots))


def _worst(sizes: Array, weights: Array, chance: float, power: int) -> float:
    """The norm of the largest positive sizes, as far as they have this chance between them."""
    order = np.argsort(-sizes)[: np.count_nonzero(sizes > 0)]
    weights = np.diff(np.minimum(np.cumsum(weights[order]), chance), prepend=0)
    return float(weights @ sizes[order]) if power == 1 else _norm(np.sqrt(weights) * sizes[order])


def _norm(values: Array) -> float:
    """Squares could overflow."""
    unit = float(values.max(initial=0))
    return unit * float(np.linalg.norm(values / unit)) if 0 < unit < math.inf else unit
