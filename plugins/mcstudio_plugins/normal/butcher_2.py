"""Rejection from a uniform centre and an exponential tail."""

import numpy as np

from mcstudio.api import Array, NormalSampler, Sampler, hookimpl


class Butcher2(NormalSampler):
    name = "butcher-2"
    description = "Rejection from a uniform centre and an exponential tail."

    def draw(self, count: int) -> Array:
        kept = np.empty(0)
        while len(kept) < count:
            b, u, v, w = self.stream.uniform.draw(4 * count).reshape(4, -1)
            y = np.where(b < 2 / 3, u, 1 - np.log(1 - u) / 2)
            kept = np.append(
                kept, np.copysign(y, w - 0.5)[v < np.exp(-(np.where(b < 2 / 3, y, y - 2) ** 2) / 2)]
            )
        return kept[:count]


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Butcher2]
