"""What a run has found: immutable plain data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, overload

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.plots import Plot
from mcstudio.core.records import Record

Status: TypeAlias = Literal["running", "paused", "finished", "stopped", "failed"]
ENDED = ("finished", "stopped", "failed")
#: The fields of an estimate that are in CSV files and JSON.
ESTIMATE_COLUMNS = ("name", "value", "low", "high", "stderr", "reference", "guaranteed", "trusted")
#: A table with more cells than this goes only into files that are asked for.
MOST_CELLS = 1_000_000
Cell: TypeAlias = float | int | str | None


class Estimate(Record, stored_as="estimate"):
    """A number and the simulation's own error: `low` to `high` is a 95% interval, or a guaranteed bound."""

    name: str
    value: float
    low: float | None = None
    high: float | None = None
    stderr: float | None = None
    #: The true answer where another method can compute it. It never feeds the estimate.
    reference: float | None = None
    guaranteed: bool = False
    #: False when the interval cannot be relied on yet. Such an estimate never meets a tolerance.
    trusted: bool = True
    #: False for an estimate that a tolerance rule ignores, such as one that converges far more slowly.
    binding: bool = True
    #: What a relative tolerance is a fraction of while the interval holds zero, where none could be met.
    scale: float | None = None
    #: What people call it, such as "λ₁". `name` is for files and scripts.
    label: str = ""
    #: The output that it is about, where a result has several.
    output: str = ""
    #: Of its value and its interval, as it is printed, such as "mm".
    unit: str = ""

    @property
    def half_width(self) -> float | None:
        return None if self.low is None or self.high is None else (self.high - self.low) / 2


class Answer(Record, stored_as="answer"):
    """A result in the user's own words."""

    #: One short line, which is shown large.
    text: str
    #: What its ± means, and how large the simulation's own error is.
    detail: str = ""
    #: The output that it is about, where a result has several.
    output: str = ""
    #: False when it rests on an estimate that cannot be relied on.
    trusted: bool = True


class Numbered(Record, Sequence[str], stored_as="numbered"):
    """The names x1, x2... for the prefix x, which take no room however many they are."""

    prefix: str
    size: int

    def __len__(self) -> int:
        return self.size

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[str, ...]: ...
    def __getitem__(self, index: int | slice) -> str | tuple[str, ...]:
        numbers = range(1, self.size + 1)[index]
        if isinstance(numbers, range):
            return tuple(f"{self.prefix}{number}" for number in numbers)
        return f"{self.prefix}{numbers}"

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Numbered):
            return vars(self) == vars(other)
        return isinstance(other, tuple) and len(other) == self.size and self[:] == other

    __hash__ = None  # type: ignore[assignment]


class Details(Record, stored_as="details"):
    """More values for each of a table's rows, which the window shows when the row is clicked."""

    #: One for each of the table's rows.
    titles: tuple[str, ...]
    names: tuple[str, ...]
    #: A row for each of the table's, and a column for each name.
    values: Array
    #: One for each name, or none at all.
    units: tuple[str, ...] = ()
    descriptions: tuple[str, ...] = ()
    #: The names whose values 1 and 0 stand for true and false.
    conditions: tuple[str, ...] = ()

    def of_rows(self, rows: Sequence[int]) -> "Details":
        return self.replace(titles=tuple(self.titles[row] for row in rows), values=self.values[list(rows)])


class Table(Record, stored_as="table"):
    """Named columns over rows of numbers and text; `rows` may be a two-dimensional array."""

    name: str
    columns: Sequence[str]
    rows: tuple[tuple[Cell, ...], ...] | Array
    #: Shown beside the rows in the window, and as a first column in files.
    row_labels: tuple[str, ...] = ()
    caption: str = ""
    #: Pairs of a column and the one that holds its error, which is then never lost in its last digit.
    errors: tuple[tuple[str, str], ...] = ()
    #: What people call it, and its columns. `name` and `columns` are for files and scripts.
    label: str = ""
    column_labels: tuple[str, ...] = ()
    #: The output that it is about, where a result has several.
    output: str = ""
    #: False keeps it for scripts and exported files, and out of what people read.
    shown: bool = True
    details: Details | None = None
    #: What people read in its place, as with a fitting unit on each figure. Files keep the numbers.
    readable: "Table | None" = None

    @property
    def headings(self) -> Sequence[str]:
        return self.column_labels or self.columns

    @property
    def title(self) -> str:
        return self.label or self.name[:1].upper() + self.name[1:].replace("_", " ")

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    @property
    def is_large(self) -> bool:
        return math.prod(self.shape) > MOST_CELLS

    @property
    def is_numeric(self) -> bool:
        if isinstance(self.rows, np.ndarray) and self.rows.dtype.kind != "O":
            return self.rows.dtype.kind in "fiub"
        return not any(isinstance(cell, str) for row in self.rows for cell in row)


class Findings(Record, stored_as="findings"):
    """An estimator's reading of its tally."""

    estimates: tuple[Estimate, ...]
    tables: tuple[Table, ...] = ()
    #: Reasons to doubt the result.
    warnings: tuple[str, ...] = ()
    #: Facts that belong with the result, such as the method that was chosen.
    notes: tuple[str, ...] = ()


class History(Record, stored_as="history"):
    """The estimates at a bounded number of sample counts: one row for each count, one column a name."""

    names: tuple[str, ...] = ()
    samples: Array = field(default_factory=lambda: np.empty(0))
    value: Array = field(default_factory=lambda: np.empty((0, 0)))
    low: Array = field(default_factory=lambda: np.empty((0, 0)))
    high: Array = field(default_factory=lambda: np.empty((0, 0)))

    def of(self, name: str) -> tuple[Array, Array, Array]:
        """One estimate's values, lows and highs, with NaN where it had none."""
        if name not in self.names:
            missing = np.full(len(self.samples), np.nan)
            return missing, missing, missing
        column = self.names.index(name)
        return self.value[:, column], self.low[:, column], self.high[:, column]


@dataclass(frozen=True, eq=False)
class Report:
    """A run at one moment."""

    status: Status
    seed: int
    samples: int
    seconds: float
    estimates: Mapping[str, Estimate] = field(default_factory=dict)
    tables: Mapping[str, Table] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    plots: Sequence[Plot] = field(default=(), repr=False)
    history: History = field(default_factory=History, repr=False)
    #: How near the end is, from 0 to 1, where that can be told.
    progress: float | None = None
    #: Why the run failed.
    error: str = ""
    #: What the estimator says in words. `core.answers.answers_of` also speaks for one that says nothing.
    answers: Sequence[Answer] = ()

    @property
    def shown_tables(self) -> list[Table]:
        return [table.readable or table for table in self.tables.values() if table.shown]

    @property
    def estimate_columns(self) -> tuple[str, ...]:
        """Files of a run without units have no column for them."""
        return ESTIMATE_COLUMNS + ("unit",) * any(each.unit for each in self.estimates.values())

    def to_json(self) -> dict[str, Any]:
        """Data for strict JSON: None stands for a number that is missing or not finite."""
        columns = self.estimate_columns
        return {
            "status": self.status,
            "seed": self.seed,
            "samples": self.samples,
            "seconds": self.seconds,
            "estimates": [
                {key: strict(getattr(estimate, key)) for key in columns}
                for estimate in self.estimates.values()
            ],
            "tables": {name: table_json(table) for name, table in self.tables.items()},
            "warnings": list(self.warnings),
            "notes": list(self.notes),
            "error": self.error or None,
            "answers": [
                {
                    "text": each.text,
                    "detail": each.detail,
                    "output": each.output or None,
                    "trusted": bool(each.trusted),
                }
                for each in self.answers
            ],
        }


def table_json(table: Table) -> dict[str, Any]:
    if table.is_large:  # Its first rows could be taken for the whole.
        return {"columns": None, "rows": None, "row_labels": None, "shape": list(table.shape)}
    return {
        "columns": list(table.columns),
        "rows": [[strict(cell) for cell in row] for row in table.rows],
        "row_labels": list(table.row_labels) or None,
    }


def strict(value: Any) -> Any:
    plain = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(plain, float) and not math.isfinite(plain) else plain
