"""The rows of the grid of inputs, with the formulas that name them. Each edit gives a new sheet."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mcstudio.core.errors import InputError
from mcstudio.gui.forms.base import Given
from mcstudio.gui.forms.input_columns import ARGUMENTS, DF, FIELDS, KIND, NAME
from mcstudio.gui.forms.input_row import InputRow

TOTAL = "total = sum(inputs)"
#: A name, but not a function's, an argument's, or a unit after its number.
_NAME = re.compile(r"#.*|(?<![\w.])[\d.]+(?:[eE][-+]?\d+)? *(?!(?:and|or)\b)\w*|([^\W\d]\w*)\b(?!\s*\()")
_ALL = re.compile(r"\(\s*inputs\s*\)")


class InputSheet(NamedTuple):
    rows: tuple[InputRow, ...] = ()
    #: A value that has no rows, such as the path of a file that could not be read.
    unread: Given | None = None
    #: The text of each field that may name them.
    formulas: tuple[str, ...] = ()
    #: The inputs that the formulas named when they last could be read.
    needed: Sequence[str] = ()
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

    def used(self) -> frozenset[str]:
        names = frozenset(row.name for row in self.rows)
        if any(map(_ALL.search, self.formulas)):
            return names
        texts = [*self.formulas, *(text for row in self.rows if row.kind.is_call for text in row.cells)]
        return names & {*self.needed, *_NAME.findall("\n".join(texts))}

    def following(self, needed: Sequence[str], renames: Mapping[str, str]) -> "InputSheet":
        """The formulas have changed. A row that is renamed takes the place of any blank one of that name."""
        wanted = set(needed) - set(renames.values())
        rows = [row for row in self.rows if not row.is_blank or row.name in wanted]
        return self._replace(rows=_renamed(rows, renames), needed=needed).with_needed_rows()

    def with_needed_rows(self) -> "InputSheet":
        names = {row.name for row in self.rows}
        added = (InputRow(name, is_blank=True) for name in self.needed if name not in names)
        return self._replace(rows=(*self.rows, *added))

    def with_row(self, at: int, row: InputRow) -> "InputSheet":
        return self._replace(rows=(*self.rows[:at], row, *self.rows[at + 1 :]))

    def with_rows(self, rows: Iterable[InputRow]) -> "InputSheet":
        """Each takes the place of the row with its name, or else goes at the end."""
        return self._replace(rows=tuple({row.name: row for row in (*self.rows, *rows)}.values()))

    def without(self, names: Collection[str]) -> "InputSheet":
        """A row that the formulas need is only emptied."""
        gone = set(names) - set(self.needed)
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


def _with_names(text: str, renames: Mapping[str, str]) -> str:
    return _NAME.sub(lambda found: renames.get(found[1], found[0]), text)


def _renamed(rows: Sequence[InputRow], renames: Mapping[str, str]) -> tuple[InputRow, ...]:
    """Arguments that depend on a renamed input go on doing so."""

    def followed(row: InputRow) -> InputRow:
        if row.kind.is_call and any(old in text for old in renames for text in row.cells):
            typed = {key: _with_names(text, renames) for key, text in row.typed.items()}
            row = row if typed == row.typed else row.edited(typed=typed)
        return replace(row, name=renames[row.name]) if row.name in renames else row

    return tuple(map(followed, rows) if renames else rows)
