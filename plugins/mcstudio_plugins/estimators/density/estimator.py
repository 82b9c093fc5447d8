"""Rounds carry the chains on. In a long round each batch moves its own quarter of them."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from mcstudio import api
from mcstudio.api import Array, Batch, Estimate, Findings, History, InputError, Plot, parameter
from mcstudio.formula import BoundsField, DistributionField, Formula, FormulaField, Node, Program
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.trees import build, number
from mcstudio_plugins.estimators.density import plots
from mcstudio_plugins.estimators.density.chains import sweep
from mcstudio_plugins.estimators.density.draws import (
    PLOTTED_POINTS,
    TRACED_CHAINS,
    TRACED_SWEEPS,
    Draws,
    Scale,
)
from mcstudio_plugins.estimators.density.exploration import CHAINS
from mcstudio_plugins.estimators.density.logarithm import in_logs
from mcstudio_plugins.estimators.density.quadrature import integrate
from mcstudio_plugins.estimators.density.rejection import Envelope
from mcstudio_plugins.estimators.density.summary import Setting, Summary
from mcstudio_plugins.estimators.density.tails import Tails
from mcstudio_plugins.estimators.density.target import UNDEFINED, Target
from mcstudio_plugins.estimators.density.warmup import survey

MOST_VARIABLES = 20
GROUPS = 4
#: Rounds shorter than this many sweeps are one batch.
FEWEST_SHARED_SWEEPS = 256
FOR_REJECTION = {"method": ["rejection"]}


class DensityParameters(api.Parameters):
    formula: FormulaField = parameter(help="The density. It need not integrate to 1.")
    bounds: BoundsField = parameter(help="The range of each variable. An end may be -inf or inf.")
    log_density: bool = parameter(
        False, label="Formula is the log", help="The formula is the density's logarithm."
    )
    method: Literal["metropolis", "rejection"] = parameter(
        "metropolis",
        help="metropolis: chains, for any density. rejection: independent draws under an envelope.",
    )
    ceiling: float | None = parameter(
        None,
        help="The formula never passes this times the envelope's density.",
        shown_when=FOR_REJECTION,
    )
    envelope: Annotated[
        dict[str, DistributionField], api.Editor("distributions", names_from=("formula",))
    ] = parameter(
        {},
        help="What proposes each variable. Without one, it is uniform between its bounds, "
        "and its density counts as 1.",
        shown_when=FOR_REJECTION,
    )


class State(api.Record, stored_as="density.state"):
    setting: Setting
    #: The draws of the finished rounds. Its `ends` are where the chains stand.
    draws: Draws


class Density(api.Estimator[DensityParameters, State, Draws]):
    name = "density"
    state_version = 1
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
        self._box = Box(parameters.bounds, parameters.formula.variables, MOST_VARIABLES)
        self._form = in_logs(build("exp", root) if parameters.log_density else root)
        self._plain = Target(self._program(self._form.log, self._form.sign), self._box)
        self._envelope = None
        if parameters.method == "rejection":
            if (ceiling := parameters.ceiling) is None or not (parameters.log_density or ceiling > 0):
                raise InputError(
                    "Rejection needs a ceiling above 0 that the density never passes.", "ceiling"
                )
            log_ceiling = ceiling if parameters.log_density else math.log(ceiling)
            self._envelope = Envelope(self._plain, parameters.envelope, log_ceiling)

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("uniform", "normal")

    def start(self, stream: api.Stream) -> State:
        box, whole = self._box, self._plain.program
        found = survey(whole, self._terms, box, stream)
        scale = Scale.of(found.pilot, box.low, box.high)
        tails = Tails.of(self._plain, found, scale.spread, stream)
        sound = not tails.defect and tails.orders.min() > 3
        reference = integrate(Target(whole, box, found.stretched > 0), found.mixture) if sound else None
        acceptance = self._envelope.acceptance(found, stream) if self._envelope else None
        draws = Draws.empty(box.dimension, found.peaks.shape[1]).replace(ends=found.z)
        return State(Setting(found, scale, tails, reference, acceptance), draws)

    def schedule(self, state: State) -> api.Schedule:
        dimension, setting = self._box.dimension, state.setting
        if setting.acceptance is not None:
            largest = max(int(400_000 * setting.acceptance / dimension), 8)
            return api.Schedule(first=min(CHAINS, largest), largest=largest, growth=0.5)
        done, components = int(state.draws.counts[0]), len(setting.survey.mixture.weights)
        longest = 20_000 // (3 + dimension + components * (1 + dimension**2 // 40))
        sweeps = min(max(4, min(done, FEWEST_SHARED_SWEEPS), done // 4), longest)
        share = sweeps * CHAINS // (GROUPS if done >= FEWEST_SHARED_SWEEPS else 1)
        return api.Schedule(first=share, largest=share, total=sweeps * CHAINS)

    def is_settled(self, state: State) -> bool:
        """No tolerance can be met when a result does not exist, or has no reliable interval."""
        tails = state.setting.tails
        return bool(state.draws.counts.sum() >= 1e6 and (tails.defect or tails.orders.min() <= 4.02))

    def draw(self, state: State, batch: Batch) -> Draws:
        tally = Draws.empty(self._box.dimension, len(state.draws.visits))
        if self._envelope is None:
            return self._move_chains(state, batch, tally)
        setting, machine = state.setting, self._plain.machine()
        assert setting.acceptance is not None
        blocks = list(self._envelope.draws(machine, batch.size, setting.acceptance, batch.stream))
        points = np.hstack([block for block, _ in blocks])
        # Independent draws are dealt out as if to chains, so that one summary serves both methods.
        for offset, count in ((0, head := min(-batch.start % CHAINS, batch.size)), (head, batch.size - head)):
            padded = np.zeros((len(points), -(-count // CHAINS) * CHAINS))
            padded[:, :count] = points[:, offset : offset + count]
            x = np.ascontiguousarray(padded.reshape(len(points), -1, CHAINS).transpose(1, 0, 2))
            tally.add(setting.scale, x, np.zeros((len(x), CHAINS)), count, (batch.start + offset) % CHAINS)
        tally.moves[:, 0] = batch.size, sum(proposed for _, proposed in blocks)
        self._plain.refuse_if_negative(machine, float(np.median(self._plain.at(points[:, :9])[1])))
        if batch.draws is not None:
            batch.draws.append(points.T)
        return tally.replace(undefined=machine[-1][UNDEFINED], points=points[:2, :PLOTTED_POINTS].copy())

    def adapt(self, state: State, tally: Draws, stream: api.Stream) -> State:
        return State(state.setting, state.draws.merge(tally).replace(ends=tally.ends))

    def tracked(self, state: State, tally: Draws | None) -> Sequence[Estimate]:
        return Summary(self._box, state.setting, _so_far(state, tally)).estimates()

    def findings(self, state: State, tally: Draws | None) -> Findings:
        return Summary(self._box, state.setting, _so_far(state, tally)).findings()

    def plots(
        self, state: State, tally: Draws | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        names, setting, draws = self._box.names, state.setting, _so_far(state, tally)
        histograms = [plots.histogram(self._plain, setting, draws, j) for j in range(min(len(names), 2))]
        return [
            *([plots.cloud(names, setting, draws)] if len(names) > 1 else []),
            histograms[0],
            plots.under_envelope(self._plain, self._envelope, setting)
            if self._envelope
            else plots.trace(names[0], draws),
            api.convergence_plot(history, findings.estimates[:1], self.sample_noun),
            *(histograms[1:] or [api.error_plot(history, findings.estimates[0], self.sample_noun)]),
        ]

    def draw_columns(self) -> Sequence[str]:
        return self._box.names if self._envelope else (*self._box.names, "chain number")

    def _program(self, log: Node, sign: Node) -> Program:
        return Program(
            [Formula.of(self.parameters.formula.text, root) for root in (log, sign)], self._box.names
        )

    @functools.cached_property
    def _terms(self) -> list[Program]:
        terms = self._form.terms
        return [self._program(term, number(1.0)) for term in terms] if len(terms) > 1 else []

    def _move_chains(self, state: State, batch: Batch, tally: Draws) -> Draws:
        found, schedule = state.setting.survey, self.schedule(state)
        assert schedule.total is not None
        width = CHAINS * schedule.largest // schedule.total
        first = batch.start // schedule.largest * width
        z = state.draws.ends[:, first : first + width].copy()
        target = Target(self._plain.program, self._box, found.stretched > 0)
        machine, left = target.machine(), batch.size
        points, trace = tally.points, tally.trace
        for sweeps in sweep(machine, found.mixture, z, -(-left // width), batch.stream, jumps=True):
            tally.add(state.setting.scale, sweeps.x, sweeps.modes, left, first)
            tally.moves[0] += sweeps.accepted
            tally.moves[1] += sweeps.logs.size
            if batch.draws is not None:
                chains = np.tile(first + 1.0 + np.arange(width), len(sweeps.x))
                batch.draws.append(np.column_stack([_rows(sweeps.x), chains])[:left])
            if state.draws.points.shape[1] + points.shape[1] < PLOTTED_POINTS:
                points = np.hstack([points, _rows(sweeps.x[:, :2])[:left].T])
            if first == 0:
                trace = np.vstack([trace, sweeps.x[:, 0, :TRACED_CHAINS]])[-TRACED_SWEEPS:]
            left -= sweeps.logs.size
        target.refuse_if_negative(machine, found.usual_log)
        return tally.replace(undefined=machine[-1][UNDEFINED], points=points, trace=trace, ends=z)


def _rows(x: Array) -> Array:
    """From x[sweep, variable, chain] to a row for each draw."""
    return x.transpose(0, 2, 1).reshape(-1, x.shape[1])


def _so_far(state: State, tally: Draws | None) -> Draws:
    return state.draws if tally is None else state.draws.merge(tally)
