"""VEGAS (Lepage, 1978): each round moves the grid's knots so that its bins hold equal weight."""

import math

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import Array, Stream, kernel
from mcstudio.stats.tails import Tail
from mcstudio_plugins.estimators.integral.grid import VegasGrid
from mcstudio_plugins.estimators.integral.integrand import Function, Probe
from mcstudio_plugins.estimators.integral.mixture import Proposal
from mcstudio_plugins.estimators.integral.placing import BINS, EDGE
from mcstudio_plugins.estimators.integral.tuning import TUNING

#: Weights with a smaller variance than this, relative to their mean, are as level as they need be.
NEGLIGIBLE_VARIANCE = 1e-4
_COSINES = np.cos(np.outer(np.arange(1, BINS), np.arange(BINS) + 0.5) * np.pi / BINS) * (2 / BINS) ** 0.5


def power_of_two(at_most: float) -> int:
    return 1 << int(math.log2(at_most))


class Trainer:
    """Adapts the axes that are marked `free`, and counts the points that it spends."""

    def __init__(self, integrand: Function, stream: Stream, free: NDArray[np.bool_] | bool = True) -> None:
        self.integrand, self.free, self.stream, self.points = integrand, free, stream, 0
        self.round_size = max(
            TUNING.fewest_points, power_of_two(TUNING.points_per_axis * integrand.dimension)
        )
        self.largest_probe = power_of_two(TUNING.largest_probe / integrand.dimension)

    def probe(self, proposal: Proposal, count: int) -> Probe:
        count = min(count, self.largest_probe)
        self.points += count
        return self.integrand.probe(proposal, self.stream, count)

    def train(self, *starts: VegasGrid, first: Probe | None = None) -> VegasGrid:
        """From the best of the `starts`, until the variance stops falling. `first` probes the first."""
        size = self.round_size
        probes = [first if first and grid is starts[0] else self.probe(grid, size) for grid in starts]
        grid, probe = max(zip(starts, probes, strict=True), key=lambda pair: _sure_mass(*pair))
        widths = np.diff(grid.knots[:, 1:-1])
        allowed = min(widths.min(), 1) / TUNING.most_zoom, max(float(widths.max()), 1) * TUNING.most_zoom
        wanted, patience = TUNING.effective_share * self.round_size, TUNING.patience
        best, latest, least_variance = None, grid, math.inf
        for _ in range(TUNING.most_rounds):
            if not (sizes := np.abs(probe.weights)).any():
                break
            latest, sizes = grid, sizes / sizes.max()
            effective = _effective_count(sizes)
            variance = len(sizes) / effective - 1
            if effective >= wanted and patience and _has_long_tail(sizes):
                # The variance is then mostly unseen, so every other round looks with more points.
                best, least_variance, patience = latest, math.inf, patience - 1
                size *= 2 if patience % 2 and size < 16 * self.round_size else 1
            elif effective >= wanted:
                if variance >= TUNING.worthwhile * least_variance or variance < NEGLIGIBLE_VARIANCE:
                    return latest if best is None or variance < least_variance else best
                best, least_variance = latest, variance
            if self.points * self.integrand.dimension > TUNING.budget:
                break
            shares, crowding = _bin_shares(probe.cube, sizes, wanted)
            knots = _equal_shares(latest, shares + self._even_shares(latest), crowding)
            probe = self.probe(grid := latest.moved(knots, self.free, *allowed), size)
        return best or latest

    def _even_shares(self, grid: VegasGrid) -> Array:
        """What each bin gets of the points that stay evenly spread over a finite axis."""
        finite, shares = self.integrand.finite, np.zeros((len(grid.knots), BINS))
        shares[finite] = np.diff(grid.knots[finite]) / np.diff(self.integrand.bounds[finite])
        return shares * TUNING.even_share / max(len(finite), 2)


def _sure_mass(grid: VegasGrid, probe: Probe) -> float:
    """The logarithm of the mass that a probe found, less what rests on only a few of its points."""
    if not (sizes := np.abs(probe.weights)).any():
        return -math.inf
    doubt = 8 / _effective_count(sizes / sizes.max()) ** 0.5
    return math.log2(sizes.max()) + math.log2((sizes / sizes.max()).mean()) + grid.exponent - float(doubt)


def relative_square(probe: Probe) -> float:
    """The mean square of the weights' sizes, over their squared mean: 1 at best."""
    sizes = np.abs(probe.weights)
    return len(sizes) / _effective_count(sizes / sizes.max()) if sizes.any() else math.inf


def _effective_count(sizes: Array) -> float:
    """The number of equal weights that would be as informative."""
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def _has_long_tail(sizes: Array) -> bool:
    """Whether the largest weight, which is 1, stands well above the rest at the end of a slow tail."""
    prominence = math.sqrt(len(sizes) / (sizes @ sizes))
    return prominence > 3 and prominence * Tail.of(sizes).index > 1.2


def _equal_shares(grid: VegasGrid, shares: Array, crowding: Array) -> Array:
    """The inner knots between which the `shares` of the grid's bins would be equal."""
    below = np.cumsum(np.insert(shares, 0, 0, axis=1), axis=1)
    places = np.array([np.interp(np.arange(1, BINS) / BINS * row[-1], row, range(BINS + 1)) for row in below])
    first, last = np.minimum(places, 1) ** crowding[:, :1], np.minimum(BINS - places, 1) ** crowding[:, 1:]
    knots: Array = np.where(places < 1, first, np.where(places > BINS - 1, BINS - last, places)) / BINS
    grid.place(knots)
    return knots


def _bin_shares(cube: Array, sizes: Array, wanted: float) -> tuple[Array, Array]:
    """The share of points for each bin of each axis, and how the mass in its two end bins crowds outwards.

    A crowding of c means that a share s of the bin's mass lies in its outermost s^c. `sizes` are the
    absolute weights, the largest being 1, of the points in `cube`, which are two independent halves.
    """
    tempered, power = _tempered(sizes, wanted)
    halves, log_depths = np.zeros((2, len(cube), BINS)), np.zeros((len(cube), 2))
    _histograms(cube, tempered / tempered.sum(), halves, log_depths)
    both, root = halves[0] + halves[1], 1 / max(power, 1)
    shares = np.maximum(_denoised(both, halves[0] - halves[1]), 0) ** root
    # Some points stay where they were, the more so the fewer have spoken for a move.
    kept = min(0.3, 0.002 + 2 / _effective_count(tempered))
    shares = shares * (1 - kept) / shares.sum(axis=1, keepdims=True) + kept / BINS
    # The crowding is drawn towards 1 as if by a few more points.
    prior = 2 / len(sizes) * len(cube) ** 0.5
    crowding = (log_depths + prior) / (both[:, [0, -1]] + prior)
    return shares, 1 / (1 + root * (1 / crowding - 1))


def _tempered(sizes: Array, wanted: float) -> tuple[Array, float]:
    """The weights raised to the highest power, up to 2, that leaves `wanted` effective points.

    Squares give the least variance. While a few points would decide everything, a lower power moves
    the grid only part of the way, and so does not lose one peak in chasing another.
    """
    hit = sizes > 0
    wanted = min(wanted, int(np.count_nonzero(hit)) / 2)
    if _effective_count(squares := sizes * sizes) >= wanted:
        return squares, 2.0
    logs, power, too_high = np.log(sizes[hit]), 2.0**-11, 2.0
    for _ in range(6):
        middle = math.sqrt(power * too_high)
        enough = _effective_count(np.exp(middle * logs)) >= wanted
        power, too_high = (middle, too_high) if enough else (power, middle)
    tempered = np.zeros_like(sizes)
    tempered[hit] = np.exp(power * logs)
    return tempered, power


def _denoised(histograms: Array, noise: Array) -> Array:
    """Keep the waves and spikes that stand above the noise. Over 100 axes, the rest would add up."""
    variance = (noise * noise).mean(axis=1, keepdims=True)
    waves = histograms @ _COSINES.T
    waves *= np.maximum(1 - (2 + math.log(len(waves)) / 2) * variance / (waves * waves + 1e-300), 0)
    smooth = 1 / BINS + waves @ _COSINES
    return np.where((histograms - smooth) ** 2 > 16 * variance, histograms, smooth)


@kernel
def _histograms(cube: Array, weights: Array, halves: Array, log_depths: Array) -> None:
    """Add up the weights by half and bin; and in the end bins, times minus the log of their depth."""
    for axis in range(len(cube)):
        for i in range(len(weights)):
            position = cube[axis, i] * BINS
            index = int(position)
            halves[int(2 * i >= len(weights)), axis, index] += weights[i]
            if index == 0 or index == BINS - 1:
                side, depth = (1, BINS - position) if index else (0, position)
                log_depths[axis, side] -= weights[i] * math.log(max(depth, EDGE))
