"""Interval arithmetic (Moore, 1966): each operation, from the ranges of its operands to that of its result.

A range holds every value that the interpreter computes there, apart from undefined ones and a division by
exactly 0. Rounding keeps order, so arithmetic needs no allowance for it. A range with no value is NaN.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.formula.language.addresses import call_at
from mcstudio.formula.language.function_kernels import inner_kernel, interpolate
from mcstudio.formula.language.operations import UNIT_ROUNDOFF

#: Operations in the order of their codes. From "exp" to "acos", each rises or falls over its whole domain.
OPERATIONS = (
    *("+", "-", "*", "/", "abs", "min", "max", "<", "<=", "==", "and", "where", "log of sum", "sign of sum"),
    *("^", "mod", "hypot", "atan2", "sin", "cos", "tan", "cosh", "gamma", "lgamma", "floor", "sqrt"),
    *("exp", "log", "expm1", "log1p", "log10", "log2", "tanh", "sinh", "atanh", "asinh", "acosh"),
    *("asin", "atan", "cbrt", "erf", "erfc", "acos"),
    *("rounding", "snap", "short decimal"),
    # For `special_bounds`.
    *("least", "most", "hull", "meet", "corners", "look up"),
)
ADD, SUBTRACT, MULTIPLY, DIVIDE, ABS, MIN, MAX, LESS, AT_MOST, EQUAL, AND, WHERE, LOG_SUM, SIGN_SUM = range(
    14
)
POWER, MOD, HYPOT, ATAN2, SIN, COS, TAN, COSH, GAMMA, LGAMMA, FLOOR, SQRT = range(14, 26)
EXP, LOG, EXPM1, LOG1P, LOG10, LOG2, TANH, SINH, ATANH, ASINH, ACOSH = range(26, 37)
ASIN, ATAN, CBRT, ERF, ERFC, ACOS = range(37, 43)
ROUNDING, SNAP, SHORT_DECIMAL = range(43, 46)
LEAST, MOST, HULL, MEET, CORNERS, LOOK_UP = range(46, 52)

#: The relative error of the interpreter's functions and the library's together, with room to spare.
FUNCTION_ERROR = 2.0**-45
#: Where the gamma function is least for positive arguments.
GAMMA_LEAST_AT = 1.4616321449683623
INF, NAN = math.inf, math.nan

Range = tuple[float, float]


@inner_kernel
def _widened(low: float, high: float) -> Range:
    down, up = 1 - FUNCTION_ERROR, 1 + FUNCTION_ERROR
    return low * (down if low > 0 else up), high * (up if high > 0 else down)


@inner_kernel
def _size(low: float, high: float) -> Range:
    return max(low, -high, 0.0), max(-low, high)


@inner_kernel
def _spanning(p: float, q: float, r: float, s: float) -> Range:
    """Of the results at four corners. At 0 * inf and inf / inf, the others give the limits."""
    p, q, r, s = p if p == p else 0.0, q if q == q else 0.0, r if r == r else 0.0, s if s == s else 0.0
    return min(p, q, r, s), max(p, q, r, s)


@inner_kernel
def _quotient(a: float, b: float, c: float, d: float) -> Range:
    if c < 0 < d or c == d == 0:
        return (0.0, 0.0) if a == b == 0 else (-INF, INF)
    c, d = 0.0 if c == 0 else c, -0.0 if d == 0 else d
    return _spanning(a / c, a / d, b / c, b / d)


@inner_kernel
def _power(a: float, b: float, c: float, d: float) -> Range:
    whole = c == d and c == np.floor(c)
    if b < 0 and np.ceil(c) > d:
        return NAN, NAN
    # A negative base has a value only at whole exponents.
    mirrored = a < 0 and np.ceil(c) <= d
    least, most = _size(a, b) if mirrored else (abs(max(a, 0.0)), abs(b))
    low, high = _widened(*_spanning(least**c, least**d, most**c, most**d))
    if not mirrored or (whole and c % 2 == 0):
        return low, high
    return -high, -low if whole and b < 0 else high


@inner_kernel
def _remainder(a: float, b: float, c: float, d: float) -> Range:
    if c == d and b - a < abs(c) / 2 and a % c <= b % c:
        return a % c, b % c
    return min(c, 0.0), max(d, 0.0)


@inner_kernel
def _angle(a: float, b: float, c: float, d: float) -> Range:
    if a <= 0 <= b and c <= 0:
        return -math.pi, math.pi
    return _widened(*_spanning(math.atan2(a, c), math.atan2(a, d), math.atan2(b, c), math.atan2(b, d)))


@inner_kernel
def _wave(operation: int, a: float, b: float) -> Range:
    """Within less than half a turn, a crest or a pole shows as a change of sign in the slope or cosine."""
    if b - a >= math.pi or not b - a < INF:
        return (-INF, INF) if operation == TAN else (-1.0, 1.0)
    if operation == TAN:
        return _widened(math.tan(a), math.tan(b)) if math.cos(a) * math.cos(b) > 0 else (-INF, INF)
    if operation == SIN:
        first, last, first_slope, last_slope = math.sin(a), math.sin(b), math.cos(a), math.cos(b)
    else:
        first, last, first_slope, last_slope = math.cos(a), math.cos(b), -math.sin(a), -math.sin(b)
    low, high = _widened(min(first, last), max(first, last))
    return -1.0 if first_slope < 0 < last_slope else low, 1.0 if first_slope > 0 > last_slope else high


@inner_kernel
def _gamma(operation: int, a: float, b: float) -> Range:
    """The logarithm of its size is convex between poles, so it is greatest at an end."""
    if a < 0 and np.ceil(a) <= b:
        return -INF, INF
    first, last = math.lgamma(a), math.lgamma(b)
    if a >= 0:
        least = math.lgamma(min(max(GAMMA_LEAST_AT, a), b))
    else:  # By the reflection formula, with a sine of at most 1.
        least = math.log(math.pi) - max(math.lgamma(1 - a), math.lgamma(1 - b)) if a < b else first
    low, high = _widened(least, max(first, last))
    low, high = low - FUNCTION_ERROR, high + FUNCTION_ERROR
    if operation == LGAMMA:
        return low, high
    low, high = math.exp(low), math.exp(high)
    return (low, high) if a >= 0 or np.floor(a) % 2 == 0 else (-high, -low)


@inner_kernel
def _at_end(operation: int, x: float) -> float:
    if operation == EXP:
        return math.exp(x)
    if operation == LOG:
        return math.log(x)
    if operation == EXPM1:
        return math.expm1(x)
    if operation == LOG1P:
        return math.log1p(x)
    if operation in (LOG10, LOG2):
        return math.log(x) / math.log(10 if operation == LOG10 else 2)
    if operation == TANH:
        return math.tanh(x)
    if operation == SINH:
        return math.sinh(x)
    if operation == ATANH:
        return math.atanh(x)
    if operation == ASINH:
        return math.asinh(x)
    if operation == ACOSH:
        return math.acosh(x)
    if operation == ASIN:
        return math.asin(x)
    if operation == ATAN:
        return math.atan(x)
    if operation == CBRT:
        return float(np.cbrt(x))
    if operation == ERF:
        return math.erf(x)
    return math.erfc(x) if operation == ERFC else math.acos(x)


@inner_kernel
def _monotone(operation: int, a: float, b: float) -> Range:
    first, last = -INF, INF
    if operation in (LOG, LOG10, LOG2):
        first = 0.0
    elif operation in (ASIN, ACOS, ATANH):
        first, last = -1.0, 1.0
    elif operation in (LOG1P, ACOSH):
        first = -1.0 if operation == LOG1P else 1.0
    if b < first or a > last:
        return NAN, NAN
    low, high = _at_end(operation, max(a, first)), _at_end(operation, min(b, last))
    return _widened(high, low) if operation >= ERFC else _widened(low, high)


@inner_kernel
def _log_plus(x: float, y: float, sign: float) -> float:
    """log(exp(x) + sign * exp(y)), or -inf if that is not positive."""
    if sign < 0 and not x > y:
        return -INF
    larger, smaller = max(x, y), min(x, y)
    return larger if abs(larger) == INF else larger + math.log1p(sign * math.exp(smaller - larger))


@inner_kernel
def _sum_in_logs(operation: int, a: Range, sign_a: Range, b: Range, sign_b: Range) -> Range:
    alike = (sign_a[0] >= 0 and sign_b[0] >= 0) or (sign_a[1] <= 0 and sign_b[1] <= 0)
    opposed = (sign_a[0] >= 0 and sign_b[1] <= 0) or (sign_a[1] <= 0 and sign_b[0] >= 0)
    if operation == SIGN_SUM:
        if a[0] > b[1] or b[0] > a[1]:
            return sign_a if a[0] > b[1] else sign_b
        return (1.0 if sign_a[0] >= 0 and sign_b[0] >= 0 else -1.0), 1.0
    # Where the terms cancel, the interpreter's rounding of the larger one is what is left.
    slack = -FUNCTION_ERROR if opposed else 0.0
    least = max(_log_plus(a[0] + slack, b[1], -1.0), _log_plus(b[0] + slack, a[1], -1.0))
    most = max(_log_plus(a[1] - slack, b[0], -1.0), _log_plus(b[1] - slack, a[0], -1.0))
    low, high = _widened(
        _log_plus(a[0], b[0], 1.0) if alike else least, most if opposed else _log_plus(a[1], b[1], 1.0)
    )
    return low - FUNCTION_ERROR, high + FUNCTION_ERROR


@inner_kernel
def _function(operation: int, a: float, b: float, c: float, d: float) -> Range:
    if operation >= EXP:
        return _monotone(operation, a, b)
    if operation == SQRT:
        return (math.sqrt(max(a, 0.0)), math.sqrt(b)) if b >= 0 else (NAN, NAN)
    if operation == FLOOR:
        return np.floor(a), np.floor(b)
    if operation == POWER:
        return _power(a, b, c, d)
    if operation == MOD:
        return _remainder(a, b, c, d)
    if operation == ATAN2:
        return _angle(a, b, c, d)
    if operation >= GAMMA:
        return _gamma(operation, a, b)
    if SIN <= operation <= TAN:
        return _wave(operation, a, b)
    (a, b), (c, d) = _size(a, b), _size(c, d)
    if operation == COSH:
        return _widened(math.cosh(a), math.cosh(b))
    return _widened(math.hypot(a, c), math.hypot(b, d))


@inner_kernel
def _tie(operation: int, x: Range, target: Range, error: Range) -> Range:
    """The operations that settle ties. An undefined target or error leaves x as it is."""
    (a, b), (c, d) = x, target
    if operation == ROUNDING:
        size = _size(a, b)[1]
        known = a == b and (a != np.floor(a) or size > 2.0**53)
        return size * UNIT_ROUNDOFF if known else 0.0, size * UNIT_ROUNDOFF if known or a != b else 0.0
    if operation == SHORT_DECIMAL:  # It keeps the sign, and at most doubles the size.
        error, c, d = target, min(2 * a, 0.0), max(2 * b, 0.0)
    if a == b and c == d and abs(a - c) <= error[0] and error[1] < INF:
        return c, d
    reach = 2 * error[1]  # The distance is itself rounded.
    if c - b > reach or a - d > reach or a != a or c != c or reach != reach:
        return a, b
    return min(a, np.fmax(c, a - reach)), max(b, np.fmin(d, b + reach))


@inner_kernel
def _at_corners(address: int, arity: int, x: Range, y: Range, z: Range) -> Range:
    """Of a compiled function's values at the corners of a box. One that is undefined may be anything."""
    if x[0] != x[0] or y[0] != y[0] or z[0] != z[0]:
        return NAN, NAN
    low, high = INF, -INF
    for i in range(1 + (x[0] < x[1])):
        for j in range(1 + (arity > 1 and y[0] < y[1])):
            for k in range(1 + (arity > 2 and z[0] < z[1])):
                value = call_at(address, arity, x[i], y[j], z[k])
                low, high = (min(low, value), max(high, value)) if value == value else (-INF, INF)
    return low, high


@inner_kernel
def _in_table(table: Array, a: float, b: float) -> Range:
    first, last = interpolate(table, a), interpolate(table, b)
    low, high = min(first, last), max(first, last)
    for row in range(len(table)):
        if a < table[row, 0] < b:
            low, high = min(low, table[row, 1]), max(high, table[row, 1])
    return low, high


@kernel(_nrt=False, fastmath=False)
def run_steps(steps: NDArray[np.int64], low: Array, high: Array) -> None:
    """Each step is an operation, the place of its result in `low` and `high`, and those of four operands.

    The last place of a call holds its address and arity, and that of a lookup its length and its points.
    """
    for step in range(len(steps)):
        operation, target, first, second = steps[step, 0], steps[step, 1], steps[step, 2], steps[step, 3]
        a, b, c, d = low[first], high[first], low[second], high[second]
        if operation == AND:  # False if either side is, even where the other is undefined.
            possible = (a < 0 or b > 0) and (c < 0 or d > 0)
            certain = (a > 0 or b < 0) and (c > 0 or d < 0)
            x, y = 1.0 * certain, 1.0 * possible
        elif operation == WHERE:
            x, y = (c, d) if a < 0 or b > 0 else (NAN, NAN)
            if a <= 0 <= b:
                x, y = np.fmin(x, low[steps[step, 4]]), np.fmax(y, high[steps[step, 4]])
        elif operation == LOOK_UP:
            start = steps[step, 5] + 1
            x, y = _in_table(low[start : start + 2 * int(low[start - 1])].reshape(-1, 2), a, b)
        elif operation == CORNERS:
            third, at = steps[step, 4], steps[step, 5]
            x, y = _at_corners(int(low[at]), int(low[at + 1]), (a, b), (c, d), (low[third], high[third]))
        elif operation == MEET:
            x, y = (max(a, c), min(b, d)) if a <= d and c <= b else (NAN, NAN)
        elif operation == HULL:
            x, y = np.fmin(a, c), np.fmax(b, d)
        elif operation >= LEAST:
            x = y = a if operation == LEAST else b
        elif operation >= ROUNDING:
            x, y = _tie(operation, (a, b), (c, d), (low[steps[step, 4]], high[steps[step, 4]]))
        elif a != a or c != c:
            x = y = NAN
        elif operation <= SUBTRACT:
            x, y = (a + c, b + d) if operation == ADD else (a - d, b - c)
            x, y = x if x == x else -INF, y if y == y else INF
        elif operation == ABS or (operation == MULTIPLY and first == second):
            x, y = _size(a, b)
            x, y = (x, y) if operation == ABS else (x * x, y * y)
        elif operation == MULTIPLY:
            x, y = _spanning(a * c, a * d, b * c, b * d)
        elif operation == DIVIDE:
            x, y = _quotient(a, b, c, d)
        elif operation <= MAX:
            x, y = (min(a, c), min(b, d)) if operation == MIN else (max(a, c), max(b, d))
        elif operation == LESS:
            x, y = 1.0 * (b < c), 1.0 * (a < d)
        elif operation == AT_MOST:
            x, y = 1.0 * (b <= c), 1.0 * (a <= d)
        elif operation == EQUAL:
            x, y = 1.0 * (a == b == c == d), 1.0 * (a <= d and c <= b)
        elif operation <= SIGN_SUM:
            other, sign = steps[step, 4], steps[step, 5]
            x, y = _sum_in_logs(operation, (a, b), (c, d), (low[other], high[other]), (low[sign], high[sign]))
            x, y = (x, y) if low[other] == low[other] else (NAN, NAN)
        else:
            x, y = _function(operation, a, b, c, d)
        low[target], high[target] = x, y
