"""The sums over runs of rows, `sum(first : last)`, in the text of a model's formulas."""

import functools
from collections.abc import Callable, Sequence

from mcstudio.core.errors import InputError
from mcstudio.formula.language.tokens import Token, scan, tokenise, written_name

ALL = "sum(inputs)"


@functools.lru_cache(maxsize=8)
def tokens_in(text: str) -> list[Token]:
    """It may be half typed."""
    try:
        return tokenise(text, units=True)
    except InputError:
        return list(scan(text))


def run_of(names: Sequence[str]) -> str:
    return f"sum({written_name(names[0])} : {written_name(names[-1])})"


def runs_in(text: str, names: Sequence[str]) -> list[Sequence[str]]:
    """The rows of each run, once however often it is written."""
    return list(dict.fromkeys(run for _, _, run in _runs(text, names)))


def with_runs(text: str, names: Sequence[str], change: Callable[[Sequence[str]], Sequence[str]]) -> str:
    """A run that would be empty stays, for validation to refuse."""
    for start, end, run in reversed(_runs(text, names)):
        if (new := change(run)) and (new[0], new[-1]) != (run[0], run[-1]):
            text = text[:start] + run_of(new) + text[end:]
    return text


def without_runs(text: str, names: Sequence[str]) -> str:
    """With `sum(inputs)` for each, as a table has it."""
    for start, end, _ in reversed(_runs(text, names)):
        text = text[:start] + ALL + text[end:]
    return text


def _runs(text: str, names: Sequence[str]) -> list[tuple[int, int, Sequence[str]]]:
    tokens, found = tokens_in(text), list[tuple[int, int, Sequence[str]]]()
    for at in range(len(tokens) - 5):
        words = [each.text for each in tokens[at : at + 6]]
        if words[:2] == ["sum", "("] and words[3::2] == [":", ")"] and {*words[2::2]} <= {*names}:
            first, last = sorted(map(names.index, words[2::2]))
            found.append((tokens[at].start, tokens[at + 5].end, tuple(names[first : last + 1])))
    return found
