"""Where a file is, its bytes, and bytes as text."""

import contextlib
import locale
import math
import os
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from mcstudio.core.errors import InputError

#: Left free to choose among every code page, the detector mistakes short Western files for others.
ENCODINGS = ["utf_8", "utf_16", "utf_32"]
ENCODINGS += [locale.getencoding()] if os.name == "nt" else ["cp1252", "latin_1"]


def locate(file: str | os.PathLike[str], folder: Path) -> Path:
    """A path from a study in `folder`. A study written on Windows should open anywhere."""
    return folder / os.path.expanduser(file.replace("\\", "/") if isinstance(file, str) else file)  # noqa: PTH111


@contextlib.contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """A file to read. Failing to, now or later, is an `InputError`."""
    try:
        mode = path.stat().st_mode
        if not stat.S_ISREG(mode):
            raise InputError(
                f"{path} is {'a folder' if stat.S_ISDIR(mode) else 'a device or a pipe'}, not a file."
            )
        with path.open("rb") as file:
            yield file
    except InputError:
        raise
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise InputError(f"Could not read {path}: {getattr(error, 'strerror', None) or error}.") from None


def read_bytes(path: Path, limit: int) -> bytes:
    with opened(path) as file:
        if (size := path.stat().st_size) > limit:
            raise InputError(f"{path} has {size / 1e6:,.0f} MB; the limit is {limit / 1e6:,.0f} MB.")
        return file.read()


def decode(data: bytes) -> str:
    import charset_normalizer

    # With next to nothing to judge plausibility by, it takes the first encoding that is valid.
    # Otherwise it finds signs such as − and √ less likely than their garbled Windows reading.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=ENCODINGS
    ).best()
    if match is None:
        raise InputError("This is not text in a known encoding. Save it as UTF-8.")
    return str(match)
