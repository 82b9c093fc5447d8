"""What Undo and Redo go through: snapshots of a form, which share whatever did not change."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

#: What is typed in each field. No part of it is ever changed, and tables compare by identity.
Snapshot: TypeAlias = Mapping[str, Any]

MOST_STEPS = 1000
#: The memory for tables that only the history still holds. The last step is kept whatever its size.
MOST_BYTES = 300_000_000


class _Step(NamedTuple):
    before: Snapshot
    bytes: int


def changed_keys(old: Snapshot, new: Snapshot) -> list[str]:
    return [key for key, state in new.items() if key not in old or (old[key],) != (state,)]


class History:
    def __init__(self, present: Snapshot) -> None:
        self.present = present
        self._past: list[_Step] = []
        self._future: list[Snapshot] = []
        self._gesture: object = None

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def copy(self) -> "History":
        twin = History(self.present)
        twin._past, twin._future = list(self._past), list(self._future)
        return twin

    def record(self, snapshot: Snapshot, gesture: object = None) -> None:
        """Edits in a row with the same `gesture`, such as a drag or a burst of typing, are one step."""
        if not changed_keys(self.present, snapshot):
            return
        if gesture is not None and gesture is self._gesture:
            self.present = self._past.pop().before
        self._future.clear()
        self._gesture = gesture if self._advance(snapshot) else None

    def undo(self) -> Snapshot:
        if self._past:
            self._future.append(self.present)
            self.present, self._gesture = self._past.pop().before, None
        return self.present

    def redo(self) -> Snapshot:
        if self._future:
            self._advance(self._future.pop())
        return self.present

    def _advance(self, snapshot: Snapshot) -> bool:
        """Whether that made a step. A gesture that ends where it began makes none."""
        before, self.present = self.present, snapshot
        if not (keys := changed_keys(before, snapshot)):
            return False
        old, new = (_tables([each.get(key) for key in keys]) for each in (before, snapshot))
        self._past.append(_Step(before, sum(old[table] for table in old.keys() - new.keys())))
        del self._past[:-MOST_STEPS]
        while len(self._past) > 1 and sum(step.bytes for step in self._past) > MOST_BYTES:
            del self._past[0]
        return True


def _tables(state: Any) -> dict[int, int]:
    """The size of each thing within `state` that has `bytes`, by its identity."""
    if isinstance(state, dict | list | tuple):
        parts = state.values() if isinstance(state, dict) else state
        return {key: size for part in parts for key, size in _tables(part).items()}
    return {id(state): state.bytes} if hasattr(state, "bytes") else {}
