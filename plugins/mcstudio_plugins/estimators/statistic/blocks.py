"""Large samples in few numbers: one value stands for each block of neighbouring ranks."""

import math
from functools import cached_property

import numpy as np
import scipy

from mcstudio.api import Array
from mcstudio.formula import Distribution
from mcstudio.toolkit.unseen.scores import REACH
from mcstudio_plugins.estimators.statistic.statistic import Statistic

#: Samples of up to this size are held whole. None is held in more than MOST_BLOCKS numbers.
WHOLE, MOST_BLOCKS = 1 << 10, 1 << 17
#: A block holds this share of the sd of the number of values beyond it, so the extremes stand alone.
WIDTH = 0.25
#: Blocks are checked against so many whole samples.
CHECKS = 5
#: Within this score, a table of quantiles keeps its digits and is much faster.
TABLED = 4
KNOTS = np.linspace(-REACH, REACH, 1 << 13)


class Blocks:
    """A sample's normal scores, as a function of independent ones. The first is one value in no order."""

    def __init__(self, population: Distribution, size: int, width: float = 0.0) -> None:
        self.population, self.size = population, size
        #: The values that each stands for. None if that is always one.
        self.counts: Array | None = None
        self.shares, self.dimension = np.full(size, 1 / size), size
        if width:
            steps = np.arange(0, math.sqrt((size - 1) // 2), width / 2)
            lower = np.unique(np.floor(steps**2))
            edges = np.unique([*lower, (size - 1) // 2, *(size - 1 - lower)])
            self.counts, self._ranks = np.append(1, np.diff(edges)), (edges[:-1] + edges[1:] + 1) / 2
            self.shares, self.dimension = self.counts / size, len(self.counts) + 2

    def scores(self, free: Array) -> Array:
        """From a row of `dimension` independent normal scores for each sample."""
        if self.counts is None:
            return free
        # The gaps between uniform order statistics are gamma variables, here by Wilson and Hilferty.
        shapes, own = np.diff(self._ranks, prepend=0, append=self.size), free[:, 2:]
        gaps = np.maximum(1 - 1 / (9 * shapes) + own / (3 * np.sqrt(shapes)), 0)
        gaps *= gaps * gaps * shapes
        gaps[:, shapes == 1] = -scipy.special.log_ndtr(own[:, shapes == 1])
        half = len(self._ranks) // 2
        tails = np.hstack([gaps[:, :half].cumsum(axis=1), gaps[:, :half:-1].cumsum(axis=1)[:, ::-1]])
        # All are moved within their blocks at random, so that a count or a quantile is right on average.
        depths = np.where(np.arange(len(self._ranks)) < half, self._ranks, self._ranks - self.size)
        tails *= 1 + np.outer(scipy.special.ndtr(free[:, 1]) - 0.5, (self.counts[1:] - 1) / depths)
        ordered = scipy.special.ndtri(tails / gaps.sum(axis=1, keepdims=True)) * np.sign(depths)
        return np.hstack([free[:, :1], ordered])

    def drawn(self, count: int, generator: np.random.Generator) -> Array:
        """The scores of ordinary samples."""
        return self.scores(generator.standard_normal((count, self.dimension)))

    def at_quantile(self, scores: Array, p: float) -> tuple[Array, float, float]:
        """Each sample's score nearest that quantile, and the two shapes of its chance's beta distribution."""
        if self.counts is None:
            rank = round(p * (self.size - 1))
            return np.partition(scores, rank, axis=1)[:, rank], rank + 1, self.size - rank
        block = np.abs(self._ranks - p * self.size).argmin()
        return scores[:, 1 + block], self._ranks[block], self.size - self._ranks[block]

    def values(self, scores: Array) -> Array:
        if self.size > WHOLE and not self.population.discrete:
            return np.asarray(np.interp(scores, KNOTS, self.table))
        values = self.population.quantile(scipy.special.ndtr(scores).ravel()).reshape(scores.shape)
        far = np.abs(scores) > TABLED
        values[far] = self.population.at_scores(scores[far].clip(-REACH, REACH))
        return values

    @cached_property
    def table(self) -> Array:
        """The values at KNOTS."""
        return self.population.at_scores(KNOTS)

    def suit(self, statistic: Statistic) -> bool:
        """Whether they give it to within half its sd. A narrow window for x can fall between them."""
        generator, found = np.random.default_rng(0), []
        for _ in range(CHECKS):
            sums = generator.standard_exponential(self.size + 1).cumsum()
            whole = self.values(scipy.special.ndtri(sums[:-1] / sums[-1]))
            free = generator.integers(self.size)
            middles = (self._ranks - generator.random(len(self._ranks))).astype(np.intp)
            picked = whole[np.append(free, middles + (middles >= free))]
            found.append([statistic.of_samples(picked[None], self.counts), statistic.of_samples(whole[None])])
        rough, exact = np.array(found)[..., 0].T
        return not np.median(np.abs(rough - exact)) > exact.std() / 2 + 1e-12 * np.abs(exact).max()


@np.errstate(all="ignore")
def blocks_for(statistic: Statistic, population: Distribution, size: int) -> tuple[Blocks, bool]:
    """The fewest that suit the statistic, and whether any do."""
    if size <= WHOLE:
        return Blocks(population, size), True
    blocks = Blocks(population, size, width := WIDTH)
    while not (statistic.simple or blocks.suit(statistic)):
        finer = Blocks(population, size, width := width / 4)
        if finer.dimension > min(MOST_BLOCKS, size / 2):
            return (Blocks(population, size), True) if size <= MOST_BLOCKS else (blocks, False)
        blocks = finer
    return blocks, True
