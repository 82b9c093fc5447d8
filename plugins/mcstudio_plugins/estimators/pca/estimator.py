"""The pca estimator: decomposes the data once, and then resamples it."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from mcstudio.api import (
    Answer,
    Batch,
    Estimate,
    Estimator,
    Findings,
    History,
    InputError,
    Plot,
    Schedule,
    Stop,
    Stream,
)
from mcstudio.stats.quantiles import Sketch
from mcstudio_plugins.estimators.pca import findings, plots
from mcstudio_plugins.estimators.pca.bootstrap import Resamples
from mcstudio_plugins.estimators.pca.findings import answer_of
from mcstudio_plugins.estimators.pca.parameters import PcaParameters, two_gauges
from mcstudio_plugins.estimators.pca.selection import Selection
from mcstudio_plugins.estimators.pca.state import MOST_RESAMPLED_COLUMNS, PcaState


class Pca(Estimator[PcaParameters, PcaState, Resamples]):
    """Resamples do not narrow the estimates, so a tolerance cannot say how many to draw.

    A first round draws the usual number, and a run that has only a tolerance ends with it.
    """

    name = "pca"
    state_version = 2
    title = "Principal components"
    description = "Components of a data table and its best-fitting line or plane, with bootstrap intervals."
    sample_noun = "resamples"
    example: ClassVar[Mapping[str, Any]] = {"data": two_gauges()}
    Parameters = PcaParameters

    def __init__(self, parameters: PcaParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._selection = Selection(parameters.data, parameters.columns, parameters.standardise)
        self._size = size = len(self._selection.names)
        self._dimension = parameters.dimension or size - 1
        if self._dimension > size:
            raise InputError(f"Must be at most the number of columns, {size}.", "dimension")
        self._usual_resamples = 5000 if size <= 20 else 1000

    def default_stop(self) -> Stop:
        return Stop(samples=self._usual_resamples)

    def fewest_for_tolerance(self) -> int:
        return self._usual_resamples

    def is_settled(self, state: PcaState) -> bool:
        return state.first_round is not None

    def start(self, stream: Stream) -> PcaState:
        return PcaState.of(self._selection, self._dimension, stream)

    def schedule(self, state: PcaState) -> Schedule | None:
        if state.bootstrap is None:
            return None if state.first_round else Schedule(first=1, largest=1, total=1)
        largest = state.bootstrap.groups.at_once
        if state.first_round:
            return Schedule(largest, largest)
        return Schedule(min(8, largest), largest, growth=1.0, total=self._usual_resamples)

    def draw(self, state: PcaState, batch: Batch) -> Resamples:
        if state.bootstrap is None:
            return Resamples(0, np.empty(0), Sketch.of([]))
        return state.bootstrap.draw(state.data, batch)

    def adapt(self, state: PcaState, tally: Resamples, stream: Stream) -> PcaState:
        return state.replace(first_round=tally)

    def draw_columns(self) -> Sequence[str]:
        resampled = self._size if self._size <= MOST_RESAMPLED_COLUMNS else 0
        return [f"lambda_{number + 1}" for number in range(resampled)]

    def tracked(self, state: PcaState, tally: Resamples | None) -> Sequence[Estimate]:
        return state.data.estimates

    def findings(self, state: PcaState, tally: Resamples | None) -> Findings:
        return findings.findings(self._selection, state, state.all_resamples(tally))

    def answers(self, state: PcaState, tally: Resamples | None, findings: Findings) -> Sequence[Answer]:
        return (answer_of(self._selection, state, findings),)

    def plots(
        self, state: PcaState, tally: Resamples | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        return list(plots.plots(state, state.all_resamples(tally), self._selection.names))
