"""Arguments that several commands share, and the study that they describe."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from mcstudio.cli.terminal import say
from mcstudio.core.errors import InputError, suggestion
from mcstudio.plugin_host import registry
from mcstudio.study import examples
from mcstudio.study.files import read_study
from mcstudio.study.settings import parse_value, with_setting

settings = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change one key, as in samplers.normal=clt."
)
seed = click.option("--seed", type=int, help="The seed; without one, a fresh seed is drawn and reported.")
samples = click.option("--samples", metavar="COUNT", help="Stop at this many samples, such as 5000 or 1e9.")
workers = click.option(
    "--workers", type=click.IntRange(min=1), help="Worker count; one for each core by default."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
out = click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Write the results to this folder."
)
overwrite = click.option("--overwrite", is_flag=True, help="Let --out replace the results already there.")


def split_setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"'{text}' must look like KEY=VALUE, as in samplers.normal=clt.")
    return key.strip(), value.strip()


def typed_value(text: str, folder: Path) -> Any:
    """A value for a study in `folder`. A path is relative to where it was typed, not to the study."""
    value = parse_value(text)
    if isinstance(value, str) and folder != Path() and Path(value).suffix and os.path.isfile(value):  # noqa: PTH113
        return str(Path(value).resolve())
    return value


def load_study(
    source: str, settings: Sequence[str] = (), seed: int | None = None, samples: str | None = None
) -> tuple[dict[str, Any], Path]:
    """The study that a command's arguments describe, and the folder that its paths are relative to."""
    study, folder = _named_study(source)
    for key, text in map(split_setting, settings):
        study = with_setting(study, key, typed_value(text, folder))
    if study.get("estimator") == source and "parameters" not in study:
        study["parameters"] = dict(registry.current().estimator(source).example)
        if study["parameters"]:
            say(f"No parameters were given, so this is the example problem of {source}.")
    if seed is not None:
        study["seed"] = seed
    return (study if samples is None else with_setting(study, "stop.samples", samples)), folder


def _named_study(source: str) -> tuple[dict[str, Any], Path]:
    path, estimators = Path(source), registry.current().names("estimator")
    if source in estimators:
        return {"estimator": source}, Path()
    if path.is_file() or path.suffix or path.name != source:
        return read_study(path), path.parent
    if source in examples.paths():
        return read_study(examples.paths()[source]), examples.FOLDER
    hint = suggestion(source, estimators) + registry.current().unavailable()
    raise InputError(f"'{source}' is not a study file, an estimator or an example. {hint}")
