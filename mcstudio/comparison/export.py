"""A comparison as files."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mcstudio.comparison.plan import Plan
from mcstudio.core.records import Record
from mcstudio.core.report import Table
from mcstudio.storage.output_folder import OutputFolder
from mcstudio.storage.provenance import versions
from mcstudio.storage.run_export import messages
from mcstudio.study.migrations import FORMAT


def export(folder: OutputFolder, plan: Plan, tables: Sequence[Table], warnings: Sequence[str]) -> list[Path]:
    remarks = messages([("warning", text) for text in warnings])
    study = _portable_study(plan)
    return folder.export([*tables, remarks], study, study.get("stop", {}))


def _portable_study(plan: Plan) -> dict[str, Any]:
    """Input data takes the place of paths. Defaults stay unwritten, as they can differ by combination."""
    jobs = [combination.job for combination in plan.combinations]
    loaded = [job.estimator.parameters.plain() for job in jobs]
    parameters = {
        name: loaded[0].get(name, given) for name, given in plan.study.get("parameters", {}).items()
    }
    vary = {key: list(values) for key, values in plan.settings.vary.items()}
    positions = itertools.product(*(range(len(values)) for values in vary.values()))
    for position, values in zip(positions, loaded, strict=True):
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
