"""Many SFC64 generators side by side, so that one vector instruction advances several at once."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Parameters, Sampler, Stream, UniformSampler, hookimpl, kernel
from mcstudio_plugins.samplers.vectorised import inlined, lean

#: Value `i` of a stream comes from lane `i % LANES`.
LANES = 128
#: Every lane's word a, then b, then c, then the count of values drawn, which gives all their counters.
Lanes: TypeAlias = NDArray[np.uint64]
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


@lean
def generate(lanes: Lanes, out: Array) -> None:
    """Fill `out` with the stream's next values."""
    done = 0
    while done < len(out):
        drawn = lanes[DRAWN]
        counter, first = drawn // Word(LANES) + Word(1), np.int64(drawn % Word(LANES))
        rest = out[done:]
        if first == 0 and len(rest) >= ROUNDS * LANES:
            count = ROUNDS * LANES
            for lane in range(LANES):
                a, b, c = lanes[lane], lanes[LANES + lane], lanes[2 * LANES + lane]
                for row in range(ROUNDS):
                    a, b, c, rest[row * LANES + lane] = _advance(a, b, c, counter + Word(row))
                lanes[lane], lanes[LANES + lane], lanes[2 * LANES + lane] = a, b, c
        else:
            count = min(int(LANES - first), len(rest))
            some = lanes[first:]
            for lane in range(count):
                a, b, c, rest[lane] = _advance(
                    some[lane], some[LANES + lane], some[2 * LANES + lane], counter
                )
                some[lane], some[LANES + lane], some[2 * LANES + lane] = a, b, c
        lanes[DRAWN] = drawn + Word(count)
        done += count


@inlined
def _scramble(word: Word) -> Word:
    """SplitMix64's output function, which is one to one."""
    word = (word ^ (word >> Word(30))) * Word(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> Word(27))) * Word(0x94D049BB133111EB)
    return word ^ (word >> Word(31))


@kernel(nogil=False)  # Too brief to be worth waiting for the GIL again.
def _seed(pool: NDArray[np.uint32], lanes: Lanes) -> None:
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
        lanes[lane], lanes[LANES + lane], lanes[2 * LANES + lane] = a, b, c
    lanes[DRAWN] = WARM_UP * LANES


class Sfc64(UniformSampler):
    name = "sfc64"
    state_version = 1
    description = "SFC64 in 128 interleaved lanes: the fastest."

    def __init__(self, stream: Stream, parameters: Parameters) -> None:
        super().__init__(stream, parameters)
        self.lanes: Lanes = np.empty(DRAWN + 1, Word)
        _seed(stream.seed.pool, self.lanes)

    def fill(self, out: Array) -> None:
        generate(self.lanes, out)


def lanes_of(source: UniformSampler) -> Lanes | None:
    """The state with which a kernel can draw from `source` by itself, if there is one."""
    # A subclass may have changed the values.
    return source.lanes if type(source) is Sfc64 else None


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Sfc64]
