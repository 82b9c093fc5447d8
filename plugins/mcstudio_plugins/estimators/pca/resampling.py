"""Analyses the data again under other weights on its rows, at a cost that does not grow with their number."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio_plugins.estimators.pca.svd import (
    Decomposition,
    joined_quantities,
    principal_axes,
    principal_sds,
)

MOST_GROUPS = 2000
#: The most numbers that all the groups' sums together may hold, and that one step works on.
MOST_SUMS, BLOCK_NUMBERS = 1 << 24, 1 << 17
#: Far above the rounding error of a sum, as a fraction of it. It lets a singular resample be factorised.
RIDGE = 1e-12


class Groups(Record, stored_as="pca.groups"):
    """A small table has a row to a group. A large one is dealt at random, so groups are independent too.

    Rows are held as their scores over the components' sds. Those are uncorrelated and of one size, so
    sums of their products lose no digits, however the columns differ in size or depend on each other.
    """

    standardise: bool
    #: Scores are summed about this point. A median keeps the digits of resamples that miss an outlier.
    origin: Array
    #: Each group's sums of products, of a 1 and then the scores on the components whose sd is not zero.
    sums: Array
    #: What each group adds to the logarithm of each such component's variance.
    influences: Array

    @classmethod
    def of(cls, table: Array, data: Decomposition, standardise: bool, stream: Stream) -> Self:
        """`table` has a row for each column of the data, centred and scaled."""
        axes, sds, rows = data.components[data.sds > 0], data.sds[data.sds > 0], table.shape[1]
        count = min(rows, MOST_GROUPS, MOST_SUMS // (len(sds) + 1) ** 2)
        # A place beyond the last row is an empty one.
        places = stream.generator.permutation(count * -(-rows // count)) if count < rows else np.arange(rows)
        places = places.reshape(count, -1)
        whitening = axes / sds[:, None]
        origin = np.median(whitening @ table[:, :: rows // count], axis=1)
        sums, influences = np.empty((count, len(sds) + 1, len(sds) + 1)), np.empty((count, len(sds)))
        for part in _slices(count, BLOCK_NUMBERS // (places.shape[1] * len(table)), stream):
            filled = (places[part] < rows)[:, None]
            values = table.take(places[part], axis=1, mode="clip").swapaxes(0, 1) * filled
            scores = whitening @ values
            # A row also adds to the divisor, which is the columns' own variances if they are standardised.
            if standardise:
                divisor = np.vecdot(values, values) @ axes.T**2
            else:
                divisor = filled.sum(axis=2) * (1 - 1 / rows)
            influences[part] = (np.vecdot(scores, scores) - divisor) / (rows - 1)
            terms = np.concatenate([filled, scores - origin[:, None] * filled], axis=1)
            np.matmul(terms, terms.mT, out=sums[part])
        return cls(standardise, origin, sums, influences)

    @property
    def at_once(self) -> int:
        """The analyses in about 10 ms."""
        count, width, _ = self.sums.shape
        return max(10_000_000 // (count * (10 + width**2 // 16) + 200 * width**2), 1)

    def analysed(
        self, weights: Array, data: Decomposition, stream: Stream, tied_sds: Array | None = None
    ) -> Array:
        """A row of quantities for each row of `weights`, which says how often each group is taken.

        For each row of `tied_sds`, it goes on with the variances and shares of data that had those.
        """
        parts = _slices(len(weights), self.at_once, stream)
        stacks = (np.tensordot(weights[part], self.sums, 1) for part in parts)
        return np.vstack([self._quantities(sums, data, tied_sds) for sums in stacks])

    def _quantities(self, sums: Array, data: Decomposition, tied_sds: Array | None) -> Array:
        counts, products, rank = sums[:, :1, :1], sums[:, 1:, 1:], sums.shape[1] - 1
        means = sums[:, :1, 1:] / counts
        ridge = RIDGE * np.maximum(products, 1e-100) * np.eye(rank)  # All scores may be exactly zero.
        covariances = (products - counts * means * means.mT + ridge) / np.maximum(counts - 1, 1)
        loadings = data.sds[:rank, None] * data.components[:rank]  # From scores back to the columns.
        root = np.linalg.cholesky(covariances, upper=True)
        factors, divisors = self._scaled(root @ loadings)
        sds, components = principal_axes(factors)
        centres = data.centres + (self.origin + means[:, 0]) @ loadings * data.scales
        coefficients = data.equations.coefficients(components, centres, divisors * data.scales)
        found = [joined_quantities(sds, coefficients)]
        for tied in () if tied_sds is None else tied_sds:
            factors, _ = self._scaled(root @ (tied[:rank, None] * data.components[:rank]))
            found.append(joined_quantities(principal_sds(factors), np.empty((len(sums), 0))))
        return np.hstack(found)

    def _scaled(self, factors: Array) -> tuple[Array, Array]:
        """Standardised if the data are, and what each column was divided by."""
        divisors = np.linalg.norm(factors, axis=1) if self.standardise else np.ones_like(factors[:, 0])
        return factors / divisors[:, None], divisors


def _slices(count: int, step: int, stream: Stream) -> Iterator[slice]:
    step = max(step, 1)
    for start in range(0, count, step):
        stream.raise_if_cancelled()
        yield slice(start, start + step)
