"""Reads the lists in calls of `interp`."""

import itertools
import math
from collections.abc import Callable
from dataclasses import replace

from mcstudio.formula.language.lookup import Lookup
from mcstudio.formula.language.parser import Node
from mcstudio.formula.language.tokens import error_at

USAGE = "Write interp(x, [x1, x2, ...], [y1, y2, ...])."


def with_lookups(text: str, root: Node, number_of: Callable[[Node], float | None]) -> Node:
    """The tree without those lists. `number_of` gives the value of an entry, or None if it varies."""
    if not any(node.kind == "call" and node.text == "interp" for node in root.walk()):
        return root
    copies: dict[Node, Node] = {}
    for node in root.walk():
        copy = (
            replace(node, operands=tuple(copies[each] for each in node.operands)) if node.operands else node
        )
        is_unread = node.kind == "call" and node.text == "interp" and not isinstance(node.text, Lookup)
        copies[node] = _read(text, copy, number_of) if is_unread else copy
    return copies[root]


def _read(text: str, call: Node, number_of: Callable[[Node], float | None]) -> Node:
    is_list = [each.kind == "list" for each in call.operands]
    if is_list != [False, True, True] or any(item.name for item in call.items):
        raise error_at(text, call.position, USAGE)
    x, xs, ys = call.operands
    if len(xs.operands) != len(ys.operands):
        counts = f"{len(xs.operands):,} x values and {len(ys.operands):,} y values"
        raise error_at(text, ys.position, f"The table has {counts}. Give one y for each x.")
    if len(xs.operands) < 2:
        raise error_at(text, xs.position, "A table needs at least two points.")
    if any(node.unit for side in (xs, ys) for node in side.walk()):
        return call
    places, values = ([number_of(each) for each in side.operands] for side in (xs, ys))
    for number, item in zip([*places, *values], [*xs.items, *ys.items], strict=True):
        if number is not None and not math.isfinite(number):
            raise error_at(text, item.position, f"A table holds finite numbers, but this comes to {number}.")
    known = [(place, item) for place, item in zip(places, xs.items, strict=True) if place is not None]
    for (before, first), (after, item) in itertools.pairwise(known):
        if after == before:
            message = f"The x value {item.text} is given twice. For a jump, use where(condition, a, b)."
            raise error_at(text, item.position, message)
        if after < before:
            message = f"The x values must increase, but {item.text} comes after {first.text}."
            raise error_at(text, item.position, message)
    numbers = [each for each in (*places, *values) if each is not None]
    if len(numbers) < 2 * len(places):
        return _ramps(call, [place for place, _ in known])
    table = Lookup.of(numbers[: len(places)], numbers[len(places) :])
    return replace(call, text=table, operands=(x,), items=call.items[:1])


def _ramps(call: Node, places: list[float]) -> Node:
    """A table whose entries vary, as a sum of ramps. It is undefined where its x values do not increase."""

    def do(operation: str, *operands: Node) -> Node:
        kind = "call" if operation.isalpha() else "operator"
        return Node(kind, operation, call.position, operands, span=call.span)  # type: ignore[arg-type]

    x, xs, ys = call.operands[0], call.operands[1].operands, call.operands[2].operands
    zero, one = (Node("number", each, call.position) for each in "01")
    total = ys[0]
    for at in range(1, len(xs)):
        width = do("-", xs[at], xs[at - 1])
        positive = do("^", do("sqrt", width), Node("number", "2", call.position))
        share = do("clip", do("/", do("-", x, xs[at - 1]), positive), zero, one)
        if len(places) == len(xs) and at in (1, len(xs) - 1):  # These show where the table ends.
            ends = sorted({0, at - 1, at, len(xs) - 1})
            ramp = Lookup.of([places[each] for each in ends], [float(each >= at) for each in ends])
            share = replace(call, text=ramp, operands=(x,), items=call.items[:1])
        total = do("+", total, do("*", do("-", ys[at], ys[at - 1]), share))
    return total
