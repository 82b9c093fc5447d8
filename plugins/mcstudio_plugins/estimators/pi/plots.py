"""The picture of the points and the arc."""

import math

import numpy as np

from mcstudio.api import Array, Curve, Plot, Scatter
from mcstudio_plugins.estimators.pi.hit_or_miss import is_hit


def hits_plot(points: Array) -> Plot:
    x, y = points.T
    hit = is_hit(x, y)
    angles = np.linspace(0, math.pi / 2, 91)
    layers = (
        Scatter(x[hit], y[hit], "hit", 0),
        Scatter(x[~hit], y[~hit], "miss", 1),
        Curve(np.cos(angles), np.sin(angles), colour="ink"),
    )
    return Plot("Hits and misses", "x", "y", layers, equal_aspect=True, x_range=(0, 1), y_range=(0, 1))
