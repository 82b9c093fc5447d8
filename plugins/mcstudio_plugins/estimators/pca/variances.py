"""A symmetric studentised bootstrap of each variance's logarithm. For a variance, BCa is too narrow."""

import math
from typing import Self

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio_plugins.estimators.pca.analysis import Model

BINS = 512
#: With a handful of rows, resamples that lose a component altogether would leave no upper end.
WIDEST_FACTOR = 1000


class Variances(Record, stored_as="pca.variances"):
    """Covers the leading components whose variance is not zero."""

    values: Array
    #: What each group of rows adds to the logarithm of each variance.
    influences: Array

    @classmethod
    def of(cls, groups: Array, model: Model, components: Array, values: Array, stream: Stream) -> Self:
        total = groups.sum(axis=0)
        rows, scales = total[0, 0], model.moments(total[None])[1][0]
        # Takes a group's sums over (1, columns) to sums over centred, scaled columns.
        centring = np.vstack([-total[0, 1:] / rows, np.eye(len(scales))]) * model.units / scales
        axes = components[: len(values)].T
        squares = _squares_along(groups, centring @ axes / np.sqrt(values), stream)
        if model.standardise:
            squares -= _squares_along(groups, centring, stream) @ axes**2
        else:
            squares -= groups[:, 0, :1] * (rows - 1) / rows
        return cls(values, squares / (rows - 1))

    def histograms(self, weights: Array, resampled: Array) -> Array:
        """For each variance, bins of the arctangent of its error over its resample's own standard error."""
        size = len(self.values)
        shifts = weights @ self.influences
        with np.errstate(all="ignore"):
            errors = np.sqrt(weights @ self.influences**2 - shifts**2 / len(self.influences)) / (1 + shifts)
            pivots = np.nan_to_num(np.abs(np.log(resampled[:, :size] / self.values) / errors), nan=np.inf)
        bins = np.minimum(np.arctan(pivots) / math.pi * 2 * BINS, BINS - 1) + BINS * np.arange(size)
        counts = np.bincount(bins.astype(np.intp).ravel(), minlength=size * BINS)
        return counts.reshape(size, BINS).astype(float)

    def intervals(self, histograms: Array) -> Array:
        """Rows of 95% lows and highs."""
        below = histograms.cumsum(axis=1)
        bins = (below < 0.95 * (below[:, -1:] + 1)).sum(axis=1)
        reaches = np.tan((bins + 0.5) / BINS * math.pi / 2) * np.linalg.norm(self.influences, axis=0)
        reaches = np.minimum(np.where(bins < BINS - 1, reaches, np.inf), math.log(WIDEST_FACTOR))
        return self.values * np.exp([-reaches, reaches])


def _squares_along(groups: Array, axes: Array, stream: Stream) -> Array:
    parts = []
    for part in np.array_split(groups, 1 + groups.size * len(axes) // 100_000_000):
        stream.raise_if_cancelled()
        parts.append(np.einsum("gik,ik->gk", part @ axes, axes))
    return np.vstack(parts)
