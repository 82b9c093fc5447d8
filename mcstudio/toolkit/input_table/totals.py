"""Which rows of a table of inputs are totals of others."""

import math
import re
from collections.abc import Sequence

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.toolkit.input_table.choices import Choice, UnsettledError
from mcstudio.toolkit.input_table.rows import TOTAL, Row

_ONLY_TOTAL = re.compile(
    rf"\W*((grand|sub|project|overall)\W*)?{TOTAL.pattern}( (project )?(costs?|estimate))?\W*"
    r"|(combined|expanded) (standard )?uncertainty.*",
    re.IGNORECASE,
)
_CLOSE = 1e-4


def without_totals(rows: Sequence[Row], totals: str | None) -> tuple[list[Row], list[Row]]:
    """The items and the totals. A row that could be either is refused, unless `totals` settles it."""
    items: list[Row] = []
    skipped = _parents(rows, totals)
    parents, start = {row.number for row in skipped}, 0
    for row in rows:
        if row.number in parents:
            start = len(items)
            continue
        amounts = row.amounts
        is_labelled = bool(TOTAL.search(row.name))
        fewest = 1 if is_labelled else 2 if not row.name or (items and _differ(row, items[-1])) else 3
        may_sum = is_labelled or not row.name or row is rows[-1] or len(amounts) > 1
        adds_up = may_sum and any(
            len(above) >= fewest and _adds_up(above, amounts) for above in (items, items[start:])
        )
        is_total = bool(_ONLY_TOTAL.fullmatch(row.name)) or (adds_up and (is_labelled or not row.name))
        # "Total station hire" is an item, which shows in its being smaller than another.
        is_large = is_labelled and all(
            value >= each.values.get(role, 0) for role, value in amounts.items() for each in items[start:]
        )
        if is_total or ((adds_up or (is_large and items)) and _is_skipped(row, "above", totals)):
            skipped.append(row)
            start = len(items)
        else:
            items.append(row)
    return items, sorted(skipped, key=lambda row: row.number)


def _is_skipped(row: Row, where: str, totals: str | None) -> bool:
    if totals is None:
        raise UnsettledError(
            row.error(f"This looks like a total of the rows {where}. Remove it, or call it Total.").message,
            Choice("It is a total", {"totals": "skip"}),
            Choice("It is an item", {"totals": "keep"}),
        )
    return totals == "skip"


def _parents(rows: Sequence[Row], totals: str | None) -> list[Row]:
    """The totals that stand above their parts, as 1 does above 1.1 and 1.2."""
    rows = [row for row in rows if row.name and not row.is_percent and not _ONLY_TOTAL.fullmatch(row.name)]
    roles = list({role: None for row in rows for role in row.amounts})
    table = np.array([[row.amounts.get(role, 0.0) for role in roles] for row in rows])
    codes, parents = [_code(row) for row in rows], []
    heads, at = list[int](), 0
    while at < len(rows) and (run := _run(table[at], table[at + 1 :])):
        heads, at = [*heads, at], at + 1 + run
    heads = heads if all(TOTAL.search(row.name) for row in rows[at:]) else []
    below: list[int] = []
    for at in reversed(range(len(rows))):
        row, code, amounts = rows[at], codes[at], rows[at].amounts
        parts = []
        for each in below if code else ():
            if codes[each][: len(code)] != code or codes[each] == code:
                break
            parts.append(rows[each])
        run = _run(table[at], table[below])
        # One round number is often the sum of the next few by chance, unless all rows fall into such runs.
        is_like = at in heads or (run and _differ(row, rows[below[0]]))
        if (parts and _adds_up(parts, amounts)) or ((parts or is_like) and _is_skipped(row, "below", totals)):
            parents.append(row)
        else:
            below.insert(0, at)
    return parents


def _run(total: Array, below: Array) -> int:
    """How many of the next rows, two or more, add up to it. Otherwise 0."""
    matches = np.isclose(np.cumsum(below, axis=0), total, rtol=_CLOSE, atol=0)[1:, total != 0].all(axis=1)
    return int(matches.argmax()) + 2 if total.any() and matches.any() else 0


def _differ(row: Row, other: Row) -> bool:
    """Whether their amounts are out of proportion, so that a sum must be right more than once."""
    ratios = [other.values.get(role, 0) / value for role, value in row.amounts.items()]
    return bool(ratios) and not math.isclose(min(ratios), max(ratios), rel_tol=_CLOSE)


def _code(row: Row) -> list[str]:
    """The levels of its place in a work breakdown: 2.1.0 is 2, then 1."""
    found = re.match(r"\d[\d.]*(?= |$)", row.name)
    code = row.words.get("id") or (found[0] if found else "")
    return re.findall(r"[^-.]+", re.sub(r"([-.]0*)+$", "", code))


def _adds_up(parts: Sequence[Row], amounts: dict[str, float]) -> bool:
    def total(role: str) -> float:
        """With any markups."""
        found = 0.0
        for each in parts:
            if each.is_percent:
                found *= 1 + each.values.get(role, each.values[each.percents[0]])
            else:
                found += each.values.get(role, 0)
        return found

    return bool(amounts) and all(
        math.isclose(total(role), value, rel_tol=_CLOSE) for role, value in amounts.items()
    )
