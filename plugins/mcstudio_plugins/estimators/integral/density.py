"""Where one round's weights say that the next round's points should go."""

import math

import numpy as np

from mcstudio.api import Array, kernel
from mcstudio_plugins.estimators.integral.placing import BINS, EDGE

#: An end bin's crowding is drawn towards 1 as if by this many points.
PRIOR_POINTS = 2

_COSINES = np.cos(np.outer(np.arange(1, BINS), np.arange(BINS) + 0.5) * np.pi / BINS) * (2 / BINS) ** 0.5


def effective_count(sizes: Array) -> float:
    """The number of equal weights that would be as informative."""
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def wanted_density(cube: Array, sizes: Array, wanted: float) -> tuple[Array, Array]:
    """The share of points for each bin of each axis, and how the mass in its two end bins crowds outwards.

    A crowding of c means that a share s of the bin's mass lies in its outermost s^c. `sizes` are the
    absolute weights, the largest being 1, of the points in `cube`, which are two independent halves.
    """
    tempered, power = _tempered(sizes, wanted)
    halves, ends = np.zeros((2, len(cube), BINS)), np.zeros((2, len(cube), 2))
    _histograms(cube, tempered / tempered.sum(), halves, ends)
    both, root = halves[0] + halves[1], 1 / max(power, 1)
    density = np.maximum(_denoised(both, halves[0] - halves[1]), 0) ** root
    effective = effective_count(tempered)
    kept = min(0.3, 0.002 + 2 / effective)
    density = density * (1 - kept) / density.sum(axis=1, keepdims=True) + kept / BINS
    prior = PRIOR_POINTS / len(sizes) * len(cube) ** 0.5
    crowding = (ends[0] + prior) / (ends[1] + prior)
    return density, 1 / (1 + root * (1 / crowding - 1))


def _tempered(sizes: Array, wanted: float) -> tuple[Array, float]:
    """The weights raised to the highest power, up to 2, that leaves `wanted` effective points.

    Squares give the least variance. While a few points would decide everything, a lower power moves
    the grid only part of the way, and so does not lose one peak in chasing another.
    """
    hit = sizes > 0
    wanted = min(wanted, int(np.count_nonzero(hit)) / 2)
    if effective_count(squares := sizes * sizes) >= wanted:
        return squares, 2.0
    logs, power, too_high = np.log(sizes[hit]), 2.0**-11, 2.0
    for _ in range(6):
        middle = math.sqrt(power * too_high)
        enough = effective_count(np.exp(middle * logs)) >= wanted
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
def _histograms(cube: Array, weights: Array, halves: Array, ends: Array) -> None:
    """Add up the weights by half and bin; and in the end bins, with and without their log depth."""
    for axis in range(len(cube)):
        for i in range(len(weights)):
            position = cube[axis, i] * BINS
            index = int(position)
            halves[int(2 * i >= len(weights)), axis, index] += weights[i]
            if index == 0 or index == BINS - 1:
                side, depth = (1, BINS - position) if index else (0, position)
                ends[0, axis, side] -= weights[i] * math.log(max(depth, EDGE))
                ends[1, axis, side] += weights[i]
