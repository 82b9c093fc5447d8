"""The map from the unit cube to the bounds, which VEGAS bends so that points gather where they matter.

Each axis has bins that get equal shares of the points. Inside them the map is a rational quadratic,
with no jump in its slope to spoil the evenness of Sobol points. An end bin follows a power law where
it reaches to infinity or to a singularity.
"""

import math
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Record
from mcstudio_plugins.estimators.integral.placing import BINS, EDGE, place

#: Above this power, the spacing of the last knots means a singularity at the bound.
SINGULAR_POWER = 1.1
#: An end bin is made to reach further than its knots suggest, since falling short costs far more.
OVERREACH = 1.3
MOST_POWER, LEAST_TAIL, MOST_TAIL = 16.0, 0.15, 8.0


class Grid(Record, stored_as="integral.grid"):
    #: For each axis, the edges of its bins. The first and last are the bounds.
    knots: Array
    #: False for an axis that is sampled uniformly.
    bent: NDArray[np.bool_]
    #: For each bin, its edges and the slopes there over its width; for a power law, its base and factor.
    pieces: Array
    #: For each axis's two ends, the power law's exponent, or 0.
    powers: Array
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
            ends = [_end(knots[:, ::step], slopes[:, ::step]) for step in (1, -1)]
            pieces = np.stack(
                [knots[:, :-1], knots[:, 1:], slopes[:, :-1] / widths, slopes[:, 1:] / widths], axis=2
            )
            typical = np.where(
                bent, np.log2(widths[:, 1:-1] * BINS).mean(axis=1), np.log2(knots[:, -1] - knots[:, 0])
            )
        for index, (power, law) in zip((0, -1), ends, strict=True):
            pieces[power != 0, index, :2] = law[power != 0]
        powers = np.column_stack([power * bent for power, _ in ends])
        running = np.rint(np.cumsum(typical))
        factors = 2.0 ** -np.diff(running, prepend=0)
        limits = np.nextafter(knots[:, [0, -1]], knots[:, [-1, 0]]).copy()
        return cls(knots, bent, pieces, powers, limits, factors, int(running[-1]), np.zeros((len(knots), 2)))

    @classmethod
    def spanning(cls, bounds: Array) -> Self:
        """Uniform on finite axes, and spread about the origin on the others."""
        low, high = bounds.T
        finite = np.isfinite(low) & np.isfinite(high)
        knots = cls.knots_about(bounds, np.clip(0, low, high), 1.0)
        knots[finite] = np.linspace(low[finite], high[finite], BINS + 1, axis=1)
        return cls.through(knots, ~finite)

    @staticmethod
    def knots_about(bounds: Array, anchors: Array, zoom: float) -> Array:
        """Knots that gather about `anchors`, within about `zoom` times each finite range."""
        ranges = np.diff(bounds)[:, 0]
        sizes = np.where(np.isfinite(ranges), ranges, np.maximum(1, np.abs(anchors) / 1000))
        with np.errstate(over="ignore"):
            return Grid.knots_within(bounds, anchors, zoom * sizes)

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

    def place(self, points: Array) -> Array:
        """Move `points`, one to a column, from the unit cube to the bounds. Returns the Jacobians."""
        jacobians = np.empty(points.shape[1])
        tables = self.knots, self.bent, self.pieces, self.powers, self.limits, self.factors, self.normals
        place(*tables, points, jacobians)
        return jacobians

    def jacobians_at(self, points: Array) -> Array:
        """The Jacobians that `place` gives where it yields `points`."""
        normal = self.normals[:, 1] > 0
        cube = self.replace(bent=self.bent & ~normal).locate(points)
        cube[normal] = 0.5
        scores = (points[normal] - self.normals[normal, :1]) / self.normals[normal, 1:]
        return np.asarray(self.place(cube) * np.exp((scores * scores).sum(axis=0) / 2))

    def locate(self, points: Array) -> Array:
        """The points of the unit cube that `place` takes to `points`; only roughly on a normal axis."""
        out = np.empty(points.shape)
        with np.errstate(all="ignore"):
            for axis, (x, knots) in enumerate(zip(points, self.knots, strict=True)):
                if not self.bent[axis]:
                    out[axis] = (x - knots[0]) / (knots[-1] - knots[0])
                    continue
                bins = np.searchsorted(knots[1:-1], x)
                left, right, rise, fall = self.pieces[axis, bins].T
                before, after = (x - left) / (right - left), (right - x) / (right - left)
                middle = rise * after - fall * before
                root = np.sqrt(middle * middle + 4 * before * after)
                odds = np.where(middle > 0, (middle + root) / (2 * before), 2 * after / (root - middle))
                out[axis] = (bins + 1 / (1 + odds)) / BINS
                for side, power in enumerate(self.powers[axis]):
                    if power and (there := bins == side * (BINS - 1)).any():
                        depth = ((x[there] - left[there]) / right[there]) ** (1 / power)
                        out[axis, there] = np.abs(side - depth / BINS)
        return out.clip(0, 1 - EDGE)


def _end(knots: Array, slopes: Array) -> tuple[Array, Array]:
    """Set the first two slopes, and return the first bin's power, and its base and factor.

    Bins hold equal mass, so under a power law the spacing of the first few gives its exponent.
    """
    bound, first, second, _, fourth = knots[:, :5].T
    infinite = np.isinf(bound)
    tail = np.log2((first - second) / (second - fourth)).clip(-0.5, MOST_TAIL)
    tail_slope = np.abs(first - second) * np.where(tail == 0, 1 / math.log(2), tail / (1 - 2**-tail))
    tail = np.minimum(np.maximum(tail, 0) * OVERREACH + LEAST_TAIL, MOST_TAIL)
    tail_factor = np.sign(bound) * tail_slope / tail
    power = np.log2((second - bound) / (first - bound))
    power = np.where(power > SINGULAR_POWER, np.minimum(power * OVERREACH, MOST_POWER), 0)
    width = np.abs(first - bound)
    slopes[:, 1] = np.where(infinite, tail_slope, np.where(power > 0, power * width, slopes[:, 1]))
    slopes[:, 0] = width * (width / slopes[:, 1])
    law = np.where(infinite, [first - tail_factor, tail_factor], [bound, first - bound])
    return np.where(infinite, -tail, power), law.T
