"""The draws as histograms, as a cloud, and as the paths of a few chains."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Curve, Layer, Plot, Scatter, Steps
from mcstudio_plugins.estimators.density.draws import BINS, Draws
from mcstudio_plugins.estimators.density.rejection import Envelope
from mcstudio_plugins.estimators.density.summary import Setting
from mcstudio_plugins.estimators.density.target import Target


def histogram(plain: Target, setting: Setting, draws: Draws, variable: int) -> Plot:
    low, high = setting.scale.window[:, variable]
    heights = draws.histograms[variable] / draws.counts.sum() * BINS / (high - low)
    layers: list[Layer] = [Steps(np.linspace(low, high, BINS + 1), heights, "draws")]
    if plain.box.dimension == 1 and heights.any():
        grid = low + (high - low) * (np.arange(8 * BINS) + 0.5) / (8 * BINS)
        logs = plain.at(grid[None])[1]
        if logs.max() > -np.inf:
            curve = np.exp(logs - logs.max())
            layers.append(Curve(grid, curve * heights.mean() / curve.mean(), "formula, scaled", 1))
    name = plain.box.names[variable]
    return Plot(f"Distribution of {name}", name, "density", tuple(layers))


def cloud(names: Sequence[str], setting: Setting, draws: Draws) -> Plot:
    (left, bottom), (right, top) = setting.scale.window[:, :2].tolist()
    layers: list[Layer] = [Scatter(draws.points[0], draws.points[1], "draws", size=3)]
    if setting.survey.has_separate_modes:
        layers.append(Scatter(setting.survey.peaks[0], setting.survey.peaks[1], "peaks", 1, size=8))
    return Plot(
        "First draws", names[0], names[1], tuple(layers), x_range=(left, right), y_range=(bottom, top)
    )


def trace(name: str, draws: Draws) -> Plot:
    sweeps = draws.counts[0] - np.arange(len(draws.trace))[::-1]
    curves = tuple(Curve(sweeps, path, f"chain {i + 1}", i) for i, path in enumerate(draws.trace.T))
    return Plot("Latest moves", "sweep", name, curves)


def under_envelope(plain: Target, envelope: Envelope, setting: Setting) -> Plot:
    """The density under the envelope, along the first variable through the highest peak."""
    low, high = setting.scale.window[:, 0]
    grid = np.linspace(low, high, 402)[1:-1]
    points = np.repeat(setting.survey.peaks[:, :1], len(grid), axis=1)
    points[0] = grid
    logs, ceiling = plain.at(points)[1], envelope.log_height(points)
    top = ceiling[ceiling < np.inf].max()
    layers = (Curve(grid, np.exp(logs - top), "density"), Curve(grid, np.exp(ceiling - top), "envelope", 1))
    return Plot("Envelope", plain.box.names[0], "relative height", layers)
