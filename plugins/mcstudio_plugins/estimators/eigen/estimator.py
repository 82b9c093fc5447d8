"""The estimator of eigenvalues and eigenvectors. Each step goes to the chosen method."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from mcstudio.api import Batch, Estimator, Findings, History, InputError, Plot, Schedule, Stop, Stream
from mcstudio.toolkit.linear_algebra import vectors_plot
from mcstudio_plugins.estimators.eigen import plots
from mcstudio_plugins.estimators.eigen.findings import findings_of
from mcstudio_plugins.estimators.eigen.paper_pass import NormalVectors, PassState, check_directions
from mcstudio_plugins.estimators.eigen.parameters import EigenParameters
from mcstudio_plugins.estimators.eigen.published import PublishedMethod
from mcstudio_plugins.estimators.eigen.sequential import Refinement, SequentialMethod

#: Leaves room below the largest float for a shift, a bound and their sums.
MAX_NORM = 1e306


class Eigen(Estimator[EigenParameters, Refinement | PassState, NormalVectors]):
    name = "eigen"
    state_version = 1
    title = "Eigenvalues and eigenvectors"
    description = "Every eigenvalue and eigenvector of a symmetric matrix, with guaranteed bounds."
    sample_noun = plots.NOUN
    example: ClassVar[Mapping[str, Any]] = {
        "matrix": [[-1.25, 0.33, 2.5], [0.33, -0.75, 1.67], [2.5, 1.67, 3.0]]
    }
    Parameters = EigenParameters

    def __init__(self, parameters: EigenParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        matrix = parameters.matrix
        size = len(matrix.values)
        check_directions(parameters.directions, size, samplers)
        self._method = (
            SequentialMethod(matrix.values, parameters.directions)
            if parameters.method == "sequential"
            else PublishedMethod(matrix.values, parameters.directions, parameters.variance == "unbiased")
        )
        self._matrix = self._method.matrix
        if self._matrix.most_norm * self._matrix.unit > MAX_NORM:
            raise InputError(f"The eigenvalues may pass {MAX_NORM:g}. Scale the matrix down.", "matrix")
        self._labels = matrix.column_labels or matrix.row_labels or tuple(f"x{i + 1}" for i in range(size))

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("uniform", "normal", "sphere")

    def default_stop(self) -> Stop:
        return self._method.default_stop()

    def start(self, stream: Stream) -> Refinement | PassState:
        return self._method.start(stream)

    def schedule(self, state: Any) -> Schedule | None:
        return self._method.schedule(state)

    def draw(self, state: Any, batch: Batch) -> NormalVectors:
        return self._method.draw(state, batch)

    def adapt(self, state: Any, tally: NormalVectors, stream: Stream) -> Refinement | PassState:
        return self._method.adapt(state, tally, stream)

    def progress(self, state: Any) -> float | None:
        return self._method.progress(state)

    def draw_columns(self) -> Sequence[str]:
        return self._labels

    def findings(self, state: Any, tally: NormalVectors | None) -> Findings:
        return findings_of(self._method, state, tally, self._labels, self.parameters.matrix.notes)

    def plots(
        self, state: Any, tally: NormalVectors | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        pairs, search = self._method.eigenpairs(state, tally), self._method.search(state, tally)
        names = [f"λ{number + 1}" for number in range(self._matrix.size)]
        return [
            plots.eigenvalue_plot(history, findings.estimates),
            plots.error_plot(history, self._matrix.lapack, log_x=self.parameters.method == "published"),
            plots.cloud_plot(self._method.paper, pairs, search, self._labels),
            plots.directions_plot(self._method.paper, pairs, search, self._labels),
            vectors_plot(pairs.vectors, names, self._labels, "Eigenvectors"),
        ]
