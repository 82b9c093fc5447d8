"""Tells temperatures from their differences, which convert differently between °C, °F and K.

Sums and multiples within one scale are right either way. The question arises only in a change of scale, or
in a product with another unit, and where the formula does not settle it the user is asked.
"""

import itertools
from dataclasses import replace

from mcstudio.formula.dimensions.quantity import Quantity, UnitError
from mcstudio.formula.units.unit import Unit, as_decimal

TEMPERATURE, DIFFERENCE, EITHER = frozenset({1.0}), frozenset({0.0}), frozenset({0.0, 1.0})
#: Fewer kelvins than this, beside °C or °F, are a difference: air is solid at such a temperature.
COLDEST = 50.0
#: A correction may be a tenth of the temperature beside it, but within these numbers of degrees.
CORRECTIONS = 1.0, 10.0
_MOST_WEIGHTS = 64


def is_degrees(unit: Unit) -> bool:
    return {(root, int(power == 1)) for root, power in unit.dimension} == {("kelvin", 1)}


def weights_of(each: Quantity) -> frozenset[float]:
    """What its own unit and size suggest, unless the formula has shown more."""
    if each.weights:
        return each.weights
    if each.fits_any or str(each.unit).startswith("Δ"):
        return DIFFERENCE
    if each.unit.zero:
        return EITHER
    kelvins = each.typical * each.unit.size_in(Unit.of("K"))
    return DIFFERENCE if kelvins < COLDEST else TEMPERATURE if kelvins >= COLDEST else EITHER


def may_be_correction(degrees: float, beside: float) -> bool:
    return abs(degrees) < min(max(CORRECTIONS[0], abs(beside) / 10), CORRECTIONS[1])


def is_open(each: Quantity) -> bool:
    return weights_of(each) >= EITHER


def open_term(a: Quantity, b: Quantity, sign: int) -> str:
    """Of a + sign*b, where kelvin round the whole could take a difference of temperatures for one."""
    for term, other in ((b, a), (a, b)):
        may_leave_difference = (term is b and sign < 0) or weights_of(other) & EITHER == DIFFERENCE
        if term.unit.zero and other.unit.zero and is_open(term) and may_leave_difference:
            return term.open_term or term.words
    return b.open_term or a.open_term


def as_term(each: Quantity, other: Quantity) -> Quantity:
    """A small number of °C that is typed into a sum may be a correction too."""
    if each.is_number and each.unit.zero and each.typical and may_be_correction(each.typical, other.typical):
        return replace(each, weights=EITHER)
    return each


def ambiguous(each: Quantity) -> UnitError:
    if term := each.open_term:
        return UnitError(
            f"{each.described}, and may be a temperature or a difference. If '{term}' is a temperature, "
            f"write kelvin({term}) in its place. If it is a correction, give it in K or Δ°C."
        )
    return UnitError(
        f"{each.described}, and may be a temperature or a difference. For a temperature, write "
        f"kelvin({each.words}). Give a difference or a correction in {'K or ' * bool(each.unit.zero)}Δ°C."
    )


def as_temperature(each: Quantity, unit: Unit) -> Quantity:
    shift = as_decimal((each.unit.zero - unit.zero) / unit.size_in(Unit.of("K")))
    return replace(each.to(unit, shift), weights=TEMPERATURE)


def on_scale(each: Quantity, unit: Unit) -> Quantity:
    """In another unit of temperature."""
    weights = weights_of(each) & EITHER
    if each.unit.zero == unit.zero or str(unit).startswith("Δ") or str(each.unit).startswith("Δ"):
        return replace(each.to(unit), weights=DIFFERENCE if str(unit).startswith("Δ") else weights_of(each))
    if weights == TEMPERATURE:
        return as_temperature(each, unit)
    if weights == DIFFERENCE and each.unit.zero and unit.zero:
        raise UnitError(
            f"'{each.words}' seems to be a difference of temperatures, but {unit} asks for a temperature. "
            f"For a difference, ask for Δ{unit}. If a correction is taken off, give that in K or Δ°C."
        )
    # A few kelvins on their own may be a temperature after all.
    if weights == DIFFERENCE and each.weights:
        return each.to(unit)
    raise ambiguous(each)


def alike(first: Quantity, other: Quantity) -> Quantity:
    """`other` on the scale of `first`, with which it is compared or interchanged."""
    if first.unit.zero == other.unit.zero:
        return on_scale(other, first.unit)
    shared = weights_of(first) & weights_of(other) & EITHER
    if shared == TEMPERATURE:
        return as_temperature(other, first.unit)
    if shared == DIFFERENCE and any(each.weights == DIFFERENCE for each in (first, other)):
        return replace(other.to(first.unit), weights=DIFFERENCE)
    raise ambiguous(first if first.unit.zero else other)


def for_sum(a: Quantity, b: Quantity, sign: int) -> tuple[Quantity, Quantity, frozenset[float]]:
    """The terms of a + sign*b on one scale, and the weights of the result."""
    if a.unit.zero != b.unit.zero:
        a, b = _on_one_scale(a, b, sign)
    left, right = weights_of(a), weights_of(b)
    weights = {round(x + sign * y, 9) for x, y in itertools.product(left, right)}
    if a.unit.zero and sign > 0 and 1 in left and 1 in right:
        weights.add(1.0)  # One of them may be a correction.
    if a.unit.zero and sign < 0 and 1 in left and b.is_number and right == TEMPERATURE:
        weights = {0.0}
    # Small numbers of kelvins were only guessed to be differences.
    is_known = a.unit.zero or 1 in left | right or (a.weights and b.weights)
    known = frozenset(weights) if len(weights) <= _MOST_WEIGHTS else EITHER
    return a, b.to(a.unit), known if is_known else frozenset()


def _on_one_scale(a: Quantity, b: Quantity, sign: int) -> tuple[Quantity, Quantity]:
    left, right = weights_of(a), weights_of(b)
    scaled, other = (a, b) if a.unit.zero else (b, a)
    if sign > 0 and other.is_product and weights_of(scaled) == TEMPERATURE:
        # A rise, such as a power times a thermal resistance.
        left, right = (left, DIFFERENCE) if other is b else (DIFFERENCE, right)
    if right == DIFFERENCE:
        return replace(a, weights=left), replace(b.to(a.unit), weights=right)
    if left == DIFFERENCE and (sign > 0 or a.weights):
        return replace(a.to(b.unit), weights=left), b
    # Nobody takes a temperature from a correction.
    if sign < 0 and 1 in left and right & EITHER == TEMPERATURE:
        rest = as_temperature(a, Unit.of("K")).typical - b.typical * b.unit.size_in(Unit.of("K"))
        if b.unit.zero or rest < COLDEST or b.words.startswith("kelvin("):
            return replace(a, weights=TEMPERATURE), as_temperature(b, a.unit)
    if not other.unit.zero and weights_of(scaled) == TEMPERATURE:
        raise UnitError(
            f"{a.described} and {b.described}, so either may be a temperature or a difference. "
            f"Write kelvin({scaled.words}) for a temperature in K, and give a difference in Δ°C."
        )
    raise ambiguous(b if b.unit.zero else a)


def as_factor(each: Quantity) -> Quantity:
    """Ready to be multiplied by something with a unit, or raised to a power."""
    if not each.unit.zero or each.doubt or each.is_product:
        return each
    if weights_of(each) & EITHER == DIFFERENCE:
        return replace(each, unit=Unit.of(f"Δ{each.unit}") if str(each.unit)[0] == "°" else each.unit)
    return replace(each, doubt=(each, 1.0))


def doubt_of(unit: Unit, *factors: tuple[Quantity, float]) -> tuple[Quantity, float] | None:
    """Of a product of powers. A coefficient per °C, as in R0*(1 + A*t), takes the number as it is."""
    doubts = [(each.doubt[0], each.doubt[1] * power) for each, power in factors if each.doubt]
    if not doubts:
        return None
    first, power = doubts[0][0], sum(power for _, power in doubts)
    if not power or any(each.unit != first.unit for each, _ in doubts):
        raise ambiguous(first)
    left = sum(float(own) for each, own in unit.powers if each == first.unit.only)
    return None if abs(left) < abs(power) else (first, power)
