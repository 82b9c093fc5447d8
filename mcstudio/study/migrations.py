"""Brings a study of an earlier format up to today's, so that it means what it meant then."""

import os
import re
from collections.abc import Mapping
from typing import Any

FORMAT = 2
_NUMBERED = re.compile(r"(?i)column \d+|.* \(\d+\)")


def upgraded(study: Mapping[str, Any]) -> Mapping[str, Any]:
    """The study has not been validated yet. One without a `format` is of today's."""
    if study.get("format") != 1:
        return study
    study = {**study, "format": 2}
    # Every saved study named the design `random`, which integral's `auto` then replaced with `sobol`.
    match study:
        case {"estimator": "integral", "samplers": {"design": "random", **others}, "parameters": {**values}}:
            if values.get("method", "auto") == "auto":
                study["samplers"] = others
    # A short bare list now has to say whether it is data or readings.
    match study:
        case {"estimator": "model", "parameters": {"inputs": Mapping() as given}}:
            inputs = {
                name: {"data": each} if isinstance(each, list) else each for name, each in given.items()
            }
            study["parameters"] = {**study["parameters"], "inputs": inputs}
    if "parameters" in study:
        study["parameters"] = _with_compact_numbering(study["parameters"])
    return study


def _with_compact_numbering(values: Any) -> Any:
    """A name such as "column 3" did not count a file's empty columns."""
    if not isinstance(values, Mapping):
        return values
    values = {key: item if key == "data" else _with_compact_numbering(item) for key, item in values.items()}
    beside = [item for key, item in values.items() if key != "data"]
    names = [name for item in beside for name in (item if isinstance(item, list) else [item])]
    if any(isinstance(name, str) and _NUMBERED.fullmatch(name) for name in names):
        data = values.get("data")
        options = data if isinstance(data, Mapping) else {"file": data}
        if isinstance(options.get("file"), str | os.PathLike):
            values["data"] = {"numbering": "compact", **options}
    return values
