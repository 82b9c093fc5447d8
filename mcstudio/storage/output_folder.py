"""A folder of results: it has one writer, changes whole or not at all, and keeps that writer's inputs."""

import contextlib
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from mcstudio.core.errors import InputError
from mcstudio.core.report import Table
from mcstudio.files.atomic import check_folder, write_together
from mcstudio.files.locks import Lock
from mcstudio.storage import run_export
from mcstudio.storage.checkpoint import CHECKPOINT_FILE, Checkpoint, Header, open_checkpoint
from mcstudio.storage.stored_run import edited_keys
from mcstudio.study.files import STUDY_FILE
from mcstudio.study.tables import SIDE_FILE, split_off

LOCK_FILE = "mcstudio.lock"


def lock_folder(folder: Path) -> Lock:
    check_folder(folder)
    try:
        return Lock(folder / LOCK_FILE)
    except TimeoutError:
        message = f"Another run is writing to {folder}. Wait for it to end, stop it, or use another folder."
        raise InputError(message) from None


def is_among(path: Path, files: Iterable[Path]) -> bool:
    """Also under another spelling or through a link."""
    for file in files:
        with contextlib.suppress(OSError):
            if path.resolve() == file.resolve() or path.samefile(file):
                return True
    return False


def files_of_run(checkpoint: Checkpoint) -> set[str]:
    """The names of the tables and side files that the run in a folder has written there."""
    folder, names = checkpoint.folder, checkpoint.header.files
    if names is None:
        names = [path.name for path in folder.glob("study-*") if SIDE_FILE.fullmatch(path.name)]
        if (folder / "estimates.csv").exists():
            names += run_export.file_names(run_export.tables_of(checkpoint.report()))
    # A checkpoint from elsewhere must not be able to name just any file for removal.
    return {name for name in names if Path(name).name == name and name.endswith((".csv", ".npy", ".parquet"))}


class OutputFolder:
    """Held from its making until `close`."""

    def __init__(self, path: Path, inputs: Collection[Path] = ()) -> None:
        """`inputs` are the files that must stay as they are."""
        self.path, self._inputs = path, inputs
        self._lock = lock_folder(path)
        self._overwrite = False
        self.held_results = any((path / name).exists() for name in (CHECKPOINT_FILE, STUDY_FILE))
        #: Whether what is written goes on from the run that is here, rather than taking its place.
        self.continues = False
        #: That of the run that was here when the folder was taken.
        self.header: Header | None = None
        #: The files that belong to the results that are here now.
        self.files: set[str] = set()
        #: By name, what `replace` has changed, as it was at first; None for a file that was not there.
        self._originals: dict[str, bytes | None] = {}
        with contextlib.suppress(InputError), open_checkpoint(path) as checkpoint:
            self.header, self.files = checkpoint.header, files_of_run(checkpoint)

    @classmethod
    def for_new_results(cls, path: Path, inputs: Collection[Path] = (), *, overwrite: bool = False) -> Self:
        """Refuses now, before any work is done, what would be refused when the results are written."""
        folder = cls(path, inputs)
        folder._overwrite = overwrite
        try:
            folder._check_room()
        except InputError:
            folder.close()
            raise
        return folder

    @classmethod
    def to_continue(cls, path: Path, saved: str, inputs: Collection[Path]) -> Self:
        """`saved` is the time of the checkpoint that the run goes on from."""
        folder = cls(path, inputs)
        if folder.header is None or folder.header.summary.saved != saved:
            folder.close()
            raise InputError(f"Another program has just written to {path}, so the run did not go on.")
        folder.continues = True
        return folder

    def _check_room(self) -> None:
        path = self.path
        # A run's own study.toml, unless it has been edited, is part of the results that make way.
        if self.is_input(STUDY_FILE) and (self.header is None or edited_keys(path, self.header)):
            raise InputError(
                f"The results' {STUDY_FILE} would replace {path / STUDY_FILE}, which is this run's input. "
                "Choose another folder, or give your study another name."
            )
        if self._overwrite:
            return
        if (path / CHECKPOINT_FILE).exists():
            raise InputError(
                f"{path} already holds a run. Choose another folder, or pass --overwrite, "
                f'or continue it with: mcstudio resume "{path}"'
            )
        # A run's tables are not known until it ends, so any CSV file there could be in the way.
        for file in (*path.glob(STUDY_FILE), *path.glob("*.csv")):
            raise InputError(
                f"{path} already holds files that a run might replace, such as {file.name}. "
                "Choose another folder, or pass --overwrite."
            )

    def is_input(self, name: str) -> bool:
        return is_among(self.path / name, self._inputs)

    def may_write(self, name: str) -> bool:
        allowed = self._overwrite or name in self.files or not os.path.lexists(self.path / name)
        return allowed and not self.is_input(name)

    def export(
        self, tables: Sequence[Table], study: Mapping[str, Any], rule: Mapping[str, Any]
    ) -> list[Path]:
        """Put tables and their study, whose own stop rule was `rule`, in place of any results here."""
        study, side_files = split_off(study, folder=self.path)
        contents = {**run_export.table_files(tables, self.may_write), **side_files}
        contents[STUDY_FILE] = run_export.study_file(study, rule)
        self.replace(contents, {CHECKPOINT_FILE, *self.files})
        return [self.path / name for name in contents]

    def replace(self, contents: Mapping[str, bytes], outdated: Iterable[str] = ()) -> None:
        """Write `contents`, and remove those of `outdated` that it does not replace."""
        gone = [name for name in outdated if name not in contents and not self.is_input(name)]
        # A side file is named after its content, so one that is there need not be written again.
        there = {name for name in contents if SIDE_FILE.fullmatch(name) and (self.path / name).exists()}
        contents = {name: content for name, content in contents.items() if name not in there}
        for name in {*contents, *gone} - self._originals.keys():
            with contextlib.suppress(OSError):  # Writing then fails too, and says why.
                path = self.path / name
                self._originals[name] = path.read_bytes() if path.exists() else None
        write_together(self.path, contents, gone)

    def undo(self) -> None:
        """Put everything back as it was when the folder was taken."""
        kept = {name: content for name, content in self._originals.items() if content is not None}
        write_together(self.path, kept, self._originals.keys() - kept.keys())

    def close(self) -> None:
        self._lock.release()
        self._originals.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
