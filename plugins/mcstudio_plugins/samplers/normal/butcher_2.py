"""Rejection from a mixture, and a random sign.

With probability 2/3, Y ~ U(0, 1), accepted with probability exp(-Y^2 / 2). Otherwise
Y = 1 + Exp(1) / 2, accepted with probability exp(-(Y - 2)^2 / 2). Each trial chooses afresh.
"""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import log_normal
from mcstudio_plugins.samplers.blockwise import blockwise
from mcstudio_plugins.samplers.normal.base import BlockNormal
from mcstudio_plugins.samplers.normal.butcher import TRIALS, keep_accepted, split, tested


@blockwise
def _transform(uniforms: Array, out: Array, constants: None) -> int:
    for at in range(TRIALS):
        sign, uniform = split(uniforms[at])
        # Within the branch that it picks, the uniform is uniform still.
        central, outer = 1.5 * (1.0 - uniform), 1.0 - 0.5 * log_normal(3.0 * uniform)
        size, distance = (central, central) if uniform > 1 / 3 else (outer, outer - 2.0)
        uniforms[at] = tested(sign * size, distance, uniforms[TRIALS + at])
    return keep_accepted(uniforms, out)


class Butcher2(BlockNormal):
    name = "butcher-2"
    state_version = 1
    description = "Butcher: exact rejection from a flat centre and an exponential tail, keeping 84%."
    transform = _transform
    gives = TRIALS


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Butcher2]
