"""Samples in which more or fewer values than usual take a branch, as in sum(x > 4) >= 6.

A count is flat between its steps, so no climb is led to a rare one.
"""

import math
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.trees import program_of
from mcstudio.toolkit.unseen.branches import Trees, as_formulas
from mcstudio.toolkit.unseen.scores import REACH, chance_between
from mcstudio.toolkit.unseen.strata import KEPT_SHARE
from mcstudio_plugins.estimators.statistic.blocks import KNOTS, Blocks
from mcstudio_plugins.estimators.statistic.statistic import Statistic

#: Each knot stands for the scores in one cell.
_EDGES = np.concatenate([[-np.inf], (KNOTS[:-1] + KNOTS[1:]) / 2, [np.inf]])

Cells = NDArray[np.bool_]


class CountStratum:
    """Samples whose values fall in some cells with other chances, which move their count by whole sds."""

    def __init__(self, blocks: Blocks, cells: Cells, count: int) -> None:
        starts = np.flatnonzero(np.diff(cells, prepend=~cells[0]))
        self._blocks, self._edges, self._inside = blocks, np.append(_EDGES[starts], np.inf), cells[starts]
        self._chances = chance_between(self._edges[:-1], self._edges[1:])
        own = self._chances[self._inside].sum()
        # On this scale a count has the same sd at any chance.
        angles = math.asin(math.sqrt(own)) + np.arange(-REACH, REACH + 1) / (2 * math.sqrt(blocks.size))
        others = np.sin(angles[(angles > 0) & (angles < math.pi / 2)]) ** 2
        #: A row for each chance: how much likelier a value is outside the cells, and inside.
        self._gains = np.column_stack([(1 - others) / (1 - own), others / own])
        self._each = count // len(others)

    def drawn(self, generator: np.random.Generator) -> Array:
        """The values keep their order, as blocks need."""
        found = []
        for gains in self._gains[:, self._inside.astype(np.intp)]:
            scores, tails = self._blocks.drawn(self._each, generator), []
            for way in (1, -1):  # Each tail keeps its own digits.
                moved, own = (np.append(0, (by * self._chances)[::way].cumsum()) for by in (gains, 1))
                tails.append(np.interp(scipy.special.ndtr(way * scores), moved, own))
            found.append(np.sign(tails[1] - tails[0]) * scipy.special.ndtri(np.minimum(*tails)))
        return np.vstack(found).clip(-REACH, REACH)

    def density(self, scores: Array) -> Array:
        shares = self._inside[np.searchsorted(self._edges[1:-1], scores)] @ self._blocks.shares
        logs = np.log(self._gains) @ [1 - shares, shares] * self._blocks.size
        return np.asarray(self._each * np.exp(logs).sum(axis=0))


def count_strata(statistic: Statistic, blocks: Blocks, count: int) -> list[CountStratum]:
    """Of about `count` samples, for each rare branch that a value can take and for the rarest together."""
    if statistic.root.kind == "name" and len(statistic.stages) == 1 and statistic.is_smooth:
        return []  # Values add to it one by one.
    branches = sorted(_rarer_ways(statistic, blocks), key=_chance)
    # A climb meets a commoner branch at every step.
    every = {each.tobytes(): each for each in (*branches, *accumulate(branches, np.logical_or))}
    return [CountStratum(blocks, each, count) for each in every.values() if 0 < _chance(each) < KEPT_SHARE]


def _chance(cells: Cells) -> float:
    return float(chance_between(_EDGES[:-1][cells], _EDGES[1:][cells]).sum())


def _rarer_ways(statistic: Statistic, blocks: Blocks) -> Iterator[Cells]:
    """Where a branch goes another way than for most values, with the reductions of an ordinary sample."""
    trees = Trees(as_formulas(*(stage.argument for stage in statistic.stages)), Inputs({}))
    ways = [branch.way for root in trees.roots for branch in trees.branches(root)]
    if blocks.population.discrete:
        yield blocks.table != blocks.table[len(KNOTS) // 2]
    if ways:
        usual = statistic.reduced(blocks.values(blocks.drawn(1, np.random.default_rng(0))), blocks.counts)
        inputs = np.array(np.broadcast_arrays(blocks.table, *usual.values()))
        for way in program_of(["x", *usual], *ways).evaluate(inputs):
            cells = np.abs(way - way[len(KNOTS) // 2]) > 0
            yield cells if _chance(cells) < 0.5 else ~cells
