"""What a user typed, as it would be printed. Names stay as they are in the tables and the plots."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcstudio.core import answers, formatting
from mcstudio.core.errors import InputError
from mcstudio.core.tables import AnyMatrix, DataTable
from mcstudio.formula import FAMILIES, Distribution

MOST_ITEMS = 100
_POWER = r"\s*(?:\^|\*\*)\s*"
#: What is not to be touched comes first: a comment, or a name in quotes.
_PIECE = re.compile(
    rf"""(?P<kept>\#.*|`[^`]*`|"[^"]*"|'[^']*'|“[^”]*”)
    | (?P<all>\bsum\(\s*inputs\s*\))
    | (?P<number>(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    | {_POWER}(?P<power>-?\d+)(?![\w.]|{_POWER})
    | \s*(?P<sign>\*\*|[<>=!]=|[-+*/<>=])\s*
    | \b(?P<name>sqrt(?=\()|pi\b|inf\b)""",
    re.VERBOSE,
)
_SIGNS = {"-": "−", "*": "·", "<=": "≤", ">=": "≥", "==": "=", "!=": "≠", "sqrt": "√", "pi": "π", "inf": "∞"}
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_FAMILY_WORDS = {"t": "Student's t", "pert": "PERT", "chi_square": "Chi-square"}
_ARGUMENT_WORDS = {"sd": "standard deviation", "df": "degrees of freedom", "half_width": "half-width"}


def sentence_case(name: str) -> str:
    """A single letter is a symbol, whose case matters."""
    return name if len(name) == 1 else name[:1].upper() + name[1:].replace("_", " ")


def formula_in_print(text: str) -> str:
    """Such as P = V² / R − 1.5 × 10⁻³. Every bracket stays where it was typed."""
    return "\n".join(_PIECE.sub(_piece, line.strip()).strip() for line in text.strip().splitlines())


def _piece(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()].rstrip(), found.string[found.end() :]
    text = found[found.lastgroup or 0]
    match found.lastgroup:
        case "number":
            # Without separators, which would read as those between arguments.
            digits, _, exponent = text.lower().partition("e")
            if not exponent:
                return text
            power = answers.power_of_ten(int(exponent))
            number = power if digits == "1" else f"{digits} × {power}"
            is_bound = re.match(_POWER, after) or before.endswith(("^", "**") + ("/",) * (digits != "1"))
            return f"({number})" if is_bound else number
        case "all":
            return (
                "the sum of all inputs" if before.endswith("=") and not after else "(the sum of all inputs)"
            )
        case "power":
            return text.translate(_RAISED)
        case "sign" if text == "**":
            return "^"
        case "sign" if text in "+-" and (not before or before[-1] in "([,=<>+-*/^"):
            return " " * before.endswith(",") + _SIGNS.get(text, text)
        case "sign":
            return f" {_SIGNS.get(text, text)} "
    return _SIGNS.get(text, text)


def distribution_in_words(text: str) -> tuple[str, str]:
    """Its family and its arguments, such as "Normal" and "mean 12, standard deviation 0.1"."""
    call = re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", text, re.DOTALL)
    with contextlib.suppress(InputError):
        stated = Distribution.parse(text)
        if not call or stated.family == "constant":
            return "Constant", _quantity(text)
        words = ", ".join(_argument(*each) for each in stated.argument_texts.items())
        return family_in_words(stated.family), words
    if not call or call[1].lower() not in FAMILIES:
        return "Value", _quantity(text)
    return family_in_words(call[1].lower()), formula_in_print(call[2])


def family_in_words(name: str) -> str:
    return _FAMILY_WORDS.get(name) or sentence_case(name)


def _argument(name: str, text: str) -> str:
    if name == "distribution":
        return "{} ({})".format(*distribution_in_words(text))
    word = _ARGUMENT_WORDS.get(name) or re.sub(r"^p(?=\d)", "P", name).replace("_", " ")
    is_symbol = len(word) == 1 or word[-1].isdigit()
    return f"{word}{' =' * is_symbol} {_quantity(text)}"


def _quantity(text: str) -> str:
    if re.fullmatch(r"\s*-?\d+(\.\d*)?\s*", text):
        return answers.typeset(text.strip().removesuffix(".0"))
    if found := re.fullmatch(r"\s*(-?[\d.]+(?:[eE][-+]?\d+)?) +((?:1/|[^\W\d]|[%°$€£¥]).*)", text):
        unit = re.sub(r" ?([/·]) ?", r"\1", formula_in_print(found[2])).removeprefix("1")
        return f"{_quantity(found[1])} {unit}"
    return formula_in_print(text)


def settings_in_words(value: Any) -> str:
    """Any value of a study."""
    if isinstance(value, Mapping):
        return ", ".join(f"{key.replace('_', ' ')} {settings_in_words(each)}" for key, each in value.items())
    if isinstance(value, AnyMatrix):
        return "{:,} × {:,} numbers".format(*value.shape)
    if isinstance(value, DataTable):
        return f"{value.row_count:,} rows of {len(value.names):,} column{'s' * (len(value.names) != 1)}"
    if isinstance(value, list | tuple | np.ndarray):
        items = [settings_in_words(each) for each in value[:MOST_ITEMS]]
        more = [f"… ({len(value):,} in all)"] * (len(value) > MOST_ITEMS)
        return ("; " if any("," in item for item in items) else ", ").join(items + more)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return answers.typeset(formatting.resolved(value, 0, 15))
    return "" if value is None else str(value)
