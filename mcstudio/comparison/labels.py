"""A study's settings in the words of its form, and what sets one study apart from others."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mcstudio.api.parameters import Parameters
from mcstudio.api.schedule import Stop
from mcstudio.core.answers import typeset
from mcstudio.core.errors import InputError
from mcstudio.core.formatting import number
from mcstudio.core.report import Estimate
from mcstudio.formula import Distribution
from mcstudio.plugin_host import registry
from mcstudio.storage.provenance import Provenance
from mcstudio.study import fingerprint
from mcstudio.study.fields import Field, fields_of
from mcstudio.study.settings import text_of

#: A longer value is numbered, not quoted.
LONGEST_VALUE = 32
MOST_DIFFERENCES = 3


def leaves(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values in nested tables, by dotted key."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _field(study: Mapping[str, Any], key: str) -> tuple[Field | None, list[str]]:
    """The form's field for a key, unless its plugin has gone; and the key's parts from that field on."""
    section, *parts = key.replace('"', "").split(".")
    model: type[Parameters] = Stop if section == "stop" else Parameters
    with contextlib.suppress(InputError, LookupError):
        if section == "parameters":
            model = registry.current().estimator(study["estimator"]).Parameters
        elif section == "sampler_parameters":
            kind = parts.pop(0)
            model = registry.current().sampler(kind, study["samplers"][kind]).Parameters
    parts = parts or [section]
    return next((field for field in fields_of(model) if field.name == parts[0]), None), parts


def heading(study: Mapping[str, Any], key: str) -> str:
    """What the form calls a key such as "samplers.normal". An input goes by its own name."""
    field, (name, *within) = _field(study, key)
    if key.startswith("samplers."):
        return f"{name.capitalize()} sampler"
    if field and field.editor and field.editor.kind in ("inputs", "outputs") and within:
        return " ".join(within[:1] + [part.replace("_", " ") for part in within[1:]])
    return " ".join([field.label if field else name.replace("_", " ").capitalize(), *within])


def in_phrase(label: str, key: str, article: str = "") -> str:
    """A label inside a phrase. A name from its key, a symbol and an abbreviation stay as they are."""
    first = label.partition(" ")[0]
    is_word = first.isalpha() and first.istitle() and len(first) > 1 and first not in re.split('[. "]', key)
    return article + label[0].lower() + label[1:] if is_word else label


def noun(study: Mapping[str, Any], key: str) -> str:
    return in_phrase(heading(study, key), key)


def phrase(study: Mapping[str, Any], key: str, value: Any) -> str:
    """One setting. The name of a sampler or a method speaks for itself, but any other value needs its key."""
    field, _ = _field(study, key)
    text = typeset(number(value)) if type(value) in (int, float) else " ".join(text_of(value).split())
    is_name = key.partition(".")[0] in ("samplers", "estimator") or (field and value in field.options)
    if is_name and isinstance(value, str):
        return text
    return f"{noun(study, key)} { {'true': 'on', 'false': 'off'}.get(text, text) }"


def of_estimate(estimate: Estimate) -> str:
    """Its label, with its output where it has one."""
    label, output = estimate.label or estimate.name, estimate.output
    return label if not output or output in re.split(r"[ .,()]", label) else f"{label} of {output}"


def differences(runs: Sequence[Provenance]) -> list[str]:
    """For each run, what sets it apart: its task, its settings, or failing those its seed."""
    labels = [""] * len(runs)
    tasks = dict.fromkeys(run.study["estimator"] for run in runs)
    for task in tasks:
        places = [place for place, run in enumerate(runs) if run.study["estimator"] == task]
        for place, words in zip(places, _of_one_task([runs[place] for place in places]), strict=True):
            labels[place] = ", ".join([runs[place].estimator_title] * (len(tasks) > 1) + words)
    return labels


def _of_one_task(runs: Sequence[Provenance]) -> list[list[str]]:
    settings = [_settings(run) for run in runs]
    columns = [
        _column(runs, key, [each.get(key) for each in settings])
        for key in dict.fromkeys(key for each in settings for key in each)
    ]
    columns = [column for column in columns if len(set(column)) > 1]
    if len(columns) > MOST_DIFFERENCES:  # These are other problems, rather than variants of one.
        titles = [run.title for run in runs]
        more = [f"and {len(columns) - MOST_DIFFERENCES + 1} more"] * len(runs)
        columns = sorted(columns, key=lambda column: -len(set(column)))
        columns = [titles] if len(set(titles)) > 1 else [*columns[: MOST_DIFFERENCES - 1], more]
    labels = [[column[place] for column in columns if column[place]] for place in range(len(runs))]
    seeds = [f"seed {run.study.get('seed')}" for run in runs]
    return [
        label if len(runs) == 1 or (label and labels.count(label) == 1) else [*label, seed]
        for label, seed in zip(labels, seeds, strict=True)
    ]


def _settings(run: Provenance) -> dict[str, Any]:
    """Those that had a part in the result."""
    drawn = run.samplers
    own = {kind: values for kind, values in run.study.get("sampler_parameters", {}).items() if kind in drawn}
    settings = dict(leaves({"samplers": drawn, "sampler_parameters": own}))
    for name, value in run.study.get("parameters", {}).items():
        field, _ = _field(run.study, key := f"parameters.{name}")
        is_named_inputs = field and field.editor and field.editor.kind == "inputs"
        settings |= {f"{key}.{part}": value[part] for part in value} if is_named_inputs else {key: value}
    return settings | dict(leaves({"stop": run.study.get("stop", {})}))


def _column(runs: Sequence[Provenance], key: str, values: Sequence[Any]) -> list[str]:
    """Each run's value of one key in words, or nothing where it has none."""
    study = runs[0].study
    digests = [fingerprint.digest(value) for value in values]
    distinct = list(dict.fromkeys(d for d, value in zip(digests, values, strict=True) if value is not None))
    # A sampler that only some of the runs drew from follows from another difference.
    if len(set(digests)) == 1 or (len(distinct) == 1 and key.startswith("sampler")):
        return [""] * len(values)
    if all(isinstance(value, str) for value in values):
        if arguments := _arguments(values):
            return [f"{noun(study, key)} {words}" for words in arguments]
        shared = set.intersection(*(set(value.splitlines()) for value in values))
        values = ["; ".join(line for line in value.splitlines() if line not in shared) for value in values]
    given = [value for value in values if value is not None]
    if all(_is_short(value) for value in given):
        return [
            "" if value in (None, "") else phrase(run.study, key, value)
            for run, value in zip(runs, values, strict=True)
        ]
    return [f"{noun(study, key)} no. {distinct.index(d) + 1}" if d in distinct else "" for d in digests]


def _is_short(value: Any) -> bool:
    if isinstance(value, list | tuple) and not all(map(_is_short, value)):
        return False
    return isinstance(value, str | int | float | list | tuple) and len(text_of(value)) <= LONGEST_VALUE


def _arguments(texts: Sequence[str]) -> list[str]:
    """If all are distributions of one family, the arguments in which they differ, such as "sd 0.2"."""
    try:
        found = [Distribution.parse(text) for text in texts]
    except InputError:
        return []
    first = found[0].argument_texts
    if len({(each.family, *sorted(each.argument_texts)) for each in found}) > 1 or "value" in first:
        return []
    names = [name for name in first if len({each.argument_texts[name] for each in found}) > 1]
    words = [", ".join(f"{name} {each.argument_texts[name]}" for name in names) for each in found]
    return words if all(0 < len(each) <= LONGEST_VALUE for each in words) else []
