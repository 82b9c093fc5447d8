"""A rectangular distribution whose half-width is itself uniform: JCGM 101's curvilinear trapezoid (6.4.3)."""

import math

import numpy as np

from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.formula.distributions.standard_forms import StandardForm
from mcstudio.formula.distributions.variates import transform

NEWTON_STEPS = 6


def curvilinear_trapezoid(doubt: float) -> StandardForm:
    """Centred on 0, with a half-width of 1 ± `doubt`, which is below 1."""
    inner, outer = 1 - doubt, 1 + doubt
    height = math.atanh(doubt) / (2 * doubt)

    def density(x: Array) -> Array:
        return np.asarray(np.log(outer / np.maximum(np.abs(x), inner)) / (4 * doubt))

    def beyond(x: Array) -> Array:
        """For x of 0 or more."""
        depth = 1 - np.maximum(x, inner) / outer
        sloping = outer * (depth + (1 - depth) * np.log1p(-depth)) / (4 * doubt)
        return np.asarray(sloping + height * np.maximum(inner - x, 0))

    def cdf(x: Array) -> Array:
        return np.where(x < 0, beyond(np.abs(x)), 1 - beyond(np.abs(x)))

    def quantile(p: Array) -> Array:
        tail = np.minimum(p, 1 - p)
        # The tail is convex, and at least the parabola that gives this start, so the steps never overshoot.
        x = np.maximum(outer - np.sqrt(8 * doubt * outer * tail), 0)
        for _ in range(NEWTON_STEPS):
            x = np.where(x < outer, x + (beyond(x) - tail) / density(x), outer)
        return np.asarray(np.copysign(x, p - 0.5))

    def fill(stream: Stream, out: Array) -> None:
        stream.uniform.fill(out)
        transform(f"(2*u - 1) * ({inner} + {2 * doubt}*v)", out, u=out, v=stream.uniform.draw(len(out)))

    return StandardForm(
        (-outer, outer),
        moments=lambda: (0.0, math.sqrt(1 / 3 + doubt**2 / 9)),
        density=density,
        cdf=cdf,
        quantile=quantile,
        survival=lambda x: cdf(-x),
        upper_quantile=lambda q: -quantile(q),
        fill=fill,
        tabulated=False,
    )
