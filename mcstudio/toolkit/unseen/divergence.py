"""Infinite moments that the formula shows, though a run may be too short or noisy to see them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array
from mcstudio.toolkit.bounds.poles import SingularitySearch, with_rounding
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.growth import growth_power
from mcstudio.toolkit.logarithm import in_logs
from mcstudio.toolkit.trees import build, program_of
from mcstudio.toolkit.unseen.envelope import POLE_CHANCE, POLE_SCORE
from mcstudio.toolkit.unseen.scores import REACH, STEP, chance_between
from mcstudio.toolkit.unseen.scout import ORDINARY, Scout
from mcstudio.toolkit.unseen.tail_growth import FAR_SCORES, MOMENTS, STEADY, TailGrowth, lost_moments, moved

#: Growth that quickens is measured again as far out as intervals allow for.
_FURTHEST = REACH - 2 * STEP * np.arange(len(FAR_SCORES))[::-1]
#: A pole is sought this near, in scores, to the most extreme point that is not too unlikely.
NEAR = 0.01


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
    space, growth = scout.space, TailGrowth(scout)
    for axis in sorted(set(range(len(space.names))) - set(space.discrete)):
        name = space.names[axis]
        for power, other in growth.powers(origins, axis):
            reason = f"because of the extremes of {name}" + f" at some values of {other}" * bool(other)
            yield from (Cause(moment, reason, name) for moment in lost_moments(power))
        for moment in _quickening(scout, origins, axis):
            yield Cause(moment, f"because of the extremes of {name}", name)


def _quickening(scout: Scout, origins: Array, axis: int) -> list[str]:
    """The moments lost to growth that outruns every power, as exp of a t does, though only far out.

    It counts once the furthest values, for all their rarity, outweigh the ordinary ones.
    """
    form, chances = in_logs(scout.root), chance_between(_FURTHEST, _FURTHEST + np.inf)
    if not form.extreme:
        return []
    values = scout.space.values(moved(scout.space, origins, axis, np.append(_FURTHEST, -_FURTHEST)))
    logs = program_of(scout.space.names, form.log).evaluate(values).reshape(-1, len(chances))
    powers = growth_power(1 / chances, logs, 1 / STEADY)
    excess = logs[powers.argmax(), -1] - np.log(np.abs(scout.values[:ORDINARY]).max())
    lost = lost_moments(powers.max())
    return [moment for order, moment in MOMENTS if moment in lost and order * excess > -np.log(chances[-1])]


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
