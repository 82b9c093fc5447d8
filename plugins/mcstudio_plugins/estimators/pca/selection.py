"""The rows and columns of a table that can be analysed, and a record of what was left out."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, DataTable, InputError, Stream

MOST_COLUMNS = 1000
MOST_LISTED = 10
#: A variance is a square, and must stay well inside the range of a float.
WIDEST, NARROWEST = 1e150, 1e-150


class Selection:
    def __init__(self, data: DataTable, wanted: Sequence[str], standardise: bool) -> None:
        self.notes = list(data.notes)
        self._data = data
        field = "columns" if wanted else "data"
        try:
            columns = {name: data.column(name) for name in wanted or data.numeric_names}
        except InputError as error:
            raise error.within("data" if error.cell else field) from None
        if len(columns) < len(wanted):
            twice = next(name for name in wanted if wanted.count(name) > 1)
            raise InputError(f"The column '{twice}' is listed twice.", field)
        if not wanted:
            self._left_out("Columns of text", [name for name in data.names if name not in columns])
            empty = [name for name, column in columns.items() if np.isnan(column).all()]
            self._left_out("Empty columns", empty)
            columns = {name: column for name, column in columns.items() if name not in empty}
        if not 2 <= len(columns) <= MOST_COLUMNS:
            raise InputError(
                f"From 2 to {MOST_COLUMNS:,} columns of numbers are needed, not {len(columns):,}.", field
            )
        self.names = tuple(columns)
        self._columns = self._complete_rows(columns)
        self.row_count = len(self._rows)
        lows = np.array([column.min() for column in self._columns])
        highs = np.array([column.max() for column in self._columns])
        half_ranges = highs / 2 - lows / 2
        self.standardise = standardise
        self._check_spread(half_ranges)
        # Sums are taken in these units, so that they neither overflow nor vanish.
        self._units = np.where(half_ranges > 0, half_ranges, 1.0)
        self._middles = lows + half_ranges

    def row_name(self, row: int) -> str:
        """For a position among the rows that are used."""
        return self._name(int(self._rows[row]))

    def centred(self, stream: Stream) -> tuple[Array, Array, Array]:
        """A row for each column, less its centre and over its scale; those centres; and those scales."""
        table = np.empty((len(self.names), self.row_count))
        centres, scales = self._middles.copy(), np.ones(len(self.names))
        for index, (column, unit, out) in enumerate(zip(self._columns, self._units, table, strict=True)):
            stream.raise_if_cancelled()
            # Twice, since an outlier puts the middle far from most values, and they then lose digits.
            for _ in range(2):
                np.subtract(column, centres[index], out=out)
                out /= unit
                centres[index] += (mean := out.mean()) * unit
            out -= mean
            if self.standardise:
                scales[index] = unit * np.sqrt(out @ out / (self.row_count - 1))
            out *= unit / scales[index]
        return table, centres, scales

    def _complete_rows(self, columns: dict[str, Array]) -> list[Array]:
        gaps = np.zeros(self._data.row_count, dtype=bool)
        for column in columns.values():
            gaps |= np.isnan(column)
        self._rows = np.flatnonzero(~gaps)
        if len(self._rows) < 2:
            worst = max(columns, key=lambda name: int(np.isnan(columns[name]).sum()))
            hint = f" The column '{worst}' has the most gaps." if gaps.any() else ""
            raise InputError(f"At least 2 rows without gaps are needed, not {len(self._rows)}.{hint}", "data")
        dropped = np.flatnonzero(gaps)
        self._left_out("Rows with gaps", [self._name(row) for row in dropped[:MOST_LISTED]], len(dropped))
        return [column[self._rows] if len(dropped) else column for column in columns.values()]

    def _check_spread(self, half_ranges: Array) -> None:
        widest = float(half_ranges.max())
        if widest == 0:
            raise InputError("Every row is the same, so there are no components.", "data")
        if self.standardise and not half_ranges.all():
            name = self.names[int(half_ranges.argmin())]
            raise InputError(f"The column '{name}' is constant, so it cannot be standardised.", "columns")
        if not self.standardise and not NARROWEST <= widest <= WIDEST:
            name = self.names[int(half_ranges.argmax())]
            message = f"The variance of '{name}' is outside the range of a float. Rescale or standardise it."
            raise InputError(message, "data")

    def _name(self, row: int) -> str:
        return self._data.row_labels[row] if self._data.row_labels else str(row + 1)

    def _left_out(self, what: str, names: Sequence[str], count: int = 0) -> None:
        if names:
            more = max(count, len(names)) - MOST_LISTED
            rest = f" and {more:,} more" if more > 0 else ""
            self.notes.append(f"{what} were left out: {', '.join(names[:MOST_LISTED])}{rest}.")
