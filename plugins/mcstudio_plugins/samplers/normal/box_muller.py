"""The transform of Box and Muller (1958)."""

import math

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import log_normal, sincos_turns
from mcstudio_plugins.samplers.blockwise import blockwise
from mcstudio_plugins.samplers.normal.base import BLOCK, BlockNormal


@blockwise
def _transform(uniforms: Array, out: Array, constants: None) -> int:
    for pair in range(BLOCK // 2):
        radius = math.sqrt(-2.0 * log_normal(1.0 - uniforms[2 * pair]))
        sine, cosine = sincos_turns(uniforms[2 * pair + 1])
        out[2 * pair], out[2 * pair + 1] = radius * cosine, radius * sine
    return BLOCK


class BoxMuller(BlockNormal):
    name = "box-muller"
    state_version = 1
    description = "Box-Muller: a random radius and angle give two exact values."
    transform = _transform


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [BoxMuller]
