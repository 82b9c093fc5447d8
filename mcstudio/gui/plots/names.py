"""Fits names into a width, so that they can still be told apart."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF

from mcstudio.gui import theme

#: Words end after spaces and underscores, and before a capital within a name.
_BREAK = re.compile(r"(?<=[ _])(?![ _])|(?<=[a-z])(?=[A-Z][a-z])")
_GAP = "…"


def metrics() -> QFontMetricsF:
    return QFontMetricsF(theme.small_font())


def text_width(text: str) -> float:
    return _text_width(text, theme.zoom())


@functools.lru_cache(4096)
def _text_width(text: str, zoom: float) -> float:
    return metrics().horizontalAdvance(text)


def elided(text: str, width: float) -> str:
    return metrics().elidedText(" ".join(text.split()), Qt.TextElideMode.ElideMiddle, width + 1)


def _wrapped(text: str, width: float) -> list[str]:
    """A word is broken only if it is wider than a line."""
    if text_width(text) <= width:
        return [text]
    lines = [""]
    for word in _BREAK.split(text):
        for piece in [word] if text_width(word.rstrip()) <= width else word:
            if lines[-1] and text_width((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return lines


def fitted(names: Sequence[str], width: float, lines: int = 1) -> tuple[tuple[str, ...], ...]:
    """Each name in at most so many lines. One that is too long keeps the words that set it apart."""
    return _fitted(tuple(names), round(width), lines, theme.zoom())


@functools.lru_cache(64)
def _fitted(names: tuple[str, ...], width: int, most: int, zoom: float) -> tuple[tuple[str, ...], ...]:
    names = tuple(" ".join(name.split()) for name in names)
    found = [_wrapped(name, width) for name in names]
    if any(len(lines) > most for lines in found):
        words = [_BREAK.split(name) for name in names]
        for number, spare in enumerate(_spare_words(words)):
            lines, kept = found[number], words[number]
            while len(lines) > most and spare:
                kept[spare.pop()] = _GAP
                lines = _wrapped(re.sub(f"[ _,]*{_GAP}+", _GAP, "".join(kept)), width)
            if len(lines) > most:
                lines[most - 1 :] = [elided("".join(lines[most - 1 :]), width)]
            found[number] = lines
    return tuple(tuple(line.strip() for line in lines) for lines in found)


def _spare_words(names: Sequence[Sequence[str]]) -> list[list[int]]:
    """For each name, the places of the words that it can lose, in the reverse of the order in which they go.

    The commonest go first. It needs those at which it parts from a name that began as it did.
    """
    following: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for words in names:
        for at, word in enumerate((*words, "")):
            following[tuple(words[:at])].add(word)
    counts, found = Counter(word for words in names for word in set(words)), []
    for words in names:
        ranks = [(counts[word], -at, at) for at, word in enumerate(words)]
        spare = [at for *_, at in sorted(ranks) if len(following[tuple(words[:at])]) == 1]
        found.append(spare if len(spare) < len(words) else [])
    return found
