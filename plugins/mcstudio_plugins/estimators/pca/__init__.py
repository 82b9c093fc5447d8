"""Principal components and orthogonal regression, with the bootstrap for the data's uncertainty."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from mcstudio.api import (
    Batch,
    Columns,
    Data,
    Estimate,
    Estimator,
    Findings,
    History,
    InputError,
    Parameters,
    Plot,
    Schedule,
    Stop,
    Stream,
    hookimpl,
    parameter,
)
from mcstudio_plugins.estimators.eigen.paper import check_directions
from mcstudio_plugins.estimators.pca import results
from mcstudio_plugins.estimators.pca.bootstrap import Resamples, resamples_at_once
from mcstudio_plugins.estimators.pca.selection import Selection
from mcstudio_plugins.estimators.pca.solution import DIRECTIONS, MOST_RESAMPLED_COLUMNS, Solution, solve

NO_RESAMPLES = Resamples(0, np.empty(0), np.empty(0))


def _two_gauges() -> dict[str, list[float]]:
    """Made-up readings of 60 lengths by two gauges. Sines of squares stand in for their noise."""
    steps = np.arange(60.0)
    lengths = 50 + 12 * np.sin(steps**2) + 8 * np.sin(2 * steps**2 + 1)
    first, second = lengths + 4 * np.sin(3 * steps**2), 3 + 1.1 * lengths + 4 * np.sin(5 * steps**2 + 2)
    return {"gauge_a": first.round(1).tolist(), "gauge_b": second.round(1).tolist()}


class PcaParameters(Parameters):
    data: Data = parameter(label="Data", help="A table with one observation to a row.")
    columns: Columns = parameter(
        [], label="Columns", help="The columns to use. With none, all that hold numbers."
    )
    standardise: bool = parameter(
        False,
        label="Standardise",
        help="Divide each column by its standard deviation. Use it when the columns have different units.",
    )
    dimension: int | None = parameter(
        None,
        label="Fit dimension",
        help="1 fits a line and 2 a plane. Left empty, it is one fewer than the columns: a single equation.",
        ge=1,
    )


class Pca(Estimator[PcaParameters, Solution, Resamples]):
    name = "pca"
    state_version = 1
    title = "Principal components"
    description = "Components of a data table and its best-fitting line or plane, with bootstrap intervals."
    sample_noun = "resamples"
    example: ClassVar[Mapping[str, Any]] = {"data": _two_gauges()}
    Parameters = PcaParameters

    def __init__(self, parameters: PcaParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._selection = Selection(parameters.data, parameters.columns, parameters.standardise)
        self._size = size = len(self._selection.names)
        self._dimension = parameters.dimension or size - 1
        if self._dimension > size:
            raise InputError(f"Must be at most the number of columns, {size}.", "dimension")
        check_directions(DIRECTIONS, size, samplers)

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("uniform", "normal", "sphere")

    def default_stop(self) -> Stop:
        return Stop(samples=5000 if self._size <= 20 else 1000)

    def start(self, stream: Stream) -> Solution:
        return solve(self._selection, self.parameters.standardise, self._dimension, stream)

    def schedule(self, state: Solution) -> Schedule | None:
        if state.bootstrap is None:
            return None if state.finished else Schedule(first=1, largest=1, total=1)
        largest = resamples_at_once(len(state.bootstrap.groups), self._size + 1)
        return Schedule(first=min(8, largest), largest=largest)

    def draw(self, state: Solution, batch: Batch) -> Resamples:
        if state.bootstrap is None:
            return NO_RESAMPLES
        resamples, values = state.bootstrap.draw(batch.size, state.reanalyse, batch.stream)
        if batch.draws is not None:
            batch.draws.append(values[:, : self._size])
        return resamples

    def adapt(self, state: Solution, tally: Resamples, stream: Stream) -> Solution:
        return state.replace(finished=True)

    def draw_columns(self) -> Sequence[str]:
        resampled = self._size if self._size <= MOST_RESAMPLED_COLUMNS else 0
        return [f"lambda_{number + 1}" for number in range(resampled)]

    def tracked(self, state: Solution, tally: Resamples | None) -> Sequence[Estimate]:
        return state.estimates

    def findings(self, state: Solution, tally: Resamples | None) -> Findings:
        selection, resamples = self._selection, tally or NO_RESAMPLES
        table = results.with_intervals(state, resamples)
        components, *others = results.fixed_tables(state, selection)
        matrix = "correlation" if self.parameters.standardise else "covariance"
        notes = [
            results.describe_fit(state, selection.names),
            f"The estimates are eigenvalues of the {matrix} matrix of {selection.row_count:,} rows. "
            "Their bounds are the simulation's own error; the data's uncertainty is in the tables.",
            *selection.notes,
        ]
        if state.bootstrap and resamples.count < results.FEWEST_RESAMPLES:
            notes.append(f"Bootstrap intervals need at least {results.FEWEST_RESAMPLES} resamples.")
        return Findings(
            state.estimates,
            (components, *results.interval_tables(state, table, selection.names), *others),
            tuple(results.doubts(state, table, selection.row_count)),
            tuple(notes),
        )

    def plots(
        self, state: Solution, tally: Resamples | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        resamples = tally or NO_RESAMPLES
        table = results.with_intervals(state, resamples)
        return results.plots(state, resamples, table, self._selection.names)


@hookimpl
def mcstudio_estimators() -> list[type[Pca]]:
    return [Pca]
