"""The least and greatest values that formulas can take in a box."""

import functools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.formula import Formula, Formulas, Node
from mcstudio.formula.language.graph import Slot, Value
from mcstudio.formula.language.lookup import Lookup
from mcstudio.formula.language.program import add_formulas
from mcstudio.formula.language.special import SPECIAL, address_of, arity
from mcstudio.formula.language.terms import Kind, Terms
from mcstudio.toolkit.bounds.arithmetic import CORNERS, LOOK_UP, OPERATIONS, run_steps
from mcstudio.toolkit.bounds.special_bounds import BoundingGraph
from mcstudio.toolkit.trees import unchecked
from mcstudio.toolkit.vectorised import allocation_free

_CODES = {name: code for code, name in enumerate(OPERATIONS)}


class RangeEvaluator(NamedTuple):
    """What a kernel needs to call `run_steps`. Each thread needs its own."""

    steps: NDArray[np.int64]
    #: The ranges of the inputs, then of the steps and the constants.
    low: Array
    high: Array
    #: Where in those each output is.
    outputs: NDArray[np.int64]


class FormulaRanges:
    """Formulas made ready to bound. Any number of threads may use one at once.

    A bound is tight where each variable appears once. Otherwise it is too wide, and less so in a small box.
    """

    def __init__(
        self,
        formulas: Formulas | Sequence[Formula],
        inputs: Sequence[str],
        kinds: Mapping[str, Kind] | None = None,
    ) -> None:
        """The arguments are those of the `Program` whose values are to be bounded."""
        graph = BoundingGraph(len(inputs))
        terms = Terms(graph, tidy=kinds is not None)
        results = [terms.result(term) for term in add_formulas(terms, formulas, inputs, kinds)]
        values = [0.0] * (len(inputs) + len(graph.steps))

        def place(value: Value) -> int:
            if isinstance(value, Slot):
                return value.number
            values.append(value)
            return len(values) - 1

        rows, extras, helping = [], dict[str, list[list[int]]](), set[int]()
        for target, step in graph.steps_for(results):
            operands = [place(each) for each in step.operands]
            code = CORNERS if step.operation in SPECIAL else _CODES.get(step.operation, LOOK_UP)
            rows.append([code, target.number, *(operands * 4)[:4]])
            if target in graph.helpers:
                helping.update(
                    [target.number], (at for at in operands if at >= len(inputs) + len(graph.steps))
                )
            if code >= CORNERS:
                extras.setdefault(step.operation, []).append(rows[-1])
        self._outputs = np.array([place(each) for each in results], np.int64)
        #: The places of the values that the formulas themselves go through.
        self._own = [at for at in range(len(inputs), len(values)) if at not in helping]
        for operation, users in extras.items():
            for row in users:
                row[-1] = len(values)
            if isinstance(operation, Lookup):
                values += [len(operation.points), *operation.points.ravel().tolist()]
            else:
                values += [address_of(operation), arity(operation)]
        self._steps = np.array(rows, np.int64).reshape(-1, 6)
        self._values = np.array(values)
        #: The rows of the inputs that some output depends on.
        self.used = np.intersect1d(np.append(self._steps[:, 2:], self._outputs), np.arange(len(inputs)))
        #: The operations in one evaluation, which is what it costs.
        self.size = len(rows) + len(inputs)

    @staticmethod
    def of_trees(inputs: Sequence[str], *roots: Node) -> "FormulaRanges":
        return _of_trees(tuple(inputs), roots)

    def evaluator(self) -> RangeEvaluator:
        return RangeEvaluator(self._steps, self._values.copy(), self._values.copy(), self._outputs)

    def over(self, low: Array, high: Array) -> tuple[Array, Array]:
        """From boxes, one to a column, to each output's least and greatest value in them, one to a row.

        Both are NaN where the output is undefined throughout a box.
        """
        least, most = np.empty((2, len(self._outputs), low.shape[1]))
        _over(
            self.evaluator(),
            np.array(low.T, float, order="C"),
            np.array(high.T, float, order="C"),
            least,
            most,
        )
        return least, most

    def largest_step(self, low: Array, high: Array) -> float:
        """The greatest size that any step or constant on the way to the outputs can have in one box."""
        evaluator = self.evaluator()
        evaluator.low[: len(low)], evaluator.high[: len(low)] = low, high
        run_steps(self._steps, evaluator.low, evaluator.high)
        return float(np.fmax.reduce(np.fmax(-evaluator.low, evaluator.high)[self._own], initial=0))


@functools.lru_cache(maxsize=8)  # A pilot asks for the same ones in several places.
def _of_trees(inputs: tuple[str, ...], roots: tuple[Node, ...]) -> FormulaRanges:
    return FormulaRanges(unchecked(roots), inputs)


@allocation_free
def _over(evaluator: RangeEvaluator, low: Array, high: Array, least: Array, most: Array) -> None:
    for box in range(len(low)):
        for axis in range(low.shape[1]):
            evaluator.low[axis], evaluator.high[axis] = low[box, axis], high[box, axis]
        run_steps(evaluator.steps, evaluator.low, evaluator.high)
        for row in range(len(evaluator.outputs)):
            output = evaluator.outputs[row]
            least[row, box], most[row, box] = evaluator.low[output], evaluator.high[output]
