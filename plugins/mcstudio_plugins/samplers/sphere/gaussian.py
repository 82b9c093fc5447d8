"""A vector of independent normal values points in a uniform direction."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio_plugins.samplers.sphere.base import Sphere
from mcstudio_plugins.samplers.sphere.normalise import normalise

#: Values are normalised this many at a time, while they are still in cache.
BLOCK = 1 << 17


class Gaussian(Sphere):
    name = "gaussian"
    state_version = 1
    description = "Normal vectors scaled to length one: exact and fast in any dimension."
    uses = ("normal",)

    def fill(self, out: Array) -> None:
        count, dimension = out.shape
        self.check_work(count, dimension)
        rows = BLOCK // dimension + 1
        for start in range(0, count, rows):
            values = out[start : start + rows].reshape(-1)
            self.stream.normal.fill(values)
            normalise(values, dimension)


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Gaussian]
