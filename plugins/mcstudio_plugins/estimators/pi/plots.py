"""The picture of the points and the arc."""

import math

import numpy as np

from mcstudio.api import Curve, Plot, Scatter
from mcstudio_plugins.estimators.pi.hit_or_miss import HitOrMiss, Hits, is_hit


def hits_plot(method: HitOrMiss, tally: Hits) -> Plot:
    assert tally.head is not None
    x, y = tally.head.rows.T
    hit = is_hit(x, y)
    angles = np.linspace(0, math.pi / 2, 91)
    layers = (
        *(tally.backdrop.images() if tally.backdrop else ()),
        Scatter(x[hit], y[hit], "hit", 0),
        Scatter(x[~hit], y[~hit], "miss", 1),
        Curve(np.cos(angles), np.sin(angles), colour="ink"),
    )
    title = f"{method.design.name.replace('-', ' ').capitalize()} points"
    if method.replicates > 1:
        title += f", one of {method.replicates} randomisations"
    return Plot(title, "x", "y", layers, equal_aspect=True, x_range=(0, 1), y_range=(0, 1))
