"""A pilot settles on a plan. Each batch then scores its points by that plan."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from mcstudio import api
from mcstudio.api import Answer, Estimate, Findings, History, Plot
from mcstudio.stats import designs
from mcstudio_plugins.estimators.integral import answers, plots, sampling
from mcstudio_plugins.estimators.integral.findings import findings_of
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.interval import estimate_and_warnings
from mcstudio_plugins.estimators.integral.parameters import IntegralParameters
from mcstudio_plugins.estimators.integral.pilot import plan_of
from mcstudio_plugins.estimators.integral.sampling import IntegralPlan, Scores

BATCH_COORDINATES = 1 << 22
#: After a pilot of thousands of points, batches of a few would only waste time.
FIRST_AUTO_BATCH = 256


class Integral(api.Estimator[IntegralParameters, IntegralPlan, Scores]):
    name = "integral"
    state_version = 2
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
        self._pictures: tuple[object, object, list[Plot]] = None, None, []
        self._design = samplers["design"]
        self._default_count = 4_000_000 if self._integrand.dimension <= 20 else 1_000_000
        self._design.check_work(self._default_count, self._integrand.dimension)

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("design", "uniform")

    @classmethod
    def default_samplers(cls, values: Mapping[str, Any]) -> Mapping[str, str]:
        return {"design": "sobol"} if values.get("method", "auto") == "auto" else {}

    def default_stop(self) -> api.Stop:
        return api.Stop(samples=self._default_count)

    def start(self, stream: api.Stream) -> IntegralPlan:
        return plan_of(self._integrand, self.parameters.method, self._design, stream)

    def schedule(self, state: IntegralPlan) -> api.Schedule:
        schedule = designs.schedule_for(self._design, BATCH_COORDINATES // (self._integrand.dimension + 6))
        first = schedule.round_up(FIRST_AUTO_BATCH) if self.parameters.method == "auto" else schedule.first
        return replace(schedule, first=first)

    def draw_columns(self) -> Sequence[str]:
        return (*self._integrand.names, "integrand value", "point's estimate")

    def draw(self, state: IntegralPlan, batch: api.Batch) -> Scores:
        return sampling.draw(self._integrand, state, self._design, batch, pictured=True)

    def tracked(self, state: IntegralPlan, tally: Scores | None) -> Sequence[Estimate]:
        assert tally is not None
        return estimate_and_warnings(self._integrand, state, self._design, tally)[:1]

    def findings(self, state: IntegralPlan, tally: Scores | None) -> Findings:
        assert tally is not None
        found = findings_of(self._integrand, state, self._design, tally, self.parameters.exact)
        labelled = tuple(each.replace(label="Integral") for each in found.estimates)
        return self._integrand.given.with_remarks(found.replace(estimates=labelled))

    def answers(self, state: IntegralPlan, tally: Scores | None, findings: Findings) -> Sequence[Answer]:
        assert tally is not None
        return [answers.answer(state, tally, findings.estimates[0])]

    def _still_plots(self, plan: IntegralPlan, scores: Scores) -> list[Plot]:
        """Of the first points, and of any adapted grid. They soon stop changing, so they are kept."""
        known_plan, known_head, found = self._pictures
        if known_plan is not plan or known_head is not scores.head:
            found = [plots.points_plot(self._integrand, plan, scores.plotted)]
            found += [plots.grid_plot(self._integrand, plan.grid)] if plan.grid and not plan.is_even else []
            self._pictures = plan, scores.head, found
        return found

    def plots(
        self, state: IntegralPlan, tally: Scores | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        assert tally is not None
        (estimate,) = findings.estimates
        points, *grid = self._still_plots(state, tally)
        return [
            points.replace(layers=(*tally.backdrop.images(), *points.layers)) if tally.backdrop else points,
            api.convergence_plot(history, findings.estimates, self.sample_noun),
            *([api.error_plot(history, estimate, self.sample_noun)] if estimate.low is not None else []),
            *grid,
        ]
