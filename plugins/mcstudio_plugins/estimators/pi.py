"""Pi, from the share of the unit square's points that fall under the quarter circle."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, cast

import numpy as np
import pydantic

from mcstudio.api import (
    Array,
    Batch,
    Curve,
    Estimate,
    Estimator,
    Findings,
    History,
    Parameters,
    Plot,
    Scatter,
    Schedule,
    Stop,
    Table,
    Tally,
    convergence_plot,
    error_plot,
    hookimpl,
    kernel,
    parameter,
)
from mcstudio.stats import designs, intervals
from mcstudio.stats.head import PLOTTED_POINTS, Head
from mcstudio_plugins.samplers.design.random import Random
from mcstudio_plugins.samplers.uniform.sfc64 import Lanes, Sfc64, generate

#: Points in a block, and in the largest batch: when one kernel draws and counts them, and otherwise.
FUSED_BLOCK, FUSED_BATCH = 1 << 10, 1 << 25
BLOCK, BATCH = 1 << 15, 1 << 21
MOST_TABLE_ROWS = 100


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
def _draw_and_count_hits(lanes: Lanes, count: int) -> int:
    hits, block = 0, np.empty(2 * FUSED_BLOCK)
    for done in range(0, count, FUSED_BLOCK):
        generate(lanes, block)
        for at in range(min(FUSED_BLOCK, count - done)):
            hits += _is_hit(block[2 * at], block[2 * at + 1])
    return hits


class PiParameters(Parameters):
    table_at: list[Annotated[int, pydantic.Field(ge=1, le=10**15)]] = parameter(
        [],
        label="Table at",
        help="Optional. Point counts, such as 100, 1000, at which to list the estimate and its error.",
        max_length=MOST_TABLE_ROWS,
    )


class Hits(Tally, stored_as="pi.tally"):
    count: int
    #: One number for each of the design's replicates.
    hits: Array
    #: For each row of the table, the hits among that many first points.
    early_hits: Array
    head: Head | None


class Pi(Estimator[PiParameters, None, Hits]):
    name = "pi"
    state_version = 1
    title = "Pi"
    description = "Throws points at the unit square and counts those under the quarter circle."
    sample_noun = "points"
    Parameters = PiParameters

    def __init__(self, parameters: PiParameters, samplers: Mapping[str, Any]) -> None:
        super().__init__(parameters, samplers)
        self._design = samplers["design"]
        self._replicates = designs.replicates(self._design)
        self._rows = sorted(set(parameters.table_at))
        self._fused = self._design is Random and samplers["uniform"] is Sfc64

    @classmethod
    def sampler_kinds(cls, values: Mapping[str, Any]) -> tuple[str, ...]:
        return ("design",)

    def default_stop(self) -> Stop:
        return Stop(samples=self._rows[-1]) if self._rows else super().default_stop()

    def schedule(self, state: None) -> Schedule:
        return designs.schedule_for(self._design, FUSED_BATCH if self._fused else BATCH)

    def draw_columns(self) -> Sequence[str]:
        return ("x", "y", "hit")

    def draw(self, state: None, batch: Batch) -> Hits:
        end = batch.start + batch.size
        points_are_needed = (
            batch.draws is not None
            or batch.start < PLOTTED_POINTS
            or any(batch.start < row < end for row in self._rows)
        )
        if points_are_needed or not self._fused:
            return self._draw_in_blocks(batch)
        hits = float(_draw_and_count_hits(cast(Sfc64, batch.stream.uniform).lanes, batch.size))
        return Hits(batch.size, np.array([hits]), np.array([hits * (row >= end) for row in self._rows]), None)

    def _draw_in_blocks(self, batch: Batch) -> Hits:
        hits, early_hits = np.zeros(self._replicates), np.zeros(len(self._rows))
        drawn = [batch.start // self._replicates] * self._replicates
        head, seen = None, batch.start
        for replicate, points in self._blocks(batch):
            x, y = points
            found = _count_hits(x, y)
            hits[replicate] += found
            for index, row in enumerate(self._rows):
                # A row's points are dealt out to the replicates in turn.
                wanted = len(range(replicate, row, self._replicates)) - drawn[replicate]
                if wanted > 0:
                    early_hits[index] += found if wanted >= len(x) else _count_hits(x[:wanted], y[:wanted])
            if seen < PLOTTED_POINTS:
                more = Head.of(points.T, seen)
                head = more if head is None else head.merge(more)
            if batch.draws is not None:
                batch.draws.append(np.column_stack([x, y, is_hit(x, y)]))
            drawn[replicate] += len(x)
            seen += len(x)
        return Hits(batch.size, hits, early_hits, head)

    def _blocks(self, batch: Batch) -> Iterator[tuple[int, Array]]:
        if not self._fused:
            yield from designs.blocks(batch, 2, BLOCK)
            return
        # The very points that the fused kernel would count.
        for done in range(0, batch.size, BLOCK):
            batch.stream.raise_if_cancelled()
            yield 0, batch.stream.design.draw(min(BLOCK, batch.size - done), 2).T.copy()

    def tracked(self, state: None, tally: Hits | None) -> tuple[Estimate]:
        assert tally is not None
        if self._design.independent:
            hits = int(tally.hits[0])
            return (intervals.proportion_estimate("pi", hits, tally.count, scale=4, reference=math.pi),)
        worth = 4 * self._replicates / tally.count
        return (intervals.replicate_estimate("pi", worth * tally.hits, reference=math.pi, resolution=worth),)

    def findings(self, state: None, tally: Hits | None) -> Findings:
        assert tally is not None
        (estimate,) = self.tracked(state, tally)
        warnings = () if estimate.trusted else ("There are too few points for a reliable interval.",)
        notes = [f"{int(tally.hits.sum()):,} of {tally.count:,} points fell under the quarter circle."]
        if not self._design.independent:
            notes.append(f"The interval comes from {self._replicates} independent randomisations.")
        if self._rows and self._rows[-1] > tally.count:
            notes.append(f"The table is complete at {self._rows[-1]:,} points.")
        return Findings((estimate,), (self._table(tally),) if self._rows else (), warnings, tuple(notes))

    def _table(self, tally: Hits) -> Table:
        reached = zip(self._rows, tally.early_hits.tolist(), strict=True)
        estimates = [(row, 4 * hits / row) for row, hits in reached if row <= tally.count]
        return Table(
            "errors",
            ("points", "estimate", "relative_error"),
            tuple((row, value, abs(value - math.pi) / math.pi) for row, value in estimates),
            caption="The estimate from the first points of the run. The error is a fraction of pi.",
        )

    def plots(self, state: None, tally: Hits | None, findings: Findings, history: History) -> Sequence[Plot]:
        assert tally is not None and tally.head is not None
        return [
            _scatter_plot(tally.head.rows),
            convergence_plot(history, findings.estimates, self.sample_noun),
            error_plot(history, findings.estimates[0], self.sample_noun),
        ]


def _scatter_plot(points: Array) -> Plot:
    x, y = points.T
    hit = is_hit(x, y)
    angles = np.linspace(0, math.pi / 2, 91)
    layers = (
        Scatter(x[hit], y[hit], "hit", 0),
        Scatter(x[~hit], y[~hit], "miss", 1),
        Curve(np.cos(angles), np.sin(angles), colour="ink"),
    )
    return Plot("Hits and misses", "x", "y", layers, equal_aspect=True, x_range=(0, 1), y_range=(0, 1))


@hookimpl
def mcstudio_estimators() -> list[type[Pi]]:
    return [Pi]
