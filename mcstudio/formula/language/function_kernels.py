"""The interpreter's costlier functions: vectorised where that serves, and otherwise from the C library."""

import math

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.kernels import kernel
from mcstudio.formula.language.operations import POWERS_OF_TEN
from mcstudio.stats.elementary import LARGEST_ANGLE, exp, log, sincos_moderate

#: In the order of their codes. Those from "mod" to "lgamma" always come from the library.
NAMES = (
    *("exp", "log", "sin", "cos", "tan", "^", "mod", "hypot", "atan2", "atan"),
    *("asin", "acos", "asinh", "acosh", "cbrt", "erf", "erfc", "gamma", "lgamma", "short decimal"),
)
EXP, LOG, SIN, COS, TAN, POWER, MOD, HYPOT, ATAN2, ATAN = range(10)
ASIN, ACOS, ASINH, ACOSH, CBRT, ERF, ERFC, GAMMA, LGAMMA, SHORT_DECIMAL = range(10, 20)

#: exp(b log a) is used for a power only while b log a, which multiplies its rounding error, is below this.
_LARGEST_LOGARITHM = 24.0

#: For a kernel that only other kernels call. It compiles sooner without its wrappers.
inner_kernel = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, fastmath=False)


@inner_kernel
def _from_library(function: int, a: float, b: float) -> float:
    if function == SIN:
        return math.sin(a)
    if function == COS:
        return math.cos(a)
    if function == TAN:
        return math.tan(a)
    if function == POWER:
        return math.nan if a != a or b != b else math.pow(a, b)
    if function == MOD:
        return a % b
    if function == ATAN2:
        return math.atan2(a, b)
    if function == HYPOT:
        return math.nan if a != a or b != b else math.hypot(a, b)
    if function == ASIN:
        return math.asin(a)
    if function == ACOS:
        return math.acos(a)
    if function == ATAN:
        return math.atan(a)
    if function == ASINH:
        return math.asinh(a)
    if function == ACOSH:
        return math.acosh(a)
    if function == CBRT:
        root = math.copysign(math.pow(abs(a), 1 / 3), a)
        # A step of Newton's method makes up for 1/3 not being a float.
        return root - (root - a / (root * root)) / 3 if 0 < abs(a) < math.inf else a
    if function == ERF:
        return math.erf(a)
    if function == ERFC:
        return math.erfc(a)
    if function == GAMMA:
        return math.gamma(a)
    return math.lgamma(a)


@inner_kernel
def _short_decimals(out: Array, values: Array, errors: Array) -> None:
    """In three loops, so that only the look-up is not vectorised. A power's sign is that of its place."""
    for i in range(len(out)):
        place = np.floor(log(errors[i]) * (1 / math.log(10))) + 3
        out[i] = place if abs(place) < 308 else -308.0 if place < 0 else 308.0
    for i in range(len(out)):
        out[i] = math.copysign(POWERS_OF_TEN[np.uint32(np.int32(abs(out[i])))], out[i])
    for i in range(len(out)):
        x, error, power = values[i], errors[i], abs(out[i])
        above, below = (power, 1.0) if out[i] < 0 else (1.0, power)
        short = np.rint(x * above / below) * below / above + 0.0
        out[i] = short if (abs(x - short) <= error) & (error < math.inf) else x


@inner_kernel
def apply_function(function: int, out: Array, a: Array, b: Array) -> None:
    """Each loop leaves NaN where it cannot serve, or where users count on an exact result, as for 2^3."""
    count = len(out)
    if function == SHORT_DECIMAL:
        _short_decimals(out, a, b)
        return
    if function == EXP:
        for i in range(count):
            out[i] = exp(a[i])
        return
    if function == LOG:
        for i in range(count):
            out[i] = log(a[i])
        return
    if function <= TAN:
        for i in range(count):
            x = a[i]
            sine, cosine = sincos_moderate(x if 0 < abs(x) <= LARGEST_ANGLE else math.nan)
            out[i] = sine if function == SIN else cosine if function == COS else sine / cosine
    elif function == POWER:
        for i in range(count):
            logarithm = b[i] * log(a[i])
            usable = (abs(logarithm) <= _LARGEST_LOGARITHM) & (b[i] != np.floor(b[i]))
            out[i] = exp(logarithm if usable else math.nan)
    else:
        for i in range(count):
            out[i] = math.nan
    gaps = 0
    for i in range(count):
        gaps += out[i] != out[i]
    for i in range(count if gaps else 0):
        if out[i] != out[i]:
            out[i] = _from_library(function, a[i], b[i])


@inner_kernel
def interpolate(table: Array, x: float) -> float:
    """`table` has a row of x and y for each point. The result is never beyond the y on either side."""
    first, count = 0, len(table) - 1
    while count > 1:
        half = count // 2
        first, count = first + half * (table[first + half, 0] <= x), count - half
    x0, y0, x1, y1 = table[first, 0], table[first, 1], table[first + 1, 0], table[first + 1, 1]
    if x0 < x < x1:
        return float(min(max((y1 - y0) / (x1 - x0) * (x - x0) + y0, min(y0, y1)), max(y0, y1)))
    return float(y0 if x <= x0 else y1 if x >= x1 else x)
