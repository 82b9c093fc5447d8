"""A digest of a function as it is in memory: its code, and all that the compiler would freeze into it."""

import hashlib
import re
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

#: Their code is not followed: it changes only with their versions, which the cache keys on.
LIBRARIES = sys.stdlib_module_names | {"numpy", "numba", "llvmlite", "scipy"}


def code_digest(function: FunctionType, options: Mapping[str, Any]) -> str:
    parts = _parts((sys.version, options, function), (), set())
    return hashlib.sha256("\n".join(parts).encode(errors="backslashreplace")).hexdigest()[:16]


def _parts(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[str]:
    """`names` are those in the code that refers to `value`, any of which could be an attribute of it."""
    yield type(value).__name__
    inner: Any = ()
    if isinstance(value, np.ndarray):
        yield f"{value.dtype} {value.shape} {value.strides} {hashlib.sha256(value.tobytes()).hexdigest()}"
    elif isinstance(value, tuple | list):
        inner = len(value), *getattr(value, "_fields", ()), *value
    elif isinstance(value, Mapping):
        inner = tuple(value.items())
    elif isinstance(value, set | frozenset):
        inner = sorted(map(repr, value))
    elif isinstance(value, CodeType):
        inner = value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames, value.co_consts
    elif not (isinstance(value, ModuleType) or callable(value)):
        yield _text(value)
    elif (visit := (id(value), names if isinstance(value, ModuleType | type) else ())) not in seen:
        seen.add(visit)
        if isinstance(value, FunctionType):
            names = _names_in(value.__code__)
        inner = _members(value, names)
    else:
        yield _name(value)
    for part in inner:
        yield from _parts(part, names, seen)


def _members(value: Any, names: tuple[str, ...]) -> tuple[Any, ...]:
    # A kernel, or one of Numba's own wrappers.
    if (wrapped := getattr(value, "__dict__", {}).get("__wrapped__")) is not None:
        return wrapped, vars(value).get("targetoptions")
    home = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
    if home.partition(".")[0] in LIBRARIES or not isinstance(value, FunctionType | ModuleType | type):
        return (_name(value),)
    scope = value.__globals__ if isinstance(value, FunctionType) else vars(value)
    used = {name: scope[name] for name in names if name in scope}
    if not isinstance(value, FunctionType):
        return _name(value), used, getattr(value, "_fields", ()), getattr(value, "_field_defaults", ())
    closure = [cell.cell_contents for cell in value.__closure__ or ()]
    # No name leads to a function that its module has given to `numba.extending.overload`.
    neighbours = [
        item.__code__ if isinstance(item, FunctionType) else item
        for item in list(scope.values())
        if isinstance(item, int | float) or (isinstance(item, FunctionType) and item.__globals__ is scope)
    ]
    return _name(value), value.__code__, value.__defaults__, value.__kwdefaults__, closure, used, neighbours


def _names_in(code: CodeType) -> tuple[str, ...]:
    nested = (name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names_in(inner))
    return (*code.co_names, *nested)


def _name(value: Any) -> str:
    return f"{getattr(value, '__module__', '')}.{getattr(value, '__name__', None) or _text(value)}"


def _text(value: Any) -> str:
    return re.sub(r" at 0x\w+>", ">", repr(value))  # An address differs in every process.
