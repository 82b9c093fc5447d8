"""Cuts a formula into numbers, names and signs, and points at a place in it."""

import math
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from mcstudio.core.errors import InputError
from mcstudio.formula.language.operations import FUNCTIONS
from mcstudio.formula.units.reading import read_unit
from mcstudio.formula.units.words import CURRENCY_SIGNS

MAX_LENGTH = 100_000
PLUS_MINUS_ADVICE = "Give an uncertain value as a distribution, such as normal(5, 0.1) or uniform(4.9, 5.1)."

_RAISED = "¹²³⁰⁴-⁻"
_NOT_IN_NAMES = _RAISED + "¼-¾"
_LETTER = rf"(?:[^\W{_NOT_IN_NAMES}]|[\u0300-\u036f])"
_WORD = rf"[^\W\d{_NOT_IN_NAMES}]{_LETTER}*"
_RESERVED = ("and", "or", "not", "inf")
#: The further words of a name such as Site preparation, Phase 2 or Fixtures & fittings.
_MORE_WORDS = re.compile(
    rf"(?:(?:[^\S\n]*&[^\S\n]*|[^\S\n]+)(?!(?i:{'|'.join(_RESERVED)}|if|else)\b){_LETTER}++(?![.(]))+"
)
_TOKEN = re.compile(
    rf"""(?P<space>(?:[\s\u200b\ufeff]|\#[^\n]*)+)
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+−]?[0-9]+)?|∞)
    | (?P<name>{_WORD})
    | (?P<quoted>"[^"\n]+"|'[^'\n]+'|`[^`\n]+`|“[^”\n]+”)
    | (?P<sign>\*\*|[<>=!]=|(?!//|<>|=[<>])[-+*/^<>=(),;\[\]−–×·⋅∗÷≤≥≠])""",
    re.VERBOSE,
)
_GAP = re.compile(r"[ \t\xa0\u2009\u202f]*")
_PRICE = re.compile(rf"([{CURRENCY_SIGNS}]) ?([0-9]+\.?[0-9]*(?:[eE][-+]?[0-9]+)?|\.[0-9]+)([kMG]\b)?")
#: Typeset signs, as pasted from a document, mean what they look like.
_SPELLINGS = {
    **dict.fromkeys("−–", "-"),
    **dict.fromkeys("×·⋅∗", "*"),
    **{"÷": "/", "≤": "<=", "≥": ">=", "≠": "!=", "**": "^", "∞": "inf"},
}
_ADVICE = {
    "&&?|∧": "Write 'and'.",
    r"\|\||∨": "Write 'or'.",
    r"\|": "Write abs(x) for an absolute value, and 'or' between conditions.",
    "!": "Write 'not' before a condition, or factorial(n).",
    "~|¬": "Write 'not' before a condition.",
    "%": "Write mod(a, b) for a remainder, and 0.05 for 5%.",
    "//": "Write floor(a / b) to divide and round down. A comment starts with #.",
    "<>": "Write != for 'is not equal to'.",
    "=[<>]": "Write <= or >=.",
    f"[{_RAISED}]": "Write a power with ^, as in x^2.",
    "√": "Write sqrt(x).",
    "[{}]": "Group with round brackets.",
    r"[?:]": "Write where(condition, a, b) to choose between two values.",
    r"\.": "Write a function without a prefix, as in sin(x).",
    "±": PLUS_MINUS_ADVICE,
    "[\"'`“]": 'A name in quotes needs them at both ends, as in "Fit-out".',
    "°": "Angles are in radians: write radians(30).",
}


class Token(NamedTuple):
    kind: Literal["number", "name", "sign", "unit", "comment", "end"]
    text: str
    start: int
    end: int
    starts_line: bool = False


def error_at(text: str, position: int, message: str) -> InputError:
    """An error whose message has two more lines: the text at fault, and a caret under the character."""
    line_start = text.rfind("\n", 0, position) + 1
    before, after = text[line_start:position], text[position:].partition("\n")[0].rstrip()
    place = f"character {len(before) + 1}"
    if "\n" in text.rstrip():
        line = text.count("\n", 0, position) + 1
        place = f"line {line}, {place}"
    before = before if len(before) <= 40 else "…" + before[-40:]
    after = after if len(after) <= 30 else after[:30] + "…"
    quoted = "".join(c if c.isprintable() else " " for c in before + after)
    return InputError(f"{message} See {place}.\n  {quoted}\n  {' ' * len(before)}^", position=position)


def written_name(name: str) -> str:
    """An input's name as a model's formulas can have it: in quotes, if it needs them."""
    first, *_ = words = name.split(" ")
    is_plain = re.fullmatch(_WORD, first) and first not in _RESERVED
    if is_plain and (len(words) == 1 or (first not in FUNCTIONS and _MORE_WORDS.fullmatch(name, len(first)))):
        return name
    return f"`{name}`" if '"' in name else f'"{name}"'


def tokenise(text: str, units: bool = False, per: bool = False) -> list[Token]:
    """With `units`, as in a model, a number or a list may have one, and a name may have several words.

    With `per`, as in an input, 9e-6 /K has a unit too.
    """
    if len(text) > MAX_LENGTH:
        message = f"The text has {len(text):,} characters; the limit is {MAX_LENGTH:,}."
        raise InputError(message, position=MAX_LENGTH)
    tokens: list[Token] = []
    position, starts_line = 0, True
    while position < len(text):
        if units and (added := _unit_tokens(text, position, tokens[-1] if tokens else None, per)):
            tokens += added
            position, starts_line = added[-1].end, False
            continue
        found = _TOKEN.match(text, position)
        if units and text[position] == ":" and [each.text for each in tokens[-3:-1]] == ["sum", "("]:
            tokens.append(Token("sign", ":", position, position := position + 1))
            continue
        if found is None:
            raise error_at(text, position, _refusal(text[position : position + 2]))
        if found.lastgroup == "space":
            starts_line = starts_line or "\n" in found[0]
        else:
            token = _token(found, starts_line)
            if token.kind == "number" and token.text != "inf" and math.isinf(float(token.text)):
                raise error_at(text, position, "This number is too large: the largest is about 1e308.")
            if found.lastgroup == "quoted" and (token.text in _RESERVED or not re.search(r"\w", token.text)):
                raise error_at(text, position, f"'{token.text}' cannot be a name.")
            takes_words = units and found.lastgroup == "name" and token.kind == "name"
            if takes_words and token.text not in FUNCTIONS and (more := _MORE_WORDS.match(text, token.end)):
                token = token._replace(text=" ".join(text[position : more.end()].split()), end=more.end())
                found = more
            tokens.append(token)
            starts_line = False
        position = found.end()
    return tokens


def scan(text: str, start: int = 0) -> Iterator[Token]:
    """The tokens and comments of a text that may be half typed. What cannot be read is passed over."""
    last = None
    while start < len(text):
        if more := _unit_tokens(text, start, last):
            yield from more
            start, last = more[-1].end, None
        elif (found := _TOKEN.match(text, start)) is None:
            start += 1
        else:
            start, last = found.end(), None if found.lastgroup == "space" else _token(found)
            if last:
                yield last
            elif "#" in found[0]:
                yield Token("comment", "#", found.start() + found[0].index("#"), found.end())


def _unit_tokens(text: str, position: int, last: Token | None, per: bool = False) -> list[Token]:
    """The unit of the number that ends here, or else the number and the unit of a price such as $5k/day."""
    if last and last.end == position and (last.kind == "number" or last.text == "]"):
        gap = _GAP.match(text, position)
        if gap and (found := read_unit(text, gap.end())):
            return [Token("unit", text[gap.end() : found[1]], gap.end(), found[1])]
        at = gap.end() if gap else position
        if (
            per
            and at > position
            and text[at : at + 1] == "/"
            and (found := read_unit("1" + text[at : at + 200], 0))
        ):
            return [Token("unit", text[at : at + found[1] - 1], at, at + found[1] - 1)]
    if text[position] in CURRENCY_SIGNS and (price := _PRICE.match(text, position)):
        money = (price[3] or "") + price[1]
        whole = money + text[price.end() : price.end() + 200]
        unit = (
            whole[: found[1]]
            if whole[len(money) :].startswith("/") and (found := read_unit(whole, 0))
            else money
        )
        end = price.end() + len(unit) - len(money)
        return [Token("number", price[2], position, price.end(2)), Token("unit", unit, price.end(2), end)]
    return []


def _token(found: re.Match[str], starts_line: bool = False) -> Token:
    if found.lastgroup == "quoted":
        return Token("name", found[0][1:-1], found.start(), found.end(), starts_line)
    word = _SPELLINGS.get(found[0], found[0]).replace("−", "-")
    kind: Literal["number", "name", "sign"] = "name"
    if found.lastgroup == "number" or word == "inf":
        kind = "number"
    elif found.lastgroup == "sign" or word in ("and", "or", "not"):
        kind = "sign"
    return Token(kind, word, found.start(), found.end(), starts_line)


def _refusal(rest: str) -> str:
    for pattern, advice in _ADVICE.items():
        if found := re.match(pattern, rest):
            return f"'{found[0]}' cannot be used here. {advice}"
    return f"The character {rest[0]!r} cannot be used in a formula."
