"""Study files."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from mcstudio.errors import InputError
from mcstudio.files.atomic import write_text


def read_study(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"Could not read {path}: {error}") from None


def write_study(path: Path, study: Mapping[str, Any]) -> None:
    write_text(path, tomli_w.dumps(study))
