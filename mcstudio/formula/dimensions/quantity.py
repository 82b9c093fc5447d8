"""A part of a formula in plain numbers, with its unit and what else is known of it before the run."""

import math
from dataclasses import dataclass, replace

from mcstudio.formula.language.parser import Node
from mcstudio.formula.units.unit import Unit, as_decimal


class UnitError(Exception):
    """The checker adds the place."""


@dataclass(frozen=True)
class Quantity:
    node: Node
    #: As the user wrote it.
    words: str
    unit: Unit
    #: Its value with each input at its centre. NaN if that is not known.
    typical: float
    is_fixed: bool = False
    #: Whether its unit came of multiplying others, and has yet to be tidied.
    is_product: bool = False
    #: The product of the bare numbers among its factors.
    coefficient: float = 1.0
    has_pi: bool = False
    #: Whether it came from `degrees`, so that plain numbers beside it are degrees too.
    lends_unit: bool = False
    #: In degrees, how many temperatures it may add up to: 1 for a temperature, and 0 for a difference.
    weights: frozenset[float] = frozenset()
    #: The term that leaves it open whether a sum in °C or °F is a temperature or a difference.
    open_term: str = ""
    #: Whether a force or an acceleration is among its factors, so that it may be a torque.
    has_force: bool = False
    #: A factor in °C or °F that may be a temperature or a difference, and the power of all such factors.
    doubt: tuple["Quantity", float] | None = None

    @property
    def is_number(self) -> bool:
        """Typed as one, perhaps with a sign and a unit."""
        return (
            self.node.operands[0] if self.node.operands and self.node.text == "negate" else self.node
        ).kind == "number"

    @property
    def fits_any(self) -> bool:
        return self.is_fixed and not self.unit and abs(self.typical) in (0, math.inf)

    @property
    def described(self) -> str:
        unit = self.unit.tidied(self.has_force) if self.is_product else self.unit
        return f"'{self.words}' is in {unit}" if unit else f"'{self.words}' has no unit"

    def to(self, unit: Unit, shift: float = 0.0) -> "Quantity":
        """In a unit of the same dimension, with `shift` then added."""
        factor = self.unit.size_in(unit)
        self._check(unit, factor)
        node, typical = self.node, self.typical * factor + shift
        if self.is_number and (factor, shift) != (1, 0):
            typical = as_decimal(typical)
            node = Node("number", repr(typical), node.position, span=node.span)
        else:
            span = (node.position, node.position + len(node.text)) if node.kind == "name" else node.span
            for sign, number in (("*", factor),) * (factor != 1) + (("+", shift),) * (shift != 0):
                operands = node, Node("number", repr(number), node.position)
                node = Node("operator", sign, node.position, operands, span=span)
        coefficient = self.coefficient if factor == 1 else 1.0
        return replace(self, node=node, unit=unit, typical=typical, is_product=False, coefficient=coefficient)

    def tidied(self) -> "Quantity":
        return self.to(self.unit.tidied(self.has_force)) if self.is_product else self

    def _check(self, unit: Unit, factor: float) -> None:
        if math.isnan(factor):
            raise UnitError(f"The unit of '{self.words}' is too large or too small to convert.")
        if (self.unit * unit**-1).has("gauge") and (self.unit * unit**-1).has("absolute"):
            raise UnitError(
                f"'{self.words}' cannot go from {self.unit} to {unit}, since that takes the air's pressure. "
                "Give both in a plain unit such as psi, and add or subtract that pressure in the formula."
            )
        if factor == 1:
            return
        # As in sin(angle*pi/180) or price*rate/100, which would otherwise be converted twice.
        ratio = self.unit.dimensionless_part.size_in(unit.dimensionless_part)
        if ratio != 1 and math.isclose(self.coefficient, ratio, rel_tol=1e-4):
            raise UnitError(
                f"'{self.words}' seems to convert a percentage or an angle by hand. "
                f"Units are converted for you, so leave out the factor of {ratio:.4g}."
            )
        if self.has_pi and any(each.is_other_angle for each, _ in self.unit.powers):
            raise UnitError(
                f"'{self.words}' has both π and an angle in turns or degrees, which is put into radians "
                "for you. Leave out the π, as in radius*speed, or count turns with a unit such as 1/min."
            )
        words = [each for each, _ in (*self.unit.powers, *unit.powers)]
        has_hertz = any(each.symbol.endswith(("Hz", "hertz")) for each in words)
        if has_hertz and self.unit.angle != unit.angle and any(each.is_other_angle for each in words):
            raise UnitError(
                f"'{self.words}' cannot go from {self.unit} to {unit}: a hertz may be a turn or a radian "
                "each second. Divide or multiply by 1 turn."
            )
        # A speed over rpm may be a feed or a radius. A power over rpm is always a torque.
        is_per_turn = any(each.counts_turns and power < 0 for each, power in self.unit.powers)
        if is_per_turn and self.unit.angle < min(unit.angle, 0) and unit.dimension != Unit.of("J").dimension:
            raise UnitError(
                f"'{self.words}' may be meant for each turn or for each radian. Multiply it by 1 turn "
                "for the first, as with a feed or a period, or by 1 rad for the second, as with a radius."
            )
