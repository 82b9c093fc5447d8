"""Typed parameters. One declaration gives the form, the study file's keys and their validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, get_args

import pydantic
from pydantic_core import ErrorDetails, PydanticUndefined

from mcstudio.core.errors import InputError, suggestion

EditorKind = Literal[
    "matrix",
    "vector",
    "data",
    "column",
    "columns",
    "formula",
    "formulas",
    "distribution",
    "bounds",
    "inputs",
    "outputs",
    "percentiles",
    "distributions",
    "correlations",
]


@dataclass(frozen=True)
class Editor:
    """`Annotated` metadata that picks a field's widget when its plain type is not enough.

    `names_from` lists sibling fields that supply names: the formulas whose variables need a row of
    bounds or inputs, the table whose columns can be picked, or the inputs that can be correlated.
    """

    kind: EditorKind
    names_from: tuple[str, ...] = ()
    symmetric: bool = False
    large: bool = False


def parameter(
    default: Any = PydanticUndefined,
    *,
    help: str,
    label: str | None = None,
    shown_when: Mapping[str, Sequence[Any]] | None = None,
    known_for: Sequence[str] = (),
    **limits: Any,
) -> Any:
    """Declare a field of a `Parameters` class.

    `shown_when` hides the field unless each sibling named has one of the values listed. `known_for` marks
    a known answer, and names the siblings that state its problem. `limits` are pydantic's:
    `ge`, `gt`, `le`, `lt` and so on.
    """
    visibility: dict[str, Any] = {name: list(values) for name, values in (shown_when or {}).items()}
    extra: dict[str, Any] = {"shown_when": visibility, "known_for": list(known_for)}
    return pydantic.Field(default, description=help, title=label, json_schema_extra=extra, **limits)


class Parameters(pydantic.BaseModel):
    """Base of every plugin's parameters. A validator raises `InputError` to refuse a value."""

    model_config = pydantic.ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        validate_default=True,
        defer_build=True,
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], folder: Path | None = None) -> Self:
        """Validate plain data, in which paths are relative to `folder`."""
        try:
            return cls.model_validate(values, context={"folder": folder or Path()})
        except pydantic.ValidationError as error:
            # A misspelled key also makes the right one go missing; the misspelling is the cause.
            details = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
            raise _input_error(cls, details) from None

    def plain(self) -> dict[str, Any]:
        """Data without paths that `parse` turns back into these parameters.

        A value of a type that TOML cannot hold needs a `plain()` method of its own. Matrices and
        tables stay as they are, for whoever writes them to choose a form that suits their size.
        """
        return {name: _plain(value) for name, value in self if value is not None}


def _plain(value: Any) -> Any:
    if hasattr(value, "plain"):
        return value.plain()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


_PLAIN_WORDS = {
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "Must be a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "Must be a number, such as 0.01 or 1e-3"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "Must be true or false"),
    **dict.fromkeys(("dict_type", "model_type"), "Must be a table of keys and values"),
    "int_parsing_size": "Must be a far smaller number",
    "list_type": "Must be a list, such as [1, 2]",
    "string_type": "Must be text",
}


def _input_error(model: type[pydantic.BaseModel], details: ErrorDetails) -> InputError:
    place = ".".join(str(part) for part in details["loc"])
    context = details.get("ctx", {})
    if isinstance(cause := context.get("error"), InputError):
        return cause.within(place)
    if cause is not None:
        return InputError(str(cause), place)
    if details["type"] == "missing":
        return InputError("A value is needed.", place)
    if details["type"] == "extra_forbidden":
        *parents, key = (str(part) for part in details["loc"])
        return InputError(f"Unknown key '{key}'. {suggestion(key, _keys(model, parents))}", place)
    given = repr(details["input"])
    shown = f", not {given}" if len(given) <= 40 else ""
    rule = _PLAIN_WORDS.get(details["type"]) or details["msg"].replace("Input should", "Must", 1)
    return InputError(f"{rule}{shown}.", place)


def _keys(model: type[pydantic.BaseModel], parents: list[str]) -> list[str]:
    if not parents:
        return list(model.model_fields)
    field = model.model_fields.get(parents[0])
    for inner in (field.annotation, *get_args(field.annotation)) if field else ():
        if isinstance(inner, type) and issubclass(inner, pydantic.BaseModel):
            return _keys(inner, parents[1:])
    return []
