"""A vector of independent normal values points in a uniform direction."""

import math

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio_plugins.sphere.base import Sphere
from mcstudio_plugins.vectorised import lean

#: Values are normalised this many at a time, while they are still in cache.
BLOCK = 1 << 17


@lean
def _normalise(points: Array) -> None:
    count, dimension = points.shape
    for row in range(count):
        square = 0.0
        for axis in range(dimension):
            square += points[row, axis] * points[row, axis]
        if square == 0:
            points[row, 0] = square = 1.0
        length = math.sqrt(square)
        for axis in range(dimension):
            points[row, axis] /= length


class Gaussian(Sphere):
    name = "gaussian"
    description = "Normal vectors scaled to length one: exact and fast in any dimension."
    uses = ("normal",)

    def fill(self, out: Array) -> None:
        count, dimension = out.shape
        self.check_work(count, dimension)
        rows = BLOCK // dimension + 1
        for start in range(0, count, rows):
            self.stream.normal.fill(out[start : start + rows].reshape(-1))
            _normalise(out[start : start + rows])


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Gaussian]
