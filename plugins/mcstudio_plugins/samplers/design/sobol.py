"""Sobol points with a nested scramble, over the direction numbers of Joe and Kuo (2008).

Coordinates are kept with their bits reversed. Integer addition and multiplication then carry from
the leading digits to the later ones only, which is what Owen's nested scramble asks for.
"""

import functools
from collections.abc import Callable

import numpy as np

from mcstudio.api import Array, InputError, Sampler, hookimpl, kernel
from mcstudio_plugins.samplers.design.base import SequenceDesign
from mcstudio_plugins.samplers.design.direction_numbers import BITS, MAX_DIMENSION, Words, reversed_directions

#: Points come in runs of 2^RUN_BITS, which differ from their first by a tabulated pattern.
RUN_BITS = 8
RUN = 1 << RUN_BITS
KEYS = 5


class Sobol(SequenceDesign):
    name = "sobol"
    state_version = 1
    description = "Scrambled Sobol points: on smooth problems the error falls as 1/n or faster."
    doubling = True

    @classmethod
    def check_work(cls, count: int, dimension: int) -> None:
        if dimension > MAX_DIMENSION:
            raise InputError(
                f"Sobol points have at most {MAX_DIMENSION:,} dimensions, not {dimension:,}. "
                "Use latin-hypercube.",
                "samplers.design",
            )

    def sequence(self, dimension: int) -> Callable[[int, Array], None]:
        self.check_work(1, dimension)
        keys = (self.stream.uniform.draw(dimension * KEYS) * 2.0**BITS).astype(np.uint32)
        return functools.partial(_fill, *_directions_and_run(dimension), keys.reshape(dimension, KEYS))


@functools.lru_cache(maxsize=8)
def _directions_and_run(dimension: int) -> tuple[Words, Words]:
    """For each axis, its direction numbers and the first run of its points."""
    directions = reversed_directions(dimension)
    run = np.zeros((dimension, 1), np.uint32)
    for bit in range(RUN_BITS):
        run = np.hstack([run, run ^ directions[:, bit, None]])
    return directions, run


@kernel
def _fill(directions: Words, run: Words, keys: Words, start: int, out: Array) -> None:
    for axis in range(out.shape[0]):
        done = 0
        while done < out.shape[1]:
            index = start + done
            first = np.uint32(0)
            for bit in range(RUN_BITS, BITS):
                if index >> bit & 1:
                    first = np.uint32(first ^ directions[axis, bit])
            # After 2^32 points the sequence starts again, under another scramble.
            lap = np.uint32((index >> BITS) * 0x9E3779B9)
            within = index % RUN
            count = min(RUN - within, out.shape[1] - done)
            _scramble(run[axis, within : within + count], first, lap, keys[axis], out[axis, done:])
            done += count


@kernel
def _scramble(pattern: Words, first: np.uint32, lap: np.uint32, keys: Words, out: Array) -> None:
    u32 = np.uint32
    times, plus, times_again, plus_again = u32(keys[0] | 1), keys[1], u32(keys[2] | 1), u32(keys[3] + lap)
    low_key = keys[4]
    for i in range(len(pattern)):
        # Keyed affine steps make every pair of points as random as under Owen's scramble; the steps
        # between them break up the linearity that would give the error heavy tails.
        word = u32(u32(pattern[i] ^ first) * times + plus)
        word = u32(word ^ u32(word * u32(0x6C50B47C)))
        word = u32(word * times_again + plus_again)
        word = u32(word ^ u32(word * u32(0xB82F1E52)))
        word = u32(word ^ u32(word * u32(0xC7AFE638)))
        low = u32(u32(word ^ low_key) * u32(0x2C1B3C6D)) >> u32(12)
        word = u32((word >> u32(1) & u32(0x55555555)) | (word & u32(0x55555555)) << u32(1))
        word = u32((word >> u32(2) & u32(0x33333333)) | (word & u32(0x33333333)) << u32(2))
        word = u32((word >> u32(4) & u32(0x0F0F0F0F)) | (word & u32(0x0F0F0F0F)) << u32(4))
        word = u32((word >> u32(8) & u32(0x00FF00FF)) | (word & u32(0x00FF00FF)) << u32(8))
        word = u32(word >> u32(16) | word << u32(16))
        # Signed words convert fastest. Twenty more random bits follow, and a half keeps clear of 0.
        high = np.int32(word ^ u32(0x80000000)) * 2.0**-32 + 0.5
        out[i] = high + (np.int32(low) + 0.5) * 2.0**-52


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Sobol]
