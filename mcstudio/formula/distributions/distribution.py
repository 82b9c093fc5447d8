"""A distribution as users type it."""

import functools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike

from mcstudio.api.stream import Stream
from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError, suggestion
from mcstudio.formula.dimensions.arguments import in_one_unit
from mcstudio.formula.distributions.continuous import Continuous
from mcstudio.formula.distributions.discrete import Discrete, Empirical, point
from mcstudio.formula.distributions.families import FAMILIES, NESTED, Family, RandomVariable, percentile_level
from mcstudio.formula.distributions.inexact_limits import curvilinear_trapezoid
from mcstudio.formula.distributions.risk_event import RiskEvent
from mcstudio.formula.distributions.variates import inside
from mcstudio.formula.language.formulas import Formula, Parsed
from mcstudio.formula.language.operations import FUNCTIONS
from mcstudio.formula.language.parser import Node, parse_expression
from mcstudio.formula.language.tokens import PLUS_MINUS_ADVICE, error_at
from mcstudio.formula.units.reading import SYNTAX_ADVICE, parse_unit

_OTHER_NAMES = {"gaussian": "normal", "n": "normal", "rectangular": "uniform", "u": "uniform", "student": "t"}


@dataclass(frozen=True, eq=False, repr=False)
class Distribution(Parsed):
    #: A key of `FAMILIES`, "data" or "curvilinear trapezoid".
    family: str
    #: Those that were given, by name: numbers, tuples of numbers, or a distribution inside another.
    arguments: Mapping[str, Any]
    #: The same, as they were typed.
    argument_texts: Mapping[str, str]
    _variable: RandomVariable
    #: That of its values and of `arguments`, as it is printed.
    unit: str = ""

    @classmethod
    def parse(cls, text: str, unit: str | None = None) -> Self:
        """Its values, and any bare numbers, are in `unit`, or else in the first unit of its arguments."""
        if not text.strip():
            raise InputError("A distribution is needed, such as normal(mean=0, sd=1).", position=0)
        # As arithmetic, "5 +- 0.1" would be the constant 4.9.
        if found := re.search(r"\+/?[-−–]", text):
            raise error_at(text, found.start(), f"'{found[0]}' cannot be used here. {PLUS_MINUS_ADVICE}")
        root = parse_expression(text, units=True)
        if not any(node.unit for node in root.walk()):
            return cls._of(text, root, text)
        own, plain = in_one_unit(text, list(_numbers(text, root)), parse_unit(unit) if unit else None)
        for node in root.walk():
            if node not in plain:
                plain[node] = replace(node, operands=tuple(map(plain.__getitem__, node.operands)))
        return replace(cls._of(text, plain[root], text), unit=str(own))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).parse, (self.text, self.unit)

    @classmethod
    def of_data(cls, values: ArrayLike) -> "Distribution":
        """Draws one of `values`, each as likely as any other. Masked ones are gaps."""
        given: Any = values
        data = np.array(given.compressed() if hasattr(given, "compressed") else given, dtype=float).ravel()
        if not len(data) or not np.isfinite(data).all():
            raise InputError("Data to draw from must be one or more finite numbers.")
        return _Data(f"data ({len(data):,} values)", "data", {"values": data}, {}, Empirical(data))

    @classmethod
    def _of(cls, source: str, node: Node, text: str) -> Self:
        if _is_constant(node):
            for part in node.walk():
                if part.kind == "call" and part.text in FAMILIES:
                    message = (
                        "A distribution must stand alone. Do the arithmetic in its arguments or the formula."
                    )
                    raise error_at(source, part.position, message)
            value = _number(source, node, "value")
            return cls(text, "constant", {"value": value}, {"value": text.strip()}, point(value))
        family = family_of(source, node)
        form, names = bound_names(source, node, family)
        arguments: dict[str, Any] = {}
        for name, operand, item in zip(names, node.operands, node.items, strict=True):
            if name in NESTED:
                arguments[name] = cls._of(source, operand, item.text)
            elif name in ("values", "weights"):
                if operand.kind != "list":
                    raise error_at(source, item.position, f"'{name}' must be a list, such as [1, 2, 3].")
                arguments[name] = tuple(_number(source, each, name) for each in operand.operands)
            else:
                arguments[name] = _number(source, operand, name, infinite=family.name == "truncate")
        given = {name: getattr(value, "_variable", value) for name, value in arguments.items()}
        try:
            with np.errstate(all="ignore"):
                variable = family.builders[form](**given)
        except InputError as error:
            at_fault = node.items[names.index(error.field)] if error.field in names else node
            raise error_at(source, at_fault.position, error.message) from None
        texts = {name: item.text for name, item in zip(names, node.items, strict=True)}
        return cls(text, family.name, arguments, texts, variable)

    def with_inexact_limits(self, doubt: float) -> "Distribution":
        """For a uniform: one whose half-width is known only to within this share of itself."""
        low, high = self.support
        variable = Continuous(curvilinear_trapezoid(doubt), self.mean, high / 2 - low / 2)
        return replace(self, family="curvilinear trapezoid", _variable=variable)

    @functools.cached_property
    @np.errstate(all="ignore")
    def _moments(self) -> tuple[float, float]:
        return self._variable.moments()

    @property
    def mean(self) -> float:
        """NaN where it is undefined."""
        return self._moments[0]

    @property
    def sd(self) -> float:
        """Infinite or NaN where it is undefined."""
        return self._moments[1]

    @property
    def support(self) -> tuple[float, float]:
        return self._variable.support

    @property
    def discrete(self) -> bool:
        return isinstance(self._variable, Discrete)

    @property
    def mixed(self) -> bool:
        """Whether it is continuous but for a chance of exactly 0."""
        return isinstance(self._variable, RiskEvent)

    @property
    def atoms(self) -> tuple[Array, Array] | None:
        """If it is discrete, its values in increasing order and their probabilities."""
        variable = self._variable
        return (variable.values, variable.masses) if isinstance(variable, Discrete) else None

    @property
    def sampler_kinds(self) -> tuple[str, ...]:
        """The kinds of sampler that `draw` and `fill` use."""
        return ("uniform", "normal") if self._variable.uses_normal else ("uniform",)

    @np.errstate(all="ignore")
    def quantile(self, p: ArrayLike) -> Array:
        """Always finite: 0 and 1 count as the nearest probabilities that a uniform sampler can tell."""
        return self._variable.quantile(inside(np.asarray(p, dtype=float)))

    @np.errstate(all="ignore")
    def at_scores(self, scores: Array) -> Array:
        """The quantiles that match standard normal scores. Unlike `quantile`, it reaches far tails."""
        return self._variable.from_tails(scipy.special.ndtr(-np.abs(scores)), scores > 0)

    @np.errstate(all="ignore")
    def cdf(self, x: ArrayLike) -> Array:
        return self._variable.cdf(np.asarray(x, dtype=float))

    @np.errstate(all="ignore")
    def density(self, x: ArrayLike) -> Array:
        """If it is discrete, the probability of each value."""
        return self._variable.density(np.asarray(x, dtype=float))

    def draw(self, stream: Stream, count: int) -> Array:
        out = np.empty(count)
        self.fill(stream, out)
        return out

    @np.errstate(all="ignore")
    def fill(self, stream: Stream, out: Array) -> None:
        """Overwrite `out`, a contiguous one-dimensional float64 array, with independent draws."""
        self._variable.fill(stream, out)


class _Data(Distribution):
    def plain(self) -> Any:
        return self.arguments["values"].tolist()

    def __reduce__(self) -> tuple[Any, ...]:
        return Distribution.of_data, (self.arguments["values"],)


def _is_constant(node: Node) -> bool:
    return node.kind not in ("call", "name") or node.text in ("pi", "e") or _is_function(node)


def _numbers(source: str, node: Node) -> Iterator[tuple[str, Node]]:
    """Each formula that stands for one number, with the name of its argument."""
    if _is_constant(node):
        yield "value", Formula.of(source, node).root
        return
    for name, operand in zip(
        bound_names(source, node, family_of(source, node))[1], node.operands, strict=True
    ):
        if name in NESTED:
            yield from _numbers(source, operand)
        else:
            entries = operand.operands if operand.kind == "list" else (operand,)
            yield from ((name, Formula.of(source, each).root) for each in entries)


def _is_function(node: Node) -> bool:
    return node.kind == "call" and node.text in FUNCTIONS and node.text not in (*FAMILIES, "exp")


def _number(source: str, node: Node, name: str, *, infinite: bool = False) -> float:
    formula = Formula.of(source, node)
    if formula.variables and re.search(rf"\d\s*/\s*{formula.variables[0]}\b", source):
        raise formula.error_at(formula.variables[0], f"A number is needed here. {SYNTAX_ADVICE}")
    value = formula.number()
    if math.isnan(value) or (math.isinf(value) and not infinite):
        raise error_at(source, node.position, f"'{name}' must be a finite number, but it comes to {value}.")
    return value


def family_of(source: str, node: Node) -> Family:
    if node.text not in FAMILIES:
        advice = suggestion(_OTHER_NAMES.get(node.text.lower(), node.text), FAMILIES)
        raise error_at(source, node.position, f"Unknown distribution '{node.text}'. {advice}")
    return FAMILIES[node.text]


def bound_names(source: str, call: Node, family: Family) -> tuple[int, list[str]]:
    """The form that a call uses, and the name of each of its arguments."""
    forms = [[name for name, _ in form] for form in family.forms]
    usage = " or ".join(family.example(form) for form in range(len(forms)))
    names: list[str] = []
    for place, item in enumerate(call.items):
        name = item.name or (forms[0][place] if place < len(forms[0]) else "")
        if not item.name and family.needs_names and name != "distribution":
            problem = f"This is ambiguous: tools differ on what {family.name}'s arguments mean. "
            problem += f"Name them, as in {_named(family, call)}."
        elif not name:
            problem = f"There are too many arguments. Write, for example, {usage}."
        elif not item.name and any(earlier.name for earlier in call.items[:place]):
            problem = "An argument that follows a named one needs a name too."
        elif name in names:
            problem = f"'{name}' is given twice."
        elif not any(family.takes(form, [name]) for form in range(len(forms))):
            problem = f"{family.name} has no argument '{name}'. Write, for example, {usage}."
        elif not any(family.takes(form, [*names, name]) for form in range(len(forms))):
            problem = f"'{name}' does not go with the arguments before it. Write, for example, {usage}."
        else:
            names.append(name)
            continue
        raise error_at(source, item.position, problem)
    form = next(form for form in range(len(forms)) if family.takes(form, names))
    if missing := family.missing(form, names):
        raise error_at(source, call.position, f"'{missing[0]}' is missing. Write, for example, {usage}.")
    return form, names


def _named(family: Family, call: Node) -> str:
    """Each named form of a family, with the user's own values where there are enough of them."""

    def written(form: Sequence[tuple[str, str]]) -> str:
        fits = len(call.items) == len(form) and not any(item.name for item in call.items)
        values = [item.text for item in call.items] if fits else [example for _, example in form]
        pairs = (f"{name}={value}" for (name, _), value in zip(form, values, strict=True))
        return f"{family.name}({', '.join(pairs)})".replace("distribution=", "")

    return " or ".join(written(form) for form in family.forms if not percentile_level(form[0][0]))
