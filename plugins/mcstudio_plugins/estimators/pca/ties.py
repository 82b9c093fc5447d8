"""Allows for components whose variances may be equal in the population.

A sample spreads equal variances apart, and its resamples, which start from the spread ones, miss much of
that. So each resample is also analysed as if those variances were equal (Hall, Lee, Park and Paul, 2009).
"""

from collections.abc import Iterator, Sequence
from typing import Self, TypeAlias

import numpy as np
import scipy

from mcstudio.api import Array, Record, Stream
from mcstudio.stats.intervals import Z95
from mcstudio_plugins.estimators.pca.resampling import Groups
from mcstudio_plugins.estimators.pca.svd import Decomposition

#: Variances may be equal unless a test rejects it at this level. A lower one only widens more intervals.
LEVEL = 0.01
#: The start and the end of each run of components.
Runs: TypeAlias = Iterator[tuple[int, int]]


class Ties(Record, stored_as="pca.ties"):
    """One or two populations with equal variances that could have given the data."""

    #: A row for each, of the components' sds.
    sds: Array
    #: The variances, shares and cumulative shares of one and then of the other.
    values: Array
    #: For each of those, -1 or 1 if the true one may be lower or higher for the ties, and otherwise 0.
    sides: Array

    @classmethod
    def find(
        cls, groups: Groups, data: Decomposition, points: Array, rows: int, stream: Stream
    ) -> Self | None:
        """`points` are some of the data's `rows`, centred and scaled."""
        rank = int(np.count_nonzero(data.sds))
        squares = (data.components[:rank] @ points.T / data.sds[:rank, None]) ** 2
        spreads = _spreads(data.sds[:rank], squares, rows)
        # The data often cannot tell one long run with a few variances beside it from two runs side by side.
        both = _longest_runs(spreads, 0, rank), _halved_runs(spreads, np.log(data.sds[:rank]), 0, rank)
        if not (partitions := sorted({tuple(sorted(runs)) for runs in both} - {()})):
            return None
        reach = np.exp(Z95 * np.linalg.norm(groups.influences, axis=0) / 2)
        sds, sides = map(np.array, zip(*(_pooled(data.sds, runs, reach) for runs in partitions), strict=True))
        (found,) = groups.analysed(np.ones((1, len(groups.sums))), data, stream, sds)
        return cls(sds, found[len(data.quantities) :], sides.ravel())


def _pooled(own: Array, runs: Sequence[tuple[int, int]], reach: Array) -> tuple[Array, Array]:
    """The sds with each run's made equal, and their `sides`. `reach` is the factor each may be off by."""
    sds, in_runs, cumulative_sides = own.copy(), np.zeros(len(own), dtype=bool), np.zeros(len(own))
    for start, end in runs:
        sds[start:end] = own[start] * np.sqrt(np.mean((own[start:end] / own[start]) ** 2))
        in_runs[start:end], cumulative_sides[start : end - 1] = True, -1
    # A variance next to a run is pushed away from it, the more so the nearer it truly is.
    # So it is put as near as its own interval allows.
    for start, end in runs:
        for beside in (start - 1, end):
            if 0 <= beside < len(reach) and not in_runs[beside]:
                sds[beside] = np.clip(sds[start], own[beside] / reach[beside], own[beside] * reach[beside])
    sides = np.sign(sds - own)
    return sds, np.concatenate([sides, sides, cumulative_sides])


def _spreads(sds: Array, squares: Array, rows: int) -> Array:
    """For the run from each component to each later one, John's (1971) statistic over its critical value.

    `squares` are those of each component's standardised scores. They allow for tails that are not normal.
    """
    spreads = np.full((len(sds), len(sds)), np.inf)
    sums = np.vstack([np.zeros_like(squares[0]), squares.cumsum(axis=0)])
    products = sums @ sums.T / squares.shape[1]
    counts = np.arange(2, len(sds) + 1)
    freedom = (counts + 2) * (counts - 1) / 2
    critical = scipy.special.chdtri(freedom, LEVEL) / freedom * (1 - 1 / counts) / (rows - 1)
    for start in range(len(sds) - 1):
        variances, later = (sds[start:] / sds[start]) ** 2, len(sds) - start - 1
        count = counts[:later]
        spread = count**2 * np.cumsum(variances**2)[1:] / np.cumsum(variances)[1:] ** 2 - count
        fourth = products.diagonal()[start + 2 :] - 2 * products[start, start + 2 :] + products[start, start]
        spreads[start, start + 1 :] = spread / (fourth * critical[:later])
    return spreads


def _longest_runs(spreads: Array, start: int, end: int) -> Runs:
    """The longest run whose variances may be equal, and then those on each side."""
    firsts, lasts = np.add(np.nonzero(spreads[start:end, start:end] <= 1), start)
    if len(firsts):
        best = np.lexsort([spreads[firsts, lasts], firsts - lasts])[0]
        first, after = int(firsts[best]), int(lasts[best]) + 1
        yield first, after
        yield from _longest_runs(spreads, start, first)
        yield from _longest_runs(spreads, after, end)


def _halved_runs(spreads: Array, logs: Array, start: int, end: int) -> Runs:
    """A run whose variances cannot all be equal is cut into its two most unlike parts, and so on."""
    if end - start < 2:
        return
    if spreads[start, end - 1] <= 1:
        yield start, end
        return
    above = np.arange(1, end - start)
    between = np.cumsum(logs[start : end - 1] - logs[start:end].mean()) ** 2 / (above * above[::-1])
    cut = start + 1 + int(between.argmax())
    yield from _halved_runs(spreads, logs, start, cut)
    yield from _halved_runs(spreads, logs, cut, end)
