"""A study as the window holds it, and reading one without the window's thread."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcstudio.api.parameters import Parameters
from mcstudio.api.schedule import Stop
from mcstudio.core.errors import InputError, suggestion
from mcstudio.plugin_host import registry
from mcstudio.study.fields import with_tables_read
from mcstudio.study.files import read_study
from mcstudio.study.job import Study


@dataclass(frozen=True)
class Document:
    study: Mapping[str, Any]
    #: What the study's paths are relative to.
    folder: Path = Path()
    #: Where Save writes; None until it has a file of its own.
    path: Path | None = None
    modified: bool = False


def read_document(path: Path, *, own_file: bool = True) -> Document:
    """Refuses only what a form has no place for. Bad values are shown beside their fields."""
    study = read_study(path)
    outline = Study.parse({key: value for key, value in study.items() if key not in ("seed", "stop")})
    plugins = registry.current()
    model = plugins.estimator(outline.estimator).Parameters
    _refuse_unknown_keys("parameters", outline.parameters, model)
    _refuse_unknown_keys("stop", study.get("stop", {}), Stop)
    for kind in {*outline.samplers, *outline.sampler_parameters}:
        sampler = plugins.sampler(kind, outline.samplers.get(kind, registry.DEFAULT_SAMPLERS[kind]))
        _refuse_unknown_keys(
            f"sampler_parameters.{kind}", outline.sampler_parameters.get(kind, {}), sampler.Parameters
        )
    study["parameters"] = with_tables_read(model, outline.parameters, path.parent)
    return Document(study, path.parent, path if own_file else None)


def _refuse_unknown_keys(section: str, values: Any, model: type[Parameters]) -> None:
    if not isinstance(values, Mapping):
        raise InputError(f"Must be a table, such as [{section}].", section)
    for key in values.keys() - model.model_fields.keys():
        raise InputError(f"Unknown key '{key}'. {suggestion(key, model.model_fields)}", f"{section}.{key}")


def blank_document(estimator: str) -> Document:
    found = registry.current().estimator(estimator)
    return Document(
        {"estimator": estimator, "parameters": with_tables_read(found.Parameters, found.example, Path())}
    )
