"""Doty-Humphrey's SFC64 generator, in many lanes so that one vector instruction advances several at once.

It is here, not in its sampler, so that a kernel can draw uniforms and use them in one fused loop.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Sampler, kernel
from mcstudio.toolkit.vectorised import allocation_free, inlined

#: Value `i` of a stream comes from lane `i % LANES`.
LANES = 128
#: Every lane's word a, then b, then c, then the count of values drawn, which gives all their counters.
Sfc64State: TypeAlias = NDArray[np.uint64]
DRAWN = 3 * LANES
#: Rounds thrown away after seeding, as SFC64's reference seeding does.
WARM_UP = 12
#: Rounds that a lane takes while its words are in registers.
ROUNDS = 4

Word = np.uint64


@inlined
def _advance(a: Word, b: Word, c: Word, counter: Word) -> tuple[Word, Word, Word, float]:
    result = a + b + counter
    # (result >> 11) / 2^53 in two exact parts: before AVX-512, x86 cannot convert integers in bulk.
    high = Word((result >> Word(12)) | Word(0x3FF0000000000000)).view(np.float64)
    value = high - (1.0 - 2.0**-53 if result & Word(2048) else 1.0)
    return b ^ (b >> Word(11)), c + (c << Word(3)), ((c << Word(24)) | (c >> Word(40))) + result, value


@allocation_free
def generate(state: Sfc64State, out: Array) -> None:
    """Fill `out` with the stream's next values."""
    done = 0
    while done < len(out):
        drawn = state[DRAWN]
        counter, first = drawn // Word(LANES) + Word(1), np.int64(drawn % Word(LANES))
        rest = out[done:]
        if first == 0 and len(rest) >= ROUNDS * LANES:
            count = ROUNDS * LANES
            for lane in range(LANES):
                a, b, c = state[lane], state[LANES + lane], state[2 * LANES + lane]
                for row in range(ROUNDS):
                    a, b, c, rest[row * LANES + lane] = _advance(a, b, c, counter + Word(row))
                state[lane], state[LANES + lane], state[2 * LANES + lane] = a, b, c
        else:
            count = min(int(LANES - first), len(rest))
            some = state[first:]
            for lane in range(count):
                a, b, c, rest[lane] = _advance(
                    some[lane], some[LANES + lane], some[2 * LANES + lane], counter
                )
                some[lane], some[LANES + lane], some[2 * LANES + lane] = a, b, c
        state[DRAWN] = drawn + Word(count)
        done += count


@inlined
def _scramble(word: Word) -> Word:
    """SplitMix64's output function, which is one to one."""
    word = (word ^ (word >> Word(30))) * Word(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> Word(27))) * Word(0x94D049BB133111EB)
    return word ^ (word >> Word(31))


@kernel(nogil=False)  # Too brief to be worth waiting for the GIL again.
def _seed(pool: NDArray[np.uint32], state: Sfc64State) -> None:
    """Give each pair of a 128-bit pool and a lane a state of its own.

    SFC64's step is invertible and includes its counter, so generators that start apart with equal
    counters cannot run into each other within 2^64 steps.
    """
    low = Word(pool[0]) | (Word(pool[1]) << Word(32))
    high = Word(pool[2]) | (Word(pool[3]) << Word(32))
    for lane in range(LANES):
        c = _scramble(Word(lane + 1) * Word(0x9E3779B97F4A7C15))
        a = _scramble(low ^ c)
        b = _scramble(high ^ a)
        c = _scramble(b ^ c)
        for row in range(WARM_UP):
            a, b, c, _ = _advance(a, b, c, Word(row + 1))
        state[lane], state[LANES + lane], state[2 * LANES + lane] = a, b, c
    state[DRAWN] = WARM_UP * LANES


def seeded_state(seed: np.random.SeedSequence) -> Sfc64State:
    state = np.empty(DRAWN + 1, Word)
    _seed(seed.pool, state)
    return state


def can_fuse(sampler: type[Sampler]) -> bool:
    """Whether the class sets `fusable`, which lets a kernel call `generate` in place of the sampler.

    Such a uniform sampler has an `sfc64_state`. Such a design's coordinates are its uniforms, in order.
    """
    # The flag is not inherited, since a subclass may have changed the values.
    return bool(vars(sampler).get("fusable"))
