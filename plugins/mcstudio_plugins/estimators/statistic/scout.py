"""Weighted samples that stand for all of a statistic's distribution, however rare a part."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import scipy

from mcstudio.api import Array
from mcstudio.formula import Distribution, Node
from mcstudio.stats.intervals import UNSEEN_EVENTS
from mcstudio.stats.moments import Moments
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.growth import growth_power
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.trees import program_of
from mcstudio.toolkit.unseen.allowance import SAFETY, Allowance, beyond_extremes
from mcstudio.toolkit.unseen.branches import Branch, Trees, as_formulas
from mcstudio.toolkit.unseen.divergence import Cause
from mcstudio.toolkit.unseen.envelope import POLE_CHANCE, POLE_SCORE
from mcstudio.toolkit.unseen.scores import REACH, Marginals, Scores
from mcstudio.toolkit.unseen.scout import FEWEST_HITS
from mcstudio.toolkit.unseen.strata import KEPT_SHARE, Level, Stratum, along_input, climb
from mcstudio.toolkit.unseen.tail_growth import STEADY, far_scores, lost_moments
from mcstudio_plugins.estimators.statistic.blocks import Blocks
from mcstudio_plugins.estimators.statistic.counts import count_strata
from mcstudio_plugins.estimators.statistic.statistic import Statistic
from mcstudio_plugins.estimators.statistic.ties import tie_power

#: The samples have about so many values between them, or more if they must. A bootstrap is a shorter run.
VALUES, BOOTSTRAP_VALUES = 1 << 19, 1 << 15
#: The samples in each stratum. A climb may have half the fewest, so its chance gets a wide margin.
FEWEST, MOST, MARGIN = 192, 1536, 2
#: A branch is sought down to this chance.
FURTHEST = POLE_CHANCE**2
#: Nor is it sought if the strata, which go out to 12 sds, fall short by this many times their range.
OUT_OF_REACH = 4
#: A pole shows in so many levels of a climb, which goes on that far beyond the least chance that counts.
GROWING = 3
DEEPEST = POLE_CHANCE * KEPT_SHARE**GROWING
#: A climb to that chance moves each sample about so many times.
CLIMB_MOVES = 64
#: A line is searched for a pole at so many points, narrowing each time to two of their steps.
LINE_POINTS, NARROWINGS = 17, 12
#: Up to so many of a sample's values are moved out into a tail together.
MOST_EXTREMES = 32
_NEAR = np.array([1e-4, 1e-5, 1e-6])

#: The reductions' results for some samples.
Reduced = dict[str, Array]


class Climb(NamedTuple):
    """Samples at a level, and the height that others must have to count towards it."""

    level: Level
    height: Callable[[Reduced], Array]


class Points(NamedTuple):
    """All the samples that were tried."""

    scores: Array
    reduced: Reduced
    values: Array
    #: The probability that each stands for: one over the density of all the samples there. A second row
    #: leaves out the climbs, which can stray and so understate a chance.
    weightings: Array
    #: The levels on the way to any pole.
    tail: list[Level]


class SampleScout:
    """It works in normal scores, and its samples depend on the problem alone. No estimate uses them."""

    def __init__(self, statistic: Statistic, blocks: Blocks, values: int) -> None:
        self._statistic, self._blocks, self._generator = statistic, blocks, np.random.default_rng(0)
        self._cuts = sorted({cut for stage in statistic.stages for cut in stage.cuts})
        self._count = int(np.clip(VALUES / blocks.dimension / 3, FEWEST / 2, MOST))
        self._one, self._whole = (
            _along(each, int(np.clip(values / blocks.dimension / 3, FEWEST, MOST)))
            for each in (blocks.population, Distribution.parse("normal(0, 1)"))
        )
        self._counts = count_strata(statistic, blocks, 3 * self._whole.scores.size)

    @np.errstate(all="ignore")
    def beyond(self, moments: Moments) -> Allowance:
        values, weightings = self._points.values, self._points.weightings
        finite = np.isfinite(values)
        # The run would have met anything likelier.
        chances = np.minimum(SAFETY * weightings[:, finite], UNSEEN_EVENTS / moments.count)
        return Allowance(*map(max, *(beyond_extremes(values[finite], each, moments) for each in chances)))

    @cached_property
    @np.errstate(all="ignore")
    def cause(self) -> Cause | None:
        """Why a moment is infinite, where a sample that is not too unlikely shows that."""
        points = self._points
        if points.weightings[0, np.isinf(points.values)].sum() > POLE_CHANCE:
            return Cause("mean", "because a rare sample makes it overflow or divide by 0")
        reason = "because a sample can reach a pole, such as a divisor of 0"
        if self._blocks.population.discrete:
            return Cause("variance", reason) if _keeps_growing(points.tail) else None
        origins = self._origins()
        lines = (line for each in origins for line in self._lines(each))
        pole = 0.0 if self._statistic.simple else max(map(_pole_power, lines))
        ties = max(tie_power(self._statistic, self._blocks, each) for each in origins)
        powers = (
            (pole, reason),
            (max(map(self._tail_power, origins)), "because of a sample's most extreme values"),
            (ties, "because a sample's values can be nearly equal"),
        )
        causes = [Cause(moment, why) for power, why in powers for moment in lost_moments(power)]
        return min(causes, key=lambda each: each.moment, default=None)

    @cached_property
    @np.errstate(all="ignore")
    def has_finite_variance(self) -> bool:
        """Whether a climb along the tail gets beyond the least chance that counts, and adds next to nothing
        to the variance there. The extremes of a run can look heavier than the tail is."""
        blocks, root = self._blocks, self._statistic.root
        if self.cause or blocks.population.discrete:
            return False
        count = int(np.clip(VALUES / blocks.dimension / CLIMB_MOVES, FEWEST / 2, MOST))
        start = self._generator.standard_normal((blocks.dimension, count))
        centre = np.median(np.nan_to_num(_of(self._reduced(blocks.scores(start.T)), root)))
        climbs = self._climb(lambda each: np.abs(_of(each, root)[0] - centre), start, DEEPEST, False)
        heights, chances = np.reshape([each.level[:2] for each in climbs], (-1, 2)).T
        gains, beyond = heights**2 * chances, chances < POLE_CHANCE
        return bool(beyond.any() and gains[beyond].sum() < gains.sum() / 100)

    def _origins(self) -> Array:
        """The scores of an ordinary sample, and of a typical one wherever a condition goes the other way."""
        points, ordinary = self._points, self._blocks.drawn(1, np.random.default_rng(0))
        reduced, chosen = self._reduced(ordinary), set()
        for branch, margin in self._conditions:
            ways, margins = _of(points.reduced, branch.way, margin)
            others = np.flatnonzero(np.abs(ways - _of(reduced, branch.way)[0]) > 0)
            others = others[np.argsort(margins[others], kind="stable")]
            chances = points.weightings[0, others].cumsum()
            if len(others) and chances[-1] > POLE_CHANCE:
                chosen.add(others[np.searchsorted(chances, chances[-1] / 2)])
        return np.vstack([ordinary, points.scores[sorted(chosen)]])

    @cached_property
    def _conditions(self) -> list[tuple[Branch, Node]]:
        """Those outside the reductions, each with its margin."""
        trees = Trees(as_formulas(self._statistic.root), Inputs({}))
        return [
            (each, each.margin)
            for each in trees.branches(trees.roots[0])
            if each.is_condition and each.margin
        ]

    def _tail_power(self, origin: Array) -> float:
        """If k values each go out to the tail chance p, the sample has the chance p^k. This is the power
        of that chance at which the statistic grows fastest."""
        blocks, powers = self._blocks, [0.0]
        # The others are drawn in, so that even in a vast sample they stay well short of those.
        usual = origin / 2
        most = min(len(usual), int(np.clip(VALUES / 8 / len(usual), 4, MOST_EXTREMES)))
        for side in (1, -1):
            far, outermost = far_scores(blocks.population, side), np.argsort(-side * usual)[:most]
            # They differ a little, since equal values may be special.
            moved = side * -scipy.special.ndtri(np.outer(scipy.special.ndtr(-far), np.linspace(1, 2, most)))
            scores = np.tile(usual, (most + 1, len(far), 1))
            scores[1:, :, outermost] = np.where(np.tri(most)[:, None], moved, usual[outermost])
            samples = blocks.values(scores.reshape(-1, len(usual)))
            found = self._statistic.of_samples(samples, blocks.counts).reshape(most + 1, -1)
            each = growth_power(1 / scipy.special.ndtr(-far), np.log(np.abs(found[1:] - found[0])), STEADY)
            powers += (each / (blocks.shares[outermost].cumsum() * blocks.size)).tolist()
        return max(powers)

    def _lines(self, usual: Array) -> Iterator[Callable[[Array], Array]]:
        """The statistic as one value of this sample moves, and as all move together."""
        blocks = self._blocks
        for direction in (np.eye(1, len(usual))[0], np.full(len(usual), blocks.size**-0.5)):
            origin = usual - direction * (direction * blocks.shares @ usual) * blocks.size

            def line(steps: Array, origin: Array = origin, direction: Array = direction) -> Array:
                samples = blocks.values(origin + np.outer(steps, direction))
                return self._statistic.of_samples(samples, blocks.counts)

            yield line

    def _reduced(self, scores: Array) -> Reduced:
        return self._statistic.reduced(self._blocks.values(scores), self._blocks.counts)

    def _climb(
        self, height: Callable[[Reduced], Array], start: Array, least_chance: float, crossing: bool
    ) -> Iterator[Climb]:
        def at(free: Array) -> Array:
            return height(self._reduced(self._blocks.scores(free.T)))

        for level in climb(at, start, self._generator, least_chance, crossing, MARGIN):
            yield Climb(level._replace(scores=self._blocks.scores(level.scores.T)), height)

    def _into_branches(self, strata: Reduced) -> Iterator[Climb]:
        """Into each rare branch outside the reductions."""
        for branch, margin in self._conditions:
            start = self._generator.standard_normal((self._blocks.dimension, self._count))
            ways = _of(self._reduced(self._blocks.scores(start.T)), branch.way)[0]
            usual = float(np.sort(ways)[self._count // 2])

            def height(
                reduced: Reduced, roots: tuple[Node, Node] = (branch.way, margin), usual: float = usual
            ) -> Array:
                way, margin = _of(reduced, *roots)
                return np.where(np.abs(way - usual) > 0, np.inf, margin if usual else -margin)

            reached = height(strata)
            if np.count_nonzero(ways != usual) < FEWEST_HITS and not (
                0 < OUT_OF_REACH * np.ptp(reached) < -reached.max()
            ):
                climbs = self._climb(height, start, FURTHEST, crossing=True)
                yield from islice((each for each in climbs if each.level.height == np.inf), 1)

    def _towards_pole(self, strata: Reduced, centre: float) -> list[Climb]:
        """Among discrete values no line leads to one. It is sought if the strata's ranges leave room."""
        root = self._statistic.root
        if self._statistic.simple or not self._blocks.population.discrete:
            return []
        box = (each.reduce(list(strata.values()), axis=1, keepdims=True) for each in (np.fmin, np.fmax))
        if np.isfinite(FormulaRanges.of_trees(list(strata), root).over(*box)).all():
            return []
        start = self._generator.standard_normal((self._blocks.dimension, min(self._count, FEWEST)))
        climbs = self._climb(lambda each: np.abs(_of(each, root)[0] - centre), start, DEEPEST, False)
        return list(climbs)

    def _strata(self) -> Iterator[Array]:
        """In turn one value, the sum, the sum of squares, each cut and each count are put at every rarity."""
        blocks, wanted = self._blocks, self._whole.scores.T
        placed = blocks.drawn(self._one.scores.size, self._generator)
        placed[:, 0] = self._one.scores[0]
        yield placed
        usual = blocks.drawn(len(wanted), self._generator)
        yield usual + (wanted / blocks.size**0.5 - (usual @ blocks.shares)[:, None])
        beyond, half = scipy.special.ndtr(-np.abs(wanted)), blocks.size / 2
        halves = np.where(
            wanted < 0, scipy.special.gammaincinv(half, beyond), scipy.special.gammainccinv(half, beyond)
        )
        yield usual * np.sqrt(halves / half / (usual**2 @ blocks.shares)[:, None])
        for p in self._cuts:
            own, a, b = blocks.at_quantile(usual, p)
            low, high = (
                scipy.special.ndtri(scipy.special.betaincinv(*each, beyond)) for each in ((a, b), (b, a))
            )
            # The values on each side of the cut keep their shares of the chance on that side.
            cut, sides = np.where(wanted < 0, low, -high), np.where(usual > own[:, None], -1, 1)
            gains = (
                scipy.special.ndtr(side * cut) / scipy.special.ndtr(side * own[:, None]) for side in (1, -1)
            )
            chances = scipy.special.ndtr(sides * usual) * np.where(sides > 0, *gains)
            yield (sides * scipy.special.ndtri(np.minimum(chances, 1))).clip(-REACH, REACH)
        yield from (each.drawn(self._generator) for each in self._counts)

    def _density(self, scores: Array) -> Array:
        """Of all the strata, at these samples."""
        blocks, half = self._blocks, self._blocks.size / 2
        halves = scores**2 @ blocks.shares * half
        tails = [(scipy.special.gammainc(half, halves), scipy.special.gammaincc(half, halves))]
        for own, a, b in (blocks.at_quantile(scores, p) for p in self._cuts):
            below, above = scipy.special.ndtr([own, -own])
            tails.append((scipy.special.betainc(a, b, below), scipy.special.betainc(b, a, above)))
        rarities = [
            np.sign(above - below) * scipy.special.ndtri(np.minimum(below, above)) for below, above in tails
        ]
        rarities.append(scores @ blocks.shares * blocks.size**0.5)
        # The order of a sample does not matter, so any of its values could be the one that was placed.
        placed = self._one.density(scores.reshape(1, -1)).reshape(scores.shape) @ blocks.shares
        counted = sum(each.density(scores) for each in self._counts)
        return np.asarray(placed + counted + sum(self._whole.density(each[None]) for each in rarities))

    @cached_property
    def _points(self) -> Points:
        scores = list(self._strata())
        parts = [(self._reduced(each), self._density(each)) for each in scores]
        (strata, unclimbed), root = _joined(parts), self._statistic.root
        tail = self._towards_pole(strata, float(np.median(np.nan_to_num(_of(strata, root)))))
        climbs = [*self._into_branches(strata), *tail]
        parts += [(self._reduced(level.scores), self._density(level.scores)) for level, _ in climbs]
        reduced, density = _joined(parts)
        for level, height in climbs:
            density += (height(reduced) >= level.height) * (len(level.scores) / level.chance)
        weightings = np.array([1 / density, np.pad(1 / unclimbed, (0, len(density) - len(unclimbed)))])
        scores += [level.scores for level, _ in climbs]
        return Points(
            np.vstack(scores), reduced, _of(reduced, root)[0], weightings, [each.level for each in tail]
        )


def _joined(parts: list[tuple[Reduced, Array]]) -> tuple[Reduced, Array]:
    reduced = {name: np.concatenate([each[name] for each, _ in parts]) for name in parts[0][0]}
    return reduced, np.concatenate([density for _, density in parts])


def _of(reduced: Reduced, *roots: Node) -> Array:
    """A row for each tree."""
    return program_of(list(reduced), *roots).evaluate(np.array(list(reduced.values())))


def _keeps_growing(levels: list[Level]) -> bool:
    """Whether level after level adds more to the variance, as where resamples crowd round a divisor of 0."""
    gains = np.diff([each.height**2 * each.chance for each in levels if each.height < np.inf])
    return any((gains[start : start + GROWING] > 0).all() for start in range(len(gains) + 1 - GROWING))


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
