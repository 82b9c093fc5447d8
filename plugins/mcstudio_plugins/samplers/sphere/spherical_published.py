"""Spherical coordinates with every angle uniform, as Ciuiu and Costinescu (2008) have them."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import sincos_turns
from mcstudio_plugins.samplers.blockwise import BlockTransform, blockwise
from mcstudio_plugins.samplers.sphere.angles import Angles, angle_transform, to_points
from mcstudio_plugins.samplers.sphere.base import BlockSphere


@blockwise
def _transform(uniforms: Array, out: Array, angles: Angles) -> int:
    dimension, sines, cosines = angles
    points = sines.shape[1]
    for angle in range(1, dimension - 1):
        row = uniforms[angle * points :]
        for point in range(points):
            sines[angle, point], cosines[angle, point] = sincos_turns(0.5 * row[point] - 0.25)
    return to_points(uniforms, angles, out)


class SphericalPublished(BlockSphere):
    name = "spherical-published"
    state_version = 1
    description = "Uniform angles, as published: not uniform above two dimensions, but crowded at the poles."
    approximate = True

    def block_transform(self, dimension: int) -> BlockTransform:
        return angle_transform(self.stream, _transform, dimension, dimension - 1)


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [SphericalPublished]
