"""The pictures of a subspace run, beside its mode shapes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from mcstudio.api import Array, Band, Curve, Estimate, History, Layer, Plot, Rule, Scatter
from mcstudio.toolkit.matrices.mode_shapes import MOST_MODES
from mcstudio_plugins.estimators.eigen.subspace.state import DIGITS, Subspace

#: Beside those that have a mode shape, so many more are drawn in grey.
MOST_OTHERS = 5


def _shown(estimates: Sequence[Estimate]) -> list[tuple[int | Literal["muted"], Estimate]]:
    """`estimates` go from the wanted end inwards. Each has the colour of its mode shape."""
    others = estimates[MOST_MODES:]
    ranks = np.linspace(len(others) - 1, 0, min(len(others), MOST_OTHERS)).round().astype(int)
    return [*(("muted", others[rank]) for rank in ranks.tolist()), *enumerate(estimates[:MOST_MODES])]


def rounds_of(history: History, state: Subspace) -> Array:
    """The history has a point for each round, until a long run's are thinned."""
    count = len(state.distances)
    return np.arange(1.0, count + 1) if len(history.samples) == count else history.samples / state.width


def settling_plot(rounds: Array, history: History, estimates: Sequence[Estimate]) -> Plot:
    """The view follows the latest values, since the first rounds' are far away."""
    first, last = sorted((estimates[0].value, estimates[-1].value))
    room = (last - first) / 2 or abs(first) / 10 or 1.0
    bands: list[Layer] = []
    lines: list[Layer] = []
    for colour, estimate in _shown(estimates):
        value, low, high = history.of(estimate.name)
        # Bands that fill the view would only hide the curves.
        fits = high - low < 2 * room
        bands.append(Band(rounds[fits], low[fits], high[fits], "", colour))
        label = "" if colour == "muted" else estimate.label
        lines += [Curve(rounds, value, label, colour), Scatter(rounds, value, "", colour)]
    return Plot("Eigenvalues", "round", "eigenvalue", (*bands, *lines), y_range=(first - room, last + room))


def bounds_plot(rounds: Array, history: History, estimates: Sequence[Estimate]) -> Plot:
    layers: list[Layer] = [Rule(DIGITS, "six digits")]
    for colour, estimate in _shown(estimates):
        value, low, high = history.of(estimate.name)
        holds_zero = (estimate.low or 0) <= 0 <= (estimate.high or 0)
        size = (estimate.scale if holds_zero else abs(estimate.value)) or 1.0
        layers.append(Curve(rounds, np.maximum(value - low, high - value) / size, "", colour))
    return Plot("Bounds", "round", "bound / eigenvalue", tuple(layers), log_y=True)
