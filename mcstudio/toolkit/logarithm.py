"""Rewrites a formula as its logarithm, so that exp(-1e6) still has a slope to follow and exp(1e6) a value."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.formula import Node
from mcstudio.formula.language.operations import CONSTANTS, LOGICAL, UNIT_ROUNDOFF, compute
from mcstudio.toolkit.precise import is_series
from mcstudio.toolkit.special_logarithms import special_logarithm
from mcstudio.toolkit.trees import ONE, build, number, program_of

MOST_TERMS = 48
_LOGS = ("log", "ln")


class LogForm(NamedTuple):
    """Trees that describe one part of the formula."""

    value: Node
    #: The logarithm of its absolute value, and its sign as 1 or -1.
    log: Node
    sign: Node
    #: Whether its value can easily leave the range of floating point.
    extreme: bool
    #: Whether it is a condition, or made of conditions by adding, multiplying and choosing.
    counts: bool
    #: The logarithms of terms that between them cover it. Each may be a part that the whole hides.
    terms: tuple[Node, ...]
    #: Trees of which it is, more or less, the largest; and the smallest.
    highs: tuple[Node, ...]
    lows: tuple[Node, ...]


def in_logs(root: Node, signed: bool = False) -> LogForm:
    """With `signed`, what is subtracted counts among the terms too."""
    forms: dict[Node, LogForm] = {}
    for node in root.walk():
        parts = [forms[operand] for operand in node.operands]
        operation = node.text if parts else ""
        value = build(operation, *(part.value for part in parts)) if parts else node
        if operation in _LOGS and parts[0].extreme:
            value = build("+", parts[0].log, build("log", parts[0].sign))
        if operation == "log1p" and parts[0].extreme:
            large = build("log of sum", 0, ONE, parts[0].log, parts[0].sign)
            value = build("where", build("<", parts[0].value, 1), value, large)
        log, sign, extreme = _logarithm(operation, value, parts)
        counts = operation in LOGICAL or (
            operation in ("+", "*", "max", "min") and all(part.counts for part in parts)
        )
        terms = _terms("+" if signed and operation in ("-", "negate") else operation, parts)
        highs, lows = (_few(_extremes(operation, parts, high), value) for high in (True, False))
        forms[node] = LogForm(value, log, sign, extreme, counts, _few(terms, log), highs, lows)
    return forms[root]


def is_cancelled(signed: LogForm) -> Node:
    """The condition that a sum is within a hundred roundings of 0, beside its largest term."""
    return build("<", signed.log, build("+", build("max", *signed.terms), math.log(1e-14)))


def _logarithm(operation: str, value: Node, parts: list[LogForm]) -> tuple[Node, Node, bool]:
    """The `log`, `sign` and `extreme` of an operation on `parts`."""
    extreme = any(part.extreme for part in parts)
    match operation, parts:
        case "exp", [a]:
            return a.value, ONE, True
        case "*" | "/", [a, b]:
            sign = ONE if a.sign is b.sign is ONE else build("*", a.sign, b.sign)
            return build("+" if operation == "*" else "-", a.log, b.log), sign, extreme
        case "^" | "pow", [a, b]:
            # A low power of an ordinary number is still an ordinary number.
            small = b.value.kind == "number" and float(b.value.text) <= 8
            even = b.value.kind == "number" and float(b.value.text) % 2 == 0
            sign = ONE if even or a.sign is ONE else build("^", a.sign, b.value)
            return build("*", b.value, a.log), sign, a.extreme or not small
        case "sqrt", [a]:
            return build("*", 0.5, a.log), build("sqrt", a.sign), extreme
        case "abs", [a]:
            return a.log, ONE, extreme
        case "negate", [a]:
            return a.log, build("negate", a.sign), extreme
        case "", _ if value.kind == "number":
            return build("log", build("abs", value)), ONE if float(value.text) >= 0 else number(-1.0), False
        case "+", [a, b] if extreme and a.sign is b.sign is ONE:
            return _sum(a.log, ONE, "+", b.log, ONE)[0], ONE, True
        case "+" | "-", [a, b] if extreme:
            return *_sum(a.log, a.sign, operation, b.log, b.sign), True
        case "where", [condition, a, b]:
            choose = functools.partial(build, "where", condition.value)
            return choose(a.log, b.log), choose(a.sign, b.sign), extreme
        case "max" | "min", _ if extreme and all(part.sign is ONE for part in parts):
            return build(operation, *(part.log for part in parts)), ONE, True
        case "max" | "min", [first, *others] if extreme:
            log, sign = first.log, first.sign
            for other in others:
                ahead = build(
                    ">" if operation == "max" else "<", _sum(log, sign, "-", other.log, other.sign)[1], 0
                )
                log, sign = build("where", ahead, log, other.log), build("where", ahead, sign, other.sign)
            return log, sign, True
        case "erfc", [a]:
            return _log_erfc(a.value), ONE, True
        case "log1p" | "expm1", [a] if extreme:  # Near 0, each equals its argument.
            tiny = build("<", a.log, math.log(UNIT_ROUNDOFF))
            return build("where", tiny, a.log, build("log", build("abs", value))), a.sign, True
        case "cosh", [a]:
            twice = _sum(a.value, ONE, "+", build("negate", a.value), ONE)[0]
            return build("-", twice, build("log", 2)), ONE, True
        case "gamma" | "factorial", [a]:
            x = a.value if operation == "gamma" else build("+", a.value, 1)
            return build("lgamma", x), build("^", -1, build("floor", build("min", x, 0))), True
    if found := special_logarithm(operation, value):
        return found[0], found[1] or _sign(value), True
    positive = operation == "+" and all(part.sign is ONE for part in parts)
    return build("log", build("abs", value)), ONE if positive else _sign(value), False


def _log_erfc(x: Node) -> Node:
    """Where it would underflow, by Laplace's continued fraction."""
    far = fraction = build("max", x, 25)
    for depth in range(5, 0, -1):
        fraction = build("+", far, build("/", depth / 2, fraction))
    tail = build("+", build("^", far, 2), build("log", build("*", math.sqrt(math.pi), fraction)))
    return build(
        "where", build("<", x, 25), build("log", build("erfc", build("min", x, 25))), build("negate", tail)
    )


def _sum(log_a: Node, sign_a: Node, operation: str, log_b: Node, sign_b: Node) -> tuple[Node, Node]:
    """The logarithm and sign of a sum or difference."""
    terms = log_a, sign_a, log_b, sign_b if operation == "+" else build("negate", sign_b)
    return build("log of sum", *terms), build("sign of sum", *terms)


def _sign(value: Node) -> Node:
    return build("where", build("<", value, 0), -1, 1)


def _terms(operation: str, parts: list[LogForm]) -> list[Node]:
    match operation, parts:
        case "+" | "or", _:
            return [term for part in parts if not _is_zero(part.value) for term in part.terms]
        case "max", _ if any(map(_is_never_negative, parts)):
            return [term for part in parts if not _is_zero(part.value) for term in _where_positive(part)]
        case "max", _ if any(part.extreme for part in parts):
            return [term for part in parts for term in part.terms]
        case "min", _ if all(map(_is_never_negative, parts)):
            return list(max(parts, key=lambda part: len(part.terms)).terms)
        case "*" | "and", [a, b]:
            return _each_with_each(a.terms, b.terms)
        case "/", [a, b]:
            return [build("-", term, b.log) for term in a.terms]
        case "^" | "pow", [a, b] if (a.extreme or a.counts) and b.value.kind == "number":
            return [build("*", b.value, term) for term in a.terms]
        case "exp", [a]:
            return list(a.highs)
        case "where", [condition, a, b] if is_series(condition.value):  # It is one function, not two parts.
            return [build("where", condition.value, a.log, term) for term in b.terms]
        case "where", [condition, a, b] if _is_zero(b.value):
            return _each_with_each(
                condition.terms if condition.counts else (_log_of_truth(condition.value),), a.terms
            )
        case "where", [condition, a, b]:
            return _branches(condition.value, () if _is_zero(a.value) else a.terms, b.terms)
        case "<" | "<=", [a, b]:
            return _ways_below(operation, a, b)
        case ">" | ">=", [a, b]:
            return _ways_below(operation.replace(">", "<"), b, a)
    return []


def _ways_below(operation: str, a: LogForm, b: LogForm) -> list[Node]:
    """The conditions, as logarithms, of which one must hold for a to be below b."""
    if b.counts and a.value.kind == "number" and not compute(operation, float(a.value.text), 0.0):
        return list(b.terms)
    factors = (
        _factors(b.value if _is_zero(a.value) else a.value) if _is_zero(a.value) or _is_zero(b.value) else []
    )
    if len(factors) > 1 and _far_value(build(operation, a.value, b.value)) == 0:
        # Far away it does not hold, so wherever it does some factor has changed its sign.
        return [_log_of_truth(build("<=" if _far_value(each) > 0 else ">=", each, 0)) for each in factors]
    pairs = (
        [(low, high) for low in a.lows for high in b.highs]
        if len(a.lows) * len(b.highs) <= MOST_TERMS
        else []
    )
    return [_log_of_truth(build(operation, *pair)) for pair in pairs]


def _extremes(operation: str, parts: list[LogForm], high: bool) -> list[Node]:
    """The `highs` or the `lows` of an operation on `parts`."""
    same, other = ([part.highs if side else part.lows for part in parts] for side in (high, not high))
    match operation, parts:
        case "log" | "ln", [a] if high:
            return list(a.terms)
        case "+" | "-", _:
            return _each_with_each(same[0], (same if operation == "+" else other)[1], operation)
        case "max" | "min", _ if (operation == "max") == high:
            return [tree for trees in same for tree in trees]
        case "negate", _:
            return [build("negate", tree) for tree in other[0]]
        case "sqrt" | "exp", _:
            return [build(operation, tree) for tree in same[0]]
        case "*" | "/", [a, b] if len(a.highs) + len(a.lows) > 2 and _is_constant(b.value):
            return [
                build(operation, tree, b.value) for tree in (same if _far_value(b.value) > 0 else other)[0]
            ]
        case "*", [a, b] if len(b.highs) + len(b.lows) > 2 and _is_constant(a.value):
            return [build("*", a.value, tree) for tree in (same if _far_value(a.value) > 0 else other)[1]]
        case "where", [condition, a, b] if high:
            first, second = (() if _is_minus_infinity(part.value) else part.highs for part in (a, b))
            return _branches(condition.value, first, second)
    return []


def _is_never_negative(part: LogForm) -> bool:
    return part.counts or part.sign is ONE


def _where_positive(part: LogForm) -> Sequence[Node]:
    if _is_never_negative(part) or part.extreme:
        return part.terms
    return [build("log", build("where", build(">", each, 0), each, 0)) for each in part.highs]


def _log_of_truth(condition: Node) -> Node:
    return build("where", condition, 0, -math.inf)


def _factors(root: Node) -> list[Node]:
    factors, waiting = [], [root]
    while waiting:
        node = waiting.pop()
        if node.text in ("*", "negate") and node.operands:
            waiting += node.operands
        elif not _is_constant(node):
            factors.append(node)
    return factors


def _is_constant(root: Node) -> bool:
    return all(node.kind != "name" for node in root.walk())


def _far_value(root: Node) -> float:
    """Its value at a point that is far from the origin and from every diagonal."""
    names = sorted({node.text for node in root.walk() if node.kind == "name"} - CONSTANTS.keys())
    return float(
        program_of(names, root).evaluate(1e40 * np.sqrt(np.arange(2.0, len(names) + 2))[:, None])[0, 0]
    )


def _is_zero(value: Node) -> bool:
    return value.kind == "number" and float(value.text) == 0


def _is_minus_infinity(value: Node) -> bool:
    inner = value.operands[0] if value.text == "negate" and value.operands else ONE
    return inner.kind == "number" and math.isinf(float(inner.text))


def _each_with_each(first: tuple[Node, ...], second: tuple[Node, ...], operation: str = "+") -> list[Node]:
    several = 1 < len(first) * len(second) <= MOST_TERMS
    return [build(operation, a, b) for a in first for b in second] if several else []


def _branches(condition: Node, first: tuple[Node, ...], second: tuple[Node, ...]) -> list[Node]:
    return [
        *(build("where", condition, term, -math.inf) for term in first),
        *(build("where", condition, -math.inf, term) for term in second),
    ]


def _few(terms: list[Node], whole: Node) -> tuple[Node, ...]:
    return tuple(terms) if 1 < len(terms) <= MOST_TERMS else (whole,)
