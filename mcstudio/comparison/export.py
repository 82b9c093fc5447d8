"""A comparison as files."""

import itertools
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mcstudio.comparison.plan import Plan
from mcstudio.core.errors import InputError
from mcstudio.core.records import Record
from mcstudio.core.report import Table
from mcstudio.storage.checkpoint import CHECKPOINT_FILE
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.storage.provenance import versions
from mcstudio.storage.run_export import messages
from mcstudio.study.keys import kind_of, parameter_fields
from mcstudio.study.migrations import FORMAT
from mcstudio.study.tables import read_as


def export(
    folder: OutputFolder,
    study: Mapping[str, Any],
    tables: Sequence[Table],
    warnings: Sequence[str],
    figures: Mapping[str, bytes] = {},
) -> list[Path]:
    remarks = messages([("warning", text) for text in warnings])
    return folder.export([*tables, remarks], study, study.get("stop", {}), figures=figures)


def folder_for(path: Path, plan: Plan, noun: str) -> OutputFolder:
    if (path / CHECKPOINT_FILE).exists():
        raise InputError(f"{path} holds a saved run. Export the {noun} into another folder.")
    return OutputFolder.for_new_results(path, plan.inputs, overwrite=True)


def portable_study(plan: Plan) -> dict[str, Any]:
    """Input data takes the place of paths. Defaults stay unwritten, as they can differ by combination."""
    jobs = [combination.job for combination in plan.combinations]
    loaded = [job.estimator.parameters.plain() for job in jobs]
    fields = parameter_fields(plan.study)
    parameters = {
        name: read_as("inputs", given, plan.folder)
        if kind_of(fields.get(name)) == "inputs"
        else loaded[0].get(name, given)
        for name, given in plan.study.get("parameters", {}).items()
    }
    vary = {key: list(values) for key, values in plan.settings.vary.items()}
    positions = itertools.product(*(range(len(values)) for values in vary.values()))
    for position, values in zip(positions, loaded, strict=False):
        for key, index in zip(vary, position, strict=True):
            section, _, rest = key.partition(".")
            name, _, part = rest.partition(".")
            if section == "parameters" and isinstance(values.get(name), Record):
                if part:  # Such as the sheets of one file, which must then travel with the study.
                    parameters[name] = plan.study.get("parameters", {}).get(name, {})
                else:
                    vary[key][index] = values[name]
    settings = {key: value for key, value in {**plan.settings.plain(), "vary": vary}.items() if value}
    return {
        "format": FORMAT,
        **plan.study,
        "seed": plan.seed,
        "parameters": parameters,
        "compare": settings,
        "versions": {name: version for job in jobs for name, version in versions(job).items()},
    }
