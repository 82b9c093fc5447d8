"""The continuous families in standard form, before they are shifted and scaled.

The special functions are those of `scipy.special`. `scipy.stats` wraps the same ones and the same closed
forms, but importing it would add a third to the time of a short run.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy

from mcstudio.core.arrays import Array
from mcstudio.formula.distributions import variates
from mcstudio.formula.distributions.quantile_table import QuantileTable
from mcstudio.formula.distributions.variates import EXPONENTIAL, Fill, from_uniform

Function: TypeAlias = Callable[[Array], Any]

WHOLE_LINE, POSITIVE, UNIT_INTERVAL = (-math.inf, math.inf), (0.0, math.inf), (0.0, 1.0)
#: Fewer quantiles than this are not worth building a table for.
FEWEST_FOR_TABLE = 256


@dataclasses.dataclass(frozen=True)
class StandardForm:
    """The functions of x are called only within the support, and with NumPy's warnings silenced."""

    support: tuple[float, float]
    #: Gives the mean and the standard deviation.
    moments: Callable[[], tuple[float, float]]
    density: Function
    cdf: Function
    quantile: Function
    #: 1 - cdf and its inverse. They are given apart, since 1 - p has no digits left far out in the tail.
    survival: Function
    upper_quantile: Function
    #: log(density(x + d) / density(x)), with its digits however far out x is and however small d.
    log_ratio: Callable[[Array, Array], Any] | None = dataclasses.field(default=None, kw_only=True)
    #: A faster way to fill an array with draws than inverting the cdf, if there is one.
    fill: Fill | None
    #: Whether `fill` draws from the normal sampler as well as the uniform one.
    uses_normal: bool = False
    #: False where a table of `quantile` would be no quicker, or could straddle a kink.
    tabulated: bool = True

    def many_quantiles(self, p: Array) -> Any:
        """As `quantile` to 12 digits, and quicker."""
        return self._table(p) if self.tabulated and p.size >= FEWEST_FOR_TABLE else self.quantile(p)

    @functools.cached_property
    def _table(self) -> QuantileTable:
        return QuantileTable(self.quantile, self.upper_quantile)


NORMAL = StandardForm(
    WHOLE_LINE,
    moments=lambda: (0.0, 1.0),
    density=lambda x: np.exp(-x * x / 2) / math.sqrt(math.tau),
    cdf=lambda x: scipy.special.ndtr(x),
    quantile=lambda p: scipy.special.ndtri(p),
    survival=lambda x: scipy.special.ndtr(-x),
    upper_quantile=lambda q: -scipy.special.ndtri(q),
    log_ratio=lambda x, d: -d * (x + d / 2),
    fill=lambda stream, out: stream.normal.fill(out),
    uses_normal=True,
)

UNIFORM = StandardForm(
    UNIT_INTERVAL,
    moments=lambda: (0.5, math.sqrt(1 / 12)),
    density=np.ones_like,
    cdf=lambda x: x,
    quantile=lambda p: p,
    survival=lambda x: 1 - x,
    upper_quantile=lambda q: 1 - q,
    log_ratio=lambda x, d: np.zeros_like(d),
    fill=lambda stream, out: stream.uniform.fill(out),
    tabulated=False,
)

#: For largest values.
GUMBEL = StandardForm(
    WHOLE_LINE,
    moments=lambda: (np.euler_gamma, math.pi / math.sqrt(6)),
    density=lambda x: np.exp(-x - np.exp(-x)),
    cdf=lambda x: np.exp(-np.exp(-x)),
    quantile=lambda p: -np.log(-np.log(p)),
    survival=lambda x: -np.expm1(-np.exp(-x)),
    upper_quantile=lambda q: -np.log(-np.log1p(-q)),
    log_ratio=lambda x, d: -d - np.exp(-x) * np.expm1(-d),
    fill=from_uniform(f"-log({EXPONENTIAL})"),
)


def triangular(mode: float) -> StandardForm:
    def cdf(x: Array, peak: float = mode) -> Array:
        falling = (x * (2 - x) - peak) / (1 - peak)
        return np.where(x >= 1, 1.0, np.where(x < peak, x * x / peak, falling))

    def quantile(p: Array, peak: float = mode) -> Array:
        root = np.sqrt(np.where(p < peak, p * peak, (1 - p) * (1 - peak)))
        return np.where(p < peak, root, 1 - root)

    def density(x: Array) -> Any:
        return 2 * np.fmin(x / mode, (1 - x) / (1 - mode))

    root = f"sqrt(where(u < {mode}, u * {mode}, (1 - u) * (1 - {mode})))"
    return StandardForm(
        UNIT_INTERVAL,
        moments=lambda: ((1 + mode) / 3, math.sqrt((1 - mode + mode**2) / 18)),
        density=density,
        cdf=cdf,
        quantile=quantile,
        survival=lambda x: cdf(1 - x, 1 - mode),
        upper_quantile=lambda q: 1 - quantile(q, 1 - mode),
        log_ratio=lambda x, d: np.log(density(x + d) / density(x)),
        fill=from_uniform(f"where(u < {mode}, {root}, 1 - {root})"),
        tabulated=False,
    )


def trapezoid(start: float, end: float) -> StandardForm:
    """Flat from `start` to `end`."""
    height = 2 / (1 + end - start)

    def cdf(x: Array, a: float = start, b: float = end) -> Array:
        middle = np.where(x <= b, height * (x - a / 2), 1 - height * (1 - x) ** 2 / (2 - 2 * b))
        return np.where(x < a, height * x * x / (2 * a), middle)

    def quantile(p: Array, a: float = start, b: float = end) -> Array:
        flat = p / height + a / 2
        middle = np.where(flat <= b, flat, 1 - np.sqrt(2 * (1 - b) * (1 - p) / height))
        return np.where(flat < a, np.sqrt(2 * a * p / height), middle)

    def density(x: Array) -> Any:
        return height * np.fmin(np.fmin(x / start, (1 - x) / (1 - end)), 1)

    mean = height * (1 + end + end**2 - start**2) / 6
    square = height * (1 + end + end**2 + end**3 - start**3) / 12
    return StandardForm(
        UNIT_INTERVAL,
        moments=lambda: (mean, math.sqrt(square - mean**2)),
        density=density,
        cdf=cdf,
        quantile=quantile,
        survival=lambda x: cdf(1 - x, 1 - end, 1 - start),
        upper_quantile=lambda q: 1 - quantile(q, 1 - end, 1 - start),
        log_ratio=lambda x, d: np.log(density(x + d) / density(x)),
        fill=None,
        tabulated=False,
    )


def pert(mode: float) -> StandardForm:
    return beta(1 + 4 * mode, 5 - 4 * mode)


def beta(a: float, b: float) -> StandardForm:
    def density(x: Array) -> Any:
        powers = scipy.special.xlogy(a - 1, x) + scipy.special.xlog1py(b - 1, -x)
        return np.exp(powers - scipy.special.betaln(a, b))

    total = a + b
    return StandardForm(
        UNIT_INTERVAL,
        moments=lambda: (a / total, math.sqrt(a / total * b / total / (total + 1))),
        density=density,
        cdf=lambda x: scipy.special.betainc(a, b, x),
        quantile=lambda p: scipy.special.betaincinv(a, b, p),
        survival=lambda x: scipy.special.betainc(b, a, 1 - x),
        upper_quantile=lambda q: scipy.special.betainccinv(a, b, q),
        log_ratio=lambda x, d: (a - 1) * np.log1p(d / x) + (b - 1) * np.log1p(-d / (1 - x)),
        # With two tiny shapes, both gamma values could underflow to zero.
        fill=functools.partial(variates.fill_beta, a, b) if max(a, b) >= 0.1 else None,
        uses_normal=True,
    )


ARCSINE = dataclasses.replace(beta(0.5, 0.5), fill=from_uniform("sin(pi/2 * u)^2"), uses_normal=False)


def student_t(df: float) -> StandardForm:
    def density(x: Array) -> Any:
        height = -(df + 1) / 2 * np.log1p(x * x / df) - scipy.special.betaln(df / 2, 0.5)
        return np.exp(height) / math.sqrt(df)

    def log_ratio(x: Array, d: Array) -> Any:
        size = np.hypot(x, math.sqrt(df))
        return -(df + 1) / 2 * np.log1p(d / size * (2 * x / size + d / size))

    sd = math.sqrt(df / (df - 2)) if df > 2 else math.inf
    return StandardForm(
        WHOLE_LINE,
        moments=lambda: (0.0, sd) if df > 1 else (math.nan, math.nan),
        density=density,
        cdf=lambda x: scipy.special.stdtr(df, x),
        quantile=lambda p: scipy.special.stdtrit(df, p),
        survival=lambda x: scipy.special.stdtr(df, -x),
        upper_quantile=lambda q: -scipy.special.stdtrit(df, q),
        log_ratio=log_ratio,
        fill=functools.partial(variates.fill_student_t, df),
        uses_normal=True,
    )


def lognormal(log_sd: float) -> StandardForm:
    def log_ratio(x: Array, d: Array) -> Any:
        step = np.log1p(d / x)
        return -step * (1 + (np.log(x) + step / 2) / log_sd**2)

    mean = math.exp(log_sd**2 / 2)
    return StandardForm(
        POSITIVE,
        moments=lambda: (mean, mean * math.sqrt(math.expm1(log_sd**2))),
        density=lambda x: np.where(x > 0, NORMAL.density(np.log(x) / log_sd) / (x * log_sd), 0.0),
        cdf=lambda x: NORMAL.cdf(np.log(x) / log_sd),
        quantile=lambda p: np.exp(log_sd * NORMAL.quantile(p)),
        survival=lambda x: NORMAL.survival(np.log(x) / log_sd),
        upper_quantile=lambda q: np.exp(log_sd * NORMAL.upper_quantile(q)),
        log_ratio=log_ratio,
        fill=functools.partial(variates.fill_lognormal, log_sd),
        uses_normal=True,
    )


def gamma(shape: float) -> StandardForm:
    return StandardForm(
        POSITIVE,
        moments=lambda: (shape, math.sqrt(shape)),
        density=lambda x: np.exp(scipy.special.xlogy(shape - 1, x) - x - math.lgamma(shape)),
        cdf=lambda x: scipy.special.gammainc(shape, x),
        quantile=lambda p: scipy.special.gammaincinv(shape, p),
        survival=lambda x: scipy.special.gammaincc(shape, x),
        upper_quantile=lambda q: scipy.special.gammainccinv(shape, q),
        log_ratio=lambda x, d: (shape - 1) * np.log1p(d / x) - d,
        fill=functools.partial(variates.fill_gamma, shape),
        uses_normal=True,
    )


def weibull(shape: float) -> StandardForm:
    """With shape 1, the exponential."""

    def log_ratio(x: Array, d: Array) -> Any:
        step = np.log1p(d / x)
        return (shape - 1) * step - x**shape * np.expm1(shape * step)

    first, second = math.lgamma(1 + 1 / shape), math.lgamma(1 + 2 / shape)
    mean = math.exp(first)
    return StandardForm(
        POSITIVE,
        moments=lambda: (mean, mean * np.sqrt(np.expm1(second - 2 * first)) if shape != 1 else mean),
        density=lambda x: shape * np.exp(scipy.special.xlogy(shape - 1, x) - x**shape),
        cdf=lambda x: -np.expm1(-(x**shape)),
        quantile=lambda p: (-np.log1p(-p)) ** (1 / shape),
        survival=lambda x: np.exp(-(x**shape)),
        upper_quantile=lambda q: (-np.log(q)) ** (1 / shape),
        log_ratio=log_ratio,
        fill=from_uniform(f"{EXPONENTIAL}^{1 / shape}"),
    )
