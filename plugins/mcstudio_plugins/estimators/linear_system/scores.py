"""The score that each sample gives each unknown, and their scalar product with the weights."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Batch, InputError, subscripted
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.linear_system.fixed_point import LARGEST, FixedPointSystem
from mcstudio_plugins.estimators.linear_system.jackson_network import JacksonNetwork
from mcstudio_plugins.estimators.linear_system.random_walks import RandomWalks

#: Scores are summarised in pieces of this many, which stay in the cache.
SCORES_A_PIECE = 1 << 16


class SolutionScores:
    """Extends the system's `sizes`, and the method's `units` and `rare_effects`, to every one of `names`."""

    def __init__(
        self,
        system: FixedPointSystem,
        method: RandomWalks | JacksonNetwork,
        weights: Array | None,
        labels: Sequence[str],
    ) -> None:
        self.system, self.method, self.weights = system, method, weights
        self.names = [f"x_{number + 1}" for number in range(system.size)]
        self.labels = list(labels or subscripted("x", system.size))
        self.sizes, self.units, self.rare_effects = system.sizes, method.units, method.rare_effects
        if weights is not None:
            with np.errstate(over="ignore"):
                terms = weights * method.units
            unit = float(np.abs(terms).max()) or 1.0
            if unit > LARGEST:
                raise InputError(f"The product may pass {LARGEST:g}. Scale the weights down.", "weights")
            self._mix = terms / unit
            self.names.append("product")
            self.labels.append("Weighted sum h·x")
            self.sizes = np.append(self.sizes, np.abs(weights) @ self.sizes)
            self.units = np.append(self.units, unit)
            self.rare_effects = np.append(self.rare_effects, np.abs(self._mix * self.rare_effects).max())

    def draw(self, batch: Batch) -> Moments:
        size, series = self.system.size, len(self.names)
        moments = Moments.of(np.empty((series, 0)))
        step = max(SCORES_A_PIECE // series, 256)
        for start in range(0, batch.size, step):
            scores = np.empty((series, min(step, batch.size - start)))
            self.method.fill(batch.stream, scores[:size])
            if self.weights is not None:
                np.matmul(self._mix, scores[:size], out=scores[size])
            moments = moments.merge(Moments.of(scores))
            if batch.draws is not None:
                batch.draws.append(scores.T * self.units)
        return moments
