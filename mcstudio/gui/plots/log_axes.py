"""A plot on a log axis that it was not made for."""

import functools
import math

import numpy as np

from mcstudio.core.cumulative import Cumulative
from mcstudio.core.plots import Curve, Layer, Plot, Scatter, Steps
from mcstudio.gui.plots.scales import MARGIN, is_backdrop

#: The share of each tail that a distribution's axis leaves out.
LEFT_OUT = 0.0002
#: `Plot.cumulative` is too coarse for more.
MOST_BINS = 40


@functools.lru_cache(16)
def on_log_axis(plot: Plot, axis: int) -> Plot:
    name = "xy"[axis]
    layers = tuple(layer for layer in plot.layers if not is_backdrop(layer))
    plot = plot.replace(layers=layers, **{f"log_{name}": True})
    if plot.cumulative:
        return plot if axis else _distribution(plot, Cumulative(plot.cumulative))
    if any(isinstance(layer, Scatter) for layer in layers):  # Now there is room for the outliers.
        return plot.replace(**{f"{name}_range": None})
    return plot


@np.errstate(all="ignore")
def unit_area(plot: Plot) -> float:
    """The area that a histogram would have with all its values: 1 for a density. NaN for other plots."""
    steps = next((layer for layer in plot.layers if isinstance(layer, Steps)), None)
    if steps is None or not (plot.cumulative and len(plot.cumulative.x) and len(steps.heights)):
        return math.nan
    ends = np.nextafter(steps.edges[0], -math.inf), steps.edges[-1]
    share = float(np.ptp(np.interp(ends, plot.cumulative.x, plot.cumulative.y, left=0)))
    area = float(steps.heights @ np.diff(steps.edges))
    return area / share if share > 0 and 0 < area < math.inf else math.nan


@np.errstate(all="ignore")
def _distribution(plot: Plot, cumulative: Cumulative) -> Plot:
    """A histogram gets bins that are equally wide as drawn, or the first would fill most of the axis."""
    x, y = cumulative.x, cumulative.y
    if not (x > 0).any():
        return plot
    low, high = np.interp([LEFT_OUT, 1 - LEFT_OUT], y, x).clip(x[x > 0][0]).tolist()
    histograms = [layer for layer in plot.layers if isinstance(layer, Steps)]
    area = unit_area(plot)
    if len(histograms) != 1 or math.isnan(area) or low == high or _is_lattice(cumulative, histograms[0]):
        ends = plot.x_range
        return plot.replace(x_range=(low / 1.5, ends[1])) if ends and ends[0] <= 0 < low < ends[1] else plot
    edges = np.geomspace(low, high, min(len(histograms[0].heights), MOST_BINS) + 1)
    shares = np.diff(np.interp([np.nextafter(low, 0), *edges[1:]], x, y, left=0))
    heights = shares / np.diff(np.log10(edges))
    layers: list[Layer] = []
    for layer in plot.layers:
        if isinstance(layer, Steps):
            layer = layer.replace(edges=edges, heights=heights)
        elif isinstance(layer, Curve) and (np.diff(layer.x) > 0).all() and len(layer.x):
            fine = np.geomspace(low, high, 200)
            density = np.interp(fine, layer.x, layer.y, np.nan, np.nan) / area
            layer = layer.replace(x=fine, y=density * fine * math.log(10))
        elif isinstance(layer, Scatter):
            layer = layer.replace(y=layer.y * heights.max() / histograms[0].heights.max())
        layers.append(layer)
    margin = (high / low) ** MARGIN
    ends = low / margin, high * margin
    return plot.replace(layers=tuple(layers), y_label="share per decade", x_range=ends, y_range=None)


def _is_lattice(cumulative: Cumulative, histogram: Steps) -> bool:
    """Whether its bins are already one to a value."""
    gap = np.diff(np.unique(cumulative.x)).min()
    return cumulative.is_discrete and bool(gap >= np.diff(histogram.edges).min() / 2)
