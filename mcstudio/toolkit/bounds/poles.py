"""Where a formula grows without limit, and how fast: at poles, which bounds find, and towards infinity."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, kernel
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.ranges import FormulaRanges, RangeEvaluator
from mcstudio.toolkit.bounds.survey import bound, cut_between
from mcstudio.toolkit.domains import FAR
from mcstudio.toolkit.growth import SLOWEST_DECAY, along_rays, growth_power
from mcstudio.toolkit.precise import precise_values
from mcstudio.toolkit.rounding import rounding
from mcstudio.toolkit.trees import build, log_program, program_of

#: A pole is located to within this share of its distance from 0, or this distance if it is at 0.
RESOLUTION, NEAREST = 2.0**-50, 1e-120
#: Precise values are taken at this share of a pole's neighbourhood, and these distances towards infinity.
#: Going further would need more digits.
PRECISE_NEAREST, _PRECISE_FAR = 1e-20, np.array([1e18, 1e21, 1e24])
#: The operations that one search for a pole may spend. Loose bounds would let it go on for ever.
WORK = 1 << 19
#: Growth is measured at these distances along an infinite axis, and these multiples of the nearest to a pole.
_FAR, _NEAR = np.array([1e30, 1e50, 1e70]), np.array([1e4, 1e3, 1e2, 1e1])
#: In logarithms: over the nearest of those steps, a pole must rise by more than rounding could explain.
LEAST_RISE = 1e-2
#: A logarithm below this is too coarse to show a power of the distance.
DEEPEST = -1e12
FEW_AXES = 16
#: Each is spread a little and the largest value taken, lest it fall on a zero of an oscillation.
_SPREAD = np.linspace(1, 2, 7) ** 0.5


class Singularity(NamedTuple):
    """The formula grows as distance^-power near a pole, or as distance^power towards infinity."""

    #: Infinite on the axes along which it lies at infinity.
    point: Array
    #: The axes that locate it. It extends along the others.
    axes: NDArray[np.int64]
    power: float
    #: The power of the distance as which a funnel's cross-section shrinks.
    narrowing: float = 0.0

    @property
    def dimension(self) -> float:
        """The volume within a distance of it grows as this power."""
        return len(self.axes) + self.narrowing

    @property
    def is_pole(self) -> bool:
        return self.power > -SLOWEST_DECAY

    def diverges(self, order: float = 1) -> bool:
        """Whether the integral of this power of the formula's size is infinite there."""
        volume = self.dimension if np.isinf(self.point).any() else -self.dimension
        return order * self.power + volume > SLOWEST_DECAY


def with_rounding(low: Array, high: Array) -> Array:
    """An end such as pi/2 is known only to within its rounding, so a pole that near lies on it."""
    share = RESOLUTION * (low < high)
    return np.array([low - share * np.abs(low), high + share * np.abs(high)])


class SingularitySearch:
    def __init__(self, names: tuple[str, ...], log_size: Node, low: Array, high: Array) -> None:
        """`log_size` is the log of the formula's absolute value. An end at `FAR` stands for infinity."""
        self._ranges, self._program = FormulaRanges.of_trees(names, log_size), log_program(names, log_size)
        self._box = np.array([low, high], float)
        self._names, self._log_size = names, log_size

    def poles(self, targets: Array) -> list[Singularity]:
        """Poles that are reached from the points by moving few axes. A bounded formula has none."""
        return [each for each in self.unbounded(targets) if each.is_pole]

    def unbounded(self, targets: Array) -> list[Singularity]:
        """The same, with the places at which only the bounds grow."""
        found: list[Singularity] = []
        for slack in (0.0, RESOLUTION):
            for turn in range(max(targets.shape[1], 2 * len(self._ranges.used))):
                target = targets[:, turn % targets.shape[1]]
                if (point := self._pole_in(self._box, target, slack, turn)) is None:
                    break
                if not any(
                    (np.abs(point - each.point) < self._reach(point) / 100)[each.axes].all() for each in found
                ):
                    # An axis that stayed at its target seldom locates the pole, so of many it is not tried.
                    suspects = (point != target) | (point == target).all() | (len(point) <= FEW_AXES)
                    point, axes = self._located(point, suspects, slack)
                    found += [Singularity(point, axes, self._power(point, axes))] if len(axes) else []
            if self._ranges.over(*with_rounding(*self._box)[:, :, None])[1][0, 0] < np.inf:
                break
        # One that runs out to the stand-in for infinity cannot be measured there.
        return [each for each in found if np.abs(each.point[each.axes]).max() < FAR / 2]

    def tails(self, origins: Array) -> list[Singularity]:
        """The slowest decay from any of the points along each infinite axis, and along all at once."""
        open_ends, found = np.sign(self._box) * (np.abs(self._box) >= FAR), []
        directions = [each for side in open_ends for each in np.diag(side) if each.any()]
        if (endless := open_ends.any(axis=0)).sum() > 1:
            # Unequal steps keep the ray off a diagonal, along which a formula may be special.
            steps = np.linspace(1, 2, len(endless)) ** 0.5
            directions += [
                np.where(first, first, other) * steps for first, other in (open_ends, open_ends[::-1])
            ]
        if not directions:
            return []
        # A difference that has cancelled looks like a tail that has vanished, or like noise.
        outermost = origins[:, :1] + np.transpose(directions) * _PRECISE_FAR[-1]
        most = self._ranges.over(outermost, outermost)[1][0]
        if (spoilt := ~((-np.inf < most) & (most < DEEPEST))).any():
            doubted = np.transpose(directions)[:, spoilt]
            spoilt[spoilt] = along_rays(self._has_lost, origins[:, 0], doubted, _PRECISE_FAR).any(axis=1)
        for direction, precisely in zip(directions, spoilt.tolist(), strict=True):
            far, starts = (_PRECISE_FAR, origins[:, :1]) if precisely else (_FAR, origins)
            logs = self._tail(starts, np.repeat(direction[:, None], starts.shape[1], axis=1), far, precisely)
            powers = growth_power(far, np.where(logs > DEEPEST, logs, -np.inf))
            if (powers > -np.inf).any():
                ray = int(np.nanargmax(powers))
                point = np.where(direction, np.copysign(np.inf, direction), origins[:, ray])
                found.append(Singularity(point, np.flatnonzero(direction), float(powers[ray])))
        return found

    def _tail(self, origins: Array, rays: Array, far: Array, precisely: bool) -> Array:
        """A tail that oscillates follows a power only in its bounds, which count if the values come near."""
        logs = self._along(origins, rays, far, precisely)
        ends = [(origins[:, :, None] + rays[:, :, None] * far * each) for each in _SPREAD[[0, -1]]]
        most = self._ranges.over(*np.sort(ends, axis=0).reshape(2, len(rays), -1))[1].reshape(logs.shape)
        return np.where((logs > most - math.log(4)).all(axis=1, keepdims=True), most, logs)

    def _along(self, origins: Array, directions: Array, distances: Array, precisely: bool = False) -> Array:
        def logs(points: Array) -> Array:
            inside = ((self._box[0, :, None] <= points) & (points <= self._box[1, :, None])).all(axis=0)
            values = np.where(inside, self._program.evaluate(points)[0], np.nan)
            if precisely:
                values[inside] = precise_values(self._names, self._log_size, points[:, inside])
            return np.fmax(values, -np.inf)

        values = along_rays(logs, origins, directions, np.outer(distances, _SPREAD).ravel())
        return np.asarray(values.reshape(-1, len(distances), len(_SPREAD)).max(axis=2))

    @cached_property
    def _slack_ranges(self) -> FormulaRanges:
        """With each sum times one more input. Rounding can hide a pole by making its numerator exactly 0."""
        factor, copies = Node("name", "#", 0), dict[Node, Node]()
        for node in self._log_size.walk():
            copy = replace(node, operands=tuple(copies[each] for each in node.operands))
            copies[node] = build("*", copy, factor) if node.text in ("+", "-") else copy
        return FormulaRanges.of_trees((*self._names, factor.text), copies[self._log_size])

    def _pole_in(self, box: Array, target: Array, slack: float, turn: int = 0) -> Array | None:
        """Each sum may be off by the share `slack`."""
        ranges, found = (
            self._slack_ranges if slack else self._ranges,
            with_rounding(*box),
        )
        evaluator, used = ranges.evaluator(), np.roll(self._ranges.used, turn)
        if slack:
            evaluator.low[len(target)], evaluator.high[len(target)] = 1 - slack, 1 + slack
        if not _dive(evaluator, used, found, target.clip(*box), WORK // ranges.size + 4096):
            return None
        point = np.clip(target, *found).clip(*box)
        return np.asarray(np.where(np.abs(found).min(axis=0) <= NEAREST, np.clip(0, *self._box), point))

    def _inwards(self, point: Array) -> Array:
        return np.where(point - self._box[0] < self._box[1] - point, 1.0, -1.0)

    def _reach(self, point: Array) -> Array:
        """How far the neighbourhood of a pole extends: well beyond where rounding blurs it."""
        return np.asarray(np.minimum(self._box[1] - self._box[0], np.maximum(np.abs(point), 1)) / 100)

    def _located(
        self, point: Array, suspects: NDArray[np.bool_], slack: float
    ) -> tuple[Array, NDArray[np.int64]]:
        """An axis does not locate a pole that goes on when the axis is moved and the rest may follow."""
        reach, inwards = self._reach(point), self._inwards(point)
        box, axes = np.array([point - reach, point + reach]).clip(*self._box), []
        box[:, ~suspects] = point[~suspects]
        for axis in np.intersect1d(self._ranges.used, np.flatnonzero(suspects)):
            moved = box.copy()
            moved[:, axis] = point[axis] + reach[axis] * inwards[axis] / 100
            if (further := self._pole_in(moved, point, slack)) is None:
                axes.append(axis)
            else:
                box, point = moved, further
        # Of the points that rounding confuses, the outermost is on the bound, if the pole is.
        near = np.array([point - reach / 100, point + reach / 100]).clip(*box)
        outermost = self._pole_in(near, point - reach * inwards * np.isin(range(len(point)), axes), slack)
        return point if outermost is None else outermost, np.array(axes, np.int64)

    def _has_lost(self, points: Array) -> NDArray[Any]:
        """Where a size has no digit left, which the error of its logarithm does not show."""
        sizes = []
        for node in self._log_size.walk():
            match node.text, node.operands:
                case "log", [size] if any(each.text in ("+", "-") for each in size.walk()):
                    sizes.append(size)
                case "log of sum", [log_a, sign_a, log_b, sign_b] if sign_a is not sign_b:
                    sizes.append(
                        build("+", build("*", sign_a, build("exp", build("-", log_a, log_b))), sign_b)
                    )
        found = rounding(program_of(self._names, *sizes), points) if sizes else []
        lost = [each.error.size > np.fmax(np.abs(each.values) / 2, 1e-300) for each in found]
        return np.asarray(np.any([np.zeros(points.shape[1], bool), *lost], axis=0))

    def _blurred(self, points: Array) -> Array:
        """Where rounding could explain a rise. Bounds do not show what a sum such as 1 + x has lost."""
        log = rounding(self._program, points)[0]
        return np.asarray(np.isnan(log.values) | (log.error.size > LEAST_RISE) | self._has_lost(points))

    def _power(self, point: Array, axes: NDArray[np.int64]) -> float:
        """The steepest growth on either side, from just outside where rounding spoils the values."""
        direction = np.zeros(len(point))
        direction[axes] = self._inwards(point)[axes] * np.linspace(1, 2, len(axes)) ** 0.5
        nearest = max(np.abs(point[axes]).max(initial=0) * RESOLUTION, NEAREST)
        distances = nearest * 10.0 ** np.arange(
            round(-math.log10(nearest / np.maximum(np.abs(point).max(), 1)))
        )
        points = point[:, None] + np.outer(direction, distances)
        least, most = (each[0] for each in self._ranges.over(points, points))
        spread = np.outer(distances, _SPREAD).ravel()
        blurred = along_rays(self._blurred, point, direction[:, None], spread).reshape(-1, len(_SPREAD))
        with np.errstate(invalid="ignore"):
            sound = ((most - least < 0.1) | (most == -np.inf)) & ~blurred.any(axis=1)
        closest = max(distances[sound.argmax()], 1e4 * nearest)
        # Where rounding spoils much of the box, the steps are shortened to fit in the rest.
        room = np.log(max(np.abs(self._box - point).max(axis=0)[axes].min() / 2, closest)) - np.log(closest)
        near = _NEAR ** np.clip(room / np.log(_NEAR[0]), 1 / 4, 1)
        logs = self._along(point, np.outer(direction, [1, -1]), closest * near)
        power = _growth(near, logs) if sound.any() else 0.0
        if closest > 1e4 * nearest or not (sound.all() or (sound.any() and np.isfinite(logs).any())):
            # What floats leave of the approach may be too short or too far out to show the power.
            closest = max(1e4 * nearest, PRECISE_NEAREST * self._reach(point)[axes].min())
            logs = self._along(point, np.outer(direction, [1, -1]), closest * _NEAR, precisely=True)
            power = max(power, _growth(_NEAR, logs))
        return power


@np.errstate(all="ignore")
def _growth(distances: Array, logs: Array) -> float:
    rises = np.diff(logs)  # Differences leave out whatever a weak pole stands on.
    powers = growth_power(1 / distances[1:], logs[:, 1:] + np.log(-np.expm1(-rises)))
    powers = np.where(rises[:, -1] > LEAST_RISE, powers, 0)
    return float(np.fmax.reduce([*powers, *growth_power(1 / distances, logs)], initial=0))


@kernel(fastmath=False)
def _dive(evaluator: RangeEvaluator, used: NDArray[np.int64], box: Array, target: Array, work: int) -> bool:
    """Depth first through the boxes with no finite bound. Leaves in `box` one that cannot be split."""
    waiting = [(box.copy(), 0)]
    while waiting and work > 0:
        current, turn = waiting.pop()
        work -= 1
        if bound(evaluator, current, 0, current[0, 0], current[1, 0])[1] < math.inf:
            continue
        for _ in range(len(used)):
            axis, turn = used[turn % len(used)], turn + 1
            low, high = current[0, axis], current[1, axis]
            if high - low > max(RESOLUTION * max(-low, high), NEAREST):
                # Beside 0, halving would take a thousand steps.
                cut = 0.0 if low < 0 < high else cut_between(low, high)
                if low * high == 0 and high - low < 1:
                    cut = (low + high) * min(high - low, 0.5)
                for side in (1, 0) if target[axis] < cut else (0, 1):
                    half = current.copy()
                    half[1 - side, axis] = cut
                    waiting.append((half, turn))
                if turn <= len(used):  # First of all, each axis tries to stay where it is.
                    half = current.copy()
                    half[0, axis] = half[1, axis] = target[axis]
                    waiting.append((half, turn))
                break
        else:
            for axis in range(box.shape[1]):
                box[0, axis], box[1, axis] = current[0, axis], current[1, axis]
            return True
    return False
