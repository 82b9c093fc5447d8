"""The draws as histograms, as a cloud, and as the paths of a few chains."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Curve, Findings, Layer, Plot, Scatter, Steps
from mcstudio.toolkit.histograms import similar_spans
from mcstudio.toolkit.log_density import LogDensity
from mcstudio_plugins.estimators.density.draws import BINS, DensityState
from mcstudio_plugins.estimators.density.rejection import Envelope


def histogram(plain: LogDensity, state: DensityState, variable: int) -> Plot:
    low, high = state.scale.window[:, variable]
    heights = state.draws.histograms[variable] / state.draws.counts.sum() * BINS / (high - low)
    layers: list[Layer] = [Steps(np.linspace(low, high, BINS + 1), heights, "draws")]
    if plain.box.dimension == 1 and heights.any():
        grid = low + (high - low) * (np.arange(8 * BINS) + 0.5) / (8 * BINS)
        logs = plain.at(grid[None])
        if logs.max() > -np.inf:
            curve = np.exp(logs - logs.max())
            layers.append(Curve(grid, curve * heights.mean() / curve.mean(), "formula, scaled", 1))
    name = plain.box.names[variable]
    cumulative = state.draws.cumulative(state.scale, variable)
    return Plot(f"Distribution of {name}", name, "density", tuple(layers), output=name, cumulative=cumulative)


def cloud(names: Sequence[str], state: DensityState, findings: Findings) -> Plot:
    (left, bottom), (right, top) = state.scale.window[:, :2].tolist()
    x, y = state.draws.head.rows.T
    backdrop = state.draws.backdrop.images() if state.draws.backdrop else []
    layers: list[Layer] = [*backdrop, Scatter(x, y, "first draws", size=3)]
    for modes in (np.array(table.rows, float) for table in findings.tables if table.name == "modes"):
        layers.append(Scatter(modes[:, 3], modes[:, 4], "peaks", 1, size=8))
    plot = Plot("Draws", names[0], names[1], tuple(layers), x_range=(left, right), y_range=(bottom, top))
    return plot.replace(equal_aspect=similar_spans((left, right), (bottom, top), tallest=1.5))


def trace(name: str, state: DensityState) -> Plot:
    paths = state.draws.latest.trace
    sweeps = state.draws.counts[0] - np.arange(len(paths))[::-1]
    curves = tuple(Curve(sweeps, path, f"chain {i + 1}", i) for i, path in enumerate(paths.T))
    return Plot("Latest moves", "sweep", name, curves)


def under_envelope(plain: LogDensity, envelope: Envelope, state: DensityState) -> Plot:
    """The density under the envelope, along the first variable through the highest peak."""
    low, high = state.scale.window[:, 0]
    grid = np.linspace(low, high, 402)[1:-1]
    points = np.repeat(state.top[:, None], len(grid), axis=1)
    points[0] = grid
    logs, ceiling = plain.at(points), envelope.log_height(points)
    top = ceiling[ceiling < np.inf].max()
    layers = (Curve(grid, np.exp(logs - top), "density"), Curve(grid, np.exp(ceiling - top), "envelope", 1))
    return Plot("Envelope", plain.box.names[0], "relative height", layers)
