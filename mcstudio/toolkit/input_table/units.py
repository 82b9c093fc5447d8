"""The unit of each row of a table of inputs, from its cells, its Unit and its headings."""

import re
from collections.abc import Sequence

from mcstudio.core.errors import InputError
from mcstudio.formula import is_unit
from mcstudio.toolkit.input_table.headings import RATIOS, SPREADS, WORDS, Heading, role_of
from mcstudio.toolkit.input_table.rows import Row, currencies_in, is_money

PERCENT = ("%", "percent")

_COST = re.compile(r"\b(cost|price|(?P<rate>rate))s?\b", re.IGNORECASE)
_MULTIPLE = r"(k|K|['’]?000['’]?s?|thousands?)|(m|M|mn|millions?)"


def heading_units(headings: Sequence[Heading]) -> dict[str, str]:
    """By role. A remark that is no unit, such as "ex VAT", must be the same in all."""
    asides = {
        each: _tidied(each.aside)
        for each in headings
        if each.role not in ("", "extended", "contribution", *WORDS, *RATIOS)
        and each.aside not in ("", "%")
        and _tidied(each.aside)
    }
    letters = {each: text for each, text in asides.items() if len(text) == 1 and text.isalpha()}
    if len({letters[each] for each in letters if each.role not in SPREADS}) > 1:  # As in (O), (M) and (P).
        asides = {each: text for each, text in asides.items() if each not in letters}
    if len(set(asides.values())) > 1 and not all(map(is_unit, asides.values())):
        texts = ", ".join(each.text for each in asides)
        raise InputError(f"The columns {texts} are in different units. Use one for all.")
    # In "Most likely (m)" and "Min (min)", it is a symbol.
    return {
        each.role: unit
        for each, unit in asides.items()
        if is_unit(unit)
        and role_of(unit) != each.role
        and not (each.role == "mode" and len(asides) == 1 and unit in ("m", "M"))
    }


def _tidied(aside: str) -> str:
    """£'000 is k£, and $m is M$."""
    text = re.sub(r"^in |,? ?\bk ?=.*", "", aside)
    money = re.search(r"[$€£¥]|[A-Z]{3}$|^[A-Z]{3}", text)
    if money and (found := re.fullmatch(_MULTIPLE, text.replace(money[0], "").strip(" ,"))):
        return ("k" if found[1] else "M") + money[0]
    return text


def row_units(headings: Sequence[Heading], rows: Sequence[Row], is_bill: bool) -> list[str]:
    """In a bill of quantities, the Unit is that of the quantity."""
    headed = heading_units(headings)
    is_list = any(each.role == "name" and role_of(each.text) in ("item", "description") for each in headings)
    costs = (_COST.search(each.text) for each in headings if each.role not in ("", *WORDS))
    is_priced = is_bill or any(found and (is_list or not found["rate"]) for found in costs)
    units = [_unit(row, headed, is_priced, is_bill) for row in rows]
    # A list of costs often shows its currency in the first row only.
    if is_list and len(stated := set(units) - {"", *PERCENT}) == 1 and is_money(only := stated.pop()):
        return [unit or ("" if row.is_percent else only) for unit, row in zip(units, rows, strict=True)]
    return units


def _unit(row: Row, headed: dict[str, str], is_priced: bool, is_bill: bool) -> str:
    unit = row.words.get("currency") or row.words.get("unit", "")
    if row.is_percent or unit in PERCENT:
        return unit if unit in PERCENT else ""
    signs = {
        sign for role, text in row.cells.items() if role != "sensitivity" for sign in currencies_in(text)
    }
    places = [each for role, each in headed.items() if role not in SPREADS]
    if (signs or is_priced or any(map(is_money, places))) and "currency" not in row.words:
        money = re.split(" ?/| per ", unit)[0]
        unit = "" if not is_money(_tidied(money)) else _tidied(money) if is_bill or money == unit else unit
    if not unit and not places and headed and any(row.values.get(each) for each in ("value", "mean")):
        raise row.error(f"Its uncertainty is in {next(iter(headed.values()))}, but its value has no unit.")
    unit = unit or next(iter(places or headed.values()), "")
    if len(signs) > 1 or (signs and unit and not _is_same(unit, *signs)):
        found = " and ".join(sorted({*signs, unit} - {""}))
        raise row.error(f"It is in both {found}. Use one currency.")
    return unit or "".join(signs)


def _is_same(unit: str, currency: str) -> bool:
    """Whether a cell's sign or code fits the unit. Many currencies are shown as $ or ¥."""
    first, second = (each.replace("£", "GBP").replace("€", "EUR") for each in (unit, currency))
    is_loose = bool(re.search("[$¥]", first + second)) and not re.search("GBP|EUR", first + second)
    return second in first or is_loose
