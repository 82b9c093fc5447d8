"""What can be told of a large matrix at a glance."""

import itertools
from typing import NamedTuple

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.memory import byte_count
from mcstudio.core.symmetry import is_symmetric
from mcstudio.core.tables import AnyMatrix, SparseMatrix

PIXELS = 128


class Pattern(NamedTuple):
    #: For each square of cells, the sum of their magnitudes as a share of the largest such sum.
    weights: Array
    facts: dict[str, str]


def pattern_of(matrix: AnyMatrix) -> Pattern:
    size, sparse = matrix.size, isinstance(matrix, SparseMatrix)
    edges = -(-np.arange(PIXELS + 1) * size // PIXELS)
    weights, diagonal, entries, bandwidth = np.zeros((PIXELS, PIXELS)), np.zeros(size), 0, 0
    # A band of rows at a time, which needs little memory and lets other threads in.
    for band, (top, bottom) in enumerate(itertools.pairwise(edges)):
        if isinstance(matrix, SparseMatrix):
            starts = matrix.starts[top : bottom + 1]
            rows = np.repeat(np.arange(top, bottom), np.diff(starts))
            columns = matrix.columns[starts[0] : starts[-1]].astype(np.int64)
            values = matrix.entries[starts[0] : starts[-1]]
        else:
            rows, columns = np.nonzero(matrix.values[top:bottom])
            rows, values = rows + top, matrix.values[rows + top, columns]
        weights[band] = np.bincount(columns * PIXELS // size, np.abs(values) / size**2, PIXELS)
        diagonal[rows[rows == columns]] = values[rows == columns]
        entries, bandwidth = entries + len(values), max(bandwidth, int(np.abs(rows - columns).max(initial=0)))
    facts = {
        "Size": f"{size:,} × {size:,}",
        "Entries": f"{entries:,}",
        "Symmetric": "yes" if is_symmetric(matrix) else "no",
        "Bandwidth": f"{bandwidth:,}",
        "Diagonal": " to ".join(
            dict.fromkeys(
                f"{end:.3g}".replace("e+0", "e").replace("e+", "e")
                for end in (diagonal.min(), diagonal.max())
            )
        ),
        "Memory": f"{byte_count(matrix.bytes)}, {'sparse' if sparse else 'dense'}",
    }
    return Pattern(weights / (weights.max() or 1), facts)
