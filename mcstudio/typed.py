"""Values as people type them on one line, in a form or after --set."""

import json
import tomllib
from collections.abc import Mapping
from typing import Any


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
