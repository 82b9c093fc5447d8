"""What the sphere samplers share."""

from abc import ABC, abstractmethod

from mcstudio.api import Array, InputError, Parameters, SphereSampler, Stream
from mcstudio_plugins.samplers.blockwise import BlockTransform


class Sphere(SphereSampler):
    @classmethod
    def check_work(cls, count: int, dimension: int) -> None:
        if dimension < 1:
            raise InputError(f"A direction needs at least one dimension, not {dimension}.")


class BlockSphere(Sphere, ABC):
    """A sphere sampler that transforms each block of uniforms into whole points."""

    def __init__(self, stream: Stream, parameters: Parameters) -> None:
        super().__init__(stream, parameters)
        self._transforms: dict[int, BlockTransform] = {}

    @abstractmethod
    def block_transform(self, dimension: int) -> BlockTransform: ...

    def fill(self, out: Array) -> None:
        count, dimension = out.shape
        self.check_work(count, dimension)
        if dimension not in self._transforms:
            self._transforms[dimension] = self.block_transform(dimension)
        self._transforms[dimension].fill(out.reshape(-1))
