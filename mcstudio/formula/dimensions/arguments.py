"""A distribution's arguments as plain numbers in one unit, which is then the unit of its values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

from mcstudio.formula.dimensions import shares, temperatures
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
    unit, found = all_in(text, [(name, terms_of(text, name, node, {})) for name, node in arguments], stated)
    return unit, {
        node: Node("number", repr(as_decimal(each.typical)), node.position, span=node.span)
        for (_, node), each in zip(arguments, found, strict=True)
    }


def terms_of(text: str, name: str, node: Node, known: Mapping[str, Quantity]) -> list[Quantity]:
    """A spread may add a share to an amount, as a datasheet's 0.01 % + 2 mV does."""
    nodes = [node]
    while role(name) == "spread" and nodes[0].kind == "operator" and nodes[0].text == "+":
        nodes[:1] = nodes[0].operands
    return [checked(text, each, known) for each in nodes]


def all_in(
    text: str, arguments: Sequence[tuple[str, list[Quantity]]], stated: Unit | None
) -> tuple[Unit, list[Quantity]]:
    """The unit of the values, and each argument in it, from its terms."""
    terms = [(name, each) for name, own in arguments for each in own]
    centre = next((each for name, each in terms if name in ("mean", "center")), None)
    unit = _first_unit(terms) if stated is None else stated
    if stated is None and unit.is_ratio and centre and not (centre.tidied().unit or centre.fits_any):
        unit = Unit()  # A spread in % does not put a plain mean in %.

    def in_unit(name: str, each: Quantity) -> Quantity:
        try:
            if role(name) == "spread" and shares.is_share(each, unit, centre):
                assert centre is not None
                return shares.share_of(each, in_unit("mean", centre))
            if each.unit or (unit and stated is None and role(name) != "plain"):
                return _argument_in(name, each, unit)
        except UnitError as error:
            raise error_at(text, each.node.span[0] or each.node.position, str(error)) from None
        return each

    return unit, [reduce(_added, (in_unit(name, each) for each in own)) for name, own in arguments]


def _added(a: Quantity, b: Quantity) -> Quantity:
    node = Node("operator", "+", a.node.position, (a.node, b.node))
    return replace(a, node=node, typical=a.typical + b.typical)


def _first_unit(arguments: Sequence[tuple[str, Quantity]]) -> Unit:
    units = (
        each.tidied().unit ** (-1 if kind == "rate" else 1)
        for kind in ("place", "spread", "rate")
        for name, each in arguments
        if role(name) == kind
    )
    return next(filter(None, units), Unit())


def _argument_in(name: str, each: Quantity, unit: Unit) -> Quantity:
    """An argument of a distribution whose values are in `unit`."""
    kind = role(name)
    if kind == "plain":
        return converted(each, Unit())
    unit = unit**-1 if kind == "rate" else unit
    if not each.unit and not each.fits_any:
        raise UnitError(f"'{name}' needs a unit, since another argument has one. Or give the input a unit.")
    if each.unit.dimension != unit.dimension and not each.fits_any:
        if kind == "spread" and str(each.unit) == "dB" and str(unit).startswith("dB"):
            return each
        raise UnitError(
            f"The units do not match: {each.described}, but this input is in {unit or 'no unit'}."
        )
    if kind != "place" or each.fits_any or not temperatures.is_degrees(unit):
        return each.to(unit) if each.unit else each
    return converted(each, unit)
