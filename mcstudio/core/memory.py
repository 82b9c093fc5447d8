"""The machine's memory, so that work which cannot fit is refused before it starts."""

import contextlib
import functools
from pathlib import Path

from mcstudio.core.errors import InputError

#: Where Linux tells a container its limit, which psutil does not see.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@functools.cache
def machine_memory() -> int:
    """Bytes in all, not those free now, so that the same study is always treated the same."""
    import psutil

    limits = [int(psutil.virtual_memory().total)]
    for name in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(name).read_text()))
    return min(limits)


def check_memory(needed: float, what: str, field: str = "") -> None:
    """Raise `InputError` if `what`, the subject of a sentence, needs more bytes than the machine has."""
    if needed > machine_memory():
        has = byte_count(machine_memory())
        raise InputError(f"{what} needs about {byte_count(needed)} of memory; this machine has {has}.", field)


def byte_count(count: float) -> str:
    unit, scale = ("GB", 1e9) if count >= 1e9 else ("MB", 1e6) if count >= 1e6 else ("kB", 1e3)
    return f"{count / scale:,.{int(count < 100 * scale)}f} {unit}"
