"""The points of Halton (1960), with each digit passed through its own random affine permutation."""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Sampler, hookimpl, kernel
from mcstudio_plugins.samplers.design.base import BELOW_ONE, SequenceDesign

#: Binary digits in a float, and so the most that any base needs.
DIGITS = 53


class Halton(SequenceDesign):
    name = "halton"
    state_version = 1
    description = "Scrambled Halton points: evenly spread at any count, and best in few dimensions."

    def sequence(self, dimension: int) -> Callable[[int, Array], None]:
        keys = self.stream.uniform.draw(dimension * DIGITS * 2).reshape(dimension, DIGITS, 2)
        return functools.partial(_fill, primes(dimension), keys)


@functools.lru_cache(maxsize=8)
def primes(count: int) -> NDArray[np.int64]:
    limit = 16 + int(2 * count * math.log(count + 1))
    is_prime = np.arange(limit) >= 2
    for factor in range(2, math.isqrt(limit) + 1):
        is_prime[factor * factor :: factor] = False
    return np.flatnonzero(is_prime)[:count].astype(np.int64)


@kernel
def _fill(bases: NDArray[np.int64], keys: Array, start: int, out: Array) -> None:
    """Count like an odometer, so that most points change only their first digit."""
    digits = np.empty(DIGITS, np.int64)
    images = np.empty(DIGITS, np.int64)
    strides = np.empty(DIGITS, np.int64)
    worths = np.empty(DIGITS)
    # sums[place] is what the digits from that place on add to the coordinate.
    sums = np.empty(DIGITS + 1)
    for axis in range(out.shape[0]):
        base, places, rest, worth = bases[axis], 0, start, 1.0
        while worth > 2.0**-DIGITS:
            worth /= base
            worths[places] = worth
            digits[places] = rest % base
            strides[places] = 1 + int(keys[axis, places, 0] * (base - 1))
            images[places] = (digits[places] * strides[places] + int(keys[axis, places, 1] * base)) % base
            rest //= base
            places += 1
        sums[places] = 0.0
        changed = places - 1
        for i in range(out.shape[1]):
            for place in range(changed, -1, -1):
                sums[place] = sums[place + 1] + images[place] * worths[place]
            out[axis, i] = min(sums[0], BELOW_ONE)
            for changed in range(places):
                image = images[changed] + strides[changed]
                images[changed] = image - base * (image >= base)
                digits[changed] += 1
                if digits[changed] < base:
                    break
                digits[changed] = 0


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Halton]
