"""What the sphere samplers share."""

from abc import ABC, abstractmethod

from mcstudio.api import Array, InputError, Parameters, SphereSampler, Stream
from mcstudio_plugins.samplers.feed import Feed


class Sphere(SphereSampler):
    @classmethod
    def check_work(cls, count: int, dimension: int) -> None:
        if dimension < 1:
            raise InputError(f"A direction needs at least one dimension, not {dimension}.")


class FedSphere(Sphere, ABC):
    """A sphere sampler that is one step, which gives whole points."""

    def __init__(self, stream: Stream, parameters: Parameters) -> None:
        super().__init__(stream, parameters)
        self._feeds: dict[int, Feed] = {}

    @abstractmethod
    def feed(self, dimension: int) -> Feed: ...

    def fill(self, out: Array) -> None:
        count, dimension = out.shape
        self.check_work(count, dimension)
        if dimension not in self._feeds:
            self._feeds[dimension] = self.feed(dimension)
        self._feeds[dimension].fill(out.reshape(-1))
