"""Choices and settings in words, for any plugin's names."""

import re
from collections.abc import Mapping
from typing import Any

_IN_FULL = {"auto": "automatic", "min": "minimum", "max": "maximum"}
#: Advice on a distribution written out as text, which a picker does not show.
_ABOUT_THE_TEXT = re.compile(r" (Write, for example,|See character) .*")
_WITH_COMMA = re.compile(r"[^[(]*,")


def in_words(option: Any, help: str = "") -> str:
    """ "latin-hypercube" as "Latin hypercube". Its `help` may show how to write it, as with "BCa"."""
    if not isinstance(option, str) or not re.fullmatch(r"[a-z][a-z\d]*([-_][a-z\d]+)*", option):
        return str(option)
    words = re.split("[-_]", _IN_FULL.get(option, option))
    if len(option) == 1:  # A symbol, whose case matters.
        return option
    for written in re.findall(rf"\b{'[-– ]'.join(words)}\b", help, re.IGNORECASE):
        if written[1:] != written[1:].lower():
            return str(written[0].upper() + written[1:])
    text = " ".join(word.upper() if re.fullmatch(r"[^aeiouy]{2,}", word) else word for word in words)
    return text[0].upper() + text[1:]


def about_arguments(message: str, typed: Mapping[str, str]) -> str:
    """A message on a distribution's text, for one who has typed only its arguments."""
    for name, text in typed.items():
        if _WITH_COMMA.match(text):
            return f"'{name}' has a comma. Write a number as 1234.5, and a list as [1, 2]."
    return _ABOUT_THE_TEXT.sub("", message)
