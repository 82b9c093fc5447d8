"""The numbers of a study that can be varied, and a range to start from for each."""

import math
import operator
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mcstudio.core.errors import InputError, RunError
from mcstudio.core.tables import DataTable
from mcstudio.formula import Distribution
from mcstudio.formula.dimensions.arguments import role
from mcstudio.formula.distributions.calls import Call, quantity
from mcstudio.formula.distributions.families import FAMILIES
from mcstudio.formula.units.reading import parse_unit
from mcstudio.study.fields import Field
from mcstudio.study.job import prepare
from mcstudio.study.keys import ENDS, kind_of, parameter_fields, spaced, with_settings

SAMPLES = "stop.samples"
_LIMITS = {"gt": operator.gt, "ge": operator.ge, "lt": operator.lt, "le": operator.le}


class Number(NamedTuple):
    key: str
    #: None for an uncertain input, which is then held at fixed values.
    value: float | None
    #: Works out the ends of the range, which can be slow.
    ends: Callable[[], tuple[float, float]]
    is_whole: bool = False

    def values(self, first: float, last: float, count: int) -> list[float]:
        if self.key == SAMPLES and first > 0 and last > 0:  # Error falls as a power of the count.
            values = [float(f"{10**each:.3g}") for each in spaced(math.log10(first), math.log10(last), count)]
        else:
            values = spaced(first, last, count)
        return list(dict.fromkeys(map(round, values))) if self.is_whole else values


def numbers_in(study: Mapping[str, Any]) -> list[Number]:
    """The study need not be valid. Inputs come first."""
    found: list[Number] = []
    fields, parameters = parameter_fields(study), study.get("parameters", {})
    given = {name: parameters.get(name, field.default) for name, field in fields.items()}
    for name, field in sorted(fields.items(), key=lambda item: not kind_of(item[1])):
        if not field.known_for and all(given[other] in each for other, each in field.shown_when.items()):
            found += _numbers(f"parameters.{name}", given[name], field)
    return [*found, Number(SAMPLES, 100_000, lambda: (1000, 1_000_000), is_whole=True)]


def valid_ends(study: Mapping[str, Any], folder: Path, number: Number) -> tuple[float, float]:
    """Its ends, drawn in until the whole study takes them, as a queue must stay stable."""

    def allows(value: float) -> bool:
        try:
            prepare(with_settings(study, {number.key: value}, folder), folder)
        except (InputError, RunError):
            return False
        return True

    ends, value = number.ends(), number.value
    if value is None or not allows(value):
        return ends
    low, high = (
        end if allows(end) else _around(value, abs(end - value) / 2, number.is_whole, allows)[side]
        for side, end in enumerate(ends)
    )
    return low, high


def _numbers(key: str, given: Any, field: Field) -> Iterator[Number]:
    kind = kind_of(field)
    entries = [(f"{key}.{name}", each) for name, each in given.items()] if isinstance(given, Mapping) else []
    if kind in ("inputs", "distributions"):
        for inner, each in entries:
            yield from _of_input(inner, each) if kind == "inputs" else _arguments(inner, each)
    elif kind == "distribution":
        yield from _arguments(key, given)
    elif kind == "outputs":
        for inner, each in entries:
            for limit in ("low_limit", "high_limit"):
                yield from _plain(f"{inner}.{limit}", (each or {}).get(limit), share=0.1)
    elif kind == "bounds":
        for inner, pair in entries:
            for end, value in zip(ENDS, pair if isinstance(pair, list | tuple) else (), strict=False):
                ends = [found[0] for each in pair if (found := quantity(each))]
                yield from _plain(f"{inner}.{end}", value, reach=(max(ends) - min(ends)) / 4 if ends else 0)
    elif not kind and {int, float} & {each for each in field.types if isinstance(each, type)}:
        limits = [
            (test, getattr(part, name))
            for part in field.types
            for name, test in _LIMITS.items()
            if hasattr(part, name)
        ]
        yield from _plain(
            key, given, field.is_whole, lambda value: all(test(value, end) for test, end in limits)
        )


def _plain(
    key: str,
    given: Any,
    is_whole: bool = False,
    allows: Callable[[float], bool] = math.isfinite,
    share: float = 0.5,
    reach: float = 0,
) -> Iterator[Number]:
    if (found := quantity(given)) and math.isfinite(value := found[0]):
        yield Number(
            key, value, lambda: _around(value, reach or share * abs(value), is_whole, allows), is_whole
        )


def _of_input(key: str, given: Any) -> Iterator[Number]:
    details = given if isinstance(given, Mapping) else {"distribution": given}
    text, own = details.get("distribution"), details.get("unit")

    def ends() -> tuple[float, float]:
        values = _values_in(details)
        if found := _parsed(text, own):
            values = found.quantile([0.025, 0.975]).tolist()
        low, high = min(values, default=0), max(values, default=1)
        digits = _digits((high - low) / 2 or abs(low) or 1) + 1
        return round(low, digits), round(high, digits)

    yield from _arguments(key, text, own)
    yield from _plain(key, text, share=0.2) if quantity(text) else [Number(key, None, ends)]


def _values_in(details: Mapping[str, Any]) -> list[float]:
    """An input's readings or data."""
    table = details.get("readings", details.get("data"))
    if not isinstance(table, DataTable):
        return []
    column = dict(zip(table.names, table.columns, strict=True)).get(
        details.get("column", ""), table.columns[0]
    )
    return column[np.isfinite(column)].tolist() if column.dtype.kind == "f" else []


def _arguments(key: str, text: Any, own: str | None = None, outer: Call | None = None) -> Iterator[Number]:
    if (call := Call.of(text)) is None:
        return
    for name, typed in call.arguments.items():
        if name == "distribution":
            yield from _arguments(key, typed, own, call)
        elif Call.of(typed):
            yield from _arguments(f"{key}.{name}", typed, own)
        elif found := quantity(typed):
            inside = "distribution." * bool(outer and name in outer.arguments)
            yield _argument(f"{key}.{inside}{name}", call, name, own, *found)


def _argument(key: str, call: Call, name: str, own: str | None, value: float, unit: str) -> Number:
    family = FAMILIES[call.family]
    is_whole = any(family.is_whole(at, name) for at, form in enumerate(family.forms) if name in dict(form))

    def ends() -> tuple[float, float]:
        whole, reach = _parsed(call.text(), own), abs(value) / (10 if role(name) == "place" else 2)
        if whole and role(name) == "place" and 0 < whole.sd < math.inf:
            reach = 2 * whole.sd * (parse_unit(whole.unit).size_in(parse_unit(unit)) if unit else 1)
        return _around(
            value,
            reach,
            is_whole,
            lambda each: not whole or bool(_parsed(call.text(**{name: f"{each} {unit}"}), own)),
        )

    return Number(key, value, ends, is_whole)


def _parsed(text: Any, unit: str | None) -> Distribution | None:
    try:
        return Distribution.parse(text, unit) if isinstance(text, str) else None
    except InputError:
        return None


def _digits(size: float) -> int:
    return -math.floor(math.log10(size))


def _around(
    value: float, reach: float, is_whole: bool, allows: Callable[[float], bool]
) -> tuple[float, float]:
    """Round ends on each side of a value, drawn in until they are allowed and have its sign."""

    def end(side: int) -> float:
        for step in ((reach or 1) / 2**halvings for halvings in range(20)):
            step = max(round(step), 1) if is_whole else round(step, _digits(step) + 1)
            if (found := float(f"{value + side * step:.14g}")) * value >= 0 and allows(found):
                return found
        return value

    return end(-1), end(1)
