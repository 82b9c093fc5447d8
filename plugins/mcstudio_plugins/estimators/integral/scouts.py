"""A check on a bent grid: points spread over the whole, looking for what the grid has turned away from."""

import math
from typing import Self

import numpy as np

from mcstudio.api import Array, Tally
from mcstudio_plugins.estimators.integral.grid import Grid
from mcstudio_plugins.estimators.integral.integrand import Probe, Undefined

KEPT = 64
#: A point is a stray if the grid would give it a weight this many times any that the run has met.
STRAY_FACTOR = 8
#: A scout below this share of the mean weight cannot matter, and is not looked up in the grid.
NEGLIGIBLE = 1e-4


class Scouts(Tally, stored_as="integral.scouts"):
    """`strays` has a row for each: its weight as a scout, its weight under the grid, and its point."""

    count: int
    strays: Array
    undefined: Undefined

    @classmethod
    def of(cls, probe: Probe, whole: Grid, grid: Grid, heaviest: float, typical: float) -> Self:
        """`probe` came from `whole`. `heaviest` and `typical` are sizes of weights under `grid`."""
        with np.errstate(all="ignore"):
            sizes = np.abs(probe.weights) * np.exp2(whole.exponent - grid.exponent)
            # Where neither grid is bent, a scout's weight is its weight under the grid.
            least = NEGLIGIBLE * typical if grid.bent.any() else STRAY_FACTOR * heaviest
            notable = np.flatnonzero(sizes > least)
            most = max(4 * KEPT, len(sizes) // 32)
            if len(notable) > 2 * most:
                notable = np.union1d(notable[np.argpartition(sizes[notable], -most)[-most:]], notable[:most])
            points = probe.points[:, notable]
            weights = np.abs(probe.weights[notable]) / probe.jacobians[notable] * grid.jacobians_at(points)
        stray = weights > STRAY_FACTOR * heaviest
        rows = np.column_stack([sizes[notable][stray], weights[stray], points[:, stray].T])
        return cls(len(sizes), _largest(rows), probe.undefined)

    def merge(self, later: Self) -> Self:
        strays = _largest(np.concatenate([self.strays, later.strays]))
        return type(self)(self.count + later.count, strays, self.undefined.merge(later.undefined))

    def missed(self, heaviest: float) -> tuple[float, Array]:
        """The integral over places unseen by a run with no weight above `heaviest`, and one of them."""
        strays = self.strays[self.strays[:, 1] > STRAY_FACTOR * heaviest]
        return math.fsum(strays[:, 0] / self.count), strays[:1, 2:].ravel()


def _largest(rows: Array) -> Array:
    return rows[np.argsort(-rows[:, 0], kind="stable")[:KEPT]]
