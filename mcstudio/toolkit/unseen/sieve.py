"""Reaches a branch by bounds, where a climb finds no slope to follow, as in a chain of equalities."""

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.unseen.branches import as_formulas
from mcstudio.toolkit.unseen.scores import REACH, Marginals, Scores, score_between

#: So many halvings of an input's chance reach its furthest score.
MOST_HALVINGS = 110


def sieve(
    marginals: Marginals,
    way: Node,
    usual: float,
    count: int,
    generator: np.random.Generator,
    least_chance: float,
) -> tuple[float, Array]:
    """The chance that bounds let `way` differ from `usual`, and `count` such points, or none if too unlikely.

    The inputs are drawn in turn. While bounds refuse most draws of one, its range is halved and the halves
    that they refuse are dropped. This is stochastic enumeration (Rubinstein, 2013).
    """
    # In the order written, the inputs of one comparison come together.
    names = [node.text for node in way.walk() if node.kind == "name"]
    space = Scores(marginals, names)
    ranges = FormulaRanges(as_formulas(way), space.names, marginals.inputs.kinds)
    boxes = np.multiply.outer([-1.0, 1.0], np.full((len(space.names), count), float(REACH)))
    values, chance = np.array(space.ranges(*boxes[:, :, :1])).repeat(count, axis=2), 1.0
    for name in dict.fromkeys(each for each in (*names, *space.names) if each in space.axes):
        axis, group = space.axes[name], Scores(marginals, [name])
        rows = [space.axes[each] for each in group.names]
        for halving in range(MOST_HALVINGS + 1):
            low, high = boxes[:, axis]
            drawn, middle = (score_between(low, high, share) for share in (generator.random(count), 0.5))
            # Each box gives a draw and two halves, which come in random order.
            upper = generator.random(count) < 0.5
            halves = [np.where(each, [middle, high], [low, middle]) for each in (upper, ~upper)]
            boxes, values = boxes.repeat(3, axis=2), values.repeat(3, axis=2)
            boxes[:, axis] = np.stack([np.array([drawn, drawn]), *halves], axis=2).reshape(2, -1)
            values[:, rows] = group.ranges(*boxes[:, rows])
            left = np.abs(np.vstack(ranges.over(*values)) - usual).max(axis=0) > 0
            is_draw = np.arange(3 * count) % 3 == 0
            settled = left[is_draw].mean() >= 0.5 or halving == MOST_HALVINGS
            kept = np.flatnonzero(left & (is_draw == settled))
            chance *= len(kept) / (count if settled else 2 * count)
            if chance <= least_chance:
                return chance, boxes[0, :, :0]
            kept = kept[((np.arange(count) + generator.random()) * len(kept) / count).astype(int)]
            boxes, values = boxes[:, :, kept], values[:, :, kept]
            if settled:
                break
    return chance, boxes[0]
