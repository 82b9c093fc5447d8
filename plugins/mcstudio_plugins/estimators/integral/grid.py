"""The map from the unit cube to the bounds, which VEGAS bends so that points gather where they matter.

Each axis has bins that get equal shares of the points. They are joined by a rational linear spline
(Dolatabadi, Erfani and Leckie, 2020), which has no jump in its slope to spoil the evenness of Sobol
points, and thins points out only slowly from a narrow bin into a wide one. An end bin follows a power
law where it reaches to infinity or to a singularity.
"""

import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Record
from mcstudio_plugins.estimators.integral.placing import BINS, PIECES, POWER, add_densities, place
from mcstudio_plugins.estimators.integral.tuning import TUNING

#: Above this power, the spacing of the last knots means a singularity at the bound.
SINGULAR_POWER = 1.1
#: The steepest power law at a singularity, and the range of those towards infinity.
MOST_POWER, LEAST_TAIL, MOST_TAIL = 16.0, 0.15, 8.0
#: A bin narrower than this, relative to its position, would show the gaps between floats.
FINEST_BIN = 2.0**-27


class VegasGrid(Record, stored_as="integral.grid"):
    #: For each axis, the edges of its bins. The first and last are the bounds.
    knots: Array
    #: False for an axis that is sampled uniformly.
    bent: NDArray[np.bool_]
    #: For each half of a bin, its edges and its skew: the odds of its right edge against its left, midway.
    pieces: Array
    #: For each axis's two ends, the power, base and factor of its power law. A power of 0 means none.
    laws: Array
    #: For each axis, the least and greatest coordinate given: never a bound itself.
    limits: Array
    #: Jacobians are multiplied by these, whose product is 2^-exponent, so that they stay near 1.
    factors: Array
    exponent: int
    #: For each axis, the mean and sd of a normal distribution that takes the bins' place, or zeros.
    normals: Array

    @classmethod
    def through(cls, knots: Array, bent: NDArray[np.bool_]) -> Self:
        # Infinite and empty bins give NaN in entries that are then replaced or never read.
        with np.errstate(all="ignore"):
            widths = np.diff(knots)
            slopes = np.empty_like(knots)
            slopes[:, 1:-1] = 2 / (1 / widths[:, :-1] + 1 / widths[:, 1:])
            laws = np.stack([_end_law(knots[:, ::step], slopes[:, ::step]) for step in (1, -1)], axis=1)
            pieces = _spline(knots, slopes)
            typical = np.where(
                bent, np.log2(widths[:, 1:-1] * BINS).mean(axis=1), np.log2(knots[:, -1] - knots[:, 0])
            )
        laws[~bent] = 0
        running = np.rint(np.cumsum(typical))
        factors = 2.0 ** -np.diff(running, prepend=0)
        limits = np.nextafter(knots[:, [0, -1]], knots[:, [-1, 0]]).copy()
        return cls(knots, bent, pieces, laws, limits, factors, int(running[-1]), np.zeros((len(knots), 2)))

    @classmethod
    def spanning(cls, bounds: Array) -> Self:
        """Uniform on finite axes, and spread about the origin on the others."""
        low, high = bounds.T
        finite = np.isfinite(low) & np.isfinite(high)
        origin = np.clip(0, low, high)
        knots = cls.knots_within(bounds, origin, np.maximum(1, np.abs(origin) / 1000))
        knots[finite] = np.linspace(low[finite], high[finite], BINS + 1, axis=1)
        return cls.through(knots, ~finite)

    @staticmethod
    def knots_within(bounds: Array, anchors: Array, widths: Array) -> Array:
        """Knots that gather within about `widths` of `anchors`."""
        anchors, scale = anchors[:, None], widths[:, None]
        with np.errstate(all="ignore"):
            # With many axes, long tails would put some coordinate of every point far out.
            reach = 1 + 3 / len(bounds)
            ends = np.tanh(np.arcsinh((bounds - anchors) / scale) / reach)
            even = np.linspace(ends[:, 0], ends[:, 1], BINS + 1, axis=1)
            knots = np.ascontiguousarray(anchors + scale * np.sinh(reach * np.arctanh(even)))
        knots[:, [0, -1]] = bounds
        return knots

    @property
    def powers(self) -> Array:
        return self.laws[:, :, POWER]

    def taking(self, knots: Array, axes: NDArray[np.bool_]) -> Self:
        """With other `knots` on `axes`."""
        return self.through(np.where(axes[:, None], knots, self.knots), self.bent | axes)

    def gathered(self, centre: Array, widths: Array, axes: NDArray[np.bool_] | bool = True) -> Self:
        """With knots about a peak, on those of `axes` where floats leave room for them."""
        knots = self.knots_within(self.knots[:, [0, -1]], centre, widths)
        return self.taking(knots, np.asarray(axes & (knots[:, 1:] > knots[:, :-1]).all(axis=1)))

    def moved(self, inner: Array, axes: NDArray[np.bool_] | bool, narrowest: float, widest: float) -> Self:
        """With new `inner` knots on those of `axes` where they give bins of a width that floats can fill."""
        knots = np.hstack([self.knots[:, :1], inner, self.knots[:, -1:]])
        with np.errstate(all="ignore"):
            widths = np.diff(knots)
        sound = np.minimum(widths[:, :-1], widths[:, 1:]) > np.maximum(np.abs(inner) * FINEST_BIN, narrowest)
        moving = axes & sound.all(axis=1) & (widths[:, 1:-1].max(axis=1) < widest)
        return self.taking(knots, moving) if moving.any() else self

    def place(self, points: Array) -> Array:
        """Move `points`, one to a column, from the unit cube to the bounds. Returns the Jacobians."""
        jacobians = np.empty(points.shape[1])
        tables = self.knots, self.bent, self.pieces, self.laws, self.limits, self.factors, self.normals
        place(*tables, points, jacobians)
        return jacobians

    def add_densities(self, points: Array, scale: float, densities: Array) -> None:
        """Add `scale` over the Jacobian that `place` gives where it yields `points`; 0 outside its bounds."""
        tables = self.knots, self.bent, self.pieces, self.laws, self.factors, self.normals
        add_densities(*tables, points, scale, densities)


def _spline(knots: Array, slopes: Array) -> Array:
    """The `pieces` that pass through the knots with these slopes. An infinite bin gets none of any width."""
    left, right = knots[:, :-1], knots[:, 1:]
    rise, fall = np.sqrt(slopes[:, :-1] / (right - left)), np.sqrt(slopes[:, 1:] / (right - left))
    middle = left * (fall / (rise + fall)) + right * (rise / (rise + fall))
    middle = np.where(np.isinf(left), left, np.where(np.isinf(right), right, middle))
    halves = left, middle, rise * (rise + fall) / 2, middle, right, 2 / (fall * (rise + fall))
    return np.stack(halves, axis=2).reshape(len(knots), PIECES, 3)


def _end_law(knots: Array, slopes: Array) -> Array:
    """Set the first two slopes, and return the first bin's power law.

    Bins hold equal mass, so under a power law the spacing of the first few gives its exponent.
    """
    bound, first, second, _, fourth = knots[:, :5].T
    infinite = np.isinf(bound)
    tail = np.log2((first - second) / (second - fourth)).clip(-0.5, MOST_TAIL)
    tail_slope = np.abs(first - second) * np.where(tail == 0, 1 / math.log(2), tail / (1 - 2**-tail))
    tail = np.clip(tail * TUNING.overreach + LEAST_TAIL, LEAST_TAIL, MOST_TAIL)
    tail_factor = np.sign(bound) * tail_slope / tail
    power = np.log2((second - bound) / (first - bound))
    power = np.where(power > SINGULAR_POWER, np.minimum(power * TUNING.overreach, MOST_POWER), 0)
    width = np.abs(first - bound)
    slopes[:, 1] = np.where(infinite, tail_slope, np.where(power > 0, power * width, slopes[:, 1]))
    slopes[:, 0] = width * (width / slopes[:, 1])
    return np.where(infinite, [-tail, first - tail_factor, tail_factor], [power, bound, first - bound]).T
