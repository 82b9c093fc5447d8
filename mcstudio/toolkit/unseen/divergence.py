"""Infinite moments that the formula shows, though a run may be too short or noisy to see them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Distribution
from mcstudio.toolkit.bounds.poles import SingularitySearch, with_rounding
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.growth import SLOWEST_DECAY, growth_power
from mcstudio.toolkit.logarithm import in_logs
from mcstudio.toolkit.precise import precise_values
from mcstudio.toolkit.rounding import POINTS, rounding, wide_scores
from mcstudio.toolkit.trees import build, program_of
from mcstudio.toolkit.unseen.envelope import POLE_CHANCE, POLE_SCORE
from mcstudio.toolkit.unseen.scores import REACH, STEP, chance_between
from mcstudio.toolkit.unseen.scout import ORDINARY, Scout

#: Growth is measured at these scores, which are as far as the longest runs reach.
_FAR = np.array([4.625, 5.375, 6.25, 7.0])
#: Growth that quickens is measured again as far out as intervals allow for.
_FURTHEST = REACH - 2 * STEP * np.arange(len(_FAR))[::-1]
#: A power law keeps this share of its slope from one of those to the next.
STEADY = 0.99
#: A value whose error is above this share of it could hide a power.
SPOILT = 1e-5
#: A pole is sought this near, in scores, to the most extreme point that is not too unlikely.
NEAR = 0.01
_MOMENTS = (1, "mean"), (2, "variance")


class Cause(NamedTuple):
    #: The lowest moment that is infinite: "mean" or "variance".
    moment: str
    #: The end of a sentence that says so, such as "because of the extremes of X".
    reason: str
    #: The input that it names, if any.
    input: str = ""


def cause_of(scout: Scout, may_have_pole: bool) -> Cause | None:
    # An input is on its end only by rounding. What lies there is judged by the growth towards it.
    ends = scout.space.values(np.tile([-REACH, REACH], (len(scout.inputs), 1)).astype(float))
    ends[scout.space.discrete + scout.space.paired] = np.nan
    overflows = scout.overflows * ~(scout.inputs[:, :, None] == ends[:, None]).any(axis=(0, 2))
    if overflows.sum() > POLE_CHANCE:
        name = scout.input_behind(int(overflows.argmax()))
        return Cause("mean", f"because a rare value of {name} makes it overflow or divide by 0", name)
    likely = scout.weightings.max(axis=0) > POLE_CHANCE / ORDINARY
    extreme = np.where(likely, np.abs(scout.values - np.median(scout.values[:ORDINARY])), 0).argmax()
    # A tail or a pole may lie in a rare branch, which the extreme point will have taken.
    origins = scout.scores[:, [0, 1, int(extreme)]]
    causes = [*_tails(scout, origins), *(_poles(scout, origins) if may_have_pole else ())]
    return min(causes, key=lambda each: each.moment, default=None)


def _tails(scout: Scout, origins: Array) -> Iterator[Cause]:
    """An output that grows as p^-k at an input's tail probability p has no moment of order 1/k."""
    space = scout.space
    program = program_of(space.names, scout.root)
    loses_digits = rounding(program, space.values(wide_scores(len(space.names), POINTS)))[0].loses_digits
    for axis in sorted(set(range(len(space.names))) - set(space.discrete)):
        far = np.array([far_scores(space.distributions[axis], side) for side in (1, -1)])
        scores = np.concatenate([far[0], -far[1], [0]])
        values = _along(scout, origins, axis, scores)
        results = program.evaluate(values)[0]
        if loses_digits:
            spoilt = rounding(program, values)[0].error.size > SPOILT * np.abs(results)
            results[spoilt] = precise_values(space.names, scout.root, values[:, spoilt])
        results = results.reshape(-1, len(scores))
        logs = np.log(np.abs(results[:, :-1] - results[:, -1:])).reshape(-1, *far.shape)
        power = growth_power(1 / chance_between(far, far + np.inf), logs, STEADY).max()
        for moment in (*lost_moments(power), *_quickening(scout, origins, axis)):
            yield Cause(moment, f"because of the extremes of {space.names[axis]}", space.names[axis])


def lost_moments(power: float) -> list[str]:
    """Those that are infinite if values grow as their chance to minus this power."""
    return [moment for order, moment in _MOMENTS if order * (power - SLOWEST_DECAY) > 1]


def _quickening(scout: Scout, origins: Array, axis: int) -> list[str]:
    """The moments lost to growth that outruns every power, as exp of a t does, though only far out.

    It counts once the furthest values, for all their rarity, outweigh the ordinary ones.
    """
    form, chances = in_logs(scout.root), chance_between(_FURTHEST, _FURTHEST + np.inf)
    if not form.extreme:
        return []
    values = _along(scout, origins, axis, np.append(_FURTHEST, -_FURTHEST))
    logs = program_of(scout.space.names, form.log).evaluate(values).reshape(-1, len(chances))
    powers = growth_power(1 / chances, logs, 1 / STEADY)
    excess = logs[powers.argmax(), -1] - np.log(np.abs(scout.values[:ORDINARY]).max())
    lost = lost_moments(powers.max())
    return [moment for order, moment in _MOMENTS if moment in lost and order * excess > -np.log(chances[-1])]


def _along(scout: Scout, origins: Array, axis: int, scores: Array) -> Array:
    """The inputs as one of them goes to each score, from each origin in turn."""
    axes, weights = scout.space.direction(axis)
    points = np.repeat(origins[:, :, None], len(scores), axis=2)
    points[axes] += np.multiply.outer(weights, scores - (weights @ origins[axes])[:, None])
    return scout.space.values(points.reshape(len(points), -1))


def far_scores(distribution: Distribution, side: int) -> Array:
    """The far scores, drawn in until floats still tell the input from its end."""
    scores = np.arange(0, _FAR[-1] + STEP, STEP)
    *values, end = distribution.at_scores(side * np.append(scores, REACH))
    last = scores[np.abs(np.array(values) - end) * SPOILT > np.spacing(abs(end))].max(initial=0)
    return _FAR if last == _FAR[-1] else last - STEP * np.arange(len(_FAR))[::-1]


def _poles(scout: Scout, origins: Array) -> Iterator[Cause]:
    """Along each input that can move alone, and beside the last origin.

    A box over all the inputs at once would have poles in corners that no trial could reach.
    """
    space, held = scout.space, scout.space.values(origins)
    near = np.hstack(space.ranges(origins[:, -1:] - NEAR, origins[:, -1:] + NEAR))
    near[space.discrete] = held[space.discrete, -1:]
    boxes = [near]
    for axis, each in enumerate(space.distributions):
        if not each.discrete and len(space.direction(axis)[0]) == 1:
            for origin in held.T:
                boxes.append(np.column_stack([origin, origin]))
                boxes[-1][axis] = each.at_scores(np.array([-POLE_SCORE, POLE_SCORE]))
    log_size = build("log", build("abs", scout.root))
    _, most = FormulaRanges.of_trees(space.names, log_size).over(*with_rounding(*np.transpose(boxes)))
    for low, high in np.array(boxes)[most[0] == np.inf].swapaxes(1, 2):
        for pole in SingularitySearch(space.names, log_size, low, high).poles((low / 2 + high / 2)[:, None]):
            name = space.names[pole.axes[0]]
            reason = f"because {name} can reach a pole, such as a divisor of 0"
            if pole.diverges(1):
                yield Cause("mean", reason, name)
                return
            if pole.diverges(2):
                yield Cause("variance", reason, name)
