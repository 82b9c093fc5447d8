"""Three ways to put points where trials seldom go. Each knows how densely it puts them."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.toolkit.bounds.survey import descend
from mcstudio.toolkit.rounding import NEGLIGIBLE
from mcstudio.toolkit.unseen.envelope import POLE_CHANCE
from mcstudio.toolkit.unseen.scores import REACH, Scores, chance_between, score_between

#: The cells along one input are this wide in its score, unless it has fewer values than that makes cells.
CELL = 0.25
#: Each level of a climb keeps this share of the points, and then moves each so many times.
KEPT_SHARE, MOVES = 1 / 8, 5
#: A score beyond this has been driven there.
EXTREME = 3.0
#: A goal is out of reach at this many times the scatter of the climbs' ends.
SCATTERS = 20
#: A height with this chance has been met so often that it is the top.
COMMON = 1 / 128
#: A survey splits this many axes, in so many rounds of so many boxes.
MOST_AXES, ROUNDS, BOXES_A_ROUND = 12, 64, 16
#: It leaves a box that could add less than this share of what they all could.
SMALL_SHARE = 0.005

Height = Callable[[Array], Array]


class Stratum(NamedTuple):
    scores: Array
    #: From any points' scores: how many of this stratum's there are for each unit of probability near them.
    density: Callable[[Array], Array]


def along_input(space: Scores, axis: int, scores: Array) -> Stratum:
    """`scores`, moved so that every stretch of one input's range, or each of its values, gets as many."""
    edges = np.arange(-REACH, REACH + CELL, CELL)
    atoms = space.distributions[axis].atoms
    if axis in space.paired:  # The last few rows each have a cell.
        count = len(space.distributions[axis].arguments["values"])
        beyond = np.unique(np.geomspace(1, count, len(edges) - 1).round())[::-1] / count
        edges = np.append(-scipy.special.ndtri(beyond), REACH).clip(-REACH, REACH)
    elif atoms is not None and len(atoms[1]) < len(edges):
        below, above = np.cumsum(atoms[1])[:-1], np.cumsum(atoms[1][::-1])[-2::-1]
        between = np.where(below < above, scipy.special.ndtri(below), -scipy.special.ndtri(above))
        edges = np.unique(np.append(between, [-REACH, REACH]).clip(-REACH, REACH))
    elif (distribution := space.distributions[axis]).mixed:  # No cell straddles the jump from 0.
        jumps = scipy.special.ndtri(distribution.cdf([-np.finfo(float).tiny, 0]))
        edges = np.unique(np.append(edges, jumps).clip(-REACH, REACH))
    chances, each = chance_between(edges[:-1], edges[1:]), scores.shape[1] // (len(edges) - 1)
    wanted = score_between(edges[:-1, None], edges[1:, None], (np.arange(each) + 0.5) / each).ravel()
    axes, weights = space.direction(axis)
    moved = scores[:, : len(wanted)].copy()
    moved[axes] -= np.outer(weights, weights @ moved[axes])
    moved[axes] += np.outer(weights, wanted)
    return Stratum(moved, lambda at: each / chances[np.searchsorted(edges[1:-1], weights @ at[axes])])


class Level(NamedTuple):
    """Points from where the height is at least `height`, and a generous figure for the chance of that."""

    height: float
    chance: float
    scores: Array


def climb(
    height: Height,
    scores: Array,
    generator: np.random.Generator,
    least_chance: float,
    crossing: bool,
    margin: float = 1,
) -> Iterator[Level]:
    """Ever higher levels, by subset simulation (Au and Beck, 2001), which works in any dimension.

    It ends where the height is flat, unless it is `crossing` such places. Chances are raised by `margin`
    standard errors.
    """
    measure, heights, count = height, np.fmax(height(scores), -np.inf), scores.shape[1]
    chance, variance, step = 1.0, 0.0, 0.6
    while chance > least_chance:
        limit = np.partition(heights, -int(KEPT_SHARE * count))[-int(KEPT_SHARE * count)]
        kept = np.flatnonzero(heights >= limit if limit > heights.min() else heights > limit)
        if crossing and measure is height and len(kept) < KEPT_SHARE * count / 2:
            heights = (measure := _across(height, limit, scores))(scores)
            continue
        if not len(kept):
            return
        limit, chance = heights[kept].min(), chance * len(kept) / count
        # Points that share an ancestor are worth about half as much as independent ones.
        variance += 2 * (1 / len(kept) - 1 / count)
        parents = kept[np.arange(count) % len(kept)]
        scores, heights = scores[:, parents], heights[parents]
        # Each input that is held at an extreme shortens the steps.
        for _ in range(MOVES if measure is height else MOVES * min(_extremes(scores) + 1, 4)):
            # This move keeps the normal distribution, so only the level can reject it.
            tried = generator.standard_normal(scores.shape)
            tried *= step
            tried += math.sqrt(1 - step**2) * scores
            reached = measure(tried)
            accepted = reached >= limit
            scores, heights = np.where(accepted, tried, scores), np.where(accepted, reached, heights)
            step = min(step * max(accepted.mean() / 0.35, 0.25), 1.0)
        if measure is not height and limit == np.inf:
            measure, heights = height, height(scores)
        if measure is height:
            yield Level(
                float(heights.min()), min(chance * math.exp(margin * math.sqrt(variance)), 1.0), scores
            )


def chance_missed(climbs: list[list[Level]], towards_zero: bool) -> float:
    """The chance of what one of some climbs found and another missed, which holds whatever all have missed.

    Where slopes lead to the top, all end there, or part only where the chance is negligible. Where they do
    not, as for a hash, the ends are scattered. A goal of 0 is out of reach if it lies far beyond them.
    """
    lowest, *_, top = sorted((each[-1] for each in climbs), key=lambda level: level.height)
    if top.chance > COMMON or (towards_zero and -top.height > SCATTERS * (top.height - lowest.height)):
        return 0.0
    levels = [level for each in climbs for level in each[1:]]
    rounding = NEGLIGIBLE * max((abs(each.height) for each in levels if abs(each.height) < np.inf), default=0)
    return max((each.chance for each in levels if each.height > lowest.height + rounding), default=0.0)


def _extremes(scores: Array) -> int:
    return int(np.median((np.abs(scores) > EXTREME).sum(axis=0)))


def _across(height: Height, flat: float, scores: Array) -> Height:
    """A way off a flat stretch, as in a count of rare events: drive one more input to an extreme."""
    rank = min(_extremes(scores) + 1, len(scores))

    def measure(at: Array) -> Array:
        reached = height(at)
        return np.select(
            [reached > flat, reached == flat], [np.inf, np.sort(np.abs(at), axis=0)[-rank]], -np.inf
        )

    return measure


def surveyed(
    excess: Callable[[Array, Array], Array], scores: Array, generator: np.random.Generator
) -> Stratum:
    """`scores`, moved into the boxes whose chance times squared excess could be greatest.

    `excess` bounds how far the output is from its usual values in each box, from below and from above.
    """
    whole = np.full((len(scores), len(scores)), float(REACH))
    np.fill_diagonal(whole, 0)
    axes = np.argsort(excess(-whole, whole)[1], kind="stable")[:MOST_AXES]

    def worth(boxes: Array) -> tuple[Array, NDArray[np.bool_]]:
        """From the shape (2, axes, boxes): what each could add, and whether that is still unclear."""
        ends = np.zeros((2, len(scores), boxes.shape[2]))
        ends[:, axes] = boxes
        (least, most), chances = excess(*ends), chance_between(*boxes).prod(axis=0)
        most = np.where(np.isinf(most) & (chances < POLE_CHANCE), 0, np.minimum(most, 1e100))
        return chances * most**2, least < most / 2

    boxes = np.multiply.outer([-1.0, 1.0], np.full((len(axes), 1), float(REACH)))
    worths, unclear = worth(boxes)
    split_axes, cuts, children = np.full(1, -1), np.zeros(1), np.zeros(1, np.int64)
    for _ in range(ROUNDS):
        due = np.flatnonzero(unclear & (worths > max(SMALL_SHARE * worths.sum(), POLE_CHANCE)))
        if not len(due := due[np.argsort(-worths[due])[:BOXES_A_ROUND]]):
            break
        # Each axis is tried at its middle, which soon reaches a tail, and at its median.
        low, high = boxes[:, :, due]
        tried, along = (
            np.vstack([(low + high) / 2, score_between(low, high, 0.5)]),
            np.tile(range(len(axes)), 2),
        )
        halves = np.tile(boxes[:, :, None, None, due], (1, 1, 2, len(tried), 1))
        for side in range(2):
            halves[1 - side, along, side, range(len(tried))] = tried
        gains = [each.reshape(halves.shape[2:]) for each in worth(halves.reshape(2, len(axes), -1))]
        # Where no cut gains, the widest axis is cut.
        shares = np.minimum(gains[0].sum(axis=0) / worths[due], 0.95) - 1e-6 * (high - low)[along]
        best = shares.argmin(axis=0), np.arange(len(due))
        split_axes[due], cuts[due] = axes[along[best[0]]], tried[best]
        children[due] = len(worths) + 2 * best[1]
        boxes = np.dstack([boxes, halves[..., *best].swapaxes(2, 3).reshape(2, len(axes), -1)])
        worths[due], added = 0, 2 * len(due)
        worths, unclear = (
            np.append(old, new[:, *best].T) for old, new in zip((worths, unclear), gains, strict=True)
        )
        split_axes, cuts = np.append(split_axes, np.full(added, -1)), np.append(cuts, np.zeros(added))
        children = np.append(children, len(children) + np.arange(added))
    # The root keeps one loose bound from taking all the points.
    shares = np.sqrt(worths)
    counts = (shares / (shares.sum() or 1) * scores.shape[1]).astype(int)
    densities = np.where(counts, counts / chance_between(*boxes).prod(axis=0), 0)
    low, high = np.repeat(boxes, counts, axis=2)
    moved = scores[:, : counts.sum()].copy()
    moved[axes] = score_between(low, high, generator.random(low.shape))
    return Stratum(moved, lambda at: densities[descend(split_axes, cuts, children, at)])
