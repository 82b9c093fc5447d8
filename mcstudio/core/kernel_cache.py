"""Compiled kernels on disk, keyed by the code that was imported.

Numba's own cache goes by the time stamp that a kernel's file has at the first call, overlooks
constants and other files, and fails the call when it is damaged.
"""

import contextlib
import functools
import glob
import hashlib
import os
import pickle
import re
from collections.abc import Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import caching, serialize

from mcstudio.core.code_digest import code_digest

CHECKSUM_BYTES = 32
#: For one name, whose every edit, signature and closure has a file.
MOST_FILES = 32


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """One checksummed file for each signature, and no index that two processes could both change."""

    def __init__(self, function: FunctionType, options: Mapping[str, Any]) -> None:
        super().__init__(function)
        name = re.sub("[<>]", "", function.__qualname__)
        self._stem = f"{Path(function.__code__.co_filename).stem}.{name}"
        self._digest_now = functools.partial(code_digest, function, options)
        self._digest = self._digest_now()
        # Symbols are named after it, and two versions of a kernel can be loaded in one process.
        function.__qualname__ += f"_{self._digest}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with contextlib.suppress(Exception):
            content = self._path(signature, context.codegen()).read_bytes()
            checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() == checksum:
                return self._impl.rebuild(context, pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(Exception):
            if self._digest_now() != self._digest or not self._impl.check_cachable(compiled):
                return
            path = self._path(signature, compiled.codegen)
            payload = serialize.dumps(self._impl.reduce(compiled))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(hashlib.sha256(payload).digest() + payload)
            others = [each for each in path.parent.glob(f"{glob.escape(self._stem)}-*.nbc") if each != path]
            for outdated in sorted(others, key=os.path.getmtime, reverse=True)[MOST_FILES - 1 :]:
                outdated.unlink()

    def _path(self, signature: Any, codegen: Any) -> Path:
        compiler = numba.__version__, llvmlite.__version__, np.__version__, codegen.magic_tuple()
        key = hashlib.sha256(repr((_layout(signature), compiler)).encode()).hexdigest()[:12]
        return Path(self.cache_path, f"{self._stem}-{self._digest}{key}.nbc")


def _layout(types: Any) -> list[Any]:
    """A named tuple's type does not show the order of its fields."""
    return [(each, getattr(each, "fields", ()), _layout(getattr(each, "types", ()))) for each in types]
