"""The Box-Muller transform."""

import math

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import log_normal, sincos_turns
from mcstudio_plugins.samplers.feed import Done, Work, take_steps
from mcstudio_plugins.samplers.normal.base import BLOCK, FedNormal
from mcstudio_plugins.samplers.vectorised import inlined, lean


@inlined
def _step(uniforms: Array, out: Array, constants: None) -> int:
    for pair in range(BLOCK // 2):
        radius = math.sqrt(-2.0 * log_normal(1.0 - uniforms[2 * pair]))
        sine, cosine = sincos_turns(uniforms[2 * pair + 1])
        out[2 * pair], out[2 * pair + 1] = radius * cosine, radius * sine
    return BLOCK


@lean
def _pump(work: Work, constants: None) -> Done:
    return take_steps(_step, work, constants)


class BoxMuller(FedNormal):
    name = "box-muller"
    state_version = 1
    description = "Box-Muller: a random radius and angle give two exact values."
    pump = _pump


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [BoxMuller]
