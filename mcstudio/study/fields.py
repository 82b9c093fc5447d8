"""Reads a `Parameters` class: what each field is called, and which editor suits it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from mcstudio.api.parameters import Editor, Parameters
from mcstudio.study.tables import read_as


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
    #: If it is a known answer, the fields that state its problem.
    known_for: tuple[str, ...] = ()

    @property
    def is_whole(self) -> bool:
        return int in self.types and float not in self.types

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
                tuple(extra.get("known_for", ())),
            )
        )
    return found


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for argument in get_args(annotation):
            yield from _parts(argument)


def with_tables_read(model: type[Parameters], values: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    """`values` with each matrix and table in memory. One that cannot be read is left for validation."""
    loaded = dict(values)
    for field in fields_of(model):
        if field.editor is not None and field.name in values:
            # One that should be symmetric and is not is still read, so that its fault can be shown.
            for kind in ("symmetric",) * field.editor.symmetric + (field.editor.kind,):
                loaded[field.name] = read_as(kind, loaded[field.name], folder)
    return loaded
