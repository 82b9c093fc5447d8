"""File names made from users' text."""

import re

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)


def safe_name(text: str) -> str:
    """A stem that every system accepts, and that cannot lead out of its folder."""
    name = re.sub(r"[^\w.-]+|\.{2,}", "-", text)[:50].strip(".-") or "table"
    return f"_{name}" if _WINDOWS_DEVICE.fullmatch(name.partition(".")[0]) else name
