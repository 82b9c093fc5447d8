"""One compiled kernel that interprets any formula, so that a new formula costs no compilation.

Each instruction is a vectorised loop over a block of points, in registers that stay in the fastest cache.
The operations mean what `operations.PRIMITIVES` says.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.arrays import Array
from mcstudio.kernels import kernel
from mcstudio.stats.elementary import LARGEST_ANGLE, exp, log, sincos_moderate

#: The points in a register, and the floats in a cache line.
BLOCK, LINE = 512, 8

LOAD, STORE, FILL, AFFINE = range(4)
_VECTORISED = "+ - * / < <= == and where min max abs sqrt floor exp log sin cos tan ^"
ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, AT_MOST, EQUAL, AND, WHERE, MIN = range(4, 14)
MAX, ABS, SQRT, FLOOR, EXP, LOG, SIN, COS, TAN, POWER = range(14, 24)
_ONE_BY_ONE = (
    "mod atan2 hypot asin acos atan sinh cosh tanh asinh acosh atanh "
    "log10 log2 log1p expm1 cbrt erf erfc gamma lgamma"
)
MOD, ATAN2, HYPOT, ASIN, ACOS, ATAN, SINH, COSH, TANH, ASINH, ACOSH, ATANH = range(24, 36)
LOG10, LOG2, LOG1P, EXPM1, CBRT, ERF, ERFC, GAMMA, LGAMMA = range(36, 45)
OPCODES = {name: code for code, name in enumerate(f"{_VECTORISED} {_ONE_BY_ONE}".split(), ADD)}

#: exp(b log a) is used for a power only while b log a, which multiplies its rounding error, is below this.
_LARGEST_LOGARITHM = 24.0

_inner = kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, fastmath=False)


@_inner
def _from_library(opcode: int, a: float, b: float) -> float:
    if opcode == SIN:
        return math.sin(a)
    if opcode == COS:
        return math.cos(a)
    if opcode == TAN:
        return math.tan(a)
    if opcode == POWER:
        return math.nan if a != a or b != b else math.pow(a, b)
    if opcode == MOD:
        return a % b
    if opcode == ATAN2:
        return math.atan2(a, b)
    if opcode == HYPOT:
        return math.nan if a != a or b != b else math.hypot(a, b)
    if opcode == ASIN:
        return math.asin(a)
    if opcode == ACOS:
        return math.acos(a)
    if opcode == ATAN:
        return math.atan(a)
    if opcode == SINH:
        return math.sinh(a)
    if opcode == COSH:
        return math.cosh(a)
    if opcode == TANH:
        return math.tanh(a)
    if opcode == ASINH:
        return math.asinh(a)
    if opcode == ACOSH:
        return math.acosh(a)
    if opcode == ATANH:
        return math.atanh(a)
    if opcode == LOG10:
        return math.log10(a)
    if opcode == LOG2:
        return math.log2(a)
    if opcode == LOG1P:
        return math.log1p(a)
    if opcode == EXPM1:
        return math.expm1(a)
    if opcode == CBRT:
        root = math.copysign(math.pow(abs(a), 1 / 3), a)
        # A step of Newton's method makes up for 1/3 not being a float.
        return root - (root - a / (root * root)) / 3 if 0 < abs(a) < math.inf else a
    if opcode == ERF:
        return math.erf(a)
    if opcode == ERFC:
        return math.erfc(a)
    if opcode == GAMMA:
        return math.gamma(a)
    return math.lgamma(a)


@_inner
def _transcendental(opcode: int, out: Array, a: Array, b: Array) -> None:
    """The vectorised forms leave NaN where they cannot serve, for the C library to fill in."""
    count = len(out)
    if opcode == EXP:
        for i in range(count):
            out[i] = exp(a[i])
        return
    if opcode == LOG:
        for i in range(count):
            out[i] = log(a[i])
        return
    gaps = 0
    if opcode <= TAN:
        for i in range(count):
            sine, cosine = sincos_moderate(a[i])
            out[i] = sine if opcode == SIN else cosine
            if opcode == TAN:
                out[i] = sine / cosine
            usable = 0 < abs(a[i]) <= LARGEST_ANGLE
            out[i] = out[i] if usable else math.nan
            gaps += not usable
    elif opcode == POWER:
        for i in range(count):
            logarithm = b[i] * log(a[i])
            # Whole exponents are left to the library, so that 2^3 is exactly 8.
            usable = (abs(logarithm) <= _LARGEST_LOGARITHM) & (b[i] != np.floor(b[i]))
            out[i] = exp(logarithm if usable else math.nan)
            gaps += not usable
    if gaps or opcode > POWER:
        for i in range(count):
            if opcode > POWER or out[i] != out[i]:
                out[i] = _from_library(opcode, a[i], b[i])


@kernel(_nrt=False, fastmath=False)
def run_program(code: NDArray[np.int64], numbers: Array, values: Array, out: Array, scratch: Array) -> None:
    """Evaluate a `Program`, given its `code`, `numbers` and `scratch()`. Other kernels may call this.

    `values` has a row for each input and `out` one for each output. Nothing is checked.
    """
    registers = scratch[-np.int64(scratch.ctypes.data // 8) % LINE :]
    for start in range(0, values.shape[1], BLOCK):
        count = min(BLOCK, values.shape[1] - start)
        for step in range(len(code)):
            opcode, target, first = code[step, 0], code[step, 1], code[step, 2]
            r = out[target, start:] if opcode == STORE else registers[target * BLOCK :]
            a = values[first, start:] if opcode == LOAD else registers[first * BLOCK :]
            b = registers[code[step, 3] * BLOCK :]
            scale, shift = numbers[step, 0], numbers[step, 1]
            if opcode == FILL:
                for i in range(count):
                    r[i] = shift
            elif opcode <= AFFINE:
                for i in range(count):
                    r[i] = a[i] * scale + shift
            elif opcode == ADD:
                for i in range(count):
                    r[i] = a[i] + b[i]
            elif opcode == SUBTRACT:
                for i in range(count):
                    r[i] = a[i] - b[i]
            elif opcode == MULTIPLY:
                for i in range(count):
                    r[i] = a[i] * b[i]
            elif opcode == DIVIDE:
                for i in range(count):
                    r[i] = a[i] / b[i]
            elif opcode <= EQUAL:
                if_less, if_equal = 1.0 * (opcode != EQUAL), 1.0 * (opcode != LESS)
                for i in range(count):
                    x, y = a[i], b[i]
                    r[i] = if_less if x < y else if_equal if x == y else 0.0 if x > y else math.nan
            elif opcode == AND:
                for i in range(count):
                    x, y = a[i], b[i]
                    r[i] = 0.0 if (x == 0) | (y == 0) else 1.0 if (x == x) & (y == y) else math.nan
            elif opcode == WHERE:
                c = registers[code[step, 4] * BLOCK :]
                for i in range(count):
                    x, y, z = a[i], b[i], c[i]
                    r[i] = z if x == 0 else y if x == x else x
            elif opcode <= MAX:
                sign = 1.0 if opcode == MIN else -1.0
                for i in range(count):
                    x, y = a[i], b[i]
                    r[i] = x if (sign * x < sign * y) | (x != x) else y
            elif opcode == ABS:
                for i in range(count):
                    r[i] = abs(a[i])
            elif opcode == SQRT:
                for i in range(count):
                    r[i] = math.sqrt(a[i])
            elif opcode == FLOOR:
                for i in range(count):
                    r[i] = np.floor(a[i])
            else:
                _transcendental(opcode, r[:count], a, b)
