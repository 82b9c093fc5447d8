"""Reads a unit from text, whether that is all of the text or what follows a number."""

import functools
import math
import re
from fractions import Fraction

from mcstudio.core.errors import InputError
from mcstudio.formula.units.unit import PREFIXES, RAISED, Unit
from mcstudio.formula.units.words import AMBIGUOUS, COUNTED_ADVICE, CURRENCY_SIGNS, word

SYNTAX_ADVICE = "Write a unit as in 9.81 m/s^2, 11.5e-6 1/K or 2 W/(m*K)."

_LETTER = rf"(?:[^\W\d{RAISED}]|[°℃℉∆{CURRENCY_SIGNS}])"
#: A word before a bracket is a function, and % before a value is meant as a remainder.
_PERCENT = r"%(?![ \t]*(?:[\d(]|(?!(?:and|or)\b)\w))"
_WORD = re.compile(
    r"% ?(?:RH|rh)\b|(?:(?:ft|in)-(?:lb[sf]?|ozf?)|(?:lb[sf]?|ozf?)-(?:ft|in))\b|"
    rf"(?:°|deg) [CF]\b|{_LETTER}(?:{_LETTER}|[0-9])*+(?![ \t]*\()|‰|{_PERCENT}|\{{\w[\w -]{{0,40}}\}}"
)
#: Powers that are typed without their sign, as in m3/h and m/s2.
_BARE_POWER = re.compile("([µumcdk]?m|in|ft|yd|s)([234])")
_POWER = re.compile(
    r"(?:\^|\*\*)(?:([-−]?\d{1,2}(?:\.\d{1,3})?)(?![\d.])|"
    rf"\(([-−]?\d{{1,2}}(?:/[1-9]|\.\d{{1,3}})?)\))|(⁻?[{RAISED}]{{1,3}})"
)
_PLAIN = str.maketrans(RAISED + "⁻−", "0123456789--")
_JOIN = re.compile(r"[*/·⋅×]|[ \xa0\u202f]")
_KEYWORDS = ("and", "or", "not", "if", "else", "e", "pi", "π", "inf")
_MOST_WORDS = 12
_METRIC = re.compile("([nµmkMG]?)(m|s|g|N|Pa|J|W|V|A|Ω|F|H|K|Hz|L|mol|rad)")


def read_unit(text: str, start: int, depth: int = 0) -> tuple[Unit, int] | None:
    """The longest unit at `start`, and its end. It has no space beside a sign, so `2 m / t` divides by t."""
    found = (Unit(), start + 1) if text.startswith("1/", start) else _factor(text, start, depth)
    if found is None:
        return None
    (unit, end), is_below = found, False
    for _ in range(_MOST_WORDS):
        if not (join := _JOIN.match(text, end)) or not (following := _factor(text, join.end(), depth + 1)):
            break
        if is_below and join[0] != "/":  # People disagree on W/m·K.
            break
        is_below = join[0] == "/"
        unit, end = unit * following[0] ** (-1 if is_below else 1), following[1]
    return None if text[start:end] == "1" else (unit, end)


def _factor(text: str, start: int, depth: int) -> tuple[Unit, int] | None:
    if depth == 1 and text.startswith("(", start):
        inner = read_unit(text, start + 1, 2)
        if inner is None or not text.startswith(")", inner[1]):
            return None
        unit, end = inner[0], inner[1] + 1
    elif (found := _WORD.match(text, start)) and found[0] not in _KEYWORDS and word(found[0]):
        unit, end = Unit.of(found[0]), found.end()
    elif found and (raised := _BARE_POWER.fullmatch(found[0])):
        return Unit.of(raised[1]) ** int(raised[2]), found.end()
    else:
        return None
    if power := _POWER.match(text, end):
        return unit ** Fraction((power[1] or power[2] or power[3]).translate(_PLAIN)), power.end()
    return unit, end


@functools.lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit:
    """A whole text. An empty one, or 1, is the unit of a plain number."""
    tight = re.sub(r" ?([*/·⋅×^]) ?", r"\1", " ".join(text.split())).replace(" per ", "/")
    if tight in ("", "1", "-"):
        return Unit()
    tight = "1" * tight.startswith("/") + tight
    unit, end = read_unit(tight, 0) or (Unit(), 0)
    if end < len(tight):
        unknown = next((each for each in words_of(tight) if not read_unit(each, 0)), None)
        raise InputError(not_a_unit(unknown) if unknown else f"The unit cannot be read. {SYNTAX_ADVICE}")
    return unit


def words_of(text: str) -> list[str]:
    """Those of a unit, as they were typed."""
    return _WORD.findall(text)


def not_a_unit(text: str) -> str:
    if text in AMBIGUOUS:
        return f"The unit '{text}' has more than one meaning. Write {AMBIGUOUS[text]}."
    others = (text.lower(), text.upper(), text.capitalize(), text[:1].lower() + text[1:])
    close = next((each for each in others if each.isalpha() and word(each)), None)
    advice = f"Did you mean {close}?" if close else f"Units look like mm, kg/m^3 or EUR/h. {COUNTED_ADVICE}"
    return f"'{text[:40]}' is not a known unit. {advice}"


def is_unit(text: str) -> bool:
    try:
        return bool(parse_unit(text))
    except InputError:
        return False


def finer_unit(unit: str, size: float) -> tuple[str, float]:
    """One for a size that would start with many zeros, as nm is for 0.000093 mm, and how many make one."""
    if not (0 < size < 0.01 and (found := _METRIC.fullmatch(unit))):
        return unit, 1.0
    own = next(power for power, prefix in PREFIXES.items() if prefix == found[1])
    finer = max(own + math.floor(math.log10(size) / 3), min(PREFIXES))
    return PREFIXES[finer] + found[2], 1000.0 ** (own - finer)


def unit_text(text: str) -> str:
    """As it is printed, such as m/s² for m/s^2."""
    return str(parse_unit(text))
