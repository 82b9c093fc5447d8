"""Tells, from a formula's successive texts, when a name is being changed into another."""

import functools
import re
from collections.abc import Collection, Sequence

from mcstudio.formula import FormulasWithUnits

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


@functools.lru_cache(maxsize=1)
def names_in(text: str) -> tuple[Sequence[str], Sequence[str]]:
    """Those that some lines of formulas need, and those that they define. Several editors ask in turn."""
    formulas = FormulasWithUnits.parse(text) if text else None
    return (formulas.variables, tuple(formulas.outputs)) if formulas else ((), ())


class Followed:
    """Keeps rows with their names while those are typed over, even if the formulas break on the way."""

    def __init__(self) -> None:
        self._renaming: Renaming | None = None
        #: For each name that is being typed over, the word in its place, and what its row is called now.
        self._words: dict[str, str] = {}
        self._called: dict[str, str] = {}
        self._is_applied = False
        #: The name that each row had before it was renamed, as V in sqrtV on the way to sqrt(V).
        self._former: dict[str, str] = {}
        #: The first letter of a word that is being typed afresh, which is no old name being changed.
        self._begun = ""

    def settle(self) -> None:
        """The rows have been changed in another way, so their names are now their own."""
        self._renaming = self._renaming and Renaming(self._renaming.text)
        self._words, self._called, self._former, self._begun = {}, {}, {}, ""

    def take(self, text: str) -> bool:
        """Whether the formulas have changed."""
        if self._renaming is None:
            self._renaming = Renaming(text)
            return True
        if text == self._renaming.text:
            return False
        before = self._renaming.text
        if not self._renaming.follow(text) and self._is_applied:
            self._words, self._called = {}, {}
        if (words := self._renaming.words) is None:
            self._begun = text[shared_length(before, text)] if len(text) == len(before) + 1 else ""
        elif words[0] != self._begun:
            self._words[words[0]], self._begun = words[1], ""
        self._is_applied = False
        return True

    def renames(self, names: Collection[str], rows: Collection[str]) -> list[tuple[str, str]]:
        """The old and new name of each of `rows` that changes, now that the formulas have `names`."""
        self._is_applied, found, taken = True, [], set(rows)
        comebacks = {now: old for now, old in self._former.items() if now not in self._called.values()}
        before = {now: old for old, now in self._called.items()}
        changes = {  # A name may have several words.
            name: re.sub(rf"\b{old}\b", word, name)
            for name in (before.get(now, now) for now in rows)
            for old, word in self._words.items()
            if old in re.findall(r"\w+", name)
        }
        for old, word in (comebacks | changes).items():
            now = self._called.get(old, old)
            new = word if word in names and old not in names and word not in taken - {now} else old
            if now in taken and new not in taken:
                taken ^= {now, new}
                self._former.pop(now, None)
                self._called[old], self._former[new] = new, old
                found.append((now, new))
        return found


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
