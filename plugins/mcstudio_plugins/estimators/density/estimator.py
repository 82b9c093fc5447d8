"""Rounds carry the chains on. In a long round each batch moves its own quarter of them."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from mcstudio import api
from mcstudio.api import Answer, Estimate, Findings, History, Plot
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.factors import Factor, independent_factors, joined, product
from mcstudio.toolkit.saturation import with_tails
from mcstudio.toolkit.series import with_series
from mcstudio.toolkit.trees import build
from mcstudio_plugins.estimators.density import answers, draws, plots
from mcstudio_plugins.estimators.density.draws import DensityState, DensityTally, DrawScale
from mcstudio_plugins.estimators.density.findings import DrawSummary
from mcstudio_plugins.estimators.density.modes import CHAINS
from mcstudio_plugins.estimators.density.noise import without_noise
from mcstudio_plugins.estimators.density.parameters import DensityParameters
from mcstudio_plugins.estimators.density.reference import reference_moments
from mcstudio_plugins.estimators.density.rejection import Envelope
from mcstudio_plugins.estimators.density.tails import Tails
from mcstudio_plugins.estimators.density.warmup import warm_up

MOST_VARIABLES = 20
GROUPS = 4
#: Rounds shorter than this many sweeps are one batch.
FEWEST_SHARED_SWEEPS = 256


class Density(api.Estimator[DensityParameters, DensityState, DensityTally]):
    name = "density"
    state_version = 2
    title = "Sample a density"
    description = "Draws from a density typed as a formula, by Metropolis chains or by rejection."
    sample_noun = "draws"
    example: ClassVar[Mapping[str, Any]] = {
        "formula": "exp(-(x + 2)^2/2 - y^2/2) + 4*exp(-2*(x - 4)^2 - 4*(y - x + 2)^2)",
        "bounds": {"x": ["-inf", "inf"], "y": ["-inf", "inf"]},
    }
    Parameters = DensityParameters

    def __init__(self, parameters: DensityParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._latest: tuple[object, object, DensityState] | None = None
        self._box = box = Box(parameters.bounds, {"formula": parameters.formula}, MOST_VARIABLES)
        root = build("exp", parameters.formula.root) if parameters.log_density else parameters.formula.root
        root = with_series(with_tails(root), box.names, box.low, box.high)
        self._factors = [without_noise(each, box) for each in independent_factors(root, box)]
        if any(each.is_trimmed for each in self._factors):
            root = product([each.form.value for each in self._factors])
        self._density = Factor(box, list(range(box.dimension)), root).density
        self._envelope = Envelope(self._density, parameters) if parameters.method == "rejection" else None

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("uniform", "normal")

    def start(self, stream: api.Stream) -> DensityState:
        factors = self._factors
        surveys = [warm_up(factor, stream) for factor in factors]
        scale = DrawScale.of(joined(factors, [survey.pilot for survey in surveys]), self._box)
        tails = Tails.of_all(factors, surveys, scale.spread)
        reference = joined(
            factors, [reference_moments(*each, scale, tails) for each in zip(factors, surveys, strict=True)]
        )
        top = joined(factors, [survey.peaks[:, 0] for survey in surveys])
        acceptance = self._envelope.acceptance(factors, surveys, stream) if self._envelope else None
        tally = DensityTally.before_any(surveys, joined(factors, [survey.z for survey in surveys]))
        return DensityState(tuple(surveys), top, scale, tails, reference, acceptance, tally)

    def schedule(self, state: DensityState) -> api.Schedule:
        if state.acceptance is not None:
            largest = max(int(400_000 * state.acceptance / self._box.dimension), 8)
            return api.Schedule(first=min(CHAINS, largest), largest=largest, growth=0.5)
        done = int(state.draws.counts[0])
        costs = (
            s.stride * (3 + len(s.z) + len(s.mixture.weights) * (1 + len(s.z) ** 2 // 40))
            for s in state.surveys
        )
        longest = max(20_000 // sum(costs), 4)
        sweeps = min(max(4, min(done, FEWEST_SHARED_SWEEPS), done // 4), longest)
        share = sweeps * CHAINS // (GROUPS if done >= FEWEST_SHARED_SWEEPS else 1)
        return api.Schedule(first=share, largest=share, total=sweeps * CHAINS)

    def is_settled(self, state: DensityState) -> bool:
        """No tolerance can be met when a result does not exist, or has no reliable interval."""
        return bool(state.draws.counts.sum() >= 1e6 and state.tails.lack_moment(4).any())

    def draw(self, state: DensityState, batch: api.Batch) -> DensityTally:
        if self._envelope is not None:
            return draws.by_rejection(self._density, self._envelope, state, batch)
        schedule = self.schedule(state)
        width = CHAINS * schedule.largest // (schedule.total or 1)
        chains = batch.start // schedule.largest * width + np.arange(width)
        return draws.by_metropolis(self._factors, chains, state, batch)

    def adapt(self, state: DensityState, tally: DensityTally, stream: api.Stream) -> DensityState:
        return state.including(tally)

    def tracked(self, state: DensityState, tally: DensityTally | None) -> Sequence[Estimate]:
        return DrawSummary(self._box, self._factors, state.including(tally)).estimates()

    def _reported(self, state: DensityState, tally: DensityTally | None) -> DensityState:
        """A report's findings, answers and plots share one merge."""
        latest = self._latest
        if latest is None or latest[0] is not state or latest[1] is not tally:
            latest = self._latest = state, tally, state.including(tally)
        return latest[2]

    def findings(self, state: DensityState, tally: DensityTally | None) -> Findings:
        found = DrawSummary(self._box, self._factors, self._reported(state, tally)).findings()
        labels = itertools.product(self._box.names, ("Mean", "Standard deviation"))
        estimates = tuple(
            each.replace(label=label, output=name)
            for each, (name, label) in zip(found.estimates, labels, strict=True)
        )
        return self._box.with_remarks(found.replace(estimates=estimates))

    def answers(
        self, state: DensityState, tally: DensityTally | None, findings: Findings
    ) -> Sequence[Answer]:
        return answers.answers(self._reported(state, tally), findings)

    def plots(
        self, state: DensityState, tally: DensityTally | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        names, state, density = self._box.names, self._reported(state, tally), self._density
        histograms = [plots.histogram(density, state, j) for j in range(len(names))]
        means = findings.estimates[::2]
        return [
            *([plots.cloud(names, state, findings)] if len(names) > 1 else []),
            *histograms,
            plots.under_envelope(density, self._envelope, state)
            if self._envelope
            else plots.trace(names[0], state),
            *(
                api.convergence_plot(history, [each], self.sample_noun, f"Mean of {each.output}")
                for each in means
            ),
            *([] if len(names) > 1 else [api.error_plot(history, means[0], self.sample_noun)]),
        ]

    def draw_columns(self) -> Sequence[str]:
        return self._box.names if self._envelope else (*self._box.names, "chain number")
