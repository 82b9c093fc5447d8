"""Spherical coordinates, with latitude j drawn from the density cos^j that makes directions uniform.

Its sine then follows a symmetric beta distribution, which sqrt(1 - U^(2/j)) cos(2 pi V) samples exactly.
"""

import math

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import exp, log_normal, sincos_turns
from mcstudio_plugins.samplers.blockwise import BlockTransform, blockwise
from mcstudio_plugins.samplers.sphere.angles import Angles, angle_transform, to_points
from mcstudio_plugins.samplers.sphere.base import BlockSphere


@blockwise
def _transform(uniforms: Array, out: Array, angles: Angles) -> int:
    dimension, sines, cosines = angles
    points = sines.shape[1]
    if dimension > 2:  # The first latitude's sine is itself uniform.
        heights = uniforms[points:]
        for point in range(points):
            sines[1, point] = 2.0 * heights[point] - 1.0
            cosines[1, point] = 2.0 * math.sqrt(heights[point] * (1.0 - heights[point]))
    for angle in range(2, dimension - 1):
        radii, turns = uniforms[(2 * angle - 2) * points :], uniforms[(2 * angle - 1) * points :]
        for point in range(points):
            radii[point] = exp(2.0 / angle * log_normal(1.0 - radii[point]))
        for point in range(points):
            sine, cosine = sincos_turns(turns[point])
            sines[angle, point] = math.sqrt(1.0 - radii[point]) * cosine
            cosines[angle, point] = math.sqrt(sine * sine + radii[point] * cosine * cosine)
    return to_points(uniforms, angles, out)


class Spherical(BlockSphere):
    name = "spherical"
    state_version = 1
    description = "Spherical coordinates, each angle from its proper density: exact in any dimension."

    def block_transform(self, dimension: int) -> BlockTransform:
        return angle_transform(self.stream, _transform, dimension, 2 * dimension - 4)


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Spherical]
