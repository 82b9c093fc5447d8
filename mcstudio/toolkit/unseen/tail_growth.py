"""The power of its tail probability at which an output grows, as one input goes out into a tail."""

from collections.abc import Iterator

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Distribution
from mcstudio.toolkit.growth import SLOWEST_DECAY, growth_power
from mcstudio.toolkit.precise import precise_values
from mcstudio.toolkit.rounding import POINTS, rounding, wide_scores
from mcstudio.toolkit.trees import program_of
from mcstudio.toolkit.unseen.branches import names_in
from mcstudio.toolkit.unseen.envelope import POLE_SCORE
from mcstudio.toolkit.unseen.scores import REACH, STEP, Scores, chance_between
from mcstudio.toolkit.unseen.scout import Scout

#: Growth is measured at these scores, which are as far as the longest runs reach.
FAR_SCORES = np.array([4.625, 5.375, 6.25, 7.0])
#: A power law keeps this share of its slope from one of those to the next.
STEADY = 0.99
#: A value whose error is above this share of it could hide a power.
SPOILT = 1e-5
MOMENTS = (1, "mean"), (2, "variance")
#: An input in an exponent is put at these scores. The first two show how the power nears its last value.
_EXPONENT_SCORES = np.array([5.0, 5.5, POLE_SCORE])
#: So many halvings find the edge of a step well enough to tell a power.
_HALVINGS = 20


class TailGrowth:
    def __init__(self, scout: Scout) -> None:
        self._space, self._root = space, root = scout.space, scout.root
        self._program = program_of(space.names, root)
        wide = space.values(wide_scores(len(space.names), POINTS))
        self._loses_digits = rounding(self._program, wide)[0].loses_digits
        exponents = (
            node.operands[-1] for node in root.walk() if node.operands and node.text in ("^", "pow", "exp")
        )
        self._in_exponents = sorted(space.axes[name] for name in names_in(*exponents))
        self._steps = [each.way for each in scout.branches if each.margin and not each.is_condition]
        self._in_steps = names_in(*self._steps)

    def powers(self, origins: Array, axis: int) -> Iterator[tuple[float, str]]:
        """From any of the origins. Each comes with the other input that it needs at an extreme, if any."""
        far = np.array([far_scores(self._space.distributions[axis], side) for side in (1, -1)])
        logs, rarities = self._logs(origins, axis, far), _rarities(far)
        yield growth_power(rarities, logs, STEADY).max(), ""
        rough = np.nan_to_num(growth_power(rarities, logs), posinf=0, neginf=0)
        # Steps can hide up to half of a rise.
        if self._space.names[axis] in self._in_steps and lost_moments(2 * rough.max()):
            yield self._of_steps(origins, axis, far), ""
        if np.ptp(rough, axis=0).max() > -SLOWEST_DECAY:
            yield from self._with_exponents(origins[:, :1], axis, far)

    def _logs(self, origins: Array, axis: int, far: Array) -> Array:
        """Of how far the output moves, by origin, side and score."""
        scores = moved(self._space, origins, axis, np.concatenate([far[0], -far[1], [0]]))
        results = self._results(self._space.values(scores)).reshape(origins.shape[1], -1)
        return np.asarray(np.log(np.abs(results[:, :-1] - results[:, -1:])).reshape(-1, *far.shape))

    def _results(self, values: Array) -> Array:
        results = self._program.evaluate(values)[0]
        if self._loses_digits:
            spoilt = rounding(self._program, values)[0].error.size > SPOILT * np.abs(results)
            results[spoilt] = precise_values(self._space.names, self._root, values[:, spoilt])
        return np.asarray(results)

    def _of_steps(self, origins: Array, axis: int, far: Array) -> float:
        """A staircase follows its power only at the edges, where each step has the chance of all beyond."""
        space, ways = self._space, program_of(self._space.names, *self._steps)
        outer = np.tile(np.concatenate([far[0], -far[1]]), origins.shape[1])
        values = space.values(moved(space, origins, axis, outer[: far.size]))

        def at(scores: Array) -> Array:
            values[axis] = space.distributions[axis].at_scores(scores)
            return values

        inner, reached = np.zeros(len(outer)), ways.evaluate(at(outer))
        for _ in range(_HALVINGS):
            same = (ways.evaluate(at(middle := (inner + outer) / 2)) == reached).all(axis=0)
            inner, outer = np.where(same, inner, middle), np.where(same, middle, outer)
        logs = np.log(np.abs(self._results(at(outer)) - self._results(at(0 * outer)))).reshape(
            -1, far.shape[1]
        )
        return float(growth_power(_rarities(np.abs(outer).reshape(logs.shape)), logs, STEADY).max())

    def _with_exponents(self, origin: Array, axis: int, far: Array) -> Iterator[tuple[float, str]]:
        """Where the power is itself uncertain, its steepest values decide."""
        others = [each for each in self._in_exponents if each != axis]
        if not others:
            return
        scores = np.append(_EXPONENT_SCORES, -_EXPONENT_SCORES)
        origins = np.hstack([moved(self._space, origin, each, scores) for each in others])
        found = growth_power(_rarities(far), self._logs(origins, axis, far), STEADY).max(axis=1)
        for other, powers in zip(np.repeat(others, 2), found.reshape(-1, len(_EXPONENT_SCORES)), strict=True):
            gaps, last = powers[-1] - powers[:-1], powers[-1]
            # Just short of a power that loses a moment, that moment is about 1/gap. If the power only
            # touches that one, the moment is lost where 1/gap has no mean.
            closing = growth_power(_rarities(_EXPONENT_SCORES[:-1]), -np.log(gaps))
            is_reached = not (gaps > 0).all() or "mean" in lost_moments(float(closing))
            yield last if is_reached else last + 2 * SLOWEST_DECAY, self._space.names[other]


def _rarities(scores: Array) -> Array:
    return 1 / chance_between(scores, scores + np.inf)


def moved(space: Scores, origins: Array, axis: int, scores: Array) -> Array:
    """The scores as one input goes to each of its own, from each origin in turn."""
    axes, weights = space.direction(axis)
    points = np.repeat(origins[:, :, None], len(scores), axis=2)
    points[axes] += np.multiply.outer(weights, scores - (weights @ origins[axes])[:, None])
    return points.reshape(len(points), -1)


def lost_moments(power: float) -> list[str]:
    """Those that are infinite if values grow as their chance to minus this power."""
    return [moment for order, moment in MOMENTS if order * (power - SLOWEST_DECAY) > 1]


def far_scores(distribution: Distribution, side: int) -> Array:
    """The far scores, drawn in until floats still tell the input from its end."""
    scores = np.arange(0, FAR_SCORES[-1] + STEP, STEP)
    *values, end = distribution.at_scores(side * np.append(scores, REACH))
    last = scores[np.abs(np.array(values) - end) * SPOILT > np.spacing(abs(end))].max(initial=0)
    return FAR_SCORES if last == FAR_SCORES[-1] else last - STEP * np.arange(len(FAR_SCORES))[::-1]
