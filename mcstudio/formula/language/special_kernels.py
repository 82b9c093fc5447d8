"""The special functions that SciPy does not offer to compiled code. This imports Numba, so import it late.

Each public one takes a last int, as SciPy's do.
"""

import math
from typing import Any

import numpy as np
from llvmlite import binding
from numba import types

from mcstudio.core.kernels import kernel
from mcstudio.formula.language.scipy_exports import address_in_scipy

#: A count with a mean below this is found by adding its probabilities from 0.
SMALL_MEAN = 100.0
#: Beyond this score, such a sum is too near 1 to tell the counts apart.
FAR_SCORE = 4.0
#: Beyond this score, the probability in the tail underflows.
LAST_SCORE = 37.0
LARGEST_COUNT = 1e15
#: With a larger sd, the expansion of a count's quantile is better than SciPy's far tails.
LARGE_SD = 500.0


def _linked(name: str, arity: int = 2) -> Any:
    """By a symbol, which a cached kernel finds again in another process."""
    binding.add_symbol(f"mcstudio_{name}", address_in_scipy(name, arity))
    signature = types.float64(*[types.float64] * arity, types.intc)
    return types.ExternalFunction(f"mcstudio_{name}", signature)


_gammainc, _gammaincc, _stdtrit = map(_linked, ("gammainc", "gammaincc", "stdtrit"))
_gammaincinv, _gammainccinv = map(_linked, ("gammaincinv", "gammainccinv"))
_betainc, _betaincinv = _linked("betainc", 3), _linked("betaincinv", 3)


def address_of(name: str, arity: int) -> int:
    dispatcher = globals()[name]._numba_type_.dispatcher
    compiled = dispatcher.get_compile_result(types.float64(*[types.float64] * arity, types.intc))
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_cfunc_wrapper_name))


@kernel(fastmath=False)
def sinc(x: float, _: int) -> float:
    return math.sin(math.pi * x) / (math.pi * x) if x != 0 else 1.0


@kernel(fastmath=False)
def lambertw(x: float, _: int) -> float:
    """The principal branch, by the iteration of Iacono and Boyd (2017), which doubles the digits."""
    if abs(x) < 1e-17 or x == math.inf:
        return x
    # The second constant is what the float nearest to 1/e lacks.
    above = (x + 0.36787944117144233) - 1.2428753672788363e-17
    if above < 1e-7:
        p = math.sqrt(2 * math.e * max(above, 0.0))
        return -1 + p * (1 - p * (1 / 3 - p * 11 / 72)) if above > -1e-16 else math.nan
    p = math.sqrt(math.e * above)
    w = math.log1p(x) if x > 0 else math.e * x / (p * p + p) * math.log1p(p)
    for _step in range(7):
        w = w / (1 + w) * (1 + math.log(x / w))
    return w


@kernel(fastmath=False)
def gammainccinv(a: float, p: float, _: int) -> float:
    """SciPy's own gives a number for some arguments that have none."""
    return float(_gammainccinv(a, p, 0)) if a > 0 and 0 <= p <= 1 else math.nan


@kernel(fastmath=False)
def _tail(z: float) -> float:
    """The probability beyond a score, on its own side."""
    return math.erfc(min(abs(z), LAST_SCORE) / math.sqrt(2)) / 2 if z == z else z


@kernel(fastmath=False)
def gamma_at(a: float, z: float, _: int) -> float:
    if not a > 0:
        return math.nan
    return float(_gammainccinv(a, _tail(z), 0) if z > 0 else _gammaincinv(a, _tail(z), 0))


@kernel(fastmath=False)
def _inner_beta(a: float, b: float, z: float, wanted: float) -> float:
    """By Halley's method from Abramowitz and Stegun's 26.5.22, which is quicker than SciPy's. It may fail."""
    first, second, excess = 1 / (2 * a - 1), 1 / (2 * b - 1), (z * z - 3) / 6
    h = 2 / (first + second)
    w = -z * math.sqrt(excess + h) / h - (second - first) * (excess + 5 / 6 - 2 / (3 * h))
    x, log_beta = a / (a + b * math.exp(2 * w)), math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    for _ in range(6):
        density = math.exp((a - 1) * math.log(x) + (b - 1) * math.log1p(-x) - log_beta)
        step = (_betainc(a, b, x, 0) - wanted) / density
        x -= step / (1 - step * ((a - 1) / x - (b - 1) / (1 - x)) / 2)
        if abs(step) * math.sqrt(a + b) < 3e-5 * min(x, 1 - x):
            return float(x)
    return math.nan


@kernel(fastmath=False)
def beta_at(a: float, b: float, z: float, _: int) -> float:
    if not (a > 0 and b > 0 and z == z):
        return math.nan
    if z > FAR_SCORE:
        return float(1 - _betaincinv(b, a, _tail(z), 0))
    wanted = 1 - _tail(z) if z > 0 else _tail(z)
    x = _inner_beta(a, b, z, wanted) if min(a, b) >= 1 and a + b < 1e4 and z > -FAR_SCORE else math.nan
    return x if x == x else float(_betaincinv(a, b, wanted, 0))


@kernel(fastmath=False)
def t_at(df: float, z: float, _: int) -> float:
    # SciPy's quantiles of t go wrong not far beyond this probability, or this size.
    size = min(abs(_stdtrit(df, max(_tail(z), 1e-100), 0)), 1e100)
    return math.copysign(size, z) if z == z and df >= 0.2 else math.nan


@kernel(fastmath=False)
def triangular_at(c: float, z: float, _: int) -> float:
    """From 0 to 1, with its mode at c."""
    if not 0 <= c <= 1:
        return math.nan
    below, above = (1 - _tail(z), _tail(z)) if z > 0 else (_tail(z), 1 - _tail(z))
    return math.sqrt(below * c) if below < c else 1 - math.sqrt(above * (1 - c))


@kernel(fastmath=False)
def _reaches(k: float, n: float, p: float, z: float) -> bool:
    """Whether a count is at most k with the probability of the score. A Poisson has no n, and the mean p."""
    if k < 0 or k >= n:
        return k >= 0
    if z > 0:
        return bool((_gammainc(k + 1, p, 0) if n == math.inf else _betainc(k + 1, n - k, p, 0)) <= _tail(z))
    return bool((_gammaincc(k + 1, p, 0) if n == math.inf else _betainc(n - k, k + 1, 1 - p, 0)) >= _tail(z))


@kernel(fastmath=False)
def _count(n: float, p: float, z: float) -> float:
    is_poisson = n == math.inf
    mean, share = (p, 0.0) if is_poisson else (n * p, p)
    if mean == 0:
        return 0.0
    if mean < SMALL_MEAN and z < FAR_SCORE:
        wanted, k = 1 - _tail(z) if z > 0 else _tail(z), 0.0
        total = mass = math.exp(-p if is_poisson else n * math.log1p(-p))
        odds = p / (1 - share)
        while total < wanted and k < n:
            mass *= odds * (1.0 if is_poisson else n - k) / (k + 1)
            total, k = total + mass, k + 1
        return k
    # The guess of Cornish and Fisher is nearly always right. Otherwise, the search widens and then halves.
    score, sd = min(max(z, -LAST_SCORE), LAST_SCORE), math.sqrt(mean * (1 - share))
    skew, kurtosis, square = 1 - 2 * share, 1 - 6 * share * (1 - share), score * score
    last = (
        score
        * (kurtosis * (square - 3) / 24 - skew * skew * (2 * square - 5) / 36 - 1 / 24)
        / max(sd, abs(score), 1)
    )
    high = min(max(np.floor(mean + score * sd + skew * (square - 1) / 6 + last + 0.5), 0.0), n)
    if sd > LARGE_SD:
        return float(high)
    low, step = high - 1, 1.0
    while not _reaches(high, n, p, z) and step < LARGEST_COUNT:
        low, high, step = high, high + step, 2 * step
    while _reaches(low, n, p, z):
        low, high, step = low - step, low, 2 * step
    while high - low > 1:
        middle = np.floor((low + high) / 2)
        low, high = (low, middle) if _reaches(middle, n, p, z) else (middle, high)
    return float(high)


@kernel(fastmath=False)
def poisson_at(mean: float, z: float, _: int) -> float:
    return _count(math.inf, mean, z) if 0 <= mean <= LARGEST_COUNT and z == z else math.nan


@kernel(fastmath=False)
def binomial_at(n: float, p: float, z: float, _: int) -> float:
    if not (0 <= n <= LARGEST_COUNT and n == np.floor(n) and 0 <= p <= 1 and z == z):
        return math.nan
    return _count(n, p, z) if p <= 0.5 else n - _count(n, 1 - p, -z)
