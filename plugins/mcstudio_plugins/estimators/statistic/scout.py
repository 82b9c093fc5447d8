"""Weighted samples that stand for all of a statistic's distribution, however rare a part."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import scipy

from mcstudio.api import Array
from mcstudio.formula import Distribution, Node
from mcstudio.stats.intervals import UNSEEN_EVENTS
from mcstudio.stats.moments import Moments
from mcstudio.toolkit.growth import SLOWEST_DECAY, growth_power
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.unseen.allowance import SAFETY, Allowance, beyond_extremes
from mcstudio.toolkit.unseen.branches import Trees, as_formulas
from mcstudio.toolkit.unseen.divergence import Cause
from mcstudio.toolkit.unseen.envelope import POLE_CHANCE, POLE_SCORE
from mcstudio.toolkit.unseen.scores import REACH, Marginals, Scores
from mcstudio.toolkit.unseen.scout import FEWEST_HITS
from mcstudio.toolkit.unseen.strata import Level, Stratum, along_input, climb
from mcstudio_plugins.estimators.statistic.statistic import Statistic

#: Larger samples are not scouted. The others have about so many values between them, or more if they must.
LARGEST_SIZE, VALUES = 1 << 14, 1 << 19
#: The samples in each of the three strata.
FEWEST, MOST = 96, 1536
#: A branch is sought down to this chance.
FURTHEST = POLE_CHANCE**2
#: Within this score, a table of quantiles keeps its digits and is much faster.
TABLED = 4
#: A line is searched for a pole at so many points, narrowing each time to two of their steps.
LINE_POINTS, NARROWINGS = 17, 12
_NEAR = np.array([1e-4, 1e-5, 1e-6])


class SampleScout:
    """It works in normal scores, and its samples depend on the problem alone. No estimate uses them."""

    def __init__(self, statistic: Statistic, population: Distribution, size: int) -> None:
        self._statistic, self._population, self._size = statistic, population, size

    @np.errstate(all="ignore")
    def beyond(self, moments: Moments) -> Allowance:
        values, weights = self._points
        finite = np.isfinite(values)
        # The run would have met anything likelier.
        chances = np.minimum(SAFETY * weights[finite], UNSEEN_EVENTS / moments.count)
        return beyond_extremes(values[finite], chances, moments)

    @cached_property
    @np.errstate(all="ignore")
    def cause(self) -> Cause | None:
        """Why a moment is infinite, where a sample that is not too unlikely shows that."""
        values, weights = self._points
        if weights[np.isinf(values)].sum() > POLE_CHANCE:
            return Cause("mean", "because a rare sample makes it overflow or divide by 0")
        if self._statistic.simple or self._population.discrete:
            return None
        power = max(map(_pole_power, self._lines()))
        for order, moment in enumerate(("mean", "variance"), 1):
            if order * (power - SLOWEST_DECAY) > 1:
                return Cause(moment, "because a sample can reach a pole, such as a divisor of 0")
        return None

    def _lines(self) -> Iterator[Callable[[Array], Array]]:
        """The statistic as one value of an ordinary sample moves, and as all move together."""
        usual = np.random.default_rng(0).standard_normal(self._size)
        for direction in (np.eye(1, self._size)[0], np.full(self._size, self._size**-0.5)):
            origin = usual - direction * (direction @ usual)

            def line(steps: Array, origin: Array = origin, direction: Array = direction) -> Array:
                return self._at(origin + np.outer(steps, direction))

            yield line

    def _at(self, scores: Array) -> Array:
        return self._statistic.of_samples(self._samples(scores))

    def _samples(self, scores: Array) -> Array:
        values = self._population.quantile(scipy.special.ndtr(scores).ravel()).reshape(scores.shape)
        far = np.abs(scores) > TABLED
        values[far] = self._population.at_scores(scores[far].clip(-REACH, REACH))
        return values

    def _climbs(self, generator: np.random.Generator, count: int) -> Iterator[tuple[Node, float, Level]]:
        """Into each rare branch outside the reductions: its way, the usual one, and samples."""
        trees, parts = Trees(as_formulas(self._statistic.root), Inputs({})), self._statistic.parts
        for branch in trees.branches(trees.roots[0]):
            if not (branch.is_condition and branch.margin):
                continue
            start = generator.standard_normal((self._size, count))
            ways = parts(self._samples(start.T), branch.way)[0]
            usual = float(np.sort(ways)[count // 2])

            def height(
                scores: Array, roots: tuple[Node, Node] = (branch.way, branch.margin), usual: float = usual
            ) -> Array:
                way, margin = parts(self._samples(scores.T), *roots)
                return np.where(np.abs(way - usual) > 0, np.inf, margin if usual else -margin)

            if np.count_nonzero(ways != usual) < FEWEST_HITS:
                levels = climb(height, start, generator, FURTHEST, crossing=True)
                if level := next((each for each in levels if each.height == np.inf), None):
                    yield branch.way, usual, level

    @cached_property
    def _points(self) -> tuple[Array, Array]:
        """The statistics, and the probability that each stands for: one over the density of all there."""
        size, half = self._size, self._size / 2
        count = int(np.clip(VALUES / size / 3, FEWEST, MOST))
        one, whole = _along(self._population, count), _along(Distribution.parse("normal(0, 1)"), count)
        generator, wanted = np.random.default_rng(0), whole.scores.T
        # In turn one value, the sum and the sum of squares are put at every degree of rarity.
        placed, moved, spread = (
            generator.standard_normal((each.scores.size, size)) for each in (one, whole, whole)
        )
        placed[:, 0] = one.scores[0]
        moved += wanted / size**0.5 - moved.mean(axis=1, keepdims=True)
        beyond = scipy.special.ndtr(-np.abs(wanted))
        squares = 2 * np.where(
            wanted < 0, scipy.special.gammaincinv(half, beyond), scipy.special.gammainccinv(half, beyond)
        )
        spread *= np.sqrt(squares / (spread**2).sum(axis=1, keepdims=True))
        climbs = list(self._climbs(generator, count))
        scores = np.vstack([placed, moved, spread, *(level.scores.T for *_, level in climbs)])
        halves = (scores**2).sum(axis=1) / 2
        below, above = scipy.special.gammainc(half, halves), scipy.special.gammaincc(half, halves)
        spreads = np.sign(above - below) * scipy.special.ndtri(np.minimum(below, above))
        # The order of a sample does not matter, so any of its values could be the one that was placed.
        density = one.density(scores.reshape(1, -1)).reshape(scores.shape).mean(axis=1)
        density += whole.density(scores.sum(axis=1)[None] / size**0.5) + whole.density(spreads[None])
        samples = self._samples(scores)
        for way, usual, level in climbs:
            density += (np.abs(self._statistic.parts(samples, way)[0] - usual) > 0) * (count / level.chance)
        return self._statistic.of_samples(samples), 1 / density


def _along(distribution: Distribution, count: int) -> Stratum:
    return along_input(Scores(Marginals(Inputs({"x": distribution})), ["x"]), 0, np.zeros((1, count)))


def _pole_power(line: Callable[[Array], Array]) -> float:
    """How fast it grows towards the place where it bends most. Differences leave out what that stands on."""
    steps = np.linspace(-POLE_SCORE, POLE_SCORE, 6 * LINE_POINTS)
    for _ in range(NARROWINGS):
        bends = np.fmax(np.abs(np.diff(line(steps), 2)), 0)
        place, step = steps[bends.argmax() + 1], steps[1] - steps[0]
        steps = place + step * np.linspace(-1, 1, LINE_POINTS)
    near = line(place + np.multiply.outer([[1, 2], [-1, -2]], _NEAR).ravel()).reshape(2, 2, -1)
    return float(np.fmax.reduce(growth_power(1 / _NEAR, np.log(np.abs(near[:, 0] - near[:, 1]))), initial=0))
