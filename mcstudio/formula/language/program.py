"""Evaluates formulas over many points."""

from collections.abc import Mapping, Sequence

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.errors import suggestion
from mcstudio.formula.language.assembler import assemble
from mcstudio.formula.language.formulas import Formula, Formulas
from mcstudio.formula.language.graph import Graph, Slot
from mcstudio.formula.language.interpreter import BLOCK, CALL, LINE, run_program
from mcstudio.formula.language.parser import Node
from mcstudio.formula.language.terms import CONSTANT_TERMS, Kind, Term, Terms
from mcstudio.formula.language.tokens import error_at


def add_formulas(
    terms: Terms,
    formulas: Formulas | Sequence[Formula],
    inputs: Sequence[str],
    kinds: Mapping[str, Kind] | None = None,
) -> list[Term]:
    """Add the terms that give each output, and return the outputs'."""
    known = CONSTANT_TERMS | {
        name: Term(Slot(row), (kinds or {}).get(name, Kind.CONTINUOUS), text=name)
        for row, name in enumerate(inputs)
    }

    def add(root: Node, text: str) -> Term:
        def look_up(node: Node) -> Term:
            if node.text not in known:
                advice = suggestion(node.text, inputs) if inputs else "No variable is defined."
                raise error_at(text, node.position, f"Unknown name '{node.text}'. {advice}")
            return known[node.text]

        return terms.add(root, text, look_up)

    if not isinstance(formulas, Formulas):
        return [add(each.root, each.text) for each in formulas]
    for name, root in formulas.roots.items():
        known[name] = add(root, formulas.text)
    return [known[name] for name in formulas.outputs]


class Program:
    """Formulas made ready to evaluate. Any number of threads may use one at once."""

    def __init__(
        self,
        formulas: Formulas | Sequence[Formula],
        inputs: Sequence[str],
        kinds: Mapping[str, Kind] | None = None,
    ) -> None:
        """An input is continuous unless `kinds` says otherwise. With `kinds`, discrete results are tidied."""
        self.inputs = tuple(inputs)
        #: A name for each row of the result: an output's name, or a single formula's text.
        self.outputs = formulas.outputs if isinstance(formulas, Formulas) else tuple(map(str, formulas))
        self._graph = Graph(len(self.inputs))
        self._terms = Terms(self._graph, tidy=kinds is not None)
        #: The last term of each output.
        self.results = add_formulas(self._terms, formulas, self.inputs, kinds)
        #: Whether any of them takes values that differ only by rounding as equal.
        self.compares = any(term.tolerant for term in self._terms.added)
        values = [self._terms.result(term) for term in self.results]
        self.code, self.numbers, self._registers = assemble(self._graph, values)
        #: How many special functions it calls. Each costs as much as hundreds of other steps.
        self.calls = int(np.count_nonzero(self.code[:, 0] == CALL))

    def trace(self, values: Array) -> dict[Term, Array]:
        """The values of every term on the way to the outputs, each after those of its operands."""
        terms = list(dict.fromkeys(each for term in self._terms.added for each in (*term.operands, term)))
        terms += [term for term in self.results if not term.node]
        code, numbers, registers = assemble(self._graph, [term.value for term in terms])
        out = np.empty((len(terms), values.shape[1]))
        run_program(code, numbers, np.array(values, float, order="C"), out, _scratch(registers))
        return dict(zip(terms, out, strict=True))

    def scratch(self) -> Array:
        """Working space for `run_program`, for one thread at a time."""
        return _scratch(self._registers)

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


def _scratch(registers: int) -> Array:
    return np.empty(registers * BLOCK + LINE)
