"""The integral of a formula over a box, which may be infinite, or over a region inside it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

import pydantic

from mcstudio.api import (
    Batch,
    Estimate,
    Estimator,
    Findings,
    History,
    Parameters,
    Plot,
    Schedule,
    Stop,
    Stream,
    convergence_plot,
    error_plot,
    hookimpl,
    parameter,
)
from mcstudio.formula import BoundsField, ConditionField, FormulaField
from mcstudio.stats import designs
from mcstudio_plugins.estimators.integral import plots, sampling, verdict
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.pilot import Pilot
from mcstudio_plugins.estimators.integral.reference import quadrature
from mcstudio_plugins.estimators.integral.sampling import Plan, Scores
from mcstudio_plugins.samplers.design.random import Random
from mcstudio_plugins.samplers.design.sobol import Sobol

BATCH_COORDINATES = 1 << 22
#: After a pilot of thousands of points, batches of a few would only waste time.
FIRST_AUTO_BATCH = 256
#: Half-widths between the estimate and quadrature, beyond which quadrature is no reference.
IRRECONCILABLE = 5


class IntegralParameters(Parameters):
    formula: FormulaField = parameter(label="Integrand", help="The function to integrate, such as exp(-x^2).")
    bounds: BoundsField = parameter(label="Bounds", help="Each variable's range. An end may be inf or -inf.")
    region: ConditionField | None = parameter(
        None, label="Region", help="Optional. Integrate only where this holds, such as x^2 + y^2 <= 1."
    )
    method: Literal["auto", "mean", "hit-or-miss", "vegas"] = parameter(
        "auto",
        label="Method",
        help="auto: a pilot picks the method, with Sobol points in place of the random design. "
        "mean: average the integrand. hit-or-miss: count points under it. "
        "vegas: gather points where it is large.",
    )
    exact: float | None = parameter(
        None,
        label="Known answer",
        help="Optional. Shown as the reference, and used only to plot the true error.",
    )

    @pydantic.field_validator("region", mode="before")
    @classmethod
    def _blank_is_none(cls, value: Any) -> Any:
        return None if isinstance(value, str) and not value.strip() else value


class Integral(Estimator[IntegralParameters, Plan, Scores]):
    name = "integral"
    state_version = 1
    title = "Integral"
    description = "Integrates a formula in up to 100 dimensions, over finite or infinite bounds or a region."
    sample_noun = "points"
    example: ClassVar[Mapping[str, Any]] = {
        "formula": "exp(-x^2 - y^2) * cos(x*y)",
        "bounds": {"x": [-2, 2], "y": [-2, 2]},
    }
    Parameters = IntegralParameters

    def __init__(self, parameters: IntegralParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._integrand = Integrand(parameters.formula, parameters.region, parameters.bounds)
        self._picks_design = parameters.method == "auto" and samplers["design"] is Random
        self._design = Sobol if self._picks_design else samplers["design"]
        self._default_count = 4_000_000 if self._integrand.dimension <= 20 else 1_000_000
        self._design.check_work(self._default_count, self._integrand.dimension)

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("design", "uniform")

    def default_stop(self) -> Stop:
        return Stop(samples=self._default_count)

    def start(self, stream: Stream) -> Plan:
        return Pilot(self._integrand, self.parameters.method, self._design, stream).plan()

    def schedule(self, state: Plan) -> Schedule:
        schedule = designs.schedule_for(self._design, BATCH_COORDINATES // (self._integrand.dimension + 6))
        return replace(schedule, first=FIRST_AUTO_BATCH) if self._picks_design else schedule

    def draw_columns(self) -> Sequence[str]:
        return (*self._integrand.names, "integrand value", "point's estimate")

    def draw(self, state: Plan, batch: Batch) -> Scores:
        return sampling.draw(self._integrand, state, self._design, batch)

    @functools.cached_property
    def _quadrature(self) -> float | None:
        return quadrature(self._integrand)

    def tracked(self, state: Plan, tally: Scores | None) -> Sequence[Estimate]:
        assert tally is not None
        return verdict.judge(self._integrand, state, self._design, tally)[:1]

    def findings(self, state: Plan, tally: Scores | None) -> Findings:
        assert tally is not None
        estimate, warnings = verdict.judge(self._integrand, state, self._design, tally)
        reference, notes = self.parameters.exact, self._notes(state, tally, estimate)
        if reference is None and estimate.half_width is not None:
            reference = self._quadrature
            gap = abs((estimate.value if reference is None else reference) - estimate.value)
            if estimate.trusted and gap > IRRECONCILABLE * estimate.half_width + 1e-12 * abs(estimate.value):
                notes += (f"Quadrature gives {reference:.10g}: one of the two has missed a narrow feature.",)
                reference = None
        return Findings((estimate.replace(reference=reference),), (), warnings, notes)

    def _notes(self, plan: Plan, tally: Scores, estimate: Estimate) -> tuple[str, ...]:
        notes = []
        if self.parameters.method == "auto":
            design = f"{'and' if self._picks_design else 'with your'} design {self._design.name}"
            notes.append(f"auto chose method {plan.method} {design}: in the pilot, {plan.reason}.")
        if normal := [
            name for name, (_, sd) in zip(self._integrand.names, plan.grid.normals, strict=True) if sd
        ]:
            which = "All variables" if len(normal) == self._integrand.dimension else ", ".join(normal)
            notes.append(f"{which}: drawn from normal distributions that match the integrand's tails.")
        if plan.box is not None or (self._integrand.region is not None and not plan.grid.bent.any()):
            notes.append(f"{tally.hits:,} of {tally.moments.count:,} points were hits.")
        if tally.overflows:
            notes.append(f"At {tally.overflows:,} points the integrand left the box; the excess is included.")
        if not self._design.independent and estimate.half_width is not None:
            notes.append(f"The interval comes from {len(tally.means)} independent randomisations.")
        notes.append(f"A pilot of {plan.pilot_points:,} further points is not part of the estimate.")
        return tuple(notes)

    def plots(
        self, state: Plan, tally: Scores | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        assert tally is not None
        (estimate,) = findings.estimates
        return [
            plots.points_plot(self._integrand, state, tally.head.rows),
            convergence_plot(history, findings.estimates, self.sample_noun),
            *([error_plot(history, estimate, self.sample_noun)] if estimate.low is not None else []),
            *([plots.grid_plot(self._integrand, state)] if state.grid.bent.any() else []),
        ]


@hookimpl
def mcstudio_estimators() -> list[type[Integral]]:
    return [Integral]
