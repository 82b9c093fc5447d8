"""The rows of the grid of inputs, with the formulas that name them. Each edit gives a new sheet."""

import functools
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from mcstudio.core.errors import InputError
from mcstudio.formula.language.tokens import Token, written_name
from mcstudio.gui.forms.base import Given
from mcstudio.gui.forms.input_columns import ARGUMENTS, DF, FIELDS, KIND, NAME
from mcstudio.gui.forms.input_row import InputRow
from mcstudio.gui.forms.input_runs import ALL, run_of, runs_in, tokens_in, with_runs, without_runs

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

    @property
    def names(self) -> list[str]:
        return [row.name for row in self.rows]

    def runs(self) -> list[Sequence[str]]:
        return runs_in("\n".join(self.formulas), self.names)

    def used(self) -> frozenset[str]:
        text = "\n".join(self.formulas)
        if _ALL.search(text):
            return frozenset(self.names)
        return frozenset(self.names) & {*self.wanted(), *named_in(text), *itertools.chain(*self.runs())}

    def beside_the_sums(self) -> set[str]:
        """The inputs that formulas use apart from their sums, such as a budget."""
        runs = self.runs()
        return set(self.wanted()).difference(*runs) if runs else set()

    def with_formula(self, formula: str, names: Sequence[str], instead_of: str = "") -> "InputSheet":
        """Its `sum(inputs)` becomes a run of those `names` that have no other part in it.

        No other row can then join the sum unnoticed. It takes the place of some lines, or goes last.
        """
        own = named_in(formula)
        # An argument of another input may or may not be an item, which `sum(inputs)` will ask.
        is_clear = own.issuperset(name for row in self.rows for name in row.names if name in names)
        sheet, (*others, last) = self, self.formulas
        if is_clear and ALL in formula and (items := [name for name in names if name not in own]):
            sheet, formula = self._together(items), formula.replace(ALL, run_of(items))
        lines, old = last.rstrip().splitlines(), self.lines_of(instead_of)
        lines[slice(*old or (len(lines), None))] = [formula]
        return sheet._replace(formulas=(*others, "\n".join(lines)))

    def lines_of(self, formula: str) -> tuple[int, int] | None:
        """Where a table's formula starts and ends, if nobody has changed it."""
        lines, own = without_runs(self.formulas[-1], self.names).splitlines(), formula.splitlines()
        places = ((at, at + len(own)) for at in range(len(lines)) if own and lines[at : at + len(own)] == own)
        return next(places, None)

    def with_summed(self, names: Collection[str]) -> "InputSheet":
        """These rows join the run that is summed, if there is just one."""
        if len(runs := self.runs()) != 1:
            return self
        items = [*runs[0], *(name for name in names if name not in runs[0])]
        return self._with_runs(lambda _: items)._together(items)

    def replaced_by(self, rows: Sequence[InputRow], apart: Collection[str]) -> "InputSheet":
        """A revised table, in its order. The total takes all but the rows `apart` or left out before."""
        runs, names, kept = self.runs(), [row.name for row in rows], self.beside_the_sums()
        summed = set(itertools.chain(*runs))
        items = [name for name in names if name not in apart and (name in summed or name not in self.names)]
        gone, wanted = set(self.names) - set(names) - kept, self.wanted()
        rest = (row for row in self.rows if row.name not in names)
        others = [
            InputRow(row.name, is_blank=True) if row.name in gone else row
            for row in rest
            if row.name in wanted
        ]
        # A subtotal keeps its ends, as nothing says which of the new rows belong to it.
        sheet = self._with_runs(lambda run: items if len(run) == len(summed) else run)._replace(
            rows=(*rows, *others), renames=tuple((name, "") for name in gone if name not in wanted)
        )
        return sheet._together(items) if runs else sheet

    def _with_runs(self, change: Callable[[Sequence[str]], Sequence[str]]) -> "InputSheet":
        return self._replace(formulas=tuple(with_runs(text, self.names, change) for text in self.formulas))

    def _together(self, names: Sequence[str]) -> "InputSheet":
        """With these rows in one run, which starts where the first of them is."""
        if not names:
            return self
        start, ranks = self.names.index(names[0]), {name: at for at, name in enumerate(names)}
        places = {
            name: (start, ranks[name]) if name in ranks else (at, 0) for at, name in enumerate(self.names)
        }
        return self._replace(rows=tuple(sorted(self.rows, key=lambda row: places[row.name])))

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
        return self._with_runs(lambda run: [name for name in run if name not in gone])._replace(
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
        if name in self.names and (other := self.names.index(name)) != at:
            if at >= len(self.rows) or not self.rows[other].is_blank:
                raise InputError(f"There is already an input called {name}.")
            old = self.rows[at].name
            if old in self.wanted():  # The formulas need both, so only what was entered moves.
                moved = self.with_row(other, replace(self.rows[at], name=name))
                return moved.with_row(at, InputRow(old, is_blank=True))._replace(renames=((old, name),))
            rest = self._replace(rows=(*self.rows[:other], *self.rows[other + 1 :]))
            return rest._with_name(at - (other < at), name)
        if at >= len(self.rows):
            return self.with_row(at, InputRow(name))
        renames = {self.rows[at].name: name}
        return self._replace(
            rows=_renamed(self.rows, renames),
            formulas=tuple(_with_names(text, renames) for text in self.formulas),
            needed=[renames.get(each, each) for each in self.needed],
            renames=(*self.renames, *renames.items()),
        )


def named_in(text: str) -> set[str]:
    return {each.text for each in _names_in(text)}


@functools.lru_cache(maxsize=8)
def _names_in(text: str) -> list[Token]:
    """Those of values, and not of functions, units, lines or arguments."""
    tokens = tokens_in(text)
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
