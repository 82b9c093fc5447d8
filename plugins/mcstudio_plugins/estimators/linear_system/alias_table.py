"""The alias method of Walker (1977): one uniform value picks an outcome, however many there are."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel

#: A row of slots for each row of chances. A slot packs a cutoff and the two outcomes on either side
#: of it into one word, so that a choice reads memory once.
AliasTable: TypeAlias = NDArray[np.int64]

OUTCOME_BITS = 11
CUTOFF_BITS = 40


def alias_table(weights: Array, outcomes: NDArray[np.int64]) -> AliasTable:
    """Each row picks among its `outcomes`, which are below 2,048, in proportion to its `weights`."""
    width = int(np.count_nonzero(weights, axis=1).max())
    columns = np.argsort(weights == 0, axis=1, kind="stable")[:, :width]
    shares = np.take_along_axis(weights, columns, axis=1) / weights.sum(axis=1, keepdims=True) * width
    shares, partners = np.ascontiguousarray(shares), np.empty(shares.shape, dtype=np.intp)
    _pair_up(shares, partners)
    own = np.take_along_axis(np.broadcast_to(outcomes, weights.shape), columns, axis=1)
    cutoffs = np.rint(np.clip(shares, 0, 1) * 2**CUTOFF_BITS).astype(np.int64)
    table = cutoffs << 2 * OUTCOME_BITS | np.take_along_axis(own, partners, axis=1) << OUTCOME_BITS | own
    return np.ascontiguousarray(table)


@kernel
def choose(table: AliasTable, row: int | np.uint32, uniform: float) -> int:
    """Indices are unsigned here and in the callers, which spares Numba its test for negative ones."""
    place = np.int64(uniform * float(table.shape[1] << CUTOFF_BITS))
    slot = table[row, np.uint64(place >> CUTOFF_BITS)]
    beyond = (place & ((1 << CUTOFF_BITS) - 1)) >= (slot >> 2 * OUTCOME_BITS)
    return int((slot >> beyond * OUTCOME_BITS) & ((1 << OUTCOME_BITS) - 1))


@kernel
def _pair_up(rows: Array, partners: NDArray[np.intp]) -> None:
    """Top up each slot that holds less than 1 from one that holds more."""
    width = rows.shape[1]
    short = np.empty(width, dtype=np.intp)
    for row in range(len(rows)):
        shares = rows[row]
        waiting = 0
        for slot in range(width):
            # Rounding may leave a slot without a donor; slot 0 always holds a possible outcome.
            partners[row, slot] = slot if shares[slot] > 0.0 else 0
            if shares[slot] < 1.0:
                short[waiting] = slot
                waiting += 1
        for donor in range(width):
            while shares[donor] >= 1.0 and waiting:
                slot = short[waiting - 1]
                partners[row, slot] = donor
                shares[donor] -= 1.0 - shares[slot]
                if shares[donor] < 1.0:
                    short[waiting - 1] = donor
                else:
                    waiting -= 1
