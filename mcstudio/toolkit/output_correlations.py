"""The correlations between outputs."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Table, kernel
from mcstudio.toolkit.output_summary import OutputSummary
from mcstudio.toolkit.outputs import scaled
from mcstudio.toolkit.trial_share import RUN, Bulk, share_of, spacing

#: The work grows with the square of the outputs, so beyond this many it is done on a share of the trials.
FEW_OUTPUTS = 8


class ProductRecorder:
    """Sums the products of 1 and the outputs' scaled deviations, in one batch."""

    def __init__(self, start: int, bulk: Bulk) -> None:
        count = len(bulk.centre)
        self._bulk, self._done = bulk, start
        self._one_in = spacing(start, count // 2) if count > FEW_OUTPUTS else 1
        self.sums = np.zeros((count + 1, count + 1)) if count > 1 else None

    def add(self, results: Array) -> None:
        if self.sums is None:
            return
        roots, size = np.empty(0), results.shape[1]
        if self._one_in > 1:
            picked, weights = share_of(results, self._bulk, self._done, self._one_in)
            results, roots = results.take(picked, axis=1), np.sqrt(weights)
        _add_products(results, roots, self._bulk.centre, self._bulk.per_unit, self.sums)
        self._done += size


@kernel(fastmath={"reassoc", "contract"})
def _add_products(results: Array, roots: Array, centre: Array, per_unit: Array, sums: Array) -> None:
    """To the lower triangle. `roots` are those of the trials' weights, or else empty."""
    tile = np.ones((len(sums), RUN))
    for start in range(0, results.shape[1], RUN):
        size = min(RUN, results.shape[1] - start)
        total = 0.0 if len(roots) else size
        for i in range(size if len(roots) else 0):
            tile[0, i] = roots[start + i]
            total += tile[0, i] * tile[0, i]
        sums[0, 0] += total
        for row in range(1, len(sums)):
            values = np.ascontiguousarray(results[row - 1, start : start + size])
            own, root, middle, factor, total = tile[row], tile[0], centre[row - 1], per_unit[row - 1], 0.0
            for i in range(size):
                own[i] = scaled(values[i], middle, factor) * root[i]
                total += own[i] * root[i]
            sums[row, 0] += total
            for column in range(1, row + 1):
                other, total = tile[column], 0.0
                for i in range(size):
                    total += own[i] * other[i]
                sums[row, column] += total


@np.errstate(all="ignore")
def correlations_table(summaries: Sequence[OutputSummary], sums: Array | None) -> list[Table]:
    """Of the outputs that vary, if there are several."""
    varying = [each for each in summaries if each.output.drivers]
    if sums is None or len(varying) < 2:
        return []
    rows, names = [1 + each.output.row for each in varying], tuple(each.name for each in varying)
    moments = (sums + np.tril(sums, -1).T) / sums[0, 0]
    covariances = moments[np.ix_(rows, rows)] - np.outer(moments[rows, 0], moments[rows, 0])
    lacking = [bool(each.is_constant or each.undefined or each.infinite) for each in varying]
    sds = np.where(lacking, np.nan, np.sqrt(covariances.diagonal()))
    matrix = (covariances / np.outer(sds, sds)).clip(-1, 1)
    np.fill_diagonal(matrix, sds / sds)
    source = "all trials" if len(summaries) <= FEW_OUTPUTS else "trials spread over the whole run"
    caption = f"Pearson correlations, from {source}."
    caption += " An output that has not varied, is ever undefined or has no variance has none." * any(lacking)
    return [Table("output_correlations", names, matrix, names, caption, label="Correlations")]
