"""Reads a `Parameters` class: what each field is called, and which editor suits it."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from mcstudio.api.parameters import Editor, Parameters
from mcstudio.api.table_fields import Data, SquareMatrix, SymmetricMatrix, Vector
from mcstudio.core.errors import InputError


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    help: str
    default: Any
    required: bool
    shown_when: Mapping[str, list[Any]]
    editor: Editor | None
    #: The annotation and every type within it.
    types: tuple[Any, ...]

    @property
    def optional(self) -> bool:
        return type(None) in self.types

    @property
    def options(self) -> list[Any]:
        return [option for part in self.types if get_origin(part) is Literal for option in get_args(part)]


def fields_of(model: type[Parameters]) -> list[Field]:
    found = []
    for name, info in model.model_fields.items():
        parts = (*info.metadata, *_parts(info.annotation))
        extra: Any = info.json_schema_extra or {}
        found.append(
            Field(
                name,
                info.title or name.replace("_", " ").capitalize(),
                info.description or "",
                None if info.is_required() else info.get_default(call_default_factory=True),
                info.is_required(),
                extra.get("shown_when", {}),
                next((part for part in parts if isinstance(part, Editor)), None),
                parts,
            )
        )
    return found


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from _parts(argument)


class _Tables(Parameters):
    symmetric: SymmetricMatrix | None = None
    matrix: SquareMatrix | None = None
    vector: Vector | None = None
    data: Data | None = None


def with_tables_read(model: type[Parameters], values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """`values` with each matrix and table in memory. One that cannot be read is left for validation."""

    def read(kind: str, value: Any) -> Any:
        with contextlib.suppress(InputError):
            return getattr(_Tables.parse({kind: value}, folder), kind)
        return value

    loaded = dict(values)
    for field in fields_of(model):
        kind, value = field.editor.kind if field.editor else "", values.get(field.name)
        if kind in _Tables.model_fields and value is not None:
            # One that should be symmetric and is not is still read, so that its fault can be shown.
            symmetric = field.editor is not None and field.editor.symmetric
            loaded[field.name] = read(kind, read("symmetric", value) if symmetric else value)
        elif kind == "inputs" and isinstance(value, Mapping):
            loaded[field.name] = {
                name: {**item, "data": read("data", item.get("data"))} if isinstance(item, Mapping) else item
                for name, item in value.items()
            }
    return loaded
