"""Spherical coordinates, each angle from its proper density."""

import numpy as np
import scipy

from mcstudio.api import Array, Sampler, SphereSampler, hookimpl


class Spherical(SphereSampler):
    name = "spherical"
    description = "Spherical coordinates, each angle from its proper density."

    def draw(self, count: int, dimension: int) -> Array:
        u = self.stream.uniform.draw(count * dimension).reshape(dimension, count)
        if dimension == 1:
            return np.copysign(1, u.T - 0.5)
        out, rest = np.empty((count, dimension)), np.ones(count)
        for axis in range(dimension - 1, 1, -1):
            sine = 2 * scipy.special.betaincinv(axis / 2, axis / 2, u[axis]) - 1
            out[:, axis], rest = rest * sine, rest * np.sqrt(1 - sine**2)
        out[:, 0], out[:, 1] = rest * np.cos(2 * np.pi * u[0]), rest * np.sin(2 * np.pi * u[0])
        return out


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Spherical]
