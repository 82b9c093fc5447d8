"""Distributions that take separate values, held as a table of them and their probabilities."""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.formula.distributions.variates import pick, pick_evenly


class Discrete:
    """Increasing values, each with a positive weight."""

    uses_normal = False

    def __init__(self, values: Array, weights: Array, support: tuple[float, float] | None = None) -> None:
        self.values = values
        self.masses = weights / weights.max()
        self.masses /= self.masses.sum()
        self.support = support or (float(values[0]), float(values[-1]))
        self._cumulative = np.minimum(np.cumsum(self.masses), 1.0)
        self._cumulative[-1] = 1.0

    @classmethod
    def of(cls, values: Array, weights: Array) -> "Discrete":
        """From values in any order, which may repeat or have no weight."""
        distinct, places = np.unique(values, return_inverse=True)
        totals = np.bincount(places, weights / weights.max()).astype(float)
        return cls(distinct[totals > 0], totals[totals > 0])

    def moments(self) -> tuple[float, float]:
        centre = self.values[self.masses.argmax()]
        offsets = self.values - centre
        size = np.abs(offsets).max() or 1.0
        shift = np.sum(self.masses * offsets)
        return float(centre + shift), float(
            size * np.sum(self.masses * ((offsets - shift) / size) ** 2) ** 0.5
        )

    def quantile(self, p: Array) -> Array:
        return self.values.take(np.searchsorted(self._cumulative, p), mode="clip")

    def from_tails(self, p: Array, upper: NDArray[np.bool_]) -> Array:
        from_top = len(self.values) - 1 - np.searchsorted(self._from_top, p)
        return self.values.take(np.where(upper, from_top, np.searchsorted(self._cumulative, p)), mode="clip")

    @functools.cached_property
    def _from_top(self) -> Array:
        return np.cumsum(self.masses[::-1])

    def cdf(self, x: Array) -> Array:
        count = np.searchsorted(self.values, x, side="right")
        return np.where(count > 0, self._cumulative[count - 1], 0.0)

    def density(self, x: Array) -> Array:
        place = np.minimum(np.searchsorted(self.values, x), len(self.values) - 1)
        return np.where(self.values[place] == x, self.masses[place], 0.0)

    def truncated(self, low: float, high: float) -> "Discrete | None":
        kept = (low <= self.values) & (self.values <= high)
        if kept.all():
            return self
        return Discrete(self.values[kept], self.masses[kept]) if kept.any() else None

    @functools.cached_property
    def _guide(self) -> NDArray[np.intp]:
        cells = 1 << max(len(self.values).bit_length(), 10)
        return np.searchsorted(self._cumulative, np.arange(cells) / cells, side="right")

    def fill(self, stream: Stream, out: Array) -> None:
        if len(self.values) == 1:
            out[:] = self.values[0]
        else:
            stream.uniform.fill(out)
            pick(out, self.values, self._cumulative, self._guide)


class Counts(Discrete):
    """Whole numbers within `limits`, from `ratio(k)` = P(k + 1) / P(k), as far out as floats can tell.

    `mean` and `sd` are those before any truncation.
    """

    def __init__(
        self, mean: float, sd: float, limits: tuple[float, float], ratio: Callable[[Array], Array]
    ) -> None:
        self._mean, self._sd, self._ratio = mean, sd, ratio
        least, most = limits
        reach, middle = math.ceil(38 * sd) + 300, min(max(math.floor(mean), least), most)
        steps = np.arange(max(-reach, least - middle), min(reach, most - middle) + 1, dtype=float)
        values = middle + steps
        above = np.cumprod(ratio(values[steps >= 0][:-1]))
        below = np.cumprod(1 / ratio(values[steps < 0][::-1]))[::-1]
        weights = np.concatenate([below, [1.0], above])
        kept = weights > 1e-300
        super().__init__(values[kept], weights[kept], limits)

    def truncated(self, low: float, high: float) -> "Counts | None":
        least, most = float(np.ceil(max(low, self.support[0]))), float(np.floor(min(high, self.support[1])))
        if least > most or least == math.inf:
            return None
        return Counts(self._mean, self._sd, (least, most), self._ratio)


class Empirical(Discrete):
    """The values of a data set, each as likely as any other."""

    def __init__(self, data: Array) -> None:
        self._data = data
        values, counts = np.unique(data, return_counts=True)
        super().__init__(values, counts.astype(float))

    def fill(self, stream: Stream, out: Array) -> None:
        stream.uniform.fill(out)
        pick_evenly(out, self._data)


def point(value: float) -> Discrete:
    return Discrete(np.array([value]), np.ones(1))
