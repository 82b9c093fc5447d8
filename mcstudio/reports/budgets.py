"""A model's budget and the tables beside it, as a metrologist would print them."""

import math
import re

from mcstudio.core import formatting
from mcstudio.core.report import Cell, Table
from mcstudio.reports.wording import family_in_words

BUDGET, UNCERTAINTY = "budget", "standard uncertainty"
#: Two more than are stated in the end, so that a reader can check the sums (JCGM 100, 7.2.6).
DIGITS = 4
#: By table, the columns that the table of inputs or a caption makes needless.
_LEFT_OUT = {BUDGET: ("description",), "tornado": ("low share (%)", "high share (%)")}


def for_print(table: Table) -> Table:
    """Any other table keeps its digits."""
    measured = {column for column, error in table.errors if error == UNCERTAINTY}
    is_rounded = bool(measured) or table.name in (BUDGET, "validation")
    if not is_rounded and table.name not in _LEFT_OUT:
        return table
    kept = [at for at, column in enumerate(table.columns) if column not in _LEFT_OUT.get(table.name, ())]
    rows = []
    for row in table.rows:
        cells = dict(zip(table.columns, row, strict=True))
        if is_rounded:
            cells = {column: _cell(cells, column, column in measured) for column in cells}
        rows.append(tuple(cells[table.columns[at]] for at in kept))
    return table.replace(
        columns=tuple(table.columns[at] for at in kept),
        column_labels=tuple(table.headings[at] for at in kept),
        rows=tuple(rows),
    )


def _cell(cells: dict[str, Cell], column: str, is_measured: bool) -> Cell:
    cell, uncertainty = cells[column], cells.get(UNCERTAINTY)
    if isinstance(cell, str) and column == "distribution":
        return re.sub(r"^(\w+)\(.*\)", lambda call: family_in_words(call[1]), cell, flags=re.DOTALL)
    if not isinstance(cell, float) or not math.isfinite(cell):
        return cell
    if not is_measured:
        return float(round(cell) if abs(cell) >= 10**DIGITS else f"{cell:.{DIGITS}g}")
    if isinstance(uncertainty, float) and 0 < uncertainty < math.inf:
        step = min(uncertainty / 10 ** (DIGITS - formatting.ERROR_DIGITS), 10)  # No whole digit is lost.
        return float(formatting.to_error(cell, step))
    return cell
