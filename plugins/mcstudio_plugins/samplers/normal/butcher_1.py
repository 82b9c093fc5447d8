"""Y ~ Exp(1), accepted with probability exp(-(Y - 1)^2 / 2), and a random sign."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import log_normal
from mcstudio_plugins.samplers.blockwise import blockwise
from mcstudio_plugins.samplers.normal.base import BlockNormal
from mcstudio_plugins.samplers.normal.butcher import TRIALS, keep_accepted, split, tested


@blockwise
def _transform(uniforms: Array, out: Array, constants: None) -> int:
    for at in range(TRIALS):
        sign, uniform = split(uniforms[at])
        size = -log_normal(uniform)
        uniforms[at] = tested(sign * size, size - 1.0, uniforms[TRIALS + at])
    return keep_accepted(uniforms, out)


class Butcher1(BlockNormal):
    name = "butcher-1"
    state_version = 1
    description = "Butcher: exact rejection from an exponential, keeping 76%."
    transform = _transform
    gives = TRIALS


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Butcher1]
