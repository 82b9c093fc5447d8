"""The estimator of the G/M/1 root."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from mcstudio import api
from mcstudio.api import Answer, Batch, Findings, History, InputError, Plot
from mcstudio.formula import Distribution
from mcstudio_plugins.estimators.queue_root.findings import answer_of, findings_of
from mcstudio_plugins.estimators.queue_root.laplace_transform import LaplaceTransform
from mcstudio_plugins.estimators.queue_root.lindley import Cycles, simulate
from mcstudio_plugins.estimators.queue_root.parameters import QueueParameters, traffic_intensity
from mcstudio_plugins.estimators.queue_root.plots import equation_plot, queue_length_plot


class QueueRoot(api.Estimator[QueueParameters, None, Cycles]):
    name = "queue-root"
    state_version = 1
    title = "G/M/1 queue root"
    description = "Solves sigma = A*(mu (1 - sigma)) by simulating a queue with one exponential server."
    sample_noun = "customers"
    example: ClassVar[Mapping[str, Any]] = {"interarrival": "uniform(0.5, 1.5)", "service_rate": 1.25}
    Parameters = QueueParameters

    def __init__(self, parameters: QueueParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._rho = traffic_intensity(parameters.interarrival, parameters.service_rate)

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        try:
            return ("uniform", *Distribution.parse(str(values.get("interarrival"))).sampler_kinds)
        except InputError:
            return ("uniform",)

    def default_stop(self) -> api.Stop:
        # The queue takes about 1 / (1 - rho)^2 customers to forget its past.
        return api.Stop(samples=10 ** min(max(round(4 - 2 * math.log10(1 - self._rho)), 7), 9))

    def schedule(self, state: None) -> api.Schedule:
        return api.Schedule(first=16, largest=1 << 20, growth=0.5)

    def draw(self, state: None, batch: Batch) -> Cycles:
        return simulate(batch, self.parameters)

    def findings(self, state: None, tally: Cycles | None) -> Findings:
        assert tally is not None
        return findings_of(tally.moments, self.parameters.method, self._rho, self._transform.root)

    def answers(self, state: None, tally: Cycles | None, findings: Findings) -> Sequence[Answer]:
        return (answer_of(findings),)

    def plots(
        self, state: None, tally: Cycles | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        assert tally is not None
        sigma, length = findings.estimates
        return [
            queue_length_plot(tally.path.rows, self._rho, self.parameters.service_rate, length.value),
            api.convergence_plot(history, [sigma], self.sample_noun),
            equation_plot(self._transform, sigma.value),
            api.error_plot(history, sigma, self.sample_noun),
        ]

    @functools.cached_property
    def _transform(self) -> LaplaceTransform:
        return LaplaceTransform(self.parameters.interarrival, self.parameters.service_rate)
