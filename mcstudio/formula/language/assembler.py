"""Turns a graph's steps into instructions for the interpreter, in as few registers as it can."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.core.arrays import Array
from mcstudio.formula.language import interpreter
from mcstudio.formula.language.graph import Graph, Slot, Step, Value
from mcstudio.formula.language.lookup import Lookup
from mcstudio.formula.language.special import SPECIAL, address_of


class _Instruction(NamedTuple):
    opcode: int
    #: What it computes; None for a store.
    result: Slot | None
    operands: tuple[Slot, ...] = ()
    #: The row that is loaded or stored.
    row: int = 0
    scale: float = 1.0
    #: Adding -0.0 changes nothing, not even the sign of a zero.
    shift: float = -0.0


def assemble(graph: Graph, results: Sequence[Value]) -> tuple[NDArray[np.int64], Array, int]:
    """Rows of (opcode, target, three operands), rows of (scale, shift), and the number of registers.

    The points of any lookup tables follow the rows of (scale, shift).
    """
    tables: list[Array] = []
    instructions = list(_instructions(graph, results, tables))
    last_use = {slot: at for at, instruction in enumerate(instructions) for slot in instruction.operands}
    registers: dict[Slot, int] = {}
    free: list[int] = []
    count = 0
    code = np.zeros((len(instructions), 5), np.int64)
    for at, (opcode, result, operands, row, _, _) in enumerate(instructions):
        # The target is chosen before the operands are freed: a loop whose arrays overlap is not vectorised.
        if result is not None:
            registers[result] = free.pop() if free else count
            count = max(count, registers[result] + 1)
        sources = [row] if opcode == interpreter.LOAD else [registers[slot] for slot in operands]
        code[at, : 2 + len(sources)] = opcode, row if result is None else registers[result], *sources
        free.extend(registers[slot] for slot in dict.fromkeys(operands) if last_use[slot] == at)
    numbers = np.array([(each.scale, each.shift) for each in instructions]).reshape(-1, 2)
    return code, np.vstack([numbers, *tables[::-1]]), count


def _instructions(graph: Graph, results: Sequence[Value], tables: list[Array]) -> Iterator[_Instruction]:
    loaded: set[Slot] = set()

    def with_operands(
        opcode: int, result: Slot | None, *values: Value, **rest: float
    ) -> Iterator[_Instruction]:
        """The instruction, after those that bring its inputs and constants into registers."""
        operands = tuple(v if isinstance(v, Slot) else Slot(next(spare)) for v in values)
        for value, slot in zip(values, operands, strict=True):
            if not isinstance(value, Slot):
                yield _Instruction(interpreter.FILL, slot, shift=value)
            elif slot.number < graph.input_count and slot not in loaded:
                loaded.add(slot)
                yield _Instruction(interpreter.LOAD, slot, row=slot.number)
        yield _Instruction(opcode, result, operands, **rest)  # type: ignore[arg-type]

    spare = itertools.count(graph.input_count + len(graph.steps))
    rows: dict[Slot, list[int]] = {}
    for row, value in enumerate(results):
        if isinstance(value, Slot) and value.number >= graph.input_count:
            rows.setdefault(value, []).append(row)
        else:
            yield from with_operands(interpreter.STORE, None, value, row=row)
    for slot, step in graph.steps_for(results):
        if affine := _as_affine(step):
            yield from with_operands(interpreter.AFFINE, slot, affine[0], scale=affine[1], shift=affine[2])
        elif isinstance(step.operation, Lookup):
            tables.append(step.operation.points)
            start, size = sum(map(len, tables)), len(tables[-1])
            yield from with_operands(interpreter.LOOK_UP, slot, *step.operands, scale=start, shift=size)
        elif step.operation in SPECIAL:
            address, arity = address_of(step.operation), len(step.operands)  # A float holds 53 bits of it.
            yield from with_operands(interpreter.CALL, slot, *step.operands, scale=address, shift=arity)
        else:
            yield from with_operands(interpreter.OPCODES[step.operation], slot, *step.operands)
        for row in rows.get(slot, ()):
            yield from with_operands(interpreter.STORE, None, slot, row=row)


def _as_affine(step: Step) -> tuple[Slot, float, float] | None:
    """The step as x * scale + shift, where that rounds in the same way."""
    match step.operation, *step.operands:
        case "+", Slot() as x, float(number):
            return x, 1.0, number
        case "-", Slot() as x, float(number):
            return x, 1.0, -number
        case "-", float(number), Slot() as x:
            return x, -1.0, number
        case "*", Slot() as x, float(number):
            return x, number, -0.0
    return None
