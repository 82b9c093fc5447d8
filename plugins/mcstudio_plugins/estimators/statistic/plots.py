"""The three pictures of sampling: the population, one sample, and the statistics of all samples."""

import math

import numpy as np

from mcstudio.api import Array, Bars, Curve, Estimate, Layer, Plot, Rule, Scatter, Steps
from mcstudio.formula import Distribution
from mcstudio.stats.quantiles import Sketch
from mcstudio.toolkit.histograms import Histogram, bin_edges, bulk_range, range_around
from mcstudio_plugins.estimators.statistic.tally import LatestSample, StatisticTally

BINS = 40
#: Up to this many values are drawn as a dot each.
MOST_DOTS = 100
#: The colour of each.
POPULATION, SAMPLE, STATISTIC = 2, 1, 0
MOST_COUNTED = 100


class PopulationPlots:
    """The population's picture, which never changes, and a sample's in the same bins."""

    def __init__(self, population: Distribution) -> None:
        atoms, self._is_data = population.atoms, population.family == "data"
        low, high = bulk_range(population.quantile, 0 if self._is_data else 0.0005)
        self._edges = edges = bin_edges(low, high, BINS, None if atoms is None else atoms[0])
        y_label = "density" if atoms is None else "share of values" if self._is_data else "probability"
        title, layer = "Data" if self._is_data else "Population", _population_layer(population, edges)
        self.population = Plot(
            title, "x", y_label, (layer,), x_range=range_around(edges), cumulative=_cumulative(population)
        )

    def sample(self, latest: LatestSample, size: int, name: str) -> Plot:
        edges, values = self._edges, np.sort(latest.values)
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
            label = f"{name} = {latest.statistic:.4g}"
            layers.append(Rule(latest.statistic, label, STATISTIC, vertical=True))
        title = "Latest resample" if self._is_data else "Latest sample"
        return Plot(title, "x", "count", tuple(layers), x_range=self.population.x_range, y_range=y_range)


def _cumulative(population: Distribution) -> Curve:
    if population.atoms is None:
        levels = 1 / (1 + np.exp(-np.linspace(-21, 21, 841)))
        return Curve(population.quantile(levels), levels)
    values, masses = population.atoms
    # As if of so many draws that the outline keeps all that can be seen.
    ranks = 1e12 * np.cumsum(np.append(0, masses))
    return Sketch(np.array([values, ranks[:-1], ranks[1:]])).cumulative()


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


def distribution_plot(tally: StatisticTally, low: Estimate, high: Estimate, name: str) -> Plot:
    title = "Sampling distribution"
    if tally.sketch.count == 0:
        return Plot(title, name, "samples", ())
    # The first samples can be seen to pile up. After them a density lets runs of any length be compared.
    histogram = Histogram(name, tally.sketch, "samples" if tally.sketch.count <= MOST_COUNTED else "")
    over: list[Layer] = []
    if tally.sketch.count >= 10 and (sd := float(tally.moments.sd[0])) > 0:
        over.append(histogram.normal_curve(float(tally.moments.mean[0]), sd, "normal"))
    if low.low is not None and high.low is not None:
        over += histogram.interval_rules(low.value, high.value, low.label.removesuffix(", low end"))
    if histogram.edges[0] <= (latest := tally.latest.statistic - histogram.offset) <= histogram.edges[-1]:
        height = histogram.heights.max(keepdims=True) / 20
        over.append(Scatter(np.array([latest]), height, "latest", SAMPLE, size=10))
    return histogram.plot(title, *over)
