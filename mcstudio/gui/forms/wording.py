"""Choices and settings in words, for any plugin's names."""

import re
from typing import Any

_IN_FULL = {"auto": "automatic", "min": "minimum", "max": "maximum"}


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
