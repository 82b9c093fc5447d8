"""Rounds carry the chains on. In a long round each batch moves its own quarter of them."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from mcstudio import api
from mcstudio.api import Estimate, Findings, History, Plot
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.logarithm import in_logs
from mcstudio.toolkit.trees import build, program_of
from mcstudio_plugins.estimators.density import draws, plots
from mcstudio_plugins.estimators.density.draws import DensityState, DensityTally, DrawScale
from mcstudio_plugins.estimators.density.findings import DrawSummary
from mcstudio_plugins.estimators.density.modes import CHAINS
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
        root = parameters.formula.root
        self._box = box = Box(parameters.bounds, {"formula": parameters.formula}, MOST_VARIABLES)
        self._form = in_logs(build("exp", root) if parameters.log_density else root)
        self._density = LogDensity(program_of(box.names, self._form.log, self._form.sign), box)
        self._envelope = Envelope(self._density, parameters) if parameters.method == "rejection" else None

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("uniform", "normal")

    def start(self, stream: api.Stream) -> DensityState:
        survey = warm_up(self._density, self._form.terms, stream)
        scale = DrawScale.of(survey.pilot, self._box)
        tails = Tails.of(self._density, survey, scale.spread, stream)
        reference = None if tails.lack_moment(3).any() else reference_moments(self._density, survey, scale)
        acceptance = self._envelope.acceptance(survey, stream) if self._envelope else None
        return DensityState(survey, scale, tails, reference, acceptance, DensityTally.before_any(survey))

    def schedule(self, state: DensityState) -> api.Schedule:
        dimension, components = self._box.dimension, len(state.survey.mixture.weights)
        if state.acceptance is not None:
            largest = max(int(400_000 * state.acceptance / dimension), 8)
            return api.Schedule(first=min(CHAINS, largest), largest=largest, growth=0.5)
        done = int(state.draws.counts[0])
        longest = 20_000 // (3 + dimension + components * (1 + dimension**2 // 40))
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
        return draws.by_metropolis(self._density, chains, state, batch)

    def adapt(self, state: DensityState, tally: DensityTally, stream: api.Stream) -> DensityState:
        return state.including(tally)

    def tracked(self, state: DensityState, tally: DensityTally | None) -> Sequence[Estimate]:
        return DrawSummary(self._box, state.including(tally)).estimates()

    def findings(self, state: DensityState, tally: DensityTally | None) -> Findings:
        return self._box.with_remarks(DrawSummary(self._box, state.including(tally)).findings())

    def plots(
        self, state: DensityState, tally: DensityTally | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        names, state, density = self._box.names, state.including(tally), self._density
        histograms = [plots.histogram(density, state, j) for j in range(min(len(names), 2))]
        return [
            *([plots.cloud(names, state)] if len(names) > 1 else []),
            histograms[0],
            plots.under_envelope(density, self._envelope, state)
            if self._envelope
            else plots.trace(names[0], state),
            api.convergence_plot(history, findings.estimates[:1], self.sample_noun),
            *(histograms[1:] or [api.error_plot(history, findings.estimates[0], self.sample_noun)]),
        ]

    def draw_columns(self) -> Sequence[str]:
        return self._box.names if self._envelope else (*self._box.names, "chain number")
