"""The central limit theorem as a sampler."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.toolkit.vectorised import allocation_free, inlined
from mcstudio_plugins.samplers.blockwise import Blocks, Filled, transform_blocks
from mcstudio_plugins.samplers.normal.base import BlockNormal

#: Twelve uniforms sum to a variance of one.
TERMS = 12
VALUES = 128


@inlined
def _transform(uniforms: Array, out: Array, constants: None) -> int:
    for at in range(VALUES):
        total = -TERMS / 2
        for term in range(TERMS):
            total += uniforms[term * VALUES + at]
        out[at] = total
    return VALUES


@allocation_free
def _loop(blocks: Blocks, constants: None) -> Filled:
    return transform_blocks(_transform, blocks, constants)


class Clt(BlockNormal):
    name = "clt"
    state_version = 1
    description = "Twelve uniforms less six: only roughly normal, with thin tails and nothing beyond 6."
    approximate = True
    loop = _loop
    takes = TERMS * VALUES
    gives = VALUES


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Clt]
