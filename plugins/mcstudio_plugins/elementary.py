"""Elementary functions without branches or calls, so that the loops which use them vectorise."""

import math

import numpy as np

from mcstudio_plugins.vectorised import inlined

# ln 2 in two parts. The first has 32 bits, so its product with an exponent is exact.
LN2_HIGH = 0.6931471803691238
LN2_LOW = 1.9082149292705877e-10
#: Adding this rounds a small number to an integer, and leaves that integer in the lowest bits.
ROUNDER = 1.5 * 2.0**52
ROUNDER_BITS = int(np.float64(ROUNDER).view(np.int64))
ROOT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))

# Taylor series, highest power first, each long enough to reach rounding error on its reduced range.
ATANH = tuple(2 / (2 * k + 1) for k in reversed(range(10)))
EXP = tuple(1 / math.factorial(k) for k in reversed(range(13)))
SIN = tuple((-1) ** k * (math.pi / 2) ** (2 * k + 1) / math.factorial(2 * k + 1) for k in reversed(range(8)))
COS = tuple((-1) ** k * (math.pi / 2) ** (2 * k) / math.factorial(2 * k) for k in reversed(range(9)))


@inlined
def polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


@inlined
def log(x: float) -> float:
    """For finite x of at least 2^-1022."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    doublings = np.int64(exponent + ROUNDER_BITS).view(np.float64) - ROUNDER
    return float(doublings * math.log(2.0) + ratio * polynomial(ATANH, ratio * ratio))


@inlined
def exp(x: float) -> float:
    """For x from -708 to 709."""
    rounded = x * (1 / math.log(2.0)) + ROUNDER
    doublings = rounded - ROUNDER
    scale = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    return float(scale * polynomial(EXP, x - doublings * LN2_HIGH - doublings * LN2_LOW))


@inlined
def sin_cos(turns: float) -> tuple[float, float]:
    """The sine and cosine of 2 pi `turns`, for `turns` from -1 to 1."""
    rounded = 4.0 * turns + ROUNDER
    quarters = np.float64(rounded).view(np.int64)
    rest = 4.0 * turns - (rounded - ROUNDER)
    sine, cosine = rest * polynomial(SIN, rest * rest), polynomial(COS, rest * rest)
    if quarters & 1:
        sine, cosine = cosine, -sine
    sign = -1.0 if quarters & 2 else 1.0
    return sign * sine, sign * cosine
