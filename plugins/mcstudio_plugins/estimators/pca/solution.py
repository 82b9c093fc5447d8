"""The data's own components, found once by the sequential eigenvalue method."""

import numpy as np

from mcstudio.api import Array, Estimate, Record, Stream
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.eigen.frames import EPSILON
from mcstudio_plugins.estimators.eigen.sequential import Sequential
from mcstudio_plugins.estimators.pca.analysis import Flat, Model, group_sums, quantities, reanalyse
from mcstudio_plugins.estimators.pca.bootstrap import Bootstrap
from mcstudio_plugins.estimators.pca.selection import Selection
from mcstudio_plugins.estimators.pca.variances import Variances

DIRECTIONS = 1000
#: With more columns, one resample takes longer than most whole runs.
MOST_RESAMPLED_COLUMNS = 200
#: A table with more cells than this gets no table of scores.
MOST_SCORES = 100_000
PLOTTED_ROWS = 2000
FEWEST_ROWS = 50


class Solution(Record, stored_as="pca.solution"):
    estimates: tuple[Estimate, ...]
    #: The eigenvalue method's warnings.
    warnings: tuple[str, ...]
    #: One to a row, the largest variance first.
    components: Array
    centres: Array
    scales: Array
    model: Model
    flat: Flat
    quantities: Array
    #: All the rows of a small table, or a random few of a large one, less `centres` and over `scales`.
    points: Array
    bootstrap: Bootstrap | None = None
    #: With fewer rows than this, the bootstrap intervals may be too narrow.
    rows_needed: int = 0
    #: Set when there is nothing to resample, to end the run.
    finished: bool = False

    def reanalyse(self, sums: Array) -> Array:
        return reanalyse(sums, self.model, self.flat, self.components, self.estimates[0].value)


def solve(selection: Selection, standardise: bool, dimension: int, stream: Stream) -> Solution:
    table, origins = selection.centred(stream.raise_if_cancelled)
    groups, additions = group_sums(table, stream)
    model = Model(origins, selection.units, standardise)
    centres, scales, (matrix,) = model.moments(groups.sum(axis=0)[None])
    method = Sequential((matrix + matrix.T) / 2, DIRECTIONS, unfold=False)
    state = method.solve(stream)
    # The bound also answers for rounding in the sums behind the matrix.
    rounding = (additions + 16) * EPSILON * float(method.matrix.values.trace())
    frame = state.frame.replace(values=np.maximum(state.frame.values, 0), bound=state.frame.bound + rounding)
    estimates = method.matrix.estimates(frame, descending=True)
    components = frame.vectors[::-1].copy()
    flat = Flat.spanned_by(components[:dimension])
    values = np.array([[estimate.value for estimate in estimates]])
    if table[:, 1:].size > MOST_SCORES and len(table) > PLOTTED_ROWS:
        table = table[(stream.uniform.draw(PLOTTED_ROWS) * len(table)).astype(np.intp)]
    solution = Solution(
        estimates,
        method.remarks(state, None)[0],
        components,
        centres[0],
        scales[0],
        model,
        flat,
        quantities(values, flat.coefficients(components[None], centres, scales))[0],
        table[:, 1:] * (selection.units / scales[0]) + (origins - centres[0]) / scales[0],
    )
    if len(components) > MOST_RESAMPLED_COLUMNS:
        return solution
    nonzero = values[0][values[0] > 10 * frame.bound * method.matrix.unit]
    variances = Variances.of(groups, model, components, nonzero, stream)
    bootstrap = Bootstrap.prepare(
        groups, variances, selection.row_count, solution.quantities, solution.reanalyse, stream
    )
    scores = components[: max(len(nonzero), 1)] @ solution.points.T
    return solution.replace(bootstrap=bootstrap, rows_needed=_rows_needed(scores, len(components)))


def _rows_needed(scores: Array, columns: int) -> int:
    """A sample that has missed a long tail looks precise, but its skew still gives the tail away."""
    shape = Moments.of(scores)
    tails = np.nan_to_num([60 * shape.skewness**2, 20 * (shape.kurtosis - 3)])
    return max(FEWEST_ROWS, 5 * columns, int(tails.max()))
