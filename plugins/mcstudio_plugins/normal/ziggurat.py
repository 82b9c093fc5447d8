import scipy

from mcstudio.api import NormalSampler, hookimpl


class Ziggurat(NormalSampler):
    name = "ziggurat"
    description = "Placeholder."

    def draw(self, count):
        return scipy.special.ndtri(self.stream.uniform.draw(count) + 2.0**-55)


@hookimpl
def mcstudio_samplers():
    return [Ziggurat]
