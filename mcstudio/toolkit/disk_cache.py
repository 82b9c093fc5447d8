"""Keeps a table that is slow to make in the data folder, for later processes."""

import contextlib
from collections.abc import Callable
from typing import TypeVar, cast

from mcstudio.core.home import data_folder
from mcstudio.files.archive import from_bytes, to_bytes
from mcstudio.files.atomic import replacing

T = TypeVar("T")


def cached_on_disk(name: str, make: Callable[[], T]) -> T:
    """The array or Record that `make` returns. Use a new `name` whenever that changes."""
    path = data_folder() / "cache" / f"{name}.zip"
    # A damaged file fails its checksum. That, like a folder that cannot be written, is only a miss.
    with contextlib.suppress(Exception):
        return cast(T, from_bytes(path.read_bytes()))
    value = make()
    with contextlib.suppress(OSError), replacing(path) as file:
        file.write(to_bytes(value))
    return value
