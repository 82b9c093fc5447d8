"""A ziggurat whose rectangles lie wholly under the bell, so that most values need no test.

The leading bits of a uniform pick one of `SLOTS` equal shares of the probability. Nearly all are
rectangles, and the other bits pick a place across one. The last few stand for what the rectangles
leave uncovered: the tail, the cap, and a sliver beside each. That part is inverted exactly, so
every value takes one uniform. The layers are those of McFarland (2016), after Marsaglia and Tsang (2000).
"""

import functools
import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Sampler, hookimpl
from mcstudio.stats.elementary import ROUNDER
from mcstudio.toolkit.vectorised import allocation_free
from mcstudio_plugins.samplers.blockwise import blockwise
from mcstudio_plugins.samplers.normal.base import BLOCK, BlockNormal

SLOTS = 8192
#: Values are searched for the rare case this many at a time.
GROUP = 128
#: Areas are measured under exp(-x^2/2) for x > 0, where the whole is this.
AREA = math.sqrt(math.pi / 2)
ROOT_HALF = math.sqrt(0.5)

# The table's columns. Piece i of the uncovered part lies above HEIGHT[i], from EDGE[i + 1] out to EDGE[i].
# BEYOND[i] is the area under the bell past EDGE[i], and BEFORE[i] is that of all earlier pieces.
EDGE, HEIGHT, BEYOND, BEFORE = range(4)
#: Where the tail's area is far below what a uniform can resolve.
FAR = 12.0
#: Edges are multiples of this, so a float32 holds each width exactly and their table stays in cache.
GRAIN = 2.0**-21
#: A guide names the piece at each multiple of this uncovered area, which spares a search of the table.
GUIDE_STEP = AREA / SLOTS / 1024

Widths: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = NDArray[np.uint16]
#: What `layers` returns, and room for a block's slots and their widths.
Constants: TypeAlias = tuple[Widths, Array, Indices, int, Indices, Widths]


@functools.cache
def layers() -> tuple[Widths, Array, Indices, int]:
    """The rectangles' widths, the table, its guide, and the number of rectangles."""
    edges, heights = [FAR], [0.0]
    while (edge := _next_edge(min(edges[-1], 4.0), heights[-1])) is not None:
        edges.append(edge)
        heights.append(heights[-1] + AREA / SLOTS / edge)
    rectangles = len(edges) - 1
    table = np.zeros((SLOTS + 1, 4))
    table[: rectangles + 1, EDGE], table[: rectangles + 1, HEIGHT] = edges, heights
    table[:, BEYOND] = [AREA * math.erfc(edge * ROOT_HALF) for edge in table[:, EDGE].tolist()]
    table[1:, BEFORE] = np.cumsum(np.diff(table[:, BEYOND]) + table[:-1, HEIGHT] * np.diff(table[:, EDGE]))
    guide = np.searchsorted(table[:, BEFORE], np.arange(0, table[-1, BEFORE], GUIDE_STEP), "right") - 1
    widths = 2 * table[1:, EDGE]
    return widths.astype(np.float32), table, guide.clip(max=rectangles).astype(np.uint16), rectangles


def _next_edge(edge: float, floor: float) -> float | None:
    """By Newton's method, the half-width of the next rectangle of one share, standing on `floor`."""
    for _ in range(50):
        height = math.exp(-edge * edge / 2)
        slope = height * (1 - edge * edge) - floor
        if slope >= 0 or edge <= 0:  # Past the largest rectangle, which is too small.
            return None
        change = (edge * (height - floor) - AREA / SLOTS) / slope
        edge -= change
        if abs(change) < GRAIN:
            return edge // GRAIN * GRAIN
    return None


@allocation_free
def _uncovered(uniform: float, table: Array, guide: Indices, rectangles: int) -> float:
    """The point with as much uncovered area beyond it as `uniform` is from the middle of its range."""
    offset = uniform - (rectangles + SLOTS - 1) / (2 * SLOTS)
    area = 2 * AREA * max(abs(offset), 2.0**-54)
    piece = np.int64(guide[min(int(area / GUIDE_STEP), len(guide) - 1)])
    while piece < rectangles and table[piece + 1, BEFORE] <= area:
        piece += 1
    area = max(area - table[piece, BEFORE], 0.0)
    outer, inner, floor = table[piece, EDGE], table[piece + 1, EDGE], table[piece, HEIGHT]
    x = inner
    if piece:  # A sliver is nearly a triangle.
        x = outer - (outer - inner) * math.sqrt(area / (table[piece + 1, BEFORE] - table[piece, BEFORE]))
    for _ in range(60):  # Halley's method. A sliver seldom needs a second turn.
        bell = math.exp(-x * x / 2)
        excess = AREA * math.erfc(x * ROOT_HALF) - table[piece, BEYOND] - floor * (outer - x) - area
        height = bell - floor
        if height <= 0:
            break
        x = min(max(x + excess / (height - excess * x * bell / (2 * height)), inner), outer)
        if abs(excess) < 2e-3 * area:  # The error left is the cube of this.
            break
    return math.copysign(x, offset)


@blockwise
def _transform(uniforms: Array, out: Array, constants: Constants) -> int:
    widths, table, guide, rectangles, slots, picked = constants
    # Three loops, because a look-up in the table would stop the arithmetic from vectorising.
    # Rounding to the nearest slot keeps the values symmetric even over a source of few bits.
    for at in range(BLOCK):
        slots[at] = np.float64(uniforms[at] * SLOTS + ROUNDER).view(np.int64) & (SLOTS - 1)
    for at in range(BLOCK):
        picked[at] = widths[slots[at]]
    for at in range(BLOCK):
        place = uniforms[at] * SLOTS
        out[at] = picked[at] * (place - (place + ROUNDER - ROUNDER))
    for start in range(0, BLOCK, GROUP):
        some = slots[start:]
        rare = False
        for at in range(GROUP):
            rare |= some[at] >= np.uint16(rectangles)
        if rare:
            for at in range(GROUP):
                if some[at] >= rectangles:
                    out[start + at] = _uncovered(uniforms[start + at], table, guide, rectangles)
    return BLOCK


class Ziggurat(BlockNormal):
    name = "ziggurat"
    state_version = 1
    description = "A ziggurat of 8,192 layers: exact, and fast on any processor."
    transform = _transform

    def constants(self) -> Constants:
        return *layers(), np.empty(BLOCK, np.uint16), np.empty(BLOCK, np.float32)


@hookimpl
def mcstudio_samplers() -> list[type[Sampler]]:
    return [Ziggurat]
