"""Study files."""

import functools
import hashlib
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from mcstudio.core.errors import InputError
from mcstudio.core.tables import DataTable, Matrix
from mcstudio.files.atomic import replacing
from mcstudio.files.names import safe_name
from mcstudio.files.reading import decode, read_bytes
from mcstudio.files.tables import binary
from mcstudio.files.toml_text import toml_text

MAX_BYTES = 50_000_000
MOST_INLINE_CELLS = 2500

StudySource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]
#: Puts a matrix or table that is too large for the study elsewhere, and gives what stands for it.
Keeper: TypeAlias = Callable[[Matrix | DataTable, str], Any]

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
    """A study's data, and the folder that its paths are relative to."""
    if isinstance(study, Mapping):
        return study, Path()
    return read_study(Path(study)), Path(study).parent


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
    """Matrices and tables go inline, or in a file beside the study if they are large."""
    content = study_bytes(path, study)
    with replacing(path) as file:
        file.write(content)


def study_bytes(path: Path, study: Mapping[str, Any]) -> bytes:
    """What belongs in `path`, once this call has written the files that it refers to."""
    keep = functools.partial(_write_beside, path)
    text = toml_text(_plain(study, "", _filer(path.stem, keep)))
    return text.encode(errors="replace")


def study_text(study: Mapping[str, Any]) -> str:
    """For display: a large matrix or table is only described."""
    return toml_text(_plain(study, "", lambda value, _: f"<{describe(value)}>"))


def study_bundle(study: Mapping[str, Any]) -> tuple[str, dict[str, bytes]]:
    """The text of a study.toml, and by name the files that belong beside it."""
    files: dict[str, bytes] = {}

    def keep(name: str, content: bytes) -> str:
        files[name] = content
        return name

    return toml_text(_plain(study, "", _filer("study", keep))), files


def describe(value: Matrix | DataTable) -> str:
    if isinstance(value, Matrix):
        return "a {:,} x {:,} matrix".format(*value.values.shape)
    return f"a table of {value.row_count:,} rows and {len(value.names):,} columns"


def _plain(value: Any, key: str, keep: Keeper) -> Any:
    if isinstance(value, Matrix):
        return _inline_matrix(value) if value.values.size <= MOST_INLINE_CELLS else keep(value, key)
    if isinstance(value, DataTable):
        small = value.row_count * len(value.names) <= MOST_INLINE_CELLS
        return _inline_table(value) if small else keep(value, key)
    if isinstance(value, Mapping):
        return {name: _plain(item, str(name), keep) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, key, keep) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def _labels(matrix: Matrix) -> dict[str, Any]:
    rows, columns = matrix.row_labels, matrix.column_labels
    if rows and rows == columns:
        return {"labels": rows}
    return {key: labels for key, labels in (("row_labels", rows), ("column_labels", columns)) if labels}


def _inline_matrix(matrix: Matrix) -> Any:
    is_vector = matrix.values.shape[1] == 1 < len(matrix.values)
    values = (matrix.values[:, 0] if is_vector else matrix.values).tolist()
    return {**labels, "values": values} if (labels := _labels(matrix)) else values


def _inline_table(table: DataTable) -> Any:
    columns = [column.tolist() for column in table.columns]
    if not table.row_labels:
        return dict(zip(table.names, columns, strict=True))
    return {"labels": table.names, "row_labels": table.row_labels, "values": list(zip(*columns, strict=True))}


def _filer(stem: str, keep: Callable[[str, bytes], str]) -> Keeper:
    """Several parameters may share one table, which is then encoded once."""
    filed: dict[int, Any] = {}

    def file(value: Matrix | DataTable, key: str) -> Any:
        if id(value) not in filed:
            filed[id(value)] = _as_file(stem, keep, value, key)
        return filed[id(value)]

    return file


def _as_file(stem: str, keep: Callable[[str, bytes], str], value: Matrix | DataTable, key: str) -> Any:
    """The name comes from the content, so an earlier study that is still in place keeps its own data."""
    if isinstance(value, Matrix):
        content, suffix, labels = binary.npy_bytes(value.values), ".npy", _labels(value)
    else:
        content, suffix, labels = binary.parquet_bytes(value), ".parquet", {}
    digest = hashlib.sha256(content).hexdigest()[:8]
    name = keep(f"{safe_name(stem)[:25]}-{safe_name(key)[:25]}-{digest}{suffix}", content)
    return {"file": name, **labels} if labels else name


def _write_beside(path: Path, name: str, content: bytes) -> str:
    target = wanted = path.with_name(name)
    copy = 1
    while os.path.lexists(target) and not _holds(target, content):
        copy += 1
        target = wanted.with_stem(f"{wanted.stem}-{copy}")
    if not os.path.lexists(target):
        with replacing(target) as file:
            file.write(content)
    return target.name


def _holds(path: Path, content: bytes) -> bool:
    try:
        return read_bytes(path, len(content)) == content
    except InputError:
        return False
