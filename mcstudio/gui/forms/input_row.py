"""One input as it is typed in the grid, valid or not. Each edit gives a new row."""

import functools
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.errors import InputError
from mcstudio.core.tables import DataTable
from mcstudio.formula import FAMILIES, DependentDistribution, is_unit, parse_input
from mcstudio.formula.distributions.families import NESTED
from mcstudio.formula.language.operations import FUNCTIONS
from mcstudio.gui.forms.base import Given
from mcstudio.gui.forms.figures import ungrouped
from mcstudio.gui.forms.input_kinds import CONSTANT, DATA, NORMAL, READINGS, TEXT, Kind, kind_named, kind_with
from mcstudio.study.settings import parse_value, text_of

DETAILS = ("description", "unit", "df")
#: A distribution with more is kept as text.
MOST_ARGUMENTS = 4
#: A longer sample is not written out in its cell.
MOST_LISTED = 100
#: Arguments that stand for each other when another kind is chosen.
_MIDDLES = ("mean", "center", "value", "mode")
_CALL = re.compile(r"\s*(\w+)\((.*)\)\s*", re.DOTALL)
_NAMED = re.compile(r"\s*([^\W\d][\w.]*)\s*=(?!=)(.*)", re.DOTALL)
_QUANTITY = re.compile(r"(?<![\w.])[\d.]+(?:[eE][-+]?\d+)?(?: ?(?:1/)?°?[^\W\d]\w*)?")
_BARE_NAME = re.compile(r"\b[^\W\d]\w*\b(?!\s*[(=])")
_NO_TABLE = Given(None)


@dataclass(frozen=True)
class InputRow:
    name: str
    description: str = ""
    unit: str = ""
    df: str = ""
    kind: Kind = NORMAL
    #: The text of each argument, also of those of the kinds that it had before.
    typed: Mapping[str, str] = field(default_factory=dict)
    #: A sample that is not typed in its cell.
    table: Given = _NO_TABLE
    column: str | None = None
    paired: bool = False
    #: What the study says of its distribution that has no column.
    others: Mapping[str, Any] = field(default_factory=dict)
    #: Until it is edited, its value is passed on as it came.
    given: Given | None = None
    #: Whether a formula made it and nothing has been entered, so that it goes again with its name.
    is_blank: bool = False

    @classmethod
    def of(cls, name: str, value: Any) -> "InputRow":
        is_list = isinstance(value, list | tuple | DataTable)
        stated = value if isinstance(value, Mapping) else {"data" if is_list else "distribution": value}
        row = cls(name, *(text_of(stated.get(key)) for key in DETAILS))  # type: ignore[arg-type]
        if kind := next((each for each in (READINGS, DATA) if each.family in stated), None):
            row = row.with_sample(Given(stated[kind.family]), stated.get("column"))
            row = replace(row, kind=kind, paired=stated.get("paired") is True)
        else:
            row = row.with_text(text_of(stated.get("distribution")))
            row = replace(
                row, others={key: stated[key] for key in stated.keys() - {"distribution", *DETAILS}}
            )
        return replace(row, given=Given(value))

    @property
    def bytes(self) -> int:
        return self.table.bytes

    def edited(self, **changes: Any) -> "InputRow":
        return replace(self, given=None, is_blank=False, **changes)

    def with_kind(self, kind: Kind) -> "InputRow":
        typed = dict(self.typed)
        if middle := next(
            (typed[key] for key in self.kind.arguments if key in _MIDDLES and key in typed), ""
        ):
            typed |= {key: middle for key in kind.arguments if key in _MIDDLES}
        if self.kind.is_call and kind.family != self.kind.family:
            typed["text"] = self.text
            if nested := [key for key in kind.arguments if key in NESTED]:
                typed |= dict.fromkeys(kind.arguments, "") | {nested[0]: self.text * all(self.cells)}
        return self.edited(kind=kind, typed=typed, df="" if kind.is_sample else self.df)

    def with_text(self, text: str) -> "InputRow":
        kind, arguments = taken_apart(text)
        return self.edited(kind=kind, typed=arguments)

    def with_choice(self, text: str) -> "InputRow":
        """`text` names a kind, or is a whole distribution, or lists readings."""
        if not text.strip():
            return self.edited(kind=NORMAL, typed={}, table=_NO_TABLE, column=None)
        if kind := kind_named(text):
            return self.with_kind(kind)
        if found := re.fullmatch(r"(paired )?(readings|data):(.*)", text.strip(), re.DOTALL):
            row = self.with_kind(READINGS if found[2] == "readings" else DATA)
            return row.with_argument("sample", found[3].strip()).edited(paired=bool(found[1]))
        if re.search(r",0\d\d", text):  # No reading is written so.
            return self.with_text(ungrouped(text))
        items = listed(text)
        if len(items) > 1 and all(isinstance(item, int | float) for item in items):
            return self.with_kind(self.kind if self.kind.is_sample else READINGS).with_argument(
                "sample", text
            )
        return self.with_text(text)

    def with_argument(self, argument: str, text: str) -> "InputRow":
        called = _CALL.fullmatch(text)
        # gamma(3) is a function's value, but gamma(shape=3, scale=1) is a whole distribution.
        is_whole = called and called[1] in FAMILIES and (called[1] not in FUNCTIONS or "=" in text)
        if is_whole and self.kind.is_call and argument not in NESTED:
            return self.with_text(text)
        row = self.edited(typed={**self.typed, argument: ungrouped(text) if self.kind.is_call else text})
        return replace(row, table=_NO_TABLE, column=None) if self.kind.is_sample else row

    def with_sample(self, table: Given, column: str | None) -> "InputRow":
        if isinstance(table.value, list | tuple):
            return self.edited(typed={**self.typed, "sample": text_of(table.value)[1:-1]}, table=_NO_TABLE)
        return self.edited(typed={**self.typed, "sample": ""}, table=table, column=column)

    def with_unit_of(self, heading: str) -> "InputRow":
        return self.edited(unit=name_and_unit(heading, [self.name])[1] or self.unit)

    @functools.cached_property
    def sample(self) -> Array | None:
        """The readings or the data, if they are numbers."""
        try:
            table = self.table.value
            given = (
                table.column(self.column) if isinstance(table, DataTable) else listed(self.typed["sample"])
            )
            values = np.asarray(given, dtype=float)
        except (InputError, KeyError, TypeError, ValueError):
            return None
        return values[~np.isnan(values)] if len(values) else None

    @functools.cached_property
    def as_table(self) -> Given:
        """Its sample as a table, also if it was typed."""
        if self.table.value is None and self.sample is not None:
            return Given(DataTable((self.name,), (self.sample,)))
        return self.table

    @functools.cached_property
    def cells(self) -> tuple[str, ...]:
        """The text of each of its arguments."""
        if self.kind.is_sample and self.table.value is not None and self.sample is not None:
            return (text_of(self.sample.tolist())[1:-1] if len(self.sample) <= MOST_LISTED else "",)
        return tuple(self.typed.get(key, "") for key in self.kind.arguments)

    @functools.cached_property
    def text(self) -> str:
        """Its distribution as a study has it, or its readings."""
        if not self.kind.is_call:
            return self.cells[0]
        pairs = zip(self.kind.arguments, map(str.strip, self.cells), strict=True)
        return f"{self.kind.family}({', '.join(f'{key}={text}' for key, text in pairs if text)})"

    @functools.cached_property
    def names(self) -> Sequence[str]:
        """Those of the inputs and lines that its arguments depend on."""
        # Parsing is slow, and most rows hold only numbers and their units.
        if self.kind.is_sample or not _BARE_NAME.search(_QUANTITY.sub("", self.text)):
            return ()
        try:
            found = parse_input(self.text, self.unit or None)
        except InputError:
            return ()
        return found.variables if isinstance(found, DependentDistribution) else ()

    @property
    def written(self) -> str:
        """All of its distribution, in one cell that `with_choice` can read."""
        if not self.kind.is_sample:
            return self.text
        values = self.text if self.sample is None else text_of(self.sample.tolist())[1:-1]
        return f"{'paired ' * self.paired}{self.kind.family}: {values}"

    @functools.cached_property
    def value(self) -> Any:
        if self.given is not None:
            return self.given.value
        stated: dict[str, Any] = {"distribution": self.text, **self.others}
        if self.kind.is_sample:
            sample = listed(self.text) if self.table.value is None else self.table.value
            stated = {self.kind.family: sample, "column": self.column, "paired": self.paired or None}
        elif self.df.strip():
            stated["df"] = parse_value(self.df.strip())
        stated |= {"unit": self.unit.strip() or None, "description": self.description.strip() or None}
        stated = {key: item for key, item in stated.items() if item is not None}
        return self.text if stated.keys() == {"distribution"} else stated


def name_and_unit(heading: str, known: Collection[str]) -> tuple[str, str]:
    """Of I (mA), I [mA], I / mA or I in mA. I/mA could be a ratio, unless I is a `known` name."""
    found = re.fullmatch(r"(.+?)\s*(?:\((.+)\)|\[(.+)\]| (?:/|in) (.+)|(/)(.+))", heading.strip())
    if found and (not found[5] or found[1] in known) and is_unit(unit := found[found.lastindex or 0].strip()):
        return found[1], unit
    return heading, ""


def listed(text: str) -> list[Any]:
    """Numbers with commas, semicolons or spaces between. In "1,5 2,5" the commas do not separate."""
    text = text.strip().strip("[]").replace("−", "-")
    if re.search(r",\s", text) and re.search(r",\S", text):
        return [text]  # Some of its commas may be decimal ones, so validation must refuse it.
    words = re.split(r"[,;]?\s+|;" if re.search(r"[\s;]", text) else ",", text.rstrip(",; "))
    return [_number(word) for word in words if word]


def _number(word: str) -> Any:
    return float(word) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", word) else word


def taken_apart(text: str) -> tuple[Kind, dict[str, str]]:
    """A distribution's kind and the text of each argument, whether or not their values are valid."""
    called = _CALL.fullmatch(text)
    if not called or called[1] not in FAMILIES:
        is_number = re.match(r"\s*[-+−]?\.?\d", text) and not re.search(r"[(,±]|\+/?[-−]", text)
        return (CONSTANT, {"value": text.strip()}) if is_number else (TEXT, {"text": text})
    family, items, arguments = FAMILIES[called[1]], _items(called[2]), dict[str, str]()
    unnamed = [name for name, _ in family.forms[0] if not family.needs_names or name == "distribution"]
    for item in items or ():
        if named := _NAMED.fullmatch(item):
            arguments[named[1]], unnamed = named[2].strip(), []
        elif unnamed:
            arguments[unnamed.pop(0)] = item.strip()
    if items is None or len(arguments) != len(items) or len(items) > MOST_ARGUMENTS:
        return TEXT, {"text": text}
    return kind_with(family.name, arguments), arguments


def _items(text: str) -> list[str] | None:
    """The parts between the commas that no bracket holds. None if the brackets do not match."""
    depth, cuts = 0, [-1]
    for found in re.finditer(r"[][(),]", text):
        depth += (found[0] in "([") - (found[0] in ")]")
        if depth < 0:
            return None
        if found[0] == "," and not depth:
            cuts.append(found.start())
    parts = [text[start + 1 : end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
    return None if depth else parts if text.strip() else []
