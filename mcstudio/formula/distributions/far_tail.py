"""A part of a distribution whose probability is too small to take from its cdf.

Its density, relative to that at one end, is integrated and inverted numerically, to about nine digits.
"""

import math
from collections.abc import Callable

import numpy as np
import scipy

from mcstudio.core.arrays import Array

#: The integration's steps, in the logarithm of the distance from an end, and how near an end it starts.
STEP, REACH = 1 / 64, 45


class FarTail:
    """The distance from the end, in `unit`s."""

    def __init__(self, log_density: Callable[[Array], Array], length: float, unit: float) -> None:
        """`log_density` is of a distance from 0 to `length`, and is 0 at 0."""
        self._log_density, self._unit, self.length = log_density, unit, length / unit
        edges = np.arange(-REACH, min(math.log(self.length) + REACH, 700), STEP)
        nodes, weights = np.polynomial.legendre.leggauss(8)
        cells = self._heights(edges[:, None] + STEP * (nodes + 1) / 2) @ weights * STEP / 2
        heights = self._heights(edges)
        # Before the first edge the heights rise as exp(t), so their integral is the height there.
        below = np.concatenate([heights[:1], cells[:-1]]).cumsum()
        above = cells[::-1].cumsum()[::-1]
        self._mass = below[0] + above[0]
        kept = np.logical_and.accumulate(np.minimum(heights, above) > 1e-300)
        edges, below, above, heights = edges[kept], below[kept], above[kept], heights[kept]
        # Log odds keep the digits of both tails, and are nearly straight in t.
        odds, slopes = np.log(below) - np.log(above), heights / below + heights / above
        self._odds = scipy.interpolate.CubicHermiteSpline(edges, odds, slopes)
        self._place = scipy.interpolate.CubicHermiteSpline(odds, edges, 1 / slopes)

    @staticmethod
    def unit_for(log_density: Callable[[Array], Array], length: float) -> float:
        """About the distance over which the density falls to a third; 0 if that is too short for a float."""
        distances = np.minimum(2.0 ** np.arange(-1000, 1000), length)
        return float(distances[np.logical_and.accumulate(log_density(distances) > -1)].max(initial=0))

    def density(self, x: Array) -> Array:
        return np.asarray(np.nan_to_num(np.exp(self._log_density(x * self._unit))) / self._mass)

    def log_odds(self, x: Array) -> Array:
        """Of being nearer to the end than `x`."""
        t = np.where(x < self.length, np.log(x) - np.log1p(-x / self.length), np.inf)
        first, last = self._odds.x[[0, -1]]
        return np.where(t < first, -np.inf, np.where(t > last, np.inf, self._odds(t)))

    def at_log_odds(self, odds: Array) -> Array:
        return self._distance(self._place(np.clip(odds, *self._place.x[[0, -1]])))

    def _distance(self, t: Array) -> Array:
        return np.asarray(1 / (1 / self.length + np.exp(-t)))

    def _heights(self, t: Array) -> Array:
        """The density of t, up to a constant."""
        x = self._distance(t)
        return np.asarray(
            np.nan_to_num(np.exp(self._log_density(x * self._unit) + 2 * np.log(x) - t), posinf=0)
        )  # The far end may be a pole.
