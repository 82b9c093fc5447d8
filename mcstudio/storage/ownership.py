"""Tells the files that results were written to from the user's own, which nothing may replace.

An exported study.toml ends with a comment that lists the files written with it, and their digests.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from mcstudio.core.errors import InputError
from mcstudio.files.exports import table_bytes
from mcstudio.storage import run_export
from mcstudio.storage.checkpoint import open_checkpoint
from mcstudio.storage.stored_run import edited_keys
from mcstudio.study import fingerprint
from mcstudio.study.files import STUDY_FILE
from mcstudio.study.tables import SIDE_FILE, TABLE_KINDS, map_tables, read_as

_MANIFEST = b"\n# Written together: "


def with_manifest(study: bytes, tables: Mapping[str, bytes]) -> bytes:
    digests = {name: _digest(content) for name, content in {STUDY_FILE: study, **tables}.items()}
    return study + _MANIFEST + json.dumps(digests).encode() + b"\n"


def own_files(folder: Path) -> set[str]:
    """The names of the tables, side files and study in a folder that are still as they were written."""
    study, found, manifest = _content(folder / STUDY_FILE).partition(_MANIFEST)
    digests = {}
    if found:
        with contextlib.suppress(ValueError, TypeError):
            digests = dict(json.loads(manifest))
    else:  # Format 1 had no list, but its checkpoint holds the tables.
        with contextlib.suppress(InputError), open_checkpoint(folder) as checkpoint:
            tables = run_export.tables_of(checkpoint.report())
            names = run_export.file_names(tables)
            digests = {name: _digest(table_bytes(table)) for name, table in zip(names, tables, strict=True)}
            if checkpoint.header.format == 1 and not edited_keys(folder, checkpoint.header):
                digests[STUDY_FILE] = _digest(study)
    own = {
        path.name
        for path in folder.glob("*.csv")
        if digests.get(path.name, "") and digests[path.name] == _digest(_content(path))
    }
    if digests.get(STUDY_FILE) == _digest(study):
        own |= {STUDY_FILE, *(name[0] for name in SIDE_FILE.finditer(study.decode(errors="replace")))}
    return own


def has_same_header(path: Path, table: bytes) -> bool:
    """Whether a file is an earlier version of a table."""
    header = b"".join(table.partition(b"\n")[:2])
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(len(header)) == header
    return False


def is_among(path: Path, files: Iterable[Path]) -> bool:
    """Also under another spelling or through a link."""
    for file in files:
        with contextlib.suppress(OSError):
            if path.resolve() == file.resolve() or path.samefile(file):
                return True
    return False


def holds_data_of(path: Path, study: Mapping[str, Any]) -> bool:
    """Whether a file reads as one of a study's tables. An exported study no longer names their files."""
    digests: set[str] = set()
    map_tables(study, lambda table, _: digests.add(fingerprint.digest(table)))
    readings = (read_as(kind, path, Path()) for kind in TABLE_KINDS)
    return bool(digests) and path.is_file() and any(fingerprint.digest(each) in digests for each in readings)


def _content(path: Path) -> bytes:
    with contextlib.suppress(OSError):
        return path.read_bytes().replace(b"\r\n", b"\n")
    return b""


def _digest(content: bytes) -> str:
    """The same for either kind of line end, which version control may change."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:8]
