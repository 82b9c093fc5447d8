"""A distribution whose arguments depend on other inputs or on lines, such as poisson(rate)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mcstudio.core.errors import InputError
from mcstudio.formula.distributions.distribution import Distribution, bound_names, family_of
from mcstudio.formula.distributions.families import FAMILIES, NESTED
from mcstudio.formula.language.formulas import Formula, Parsed
from mcstudio.formula.language.parser import Item, Node, parse_expression
from mcstudio.formula.language.tokens import error_at


class Argument(NamedTuple):
    """One number that the distribution takes. Each entry of a list is one."""

    #: The place of its family among `families`.
    depth: int
    name: str
    formula: Formula
    #: Where it stands in the text.
    span: tuple[int, int]
    is_whole: bool


@dataclass(frozen=True, eq=False, repr=False)
class DependentDistribution(Parsed):
    #: Its family, and then those of any distributions inside it.
    families: tuple[str, ...]
    #: In the order of the text.
    arguments: tuple[Argument, ...]
    #: The names that they use.
    variables: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        families: list[str] = []
        arguments = tuple(_arguments(text, parse_expression(text, units=True), families))
        names = dict.fromkeys(name for each in arguments for name in each.formula.variables)
        return cls(text, tuple(families), arguments, tuple(names))

    @property
    def family(self) -> str:
        return self.families[0]

    def with_numbers(self, numbers: Sequence[float]) -> Distribution:
        """With a number for each of `arguments`. One that must be whole is rounded."""
        text = self.text
        for each, number in reversed(list(zip(self.arguments, numbers, strict=True))):
            written = repr(float(np.rint(number) if each.is_whole else number))
            text = text[: each.span[0]] + written + text[each.span[1] :]
        return Distribution.parse(text)


def parse_input(text: str, unit: str | None = None) -> Distribution | DependentDistribution:
    """The distribution of an input, whose arguments may name others."""
    try:
        return Distribution.parse(text, unit)
    except InputError:
        if not _names_others(text):
            raise
    return DependentDistribution.parse(text)


def _names_others(text: str) -> bool:
    try:
        call = parse_expression(text, units=True)
        return call.text in FAMILIES and bool(DependentDistribution.parse(text).variables)
    except InputError:
        return False


def _arguments(text: str, call: Node, families: list[str]) -> Iterator[Argument]:
    """Each family that is met is added to `families`."""
    family = family_of(text, call)
    form, names = bound_names(text, call, family)
    depth = len(families)
    families.append(family.name)

    def argument(name: str, root: Node, item: Item) -> Argument:
        start = text.index(item.text, item.position + len(item.name))
        span = start, start + len(item.text)
        return Argument(depth, name, Formula.of(text, root), span, family.is_whole(form, name))

    for name, operand, item in zip(names, call.operands, call.items, strict=True):
        if name in NESTED and operand.kind == "call" and operand.text in FAMILIES:
            yield from _arguments(text, operand, families)
        elif name in NESTED:
            families.append("constant")
            yield argument("value", operand, item)._replace(depth=depth + 1)
        elif name not in ("values", "weights"):
            yield argument(name, operand, item)
        elif operand.kind == "list":
            yield from (argument(name, *entry) for entry in zip(operand.operands, operand.items, strict=True))
        else:
            raise error_at(text, item.position, f"'{name}' must be a list, such as [1, 2, 3].")
