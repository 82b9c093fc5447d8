"""The reference answer: the equation solved from the Laplace transform of the gaps between arrivals."""

import functools

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Distribution
from mcstudio.stats.quadrature import tanh_sinh


class LaplaceTransform:
    """A*, as a sum over gaps that are measured in mean service times."""

    def __init__(self, interarrival: Distribution, service_rate: float) -> None:
        if (atoms := interarrival.atoms) is not None:
            gaps, weights = atoms
        else:
            # Light traffic depends on the shortest gaps, far out in the lower tail.
            rule = tanh_sinh(2049, reach=4)
            gaps, weights = interarrival.quantile(rule.nodes), rule.weights
        self._gaps, self._weights = gaps * service_rate, weights / weights.sum()

    @functools.cached_property
    def right_side(self) -> tuple[Array, Array]:
        """Values of sigma from 0 to 1, and A*(mu (1 - sigma)) at each."""
        grid = np.linspace(0, 1, 81)
        return grid, np.array([np.exp((sigma - 1) * self._gaps) @ self._weights for sigma in grid])

    @functools.cached_property
    def root(self) -> float:
        """The right side is convex, so Newton's method climbs from 0 to the root and never passes it."""
        sigma = 0.0
        for _ in range(100):
            terms = np.exp((sigma - 1) * self._gaps) * self._weights
            step = float((terms.sum() - sigma) / (1 - terms @ self._gaps))
            if not step > 1e-15 * sigma:
                break
            sigma += step
        return sigma
