"""The random walks of von Neumann and Ulam (Forsythe and Leibler, 1950), which sum f + Af + A²f + ...

They follow either Văduva's absorbing chain or Ermakov's ergodic chain.
"""

import functools
import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, InputError, Stream, kernel
from mcstudio_plugins.estimators.linear_system.alias_table import (
    OUTCOME_BITS,
    AliasTable,
    alias_table,
    choose,
)
from mcstudio_plugins.estimators.linear_system.fixed_point import LARGEST, FixedPointSystem, series_sum

#: A walker is one word: its number in the block, then the state that it is in, then its weight's sign.
Walkers: TypeAlias = NDArray[np.uint32]
PLACE_MASK = (1 << OUTCOME_BITS) - 1

#: Where scores differ by no more than this, a path is missed only if one of its steps is.
SLIGHT_CONTRAST = 4
#: An ergodic walk's weight is held at this, and the walk goes on with the chance that makes up for it.
ROULETTE = 0.25
WALKERS = 8192
UNIFORMS = 8 * WALKERS


class MarkovChain(NamedTuple):
    """What the kernel needs to take a step."""

    table: AliasTable
    #: What a visit scores, for each state and sign. The last state is the end of the walk.
    sources: Array
    survival: Array
    #: Each ergodic walk's weight, and the one at which it ends. An absorbing chain needs neither.
    weights: Array
    floors: Array


class RandomWalks:
    """A sample is one walk from each unknown. A score times its entry of `units` estimates that unknown."""

    def __init__(self, system: FixedPointSystem, ergodic: bool) -> None:
        self._size = system.size
        self._ergodic = ergodic
        self.notes: tuple[str, ...] = ()
        # No source can be reached from an unknown of size zero, so no walk needs to go there.
        needed = system.sizes > 0
        matrix = system.matrix * needed
        scales = _balancing_scales(np.abs(matrix))
        if scales.max() > 1:
            matrix = matrix * scales / scales[:, None]
            self.notes = ("The unknowns were rescaled, so that no row of |A| sums to more than 1.",)
        with np.errstate(over="ignore"):
            self.units = scales * (float(np.abs(system.source / scales).max()) or 1.0)
        if self.units.max() > LARGEST:
            raise InputError(f"A walk's score may pass {LARGEST:g}. Scale the vector down.", "vector")
        self._matrix = matrix
        self._sources = np.outer(np.append(system.source / self.units, 0.0), [1, -1]).ravel()
        self._survival = np.minimum(np.abs(matrix).sum(axis=1), 1.0)
        visits = _visits(np.abs(matrix), np.ones(system.size))
        #: About how many steps a sample takes.
        self.cost = float(visits.sum()) * (1 - math.log(ROULETTE) if ergodic else 1)
        #: About how far a path too rare to have been seen could move each score.
        self.rare_effects = _most_reachable(matrix != 0, system.sizes / self.units)
        chances = np.abs(matrix) / np.where(ergodic & (self._survival > 0), self._survival, 1.0)[:, None]
        #: The least chance of a step that matters; none can be named where some unknown is far smaller.
        self.least_chance = 0.0
        if self.rare_effects.max() <= SLIGHT_CONTRAST * (system.sizes / self.units)[needed].min(initial=1.0):
            self.least_chance = float(chances[chances > 0].min(initial=1.0))

    @functools.cached_property
    def _table(self) -> AliasTable:
        """An outcome is twice the state that it leads to, plus 1 if its entry is negative."""
        ending = (self._survival == 0) * 1.0 if self._ergodic else 1 - self._survival
        outcomes = 2 * np.arange(self._size + 1) + np.pad(self._matrix < 0, ((0, 0), (0, 1)))
        return alias_table(np.column_stack([np.abs(self._matrix), ending]), outcomes)

    def fill(self, stream: Stream, out: Array) -> None:
        """Write scores, with a row for each unknown and a column for each sample."""
        count = out.shape[1]
        out[:] = self._sources[:-2:2, None]
        scores = out.reshape(-1)
        walkers = np.empty(min(WALKERS, len(scores)), dtype=np.uint32)
        uniforms = np.empty(min(UNIFORMS, len(walkers) + math.ceil(self.cost * count * 1.2)))
        used = len(uniforms)
        for first in range(0, len(scores), WALKERS):
            block = scores[first : first + WALKERS]
            live = len(block)
            _launch(first, count, walkers[:live])
            chain = self._chain(live, stream)
            while live:
                if used + live > len(uniforms):
                    stream.raise_if_cancelled()
                    stream.uniform.fill(uniforms)
                    used = 0
                live, used = _advance(chain, uniforms, used, live, walkers, block)

    def _chain(self, walks: int, stream: Stream) -> MarkovChain:
        weights = np.ones(walks if self._ergodic else 0)
        floors = ROULETTE * stream.uniform.draw(walks) if self._ergodic else weights
        return MarkovChain(self._table, self._sources, self._survival, weights, floors)

    def trace(self, walks: int, steps: int, stream: Stream) -> tuple[Array, Array]:
        """The unknown visited and the score so far, with a row for each step and a column for each walk."""
        starts = np.arange(walks) * self._size // walks
        walkers = (np.arange(walks) << OUTCOME_BITS | 2 * starts).astype(np.uint32)
        chain, scores = self._chain(walks, stream), self._sources[2 * starts]
        paths, totals = np.full((2, steps, walks), np.nan)
        live = walks
        for step, uniforms in enumerate(stream.uniform.draw(paths.size).reshape(paths.shape)):
            numbers = walkers[:live] >> OUTCOME_BITS
            paths[step, numbers], totals[step, numbers] = (walkers[:live] & PLACE_MASK) >> 1, scores[numbers]
            live, _ = _advance(chain, uniforms[:live], 0, live, walkers, scores)
            if not live:
                break
        return paths, totals * self.units[starts]


def _visits(chances: Array, counted: Array) -> Array:
    visits = series_sum(chances, counted)
    if visits is None:
        raise InputError("The series converges too slowly for walks to end.", "matrix")
    return visits


def _balancing_scales(absolute: Array) -> Array:
    """Scales for the unknowns that bring each row's sum down to 1. The vector f has no say in them."""
    excess = absolute.sum(axis=1) - 1
    if excess.max() <= 1e-12:
        return np.ones(len(absolute))
    return 1 + _visits(absolute, np.maximum(excess, 0))


def _most_reachable(links: NDArray[np.bool_], values: Array) -> Array:
    """For each state, the largest of the non-negative `values` that one step or more can lead to."""
    most = np.zeros(len(values))
    for target in np.argsort(-values):
        frontier = np.array([target])
        while len(frontier):
            frontier = np.flatnonzero(links[:, frontier].any(axis=1) & (most < values[target]))
            most[frontier] = values[target]
    return most


@kernel
def _launch(first: int, count: int, walkers: Walkers) -> None:
    """Start walks `first` onwards, of `count` from each unknown in turn."""
    start = 0
    while start < len(walkers):
        state = (first + start) // count
        end = min((state + 1) * count - first, len(walkers))
        for number in range(np.uint32(start), np.uint32(end)):
            walkers[number] = number << OUTCOME_BITS | 2 * state
        start = end


@kernel
def _advance(
    chain: MarkovChain, uniforms: Array, used: int, live: int, walkers: Walkers, scores: Array
) -> tuple[int, int]:
    """Step all live walkers together while `uniforms` last. Returns the new `live` and `used`.

    Survivors are packed to the front without a branch, so that the processor overlaps their steps.
    A weight never grows, so comparing it with one uniform floor for the whole walk is Russian roulette.
    """
    table, sources, survival, weights, floors = chain
    ended = 2 * len(table)
    while live and used + live <= len(uniforms):
        fresh = uniforms[used : used + live]
        kept = np.uint32(0)
        for index in range(len(fresh)):
            walker = walkers[index]
            number, state = np.uint32(walker >> OUTCOME_BITS), np.uint32((walker & PLACE_MASK) >> 1)
            place = np.uint32(choose(table, state, fresh[index]) ^ (walker & 1))
            alive, score = place < ended, sources[place]
            if len(weights):
                weights[number] *= survival[state]
                alive &= weights[number] > floors[number]
                score *= alive * max(weights[number], ROULETTE)
            scores[number] += score
            walkers[kept] = walker & ~PLACE_MASK | place
            kept = np.uint32(kept + alive)
        used += live
        live = int(np.intp(kept))
    return live, used
