"""Inversion: the normal quantile of each uniform."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import normal_quantile
from mcstudio_plugins.samplers.blockwise import blockwise
from mcstudio_plugins.samplers.normal.base import BLOCK, BlockNormal


@blockwise
def _transform(uniforms: Array, out: Array, constants: None) -> int:
    for at in range(BLOCK):
        out[at] = normal_quantile(uniforms[at])
    return BLOCK


class Inverse(BlockNormal):
    name = "inverse"
    state_version = 1
    description = "The inverse of the normal distribution function: exact, and rising with the uniform."
    transform = _transform


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Inverse]
