"""File names made from users' text."""

import itertools
import re
from collections.abc import Callable

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def safe_name(text: str) -> str:
    """A stem that every system accepts, and that cannot lead out of its folder."""
    name = re.sub(r"[^\w.-]+|\.{2,}", "-", text)[:50].strip(".-") or "table"
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name.partition(".")[0]) else name


def free_name(stem: str, suffix: str, is_free: Callable[[str], bool]) -> str:
    """The first of "stem", "stem-2", "stem-3" and so on that is free."""
    names = (f"{stem}-{copy}{suffix}" if copy > 1 else stem + suffix for copy in itertools.count(1))
    return next(filter(is_free, names))
