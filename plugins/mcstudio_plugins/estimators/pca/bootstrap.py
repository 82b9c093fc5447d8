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
from mcstudio_plugins.estimators.pca.ties import Ties

BINS = 512
MOST_QUANTITIES = 2000
JACKKNIFE_BLOCKS = 100
#: With a handful of rows, resamples that lose a component altogether would leave no upper end.
WIDEST_FACTOR = 1000


class Resamples(Tally, stored_as="pca.tally"):
    count: int
    #: A row for each quantity, of how far resamples lie from the data's value, in standard errors.
    #: Bins are equally wide in the arctangent of that, so none can fall outside.
    #: With ties, a row follows for each of their values.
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
    ties: Ties | None

    @classmethod
    def prepare(
        cls, groups: Groups, data: Decomposition, rows: int, ties: Ties | None, stream: Stream
    ) -> Self:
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
        return cls(groups, values, sizes * np.sqrt(squares), bca.acceleration(influences), critical, ties)

    def draw(self, data: Decomposition, batch: Batch) -> Resamples:
        count, width, influences = batch.size, len(self.values), self.groups.influences
        size, rank = influences.shape
        weights = np.empty((count, size))
        batch.stream.uniform.fill(weights.reshape(-1))
        _count_picks(weights)
        found = self.groups.analysed(weights, data, batch.stream, self.ties.sds if self.ties else None)
        values = found[:, :width]
        if batch.draws is not None:
            batch.draws.append(values[:, : len(data.sds)])
        angles = np.arctan2(values - self.values, self.errors)
        with np.errstate(all="ignore"):  # A variance is measured in its resample's own standard error.
            shifts = weights @ influences
            errors = np.sqrt(weights @ influences**2 - shifts**2 / size) / (1 + shifts)
            angles[:, :rank] = _angles(np.log(values[:, :rank] / self.values[:rank]) / errors)
            if self.ties:
                logs = np.log(found[:, len(data.quantities) :] / self.ties.values)
                logs = logs.reshape(count, len(self.ties.sds), -1)
                logs[..., :rank] /= errors[:, None]
                logs[..., rank:] /= self._log_errors[rank : logs.shape[2]]
                angles = np.hstack([angles, _angles(logs).reshape(count, -1)])
        width = angles.shape[1]
        bins = np.minimum((angles / math.pi + 0.5) * BINS, BINS - 1) + BINS * np.arange(width)
        counts = np.bincount(bins[np.isfinite(bins)].astype(np.intp), minlength=width * BINS)
        return Resamples(count, counts.reshape(width, BINS).astype(float), Sketch.of(values[:, 0]))

    @property
    def _log_errors(self) -> Array:
        """The standard errors of the values' logarithms."""
        of_variances = np.linalg.norm(self.groups.influences, axis=0)
        with np.errstate(all="ignore"):
            return np.concatenate([of_variances, (self.errors / self.values)[len(of_variances) :]])

    def intervals(self, resamples: Resamples) -> Array:
        """Rows of 95% lows and highs."""
        width, rank = len(self.values), self.groups.influences.shape[1]
        histograms, of_ties = np.split(resamples.histograms, [width])
        totals = np.maximum(histograms.sum(axis=1), 1)
        bias = scipy.special.ndtri((histograms[:, : BINS // 2].sum(axis=1) + 0.5) / (totals + 1))
        scores = np.array([-self.critical_values, self.critical_values])
        ranks = totals * scipy.special.ndtr(bca.adjusted_score(scores, bias, self.accelerations))
        ends = self.values + self.errors * _distances(histograms, ranks)
        ends[:, :rank] = self.values[:rank] * self._factors(histograms[:rank]) ** [[-1], [1]]
        if self.ties:
            sides = self.ties.sides.reshape(len(self.ties.sds), -1)
            count = sides.shape[1]
            factors = np.array([self._factors(own) for own in np.split(of_ties, len(sides))])
            # BCa takes the spreading for a bias, and so shortens the side that it need not.
            plain = self.critical_values[:count] * self.errors[:count] * (np.arange(count) >= rank)
            values = self.values[:count]
            reached = np.vstack([ends[:, :count], values * factors**sides, values - sides * plain])
            ends[:, :count] = reached.min(axis=0), reached.max(axis=0)
        return np.array([np.minimum(ends[0], self.values), np.maximum(ends[1], self.values)])

    def _factors(self, histograms: Array) -> Array:
        """From histograms of absolute logarithms, the factor that 95% of resamples are within."""
        ranks = 0.95 * (histograms.sum(axis=1) + 1)
        logs = _distances(histograms, ranks[None])[0] * self._log_errors[: len(histograms)]
        logs[histograms[:, :-1].sum(axis=1) < ranks] = np.inf
        return np.asarray(np.exp(np.fmin(logs, math.log(WIDEST_FACTOR))))


def _angles(pivots: Array) -> Array:
    return np.where(np.isnan(pivots), math.pi / 2, np.arctan(np.abs(pivots)))


def _distances(histograms: Array, ranks: Array) -> Array:
    """In standard errors, where the resamples of these ranks lie. `ranks` has a column for each histogram."""
    below = histograms.cumsum(axis=1)
    ranks = np.clip(ranks, 0.5, np.maximum(below[:, -1], 1) - 0.5)
    each, bins = np.arange(len(below)), (below >= ranks[:, :, None]).argmax(axis=2)
    places = bins + 1 - (below[each, bins] - ranks) / np.maximum(histograms[each, bins], 1)
    return np.asarray(np.tan((np.clip(places, 0.5, BINS - 0.5) / BINS - 0.5) * math.pi))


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
