"""Branch and bound: keeps splitting the boxes in which a formula could be largest, or hold the most mass."""

import heapq
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Record, Stream, kernel
from mcstudio.toolkit.bounds.arithmetic import run_steps
from mcstudio.toolkit.bounds.ranges import FormulaRanges, RangeEvaluator

#: A cut is off centre, so that a peak in the middle of its range does not lie in both halves of every axis.
CUT = 0.47
#: A range that is wider than this on the scale of asinh is cut on that scale.
WIDE = 8.0
#: A split that lowers the bound to this share is taken at once; one that leaves that share is no gain.
GOOD_SPLIT, POOR_SPLIT = 0.55, 0.95
#: In logarithms: the mass in a box is known well enough when its bounds are this close.
TIGHT = 0.5
#: A pole's bound never falls, so it is followed only until this many forks lie above it.
MOST_FORKS_AT_POLE = 48


class Boxes(Record, stored_as="bounds.boxes"):
    """The boxes, one to a column, outside which a formula is -inf or undefined, or was not asked about."""

    low: Array
    high: Array
    #: The formula's bounds in each.
    least: Array
    most: Array
    #: The tree of splits. A fork has an axis, a cut, and its lower child, which the upper one follows.
    #: A leaf has the axis -1, and as its child the number of its box, or -1 if it was dropped.
    axes: NDArray[np.int64]
    cuts: Array
    children: NDArray[np.int64]

    @property
    def log_volumes(self) -> Array:
        return np.asarray(np.log(self.high - self.low).sum(axis=0))

    @property
    def log_masses(self) -> Array:
        """For a formula that is a logarithm: the most that its exponential can add up to in each box."""
        return self.most + self.log_volumes

    def draw(self, shares: Array, count: int, stream: Stream) -> tuple[Array, NDArray[np.intp]]:
        """Uniform points in boxes that are picked by their `shares`, and the box of each."""
        uniforms = stream.uniform.draw((len(self.low) + 1) * count).reshape(-1, count)
        chosen = np.searchsorted(np.cumsum(shares[:-1]), uniforms[-1], side="right")
        low = self.low[:, chosen]
        return low + (self.high[:, chosen] - low) * uniforms[:-1], chosen

    def holding(self, points: Array) -> NDArray[np.int64]:
        """The box that each point is in, or -1. Points must be within the bounds of the survey."""
        return descend(self.axes, self.cuts, self.children, np.ascontiguousarray(points))


class Goal(NamedTuple):
    """Which boxes come first. A box ranks by its upper bound, plus its log volume if `by_mass`."""

    by_mass: bool = True
    #: No box at or below this rank is split.
    floor: float = -math.inf
    #: Boxes above this rank take turns, so that those with hopeless bounds do not use up the work.
    ceiling: float = math.inf


def splits_within(work: float, ranges: FormulaRanges, axes: int) -> int:
    """The splits that so many operations pay for. Each may try every axis, and has a fixed cost too."""
    return int(work / (ranges.size * (2 + axes) + 200)) + 1


def survey(
    ranges: FormulaRanges,
    low: Array,
    high: Array,
    splits: int,
    goal: Goal,
    excluded: Array | None = None,
    heights: Array | None = None,
) -> Boxes:
    """Bound the first output of `ranges` in a finite box, with at most so many splits.

    `excluded` holds boxes to leave out, with the shape (boxes, 2, axes). Cutting them out is not counted.
    With `heights`, each is left out only where the output is shown to be no higher than its own.
    """
    excluded = np.empty((0, 2, len(low))) if excluded is None else np.array(excluded, float, order="C")
    heights = np.full(len(excluded), np.inf) if heights is None else np.array(heights, float)
    room = 2 * (splits + 4 * len(low) * len(excluded)) + 1
    ends, bounds = np.empty((room, 2, len(low))), np.empty((room, 2))
    ends[0] = low, high
    axes, cuts, children = np.full(room, -1), np.zeros(room), np.full(room, -1)
    goal = Goal(goal.by_mass, float(goal.floor), float(goal.ceiling))
    count = _split(
        ranges.evaluator(), ranges.used, goal, splits, excluded, heights, ends, bounds, axes, cuts, children
    )
    kept = np.flatnonzero((axes[:count] < 0) & (bounds[:count, 1] > -np.inf))
    children[kept] = np.arange(len(kept))
    (low, high), (least, most) = ends[kept].transpose(1, 2, 0).copy(), bounds[kept].T.copy()
    return Boxes(low, high, least, most, axes[:count].copy(), cuts[:count].copy(), children[:count].copy())


@kernel(_nrt=False, fastmath=False)
def cut_between(low: float, high: float) -> float:
    """It equals an end when floats leave no room between them."""
    first, last = math.asinh(low), math.asinh(high)
    if first < 0 < last and max(-first, last) > WIDE:  # Far ends go first, since mass is so often near 0.
        return math.sinh(CUT * (first if -first > last else last))
    return math.sinh(first + CUT * (last - first)) if last - first > WIDE else low + CUT * (high - low)


@kernel(_nrt=False, fastmath=False)
def bound(evaluator: RangeEvaluator, box: Array, axis: int, low: float, high: float) -> tuple[float, float]:
    """The first output's bounds over `box`, with another range on one axis; -inf where it is undefined."""
    for j in range(box.shape[1]):
        evaluator.low[j], evaluator.high[j] = box[0, j], box[1, j]
    evaluator.low[axis], evaluator.high[axis] = low, high
    run_steps(evaluator.steps, evaluator.low, evaluator.high)
    least, most = evaluator.low[evaluator.outputs[0]], evaluator.high[evaluator.outputs[0]]
    return (least, most) if most == most else (-math.inf, -math.inf)


@kernel(_nrt=False, fastmath=False)
def _best_axis(
    evaluator: RangeEvaluator,
    used: NDArray[np.int64],
    box: Array,
    most: float,
    unit: float,
    first: int,
    idle: int,
) -> tuple[int, int]:
    """The axis whose split lowers the bound most, or -1 if none can be split; and the next `idle`.

    They are tried in turn from `first`. If none gains a part of `unit`, they take turns from `idle`.
    """
    best, best_share, wait = -1, POOR_SPLIT, len(used)
    for turn in range(first, first + len(used)):
        axis = used[turn % len(used)]
        low, high = box[0, axis], box[1, axis]
        cut = cut_between(low, high)
        if cut <= low or cut >= high:
            continue
        wait = min(wait, (turn - idle) % len(used))
        below, above = bound(evaluator, box, axis, low, cut)[1], bound(evaluator, box, axis, cut, high)[1]
        share = (
            math.exp((below - most) / unit if below < most else 0)
            + math.exp((above - most) / unit if above < most else 0)
        ) / 2
        if share < best_share:
            best, best_share = axis, share
        if share < GOOD_SPLIT:
            break
    if best >= 0 or wait == len(used):
        return best, idle
    return used[(idle + wait) % len(used)], idle + wait + 1


@kernel(_nrt=False, fastmath=False)
def _excluded_face(excluded: Array, heights: Array, box: Array, most: float) -> tuple[int, float]:
    """A face of an excluded box that passes through `box`. The axis is -1 if none does, and -2 inside one."""
    found = -1, 0.0
    for other in range(len(excluded)):
        face = -2, 0.0
        for axis in range(box.shape[1]):
            low, high = excluded[other, 0, axis], excluded[other, 1, axis]
            if high <= box[0, axis] or low >= box[1, axis]:
                face = -1, 0.0
                break
            if low > box[0, axis] or high < box[1, axis]:
                face = axis, low if low > box[0, axis] else high
        if face[0] == -2 and most <= heights[other]:
            return face
        found = face if found[0] < 0 <= face[0] else found
    return found


@kernel(fastmath=False)
def _split(
    evaluator: RangeEvaluator,
    used: NDArray[np.int64],
    goal: Goal,
    splits: int,
    excluded: Array,
    heights: Array,
    ends: Array,
    bounds: Array,
    axes: NDArray[np.int64],
    cuts: Array,
    children: NDArray[np.int64],
) -> int:
    """Grow the tree from its root in `ends[0]`. Returns the number of its nodes."""
    bounds[0, 0], bounds[0, 1] = bound(evaluator, ends[0], 0, ends[0, 0, 0], ends[0, 1, 0])
    # Each entry has minus the rank, the forks above the node at which both sides stayed open, the node, and
    # whose turn it is for a split that gains nothing.
    waiting, count = [(-math.inf, 0, 0, 0)], 1
    while waiting and splits > 0 and count + 2 <= len(ends):
        _, forks, node, idle = heapq.heappop(waiting)
        box, least, most = ends[node], bounds[node, 0], bounds[node, 1]
        axis, cut = _excluded_face(excluded, heights, box, most)
        if axis == -2:
            bounds[node, 1] = -math.inf
        known = most - least < TIGHT if goal.by_mass else most == least
        if axis == -1 and most > -math.inf and not known and (most < math.inf or forks < MOST_FORKS_AT_POLE):
            # Only a logarithm has a natural unit. Otherwise it is the way that the bound has to fall.
            unit = most - goal.floor if not goal.by_mass and 0 < most - goal.floor < math.inf else 1.0
            axis, idle = _best_axis(evaluator, used, box, most, unit, splits, idle)
            splits -= 1
            cut = cut_between(box[0, axis], box[1, axis])
        if axis < 0:
            continue
        axes[node], cuts[node], children[node] = axis, cut, count
        ranks = np.empty(2)
        for side in range(2):
            child = count + side
            for j in range(box.shape[1]):
                ends[child, 0, j], ends[child, 1, j] = box[0, j], box[1, j]
            ends[child, 1 - side, axis] = cut
            lower, upper = bound(evaluator, box, axis, ends[child, 0, axis], ends[child, 1, axis])
            if _excluded_face(excluded, heights, ends[child], upper)[0] == -2:
                upper = -math.inf
            bounds[child, 0], bounds[child, 1], ranks[side] = lower, upper, upper
            for j in range(box.shape[1] * goal.by_mass):
                ranks[side] += math.log(ends[child, 1, j] - ends[child, 0, j])
        forks += ranks[0] > goal.floor and ranks[1] > goal.floor
        for side in range(2):
            if ranks[side] > goal.floor:
                heapq.heappush(waiting, (-min(ranks[side], goal.ceiling), forks, count + side, idle))
        count += 2
    return count


@kernel
def descend(
    axes: NDArray[np.int64], cuts: Array, children: NDArray[np.int64], points: Array
) -> NDArray[np.int64]:
    found = np.empty(points.shape[1], np.int64)
    for i in range(len(found)):
        node = 0
        while axes[node] >= 0:
            node = children[node] + (points[axes[node], i] >= cuts[node])
        found[i] = children[node]
    return found
