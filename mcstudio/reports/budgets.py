"""Tables of values and their standard uncertainties, as a metrologist would print them."""

import math
import re

from mcstudio.core import formatting
from mcstudio.core.report import Cell, Table
from mcstudio.reports.wording import family_in_words

BUDGET, UNCERTAINTY = "budget", "standard uncertainty"
#: Two more than are stated in the end, so that a reader can check the sums (JCGM 100, 7.2.6).
DIGITS = 4


def for_print(table: Table) -> Table:
    """Any other table stays as it is. What the table of inputs says is not said again."""
    measured = {column for column, error in table.errors if error == UNCERTAINTY}
    if not measured and table.name != "validation":
        return table
    kept = [at for at, column in enumerate(table.columns) if column != "description"]
    rows = []
    for row in table.rows:
        cells = dict(zip(table.columns, row, strict=True))
        rows.append(tuple(_cell(cells, table.columns[at], table.columns[at] in measured) for at in kept))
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
