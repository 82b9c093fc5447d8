"""The whitelist: everything that a formula can do, and what it means for single numbers or arrays."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy

from mcstudio.formula.language.lookup import Lookup
from mcstudio.formula.language.special import ALIASES, SPECIAL, UNLISTED, arity, compute_special

CONSTANTS = {"pi": math.pi, "π": math.pi, "e": math.e}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
#: The operators whose result is 0 or 1.
LOGICAL = (*COMPARISONS, "and", "or", "not")
UNIT_ROUNDOFF = 2.0**-53
POWERS_OF_TEN = np.array([float(f"1e{power}") for power in range(309)])


def _strict(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Undefined wherever an operand is, so that a comparison or NaN^0 cannot hide it."""
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, function(a, b))


_equal, _unequal = _strict(np.equal), _strict(np.not_equal)


def _and(a: Any, b: Any) -> Any:
    """False if either side is, so that `x > 0 and log(x) < 1` is defined everywhere."""
    return np.where((a == 0) | (b == 0), 0.0, _unequal(a, 0) * _unequal(b, 0))


def _rounding(x: Any) -> Any:
    """The most that one rounding can have moved x. A whole number is taken to be exact while it can be."""
    return np.where((x == np.floor(x)) & (np.abs(x) <= 2.0**53), 0.0, np.abs(x) * UNIT_ROUNDOFF)


def _snap(x: Any, target: Any, error: Any) -> Any:
    """`target` if x is within `error` of it, and otherwise x."""
    return np.where((np.abs(x - target) <= error) & (error < np.inf), target, x)


def _short_decimal(x: Any, error: Any) -> Any:
    """x, less the digits that are within two places of its `error`, if that moves it no further."""
    place = np.floor(np.log(error) * (1 / math.log(10))) + 3
    power = POWERS_OF_TEN[np.fmin(np.abs(place), len(POWERS_OF_TEN) - 1).astype(int)]
    return _snap(x, np.where(place < 0, np.rint(x * power) / power, np.rint(x / power) * power) + 0.0, error)


#: The operations that ties are settled with. Users cannot call them.
TIE_OPERATIONS: dict[str, Callable[..., Any]] = {
    "rounding": _rounding,
    "snap": _snap,
    "short decimal": _short_decimal,
}

#: The operations that all others are written in. Constants are folded with these definitions.
PRIMITIVES: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": _strict(np.power),
    "<": _strict(np.less),
    "<=": _strict(np.less_equal),
    "==": _equal,
    "and": _and,
    "where": lambda condition, a, b: np.where(np.isnan(condition), np.nan, np.where(condition != 0, a, b)),
    "min": np.minimum,
    "max": np.maximum,
    "mod": np.mod,
    "atan2": np.arctan2,
    "hypot": _strict(np.hypot),
    "abs": np.abs,
    "sqrt": np.sqrt,
    "floor": np.floor,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "cbrt": np.cbrt,
    "erf": lambda x: scipy.special.erf(x),
    "erfc": lambda x: scipy.special.erfc(x),
    "gamma": lambda x: scipy.special.gamma(x),
    "lgamma": lambda x: np.where(np.isinf(x), np.inf, scipy.special.gammaln(x)),
    **{name: functools.partial(compute_special, name) for name in SPECIAL},
    **TIE_OPERATIONS,
}

#: Applies a named operation to operands, each a float or whatever the caller uses for a varying value.
Apply = Callable[..., Any]


def _round(do: Apply, x: Any) -> Any:
    """Halves go away from zero, as in a spreadsheet."""
    size = do("abs", x)
    whole = do("floor", size)
    return do("*", do("sign", x), do("+", whole, do("<=", do("+", whole, 0.5), size)))


def _log1p(do: Apply, x: Any) -> Any:
    """The rounding of 1 + x is undone by the same rounding in the divisor."""
    rounded = do("+", x, 1.0)
    near = do("*", do("log", rounded), do("/", x, do("-", rounded, 1.0)))
    return do("where", do("==", rounded, 1.0), x, do("where", do("<", x, 1.0), near, do("log", rounded)))


def _expm1(do: Apply, x: Any) -> Any:
    """The rounding of exp(x) is undone by dividing by its logarithm (Kahan's method)."""
    grown = do("exp", x)
    far = do("-", grown, 1.0)
    near = do("*", far, do("/", x, do("log", grown)))
    return do("where", do("==", grown, 1.0), x, do("where", do("<", do("abs", x), 1.0), near, far))


def _half_exp(do: Apply, x: Any) -> Any:
    """exp(x) / 2, which is still finite where exp(x) overflows."""
    root = do("exp", do("*", x, 0.5))
    return do("*", do("*", root, 0.5), root)


def _cosh(do: Apply, x: Any) -> Any:
    half = _half_exp(do, do("abs", x))
    return do("+", half, do("/", 0.25, half))


def _tanh(do: Apply, x: Any) -> Any:
    grown = do("expm1", do("*", do("min", x, 20.0), 2.0))
    return do("/", grown, do("+", grown, 2.0))


def _logarithm(base: float, do: Apply, x: Any) -> Any:
    """A result within rounding of a whole number is that number, so that log10(1000) is 3."""
    value = do("*", do("log", x), 1 / math.log(base))
    whole = do("floor", do("+", do("clip", value, -2000.0, 2000.0), 0.5))
    return do(
        "where", do("<", do("abs", do("-", value, whole)), do("*", do("abs", whole), 4e-16)), whole, value
    )


def _scaled_sum(do: Apply, log_a: Any, sign_a: Any, log_b: Any, sign_b: Any) -> tuple[Any, Any]:
    """The logarithm of the larger of two terms, and their sum in units of it, which cannot overflow."""
    larger = do("clip", do("max", log_a, log_b), -1e308, 1e308)
    a, b = (
        do("*", sign, do("exp", do("-", log, larger))) for log, sign in ((log_a, sign_a), (log_b, sign_b))
    )
    return larger, do("+", a, b)


def _log_of_sum(do: Apply, *terms: Any) -> Any:
    larger, scaled = _scaled_sum(do, *terms)
    return do("+", larger, do("log", do("abs", scaled)))


def _comb(do: Apply, n: Any, k: Any) -> Any:
    """As in SciPy, there is no way to choose more things than there are, or fewer than none."""
    return do("where", do("<", do("min", k, do("-", n, k)), 0.0), 0.0, do("binom", n, k))


#: Operations written in terms of others. They run vectorised, and add nothing for Numba to compile.
DERIVED: dict[str, Callable[..., Any]] = {
    "negate": lambda do, x: do("*", x, -1.0),
    ">": lambda do, a, b: do("<", b, a),
    ">=": lambda do, a, b: do("<=", b, a),
    "!=": lambda do, a, b: do("not", do("==", a, b)),
    "not": lambda do, x: do("==", x, 0.0),
    "or": lambda do, a, b: do("not", do("and", do("not", a), do("not", b))),
    "ln": lambda do, x: do("log", x),
    "pow": lambda do, a, b: do("^", a, b),
    "ceil": lambda do, x: do("-", 0.0, do("floor", do("negate", x))),
    "round": lambda do, x: do("where", do("<", do("abs", x), 2.0**52), _round(do, x), x),
    "sign": lambda do, x: do("-", do(">", x, 0.0), do("<", x, 0.0)),
    "log1p": _log1p,
    "expm1": _expm1,
    "log10": functools.partial(_logarithm, 10.0),
    "log2": functools.partial(_logarithm, 2.0),
    "cosh": _cosh,
    "tanh": _tanh,
    "sinh": lambda do, x: do("*", do("tanh", x), do("cosh", x)),
    "atanh": lambda do, x: do("*", do("-", do("log1p", x), do("log1p", do("negate", x))), 0.5),
    "clip": lambda do, x, low, high: do("min", do("max", x, low), high),
    "factorial": lambda do, n: do("gamma", do("+", n, 1.0)),
    "radians": lambda do, x: do("*", x, math.pi / 180),
    "degrees": lambda do, x: do("*", x, 180 / math.pi),
    "comb": _comb,
    "zeta": lambda do, x: do("+", do("zetac", x), 1.0),
    **{alias: functools.partial(lambda name, do, x: do(name, x), name) for alias, name in ALIASES.items()},
    # For formulas that are rewritten in logarithms. Users cannot call them.
    "log of sum": _log_of_sum,
    "sign of sum": lambda do, *terms: do("where", do("<", _scaled_sum(do, *terms)[1], 0.0), -1.0, 1.0),
    "arctan2": lambda do, y, x: do("atan2", y, x),
    **{
        f"arc{name}": functools.partial(lambda short, do, x: do(short, x), f"a{name}")
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
}


def compute(operation: str, *operands: Any) -> Any:
    """Apply an operation to numbers or arrays, with NumPy."""
    if operation in DERIVED:
        return DERIVED[operation](compute, *operands)
    return operation.at(*operands) if isinstance(operation, Lookup) else PRIMITIVES[operation](*operands)


class Signature(NamedTuple):
    """A function's arguments, as shown to the user, and the fewest and most that it takes."""

    arguments: str = "x"
    fewest: int = 1
    most: float = 1


FUNCTIONS: dict[str, Signature] = {
    **{
        name: Signature()
        for name in (*PRIMITIVES, *DERIVED)
        if name.isalnum() and name not in (*LOGICAL, "negate", *TIE_OPERATIONS, *UNLISTED)
    },
    **dict.fromkeys(("min", "max", "hypot"), Signature("a, b, ...", 2, math.inf)),
    **dict.fromkeys(("mod", "pow"), Signature("a, b", 2, 2)),
    **dict.fromkeys(("atan2", "arctan2"), Signature("y, x", 2, 2)),
    **{
        name: Signature(each, arity(name), arity(name))
        for name, each in SPECIAL.items()
        if name not in UNLISTED
    },
    "norminv": Signature("p"),
    "comb": Signature("n, k", 2, 2),
    "interp": Signature("x, [x1, x2, ...], [y1, y2, ...]", 3, 3),
    "where": Signature("condition, a, b", 3, 3),
    "clip": Signature("x, low, high", 3, 3),
}
