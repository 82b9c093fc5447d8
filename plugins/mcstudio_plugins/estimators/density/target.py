"""The log density as the chains see it: in coordinates that may stretch a range over the whole line."""

import math
from typing import Any

import numpy as np

from mcstudio.api import Array, InputError, kernel
from mcstudio.formula import Program, run_program
from mcstudio.toolkit.domains import Box

#: How a variable x follows from its coordinate z: as it is, from one bound, or between two.
PLAIN, ABOVE, BELOW, BETWEEN = range(4)
#: The rows of `faults`. Each is a point, followed by the largest logarithm of minus the density, or
#: by how many points had no value.
NEGATIVE, UNDEFINED = range(2)
#: A negative value this far below the density's usual logarithm is taken for a rounding error.
ROUNDING = 25


class Target:
    def __init__(self, program: Program, box: Box, stretched: Any = False, power: float = 1) -> None:
        """`program` gives the logarithm of the absolute density and its sign. `stretched` marks variables.

        A `power` below 1 flattens the density.
        """
        self.program, self.box, self.stretched = program, box, stretched
        kinds = np.where(box.finite, BETWEEN, ABOVE * ~box.open_below + BELOW * ~box.open_above)
        self._frame = np.array([box.low, box.high, kinds * stretched])
        self._power = float(power)

    def machine(self) -> Any:
        """What `log_density` needs, for one thread. The last item collects faults."""
        faults = np.zeros((2, self.box.dimension + 1))
        faults[NEGATIVE, -1] = -np.inf
        return (
            self.program.code,
            self.program.numbers,
            self.program.scratch(),
            self._frame,
            self._power,
            faults,
        )

    def at(self, z: Array, machine: Any = None) -> tuple[Array, Array]:
        """The variables and the log density at coordinates `z`, one point to a column."""
        x, work = np.empty(z.shape), np.empty((3, z.shape[1]))
        log_density(machine or self.machine(), np.ascontiguousarray(z), x, work)
        return x, work[2]

    def coordinates(self, x: Array) -> Array:
        low, high, kinds = self._frame[:, :, None]
        if not kinds.any():
            return x
        above, below = np.log(np.maximum(x - low, 1e-300)), np.log(np.maximum(high - x, 1e-300))
        z: Array = np.select(
            [kinds == ABOVE, kinds == BELOW, kinds == BETWEEN], [above, below, above - below], x
        )
        return z

    def refuse_if_negative(self, machine: Any, usual_log: float) -> None:
        *point, log = machine[-1][NEGATIVE]
        if log > usual_log - ROUNDING:
            raise InputError(
                f"A density cannot be negative, but this one is at {self.box.describe(np.array(point))}. "
                "Narrow the bounds, or if the formula is the density's logarithm, set log_density.",
                "parameters.formula",
            )


@kernel
def log_density(machine: Any, z: Array, x: Array, work: Array) -> None:
    """Fill `x`, and the last of the three rows of `work`: -inf wherever a chain may not go."""
    code, numbers, scratch, frame, power, faults = machine
    dimension, count = z.shape
    logs = work[2]
    for i in range(count):
        logs[i] = 0.0
    for j in range(dimension):
        low, high, kind = frame[0, j], frame[1, j], frame[2, j]
        if kind == PLAIN:
            for i in range(count):
                x[j, i] = z[j, i]
        elif kind == BETWEEN:
            for i in range(count):
                odds = math.exp(-abs(z[j, i]))
                share = odds / (1 + odds)
                x[j, i] = low + (high - low) * share if z[j, i] < 0 else high - (high - low) * share
                logs[i] += math.log(share * (1 - share))
        else:
            for i in range(count):
                x[j, i] = low + math.exp(z[j, i]) if kind == ABOVE else high - math.exp(z[j, i])
                logs[i] += z[j, i]
        for i in range(count):
            logs[i] = logs[i] if (x[j, i] > low) & (x[j, i] < high) else -math.inf
    run_program(code, numbers, x, work[:2], scratch)
    for i in range(count):
        log, sign = logs[i] + work[0, i], work[1, i]
        if sign > 0 and log < math.inf:
            logs[i] = log * power
            continue
        fault = -1
        if logs[i] > -math.inf and abs(work[0, i]) != math.inf:
            if math.isnan(log + sign):
                fault = UNDEFINED
                faults[UNDEFINED, dimension] += 1
            elif log > faults[NEGATIVE, dimension]:
                fault = NEGATIVE
                faults[NEGATIVE, dimension] = log
        if fault >= 0:
            for j in range(dimension):
                faults[fault, j] = x[j, i]
        logs[i] = -math.inf
