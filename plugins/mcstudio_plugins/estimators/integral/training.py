"""VEGAS: bending the grid, round by round, towards where the integrand is large."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Stream
from mcstudio.stats.tails import Tail
from mcstudio_plugins.estimators.integral.density import effective_count, wanted_density
from mcstudio_plugins.estimators.integral.grid import Grid
from mcstudio_plugins.estimators.integral.integrand import Integrand, Probe
from mcstudio_plugins.estimators.integral.peaks import grids_at_peaks
from mcstudio_plugins.estimators.integral.placing import BINS

MOST_ROUNDS = 60
#: In coordinates: the most in one probe, and in the whole pilot.
LARGEST_PROBE, BUDGET = 1 << 22, 1 << 26
#: Training goes on while a round leaves less than this share of the variance.
WORTHWHILE = 0.7
#: A bin narrower than this, relative to its position, would show the gaps between floats.
FINEST_BIN = 2.0**-27
#: How far bins may shrink or grow. A divergent integral would draw them on to the limits of floats.
MOST_ZOOM = 1e70
FEWEST_HITS = 8
MIXING_PASSES = 8
#: Rounds that are spent on a long tail of weights, which is one whose index, times the largest weight
#: over the root mean square, is above SPIKINESS.
PATIENCE, SPIKINESS = 10, 1.2
NEGLIGIBLE_VARIANCE = 1e-4

#: Grids, each with the share of every axis's points that it is sure of.
Floors: TypeAlias = Sequence[tuple[Grid, Array | float]]


def power_of_two(at_most: float) -> int:
    return 1 << int(math.log2(at_most))


def round_size(dimension: int) -> int:
    return max(4096, power_of_two(400 * dimension))


class Trainer:
    """Adapts the axes that are marked `free`, and counts the points that it spends."""

    def __init__(self, integrand: Integrand, free: NDArray[np.bool_], stream: Stream) -> None:
        self.integrand, self.free, self.stream = integrand, free, stream
        self.whole = Grid.spanning(integrand.bounds)
        self.points = 0
        self._size = round_size(integrand.dimension)
        self._floor = integrand.finite[:, None] * (0.08 / max(integrand.dimension, 2))
        self._bin_limits = 1e-300, 1e300
        self._largest = power_of_two(LARGEST_PROBE / integrand.dimension)
        self._opening = self.probe(self.whole, self._size)
        self._seems_zero = bool(np.count_nonzero(self._opening.weights) < FEWEST_HITS)
        self.peaks = grids_at_peaks(integrand, self._seems_zero, stream)

    def probe(self, grid: Grid, count: int) -> Probe:
        count = min(count, self._largest)
        self.points += count
        return self.integrand.probe(grid, self.stream, count)

    def train(self) -> Grid:
        grid, probe = self._search() if self._seems_zero else (self.whole, self._opening)
        widths = np.diff(grid.knots[:, 1:-1])
        self._bin_limits = min(widths.min(), 1) / MOST_ZOOM, max(float(widths.max()), 1) * MOST_ZOOM
        return self._rounds(grid, probe, self._size)

    def train_from(self, grid: Grid, size: int) -> Grid:
        """A further grid, from one that lies about a part that was missed."""
        grid, size = self._freed(grid), max(size, 4 * self._size)
        return self._rounds(grid, self.probe(grid, size), size)

    def mix(self, grid: Grid, other: Grid, share: float) -> Grid:
        """`grid`, with `share` of each axis given to `other`."""
        dimension = self.integrand.dimension
        level = np.full((dimension, BINS), 1 / BINS), np.ones((dimension, 2))
        mixed = grid
        # Each pass can only subdivide the bins that it is given.
        for _ in range(MIXING_PASSES):
            mixed = self._rebinned(mixed, *level, [(grid, 1 - share), (other, share)])
        return mixed

    @property
    def is_spent(self) -> bool:
        return self.points * self.integrand.dimension > BUDGET

    def _rounds(self, grid: Grid, probe: Probe, size: int) -> Grid:
        wanted, floors = self._size / 16, [(self.whole, self._floor)]
        best, least_variance, last_seen, patience = None, math.inf, self.whole, PATIENCE
        for number in range(1, MOST_ROUNDS + 1):
            sizes = np.abs(probe.weights)
            if not sizes.any():
                break
            last_seen = grid
            sizes /= sizes.max()
            effective = effective_count(sizes)
            variance, grow = len(sizes) / effective - 1, number % 8 == 0
            if effective >= wanted and patience and _is_spiky(sizes):
                # The variance is then mostly unseen, so it cannot tell whether a round has helped.
                best, least_variance, patience, grow = grid, math.inf, patience - 1, patience % 2 == 1
            elif effective >= wanted:
                if variance >= WORTHWHILE * least_variance or variance < NEGLIGIBLE_VARIANCE:
                    return grid if best is None or variance < least_variance else best
                best, least_variance, grow = grid, variance, False
            if self.is_spent:
                break
            size *= 2 if grow and size < 16 * self._size else 1
            grid = self._rebinned(grid, *wanted_density(probe.cube, sizes, wanted), floors)
            probe = self.probe(grid, size)
        return best or last_seen

    def _rebinned(self, grid: Grid, density: Array, crowding: Array, floors: Floors) -> Grid:
        """The grid whose bins hold equal mass, with a share of it spread as by each grid of `floors`."""
        masses = density * (1 - sum(share for _, share in floors))
        for other, share in floors:
            if np.any(share):
                masses += np.diff(other.locate(grid.knots[:, 1:-1]), prepend=0, append=1) * share
        below = np.cumsum(np.insert(masses, 0, 0, axis=1), axis=1)
        inner = np.array(
            [np.interp(np.arange(1, BINS) / BINS * row[-1], row, range(BINS + 1)) for row in below]
        )
        inner = np.where(inner < 1, np.minimum(inner, 1) ** crowding[:, :1], inner)
        inner = (
            np.where(inner > BINS - 1, BINS - np.minimum(BINS - inner, 1) ** crowding[:, 1:], inner) / BINS
        )
        grid.place(inner)
        knots = grid.knots.copy()
        knots[:, 1:-1] = inner
        moved = self.free & _is_sound(knots, *self._bin_limits)
        return Grid.through(np.where(moved[:, None], knots, grid.knots), grid.bent | moved)

    def _search(self) -> tuple[Grid, Probe]:
        """Where the integrand seems to be 0, look harder, and at other scales. Keep the richest find."""
        at_peaks = [(grid, self.probe(grid, self._size)) for grid in map(self._freed, self.peaks)]
        if at_peaks and (best := max(at_peaks, key=_log_mass))[1].weights.any():
            return best
        zooms = list(self._zooms())
        for effort in (1, 16):
            best = self.whole, self.probe(self.whole, 32 * self._size * effort)
            if np.count_nonzero(best[1].weights) >= FEWEST_HITS:
                break
            for grid in zooms:
                found = grid, self.probe(grid, min(128 * effort, self._largest // 64))
                best = max(best, found, key=_log_mass)
            if best[1].weights.any():
                break
        return best

    def _freed(self, grid: Grid) -> Grid:
        """`grid` on the free axes only."""
        return Grid.through(np.where(self.free[:, None], grid.knots, self.whole.knots), self.free)

    def _zooms(self) -> Iterator[Grid]:
        """Grids that close in on the origin, the centre and two corners, or that reach further out."""
        bounds, finite = self.integrand.bounds, self.integrand.finite
        origin = np.clip(0, *bounds.T)
        ends = np.where(finite[:, None], bounds, origin[:, None])
        decades = [-step for step in (*range(1, 13), *range(16, 160, 8))]
        for anchors in np.unique([origin, *ends.T, ends.mean(axis=1)], axis=0):
            for decade in decades + ([] if finite.all() else [-each for each in decades]):
                knots = Grid.knots_about(bounds, anchors, 10.0**decade)
                bent = self.free & (~finite | (decade < 0))
                if _is_sound(knots, *self._bin_limits)[bent].all():
                    yield Grid.through(np.where(bent[:, None], knots, self.whole.knots), bent)


def _log_mass(found: tuple[Grid, Probe]) -> float:
    mass = float(np.abs(found[1].weights).mean())
    return math.log2(mass) + found[0].exponent if mass else -math.inf


def _is_sound(knots: Array, narrowest: float, widest: float) -> NDArray[np.bool_]:
    """For each axis, whether its bins are of a width that floats can fill."""
    with np.errstate(all="ignore"):
        widths = np.diff(knots)
    finest = np.maximum(np.abs(knots[:, 1:-1]) * FINEST_BIN, narrowest)
    wide_enough = (np.minimum(widths[:, :-1], widths[:, 1:]) > finest).all(axis=1)
    return np.asarray(wide_enough & (widths[:, 1:-1].max(axis=1) < widest))


def _is_spiky(sizes: Array) -> bool:
    """Whether weights, the largest of which is 1, have a long tail that stands well above the rest."""
    prominence = math.sqrt(len(sizes) / (sizes @ sizes))
    return prominence > 3 and prominence * Tail.of(sizes).index > SPIKINESS
