"""An event that may happen: a continuous impact if it does, and exactly 0 if it does not."""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.formula.distributions.continuous import Continuous
from mcstudio.formula.distributions.discrete import Discrete, point
from mcstudio.formula.distributions.variates import inside


class RiskEvent:
    """Its `chance` lies strictly between 0 and 1."""

    def __init__(self, chance: float, impact: Continuous) -> None:
        self._chance, self._impact = chance, impact
        self.support = min(impact.support[0], 0.0), max(impact.support[1], 0.0)
        self.uses_normal = impact.uses_normal
        self._share_negative = float(impact.cdf(np.array(0.0)))

    def moments(self) -> tuple[float, float]:
        (mean, sd), chance = self._impact.moments(), self._chance
        return chance * mean, math.sqrt(chance) * math.hypot(sd, mean * math.sqrt(1 - chance))

    def quantile(self, p: Array) -> Array:
        return self.from_tails(np.minimum(p, 1 - p), p > 0.5)

    def from_tails(self, p: Array, upper: NDArray[np.bool_]) -> Array:
        # The impact's share beyond each value, if that lies on the tail's own side of 0 or on the far side.
        near, far = np.asarray(p / self._chance), np.asarray((1 - p) / self._chance)
        side = np.where(upper, 1 - self._share_negative, self._share_negative)
        is_near = near < side
        happens, values = is_near | (far < 1 - side), np.zeros(near.shape)
        shares, from_top = np.where(is_near, near, far)[happens], np.asarray(upper == is_near)[happens]
        values[happens] = self._impact.from_tails(np.minimum(shares, inside(shares)), from_top)
        return values

    def cdf(self, x: Array) -> Array:
        return np.asarray(self._chance * self._impact.cdf(x) + (1 - self._chance) * (x >= 0))

    def density(self, x: Array) -> Array:
        """Of the continuous part."""
        return self._chance * self._impact.density(x)

    def truncated(self, low: float, high: float) -> "RiskEvent | Continuous | Discrete | None":
        kept = self._impact.truncated(low, high)
        if not low <= 0 <= high:
            return kept
        chance = self._chance * float(np.ptp(self._impact.cdf(np.array([low, high]))))
        return risk_event(chance / (chance + 1 - self._chance), kept) if kept else point(0.0)

    def fill(self, stream: Stream, out: Array) -> None:
        stream.uniform.fill(out)
        happens = np.flatnonzero(out < self._chance)
        out[:] = 0
        if len(happens):
            self._impact.fill(stream, impacts := np.empty(len(happens)))
            out[happens] = impacts


def risk_event(chance: float, impact: RiskEvent | Continuous | Discrete) -> RiskEvent | Continuous | Discrete:
    if chance in (0, 1):
        return impact if chance else point(0.0)
    if isinstance(impact, RiskEvent):
        return risk_event(chance * impact._chance, impact._impact)
    if isinstance(impact, Discrete):
        return Discrete.of(np.append(impact.values, 0.0), np.append(chance * impact.masses, 1 - chance))
    return RiskEvent(chance, impact)
