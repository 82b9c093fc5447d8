"""The pictures of a subspace run, beside its mode shapes."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Band, Curve, Estimate, History, Layer, Plot, Rule, Scatter
from mcstudio_plugins.estimators.eigen.subspace.state import DIGITS, Subspace

MOST_CURVES = 10


def _shown(estimates: Sequence[Estimate]) -> list[tuple[int, Estimate]]:
    ranks = np.linspace(0, len(estimates) - 1, min(len(estimates), MOST_CURVES)).round().astype(int)
    return [(rank, estimates[rank]) for rank in ranks.tolist()]


def rounds_of(history: History, state: Subspace) -> Array:
    """The history has a point for each round, until a long run's are thinned."""
    count = len(state.distances)
    return np.arange(1.0, count + 1) if len(history.samples) == count else history.samples / state.width


def settling_plot(rounds: Array, history: History, estimates: Sequence[Estimate]) -> Plot:
    """The view follows the latest values, since the first rounds' are far away."""
    first, last = estimates[0].value, estimates[-1].value
    room = (last - first) / 2 or abs(first) / 10 or 1.0
    bands: list[Layer] = []
    lines: list[Layer] = []
    for colour, (rank, estimate) in enumerate(_shown(estimates)):
        value, low, high = history.of(estimate.name)
        # Bands that fill the view would only hide the curves.
        fits = high - low < 2 * room
        bands.append(Band(rounds[fits], low[fits], high[fits], "", colour))
        lines += [Curve(rounds, value, f"λ{rank + 1}", colour), Scatter(rounds, value, "", colour)]
    return Plot("Eigenvalues", "round", "eigenvalue", (*bands, *lines), y_range=(first - room, last + room))


def bounds_plot(rounds: Array, history: History, estimates: Sequence[Estimate]) -> Plot:
    layers: list[Layer] = [Rule(DIGITS, "six digits")]
    for colour, (_, estimate) in enumerate(_shown(estimates)):
        value, low, high = history.of(estimate.name)
        holds_zero = (estimate.low or 0) <= 0 <= (estimate.high or 0)
        size = (estimate.scale if holds_zero else abs(estimate.value)) or 1.0
        layers.append(Curve(rounds, np.maximum(value - low, high - value) / size, "", colour))
    return Plot("Bounds", "round", "bound / eigenvalue", tuple(layers), log_y=True)
