"""The places in a set of formulas where a trial goes one way or another."""

import dataclasses
import functools
import itertools
from typing import NamedTuple

from mcstudio.formula import Formulas, Node
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.margins import shortfall
from mcstudio.toolkit.precise import is_series
from mcstudio.toolkit.trees import build

_CONDITIONS = ("<", "<=", ">", ">=", "==", "!=", "and", "or")
_JUMPING = ("sign", "atan2", "arctan2")
MOST_CHARACTERS = 60


class Branch(NamedTuple):
    #: As the user wrote it.
    text: str
    #: Its value tells the ways apart.
    way: Node
    #: The way changes as this rises or falls. None for a discrete input.
    margin: Node | None
    #: Whether there are two ways, of which the one numbered 1 lies towards a negative margin.
    is_condition: bool = True
    #: False for a kink, across which the value is continuous.
    jumps: bool = True


class Trees:
    """Each output as one tree of the inputs alone. The trees share their parts."""

    def __init__(self, formulas: Formulas, inputs: Inputs) -> None:
        self._text = formulas.text
        self._branches: dict[Node, list[Branch]] = {}
        discrete = {inputs.names[row] for row in inputs.varying if inputs.distributions[row].discrete}
        mixed = {inputs.names[row] for row in inputs.varying if inputs.distributions[row].mixed}
        known: dict[str, Node] = {}
        for name, root in formulas.roots.items():
            copies: dict[Node, Node] = {}
            for node in root.walk():
                if node.kind == "name":
                    copy = known.setdefault(node.text, node)
                    if copy is node and node.text in discrete:
                        self._branches[node] = [Branch(node.text, node, None, False)]
                    elif copy is node and node.text in mixed:
                        self._branches[node] = [Branch(node.text, build("sign", node), None, False)]
                else:
                    copy = dataclasses.replace(node, operands=tuple(copies[each] for each in node.operands))
                    self._branches[copy] = self._own(copy)
                copies[node] = copy
            known[name] = copies[root]
        #: By the output's row.
        self.roots = [known[name] for name in formulas.outputs]

    def branches(self, root: Node) -> list[Branch]:
        """The innermost come first."""
        own = [each for node in root.walk() for each in self._branches.get(node, ())]
        # Their jumps are those of the conditions in them.
        return own + [
            Branch(self._quoted(node), way, shortfall(way) or build("negate", way), jumps=False)
            for node, way in _joint_conditions(root).items()
        ]

    def _quoted(self, node: Node) -> str:
        text = " ".join(self._text[slice(*node.span)].split()) or node.text
        return text if len(text) <= MOST_CHARACTERS else f"{text[: MOST_CHARACTERS - 1]}…"

    def _own(self, node: Node) -> list[Branch]:
        text = self._quoted(node)

        def below(a: Node, b: Node | float) -> Branch:
            return Branch(text, build("<", a, b), build("-", a, b), jumps=node.text in _JUMPING)

        def steps(way: Node, margin: Node) -> list[Branch]:
            return [Branch(text, way, margin, False)]

        match node.text, node.operands:
            case "<" | "clip", _ if is_series(node):  # Both ways give the same function.
                return []
            case "==" | "!=", [a, b]:
                return [Branch(text, build("==", a, b), build("abs", build("-", a, b)))]
            case _, [_, _] if _is_condition(node):
                return [Branch(text, node, shortfall(node) or build("negate", node))]
            case "min" | "max", [first, *rest]:
                before = itertools.accumulate(rest, lambda a, b: build(node.text, a, b), initial=first)
                return [below(a, b) for a, b in zip(rest, before, strict=False)]
            case "clip", [x, low, high]:
                return [below(x, low), below(high, x)]
            case "abs" | "sign" | "atan2" | "arctan2", [x, *_]:
                return [below(x, 0)]
            case "floor" | "ceil" | "round", [x]:
                return steps(node, x)
            case "poisson_at" | "binomial_at", [*_, score]:
                return steps(node, score)
            case "mod", [a, b]:
                return steps(build("floor", build("/", a, b)), build("/", a, b))
        return []


def _joint_conditions(root: Node) -> dict[Node, Node]:
    """Conditions that must hold together without an `and`: in a product, `min` or nested `where`."""
    gates: dict[Node, Node] = {}
    joint: dict[Node, Node] = {}
    for node in root.walk():
        parts: list[Node] = []
        match node.text, node.operands:
            case _ if node.operands and _is_condition(node):
                gates[node] = node
                continue
            case "*" | "min", _:
                inner = [each for each in node.operands if each in gates]
            case "/" | "negate", [first, *_] if first in gates:
                inner = [first]
            case "where", [condition, a, b]:
                is_first = a in gates or (b not in gates and a.text != "0")
                inner = [each for each in [a if is_first else b] if each in gates]
                parts = [condition if is_first else build("not", condition)]
            case _:
                continue
        if parts := parts + [gates[each] for each in inner]:
            gates[node] = functools.reduce(lambda a, b: build("and", a, b), parts)
        if len(parts) > 1:  # Only the outermost is kept.
            for each in inner:
                joint.pop(each, None)
            joint[node] = gates[node]
    return joint


def _is_condition(node: Node) -> bool:
    """A product of conditions is one too."""
    waiting = [node]
    while waiting and (waiting[-1].text == "*" or waiting[-1].text in (*_CONDITIONS, "not")):
        last = waiting.pop()
        waiting += last.operands if last.text == "*" else ()
    return not waiting


def names_in(*roots: Node) -> set[str]:
    return {node.text for node in Node("list", "", 0, roots).walk() if node.kind == "name"}


def as_formulas(*roots: Node) -> Formulas:
    """With a line for each operation, so that the parts that the trees share are compiled once."""
    lines: dict[str, Node] = {}
    names: dict[Node, Node] = {}
    for node in list(Node("list", "", 0, roots).walk())[:-1]:
        names[node] = Node("name", f"\n{len(lines)}", 0)  # No input can have such a name.
        lines[names[node].text] = Node(node.kind, node.text, 0, tuple(names[each] for each in node.operands))
    return Formulas("", tuple(names[root].text for root in roots), (), (), (), lines)
