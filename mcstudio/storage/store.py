"""The runs that are kept in the data folder."""

import shutil
import tempfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from mcstudio.core import home
from mcstudio.core.errors import InputError
from mcstudio.core.report import Report
from mcstudio.files.atomic import check_folder
from mcstudio.storage.checkpoint import CHECKPOINT_FILE, Summary, open_checkpoint, summary_of
from mcstudio.storage.output_folder import lock_folder


def runs_folder() -> Path:
    return home.data_folder() / "runs"


def new_folder(estimator: str) -> Path:
    check_folder(runs_folder())
    return Path(tempfile.mkdtemp(prefix=f"{datetime.now():%Y%m%d-%H%M%S}-{estimator}-", dir=runs_folder()))


def holds(folder: Path) -> bool:
    return folder.resolve().parent == runs_folder().resolve()


def stored_runs() -> dict[Path, Summary]:
    """By folder, newest first. One that cannot be read says why in its headline."""
    runs = {path.parent: summary_of(path.parent) for path in runs_folder().glob(f"*/{CHECKPOINT_FILE}")}
    return {
        folder: runs[folder] for folder in sorted(runs, key=lambda folder: runs[folder].saved, reverse=True)
    }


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
