"""Keeps BLAS to one thread during runs: more fight the workers, and can change the last bits."""

import sys
import threading
from typing import Any


def _set_threads(library: Any, threads: int) -> None:
    # threadpoolctl 3.8 ignores every thread but the first that set a limit, and a run has its own thread.
    hand_over = getattr(library, "clear_controlling_thread", lambda force: None)
    hand_over(force=True)
    library.set_num_threads(threads)
    hand_over(force=False)


class _BlasLimit:
    """A context shared by all runs: the last to leave restores the thread counts that the first found."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._libraries: list[Any] | None = None
        self._saw_scipy = False
        self._lowered: list[tuple[Any, int]] = []

    def __enter__(self) -> None:
        with self._lock:
            self._holders += 1
            if self._holders == 1 or self._is_outdated():
                self._lower()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            while self._lowered and not self._holders:
                library, threads = self._lowered.pop()
                _set_threads(library, threads)

    def cover_loaded_libraries(self) -> None:
        if self._is_outdated():
            with self._lock:
                self._lower()

    def _is_outdated(self) -> bool:
        """Searching for libraries is slow, so search again only once SciPy has brought its own BLAS."""
        return self._libraries is None or self._saw_scipy != ("scipy.linalg._fblas" in sys.modules)

    def _lower(self) -> None:
        if self._is_outdated():
            from threadpoolctl import ThreadpoolController

            self._saw_scipy = "scipy.linalg._fblas" in sys.modules
            self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        for library in self._libraries or ():
            if (threads := library.get_num_threads()) not in (1, None):
                self._lowered.append((library, threads))
                _set_threads(library, 1)


one_blas_thread = _BlasLimit()
