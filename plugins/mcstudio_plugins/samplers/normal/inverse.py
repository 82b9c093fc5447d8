"""The normal quantile function, by M. J. Wichura's rational approximations (Algorithm AS 241, 1988)."""

import math

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import log_normal
from mcstudio_plugins.samplers.feed import Done, Work, take_steps
from mcstudio_plugins.samplers.normal.base import BLOCK, FedNormal
from mcstudio_plugins.samplers.vectorised import inlined, lean

# A numerator and a denominator for each range, highest power first.
# fmt: off
CENTRE = (
    (
        2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987,
        13731.69376550946, 1971.5909503065513, 133.14166789178438, 3.3871328727963665,
    ),
    (
        5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
        5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0,
    ),
)
TAIL = (
    (
        0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
        3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835,
    ),
    (
        1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
        0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0,
    ),
)
FAR_TAIL = (
    (
        2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
        0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103,
    ),
    (
        2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
        0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0,
    ),
)
# fmt: on


@inlined
def _fraction(parts: tuple[tuple[float, ...], ...], x: float) -> tuple[float, float]:
    above, below = parts[0][0], parts[1][0]
    for term in range(1, 8):
        above, below = above * x + parts[0][term], below * x + parts[1][term]
    return above, below


@inlined
def quantile(uniform: float) -> float:
    offset = abs(uniform - 0.5)
    # A uniform of zero stands for the middle of the lowest step of 2^-53.
    depth = math.sqrt(-log_normal(max(min(uniform, 1.0 - uniform), 2.0**-54)))
    if offset <= 0.425:
        above, below = _fraction(CENTRE, 0.180625 - offset * offset)
        above *= offset
    elif depth <= 5.0:
        above, below = _fraction(TAIL, depth - 1.6)
    else:
        above, below = _fraction(FAR_TAIL, depth - 5.0)
    return math.copysign(above / below, uniform - 0.5)


@inlined
def _step(uniforms: Array, out: Array, constants: None) -> int:
    for at in range(BLOCK):
        out[at] = quantile(uniforms[at])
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
