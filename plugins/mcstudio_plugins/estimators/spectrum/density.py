"""The density of the eigenvalues, smoothed by a normal kernel so that quadrature gets it right."""

import math

import numpy as np

from mcstudio.api import Array, kernel
from mcstudio_plugins.estimators.spectrum.plan import Axis

POINTS = 121
#: The grid goes this many bandwidths past the eigenvalues, and the kernel is cut off after that many.
MARGIN, REACH = 3.5, 7.0


def linear_axis(low: float, high: float, steps: int) -> Axis:
    # Nodes lie up to pi/2 of the range over the steps apart. At 0.7 of that, a rule errs by 1e-4.
    size = max(abs(low), abs(high)) or 1.0
    spread = high - low if high - low > 1e-11 * size else size
    return _axis(low, high, 1.1 * spread / min(steps, 96), False)


def logarithmic_axis(low: float, high: float) -> Axis:
    low, high = math.log10(low), math.log10(high)
    return _axis(low, high, (high - low) / 40, True)


def _axis(low: float, high: float, bandwidth: float, logarithmic: bool) -> Axis:
    return Axis(low - MARGIN * bandwidth, high + MARGIN * bandwidth, bandwidth, logarithmic)


def grid(axis: Axis) -> Array:
    places = np.linspace(axis.first, axis.last, POINTS)
    return 10**places if axis.logarithmic else places


def smoothed(axis: Axis, eigenvalues: Array, weights: Array) -> Array:
    """Weight for each unit of the axis. Each column of the arguments gives one of the result."""
    places = np.log10(eigenvalues) if axis.logarithmic else eigenvalues
    spacing = (axis.last - axis.first) / (POINTS - 1)
    heights = _spread((places - axis.first) / spacing, weights, axis.bandwidth / spacing)
    return heights.T / (axis.bandwidth * math.sqrt(2 * math.pi))


@kernel
def _spread(places: Array, weights: Array, width: float) -> Array:
    heights = np.zeros((places.shape[1], POINTS))
    bend = math.exp(-1 / width**2)
    for node in range(len(places)):
        for column in range(places.shape[1]):
            place = places[node, column]
            if not -REACH * width < place < POINTS + REACH * width:
                continue
            first = max(math.ceil(place - REACH * width), 0)
            # From one point to the next the kernel changes by a ratio, and that ratio by `bend`.
            height = weights[node, column] * math.exp(-0.5 * ((first - place) / width) ** 2)
            ratio = math.exp((place - first - 0.5) / width**2)
            for point in range(first, min(int(place + REACH * width) + 1, POINTS)):
                heights[column, point] += height
                height, ratio = height * ratio, ratio * bend
    return heights
