"""Continuous laws: a standard shape, perhaps truncated, then shifted and scaled."""

import functools
import math

import numpy as np

from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.formula.laws import Law, empty_range
from mcstudio.formula.shapes import Shape
from mcstudio.formula.variates import by_rejection, stretch, transform

#: The least probability that truncation may keep; it leaves room for the tails of what is kept.
LEAST_MASS = 1e-280
#: Where truncation keeps this much, drawing again is quicker than inverting the cdf.
LEAST_REJECTION_MASS = 0.25


class Continuous(Law):
    def __init__(
        self, shape: Shape, shift: float, scale: float, support: tuple[float, float] | None = None
    ) -> None:
        self._shape, self._shift, self._scale = shape, shift, scale
        self.support = support or (shift + scale * shape.support[0], shift + scale * shape.support[1])
        self.uses_normal = shape.uses_normal

    @functools.cached_property
    def moments(self) -> tuple[float, float]:
        mean, sd = self._shape.moments()
        return float(self._shift + self._scale * mean), float(self._scale * sd)

    def _standard(self, x: Array) -> Array:
        return np.clip((x - self._shift) / self._scale, *self._shape.support)

    def quantile(self, p: Array) -> Array:
        return np.clip(self._shift + self._scale * self._shape.many_quantiles(p), *self.support)

    def cdf(self, x: Array) -> Array:
        return self._shape.cdf(self._standard(x))

    def density(self, x: Array) -> Array:
        outside = (x < self.support[0]) | (x > self.support[1]) | np.isinf(x)
        return np.where(outside, 0.0, self._shape.density(self._standard(x)) / self._scale)

    def truncated(self, low: float, high: float) -> Law:
        support = max(low, self.support[0]), min(high, self.support[1])
        whole = self._shape.whole if isinstance(self._shape, Truncated) else self._shape
        shape = Truncated(whole, self._standard(np.array(support)))
        if not (support[0] < support[1] and shape.mass > LEAST_MASS):
            raise empty_range(low, high)
        return Continuous(shape, self._shift, self._scale, support)

    def fill(self, stream: Stream, out: Array) -> None:
        self._shape.fill(stream, out)
        stretch(out, self._shift, self._scale, *self.support)


class Truncated(Shape):
    """Works from whichever tail of the whole is nearer, where probabilities keep their digits."""

    def __init__(self, whole: Shape, ends: Array) -> None:
        self.whole = whole
        self.support = float(ends[0]), float(ends[1])
        self._below, self._above = whole.cdf(ends), whole.survival(ends)
        self._in_upper_half = self._below[0] > 0.5
        self.mass = float(-np.diff(self._above)[0] if self._in_upper_half else np.diff(self._below)[0])
        self.uses_normal = whole.uses_normal and self.mass >= LEAST_REJECTION_MASS

    def moments(self) -> tuple[float, float]:
        # The tanh-sinh rule over the quantile function, which may be unbounded at either end.
        t = np.arange(-384, 385) / 64
        p = 1 / (1 + np.exp(-math.pi * np.sinh(t)))
        x = self._between(p, p[::-1])
        usable = np.isfinite(x) & (np.abs(x) < 1e150)
        x, weights = x[usable], (np.cosh(t) * p * p[::-1])[usable]
        mean = np.average(x, weights=weights)
        sd = np.sqrt(np.average((x - mean) ** 2, weights=weights))
        whole_mean, whole_sd = self.whole.moments()
        if math.isfinite(self.support[1] - self.support[0]) or math.isfinite(whole_sd):
            return mean, sd
        return (mean, math.inf) if math.isfinite(whole_mean) else (sum(self.support), math.nan)

    def density(self, x: Array) -> Array:
        return self.whole.density(x) / self.mass

    def cdf(self, x: Array) -> Array:
        if self._in_upper_half:
            return np.asarray((self._above[0] - self.whole.survival(x)) / self.mass)
        return np.asarray((self.whole.cdf(x) - self._below[0]) / self.mass)

    def quantile(self, p: Array) -> Array:
        return self._between(p, 1 - p)

    def upper_quantile(self, q: Array) -> Array:
        return self._between(1 - q, q)

    def fill(self, stream: Stream, out: Array) -> None:
        def propose(candidates: Array) -> None:
            self.whole.fill(stream, candidates)
            transform(f"where({self.support[0]} <= x <= {self.support[1]}, x, 0/0)", candidates, x=candidates)

        if self.mass >= LEAST_REJECTION_MASS:
            by_rejection(out, propose)
        else:
            super().fill(stream, out)

    def _between(self, p: Array, q: Array) -> Array:
        """The values that have the shares `p` below them and `q` above."""
        x = np.asarray(self._below[0] + p * self.mass)
        lower = x <= 0.5
        x[lower] = self.whole.quantile(x[lower])
        x[~lower] = self.whole.upper_quantile(self._above[1] + np.asarray(q)[~lower] * self.mass)
        return np.asarray(np.clip(x, *self.support))
