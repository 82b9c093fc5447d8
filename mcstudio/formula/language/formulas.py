"""Formulas as users type them, checked against the whitelist."""

import graphlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

from mcstudio.core.errors import InputError, suggestion
from mcstudio.formula.language.graph import Graph, Slot
from mcstudio.formula.language.lookup import Lookup
from mcstudio.formula.language.lookup_calls import with_lookups
from mcstudio.formula.language.operations import CONSTANTS, FUNCTIONS, LOGICAL, Signature
from mcstudio.formula.language.parser import Node, parse_definitions, parse_expression
from mcstudio.formula.language.terms import CONSTANT_TERMS, Terms
from mcstudio.formula.language.tokens import error_at

#: These go with the units.
UNIT_FUNCTIONS = {"kelvin": Signature("temperature")}


@dataclass(frozen=True)
class Parsed:
    """Something made from text, which is all that is needed to compare, store or copy it."""

    text: str

    @classmethod
    def parse(cls, text: str) -> Self:
        raise NotImplementedError

    def plain(self) -> Any:
        return self.text

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"{type(self).__name__}.parse({self.text!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).parse, (self.plain(),)


class Reduction(NamedTuple):
    """A call of a function that the caller supplies. The variable `name` stands for its result."""

    name: str
    function: str
    arguments: tuple["Formula", ...]
    position: int


@dataclass(frozen=True, eq=False, repr=False)
class Formula(Parsed):
    root: Node
    #: Free names, in order of appearance.
    variables: tuple[str, ...]
    #: The built-in constants that it uses. An input of the same name takes a constant's place.
    constants: tuple[str, ...]
    is_condition: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls.of(text, parse_expression(text))

    @classmethod
    def of(cls, text: str, root: Node) -> Self:
        """The formula for a tree that was parsed from `text`, or from a part of it."""
        root = _checked(text, root)
        return cls(text, root, *_free_names([root]), _is_condition(root, ()))

    @classmethod
    def parse_reducing(
        cls, text: str, functions: Mapping[str, Signature]
    ) -> tuple[Self, tuple[Reduction, ...]]:
        """Parse a formula that may also call `functions`, and lift those calls out, innermost first."""
        reductions: dict[str, Reduction] = {}
        copies: dict[Node, Node] = {}
        for node in parse_expression(text).walk():
            copy = replace(node, operands=tuple(map(copies.__getitem__, node.operands)))
            if node.kind == "call" and _check_call(text, node, functions, FUNCTIONS) is functions:
                name = f"{node.text}({', '.join(item.text for item in node.items)})"
                arguments = tuple(cls.of(text, operand) for operand in copy.operands)
                reductions.setdefault(name, Reduction(name, node.text, arguments, node.position))
                copy = Node("name", name, node.position)
            copies[node] = copy
        return cls.of(text, copy), tuple(reductions.values())

    def number(self) -> float:
        """The value of a formula without variables."""
        if self.variables:
            name = self.variables[0]
            raise self.error_at(name, f"A number is needed here, so '{name}' cannot be used.")
        terms = Terms(Graph(), tidy=True)
        value = terms.result(terms.add(self.root, self.text, lambda node: CONSTANT_TERMS[node.text]))
        assert not isinstance(value, Slot)
        return value

    def error_at(self, name: str, message: str) -> InputError:
        """An error that points at the first use of a name."""
        uses = (node.position for node in self.root.walk() if node.kind == "name" and node.text == name)
        return error_at(self.text, next(uses, 0), message)


@dataclass(frozen=True, eq=False, repr=False)
class Formulas(Parsed):
    """Lines of `name = formula`, which may use each other in any order."""

    outputs: tuple[str, ...]
    #: The outputs that are conditions.
    conditions: tuple[str, ...]
    variables: tuple[str, ...]
    constants: tuple[str, ...]
    #: Each output's tree, after those that it uses.
    roots: Mapping[str, Node] = field(default_factory=dict)
    has_units: ClassVar[bool] = False

    @classmethod
    def parse(cls, text: str) -> Self:
        roots: dict[str, Node] = {}
        for name, root in parse_definitions(text, cls.has_units):
            if name.text in roots:
                raise error_at(text, name.start, f"'{name.text}' is defined twice.")
            roots[name.text] = _checked(text, root, UNIT_FUNCTIONS if cls.has_units else {})
        ordered = {name: roots[name] for name in _in_order_of_use(text, roots)}
        conditions: set[str] = set()
        for output, root in ordered.items():
            if _is_condition(root, conditions):
                conditions.add(output)
        in_order = tuple(name for name in roots if name in conditions)
        return cls(text, tuple(roots), in_order, *_free_names(roots.values(), roots), ordered)


class FormulasWithUnits(Formulas):
    """Their numbers may have units, which must be taken out before they are evaluated."""

    has_units = True


def _names(root: Node) -> dict[str, int]:
    return {node.text: node.position for node in root.walk() if node.kind == "name"}


def _free_names(roots: Iterable[Node], defined: Any = ()) -> tuple[tuple[str, ...], tuple[str, ...]]:
    names = {name: None for root in roots for name in _names(root) if name not in defined}
    return tuple(n for n in names if n not in CONSTANTS), tuple(n for n in names if n in CONSTANTS)


def _in_order_of_use(text: str, roots: Mapping[str, Node]) -> list[str]:
    uses = {output: [name for name in _names(root) if name in roots] for output, root in roots.items()}
    try:
        return list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        chain = " uses ".join(cycle if len(cycle) <= 8 else [*cycle[:6], "…", cycle[-1]])
        message = f"'{cycle[0]}' is defined in terms of itself: {chain}."
        raise error_at(text, _names(roots[cycle[0]])[cycle[1]], message) from None


def _is_condition(root: Node, conditions: Any) -> bool:
    if root.kind == "call" and root.text == "where":
        return all(_is_condition(branch, conditions) for branch in root.operands[1:])
    return root.text in (LOGICAL if root.kind == "operator" else conditions if root.kind == "name" else ())


def read_lookups(text: str, root: Node) -> Node:
    """The tree with a table in place of the lists in each `interp`. Lists with units have to wait."""

    def number_of(entry: Node) -> float | None:
        if entry.kind == "number":
            return float(entry.text)
        formula = Formula.of(text, entry)  # An input may take the place of a constant such as e.
        return None if formula.variables or "e" in formula.constants else formula.number()

    return with_lookups(text, root, number_of)


def _checked(text: str, root: Node, *more: Mapping[str, Signature]) -> Node:
    root = read_lookups(text, root)
    nodes = list(root.walk())
    tables = {each for node in nodes if node.text == "interp" for each in node.operands[1:]}
    for node in nodes:
        if node.kind == "list" and node not in tables:
            raise error_at(text, node.position, "A list cannot be used here. Group with round brackets.")
        if node.kind == "call" and not isinstance(node.text, Lookup):
            _check_call(text, node, FUNCTIONS, *more)
    return root


def _check_call(text: str, call: Node, *tables: Mapping[str, Signature]) -> Mapping[str, Signature]:
    """The first table that allows the call."""
    name, count = call.text[:60], len(call.operands)
    holding = [table for table in tables if name in table]
    if not holding:
        advice = suggestion(name, sorted({known for table in tables for known in table}))
        if name.lower() in ("if", "ifelse", "iif"):
            advice = "Write where(condition, a, b)."
        elif count == 1 and (len(name) <= 2 or not advice.startswith("Did")) and name.lower() != "ln":
            advice = f"To multiply, write {name}*(…)."
        raise error_at(text, call.position, f"'{name}' is not a function. {advice}")
    for item in call.items:
        if item.name:
            raise error_at(text, item.position, "Write == to compare. A function's arguments have no names.")
    for table in holding:
        if table[name].fewest <= count <= table[name].most:
            return table
    given = f"{count} argument{'' if count == 1 else 's'}"
    advice = " For another base, write log(x) / log(base)." if name == "log" and count == 2 else ""
    usage = f"{name}({holding[0][name].arguments})"
    raise error_at(text, call.position, f"Write {usage}: it cannot take {given}.{advice}")
