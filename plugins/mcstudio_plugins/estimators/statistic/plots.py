"""The three pictures of sampling: the population, one sample, and the statistics of all samples."""

import math
from typing import NamedTuple

import numpy as np

from mcstudio.api import Array, Bars, Curve, Findings, Layer, Plot, Rule, Scatter, Steps
from mcstudio.formula import Distribution
from mcstudio.stats.quantiles import Sketch
from mcstudio_plugins.estimators.statistic.tally import Latest, Statistics

BINS = 40
#: Up to this many values are drawn as a dot each.
MOST_DOTS = 100
#: Up to this many distinct values are drawn as a bar each.
MOST_BARS = 60
POPULATION, SAMPLE, STATISTIC = 2, 1, 0


class Backdrop(NamedTuple):
    """The population's picture, which never changes, and the bins in which samples are shown."""

    plot: Plot
    edges: Array


def _widened(low: float, high: float, margin: float = 0.0) -> tuple[float, float]:
    room = (high - low) * margin if high - low > 1e-13 * abs(low) else abs(low) / 10 or 1.0
    return low - room, high + room


def _view(quantiles: Array) -> tuple[float, float]:
    """From the lowest value, the 5% and 95% points and the highest: a range that heavy tails do not swamp."""
    lowest, low, high, highest = quantiles.tolist()
    reach = 1.5 * (high - low) or math.inf
    return _widened(max(lowest, low - reach), min(highest, high + reach))


def _edges(low: float, high: float, values: Array | None, bins: int) -> Array:
    """Where `values` lie on a lattice, each bin holds equally many of its points, or they would beat."""
    if values is not None and len(values) > 1:
        gaps = np.diff(values)
        gaps = gaps[gaps > 1e-9 * (high - low)]
        step = gaps.min(initial=math.inf)
        if (high - low) / 5000 < step < math.inf and np.abs(gaps / step - np.round(gaps / step)).max() < 1e-3:
            width = step * math.ceil((high - low) / bins / step)
            first = values[0] - step / 2 + math.floor((low - values[0]) / step + 0.5) * step
            return np.asarray(first + width * np.arange(math.floor((high - first) / width) + 2))
    return np.linspace(low, high, bins + 1)


def backdrop(population: Distribution) -> Backdrop:
    atoms, is_data = population.atoms, population.family == "data"
    outermost = 0 if is_data else 0.0005
    low, high = _view(population.quantile([outermost, 0.05, 0.95, 1 - outermost]))
    edges = _edges(low, high, None if atoms is None else atoms[0], BINS)
    y_label, layer = "density", _population_layer(population, edges)
    if atoms is not None:
        y_label = "share of values" if is_data else "probability"
    view = _widened(edges[0], edges[-1], 0.03)
    return Backdrop(Plot("Data" if is_data else "Population", "x", y_label, (layer,), x_range=view), edges)


def _population_layer(population: Distribution, edges: Array) -> Layer:
    if population.atoms is None:
        fine = np.linspace(edges[0], edges[-1], 241)
        return Steps(fine, np.diff(population.cdf(fine)) / np.diff(fine), colour=POPULATION)
    values, masses = population.atoms
    shown = (edges[0] <= values) & (values <= edges[-1])
    if shown.sum() <= 12:
        width = 0.6 * min(np.diff(values[shown]).min(initial=math.inf), (edges[-1] - edges[0]) / 10)
        if width > (edges[-1] - edges[0]) / 100:
            return Bars(values[shown], masses[shown], colour=POPULATION, width=width)
    return Steps(edges, np.histogram(values, edges, weights=masses)[0], colour=POPULATION)


def sample_plot(latest: Latest, behind: Backdrop, size: int, name: str) -> Plot:
    edges, values = behind.edges, np.sort(latest.values)
    layers: list[Layer] = []
    y_range = None
    if len(values) <= MOST_DOTS:
        column = np.floor((values - edges[0]) / (edges[1] - edges[0]))
        height = np.arange(len(values)) - np.searchsorted(column, column) + 1.0
        layers.append(Scatter(values, height, colour=SAMPLE, size=7))
        y_range = (0.0, max(float(height.max()) + 2, 8.0))
    else:
        counts = np.histogram(values, edges)[0] * (size / len(values))
        layers.append(Steps(edges, counts, colour=SAMPLE))
    if edges[0] <= latest.statistic <= edges[-1]:
        layers.append(Rule(latest.statistic, f"{name} = {latest.statistic:.4g}", STATISTIC, vertical=True))
    title = "Latest resample" if behind.plot.title == "Data" else "Latest sample"
    return Plot(title, "x", "count", tuple(layers), x_range=behind.plot.x_range, y_range=y_range)


def _distinct(sketch: Sketch) -> Array | None:
    """The values, if many of them recur."""
    values = sketch.knots[0]
    return values if len(values) <= min(sketch.count / 2, 4000) else None


def distribution_plot(tally: Statistics, findings: Findings, name: str) -> Plot:
    sketch, count = tally.sketch, tally.sketch.count
    layers: list[Layer] = []
    if count == 0:
        return Plot("Sampling distribution", name, "samples", ())
    low, high = _view(sketch.quantile([0.0002, 0.05, 0.95, 0.9998]))
    edges = _edges(low, high, _distinct(sketch), round(min(max(count**0.5 * 1.5, 12), MOST_BARS)))
    counts = sketch.histogram(edges)
    layers.append(Steps(edges, counts, colour=STATISTIC))
    mean, sd = float(tally.moments.mean[0]), float(tally.moments.sd[0])
    view = _widened(edges[0], edges[-1], 0.08)
    if count >= 10 and sd > 0:
        x = np.linspace(*view, 160)
        height = count * (edges[1] - edges[0]) / (sd * math.sqrt(math.tau))
        layers.append(Curve(x, height * np.exp(-(((x - mean) / sd) ** 2) / 2), "normal", "ink"))
    for end, label in zip(findings.estimates[3:], ("low, high", ""), strict=True):
        if end.low is not None:
            layers.append(Rule(end.value, label, 3, vertical=True))
    if view[0] <= tally.latest.statistic <= view[1]:
        layers.append(
            Scatter(
                np.array([tally.latest.statistic]), counts.max(keepdims=True) / 20, "latest", SAMPLE, size=10
            )
        )
    return Plot("Sampling distribution", name, "samples", tuple(layers), x_range=view)
