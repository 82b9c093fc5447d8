"""Văduva's absorbing chain and Ermakov's ergodic chain."""

import functools
import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Curve, InputError, Plot, Stream, kernel
from mcstudio_plugins.estimators.linear_system.choices import Choices, alias_table, choose
from mcstudio_plugins.estimators.linear_system.system import System, series_sum

Indices: TypeAlias = NDArray[np.uint32]

#: Unknowns whose sizes differ by more than this are rescaled, lest walks rarely meet what matters.
MOST_CONTRAST = 100
#: An ergodic walk's weight is held at this, and the walk goes on with the chance that makes up for it.
ROULETTE = 0.1
WALKERS = 8192
SHOWN_WALKS, SHOWN_STEPS = 5, 40


class Walks:
    """A sample is one walk from each unknown. A score times its entry of `units` estimates that unknown."""

    def __init__(self, system: System, ergodic: bool) -> None:
        self._size = system.size
        self._ergodic = ergodic
        self.notes: tuple[str, ...] = ()
        # No source can be reached from an unknown of size zero, so no walk needs to go there.
        needed = system.sizes > 0
        matrix = system.matrix * needed
        largest = float(system.sizes.max()) or 1.0
        self.units = np.full(system.size, largest)
        if (
            np.abs(matrix).sum(axis=1).max() > 1 + 1e-12
            or (system.sizes[needed] < largest / MOST_CONTRAST).any()
        ):
            self.units = np.where(needed, system.sizes, largest)
            matrix = matrix * self.units / self.units[:, None]
            self.notes = ("Each unknown was rescaled by a bound on its size, which steers the walks.",)
        self._matrix = matrix
        self._sources = np.append(system.source / self.units, 0.0)
        self._survival = np.minimum(np.abs(matrix).sum(axis=1), 1.0)
        visits = series_sum(np.abs(matrix), np.ones(system.size))
        if visits is None:
            raise InputError("The series converges too slowly for walks to end.", "matrix")
        #: About how many steps a sample takes.
        self.cost = float(visits.sum()) * (1 - math.log(ROULETTE) if ergodic else 1)
        #: About how far a path too rare to have been seen could move each score.
        self.surprises = np.where(self._survival > 0, (system.sizes / self.units).max(), 0.0)

    @functools.cached_property
    def _moves(self) -> tuple[Choices, Array, Array]:
        """The alias table; what leaving each state multiplies the weight by; and what each move does.

        A move is twice the state that it leads to, plus 1 if its entry is negative.
        """
        ending = (self._survival == 0) * 1.0 if self._ergodic else 1 - self._survival
        moves = 2 * np.arange(self._size + 1) + np.pad(self._matrix < 0, ((0, 0), (0, 1)))
        table = alias_table(np.column_stack([np.abs(self._matrix), ending]), moves)
        signs = np.append(np.tile([1.0, -1.0], self._size), 0.0)
        return table, self._survival if self._ergodic else np.ones(self._size), signs

    def scores(self, count: int, stream: Stream, out: Array) -> None:
        """Fill `out`, which has a row for each unknown and `count` columns."""
        scores = out.reshape(-1)
        walkers = min(WALKERS, len(scores))
        uniforms = np.empty(min(4 * WALKERS, walkers + math.ceil(self.cost * count * 1.2)))
        states, numbers = np.empty((2, walkers), dtype=np.uint32)
        weights, floors = np.empty(walkers), np.zeros(walkers)
        used = len(uniforms)
        for first in range(0, len(scores), walkers):
            block = scores[first : first + walkers]
            live = len(block)
            _launch(first, count, self._sources, states, numbers, weights, block)
            if self._ergodic:
                stream.uniform.fill(floors)
            while live:
                if used + live > len(uniforms):
                    stream.raise_if_cancelled()
                    stream.uniform.fill(uniforms)
                    used = 0
                live, used = _advance(
                    *self._moves, self._sources, uniforms, used, live, states, numbers, weights, floors, block
                )

    def illustrate(self, stream: Stream) -> tuple[Plot, ...]:
        """A few walks of their own, followed step by step."""
        starts = np.arange(SHOWN_WALKS) * self._size // SHOWN_WALKS
        states, numbers = starts.astype(np.uint32), np.arange(SHOWN_WALKS, dtype=np.uint32)
        weights, floors, scores = (
            np.ones(SHOWN_WALKS),
            stream.uniform.draw(SHOWN_WALKS),
            self._sources[starts],
        )
        paths, totals = np.full((2, SHOWN_STEPS, SHOWN_WALKS), np.nan)
        live = SHOWN_WALKS
        for step, uniforms in enumerate(stream.uniform.draw(paths.size).reshape(paths.shape)):
            walking = numbers[:live]
            paths[step, walking], totals[step, walking] = states[:live], scores[walking]
            live, _ = _advance(
                *self._moves,
                self._sources,
                uniforms[:live],
                0,
                live,
                states,
                numbers,
                weights,
                floors,
                scores,
            )
            if not live:
                break
        # Each visit is a level stretch, so that a walk of one visit shows, and walks are set a little apart.
        steps = np.repeat(np.arange(SHOWN_STEPS), 2) + np.tile([0.0, 0.6], SHOWN_STEPS)
        paths += 1 + np.linspace(-0.12, 0.12, SHOWN_WALKS)
        totals *= self.units[starts]
        return tuple(
            Plot(
                title, "step", label, tuple(Curve(steps, np.repeat(y, 2), "", n) for n, y in enumerate(ys.T))
            )
            for title, label, ys in (
                ("Five walks", "unknown visited", paths),
                ("Their scores", "score", totals),
            )
        )


@kernel
def _launch(
    first: int, count: int, sources: Array, states: Indices, numbers: Indices, weights: Array, scores: Array
) -> None:
    """Start walks `first` onwards, of `count` from each unknown in turn."""
    start = 0
    while start < len(scores):
        state = (first + start) // count
        end = min((state + 1) * count - first, len(scores))
        source = sources[state]
        for walker in range(np.uint32(start), np.uint32(end)):
            states[walker], numbers[walker], weights[walker], scores[walker] = state, walker, 1.0, source
        start = end


@kernel
def _advance(
    table: Choices,
    factors: Array,
    signs: Array,
    sources: Array,
    uniforms: Array,
    used: int,
    live: int,
    states: Indices,
    numbers: Indices,
    weights: Array,
    floors: Array,
    scores: Array,
) -> tuple[int, int]:
    """Step all live walkers together while `uniforms` last. Returns the new `live` and `used`.

    Survivors are packed to the front without a branch, so that the processor overlaps their steps.
    A weight never grows, so comparing it with one uniform floor for the whole walk is Russian roulette.
    """
    while live and used + live <= len(uniforms):
        fresh = uniforms[used : used + live]
        kept = np.uint64(0)
        for walker in range(len(fresh)):
            state, number = states[walker], numbers[walker]
            move = np.uint64(choose(table, state, fresh[walker]))
            target, weight = move >> np.uint64(1), weights[walker] * factors[state] * signs[move]
            alive = abs(weight) > ROULETTE * floors[number]
            scores[number] += alive * math.copysign(max(abs(weight), ROULETTE), weight) * sources[target]
            states[kept], numbers[kept], weights[kept] = target, number, weight
            kept += np.uint64(alive)
        used += live
        live = np.intp(kept)
    return live, used
