"""One compiled kernel that interprets any formula, so that a new formula costs no compilation.

Each instruction is a vectorised loop over a block of points, in registers that stay in the fastest cache.
The operations mean what `operations.PRIMITIVES` says.
"""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.core.kernels import kernel
from mcstudio.formula.language.addresses import call_at
from mcstudio.formula.language.function_kernels import NAMES, apply_function, interpolate
from mcstudio.formula.language.operations import UNIT_ROUNDOFF

#: The points in a register, and the floats in a cache line.
BLOCK, LINE = 512, 8

LOAD, STORE, FILL, AFFINE = range(4)
ADD, SUBTRACT, MULTIPLY, DIVIDE, LESS, AT_MOST, EQUAL, AND, WHERE = range(4, 13)
MIN, MAX, ABS, SQRT, FLOOR, ROUNDING, SNAP, FIRST_FUNCTION = range(13, 21)
_NAMES = (
    *("+", "-", "*", "/", "<", "<=", "==", "and", "where"),
    *("min", "max", "abs", "sqrt", "floor", "rounding", "snap", *NAMES),
)
OPCODES = {name: code for code, name in enumerate(_NAMES, ADD)}
#: In place of a scale and a shift, these have an address and a number of arguments; and how far from the
#: end of `numbers` a table starts, and its length.
CALL, LOOK_UP = range(ADD + len(_NAMES), ADD + len(_NAMES) + 2)


@kernel(_nrt=False, fastmath=False)
def run_program(code: NDArray[np.int64], numbers: Array, values: Array, out: Array, scratch: Array) -> None:
    """Evaluate a `Program`, given its `code`, `numbers` and `scratch()`. Other kernels may call this.

    `values` has a row for each input and `out` one for each output. Nothing is checked.
    """
    registers = scratch[-np.int64(scratch.ctypes.data // 8) % LINE :]
    for start in range(0, values.shape[1], BLOCK):
        count = min(BLOCK, values.shape[1] - start)
        for step in range(len(code)):
            opcode, target, first = code[step, 0], code[step, 1], code[step, 2]
            r = out[target, start:] if opcode == STORE else registers[target * BLOCK :]
            a = values[first, start:] if opcode == LOAD else registers[first * BLOCK :]
            b = registers[code[step, 3] * BLOCK :]
            scale, shift = numbers[step, 0], numbers[step, 1]
            if opcode == FILL:
                for i in range(count):
                    r[i] = shift
            elif opcode <= AFFINE:
                for i in range(count):
                    r[i] = a[i] * scale + shift
            elif opcode == ADD:
                for i in range(count):
                    r[i] = a[i] + b[i]
            elif opcode == SUBTRACT:
                for i in range(count):
                    r[i] = a[i] - b[i]
            elif opcode == MULTIPLY:
                for i in range(count):
                    r[i] = a[i] * b[i]
            elif opcode == DIVIDE:
                for i in range(count):
                    r[i] = a[i] / b[i]
            elif opcode <= EQUAL:
                if_less, if_equal = 1.0 * (opcode != EQUAL), 1.0 * (opcode != LESS)
                for i in range(count):
                    x, y = a[i], b[i]
                    r[i] = if_less if x < y else if_equal if x == y else 0.0 if x > y else math.nan
            elif opcode == AND:
                for i in range(count):
                    x, y = a[i], b[i]
                    r[i] = 0.0 if (x == 0) | (y == 0) else 1.0 if (x == x) & (y == y) else math.nan
            elif opcode == WHERE:
                c = registers[code[step, 4] * BLOCK :]
                for i in range(count):
                    x, y, z = a[i], b[i], c[i]
                    r[i] = z if x == 0 else y if x == x else x
            elif opcode <= MAX:
                sign = 1.0 if opcode == MIN else -1.0
                for i in range(count):
                    x, y = a[i], b[i]
                    r[i] = x if (sign * x < sign * y) | (x != x) else y
            elif opcode == ABS:
                for i in range(count):
                    r[i] = abs(a[i])
            elif opcode == SQRT:
                for i in range(count):
                    r[i] = math.sqrt(a[i])
            elif opcode == FLOOR:
                for i in range(count):
                    r[i] = np.floor(a[i])
            elif opcode == ROUNDING:
                for i in range(count):
                    x = abs(a[i])
                    r[i] = 0.0 if (x == np.floor(x)) & (x <= 2.0**53) else x * UNIT_ROUNDOFF
            elif opcode == SNAP:
                c = registers[code[step, 4] * BLOCK :]
                for i in range(count):
                    x, y, z = a[i], b[i], c[i]
                    r[i] = y if (abs(x - y) <= z) & (z < math.inf) else x
            elif opcode == CALL:
                c = registers[code[step, 4] * BLOCK :]
                for i in range(count):
                    r[i] = call_at(int(scale), int(shift), a[i], b[i], c[i])
            elif opcode == LOOK_UP:
                table = numbers[len(numbers) - int(scale) :][: int(shift)]
                for i in range(count):
                    r[i] = interpolate(table, a[i])
            else:
                apply_function(opcode - FIRST_FUNCTION, r[:count], a, b)
