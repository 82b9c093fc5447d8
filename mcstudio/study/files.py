"""Reads and writes study files."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from mcstudio.core.errors import InputError
from mcstudio.files.atomic import write_bytes
from mcstudio.files.reading import decode, locate, read_bytes
from mcstudio.files.toml_text import toml_text
from mcstudio.study.migrations import upgraded
from mcstudio.study.tables import inline, map_tables, split_off

#: What the study is called in a folder of results.
STUDY_FILE = "study.toml"
MAX_BYTES = 50_000_000

StudySource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

_HINTS = {
    r'"[^"]*\\[^"]*"': "A backslash is special between double quotes: write a path as 'C:\\data\\x.csv', "
    'in single quotes, or as "C:/data/x.csv".',
    "[“”„‘’]": "Use straight quotes (\" or '), not the curly ones of a word processor.",
    r"[\xa0\u2000-\u200b\u202f\u3000\ufeff]": "It has a special space; retype its spaces.",
    "[−–]": "Use the keyboard's minus sign.",
    r"=\s*-?\d+,\d": "Write numbers with a decimal point and no thousands separator.",
    r"=\s*(True|False|TRUE|FALSE)\b": "Write true and false in lower case.",
    r"=\s*[A-Za-z][^\"']*$": "Put text in quotes.",
    r"(?<![\w.\"'])\.\d|\d\.(?![\d\w])": "Write a digit on both sides of a decimal point.",
    r"^\s*(;|//)": "Begin a comment with #.",
}


def load(study: StudySource) -> tuple[Mapping[str, Any], Path]:
    """A study's data in today's format, and the folder that its paths are relative to."""
    if isinstance(study, Mapping):
        return upgraded(study), Path()
    return upgraded(read_study(Path(study))), Path(study).parent


def read_study(path: Path) -> dict[str, Any]:
    data = read_bytes(path, MAX_BYTES)
    try:
        text = re.sub(r"\r+\n?", "\n", decode(data))
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML. {_explained(str(error), text)}") from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a study.") from None
    except ValueError as error:
        raise InputError(f"Could not read {path}. {error}") from None


def _explained(message: str, text: str) -> str:
    lines = text.rstrip().split("\n")
    cause, _, place = message.rpartition(" (at ")
    number = min(int(found[1]), len(lines)) if (found := re.match(r"line (\d+)", place)) else len(lines)
    line = lines[number - 1].strip(" \t")[:200]
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, line)), "")
    shown = "".join(character if character.isprintable() else " " for character in line)
    return " ".join(filter(None, (f"{cause} on line {number}.", hint, f"The line is: {shown}")))


def write_study(path: Path, study: Mapping[str, Any]) -> None:
    """Matrices and tables go inline, or in a side file if they are large."""
    study, side_files = split_off(study, path.stem, path.parent)
    for name, content in side_files.items():
        if not path.with_name(name).exists():
            write_bytes(path.with_name(name), content)
    write_bytes(path, study_bytes(study))


def study_bytes(study: Mapping[str, Any]) -> bytes:
    """A study as TOML, with every matrix and table that it still holds inline."""
    return toml_text(map_tables(study, lambda table, _: inline(table))).encode(errors="replace")


def input_files(study: Any, folder: Path) -> set[Path]:
    """The files that a study names. Any text could be a path, since a plugin may open its own files."""
    if isinstance(study, str | os.PathLike):
        path = locate(study, folder)
        return {path.resolve()} if os.path.isfile(path) else set()  # noqa: PTH113
    parts = study.values() if isinstance(study, Mapping) else study if isinstance(study, list | tuple) else ()
    return {path for part in parts if not isinstance(part, float) for path in input_files(part, folder)}
