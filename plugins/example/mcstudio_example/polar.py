"""Marsaglia's polar method."""

import numpy as np

from mcstudio.api import Array, NormalSampler, hookimpl


class Polar(NormalSampler):
    name = "polar"
    description = "Marsaglia's polar method: two normals from each point in the unit disc, with no sines."

    def draw(self, count: int) -> Array:
        values = np.empty(0)
        while len(values) < count:
            # A pair falls in the disc with probability pi/4, so this many are nearly always enough.
            pairs = (count - len(values)) * 2 // 3 + 8
            points = 2 * self.stream.uniform.draw(2 * pairs).reshape(pairs, 2) - 1
            squares = np.einsum("ij,ij->i", points, points)
            inside = (squares > 0) & (squares < 1)
            scale = np.sqrt(-2 * np.log(squares[inside]) / squares[inside])
            values = np.append(values, points[inside] * scale[:, None])
        return values[:count]


@hookimpl
def mcstudio_samplers() -> list[type[Polar]]:
    return [Polar]
