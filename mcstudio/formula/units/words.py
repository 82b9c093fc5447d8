"""What one word of a unit means. Pint knows the physical ones, and is imported when the first is needed."""

import functools
import re
import threading
from fractions import Fraction
from importlib import resources
from typing import Any, Literal, NamedTuple, TypeAlias

Dimension: TypeAlias = frozenset[tuple[str, Fraction]]

CURRENCY_SIGNS = "$€£¥₹₩₽₺₪"
COUNTED_ADVICE = "Put the name of something that is counted in braces, as in {pallet}."

_CODES = (
    "AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KES|KRW|KWD|"
    "MAD|MXN|MYR|NGN|NOK|NZD|PEN|PHP|PKR|PLN|QAR|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
_MONEY = re.compile(f"([kMG]?)({_CODES}|[{CURRENCY_SIGNS}])")
#: Many currencies are written $ or ¥, so those signs stand for none of them.
_SIGNS = {"€": "EUR", "£": "GBP", "₹": "INR"}
_COUNTED = re.compile(r"\{(.+)\}|(item|piece|part|unit|person|event|lot|FTE)s?|(pcs|people)")
_SAME_THINGS = {"pcs": "piece", "people": "person"}
_LOGARITHMIC = re.compile(r"dB\w*|Np|pH")
_PRESSURE = re.compile("(psi|bar|kPa|MPa)([ga])")
_SPELLINGS = {
    "(?:deg|°)[ _]?C|celsius|degree_Celsius|℃|ºC": "°C",
    "(?:deg|°)[ _]?F|fahrenheit|degree_Fahrenheit|℉|ºF": "°F",
    "(?:delta_|Δ|∆)(?:deg|°)([CF])": r"Δ°\1",
    "([mkMGµ]?)(?:[oO]hms?|\u2126)": r"\1Ω",
    "[uμ](m|s|g|V|A|W|F|H|L|l|N|J|T|S|Ω|Pa|rad|mol|in)": r"µ\1",
    "percent": "%",
    "% ?(?:RH|rh)": "%RH",
    "°": "deg",
    "decibels?": "dB",
}
#: Words that Pint lacks, or reads otherwise than an engineer would.
_MEANINGS = {
    "Nm": "N*m",
    "kNm": "kN*m",
    "Nmm": "N*mm",
    "ppb": "ppm*permille",
    "‰": "permille",
    "%": "percent",
    "%RH": "percent",
    **dict.fromkeys(("gpm", "GPM"), "gallon/minute"),
    **dict.fromkeys(("cfm", "CFM"), "foot**3/minute"),
    "lpm": "liter/minute",
    **{
        spelling: f"{length}*force_{force}"
        for short, length in (("ft", "foot"), ("in", "inch"))
        for weight, force in (
            ("lb", "pound"),
            ("lbs", "pound"),
            ("lbf", "pound"),
            ("oz", "ounce"),
            ("ozf", "ounce"),
        )
        for spelling in (f"{short}-{weight}", f"{weight}-{short}")
    },
    "rev": "turn",
    "Δ°C": "delta_degC",
    "Δ°F": "delta_degF",
    "°C": "degC",
    "°F": "degF",
}
#: Words with more than one usual meaning, and what to write for them.
AMBIGUOUS = {
    "mil": "thou or mrad",
    "mils": "thou or mrad",
    "ton": "tonne, short_ton or long_ton",
    "tons": "tonne, short_ton or long_ton",
    "ppt": "‰, or a plain number",
}
_LOCK = threading.Lock()


class Word(NamedTuple):
    symbol: str
    #: Its size in grams, metres, seconds, kelvins and so on.
    factor: float
    dimension: Dimension
    #: Its power of the radian, which is no dimension.
    angle: float = 0
    #: For a scale such as Celsius, its zero in kelvins.
    zero: float = 0
    kind: Literal["physical", "money", "counted", "logarithmic", "gauge", "absolute"] = "physical"

    @property
    def is_speed_of_rotation(self) -> bool:
        return self.angle == 1 and dict(self.dimension) == {"second": -1}

    @property
    def counts_turns(self) -> bool:
        """Such as turn or rpm."""
        return self.is_other_angle and (self.is_speed_of_rotation or self.factor > 1)

    @property
    def is_other_angle(self) -> bool:
        """Such as deg, turn or rpm, which a factor of π takes to radians."""
        return self.angle == 1 and not self.symbol.endswith(("rad", "radian", "radians"))


@functools.lru_cache(maxsize=4096)
def word(text: str) -> Word | None:
    for pattern, spelling in _SPELLINGS.items():
        if found := re.fullmatch(pattern, text):
            text = found.expand(spelling)
    if found := _MONEY.fullmatch(text):
        factor = 1000.0 ** ("", "k", "M", "G").index(found[1])
        return Word(text, factor, _own(_SIGNS.get(found[2], found[2])), kind="money")
    if found := _COUNTED.fullmatch(text):
        thing = found[1] or found[2] or _SAME_THINGS[found[3]]
        return Word(text, 1.0, _own(f"{{{thing}}}"), kind="counted")
    if _LOGARITHMIC.fullmatch(text):
        return Word(text, 1.0, _own(text), kind="logarithmic")
    if (found := _PRESSURE.fullmatch(text)) and (plain := word(found[1])):
        return plain._replace(symbol=text, kind="gauge" if found[2] == "g" else "absolute")
    if text in AMBIGUOUS or len(text) > 60:
        return None
    with _LOCK:  # Pint's registry fills its caches as it is used.
        return _physical(text)


def _own(name: str) -> Dimension:
    return frozenset({(name, Fraction(1))})


def _physical(text: str) -> Word | None:
    registry, constants = _pint()
    name = _MEANINGS.get(text)
    if name is None:
        readings = registry.parse_unit_name(text)
        if not readings or readings[0][1] in constants:
            return None
        name = readings[0][0] + readings[0][1]
    try:
        zero, one = (registry.Quantity(number, name).to_root_units() for number in (0.0, 1.0))
    except (TypeError, AttributeError):  # Pint's errors, as for a prefix on degC.
        return None
    powers = {root: Fraction(power) for root, power in one.unit_items() if root != "count"}
    if zero.magnitude and set(powers) != {"kelvin"}:
        return Word(text, 1.0, _own(name), kind="logarithmic")
    factor = registry.get_root_units(f"delta_{name}")[0] if zero.magnitude else one.magnitude
    angle = float(powers.pop("radian", 0))
    return Word(text, float(factor), frozenset(powers.items()), angle, float(zero.magnitude))


@functools.cache
def _pint() -> tuple[Any, set[str]]:
    """The registry, and its physical constants. Those are no units: 5 k is not five of Boltzmann's."""
    import pint

    listed = (resources.files("pint") / "constants_en.txt").read_text(encoding="utf-8")
    constants = set(re.findall(r"^(\w+) =", listed, re.MULTILINE))
    return pint.UnitRegistry(), constants - {"standard_atmosphere", "standard_gravity"}
