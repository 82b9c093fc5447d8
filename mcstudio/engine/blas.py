"""Keeps BLAS to one thread during runs: more fight the workers, and can change the last bits."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from typing import Any


class _BlasLimit:
    """Shared by all runs: the last to end restores the limits that the first found."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._controller: Any = None
        self._saw_scipy = False
        self._limits: list[Any] = []

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            self._holders += 1
        try:
            self.cover_loaded_libraries()
            yield
        finally:
            with self._lock:
                self._holders -= 1
                while self._limits and not self._holders:
                    self._limits.pop().restore_original_limits()

    def cover_loaded_libraries(self) -> None:
        """Searching for libraries is slow, so search again only once SciPy has brought its own BLAS."""
        has_scipy = "scipy.linalg" in sys.modules
        if self._limits and has_scipy == self._saw_scipy:
            return
        with self._lock:
            if self._controller is None or has_scipy != self._saw_scipy:
                from threadpoolctl import ThreadpoolController

                self._controller, self._saw_scipy = ThreadpoolController(), has_scipy
            self._limits.append(self._controller.limit(limits=1, user_api="blas"))


one_blas_thread = _BlasLimit()
