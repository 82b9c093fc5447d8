"""Evaluates formulas over many points."""

import functools
from collections.abc import Sequence

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.errors import suggestion
from mcstudio.formula.language.assembler import assemble
from mcstudio.formula.language.formulas import Formula, Formulas
from mcstudio.formula.language.graph import Graph, Slot, Value
from mcstudio.formula.language.interpreter import BLOCK, LINE, run_program
from mcstudio.formula.language.operations import CONSTANTS
from mcstudio.formula.language.parser import Node
from mcstudio.formula.language.tokens import error_at


def add_formulas(graph: Graph, formulas: Formulas | Sequence[Formula], inputs: Sequence[str]) -> list[Value]:
    """Add the steps that give each output, and return the outputs' values."""
    known: dict[str, Value] = {**CONSTANTS, **{name: Slot(row) for row, name in enumerate(inputs)}}

    def look_up(text: str, node: Node) -> Value:
        if node.text not in known:
            advice = suggestion(node.text, inputs) if inputs else "No variable is defined."
            raise error_at(text, node.position, f"Unknown name '{node.text}'. {advice}")
        return known[node.text]

    if not isinstance(formulas, Formulas):
        return [graph.add(each.root, functools.partial(look_up, each.text)) for each in formulas]
    for name, root in formulas.roots.items():
        known[name] = graph.add(root, functools.partial(look_up, formulas.text))
    return [known[name] for name in formulas.outputs]


class Program:
    """Formulas made ready to evaluate. Any number of threads may use one at once."""

    def __init__(self, formulas: Formulas | Sequence[Formula], inputs: Sequence[str]) -> None:
        self.inputs = tuple(inputs)
        #: A name for each row of the result: an output's name, or a single formula's text.
        self.outputs = formulas.outputs if isinstance(formulas, Formulas) else tuple(map(str, formulas))
        graph = Graph(len(self.inputs))
        self.code, self.numbers, self._registers = assemble(graph, add_formulas(graph, formulas, self.inputs))

    def scratch(self) -> Array:
        """Working space for `run_program`, for one thread at a time."""
        return np.empty(self._registers * BLOCK + LINE)

    def evaluate(self, values: Array, out: Array | None = None) -> Array:
        """From a row for each input to a row for each output. Conditions are 0 or 1; undefined is NaN."""
        values = np.ascontiguousarray(values, np.float64)
        if not values.flags.writeable:  # Numba would compile the kernel again for a read-only array.
            values = values.copy()
        if values.ndim != 2 or len(values) != len(self.inputs):
            raise ValueError(f"Expected {len(self.inputs)} rows of values, not the shape {values.shape}.")
        shape = len(self.outputs), values.shape[1]
        if out is None:
            out = np.empty(shape)
        elif out.shape != shape:
            raise ValueError(f"Expected out to have the shape {shape}, not {out.shape}.")
        target = out if out.flags.c_contiguous else np.empty(shape)
        run_program(self.code, self.numbers, values, target, self.scratch())
        if target is not out:
            out[:] = target
        return out
