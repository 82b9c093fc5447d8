"""The runs that are kept in the data folder."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from mcstudio.core import home
from mcstudio.core.errors import InputError
from mcstudio.core.report import Report
from mcstudio.files.atomic import check_folder
from mcstudio.storage.checkpoint import CHECKPOINT_FILE, Summary, open_checkpoint, summary_of
from mcstudio.storage.output_folder import lock_folder

#: By a checkpoint's folder, file number, time and size.
_summaries: dict[tuple[Path, int, int, int], Summary] = {}


class Listed(NamedTuple):
    folder: Path
    #: One that cannot be read says why in its headline.
    summary: Summary
    time: datetime
    #: The bytes of all the files in its folder.
    size: int


def runs_folder() -> Path:
    return home.data_folder() / "runs"


def new_folder(estimator: str) -> Path:
    check_folder(runs_folder())
    return Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-{estimator}-", dir=runs_folder()))


def holds(folder: Path) -> bool:
    return folder.resolve().parent == runs_folder().resolve()


def listing() -> list[Listed]:
    """Newest first. Only the checkpoints that have changed since the last call are read."""
    global _summaries
    known, runs = {}, []
    for folder, file in _checkpoints():
        key = folder, file.st_ino, file.st_mtime_ns, file.st_size
        summary = _summaries.get(key) or summary_of(folder)
        if summary.saved:  # What kept it from being read may pass.
            known[key] = summary
        time = datetime.fromtimestamp(file.st_mtime)
        with contextlib.suppress(ValueError):
            time = datetime.fromisoformat(summary.saved).replace(tzinfo=None)
        runs.append(Listed(folder, summary, time, _size(folder)))
    _summaries = known
    return sorted(runs, key=lambda run: run.time, reverse=True)


def stored_runs() -> dict[Path, Summary]:
    """By folder, newest first."""
    return {run.folder: run.summary for run in listing()}


def latest() -> Summary | None:
    """Of the run that was written last. No other is read."""
    written = {folder: file.st_mtime_ns for folder, file in _checkpoints()}
    return summary_of(max(written, key=written.__getitem__)) if written else None


def _checkpoints() -> Iterator[tuple[Path, os.stat_result]]:
    for path in runs_folder().glob(f"*/{CHECKPOINT_FILE}"):
        with contextlib.suppress(OSError):  # It has just been deleted.
            yield path.parent, path.stat()


def _size(folder: Path | os.DirEntry[str]) -> int:
    """Links are not followed."""
    size = 0
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            size += (
                _size(entry)
                if entry.is_dir(follow_symlinks=False)
                else entry.stat(follow_symlinks=False).st_size
            )
    return size


def report_of(folder: Path, without: Sequence[str] = ()) -> Report:
    with open_checkpoint(folder) as checkpoint:
        return checkpoint.report(without)


def find(name: str) -> Path:
    """A run's folder, from its path or from its name in the data folder."""
    if Path(name).name == CHECKPOINT_FILE:
        return Path(name).parent
    stored = runs_folder() / name
    return stored if not Path(name).exists() and stored.is_dir() else Path(name)


def delete(folder: Path) -> None:
    if not holds(folder) or not folder.is_dir():
        raise InputError(f"{folder} is not one of the runs stored in {runs_folder()}.")
    with lock_folder(folder):
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)
    shutil.rmtree(folder)  # Windows cannot remove a lock that is held.
