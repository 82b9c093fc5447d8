"""Continuous laws in standard form, before they are shifted and scaled."""

import functools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import scipy

from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.formula.inversion import QuantileTable
from mcstudio.formula.laws import inside
from mcstudio.formula.variates import EXPONENTIAL, fill_gamma, from_uniform, transform

#: Fewer quantiles than this are not worth building a table for.
FEWEST_FOR_TABLE = 256


class Shape(ABC):
    """Both tails have functions of their own, since 1 - p has no digits left far out in the upper one.

    The functions of x are called only within the support.
    """

    support = (-math.inf, math.inf)
    uses_normal = False

    @abstractmethod
    def moments(self) -> tuple[float, float]:
        """The mean and the standard deviation."""

    @abstractmethod
    def density(self, x: Array) -> Array: ...

    @abstractmethod
    def cdf(self, x: Array) -> Array: ...

    @abstractmethod
    def quantile(self, p: Array) -> Array: ...

    def survival(self, x: Array) -> Array:
        """1 - cdf(x). As written here, it suits a shape that is symmetric about zero."""
        return self.cdf(-x)

    def upper_quantile(self, q: Array) -> Array:
        """The inverse of `survival`."""
        return -self.quantile(q)

    def many_quantiles(self, p: Array) -> Array:
        """As `quantile` to 12 digits, and quicker."""
        return self.quantile(p) if p.size < FEWEST_FOR_TABLE else self._table(p)

    @functools.cached_property
    def _table(self) -> QuantileTable:
        return QuantileTable(self.quantile, self.upper_quantile)

    def fill(self, stream: Stream, out: Array) -> None:
        stream.uniform.fill(out)
        out[:] = self.many_quantiles(inside(out, out))


def _special(name: str, *arguments: Array | float) -> Array:
    return np.asarray(getattr(scipy.special, name)(*arguments))


class Normal(Shape):
    uses_normal = True

    def moments(self) -> tuple[float, float]:
        return 0.0, 1.0

    def density(self, x: Array) -> Array:
        return np.exp(-x * x / 2) / math.sqrt(math.tau)

    def cdf(self, x: Array) -> Array:
        return _special("ndtr", x)

    def quantile(self, p: Array) -> Array:
        return _special("ndtri", p)

    def fill(self, stream: Stream, out: Array) -> None:
        stream.normal.fill(out)


class _OnUnitInterval(Shape):
    support = (0.0, 1.0)

    def mirrored(self) -> Shape:
        """The shape of 1 - x."""
        return self

    def survival(self, x: Array) -> Array:
        return self.mirrored().cdf(1 - x)

    def upper_quantile(self, q: Array) -> Array:
        return 1 - self.mirrored().quantile(q)


class Uniform(_OnUnitInterval):
    def moments(self) -> tuple[float, float]:
        return 0.5, math.sqrt(1 / 12)

    def density(self, x: Array) -> Array:
        return np.ones_like(x)

    def cdf(self, x: Array) -> Array:
        return x

    def quantile(self, p: Array) -> Array:
        return p

    many_quantiles = quantile

    def fill(self, stream: Stream, out: Array) -> None:
        stream.uniform.fill(out)


class Arcsine(_OnUnitInterval):
    def moments(self) -> tuple[float, float]:
        return 0.5, math.sqrt(1 / 8)

    def density(self, x: Array) -> Array:
        return 1 / (math.pi * np.sqrt(x * (1 - x)))

    def cdf(self, x: Array) -> Array:
        return np.arcsin(np.sqrt(x)) / (math.pi / 2)

    def quantile(self, p: Array) -> Array:
        return np.sin(p * (math.pi / 2)) ** 2

    def fill(self, stream: Stream, out: Array) -> None:
        from_uniform(stream, out, "sin(pi/2 * u)^2")


@dataclass
class Triangular(_OnUnitInterval):
    mode: float

    def mirrored(self) -> Shape:
        return Triangular(1 - self.mode)

    def moments(self) -> tuple[float, float]:
        return (1 + self.mode) / 3, math.sqrt((1 - self.mode + self.mode**2) / 18)

    def density(self, x: Array) -> Array:
        return 2 * np.fmin(x / self.mode, (1 - x) / (1 - self.mode))

    def cdf(self, x: Array) -> Array:
        falling = (x * (2 - x) - self.mode) / (1 - self.mode)
        return np.where(x >= 1, 1.0, np.where(x < self.mode, x * x / self.mode, falling))

    def quantile(self, p: Array) -> Array:
        rising = p < self.mode
        root = np.sqrt(np.where(rising, p * self.mode, (1 - p) * (1 - self.mode)))
        return np.where(rising, root, 1 - root)

    many_quantiles = quantile  # A table's cell could straddle the mode.

    def fill(self, stream: Stream, out: Array) -> None:
        m = self.mode
        root = f"sqrt(where(u < {m}, u * {m}, (1 - u) * (1 - {m})))"
        from_uniform(stream, out, f"where(u < {m}, {root}, 1 - {root})")


@dataclass
class Beta(_OnUnitInterval):
    a: float
    b: float
    uses_normal = True

    def mirrored(self) -> Shape:
        return Beta(self.b, self.a)

    def moments(self) -> tuple[float, float]:
        total = self.a + self.b
        return self.a / total, math.sqrt(self.a / total * self.b / total / (total + 1))

    def density(self, x: Array) -> Array:
        powers = _special("xlogy", self.a - 1, x) + _special("xlog1py", self.b - 1, -x)
        return np.exp(powers - _special("betaln", self.a, self.b))

    def cdf(self, x: Array) -> Array:
        return _special("betainc", self.a, self.b, x)

    def quantile(self, p: Array) -> Array:
        return _special("betaincinv", self.a, self.b, p)

    def fill(self, stream: Stream, out: Array) -> None:
        if max(self.a, self.b) < 0.1:  # Both gamma values could underflow to zero.
            super().fill(stream, out)
            return
        other = np.empty_like(out)
        fill_gamma(stream, out, self.a)
        fill_gamma(stream, other, self.b)
        other += out
        out /= other


@dataclass
class StudentT(Shape):
    df: float
    uses_normal = True

    def moments(self) -> tuple[float, float]:
        if self.df <= 1:
            return math.nan, math.nan
        return 0.0, math.sqrt(self.df / (self.df - 2)) if self.df > 2 else math.inf

    def density(self, x: Array) -> Array:
        height = -(self.df + 1) / 2 * np.log1p(x * x / self.df) - _special("betaln", self.df / 2, 0.5)
        return np.exp(height) / math.sqrt(self.df)

    def cdf(self, x: Array) -> Array:
        return _special("stdtr", self.df, x)

    def quantile(self, p: Array) -> Array:
        return _special("stdtrit", self.df, p)

    def fill(self, stream: Stream, out: Array) -> None:
        fill_gamma(stream, out, self.df / 2)
        transform(f"z * sqrt({self.df / 2} / g)", out, g=out, z=stream.normal.draw(len(out)))


@dataclass
class Lognormal(Shape):
    log_sd: float
    support = (0.0, math.inf)
    uses_normal = True

    def moments(self) -> tuple[float, float]:
        mean = np.exp(self.log_sd**2 / 2)
        return mean, mean * np.sqrt(np.expm1(self.log_sd**2))

    def density(self, x: Array) -> Array:
        return np.where(x > 0, Normal().density(np.log(x) / self.log_sd) / (x * self.log_sd), 0.0)

    def cdf(self, x: Array) -> Array:
        return Normal().cdf(np.log(x) / self.log_sd)

    def survival(self, x: Array) -> Array:
        return Normal().survival(np.log(x) / self.log_sd)

    def quantile(self, p: Array) -> Array:
        return np.exp(self.log_sd * Normal().quantile(p))

    def upper_quantile(self, q: Array) -> Array:
        return 1 / self.quantile(q)

    def fill(self, stream: Stream, out: Array) -> None:
        stream.normal.fill(out)
        transform(f"exp({self.log_sd} * z)", out, z=out)


@dataclass
class Gamma(Shape):
    shape: float
    support = (0.0, math.inf)
    uses_normal = True

    def moments(self) -> tuple[float, float]:
        return self.shape, math.sqrt(self.shape)

    def density(self, x: Array) -> Array:
        return np.exp(_special("xlogy", self.shape - 1, x) - x - math.lgamma(self.shape))

    def cdf(self, x: Array) -> Array:
        return _special("gammainc", self.shape, x)

    def survival(self, x: Array) -> Array:
        return _special("gammaincc", self.shape, x)

    def quantile(self, p: Array) -> Array:
        return _special("gammaincinv", self.shape, p)

    def upper_quantile(self, q: Array) -> Array:
        return _special("gammainccinv", self.shape, q)

    def fill(self, stream: Stream, out: Array) -> None:
        fill_gamma(stream, out, self.shape)


@dataclass
class Weibull(Shape):
    """With shape 1, the exponential."""

    shape: float
    support = (0.0, math.inf)

    def moments(self) -> tuple[float, float]:
        if self.shape == 1:
            return 1.0, 1.0
        first, second = math.lgamma(1 + 1 / self.shape), math.lgamma(1 + 2 / self.shape)
        return np.exp(first), np.exp(first) * np.sqrt(np.expm1(second - 2 * first))

    def density(self, x: Array) -> Array:
        return self.shape * np.exp(_special("xlogy", self.shape - 1, x) - x**self.shape)

    def cdf(self, x: Array) -> Array:
        return -np.expm1(-(x**self.shape))

    def survival(self, x: Array) -> Array:
        return np.exp(-(x**self.shape))

    def quantile(self, p: Array) -> Array:
        return np.asarray((-np.log1p(-p)) ** (1 / self.shape))

    def upper_quantile(self, q: Array) -> Array:
        return np.asarray((-np.log(q)) ** (1 / self.shape))

    def fill(self, stream: Stream, out: Array) -> None:
        from_uniform(stream, out, f"{EXPONENTIAL}^{1 / self.shape}")


class Gumbel(Shape):
    """The law of largest values."""

    def moments(self) -> tuple[float, float]:
        return np.euler_gamma, math.pi / math.sqrt(6)

    def density(self, x: Array) -> Array:
        return np.exp(-x - np.exp(-x))

    def cdf(self, x: Array) -> Array:
        return np.exp(-np.exp(-x))

    def survival(self, x: Array) -> Array:
        return -np.expm1(-np.exp(-x))

    def quantile(self, p: Array) -> Array:
        return -np.log(-np.log(p))

    def upper_quantile(self, q: Array) -> Array:
        return -np.log(-np.log1p(-q))

    def fill(self, stream: Stream, out: Array) -> None:
        from_uniform(stream, out, f"-log({EXPONENTIAL})")
