"""Hit-or-miss Monte Carlo (Hammersley and Handscomb, 1964): count the points under the arc."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from mcstudio.api import Array, Batch, Schedule, Tally, kernel
from mcstudio.stats import designs
from mcstudio.stats.head import PLOTTED_POINTS, Head
from mcstudio.stats.histogram_2d import FIRST_DRAWS, Histogram2D, leading_share
from mcstudio.toolkit.sfc64 import Sfc64State, can_fuse, generate

#: Points in a block, and in the largest batch: when one kernel draws and counts them, and otherwise.
FUSED_BLOCK, FUSED_BATCH = 1 << 10, 1 << 25
BLOCK, BATCH = 1 << 15, 1 << 21
#: After the first points, one in so many is counted for the picture.
ONE_IN = 2048


class Hits(Tally, stored_as="pi.tally"):
    count: int
    #: One number for each of the design's replicates.
    hits: Array
    #: For each row of the table, the hits among that many first points.
    early_hits: Array
    #: The first points of the first replicate, since only one shows how evenly a design spreads.
    head: Head | None
    backdrop: Histogram2D | None = None


class HitOrMiss:
    """`rows` are the point counts of the table, in increasing order."""

    def __init__(self, samplers: Mapping[str, Any], rows: list[int]) -> None:
        self.design = samplers["design"]
        self.replicates = designs.replicates(self.design)
        self.rows = rows
        self._fused = can_fuse(self.design) and can_fuse(samplers["uniform"])

    def schedule(self) -> Schedule:
        return designs.schedule_for(self.design, FUSED_BATCH if self._fused else BATCH)

    def draw(self, batch: Batch) -> Hits:
        end = batch.start + batch.size
        points_are_needed = (
            batch.draws is not None
            or batch.start < FIRST_DRAWS
            or any(batch.start < row < end for row in self.rows)
        )
        if points_are_needed or not self._fused:
            return self._draw_in_blocks(batch)
        first = np.empty((leading_share(batch.start, batch.size, ONE_IN), 2))
        state = batch.stream.sampler("uniform").sfc64_state
        hits = float(_draw_and_count_hits(state, batch.size, first.ravel()))
        early_hits = np.array([hits * (row >= end) for row in self.rows])
        return Hits(batch.size, np.array([hits]), early_hits, None, _backdrop(first.T))

    def _draw_in_blocks(self, batch: Batch) -> Hits:
        hits, early_hits = np.zeros(self.replicates), np.zeros(len(self.rows))
        drawn = [batch.start // self.replicates] * self.replicates
        head, shares = None, []
        wanted_share = leading_share(batch.start, batch.size, ONE_IN)
        for replicate, points in self._blocks(batch):
            x, y = points
            found = _count_hits(x, y)
            hits[replicate] += found
            for index, row in enumerate(self.rows):
                # A row's points are dealt out to the replicates in turn.
                wanted = len(range(replicate, row, self.replicates)) - drawn[replicate]
                if wanted > 0:
                    early_hits[index] += found if wanted >= len(x) else _count_hits(x[:wanted], y[:wanted])
            if replicate == 0 and drawn[0] < PLOTTED_POINTS:
                more = Head.of(points.T, drawn[0])
                head = more if head is None else head.merge(more)
            if wanted_share > 0:
                shares.append(points[:, :wanted_share])
                wanted_share -= len(x)
            if batch.draws is not None:
                batch.draws.append(np.column_stack([x, y, is_hit(x, y)]))
            drawn[replicate] += len(x)
        return Hits(batch.size, hits, early_hits, head, _backdrop(np.hstack(shares)) if shares else None)

    def _blocks(self, batch: Batch) -> Iterator[tuple[int, Array]]:
        if not self._fused:
            yield from designs.blocks(batch, 2, BLOCK)
            return
        # The very points that the fused kernel would count.
        for done in range(0, batch.size, BLOCK):
            batch.stream.raise_if_cancelled()
            yield 0, batch.stream.design.draw(min(BLOCK, batch.size - done), 2).T.copy()


def _backdrop(points: Array) -> Histogram2D:
    """Of the hits alone, so that the quarter circle fills in."""
    x, y = points
    return Histogram2D.of(np.where(is_hit(x, y), x, np.nan), y, (0, 1, 0, 1))


def is_hit(x: Any, y: Any) -> Any:
    return x * x + y * y <= 1.0


# No fused multiply-add, so that a point on the very edge counts the same here and in NumPy.
_is_hit = kernel(forceinline=True, fastmath=False)(is_hit)


@kernel
def _count_hits(x: Array, y: Array) -> int:
    hits = 0
    for at in range(len(x)):
        hits += _is_hit(x[at], y[at])
    return hits


@kernel
def _draw_and_count_hits(state: Sfc64State, count: int, first: Array) -> int:
    """It fills `first` with the first points' coordinates."""
    hits, block = 0, np.empty(2 * FUSED_BLOCK)
    for done in range(0, count, FUSED_BLOCK):
        generate(state, block)
        for at in range(min(len(block), len(first) - 2 * done)):
            first[2 * done + at] = block[at]
        for at in range(min(FUSED_BLOCK, count - done)):
            hits += _is_hit(block[2 * at], block[2 * at + 1])
    return hits
