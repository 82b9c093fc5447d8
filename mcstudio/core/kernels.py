"""Numba kernels that cost nothing until first called, release the GIL, and are cached on disk."""

import contextlib
import functools
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any, ParamSpec, TypeVar, cast, overload

from mcstudio.core.home import data_folder

P = ParamSpec("P")
R = TypeVar("R")

_building = threading.RLock()


class _Compilations:
    """Numba compiles under one lock, so these calls nest and never overlap."""

    def __init__(self) -> None:
        self._depth = 0
        #: The seconds spent so far, and when the compilation under way began. One tuple, for other threads.
        self.account: tuple[float, float | None] = (0.0, None)

    def begin(self) -> None:
        self._depth += 1
        if self._depth == 1:
            self.account = self.account[0], time.perf_counter()

    def end(self) -> None:
        # Listening may have begun inside a compilation of the user's own.
        self._depth = max(self._depth - 1, 0)
        spent, began = self.account
        if self._depth == 0 and began is not None:
            self.account = spent + time.perf_counter() - began, None


_compilations = _Compilations()


def is_compiling() -> bool:
    """Whether some thread is compiling a kernel now, as opposed to loading one from the cache."""
    _, began = _compilations.account
    return began is not None


def clock() -> float:
    """Seconds, standing still during compilation so that it never counts as a run's time."""
    spent, began = _compilations.account
    return (time.perf_counter() if began is None else began) - spent


@functools.cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, started: object) -> None:
            _compilations.begin()

        def on_end(self, ended: object) -> None:
            _compilations.end()

    event.register("numba:compile", Announcer())
    if not numba.config.CACHE_DIR and not os.access(Path(__file__).parent, os.W_OK):
        numba.config.CACHE_DIR = str(data_folder() / "kernels")
    return numba


class _Kernel:
    """Stands in for Numba's dispatcher, also inside other kernels, so that importing it is free."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        self.__wrapped__ = function
        self.targetoptions = {"nogil": True, "error_model": "numpy", **options}
        self._built: Any = None
        self.__doc__ = function.__doc__

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return (self._built or self._dispatcher())(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        if name not in ("_numba_type_", "py_func"):
            raise AttributeError(name)
        return getattr(self._dispatcher(), name)

    def _dispatcher(self) -> Any:
        with _building:
            if self._built is None:
                self._built = self._build()
            return self._built

    def _build(self) -> Any:
        dispatcher = _numba().njit(**self.targetoptions)(self.__wrapped__)
        with contextlib.suppress(Exception):  # As when nowhere is writable. It then compiles each time.
            from mcstudio.core.kernel_cache import KernelCache

            dispatcher._cache = KernelCache(self.__wrapped__, self.targetoptions)
        return dispatcher


@overload
def kernel(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def kernel(**options: Any) -> Callable[[Callable[P, R]], Callable[P, R]]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function with Numba on its first call. `options` go to `numba.njit`.

    A kernel may call other kernels that its module has imported by name.
    """
    if function is None:
        return lambda later: _Kernel(later, options)
    return _Kernel(cast(FunctionType, function), options)
