"""Turns trees into a graph's steps, such that values that differ only by rounding count as equal.

Where two values can tie, the steps also carry a running error bound (Higham, 2002, 3.3), and a comparison
moves a value onto the other if it is within that bound. A continuous value ties with probability 0, so it
is compared exactly, at no cost.
"""

import enum
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcstudio.formula.language.graph import Graph, Slot, Value
from mcstudio.formula.language.operations import COMPARISONS, CONSTANTS, FUNCTIONS, Apply, compute
from mcstudio.formula.language.parser import Node
from mcstudio.formula.language.running_error import SELECTIONS, STEPS, WHOLE_PARTS, running_error

#: Ties that hold by an identity, as in a/(a+b) + b/(a+b) <= 1, are looked for at points of these sizes.
_PROBE_SIZES = np.repeat([1e-3, 0.3, 1.0, 10.0, 1e3, -0.3, -10.0], 8)
_SMOOTH_EVERYWHERE = ("+", "-", "*", "negate", "abs", "min", "max", "clip")


class Kind(enum.IntEnum):
    """What values an input or a term takes, and so whether it can tie."""

    #: No single value has a probability above 0.
    CONTINUOUS = 0
    #: Some have, such as the 0 of max(x, 0).
    MIXED = 1
    DISCRETE = 2
    #: One value, which is not 0 if it is an input's.
    CONSTANT = 3


@dataclass(frozen=True, eq=False)
class Term:
    """One operation as the user wrote it, or else an input or a number."""

    value: Value
    kind: Kind
    operation: str = ""
    operands: tuple["Term", ...] = ()
    #: Where it stands, and in what text. An input or a named constant has only its name.
    node: Node | None = None
    text: str = ""
    #: Whether it takes values that differ only by rounding as equal.
    tolerant: bool = False

    @property
    def written(self) -> str:
        """As the user wrote it, on one line. It is empty for a tree that was not parsed."""
        source = self.text[slice(*self.node.span)] if self.node else self.text
        return " ".join(word for line in source.splitlines() for word in line.partition("#")[0].split())


CONSTANT_TERMS = {name: Term(value, Kind.CONSTANT, text=name) for name, value in CONSTANTS.items()}


class Terms:
    def __init__(self, graph: Graph, tidy: bool) -> None:
        """`tidy` is for results that are reported as values, rather than only added up."""
        self._tidy = tidy
        self._do: Apply = graph.apply
        #: Every operation and number so far, each after its operands.
        self.added: list[Term] = []
        self._errors: dict[Term, Value] = {}
        self._probes: dict[Term, tuple[Any, Any]] = {}

    def add(self, root: Node, text: str, look_up: Callable[[Node], Term]) -> Term:
        """Add a checked tree, whose names `look_up` resolves."""
        terms: dict[Node, Term] = {}
        for node in root.walk():
            operands = [terms[operand] for operand in node.operands]
            if node.kind == "number":
                terms[node] = Term(float(node.text), Kind.CONSTANT, node=node, text=text)
                self.added.append(terms[node])
            elif node.kind == "name":
                terms[node] = look_up(node)
            elif node.text in FUNCTIONS and FUNCTIONS[node.text].most == math.inf:
                terms[node] = functools.reduce(functools.partial(self._apply, node, text), operands)
            else:
                terms[node] = self._apply(node, text, *operands)
        return terms[root]

    def result(self, term: Term) -> Value:
        """A discrete result is the short decimal that it misses by rounding, so that equal ones stay so."""
        if (
            not (self._tidy and term.kind >= Kind.DISCRETE and term.operands)
            or (error := self._error(term)) == 0
        ):
            return term.value
        tidied: Value = self._do("short decimal", term.value, error)
        return tidied

    def _apply(self, node: Node, text: str, *operands: Term) -> Term:
        do, operation, values = self._do, node.text, [each.value for each in operands]
        tolerant = operation in (*STEPS, "mod", "where") and self._can_tie(operation, operands)
        if operation in (*COMPARISONS, "mod") and tolerant:
            value = _with_ties(do, operation, values, [self._error(each) for each in operands])
        else:
            # Steps, poles and the ends of domains all lie at whole numbers or halves.
            for at, each in enumerate(operands[:1] if operation == "where" else operands):
                discrete = each.kind >= Kind.DISCRETE and operation not in _SMOOTH_EVERYWHERE
                if (tolerant or discrete) and each.operands and (error := self._error(each)) != 0:
                    values[at] = do("snap", each.value, _nearest_half(do, each.value), error)
            value = do(operation, *values)
        self.added.append(Term(value, _kind(operation, operands), operation, operands, node, text, tolerant))
        return self.added[-1]

    def _can_tie(self, operation: str, operands: Sequence[Term]) -> bool:
        operands = operands[:1] if operation == "where" else operands
        if operation in ("==", "!=") or all(each.kind > Kind.CONTINUOUS for each in operands):
            return True
        with np.errstate(all="ignore"):
            values, errors = zip(*(_fill(self._probes, each, self._probe) for each in operands), strict=True)
            if operation in COMPARISONS:
                gaps, error = values[0] - values[1], errors[0] + errors[1]
            elif operation == "mod":
                quotient = compute("/", *values)
                gaps, error = (
                    (quotient - np.rint(quotient)) * values[1],
                    _of_remainder(compute, values, errors),
                )
            else:
                gaps = values[0] - (_nearest_half(compute, values[0]) if operation in WHOLE_PARTS else 0)
                error = errors[0]
            return bool(np.any((np.abs(gaps) <= error) & (error > 0) & (error < math.inf)))

    def _probe(self, term: Term) -> tuple[Any, Any]:
        """The term's values at the probes, and their error bounds."""
        if term.operands:
            values, errors = zip(*map(self._probes.__getitem__, term.operands), strict=True)
            value = compute(term.operation, *values)
            return value, running_error(compute, term.operation, value, values, errors)
        if not isinstance(term.value, Slot):
            return term.value, compute("rounding", term.value)
        random = np.random.default_rng(term.value.number)
        return _PROBE_SIZES * random.uniform(0.5, 1.5, len(_PROBE_SIZES)), 0.0

    def _error(self, term: Term) -> Value:
        """A bound on how far rounding has moved it, from the value that the decimals as typed would give."""
        error: Value = _fill(self._errors, term, self._own_error, _inexact_operands)
        return error

    def _own_error(self, term: Term) -> Any:
        if not term.operands:
            return self._do("rounding", term.value) if term.kind > Kind.CONTINUOUS else 0.0
        if term.operation in _SMOOTH_EVERYWHERE and all(
            each.kind >= Kind.DISCRETE and self._errors[each] == 0 for each in term.operands
        ):
            return 0.0  # Whole numbers stay whole.
        counted = _inexact_operands(term)
        errors = [self._errors[each] if each in counted else 0.0 for each in term.operands]
        values = [each.value for each in term.operands]
        return running_error(self._do, term.operation, term.value, values, errors)


def _fill(
    found: dict[Term, Any],
    term: Term,
    rule: Callable[[Term], Any],
    needs: Callable[[Term], Sequence[Term]] = lambda term: term.operands,
) -> Any:
    """Enter `rule`'s result for a term, after those for the terms that it needs. This does not recurse."""
    waiting = [] if term in found else [term]
    while waiting:
        if missing := [each for each in needs(waiting[-1]) if each not in found]:
            waiting += missing
        elif (top := waiting.pop()) not in found:
            found[top] = rule(top)
    return found[term]


def _inexact_operands(term: Term) -> Sequence[Term]:
    """Those whose errors count in a tie. Of max(x, 0) and the like, the continuous side does not tie."""
    if term.operation in SELECTIONS and term.kind == Kind.MIXED:
        return [each for each in term.operands if each.kind > Kind.CONTINUOUS]
    return () if term.operation in STEPS else term.operands


def _kind(operation: str, operands: Sequence[Term]) -> Kind:
    if all(each.kind == Kind.CONSTANT for each in operands):
        return Kind.CONSTANT
    operands = operands[1:] if operation == "where" else operands
    least = min(each.kind for each in operands)
    if operation in STEPS or least >= Kind.DISCRETE:
        return Kind.DISCRETE
    if operation == "interp":  # It is flat beyond its points.
        return Kind.MIXED
    if operation in SELECTIONS:
        return min(max(each.kind for each in operands), Kind.MIXED)
    factors = operands if operation == "*" else operands[:1] if operation == "/" else ()
    # A factor that is sometimes 0 makes the whole product so.
    can_vanish = any(Kind.CONTINUOUS < each.kind < Kind.CONSTANT for each in factors)
    return Kind.MIXED if can_vanish else least


def _nearest_half(do: Apply, x: Any) -> Any:
    return do("*", do("floor", do("+", do("*", x, 2.0), 0.5)), 0.5)


def _of_remainder(do: Apply, values: Sequence[Any], errors: Sequence[Any]) -> Any:
    """Its error, up to a wrap; but 0 where that is so large that every remainder would count as 0."""
    error = running_error(do, "mod", do("mod", *values), values, errors)
    return do("where", do("<", do("*", error, 4.0), do("abs", values[1])), error, 0.0)


def _with_ties(do: Apply, operation: str, values: Sequence[Value], errors: Sequence[Value]) -> Any:
    """A comparison, or a remainder, which is 0 where it is next to 0 or to the divisor."""
    a, b = values
    if errors[0] == errors[1] == 0:
        return do(operation, a, b)
    if operation != "mod":
        return do(operation, do("snap", a, b, do("+", *errors)), b)
    error = _of_remainder(do, values, errors)
    remainder = do("snap", do("mod", a, b), 0.0, error)
    return do("where", do("==", do("snap", remainder, b, do("+", error, errors[1])), b), 0.0, remainder)
