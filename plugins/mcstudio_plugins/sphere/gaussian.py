import numpy as np

from mcstudio.api import SphereSampler, hookimpl


class Gaussian(SphereSampler):
    name = "gaussian"
    description = "Placeholder."
    uses = ("normal",)

    def draw(self, count, dimension):
        z = self.stream.normal.draw(count * dimension).reshape(count, dimension)
        return z / np.linalg.norm(z, axis=1, keepdims=True)


@hookimpl
def mcstudio_samplers():
    return [Gaussian]
