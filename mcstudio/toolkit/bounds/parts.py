"""Finds every part of a function's mass: survey, climb to the peaks, fence them off, and survey the rest."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Node
from mcstudio.toolkit.bounds.ranges import FormulaRanges
from mcstudio.toolkit.bounds.survey import Boxes, Goal, survey
from mcstudio.toolkit.domains import Box
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.margins import shortfall
from mcstudio.toolkit.peaks import Peak, climb, peaks_from
from mcstudio.toolkit.trees import build, number, program_of


class SearchTuning(NamedTuple):
    most_parts: int = 256
    #: In logarithms: this far below the mass found, a part cannot change any interval.
    negligible: float = 28
    #: In operations: a survey that looks for further parts, and one that has yet to find any.
    work: int = 1 << 23
    work_if_empty: int = 1 << 26
    #: The points that try the boxes of a survey, and the coordinates of those that then climb.
    points: int = 2048
    climbing: int = 1024
    #: In logarithms: a bound this far above what the points found leaves room for nothing new.
    slack: float = 1.5
    #: A fence stands at most this many widths from its peak, and must close within so many passes.
    reach: float = 1024
    passes: int = 6
    #: Within this many widths, a lower peak is a ripple on the same part.
    near: float = 3


TUNING = SearchTuning()
_LADDER = np.concatenate([[1], 2 ** np.arange(0.125, 20, 0.5)])
_FINER = np.linspace(1, 0, 32, endpoint=False)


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
        self.density = LogDensity(program_of(box.names, log, number(1.0)), box)
        self._parts: list[Part] = []
        self._cores: list[Array] = []
        self._mass = -math.inf
        self._fewest_splits = min(100 + 60 * len(self.ranges.used), self._most_splits())

    @np.errstate(all="ignore")
    def run(self) -> Parts:
        splits, first = self._fewest_splits, True
        while True:
            rest = self._survey(splits, range(len(self._parts)))
            points, steps, weights = self._tried(rest)
            sampled, most = log_sum(weights), log_sum(rest.log_masses)
            settled = most <= max(self._mass - TUNING.negligible, sampled + TUNING.slack)
            new = (
                self._new_peaks(points, steps, weights, first)
                if most > self._mass - TUNING.negligible
                else []
            )
            gained = log_sum(np.array([peak.log_mass for peak in new if self._add(peak)]))
            self._mass, first = max(float(np.logaddexp(self._mass, gained)), sampled), False
            # Peaks that are crumbs of what is left, as on a thin ring, would never end.
            if gained > sampled - math.log(TUNING.points) and len(self._parts) < TUNING.most_parts:
                continue
            if settled or splits >= self._most_splits():
                break
            splits = min(8 * splits, self._most_splits())
        fenced = [index for index, part in enumerate(self._parts) if part.fenced]
        if len(fenced) < len(self._parts):
            rest = self._survey(splits, fenced)
        found = sorted(map(self._in_cell, self._parts), key=lambda part: -part.peak.log_mass)
        return Parts(found, self._mass, rest, -math.inf if settled else most)

    def finer_rest(self) -> Boxes:
        """`Parts.rest`, split as far as the work allows, for drawing points from."""
        return self._survey(self._most_splits(), [i for i, part in enumerate(self._parts) if part.fenced])

    def _most_splits(self) -> int:
        work = TUNING.work if self._parts else TUNING.work_if_empty
        return int(work * self._effort / (self.ranges.size * (2 + len(self.ranges.used)) + 200)) + 1

    def _survey(self, splits: int, without: Sequence[int], by_mass: bool = True) -> Boxes:
        self._stream.raise_if_cancelled()
        known = self._mass > -math.inf
        goal = Goal(
            True, self._mass - TUNING.negligible - math.log(splits), self._mass if known else math.inf
        )
        goal = goal if by_mass else Goal(by_mass=False)
        cores = np.reshape([self._cores[i] for i in without], (-1, 2, self._box.dimension))
        heights = np.array([self._parts[i].peak.log + TUNING.slack for i in without])
        return survey(self.ranges, self._box.low, self._box.high, splits, goal, cores, heights)

    def _tried(self, boxes: Boxes) -> tuple[Array, Array, Array]:
        """Points in the boxes, a short step for each, and the logarithm of the mass that it stands for."""
        if not len(boxes.most):
            return boxes.low, boxes.low, boxes.most
        shares = (shares_of(boxes.log_masses) + 1 / len(boxes.most)) / 2
        uniforms = self._stream.uniform.draw((self._box.dimension + 1) * TUNING.points).reshape(
            -1, TUNING.points
        )
        chosen = np.searchsorted(np.cumsum(shares[:-1]), uniforms[-1], side="right")
        widths = (boxes.high - boxes.low)[:, chosen]
        points = boxes.low[:, chosen] + widths * uniforms[:-1]
        weights = self.density.at(points) + (boxes.log_volumes - np.log(shares * TUNING.points))[chosen]
        return points, widths / 1000, weights

    def _new_peaks(self, points: Array, steps: Array, weights: Array, first: bool) -> list[Peak]:
        """Half of the climbs start at the heaviest points, and half at any, since low basins count too."""
        box, count = self._box, min(max(TUNING.climbing // self._box.dimension, 16), 128) // 2
        alive, ranked = np.flatnonzero(weights > -np.inf), np.argsort(-weights, kind="stable")
        chosen = np.union1d(alive[:count], ranked[: min(count, len(alive))])
        starts, steps = points[:, chosen], steps[:, chosen]
        # In many dimensions volume swamps a bound on the mass, but one on the height still leads to a peak.
        tall = self._survey(self._fewest_splits, range(len(self._parts)), by_mass=False)
        best = np.argsort(-tall.most, kind="stable")[: count // 4]
        starts = np.hstack([starts, (tall.low + tall.high)[:, best] / 2])
        steps = np.hstack([steps, (tall.high - tall.low)[:, best] / 1000])
        if first:  # Loose bounds can lead the survey astray, so some start near the origin.
            scattered = box.scatter(self._stream, TUNING.points, (-2, 3))
            scattered = scattered[:, np.argsort(-self.density.at(scattered), kind="stable")[: count // 2]]
            sizes = np.where(box.finite[:, None], (box.high - box.low)[:, None], np.abs(scattered) + 1e-3)
            if (margin := shortfall(self._log)) is not None:
                # Where a condition fails the function has no slope, but the condition's margin has one.
                nearer = LogDensity(program_of(box.names, build("negate", margin), number(1.0)), box)
                climb(nearer, inwards := scattered.copy(), 1e-2 * sizes)
                starts, steps = np.hstack([starts, inwards]), np.hstack([steps, 1e-4 * sizes])
            starts, steps = np.hstack([starts, scattered]), np.hstack([steps, 1e-4 * sizes])
        peaks = peaks_from(self.density, starts, steps, [part.peak for part in self._parts])
        least = max([self._mass, *(peak.log_mass for peak in peaks)]) - TUNING.negligible
        return [peak for peak in peaks if peak.log_mass > least]

    def _add(self, peak: Peak) -> bool:
        """Push each face of a box out from the peak, until the function is negligible on all of them."""
        shared = False
        for index, part in enumerate(self._parts):
            if part.fenced and (part.low <= peak.z).all() and (peak.z <= part.high).all():
                if peak.log > part.peak.log + TUNING.slack:
                    continue
                if (np.abs(peak.z - part.peak.z) < TUNING.near * (peak.widths + part.peak.widths)).all():
                    return False
                # Loose bounds have let this fence take in two peaks, so it may hide others.
                self._parts[index], shared = part._replace(fenced=False), True
                self._cores[index] = self._near(part.peak)
        if shared:
            self._parts.append(Part(peak, peak.z, peak.z, False))
            self._cores.append(self._near(peak))
            return True
        room = np.array([peak.z - self._box.low, self._box.high - peak.z])
        room[:, unused := np.setdiff1d(range(self._box.dimension), self.ranges.used)] = 0
        most = np.minimum(room, TUNING.reach * peak.widths)
        reach, cores = np.minimum(room, peak.widths / TUNING.reach), []
        for _ in range(TUNING.passes):
            tried = np.minimum(reach[..., None] * _LADDER, most[..., None])
            closed = self._is_negligible(peak, reach, tried) | (tried == room[..., None])
            further = np.where(closed.any(axis=2), np.where(closed, tried, np.inf).min(axis=2), most)
            cores.append(further)
            if (fenced := bool(closed[..., 0].all())) or not closed.any(axis=2).all():
                break
            reach = further
        if fenced:
            tried = reach[..., None] * _FINER
            closed = np.logical_and.accumulate(self._is_negligible(peak, reach, tried), axis=2)
            reach = np.minimum(np.where(closed, tried, np.inf).min(axis=2), reach)
        else:
            reach = cores[0]
        core = np.array([peak.z - reach[0], peak.z + reach[1]])
        bounds = np.array([self._box.low, self._box.high])
        core = np.where(reach == room, bounds, core)
        core[:, unused] = bounds[:, unused]
        self._cores.append(core)
        self._parts.append(Part(peak, core[0], core[1], fenced))
        return True

    def _near(self, peak: Peak) -> Array:
        return np.array([peak.z - TUNING.near * peak.widths, peak.z + TUNING.near * peak.widths])

    def _is_negligible(self, peak: Peak, reach: Array, tried: Array) -> Array:
        """For each side, axis and distance in `tried`: on that face of the box that `reach` spans."""
        axes = np.arange(len(peak.z))
        low, high = (
            np.tile(end[:, None, None, None], (1, *tried.shape))
            for end in (peak.z - reach[0], peak.z + reach[1])
        )
        faces = peak.z[:, None] + np.array([-1, 1])[:, None, None] * tried
        low[axes, :, axes] = high[axes, :, axes] = faces.transpose(1, 0, 2)
        most = self.ranges.over(low.reshape(len(axes), -1), high.reshape(len(axes), -1))[1].reshape(
            tried.shape
        )
        # What lies beyond a face grows with its area and its distance.
        spread = np.log(np.maximum(reach.sum(axis=0) / peak.widths, 1)).sum() + np.log(
            np.maximum(tried / peak.widths[:, None], 1)
        )
        return np.asarray(~(most + spread > peak.log - TUNING.negligible))

    def _in_cell(self, part: Part) -> Part:
        """Its box is cut halfway to each other peak in it, in units of their widths."""
        z, widths = part.peak.z, part.peak.widths
        low, high = (
            (part.low.copy(), part.high.copy())
            if part.fenced
            else (self._box.low.copy(), self._box.high.copy())
        )
        for other in (each.peak for each in self._parts if each is not part):
            apart = np.abs(other.z - z) / (widths + other.widths)
            if not part.fenced and apart.max() > 1 and (low <= other.z).all() and (other.z <= high).all():
                axis = int(apart.argmax())
                cut = z[axis] + (other.z - z)[axis] * widths[axis] / (widths + other.widths)[axis]
                (high if cut > z[axis] else low)[axis] = cut
        return part._replace(low=low, high=high)


def log_sum(logs: Array) -> float:
    return float(np.logaddexp.reduce(logs, initial=-np.inf))


def shares_of(log_masses: Array) -> Array:
    """In proportion to the masses. An infinite one counts as the largest of the others."""
    top = log_masses.max(initial=-1e300, where=log_masses < np.inf)
    masses = np.exp(np.minimum(log_masses, top) - top)
    return np.asarray(masses / masses.sum()) if masses.any() else np.ones(len(masses)) / len(masses)
