"""Allows for components whose variances may be equal in the population.

A sample spreads equal variances apart, and its resamples, which start from the spread ones, miss much of
that. So each resample is also analysed as if those variances were equal (Hall, Lee, Park and Paul, 2009).
"""

from collections.abc import Iterator
from typing import Self

import numpy as np
import scipy

from mcstudio.api import Array, Record, Stream
from mcstudio_plugins.estimators.pca.resampling import Groups
from mcstudio_plugins.estimators.pca.svd import Decomposition

#: Variances may be equal unless a test rejects it at this level. A lower one only widens more intervals.
LEVEL = 0.01


class Ties(Record, stored_as="pca.ties"):
    #: The components' sds, with those that may be equal made so.
    sds: Array
    #: The variances, shares and cumulative shares that these give.
    values: Array
    #: For each of those, -1 or 1 if the ties lower or raise it, and otherwise 0.
    sides: Array

    @classmethod
    def find(
        cls, groups: Groups, data: Decomposition, points: Array, rows: int, stream: Stream
    ) -> Self | None:
        """`points` are some of the data's `rows`, centred and scaled."""
        rank, size = int(np.count_nonzero(data.sds)), len(data.sds)
        squares = (data.components[:rank] @ points.T / data.sds[:rank, None]) ** 2
        sds, moved = data.sds.copy(), np.zeros((3, size))
        for start, end in _tied_runs(data.sds, squares, rows, 0, rank):
            sds[start:end] = sds[start] * np.sqrt(np.mean((sds[start:end] / sds[start]) ** 2))
            moved[:2, start:end] = moved[2, start : end - 1] = 1
        if not moved.any():
            return None
        values = groups.analysed(np.ones((1, len(groups.sums))), data, stream, sds)[0, -3 * size :]
        return cls(sds, values, moved.ravel() * np.sign(values - data.quantities[: 3 * size]))


def _tied_runs(sds: Array, squares: Array, rows: int, start: int, end: int) -> Iterator[tuple[int, int]]:
    """A run that fails John's (1971) test of equal variances is cut into its two most unlike parts.

    `squares` are those of each component's standardised scores. They allow for tails that are not normal.
    """
    if (count := end - start) < 2:
        return
    variances = (sds[start:end] / sds[start]) ** 2
    spread = np.sum((variances / variances.mean() - 1) ** 2)
    expected = (1 - 1 / count) * np.mean(squares[start:end].sum(axis=0) ** 2) / (rows - 1)
    freedom = (count + 2) * (count - 1) / 2
    if spread <= expected * scipy.special.chdtri(freedom, LEVEL) / freedom:
        yield start, end
        return
    logs, above = np.log(sds[start:end]), np.arange(1, count)
    between = np.cumsum(logs - logs.mean())[:-1] ** 2 / (above * (count - above))
    cut = start + 1 + int(between.argmax())
    yield from _tied_runs(sds, squares, rows, start, cut)
    yield from _tied_runs(sds, squares, rows, cut, end)
