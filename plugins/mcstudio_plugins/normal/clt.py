"""Twelve uniforms less six: tails too thin, and none beyond 6."""

from mcstudio.api import Array, NormalSampler, Sampler, hookimpl


class Clt(NormalSampler):
    name = "clt"
    description = "Twelve uniforms less six: tails too thin, and none beyond 6."
    approximate = True

    def draw(self, count: int) -> Array:
        return self.stream.uniform.draw(12 * count).reshape(count, 12).sum(axis=1) - 6


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Clt]
