"""Inversion: the normal quantile of each uniform."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import normal_quantile
from mcstudio.toolkit.vectorised import allocation_free, inlined
from mcstudio_plugins.samplers.blockwise import Blocks, Filled, transform_blocks
from mcstudio_plugins.samplers.normal.base import BLOCK, BlockNormal


@inlined
def _transform(uniforms: Array, out: Array, constants: None) -> int:
    for at in range(BLOCK):
        out[at] = normal_quantile(uniforms[at])
    return BLOCK


@allocation_free
def _loop(blocks: Blocks, constants: None) -> Filled:
    return transform_blocks(_transform, blocks, constants)


class Inverse(BlockNormal):
    name = "inverse"
    state_version = 1
    description = "The inverse of the normal distribution function: exact, and rising with the uniform."
    loop = _loop


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Inverse]
