"""Feeds a sampler's kernel with uniforms from any source, a cache-sized block at a time.

An algorithm is written once, as a *step*: `step(uniforms, out, constants)` turns a block of a fixed
length, which it may overwrite, into values at the start of `out`, and returns their number. Over
`sfc64`, one kernel call makes the blocks and takes the steps, without the GIL. Any other source is
asked for many blocks at once. The values depend only on the uniforms, not on how draws are split.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from mcstudio.api import Array, RunError, Stream, kernel
from mcstudio_plugins.samplers.uniform.sfc64 import Lanes, generate, lanes_of

#: The lanes (none for another source), room for one block (or the blocks supplied), the length of a
#: block, the most steps to take, the array to fill, and room for the values of one step.
Work: TypeAlias = tuple[Lanes, Array, int, int, Array, Array]
#: How many values went into the array, and the range of those left over.
Done: TypeAlias = tuple[int, int, int]
Pump: TypeAlias = Callable[[Work, Any], Done]

#: The most uniforms in one kernel call: few enough for a prompt stop, and for supplied ones to stay in cache.
MOST_GENERATED = 1 << 25
MOST_SUPPLIED = 1 << 16
#: A sound source goes this many times the mean wait without a value with probability exp(-100).
PATIENCE = 100

NO_LANES = np.empty(0, np.uint64)


@kernel(inline="always")
def take_steps(step: Callable[[Array, Array, Any], int], work: Work, constants: Any) -> Done:
    """The body of every pump. Numba cannot cache a kernel that gets another as an argument."""
    lanes, uniforms, takes, steps, out, spare = work
    done = 0
    for taken in range(steps):
        start = 0 if len(lanes) else taken * takes
        block = uniforms[start : start + takes]
        if len(lanes):
            generate(lanes, block)
        room = len(out) - done
        made = step(block, out[done:] if room >= len(spare) else spare, constants)
        if room < len(spare):
            for at in range(min(made, room)):
                out[done + at] = spare[at]
        if made >= room:
            return len(out), room, made
        done += made
    return done, 0, 0


class Feed:
    """One step's endless output. It `takes` so many uniforms and `gives` at most so many values.

    `wait` is the mean number of steps until one gives anything.
    """

    def __init__(
        self, stream: Stream, pump: Pump, takes: int, gives: int, constants: Any = None, wait: float = 1
    ) -> None:
        self._stream = stream
        self._source = stream.uniform
        self._lanes = lanes_of(self._source)
        self._pump = pump
        self._takes = takes
        self._constants = constants
        self._most_idle_steps = PATIENCE * wait
        self._uniforms = np.empty(takes)
        self._spare = np.empty(gives)
        self._left = self._spare[:0]

    def fill(self, out: Array) -> None:
        if done := min(len(self._left), len(out)):
            out[:done], self._left = self._left[:done], self._left[done:]
        idle_steps = 0
        while done < len(out):
            if self._lanes is None:
                lanes, steps = NO_LANES, self._supply(len(out) - done)
            else:
                lanes, steps = self._lanes, MOST_GENERATED // self._takes + 1
            work = lanes, self._uniforms, self._takes, steps, out[done:], self._spare
            made, first, last = self._pump(work, self._constants)
            self._left = self._spare[first:last]
            done += made
            idle_steps = 0 if made else idle_steps + steps
            if idle_steps > self._most_idle_steps:
                raise RunError(f"Every value of uniform/{self._source.name} is rejected: it is not random.")
            self._stream.raise_if_cancelled()

    def _supply(self, wanted: int) -> int:
        """Draw only blocks that are sure to be used, and return their number."""
        steps = min(-(-wanted // len(self._spare)), MOST_SUPPLIED // self._takes + 1)
        if len(self._uniforms) != steps * self._takes:
            self._uniforms = np.empty(steps * self._takes)
        self._source.fill(self._uniforms)
        return steps
