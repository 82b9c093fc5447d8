"""Keeps the tail of a function that levels off and is subtracted from its limit, as in 1 - erf(x).

Such a part is carried through the formula as its limit and a rest. Where limits cancel, the rest is left.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mcstudio.formula import Formulas, Node
from mcstudio.formula.language.operations import CONSTANTS, UNIT_ROUNDOFF, compute
from mcstudio.toolkit.precise import SeriesRadius
from mcstudio.toolkit.trees import build

#: A part with more limits than this is taken as it stands.
MOST_LIMITS = 4
_COMPLEMENTS = {"gammainc": "gammaincc", "gammaincc": "gammainc"}


class Split(NamedTuple):
    """The part equals `limit` plus `rest` everywhere. The rest is small where `depth` is large."""

    limit: float
    #: Both are None for a constant.
    rest: Node | None = None
    depth: Node | None = None


class Part(NamedTuple):
    tree: Node
    splits: list[Split]

    @property
    def constant(self) -> float | None:
        return self.splits[0].limit if self.splits and self.splits[0].rest is None else None


def with_tails(root: Node) -> Node:
    """The same function, or `root` itself if no limits cancel in it."""
    return _part(root, {}).tree


def lines_with_tails(formulas: Formulas) -> Formulas:
    lines: dict[str, Part] = {}
    roots = {}
    for name, root in formulas.roots.items():
        part = _part(root, lines)
        roots[name], lines[name] = part.tree, part
    return formulas if roots == formulas.roots else replace(formulas, roots=roots)


@np.errstate(all="ignore")
def _part(root: Node, lines: dict[str, Part]) -> Part:
    parts: dict[Node, Part] = {}
    # In an exponent, a logarithm near 0 needs no digits of its own.
    exponents = set(Node("list", "", 0, tuple(each for each in root.walk() if each.text == "exp")).walk())
    for node in root.walk():
        inner = [parts[each] for each in node.operands]
        trees = tuple(each.tree for each in inner)
        tree = node if trees == node.operands else replace(node, operands=trees)
        found = list(_splits(tree, inner)) if inner else _of_leaf(node, lines)
        found = (
            found if len(found) <= MOST_LIMITS and all(math.isfinite(each[0].limit) for each in found) else []
        )
        tails = [each for each, cancels in found if cancels]
        if node.text not in ("log", "ln") or node not in exponents:
            # A logarithm that is written from one limit would lose the tail at the other.
            ways = len(inner[0].splits) if node.text in ("log", "ln") and inner else 1
            varying = sum(each.constant is None for each in inner)
            tree = _from_tails(tree, tails, everywhere=ways == varying == len(tails) == 1)
        parts[node] = Part(tree, [each for each, _ in found])
    return parts[root]


def _from_tails(tree: Node, tails: list[Split], everywhere: bool) -> Node:
    for _, rest, depth in tails:
        if rest and depth:
            whole = rest if everywhere else _where_positive(build("-", depth, 1), rest, tree)
            tree = replace(whole, span=tree.span)
    return tree


def _where_positive(margin: Node, first: Node, second: Node) -> Node:
    """Two ways to write one function, which are marked as a series is."""
    return build("where", build("<", SeriesRadius("number", "0.0", 0), margin), first, second)


def _of_leaf(node: Node, lines: dict[str, Part]) -> list[tuple[Split, bool]]:
    if node.kind == "number":
        return [(Split(float(node.text)), False)]
    if node.text in lines:
        return [(each, False) for each in lines[node.text].splits]
    return [(Split(CONSTANTS[node.text]), False)] if node.text in CONSTANTS else []


def _splits(tree: Node, inner: list[Part]) -> Iterator[tuple[Split, bool]]:
    """Each with whether this operation cancels a limit."""
    operation, u = tree.text, tree.operands[0]
    if all(each.constant is not None for each in inner):
        if len(inner) <= 2:
            yield Split(float(compute(operation, *(each.constant for each in inner)))), False
    elif operation in ("erf", "erfc", "tanh", "atan", "arctan"):
        for sign, depth in ((1, u), (-1, build("negate", u))):
            limit = float(compute(operation, sign * math.inf))
            yield (
                Split(limit, _times(sign if operation == "erfc" else -sign, _gap(operation, depth)), depth),
                False,
            )
    elif operation in ("ndtr", "normcdf", "expit"):
        yield Split(0.0, tree, build("negate", u)), False
        yield Split(1.0, build("negate", build(operation, build("negate", u))), u), False
    elif operation in _COMPLEMENTS:
        shape, x = tree.operands
        other, beyond = build(_COMPLEMENTS[operation], shape, x), build("-", x, shape)
        depth = beyond if operation == "gammainc" else build("/", shape, x)
        yield Split(1.0, build("negate", other), depth), False
    else:
        if operation == "exp":
            yield Split(0.0, tree, build("negate", u)), False
        if operation == "/" and (share := _share(*inner)):
            yield share, False
        for splits in itertools.product(*(each.splits for each in inner)) if len(inner) <= 2 else ():
            if found := _through(tree, *splits):
                depths = [each.depth for each in splits if each.depth]
                depth = build("min", *depths) if depths[1:] else depths[0]
                cancels = operation in ("+", "-", "log", "ln") and found[0] == 0 != splits[0].limit
                yield Split(*found, depth), cancels


def _gap(operation: str, u: Node) -> Node:
    """How far the function is from its limit for large u."""
    if operation == "tanh":
        return build("/", 2, build("+", 1, build("exp", build("*", 2, u))))
    return build("erfc", u) if operation in ("erf", "erfc") else build("atan2", 1, u)


def _share(a: Part, b: Part) -> Split | None:
    """exp(u)/(c + exp(u)) levels off at 1."""
    for limit, rest, depth in b.splits if a.tree.text == "exp" else ():
        if rest and depth and [each.text for each in rest.walk()] == [each.text for each in a.tree.walk()]:
            return Split(1.0, _times(-1, build("/", limit, b.tree)), build("negate", depth))
    return None


def _through(tree: Node, a: Split, b: Split | None = None) -> tuple[float, Node] | None:
    """The limit and rest of an operation, from those of its operands."""
    operation, (limit, rest, _) = tree.text, a
    if operation == "sqrt":
        operation, b = "^", Split(0.5)
    match operation, b:
        case "+" | "-", Split(other, more):
            sign = 1 if operation == "+" else -1
            total = limit + sign * other
            return total * (abs(total) > 4 * UNIT_ROUNDOFF * abs(limit)), _sum(
                rest, more and _times(sign, more)
            )
        case "*" | "/", Split(other, None) if rest and other:
            return float(compute(operation, limit, other)), _times(
                float(compute(operation, 1.0, other)), rest
            )
        case "*", Split(other, more) if limit and other and more:
            return limit * other, _sum(_times(limit, more), rest and build("*", rest, tree.operands[1]))
        case "/", Split(other, more) if limit and other and more:
            # The rest appears once, which keeps bounds tight and cannot give inf/inf.
            lost = _times(-limit / other, build("/", 1, build("+", 1, build("/", other, more))))
            return limit / other, _sum(lost, rest and build("/", rest, tree.operands[1]))
        case "*", Split(0, more) if more and not rest:
            return 0.0, _times(limit, more)
        case "^" | "pow", Split(power, None) if rest and limit:
            whole, share = float(compute("^", limit, power)), _times(1 / limit, rest)
            near = _times(whole, build("expm1", build("*", power, build("log1p", share))))
            return whole, _where_positive(build("+", share, 0.5), near, build("-", tree, whole))
        case "negate" | "radians" | "degrees", _ if rest:
            return float(compute(operation, limit)), _times(float(compute(operation, 1.0)), rest)
        case "exp", _ if rest:
            return (whole := float(np.exp(limit))), _times(whole, build("expm1", rest))
        case "log" | "ln", _ if rest and limit > 0:
            return math.log(limit), build("log1p", _times(1 / limit, rest))
    return None


def _times(factor: float, tree: Node) -> Node:
    if tree.text == "negate":
        return _times(-factor, tree.operands[0])
    if factor < 0:
        return build("negate", _times(-factor, tree))
    return tree if factor == 1 else build("*", factor, tree)


def _sum(a: Node | None, b: Node | None) -> Node:
    found = build("+", a, b) if a and b else a or b
    assert found
    return found
