"""Named scenarios. A study file holds each as its differences from the study."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mcstudio.core.errors import InputError
from mcstudio.study.fingerprint import digest
from mcstudio.study.keys import kind_of, parameter_fields, with_settings
from mcstudio.study.tables import read_as

#: The seed and the stop rule are the study's, so that scenarios differ in nothing else.
SECTIONS = ("parameters", "samplers", "sampler_parameters")
#: Lists the keys that a scenario leaves at their defaults, though the study sets them.
UNSET = "unset"


class Scenario(NamedTuple):
    #: Each of the `SECTIONS`, whole.
    settings: Mapping[str, Mapping[str, Any]]
    #: Why its differences do not fit the study. `settings` then has them as they were written.
    fault: InputError | None = None

    @classmethod
    def of(cls, study: Mapping[str, Any]) -> "Scenario":
        return cls({section: dict(study.get(section) or {}) for section in SECTIONS})


def read(study: Mapping[str, Any], folder: Path) -> dict[str, Scenario]:
    found = {}
    for name, differences in study.get("scenarios", {}).items():
        try:
            found[name] = Scenario.of(_applied(study, differences, folder))
        except InputError as error:
            found[name] = Scenario(differences, in_scenario(name, error))
    return found


def in_scenario(name: str, error: InputError) -> InputError:
    return InputError(f"In the scenario “{name}”: {error.message}", error.field)


def stored(study: Mapping[str, Any], named: Mapping[str, Scenario]) -> dict[str, Mapping[str, Any]]:
    return {name: each.settings if each.fault else differences(study, each) for name, each in named.items()}


def differences(study: Mapping[str, Any], scenario: Scenario) -> dict[str, Any]:
    """By key, what turns the study into the scenario."""
    found: dict[str, Any] = {}
    for section, own in scenario.settings.items():
        theirs = study.get(section) or {}
        for name in {**theirs, **own}:
            key, old, new = f"{section}.{name}", theirs.get(name), own.get(name)
            if _is_same(old, new):
                continue
            if new is None:
                found.setdefault(UNSET, []).append(key)
            else:
                found |= _by_entry(study, key, old, new) or {key: new}
    return found


def _by_entry(study: Mapping[str, Any], key: str, old: Any, new: Any) -> dict[str, Any]:
    """Only the entries of a table that differ, if setting them gives just that table."""
    if not (isinstance(old, Mapping) and isinstance(new, Mapping) and list(old) == list(new)):
        return {}
    changes = {f"{key}.{name}": new[name] for name in new if not _is_same(old[name], new[name])}
    section, name = key.split(".")
    return changes if _is_same(with_settings(study, changes)[section], {**study[section], name: new}) else {}


def _is_same(one: Any, other: Any) -> bool:
    if isinstance(one, Mapping) and isinstance(other, Mapping):
        return list(one) == list(other) and all(_is_same(one[key], other[key]) for key in one)
    return one is other or digest(one) == digest(other)


def _applied(study: Mapping[str, Any], written: Mapping[str, Any], folder: Path) -> Mapping[str, Any]:
    unset = written.get(UNSET, [])
    if not isinstance(unset, list) or not all(isinstance(key, str) for key in unset):
        raise InputError(f'{UNSET} must be a list of keys, such as ["parameters.outputs"].')
    changes = dict(_changes({key: value for key, value in written.items() if key != UNSET}))
    for key in (*changes, *unset):
        if "." not in key or key.partition(".")[0] not in SECTIONS:
            raise InputError(f"'{key}' cannot differ. A key starts with one of {', '.join(SECTIONS)}.")
    changed = with_settings(study, changes, folder)
    for section, settings in Scenario.of(changed).settings.items():
        changed[section] = {name: each for name, each in settings.items() if f"{section}.{name}" not in unset}
    # Its own tables are read, so that it can be saved in any folder.
    for name, field in parameter_fields(study).items():
        given = changed["parameters"].get(name)
        if given is not None and given is not study.get("parameters", {}).get(name):
            changed["parameters"][name] = read_as(kind_of(field), given, folder)
    return changed


def _changes(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `a.b = 1` as a table in a table. A quoted key's table is its value."""
    for key, value in table.items():
        if isinstance(value, Mapping) and (prefix or "." not in key):
            yield from _changes(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
