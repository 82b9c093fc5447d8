"""Box-Muller: a radius and an angle give two values."""

import numpy as np

from mcstudio.api import Array, NormalSampler, Sampler, hookimpl


class BoxMuller(NormalSampler):
    name = "box-muller"
    description = "Box-Muller: a radius and an angle give two values."

    def draw(self, count: int) -> Array:
        u, v = self.stream.uniform.draw((count + 1) // 2 * 2).reshape(2, -1)
        return (np.sqrt(-2 * np.log(1 - u)) * [np.cos(2 * np.pi * v), np.sin(2 * np.pi * v)]).ravel()[:count]


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [BoxMuller]
