"""Continuous distributions: a standard form, perhaps truncated, then shifted and scaled."""

import functools
import math
from collections.abc import Callable

import numpy as np
import scipy
from numpy.typing import NDArray

from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.formula.distributions.discrete import Discrete, point
from mcstudio.formula.distributions.far_tail import FarTail
from mcstudio.formula.distributions.standard_forms import StandardForm
from mcstudio.formula.distributions.variates import by_rejection, inside, stretch, transform
from mcstudio.stats.quadrature import tanh_sinh

#: The least probability that is taken from the cdf. SciPy's quantiles of t go wrong not far below it.
LEAST_MASS = 1e-100
#: As a share of the two probabilities whose difference it is. Less would have too few digits.
LEAST_DIFFERENCE = 1e-6
#: Where truncation keeps this much, drawing again is quicker than inverting the cdf.
LEAST_REJECTION_MASS = 0.25


class Continuous:
    """`whole` is the distribution before any truncation, from which a further one starts again."""

    def __init__(
        self,
        form: StandardForm,
        shift: float,
        scale: float,
        support: tuple[float, float] | None = None,
        whole: "Continuous | None" = None,
    ) -> None:
        self._form, self._shift, self._scale, self._whole = form, shift, scale, whole
        self.support = support or (shift + scale * form.support[0], shift + scale * form.support[1])
        self.uses_normal = form.uses_normal

    def moments(self) -> tuple[float, float]:
        mean, sd = self._form.moments()
        return float(self._shift + self._scale * mean), float(self._scale * sd)

    def _standard(self, x: Array) -> Array:
        return np.clip((x - self._shift) / self._scale, *self._form.support)

    def quantile(self, p: Array) -> Array:
        return np.asarray(np.clip(self._shift + self._scale * self._form.many_quantiles(p), *self.support))

    def from_tails(self, p: Array, upper: NDArray[np.bool_]) -> Array:
        """The values that have the probabilities `p` below them, or above them where `upper`."""
        standard = np.empty(p.shape)
        standard[upper], standard[~upper] = (
            self._form.upper_quantile(p[upper]),
            self._form.quantile(p[~upper]),
        )
        return np.asarray(np.clip(self._shift + self._scale * standard, *self.support))

    def cdf(self, x: Array) -> Array:
        return np.asarray(self._form.cdf(self._standard(x)))

    def density(self, x: Array) -> Array:
        outside = (x < self.support[0]) | (x > self.support[1]) | np.isinf(x)
        return np.where(outside, 0.0, self._form.density(self._standard(x)) / self._scale)

    def truncated(self, low: float, high: float) -> "Continuous | Discrete | None":
        """None if there is no probability between the limits."""
        support, whole = (max(low, self.support[0]), min(high, self.support[1])), self._whole or self
        if not support[0] < support[1]:
            return None
        if form := _truncated(whole._form, whole._standard(np.array(support))):
            return Continuous(form, whole._shift, whole._scale, support, whole)
        return whole._far_part(support)

    def _far_part(self, support: tuple[float, float]) -> "Continuous | Discrete":
        """It is measured from the limit nearer to the median, so that its spread keeps its digits."""
        end, sign = (support[0], 1) if self.cdf(np.array(support[0])) > 0.5 else (support[1], -1)
        start, length = self._standard(np.array(end)), (support[1] - support[0]) / self._scale

        def log_density(distance: Array) -> Array:
            assert self._form.log_ratio is not None
            return np.asarray(self._form.log_ratio(start, sign * distance))

        if not (unit := FarTail.unit_for(log_density, length)) * self._scale:
            return point(end)
        form = _of_far_tail(self._form, FarTail(log_density, length, unit), sign)
        return Continuous(form, end, unit * self._scale, support, self)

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
    """Works from whichever tail of the whole is nearer, where probabilities keep their digits.

    None if the probability between the ends has too few all the same.
    """
    low, high = ends.tolist()
    (below_low, below_high), (above_low, above_high) = whole.cdf(ends), whole.survival(ends)
    in_upper_half = below_low > 0.5
    mass = float(above_low - above_high if in_upper_half else below_high - below_low)
    if not mass > max(LEAST_MASS, LEAST_DIFFERENCE * (above_low if in_upper_half else below_high)):
        return None

    def between(p: Array, q: Array) -> Array:
        """The values that have the shares `p` below them and `q` above."""
        x = np.asarray(below_low + p * mass)
        lower = x <= 0.5
        x[lower] = whole.quantile(x[lower])
        x[~lower] = whole.upper_quantile(above_high + np.asarray(q)[~lower] * mass)
        return np.asarray(np.clip(x, low, high))

    def propose(stream: Stream, candidates: Array) -> None:
        _fill(whole, stream, candidates)
        transform(f"where({low} <= x <= {high}, x, 0/0)", candidates, x=candidates)

    return StandardForm(
        (low, high),
        functools.partial(_moments, whole, (low, high), between),
        density=lambda x: whole.density(x) / mass,
        cdf=lambda x: (above_low - whole.survival(x) if in_upper_half else whole.cdf(x) - below_low) / mass,
        quantile=lambda p: between(p, 1 - p),
        survival=lambda x: (whole.survival(x) - above_high) / mass,
        upper_quantile=lambda q: between(1 - q, q),
        fill=functools.partial(by_rejection, propose) if mass >= LEAST_REJECTION_MASS else None,
        uses_normal=whole.uses_normal and mass >= LEAST_REJECTION_MASS,
    )


def _of_far_tail(whole: StandardForm, tail: FarTail, sign: int) -> StandardForm:
    """`tail` lies above zero if `sign` is 1, and below it if it is -1."""
    support = (0.0, tail.length) if sign > 0 else (-tail.length, 0.0)

    def between(p: Array, q: Array) -> Array:
        return sign * tail.at_log_odds(sign * (np.log(p) - np.log(q)))

    return StandardForm(
        support,
        functools.partial(_moments, whole, support, between),
        density=lambda x: tail.density(np.abs(x)),
        cdf=lambda x: scipy.special.expit(sign * tail.log_odds(np.abs(x))),
        quantile=lambda p: between(p, 1 - p),
        survival=lambda x: scipy.special.expit(-sign * tail.log_odds(np.abs(x))),
        upper_quantile=lambda q: between(1 - q, q),
        fill=None,
        tabulated=False,
    )


def _moments(
    whole: StandardForm, support: tuple[float, float], between: Callable[[Array, Array], Array]
) -> tuple[float, float]:
    """Of a part of `whole`, as integrals of its quantile function, which may be unbounded at either end."""
    (low, high), rule = support, tanh_sinh(769, reach=6)
    x = between(rule.nodes, rule.complements)
    unit = abs(x[len(x) // 2]) + np.ptp(x[[len(x) // 2 - 20, len(x) // 2 + 20]])  # So that squares fit.
    usable = np.abs(x / unit) < 1e150
    mean = np.average(x[usable], weights=rule.weights[usable])
    sd = unit * np.sqrt(np.average(((x[usable] - mean) / unit) ** 2, weights=rule.weights[usable]))
    whole_mean, whole_sd = whole.moments()
    if math.isfinite(high - low) or math.isfinite(whole_sd):
        return mean, sd
    return (mean, math.inf) if math.isfinite(whole_mean) else (low + high, math.nan)
