"""The names of the eigenvalues and the table of their accuracy, which are the same for every method."""

import functools
from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Table

_ACCURACY = ("eigenvalue", "bound", "residual", "lapack", "error")
_ACCURACY_LABELS = ("Eigenvalue", "Guaranteed bound", "Residual", "LAPACK's value", "Error")


@functools.lru_cache(maxsize=16)
def names_of(count: int) -> tuple[str, ...]:
    return tuple(f"lambda_{number + 1}" for number in range(count))


def accuracy_table(columns: Sequence[Array], caption: str) -> Table:
    """The eigenvalues, their bounds and residuals, and perhaps LAPACK's values and the errors."""
    count, rows = len(columns), np.array(columns).T
    names, labels = _ACCURACY[:count], _ACCURACY_LABELS[:count]
    return Table("accuracy", names, rows, names_of(len(rows)), caption, (), "Accuracy", labels)
