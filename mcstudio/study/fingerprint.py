"""What a run's bits depend on, so that a change can be named before two runs are joined."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mcstudio.core.tables import DataTable, Matrix, SparseMatrix
from mcstudio.study.job import Job
from mcstudio.study.settings import with_setting
from mcstudio.study.tables import TABLE_KINDS, joined, read_as


def inputs(study: Mapping[str, Any]) -> dict[str, str]:
    """A digest for each key of a study that the draws depend on, which its title and stop rule do not."""
    return {key: digest(value) for key, value in _settings(study)}


def matched(
    study: Mapping[str, Any], folder: Path, digests: Mapping[str, str]
) -> tuple[Mapping[str, Any], list[str]]:
    """A study as read from a file, with its tables in memory; and the keys that do not have their digests.

    It needs no plugin: a key's digest tells which way of reading its value is the right one.
    """
    study = joined(study, folder)
    found: dict[str, str] = {}
    for key, value in list(_settings(study)):
        for reading in (read_as(kind, value, folder) for kind in ("", *TABLE_KINDS)):
            found[key] = digest(reading)
            if found[key] == digests.get(key):
                study = with_setting(study, key, reading)
                break
    return study, differences(digests, found)


def plugin_versions(job: Job) -> dict[str, str]:
    """The version of the plugin behind each component that the job uses."""
    return {key: job.plugins.owner(key).source.version for key in job.components()}


def differences(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted(key for key in {*before, *now} if before.get(key) != now.get(key))


def _settings(study: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    yield from ((key, study.get(key)) for key in ("estimator", "seed"))
    for section in ("samplers", "sampler_parameters", "parameters"):
        if isinstance(values := study.get(section), Mapping):
            yield from ((f"{section}.{key}", value) for key, value in values.items())


def digest(value: Any) -> str:
    """Checkpoints hold these digests, so no value's may change."""
    # A reader's notes and faults describe the file that the numbers came from, not the numbers.
    if isinstance(value, Matrix):
        value = {"values": value.values, "row_labels": value.row_labels, "column_labels": value.column_labels}
    elif isinstance(value, SparseMatrix):
        arrays = (value.starts, value.columns, value.entries)
        value = [
            *(hashlib.sha256(array.data).hexdigest() for array in arrays),
            value.row_labels,
            value.column_labels,
        ]
    elif isinstance(value, DataTable):
        value = {"names": value.names, "columns": value.columns, "row_labels": value.row_labels}
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        hashed = hashlib.sha256(repr(value.shape).encode())
        for part in np.array_split(
            value.reshape(-1), 1 + value.size // 2**20
        ):  # A large one is not copied whole.
            hashed.update(np.where(np.isnan(part), np.nan, part).data)
        return hashed.hexdigest()[:16]
    if isinstance(value, np.ndarray):
        content = repr(value.tolist()).encode()
    elif isinstance(value, Mapping):
        content = repr([(key, digest(item)) for key, item in value.items()]).encode()
    elif isinstance(value, list | tuple) and not all(isinstance(item, str) for item in value):
        content = repr([digest(item) for item in value]).encode()
    else:
        content = repr(value).encode()
    return hashlib.sha256(content).hexdigest()[:16]
