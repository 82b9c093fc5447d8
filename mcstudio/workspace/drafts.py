"""Keeps unsaved edits on disk while a window is open, so that they come back after a crash."""

import contextlib
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcstudio.core import home
from mcstudio.core.records import Record
from mcstudio.core.tables import AnyMatrix, DataTable, is_large
from mcstudio.files import archive
from mcstudio.files.atomic import replacing
from mcstudio.files.locks import Lock
from mcstudio.plugin_host import registry
from mcstudio.storage import migrations
from mcstudio.study.tables import inline, map_tables
from mcstudio.workspace.documents import Document


class _SetAside(Record, stored_as="draft.set_aside"):
    """Stands for a large matrix, which is written once, to a file beside the draft."""

    name: str


class Drafts:
    """One window's draft file. Its lock tells other windows that this one is still running."""

    def __init__(self) -> None:
        self._folder = home.data_folder() / "drafts"
        self._path = self._folder / f"{secrets.token_hex(6)}.zip"
        self._lock: Lock | None = None
        self._writing = threading.Lock()
        self._closed = False
        self._set_aside: dict[AnyMatrix, _SetAside] = {}

    def recover(self, failed: Callable[[str], object]) -> list[Document]:
        """Take over the newest draft of a window that is no longer running."""
        for path in sorted(self._folder.glob("*.zip"), key=lambda path: -path.stat().st_mtime):
            try:
                with Lock(path.with_suffix(".lock")):
                    documents, plugins = _read(path), registry.current()
                    waiting = [
                        each for each in documents if f"estimator/{each.study['estimator']}" not in plugins
                    ]
                    recovered = [each for each in documents if all(each is not other for other in waiting)]
                    if recovered:
                        self.write(recovered)
                        _write(path, waiting, {})
                    for each in waiting:
                        failed(f"Unsaved edits in {path} wait for the estimator {each.study['estimator']}.")
                    if recovered:
                        return recovered
            except TimeoutError:
                continue
            except Exception as error:
                failed(f"Unsaved edits in {path} could not be recovered, and were left there. {error}")
        return []

    def write(self, documents: list[Document]) -> None:
        with self._writing:
            if not self._closed:
                if documents and self._lock is None:
                    self._lock = Lock(self._path.with_suffix(".lock"))
                self._set_aside = _write(self._path, documents, self._set_aside)

    def close(self, unsaved: list[Document]) -> None:
        """The next window brings back `unsaved`."""
        self.write(unsaved)
        self._closed = True
        if self._lock is not None:
            self._lock.release()


def _write(
    path: Path, documents: list[Document], written: dict[AnyMatrix, _SetAside]
) -> dict[AnyMatrix, _SetAside]:
    """Returns the large matrices that are now beside it. Those in `written` already were."""
    beside: dict[AnyMatrix, _SetAside] = {}

    def set_aside(table: AnyMatrix | DataTable, _: str) -> Any:
        if not isinstance(table, DataTable) and table.preset:
            return inline(table)
        if not is_large(table):
            return table
        if table not in written:
            name = f"{path.stem}-{secrets.token_hex(4)}.matrix"
            with replacing(path.with_name(name)) as file:
                archive.write(file, {"matrix": table})
            written[table] = _SetAside(name)
        return beside.setdefault(table, written[table])

    entries = [
        {
            "study": map_tables(each.study, set_aside),
            "folder": str(each.folder.resolve()),
            "path": str(each.path or ""),
            "sources": [*map(str, each.sources)],
        }
        for each in documents
    ]
    if entries:
        with replacing(path) as file:
            archive.write(file, {"format": migrations.FORMAT, "drafts": entries})
    else:
        with contextlib.suppress(OSError):
            path.unlink()
    for old in path.parent.glob(f"{path.stem}-*.matrix"):
        if all(old.name != each.name for each in beside.values()):
            with contextlib.suppress(OSError):
                old.unlink()
    return beside


def _read(path: Path) -> list[Document]:
    with path.open("rb") as file:
        migrations.check_format(format := archive.read(file, "format"), path)

        def make_record(name: str, fields: dict[str, Any]) -> Any:
            found = archive.record(*migrations.record(format, name, fields))
            if not isinstance(found, _SetAside):
                return found
            with path.with_name(found.name).open("rb") as beside:
                return archive.read(beside, "matrix", make_record)

        entries = archive.read(file, "drafts", make_record)
    return [_document(**entry) for entry in entries]


def _document(study: dict[str, Any], folder: str, path: str, sources: tuple[str, ...] = ()) -> Document:
    return Document(study, Path(folder), Path(path) if path else None, True, frozenset(map(Path, sources)))
