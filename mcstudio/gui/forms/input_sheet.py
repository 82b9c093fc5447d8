"""The rows of the grid of inputs, with the formulas that name them. Each edit gives a new sheet."""

import functools
import itertools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mcstudio.core.errors import InputError
from mcstudio.formula.language.tokens import Token, scan, tokenise, written_name
from mcstudio.gui.forms.base import Given
from mcstudio.gui.forms.input_columns import ARGUMENTS, DF, FIELDS, KIND, NAME
from mcstudio.gui.forms.input_row import InputRow

TOTAL = "total = sum(inputs)"
_RUN = re.compile(r"""sum\(\s*["'`]?(.+?)["'`]?\s*:\s*["'`]?(.+?)["'`]?\s*\)""")
_ALL = re.compile(r"\(\s*inputs\s*\)")


class InputSheet(NamedTuple):
    rows: tuple[InputRow, ...] = ()
    #: A value that has no rows, such as the path of a file that could not be read.
    unread: Given | None = None
    #: The text of each field that may name them.
    formulas: tuple[str, ...] = ()
    #: The inputs that the formulas named, and their own lines, when they last could be read.
    needed: Sequence[str] = ()
    defined: Sequence[str] = ()
    #: The old and new names of the rows that this edit has renamed. One that is removed has no new name.
    renames: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, value: Any) -> "InputSheet":
        if isinstance(value, Mapping):
            return cls(tuple(InputRow.of(name, item) for name, item in value.items()))
        return cls((), None if value is None else Given(value))

    def value(self) -> Any:
        if self.unread is not None and all(row.is_blank for row in self.rows):
            return self.unread.value
        return {row.name: row.value for row in self.rows}

    def wanted(self) -> list[str]:
        """The inputs that the formulas name, and those that other inputs do."""
        named = (*self.needed, *(name for row in self.rows for name in row.names))
        return [name for name in dict.fromkeys(named) if name not in self.defined]

    def used(self) -> frozenset[str]:
        names, text = [row.name for row in self.rows], "\n".join(self.formulas)
        if _ALL.search(text):
            return frozenset(names)
        spoken = [each.text for each in _names_in(text)]
        used = {*self.wanted(), *spoken}
        for first, last in _RUN.findall(text):
            ends = sorted(names.index(each) for each in (first, last) if each in names)
            used.update(names[ends[0] : ends[-1] + 1] if ends else ())
        return frozenset(used.intersection(names))

    def following(
        self, needed: Sequence[str], defined: Sequence[str], renames: Mapping[str, str]
    ) -> "InputSheet":
        """The formulas have changed. A row that is renamed takes the place of any blank one of that name."""
        rows = [row for row in self.rows if not (row.is_blank and row.name in renames.values())]
        return self._replace(rows=_renamed(rows, renames), needed=needed, defined=defined).with_wanted_rows()

    def with_wanted_rows(self) -> "InputSheet":
        wanted = dict.fromkeys(self.wanted())
        rows = {row.name: row for row in self.rows if not row.is_blank or row.name in wanted}
        added = (InputRow(name, is_blank=True) for name in wanted if name not in rows)
        return self._replace(rows=(*rows.values(), *added))

    def with_row(self, at: int, row: InputRow) -> "InputSheet":
        return self._replace(rows=(*self.rows[:at], row, *self.rows[at + 1 :]))

    def with_rows(self, rows: Iterable[InputRow]) -> "InputSheet":
        """Each takes the place of the row with its name, or else goes at the end."""
        return self._replace(rows=tuple({row.name: row for row in (*self.rows, *rows)}.values()))

    def without(self, names: Collection[str]) -> "InputSheet":
        """A row that the formulas need is only emptied."""
        gone = set(names) - set(self.wanted())
        rows = (InputRow(row.name, is_blank=True) if row.name in names else row for row in self.rows)
        return self._replace(
            rows=tuple(row for row in rows if row.name not in gone),
            renames=(*self.renames, *((name, "") for name in gone)),
        )

    def with_cell(self, at: int, column: int, text: str) -> "InputSheet":
        """The row after the last is a new one."""
        if column == NAME:
            return self._with_name(at, text.strip()) if text.strip() else self
        row = self.rows[at]
        if column == KIND:
            row = row.with_choice(text)
        elif column in FIELDS and not (column == DF and row.kind.is_sample):
            row = row.edited(**{FIELDS[column]: text})
        elif column in ARGUMENTS[: len(row.kind.arguments)]:
            row = row.with_argument(row.kind.arguments[ARGUMENTS.index(column)], text)
        elif text.strip() and column in ARGUMENTS:
            raise InputError(
                f"There is no place for {text} in the row of {row.name}, which is {row.kind.title}."
            )
        return self.with_row(at, row)

    def _with_name(self, at: int, name: str) -> "InputSheet":
        if any(row.name == name for place, row in enumerate(self.rows) if place != at):
            raise InputError(f"There is already an input called {name}.")
        if at >= len(self.rows):
            return self.with_row(at, InputRow(name))
        renames = {self.rows[at].name: name}
        return self._replace(
            rows=_renamed(self.rows, renames),
            formulas=tuple(_with_names(text, renames) for text in self.formulas),
            needed=[renames.get(each, each) for each in self.needed],
            renames=(*self.renames, *renames.items()),
        )


@functools.lru_cache(maxsize=8)
def _names_in(text: str) -> list[Token]:
    """Those of values, and not of functions, units, lines or arguments."""
    try:
        tokens = tokenise(text, units=True)
    except InputError:
        tokens = list(scan(text))
    following = [each.text for each in tokens[1:]]
    return [
        each
        for each, after in itertools.zip_longest(tokens, following)
        if each.kind == "name" and after not in ("(", "=")
    ]


def _with_names(text: str, renames: Mapping[str, str]) -> str:
    for each in reversed(_names_in(text)):
        if name := renames.get(each.text):
            text = text[: each.start] + written_name(name) + text[each.end :]
    return text


def _renamed(rows: Sequence[InputRow], renames: Mapping[str, str]) -> tuple[InputRow, ...]:
    """Arguments that depend on a renamed input go on doing so."""

    def followed(row: InputRow) -> InputRow:
        if not renames.keys().isdisjoint(row.names):
            typed = {key: _with_names(text, renames) for key, text in row.typed.items()}
            row = row.edited(typed=typed)
        return replace(row, name=renames[row.name]) if row.name in renames else row

    return tuple(map(followed, rows) if renames else rows)
