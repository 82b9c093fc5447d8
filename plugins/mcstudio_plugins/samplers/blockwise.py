"""Runs a sampler's kernel over the uniforms of any source, a cache-sized block at a time.

An algorithm is written once, as `transform(uniforms, out, constants)`. It turns a block of a fixed length,
which it may overwrite, into values at the start of `out`, and returns their number. Over `sfc64`, one
kernel call makes the blocks and transforms them, without the GIL. Any other source is asked for many
blocks at once. The values depend only on the uniforms, not on how draws are split.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from mcstudio.api import Array, RunError, Stream
from mcstudio.toolkit.sfc64 import Sfc64State, can_fuse, generate
from mcstudio.toolkit.vectorised import allocation_free, inlined

#: What `blockwise` makes of a transform.
BlockLoop: TypeAlias = Callable[..., tuple[int, int, int]]

#: The most uniforms in one kernel call: few enough for a prompt stop, and for supplied ones to stay in cache.
MOST_GENERATED = 1 << 25
MOST_SUPPLIED = 1 << 16
#: A sound source goes this many times the mean wait without a value with probability exp(-100).
PATIENCE = 100

NO_STATE = np.empty(0, np.uint64)


def blockwise(transform: Callable[[Array, Array, Any], int]) -> BlockLoop:
    """Compile a transform into a kernel of its own that runs it over `count` blocks."""
    transform_block = inlined(transform)

    def loop(
        state: Sfc64State, uniforms: Array, takes: int, count: int, out: Array, spare: Array, constants: Any
    ) -> tuple[int, int, int]:
        """Returns how many values went into `out`, and the range of those left over in `spare`."""
        done = 0
        for taken in range(count):
            # Without a state to generate them from, `uniforms` holds all the blocks.
            start = 0 if len(state) else taken * takes
            block = uniforms[start : start + takes]
            if len(state):
                generate(state, block)
            room = len(out) - done
            made = transform_block(block, out[done:] if room >= len(spare) else spare, constants)
            if room < len(spare):
                for at in range(min(made, room)):
                    out[done + at] = spare[at]
            if made >= room:
                return len(out), room, made
            done += made
        return done, 0, 0

    # The kernel cache keeps one version for each name.
    loop.__qualname__ = f"{transform.__module__.rpartition('.')[2]}.{transform.__name__}"
    return allocation_free(loop)


class BlockTransform:
    """One transform's endless output. For each block it `takes` so many uniforms and `gives` at most so many.

    `wait` is the mean number of blocks until one gives anything.
    """

    def __init__(
        self, stream: Stream, loop: BlockLoop, takes: int, gives: int, constants: Any = None, wait: float = 1
    ) -> None:
        self._stream = stream
        self._source = stream.sampler("uniform")
        self._state = self._source.sfc64_state if can_fuse(type(self._source)) else NO_STATE
        self._loop = loop
        self._takes = takes
        self._constants = constants
        self._most_idle_blocks = PATIENCE * wait
        self._uniforms = np.empty(takes)
        self._spare = np.empty(gives)
        self._left = self._spare[:0]

    def fill(self, out: Array) -> None:
        if done := min(len(self._left), len(out)):
            out[:done], self._left = self._left[:done], self._left[done:]
        idle_blocks = 0
        while done < len(out):
            count = MOST_GENERATED // self._takes + 1 if len(self._state) else self._supply(len(out) - done)
            made, first, last = self._loop(
                self._state, self._uniforms, self._takes, count, out[done:], self._spare, self._constants
            )
            self._left = self._spare[first:last]
            done += made
            idle_blocks = 0 if made else idle_blocks + count
            if idle_blocks > self._most_idle_blocks:
                raise RunError(f"Every value of uniform/{self._source.name} is rejected: it is not random.")
            self._stream.raise_if_cancelled()

    def _supply(self, wanted: int) -> int:
        """Draw only blocks that are sure to be used, and return their number."""
        count = min(-(-wanted // len(self._spare)), MOST_SUPPLIED // self._takes + 1)
        if len(self._uniforms) != count * self._takes:
            self._uniforms = np.empty(count * self._takes)
        self._source.fill(self._uniforms)
        return count
