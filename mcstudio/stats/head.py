"""The first few draws of a run, kept for plotting."""

from typing import Self

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.records import Tally

PLOTTED_POINTS = 2000


class Head(Tally, stored_as="head"):
    """The first `limit` rows. Draws are exchangeable, so these are a fair sample that never jumps about."""

    rows: Array
    limit: int = PLOTTED_POINTS

    @classmethod
    def of(cls, rows: Array, start: int = 0, limit: int = PLOTTED_POINTS) -> Self:
        """Keep what is needed of `rows`, given that `start` rows come before them."""
        return cls(rows[: max(limit - start, 0)].copy(), limit)

    def merge(self, later: Self) -> Self:
        room = self.limit - len(self.rows)
        if room <= 0 or len(later.rows) == 0:
            return self
        return type(self)(np.concatenate([self.rows, later.rows[:room]]), self.limit)
