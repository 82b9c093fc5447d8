"""Continuous distributions: a standard form, perhaps truncated, then shifted and scaled."""

import functools
import math

import numpy as np

from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.formula.distributions.standard_forms import StandardForm
from mcstudio.formula.distributions.variates import by_rejection, inside, stretch, transform
from mcstudio.stats.quadrature import tanh_sinh

#: The least probability that truncation may keep; it leaves room for the tails of what is kept.
LEAST_MASS = 1e-280
#: Where truncation keeps this much, drawing again is quicker than inverting the cdf.
LEAST_REJECTION_MASS = 0.25


class Continuous:
    """`whole` is the form before any truncation, from which a further one starts again."""

    def __init__(
        self,
        form: StandardForm,
        shift: float,
        scale: float,
        support: tuple[float, float] | None = None,
        whole: StandardForm | None = None,
    ) -> None:
        self._form, self._shift, self._scale, self._whole = form, shift, scale, whole or form
        self.support = support or (shift + scale * form.support[0], shift + scale * form.support[1])
        self.uses_normal = form.uses_normal

    def moments(self) -> tuple[float, float]:
        mean, sd = self._form.moments()
        return float(self._shift + self._scale * mean), float(self._scale * sd)

    def _standard(self, x: Array) -> Array:
        return np.clip((x - self._shift) / self._scale, *self._form.support)

    def quantile(self, p: Array) -> Array:
        return np.asarray(np.clip(self._shift + self._scale * self._form.many_quantiles(p), *self.support))

    def cdf(self, x: Array) -> Array:
        return np.asarray(self._form.cdf(self._standard(x)))

    def density(self, x: Array) -> Array:
        outside = (x < self.support[0]) | (x > self.support[1]) | np.isinf(x)
        return np.where(outside, 0.0, self._form.density(self._standard(x)) / self._scale)

    def truncated(self, low: float, high: float) -> "Continuous | None":
        """None if there is no probability to speak of between the limits."""
        support = max(low, self.support[0]), min(high, self.support[1])
        form = _truncated(self._whole, self._standard(np.array(support))) if support[0] < support[1] else None
        return Continuous(form, self._shift, self._scale, support, self._whole) if form else None

    def fill(self, stream: Stream, out: Array) -> None:
        _fill(self._form, stream, out)
        stretch(out, self._shift, self._scale, *self.support)


def _fill(form: StandardForm, stream: Stream, out: Array) -> None:
    if form.fill:
        form.fill(stream, out)
    else:
        stream.uniform.fill(out)
        out[:] = form.many_quantiles(inside(out, out))


def _truncated(whole: StandardForm, ends: Array) -> StandardForm | None:
    """Works from whichever tail of the whole is nearer, where probabilities keep their digits."""
    low, high = ends.tolist()
    (below_low, below_high), (above_low, above_high) = whole.cdf(ends), whole.survival(ends)
    in_upper_half = below_low > 0.5
    mass = float(above_low - above_high if in_upper_half else below_high - below_low)
    if not mass > LEAST_MASS:
        return None

    def between(p: Array, q: Array) -> Array:
        """The values that have the shares `p` below them and `q` above."""
        x = np.asarray(below_low + p * mass)
        lower = x <= 0.5
        x[lower] = whole.quantile(x[lower])
        x[~lower] = whole.upper_quantile(above_high + np.asarray(q)[~lower] * mass)
        return np.asarray(np.clip(x, low, high))

    def moments() -> tuple[float, float]:
        # These are integrals of the quantile function, which may be unbounded at either end.
        rule = tanh_sinh(769, reach=6)
        x = between(rule.nodes, rule.complements)
        usable = np.abs(x) < 1e150
        mean = np.average(x[usable], weights=rule.weights[usable])
        sd = np.sqrt(np.average((x[usable] - mean) ** 2, weights=rule.weights[usable]))
        whole_mean, whole_sd = whole.moments()
        if math.isfinite(high - low) or math.isfinite(whole_sd):
            return mean, sd
        return (mean, math.inf) if math.isfinite(whole_mean) else (low + high, math.nan)

    def propose(stream: Stream, candidates: Array) -> None:
        _fill(whole, stream, candidates)
        transform(f"where({low} <= x <= {high}, x, 0/0)", candidates, x=candidates)

    return StandardForm(
        (low, high),
        moments,
        density=lambda x: whole.density(x) / mass,
        cdf=lambda x: (above_low - whole.survival(x) if in_upper_half else whole.cdf(x) - below_low) / mass,
        quantile=lambda p: between(p, 1 - p),
        survival=lambda x: (whole.survival(x) - above_high) / mass,
        upper_quantile=lambda q: between(1 - q, q),
        fill=functools.partial(by_rejection, propose) if mass >= LEAST_REJECTION_MASS else None,
        uses_normal=whole.uses_normal and mass >= LEAST_REJECTION_MASS,
    )
