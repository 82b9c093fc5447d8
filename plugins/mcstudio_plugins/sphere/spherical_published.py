"""Uniform angles: not uniform above two dimensions."""

import numpy as np

from mcstudio.api import Array, Sampler, SphereSampler, hookimpl


class SphericalPublished(SphereSampler):
    name = "spherical-published"
    description = "Uniform angles: not uniform above two dimensions."
    approximate = True

    def draw(self, count: int, dimension: int) -> Array:
        u = self.stream.uniform.draw(count * dimension).reshape(dimension, count)
        if dimension == 1:
            return np.copysign(1, u.T - 0.5)
        out, rest = np.empty((count, dimension)), np.ones(count)
        for axis in range(dimension - 1, 1, -1):
            sine = np.sin(np.pi * (u[axis] - 0.5))
            out[:, axis], rest = rest * sine, rest * np.sqrt(1 - sine**2)
        out[:, 0], out[:, 1] = rest * np.cos(2 * np.pi * u[0]), rest * np.sin(2 * np.pi * u[0])
        return out


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [SphericalPublished]
