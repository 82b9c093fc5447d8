"""Bootstrap intervals for many quantities at once, from histograms whose size is fixed.

They are BCa intervals, except for the variances, where BCa is too narrow. Those come from a symmetric
studentised bootstrap (Hall, 1988) of their logarithms.
"""

import math
from typing import Self

import numpy as np
import scipy

from mcstudio.api import Array, Batch, Record, Stream, Tally, kernel
from mcstudio.stats import bca
from mcstudio.stats.quantiles import Sketch
from mcstudio_plugins.estimators.pca.resampling import Groups
from mcstudio_plugins.estimators.pca.svd import Decomposition

BINS = 512
MOST_QUANTITIES = 2000
JACKKNIFE_BLOCKS = 100
#: With a handful of rows, resamples that lose a component altogether would leave no upper end.
WIDEST_FACTOR = 1000


class Resamples(Tally, stored_as="pca.tally"):
    count: int
    #: A row for each quantity, of how far resamples lie from the data's value, in standard errors.
    #: Bins are equally wide in the arctangent of that, so none can fall outside.
    histograms: Array
    #: For its picture.
    first_variance: Sketch


class Bootstrap(Record, stored_as="pca.intervals"):
    groups: Groups
    #: The data's own values of the quantities that get an interval, and their standard errors.
    values: Array
    errors: Array
    accelerations: Array
    #: Stand for 1.96: wider for few rows, and for an error that rests on a few of them.
    critical_values: Array

    @classmethod
    def prepare(cls, groups: Groups, data: Decomposition, rows: int, stream: Stream) -> Self:
        """A jackknife over random blocks of groups gives each quantity's standard error and skew."""
        values = data.quantities[:MOST_QUANTITIES]
        count = min(len(groups.sums), JACKKNIFE_BLOCKS)
        blocks = stream.uniform.draw(len(groups.sums)).argsort() % count
        weights = (blocks != np.arange(count)[:, None]).astype(float)
        influences = np.nan_to_num(values - groups.analysed(weights, data, stream)[:, : len(values)])
        influences -= influences.mean(axis=0)
        sizes = np.maximum(np.abs(influences).max(axis=0), np.maximum(1e-15 * np.abs(values), 1e-305))
        influences /= sizes
        squares = np.maximum((influences**2).sum(axis=0), 1.0)
        # Satterthwaite's degrees of freedom for the error, from the influences' excess kurtosis.
        freedom = 2 / (np.maximum((influences**4).sum(axis=0) / squares**2 - 3 / count, 0) + 2 / (rows - 1))
        critical = scipy.special.stdtrit(freedom, 0.975) * math.sqrt(rows / (rows - 1))
        return cls(groups, values, sizes * np.sqrt(squares), bca.acceleration(influences), critical)

    def draw(self, data: Decomposition, batch: Batch) -> Resamples:
        count, width, influences = batch.size, len(self.values), self.groups.influences
        size, rank = influences.shape
        weights = np.empty((count, size))
        batch.stream.uniform.fill(weights.reshape(-1))
        _count_picks(weights)
        values = self.groups.analysed(weights, data, batch.stream)[:, :width]
        if batch.draws is not None:
            batch.draws.append(values[:, : len(data.sds)])
        angles = np.arctan2(values - self.values, self.errors)
        with np.errstate(all="ignore"):  # A variance is measured in its resample's own standard error.
            shifts = weights @ influences
            errors = np.sqrt(weights @ influences**2 - shifts**2 / size) / (1 + shifts)
            pivots = np.abs(np.log(values[:, :rank] / self.values[:rank]) / errors)
        angles[:, :rank] = np.where(np.isnan(pivots), math.pi / 2, np.arctan(pivots))
        bins = np.minimum((angles / math.pi + 0.5) * BINS, BINS - 1) + BINS * np.arange(width)
        counts = np.bincount(bins[np.isfinite(bins)].astype(np.intp), minlength=width * BINS)
        return Resamples(count, counts.reshape(width, BINS).astype(float), Sketch.of(values[:, 0]))

    def intervals(self, resamples: Resamples) -> Array:
        """Rows of 95% lows and highs."""
        histograms, rank = resamples.histograms, self.groups.influences.shape[1]
        below = histograms.cumsum(axis=1)
        totals = np.maximum(below[:, -1], 1)
        bias = scipy.special.ndtri((below[:, BINS // 2 - 1] + 0.5) / (totals + 1))
        scores = np.array([-self.critical_values, self.critical_values])
        ranks = totals * scipy.special.ndtr(bca.adjusted_score(scores, bias, self.accelerations))
        ranks[:, :rank] = 0.95 * (totals[:rank] + 1)
        ranks = np.clip(ranks, 0.5, totals - 0.5)
        each, bins = np.arange(len(totals)), (below >= ranks[:, :, None]).argmax(axis=2)
        places = bins + 1 - (below[each, bins] - ranks) / np.maximum(histograms[each, bins], 1)
        distances = np.tan((np.clip(places, 0.5, BINS - 0.5) / BINS - 0.5) * math.pi)
        ends = self.values + self.errors * distances
        logs = distances[0, :rank] * np.linalg.norm(self.groups.influences, axis=0)
        logs = np.minimum(np.where(bins[0, :rank] < BINS - 1, logs, np.inf), math.log(WIDEST_FACTOR))
        ends[:, :rank] = self.values[:rank] * np.exp([-logs, logs])
        return np.array([np.minimum(ends[0], self.values), np.maximum(ends[1], self.values)])


@kernel
def _count_picks(uniforms: Array) -> None:
    """Each uniform number picks a group. Overwrite each row with the times that it picks each group."""
    size = uniforms.shape[1]
    for row in range(len(uniforms)):
        times = np.zeros(size, np.int32)
        for i in range(size):
            times[min(np.uint32(np.int32(uniforms[row, i] * size)), np.uint32(size - 1))] += 1
        for i in range(size):
            uniforms[row, i] = times[i]
