"""The logarithm of a formula inside a box, in a form that kernels can evaluate.

Points are columns of coordinates, `z`. A coordinate is its variable, `x`, unless that is stretched over
the whole line by a log or logit. The density then includes the Jacobian.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array
from mcstudio.formula import Program, run_program
from mcstudio.toolkit.domains import Box, UndefinedPoints
from mcstudio.toolkit.vectorised import allocation_free

#: How a variable follows from its coordinate: as it is, from one bound, or between two.
PLAIN, ABOVE, BELOW, BETWEEN = range(4)
#: The faults that a point can have.
NEGATIVE, UNDEFINED = range(2)
#: The rows that `evaluate` fills: the formula's logarithm and sign, and the log density.
FORMULA, SIGN, DENSITY = range(3)


class Evaluator(NamedTuple):
    """What the kernel `evaluate` reads, and the faults that it notes. Each thread needs its own."""

    code: NDArray[np.int64]
    numbers: Array
    scratch: Array
    low: Array
    high: Array
    transforms: NDArray[np.int64]
    #: The largest logarithm of minus the density, and how many points had no value; and a point of each.
    faults: Array
    examples: Array


class LogDensity:
    def __init__(self, program: Program, box: Box, stretched: NDArray[np.bool_] | None = None) -> None:
        """`program` gives the log of the formula's size, and its sign."""
        self.program, self.box = program, box
        self.stretched = np.zeros(box.dimension, bool) if stretched is None else stretched
        transforms = np.where(box.finite, BETWEEN, ABOVE * ~box.open_below + BELOW * ~box.open_above)
        self._transforms = np.where(self.stretched, transforms, PLAIN)
        self.evaluator = self._new_evaluator()

    def _new_evaluator(self) -> Evaluator:
        program, box = self.program, self.box
        coordinates = box.low, box.high, self._transforms
        faults = np.array([-np.inf, 0]), np.zeros((2, box.dimension))
        return Evaluator(program.code, program.numbers, program.scratch(), *coordinates, *faults)

    def variant(self, stretched: NDArray[np.bool_] | None = None) -> "LogDensity":
        """The same formula, perhaps stretched, with an `evaluator` of its own."""
        return LogDensity(self.program, self.box, stretched)

    def variables_and_logs(self, z: Array, note_faults: bool = False) -> tuple[Array, Array]:
        """Threads may share this object, unless they `note_faults` or use its `evaluator`."""
        x, rows = np.empty(z.shape), np.empty((3, z.shape[1]))
        evaluate(self.evaluator if note_faults else self._new_evaluator(), np.ascontiguousarray(z), x, rows)
        return x, rows[DENSITY]

    def at(self, z: Array, note_faults: bool = False) -> Array:
        return self.variables_and_logs(z, note_faults)[1]

    def coordinates(self, x: Array) -> Array:
        if not self._transforms.any():
            return x
        above = np.log(np.maximum(x - self.box.low[:, None], 1e-300))
        below = np.log(np.maximum(self.box.high[:, None] - x, 1e-300))
        return np.asarray(np.choose(self._transforms[:, None], [x, above, below, above - below]))

    def undefined(self) -> UndefinedPoints:
        """The points so far at which the formula had no value."""
        count = int(self.evaluator.faults[UNDEFINED])
        return UndefinedPoints(count, self.evaluator.examples[UNDEFINED].copy() if count else None)

    def most_negative(self) -> tuple[Array, float]:
        """The point so far where the formula was most negative, and the logarithm of its size there."""
        return self.evaluator.examples[NEGATIVE], float(self.evaluator.faults[NEGATIVE])


@allocation_free
def evaluate(evaluator: Evaluator, z: Array, x: Array, rows: Array) -> None:
    """Fill `x` and the three `rows`. The log density is -inf outside the box and at any fault."""
    dimension, count = z.shape
    logs, faults = rows[DENSITY], evaluator.faults
    for i in range(count):
        logs[i] = 0.0
    for j in range(dimension):
        low, high, transform = evaluator.low[j], evaluator.high[j], evaluator.transforms[j]
        if transform == PLAIN:
            for i in range(count):
                x[j, i] = z[j, i]
        elif transform == BETWEEN:
            for i in range(count):
                odds = math.exp(-abs(z[j, i]))
                share = odds / (1 + odds)
                x[j, i] = low + (high - low) * share if z[j, i] < 0 else high - (high - low) * share
                logs[i] += math.log(share * (1 - share))
        else:
            for i in range(count):
                x[j, i] = low + math.exp(z[j, i]) if transform == ABOVE else high - math.exp(z[j, i])
                logs[i] += z[j, i]
        for i in range(count):
            logs[i] = logs[i] if (x[j, i] > low) & (x[j, i] < high) else -math.inf
    run_program(evaluator.code, evaluator.numbers, x, rows[:DENSITY], evaluator.scratch)
    for i in range(count):
        log, sign = logs[i] + rows[FORMULA, i], rows[SIGN, i]
        if sign > 0 and log < math.inf:
            logs[i] = log
            continue
        fault = -1
        if logs[i] > -math.inf and abs(rows[FORMULA, i]) != math.inf:
            if math.isnan(log + sign):
                fault = UNDEFINED
                faults[UNDEFINED] += 1
            elif log > faults[NEGATIVE]:
                fault = NEGATIVE
                faults[NEGATIVE] = log
        if fault >= 0:
            for j in range(dimension):
                evaluator.examples[fault, j] = x[j, i]
        logs[i] = -math.inf
