"""Tells the files that results were written to from the user's own, which nothing may replace.

An exported study.toml ends with a comment that lists the files written with it, and their digests.
"""

import contextlib
import functools
import hashlib
import json
import re
import shutil
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, cast

from mcstudio.core.errors import InputError
from mcstudio.core.report import Table
from mcstudio.files import xlsx
from mcstudio.files.atomic import Content, fill
from mcstudio.files.exports import csv_bytes, csv_pieces, table_bytes, table_content
from mcstudio.storage import run_export
from mcstudio.storage.checkpoint import open_checkpoint, summary_of
from mcstudio.storage.stored_run import edited_keys
from mcstudio.study import fingerprint
from mcstudio.study.files import STUDY_FILE, read_study, study_bytes
from mcstudio.study.job import Study
from mcstudio.study.tables import SIDE_FILE, TABLE_KINDS, map_tables, read_as

MAKER = "MC Studio"
_MANIFEST = b"\n# Written together: "
#: What tells a table of format 1 by its header, whose other columns depend on the study.
_FIXED_COLUMNS = re.compile(rb"^label,|^weight,low,high,|estimate,repeats?,")
_ROW_OF_DRAWS = re.compile(rb"((-?(\d+[.e][-+e\d]+|inf)|NaN)(,|(?=\r)))+\r\n")


class _Digest:
    """Of all that is written to it, which goes on to `file`. It is the same for either kind of line end,
    which version control may change.
    """

    def __init__(self, file: BinaryIO | None = None) -> None:
        self._file, self._hash, self._held = file, hashlib.sha256(), b""

    def write(self, piece: bytes) -> None:
        if self._file is not None:
            self._file.write(piece)
        piece = self._held + piece
        # A line end may be split between two pieces.
        self._held = b"\r" * piece.endswith(b"\r")
        self._hash.update(piece.removesuffix(b"\r").replace(b"\r\n", b"\n"))

    def writelines(self, pieces: Iterable[bytes]) -> None:
        for piece in pieces:
            self.write(piece)

    def of(self, content: Content) -> str:
        fill(cast(BinaryIO, self), content)
        self._hash.update(self._held)
        return self._hash.hexdigest()[:8]


def with_manifest(study: bytes, tables: Mapping[str, Content]) -> dict[str, Content]:
    """The tables and then their study, to be written in this order: the digests are taken on the way."""
    digests = {STUDY_FILE: _digest(study)}

    def write(name: str, file: BinaryIO) -> None:
        digests[name] = _Digest(file).of(tables[name])

    return {
        **{name: functools.partial(write, name) for name in tables},
        STUDY_FILE: lambda file: file.write(study + _MANIFEST + json.dumps(digests).encode() + b"\n"),
    }


def with_words(folder: Path, words: Mapping[str, str]) -> bytes | None:
    """A folder's study file with another title, author or notes. None if it is not as it was written."""
    study, found, manifest = _content(folder / STUDY_FILE).partition(_MANIFEST)
    if not found or STUDY_FILE not in own_files(folder, lambda _: False):
        return None
    values = {**read_study(folder / STUDY_FILE), **words}
    comments = study.partition(b"\n")[0] + b"\n" if study.startswith(b"#") else b""
    study = comments + study_bytes(
        {key: values[key] for key in Study.model_fields if values.get(key, "") != ""}
    )
    digests = {**json.loads(manifest), STUDY_FILE: _digest(study)}
    return study + _MANIFEST + json.dumps(digests).encode() + b"\n"


def is_own(path: Path, folder: Path) -> bool:
    """As `own_files`, under any spelling, and without reading the other tables."""
    own = own_files(folder, lambda table: is_among(path, [table]))
    return is_among(path, (folder / name for name in own))


def own_files(folder: Path, matters: Callable[[Path], bool] = lambda _: True) -> set[str]:
    """The names of the tables, side files and study in a folder that are still as they were written."""
    study, found, manifest = _content(folder / STUDY_FILE).partition(_MANIFEST)
    digests = {}
    if found:
        with contextlib.suppress(ValueError, TypeError):
            digests = dict(json.loads(manifest))
    else:  # Format 1 had no list, but its checkpoint holds the tables.
        with contextlib.suppress(InputError), open_checkpoint(folder) as checkpoint:
            header, report = checkpoint.header, checkpoint.report()
            for name, table in run_export.files_of(run_export.tables_of(report)).items():
                if (path := folder / name).exists() and matters(path):
                    # Format 1 spelled a bulky table's exponents as it did any other's.
                    is_old = header.format == 1 and path.suffix == ".csv"
                    digests[name] = _digest(
                        table_bytes(table) if is_old else table_content(table, path.suffix)
                    )
            stops = header.stop, *({"samples": report.samples, **exact} for exact in ({}, {"exact": True}))
            stop = read_study(folder / STUDY_FILE).get("stop", {})
            if header.format == 1 and stop in stops and not edited_keys(folder, header):
                digests[STUDY_FILE] = _digest(study)
    own = {
        path.name
        for path in (*folder.glob("*.csv"), *folder.glob("*.npy"), *folder.glob("*.png"))
        if digests.get(path.name, "") and matters(path) and digests[path.name] == _file_digest(path)
    }
    if digests.get(STUDY_FILE) == _digest(study):
        own |= {STUDY_FILE, *side_files_of(study)}
    return own


def side_files_of(study: bytes) -> set[str]:
    return {name[0] for name in SIDE_FILE.finditer(study.decode(errors="replace"))}


def is_exported(study: Path) -> bool:
    """Whether a study file came with results, edited since or not."""
    return any(mark in _content(study) for mark in (_MANIFEST, b"\n[versions]\n"))


def is_unlisted(folder: Path) -> bool:
    """Whether it holds results that neither a list nor a checkpoint names, as format 1 exported them."""
    study = folder / STUDY_FILE
    return is_exported(study) and _MANIFEST not in _content(study) and summary_of(folder).status != "finished"


def is_earlier_table(path: Path, table: Table) -> bool:
    headers = (
        text.removeprefix(b"\xef\xbb\xbf").partition(b"\n")[0]
        for text in (_start(path), next(csv_pieces(table)))
    )
    return len({fixed[0] if (fixed := _FIXED_COLUMNS.search(each)) else each for each in headers}) == 1


def is_checkpoint(path: Path) -> bool:
    """Of any format, and even if it has been cut short."""
    return _start(path).startswith(b'header.json{"dict": {', 30)


def is_report(path: Path) -> bool:
    """A PDF that has since been signed or annotated is its user's own."""
    if not (start := _start(path)).startswith(b"%PDF"):
        return f" – {MAKER}</title>".encode() in start
    from pypdf import PdfReader

    with contextlib.suppress(Exception):  # A damaged file can raise anything.
        is_ours = getattr(PdfReader(path, strict=True).metadata, "producer", "") == MAKER
        return is_ours and path.read_bytes().count(b"startxref") == 1  # Each revision adds one.
    return False


def is_workbook(path: Path) -> bool:
    """Whether it is still as it was exported."""
    with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        return archive.comment == xlsx.MARK
    return False


def is_draws(path: Path, columns: Sequence[str]) -> bool:
    """Whether it is laid out as raw draws are, and has their name or these columns."""
    header, end, rows = _start(path).partition(b"\r\n")
    return bool(_ROW_OF_DRAWS.match(rows)) and ("draws" in path.stem or header + end == csv_bytes(columns))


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


def _start(path: Path) -> bytes:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(1 << 20)
    return b""


def _content(path: Path) -> bytes:
    with contextlib.suppress(OSError):
        return path.read_bytes().replace(b"\r\n", b"\n")
    return b""


def _digest(content: Content) -> str:
    return _Digest().of(content)


def _file_digest(path: Path) -> str:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return _digest(functools.partial(shutil.copyfileobj, file))
    return ""
