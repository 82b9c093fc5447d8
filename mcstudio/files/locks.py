"""Locks between processes. The system frees one when its holder dies, so none is ever stale."""

import contextlib
from pathlib import Path


class Lock:
    """Held from its making until `release`. Raises `TimeoutError` if another holds it."""

    def __init__(self, path: Path, wait_seconds: float = 0) -> None:
        import filelock  # Slow to import, and most commands write nothing.

        self._path = path
        self._lock = filelock.FileLock(path, thread_local=False)
        self._lock.acquire(wait_seconds)

    def release(self) -> None:
        if self._lock.is_locked:
            # While it is still held, so that whoever waits sees it go. Windows removes it on release.
            with contextlib.suppress(OSError):
                self._path.unlink()
            self._lock.release()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: object) -> None:
        self.release()
