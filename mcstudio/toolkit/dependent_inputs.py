"""Inputs whose arguments depend on other inputs or on lines.

Each keeps its name and its row, in which a standard value is drawn. A line takes that to the input's own
value, and the other lines use that line. `Inputs.shown` gives the values that a user is to see.
"""

import contextlib
import functools
import graphlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from mcstudio.api import InputError
from mcstudio.core.errors import suggestion
from mcstudio.formula import DependentDistribution, Formulas, Node, Program
from mcstudio.formula.language.operations import CONSTANTS, compute
from mcstudio.formula.language.parser import parse_expression
from mcstudio.toolkit.evaluations import Evaluation, of_distribution
from mcstudio.toolkit.input_fields import Correlation, DependentInput, InputSource, StatedInput
from mcstudio.toolkit.inputs import Inputs
from mcstudio.toolkit.quantile_formulas import quantile_tree, standard_of
from mcstudio.toolkit.trees import build, number

#: A slope is taken over this share of the input's spread or, if that is less, of the argument.
STEP = 1e-4


def with_arguments(
    formulas: Formulas, sources: Mapping[str, InputSource], correlations: Sequence[Correlation]
) -> tuple[Formulas, dict[str, InputSource], dict[str, DependentDistribution]]:
    """For each such input, a standard one and a line of the same name, which lists it and its arguments."""
    given = {
        name: source.distribution if isinstance(source, DependentInput) else source
        for name, source in sources.items()
        if isinstance(source, DependentInput | DependentDistribution)
    }
    standard, roots, known = dict(sources), dict(formulas.roots), [*sources, *formulas.roots]
    _refuse_own_constants(sources, known)
    for name, each in given.items():
        with _within(name):
            for argument in each.arguments:
                for used in (used for used in argument.formula.variables if used not in known):
                    message = f"'{used}' is neither an input nor a line. {suggestion(used, known)}"
                    raise argument.formula.error_at(used, message)
            details = {key: getattr(sources[name], key, None) for key in ("unit", "description")}
            standard[name] = StatedInput.parse({"distribution": standard_of(each), **details})
        roots[name] = Node("list", "", 0, tuple(argument.formula.root for argument in each.arguments))
    for row, (*pair, value) in enumerate(correlations):
        if value and (first := next((name for name in pair if name in given), None)):
            message = f"'{first}' depends on other inputs through its arguments, so it takes no correlation."
            raise InputError(message, "correlations", cell=(row, pair.index(first)))
    if not given:
        return formulas, standard, given
    ordered = {name: roots[name] for name in _in_order(roots, given)}
    for name in given:
        ordered[name] = replace(roots[name], operands=(Node("name", name, 0), *roots[name].operands))
    named = (name for each in given.values() for name in each.variables if name in sources)
    variables = tuple(dict.fromkeys((*formulas.variables, *named)))
    return replace(formulas, roots=ordered, variables=variables), standard, given


def _refuse_own_constants(sources: Mapping[str, InputSource], known: Sequence[str]) -> None:
    """In an argument, e and pi are the constants, even if the model has its own."""
    for constant in CONSTANTS.keys() & known:
        for name, source in sources.items():
            stated = getattr(source, "distribution", source)
            if name == constant or getattr(stated, "family", "data") == "data":
                continue
            nodes = parse_expression(getattr(stated, "text", ""), units=True).walk()
            if any((node.kind, node.text) == ("name", constant) for node in nodes):
                message = f"In an argument, '{constant}' is the constant. Give your own another name."
                raise InputError(message, f"inputs.{name}")


def _in_order(roots: Mapping[str, Node], given: Mapping[str, DependentDistribution]) -> list[str]:
    uses = {
        name: [node.text for node in root.walk() if node.kind == "name" and node.text in roots]
        for name, root in roots.items()
    }
    try:
        return list(graphlib.TopologicalSorter(uses).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1][:0:-1]
        first = next(at for at, name in enumerate(cycle) if name in given)
        chain = " uses ".join([*cycle[first:], *cycle[: first + 1]])
        raise InputError(f"'{cycle[first]}' depends on itself: {chain}.", f"inputs.{cycle[first]}") from None


@contextlib.contextmanager
def _within(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise error.within(f"inputs.{name}") from None


def with_quantiles(
    formulas: Formulas, inputs: Inputs, given: Mapping[str, DependentDistribution]
) -> Formulas:
    """With a line for each input's own value in place of those lists. `inputs` is told of the lines."""
    if not given:
        return formulas
    lines = {name: f"{name} as drawn" for name in given}
    text, roots, evaluations = formulas.text, dict[str, Node](), list(inputs.evaluations)
    centre = CONSTANTS | {name: each.value for name, each in zip(inputs.names, evaluations, strict=True)}
    for name, root in formulas.roots.items():
        if name not in given:
            roots[name] = _renamed(root, lines)
            centre[name] = _value(roots[name], centre)
            continue
        line, row, own = lines[name], inputs.names.index(name), root.operands[0]
        arguments = [_renamed(each, lines) for each in root.operands[1:]]
        # Whatever quotes a part of this line quotes the input's distribution.
        span, text = (len(text) + 1, len(text) + 1 + len(given[name].text)), f"{text}\n{given[name].text}"
        with _within(name):
            roots[line] = _renamed(quantile_tree(given[name], arguments, own), {}, span)
        numbers = [_value(each, centre) for each in arguments]
        evaluations[row], slopes = _linear(given[name], numbers, evaluations[row])
        centre[line], inputs.linear[line] = evaluations[row].value, own
        for slope, argument, at in zip(slopes, arguments, numbers, strict=True):
            change = build("*", number(slope), build("-", argument, at))
            inputs.linear[line] = build("+", inputs.linear[line], change) if slope else inputs.linear[line]
    outputs = tuple(lines.get(name, name) for name in formulas.outputs)
    formulas = replace(formulas, text=text, roots=roots, outputs=outputs)
    inputs.evaluations, inputs.lines = tuple(evaluations), {line: name for name, line in lines.items()}
    inputs.own_values = Program(replace(formulas, outputs=tuple(inputs.lines)), inputs.names, inputs.kinds)
    return formulas


def linearised(formulas: Formulas, inputs: Inputs) -> Formulas:
    """To first order. Such an input's row then holds its value with its arguments at their centres."""
    return replace(formulas, roots={**formulas.roots, **inputs.linear})


def _renamed(root: Node, names: Mapping[str, str], span: tuple[int, int] | None = None) -> Node:
    copies: dict[Node, Node] = {}
    for node in root.walk():
        text = names.get(node.text, node.text) if node.kind == "name" else node.text
        operands = tuple(copies[each] for each in node.operands)
        copies[node] = replace(node, text=text, operands=operands, span=span or node.span)
    return copies[root]


@np.errstate(all="ignore")
def _value(root: Node, known: Mapping[str, float]) -> float:
    values: dict[Node, float] = {}
    for node in root.walk():
        operands, do = [values[each] for each in node.operands], functools.partial(compute, node.text)
        if not operands:
            values[node] = known[node.text] if node.kind == "name" else float(node.text)
        else:
            values[node] = (
                functools.reduce(do, operands) if node.text in ("min", "max", "hypot") else do(*operands)
            )
    return float(values[root])


def _linear(
    given: DependentDistribution, numbers: list[float], standard: Evaluation
) -> tuple[Evaluation, list[float]]:
    """Its value and spread where its arguments are `numbers`, and the slope of that value in each."""

    def at(place: int = 0, change: float = 0.0) -> Evaluation | None:
        with contextlib.suppress(InputError):
            return of_distribution(
                given.with_numbers([*numbers[:place], numbers[place] + change, *numbers[place + 1 :]])
            )
        return None

    text = given.text.strip()
    if (found := at()) is None:
        return standard._replace(value=math.nan, uncertainty=math.nan, text=text), [0.0] * len(numbers)
    value, slopes = found.value, []
    for place, (argument, middle) in enumerate(zip(given.arguments, numbers, strict=True)):
        step = (
            1.0
            if argument.is_whole
            else max(STEP * min(abs(middle) or 1, found.uncertainty or 1), 1e-9 * abs(middle))
        )
        sides = [(0.0, found.value)]
        for change in (-step, step) if argument.formula.variables else ():
            sides += [(change, moved.value)] if (moved := at(place, change)) else []
        (left, low), (right, high) = min(sides), max(sides)
        slopes.append((high - low) / (right - left or 1))
        value += slopes[-1] * (middle - float(np.rint(middle))) if argument.is_whole else 0.0
    return found._replace(value=value, text=text), slopes
