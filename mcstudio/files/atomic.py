"""Writes that either happen whole or leave the earlier file as it was."""

import contextlib
import errno
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO


class WriteError(OSError):
    """A file could not be written. The message is for the user."""


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an error."""
    target = path.resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except WriteError:
        raise
    except OSError as error:
        kept = " The earlier file is unchanged." if os.path.isfile(target) else ""  # noqa: PTH113
        raise WriteError(f"Could not write {path}: {error.strerror or error}.{kept}") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_together(contents: Mapping[Path, bytes]) -> None:
    """No file changes until all are written."""
    with contextlib.ExitStack() as drafts:
        for path, content in contents.items():
            file = drafts.enter_context(replacing(path))
            file.write(content)
            file.flush()


def check_folder(folder: Path) -> None:
    """Make the folder, and fail now if no file could be written there later."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise WriteError(f"Could not write to {folder}: {error.strerror}.") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text.encode())
