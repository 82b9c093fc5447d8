"""The reference answer: the equation solved from the Laplace transform of the gaps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Distribution

NODES = 2049


@dataclass(frozen=True)
class Transform:
    """A quadrature rule for the gap between arrivals, measured in mean service times."""

    gaps: Array
    weights: Array

    @classmethod
    def of(cls, interarrival: Distribution, service_rate: float) -> Self:
        if (atoms := interarrival.atoms) is not None:
            gaps, weights = atoms
        else:
            # Tanh-sinh nodes: light traffic depends on the shortest gaps, far out in the lower tail.
            grid = np.linspace(-5, 3.1, NODES)
            odds = np.exp(np.pi * np.sinh(grid))
            gaps, weights = interarrival.quantile(odds / (1 + odds)), np.cosh(grid) * odds / (1 + odds) ** 2
        return cls(gaps * service_rate, weights / weights.sum())

    def right_side(self, sigma: float) -> float:
        """A*(mu (1 - sigma))."""
        return float(np.exp((sigma - 1) * self.gaps) @ self.weights)

    def root(self) -> float:
        """The right side is convex, so Newton's method climbs from 0 to the root and never passes it."""
        sigma = 0.0
        for _ in range(100):
            terms = np.exp((sigma - 1) * self.gaps) * self.weights
            step = float((terms.sum() - sigma) / (1 - terms @ self.gaps))
            if not step > 1e-15 * sigma:
                break
            sigma += step
        return sigma
