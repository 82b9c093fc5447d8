"""The rows under the headings of a table of inputs: their names and their numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from mcstudio.core.errors import InputError
from mcstudio.files.tables.grid import SHEET, Block
from mcstudio.files.tables.numbers import BLANK, GAP, NUMBER, UNCLEAR, read_cells
from mcstudio.formula.units.reading import is_unit, parse_unit
from mcstudio.toolkit.input_table.headings import CENTRES, RATIOS, SPREADS, WORDS, Heading

TOTAL = re.compile(r"\b((sub)?totals?|sum|summe|gesamt)\b", re.IGNORECASE)

_WITH_UNIT = re.compile(r"[-+−]?\d*\.?\d+([eE][-+]?\d+)? +(1/)?[^\W\d]\S*|[-+−]?\d*\.?\d+ *°[CF]?")
_ROOT = re.compile(r"(?:√|sqrt) ?\(?(\d+)\)?", re.IGNORECASE)
_INFINITE = re.compile(r"∞|inf(inite|inity)?", re.IGNORECASE)
_MONEY = re.compile(r"[kMG]?([$€£¥]|[A-Z]{3})")
_MULTIPLES = {"k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "bn": 1e9}


class Row(NamedTuple):
    #: As in the file, from 1.
    number: int
    name: str
    #: The filled cells, by their columns' roles.
    words: dict[str, str]
    cells: dict[str, str]
    #: Of those cells that are plain numbers.
    values: dict[str, float]

    def error(self, message: str) -> InputError:
        return InputError(f"Row {self.number}{f' ({self.name})' if self.name else ''}: {message}")

    @property
    def percents(self) -> list[str]:
        return [role for role in self.values if role not in RATIOS and self.cells[role].endswith("%")]

    @property
    def amounts(self) -> dict[str, float]:
        """The numbers that a total would add up."""
        apart = {*RATIOS, *self.percents}
        return {role: value for role, value in self.values.items() if role not in apart and value}

    @property
    def is_percent(self) -> bool:
        has_any = "%" in "".join(self.cells.values())  # A quick test, since totals ask this often.
        return has_any and 0 < len(self.percents) == sum(role not in RATIOS for role in self.cells)

    def with_roles(self, **roles: str) -> "Row":
        """With each of these roles changed to another. The cell of one that is changed to "" goes."""
        cells = {new: text for role, text in self.cells.items() if (new := roles.get(role, role))}
        values = {new: value for role, value in self.values.items() if (new := roles.get(role, role))}
        return self._replace(cells=cells, values=values)


def rows_of(lines: dict[int, list[str]], headings: Sequence[Heading], separator: str) -> list[Row]:
    """`headings` have different roles, of which one is "name"."""
    places = [at for at, each in enumerate(headings) if each.role and each.role not in WORDS]
    plain = [[_plain(line[at]) for at in places] for line in lines.values()]
    read, rows = read_cells(Block.of([[text for text, _ in line] or [""] for line in plain]), separator), []
    for (number, line), own, values, kinds in zip(lines.items(), plain, read.values, read.kinds, strict=True):
        words = {
            each.role: text for each, text in zip(headings, line, strict=True) if text and each.role in WORDS
        }
        row = Row(number, words.pop("name", ""), words, {}, {})
        for at, (_, factor), value, kind in zip(places, own, values.tolist(), kinds, strict=False):
            role, text = headings[at].role, line[at]
            if kind == UNCLEAR and "," in text and (separator == "," or re.search("[$£¥]", text)):
                kind, value = NUMBER, round(value * 1000, 6)  # These never go with a decimal comma.
            elif (
                re.search("€|EUR", text)
                and separator != SHEET
                and abs(value) < 1000
                and re.search(r"\.\d{3}\b", text)
            ):
                kind = UNCLEAR
            if kind not in (BLANK, GAP) and not (role == "df" and _INFINITE.fullmatch(text)):
                row.cells[role] = re.sub(r"%\)$", ")%", text)
                if kind == NUMBER:
                    has_sign = "%" in text or headings[at].aside != "%"
                    value = value if factor == 1 else float(f"{value * factor:.15g}")
                    row.values[role] = value if has_sign else value / 100
                    row.cells[role] += "" if has_sign else "%"
                elif kind == UNCLEAR:
                    raise row.error(
                        f"'{text}' could have a decimal mark or thousands. Write it without groups."
                    )
        if not row.name:
            row = row._replace(name=next(filter(TOTAL.search, line), ""))
        rows.append(row)
    return rows


def is_money(unit: str) -> bool:
    return bool(_MONEY.fullmatch(unit)) and is_unit(unit) and parse_unit(unit).has("money")


def currencies_in(text: str) -> set[str]:
    """Signs, and codes such as CHF. That of a rate, as in 5 EUR/h, is part of its unit."""
    return set() if "/" in text else set(filter(is_money, re.findall(r"[$€£¥]|\b[A-Z]{3}\b", text)))


def _plain(text: str) -> tuple[str, float]:
    """A number and its factor, from the ways of accounts: (300), $ - and $900k."""
    for code in currencies_in(text):
        text = text.replace(code, "$")
    if re.fullmatch(r"[$€£¥] ?[-–]|[-–] ?[$€£¥]", text):
        return "0", 1.0
    text, factor = text.removeprefix("±").strip(), 1.0
    if found := re.fullmatch(r"([$€£¥]?) ?\(([^-+−()]*\d[^()]*)\)( ?[$€£¥])?", text):
        text, factor = found[1] + found[2], -1.0
    # Without a currency, K and m may be kelvins and metres.
    multiples = "k|K|m|M|bn" if re.search("[$€£¥]", text) else "k|M|bn"
    if found := re.fullmatch(rf"(.*\d)(?: (?=\w+ ?[$€£¥]))?({multiples})( ?[$€£¥])?", text):
        text, factor = found[1], factor * _MULTIPLES[found[2]]
    return text, factor


def numbers_of(row: Row, headings: Sequence[Heading], times: float = 1.0) -> dict[str, str]:
    """The row's numbers as arguments, by role. Its amounts are multiplied by `times`."""
    values = row.values if row.is_percent else row.values | _of_base(row)
    if values.get("probability", 0) > 1:
        raise row.error(f"The probability is {row.cells['probability']}. Write it as 0.3 or 30%.")
    numbers = {}
    texts = {each.role: each.text for each in headings}
    for role in row.cells:
        if role in values:
            value = values[role] * (1 if role in RATIOS else abs(times) if role in SPREADS else times)
            short = f"{value:.15g}"
            is_exact = value != row.values[role] or role in row.percents or float(short) == value
            numbers[role] = short if is_exact else repr(value)
        elif role == "k" and (root := _ROOT.fullmatch(row.cells.get(role, ""))):
            numbers[role] = f"sqrt({root[1]})"
        else:
            text = row.cells[role].removeprefix("±").strip()
            if (role in RATIOS and role != "sensitivity") or not _WITH_UNIT.fullmatch(text):
                raise row.error(f"'{text}', under '{texts.get(role, role)}', is not a number.")
            numbers[role] = text if times == 1 or role in RATIOS else f"{times:.15g}*{text}"
    if "U" in numbers and (k := re.search(r"k ?= ?(\d+\.?\d*)", texts["U"])):
        numbers.setdefault("k", k[1])
    is_reversed = times < 0
    if {"low", "high"} <= set(row.percents) and not row.is_percent:
        is_reversed ^= values["low"] > values["high"]  # The base is a saving.
    if is_reversed and {"low", "high"} <= numbers.keys():
        numbers["low"], numbers["high"] = numbers["high"], numbers["low"]
    return numbers


def _of_base(row: Row) -> dict[str, float]:
    """The amounts for which percentages stand: -10% to +30% of a base, or 90% to 130%, or a spread of 2%."""
    shares = {role: row.values[role] for role in row.percents}
    bases = (role for role in CENTRES if role in row.values.keys() - shares)
    base = next((row.values[role] for role in bases), None)
    ends = [share for role, share in shares.items() if role not in SPREADS] or [0.0]
    # 10% to 30%, or 50% to 100%, may have lost a minus sign.
    is_change, is_whole = min(ends) <= 0, min(ends) > 0.5 and max(ends) >= 1 and len(ends) > 1
    if shares and (base is None or not (is_change or is_whole)):
        advice = "" if base is None else ", or a signed change such as -10%"
        text = row.cells[next(iter(shares))]
        raise row.error(f"'{text}' is a percentage beside amounts. Give the amount itself{advice}.")
    return {
        role: abs(base or 0) * share if role in SPREADS else (base or 0) * (share + is_change)
        for role, share in shares.items()
    }
