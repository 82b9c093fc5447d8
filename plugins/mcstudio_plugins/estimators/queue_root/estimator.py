"""Sigma and the mean number of customers, with intervals from regeneration cycles."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

import numpy as np

from mcstudio import api
from mcstudio.api import Array, Batch, Estimate, Findings, History, InputError, Plot, parameter
from mcstudio.formula import Distribution, DistributionField
from mcstudio.stats.intervals import mapped, mean_doubt, mean_estimate, proportion_estimate, t_quantile
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.queue_root.cycles import AREA, BOTH, DURATION, WAITERS, Cycles, simulate
from mcstudio_plugins.estimators.queue_root.transform import Transform

HEAVIEST_TRAFFIC = 0.9999
#: Below this sigma, waits come almost one at a time, so their count is binomial.
LONE_WAITS = 0.02


class QueueParameters(api.Parameters):
    interarrival: DistributionField = parameter(
        label="Time between arrivals", help="Any distribution that is never negative."
    )
    service_rate: float = parameter(help="Customers served per unit of time; service is exponential.", gt=0)
    method: Literal["waiting", "time-average"] = parameter(
        "waiting",
        help="waiting: sigma is the share of customers who wait. time-average: sigma = 1 - rho / L for "
        "the time-average number of customers L, as published; it is noisier.",
    )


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
        self._rho = _traffic(parameters.interarrival, parameters.service_rate)
        self._service = Distribution.parse("exponential(rate=1)")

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
        def draw_times(gaps: Array, services: Array) -> None:
            self.parameters.interarrival.fill(batch.stream, gaps)
            with np.errstate(over="ignore"):
                np.minimum(gaps * self.parameters.service_rate, 1e290, out=gaps)
            self._service.fill(batch.stream, services)

        return simulate(batch, draw_times, 1 if self.parameters.method == "waiting" else 4)

    def findings(self, state: None, tally: Cycles | None) -> Findings:
        assert tally is not None
        moments, rho, root = tally.moments, self._rho, self._root
        if self.parameters.method == "waiting":
            sigma, doubt = _share_who_wait(moments)
            length = mapped(sigma, lambda share: rho / (1 - share) if share < 1 else math.inf)
        else:
            length, doubt = _time_average(moments)
            sigma = mapped(length, lambda mean: max(1 - rho / mean, 0.0) if mean else 0.0)
            if not sigma.low:
                sigma = sigma.replace(trusted=False)
                doubt = doubt or "The time average cannot tell sigma from 0. Use the method 'waiting'."
        estimates = (
            sigma.replace(name="sigma", reference=root),
            length.replace(name="mean_customers", reference=rho / (1 - root)),
        )
        note = (
            f"Traffic intensity rho = {rho:.6g}. The intervals rest on {moments.count:,} regeneration cycles."
        )
        return Findings(estimates, warnings=(doubt,) if doubt else (), notes=(note,))

    def plots(
        self, state: None, tally: Cycles | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        assert tally is not None
        sigma, length = findings.estimates
        return [
            self._path_plot(tally.path.rows, length.value),
            api.convergence_plot(history, [sigma], self.sample_noun),
            self._equation_plot(sigma.value),
            api.error_plot(history, sigma, self.sample_noun),
        ]

    @functools.cached_property
    def _transform(self) -> Transform:
        return Transform.of(self.parameters.interarrival, self.parameters.service_rate)

    @functools.cached_property
    def _root(self) -> float:
        return self._transform.root()

    @functools.cached_property
    def _right_side(self) -> api.Curve:
        grid = np.linspace(0, 1, 81)
        return api.Curve(grid, np.array([self._transform.right_side(s) for s in grid]), "A*(μ(1 − σ))")

    def _equation_plot(self, sigma: float) -> Plot:
        diagonal = api.Curve(np.array([0.0, 1]), np.array([0.0, 1]), "σ", "muted")
        estimate = api.Scatter(np.array([sigma]), np.array([sigma]), "estimate", 1, size=10)
        return Plot("The equation", "σ", "each side", (diagonal, self._right_side, estimate))

    def _path_plot(self, customers: Array, mean: float) -> Plot:
        stays, gaps = customers[: int(30 / (1 - self._rho))].T
        arrivals = np.concatenate([[0], np.cumsum(gaps)])
        times = np.concatenate([arrivals[:-1], arrivals[:-1] + stays])
        order = np.argsort(times, kind="stable")
        order = order[times[order] <= arrivals[-1]]
        present = np.cumsum(np.where(order < len(stays), 1.0, -1.0))
        edges = np.append(times[order], arrivals[-1]) / self.parameters.service_rate
        layers = (api.Steps(edges, present), api.Rule(mean, "long-run mean"))
        return Plot("Queue length", "time", "customers present", layers)


def _traffic(interarrival: Distribution, service_rate: float) -> float:
    if (shortest := interarrival.support[0]) < 0:
        raise InputError(
            f"A time between arrivals cannot be negative, but this one goes down to {shortest:g}. "
            f"To cut it off, write truncate({interarrival.text}, low=0).",
            "interarrival",
        )
    mean = interarrival.mean
    if not 0 < mean < math.inf:
        raise InputError(
            f"The mean time between arrivals must be above 0 and finite, not {mean:g}.", "interarrival"
        )
    rho = 1 / service_rate / mean
    if rho >= 1:
        raise InputError(
            f"The queue is unstable: its traffic intensity rho = {rho:.6g} is not below 1, so the equation "
            f"has no root below 1. The service rate must exceed the arrival rate, {1 / mean:.6g}.",
            "service_rate",
        )
    if rho > HEAVIEST_TRAFFIC + 1e-9:
        raise InputError(
            f"The traffic intensity rho = {rho:.12g} is above {HEAVIEST_TRAFFIC}: the queue would take "
            "too long to settle.",
            "service_rate",
        )
    return rho


def _share_who_wait(moments: Moments) -> tuple[Estimate, str]:
    waiters = mean_estimate("sigma", moments, WAITERS)
    # Bursts of arrivals make waits come together even when they are rare.
    if waiters.value > LONE_WAITS or moments.variance[WAITERS] > 1.2 * waiters.value:
        return mapped(waiters, lambda mean: max(mean, 0) / (1 + max(mean, 0))), _doubt(moments, WAITERS)
    waits = round(waiters.value * moments.count)
    share = proportion_estimate("sigma", waits, waits + moments.count)
    return share, "" if waits else "No customer has had to wait, so only an upper bound on sigma is known."


def _time_average(moments: Moments) -> tuple[Estimate, str]:
    """Total area over total time. The delta method is applied to its logarithm, which is less skewed."""
    area, duration = float(moments.mean[AREA]), float(moments.mean[DURATION])
    doubt = _doubt(moments, AREA) or (_doubt(moments, DURATION) if moments.sd[DURATION] else "")
    if moments.count < 2:
        return Estimate("", area / duration, trusted=False), doubt
    of_area, of_duration, of_both = (float(moments.variance[series]) for series in (AREA, DURATION, BOTH))
    twice_covariance = of_both - of_area - of_duration
    # When the durations dwarf the areas, rounding is all that is left of that difference.
    limit = 2 * math.sqrt(of_area * of_duration)
    twice_covariance = 0.0 if duration > 1e12 * area else min(twice_covariance, limit)
    variance = of_area / area / area - twice_covariance / area / duration + of_duration / duration / duration
    relative = math.sqrt(max(variance, 0) / moments.count)
    ratio, factor = area / duration, math.exp(t_quantile(moments.count - 1) * relative)
    return Estimate("", ratio, ratio / factor, ratio * factor, ratio * relative, trusted=not doubt), doubt


def _doubt(moments: Moments, series: int) -> str:
    if not mean_doubt(moments, series):
        return ""
    return "There are too few regeneration cycles, or a few long ones dominate. Simulate more customers."
