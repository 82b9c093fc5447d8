"""Points that stand for all of an output's distribution, however rare a part, each with its probability."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy

from mcstudio.api import Array
from mcstudio.formula import Node, Program
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.unseen.branches import Branch, as_formulas, names_in
from mcstudio.toolkit.unseen.coincidences import Coincidences, Mask
from mcstudio.toolkit.unseen.envelope import POLE_CHANCE, POLE_SCORE, Envelope
from mcstudio.toolkit.unseen.scores import LEAST_CHANCE, REACH, Marginals, Scores
from mcstudio.toolkit.unseen.sieve import sieve
from mcstudio.toolkit.unseen.strata import (
    KEPT_SHARE,
    MOST_AXES,
    Height,
    Level,
    Stratum,
    along_input,
    chance_missed,
    climb,
    surveyed,
)
from mcstudio.toolkit.unseen.thinning import Thinning

#: Ordinary points, and those in a stratum. There are fewer of the latter if they would pass MOST_NUMBERS.
ORDINARY, STRATUM, FEWEST, MOST_NUMBERS = 1024, 256, 96, 1 << 22
#: The most points at which rare events coincide.
MOST_AT_ONCE = 8192
#: A sieve with fewer boxes would say too little. One that loses them all is tried again with the most.
FEWEST_BOXES, MOST_BOXES = 16, 4096
#: A branch that fewer ordinary points take is sought.
FEWEST_HITS = 4
#: A point that is this many times likelier in the strata than by chance was put there on purpose.
PLACED = 8
#: The kurtosis of an exponential distribution. A longer tail is followed.
LONG_TAIL = 9
#: No run could notice this share of a variance.
NEGLIGIBLE = 1e-9
#: An equality that a nudge of this many scores undoes holds only because floats are finite in number.
NUDGE = 1e-11


class Unreached(NamedTuple):
    """A branch that no point took, though nothing rules it out."""

    branch: Branch
    #: The most that its chance is likely to be.
    chance: float
    #: The output's least and greatest values if it is taken, at some ordinary values of the other inputs.
    bounds: Array


class Piece:
    """Some trees as functions of the scores of the inputs in them."""

    def __init__(self, marginals: Marginals, *roots: Node) -> None:
        self.space = Scores(marginals, names_in(*roots))
        self.program = Program(as_formulas(*roots), self.space.names, marginals.inputs.kinds)

    def at(self, scores: Array) -> Array:
        return self.program.evaluate(self.space.values(scores))


def _with_odd_rows_last(marginals: Marginals, *roots: Node) -> Marginals:
    """Judged by the paired columns and by `roots`, with the other inputs held off their centres."""
    piece, count = Piece(marginals, *roots), marginals.inputs.paired_data.shape[1]
    scores = np.linspace(0.25, 0.85, len(piece.space.names))[:, None]
    found = []
    for rows in np.array_split(np.arange(count), count * len(scores) // MOST_NUMBERS + 1):
        values = np.repeat(piece.space.values(scores), len(rows), axis=1)
        values[piece.space.paired] = marginals.inputs.paired_data[:, rows]
        found.append(np.vstack([piece.program.evaluate(values), values[piece.space.paired]]))
    return marginals.ordered_by(np.hstack(found))


def _nudged(scores: Array) -> Array:
    """Unequal steps keep two inputs from moving together."""
    return np.asarray(scores + NUDGE * np.linspace(1, 2, len(scores))[:, None] ** 0.5)


class Scout:
    """Its points depend on the model alone. They only ever widen an interval; no estimate uses them."""

    def __init__(self, marginals: Marginals, root: Node, branches: list[Branch], envelope: Envelope) -> None:
        if names_in(root).intersection(marginals.paired):
            margins = (each.margin for each in branches if each.margin)
            marginals = _with_odd_rows_last(marginals, root, *margins)
        self._marginals, self._envelope, self.branches = marginals, envelope, branches
        self._generator = np.random.Generator(np.random.SFC64(0))
        self._piece = Piece(marginals, root, *(each.way for each in branches))
        self.root, self.space = root, self._piece.space
        #: Its first output is the root. It knows which inputs are discrete, and so may tie exactly.
        self.program = self._piece.program
        self._ranges = self._ranges_of(root)
        ordinary = self._normal(ORDINARY)
        self._whole = self.space.ranges(*np.multiply.outer([-1.0, 1.0], np.full((len(ordinary), 1), REACH)))
        found = self._piece.at(ordinary)
        self._centre, *self._usual = np.sort(found)[range(len(found)), np.isfinite(found).sum(axis=1) // 2]
        distances = np.nan_to_num(np.abs(found[0] - self._centre), posinf=0)
        self._reach = float(distances.max())
        least, most = self._ranges_of(*(each.way for each in branches)).over(*self._whole)
        self._rare = np.flatnonzero((self._taken(found).sum(axis=1) < FEWEST_HITS) & (least < most)[:, 0])
        self._size = int(np.clip(MOST_NUMBERS / len(ordinary) / (len(branches) + 1), FEWEST, STRATUM))

        strata = [Stratum(ordinary, lambda at: np.full(at.shape[1], float(ORDINARY)))]
        strata += self._along_inputs(ordinary)
        strata.append(surveyed(self._excess, self._normal(ORDINARY), self._generator))
        self.unreached: list[Unreached] = []
        #: Whether a branch was left out as having no chance, as for an equality of continuous values.
        self.has_null_branch = False
        sought = [(row, level) for row in self._rare.tolist() for level in self._sought(row)]
        self._gather(strata, sought, tail := list(self._tail(ordinary, distances)))
        axes = [self._axes(each.way) for each in branches]
        known = axes, self.taken, self.scores, self.weights + self.overflows
        if len(events := Coincidences(*known)) > 1:
            count = min(self._size * len(events), MOST_AT_ONCE)
            scores = events.forced(self._normal(count), self._generator)
            strata.append(Stratum(scores, lambda _: count * events.likelihood(self.taken)))
            self._gather(strata, sought, tail)
        names = [names_in(each.way) for each in branches]
        if (thinning := Thinning(names, *known)).may_hide(root, self.space):
            self._thin_in_tries(thinning)

    def _gather(self, strata: list[Stratum], sought: list[tuple[int, Level]], tail: list[Level]) -> None:
        """A point's weight is one over the density of all points there (Veach and Guibas, 1995)."""
        climbed = [level.scores for level in (*(level for _, level in sought), *tail)]
        #: A column for each point, starting with the ordinary ones.
        self.scores = np.hstack([*(each.scores for each in strata), *climbed])
        self.inputs = self._inputs_at(self.scores)
        found = self._piece.program.evaluate(self.inputs)
        defined, distances = np.isfinite(found[0]), np.abs(found[0] - self._centre)
        self.values = np.where(defined, found[0], self._centre)
        #: A row for each branch: the points that go another way than the usual one.
        self.taken = self._taken(found)
        density = np.sum([each.density(self.scores) for each in strata], axis=0)
        places, count = np.arange(len(density)), sum(each.scores.shape[1] for each in strata)
        # As `weights`, but without the climbs, which can miss one of several regions and so understate it.
        placed = (defined & (places < count) & (density > PLACED * count)) / density
        for row, level in sought:
            density += self.taken[row] * (self._size / level.chance)
        # For that reason, the climb along the tail has no say in a branch that was sought.
        elsewhere = self.taken[[row for row, _ in sought]].sum(axis=0) == 0
        for level in tail:
            density += (elsewhere & (distances >= level.height)) * (self._size / level.chance)
        weights = (elsewhere | (places < count + len(sought) * self._size)) / density
        #: The probability that each point stands for, where the output is finite and where it is infinite.
        self.weights, self.overflows = weights * defined, weights * np.isinf(found[0])
        #: A row for each way to weigh the points. Any of them may understate a part.
        self.weightings: Array = np.array([self.weights, placed])

    def _thin_in_tries(self, events: Thinning) -> None:
        for _ in range(tries := events.tries):
            self._thin(events)
        if tries > 1:
            # Twice their mean is at least that mean and its standard error, however they scatter.
            pooled = 2 * self.weightings[-tries:].mean(axis=0)
            self.weightings = np.vstack([self.weightings[:-tries], pooled])

    def _thin(self, events: Thinning) -> None:
        """Adds points at which the events that matter coincide. They have a weighting of their own."""
        piece = Piece(self._marginals, self.root)

        def excess(scores: Array) -> Array:
            offsets = piece.at(scores)[0] - self._centre
            return np.where(np.abs(offsets) > 2 * self._reach, offsets, 0.0)

        many = min(MOST_AT_ONCE, MOST_NUMBERS // len(self.scores))
        even = np.tile(scipy.special.ndtri((np.arange(many) + 0.5) / many), (len(self.scores), 1))
        events.recount(self._taken(self._piece.at(self._generator.permuted(even, axis=1))))
        count = int(np.clip(MOST_NUMBERS / 16 / len(self.scores), STRATUM, 2 * ORDINARY))
        scores, weights = events.thinned(excess, self._normal(count), self._generator)
        found = self._piece.program.evaluate(inputs := self._inputs_at(scores))
        defined = np.isfinite(found[0])
        self.scores, self.inputs = np.hstack([self.scores, scores]), np.hstack([self.inputs, inputs])
        self.values = np.append(self.values, np.where(defined, found[0], self._centre))
        self.taken = np.hstack([self.taken, self._taken(found)])
        self.weightings = np.pad(self.weightings, ((0, 1), (0, count)))
        self.weightings[-1, -count:] = weights * defined
        self.weights, self.overflows = self.weightings[0], np.pad(self.overflows, (0, count))
        reached = np.count_nonzero(self.taken[:, -count:], axis=1)
        self.unreached = [each for each in self.unreached if not reached[self.branches.index(each.branch)]]

    def _inputs_at(self, scores: Array) -> Array:
        return self.space.values(_nudged(scores) if self.has_null_branch else scores)

    def _ranges_of(self, *roots: Node) -> FormulaRanges:
        return FormulaRanges(as_formulas(*roots), self.space.names, self._marginals.inputs.kinds)

    def _normal(self, count: int) -> Array:
        return self._generator.standard_normal((len(self.space.names), count))

    def _taken(self, found: Array) -> Mask:
        return np.asarray(np.abs(found[1:] - np.array(self._usual)[:, None]) > 0)

    def _excess(self, low: Array, high: Array) -> Array:
        """Beyond what bounds would give for a plain sum, whose terms they put at their extremes together."""
        least, most = (each[0] - self._centre for each in self._ranges.over(*self.space.ranges(low, high)))
        usual = self._reach * 2 * math.sqrt(min(len(low), MOST_AXES))
        distances = np.array([np.maximum(least, -most), np.maximum(-least, most)])
        return np.asarray(np.fmax(distances - usual, 0) / (self._reach or 1e-30))

    def _along_inputs(self, ordinary: Array) -> Iterator[Stratum]:
        """Along the discrete inputs, and those whose ends move the output more than the ordinary points."""
        space, few = self.space, ordinary[:, :4]
        ends = np.tile(space.values(few)[:, None, None], (1, len(few), 2, 1))
        ends[range(len(few)), range(len(few))] = np.stack(self._whole, axis=1)
        results = self._piece.program.evaluate(ends.reshape(len(few), -1))[0].reshape(len(few), -1)
        for axis, far in enumerate((np.abs(results - self._centre) > 2 * self._reach).any(axis=1)):
            each = space.distributions[axis]
            if (
                axis == space.paired[0]
                if axis in space.paired
                else each.sd != 0 and (far or axis in space.jumping)
            ):
                yield along_input(space, axis, self._normal(self._size))

    def _axes(self, *roots: Node) -> tuple[int, ...]:
        return tuple(self.space.axes[name] for name in self._marginals.moving_with(names_in(*roots)))

    def _part(self, *roots: Node) -> tuple[Piece, list[int]]:
        return Piece(self._marginals, *roots), list(self._axes(*roots))

    def _sought(self, row: int) -> Iterator[Level]:
        """Points that take a rare branch, unless by the output's bounds it is too unlikely to matter."""
        branch, usual = self.branches[row], self._usual[row]
        # Where either of two conditions will do, each is sought on its own.
        if branch.margin is None or branch.way.text == ("and" if usual else "or"):
            return
        piece, axes = self._part(branch.way, branch.margin)
        least_chance = NEGLIGIBLE * (self._reach / self._envelope.span) ** 2 if self._reach else 0
        least_chance = max(least_chance, LEAST_CHANCE)
        count = int(np.clip(MOST_NUMBERS / 16 / max(len(axes), 1) / len(self._rare), self._size, ORDINARY))
        for sign in [1 if usual else -1] if branch.is_condition else [1, -1]:

            def height(scores: Array, sign: int = sign) -> Array:
                way, margin = piece.at(scores)
                return np.where(np.abs(way - usual) > 0, np.inf, sign * margin)

            climbs = [self._climbed(height, len(axes), count, least_chance)]
            last = climbs[0][-1]
            found = [last] if last.height == np.inf else []
            # A climb can stall. Among discrete values and equalities it can also understate the chance.
            stalled = not found and last.chance * KEPT_SHARE > least_chance
            has_equality = any(node.text in ("==", "!=") for node in branch.way.walk())
            if branch.is_condition and (stalled or has_equality or piece.space.discrete):
                found += self._sieved(piece, branch.way, usual, least_chance)
            if has_equality and found and not any(self._has_width(piece, each, usual) for each in found):
                self.has_null_branch = True
            elif not found:  # It may be impossible, or the slopes may say nothing.
                climbs += [self._climbed(height, len(axes), FEWEST, least_chance) for _ in range(2)]
                # Climbs that were still rising drift apart at small chances, though they miss nothing.
                chance = chance_missed(climbs, branch.is_condition)
                if chance > (least_chance if stalled else POLE_CHANCE):
                    self.unreached.append(self._bounded(branch, axes, chance))
            else:
                level, scores = max(found, key=lambda each: each.chance), self._normal(self._size)
                scores[axes] = level.scores[:, -self._size :]
                # A point that has gone either way counts towards both climbs.
                yield level._replace(scores=scores, chance=level.chance * (2 - branch.is_condition))

    def _has_width(self, piece: Piece, level: Level, usual: float) -> bool:
        return bool((np.abs(piece.at(_nudged(level.scores))[0] - usual) > 0).any())

    def _climbed(self, height: Height, axes: int, count: int, least_chance: float) -> list[Level]:
        levels = [Level(-np.inf, 1.0, self._generator.standard_normal((axes, count)))]
        for level in climb(height, levels[0].scores, self._generator, least_chance, crossing=True):
            levels.append(level)
            if level.height == np.inf:
                break
        return levels

    def _bounded(self, branch: Branch, axes: list[int], chance: float) -> Unreached:
        low, high = np.tile(self._normal(FEWEST), (2, 1, 1))
        low[axes], high[axes] = -POLE_SCORE, POLE_SCORE
        values = np.ravel(self._ranges.over(*self.space.ranges(low, high)))
        return Unreached(branch, chance, np.where(np.isfinite(values), values, self._centre).reshape(2, -1))

    def _sieved(self, piece: Piece, way: Node, usual: float, least_chance: float) -> Iterator[Level]:
        # Its work grows as the square of the number of inputs.
        most = min(MOST_BOXES, MOST_NUMBERS // (len(piece.space.names) ** 2 * len(self._rare)))
        for count in sorted({min(self._size, most), most}) if most >= FEWEST_BOXES else ():
            chance, scores = sieve(self._marginals, way, usual, count, self._generator, least_chance)
            if len(hits := np.flatnonzero(np.abs(piece.at(scores)[0] - usual) > 0)):
                picked = hits[np.arange(self._size) * len(hits) // self._size]
                yield Level(np.inf, chance * len(hits) / count, scores[:, picked])
                return

    def _tail(self, ordinary: Array, distances: Array) -> Iterator[Level]:
        """Ever further from the centre, while that adds to the variance or may lead to a pole."""
        squares, pole = (distances / self._reach) ** 2, self._envelope.may_have_pole
        if not (pole or np.mean(squares**2) > LONG_TAIL * np.mean(squares) ** 2):
            return

        def height(scores: Array) -> Array:
            return np.asarray(np.abs(self._piece.at(scores)[0] - self._centre))

        most = 0.0
        for level in climb(
            height, ordinary, self._generator, POLE_CHANCE if pole else LEAST_CHANCE, crossing=False
        ):
            yield level._replace(scores=level.scores[:, -self._size :])
            most = max(most, added := level.height * math.sqrt(level.chance))
            if added < most / 100 and not pole:
                return

    @property
    def has_finite_variance(self) -> bool:
        """Whether the least likely points that could be reached add next to nothing to it."""
        distances = np.abs(self.values - self._centre)
        parts = self.weights * (distances / (distances.max() or 1)) ** 2
        deepest = self.weights < (POLE_CHANCE**2 if self._envelope.is_finite else POLE_CHANCE / 8)
        return bool(parts[deepest].sum() <= parts.sum() / 100)

    def input_behind(self, point: int) -> str:
        """The input without whose value the output would be nearest its centre."""
        scores = np.repeat(self.scores[:, [point]], len(self.scores), axis=1)
        np.fill_diagonal(scores, 0.5)
        distances = np.fmin(np.abs(self._piece.at(scores)[0] - self._centre), np.inf)
        return self.space.names[int(distances.argmin())]

    @cached_property
    def changes(self) -> list[tuple[Array, Array, Array]]:
        """For each jump or rare kink: the output where it is taken, where it is not, and the weights."""
        return [
            self._change(row) for row, each in enumerate(self.branches) if each.jumps or row in self._rare
        ]

    def _change(self, row: int) -> tuple[Array, Array, Array]:
        points, usual = np.flatnonzero(self.taken[row]), np.flatnonzero(~self.taken[row, :ORDINARY])
        stride = len(points) // STRATUM + 1
        points, branch = points[::stride], self.branches[row]
        piece, axes = self._part(branch.way)
        inside, outside = (self.scores[:, each][axes] for each in (points, np.resize(usual, len(points))))
        # Where both sides are well known, only the jump between them can hide.
        if not branch.is_condition or ORDINARY - len(usual) > ORDINARY / 32:
            way = piece.at(inside)
            for _ in range(16):
                same = piece.at(middle := (inside + outside) / 2) == way
                inside, outside = np.where(same, middle, inside), np.where(same, outside, middle)
        both = self.inputs[:, np.tile(points, 2)]
        both[axes] = piece.space.values(np.hstack([inside, outside]))
        found = self._piece.program.evaluate(both)
        taken, spared = found[0].reshape(2, -1)
        # A move may end in a rare branch, such as a narrow window, which has an allowance of its own.
        strayed = (self._taken(found)[self._rare] > np.tile(self.taken[:, points][self._rare], 2)).any(axis=0)
        kept = np.isfinite(taken - spared) & ~strayed.reshape(2, -1).any(axis=0)
        return taken[kept], spared[kept], stride * self.weights[points][kept]
