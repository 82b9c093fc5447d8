"""Checks that a grid covers the integrand, with points from elsewhere that it may have turned away from."""

import math
from typing import Self

import numpy as np

from mcstudio.api import Array, Tally
from mcstudio.toolkit.domains import UndefinedPoints
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Probe
from mcstudio_plugins.estimators.integral.tuning import TUNING

KEPT = 64
#: A point below this share of the typical weight cannot matter, and is not looked up in the grid.
NEGLIGIBLE = 1e-4


class CoverageCheck(Tally, stored_as="integral.coverage"):
    count: int
    undefined: UndefinedPoints
    #: The heaviest points that are not covered, one to a row, and their weights as drawn and under the grid.
    points: Array
    own_weights: Array
    grid_weights: Array

    @classmethod
    def of(cls, probe: Probe, grid: VegasGrid, heaviest: float, typical: float) -> Self:
        """`heaviest` and `typical` are sizes of the weights that `grid` has given so far."""
        most_covered = TUNING.uncovered_factor * heaviest
        with np.errstate(all="ignore"):
            sizes = np.abs(probe.weights) * np.exp2(probe.grid.exponent - grid.exponent)
            # An unadapted grid gives a point the weight that it has in the probe, or more.
            notable = np.flatnonzero(sizes > (NEGLIGIBLE * typical if grid.bent.any() else most_covered))
            # Looking points up is slow, so of very many take the heaviest and as many others.
            if len(notable) > 2 * (most := max(4 * KEPT, len(sizes) // 32)):
                notable = np.union1d(notable[np.argpartition(sizes[notable], -most)[-most:]], notable[:most])
            points = probe.points[:, notable]
            weights = np.abs(probe.weights[notable]) / probe.jacobians[notable] * grid.jacobians_at(points)
        bare = weights > most_covered
        return cls._heaviest(len(sizes), probe.undefined, points.T[bare], sizes[notable][bare], weights[bare])

    @classmethod
    def _heaviest(
        cls, count: int, undefined: UndefinedPoints, points: Array, own: Array, grid: Array
    ) -> Self:
        kept = np.argsort(-own, kind="stable")[:KEPT]
        return cls(count, undefined, points[kept], own[kept], grid[kept])

    def merge(self, later: Self) -> Self:
        both = ((each.points, each.own_weights, each.grid_weights) for each in (self, later))
        joined = map(np.concatenate, zip(*both, strict=True))
        return self._heaviest(self.count + later.count, self.undefined.merge(later.undefined), *joined)

    def missed(self, heaviest: float) -> tuple[float, Array]:
        """The integral over places unseen by a run with no weight above `heaviest`, and one of them."""
        bare = self.grid_weights > TUNING.uncovered_factor * heaviest
        return math.fsum(self.own_weights[bare] / self.count), self.points[bare][:1].ravel()
