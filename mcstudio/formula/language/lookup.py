"""Lookup tables. A call of `interp` becomes an operation on x alone, whose name carries the table."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcstudio.core.arrays import Array


class Lookup(str):
    """It equals "interp", so it passes through whatever rewrites a tree, but it differs from other tables."""

    #: A row of x and y for each point.
    points: Array
    #: That of x, for messages.
    unit = ""
    _digest: str

    @staticmethod
    def of(xs: Sequence[float], ys: Sequence[float]) -> "Lookup":
        table = Lookup("interp")
        table.points = np.column_stack([xs, ys])
        table._digest = hashlib.sha256(table.points.tobytes()).hexdigest()
        return table

    def at(self, x: Any) -> Any:
        return np.interp(x, *self.points.T)

    def __eq__(self, other: object) -> bool:
        return self._digest == other._digest if isinstance(other, Lookup) else super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return self.__eq__(other) is not True

    def __hash__(self) -> int:
        return hash("interp")

    def __repr__(self) -> str:
        return f"interp {self._digest}"
