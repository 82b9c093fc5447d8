"""The estimator of pi."""

from collections.abc import Mapping, Sequence
from typing import Any

from mcstudio import api
from mcstudio.api import Answer, Batch, Estimate, Findings, History, Plot, Schedule, Stop
from mcstudio_plugins.estimators.pi.findings import estimate_of, findings_of
from mcstudio_plugins.estimators.pi.hit_or_miss import HitOrMiss, Hits
from mcstudio_plugins.estimators.pi.parameters import PiParameters
from mcstudio_plugins.estimators.pi.plots import hits_plot


class Pi(api.Estimator[PiParameters, None, Hits]):
    name = "pi"
    state_version = 1
    title = "Pi"
    description = "Throws points at the unit square and counts those under the quarter circle."
    sample_noun = "points"
    Parameters = PiParameters

    def __init__(self, parameters: PiParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._method = HitOrMiss(samplers, sorted(set(parameters.table_at)))

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("design",)

    def default_stop(self) -> Stop:
        return Stop(samples=self._method.rows[-1]) if self._method.rows else super().default_stop()

    def schedule(self, state: None) -> Schedule:
        return self._method.schedule()

    def draw(self, state: None, batch: Batch) -> Hits:
        return self._method.draw(batch)

    def draw_columns(self) -> Sequence[str]:
        return ("x", "y", "hit")

    def tracked(self, state: None, tally: Hits | None) -> Sequence[Estimate]:
        assert tally is not None
        return (estimate_of(self._method, tally),)

    def findings(self, state: None, tally: Hits | None) -> Findings:
        assert tally is not None
        return findings_of(self._method, tally)

    def answers(self, state: None, tally: Hits | None, findings: Findings) -> Sequence[Answer]:
        answer = api.answer_for(findings.estimates[0])
        detail = f"Four times the share of points under the quarter circle. {answer.detail}"
        return [answer.replace(detail=detail.strip())]

    def plots(self, state: None, tally: Hits | None, findings: Findings, history: History) -> Sequence[Plot]:
        assert tally is not None
        return [
            hits_plot(self._method, tally),
            api.convergence_plot(history, findings.estimates, self.sample_noun),
            api.error_plot(history, findings.estimates[0], self.sample_noun),
        ]
