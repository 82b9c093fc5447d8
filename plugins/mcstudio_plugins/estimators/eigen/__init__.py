"""Eigenvalues and eigenvectors of a symmetric matrix, from the principal axes of a normal sample."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal, Protocol

import numpy as np

from mcstudio.api import (
    Batch,
    Estimator,
    Findings,
    History,
    InputError,
    Parameters,
    Plot,
    Record,
    Schedule,
    Stop,
    Stream,
    SymmetricMatrix,
    Table,
    hookimpl,
    parameter,
)
from mcstudio.toolkit.linear_algebra import vectors_plot
from mcstudio_plugins.estimators.eigen import plots
from mcstudio_plugins.estimators.eigen.frames import Frame, Symmetric
from mcstudio_plugins.estimators.eigen.paper import Normals, PaperPass, Search, check_directions
from mcstudio_plugins.estimators.eigen.published import Published
from mcstudio_plugins.estimators.eigen.sequential import Sequential

#: Leaves room below the largest float for a shift, a bound and their sums.
MAX_NORM = 1e306


class Method(Protocol):
    """An estimator's steps, over a state that is the method's own."""

    matrix: Symmetric
    paper: PaperPass

    def default_stop(self) -> Stop: ...
    def start(self, stream: Stream) -> Record: ...
    def schedule(self, state: Any) -> Schedule | None: ...
    def draw(self, state: Any, batch: Batch) -> Normals: ...
    def adapt(self, state: Any, tally: Normals, stream: Stream) -> Record: ...
    def progress(self, state: Any) -> float | None: ...
    def frame(self, state: Any, tally: Normals | None) -> Frame: ...
    def search(self, state: Any, tally: Normals | None) -> Search | None: ...
    def remarks(self, state: Any, tally: Normals | None) -> tuple[tuple[str, ...], tuple[str, ...]]: ...


class EigenParameters(Parameters):
    matrix: SymmetricMatrix = parameter(label="Matrix", help="A real symmetric matrix of up to 1,000 rows.")
    method: Literal["sequential", "published"] = parameter(
        "sequential",
        label="Method",
        help="Sequential refines the paper's pass until only rounding error is left. "
        "Published is the paper's single pass, for study: expect two digits at best.",
    )
    directions: int = parameter(
        1000, label="Directions", help="How many points of the sphere the paper's pass tries.", ge=1
    )
    variance: Literal["biased", "unbiased"] = parameter(
        "biased",
        label="Variance",
        help="Divide the least sum by the number of normal vectors (biased), or by one fewer (unbiased).",
        shown_when={"method": ["published"]},
    )


class Eigen(Estimator[EigenParameters, Record, Normals]):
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
        self._method: Method = (
            Sequential(matrix.values, parameters.directions)
            if parameters.method == "sequential"
            else Published(matrix.values, parameters.directions, parameters.variance == "unbiased")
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

    def start(self, stream: Stream) -> Record:
        return self._method.start(stream)

    def schedule(self, state: Record) -> Schedule | None:
        return self._method.schedule(state)

    def draw(self, state: Record, batch: Batch) -> Normals:
        return self._method.draw(state, batch)

    def adapt(self, state: Record, tally: Normals, stream: Stream) -> Record:
        return self._method.adapt(state, tally, stream)

    def progress(self, state: Record) -> float | None:
        return self._method.progress(state)

    def draw_columns(self) -> Sequence[str]:
        return self._labels

    def findings(self, state: Record, tally: Normals | None) -> Findings:
        frame, unit = self._method.frame(state, tally), self._matrix.unit
        estimates = self._matrix.estimates(frame)
        names = tuple(estimate.name for estimate in estimates)
        accuracy = np.empty((5, len(names)))
        accuracy[0], accuracy[1], accuracy[2] = frame.values, frame.bound, frame.residuals
        accuracy[:3] *= unit
        accuracy[3] = self._matrix.lapack
        accuracy[4] = accuracy[0] - accuracy[3]
        tables = (
            Table(
                "eigenvectors",
                self._labels,
                frame.vectors,
                names,
                "One unit vector to a row, with its largest component positive.",
            ),
            Table(
                "accuracy",
                ("eigenvalue", "bound", "residual", "lapack", "error"),
                accuracy.T,
                names,
                "The residual is the length of Av − λv; the error is the eigenvalue less LAPACK's.",
            ),
        )
        warnings, notes = self._method.remarks(state, tally)
        return Findings(estimates, tables, warnings, (*notes, *self.parameters.matrix.notes))

    def plots(
        self, state: Record, tally: Normals | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        frame, search = self._method.frame(state, tally), self._method.search(state, tally)
        names = [f"λ{number + 1}" for number in range(self._matrix.size)]
        return [
            plots.eigenvalue_plot(history, findings.estimates),
            plots.error_plot(history, self._matrix.lapack, log_x=self.parameters.method == "published"),
            plots.cloud_plot(self._method.paper, frame, search, self._labels),
            plots.directions_plot(self._method.paper, frame, search, self._labels),
            vectors_plot(frame.vectors, names, self._labels, "Eigenvectors"),
        ]


@hookimpl
def mcstudio_estimators() -> list[type[Eigen]]:
    return [Eigen]
