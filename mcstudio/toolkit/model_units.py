"""Checks a model's units before it runs, and rewrites its formulas in plain numbers."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mcstudio.api import InputError
from mcstudio.formula import DependentDistribution, Formulas, Node, error_at, unit_text
from mcstudio.formula.dimensions import temperatures
from mcstudio.formula.dimensions.checker import checked, converted
from mcstudio.formula.dimensions.quantity import Quantity, UnitError
from mcstudio.formula.language.parser import missing_operator, parse_expression
from mcstudio.formula.units.reading import parse_unit, words_of
from mcstudio.formula.units.unit import Unit
from mcstudio.toolkit.argument_units import with_varying_arguments
from mcstudio.toolkit.evaluations import Evaluation
from mcstudio.toolkit.input_fields import OutputDetails
from mcstudio.toolkit.inputs import Inputs

#: An input in °C that is within so many standard uncertainties of 0 may be a correction.
NEAR_ZERO = 3
LONG_NUMBER = 1e5
_PER = re.compile(r"[\d.\]]\s+/(\w+)")
_ANGLES = re.compile("a(rc)?(sin|cos|tan2?)|degrees|radians")


def without_units(
    formulas: Formulas,
    inputs: Inputs,
    wanted: Mapping[str, OutputDetails] | None,
    drawn: Mapping[str, DependentDistribution],
) -> tuple[Formulas, dict[str, str], Mapping[str, OutputDetails] | None]:
    """Formulas that take each input in its own unit and give each line in its own, those units, and
    `wanted` with its limits as plain numbers.

    The line of an input that is `drawn` from others lists that input and its arguments.
    """
    stated = {name: unit_text(each.unit) for name, each in (wanted or {}).items() if each.unit}
    nodes = [node for root in formulas.roots.values() for node in root.walk()]
    numbers = [node for node in nodes if node.unit]
    if not (inputs.units or stated or numbers or any(node.text == "kelvin" for node in nodes)):
        return formulas, {}, _with_plain_limits(wanted, {}, {})
    given = {
        name: (each, parse_unit(inputs.units.get(name, "")))
        for name, each in zip(inputs.names, inputs.evaluations, strict=True)
    }
    degrees = [
        abs(each.value) * bool(unit.zero) for each, unit in given.values() if temperatures.is_degrees(unit)
    ]
    known = {name: _input(name, *each, degrees) for name, each in given.items()}
    typed = (*inputs.units.values(), *stated.values(), *(node.unit for node in numbers))
    used = [*map(parse_unit, dict.fromkeys(typed))]
    # Where nothing else has a unit, that of an output is only its label. But a plain number can
    # be given in %, and an angle that a function has found can be given in degrees.
    is_bare = not (inputs.units or numbers)
    has_angles = any(node.kind == "call" and _ANGLES.fullmatch(node.text) for node in nodes)
    asked = {
        name: unit
        for name, unit in stated.items()
        if not is_bare or parse_unit(unit).is_ratio or (has_angles and not parse_unit(unit).dimension)
    }
    names, has_units = {*known, *formulas.roots}, bool(inputs.units)
    for name, (each, unit) in given.items():
        if unit and (found := _PER.search(f"{each.text} {each.drawn.text}")) and found[1] in names:
            advice = f"Write 1/{found[1]} for the unit, or put a space after / to divide."
            raise InputError(f"'{found[1]}' is both a unit and a name. {advice}", f"inputs.{name}")
    for name, root in formulas.roots.items():
        text = drawn[name].text if name in drawn else formulas.text
        try:
            for node in (node for node in root.walk() if node.unit):
                _check_not_a_name(text, node, names, has_units)
            if name in drawn:
                known[name] = with_varying_arguments(drawn[name], root, known)
                inputs.units |= {name: str(known[name].unit)} if known[name].unit else {}
            else:
                known[name] = _line(formulas, name, checked(text, root, known), asked, used)
        except InputError as error:
            raise (
                error if error.field else error.within(f"inputs.{name}" if name in drawn else "formulas")
            ) from None
    for name in inputs.names:
        if name in stated and known[name].unit and known[name].unit != parse_unit(stated[name]):
            message = f"'{name}' is an input in {known[name].unit}. Give it the unit {stated[name]} there."
            raise InputError(message, f"outputs.{name}.unit")
    roots = {name: known[name].node for name in formulas.roots}
    units = {name: str(each.unit) for name, each in known.items() if each.unit}
    return replace(formulas, roots=roots), units | stated, _with_plain_limits(wanted, known, stated)


def _with_plain_limits(
    wanted: Mapping[str, OutputDetails] | None, known: Mapping[str, Quantity], stated: Mapping[str, str]
) -> Mapping[str, OutputDetails] | None:
    plain = dict(wanted or {})
    for name, details in (wanted or {}).items():
        output = replace(
            known.get(name) or Quantity(Node("name", name, 0), name, Unit(), math.nan), words=name
        )
        output = replace(output, unit=parse_unit(stated[name])) if name in stated else output
        try:
            limits = {
                key: _limit(key, text, output)
                for key, text in details
                if "limit" in key and isinstance(text, str)
            }
            plain[name] = OutputDetails.parse(dict(details) | limits) if limits else details
        except InputError as error:
            raise error.within(f"outputs.{name}") from None
    return wanted and plain


def _limit(key: str, text: str, output: Quantity) -> float:
    try:
        limit = checked(text, parse_expression(text, units=True), {})
        if temperatures.is_degrees(output.unit) and temperatures.is_degrees(limit.unit):
            if output.weights == temperatures.DIFFERENCE:
                return limit.to(output.unit).typical
            return round(temperatures.alike(output, limit).typical, 12)
        return converted(limit, output.unit).typical
    except (UnitError, InputError) as error:
        raise InputError(str(error), key) from None


def _input(name: str, evaluation: Evaluation, unit: Unit, degrees: Sequence[float]) -> Quantity:
    """`degrees` has an entry for each input in a unit of temperature: its size, if that is °C or °F."""
    value, spread = evaluation.value, evaluation.uncertainty
    each = Quantity(Node("name", name, 0), name, unit, value, spread == 0)
    is_small = len(degrees) > 1 and temperatures.may_be_correction(value, max(degrees))
    if unit.zero and abs(value) > NEAR_ZERO * spread and not is_small:
        return replace(each, weights=temperatures.TEMPERATURE)
    if temperatures.is_degrees(unit) and not unit.zero and value <= 0:
        return replace(each, weights=temperatures.DIFFERENCE)
    return each


def _line(
    formulas: Formulas, name: str, found: Quantity, stated: Mapping[str, str], used: Sequence[Unit]
) -> Quantity:
    try:
        if name not in stated:
            return _in_used_unit(found.tidied(), used)
        if name in formulas.conditions:
            raise UnitError(f"'{name}' is a condition, which is only true or false, so it has no unit.")
        return converted(replace(found, words=name), parse_unit(stated[name]))
    except UnitError as error:
        if name in stated:
            raise InputError(str(error), f"outputs.{name}.unit") from None
        raise error_at(formulas.text, found.node.position, str(error)) from None


def _in_used_unit(found: Quantity, used: Sequence[Unit]) -> Quantity:
    """In the nearest of the units that the model has for its dimension, unless that makes a long number."""
    own = found.unit
    if own in used or not own.dimension or own.angle or temperatures.is_degrees(own):
        return found
    sizes = {
        each: own.size_in(each)
        for each in used
        if each.dimension == own.dimension and not (each.angle or each.has("gauge") or each.has("absolute"))
    }
    fitting = [each for each, size in sizes.items() if size <= 1 or abs(found.typical) * size < LONG_NUMBER]
    return found.to(min(fitting, key=lambda each: abs(math.log(sizes[each])), default=own))


def _check_not_a_name(text: str, number: Node, names: set[str], has_units: bool) -> None:
    """In 2 m or 5 kg*g, a word may be meant as a name of the model."""
    words = [part for each in words_of(number.unit) for part in each.split("-")]
    place = max(text.find(number.unit, number.position), number.position)
    # Where no input has a unit, 2 A is a slip for 2*A.
    if not has_units and (words[0] in names or (len(words[0]) == 1 and words[0].isalpha())):
        raise error_at(text, place, missing_operator(number.text, words[0]))
    # With a mass m, 9.81 m/s^2 is still a unit, since there is no s to divide by.
    if words[-1] in names:
        name = words[0] if names.issuperset(words) else words[-1]
        as_name = f"write {number.text}*{name}" if name == words[0] else "put spaces round the sign before it"
        message = (
            f"'{name}' is both a unit and a name in this model. For the name, {as_name}. "
            "For the unit, spell it out, as in 2 meter/second."
        )
        raise error_at(text, place, message)
