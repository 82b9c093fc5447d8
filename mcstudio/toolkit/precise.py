"""Evaluates a formula at a few points with as many digits as its cancellations need."""

import functools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mcstudio.api import Array
from mcstudio.formula import Node
from mcstudio.formula.language.lookup import Lookup
from mcstudio.formula.language.operations import DERIVED
from mcstudio.toolkit.precise_special import precise_lookup, precise_special

#: The bits that are tried in turn, until two results agree.
_BITS = (1024, 1280, 2048, 2304, 4096, 4352)
#: Beyond this size, an argument would take minutes to reduce, and a result has overflowed anyway.
_LARGEST = 1e308


class SeriesRadius(Node):
    """A number: the distance within which a series stands in for a formula. Precise values need no series."""


def is_series(node: Node) -> bool:
    """Whether it is one of the operations that confine a series to its radius."""
    return any(isinstance(each, SeriesRadius) for each in node.operands)


class Precise:
    """Numbers stand for their decimals, as typed. One object is for one thread."""

    largest = _LARGEST

    def __init__(self) -> None:
        import mpmath  # Few formulas need it.

        self.context = mp = mpmath.MPContext()
        same = "sqrt floor exp log sin cos tan asin acos atan asinh acosh atanh atan2 hypot erf erfc gamma"
        self._operations: dict[str, Callable[..., Any]] = {
            **{name: getattr(mp, name) for name in f"{same} tanh log10 radians degrees".split()},
            "+": operator.add,
            "-": operator.sub,
            "*": operator.mul,
            "/": lambda a, b: a / b if b else a * mp.inf,
            "^": operator.pow,
            "<": operator.lt,
            "<=": operator.le,
            "==": operator.eq,
            "min": min,
            "max": max,
            "mod": operator.mod,
            "abs": abs,
            "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
            "log2": lambda x: mp.log(x, 2),
            "lgamma": lambda x: mp.loggamma(x).real,
        }
        self._special = precise_special(mp)

    def _do(self, operation: str, *operands: Any) -> Any:
        mp = self.context
        if operation == "where":
            return operands[0] if mp.isnan(operands[0]) else operands[1 if operands[0] else 2]
        if operation == "and":
            return mp.mpf(all(operands)) if 0 in operands or not any(map(mp.isnan, operands)) else mp.nan
        if isinstance(operation, Lookup):
            return precise_lookup(mp, operation, *operands)
        if operation not in self._operations and operation not in self._special:
            return DERIVED[operation](self._do, *operands)
        if any(map(mp.isnan, operands)):
            return mp.nan
        function = self._special.get(operation) or self._operations[operation]
        is_chain, numbers = operands[1:] and operation not in self._special, map(mp.mpf, operands)
        try:
            value = mp.mpf(functools.reduce(function, numbers) if is_chain else function(*numbers))
        except (ArithmeticError, TypeError, ValueError, mp.NoConvergence):  # A complex result is a TypeError.
            return mp.nan
        return value * mp.inf if abs(value) > self.largest else value

    def value(self, root: Node, known: Mapping[str, Any]) -> Any:
        """At the context's precision."""
        mp, values = self.context, dict[Node, Any]()
        names = {"pi": +mp.pi, "π": +mp.pi, "e": +mp.e, **known}
        for node in root.walk():
            if node.operands:
                values[node] = self._do(node.text, *(values[each] for each in node.operands))
            elif isinstance(node, SeriesRadius):
                values[node] = mp.zero
            else:
                values[node] = names[node.text] if node.kind == "name" else mp.mpf(node.text)
        return values[root]

    def settled(self, root: Node, point: Mapping[str, float]) -> Any:
        """NaN unless more digits leave it the same. Digits that all cancel give 0 or an infinity."""
        mp, last = self.context, math.nan
        for mp.prec in _BITS:
            value = self.value(root, {name: mp.mpf(repr(each)) for name, each in point.items()})
            if abs(value - last) < 1e-20 * abs(value):
                return value
            last = value
        return mp.nan


class WithoutOverflow(Precise):
    """Keeps a ratio such as gamma(n + 1)/gamma(n). Only an argument that would take minutes overflows."""

    largest = math.inf

    def _do(self, operation: str, *operands: Any) -> Any:
        free = len(operands) if operation in ("+", "-", "*", "/", "sqrt", "log") else operation == "^"
        rest = (each * math.inf if abs(each) > _LARGEST else each for each in operands[free:])
        return super()._do(operation, *operands[:free], *rest)


def precise_values(names: Sequence[str], root: Node, points: Array) -> Array:
    """For points that are columns."""
    precise = Precise()
    return np.array(
        [precise.settled(root, dict(zip(names, at, strict=True))) for at in points.T.tolist()], float
    )
