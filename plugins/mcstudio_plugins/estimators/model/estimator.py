"""The model estimator: draws the inputs, evaluates the formulas, and summarises the outputs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mcstudio.api import (
    Answer,
    Batch,
    Estimate,
    Estimator,
    Findings,
    History,
    Plot,
    Schedule,
    Stream,
    labelled,
)
from mcstudio.formula import Formulas, Program
from mcstudio.stats import designs
from mcstudio.toolkit.dependent_inputs import linearised
from mcstudio.toolkit.few_readings import FewReadingsSummary
from mcstudio.toolkit.inputs import PLAIN_DESIGN
from mcstudio.toolkit.lookup_ranges import LookupRanges
from mcstudio.toolkit.output_rounding import OutputRounding, RareRounding
from mcstudio.toolkit.output_summary import OutputSummary, tracked_estimates
from mcstudio.toolkit.outputs import PilotRun, TrialRecorder, quantile_levels
from mcstudio.toolkit.resolved_model import resolve
from mcstudio.toolkit.rounding import POINTS, rounding
from mcstudio.toolkit.saturation import lines_with_tails
from mcstudio.toolkit.series import lines_with_series
from mcstudio.toolkit.tornado import TornadoPlan
from mcstudio.toolkit.trial_share import Bulk
from mcstudio.toolkit.unseen.allowance import Unseen, unseen_of
from mcstudio.toolkit.unseen.rare_rounding import rare_roundings
from mcstudio_plugins.estimators.model import (
    angles,
    answers,
    backdrops,
    drivers,
    findings,
    first_order,
    gum,
    margins,
    plots,
    sensitivity,
)
from mcstudio_plugins.estimators.model.gum_tables import GumTables
from mcstudio_plugins.estimators.model.parameters import ModelParameters
from mcstudio_plugins.estimators.model.sensitivity import ModelTally
from mcstudio_plugins.estimators.model.whole_run import ModelPilot, WholeRunRecorder, WholeRunResults

#: So many first outputs keep a full sample of trials for their rankings.
MAIN_OUTPUTS = 4
#: A block of trials holds about this many numbers, so that it stays in the cache.
BLOCK_NUMBERS = 1 << 18


class Model(Estimator[ModelParameters, ModelPilot, ModelTally]):
    name = "model"
    state_version = 3
    title = "Uncertainty of a model"
    description = "Propagates the distributions of inputs through your formulas."
    sample_noun = "trials"
    example: ClassVar[Mapping[str, Any]] = {
        "formulas": "P = V^2 / R\noverload = P > 1.6",
        "inputs": {"V": "normal(mean=12, sd=0.1)", "R": "uniform(low=90, high=110)"},
    }
    Parameters = ModelParameters

    def __init__(self, parameters: ModelParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._resolved = resolve(
            parameters.formulas, parameters.inputs, parameters.correlations, parameters.outputs
        )
        self._stated, self._inputs, self._outputs, _ = self._resolved
        self._roundings: tuple[bytes, list[OutputRounding]] = b"", []
        self._latest: list[OutputSummary] = []
        self._plots: plots.ModelPlots | None = None
        self._steps = answers.steps_of(self._stated)
        self._is_measurement = gum.is_measurement(parameters.measurement, self._inputs)
        self._lookups = LookupRanges(self._stated, self._inputs)
        self._design = samplers["design"]
        self._replicates = designs.replicates(self._design)
        self._sobol = parameters.sensitivity and not self._inputs.dependent
        width = len(self._inputs.names) + len(self._outputs)
        self._block = max(1 << (BLOCK_NUMBERS // width).bit_length() - 1, 2048)

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("uniform", "normal", "design")

    def fewest_for_tolerance(self) -> int:
        # As in JCGM 101, 7.9.4. Fewer cannot tell an infinite variance, which no probability has.
        return 0 if all(output.is_condition for output in self._outputs) else 10_000

    def start(self, stream: Stream) -> ModelPilot:
        levels = quantile_levels(self.parameters.coverage, self.parameters.percentiles)
        wanted = min(int(50 / min(*levels, 1 - max(levels))), 1 << 16)
        is_plain = self._design.name == PLAIN_DESIGN and not self._sobol
        trials, results = np.empty((len(self._inputs.names), 2048)), []
        for _ in range(0, 1 if is_plain else wanted, 2048):
            if is_plain:
                self._inputs.fill(stream, trials)
            else:  # By inversion, as under a design, which leaves the normal sampler no part in the run.
                points = stream.uniform.draw(self._inputs.dimension * 2048).reshape(-1, 2048)
                self._inputs.from_points(points, trials)
            results.append(self._program.evaluate(trials))
        bulk = Bulk.of(results[-1])
        plan = TornadoPlan.of(self._inputs, self._outputs, self._program, bulk, trials, results[-1])
        return ModelPilot(**vars(PilotRun.of(np.hstack(results), levels)), bulk=bulk, plan=plan)

    def schedule(self, state: ModelPilot) -> Schedule:
        inputs = len(self._inputs.varying)
        evaluation = 1 + len(self._stated.text) / 40 + 200 * self._program.calls
        drawing = 2 if self._design.name == PLAIN_DESIGN else 8
        nanoseconds = inputs * drawing + evaluation + 4 * len(self._outputs)
        nanoseconds += 40 * len(self._inputs.copula.names) ** 0.5
        if self._sobol:
            nanoseconds += inputs * (2 + evaluation + len(self._outputs))
        largest = max(1 << int(1.6e7 / nanoseconds).bit_length() - 1, 1024)
        # Even a tiny batch costs half a millisecond to summarise, so they grow faster than usual.
        return designs.schedule_for(self._design, largest, growth=0.4)

    def draw(self, state: ModelPilot, batch: Batch) -> ModelTally:
        inputs, program = self._inputs, self._program
        recorder = TrialRecorder(batch, inputs, self._stated, self._replicates, state, self._outputs)
        shape = self._replicates, len(self._outputs), len(inputs.names), sensitivity.COLUMNS
        swaps = np.zeros(shape) if self._sobol else None
        rows = [output.row for output in self._outputs]
        main, others = (
            drivers.TrialPicker(batch.start, each) for each in (rows[:MAIN_OUTPUTS], rows[MAIN_OUTPUTS:])
        )
        share = backdrops.BackdropRecorder(batch)
        whole_run = WholeRunRecorder(batch.start, state, inputs, self._outputs)
        for replicate, (trials, *partners) in inputs.blocks(batch, self._block, sets=1 + self._sobol):
            results = program.evaluate(trials, recorder.next_results(trials.shape[1]))
            recorder.add(replicate, trials)
            for each in (main, others, share, whole_run):
                each.add(trials, results)
            if swaps is not None:
                own = swaps[replicate]
                sensitivity.add_swaps(program, state, inputs.varying, trials, results, partners[0], own)
        if swaps is not None:
            swaps[np.isinf(swaps)] = np.nan  # Infinities of both signs would warn when merged.
        planes, first_margins = share.tallies(self._planes, self._margins, inputs)
        return ModelTally(
            **vars(recorder.tally()),
            sensitivity=swaps,
            whole_run=whole_run.tally(),
            samples=main.samples(),
            other_samples=others.samples(),
            backdrops=planes,
            margins=first_margins,
        )

    def draw_columns(self) -> Sequence[str]:
        units = {each.name: each.unit for each in self._outputs} | self._inputs.units
        names = dict.fromkeys(
            (*self._inputs.names, *(self._inputs.lines.get(name, name) for name in self._stated.outputs))
        )
        return tuple(labelled(name, units.get(name)) for name in names)

    def _summaries(self, state: ModelPilot, tally: ModelTally | None) -> list[OutputSummary]:
        assert tally is not None
        coverage, percentiles, unseen = self.parameters.coverage, self.parameters.percentiles, self._unseen
        return [
            FewReadingsSummary(
                each, tally, state, coverage, unseen[each.row], percentiles, inputs=self._inputs
            )
            for each in self._outputs
        ]

    def _reported(self, state: ModelPilot, tally: ModelTally | None) -> list[OutputSummary]:
        """A report's findings, answers and plots share one set of summaries."""
        summaries = self._latest
        if not (summaries and summaries[0].tally is tally and summaries[0].pilot is state):
            summaries = self._latest = self._summaries(state, tally)
        return summaries

    @cached_property
    def _margins(self) -> margins.Margins:
        return margins.Margins(self._stated, self._inputs, self._outputs)

    @cached_property
    def _linear(self) -> dict[str, first_order.FirstOrder]:
        """The first-order results of the outputs and of the margins."""
        own = self._margins
        if self._inputs.linear:
            own = margins.Margins(linearised(self._stated, self._inputs), self._inputs, self._outputs)
        program, outputs = own.program, list(own.outputs.values())
        coverage = self.parameters.coverage
        return self._first_order | (
            first_order.propagate(program, self._inputs, outputs, coverage) if program else {}
        )

    @cached_property
    def _planes(self) -> list[backdrops.Plane]:
        sizes = {name: each.contributions for name, each in self._linear.items()}
        return backdrops.planes_of(self._outputs, self._margins, len(self._inputs.names), sizes)

    @cached_property
    def _wrapping(self) -> tuple[list[angles.Branch], list[angles.Split]]:
        return angles.find(self._stated, self._inputs)

    @property
    def _angles(self) -> list[angles.Branch]:
        return self._wrapping[0]

    @cached_property
    def _plain_formulas(self) -> Formulas:
        return angles.on_branches(self._stated, self._angles)

    @cached_property
    def _formulas(self) -> Formulas:
        return lines_with_series(lines_with_tails(self._plain_formulas), self._inputs)

    @cached_property
    def _program(self) -> Program:
        return Program(self._formulas, self._inputs.names, self._inputs.kinds)

    @cached_property
    def _whole_run(self) -> WholeRunResults:
        return WholeRunResults(self._resolved, self._formulas)

    def _rounding(self, tally: ModelTally) -> list[OutputRounding]:
        """For each output, from the first trials. Those soon stop changing, so the last result is kept."""
        points = tally.head.rows[:POINTS, : len(self._inputs.names)].T
        known, found = self._roundings
        if not found or known != points.tobytes():
            rows, rare = rounding(self._program, points), self._rare_roundings
            found = [
                OutputRounding(each.name, rows[each.row], each.is_condition, rare.get(each.row))
                for each in self._outputs
            ]
            self._roundings = points.tobytes(), found
        return found

    @cached_property
    def _rare_roundings(self) -> dict[int, RareRounding]:
        return rare_roundings(self._program, self._unseen)

    @cached_property
    def _unseen(self) -> dict[int, Unseen]:
        return unseen_of(self._formulas, self._inputs, self._outputs)

    @cached_property
    def _first_order(self) -> dict[str, first_order.FirstOrder]:
        inputs, program, plain = self._inputs, self._program, None
        if inputs.linear:
            program = Program(linearised(self._plain_formulas, inputs), inputs.names, inputs.kinds)
        elif self._formulas is not self._plain_formulas and len(inputs.varying) < len(inputs.names):
            plain = Program(self._plain_formulas, inputs.names, inputs.kinds)
        return first_order.propagate(program, inputs, self._outputs, self.parameters.coverage, plain)

    @cached_property
    def _gum_tables(self) -> GumTables:
        return GumTables(
            self._inputs, self._outputs, self._first_order, self.parameters.coverage, self._is_measurement
        )

    @np.errstate(all="ignore")  # Values may reach either end of the range of floats.
    def tracked(self, state: ModelPilot, tally: ModelTally | None) -> Sequence[Estimate]:
        return tracked_estimates(self._summaries(state, tally))

    @np.errstate(all="ignore")
    def findings(self, state: ModelPilot, tally: ModelTally | None) -> Findings:
        assert tally is not None
        summaries = self._reported(state, tally)
        branches, splits = self._wrapping
        roundings, split = self._rounding(tally), {each.name for each in splits}
        found = findings.findings(
            self.parameters, self._inputs, summaries, roundings, self._gum_tables, tally, split
        )
        notes = [each.note for each in branches] + [each.note for each in splits]
        tables = self._whole_run.tables(summaries, state, tally.whole_run)
        beyond = self._lookups.notes(tally.head.rows[:, : len(self._inputs.names)].T)
        return found.replace(notes=(*beyond, *notes, *found.notes), tables=(*found.tables, *tables))

    @np.errstate(all="ignore")
    def answers(self, state: ModelPilot, tally: ModelTally | None, findings: Findings) -> Sequence[Answer]:
        summaries, is_chosen = self._reported(state, tally), bool(self.parameters.outputs)
        return answers.answers(
            summaries, findings, self._steps, *self._wrapping, is_chosen, self._first_order
        )

    @np.errstate(all="ignore")
    def plots(
        self, state: ModelPilot, tally: ModelTally | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        assert tally is not None
        drawing = self._plots
        if drawing is None or drawing.head is not tally.head:
            drawing = self._plots = plots.ModelPlots(
                tally.head,
                self._program,
                self._inputs,
                self._margins,
                self._planes,
                self._linear,
                self._is_measurement,
            )
        estimates = {estimate.name: estimate for estimate in findings.estimates}
        summaries = self._reported(state, tally)
        tornadoes = self._whole_run.tornadoes(summaries, state, tally.whole_run)
        return drawing.plots(summaries, tally, estimates, history, self.sample_noun, tornadoes)
