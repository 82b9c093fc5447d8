"""The inputs that the rows of a table state, and what was assumed of them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from mcstudio.core.errors import InputError
from mcstudio.formula import Distribution, is_unit
from mcstudio.formula.units.reading import parse_unit
from mcstudio.toolkit.input_table import factors, listed
from mcstudio.toolkit.input_table.choices import Decisions
from mcstudio.toolkit.input_table.headings import CENTRES, RATIOS, SPREADS, Heading, role_of
from mcstudio.toolkit.input_table.implied import implied_formula
from mcstudio.toolkit.input_table.rows import Row, numbers_of
from mcstudio.toolkit.input_table.statement import family_named, statement
from mcstudio.toolkit.input_table.totals import without_totals
from mcstudio.toolkit.input_table.units import PERCENT, heading_units, row_units

_TAKEN = {"pert": "A PERT distribution", "constant": "A constant"}
#: A multiple of one of these is not of the same family.
_COUNTS = ("poisson", "binomial", "bernoulli", "integer", "chi_square")


class Items:
    def __init__(
        self,
        headings: Sequence[Heading],
        rows: Sequence[Row],
        three_point: str,
        totals: str | None,
        chosen: Decisions,
    ) -> None:
        headings, rows = factors.with_roles(headings, rows)
        self._headings, self._three_point = headings, three_point
        self._texts, self._headed = {each.role: each.text for each in headings}, heading_units(headings)
        #: The rows of which each note speaks. Their names take the place of its last "{}".
        self._said: dict[str, list[str]] = defaultdict(list)
        items = self._named(self._items(rows, totals))
        self._are_rates = factors.are_rates(headings, items, chosen)
        items = [factors.without_workings(row, self._are_rates) for row in items]
        amounts = {role for row in items for role in row.cells} - {*RATIOS}
        self._is_about_zero = set() < amounts <= {*SPREADS} and not self._texts.keys() & CENTRES
        is_budget = self._is_about_zero or factors.is_budget(headings)
        is_bill = "count" in self._texts or any(
            role_of(each) in ("count", "quantity") for each in chosen.ignore
        )
        units = row_units(headings, items, is_bill)
        if is_budget or not all(row.is_percent for row in items):
            units = [unit or "%" * row.is_percent for unit, row in zip(units, items, strict=True)]
        self._units = {row.name: unit for row, unit in zip(items, units, strict=True)}
        percents = [row for row in items if self._units[row.name] in PERCENT]
        if percents and self._is_about_zero and "" in units:
            raise percents[0].error("It is a percentage beside amounts. Give the amount itself.")
        markups = [] if is_budget or len(percents) == len(items) else [row.name for row in percents]
        self._said["Not an amount, but a percentage, such as a markup on the rows above: {}."] += markups
        weights = self._weights(items)
        details = {row.name: self._input(row, weights.get(row.name)) for row in items}
        if is_budget and not any("U=" in each["distribution"] or "df" in each for each in details.values()):
            details = {name: {**each, "type": each.get("type", "B")} for name, each in details.items()}
        self.inputs = {
            name: each if len(each) > 1 else each["distribution"] for name, each in details.items()
        }
        self.formula = implied_formula(list(details), weights, markups)

    def notes(self) -> Iterator[str]:
        for note, names in self._said.items():
            is_all = len(names) > 1 and names == list(self.inputs)
            if names:
                yield ("every row" if is_all else listed(names)).join(note.rsplit("{}", 1))

    def _items(self, rows: Sequence[Row], totals: str | None) -> list[Row]:
        filled = [row for row in rows if row.cells or "distribution" in row.words]
        items, skipped = without_totals(filled, totals)
        if not items:
            raise InputError("No row below the headings has numbers or a distribution.")
        self._said["Left out as totals: {}."] += [
            f"row {row.number} ({row.name or 'no name'})" for row in skipped
        ]
        self._said["Left out for having no numbers: {}."] += [
            row.name for row in rows if row.name and row not in filled
        ]
        return items

    def _named(self, rows: Sequence[Row]) -> list[Row]:
        """Items that share a name are numbered. A symbol can stand for only one thing."""
        counts, seen, named = Counter(row.name for row in rows), Counter[str](), []
        for row in rows:
            if not row.name:
                raise row.error("It has no name.")
            seen[row.name] += 1
            name = f"{row.name} {seen[row.name]}" if counts[row.name] > 1 else row.name
            if seen[row.name] > 1 and role_of(self._texts["name"]) == "symbol":
                raise row.error("An earlier row has this name too.")
            if name != row.name:
                if name in counts:
                    raise row.error("Another row has this name too.")
                self._said["Rows that share a name were numbered: {}."].append(name)
            named.append(row._replace(name=name))
        return named

    def _weights(self, rows: Sequence[Row]) -> dict[str, str]:
        """The sensitivity coefficients that are not 1, each with the unit that it needs."""
        if "sensitivity" not in self._texts:
            return {}
        units = {name: parse_unit(unit) for name, unit in self._units.items() if is_unit(unit)}
        direct = {units.get(row.name) for row in rows if abs(row.values.get("sensitivity", 0)) == 1}
        result, weights = direct.pop() if len(direct) == 1 else None, {}
        for row in rows:
            if not (text := numbers_of(row, self._headings).get("sensitivity")):
                raise row.error(
                    f"It has nothing under '{self._texts['sensitivity']}'. Write 1 if it counts as it is."
                )
            size, own = abs(row.values.get("sensitivity", 0)), units.get(row.name)
            if size not in (0, 1) and "U" in self._texts and "sd" in row.cells and "U" not in row.cells:
                doubt = f"'{self._texts['sd']}' may or may not include its coefficient"
                raise row.error(f"{doubt}. Fill in '{self._texts['U']}'.")
            if size not in (0, 1) and own:
                ratios = (
                    own.size_in(each) for each in set(units.values()) if each.dimension == own.dimension
                )
                if any(math.isclose(size, ratio) for ratio in ratios):
                    raise row.error(
                        f"Its coefficient, {text}, seems to convert its unit, which is done anyway. Write 1."
                    )
            if (
                "sensitivity" in row.values
                and size != 1
                and own
                and result
                and own.dimension != result.dimension
            ):
                text += f" {result * own**-1}"
            if text != "1":
                weights[row.name] = text
            if size != 1 and any(row.values.get(role) for role in CENTRES):
                self._said[
                    "The coefficient multiplies the value of {} too, which suits only a linear model."
                ].append(row.name)
        return weights

    def _times(self, row: Row) -> float:
        if self._units[row.name] in PERCENT:
            return 100.0 if row.is_percent else 1.0
        if not self._are_rates or row.is_percent or "count" not in self._texts:
            return 1.0
        if "count" not in row.cells:
            raise row.error(f"It has nothing under '{self._texts['count']}'. Write 1 for a lump sum.")
        self._said[f"The amounts were multiplied by '{self._texts['count']}' for {{}}."].append(row.name)
        return row.values.get("count", 1.0)

    def _input(self, row: Row, weight: str | None) -> dict[str, Any]:
        unit, times = self._units[row.name], self._times(row)
        numbers = numbers_of(row, self._headings, times)
        for role in row.values.keys() - row.percents:
            if self._headed.get(role, unit) != unit and unit not in PERCENT:
                numbers[role] += f" {self._headed[role]}"
        numbers = {role: text for role, text in numbers.items() if role not in ("count", "sensitivity")}
        details: dict[str, Any] = {
            "description": row.words.get("description"),
            "unit": unit,
            "sensitivity": weight,
        }
        named, kind, left = row.words.get("distribution", ""), row.words.get("type", ""), set(numbers)
        if found := re.fullmatch(r"(?:type )?([ab])", kind.lower()):
            details["type"] = found[1].upper()
        elif kind and not named and _family(kind):
            named = kind
        elif kind:
            left.add("type")
        if times != 1 and named and _family(named) in ("", *_COUNTS) and not row.is_percent:
            raise row.error(f"'{named}' cannot be multiplied by a quantity. Give the whole amount, and 1.")
        try:
            text, family, used = statement(
                named, numbers | ({"value": "0"} if self._is_about_zero else {}), self._three_point
            )
            if text != named and row.cells.keys() <= row.values.keys() and not re.search(r"\(.*\d", named):
                Distribution.parse(text, unit if is_unit(unit) else None)
        except InputError as error:
            raise row.error(error.message.partition(" See character")[0]) from None
        if "df" in numbers and "df" not in used:
            details["df"] = row.values["df"]
        if family:
            other = " A Distribution column can name another, such as triangular or PERT." * (
                family == self._three_point
            )
            self._said[f"{_TAKEN.get(family, f'A {family} distribution')} was taken for {{}}.{other}"].append(
                row.name
            )
        if "unit" in row.words and not unit.startswith(row.words["unit"]):
            left.add("unit")
        for role in sorted(left - used - {"df"}):
            self._said[f"'{self._texts.get(role, role)}' was not used for {{}}."].append(row.name)
        return {"distribution": text} | {key: each for key, each in details.items() if each not in (None, "")}


def _family(text: str) -> str:
    try:
        return family_named(text)
    except InputError:
        return ""
