"""Rewrites a formula as its logarithm, so that exp(-1e6) still has a slope to follow and exp(1e6) a value."""

import functools
import math
from typing import NamedTuple

from mcstudio.formula import Node
from mcstudio.toolkit.trees import build, number

MOST_TERMS = 48
_ONE = number(1.0)
_LOGS = ("log", "ln")


class LogForm(NamedTuple):
    """Trees that describe one part of the formula."""

    value: Node
    #: The logarithm of its absolute value, and its sign as 1 or -1.
    log: Node
    sign: Node
    #: Whether its value can easily leave the range of floating point.
    extreme: bool
    #: The logarithms of the terms that add up to it. Each may be a mode that is hard to find in the sum.
    terms: tuple[Node, ...]
    #: The same for its exponential.
    exponents: tuple[Node, ...]


def in_logs(root: Node, signed: bool = False) -> LogForm:
    """With `signed`, what is subtracted counts among the terms too."""
    forms: dict[Node, LogForm] = {}
    for node in root.walk():
        parts = [forms[operand] for operand in node.operands]
        operation = node.text if parts else ""
        value = build(operation, *(part.value for part in parts)) if parts else node
        if operation in _LOGS and parts[0].extreme:
            value = build("+", parts[0].log, build("log", parts[0].sign))
        log, sign, extreme = _logarithm(operation, value, parts)
        terms = _terms("+" if signed and operation in ("-", "negate") else operation, parts)
        exponents = _exponents(operation, parts)
        forms[node] = LogForm(value, log, sign, extreme, _few(terms, log), _few(exponents, value))
    return forms[root]


def _logarithm(operation: str, value: Node, parts: list[LogForm]) -> tuple[Node, Node, bool]:
    """The `log`, `sign` and `extreme` of an operation on `parts`."""
    extreme = any(part.extreme for part in parts)
    match operation, parts:
        case "exp", [a]:
            return a.value, _ONE, True
        case "*" | "/", [a, b]:
            return build("+" if operation == "*" else "-", a.log, b.log), build("*", a.sign, b.sign), extreme
        case "^" | "pow", [a, b]:
            # A low power of an ordinary number is still an ordinary number.
            small = b.value.kind == "number" and float(b.value.text) <= 8
            return build("*", b.value, a.log), build("^", a.sign, b.value), a.extreme or not small
        case "sqrt", [a]:
            return build("*", 0.5, a.log), build("sqrt", a.sign), extreme
        case "abs", [a]:
            return a.log, _ONE, extreme
        case "negate", [a]:
            return a.log, build("negate", a.sign), extreme
        case "+" | "-", [a, b] if extreme:
            return *_sum(a.log, a.sign, operation, b.log, b.sign), True
        case "where", [condition, a, b]:
            choose = functools.partial(build, "where", condition.value)
            return choose(a.log, b.log), choose(a.sign, b.sign), extreme
        case "max" | "min", [first, *others] if extreme:
            log, sign = first.log, first.sign
            for other in others:
                ahead = build(
                    ">" if operation == "max" else "<", _sum(log, sign, "-", other.log, other.sign)[1], 0
                )
                log, sign = build("where", ahead, log, other.log), build("where", ahead, sign, other.sign)
            return log, sign, True
        case "cosh", [a]:
            twice = _sum(a.value, _ONE, "+", build("negate", a.value), _ONE)[0]
            return build("-", twice, math.log(2)), _ONE, True
        case "gamma" | "factorial", [a]:
            x = a.value if operation == "gamma" else build("+", a.value, 1)
            return build("lgamma", x), build("^", -1, build("floor", build("min", x, 0))), True
    return build("log", build("abs", value)), _sign(value), False


def _sum(log_a: Node, sign_a: Node, operation: str, log_b: Node, sign_b: Node) -> tuple[Node, Node]:
    """The logarithm and sign of a sum or difference."""
    terms = log_a, sign_a, log_b, sign_b if operation == "+" else build("negate", sign_b)
    return build("log of sum", *terms), build("sign of sum", *terms)


def _sign(value: Node) -> Node:
    return build("where", build("<", value, 0), -1, 1)


def _terms(operation: str, parts: list[LogForm]) -> list[Node]:
    match operation, parts:
        case "+" | "max", _:
            return [term for part in parts if not _is_zero(part.value) for term in part.terms]
        case "*", [a, b]:
            return _each_with_each(a.terms, b.terms)
        case "/", [a, b]:
            return [build("-", term, b.log) for term in a.terms]
        case "^" | "pow", [a, b] if a.extreme and b.value.kind == "number":
            return [build("*", b.value, term) for term in a.terms]
        case "exp", [a]:
            return list(a.exponents)
        case "where", [condition, a, b]:
            first, second = (() if _is_zero(part.value) else part.terms for part in (a, b))
            return _branches(condition.value, first, second)
    return []


def _exponents(operation: str, parts: list[LogForm]) -> list[Node]:
    match operation, parts:
        case "log" | "ln", [a]:
            return list(a.terms)
        case "+", [a, b]:
            return _each_with_each(a.exponents, b.exponents)
        case "-", [a, b]:
            return [build("-", term, b.value) for term in a.exponents]
        case "max", _:
            return [term for part in parts for term in part.exponents]
        case "negate", [a] if a.value.text == "min" and a.value.operands:
            return [build("negate", operand) for operand in a.value.operands]
        case "where", [condition, a, b]:
            first, second = (() if _is_minus_infinity(part.value) else part.exponents for part in (a, b))
            return _branches(condition.value, first, second)
    return []


def _is_zero(value: Node) -> bool:
    return value.kind == "number" and float(value.text) == 0


def _is_minus_infinity(value: Node) -> bool:
    inner = value.operands[0] if value.text == "negate" and value.operands else _ONE
    return inner.kind == "number" and math.isinf(float(inner.text))


def _each_with_each(first: tuple[Node, ...], second: tuple[Node, ...]) -> list[Node]:
    return [build("+", a, b) for a in first for b in second] if len(first) * len(second) <= MOST_TERMS else []


def _branches(condition: Node, first: tuple[Node, ...], second: tuple[Node, ...]) -> list[Node]:
    return [
        *(build("where", condition, term, -math.inf) for term in first),
        *(build("where", condition, -math.inf, term) for term in second),
    ]


def _few(terms: list[Node], whole: Node) -> tuple[Node, ...]:
    return tuple(terms) if 1 < len(terms) <= MOST_TERMS else (whole,)
