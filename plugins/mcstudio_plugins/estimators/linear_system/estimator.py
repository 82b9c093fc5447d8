"""The estimator of a linear system's solution."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from mcstudio import api
from mcstudio.api import Answer, Batch, Estimate, Findings, History, Plot, Record, Schedule, Stop, Stream
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.linear_system.findings import answer_of, estimates_of, findings_of
from mcstudio_plugins.estimators.linear_system.fixed_point import FixedPointSystem
from mcstudio_plugins.estimators.linear_system.jackson_network import JacksonNetwork
from mcstudio_plugins.estimators.linear_system.parameters import LinearSystemParameters, entries
from mcstudio_plugins.estimators.linear_system.plots import example_plots, solution_plot
from mcstudio_plugins.estimators.linear_system.random_walks import RandomWalks
from mcstudio_plugins.estimators.linear_system.scores import SolutionScores

STEPS_A_BATCH = 4_000_000
STEPS_A_RUN = 200_000_000
MOST_TRACKED = 20
MOST_CURVES = 5


class ExamplePlots(Record, stored_as="linear-system.state"):
    plots: tuple[Plot, ...]


class LinearSystem(api.Estimator[LinearSystemParameters, ExamplePlots, Moments]):
    name = "linear-system"
    state_version = 1
    title = "Linear system"
    description = "Solves Ax = b or x = Ax + f by random walks or by a queueing network."
    example: ClassVar[Mapping[str, Any]] = {
        "matrix": [[5, -2, -1], [-1, 4, -2], [-2, -1, 6]],
        "vector": [-2, 1, 14],
    }
    Parameters = LinearSystemParameters

    def __init__(self, parameters: LinearSystemParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        matrix, size = parameters.matrix.values, len(parameters.matrix.values)
        vector = entries(parameters.vector, size, "vector")
        weights = None if parameters.weights is None else entries(parameters.weights, size, "weights")
        system = FixedPointSystem(matrix, vector, parameters.form == "standard")
        self._method = (
            JacksonNetwork(system)
            if parameters.method == "jackson"
            else RandomWalks(system, parameters.method == "ergodic")
        )
        labels = (
            parameters.matrix.column_labels or parameters.matrix.row_labels or parameters.vector.row_labels
        )
        self._scores = SolutionScores(system, self._method, weights, labels)

    def default_stop(self) -> Stop:
        return Stop(samples=10 ** min(max(int(math.log10(STEPS_A_RUN / self._method.cost)), 3), 6))

    def start(self, stream: Stream) -> ExamplePlots:
        return ExamplePlots(
            example_plots(self._method, self._scores.labels[: self._scores.system.size], stream)
        )

    def schedule(self, state: ExamplePlots) -> Schedule:
        # A power of two, so that the cost's last bits cannot change the batches.
        largest = 1 << max(int(math.log2(STEPS_A_BATCH / self._method.cost) + 0.4), 0)
        return Schedule(first=min(8, largest), largest=largest, growth=0.5)

    def draw(self, state: ExamplePlots, batch: Batch) -> Moments:
        return self._scores.draw(batch)

    def draw_columns(self) -> Sequence[str]:
        return self._scores.names

    def tracked(self, state: ExamplePlots, tally: Moments | None) -> Sequence[Estimate]:
        assert tally is not None
        count = len(self._scores.names)
        spread_out = np.linspace(0, count - 1, min(count, MOST_TRACKED)).round().astype(int)
        return estimates_of(self._scores, tally, spread_out.tolist())

    def findings(self, state: ExamplePlots, tally: Moments | None) -> Findings:
        assert tally is not None
        return findings_of(self._scores, tally, self.parameters.matrix.notes)

    def answers(self, state: ExamplePlots, tally: Moments | None, findings: Findings) -> Sequence[Answer]:
        return (answer_of(self._scores, findings),)

    def plots(
        self, state: ExamplePlots, tally: Moments | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        tracked = self.tracked(state, tally)
        followed = tracked[0 if self.parameters.weights is None else -1]
        labels = tuple(self._scores.labels[: self._scores.system.size])
        return [
            api.convergence_plot(history, tracked[:: -(-len(tracked) // MOST_CURVES)]),
            solution_plot(history, self._scores.system.reference, labels),
            *state.plots[:1],
            api.error_plot(history, followed, title=f"Error in {followed.label}"),
            *state.plots[1:],
        ]
