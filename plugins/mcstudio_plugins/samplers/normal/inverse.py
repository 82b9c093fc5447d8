"""Inversion: the normal quantile of each uniform."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import normal_quantile
from mcstudio_plugins.samplers.feed import Done, Work, take_steps
from mcstudio_plugins.samplers.normal.base import BLOCK, FedNormal
from mcstudio_plugins.samplers.vectorised import inlined, lean


@inlined
def _step(uniforms: Array, out: Array, constants: None) -> int:
    for at in range(BLOCK):
        out[at] = normal_quantile(uniforms[at])
    return BLOCK


@lean
def _pump(work: Work, constants: None) -> Done:
    return take_steps(_step, work, constants)


class Inverse(FedNormal):
    name = "inverse"
    state_version = 1
    description = "The inverse of the normal distribution function: exact, and rising with the uniform."
    pump = _pump


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Inverse]
