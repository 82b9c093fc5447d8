"""SFC64, from which other kernels can draw directly."""

from mcstudio.api import Array, Parameters, Sampler, Stream, UniformSampler, hookimpl
from mcstudio.toolkit.sfc64 import generate, seeded_state


class Sfc64(UniformSampler):
    name = "sfc64"
    state_version = 1
    description = "SFC64 in 128 interleaved lanes: the fastest."
    fusable = True

    def __init__(self, stream: Stream, parameters: Parameters) -> None:
        super().__init__(stream, parameters)
        self.sfc64_state = seeded_state(stream.seed)

    def fill(self, out: Array) -> None:
        generate(self.sfc64_state, out)


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Sfc64]
