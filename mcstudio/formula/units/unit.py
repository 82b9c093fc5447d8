"""A unit as a product of powers of words, in the order in which they were written."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

from mcstudio.formula.units.words import Dimension, Word, word

T = TypeVar("T")

RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
PREFIXES: dict[float, str] = {-4: "p", -3: "n", -2: "µ", -1: "m", 0: "", 1: "k", 2: "M", 3: "G"}
#: The units that a product is given in, if it has the dimension of one.
_NAMED = ("m", "s", "g", "N", "Pa", "J", "W", "V", "A", "Ω", "F", "H", "C", "S", "K")


@dataclass(frozen=True)
class Unit:
    powers: tuple[tuple[Word, Fraction], ...] = ()

    @staticmethod
    def of(symbol: str) -> "Unit":
        found = word(symbol)
        assert found is not None
        return Unit(((found, Fraction(1)),))

    def __bool__(self) -> bool:
        return bool(self.powers)

    def __mul__(self, other: "Unit") -> "Unit":
        return Unit(_collected((*self.powers, *other.powers)))

    def __pow__(self, power: Fraction | int) -> "Unit":
        return Unit(_collected((each, own * power) for each, own in self.powers))

    def __str__(self) -> str:
        above = [_raised(each.symbol, power) for each, power in self.powers if power > 0]
        below = [_raised(each.symbol, -power) for each, power in self.powers if power < 0]
        if not below:
            return "·".join(above)
        return f"{'·'.join(above) or 1}/{below[0] if len(below) == 1 else '(' + '·'.join(below) + ')'}"

    @cached_property
    def dimension(self) -> Dimension:
        return frozenset(
            _collected((root, own * power) for each, power in self.powers for root, own in each.dimension)
        )

    @property
    def angle(self) -> float:
        return sum(each.angle * power for each, power in self.powers)

    @property
    def only(self) -> Word | None:
        """The word, if it is just one."""
        return self.powers[0][0] if len(self.powers) == 1 and self.powers[0][1] == 1 else None

    @property
    def zero(self) -> float:
        """In kelvins. Among other words, as in 1/°C, a degree is only a size."""
        return self.only.zero if self.only else 0.0

    @property
    def is_ratio(self) -> bool:
        """Such as % or µm/m."""
        return bool(self) and not self.dimension and not self.angle

    @property
    def is_force_or_acceleration(self) -> bool:
        return {root: power for root, power in self.dimension if root != "gram"} == {"meter": 1, "second": -2}

    @property
    def dimensionless_part(self) -> "Unit":
        return Unit(tuple((each, power) for each, power in self.powers if not each.dimension))

    def has(self, kind: str) -> bool:
        return any(each.kind == kind for each, _ in self.powers)

    def size_in(self, other: "Unit") -> float:
        """NaN if that is beyond the range of floats."""
        try:
            size = math.prod(each.factor ** float(power) for each, power in (self * other**-1).powers)
        except OverflowError:
            return math.nan
        return as_decimal(size) if 0 < size < math.inf else math.nan

    def tidied(self, has_force: bool = False) -> "Unit":
        """The unit in which people would give a product that has this one. Force times length is not J."""
        if not self.dimension:
            own = self.dimensionless_part
            if own.only and own.angle == self.angle:
                return own
            return Unit.of("rad") if self.angle == 1 else Unit()
        for each, power in self.powers:
            for times in (1, 2, 3):
                if power > 0 and (alone := Unit(((each, Fraction(times)),))).dimension == self.dimension:
                    return alone
        # An angle stays in a rate such as deg/s, but an angle times a radius is a length.
        is_rate = not any(each.dimension and not each.angle and power > 0 for each, power in self.powers)
        first: dict[Dimension, Word] = {}
        kept = [(each, power) for each, power in self.powers if each.dimension or is_rate]
        if not is_rate:
            second = Unit.of("s").powers[0][0]
            kept = [(second, -power) if each.is_speed_of_rotation else (each, power) for each, power in kept]
        merged = Unit(_collected((first.setdefault(each.dimension, each), power) for each, power in kept))
        return merged._named(has_force) if len(merged.powers) > 1 else merged

    def _named(self, has_force: bool) -> "Unit":
        symbol = next((each for each in _NAMED if Unit.of(each).dimension == self.dimension), None)
        is_torque = {each.dimension for each, _ in self.powers} == {Unit.of(each).dimension for each in "Nm"}
        if symbol is None or (symbol == "J" and is_torque):
            return self
        thousands = math.log10(self.size_in(Unit.of(symbol))) / 3
        prefix = PREFIXES.get(round(thousands, 9))
        if symbol == "J" and has_force:
            return Unit.of(f"{prefix or ''}N") * Unit.of("m")
        if prefix is not None:
            return Unit.of(prefix + symbol)
        is_readable = len(self.powers) == 2 and all(power.denominator == 1 for _, power in self.powers)
        return self if is_readable else Unit.of("kg" if symbol == "g" else symbol)


def as_decimal(value: float) -> float:
    """The short decimal that a conversion has missed by rounding, so that 1 mm is exactly 1000 µm."""
    short = float(f"{value:.13g}")
    return short if abs(short - value) <= 8 * math.ulp(value) else value


def _collected(powers: Iterable[tuple[T, Fraction]]) -> tuple[tuple[T, Fraction], ...]:
    total: dict[T, Fraction] = {}
    for each, power in powers:
        total[each] = total.get(each, 0) + power
    return tuple((each, power) for each, power in total.items() if power)


def _raised(symbol: str, power: Fraction) -> str:
    if power.denominator > 1:
        return f"{symbol}^({power})"
    return symbol if power == 1 else symbol + "".join(RAISED[int(digit)] for digit in str(power))
