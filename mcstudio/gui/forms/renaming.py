"""Tells, from a formula's successive texts, when a name is being changed into another."""

import re

_WORD = re.compile(r"\w*")


class Renaming:
    def __init__(self, text: str) -> None:
        #: The text now, and as it was before the word that is being edited was touched.
        self.text = self._before = text
        #: That word as it was and as it is, which may be empty. None if the last edit was of another sort.
        self.words: tuple[str, str] | None = None

    def follow(self, text: str) -> bool:
        """Whether this edit goes on with the same word as the last."""
        words = _replaced(self._before, text)
        if self.words and text == self._before:
            words = self.words[0], self.words[0]
        goes_on = bool(words and self.words and words[0] == self.words[0])
        if not goes_on:
            self._before, words = self.text, _replaced(self.text, text)
        self.text, self.words = text, words
        return goes_on


def _replaced(before: str, after: str) -> tuple[str, str] | None:
    """The two words, if the texts differ only by one in place of the other, once or throughout."""
    shared = shared_length(before, after)
    start = shared - len(_word_at(before[:shared][::-1], 0))
    old, new = _word_at(before, start), _word_at(after, start)
    if not old or old == new:
        return None
    once = before[start + len(old) :] == after[start + len(new) :]
    return (old, new) if once or re.sub(rf"\b{old}\b", new, before) == after else None


def shared_length(first: str, second: str) -> int:
    """How many characters both texts begin with."""
    differences = (at for at, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))


def _word_at(text: str, start: int) -> str:
    found = _WORD.match(text, start)
    return found[0] if found else ""
