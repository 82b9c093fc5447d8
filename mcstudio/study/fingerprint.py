"""What a run's bits depend on, so that a change can be named before two runs are joined."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcstudio.core.records import Record
from mcstudio.study.job import Job


def inputs(job: Job) -> dict[str, str]:
    """A digest for each key of the study, apart from its title and stop rule."""
    study = job.study()
    digests = {key: _digest(study[key]) for key in ("estimator", "seed")}
    for section in ("samplers", "sampler_parameters", "parameters"):
        digests |= {f"{section}.{key}": _digest(value) for key, value in study.get(section, {}).items()}
    return digests


def plugins(job: Job) -> dict[str, str]:
    """The version of the plugin behind each component that the job uses."""
    keys = [f"estimator/{job.estimator.name}"]
    keys += [f"{kind}/{job.choices[kind].sampler.name}" for kind in job.kinds_in_use() if kind in job.choices]
    return {key: job.plugins.owner(key).source.version for key in keys}


def state_versions(job: Job) -> dict[str, int | str]:
    components = {
        f"{kind}/{choice.sampler.name}": choice.sampler.state_version for kind, choice in job.choices.items()
    }
    components[f"estimator/{job.estimator.name}"] = job.estimator.state_version
    return {key: components[key] or version for key, version in plugins(job).items()}


def differences(before: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return sorted(key for key in {*before, *now} if before.get(key) != now.get(key))


def _digest(value: Any) -> str:
    if isinstance(value, Record):
        # A reader's notes and faults describe the file that the numbers came from, not the numbers.
        value = {name: item for name, item in vars(value).items() if name not in ("notes", "faults")}
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        content = repr(value.shape).encode() + np.where(np.isnan(value), np.nan, value).tobytes()
    elif isinstance(value, np.ndarray):
        content = repr(value.tolist()).encode()
    elif isinstance(value, Mapping):
        content = repr([(key, _digest(item)) for key, item in value.items()]).encode()
    elif isinstance(value, list | tuple) and not all(isinstance(item, str) for item in value):
        content = repr([_digest(item) for item in value]).encode()
    else:
        content = repr(value).encode()
    return hashlib.sha256(content).hexdigest()[:16]
