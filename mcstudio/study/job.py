"""A study is plain data. This is the one place that validates it, whichever interface it came from."""

import contextlib
import dataclasses
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pydantic

from mcstudio.api.estimator import AnyEstimator
from mcstudio.api.parameters import Parameters
from mcstudio.api.samplers import KINDS, Sampler
from mcstudio.api.schedule import Stop
from mcstudio.api.stream import Announcement, Mapper, SamplerChoice, Stream
from mcstudio.core.blas import one_blas_thread
from mcstudio.core.errors import InputError, blaming, suggestion
from mcstudio.core.tables import AnyMatrix, DataTable
from mcstudio.plugin_host import registry
from mcstudio.study.migrations import FORMAT
from mcstudio.study.settings import misplaced_key

MAX_SEED = 2**63 - 1  # The largest integer in TOML.
#: The keys that are only for people. No number depends on them.
WORDS = ("title", "description", "author", "notes")


class Study(Parameters):
    """The shape of a study file. The plugins that it names validate their own parameters."""

    format: int = pydantic.Field(FORMAT, ge=1)
    title: str = ""
    description: str = ""
    author: str = ""
    notes: str = ""
    estimator: str
    seed: int | None = pydantic.Field(None, ge=0, le=MAX_SEED)
    stop: Stop = pydantic.Field(default_factory=Stop)
    samplers: dict[str, str] = {}
    sampler_parameters: dict[str, dict[str, Any]] = {}
    parameters: dict[str, Any] = {}
    #: What a comparison of this study varies. A single run ignores it.
    compare: dict[str, Any] = {}
    #: What a sweep of it varies, and its named scenarios as their differences from it. A run ignores both.
    sweep: dict[str, Any] = {}
    scenarios: dict[str, dict[str, Any]] = {}
    #: What produced an exported study. A run ignores it.
    versions: dict[str, str] = {}

    @pydantic.model_validator(mode="before")
    @classmethod
    def _refuse_newer_format(cls, values: Any) -> Any:
        found = values.get("format") if isinstance(values, Mapping) else None
        if isinstance(found, int) and found > FORMAT:
            message = f"This study has format {found}, from a newer MC Studio; this one reads {FORMAT}."
            raise InputError(f"{message} Upgrade to open it.", "format")
        return values

    @pydantic.field_validator("samplers", "sampler_parameters")
    @classmethod
    def _known_kinds(cls, values: dict[str, Any]) -> dict[str, Any]:
        for kind in values:
            check_kind(kind)
        return values


@dataclass(frozen=True)
class Job:
    """A valid study with every default filled in, ready to run."""

    title: str
    description: str
    estimator: AnyEstimator
    choices: Mapping[str, SamplerChoice]
    seed: int
    stop: Stop
    #: The registry that its components came from, which a later reload does not change.
    plugins: registry.Registry
    #: The doubts of whatever read its matrices and tables.
    input_warnings: tuple[str, ...] = ()
    author: str = ""
    notes: str = ""

    def stream(
        self,
        *key: int,
        cancelled: threading.Event | None = None,
        drawn: set[str] | None = None,
        mapper: Mapper = map,
        listener: Callable[[Announcement], object] = id,
    ) -> Stream:
        return Stream(self.choices, self.seed, key, cancelled, drawn, mapper, listener)

    def replace(self, **changes: Any) -> "Job":
        return dataclasses.replace(self, **changes)

    def kinds_in_use(self) -> list[str]:
        samplers = {kind: choice.sampler for kind, choice in self.choices.items()}
        return kinds_in_use(type(self.estimator), dict(self.estimator.parameters), samplers)

    def is_default(self, kind: str) -> bool:
        """Whether the sampler of this kind is what a study that named none would get."""
        name = self.choices[kind].sampler.name
        return name == registry.DEFAULT_SAMPLERS[kind] or name == self.estimator.default_samplers(
            dict(self.estimator.parameters)
        ).get(kind)

    def components(self) -> list[str]:
        """The full names of its estimator and of the samplers that it may draw from."""
        kinds = [kind for kind in self.kinds_in_use() if kind in self.choices]
        return [f"estimator/{self.estimator.name}", *(f"{k}/{self.choices[k].sampler.name}" for k in kinds)]

    def study(self) -> dict[str, Any]:
        """A study that gives this very job again, with its input data in place of any path."""
        settings = {kind: choice.parameters.plain() for kind, choice in self.choices.items()}
        study = {
            "format": FORMAT,
            **{key: getattr(self, key) for key in WORDS},
            "estimator": self.estimator.name,
            "seed": self.seed,
            "stop": self.stop.plain(),
            "samplers": {kind: choice.sampler.name for kind, choice in self.choices.items()},
            "sampler_parameters": {kind: values for kind, values in settings.items() if values},
            "parameters": self.estimator.parameters.plain(),
        }
        return {key: value for key, value in study.items() if value not in ("", {})}


def prepare(values: Mapping[str, Any], folder: Path | None = None) -> Job:
    """Validate a study, whose paths are relative to `folder`. Raises `InputError`."""
    with placing_keys(values):
        return _prepared(Study.parse(values), folder)


@contextlib.contextmanager
def placing_keys(values: Mapping[str, Any]) -> Iterator[None]:
    """If the study is refused and has a key in the wrong table, say where the key belongs."""
    try:
        yield
    except InputError as error:
        homes = {"": list(Study.model_fields), "stop": list(Stop.model_fields), "samplers": list(KINDS)}
        if not isinstance(values, Mapping) or error.field == "format":
            raise
        with contextlib.suppress(InputError):
            estimator = registry.current().estimator(str(values.get("estimator")))
            homes["parameters"] = list(estimator.Parameters.model_fields)
        raise misplaced_key(values, homes) or error from None


def _prepared(study: Study, folder: Path | None) -> Job:
    with _field("estimator"):
        estimator_class = registry.current().estimator(study.estimator)
    with blaming(f"The estimator {study.estimator}"):
        names = {**preferred_samplers(estimator_class, study.parameters), **study.samplers}
    choices = choose_samplers(names, study.sampler_parameters, folder)
    with _field("parameters"), blaming(f"The estimator {study.estimator}"), one_blas_thread:
        parameters = estimator_class.Parameters.parse(study.parameters, folder)
        estimator = estimator_class(parameters, {kind: choice.sampler for kind, choice in choices.items()})
        stop = study.stop if study.stop.has_rule else estimator.default_stop()
    seed = fresh_seed() if study.seed is None else study.seed
    warnings = tuple(dict.fromkeys(_table_warnings(parameters)))
    words = {key: getattr(study, key) for key in WORDS}
    return Job(
        estimator=estimator,
        choices=choices,
        seed=seed,
        stop=stop,
        plugins=registry.current(),
        input_warnings=warnings,
        **words,
    )


def _table_warnings(value: Any) -> Iterator[str]:
    if isinstance(value, AnyMatrix | DataTable):
        yield from value.warnings
    elif isinstance(value, Parameters | dict | list):
        parts = vars(value) if isinstance(value, Parameters) else value
        for part in parts.values() if isinstance(parts, dict) else parts:
            yield from _table_warnings(part)


def preferred_samplers(estimator: type[AnyEstimator], values: Mapping[str, Any]) -> dict[str, str]:
    """The estimator's own defaults, apart from any that are switched off."""
    wanted = estimator.default_samplers(values)
    return {kind: name for kind, name in wanted.items() if name in registry.current().names(kind)}


def choose_samplers(
    names: Mapping[str, str], parameters: Mapping[str, Mapping[str, Any]], folder: Path | None = None
) -> dict[str, SamplerChoice]:
    """A sampler of each kind: the one named, or else the default."""
    plugins = registry.current()
    choices = {}
    for kind, default in registry.DEFAULT_SAMPLERS.items():
        name, given = names.get(kind, default), parameters.get(kind)
        if not given and (plain := plugins.without_parameters.get(f"{kind}/{name}")):
            choices[kind] = plain
            continue
        if kind not in names and default not in plugins.names(kind):
            continue  # A default that is switched off matters only to a study that draws from it.
        with _field(f"samplers.{kind}"):
            sampler = plugins.sampler(kind, name)
        with _field(f"sampler_parameters.{kind}"), blaming(f"The sampler {kind}/{sampler.name}"):
            choices[kind] = SamplerChoice(sampler, sampler.Parameters.parse(given or {}, folder))
    return choices


def kinds_in_use(
    estimator: type[AnyEstimator], values: Mapping[str, Any], samplers: Mapping[str, type[Sampler]]
) -> list[str]:
    """The kinds that an estimator draws from, directly or through its samplers."""
    used = list(estimator.sampler_kinds(values))
    for kind in used:
        if kind in samplers:
            used.extend(other for other in samplers[kind].uses if other not in used)
    return [kind for kind in KINDS if kind in used]


def check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"Unknown sampler kind '{kind}'. {suggestion(kind, KINDS)}")


def fresh_seed() -> int:
    # Short enough to read out, and for a spreadsheet or a JSON reader to hold exactly.
    return secrets.randbelow(10**9)


@contextlib.contextmanager
def _field(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        # An estimator may refuse a sampler or a stop rule, which are not among its parameters.
        raise error if error.field.startswith(("samplers.", "stop.")) else error.within(name) from None
