"""A measurement's budget as people read it: each figure with a unit that fits it, such as 25 nm."""

import math
from collections.abc import Iterator
from typing import Any

from mcstudio.api import Table, stated
from mcstudio.core.formatting import to_error, with_unit
from mcstudio.formula.units.reading import finer_unit, parse_unit

UNCERTAINTY, SENSITIVITY = "standard uncertainty", "sensitivity coefficient"


def with_fitting_units(budget: Table) -> Table:
    """An output's contributions share one unit, and a sensitivity turns an uncertainty into that."""
    rows: list[dict[str, Any]] = [dict(zip(budget.columns, row, strict=True)) for row in budget.rows]
    totals = {row["output"]: row for row in rows if row["input"] == "(combined)"}
    kept = {
        column: label
        for column, label in zip(budget.columns, budget.headings, strict=True)
        if column != "unit"
    }
    return budget.replace(
        columns=tuple(kept),
        column_labels=tuple(kept.values()),
        rows=tuple(tuple(map((row | dict(_figures(row, totals[row["output"]]))).get, kept)) for row in rows),
        errors=(),
        caption=budget.caption.replace(", in the unit of the output", ""),
    )


def _figures(row: dict[str, Any], total: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if row["value"] is None:
        return
    (own, own_times), (unit, times) = (finer_unit(x["unit"] or "", x[UNCERTAINTY]) for x in (row, total))
    value = (
        float(to_error(row["value"], min(row[UNCERTAINTY] / 100, 10)))
        if row[UNCERTAINTY] > 0
        else row["value"]
    )
    yield "value", _with(stated(value, 0.0), row["unit"])
    yield UNCERTAINTY, _figure(row[UNCERTAINTY] * own_times, own)
    if row is not total:
        ratio = parse_unit(unit) * parse_unit(own) ** -1
        yield SENSITIVITY, _figure(row[SENSITIVITY] * times / own_times, str(ratio))
        yield "contribution", _figure(row["contribution"] * times, unit)


def _figure(value: float, unit: str) -> str:
    """To four digits, so that a reader can check the sums (JCGM 100, 7.2.6)."""
    return _with(stated(float(f"{value:.4g}"), 0.0), unit * math.isfinite(value))


def _with(figures: str, unit: str | None) -> str:
    """2 /K is easier to read than 2 1/K."""
    return with_unit(figures, unit and unit.removeprefix("1"))
