"""The kernels of a Lanczos step on sixteen interleaved vectors. It imports Numba.

A vector is stored unscaled, and its scale goes into the factors of the next step, which saves a pass.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.toolkit.matrices.lanes import WIDTH, like, load, multiply_add, store
from mcstudio.toolkit.matrices.products import Indices, Panel, row_product

#: Sums go into double precision after so many rows.
RUN = 64


@kernel
def multiply(
    starts: Indices,
    columns: Indices,
    entries: NDArray[Any],
    ahead: int,
    current: Panel,
    older: Panel,
    factors: Array,
    first: int,
    last: int,
) -> Array:
    """`older` becomes factors[0] A current - factors[1] older. Gives its product with `current`."""
    dot = np.zeros(WIDTH)
    scale, back = like(current, load(factors, 0)), like(current, load(factors, 1))
    for begin in range(first, last, RUN):
        total = like(current, 0)
        for row in range(begin, min(begin + RUN, last)):
            value = row_product(starts, columns, entries, current, row, ahead) * scale - back * load(
                older, row
            )
            store(older, row, value)
            total = multiply_add(value, load(current, row), total)
        store(dot, 0, load(dot, 0) + total)
    return dot


@kernel
def combine(source: Panel, target: Panel, factors: Array, partner: Panel) -> Array:
    """`target` becomes factors[0] source - factors[1] target. Gives its product with `partner`."""
    dot = np.zeros(WIDTH)
    scale, back = like(target, load(factors, 0)), like(target, load(factors, 1))
    for begin in range(0, len(target), RUN):
        total = like(target, 0)
        for row in range(begin, min(begin + RUN, len(target))):
            value = load(source, row) * scale - back * load(target, row)
            store(target, row, value)
            total = multiply_add(value, load(partner, row), total)
        store(dot, 0, load(dot, 0) + total)
    return dot


@kernel
def store_signs(uniforms: Array, out: Panel) -> None:
    flat = out.reshape(-1)
    for at in range(len(flat)):
        flat[at] = 1.0 if uniforms[at] < 0.5 else -1.0
