"""Writes that happen whole or not at all, for one file or for several in a folder.

New files are made in a staging folder beside their place, and then renamed into it:

    new/           the files that have not been put in place yet
    undo/old/      copies of the files that are being replaced, and those being removed
    undo/added/    an empty file for each name that is new

While `undo` exists, the change is unfinished. It is rolled back after an error or, if the process
was killed, by `recover`.
"""

import contextlib
import errno
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, BinaryIO, TypeAlias

from mcstudio.files.locks import Lock

STAGING_PREFIX = "mcstudio-unfinished-"
MOST_BYTES_HELD = 1 << 24
#: On Windows, a virus scanner or a reader can hold a file for a moment.
RETRY_SECONDS = (0.02, 0.1, 0.4)

#: What a file is to hold, or a function that writes it there, so that it need not fit in memory.
Content: TypeAlias = bytes | Callable[[BinaryIO], object]


class WriteError(OSError):
    """A file could not be written. The message is for the user."""


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` when the block ends without an error."""
    target = path.resolve()
    with _writing(path), _staging(target.parent) as stage:
        with _staged(stage, target) as file:
            yield file
        _move(stage / "new" / target.name, target)


def fill(file: BinaryIO, content: Content) -> None:
    if callable(content):
        content(file)
    else:
        file.write(content)


def write_bytes(path: Path, content: Content) -> None:
    with replacing(path) as file:
        fill(file, content)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_together(folder: Path, contents: Mapping[str, Content], remove: Iterable[str] = ()) -> None:
    """Write some files in a folder, in order, and remove others. Either all change or none does."""
    with _writing(folder), _staging(folder) as stage:
        for part in ("old", "added"):
            (stage / "backup" / part).mkdir(parents=True)
        for name, content in contents.items():
            with _writing(folder / name), _staged(stage, folder / name) as file:
                fill(file, content)
                if os.path.lexists(folder / name):
                    _back_up(folder / name, stage / "backup" / "old" / name)
                else:
                    (stage / "backup" / "added" / name).touch()
        _move(stage / "backup", stage / "undo")
        for name in remove:
            with _writing(folder / name):
                if (folder / name).is_file():
                    _move(folder / name, stage / "undo" / "old" / name)
        for name in contents:
            with _writing(folder / name):
                _move(stage / "new" / name, folder / name)
        _move(stage / "undo", stage / "done")


def set_aside(path: Path) -> IO[bytes]:
    """A copy that goes when it is closed, or when the program ends in any way."""
    with _writing(path), path.open("rb") as file, contextlib.ExitStack() as stack:
        copy = stack.enter_context(tempfile.SpooledTemporaryFile(MOST_BYTES_HELD, dir=str(path.parent)))
        shutil.copyfileobj(file, copy)
        stack.pop_all()
        return copy


def check_folder(folder: Path) -> None:
    """Make the folder, and fail now if no file could be written there later."""
    with _writing(folder), _staging(folder):
        pass


def recover(folder: Path) -> None:
    """Roll back and clear away any write in `folder` whose process was killed."""
    for stage in {path.with_suffix("") for path in folder.glob(f"{STAGING_PREFIX}*")}:
        with contextlib.suppress(OSError), Lock(stage.with_suffix(".lock")):
            # A folder from elsewhere must not be able to bring in files through a link.
            if not any(path.is_symlink() for path in (stage, stage / "undo", stage / "undo" / "old")):
                _roll_back(stage)


@contextlib.contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    recover(folder)
    stage = folder / f"{STAGING_PREFIX}{secrets.token_hex(4)}"
    with Lock(stage.with_suffix(".lock"), wait_seconds=5):
        try:
            (stage / "new").mkdir(parents=True)
            yield stage
        finally:
            with contextlib.suppress(OSError):  # It then stays for `recover` to try again.
                _roll_back(stage)


def _roll_back(stage: Path) -> None:
    for kept in list(stage.glob("undo/*/*")):
        if not (stage / "new" / kept.name).exists():
            if kept.parent.name == "old":
                _move(kept, stage.parent / kept.name)
            else:
                (stage.parent / kept.name).unlink(missing_ok=True)
    if (stage / "undo").exists():
        _move(stage / "undo", stage / "done")
    shutil.rmtree(stage, ignore_errors=True)


@contextlib.contextmanager
def _staged(stage: Path, target: Path) -> Iterator[BinaryIO]:
    if target.exists() and not target.is_file():
        raise OSError("It is a folder or a device")
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    with (stage / "new" / target.name).open("xb") as file:
        if target.exists():
            shutil.copymode(target, file.name)
        yield file
        file.flush()
        os.fsync(file.fileno())


def _back_up(source: Path, target: Path) -> None:
    """A second name costs nothing, where the file system has them."""
    try:
        os.link(source, target, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, target, follow_symlinks=False)


def _move(source: Path, target: Path) -> None:
    for seconds in RETRY_SECONDS:
        with contextlib.suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except WriteError:
        raise
    except OSError as error:
        cause = f"Could not write {path}: {error.strerror or error}."
        if os.path.isfile(path):  # noqa: PTH113
            cause += " Is it open in another program?" * isinstance(error, PermissionError)
            cause += " The earlier file is unchanged."
        raise WriteError(cause) from error
