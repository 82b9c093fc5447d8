"""BCa intervals for many quantities at once, from histograms whose size is fixed."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import scipy

from mcstudio.api import Array, Record, Stream, Tally
from mcstudio_plugins.estimators.pca.variances import Variances

BINS = 512
MOST_QUANTITIES = 2000
JACKKNIFE_BLOCKS = 100

#: Turns a stack of matrices of sums into a row of quantities for each.
Analysis = Callable[[Array], Array]


class Resamples(Tally, stored_as="pca.resamples"):
    count: int
    #: One row of bins for each quantity.
    histograms: Array
    #: And one for each of `Variances`.
    pivots: Array


class Bootstrap(Record, stored_as="pca.bootstrap"):
    """Bins are equally wide in the arctangent of (value - centre) / spread, so none can fall outside."""

    groups: Array
    #: The first quantities, which have intervals of their own.
    variances: Variances
    centres: Array
    spreads: Array
    accelerations: Array
    #: Stands for 1.96: wider for few rows, and for a spread that rests on a few of them.
    reaches: Array

    @classmethod
    def prepare(
        cls, groups: Array, variances: Variances, rows: int, centres: Array, analyse: Analysis, stream: Stream
    ) -> "Bootstrap":
        """A jackknife over random blocks of groups gives each quantity's spread and skew."""
        centres = centres[:MOST_QUANTITIES]
        count = min(len(groups), JACKKNIFE_BLOCKS)
        blocks = stream.uniform.draw(len(groups)).argsort() % count
        weights = (blocks != np.arange(count)[:, None]).astype(float)
        left_out = np.vstack(list(_analysed(groups, weights, analyse, stream)))[:, : len(centres)]
        influences = np.nan_to_num(centres - left_out)
        influences -= influences.mean(axis=0)
        sizes = np.maximum(np.abs(influences).max(axis=0), np.maximum(1e-15 * np.abs(centres), 1e-305))
        influences /= sizes
        squares = np.maximum((influences**2).sum(axis=0), 1.0)
        accelerations = (influences**3).sum(axis=0) / (6 * squares**1.5)
        # Satterthwaite's degrees of freedom for the spread, from the influences' excess kurtosis.
        freedom = 2 / (np.maximum((influences**4).sum(axis=0) / squares**2 - 3 / count, 0) + 2 / (rows - 1))
        reaches = scipy.special.stdtrit(freedom, 0.975) * math.sqrt(rows / (rows - 1))
        return cls(groups, variances, centres, sizes * np.sqrt(squares), accelerations, reaches)

    def draw(self, count: int, analyse: Analysis, stream: Stream) -> tuple[Resamples, Array]:
        """A tally of `count` resamples, and their quantities."""
        size, width = len(self.groups), len(self.centres)
        picks = (stream.uniform.draw(count * size).reshape(count, size) * size).astype(np.intp)
        picks += size * np.arange(count)[:, None]
        weights = np.bincount(picks.ravel(), minlength=count * size).reshape(count, size).astype(float)
        values = np.vstack(list(_analysed(self.groups, weights, analyse, stream)))[:, :width]
        angles = np.arctan2(values - self.centres, self.spreads)
        bins = np.minimum((angles / math.pi + 0.5) * BINS, BINS - 1) + BINS * np.arange(width)
        counts = np.bincount(bins[np.isfinite(bins)].astype(np.intp), minlength=width * BINS)
        pivots = self.variances.histograms(weights, values)
        return Resamples(count, counts.reshape(width, BINS).astype(float), pivots), values

    def intervals(self, resamples: Resamples) -> Array:
        """Rows of 95% lows and highs."""
        histograms = resamples.histograms
        below = histograms.cumsum(axis=1)
        totals = np.maximum(below[:, -1], 1)
        bias = scipy.special.ndtri((below[:, BINS // 2 - 1] + 0.5) / (totals + 1))
        shifted = bias + np.array([-self.reaches, self.reaches])
        levels = scipy.special.ndtr(bias + shifted / np.maximum(1 - self.accelerations * shifted, 1e-9))
        ranks = np.clip(levels * totals, 0.5, totals - 0.5)
        each, bins = np.arange(len(totals)), (below >= ranks[:, :, None]).argmax(axis=2)
        places = bins + 1 - (below[each, bins] - ranks) / np.maximum(histograms[each, bins], 1)
        ends: Array = self.centres + self.spreads * _offsets(np.clip(places, 0.5, BINS - 0.5))
        ends[:, : len(resamples.pivots)] = self.variances.intervals(resamples.pivots)
        return np.array([np.minimum(ends[0], self.centres), np.maximum(ends[1], self.centres)])

    def density(self, resamples: Resamples, quantity: int) -> tuple[Array, Array]:
        """The edges and heights of one quantity's histogram, within four spreads."""
        edges = np.linspace(-4, 4, 41)
        below = np.concatenate([[0], resamples.histograms[quantity].cumsum()])
        counts = np.diff(np.interp((np.arctan(edges) / math.pi + 0.5) * BINS, np.arange(BINS + 1), below))
        return self.centres[quantity] + self.spreads[quantity] * edges, counts


def resamples_at_once(groups: int, width: int) -> int:
    """About 10 ms of work."""
    return max(10_000_000 // (groups * (10 + width**2 // 16) + 3 * width**3 + 300 * width**2), 1)


def _analysed(groups: Array, weights: Array, analyse: Analysis, stream: Stream) -> Iterator[Array]:
    count, width, _ = groups.shape
    step = resamples_at_once(count, width)
    for start in range(0, len(weights), step):
        stream.raise_if_cancelled()
        yield analyse((weights[start : start + step] @ groups.reshape(count, -1)).reshape(-1, width, width))


def _offsets(places: Array) -> Array:
    return np.tan((places / BINS - 0.5) * math.pi)
