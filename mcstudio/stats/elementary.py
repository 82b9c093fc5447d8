"""Functions for use inside kernels. They have no branches or calls, so loops over them vectorise.

exp, log, sin and cos reduce their argument to a short range, and sum a Taylor series there to below
rounding error.
"""

import math
from fractions import Fraction

import numpy as np

from mcstudio.core.kernels import kernel

#: `sincos_moderate` needs an angle no larger than this.
LARGEST_ANGLE = 1e6


def _pieces(exact: Fraction, count: int) -> tuple[float, ...]:
    """Floats that add up to `exact`. All but the last have 32 bits, so their small multiples are exact."""
    if count == 1:
        return (float(exact),)
    fraction, exponent = math.frexp(exact)
    head = math.ldexp(round(fraction * 2**32), exponent - 32)
    return head, *_pieces(exact - Fraction(head), count - 1)


_HALF_PI = _pieces(Fraction("3.14159265358979323846264338327950288419716939937510") / 2, 4)
_LOG_2 = _pieces(Fraction("0.69314718055994530941723212145817656807550013436026"), 2)
_EXP = tuple(1 / math.factorial(n) for n in range(2, 14))
_SIN = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(1, 9))
_COS = tuple((-1) ** n / math.factorial(2 * n) for n in range(1, 9))
_ATANH = tuple(2 / (2 * n + 1) for n in range(1, 10))

#: Adding this rounds a float to a whole number, and leaves that number in its lowest bits.
ROUNDER = 1.5 * 2.0**52
_ROUNDER_BITS = int(np.float64(ROUNDER).view(np.int64))
_ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))
_LEAST_NORMAL = 2.0**-1022

_inlined = kernel(forceinline=True, fastmath={"contract"}, no_cfunc_wrapper=True)


@_inlined
def _eight_terms(x: float, c: tuple[float, ...]) -> float:
    """A polynomial, summed in pairs so that the processor can work on several at once."""
    square = x * x
    low = c[0] + x * c[1] + square * (c[2] + x * c[3])
    high = c[4] + x * c[5] + square * (c[6] + x * c[7])
    return low + square * square * high


@_inlined
def exp(x: float) -> float:
    """For any argument."""
    x = 710.0 if x > 710.0 else x
    x = -746.0 if x < -746.0 else x
    rounded = x * (1 / math.log(2.0)) + ROUNDER
    twos = rounded - ROUNDER
    r = x - twos * _LOG_2[0] - twos * _LOG_2[1]
    square = r * r
    last = _EXP[8] + r * _EXP[9] + square * (_EXP[10] + r * _EXP[11])
    fourth = square * square
    near_one = 1 + (r + square * (_eight_terms(r, _EXP[:8]) + fourth * fourth * last))
    # The power of two goes in as two factors, since by itself it may overflow or underflow.
    biased = np.float64(rounded).view(np.uint64) - np.uint64(_ROUNDER_BITS - 2 * 1023)
    half = biased >> np.uint64(1)
    first = np.uint64(half << np.uint64(52)).view(np.float64)
    second = np.uint64((biased - half) << np.uint64(52)).view(np.float64)
    return near_one * first * second


@_inlined
def log_normal(x: float) -> float:
    """For a finite argument of at least 2^-1022."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    f = np.int64(bits - (exponent << 52)).view(np.float64) - 1
    twos = np.int64(exponent + _ROUNDER_BITS).view(np.float64) - ROUNDER
    # log(1 + f) = 2 atanh(s), and 2s = f - sf.
    s = f / (2 + f)
    square = float(s * s)
    rest = square * (_ATANH[0] + square * _eight_terms(square, _ATANH[1:]))
    return float(twos * _LOG_2[0] + (f + (twos * _LOG_2[1] + s * (rest - f))))


@_inlined
def log(x: float) -> float:
    """For any argument."""
    tiny = x < _LEAST_NORMAL
    value = log_normal(x * (2.0**54 if tiny else 1.0)) - (54 * math.log(2.0) if tiny else 0.0)
    value = value if x < math.inf else x
    value = -math.inf if x == 0 else value
    return math.nan if x < 0 else value


@_inlined
def _sincos_turned(r: float, rounded: float) -> tuple[float, float]:
    """At an angle `r`, within pi/4 of zero, plus the quarter turns held in the lowest bits of `rounded`."""
    square = r * r
    sine = r + r * square * _eight_terms(square, _SIN)
    cosine = 1 + square * _eight_terms(square, _COS)
    quarters = np.float64(rounded).view(np.int64)
    odd = (quarters & 1) != 0
    first = cosine if odd else sine
    second = sine if odd else cosine
    return -first if quarters & 2 else first, -second if (quarters + 1) & 2 else second


@_inlined
def sincos_moderate(x: float) -> tuple[float, float]:
    """The sine and cosine of an angle up to `LARGEST_ANGLE`."""
    rounded = x * (2 / math.pi) + ROUNDER
    k = rounded - ROUNDER
    return _sincos_turned(x - k * _HALF_PI[0] - k * _HALF_PI[1] - k * _HALF_PI[2] - k * _HALF_PI[3], rounded)


@_inlined
def sincos_turns(u: float) -> tuple[float, float]:
    """The sine and cosine of 2 pi u."""
    rounded = 4 * u + ROUNDER
    return _sincos_turned((4 * u - (rounded - ROUNDER)) * (math.pi / 2), rounded)


#: How far from a half the first range of the normal quantile reaches.
CENTRAL = 0.425
# A numerator and a denominator for each range of the normal quantile, highest power first.
# fmt: off
_CENTRE = (
    (
        2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987,
        13731.69376550946, 1971.5909503065513, 133.14166789178438, 3.3871328727963665,
    ),
    (
        5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
        5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0,
    ),
)
_TAIL = (
    (
        0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
        3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835,
    ),
    (
        1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
        0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0,
    ),
)
_FAR_TAIL = (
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


@_inlined
def _fraction(parts: tuple[tuple[float, ...], ...], x: float) -> tuple[float, float]:
    above, below = parts[0][0], parts[1][0]
    for term in range(1, 8):
        above, below = above * x + parts[0][term], below * x + parts[1][term]
    return above, below


@_inlined
def central_normal_quantile(uniform: float) -> float:
    """`normal_quantile` within `CENTRAL` of a half, where it needs no logarithm or root."""
    offset = uniform - 0.5
    above, below = _fraction(_CENTRE, 0.180625 - offset * offset)
    return above * offset / below


@_inlined
def normal_quantile(uniform: float) -> float:
    """For a uniform in [0, 1), by the rational approximations of Wichura (1988), Algorithm AS 241."""
    offset = abs(uniform - 0.5)
    # A uniform of zero stands for the middle of the lowest step of 2^-53.
    depth = math.sqrt(-log_normal(max(min(uniform, 1.0 - uniform), 2.0**-54)))
    if offset <= CENTRAL:
        above, below = _fraction(_CENTRE, 0.180625 - offset * offset)
        above *= offset
    elif depth <= 5.0:
        above, below = _fraction(_TAIL, depth - 1.6)
    else:
        above, below = _fraction(_FAR_TAIL, depth - 5.0)
    return math.copysign(above / below, uniform - 0.5)
