"""A study's [compare] table, and the valid jobs that it describes."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydantic

from mcstudio.api.parameters import Parameters
from mcstudio.comparison import labels
from mcstudio.core.errors import InputError, suggestion
from mcstudio.study import fingerprint
from mcstudio.study.files import input_files
from mcstudio.study.job import Job, Study, fresh_seed, placing_keys, prepare
from mcstudio.study.keys import with_settings
from mcstudio.study.settings import text_of

DEFAULT_REPEATS = 100
MAX_REPEATS = 100_000
MAX_COMBINATIONS = 256
VARIABLE = ("samplers", "sampler_parameters", "parameters", "stop", "estimator")
LONGEST_LABEL = 60


def dotted(table: Any) -> Any:
    """TOML reads an unquoted `a.b = 1` as a table in a table; this makes it the key "a.b" again."""
    return dict(labels.leaves(table)) if isinstance(table, Mapping) else table


class Printed(Parameters):
    """One result from elsewhere, such as a paper, and the settings that gave it."""

    when: dict[str, Any] = {}
    values: dict[str, float]

    _flatten = pydantic.field_validator("when", "values", mode="before")(dotted)


class Settings(Parameters):
    vary: dict[str, list[Any]] = {}
    repeats: int = pydantic.Field(DEFAULT_REPEATS, ge=2, le=MAX_REPEATS)
    truth: dict[str, float] = {}
    printed: list[Printed] = []
    #: Settings that all the printed results share.
    printed_for: dict[str, Any] = {}

    _flatten = pydantic.field_validator("vary", "truth", "printed_for", mode="before")(dotted)

    @classmethod
    def of(
        cls,
        study: Mapping[str, Any],
        vary: Mapping[str, Sequence[Any]] | None = None,
        repeats: int | None = None,
    ) -> "Settings":
        """The study's own settings, with any that are given in their place."""
        given = {key: value for key, value in (("vary", vary), ("repeats", repeats)) if value is not None}
        with placing_keys(study):
            table = Study.parse(study).compare
        try:
            return cls.parse({**table, **given})
        except InputError as error:
            raise error.within("compare") from None


@dataclass(frozen=True)
class Combination:
    #: The value of each varied key, for the tables.
    cells: tuple[str | int | float, ...]
    #: Empty when nothing is varied.
    label: str
    #: The same without its stop rule.
    family: str
    job: Job
    printed: Mapping[str, float]


@dataclass(frozen=True)
class Plan:
    study: Mapping[str, Any]
    settings: Settings
    seed: int
    combinations: tuple[Combination, ...]
    #: The files that its study and data came from.
    inputs: frozenset[Path]
    #: What the study's paths are relative to.
    folder: Path

    @property
    def varies_count(self) -> bool:
        return any(len(values) > 1 and _is_stop(key) for key, values in self.settings.vary.items())

    def seeds(self) -> list[int]:
        """One for each repeat, the same in every combination, and short enough for a spreadsheet."""
        words = np.random.SeedSequence(self.seed).generate_state(self.settings.repeats, np.uint64)
        return [int(word) >> 15 for word in words]

    def warnings(self, drawn: set[str] | None = None) -> Iterator[str]:
        """`drawn` has the kinds of sampler that the runs drew from, once that is known."""
        jobs = [combination.job for combination in self.combinations]
        used = {kind for job in jobs for kind in job.kinds_in_use()} if drawn is None else drawn
        for key in self.settings.vary:
            section, kind, *_ = [*key.split("."), ""]
            if section.startswith("sampler") and kind and kind not in used:
                yield f"This study draws from no {kind} sampler, so varying that changes nothing."
        if self.settings.printed and not any(combination.printed for combination in self.combinations):
            yield "The study's printed results are for other settings than these, so they are not shown."
        if any(job.stop.seconds is not None for job in jobs):
            yield "Runs that stop by time vary in length, so the seed does not fix these figures."


def plan(
    study: Mapping[str, Any],
    settings: Settings,
    folder: Path,
    source: Sequence[Path] = (),
    field: str = "compare.vary",
) -> Plan:
    """Validates every combination. `source` is the study's own file, if any; `field` is for errors."""
    for key, values in settings.vary.items():
        _check_varied(key, values, field)
    count = math.prod(map(len, settings.vary.values()))
    if count > MAX_COMBINATIONS:
        raise InputError(f"That makes {count:,} combinations; the limit is {MAX_COMBINATIONS}.", field)
    columns = [list(zip(values, _cells(values), strict=True)) for values in settings.vary.values()]
    combinations = tuple(
        _combination(study, settings, chosen, folder) for chosen in itertools.product(*columns)
    )
    seed = Study.parse(study).seed
    inputs = frozenset({*source, *input_files([study, settings.vary], folder)})
    return Plan(study, settings, fresh_seed() if seed is None else seed, combinations, inputs, folder)


def _check_varied(key: str, values: list[Any], field: str) -> None:
    section = key.partition(".")[0]
    if section not in VARIABLE:
        hint = f"A key looks like samplers.normal, parameters.{key} or stop.samples."
        if "." in key:
            hint = suggestion(section, VARIABLE)
        raise InputError(f"'{key}' cannot be varied. {hint}", field)
    if not values:
        raise InputError(f"Give at least one value for {key}.", field)


def _cells(values: list[Any]) -> list[str | int | float]:
    cells: list[str | int | float] = []
    for place, value in enumerate(values, 1):
        text = " ".join(text_of(value).split())
        if isinstance(value, int | float) and not isinstance(value, bool):
            cells.append(value)
        else:
            cells.append(text if len(text) <= LONGEST_LABEL else f"{text[: LONGEST_LABEL - 20]}… ({place})")
    return cells


def _combination(
    study: Mapping[str, Any], settings: Settings, chosen: Sequence[tuple[Any, Any]], folder: Path | None
) -> Combination:
    cells = tuple(cell for _, cell in chosen)
    named = [f"{key} = {cell}" for key, cell in zip(settings.vary, cells, strict=True)]
    try:
        study = with_settings(
            study, {key: value for key, (value, _) in zip(settings.vary, chosen, strict=True)}, folder
        )
        job = prepare(study, folder)
    except InputError as error:
        context = f" (with {', '.join(named)})" if named else ""
        raise InputError(
            error.message + context, error.field, cell=error.cell, position=error.position
        ) from None
    resolved = {
        "estimator": job.estimator.name,
        "samplers": {k: c.sampler.name for k, c in job.choices.items()},
    }
    words = {key: labels.phrase(resolved, key, cell) for key, cell in zip(settings.vary, cells, strict=True)}
    family = ", ".join(each for key, each in words.items() if not _is_stop(key))
    return Combination(cells, ", ".join(words.values()), family, job, _printed(study, job, settings, folder))


def _printed(
    study: Mapping[str, Any], job: Job, settings: Settings, folder: Path | None
) -> Mapping[str, float]:
    """A result from elsewhere is shown only beside the very settings that gave it."""
    flat = dotted(study)
    for entry in settings.printed:
        named = {*entry.when, *settings.printed_for} >= settings.vary.keys()
        if named and all(flat.get(key) == value for key, value in entry.when.items()):
            try:
                theirs = prepare(
                    with_settings({**study, "seed": job.seed}, settings.printed_for, folder), folder
                )
            except InputError:
                break
            if (theirs.stop, fingerprint.inputs(theirs.study())) == (
                job.stop,
                fingerprint.inputs(job.study()),
            ):
                return entry.values
    return {}


def _is_stop(key: str) -> bool:
    return key.partition(".")[0] == "stop"
