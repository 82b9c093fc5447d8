"""Tells whether a spread in % or ppm is a share of the mean, or an amount in its own right."""

import math
from dataclasses import replace

from mcstudio.formula.dimensions.quantity import Quantity, UnitError
from mcstudio.formula.language.parser import Node
from mcstudio.formula.units.unit import Unit


def is_share(spread: Quantity, unit: Unit, centre: Quantity | None) -> bool:
    """The input is in `unit`, and its `centre` is as it was typed. What may be either is refused."""
    own, beside = spread.unit, (centre.tidied().unit if centre else None) or unit
    if not own.is_ratio or own == beside or not (own.only or unit.dimension):
        return False
    if unit.only and unit.has("logarithmic"):
        raise UnitError(
            f"'{spread.words}' cannot be a share of a value in {unit}. {_in_decibels(spread, unit)}"
        )
    if unit.zero:
        raise UnitError(f"'{spread.words}' cannot be a share of a value in {unit}. Give it in {unit} or K.")
    if centre is None or (centre.is_fixed and centre.typical == 0):
        if not beside or (beside.is_ratio and beside.only):
            return False
        raise UnitError(f"'{spread.words}' is a share, but the mean is 0 or not given. Give it in {unit}.")
    # Beside mg/kg, 2 % is of the value, but 2 ppm may well be 2 mg/kg.
    if unit.dimension or unit.angle or (str(own) == "%" and beside and str(beside) not in ("%RH", "‰")):
        return True
    if not spread.is_number:
        raise UnitError(
            f"'{spread.words}' can be read in two ways. Write it in {beside or 'plain numbers'}, "
            "and multiply by the mean if it is a share of that."
        )
    amount = spread.typical * own.size_in(beside)
    share = spread.typical * own.size_in(Unit()) * abs(centre.tidied().typical)
    first, second = (f"{each:.10g} {beside}".strip() for each in (share, amount))
    if not centre.is_fixed:
        first = f"{spread.typical * own.size_in(Unit()):.10g}*abs({centre.words})"
    raise UnitError(
        f"'{spread.words}' can be read in two ways. For a share of the mean, write {first}. "
        f"Otherwise write {second}."
    )


def share_of(spread: Quantity, centre: Quantity) -> Quantity:
    plain, at = spread.to(Unit()), spread.node.position
    node = Node("operator", "*", at, (plain.node, Node("call", "abs", at, (centre.node,))))
    return replace(plain, node=node, unit=centre.unit, typical=plain.typical * abs(centre.typical))


def _in_decibels(spread: Quantity, unit: Unit) -> str:
    if not str(unit).startswith("dB"):
        return f"Give it in {unit}."
    gain = 10 * math.log10(1 + abs(spread.typical) * spread.unit.size_in(Unit()))
    return f"Give it in dB: it is {gain:.3g} dB of a power, or {2 * gain:.3g} dB of a voltage."
