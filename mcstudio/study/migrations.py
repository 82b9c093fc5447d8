"""Brings a study of an earlier format up to today's, so that it means what it meant then."""

from collections.abc import Mapping
from typing import Any

FORMAT = 2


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
    return study
