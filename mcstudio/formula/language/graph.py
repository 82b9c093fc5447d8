"""Steps of primitive operations, with constants folded and repeated parts shared."""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

import numpy as np

from mcstudio.formula.language.operations import DERIVED, compute

#: Whole and half powers up to this are multiplied out, at a cost of one rounding error for each unit.
LARGEST_MULTIPLIED_POWER = 32


class Slot(NamedTuple):
    """A value that varies. The inputs come first, then the result of each step."""

    number: int


Value: TypeAlias = Slot | float


class Step(NamedTuple):
    operation: str
    operands: tuple[Value, ...]


class Graph:
    def __init__(self, input_count: int = 0, kept: Collection[str] = ()) -> None:
        """The derived operations in `kept` stay single steps."""
        self.input_count, self._kept = input_count, kept
        self.steps: list[Step] = []
        self._known: dict[str, Slot] = {}

    def apply(self, operation: str, *operands: Value) -> Value:
        varies = any(isinstance(operand, Slot) for operand in operands)
        if operation in DERIVED and not (varies and operation in self._kept):
            derived: Value = DERIVED[operation](self.apply, *operands)
            return derived
        if not varies:
            with np.errstate(all="ignore"):
                return float(compute(operation, *operands))
        if operation == "^" and (power := self._cheaper_power(*operands)) is not None:
            return power
        if operation in ("+", "*"):
            operands = tuple(sorted(operands, key=lambda v: v.number if isinstance(v, Slot) else math.inf))
        return self.step(operation, operands)

    def step(self, operation: str, operands: tuple[Value, ...]) -> Slot:
        """The operation as it is, with nothing folded."""
        step = Step(operation, operands)
        key = repr(step)  # Unlike ==, this tells 0.0 from -0.0.
        if key not in self._known:
            self._known[key] = Slot(self.input_count + len(self.steps))
            self.steps.append(step)
        return self._known[key]

    def steps_for(self, results: Iterable[Value]) -> list[tuple[Slot, Step]]:
        """The steps that `results` need, in order."""
        needed, found = set(results), []
        for at in reversed(range(len(self.steps))):
            if (slot := Slot(self.input_count + at)) in needed:
                needed.update(self.steps[at].operands)
                found.append((slot, self.steps[at]))
        return found[::-1]

    def _cheaper_power(self, base: Value, exponent: Value) -> Value | None:
        if base == math.e:
            return self.apply("exp", exponent)
        if isinstance(exponent, Slot) or not 0 < abs(exponent) <= LARGEST_MULTIPLIED_POWER or exponent % 0.5:
            return None
        if exponent < 0:
            return self.apply("/", 1.0, self.apply("^", base, -exponent))
        if exponent == 0.5:
            return self.apply("sqrt", base)
        if exponent == 1:
            return base
        part = exponent % 1 or exponent % 2 or exponent / 2
        return self.apply("*", self.apply("^", base, exponent - part), self.apply("^", base, part))
