"""Points of the cube that fall in the ball, normalised."""

import numpy as np

from mcstudio.api import Array, InputError, Sampler, SphereSampler, hookimpl


class Rejection(SphereSampler):
    name = "rejection"
    description = "Points of the cube that fall in the ball, normalised."

    @classmethod
    def check_work(cls, count: int, dimension: int) -> None:
        if dimension > 14:
            raise InputError("Rejection is hopeless in so many dimensions. Use gaussian.", "samplers.sphere")

    def draw(self, count: int, dimension: int) -> Array:
        self.check_work(count, dimension)
        kept = np.empty((0, dimension))
        while len(kept) < count:
            x = 2 * self.stream.uniform.draw(4096 * dimension).reshape(-1, dimension) - 1
            r = np.linalg.norm(x, axis=1)
            kept = np.concatenate([kept, x[r < 1] / r[r < 1, None]])
        return kept[:count]


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Rejection]
