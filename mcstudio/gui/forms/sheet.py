"""The cells of a matrix while it is being edited, valid or not. Each edit gives a new sheet."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.cells import number_in
from mcstudio.core.tables import AnyMatrix, Matrix, is_large
from mcstudio.study.settings import text_of


@dataclass(frozen=True, eq=False)
class Sheet:
    values: Array
    #: What was typed in the cells that hold no number.
    strays: Mapping[tuple[int, int], str] = field(default_factory=dict)
    row_labels: tuple[str, ...] = ()
    column_labels: tuple[str, ...] = ()
    #: Where it was read from, and how.
    origin: str = ""
    #: What was read, until a cell is edited.
    read: AnyMatrix | None = None
    #: The description that it comes from, until a cell is edited.
    preset: Mapping[str, Any] | None = None
    #: Whether that matrix has yet to be made. The cells are then still those of the sheet before.
    awaited: bool = False

    @classmethod
    def empty(cls) -> "Sheet":
        return cls(np.zeros((0, 1)))

    @property
    def large(self) -> AnyMatrix | None:
        """A matrix that is too large to edit. The sheet then has no cells."""
        return self.read if is_large(self.read) else None

    @property
    def size(self) -> int:
        return (self.large or Matrix(self.values)).size

    @property
    def bytes(self) -> int:
        return (self.large or Matrix(self.values)).bytes

    def awaiting(self, preset: Mapping[str, Any]) -> "Sheet":
        return replace(self, preset=preset, awaited=True)

    @classmethod
    def of(cls, value: Any, origin: str = "") -> "Sheet | None":
        """None for a value that cannot be laid out, such as the path of a file that could not be read."""
        if isinstance(value, AnyMatrix):
            size = "Read {:,} × {:,} from {}.".format(*value.shape, origin) if origin else ""
            sheet = cls.empty()
            if isinstance(value, Matrix) and not is_large(value):
                sheet = cls(value.values, {}, value.row_labels, value.column_labels)
            return replace(
                sheet, origin=" ".join([size, *value.notes]).strip(), read=value, preset=value.preset
            )
        options = value if isinstance(value, Mapping) else {"values": value}
        if "preset" in options:
            return cls.empty().awaiting(options)
        lines = options.get("values")
        if not isinstance(lines, list) or not lines:
            return None
        lines = [line if isinstance(line, list) else [line] for line in lines]
        values = np.full((len(lines), max(1, *map(len, lines))), np.nan)
        for row, line in zip(values, lines, strict=True):
            row[: len(line)] = [number_in(cell) for cell in line]
        strays = {
            (row, column): text_of(lines[row][column]) if column < len(lines[row]) else ""
            for row, column in np.argwhere(~np.isfinite(values)).tolist()
        }
        labels = (options.get(key, options.get("labels", ())) for key in ("row_labels", "column_labels"))
        row_labels, column_labels = (
            tuple(map(str, given)) if isinstance(given, list) and len(given) == count else ()
            for given, count in zip(labels, values.shape, strict=True)
        )
        return cls(values, strays, row_labels, column_labels)

    def plain(self) -> Any:
        if self.awaited:
            return self.preset
        if self.large or self.preset:
            return self.read
        if not len(self.values):
            return None
        if not self.strays:
            said = (self.read.notes, self.read.warnings) if self.read else ((), ())
            return Matrix(self.values, self.row_labels, self.column_labels, *said)
        cells = self.values.tolist()
        for (row, column), text in self.strays.items():
            cells[row][column] = text
        return {
            "values": cells,
            "row_labels": list(self.row_labels),
            "column_labels": list(self.column_labels),
        }

    def text(self, row: int, column: int) -> str:
        return self.strays.get((row, column), text_of(self.values[row, column]))

    def with_text(self, row: int, column: int, text: str, mirrored: bool) -> "Sheet":
        number = number_in(text)
        edited = self.with_block(row, column, np.array([[number]]), mirrored)
        if np.isfinite(number):
            return edited
        cells = [(row, column), (column, row)] if mirrored else [(row, column)]
        return replace(edited, strays={**edited.strays, **dict.fromkeys(cells, text)})

    def with_block(self, top: int, left: int, block: Array, mirrored: bool) -> "Sheet":
        """Overwrite some cells. Where the block overlaps its own mirror image, the block wins."""
        values = self.values.copy()
        rows, columns = slice(top, top + block.shape[0]), slice(left, left + block.shape[1])
        if mirrored:
            values[columns, rows] = block.T
        values[rows, columns] = block
        strays = {cell: text for cell, text in self.strays.items() if not np.isfinite(values[cell])}
        return replace(self, values=values, strays=strays, origin="", read=None, preset=None)

    def resized(self, rows: int, columns: int) -> "Sheet":
        values = np.zeros((rows, columns))
        kept = self.values[:rows, :columns]
        values[: kept.shape[0], : kept.shape[1]] = kept
        strays = {
            (row, column): text
            for (row, column), text in self.strays.items()
            if row < rows and column < columns
        }
        return Sheet(values, strays, _fitted(self.row_labels, rows), _fitted(self.column_labels, columns))

    def relabelled(self, index: int, label: str) -> "Sheet":
        """Name a row, and in a square matrix its column."""
        rows, columns = self.values.shape
        labels = list(self.row_labels or map(str, range(1, rows + 1)))
        labels[index] = label or str(index + 1)
        return replace(
            self,
            row_labels=tuple(labels),
            column_labels=tuple(labels) if rows == columns else (),
            preset=None,
        )


def _fitted(labels: tuple[str, ...], count: int) -> tuple[str, ...]:
    return (*labels, *map(str, range(len(labels) + 1, count + 1)))[:count] if labels else ()
