"""The distribution that one row of a table states, from its numbers and any family that it names."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from mcstudio.core.errors import InputError, suggestion
from mcstudio.formula import FAMILIES, percentile_level

_OTHER_NAMES = {
    "normal": "gauss(ian)?|norm|n",
    "uniform": "rect(angular|angle)?|r",
    "triangular": "tri(angle|ang|gen)?",
    "pert": "betapert",
    "arcsine": "u(shaped?)?|arcsin",
    "t": "students?t?",
    "chi_square": "chisquared?",
    "constant": "fixed|exact|none",
}
#: The square of the half-width over the sd.
_DIVISORS = {"uniform": 3, "triangular": 6, "arcsine": 2}
#: The columns that can give an argument, besides that of its own name.
_STAND_INS = {
    "mode": ("value", "impact"),
    "mean": ("value", "impact"),
    "center": ("value", "mean", "impact"),
    "value": ("impact", "mode", "mean"),
    "p": ("probability",),
}


class Statement(NamedTuple):
    text: str
    #: The family that was taken, if the row named none.
    assumed: str
    #: The roles of the columns that went into it.
    used: set[str]


def statement(named: str, numbers: Mapping[str, str], three_point: str) -> Statement:
    """`numbers` has the text of the row's filled cells, by their columns' roles."""
    if re.search(r"\(.*\d|^[-+−.\d]", named):
        text, assumed, used = named, "", set[str]()
    else:
        family = family_named(named) if named else ""
        assumed = "" if family not in ("", "risk") else _implied(numbers, three_point)
        text, used = _call(assumed or family, numbers)
    if "probability" in numbers and "probability" not in used and not text.startswith("risk("):
        text, used = f"risk(p={numbers['probability']}, impact={text})", used | {"probability"}
    return Statement(text, assumed, used)


def family_named(text: str) -> str:
    word = re.sub(r"[\W_]|distribution", "", text.lower())
    for name in FAMILIES:
        if word == name or (name in _OTHER_NAMES and re.fullmatch(_OTHER_NAMES[name], word)):
            return name
    raise InputError(f"'{text}' is not a distribution. {suggestion(text.lower(), FAMILIES)}")


def _implied(numbers: Mapping[str, str], three_point: str) -> str:
    given = set(numbers) - {"probability", "df", "k"}
    percentiles, has_mode = (
        sum(1 for role in given if percentile_level(role)),
        given & {"mode", "value", "impact"},
    )
    if ({"low", "high"} <= given and "mode" in given) or percentiles + bool(has_mode) > 2:
        return three_point
    if given & {"sd", "U"} or percentiles:
        return "normal"
    if "half_width" in given or given == {"low", "high"}:
        return "uniform"
    if not given:
        raise InputError("It has no value.")
    return three_point if len(given) > 1 or given & {"low", "high"} else "constant"


def _call(name: str, numbers: Mapping[str, str]) -> tuple[str, set[str]]:
    """By the form that uses most of the numbers."""
    family = FAMILIES[name]
    offers = {role: (text, {role}) for role, text in numbers.items()}
    for argument, roles in _STAND_INS.items():
        if argument not in offers and (role := next((each for each in roles if each in numbers), None)):
            offers[argument] = numbers[role], {role}
    if name != "normal" and {"U", "k"} <= set(numbers):
        offers.setdefault("sd", (_times(numbers["U"], f"/({numbers['k']})"), {"U", "k"}))
    if name in _DIVISORS and "sd" in offers:
        offers.setdefault(
            "half_width", (_times(offers["sd"][0], f"*sqrt({_DIVISORS[name]})"), offers["sd"][1])
        )
    if name == "normal" and "half_width" in offers and "k" in offers:
        offers.setdefault("U", offers["half_width"])
    if name == "t" and "sd" in offers:  # A standard uncertainty is the scale of a t: JCGM 101, 6.4.9.7.
        offers.setdefault("scale", offers["sd"])
    percentiles = sorted(filter(percentile_level, numbers), key=lambda role: percentile_level(role) or 0)
    outer_first = list(
        dict.fromkeys(percentiles[:1] + percentiles[-1:] + percentiles[len(percentiles) // 2 :])
    )
    options = []
    for form, arguments in enumerate(family.forms):
        plain = [each for each, _ in arguments if not percentile_level(each)]
        names = [each for each in plain if each in offers] + outer_first[: len(arguments) - len(plain)]
        options.append((names, family.missing(form, names)))
    names, missing = min(options, key=lambda option: (bool(option[1]), -len(option[0]), len(option[1])))
    if missing:
        raise InputError(f"As {name}, it needs a number for '{missing[0]}'.")
    used = {role for each in names for role in offers[each][1]}
    if name == "constant":
        return offers["value"][0], used
    return f"{name}({', '.join(f'{each}={offers[each][0]}' for each in names)})", used


def _times(number: str, factor: str) -> str:
    return number + factor if " " not in number else f"({number}){factor}"
