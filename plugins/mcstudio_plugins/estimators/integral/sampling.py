"""Drawing a batch of points and tallying their scores, by whichever method the pilot has settled on."""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from mcstudio.api import Array, Batch, DesignSampler, Record, Tally
from mcstudio.stats import designs
from mcstudio.stats.head import PLOTTED_POINTS, Head
from mcstudio.stats.histogram_2d import Histogram2D, leading_share
from mcstudio.stats.moments import Moments
from mcstudio.stats.tails import Tail
from mcstudio.toolkit.domains import UndefinedPoints
from mcstudio_plugins.estimators.integral.coverage import Coverage
from mcstudio_plugins.estimators.integral.edges import Unreached
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Integrand
from mcstudio_plugins.estimators.integral.mixture import Mixture, Product

#: Coordinates in a block, which stays in the processor's cache.
BLOCK = 1 << 16
#: After the first points, one in so many is counted for the picture.
ONE_IN = 128


class PlottedPoints(NamedTuple):
    #: The first two coordinates, or the only one twice.
    x: Array
    y: Array
    formula: Array
    inside: Array
    scores: Array
    #: For hit-or-miss, the height at which each point was drawn.
    heights: Array


class Scores(Tally, stored_as="integral.scores"):
    """A score is what one point says that the integral is, in units of 2^exponent of the proposal."""

    #: The mean of each replicate.
    means: Array
    moments: Moments
    tail: Tail
    #: Scores that are not 0, and for hit-or-miss, points where the integrand left the box.
    hits: int
    overflows: int
    undefined: UndefinedPoints
    head: Head
    #: None where the picture has the integrand itself behind its points.
    backdrop: Histogram2D | None = None

    @property
    def plotted(self) -> PlottedPoints:
        return PlottedPoints(*self.head.rows.T)

    @property
    def heaviest(self) -> float:
        return float(max(-self.moments.min[0], self.moments.max[0]))

    @property
    def typical(self) -> float:
        return float(np.hypot(self.moments.mean[0], np.nan_to_num(self.moments.sd[0])))

    def merge(self, later: Self) -> Self:
        merged = super().merge(later)
        share = later.moments.count / merged.moments.count
        return merged.replace(means=self.means + (later.means - self.means) * share)


class IntegralPlan(Record, stored_as="integral.plan"):
    """What the pilot has decided. It stays fixed through the run, so every score is unbiased."""

    method: str
    proposal: VegasGrid | Mixture | Product
    unreached: tuple[Unreached, ...]
    #: For hit-or-miss, the bottom and top of the box.
    box: tuple[float, float] | None
    coverages: tuple[Coverage, ...]
    #: In logarithms, the most that parts which were not found could hold; and terms of which none was.
    unresolved: float
    lost: float
    #: Whether the bounds show the integrand to be 0 wherever it is defined.
    is_zero: bool
    #: The pilot's trial of this plan: evidence on whether to trust the run, never part of its estimate.
    trial: Scores | None = None
    pilot_points: int = 0
    #: Why `auto` chose this method; empty if the study did.
    reason: str = ""
    reference: float | None = None
    #: What rounding in the formula can do to the mean score, and the operation at fault.
    rounding: float = 0.0
    rounding_cause: str = ""
    #: The share of the integral that lies where rounding leaves the formula no digits.
    rounded_away: float = 0.0

    @property
    def grid(self) -> VegasGrid | None:
        return self.proposal if isinstance(self.proposal, VegasGrid) else None

    @property
    def is_even(self) -> bool:
        return self.grid is not None and not self.grid.bent.any()


def draw(
    integrand: Integrand,
    plan: IntegralPlan,
    design: type[DesignSampler],
    batch: Batch,
    pictured: bool = False,
) -> Scores:
    """A pilot's points are not `pictured`."""
    scores, undefined = np.empty(batch.size), UndefinedPoints()
    replicates = designs.replicates(design)
    # Only a single replicate of a sequence shows how evenly it spreads.
    shown = replicates if design.is_sequence else 1
    room = min(PLOTTED_POINTS - batch.start // shown, batch.size // shown)
    head, done, overflows = Head(np.empty((0, len(PlottedPoints._fields)))), 0, 0
    pictured &= integrand.dimension > 2 or (integrand.dimension == 1 and plan.box is not None)
    share, pairs = leading_share(batch.start, batch.size, ONE_IN) * pictured, []
    for cube in _packed(batch, integrand.dimension + (plan.box is not None)):
        points = cube[: integrand.dimension]
        jacobians = plan.proposal.place(points)
        weights, failures = integrand.weigh(points, jacobians)
        undefined = undefined.merge(failures)
        if plan.box is not None:
            cube[-1] = plan.box[0] + cube[-1] * (plan.box[1] - plan.box[0])
            overflows += int(np.count_nonzero(weights != weights.clip(*plan.box)))
            weights = _hit_or_miss(weights, cube[-1], *plan.box)
        scores[done : done + len(weights)] = weights
        if done < room:
            first = slice(room - done)
            with np.errstate(all="ignore"):
                heights = cube[-1, first] / jacobians[first]
            head = head.merge(Head(_plotted(integrand, points[:, first], weights[first], heights)))
        if done < share:
            first = slice(share - done)
            if integrand.dimension > 1:
                pairs.append(points[:2, first].copy())
            else:  # Of the hits alone, so that the area under the curve fills in.
                with np.errstate(all="ignore"):
                    heights = np.where(weights[first] != 0, cube[-1, first] / jacobians[first], np.nan)
                pairs.append(np.array([points[0, first], heights]))
        if batch.draws is not None:
            with np.errstate(over="ignore"):
                exported = [*points, integrand.values(points), np.ldexp(weights, plan.proposal.exponent)]
            batch.draws.append(np.column_stack(exported))
        done += len(weights)
    means = scores.reshape(replicates, -1).mean(axis=1)
    hits = int(np.count_nonzero(scores != 0))
    backdrop = Histogram2D.of(*np.hstack(pairs)) if pairs else None
    return Scores(means, Moments.of(scores), Tail.of(scores), hits, overflows, undefined, head, backdrop)


def _packed(batch: Batch, dimension: int) -> Iterator[Array]:
    """The design's blocks, one replicate after another, with small ones joined to save calls."""
    size = max(BLOCK // max(dimension, 4), 1024)
    waiting: list[Array] = []
    count = 0
    for _, block in designs.blocks(batch, dimension, size):
        waiting.append(block)
        count += block.shape[1]
        if 2 * count >= size:
            yield np.concatenate(waiting, axis=1) if len(waiting) > 1 else block
            waiting, count = [], 0
    if waiting:
        yield np.concatenate(waiting, axis=1)


def _hit_or_miss(weights: Array, heights: Array, bottom: float, top: float) -> Array:
    """A hit between the axis and the curve scores the box's height, with the curve's sign.

    Any part of the curve outside the box is added as it is, so a box that is too low gives no bias.
    """
    signs = ((heights >= 0) & (heights < weights)).astype(float) - ((heights < 0) & (heights >= weights))
    return np.asarray(signs * (top - bottom) + (weights - weights.clip(bottom, top)))


def _plotted(integrand: Integrand, points: Array, scores: Array, heights: Array) -> Array:
    formula, *region = integrand.program.evaluate(points)
    inside = region[0] if region else np.ones_like(formula)
    return np.column_stack(PlottedPoints(points[0], points[:2][-1], formula, inside, scores, heights))
