"""A table of single trials, cut down to what is worth printing."""

import math

from mcstudio.core import formatting
from mcstudio.core.report import Cell, Table

#: Beyond so many columns, a few cases fit better on their side.
MOST_COLUMNS = 7


def first_of_each(table: Table) -> Table:
    """One row of each kind that its words tell apart, to the digits that each column's spread calls for."""
    firsts: dict[tuple[str, ...], tuple[Cell, ...]] = {}
    for row in table.rows:
        firsts.setdefault(tuple(cell for cell in row if isinstance(cell, str)), tuple(row))
    spreads = [_spread(column) for column in zip(*table.rows, strict=True)]
    rows = tuple(tuple(map(_rounded, row, spreads)) for row in firsts.values())
    more = " Only the first of each kind is shown here." * (len(rows) < len(table.rows))
    return table.replace(rows=rows, details=None, caption=table.caption + more)


def on_its_side(table: Table) -> Table:
    height, width = table.shape
    if table.row_labels or not 0 < height <= MOST_COLUMNS < width:
        return table
    first, *others = zip(*table.rows, strict=True)
    return table.replace(
        columns=tuple(map(formatting.number, first)),
        column_labels=(),
        rows=tuple(others),
        row_labels=tuple(table.headings[1:]),
    )


def _spread(column: tuple[Cell, ...]) -> float:
    numbers = [cell for cell in column if isinstance(cell, float) and math.isfinite(cell)]
    return max(numbers, default=0) - min(numbers, default=0)


def _rounded(cell: Cell, spread: float) -> Cell:
    """To a thousandth of the spread, but with three digits of its own and every whole one."""
    if not isinstance(cell, float) or not 0 < abs(cell) < math.inf or not 0 < spread < math.inf:
        return cell
    return float(formatting.to_error(cell, min(spread / 100, abs(cell) / 10, 10)))
