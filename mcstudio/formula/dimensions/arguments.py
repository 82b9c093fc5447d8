"""A distribution's arguments as plain numbers in one unit, which is then the unit of its values."""

import re
from collections.abc import Sequence
from dataclasses import replace

from mcstudio.formula.dimensions import temperatures
from mcstudio.formula.dimensions.checker import checked, converted
from mcstudio.formula.dimensions.quantity import Quantity, UnitError
from mcstudio.formula.language.parser import Node
from mcstudio.formula.language.tokens import error_at
from mcstudio.formula.units.unit import Unit, as_decimal

#: Arguments that are values of the quantity, and those that are distances between values.
_PLACE = re.compile(r"mean|median|mode|center|(top_)?(low|high)|values?|impact|p\d[\d_.]*")
_SPREAD = re.compile(r"sd|scale|U|half_width")


def role(argument: str) -> str:
    if _PLACE.fullmatch(argument):
        return "place"
    return "spread" if _SPREAD.fullmatch(argument) else "rate" if argument == "rate" else "plain"


def in_one_unit(
    text: str, arguments: Sequence[tuple[str, Node]], stated: Unit | None
) -> tuple[Unit, dict[Node, Node]]:
    """The unit, and a number for each argument. Bare numbers are in the `stated` unit."""
    found = [(name, node, checked(text, node, {})) for name, node in arguments]
    unit = first_unit([(name, each) for name, _, each in found]) if stated is None else stated
    numbers: dict[Node, Node] = {}
    centre = None
    for name, node, each in sorted(found, key=lambda entry: role(entry[0]) != "place"):
        try:
            if each.unit or (unit and stated is None and role(name) != "plain"):
                each = argument_in(name, each, unit, centre)
        except UnitError as error:
            raise error_at(text, node.span[0], str(error)) from None
        centre = each.typical if name in ("mean", "center") else centre
        numbers[node] = Node("number", repr(as_decimal(each.typical)), node.position, span=node.span)
    return unit, numbers


def first_unit(arguments: Sequence[tuple[str, Quantity]]) -> Unit:
    units = (
        each.tidied().unit ** (-1 if kind == "rate" else 1)
        for kind in ("place", "spread", "rate")
        for name, each in arguments
        if role(name) == kind
    )
    return next(filter(None, units), Unit())


def argument_in(name: str, each: Quantity, unit: Unit, centre: float | None = None) -> Quantity:
    """An argument of a distribution whose values are in `unit`."""
    kind = role(name)
    if kind == "plain":
        return converted(each, Unit())
    unit = unit**-1 if kind == "rate" else unit
    if not each.unit and not each.fits_any:
        raise UnitError(f"'{name}' needs a unit, since another argument has one. Or give the input a unit.")
    if kind == "spread" and each.unit.is_ratio and unit.dimension and centre and not unit.zero:
        return replace(each, typical=each.typical * each.unit.size_in(Unit()) * abs(centre))
    if each.unit.dimension != unit.dimension and not each.fits_any:
        if kind == "spread" and str(each.unit) == "dB" and str(unit).startswith("dB"):
            return each
        raise UnitError(
            f"The units do not match: {each.described}, but this input is in {unit or 'no unit'}."
        )
    if kind != "place" or each.fits_any or not temperatures.is_degrees(unit):
        return each.to(unit) if each.unit else each
    return converted(each, unit)
