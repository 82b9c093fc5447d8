"""Counts from which the share of draws below any value can be read, far into the tails.

The bins are even in the histogram's window and grow beyond it. Fixed bins cost far less than a `Sketch`.
"""

import math

import numpy as np

from mcstudio.api import Array, Curve, kernel
from mcstudio.stats.quantiles import Sketch

INNER, OUTER = 640, 256
#: Outer bins grow e-fold in so many, so that the last begins some thousand windows away.
GROWTH = 22.0
_BEYOND = GROWTH * np.expm1(np.arange(1, OUTER) / GROWTH)
#: The edges between the bins, in inner bins from the window's lower end.
_EDGES = np.concatenate([-_BEYOND[::-1], np.arange(INNER + 1.0), INNER + _BEYOND])


@kernel
def counts_of(x: Array, window: Array) -> Array:
    """A row of counts for each row of `x`."""
    counts = np.zeros((len(x), INNER + 2 * OUTER))
    for j in range(len(x)):
        bottom, per_bin = window[0, j], INNER / (window[1, j] - window[0, j])
        for i in range(x.shape[1]):
            position = (x[j, i] - bottom) * per_bin
            if 0 <= position < INNER:
                counts[j, OUTER + np.int64(position)] += 1
            elif position == position:
                steps = int(min(GROWTH * math.log1p(max(-position, position - INNER) / GROWTH), OUTER - 1))
                counts[j, OUTER - 1 - steps if position < 0 else OUTER + INNER + steps] += 1
    return counts


def curve_of(counts: Array, low: float, high: float) -> Curve | None:
    """Draws beyond the last edges count as if on them."""
    ranks = np.cumsum(counts)
    if not ranks[-1]:
        return None
    knots = np.array([low + (high - low) / INNER * _EDGES, ranks[:-1], ranks[:-1]])
    knots[1, 0], knots[2, -1] = 0, ranks[-1]
    first, last = max(int(ranks.searchsorted(0, "right")) - 1, 0), int(ranks.searchsorted(ranks[-1]))
    return Sketch(knots[:, first : last + 1].copy()).cumulative()
