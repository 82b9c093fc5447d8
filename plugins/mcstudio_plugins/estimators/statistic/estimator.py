"""Draws many samples, and tallies the statistic of each."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mcstudio.api import (
    Array,
    Batch,
    Estimate,
    Estimator,
    Findings,
    History,
    InputError,
    Plot,
    RunError,
    Schedule,
    Stop,
    Stream,
    convergence_plot,
)
from mcstudio.formula import Distribution
from mcstudio.stats.intervals import FEWEST_SAMPLES
from mcstudio.stats.moments import Moments
from mcstudio.stats.quantiles import Sketch
from mcstudio.stats.tails import Tail
from mcstudio_plugins.estimators.statistic import bca, findings, plots, population
from mcstudio_plugins.estimators.statistic.parameters import StatisticParameters
from mcstudio_plugins.estimators.statistic.tally import Latest, Statistics, Target

#: The values drawn at once, so that they stay in the processor's cache, and those in the largest batch.
BLOCK_VALUES, BATCH_VALUES = 1 << 15, 1 << 22
#: So many batches are of one sample each, for stepping through.
SINGLE_STEPS = 30
SHOWN_VALUES = 2000
#: With fewer values than this, bootstrap intervals cover noticeably less than they claim.
FEWEST_FOR_BOOTSTRAP = 15


@dataclass(frozen=True)
class OneByOneAtFirst(Schedule):
    def size(self, done: int) -> int:
        return 1 if done < SINGLE_STEPS else super().size(done)


class SamplingDistribution(Estimator[StatisticParameters, Target, Statistics]):
    name = "statistic"
    title = "Sampling distribution"
    description = "How a statistic varies between samples: from a population, or by the bootstrap."
    example: ClassVar[Mapping[str, Any]] = {
        "source": "population",
        "population": "exponential(mean=1)",
        "size": 10,
        "statistic": "mean(x)",
    }
    Parameters = StatisticParameters

    def __init__(self, parameters: StatisticParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._statistic = parameters.statistic
        self._tail = (1 - parameters.coverage) / 2
        self._data: Array | None = None
        self._notes: tuple[str, ...] = ()
        if parameters.population is not None and parameters.size is not None:
            self._population, self._size = parameters.population, parameters.size
            if self._size < self._statistic.least_size:
                raise InputError("A variance or sd needs at least 2 values in each sample.", "size")
        else:
            self._data = self._read_data()
            self._population, self._size = Distribution.of_data(self._data), len(self._data)

    def _read_data(self) -> Array:
        table = self.parameters.data
        assert table is not None
        try:
            column = table.column(self.parameters.column)
        except InputError as error:
            raise error.within("data" if error.cell else "column") from None
        data = column[~np.isnan(column)]
        if len(data) < 2:
            raise InputError("The bootstrap needs at least 2 values.", "data")
        self._notes = table.notes
        if gaps := len(column) - len(data):
            self._notes += (f"Empty cells were left out: {gaps:,} of the {len(column):,} in the column.",)
        return data

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        resamples = values.get("source") == "data" or values.get("population") is None
        return ("uniform",) if resamples else ("uniform", "normal")

    def default_stop(self) -> Stop:
        usual = 100_000 if self._data is None else 10_000
        return Stop(samples=min(usual, max(round(1e9 / self._size, -3), 1000)))

    def start(self, stream: Stream) -> Target:
        if self._data is None:
            return Target(*self._true_value)
        observed = float(self._statistic.of_samples(self._data[None].copy())[0])
        if not math.isfinite(observed):
            raise InputError(f"For the data itself, the statistic comes to {observed}.", "statistic")
        if self.parameters.method == "percentile":
            return Target(observed)
        return Target(observed, acceleration=bca.acceleration(self._statistic, self._data, stream))

    def schedule(self, state: Target) -> Schedule:
        values = (self._size + 30) * len(self._statistic.stages)  # A sample costs about 30 values more.
        return OneByOneAtFirst(first=1, largest=max(BATCH_VALUES // values, 1), growth=0.5)

    def draw(self, state: Target, batch: Batch) -> Statistics:
        block = np.empty((min(max(BLOCK_VALUES // self._size, 1), batch.size), self._size))
        results = np.empty(batch.size)
        for start in range(0, batch.size, len(block)):
            samples = block[: batch.size - start]
            self._population.fill(batch.stream, samples.reshape(-1))
            shown = samples[-1, :SHOWN_VALUES].copy()
            results[start : start + len(samples)] = self._statistic.of_samples(samples)
        if batch.draws is not None:
            batch.draws.append(results[:, None])
        finite = results[np.isfinite(results)]
        latest = Latest(shown, float(results[-1]))
        return Statistics(
            Moments.of(finite), Sketch.of(finite), Tail.of(finite), batch.size - len(finite), latest
        )

    def draw_columns(self) -> Sequence[str]:
        return ("statistic",)

    @functools.cached_property
    def _true_value(self) -> tuple[float, float]:
        return population.true_value(self._statistic, self._population, self._size)

    @functools.cached_property
    def _references(self) -> dict[str, float]:
        return population.references(self._statistic, self._population, self._size, self._tail)

    def tracked(self, state: Target, tally: Statistics | None) -> Sequence[Estimate]:
        assert tally is not None
        if tally.moments.count < FEWEST_SAMPLES:  # There are no intervals worth their cost yet.
            mean, sd = float(tally.moments.mean[0]), float(tally.moments.sd[0])
            values = {"mean": mean, "sd": sd, "bias": math.nan, "low": math.nan, "high": math.nan}
            return [Estimate(name, value, trusted=False) for name, value in values.items()]
        return self.findings(state, tally).estimates

    def findings(self, state: Target, tally: Statistics | None) -> Findings:
        assert tally is not None
        if tally.moments.count == 0 and tally.undefined >= 1000:
            raise RunError(f"The statistic is undefined or infinite for all {tally.undefined:,} samples.")
        estimates, doubt = findings.moment_estimates(state, tally, self._references)
        warnings = [doubt]
        levels = (bca.Level(self._tail), bca.Level(1 - self._tail))
        corrected = False
        if self._data is not None and self.parameters.method == "bca":
            found = findings.bca_levels(state, tally, self._tail)
            if isinstance(found, str):
                warnings.append(
                    f"BCa is undefined, because {found}. low and high are the percentile interval."
                )
            else:
                levels, corrected = found, True
        ends = findings.end_estimates(tally, levels, {} if corrected else self._references)
        if not all(end.trusted for end in ends):
            warnings.append("Too few samples lie beyond low or high to say how precise they are.")
        estimates += ends
        if self._is_constant and tally.moments.count:
            estimates = tuple(_exact(estimate) for estimate in estimates)
            warnings = ["Every value is the same, so the statistic does not vary."]
            if self._data is not None:
                warnings.append("BCa is undefined for such data. low and high are the percentile interval.")
        if tally.undefined:
            estimates = tuple(estimate.replace(trusted=False) for estimate in estimates)
            warnings.append(
                f"The statistic is undefined or infinite for {tally.undefined:,} of "
                f"{tally.undefined + tally.moments.count:,} samples. The estimates describe only the others."
            )
        centre = estimates[0].value if self._data is None else state.value
        caption = f"{self._percent} intervals for {self._name}, by each method."
        table = findings.interval_table(tally, self._tail, centre, ends if corrected else (), caption)
        warnings += self._bootstrap_warnings
        notes = (*self._explanation(state, tally, corrected), *self._notes)
        return Findings(estimates, (table,), tuple(filter(None, warnings)), notes)

    @property
    def _is_constant(self) -> bool:
        return self._population.support[0] == self._population.support[1]

    @property
    def _name(self) -> str:
        text = " ".join(self._statistic.text.split())
        return text if len(text) <= 30 else "the statistic"

    @property
    def _percent(self) -> str:
        return f"{100 * self.parameters.coverage:g}%"

    @functools.cached_property
    def _bootstrap_warnings(self) -> list[str]:
        if self._data is None:
            return []
        warnings = []
        if self._size < FEWEST_FOR_BOOTSTRAP:
            warnings.append(f"With only {self._size} values, a bootstrap interval tends to be too narrow.")
        if any(stage.is_extreme(self._size) for stage in self._statistic.stages):
            warnings.append(
                "A resample cannot go beyond the data, so for a minimum, a maximum or a quantile near one, "
                "low and high are not a valid confidence interval."
            )
        return warnings

    def _explanation(self, target: Target, tally: Statistics, corrected: bool) -> tuple[str, ...]:
        if self._data is not None:
            return (
                f"For the {self._size:,} values of the data, {self._name} is {target.value:.10g}.",
                f"low to high is its {self._percent} {'BCa' if corrected else 'percentile'} confidence interval, "
                "and sd its standard error: the data's uncertainty. Each ± is only the simulation's error.",
            )
        about_bias = (
            f"There is no bias to report: for the whole population, {self._name} has no finite value."
        )
        if findings.has_target(target, tally):
            about_bias = (
                f"For the whole population, {self._name} is {target.value:.6g}; bias is mean less that."
            )
        elif math.isfinite(target.value):
            about_bias = (
                f"There is no bias to report: the whole population's {self._name} could not be found."
            )
        return f"low to high holds {self._name} in {self._percent} of samples of {self._size:,}.", about_bias

    @functools.cached_property
    def _backdrop(self) -> plots.Backdrop:
        return plots.backdrop(self._population)

    def plots(
        self, state: Target, tally: Statistics | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        assert tally is not None
        return [
            self._backdrop.plot,
            plots.sample_plot(tally.latest, self._backdrop, self._size, self._name),
            plots.distribution_plot(tally, findings, self._name),
            convergence_plot(history, findings.estimates[1:2], title="Standard error"),
        ]


def _exact(estimate: Estimate) -> Estimate:
    value = 0.0 if estimate.name == "sd" else estimate.value
    if math.isnan(value):
        return estimate
    return estimate.replace(value=value, low=value, high=value, stderr=0.0, trusted=True, reference=None)
