"""A cell's number as people type it, and as it is shown where there is little room."""

import re
from collections.abc import Iterator
from decimal import Context, Decimal

_GROUPED = re.compile(r"\s*[-+−]?[1-9]\d{0,2}((?:,\d{3})+)(\.\d+)?(?: *(?:[^\W\d]|[%°$€£¥])[^,]*)?\s*")
_NUMBER = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?)( [^\W\d]\S*)?\s*")
_MULTIPLES = {1: "k", 2: "M", 3: "G", 4: "T"}


def ungrouped(text: str) -> str:
    """1,500,000 and 1,500.5 lose their commas. That of 1,500 could be a decimal one, so it stays."""
    found = _GROUPED.fullmatch(text)
    return text.replace(",", "") if found and (found[2] or found[1].count(",") > 1) else text


def meanings(text: str) -> list[str]:
    """The two that a number such as 1,500 has."""
    return [text.replace(",", mark) for mark in ("", ".")] if _GROUPED.fullmatch(text) else []


def shortened(text: str) -> Iterator[str]:
    """Ever shorter ways to show a number. One that is rounded says so."""
    if not (found := _NUMBER.fullmatch(text)):
        return
    exact, unit = Decimal(found[1]), found[2] or ""
    for digits in range(12, 0, -1):
        value = exact.normalize(Context(digits))
        power = value.adjusted()
        if power // 3 in _MULTIPLES and not unit:
            ways = [f"{value:f}", f"{value.scaleb(-3 * (power // 3)):f}{_MULTIPLES[power // 3]}"]
        else:
            ways = [f"{value:f}", f"{value:e}".replace("e+", "e")]
        yield from ("≈" * (value != exact) + each + unit for each in ways)
