"""What made a result. It is stored with the run, so that its exports need nothing of a later day."""

import functools
import platform
from collections.abc import Mapping
from importlib import metadata
from typing import Any, Self

from mcstudio.api.estimator import AnyEstimator
from mcstudio.api.samplers import KINDS
from mcstudio.core.records import Record
from mcstudio.core.report import Report
from mcstudio.core.tables import AnyMatrix, DataTable
from mcstudio.study import fingerprint
from mcstudio.study.fields import fields_of
from mcstudio.study.job import Job
from mcstudio.study.tables import map_tables


class Provenance(Record, stored_as="provenance"):
    #: With its seed, every default, and its input data in place of any path.
    study: Mapping[str, Any]
    #: Of the program, its libraries, and the plugin behind each component in use.
    versions: Mapping[str, str]
    estimator_title: str
    estimator_description: str = ""
    sample_noun: str = "samples"
    #: What the reader said of each table in the study, in order. A side file cannot hold that.
    table_notes: tuple[tuple[str, ...], ...] = ()
    table_warnings: tuple[tuple[str, ...], ...] = ()
    #: The kinds of sampler that were drawn from, where that is known.
    drawn: tuple[str, ...] | None = None
    #: The name, the label and the kind of editor of each parameter that has a part in this study.
    fields: tuple[tuple[str, str, str], ...] = ()
    #: The names of those that have their default values.
    defaults: tuple[str, ...] = ()

    @classmethod
    def of(cls, job: Job) -> Self:
        return cls.of_study(job.study(), versions(job), type(job.estimator))

    @classmethod
    def of_study(
        cls, study: Mapping[str, Any], versions: Mapping[str, str], estimator: type[AnyEstimator]
    ) -> Self:
        tables: list[AnyMatrix | DataTable] = []
        map_tables(study, lambda table, _: tables.append(table))
        said = tuple(table.notes for table in tables), tuple(table.warnings for table in tables)
        values = study.get("parameters", {})
        declared = fields_of(estimator.Parameters)
        defaults = tuple(
            field.name
            for field in declared
            if isinstance(value := values.get(field.name), str | int | float) and value == field.default
        )
        fields = tuple(
            (field.name, field.label, field.editor.kind if field.editor else "")
            for field in declared
            if all(values.get(name) in wanted for name, wanted in field.shown_when.items())
        )
        about = estimator.title, estimator.description, estimator.sample_noun
        return cls(study, versions, *about, *said, fields=fields, defaults=defaults)

    @property
    def title(self) -> str:
        return str(self.study.get("title") or self.study["estimator"])

    @property
    def samplers(self) -> dict[str, str]:
        """By kind, the samplers that were drawn from."""
        if self.drawn is None:
            return self._offered
        return {kind: self.study["samplers"][kind] for kind in KINDS if kind in self.drawn}

    @property
    def unused_samplers(self) -> dict[str, str]:
        """By kind, those that the estimator could have drawn from, but did not."""
        return {kind: name for kind, name in self._offered.items() if kind not in self.samplers}

    @property
    def _offered(self) -> dict[str, str]:
        named = dict(key.split("/", 1) for key in self.versions if "/" in key)
        return {kind: named[kind] for kind in KINDS if kind in named}

    @property
    def shown_versions(self) -> dict[str, str]:
        return {
            **self.versions,
            **{f"{kind}/{name}": "not used" for kind, name in self.unused_samplers.items()},
        }

    def continued_by(self, job: Job) -> Self:
        """A version that has changed on the way reads as "0.1.0, then 0.2.0"."""
        now = self.of(job)
        both = {
            name: earlier if earlier.rpartition(" then ")[2] == version else f"{earlier}, then {version}"
            for name, version in now.versions.items()
            if (earlier := self.versions.get(name, "unknown"))
        }
        return now.replace(versions=both)

    def repeating(self, report: Report) -> dict[str, Any]:
        """The study to export, with the count that was reached as its stop rule.

        A clock or a click on Stop never ends a run at the same place twice, and a tolerance may have
        been set only after part of the run.
        """
        study, stop = dict(self.study), self.study.get("stop", {})
        ended_by_itself = report.status == "finished" and not stop
        if report.samples and not ended_by_itself:
            study["stop"] = {"samples": report.samples}
            if report.status != "finished" or stop.get("seconds") or stop.get("exact"):
                study["stop"]["exact"] = True  # It may have ended inside a round.
        return {**study, "versions": self.shown_versions}


def versions(job: Job) -> dict[str, str]:
    return {**_environment(), **fingerprint.plugin_versions(job)}


@functools.cache
def _environment() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("mcstudio", "numpy", "scipy", "numba")}
    system = {"python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}
    return {**libraries, **system}
