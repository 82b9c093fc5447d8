"""All that is worked out from the data before the first resample."""

from typing import Self

import numpy as np

from mcstudio.api import Array, Record, Stream
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.pca.bootstrap import Bootstrap, Resamples
from mcstudio_plugins.estimators.pca.resampling import Groups
from mcstudio_plugins.estimators.pca.selection import Selection
from mcstudio_plugins.estimators.pca.svd import Decomposition, Quantities, decompose
from mcstudio_plugins.estimators.pca.ties import Ties

#: With more columns, one resample takes longer than most whole runs.
MOST_RESAMPLED_COLUMNS = 200
#: A table with more cells than this gets no table of scores.
MOST_SCORES = 100_000
PLOTTED_ROWS = 2000
FEWEST_ROWS = 50
FEWEST_RESAMPLES = 100


class PcaState(Record, stored_as="pca.state"):
    data: Decomposition
    #: All the rows of a small table, or a random few of a large one, centred and scaled.
    points: Array
    bootstrap: Bootstrap | None = None
    #: With fewer rows than this, the bootstrap intervals may be too narrow.
    rows_needed: int = 0
    #: The resamples of the first round, once it is over.
    first_round: Resamples | None = None

    @classmethod
    def of(cls, selection: Selection, dimension: int, stream: Stream) -> Self:
        table, centres, scales = selection.centred(stream)
        data, points = decompose(table, centres, scales, dimension, stream), table.T
        if table.size > MOST_SCORES and len(points) > PLOTTED_ROWS:
            points = points[(stream.uniform.draw(PLOTTED_ROWS) * len(points)).astype(np.intp)]
        if len(table) > MOST_RESAMPLED_COLUMNS:
            return cls(data, points)
        groups = Groups.of(table, data, selection.standardise, stream)
        # A sample that has missed a long tail looks precise, but its skew still gives the tail away.
        shape = Moments.of(data.components[data.sds > 0] @ points.T)
        tails = np.nan_to_num([60 * shape.skewness**2, 20 * (shape.kurtosis - 3)])
        needed = max(FEWEST_ROWS, 5 * len(table), int(tails.max()))
        ties = Ties.find(groups, data, points, selection.row_count, stream)
        return cls(data, points, Bootstrap.prepare(groups, data, selection.row_count, ties, stream), needed)

    def all_resamples(self, tally: Resamples | None) -> Resamples | None:
        return self.first_round.merge(tally) if self.first_round and tally else self.first_round or tally

    def with_intervals(self, resamples: Resamples | None) -> Quantities:
        """Each has rows of values, lows and highs, with NaN where there is no interval."""
        joined = np.full((3, len(self.data.quantities)), np.nan)
        joined[0] = self.data.quantities
        found = Quantities.split(joined, size := len(self.data.sds))
        if self.bootstrap and resamples and resamples.count >= FEWEST_RESAMPLES:
            ends = self.bootstrap.intervals(resamples)
            joined[1:, : ends.shape[1]] = ends
            for lost in np.flatnonzero(self.data.sds == 0):
                found.variances[1:, lost] = 0, self.data.estimates[lost].high
            most_variance = size if self.bootstrap.groups.standardise else np.inf
            for part, most in ((found.variances, most_variance), (found.shares, 1), (found.cumulative, 1)):
                np.clip(part[1:], 0, most, out=part[1:])
        return found
