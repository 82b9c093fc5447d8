"""The columns that multiply others: a bill's quantities and rates, and a budget's divisors."""

import math
import re
from collections.abc import Sequence

from mcstudio.formula import percentile_level
from mcstudio.toolkit.input_table.choices import Choice, Decisions, UnsettledError
from mcstudio.toolkit.input_table.headings import CENTRES, RATIOS, SPREADS, Heading
from mcstudio.toolkit.input_table.rows import Row

_PER_UNIT = re.compile(r"\b(rates?|unit|each|per)\b", re.IGNORECASE)
_PER_ROW = re.compile(r"\b(total|amount|extended)\b", re.IGNORECASE)


def with_roles(headings: Sequence[Heading], rows: Sequence[Row]) -> tuple[list[Heading], list[Row]]:
    """Some headings take their meaning from the columns beside them."""
    by_role = {each.role: each for each in headings}
    amounts = {role for row in rows for role in row.cells.keys() - {*RATIOS, *row.percents}}
    changes = {}
    has_divisor = "k" in by_role and "divisor" in by_role["k"].text.lower()
    if "value" in by_role and has_divisor and not by_role.keys() & {"U", "half_width"}:
        # A budget without estimates heads its limits Value.
        stated = [row for row in rows if {"value", "k", "sd"} <= row.cells.keys()]
        if all(_is_standard(row, "value") for row in stated):
            changes["value"] = "U"
    if "half_width" in by_role and "k" in by_role and "U" not in by_role:
        changes["half_width"] = "U"
    if "rate" in by_role and not amounts - {"extended", *SPREADS}:
        changes["rate"] = "value"
    elif "extended" in by_role and not amounts - {"extended", *SPREADS}:
        changes["extended"] = "value"
    is_expected = "mean" in by_role and "expected" in by_role["mean"].text.lower()
    if is_expected and {"low", "high"} <= by_role.keys() and not by_role.keys() & {"mode", "value", *SPREADS}:
        changes["mean"] = "mode"
    elif is_expected and {"probability", "impact"} <= by_role.keys() and "extended" not in by_role:
        changes["mean"] = "extended"
    headings = [each._replace(role=changes.get(each.role, each.role)) for each in headings]
    return headings, [row.with_roles(**changes) for row in rows]


def is_budget(headings: Sequence[Heading]) -> bool:
    """Whether it is laid out as only an uncertainty budget is."""
    return any(
        each.role in ("k", "U", "sensitivity") or (each.role == "sd" and "unc" in each.text.lower())
        for each in headings
    )


def without_workings(row: Row, is_rate: bool) -> Row:
    """Less the cells that are worked out from its others."""
    if {"low", "high"} <= row.cells.keys() and not row.cells.keys() & CENTRES:
        is_single = row.values.get("count", 1) == 1 and "rate" in row.cells
        row = row.with_roles(**{"rate" if is_rate or is_single else "extended": "value"})
    if {"U", "k", "sd"} <= row.cells.keys():
        if not _is_standard(row, "U"):
            raise row.error(
                f"The standard uncertainty {row.cells['sd']} is not {row.cells['U']} over {row.cells['k']}. "
                "Correct it, or leave it empty."
            )
        row = row.with_roles(sd="")
    return row.with_roles(contribution="", rate="", extended="")


def _is_standard(row: Row, expanded: str) -> bool:
    """Whether its sd is that column over the divisor, with or without the sensitivity coefficient."""
    root = re.search(r"(?:√|sqrt)\D*(\d+)", row.cells["k"].lower())
    divisor = math.sqrt(int(root[1])) if root else row.values.get("k")
    if not divisor or not {expanded, "sd"} <= row.values.keys() - row.percents:
        return expanded == "U"
    standard, stated = row.values[expanded] / divisor, abs(row.values["sd"])
    decimals = re.search(r"[.,](\d+)$", row.cells["sd"])
    return any(
        math.isclose(stated, abs(each), rel_tol=0.05, abs_tol=10.0 ** -len(decimals[1]) if decimals else 0)
        for each in (standard, standard * row.values.get("sensitivity", 1))
    )


def are_rates(headings: Sequence[Heading], rows: Sequence[Row], chosen: Decisions) -> bool:
    """Whether the amounts are for one of a row's quantity, and not for all of it."""
    by_role = {each.role: each.text for each in headings}
    counted = [row for row in rows if row.values.get("count", 1) != 1 and not row.is_percent]
    for role in by_role.keys() & {"rate", "extended"}:
        odd = (row for row in rows if role in row.values and not row.is_percent and not _shown(row, role))
        if row := next(odd, None):
            question = (
                f"'{row.cells[role]}', under '{by_role[role]}', does not follow from its other numbers."
            )
            raise UnsettledError(row.error(question).message, chosen.ignoring(by_role[role]))
    if not counted or chosen.amounts:
        return chosen.amounts == "rates"
    possible = {True, False}
    for row in counted:
        for role in row.values.keys() & {"rate", "extended"}:
            possible &= _shown(row, role)
    if len(possible) == 2:
        used = {role for row in counted for role in row.amounts} - {"extended"}
        # Beside a whole range, an Amount or a Rate is not part of the distribution.
        texts = [by_role[role] for role in (used - {"value"} if {"mode", "value"} <= used else used)]
        said = {True: _PER_UNIT, False: _PER_ROW}
        possible = {is_rate for is_rate, words in said.items() if texts and all(map(words.search, texts))}
    if len(possible) != 1:
        raise UnsettledError(
            f"Should '{by_role['count']}' multiply each row? Head the amounts as in Min rate if so, "
            "or as in Min total if not.",
            Choice("Multiply: they are rates", {"amounts": "rates"}),
            Choice("They are already totals", {"amounts": "totals"}),
        )
    return possible.pop()


def _shown(row: Row, role: str) -> set[bool]:
    """What a Rate or a Total allows: True if the row's other amounts can be rates, False if totals."""
    count, value = row.values.get("count", 1), row.values[role]
    amounts = {each: row.values[each] for each in row.values.keys() - row.percents}
    places = [v for each, v in amounts.items() if each in ("low", "high", *CENTRES) or percentile_level(each)]
    if not places or not count:
        return {True, False}
    rate, total = (value, value * count) if role == "rate" else (value / count, value)
    if role == "extended" and "probability" in row.values:  # It may be the expected cost.
        places += [each * row.values["probability"] for each in places]
    slack = 0.01 * max(map(abs, places))
    return {
        is_rate
        for is_rate, each in ((True, rate), (False, total))
        if min(places) - slack <= each <= max(places) + slack
    }
