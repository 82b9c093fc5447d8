"""The worst that rounding can do to a formula's value, for searches that evaluate it in kernels."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node, Program, run_program
from mcstudio.formula.language.assembler import assemble
from mcstudio.formula.language.interpreter import AFFINE
from mcstudio.formula.language.operations import UNIT_ROUNDOFF
from mcstudio.formula.language.running_error import SELECTIONS, STEPS, STRIDE, running_error
from mcstudio.formula.language.terms import Term
from mcstudio.toolkit.trees import unchecked

#: So many error bounds are added. Slopes are taken over as many, so this holds for large errors too.
CAUTION = STRIDE
#: The error of a value that has no digits, and no bound.
_LOST = 1e300
#: A program is shaken so many times, by up to so many roundings at each step.
_SHAKES, _SHAKE = 8, 16


class WorstCase(Program):
    """A formula raised by more than rounding can have lowered it; inf where rounding made it infinite.

    The inputs and numbers count as exact.
    """

    def __init__(self, variables: Sequence[str], root: Node) -> None:
        super().__init__(unchecked([root]), variables)
        do, errors = self._graph.apply, dict[Term, Any]()
        for term in self._terms.added:
            if term.operands and term.operation not in STEPS:
                errors[term] = self._error(term, [errors.get(each, 0.0) for each in term.operands])
        value, error = self.results[0].value, errors.get(self.results[0], 0.0)
        worst = do("where", do("<", error, _LOST), do("+", value, do("*", error, CAUTION)), math.inf)
        self.code, self.numbers, self._registers = assemble(self._graph, [worst])

    def _do(self, operation: str, *operands: Any) -> Any:
        do = self._graph.apply
        if operation == "rounding":  # A whole number may be a rounded one, as exp(1e-20) is.
            return do("*", do("abs", *operands), UNIT_ROUNDOFF)
        return do(operation, *operands)

    def _error(self, term: Term, errors: list[Any]) -> Any:
        do, operation, values = self._do, term.operation, [each.value for each in term.operands]
        error = running_error(do, operation, term.value, values, errors)
        if operation in (*SELECTIONS, "negate", "abs"):
            return error
        # An infinite value is a real one, unless it comes from an operand that has no digits.
        lost: Any = 0.0
        for value, each in zip(values, errors, strict=True):
            if each != 0:
                lost = do("where", do("<", do("min", do("abs", value), _LOST / 2), each), _LOST, lost)
        error = self._or_else(do("+", error, do("*", term.value, 0.0)), lost)
        if lost == 0 or operation in ("+", "-", "*", "/", "mod"):
            return error
        # A function may be flat on one side.
        down = running_error(do, operation, term.value, values, [do("negate", each) for each in errors])
        return do("max", error, self._or_else(do("+", down, do("*", term.value, 0.0)), lost))

    def _or_else(self, error: Any, otherwise: Any) -> Any:
        """The error, if it is defined."""
        return self._do("snap", otherwise, self._do("min", error, _LOST), _LOST)


class Shaken:
    """Runs a program with each step's result moved at random (Vignes, 1993).

    It is far quicker to make than a `WorstCase`, and shows where none is needed.
    """

    def __init__(self, program: Program) -> None:
        self._program, code = program, program.code
        steps = np.flatnonzero(code[:, 0] >= AFFINE)
        moves = np.zeros((len(steps), code.shape[1]), np.int64)
        moves[:, 0], moves[:, 1:3] = AFFINE, code[steps, 1:2]
        self._code = np.insert(code, steps + 1, moves, axis=0)
        numbers = np.insert(program.numbers, steps + 1, [1.0, -0.0], axis=0)
        self._numbers = np.repeat(numbers[None], _SHAKES, axis=0)
        shakes = np.random.default_rng(0).uniform(-_SHAKE, _SHAKE, (_SHAKES, len(steps)))
        self._numbers[:, steps + 1 + np.arange(len(steps)), 0] += shakes * UNIT_ROUNDOFF

    def values(self, point: Array) -> Array:
        values, column, scratch = np.empty((_SHAKES, 1, 1)), point[:, None].copy(), self._program.scratch()
        for numbers, out in zip(self._numbers, values, strict=True):
            run_program(self._code, numbers, column, out, scratch)
        return values.ravel()
