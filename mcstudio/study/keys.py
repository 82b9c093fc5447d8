"""Keys that reach inside a setting, as far as one argument of an input; and the values to try there."""

import contextlib
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any

from mcstudio.core.errors import InputError, suggestion
from mcstudio.formula import Distribution
from mcstudio.formula.dimensions.arguments import role
from mcstudio.formula.distributions.calls import Call, quantity, split_values
from mcstudio.plugin_host import registry
from mcstudio.study.fields import Field, fields_of
from mcstudio.study.settings import parse_value, text_of
from mcstudio.toolkit.input_fields import StatedInput
from mcstudio.toolkit.input_table import tabled_inputs

DEFAULT_COUNT, MOST_VALUES = 11, 256
ENDS = ("low", "high")
_DETAILS = StatedInput.model_fields.keys()
_NUMBER = r"[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d{1,3})?"
_RANGE = re.compile(rf"({_NUMBER})\s*\.\.\s*({_NUMBER})(?:\s*:\s*(\d{{1,9}}))?")


def typed_values(text: str, parse: Callable[[str], Any] = parse_value) -> list[Any]:
    """Values between commas. "0.1..0.5:5" stands for five that are evenly spaced."""
    values: list[Any] = []
    for piece in split_values(text):
        found = _RANGE.fullmatch(piece)
        values += (
            spaced(float(found[1]), float(found[2]), int(found[3] or DEFAULT_COUNT))
            if found
            else [parse(piece)]
        )
    return values


def spaced(first: float, last: float, count: int) -> list[float]:
    """In decimal arithmetic, so that the values are those that a person would type."""
    if not 2 <= count <= MOST_VALUES:
        raise InputError(f"A range has from 2 to {MOST_VALUES} values, not {count:,}.")
    start, end = Decimal(repr(first)), Decimal(repr(last))
    if not (start.is_finite() and end.is_finite()):
        raise InputError("The ends of a range must be finite numbers.")
    step = (end - start) / (count - 1)
    last_digit = Decimal(10) ** (step.adjusted() - 4)
    inside = (round((start + step * place) / last_digit) * last_digit for place in range(1, count - 1))
    values = map(float, (start, *inside, end) if step else (start,))
    return [int(value) if value.is_integer() and abs(value) < 1e15 else value for value in values]


def parameter_fields(study: Mapping[str, Any]) -> dict[str, Field]:
    """Empty if its estimator is unknown, which validation reports."""
    with contextlib.suppress(InputError):
        model = registry.current().estimator(str(study.get("estimator"))).Parameters
        return {field.name: field for field in fields_of(model)}
    return {}


def kind_of(field: Field | None) -> str:
    return field.editor.kind if field and field.editor else ""


def with_settings(
    study: Mapping[str, Any], changes: Mapping[str, Any], folder: Path | None = None
) -> dict[str, Any]:
    """A copy of `study` with a value at each key. Its paths are relative to `folder`."""
    changed = dict(study)
    # A whole input is set before any of its arguments.
    for key in sorted(changes, key=lambda key: sum(key.startswith(f"{other}.") for other in changes)):
        section, name, rest = [*key.split(".", 2), "", ""][:3]
        try:
            if section == "parameters" and rest and kind_of(parameter_fields(changed).get(name)) == "inputs":
                inputs = _with_input(_inputs(changed, name, folder), rest, changes[key])
                changed = _set(changed, f"{section}.{name}", inputs)
                if (own := _first(inputs, rest))[1] == "" and quantity(changes[key]):
                    changed = _uncorrelated(changed, own[0])
            else:
                changed = _set(changed, key, changes[key])
        except InputError as error:
            raise InputError(error.message, key) from None
    return changed


def _uncorrelated(study: dict[str, Any], name: str) -> dict[str, Any]:
    """An input that is held fixed has no correlations."""
    for key, field in parameter_fields(study).items():
        if kind_of(field) == "correlations" and isinstance(pairs := study["parameters"].get(key), list):
            kept = [pair for pair in pairs if not (isinstance(pair, list | tuple) and name in pair[:2])]
            study = _set(study, f"parameters.{key}", kept)
    return study


def unit_at(study: Mapping[str, Any], key: str, folder: Path | None = None) -> str:
    """The unit that a bare number takes at a key."""
    section, name, rest = [*key.split(".", 2), "", ""][:3]
    if section != "parameters" or not rest or kind_of(parameter_fields(study).get(name)) != "inputs":
        return ""
    inputs = _inputs(study, name, folder)
    own, argument = _first(inputs, rest)
    given = inputs.get(own)
    text, stated = (
        (given.get("distribution"), given.get("unit")) if isinstance(given, Mapping) else (given, "")
    )
    if not argument:
        return str(stated or _own_unit(text))
    found = quantity(_argument(text, argument))
    return (found and found[1]) or str(stated or "") * is_in_own_unit(argument.rpartition(".")[2])


def is_in_own_unit(argument: str) -> bool:
    return role(argument) in ("place", "spread")


def _inputs(study: Mapping[str, Any], name: str, folder: Path | None) -> Mapping[str, Any]:
    parameters = study.get("parameters")
    given = parameters.get(name, {}) if isinstance(parameters, Mapping) else {}
    given = tabled_inputs(given, folder or Path())
    if not isinstance(given, Mapping):
        raise InputError("The table of inputs could not be read.")
    return given


def _first(table: Mapping[str, Any], path: str) -> tuple[str, str]:
    """A path's first name and its rest. A name with dots in it is quoted, or is one that the table has."""
    if quoted := re.fullmatch(r'"([^"]*)"(?:\.(.*))?', path):
        return quoted[1], quoted[2] or ""
    known = (name for name in map(str, table) if f"{path}.".startswith(f"{name}."))
    name = max(known, key=len, default=path.partition(".")[0])
    return name, path[len(name) + 1 :]


def _set(holder: Any, path: str, value: Any, name: str = "") -> Any:
    if not path:
        return value
    if isinstance(holder, Mapping):
        name, rest = _first(holder, path)
        return {**holder, name: _set(holder.get(name, {}), rest, value, name)}
    if isinstance(holder, list | tuple) and len(holder) == len(ENDS) and path in ENDS:
        return [value if end == path else old for end, old in zip(ENDS, holder, strict=True)]
    if (call := Call.of(holder)) is None:
        raise InputError(f"'{name}' is a single value, so it has no '{path}'.")
    if path == "distribution" or (_argument(holder, path) is None and call.takes(path)):
        return call.text(**{path: text_of(value)})
    if path in call.arguments:
        return call.text(**{path: _in_unit(value, _own_unit(call.arguments[path]))})
    outer, rest = _nested(call, path)
    if Call.of(inner := call.arguments.get(outer)):
        return call.text(**{outer: _set(inner, rest, value, name)})
    raise InputError(f"'{name}' has no argument '{path}'. It has {', '.join(call.arguments)}.")


def _argument(text: Any, path: str) -> str | None:
    if (call := Call.of(text)) is None:
        return None
    outer, rest = _nested(call, path)
    return call.arguments.get(path) or _argument(call.arguments.get(outer), rest)


def _nested(call: Call, path: str) -> tuple[str, str]:
    """The argument that a path leads into, and the rest. What `truncate` holds need not be named."""
    outer, _, rest = path.partition(".")
    return (outer, rest) if rest and outer in call.arguments else ("distribution", path)


def _with_input(inputs: Mapping[str, Any], path: str, value: Any) -> dict[str, Any]:
    name, rest = _first(inputs, path)
    if rest and name not in inputs and rest.partition(".")[0] not in ("distribution", "data", "readings"):
        raise InputError(f"There is no input '{name}'. {suggestion(name, inputs)}")
    given = inputs.get(name, {} if rest else None)
    details = given if isinstance(given, Mapping) else {}
    text = details.get("distribution", given)
    if not rest and isinstance(value, str | int | float):
        kept = {key: details[key] for key in ("description", "unit") if details.get(key)}
        if unit := "" if "unit" in kept else _own_unit(text):
            value = _in_unit(value, unit)
        changed = {"distribution": text_of(value), **kept} if kept else value
    elif (
        "distribution" in details and rest not in details and (_argument(text, rest) or rest not in _DETAILS)
    ):
        inside = rest if (call := Call.of(text)) and call.inner else rest.removeprefix("distribution.")
        changed = {**details, "distribution": _set(text, inside, value, name)}
    else:
        changed = _set(given, rest, value, name)
    return {**inputs, name: changed}


def _own_unit(text: Any) -> str:
    """That of a value, or of a distribution's values."""
    if call := Call.of(text):
        with contextlib.suppress(InputError):  # Its arguments may depend on other inputs.
            return Distribution.parse(text).unit
        own = (
            each for name, each in call.arguments.items() if name == "distribution" or is_in_own_unit(name)
        )
        return next(filter(None, map(_own_unit, own)), "")
    return found[1] if (found := quantity(text)) else ""


def _in_unit(value: Any, unit: str) -> str:
    is_bare = (found := quantity(value)) is not None and not found[1]
    return f"{text_of(value)} {unit}" if is_bare and unit else text_of(value)
