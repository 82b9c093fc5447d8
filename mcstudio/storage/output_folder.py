"""A folder of results: it has one writer, changes whole or not at all, and keeps that writer's inputs."""

import contextlib
import functools
import os
import shutil
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, BinaryIO, Self

from mcstudio.core.errors import InputError
from mcstudio.core.report import Table
from mcstudio.files.atomic import Content, check_folder, set_aside, write_together
from mcstudio.files.exports import table_content
from mcstudio.files.locks import Lock
from mcstudio.files.names import free_name
from mcstudio.storage import ownership, run_export
from mcstudio.storage.checkpoint import CHECKPOINT_FILE, summary_of
from mcstudio.storage.ownership import is_among, is_own, own_files, with_manifest
from mcstudio.study.files import STUDY_FILE
from mcstudio.study.tables import SIDE_FILE, split_off

LOCK_FILE = "mcstudio.lock"
EXPORT_SUFFIXES = (".csv", ".npy", ".html", ".pdf", ".xlsx", ".png", ".svg")


def lock_folder(folder: Path) -> Lock:
    check_folder(folder)
    try:
        return Lock(folder / LOCK_FILE)
    except TimeoutError:
        message = f"Another run is writing to {folder}. Wait for it to end, stop it, or use another folder."
        raise InputError(message) from None


def _put_back(copy: IO[bytes], file: BinaryIO) -> None:
    copy.seek(0)
    shutil.copyfileobj(copy, file)


class OutputFolder:
    """Held from its making until `close`."""

    def __init__(self, path: Path, inputs: Collection[Path] = ()) -> None:
        """`inputs` are the files that must stay as they are."""
        self.path, self._inputs = path, inputs
        self._lock = lock_folder(path)
        self.held_results = any((path / name).exists() for name in (CHECKPOINT_FILE, STUDY_FILE))
        self._is_unlisted = ownership.is_unlisted(path)
        #: Of the last export: the tables that gave way to other files, and the older files that stayed.
        self._renamed: list[str] = []
        self._stayed: list[Path] = []
        #: Whether what is written goes on from the run that is here, rather than taking its place.
        self.continues = False
        #: By name, what `replace` has changed, as it was at first; None for a file that was not there.
        self._originals: dict[str, IO[bytes] | None] = {}

    @classmethod
    def for_new_results(cls, path: Path, inputs: Collection[Path] = (), *, overwrite: bool = False) -> Self:
        """Refuses now, before any work is done, what would be refused when the results are written."""
        folder = cls(path, inputs)
        try:
            folder._check_room(overwrite)
        except InputError:
            folder.close()
            raise
        return folder

    @classmethod
    def to_continue(cls, path: Path, saved: str, inputs: Collection[Path]) -> Self:
        """`saved` is the time of the checkpoint that the run goes on from."""
        folder = cls(path, inputs)
        if summary_of(path).saved != saved:
            folder.close()
            raise InputError(f"Another program has just written to {path}, so the run did not go on.")
        folder.continues = True
        return folder

    def _check_room(self, overwrite: bool) -> None:
        path, study = self.path, self.path / STUDY_FILE
        checkpoint = path / CHECKPOINT_FILE
        if checkpoint.is_file() and checkpoint.stat().st_size and not ownership.is_checkpoint(checkpoint):
            raise InputError(f"{checkpoint} is not a run's checkpoint. Move it, or choose another folder.")
        # A study that was exported here, and not edited since, is part of the results that make way.
        is_result = not study.exists() or self._is_unlisted or is_own(study, path)
        came_with_results = checkpoint.exists() or ownership.is_exported(study)
        if not is_result and (is_among(study, self._inputs) or not came_with_results):
            raise InputError(
                f"The results' {STUDY_FILE} would replace {study}, which is your own study. "
                "Choose another folder, or give your study another name."
            )
        if overwrite:
            return
        if checkpoint.exists():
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

    def export(
        self,
        tables: Sequence[Table],
        study: Mapping[str, Any],
        rule: Mapping[str, Any],
        others: Mapping[str, Content] = {},
        *,
        final: bool = True,
        figures: Mapping[str, bytes] = {},
    ) -> list[Path]:
        """Put tables, their study and `others` in place of any results here. `rule` is the run's stop rule.

        Tables that are not `final` are not written, but no earlier ones stay under their names.
        """
        own = own_files(self.path)

        def may_write(name: str, table: Table) -> bool:
            path = self.path / name
            is_result = name in own or (self._is_unlisted and ownership.is_earlier_table(path, table))
            return not os.path.lexists(path) or (is_result and not is_among(path, self._inputs))

        names = run_export.files_of(tables, may_write)
        written = {name: table_content(table, Path(name).suffix) for name, table in names.items() if final}
        for stem, content in figures.items():
            name = free_name(stem, ".png", lambda name: name in own or not os.path.lexists(self.path / name))
            written[name] = content
        study, side_files = split_off(study, folder=self.path)
        text = run_export.study_file(study, rule)
        contents = with_manifest(text, written)
        if STUDY_FILE not in own and (edited := self.path / STUDY_FILE).is_file():
            aside = free_name("study-earlier", ".toml", lambda name: not os.path.lexists(self.path / name))
            contents[aside] = edited.read_bytes()
        in_use = ownership.side_files_of(text)
        self.replace({**contents, **side_files, **others}, {CHECKPOINT_FILE, *own, *names} - in_use)
        self._renamed = [
            f"{self.path / usual} is not a result as MC Studio wrote it, so it stays. The table is in {name}."
            for usual, name in zip(run_export.files_of(tables), names, strict=True)
            if name != usual and name in contents
        ]
        self._stayed = [
            path
            for path in sorted(self.path.iterdir())
            if self.held_results and path.suffix.lower() in EXPORT_SUFFIXES and path.name not in contents
            if not SIDE_FILE.fullmatch(path.name)
        ]
        return [self.path / name for name in contents]

    def remarks(self, fresh: Iterable[Path] = ()) -> list[str]:
        """Names what could be taken for part of the last export. `fresh` files have been written since."""
        known = [*self._inputs, *fresh]
        names = textwrap.shorten(", ".join(p.name for p in self._stayed if not is_among(p, known)), 300)
        older = f"These files in {self.path} are older than its results, and no part of them: {names}."
        return self._renamed + [older] * bool(names)

    def replace(self, contents: Mapping[str, Content], outdated: Iterable[str] = ()) -> None:
        """Write `contents`, and remove those of `outdated` that it does not replace."""
        paths = {name: self.path / name for name in (*contents, *outdated)}
        gone = [name for name in paths if name not in contents and not is_among(paths[name], self._inputs)]
        # A side file is named after its content, so one that is there need not be written again.
        new = [name for name in contents if not (SIDE_FILE.fullmatch(name) and paths[name].exists())]
        with contextlib.ExitStack() as copies:
            before = {
                name: copies.enter_context(set_aside(paths[name])) if paths[name].is_file() else None
                for name in {*new, *gone} - self._originals.keys()
            }
            write_together(self.path, {name: contents[name] for name in new}, gone)
            copies.pop_all()
        self._originals |= before

    def undo(self) -> None:
        """Put everything back as it was when the folder was taken."""
        kept = {name: functools.partial(_put_back, copy) for name, copy in self._originals.items() if copy}
        write_together(self.path, kept, self._originals.keys() - kept.keys())

    def close(self) -> None:
        self._lock.release()
        while self._originals:
            if copy := self._originals.popitem()[1]:
                copy.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
