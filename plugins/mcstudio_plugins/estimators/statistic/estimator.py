"""Draws many samples, and tallies the statistic of each."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mcstudio.api import (
    Answer,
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
from mcstudio.stats import bca
from mcstudio.stats.moments import Moments
from mcstudio.stats.quantiles import Sketch
from mcstudio.stats.tails import Tail
from mcstudio.toolkit.output_rounding import OutputRounding
from mcstudio.toolkit.unseen.scores import REACH
from mcstudio_plugins.estimators.statistic import answers, jackknife, plots, sampling, studentised, theory
from mcstudio_plugins.estimators.statistic.blocks import Blocks, blocks_for
from mcstudio_plugins.estimators.statistic.findings import (
    SamplingProblem,
    StatisticSummary,
    with_rounding,
    without_intervals,
)
from mcstudio_plugins.estimators.statistic.parameters import StatisticParameters
from mcstudio_plugins.estimators.statistic.reductions import standard_error
from mcstudio_plugins.estimators.statistic.rounding import rounding_of
from mcstudio_plugins.estimators.statistic.scout import BOOTSTRAP_VALUES, VALUES, SampleScout
from mcstudio_plugins.estimators.statistic.statistic import Statistic
from mcstudio_plugins.estimators.statistic.tally import Estimand, LatestSample, StatisticTally

#: The values in the largest batch.
BATCH_VALUES = 1 << 22
#: The run fails when so many samples have not given one finite statistic.
UNDEFINED_TO_FAIL = 100
#: The history has intervals from this many samples on.
FEWEST_TRACKED = 100


@dataclass(frozen=True)
class OneByOneAtFirst(Schedule):
    #: So many batches are of one sample each, for stepping through.
    single_steps: int = 0

    def size(self, done: int) -> int:
        return 1 if done < self.single_steps else super().size(done)


class SamplingDistribution(Estimator[StatisticParameters, Estimand, StatisticTally]):
    name = "statistic"
    state_version = 2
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
        self._data: Array | None = None
        self._notes: tuple[str, ...] = ()
        self._latest: StatisticSummary | None = None
        if parameters.population is not None and parameters.size is not None:
            self._population, self._size = parameters.population, parameters.size
            if self._size < parameters.statistic.least_size:
                raise InputError("A variance or sd needs at least 2 values in each sample.", "size")
        else:
            self._data = self._read_data()
            self._population, self._size = Distribution.of_data(self._data), len(self._data)
            self._observed = float(self._statistic.of_samples(self._data[None].copy())[0])
            if not math.isfinite(self._observed):
                message = f"For the data itself, the statistic comes to {self._observed}."
                raise InputError(message, "statistic")

    @functools.cached_property
    def _statistic(self) -> Statistic:
        low, high = self._population.at_scores(np.array([-REACH, REACH], float)).tolist()
        return Statistic(self.parameters.statistic.text, (low, high))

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
        return Stop(samples=min(usual, max(round(10**9 // self._size, -3), 1000)))

    def start(self, stream: Stream) -> Estimand:
        if self.parameters.true_value is not None:
            return Estimand(self.parameters.true_value)
        if self._data is None:
            return theory.true_value(self._statistic, self._population, self._size)
        own = theory.of_data(self._statistic, self._data, self._observed)
        if self.parameters.method == "percentile":
            return own
        if self.parameters.method == "auto" and self._statistic.is_smooth:
            _, influences = self._statistic.with_influences(self._data[None])
            if 0 < (stderr := float(standard_error(influences)[0])) < math.inf:
                scaled = (influences[0] - influences[0, 0]) / stderr
                acceleration = float(bca.acceleration(scaled - scaled.mean()))
                return own.replace(acceleration=acceleration, stderr=stderr)
        return own.replace(acceleration=jackknife.acceleration(self._statistic, self._data, stream))

    def schedule(self, state: Estimand) -> Schedule:
        values = (self._size + 30) * len(self._statistic.stages)  # A sample costs about 30 values more.
        # Small samples are the ones that a class watches arrive.
        steps, growth = (30, 0.5) if self._size <= plots.MOST_DOTS else (10, 2.0)
        return OneByOneAtFirst(1, max(BATCH_VALUES // values, 1), growth, single_steps=steps)

    @functools.cached_property
    def _resampled_means(self) -> sampling.ResampledMeans | None:
        simple = self._statistic.simple
        if self._data is not None and simple and simple.function == "mean":
            return sampling.ResampledMeans(self._data)
        return None

    def draw(self, state: Estimand, batch: Batch) -> StatisticTally:
        results, errors, studentise = np.empty(batch.size), np.empty(batch.size), state.stderr > 0
        if self._resampled_means:
            shown = self._resampled_means.draw(batch.stream, results, errors)
        else:
            wanted = errors if studentise else None
            shown = sampling.draw_statistics(
                batch.stream, self._population, self._size, self._statistic, results, wanted
            )
        if batch.draws is not None:
            batch.draws.append(results[:, None])
        finite = results[np.isfinite(results)]
        latest = LatestSample(shown, float(results[-1]))
        pivots = studentised.pivots(state, self._size, results, errors) if studentise else None
        return StatisticTally(
            Moments.of(finite), Sketch.of(finite), Tail.of(finite), batch.size - len(finite), latest, pivots
        )

    def draw_columns(self) -> Sequence[str]:
        return ("statistic",)

    @functools.cached_property
    def _problem(self) -> SamplingProblem:
        tail = (1 - self.parameters.coverage) / 2
        references = theory.references(self._statistic, self._population, self._size, tail)
        method = None if self._data is None else self.parameters.method
        constant = self._population.support[0] == self._population.support[1]
        infinite = theory.infinite_moment(self._statistic, self._population)
        scout, is_checked = None, True
        # Most resamples hold any given value of the data, so no rare one matters to a mean or a variance.
        if not (constant or (method and self._statistic.simple and self._statistic.is_smooth)):
            blocks, is_checked = self._blocks
            values = BOOTSTRAP_VALUES if method else VALUES
            scout = SampleScout(self._statistic, blocks, values) if is_checked else None
        return SamplingProblem(
            self._statistic, self._size, tail, method, constant, references, infinite, scout, is_checked
        )

    @functools.cached_property
    def _blocks(self) -> tuple[Blocks, bool]:
        return blocks_for(self._statistic, self._population, self._size)

    def tracked(self, state: Estimand, tally: StatisticTally | None) -> Sequence[Estimate]:
        assert tally is not None
        if tally.moments.count < FEWEST_TRACKED:
            return without_intervals(state, tally)
        return StatisticSummary(self._problem, state, tally).estimates

    def findings(self, state: Estimand, tally: StatisticTally | None) -> Findings:
        assert tally is not None
        if tally.moments.count == 0 and tally.undefined >= UNDEFINED_TO_FAIL:
            raise RunError(f"The statistic is undefined or infinite for all {tally.undefined:,} samples.")
        found = self._reported(state, tally).findings()
        if self._rounding:
            found = with_rounding(found, self._rounding)
        return found.replace(notes=(*found.notes, *self._notes))

    def answers(self, state: Estimand, tally: StatisticTally | None, findings: Findings) -> Sequence[Answer]:
        assert tally is not None
        return [answers.answer(self._reported(state, tally), findings)]

    def _reported(self, state: Estimand, tally: StatisticTally) -> StatisticSummary:
        """A report's findings and answer share one summary."""
        summary = self._latest
        if summary is None or summary.tally is not tally or summary.estimand is not state:
            summary = self._latest = StatisticSummary(self._problem, state, tally)
        return summary

    @functools.cached_property
    def _rounding(self) -> OutputRounding | None:
        return None if self._statistic.simple else rounding_of(self._statistic, self._blocks[0])

    @functools.cached_property
    def _population_plots(self) -> plots.PopulationPlots:
        return plots.PopulationPlots(self._population)

    def plots(
        self, state: Estimand, tally: StatisticTally | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        assert tally is not None
        label, estimates = self._statistic.label, {each.name: each for each in findings.estimates}
        return [
            plots.distribution_plot(tally, estimates["low"], estimates["high"], label),
            self._population_plots.population,
            self._population_plots.sample(tally.latest, self._size, label),
            convergence_plot(history, [estimates["sd"]], title="Standard error"),
        ]
