"""Finds every part of a function's mass: survey, climb to the peaks, fence them off, and survey the rest."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Stream
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.fences import Fence, fence_about
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.bounds.survey import Boxes, Goal, splits_within, survey
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.frames import landmarks
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.margins import shortfall
from mcstudio.toolkit.peaks import NEAR, Peak, climb, peaks_from
from mcstudio.toolkit.trees import build, log_program


class SearchTuning(NamedTuple):
    most_parts: int = 256
    #: In logarithms: a part this far below the mass found cannot change any interval.
    negligible: float = 23
    #: A box is a sliver if it is this thin, relative to its position or its range.
    sliver: float = 1e-9
    #: In operations: a survey that looks for further parts, and one that has yet to find any.
    work: int = 1 << 23
    work_if_empty: int = 1 << 26
    #: The points that try the boxes of a survey, and the coordinates of those that then climb.
    points: int = 2048
    climbing: int = 1024
    #: In logarithms: a bound this far above what the points found leaves room for nothing new.
    slack: float = 1.5


TUNING = SearchTuning()


class Part(NamedTuple):
    peak: Peak
    #: The box that holds its mass.
    low: Array
    high: Array
    #: Whether the function is shown to be negligible all round that box. If not, it is a cell between peaks.
    fenced: bool


class Parts(NamedTuple):
    """All masses are logarithms."""

    #: The heaviest first.
    found: list[Part]
    #: A rough value of the whole.
    mass: float
    #: Boxes that hold whatever is outside the fenced parts, or higher than their peaks.
    rest: Boxes
    #: The most that a part which was not found could hold; -inf if the bounds leave no room for one.
    unresolved: float


class PartSearch:
    def __init__(self, box: Box, log: Node, stream: Stream, effort: float = 1) -> None:
        """`log` is the logarithm of the function's size. A sum should be searched term by term."""
        self._box, self._log, self._stream, self._effort = box, log, stream, effort
        self.ranges = FormulaRanges.of_trees(box.names, log)
        self.density = LogDensity(log_program(box.names, log), box)
        self._peaks: list[Peak] = []
        self._fences: list[Fence] = []
        self._mass = -math.inf
        self._fewest_splits = min(100 + 60 * len(self.ranges.used), self._most_splits())

    @np.errstate(all="ignore")
    def run(self) -> Parts:
        splits, first = self._fewest_splits, True
        while True:
            rest = self._survey(splits)
            points, steps, weights = self._tried(rest)
            sampled, most = log_sum(weights), log_sum(rest.log_masses[~self._slivers(rest)])
            negligible = bool(self._peaks) and most <= self._mass - TUNING.negligible
            settled = negligible or most <= sampled + TUNING.slack
            new = [] if negligible else self._new_peaks(points, steps, weights, first)
            gained = log_sum(np.array([peak.log_mass for peak in new if self._add(peak)]))
            self._mass, first = max(float(np.logaddexp(self._mass, gained)), sampled), False
            # Peaks that are crumbs of what is left, as on a thin ring, would never end.
            if gained > sampled - math.log(TUNING.points) and len(self._peaks) < TUNING.most_parts:
                splits = max(splits, min(4 * self._fewest_splits, self._most_splits()))
                continue
            if settled or splits >= self._most_splits():
                break
            splits = min(8 * splits, self._most_splits())
        if not all(fence.closed for fence in self._fences):
            rest = self._survey(splits, only_closed=True)
        found = sorted(map(self._part, self._peaks, self._fences), key=lambda part: -part.peak.log_mass)
        return Parts(found, self._mass, rest, -math.inf if settled else most)

    def _slivers(self, boxes: Boxes) -> NDArray[np.bool_]:
        """Bounds fail at a pole, and at a limit such as 0 * inf. A sliver around one hides no part."""
        scales = np.minimum(self._box.high - self._box.low, 1)[:, None] + np.abs(boxes.low)
        return np.asarray(
            (boxes.most == np.inf) & (boxes.high - boxes.low < TUNING.sliver * scales).any(axis=0)
        )

    def finer_rest(self) -> Boxes:
        """`Parts.rest`, split as far as the work allows, for drawing points from."""
        return self._survey(self._most_splits(), only_closed=True)

    def finer_whole(self) -> Boxes:
        """The same, with the fenced parts left in."""
        return survey(
            self.ranges, self._box.low, self._box.high, self._most_splits(), self._goal(self._most_splits())
        )

    def _goal(self, splits: int) -> Goal:
        known = self._mass > -math.inf
        return Goal(
            True, self._mass - TUNING.negligible - math.log(splits), self._mass if known else math.inf
        )

    def _most_splits(self) -> int:
        work = TUNING.work if self._peaks else TUNING.work_if_empty
        return splits_within(work * self._effort, self.ranges, len(self.ranges.used))

    def _survey(self, splits: int, by_mass: bool = True, only_closed: bool = False) -> Boxes:
        self._stream.raise_if_cancelled()
        goal = self._goal(splits) if by_mass else Goal(by_mass=False)
        left_out = [index for index, fence in enumerate(self._fences) if fence.closed or not only_closed]
        cores = np.reshape([self._fences[index].corners for index in left_out], (-1, 2, self._box.dimension))
        heights = np.array([self._peaks[index].log + TUNING.slack for index in left_out])
        return survey(self.ranges, self._box.low, self._box.high, splits, goal, cores, heights)

    def _tried(self, boxes: Boxes) -> tuple[Array, Array, Array]:
        """Points in the boxes, a short step for each, and the logarithm of the mass that it stands for."""
        if not len(boxes.most):
            return boxes.low, boxes.low, boxes.most
        shares = (shares_of(boxes.log_masses) + 1 / len(boxes.most)) / 2
        points, chosen = boxes.draw(shares, TUNING.points, self._stream)
        widths = (boxes.high - boxes.low)[:, chosen]
        weights = self.density.at(points) + (boxes.log_volumes - np.log(shares * TUNING.points))[chosen]
        return points, widths / 1000, weights

    def _new_peaks(self, points: Array, steps: Array, weights: Array, first: bool) -> list[Peak]:
        """Half of the climbs start at the heaviest points, and half at any, since low basins count too."""
        box, count = self._box, min(max(TUNING.climbing // self._box.dimension, 16), 128) // 2
        alive, ranked = np.flatnonzero(weights > -np.inf), np.argsort(-weights, kind="stable")
        chosen = np.union1d(alive[:count], ranked[: min(count, len(alive))])
        starts, steps = points[:, chosen], steps[:, chosen]
        # In many dimensions volume swamps a bound on the mass, but one on the height still leads to a peak.
        tall = self._survey(self._fewest_splits, by_mass=False)
        best = np.argsort(-tall.most, kind="stable")[: count // 4]
        starts = np.hstack([starts, (tall.low + tall.high)[:, best] / 2])
        steps = np.hstack([steps, (tall.high - tall.low)[:, best] / 1000])
        if first:  # Loose bounds can lead the survey astray, so some start near the origin or at landmarks.
            scattered = box.scatter(self._stream, TUNING.points, (-2, 3))
            for axis, places in enumerate(landmarks(self._log, box.names)):
                if len(places := places[(box.low[axis] < places) & (places < box.high[axis])]):
                    picks = (self._stream.uniform.draw(4 * count) * len(places)).astype(int)
                    scattered[axis, -4 * count :] = places[picks]
            scattered = scattered[:, np.argsort(-self.density.at(scattered), kind="stable")[: count // 2]]
            sizes = np.where(box.finite[:, None], (box.high - box.low)[:, None], np.abs(scattered) + 1e-3)
            if (margin := shortfall(self._log)) is not None:
                # Where a condition fails the function has no slope, but the condition's margin has one.
                nearer = LogDensity(log_program(box.names, build("negate", margin)), box)
                climb(nearer, inwards := scattered.copy(), 1e-2 * sizes)
                starts, steps = np.hstack([starts, inwards]), np.hstack([steps, 1e-4 * sizes])
            starts, steps = np.hstack([starts, scattered]), np.hstack([steps, 1e-4 * sizes])
        peaks = peaks_from(self.density, starts, steps, self._peaks)
        least = max([self._mass, *(peak.log_mass for peak in peaks)]) - TUNING.negligible
        return [peak for peak in peaks if peak.log_mass > least]

    def _add(self, peak: Peak) -> bool:
        """False for a mere ripple on a part that is known."""
        fence = None
        for index, (other, (corners, closed, hard)) in enumerate(zip(self._peaks, self._fences, strict=True)):
            if closed and _holds(corners, peak.z) and peak.log <= other.log + TUNING.slack:
                if (np.abs(peak.z - other.z) < NEAR * (peak.widths + other.widths)).all():
                    return False
                fence = _open_fence(peak)
                if not hard:  # Loose bounds have let it take in two peaks, so it may hide others.
                    self._fences[index] = _open_fence(other)
        self._peaks.append(peak)
        self._fences.append(fence or fence_about(peak, self.ranges, self._box))
        return True

    def _part(self, peak: Peak, fence: Fence) -> Part:
        """Without a fence, its box is cut halfway to each other peak, in units of their widths."""
        cell = fence.corners if fence.closed else np.array([self._box.low, self._box.high])
        for other in () if fence.closed else self._peaks:
            apart = np.abs(other.z - peak.z) / (peak.widths + other.widths)
            if apart.max() > 1 and _holds(cell, other.z):
                axis = int(apart.argmax())
                step = np.sign(other.z - peak.z)[axis] * apart[axis] * peak.widths[axis]
                cell[int(step > 0), axis] = peak.z[axis] + step
        return Part(peak, cell[0], cell[1], fence.closed)


def _open_fence(peak: Peak) -> Fence:
    return Fence(peak.z + np.outer([-NEAR, NEAR], peak.widths), False, False)


def _holds(corners: Array, point: Array) -> bool:
    return bool((corners[0] <= point).all() and (point <= corners[1]).all())


def log_sum(logs: Array) -> float:
    return float(np.logaddexp.reduce(logs, initial=-np.inf))


def shares_of(log_masses: Array) -> Array:
    """In proportion to the masses. An infinite one counts as the largest of the others."""
    top = log_masses.max(initial=-1e300, where=log_masses < np.inf)
    masses = np.exp(np.minimum(log_masses, top) - top)
    return np.asarray(masses / masses.sum()) if masses.any() else np.ones(len(masses)) / len(masses)
