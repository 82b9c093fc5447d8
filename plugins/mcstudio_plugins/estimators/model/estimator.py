"""The model estimator: draws the inputs, evaluates the formulas, and reads the result."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mcstudio.api import (
    Array,
    Batch,
    Estimate,
    Estimator,
    Findings,
    History,
    Plot,
    RunError,
    Schedule,
    Stream,
    convergence_plot,
)
from mcstudio.formula import Program
from mcstudio.stats import designs
from mcstudio.stats.head import PLOTTED_POINTS, Head
from mcstudio.stats.moments import Moments
from mcstudio.stats.quantiles import Sketch
from mcstudio_plugins.estimators.model import comparison, divergence, first_order, plots, sensitivity
from mcstudio_plugins.estimators.model.inputs import Inputs
from mcstudio_plugins.estimators.model.outputs import outputs_of
from mcstudio_plugins.estimators.model.parameters import ModelParameters
from mcstudio_plugins.estimators.model.reading import Reading, probabilities
from mcstudio_plugins.estimators.model.tally import (
    REPLICATE_COLUMNS,
    ModelTally,
    OutputTally,
    Pilot,
    add_to_replicate,
)

PLOTTED_OUTPUTS = 4
#: A block of trials holds about this many numbers, so that it stays in the cache.
BLOCK_NUMBERS = 1 << 18
#: A model that is undefined in this many trials, and defined in none, has failed.
HOPELESS = 10_000


class Model(Estimator[ModelParameters, Pilot | None, ModelTally]):
    name = "model"
    state_version = 1
    title = "Uncertainty of a model"
    description = "Propagates the distributions of inputs through your formulas, as in JCGM 101."
    sample_noun = "trials"
    example: ClassVar[Mapping[str, Any]] = {
        "formulas": "P = V^2 / R\noverload = P > 1.6",
        "inputs": {"V": "normal(mean=12, sd=0.1)", "R": "uniform(low=90, high=110)"},
    }
    Parameters = ModelParameters

    def __init__(self, parameters: ModelParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._inputs = Inputs(parameters)
        self._program = Program(parameters.formulas, self._inputs.names)
        self._outputs = outputs_of(parameters.formulas, self._inputs)
        self._design = samplers["design"]
        self._replicates = designs.replicates(self._design)
        # Plain sampling need not go through uniform points, and is much faster when it does not.
        self._direct = self._design.name == "random"
        self._sobol = parameters.sensitivity and not self._inputs.dependent
        width = len(self._inputs.names) + len(self._outputs)
        self._block = max(1 << (BLOCK_NUMBERS // width).bit_length() - 1, 2048)

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("uniform", "normal", "design")

    def fewest_for_tolerance(self) -> int:
        # As in JCGM 101, 7.9.4. Fewer cannot tell an infinite variance, which no probability has.
        return 0 if all(output.is_condition for output in self._outputs) else 10_000

    def start(self, stream: Stream) -> Pilot | None:
        if self._replicates == 1 and not self._sobol:
            return None
        wanted = min(int(100 / (1 - self.parameters.coverage)), 1 << 16)
        results = []
        for _ in range(0, wanted, 2048):
            trials = np.empty((len(self._inputs.names), 2048))
            self._inputs.fill(stream, trials)
            results.append(self._program.evaluate(trials))
        return Pilot.of(np.hstack(results), probabilities(self.parameters.coverage))

    def schedule(self, state: Pilot | None) -> Schedule:
        inputs = len(self._inputs.varying)
        evaluation = 1 + len(self.parameters.formulas.text) / 40
        nanoseconds = inputs * (2 if self._direct else 8) + evaluation + 4 * len(self._outputs)
        nanoseconds += 40 * len(self._inputs.copula.names) ** 0.5
        if self._sobol:
            nanoseconds += inputs * (2 + evaluation + len(self._outputs))
        largest = max(1 << int(1.6e7 / nanoseconds).bit_length() - 1, 1024)
        # Even a tiny batch costs half a millisecond to summarise, so they grow faster than usual.
        return designs.schedule_for(self._design, largest, growth=0.4)

    def draw(self, state: Pilot | None, batch: Batch) -> ModelTally:
        inputs, outputs = len(self._inputs.names), len(self._outputs)
        results = np.empty((outputs, batch.size))
        head = Head(np.empty((0, inputs + outputs)))
        first_undefined = [Head(np.empty((0, inputs)), 1)] * outputs
        sums = np.zeros((self._replicates, outputs, REPLICATE_COLUMNS)) if self._replicates > 1 else None
        swaps = np.zeros((self._replicates, outputs, inputs, sensitivity.COLUMNS)) if self._sobol else None
        done = 0
        for replicate, trials, partners in self._blocks(batch):
            block = self._program.evaluate(trials, results[:, done : done + trials.shape[1]])
            if (room := PLOTTED_POINTS - batch.start - done) > 0:
                head = head.merge(Head(np.vstack([trials[:, :room], block[:, :room]]).T))
            if batch.draws is not None:
                batch.draws.append(np.vstack([trials, block]).T)
            if not (finite := np.isfinite(block)).all():
                for row in np.flatnonzero(~finite.all(axis=1)):
                    example = Head(trials.T[[finite[row].argmin()]], 1)
                    first_undefined[row] = first_undefined[row].merge(example)
            if state is not None:
                block = np.ascontiguousarray(block)
            if state is not None and sums is not None:
                add_to_replicate(block, state.centre, state.scale, state.quantiles, sums[replicate])
            if state is not None and swaps is not None:
                rows = self._inputs.varying
                sensitivity.add_swaps(self._program, state, rows, trials, block, partners, swaps[replicate])
            done += block.shape[1]
        if swaps is not None:
            swaps[np.isinf(swaps)] = np.nan  # Infinities of both signs would warn when merged.
        tallies = []
        for name, values, undefined in zip(self._program.outputs, results, first_undefined, strict=True):
            defined = values[np.isfinite(values)] if len(undefined.rows) else values
            sketch = None if name in self.parameters.formulas.conditions else Sketch.of(defined)
            tallies.append(OutputTally(Moments.of(defined), sketch, undefined))
        return ModelTally(batch.size, tuple(tallies), head, sums, swaps)

    def _blocks(self, batch: Batch) -> Iterator[tuple[int, Array, Array]]:
        """A replicate's index, a block of its trials, and for Sobol indices an independent block."""
        sets, inputs = 1 + self._sobol, self._inputs
        space = np.empty(sets * len(inputs.names) * min(self._block, batch.size))

        def empty(size: int) -> Array:
            return space[: sets * len(inputs.names) * size].reshape(sets, len(inputs.names), size)

        if self._direct:
            for done in range(0, batch.size, self._block):
                batch.stream.raise_if_cancelled()
                trials = empty(min(self._block, batch.size - done))
                for each in trials:
                    inputs.fill(batch.stream, each)
                yield 0, trials[0], trials[-1]
        else:
            for replicate, points in designs.blocks(batch, sets * inputs.dimension, self._block):
                trials = empty(points.shape[1])
                for each, own in zip(trials, points.reshape(sets, inputs.dimension, -1), strict=True):
                    inputs.from_points(own, each)
                yield replicate, trials[0], trials[-1]

    def draw_columns(self) -> Sequence[str]:
        return (*self._inputs.names, *self._program.outputs)

    def _readings(self, state: Pilot | None, tally: ModelTally) -> list[Reading]:
        coverage, causes = self.parameters.coverage, self._causes
        return [Reading(output, tally, state, coverage, causes.get(output.row)) for output in self._outputs]

    @cached_property
    def _causes(self) -> dict[int, divergence.Cause]:
        return divergence.causes(self._program, self._inputs, self._outputs)

    @cached_property
    def _first_order(self) -> dict[str, first_order.FirstOrder]:
        return first_order.propagate(self._program, self._inputs, self._outputs, self.parameters.coverage)

    @np.errstate(all="ignore")  # Values may reach either end of the range of floats.
    def tracked(self, state: Pilot | None, tally: ModelTally | None) -> Sequence[Estimate]:
        assert tally is not None
        main, *others = self._readings(state, tally)
        estimates = [reading.mean for reading in (main, *others)]
        if not main.output.is_condition:
            # Their intervals would cost more than all the rest.
            low, _, high = main.sketch.quantile(probabilities(self.parameters.coverage))
            values = {"sd": main.moments.sd[0], "low": low, "high": high}
            estimates += [Estimate(f"{main.name}.{name}", value) for name, value in values.items()]
        return estimates

    @np.errstate(all="ignore")
    def findings(self, state: Pilot | None, tally: ModelTally | None) -> Findings:
        assert tally is not None
        readings, names = self._readings(state, tally), self._inputs.names
        estimates: list[Estimate] = []
        indices: list[Estimate] = []
        warnings = []
        for reading in readings:
            own = reading.estimates()
            estimates += own
            warnings.append(reading.warning(names, own))
            if tally.sensitivity is not None and reading.output.drivers:
                trusted = own[0].trusted
                rows = self._inputs.varying
                found = sensitivity.indices(reading.output, names, rows, tally.sensitivity, trusted=trusted)
                indices += found
                warnings.append(sensitivity.warning(reading.name, found))
        if tally.count >= HOPELESS and not any(reading.moments.count for reading in readings):
            raise RunError(warnings[0])
        if self.parameters.sensitivity and not self._sobol:
            warnings.append(
                "There are no Sobol indices: they share the variance among independent inputs, "
                f"but {', '.join(self._inputs.dependent)} are correlated or paired."
            )
        by_name = {estimate.name: estimate for estimate in estimates}
        return Findings(
            (*estimates, *indices),
            comparison.tables(self._first_order, by_name, self.parameters.coverage),
            tuple(filter(None, warnings)),
            (*comparison.notes(self._first_order, by_name), *self._notes),
        )

    @cached_property
    def _notes(self) -> list[str]:
        formulas, notes = self.parameters.formulas, [*self._inputs.notes]
        used = {*formulas.variables, *formulas.constants}
        if unused := [name for name in self._inputs.names if name not in used]:
            notes.append(f"No formula uses {', '.join(unused)}.")
        if "e" in formulas.constants and "e" not in self._inputs.names:
            notes.append("e is 2.71828…, since no input has that name.")
        return notes

    @np.errstate(all="ignore")
    def plots(
        self, state: Pilot | None, tally: ModelTally | None, findings: Findings, history: History
    ) -> Sequence[Plot]:
        assert tally is not None
        estimates = {estimate.name: estimate for estimate in findings.estimates}
        drawn: list[Plot] = []
        readings = self._readings(state, tally)[:PLOTTED_OUTPUTS]
        rows = [reading.output.row for reading in readings]
        effects = sensitivity.rough_effects(self._program, self._inputs.varying, tally.head, rows)
        for reading, own in zip(readings, effects, strict=True):
            name, is_condition = reading.name, reading.output.is_condition
            title = f"{name}: probability" if is_condition else f"{name}: mean"
            mean = convergence_plot(history, [estimates[f"{name}.mean"]], self.sample_noun, title)
            if is_condition:
                drawn.append(mean)
            else:
                drawn += plots.distribution_plots(reading, estimates, self._first_order[name])
            drawn += plots.driver_plots(reading.output, self._inputs.names, tally.head, own, estimates)
            if reading is readings[0] and not is_condition:
                drawn.append(mean)
        return drawn
