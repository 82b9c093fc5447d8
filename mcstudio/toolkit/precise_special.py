"""The special functions and lookup tables with any number of digits, from mpmath."""

import bisect
import functools
from collections.abc import Callable
from typing import Any

from mcstudio.formula.language.lookup import Lookup
from mcstudio.formula.language.special import QUANTILES, compute_special

#: With a larger order or shape, mpmath's series can take minutes. The value then has a float's digits.
LARGEST_SHAPE = 1000
#: Each of Newton's steps doubles the digits.
MOST_STEPS = 12


def precise_lookup(mp: Any, table: Lookup, x: Any) -> Any:
    if mp.isnan(x):
        return x
    after = min(max(bisect.bisect(table.points[:, 0].tolist(), x), 1), len(table.points) - 1)
    x0, y0, x1, y1 = (mp.mpf(repr(each)) for each in table.points[after - 1 : after + 1].ravel().tolist())
    return y0 + (y1 - y0) * min(max((x - x0) / (x1 - x0), 0), 1)


def _second_kind(mp: Any, sign: int, v: Any, x: Any) -> Any:
    """Bessel's K if `sign` is 1, and otherwise Y. For a whole order, mpmath's own takes seconds."""
    if v != int(v) or not 0 < x < mp.prec:
        return (mp.besselk if sign > 0 else mp.bessely)(v, x)
    n = abs(int(v))
    with mp.extraprec(3 * int(x) + 30):  # Abramowitz and Stegun, 9.1.11 and 9.6.11.
        square, term, total, k = sign * x * x / 4, (x / 2) ** n / mp.factorial(n), mp.zero, 0
        weight = mp.harmonic(n) - 2 * (mp.euler + mp.log(x / 2))
        while k < x or abs(term) > mp.eps * abs(total):
            total, k = total + term * weight, k + 1
            term, weight = term * square / (k * (n + k)), weight + mp.one / k + mp.one / (n + k)
        pole = (
            sum(mp.factorial(n - k - 1) / mp.factorial(k) * (-square) ** k for k in range(n)) / (x / 2) ** n
        )
        return (pole + (-1) ** n * total) / 2 if sign > 0 else -(pole + total) / mp.pi * (-1) ** (n * (v < 0))


def precise_special(mp: Any) -> dict[str, Callable[..., Any]]:
    """For a context of mpmath. Each is undefined where SciPy's is."""

    def in_floats(name: str, *operands: Any) -> Any:
        return mp.mpf(float(compute_special(name, *map(float, operands))))

    def guarded(name: str, *operands: Any) -> Any:
        rough = in_floats(name, *operands)
        is_slow = any(abs(each) > LARGEST_SHAPE for each in operands[:-1]) and name not in quick
        is_undefined = mp.isnan(rough) and name not in ("ive", "kve", "iv", "kv", "i0", "i1")
        return rough if is_slow or is_undefined else exact[name](*operands)

    def inverse(name: str, function: Callable[..., Any], slope: Callable[..., Any]) -> Callable[..., Any]:
        def solve(*operands: Any) -> Any:
            *shapes, wanted = operands
            x = in_floats(name, *operands)
            for _ in range(MOST_STEPS if x and mp.isfinite(x) else 0):
                x -= (step := (function(*shapes, x) - wanted) / slope(*shapes, x))
                if abs(step) <= abs(x) * mp.sqrt(mp.eps):
                    break
            return x

        return solve

    def ndtr(x: Any) -> Any:
        return mp.erfc(-x / mp.sqrt(2)) / 2

    def lower(a: Any, x: Any) -> Any:
        return mp.gammainc(a, 0, x, regularized=True) if x < a else 1 - upper(a, x)

    def upper(a: Any, x: Any) -> Any:
        return mp.gammainc(a, x, regularized=True)

    def gamma_density(a: Any, x: Any) -> Any:
        return x ** (a - 1) * mp.exp(-x) * mp.rgamma(a)

    def betainc(a: Any, b: Any, x: Any) -> Any:
        return mp.betainc(a, b, 0, x, regularized=True)

    erfcinv = inverse("erfcinv", mp.erfc, lambda x: -2 * mp.exp(-x * x) / mp.sqrt(mp.pi))
    quick = ("beta", "betaln", "binom")
    exact: dict[str, Callable[..., Any]] = {
        **{name: getattr(mp, name) for name in ("ellipk", "ellipe", "erfinv", "beta", "lambertw")},
        **{f"{kind}v": getattr(mp, f"bessel{kind}") for kind in "ji"},
        "yv": functools.partial(_second_kind, mp, -1),
        "kv": functools.partial(_second_kind, mp, 1),
        "ive": lambda v, x: mp.besseli(v, x) * mp.exp(-abs(x)),
        "kve": lambda v, x: _second_kind(mp, 1, v, x) * mp.exp(x),
        "ellipkm1": lambda p: mp.pi / 2 / mp.agm(1, mp.sqrt(p)),
        "ndtr": ndtr,
        "log_ndtr": lambda x: mp.log(ndtr(x)) if x < 0 else mp.log1p(-ndtr(-x)),
        "ndtri": lambda p: -mp.sqrt(2) * exact["erfcinv"](2 * p),
        "erfcinv": lambda x: erfcinv(x) if x < 0.5 else -erfcinv(2 - x) if x > 1.5 else mp.erfinv(1 - x),
        "erfcx": lambda x: mp.exp(x * x) * mp.erfc(x),
        "expit": lambda x: 1 / (1 + mp.exp(-x)),
        "log_expit": lambda x: -mp.log1p(mp.exp(-x)),
        "logit": lambda p: mp.log(p) - mp.log(1 - p),
        "psi": mp.digamma,
        "expi": mp.ei,
        "exp1": mp.e1,
        "zetac": lambda x: mp.zeta(x) - 1,
        "sinc": mp.sincpi,
        "betaln": lambda a, b: (mp.loggamma(a) + mp.loggamma(b) - mp.loggamma(a + b)).real,
        "binom": lambda n, k: mp.binomial(n, k) if 0 <= k <= n else mp.nan,
        "gammainc": lower,
        "gammaincc": upper,
        "betainc": betainc,
        "gammaincinv": inverse("gammaincinv", lower, gamma_density),
        "gammainccinv": inverse("gammainccinv", upper, lambda a, x: -gamma_density(a, x)),
        "betaincinv": inverse(
            "betaincinv", betainc, lambda a, b, x: x ** (a - 1) * (1 - x) ** (b - 1) / mp.beta(a, b)
        ),
    }
    for name in ("j0", "j1", "y0", "y1", "i0", "i1", "k0", "k1", "i0e", "i1e", "k0e", "k1e"):
        exact[name] = functools.partial(exact[f"{name[0]}v{name[2:]}"], int(name[1]))
    return {name: functools.partial(guarded, name) for name in exact} | {
        name: functools.partial(in_floats, name) for name in QUANTILES
    }
