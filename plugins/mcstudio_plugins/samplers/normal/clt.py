"""The central limit theorem as a sampler."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio_plugins.samplers.blockwise import blockwise
from mcstudio_plugins.samplers.normal.base import BlockNormal

#: Twelve uniforms sum to a variance of one.
TERMS = 12
VALUES = 128


@blockwise
def _transform(uniforms: Array, out: Array, constants: None) -> int:
    for at in range(VALUES):
        total = -TERMS / 2
        for term in range(TERMS):
            total += uniforms[term * VALUES + at]
        out[at] = total
    return VALUES


class Clt(BlockNormal):
    name = "clt"
    state_version = 1
    description = "Twelve uniforms less six: only roughly normal, with thin tails and nothing beyond 6."
    approximate = True
    transform = _transform
    takes = TERMS * VALUES
    gives = VALUES


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Clt]
