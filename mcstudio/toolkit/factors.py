"""Splits a product into factors that share no variable. As a density, these are independent."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.logarithm import LogForm, in_logs
from mcstudio.toolkit.trees import build, number, program_of


class Factor:
    """A function of some of the variables: those in `rows` of the whole box."""

    def __init__(self, whole: Box, rows: list[int], root: Node, form: LogForm | None = None) -> None:
        """`form` stands in for the function `root`, if it is given."""
        self.rows, self.root, self.form = rows, root, form or in_logs(root)
        self.is_trimmed = form is not None
        self.box = Box(
            {whole.names[row]: tuple(whole.bounds[row]) for row in rows}, {}, len(rows), whole.integrated
        )
        self.density = LogDensity(program_of(self.box.names, self.form.log, self.form.sign), self.box)

    def where_defined(self, log: Node) -> Node:
        """A logarithm of a size has values even where the function has none. This takes them away."""
        return build("+", log, build("log", build("abs", self.form.sign)))


def joined(factors: Sequence[Factor], arrays: Sequence[Array]) -> Array:
    """From an array for each factor, with a row for each of its variables, to one for them all."""
    return np.concatenate(arrays)[np.argsort([row for factor in factors for row in factor.rows])]


def independent_factors(root: Node, box: Box) -> list[Factor]:
    """At most one of them can be negative."""
    rows: dict[Node, frozenset[int]] = {}
    pieces = list(_pieces(root, rows, box))
    least = FormulaRanges.of_trees(box.names, *pieces).over(box.low[:, None], box.high[:, None])[0][:, 0]
    # Two negative factors make a positive product, so they stay together.
    signed = frozenset[int]().union(
        *(rows[each] for each, low in zip(pieces, least, strict=True) if not low >= 0)
    )
    groups = np.arange(box.dimension)
    for shared in (signed, *(rows[piece] for piece in pieces)):
        linked = np.isin(groups, groups[list(shared)])
        groups[linked] = groups[linked].min(initial=box.dimension)
    if not groups.any():
        return [Factor(box, list(range(box.dimension)), root)]
    owners = [groups[min(rows[piece] or signed or {0})] for piece in pieces]
    return [
        Factor(
            box,
            np.flatnonzero(groups == group).tolist(),
            product([piece for piece, owner in zip(pieces, owners, strict=True) if owner == group]),
        )
        for group in np.unique(groups)
    ]


def product(pieces: list[Node]) -> Node:
    return functools.reduce(functools.partial(build, "*"), pieces) if pieces else number(1.0)


def _pieces(root: Node, rows: dict[Node, frozenset[int]], box: Box) -> Iterator[Node]:
    """Trees whose product is `root`. Notes the variables of each in `rows`."""

    def variables(tree: Node) -> frozenset[int]:
        for node in () if tree in rows else tree.walk():
            own = [box.names.index(node.text)] if node.kind == "name" and node.text in box.names else []
            rows[node] = frozenset(own).union(*(rows[each] for each in node.operands))
        return rows[tree]

    # Each tree waits with the multiple of it that is an exponent, or with None if it is itself a factor.
    waiting: list[tuple[Node, Node | None]] = [(root, None)]
    while waiting:
        node, times = waiting.pop()
        # What has one variable stays whole, since its pieces may each overflow.
        match node.text if len(variables(node)) > 1 else "", node.operands, times:
            case "*", [a, b], None:
                waiting += [(b, None), (a, None)]
            case "and", [a, b], None if {a.text, b.text} <= {"and", "or", "not", "<", "<=", ">", ">="}:
                waiting += [(b, None), (a, None)]
            case "/", [a, b], None if b.text == "*" and b.operands:
                waiting.append((build("/", build("/", a, b.operands[0]), b.operands[1]), None))
            case "/", [a, b], None if a.kind != "number":
                waiting += [(build("/", 1, b), None), (a, None)]
            case "exp", [a], None:
                waiting.append((a, number(1.0)))
            case "+" | "-", [a, b], Node():
                waiting += [(b, times if node.text == "+" else build("negate", times)), (a, times)]
            case "negate", [a], Node():
                waiting.append((a, build("negate", times)))
            case "*" | "/", [a, b], Node() if not variables(b):
                waiting.append((a, build(node.text, times, b)))
            case "*", [a, b], Node() if not variables(a):
                waiting.append((b, build("*", times, a)))
            case _:
                variables(piece := node if times is None else build("exp", _times(times, node)))
                yield piece


def _times(times: Node, node: Node) -> Node:
    """Leaves a plain sign as it was written, since the terms of exp(-min(a, b)) are found by their form."""
    sign = 1
    while times.text == "negate":
        sign, times = -sign, times.operands[0]
    node = node if times.kind == "number" else build("*", times, node)
    return node if sign > 0 else build("negate", node)
