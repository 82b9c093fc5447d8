"""A study on its way from a file, an example or a form, and one that is open for editing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mcstudio.api.parameters import Parameters
from mcstudio.api.schedule import Stop
from mcstudio.core.errors import InputError, suggestion
from mcstudio.plugin_host import registry
from mcstudio.study import examples, scenarios
from mcstudio.study.fields import fields_of, with_tables_read
from mcstudio.study.files import input_files, read_study
from mcstudio.study.job import Study, placing_keys, preferred_samplers
from mcstudio.study.migrations import FORMAT, upgraded
from mcstudio.study.scenarios import Scenario
from mcstudio.toolkit.input_table import InputTable

#: Begins a paragraph of a description that says how a table was read.
IMPORTED = "Inputs were read from "


@dataclass(frozen=True)
class Document:
    study: Mapping[str, Any]
    #: What the study's paths are relative to.
    folder: Path = Path()
    #: Where Save writes; None until it has a file of its own.
    path: Path | None = None
    modified: bool = False
    #: The files that its tables in memory came from.
    sources: frozenset[Path] = frozenset()
    #: Whether it is a new study, which has yet to be filled in.
    blank: bool = False
    #: Whether it is its estimator's own example.
    starter: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "study", upgraded(self.study))  # Before anything can edit it.

    def inputs(self) -> frozenset[Path]:
        """The files that no export of its results may replace."""
        return self.sources | input_files([self.study], self.folder) | input_files(self.path, Path())


def read_document(path: Path, *, own_file: bool = True) -> Document:
    """Without `own_file`, as for an example, saving asks for a new name."""
    return editable(Document(read_study(path), path.parent, path if own_file else None))


def blank_document(estimator: str) -> Document:
    """Nothing of the estimator's example is left but its choices. A matrix that is needed holds zeros."""
    found, parameters = registry.current().estimator(estimator), {}
    for field in fields_of(found.Parameters):
        if field.options and field.name in found.example:
            parameters[field.name] = found.example[field.name]
        elif field.required and field.editor and field.editor.kind in ("matrix", "vector"):
            parameters[field.name] = [[0] * 3 if field.editor.kind == "matrix" else 0] * 3
    return editable(Document({"estimator": estimator, "parameters": parameters}, blank=True))


def starter_document(estimator: str) -> Document:
    """The estimator's own example, which is ready to run."""
    parameters = registry.current().estimator(estimator).example
    return editable(Document({"estimator": estimator, "parameters": parameters}, starter=True))


def editable(document: Document) -> Document:
    """With its tables read. It refuses only what a form has no place for, and not bad values."""
    with placing_keys(document.study):
        return _editable(document)


def _editable(document: Document) -> Document:
    study = document.study
    outline = Study.parse({key: value for key, value in study.items() if key not in ("seed", "stop")})
    plugins = registry.current()
    estimator = plugins.estimator(outline.estimator)
    _refuse_unknown_keys("parameters", outline.parameters, estimator.Parameters)
    _refuse_unknown_keys("stop", study.get("stop", {}), Stop)
    names = {
        **registry.DEFAULT_SAMPLERS,
        **preferred_samplers(estimator, outline.parameters),
        **outline.samplers,
    }
    for kind in {*outline.samplers, *outline.sampler_parameters}:
        model = plugins.sampler(kind, names[kind]).Parameters
        _refuse_unknown_keys(f"sampler_parameters.{kind}", outline.sampler_parameters.get(kind, {}), model)
    parameters = with_tables_read(estimator.Parameters, outline.parameters, document.folder)
    return replace(document, study={**study, "parameters": parameters}, sources=document.inputs())


def _refuse_unknown_keys(section: str, values: Any, model: type[Parameters]) -> None:
    if not isinstance(values, Mapping):
        raise InputError(f"Must be a table, such as [{section}].", section)
    for key in values.keys() - model.model_fields.keys():
        raise InputError(f"Unknown key '{key}'. {suggestion(key, model.model_fields)}", f"{section}.{key}")


class OpenStudy:
    """A study as it has been typed so far, which need not be valid."""

    def __init__(self, document: Document) -> None:
        self.estimator: str = document.study["estimator"]
        self.folder, self.path, self.sources = document.folder, document.path, document.sources
        self.values = {key: value for key, value in document.study.items() if key != "versions"}
        self._untitled = registry.current().estimator(self.estimator).title
        is_shipped = self.path is None and self.folder == examples.FOLDER
        #: Whether it began as an example, of the gallery or of its estimator.
        self.is_example = document.starter or (is_shipped and not document.modified)
        #: Counts all edits.
        self.revision = 0
        #: Stands for all that a result depends on but its seed and its length. It is only ever compared.
        self.problem: object = object()
        self.saved_revision = -1 if document.modified else 0
        self._scenarios: dict[str, Scenario] | None = None
        for value in self.values.get("parameters", {}).values():
            if isinstance(value, InputTable):  # The form keeps only its rows.
                self.note_import("a table", value.notes, replaces=True)

    @property
    def scenarios(self) -> Mapping[str, Scenario]:
        """Each is held whole from before the first edit, so that no edit to the study changes it."""
        if self._scenarios is None:
            self._scenarios = scenarios.read(self.values, self.folder)
        return self._scenarios

    def set_scenarios(self, named: Mapping[str, Scenario]) -> None:
        self._scenarios = dict(named)

    @property
    def modified(self) -> bool:
        return self.revision != self.saved_revision

    @property
    def name(self) -> str:
        return self.path.name if self.path else self.title

    @property
    def title(self) -> str:
        return str(self.values.get("title") or (self.path.name if self.path else self._untitled))

    @property
    def settings(self) -> tuple[object, ...]:
        """Equal whenever the study asks for the same runs."""
        return (
            self.problem,
            *(self.values.get(key) or None for key in ("stop", "compare")),
            self.values.get("seed"),
        )

    def edit(self, changes: Mapping[str, Any], problem: object = None) -> None:
        """Without a `problem`, it is one that the study has never had."""
        self.set_scenarios(self.scenarios)
        self.values |= changes
        self.revision += 1
        self.problem = object() if problem is None else problem

    def leave_example(self) -> str:
        """An example's words must not label the user's own problem. Returns the description dropped."""
        own, imported = self._paragraphs()
        if self.path is not None or self.folder != examples.FOLDER or not own:
            return ""
        self.values.pop("title", None)
        self._describe(imported)
        return "\n\n".join(own)

    def note_import(self, origin: str, notes: Sequence[str], *, replaces: bool) -> None:
        """What the reader assumed or left out stays with the study, and so reaches its reports."""
        own, imported = self._paragraphs()
        new = [" ".join(f"{IMPORTED}{origin}. {' '.join(notes)}".split())] if notes else []
        self._describe([*own, *dict.fromkeys(new if replaces else imported + new)])

    def _paragraphs(self) -> tuple[list[str], list[str]]:
        """Those of the description that its author wrote, and those on imports."""
        parts = [each for each in str(self.values.get("description") or "").split("\n\n") if each]
        imported = [each for each in parts if each.startswith(IMPORTED)]
        return [each for each in parts if each not in imported], imported

    def _describe(self, paragraphs: Sequence[str]) -> None:
        self.values.pop("description", None)
        if paragraphs:
            self.values["description"] = "\n\n".join(paragraphs)

    def document(self) -> Document:
        values = {**self.values, "format": FORMAT}
        if self._scenarios is not None:
            values["scenarios"] = scenarios.stored(values, self._scenarios)
        study = {key: values[key] for key in Study.model_fields if values.get(key) not in (None, {})}
        return Document(study, self.folder, self.path, self.modified, self.sources)
