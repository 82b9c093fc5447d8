"""The central limit theorem as a sampler."""

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio_plugins.samplers.feed import Done, Work, take_steps
from mcstudio_plugins.samplers.normal.base import FedNormal
from mcstudio_plugins.samplers.vectorised import inlined, lean

#: Twelve uniforms sum to a variance of one.
TERMS = 12
VALUES = 128


@inlined
def _step(uniforms: Array, out: Array, constants: None) -> int:
    for at in range(VALUES):
        total = -TERMS / 2
        for term in range(TERMS):
            total += uniforms[term * VALUES + at]
        out[at] = total
    return VALUES


@lean
def _pump(work: Work, constants: None) -> Done:
    return take_steps(_step, work, constants)


class Clt(FedNormal):
    name = "clt"
    state_version = 1
    description = "Twelve uniforms less six: only roughly normal, with thin tails and nothing beyond 6."
    approximate = True
    pump = _pump
    takes = TERMS * VALUES
    gives = VALUES


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Clt]
