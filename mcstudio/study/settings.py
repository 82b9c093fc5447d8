"""One setting of a study: its dotted key, and its value as typed in a form or after --set."""

import difflib
import json
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from mcstudio.api.schedule import Stop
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


def misplaced_key(study: Mapping[str, Any], homes: Mapping[str, Sequence[str]]) -> InputError | None:
    """The first key that belongs in another table. `homes` has each table's keys, and "" the top's."""
    for table, known in homes.items():
        given = study.get(table) if table else study
        for key in given if isinstance(given, Mapping) else ():
            home_of = {name: home for home, names in homes.items() for name in names} | dict.fromkeys(
                known, table
            )
            # A loose likeness suggests a misspelling well enough, but not a move as well.
            for name in difflib.get_close_matches(str(key), home_of, n=1, cutoff=0.85):
                if (home := home_of[name]) != table:
                    place = f"under [{home}], as {home}.{name}" if home else "at the top, above every [table]"
                    message = f"Unknown key '{key}' here. '{name}' belongs {place}."
                    return InputError(message, f"{table}.{key}" if table else str(key))
    return None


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


def stop_in_words(typed: Mapping[str, Any], default: Stop | None, noun: str) -> str:
    try:
        stop = Stop.parse(typed) if typed else default
    except InputError:
        return "the rule has a mistake"
    if stop is None:
        return "by the estimator's own rule"
    rules = (
        stop.samples and f"at {stop.samples:,} {noun}",
        stop.tolerance and f"within ± {stop.tolerance:g}",
        stop.relative_tolerance and f"within ± {100 * stop.relative_tolerance:g}%",
        stop.seconds and f"after {stop.seconds:g} s",
    )
    return " or ".join(rule for rule in rules if rule) or "when converged"
