"""The lowest, the highest and the failing trials of a whole run, with their inputs."""

import sys
from collections.abc import Sequence
from typing import Self

import numpy as np

from mcstudio.api import Array, Details, Table, Tally, kernel
from mcstudio.core.report import Cell
from mcstudio.formula import Program
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.outputs import Output
from mcstudio.toolkit.trial_share import RUN, all_within

#: So many trials of each kind are kept, and fewer where all of a kind would take more than `MOST_NUMBERS`.
KEPT, MOST_NUMBERS = 5, 5000
LOWEST, HIGHEST, OUTSIDE, UNDEFINED = range(4)
#: Trials are ranked by their key, and then by their number, which counts from 1.
KEY, NUMBER, VALUE, INPUTS = range(4)
LARGEST = sys.float_info.max


class Extremes(Tally, stored_as="trials.extremes"):
    #: Shape (outputs, kinds, kept, columns), in order. A place that is not taken has an infinite key.
    trials: Array

    def merge(self, later: Self) -> Self:
        if not (later.trials[:, :, 0, KEY] < self.trials[:, :, -1, KEY]).any():
            return self
        both = np.concatenate([self.trials, later.trials], axis=2)
        order = both[..., :NUMBER].argsort(axis=2, kind="stable")[:, :, : self.trials.shape[2]]
        return type(self)(np.take_along_axis(both, order, axis=2))


class ExtremesRecorder:
    """Builds one batch's tally, a block of trials at a time."""

    def __init__(self, start: int, inputs: int, outputs: Sequence[Output]) -> None:
        kept = min(max(MOST_NUMBERS // (len(outputs) * (INPUTS + inputs)), 1), KEPT)
        self._done, self._limits = start, np.array([each.limits for each in sorted(outputs, key=_row)])
        self.tally = Extremes(np.full((len(outputs), 4, kept, INPUTS + inputs), np.inf))

    def add(self, trials: Array, results: Array) -> None:
        _record(trials, results, self._limits, self._done, self.tally.trials)
        self._done += trials.shape[1]


def _row(output: Output) -> int:
    return output.row


@kernel
def _record(trials: Array, results: Array, limits: Array, done: int, found: Array) -> None:
    for row in range(len(results)):
        values, own, low, high = (
            np.ascontiguousarray(results[row]),
            found[row],
            limits[row, 0],
            limits[row, 1],
        )
        for start in range(0, len(values), RUN):
            least, most = own[LOWEST, -1, KEY], -own[HIGHEST, -1, KEY]
            if own[OUTSIDE, -1, KEY]:
                least, most = max(least, low), min(most, high)
            if all_within(values[start : start + RUN], least, most):
                continue
            for i in range(start, min(start + RUN, len(values))):
                value = values[i]
                if least <= value <= most:
                    continue
                keys = value, -value, 0.0 if value < low or value > high else np.inf, np.inf
                if not abs(value) <= LARGEST:
                    keys = np.inf, np.inf, np.inf, 0.0
                for kind in range(4):
                    if keys[kind] < own[kind, -1, KEY]:
                        _insert(own[kind], keys[kind], done + i + 1, value, trials[:, i])


@kernel
def _insert(kept: Array, key: float, number: int, value: float, inputs: Array) -> None:
    at = len(kept) - 1
    while at and key < kept[at - 1, KEY]:
        for column in range(kept.shape[1]):
            kept[at, column] = kept[at - 1, column]
        at -= 1
    kept[at, KEY], kept[at, NUMBER], kept[at, VALUE] = key, number, value
    for column in range(len(inputs)):
        kept[at, INPUTS + column] = inputs[column]


def extremes_table(
    extremes: Extremes, outputs: Sequence[Output], inputs: Inputs, lines: Program, named: Details
) -> list[Table]:
    """`lines` gives the rest of a trial from its inputs, and `named` names the inputs and then those."""
    cases: list[tuple[Cell, ...]] = []
    chosen = []
    for output in (each for each in outputs if each.drivers):
        own, seen = extremes.trials[output.row], set[float]()
        heads = own[..., :INPUTS].tolist()
        for kind in (UNDEFINED, HIGHEST, LOWEST, OUTSIDE):
            for at, (key, number, value) in enumerate(heads[kind]):
                if key < np.inf and number not in seen:
                    seen.add(number)
                    cases.append((output.name, _case(output, kind, value), int(number), value))
                    chosen.append(own[kind, at, INPUTS:])
    if not chosen:
        return []
    trials = np.array(chosen)
    own_values = inputs.shown(trials.T).T
    shown = own_values[:, inputs.varying].tolist()
    names = [inputs.names[row] for row in inputs.varying]
    own_columns = "output", "case", "trial", "value"
    labels = (f"{name} ({inputs.units[name]})" if name in inputs.units else name for name in names)
    return [
        Table(
            "extremes",
            (*own_columns, *(f"input {name}" if name in (*own_columns, "unit") else name for name in names)),
            tuple((*case, *values) for case, values in zip(cases, shown, strict=True)),
            caption="The highest and lowest trials of the whole run, and the first that failed.",
            label="Extreme trials",
            column_labels=("Output", "Case", "Trial", "Value", *labels),
            details=named.replace(
                titles=tuple(f"Trial {case[2]:,}" for case in cases),
                values=np.hstack([own_values, lines.evaluate(trials.T).T]),
            ),
        )
    ]


def _case(output: Output, kind: int, value: float) -> str:
    if kind == UNDEFINED:
        return "undefined"
    if output.is_condition:
        return "true" if value else "false"
    low, high = output.limits
    beyond = "below the limit" if value < low else "above the limit" if value > high else ""
    return ", ".join(filter(None, (("lowest", "highest", "")[kind], beyond)))
