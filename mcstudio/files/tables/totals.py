"""A spreadsheet's last row is often a total, which would pass for one more observation."""

from typing import NamedTuple

import numpy as np

from mcstudio.core.cells import quoted
from mcstudio.core.tables import Choice
from mcstudio.files.tables.layout import Body, Indices
from mcstudio.files.tables.numbers import BLANK, TEXT
from mcstudio.files.tables.options import advice

_SUMMARY = r"(?i)^(grand )?(totals?|sum|mean|average):?$"


class _Totals(NamedTuple):
    rows: int
    #: Whether they are likelier to be data.
    kept: bool
    #: Why they may be either; empty when both the label and the numbers say that they are totals.
    doubt: str


def settle_totals(body: Body, chosen: str | None, *, observations: bool) -> None:
    """Only among `observations` is a complete row of sums suspect: a matrix may well end with one."""
    found = _labelled(body) or _unlabelled(body, observations)
    if found is None:
        return
    kept = found.kept if chosen is None else chosen == "keep"
    first = len(body.rows) - found.rows
    cells = quoted(" ".join(filter(None, body.row_text(first))))
    what = f"{body.line(first)}{' and below' * (found.rows > 1)} ({cells})"
    done = f"Read {what} as data" if kept else f"Skipped {what} as a total"
    if found.doubt and chosen is None:
        body.warnings.append(f"{done}{found.doubt}. {advice('totals', kept)}")
    else:
        body.notes.append(f"{done}.")
    body.choices.append(Choice("totals", f"Read {body.line(first)} as data", kept))
    if not kept:
        body.rows = body.rows[:first]


def _labelled(body: Body) -> _Totals | None:
    if len(body.rows) <= 2 or body.column_kinds(0)[-1] != TEXT:
        return None
    summary = body.column_text(0).str.contains(_SUMMARY).to_numpy()
    count = int(summary[::-1].argmin())
    if not count or summary[:-count].any():
        return None
    last = body.cells.values[body.rows[-count], body.columns]
    for rows in _summed_rows(body, count):
        above = body.cells.values[np.ix_(rows, body.columns)]
        sums, present = np.nansum(above, axis=0), np.isfinite(above).sum(axis=0)
        if np.isclose([sums, sums / np.maximum(present, 1)], last, rtol=0.01, atol=0).any():
            return _Totals(count, False, "")
    if "total" in body.row_text(-count)[0].lower():
        return _Totals(count, False, " for its label, though it is not the sum of the rows above")
    return None  # Just an item called "mean".


def _unlabelled(body: Body, observations: bool) -> _Totals | None:
    if len(body.rows) <= 3 or not any(_ends_with_sums(body, rows) for rows in _summed_rows(body, 1)):
        return None
    blank = body.column_kinds(0) == BLANK
    if blank[-1] and not blank[:-1].any():
        return _Totals(1, False, ", since it has no first cell and equals the sum of the rows above")
    return _Totals(1, True, ", though it equals the sum of the rows above") if observations else None


def _summed_rows(body: Body, count: int) -> list[Indices]:
    """The rows that the last `count` may total: SUM takes in hidden rows, and SUBTOTAL does not."""
    above, hidden = body.rows[:-count], np.array(body.grid.hidden_rows, np.intp) - body.offset
    hidden = hidden[(hidden >= 0) & (hidden < body.rows[-count])]
    return [np.union1d(above, hidden), np.setdiff1d(above, hidden)] if len(hidden) else [above]


def _ends_with_sums(body: Body, rows: Indices) -> bool:
    several, last = False, body.cells.values[body.rows[-1]]
    for column in body.columns[np.isfinite(last[body.columns])].tolist():
        values = body.cells.values[rows, column]
        above = np.where(np.isfinite(values), values, 0)
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isclose(above.sum(), last[column], rtol=1e-9, atol=0):
                return False
        several |= bool(last[column] and np.count_nonzero(above) > 2)
    return several
