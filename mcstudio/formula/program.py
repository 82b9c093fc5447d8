"""Evaluates formulas over many points."""

import functools
from collections.abc import Sequence

import numpy as np

from mcstudio.arrays import Array
from mcstudio.errors import suggestion
from mcstudio.formula.expressions import Formula, Formulas
from mcstudio.formula.graph import Graph, Slot, Value
from mcstudio.formula.operations import CONSTANTS, PRIMITIVES
from mcstudio.formula.syntax import Node
from mcstudio.formula.tokens import error_at


class Program:
    """Formulas made ready to evaluate. Any number of threads may use one at once."""

    def __init__(self, formulas: Formulas | Sequence[Formula], inputs: Sequence[str]) -> None:
        self.inputs = tuple(inputs)
        graph = Graph(len(self.inputs))
        known: dict[str, Value] = {**CONSTANTS, **{name: Slot(row) for row, name in enumerate(inputs)}}

        def look_up(text: str, node: Node) -> Value:
            if node.text not in known:
                advice = suggestion(node.text, self.inputs) if self.inputs else "No variable is defined."
                raise error_at(text, node.position, f"Unknown name '{node.text}'. {advice}")
            return known[node.text]

        if isinstance(formulas, Formulas):
            for name, root in formulas.roots.items():
                known[name] = graph.add(root, functools.partial(look_up, formulas.text))
            #: A name for each row of the result: an output's name, or a single formula's text.
            self.outputs = formulas.outputs
            results = [known[name] for name in self.outputs]
        else:
            self.outputs = tuple(formula.text for formula in formulas)
            results = [graph.add(each.root, functools.partial(look_up, each.text)) for each in formulas]
        self._graph, self._results = graph, results

    def evaluate(self, values: Array, out: Array | None = None) -> Array:
        """From a row for each input to a row for each output. Conditions are 0 or 1; undefined is NaN."""
        if out is None:
            out = np.empty((len(self.outputs), values.shape[1]))
        with np.errstate(all="ignore"):
            for start in range(0, values.shape[1], 8192):
                slots = list(values[:, start : start + 8192])
                for operation, operands in self._graph.steps:
                    slots.append(
                        PRIMITIVES[operation](
                            *(slots[v.number] if isinstance(v, Slot) else v for v in operands)
                        )
                    )
                for row, v in enumerate(self._results):
                    out[row, start : start + 8192] = slots[v.number] if isinstance(v, Slot) else v
        return out
