"""The estimator of eigenvalues and eigenvectors. Each step goes to the chosen method."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from mcstudio.api import (
    Answer,
    Batch,
    Estimate,
    Estimator,
    Findings,
    History,
    InputError,
    Matrix,
    Numbered,
    Plot,
    Schedule,
    Stop,
    Stream,
    Tally,
    subscripted,
)
from mcstudio.toolkit.linear_algebra import vectors_plot
from mcstudio.toolkit.matrices.mode_shapes import ModeShapes
from mcstudio_plugins.estimators.eigen import plots
from mcstudio_plugins.estimators.eigen.eigenpairs import MOST_SMALL
from mcstudio_plugins.estimators.eigen.findings import answer_of, findings_of
from mcstudio_plugins.estimators.eigen.paper_pass import check_directions
from mcstudio_plugins.estimators.eigen.parameters import EigenParameters
from mcstudio_plugins.estimators.eigen.published import PublishedMethod
from mcstudio_plugins.estimators.eigen.sequential import SequentialMethod
from mcstudio_plugins.estimators.eigen.subspace import plots as subspace_plots
from mcstudio_plugins.estimators.eigen.subspace.state import Subspace

if TYPE_CHECKING:
    from mcstudio_plugins.estimators.eigen.subspace.method import SubspaceMethod

#: Leaves room below the largest float for a shift, a bound and their sums.
MAX_NORM = 1e306


class Eigen(Estimator[EigenParameters, Any, Tally]):
    name = "eigen"
    state_version = 1
    title = "Eigenvalues and eigenvectors"
    description = "Eigenvalues and eigenvectors of a symmetric matrix of any size, with guaranteed bounds."
    sample_noun = plots.NOUN
    example: ClassVar[Mapping[str, Any]] = {
        "matrix": [[-1.25, 0.33, 2.5], [0.33, -0.75, 1.67], [2.5, 1.67, 3.0]]
    }
    Parameters = EigenParameters

    def __init__(self, parameters: EigenParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        matrix, count = parameters.matrix, parameters.wanted_count
        self._labels = matrix.column_labels or matrix.row_labels or Numbered("x", matrix.size)
        is_numbered = isinstance(self._labels, Numbered) and matrix.size <= MOST_SMALL
        #: What people call the coordinates, where that is not their name in files.
        self._headings = subscripted("x", matrix.size) if is_numbered else ()
        self._shapes = ModeShapes(matrix)
        self._method: SequentialMethod | PublishedMethod | SubspaceMethod
        if parameters.chosen_method == "subspace":
            # These import Numba.
            from mcstudio_plugins.estimators.eigen.subspace import findings, method

            # The whole spectrum is the same from either end, and keeps its small values' digits from below.
            largest = parameters.which == "largest" and count < matrix.size
            self._method = method.SubspaceMethod(matrix, parameters.mass, count, largest)
            self._subspace = findings.SubspaceFindings(
                self._method.pencil, count, self._labels, self._headings
            )
            norm = self._method.pencil.stiffness.most_norm * abs(self._method.pencil.unit)
        else:
            assert isinstance(matrix, Matrix)
            check_directions(parameters.directions, matrix.size, samplers)
            self._method = self._small = (
                SequentialMethod(matrix.values, parameters.directions)
                if parameters.chosen_method == "sequential"
                else PublishedMethod(matrix.values, parameters.directions, parameters.variance == "unbiased")
            )
            self._wanted = slice(count) if parameters.which == "smallest" else slice(-count, None)
            self._labels = tuple(self._labels)
            norm = self._small.matrix.most_norm * self._small.matrix.unit
        if not norm <= MAX_NORM:
            raise InputError(f"The eigenvalues may pass {MAX_NORM:g}. Scale the matrix down.", "matrix")

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return (
            ("uniform", "normal") if values.get("method") == "subspace" else ("uniform", "normal", "sphere")
        )

    def default_stop(self) -> Stop:
        return self._method.default_stop()

    def start(self, stream: Stream) -> Any:
        return self._method.start(stream)

    def schedule(self, state: Any) -> Schedule | None:
        return self._method.schedule(state)

    def draw(self, state: Any, batch: Batch) -> Tally:
        return self._method.draw(state, batch)

    def adapt(self, state: Any, tally: Any, stream: Stream) -> Any:
        return self._method.adapt(state, tally, stream)

    def is_settled(self, state: Any) -> bool:
        return isinstance(state, Subspace) and state.is_settled

    def can_narrow(self, state: Any) -> bool:
        return True  # The method ends by itself once its rounds gain nothing.

    def progress(self, state: Any) -> float | None:
        return self._method.progress(state)

    def draw_columns(self) -> Sequence[str]:
        return self._labels

    def tracked(self, state: Any, tally: Any) -> Sequence[Estimate]:
        return (
            self._subspace.estimates(state) if isinstance(state, Subspace) else super().tracked(state, tally)
        )

    def findings(self, state: Any, tally: Any) -> Findings:
        matrix, mass = self.parameters.matrix, self.parameters.mass
        if isinstance(state, Subspace):
            return self._subspace.findings(
                state, (*matrix.notes, *(f"Mass: {note}" for note in (mass.notes if mass else ())))
            )
        return findings_of(
            self._small, state, tally, self._wanted, tuple(self._labels), self._headings, matrix.notes
        )

    def answers(self, state: Any, tally: Any, findings: Findings) -> Sequence[Answer]:
        return (answer_of(self.parameters, findings),)

    def plots(self, state: Any, tally: Any, findings: Findings, history: History) -> Sequence[Plot]:
        # Colours are given from the wanted end inwards, so that an eigenpair has the same in every plot.
        inwards = slice(None, None, -1 if self.parameters.which == "largest" else 1)
        estimates, names = findings.estimates[inwards], [each.label for each in findings.estimates]
        labels = self._headings or self._labels
        if isinstance(state, Subspace) and state.block:
            vectors, rounds = self._subspace.vectors(state.block), subspace_plots.rounds_of(history, state)
            return [
                *(
                    self._mode_shapes(vectors, names)
                    or [vectors_plot(vectors, names, labels, "Eigenvectors")]
                ),
                subspace_plots.settling_plot(rounds, history, estimates),
                subspace_plots.bounds_plot(rounds, history, estimates),
            ]
        method = self._small
        pairs, search = method.eigenpairs(state, tally), method.search(state, tally)
        places = range(method.matrix.size)[self._wanted][inwards]
        named = {place: (estimates[colour].label, colour) for colour, place in enumerate(places)}
        return [
            plots.eigenvalue_plot(history, estimates),
            plots.error_plot(
                history, method.matrix.lapack, self._wanted, self.parameters.method == "published"
            ),
            plots.cloud_plot(method.paper, pairs, search, labels, named),
            plots.directions_plot(method.paper, pairs, search, labels, named),
            vectors_plot(pairs.vectors[self._wanted], names, labels, "Eigenvectors"),
            *self._mode_shapes(pairs.vectors[self._wanted], names),
        ]

    def _mode_shapes(self, vectors: Any, names: list[str]) -> list[Plot]:
        """From the wanted end inwards."""
        if self.parameters.which == "largest":
            return self._shapes.plots(vectors[::-1], names[::-1])
        return self._shapes.plots(vectors, names)
