"""Keeps unsaved edits on disk while a window is open, so that they come back after a crash."""

import contextlib
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcstudio.core import home
from mcstudio.files import archive
from mcstudio.files.atomic import replacing
from mcstudio.files.locks import Lock
from mcstudio.plugin_host import registry
from mcstudio.storage import migrations
from mcstudio.workspace.documents import Document


class Drafts:
    """One window's draft file. Its lock tells other windows that this one is still running."""

    def __init__(self) -> None:
        self._folder = home.data_folder() / "drafts"
        self._path = self._folder / f"{secrets.token_hex(6)}.zip"
        self._lock: Lock | None = None
        self._writing = threading.Lock()
        self._closed = False

    def recover(self, failed: Callable[[str], object]) -> list[Document]:
        """Take over the newest draft of a window that is no longer running."""
        for path in sorted(self._folder.glob("*.zip"), key=lambda path: -path.stat().st_mtime):
            try:
                with Lock(path.with_suffix(".lock")):
                    documents = read_draft(path)
                    path.replace(self._claimed())
                    return documents
            except TimeoutError:
                continue
            except Exception as error:
                failed(f"Unsaved edits in {path} could not be recovered, and were left there. {error}")
        return []

    def write(self, documents: list[Document]) -> None:
        with self._writing:
            if self._closed:
                return
            if not documents:
                with contextlib.suppress(OSError):
                    self._path.unlink()
                return
            entries = [
                {
                    "study": item.study,
                    "folder": str(item.folder.resolve()),
                    "path": str(item.path or ""),
                    "sources": [str(source) for source in item.sources],
                }
                for item in documents
            ]
            with replacing(self._claimed()) as file:
                archive.write(file, {"format": migrations.FORMAT, "drafts": entries})

    def close(self, unsaved: list[Document]) -> None:
        """The next window brings back `unsaved`."""
        self.write(unsaved)
        self._closed = True
        if self._lock is not None:
            self._lock.release()

    def _claimed(self) -> Path:
        self._lock = self._lock or Lock(self._path.with_suffix(".lock"))
        return self._path


def read_draft(path: Path) -> list[Document]:
    with path.open("rb") as file:
        migrations.check_format(format := archive.read(file, "format"), path)
        entries = archive.read(
            file, "drafts", lambda *stored: archive.record(*migrations.record(format, *stored))
        )
    return [_document(**entry) for entry in entries]


def _document(study: dict[str, Any], folder: str, path: str, sources: tuple[str, ...] = ()) -> Document:
    registry.current().estimator(study["estimator"])  # Without its form, the edits would be lost.
    return Document(study, Path(folder), Path(path) if path else None, True, frozenset(map(Path, sources)))
