"""One setting of a study: its dotted key, and its value as typed in a form or after --set."""

import json
import tomllib
from collections.abc import Mapping
from typing import Any

from mcstudio.core.errors import InputError


def with_setting(study: Mapping[str, Any], path: str, value: Any) -> dict[str, Any]:
    """A copy of `study` in which a dotted path such as "samplers.normal" has `value`."""
    key, _, rest = path.partition(".")
    if not rest:
        return {**study, key: value}
    inner = study.get(key, {})
    if not isinstance(inner, Mapping):
        raise InputError(f"'{key}' is a single value, so it has no '{rest}'.", path)
    return {**study, key: with_setting(inner, rest, value)}


def parse_value(text: str) -> Any:
    """A TOML number, switch, list, table or quoted text; anything else stays as it was typed."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text
    return value if isinstance(value, int | float | str | list | dict) else text


def text_of(value: Any) -> str:
    """The reverse of `parse_value`, with every digit kept."""
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_nested, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_nested(key)} = {_nested(item)}" for key, item in value.items()) + "}"
    return repr(float(value)).removesuffix(".0") if isinstance(value, float) else str(value)


def _nested(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else text_of(value)
