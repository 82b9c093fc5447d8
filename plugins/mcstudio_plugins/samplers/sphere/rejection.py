"""Points of the cube that fall inside the ball, pushed out to the sphere."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, InputError, Sampler, hookimpl
from mcstudio.toolkit.vectorised import inlined
from mcstudio_plugins.samplers.blockwise import BlockTransform, blockwise
from mcstudio_plugins.samplers.sphere.base import BlockSphere
from mcstudio_plugins.samplers.sphere.normalise import normalise

TRIALS = 512
#: The last dimension in which one trial in a million is kept. Past it, even a few points take long.
MOST_DIMENSIONS = 17
#: Where fewer than this share of trials is kept, a job may take at most so many uniforms.
WASTEFUL = 0.01
MOST_UNIFORMS = 1e11

#: The dimension, and room for each trial's squared length, whether it is inside, and the list of those kept.
Constants: TypeAlias = tuple[int, Array, NDArray[np.uint8], NDArray[np.uint16]]


def acceptance(dimension: int) -> float:
    """The ball's share of the cube."""
    return math.exp(dimension / 2 * math.log(math.pi / 4) - math.lgamma(dimension / 2 + 1))


@inlined
def _collect(coordinates: Array, kept: NDArray[np.uint16], dimension: int, out: Array) -> None:
    for point in range(len(kept)):
        trial = kept[point]
        for axis in range(dimension):
            out[np.uint64(point * dimension + axis)] = coordinates[np.uint64(axis * TRIALS + trial)]


@blockwise
def _transform(uniforms: Array, out: Array, constants: Constants) -> int:
    dimension, squares, inside, kept = constants
    for trial in range(TRIALS):
        squares[trial] = 0.0
    for axis in range(dimension):
        row = uniforms[axis * TRIALS :]
        for trial in range(TRIALS):
            row[trial] -= 0.5
            squares[trial] += row[trial] * row[trial]
    for trial in range(TRIALS):
        inside[trial] = squares[trial] < 0.25
    count = 0
    for trial in range(TRIALS):
        # No branch: in a few dimensions it would be mispredicted too often.
        kept[np.uint64(count)] = trial
        count += inside[trial]
    if dimension == 3:  # The usual case, and much faster when the compiler knows it.
        _collect(uniforms, kept[:count], 3, out)
    else:
        _collect(uniforms, kept[:count], dimension, out)
    normalise(out[: count * dimension], dimension)
    return count * dimension


class Rejection(BlockSphere):
    name = "rejection"
    state_version = 1
    description = "Points of the cube that fall in the ball: exact, but hopeless in many dimensions."

    @classmethod
    def check_work(cls, count: int, dimension: int) -> None:
        super().check_work(count, dimension)
        share = acceptance(dimension)
        if dimension > MOST_DIMENSIONS or (share < WASTEFUL and count * dimension > MOST_UNIFORMS * share):
            kept = f"about 1 point in {1 / share:.2g}" if share > 1e-99 else "practically no points"
            raise InputError(
                f"In {dimension} dimensions, rejection keeps {kept}, so drawing {count:,} is hopeless. "
                "Use the sphere sampler 'gaussian', which works in any dimension.",
                "samplers.sphere",
            )

    def block_transform(self, dimension: int) -> BlockTransform:
        constants = dimension, np.empty(TRIALS), np.empty(TRIALS, np.uint8), np.empty(TRIALS, np.uint16)
        wait = 1 + 1 / (TRIALS * acceptance(dimension))
        return BlockTransform(
            self.stream, _transform, TRIALS * dimension, TRIALS * dimension, constants, wait
        )


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Rejection]
