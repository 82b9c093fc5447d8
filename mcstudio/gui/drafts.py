"""Keeps unsaved edits on disk while the window is open, so that they come back after a crash."""

import contextlib
import functools
import secrets
import threading
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from mcstudio.core import home
from mcstudio.files import archive
from mcstudio.files.atomic import replacing
from mcstudio.gui.tasks import Tasks, ignore
from mcstudio.plugin_host import registry
from mcstudio.workspace.documents import Document

FORMAT = 1
DELAY_MILLISECONDS = 1000


class Drafts(QObject):
    failed = Signal(str)

    def __init__(self, parent: QObject, unsaved: Callable[[], list[Document]]) -> None:
        super().__init__(parent)
        self._unsaved = unsaved
        self._folder = home.data_folder() / "drafts"
        self._path = self._folder / f"{secrets.token_hex(6)}.zip"
        with contextlib.suppress(OSError):  # Writing the first draft reports it.
            self._folder.mkdir(parents=True, exist_ok=True)
        self._lock = _lock_for(self._path)
        self._lock.tryLock(0)
        self._closed = threading.Event()
        self._tasks = Tasks(self)
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self._write)

    def recover(self) -> list[Document]:
        """Take over the newest draft of a window that is no longer running."""
        for path in sorted(self._folder.glob("*.zip"), key=lambda path: -path.stat().st_mtime):
            lock = _lock_for(path)
            if not lock.tryLock(0):
                continue
            try:
                documents = _read(path)
                path.replace(self._path)
                return documents
            except Exception as error:
                self.failed.emit(
                    f"Unsaved edits in {path} could not be recovered, and were left there. {error}"
                )
            finally:
                lock.unlock()
        return []

    def note_change(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def close(self) -> None:
        self._timer.stop()
        self._closed.set()
        _write(self._path, [], self._closed)
        self._lock.unlock()

    def _write(self) -> None:
        if self._tasks.is_busy():
            self._timer.start()
            return
        work = functools.partial(_write, self._path, self._unsaved(), self._closed)
        self._tasks.start(
            "write", work, ignore, lambda error: self.failed.emit(f"Edits are not backed up. {error}")
        )


def _lock_for(path: Path) -> QLockFile:
    lock = QLockFile(str(path.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # Only the death of its process frees it.
    return lock


def _write(path: Path, documents: list[Document], closed: threading.Event) -> None:
    if documents:
        entries = [
            {"study": item.study, "folder": str(item.folder.resolve()), "path": str(item.path or "")}
            for item in documents
        ]
        with replacing(path) as file:
            archive.write(file, {"format": FORMAT, "drafts": entries})
    if not documents or closed.is_set():
        with contextlib.suppress(OSError):
            path.unlink()


def _read(path: Path) -> list[Document]:
    with path.open("rb") as file:
        if archive.read(file, "format") > FORMAT:
            raise ValueError("They are from a newer MC Studio.")
        entries = archive.read(file, "drafts")
    for entry in entries:
        registry.current().estimator(entry["study"]["estimator"])
    return [
        Document(entry["study"], Path(entry["folder"]), Path(entry["path"]) if entry["path"] else None, True)
        for entry in entries
    ]
