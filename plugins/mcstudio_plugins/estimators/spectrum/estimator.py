"""The estimator of a spectrum: stochastic Lanczos quadrature (Ubaru, Chen and Saad, 2017)."""

import dataclasses
import functools
import threading
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from mcstudio import api
from mcstudio.api import (
    Answer,
    Array,
    Batch,
    Estimate,
    Findings,
    History,
    InputError,
    Matrix,
    Plot,
    SparseMatrix,
    Stream,
)
from mcstudio_plugins.estimators.spectrum import costs
from mcstudio_plugins.estimators.spectrum.enclosure import EPSILON, neat
from mcstudio_plugins.estimators.spectrum.findings import answers_of, findings_of, sums
from mcstudio_plugins.estimators.spectrum.parameters import SpectrumParameters
from mcstudio_plugins.estimators.spectrum.plan import BLOCK, SMALL, Plan, Probes
from mcstudio_plugins.estimators.spectrum.plots import density_plot
from mcstudio_plugins.estimators.spectrum.summands import Summands

if TYPE_CHECKING:
    from mcstudio_plugins.estimators.spectrum.problem import Problem

_JUMPING = {"<", "<=", ">", ">=", "==", "!=", "floor", "ceil", "round", "sign", "mod"}
_making = threading.Lock()


class Spectrum(api.Estimator[SpectrumParameters, Plan, Probes]):
    name = "spectrum"
    state_version = 1
    title = "Spectrum of a large matrix"
    description = (
        "The density of a symmetric matrix's eigenvalues, and sums over them such as the log-determinant."
    )
    sample_noun = "probes"
    example: ClassVar[Mapping[str, Any]] = {
        "matrix": [[2, -1, 0, 0], [-1, 2, -1, 0], [0, -1, 2, -1], [0, 0, -1, 2]],
        "formulas": "logdet = log(x)",
    }
    Parameters = SpectrumParameters

    def __init__(self, parameters: SpectrumParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        matrix = parameters.matrix
        if parameters.formulas and "x" in parameters.formulas.outputs:
            raise InputError("x is the eigenvalue, so no line can have that name.", "formulas")
        api.check_memory(
            2 * matrix.bytes + costs.block_bytes(matrix), "A block of probes of this matrix", "matrix"
        )
        self._summands = Summands(parameters.formulas)
        self._made: Problem | None = None

    def default_stop(self) -> api.Stop:
        return api.Stop(samples=self._default_probes)

    def start(self, stream: Stream) -> Plan:
        from mcstudio_plugins.estimators.spectrum.graded import plan_for

        return plan_for(self._problem(), stream)

    def schedule(self, state: Plan) -> api.Schedule:
        return api.Schedule(first=BLOCK, largest=BLOCK, multiple=BLOCK)

    def draw(self, state: Plan, batch: Batch) -> Probes:
        from mcstudio_plugins.estimators.spectrum.sampling import draw_block

        return draw_block(self._problem(), state, batch)

    def draw_columns(self) -> Sequence[str]:
        return self._summands.names

    def tracked(self, state: Plan, tally: Probes | None) -> Sequence[Estimate]:
        assert tally is not None
        return self._sums(state, tally) or self.findings(state, tally).estimates

    def findings(self, state: Plan, tally: Probes | None) -> Findings:
        assert tally is not None
        matrix = self.parameters.matrix
        findings = findings_of(state, tally, self._sums(state, tally), matrix.size)
        return dataclasses.replace(findings, notes=(*matrix.notes, *findings.notes))

    def answers(self, state: Plan, tally: Probes | None, findings: Findings) -> Sequence[Answer]:
        return answers_of(state, findings, self.parameters.formulas, self.parameters.matrix.size)

    def plots(
        self, state: Plan, tally: Probes | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        drawn = [density_plot(findings.tables[0], state.axis, None if state.graded else self._eigenvalues)]
        for estimate in findings.estimates:
            name = estimate.name if self.parameters.formulas else "the highest density"
            named = estimate.replace(label=estimate.output or estimate.label)
            drawn += [
                api.convergence_plot(history, [named], self.sample_noun, f"Convergence of {name}"),
                api.error_plot(history, named, self.sample_noun, f"Error in {name}"),
            ]
        return drawn

    def _sums(self, plan: Plan, tally: Probes) -> list[Estimate]:
        exact = None if plan.graded else self._eigenvalues
        with np.errstate(all="ignore"):
            references = None if exact is None else self._summands.values(exact).sum(axis=1)
        return sums(plan, tally, self.parameters.formulas, self.parameters.matrix.size, references)

    def _problem(self) -> "Problem":
        from mcstudio_plugins.estimators.spectrum.problem import Problem

        with _making:
            if self._made is None:
                self._made = Problem(self._matrix, self._summands, self._default_probes)
            return self._made

    @functools.cached_property
    def _matrix(self) -> Matrix | SparseMatrix:
        matrix = self.parameters.matrix
        if isinstance(matrix, SparseMatrix) or matrix.size > SMALL:
            return matrix
        rows, columns = np.nonzero(matrix.values)
        starts = np.searchsorted(rows, np.arange(matrix.size + 1))
        return SparseMatrix(starts.astype(np.int32), columns.astype(np.int32), matrix.values[rows, columns])

    @functools.cached_property
    def _default_probes(self) -> int:
        roots = self.parameters.formulas.roots.values() if self.parameters.formulas else ()
        return costs.default_probes(
            self._matrix, any(node.text in _JUMPING for root in roots for node in root.walk())
        )

    @functools.cached_property
    def _eigenvalues(self) -> Array | None:
        """Only ever the reference."""
        matrix = self.parameters.matrix
        if isinstance(matrix, SparseMatrix) or matrix.size > SMALL:
            return None
        values = np.linalg.eigvalsh(matrix.values)
        rounding = 4 * EPSILON * matrix.size**0.5 * (float(np.abs(values).max()) or 1)
        return np.array([neat(value, rounding) for value in values.tolist()])
