"""What a user typed, as it would be printed. Names stay as they are in the tables and the plots."""

import contextlib
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcstudio.core import answers, formatting
from mcstudio.core.errors import InputError
from mcstudio.core.tables import AnyMatrix, DataTable
from mcstudio.formula import FAMILIES, FUNCTIONS, unit_text
from mcstudio.formula.language.parser import parse_expression

MOST_ITEMS = 100
SUM = "the sum of the items"
ITEMS = (
    "The items are all inputs but those that are combined with their sum, or are arguments of other inputs."
)
_POWER = r"\s*(?:\^|\*\*)\s*"
_END = r"""`[^`]*`|"[^"]*"|'[^']*'|“[^”]*”|[^:()]+?"""
#: What is not to be touched comes first: a comment, or a name in quotes.
_PIECE = re.compile(
    rf"""(?P<kept>\#.*|`[^`]*`|"[^"]*"|'[^']*'|“[^”]*”)
    | (?P<all>\bsum\(\s*inputs\s*\))
    | (?P<run>\bsum\(\s*(?P<first>{_END})\s*:\s*(?P<last>{_END})\s*\))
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
        case "all" | "run":
            words = f"the sum of the inputs from {found['first']} to {found['last']}" if found["run"] else SUM
            return words if before.endswith("=") and not after else f"({words})"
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
    with contextlib.suppress(InputError):
        call = parse_expression(text, units=True)
        family = FAMILIES.get(call.text) if call.kind == "call" else None
        # Without names, gamma(3) is the function.
        if family and not (call.text in FUNCTIONS and not any(item.name for item in call.items)):
            usual = [name for name, _ in family.forms[0]] + [""] * len(call.items)
            words = (_argument(item.name or usual[at], item.text) for at, item in enumerate(call.items))
            return family_in_words(family.name), ", ".join(words)
    return "Constant", _quantity(text)


def unit_in_print(text: str) -> str:
    with contextlib.suppress(InputError):
        return unit_text(text)
    return text


def family_in_words(name: str) -> str:
    return _FAMILY_WORDS.get(name) or sentence_case(name)


def _argument(name: str, text: str) -> str:
    family, arguments = distribution_in_words(text)
    shown = arguments if family == "Constant" else f"{family} ({arguments})"
    if name in ("distribution", ""):
        return shown
    word = _ARGUMENT_WORDS.get(name) or re.sub(r"^p(?=\d)", "P", name).replace("_", " ")
    is_symbol = len(word) == 1 or word[-1].isdigit()
    return f"{word}{' =' * is_symbol} {shown}"


def _quantity(text: str) -> str:
    if re.fullmatch(r"\s*-?\d+(\.\d*)?\s*", text):
        return answers.typeset(text.strip().removesuffix(".0"))
    if found := re.fullmatch(r"\s*(-?[\d.]+(?:[eE][-+]?\d+)?) +((?:1/|[^\W\d]|[%°$€£¥])\S*)\s*", text):
        unit = unit_in_print(found[2]).removeprefix("1")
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
