"""Brings what earlier releases stored up to today's format, in memory. Each step says what changed."""

import contextlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mcstudio.core.errors import InputError
from mcstudio.core.report import Report
from mcstudio.plugin_host import registry
from mcstudio.storage.provenance import Provenance
from mcstudio.study.files import STUDY_FILE, read_study
from mcstudio.study.fingerprint import digest

#: The format of checkpoints and of drafts.
FORMAT = 2


def check_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise InputError(
            f"{path} has format {found}, from a newer MC Studio; this one reads {FORMAT}. Upgrade to open it."
        )


def record(format: int, name: str, fields: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """A record's stored name and fields, as they are today."""
    if format < 2:  # Records were named by module and class.
        name = _RECORDS_OF_FORMAT_1.get(name, name)
        renamed = {"marks": "history"} if name == "run_state" else {}
        fields = {renamed.get(key, key): value for key, value in fields.items()}
    return name, fields


def part_name(format: int, name: str) -> str:
    return "position" if format < 2 and name == "state" else name


def header(fields: dict[str, Any]) -> dict[str, Any]:
    if fields["format"] < 2:  # It had plugins' versions and no state versions, and named no input files.
        versions = fields.pop("plugins")
        built_in = {
            key for key, version in versions.items() if version == "0.1.0" and key in _BUILT_INS_OF_0_1
        }
        fields |= {"state_versions": versions | dict.fromkeys(built_in, 1), "input_files": ()}
    return fields


def provenance_of_format_1(folder: Path, state_versions: dict[str, int | str]) -> Provenance:
    """The study was only beside the checkpoint, and libraries' versions only in its export."""
    study = read_study(folder / STUDY_FILE) if (folder / STUDY_FILE).exists() else {}
    plugins = {key: "0.1.0" if version == 1 else str(version) for key, version in state_versions.items()}
    versions = {**study.pop("versions", {}), "mcstudio": "0.1.0", **plugins}
    name = next(iter(plugins)).partition("/")[2]
    provenance = Provenance({**study, "estimator": name}, versions, name)
    with contextlib.suppress(InputError):
        provenance = Provenance.of_study(provenance.study, versions, registry.current().estimator(name))
    return provenance


def report_of_format_1(report: Report, folder: Path, estimator: str, inputs: Mapping[str, str]) -> Report:
    """It had no answers in words. `inputs` has the digests of the run's study."""
    if estimator not in ESTIMATORS_TO_REWORD:
        return report
    from mcstudio.storage import early_answers  # It brings in the numerics, which would slow every start.

    digests = {key.partition(".")[2]: each for key, each in inputs.items() if key.startswith("parameters.")}
    own = dict.fromkeys(digests)
    with contextlib.suppress(InputError, KeyError, AttributeError):  # The file may be gone, or edited.
        written = read_study(folder / STUDY_FILE)["parameters"].items()
        own |= {key: value for key, value in written if digest(value) == digests.get(key)}
    return early_answers.reworded(report, own)


ESTIMATORS_TO_REWORD = ("model", "statistic", "density")
_BUILT_INS_OF_0_1 = {
    f"{kind}/{name}"
    for kind, names in {
        "estimator": "density eigen integral linear-system model optimise pca pi queue-root statistic",
        "uniform": "sfc64 pcg64 mt19937 philox",
        "normal": "ziggurat box-muller clt butcher-1 butcher-2 inverse",
        "sphere": "gaussian rejection spherical spherical-published",
        "design": "random antithetic latin-hypercube sobol halton",
    }.items()
    for name in names.split()
}
#: Without those of density, integral and pca, whose states of that time are never read.
_RECORDS_OF_FORMAT_1 = {
    "mcstudio.api.plots.Band": "band",
    "mcstudio.api.plots.Bars": "bars",
    "mcstudio.api.plots.Curve": "curve",
    "mcstudio.api.plots.Image": "image",
    "mcstudio.api.plots.Plot": "plot",
    "mcstudio.api.plots.Rule": "rule",
    "mcstudio.api.plots.Scatter": "scatter",
    "mcstudio.api.plots.Steps": "steps",
    "mcstudio.api.report.Estimate": "estimate",
    "mcstudio.api.report.Findings": "findings",
    "mcstudio.api.report.History": "history",
    "mcstudio.api.report.Table": "table",
    "mcstudio.api.tables.DataTable": "data_table",
    "mcstudio.api.tables.Matrix": "matrix",
    "mcstudio.engine.position.Mark": "history_point",
    "mcstudio.engine.position.Position": "run_state",
    "mcstudio.stats.head.Head": "head",
    "mcstudio.stats.moments.Moments": "moments",
    "mcstudio.stats.quantiles.Sketch": "sketch",
    "mcstudio.stats.tails.Tail": "tail",
    "mcstudio_plugins.estimators.eigen.frames.Frame": "eigen.eigenpairs",
    "mcstudio_plugins.estimators.eigen.paper.Normals": "eigen.tally",
    "mcstudio_plugins.estimators.eigen.paper.Search": "eigen.direction_search",
    "mcstudio_plugins.estimators.eigen.paper.Trial": "eigen.published_pass",
    "mcstudio_plugins.estimators.eigen.sequential.Refinement": "eigen.refinement",
    "mcstudio_plugins.estimators.linear_system.Illustrations": "linear-system.state",
    "mcstudio_plugins.estimators.model.tally.ModelTally": "model.tally",
    "mcstudio_plugins.estimators.model.tally.OutputTally": "model.output",
    "mcstudio_plugins.estimators.model.tally.Pilot": "model.pilot",
    "mcstudio_plugins.estimators.optimise.estimator.Found": "optimise.tally",
    "mcstudio_plugins.estimators.optimise.estimator.State": "optimise.state",
    "mcstudio_plugins.estimators.optimise.search.Search": "optimise.search",
    "mcstudio_plugins.estimators.pi.Hits": "pi.tally",
    "mcstudio_plugins.estimators.queue_root.cycles.Cycles": "queue-root.tally",
    "mcstudio_plugins.estimators.statistic.tally.Latest": "statistic.latest",
    "mcstudio_plugins.estimators.statistic.tally.Statistics": "statistic.tally",
    "mcstudio_plugins.estimators.statistic.tally.Target": "statistic.target",
}
