"""Plain data as TOML. Unlike `tomli_w` alone, it keeps a matrix's rows on one line each, and keeps
keys in order, on which a run's bits may depend."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import tomli_w

WIDTH = 100


def toml_text(data: Mapping[str, Any]) -> str:
    tables_last = dict(sorted(data.items(), key=lambda item: isinstance(item[1], Mapping)))
    return "\n".join(_section(tables_last, "")).lstrip("\n") + "\n"


def _section(table: Mapping[str, Any], name: str) -> Iterator[str]:
    items = [(_key(key), value) for key, value in table.items() if value is not None]
    # A table can have a heading of its own only if no plain value follows it.
    plain = max((at + 1 for at, (_, value) in enumerate(items) if not isinstance(value, Mapping)), default=0)
    if name and (plain or not items):
        yield f"\n[{name}]"
    for key, value in items[:plain]:
        yield from _assignments(key, value)
    for key, value in items[plain:]:
        yield from _section(value, f"{name}.{key}" if name else key)


def _assignments(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping) and value:
        for inner, item in value.items():
            yield from _assignments(f"{key}.{_key(inner)}", item)
    elif isinstance(value, list | tuple):
        yield f"{key} = {_list(value, WIDTH - len(key) - 3)}"
    elif value is not None:
        yield f"{key} = {_literal(value)}"


def _list(items: list[Any] | tuple[Any, ...], room: int) -> str:
    texts = [_literal(item) for item in items]
    nested = len(items) > 1 and any(isinstance(item, list | tuple | Mapping) for item in items)
    if not nested and sum(len(text) + 2 for text in texts) <= room:
        return f"[{', '.join(texts)}]"
    lines: list[str] = []
    for text in texts:
        if nested or not lines or len(lines[-1]) + len(text) + 2 > WIDTH:
            lines.append("   ")
        lines[-1] += f" {text},"
    return "\n".join(["[", *lines, "]"])


def _literal(value: Any) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, Mapping):
        pairs = (f"{_key(key)} = {_literal(item)}" for key, item in value.items() if item is not None)
        return f"{{{', '.join(pairs)}}}"
    if value is None or isinstance(value, os.PathLike):
        value = "" if value is None else os.fspath(value)
    multiline = isinstance(value, str) and "\r" not in value
    return tomli_w.dumps({"x": value}, multiline_strings=multiline).removeprefix("x = ").removesuffix("\n")


def _key(key: Any) -> str:
    return tomli_w.dumps({str(key): 0}).removesuffix(" = 0\n")
