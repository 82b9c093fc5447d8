import numpy as np

from mcstudio.api import UniformSampler, hookimpl


class Sfc64(UniformSampler):
    name = "sfc64"
    description = "SFC64."

    def __init__(self, stream, parameters):
        super().__init__(stream, parameters)
        self._generator = np.random.Generator(np.random.SFC64(stream.seed))

    def fill(self, out):
        self._generator.random(out=out)


@hookimpl
def mcstudio_samplers():
    return [Sfc64]
