"""Arguments that several commands share, and the study that they describe."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from mcstudio.cli.terminal import reserve_output, say
from mcstudio.core.errors import InputError, suggestion
from mcstudio.plugin_host import registry
from mcstudio.storage import store
from mcstudio.storage.checkpoint import CHECKPOINT_FILE
from mcstudio.storage.ownership import is_own
from mcstudio.study import examples
from mcstudio.study.files import STUDY_FILE, read_study
from mcstudio.study.keys import typed_values, with_settings
from mcstudio.study.settings import parse_value, with_setting
from mcstudio.workspace.documents import Document
from mcstudio.workspace.runs import Result, stored_result

settings = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change one key, as in samplers.normal=clt."
)
seed = click.option("--seed", type=int, help="The seed; without one, a fresh seed is drawn and reported.")
samples = click.option("--samples", metavar="COUNT", help="Stop at this many samples, such as 5000 or 1e9.")
workers = click.option(
    "--workers", type=click.IntRange(min=1), help="Worker count; one for each core by default."
)
as_json = click.option(
    "--json", "as_json", is_flag=True, callback=reserve_output, help="Print the result as JSON."
)
out = click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Write the results to this folder."
)
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace the results that are already in the folder."
)
_file = click.Path(dir_okay=False, path_type=Path)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help='A Dask scheduler, or "local" for worker processes.'
)
report_file = click.option(
    "--report", "report_file", type=_file, help="Write a report to this .pdf or .html file."
)
xlsx_file = click.option("--xlsx", "xlsx_file", type=_file, help="Write every table to this Excel workbook.")
author = click.option("--author", metavar="NAME", help="The author, for the report.")
notes = click.option("--notes", metavar="TEXT", help="Your own notes, for the report.")
draws_file = click.option("--draws", "draws_file", type=_file, help="Write the raw draws to this CSV file.")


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


def varied(settings: Sequence[str], folder: Path) -> dict[str, list[Any]]:
    """What each --vary gives. A key that is given again gains values."""
    found: dict[str, list[Any]] = {}
    for key, text in map(split_setting, settings):
        found.setdefault(key, []).extend(typed_values(text, lambda each: typed_value(each, folder)))
    return found


def load_study(
    source: str, settings: Sequence[str] = (), seed: int | None = None, samples: str | None = None
) -> Document:
    """The study that a command's arguments describe."""
    named = _named_study(source)
    study = dict(named.study)
    for key, text in map(split_setting, settings):
        study = with_settings(study, {key: typed_value(text, named.folder)}, named.folder)
    if study.get("estimator") == source and "parameters" not in study:
        study["parameters"] = dict(registry.current().estimator(source).example)
        if study["parameters"]:
            say(f"No parameters were given, so this is the example problem of {source}.")
    if seed is not None:
        study["seed"] = seed
    return replace(named, study=study if samples is None else with_setting(study, "stop.samples", samples))


def open_run(name: str) -> Result:
    """A saved run's result, with no plugin's help."""
    result = stored_result(store.find(name), to_continue=False)
    if result.caveat:
        say(f"Warning: {result.caveat}")
    return result


def _named_study(source: str) -> Document:
    path, estimators = Path(source), registry.current().names("estimator")
    if source in estimators:
        return Document({"estimator": source})
    if source in examples.paths() and not path.is_file():
        return Document(read_study(examples.paths()[source]), examples.FOLDER)
    folder = store.find(source)
    has_study = os.path.isfile(folder / STUDY_FILE)  # noqa: PTH113
    if os.path.isfile(folder / CHECKPOINT_FILE):  # noqa: PTH113
        stored = open_run(source).document()
        if not has_study or is_own(folder / STUDY_FILE, folder):
            return stored
        say(f"{folder / STUDY_FILE} has been edited since the run, and is used as it is now.")
        return Document(read_study(folder / STUDY_FILE), folder, folder / STUDY_FILE, sources=stored.sources)
    if has_study:
        path = folder / STUDY_FILE
    if path.is_file() or path.suffix or path.name != source:
        return Document(read_study(path), path.parent, path)
    hint = suggestion(source, estimators) + registry.current().unavailable()
    raise InputError(f"'{source}' is not a study file, an estimator, an example or a saved run. {hint}")
