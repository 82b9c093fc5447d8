"""What the whole run says of inputs and outputs together: the tornado, correlations and extreme trials."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcstudio.api import Array, Details, Table, Tally
from mcstudio.formula import Formulas, Program
from mcstudio.toolkit.extremes import Extremes, ExtremesRecorder, extremes_table
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.output_correlations import ProductRecorder, correlations_table
from mcstudio.toolkit.output_summary import OutputSummary
from mcstudio.toolkit.outputs import Output, PilotRun
from mcstudio.toolkit.resolved_model import ResolvedModel
from mcstudio.toolkit.tornado import TornadoPlan, TornadoRecorder
from mcstudio.toolkit.tornado_results import Tornado, tornado_table, tornadoes
from mcstudio.toolkit.trial_share import Bulk


class ModelPilot(PilotRun, stored_as="model.state"):
    bulk: Bulk
    plan: TornadoPlan


class WholeRunTally(Tally, stored_as="model.whole_run"):
    tornado: Array
    products: Array | None
    extremes: Extremes

    @np.errstate(all="ignore")  # Sums may have overflowed, in both directions.
    def merge(self, later: "WholeRunTally") -> "WholeRunTally":
        return super().merge(later)


class WholeRunRecorder:
    """Builds one batch's tally, a block of trials at a time."""

    def __init__(self, start: int, pilot: ModelPilot, inputs: Inputs, outputs: Sequence[Output]) -> None:
        self._tornado = TornadoRecorder(start, pilot.plan, pilot.bulk)
        self._products = ProductRecorder(start, pilot.bulk)
        self._extremes = ExtremesRecorder(start, len(inputs.names), outputs)

    def add(self, trials: Array, results: Array) -> None:
        self._tornado.add(trials, results)
        self._products.add(results)
        self._extremes.add(trials, results)

    def tally(self) -> WholeRunTally:
        return WholeRunTally(self._tornado.sums, self._products.sums, self._extremes.tally)


class WholeRunResults:
    """A report's tables and plots share its tornadoes, and the extremes seldom change between reports."""

    def __init__(self, model: ResolvedModel, evaluated: Formulas) -> None:
        """`evaluated` are the model's formulas as trials evaluate them, which may rename an output."""
        stated, inputs, outputs, units = model
        self._inputs, self._outputs = inputs, outputs
        lines = [name for name in stated.roots if name not in inputs.names and name not in inputs.lines]
        renamed = dict(zip(stated.outputs, evaluated.outputs, strict=True))
        every_line = replace(evaluated, outputs=tuple(renamed.get(name, name) for name in lines))
        self._lines = Program(every_line, inputs.names, inputs.kinds)
        names = *inputs.names, *lines
        about = {each.name: each.description for each in outputs} | inputs.descriptions
        self._named = Details(
            (),
            names,
            np.empty((0, len(names))),
            tuple(units.get(name) or "" for name in names),
            tuple(about.get(name) or "" for name in names),
            tuple(name for name in lines if name in stated.conditions),
        )
        self._tornadoes: tuple[object, list[Tornado]] = None, []
        self._extremes: tuple[object, list[Table]] = None, []

    def tornadoes(
        self, summaries: Sequence[OutputSummary], pilot: ModelPilot, tally: WholeRunTally
    ) -> list[Tornado]:
        known, found = self._tornadoes
        if known is not tally:
            found = tornadoes(summaries, self._inputs, pilot.plan, pilot.bulk, tally.tornado)
            self._tornadoes = tally, found
        return found

    def tables(
        self, summaries: Sequence[OutputSummary], pilot: ModelPilot, tally: WholeRunTally
    ) -> list[Table]:
        known, extremes = self._extremes
        if known is not tally.extremes:
            extremes = extremes_table(tally.extremes, self._outputs, self._inputs, self._lines, self._named)
            extremes = [_with_units(each, self._outputs, "value") for each in extremes]
            self._extremes = tally.extremes, extremes
        tornado = tornado_table(self.tornadoes(summaries, pilot, tally))
        tornado = [_with_units(each, self._outputs, "error") for each in tornado]
        return [*tornado, *extremes, *correlations_table(summaries, tally.products)]


def _with_units(table: Table, outputs: Sequence[Output], after: str) -> Table:
    """With a column for the unit of each row's output, if any has one."""
    units: dict[object, str] = {each.name: each.unit for each in outputs if each.unit}
    if not units:
        return table
    at = table.columns.index(after) + 1
    return table.replace(
        columns=(*table.columns[:at], "unit", *table.columns[at:]),
        column_labels=(*table.column_labels[:at], "Unit", *table.column_labels[at:]),
        rows=tuple((*row[:at], units.get(row[0], ""), *row[at:]) for row in table.rows),
    )
