"""Rejection from an exponential."""

import numpy as np

from mcstudio.api import Array, NormalSampler, Sampler, hookimpl


class Butcher1(NormalSampler):
    name = "butcher-1"
    description = "Rejection from an exponential."

    def draw(self, count: int) -> Array:
        kept = np.empty(0)
        while len(kept) < count:
            u, v, w = self.stream.uniform.draw(3 * count).reshape(3, -1)
            y = -np.log(1 - u)
            kept = np.append(kept, np.copysign(y, w - 0.5)[v < np.exp(-((y - 1) ** 2) / 2)])
        return kept[:count]


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Butcher1]
