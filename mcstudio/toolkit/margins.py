"""How far a point is from meeting a formula's conditions. Unlike the conditions, this has a slope."""

from collections.abc import Mapping

from mcstudio.formula import Node
from mcstudio.toolkit.trees import build


def shortfall(root: Node, named: Mapping[str, Node] | None = None) -> Node | None:
    """A tree that is at most 0 where the outermost conditions in `root` hold; None if it has none.

    `named` has such trees for the names that are conditions.
    """
    margins: dict[Node, Node | None] = {}
    for node in root.walk():
        inner = [margin for operand in node.operands if (margin := margins[operand]) is not None]
        match node.text, node.operands:
            case name, [] if named and node.kind == "name":
                margins[node] = named.get(name)
            case "<" | "<=", [a, b]:
                margins[node] = build("-", a, b)
            case ">" | ">=", [a, b]:
                margins[node] = build("-", b, a)
            case "==", [a, b]:
                margins[node] = build("abs", build("-", a, b))
            case "!=", [a, b]:
                margins[node] = build("negate", build("abs", build("-", a, b)))
            case "not", _ if inner:
                margins[node] = build("negate", inner[0])
            case "where", _ if inner:
                margins[node] = inner[0]
            case "and", _ if len(inner) > 1:
                # Where both fall short they add up, so that meeting either is progress.
                margins[node] = build("max", *inner, build("+", *inner))
            case _ if len(inner) > 1:
                margins[node] = build("min" if node.text in ("or", "max") else "max", *inner)
            case _:
                margins[node] = inner[0] if inner else None
    return margins[root]
