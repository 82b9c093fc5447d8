"""The inverse of the normal distribution function."""

import numpy as np
import scipy

from mcstudio.api import Array, NormalSampler, Sampler, hookimpl


class Inverse(NormalSampler):
    name = "inverse"
    description = "The inverse of the normal distribution function."

    def draw(self, count: int) -> Array:
        return scipy.special.ndtri(np.maximum(self.stream.uniform.draw(count), 2.0**-54))


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Inverse]
