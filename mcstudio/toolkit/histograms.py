"""Histograms whose bins suit any values: heavy-tailed, on a lattice, constant or far from zero."""

import math
from collections.abc import Callable

import numpy as np

from mcstudio.api import Array, Curve, Layer, Plot, Rule, Steps
from mcstudio.stats.quantiles import Sketch

FEWEST_BINS, MOST_BINS = 12, 100
#: A lattice with more points than this in view is as good as continuous.
FINEST_LATTICE = 5000
#: The normal scores at which a normal curve is drawn.
SCORES = np.linspace(-4, 4, 81)


def bulk_range(quantile: Callable[[Array], Array], left_out: float = 0.0002) -> tuple[float, float]:
    """All but `left_out` of each tail, and less where a heavy tail would squeeze the rest into one bin."""
    lowest, low, high, highest = quantile(np.array([left_out, 0.05, 0.95, 1 - left_out])).tolist()
    reach = 1.5 * (high - low) or math.inf
    return max(lowest, low - reach), min(highest, high + reach)


def bin_edges(low: float, high: float, bins: int, atoms: Array | None = None) -> Array:
    """Equal bins from `low` to `high`. `atoms` are the distinct values of a discrete variable, ascending."""
    if low == high:  # An odd number of bins puts the one value in the middle of one.
        return low + (abs(low) / 20 or 1.0) * np.linspace(-1, 1, bins // 2 * 2 + 2)
    edges = np.linspace(low, high, bins + 1)
    if atoms is not None:
        gaps = np.diff(atoms)
        gaps = gaps[gaps > 1e-9 * (high - low)]
        step = gaps.min(initial=math.inf)
        points, multiples = (high - low) / step, gaps / step
        if 0 < points < FINEST_LATTICE and np.abs(multiples - multiples.round()).max() < 1e-3:
            # Each bin must hold as many of a lattice's values as the next, or the histogram is a comb.
            width = step * math.ceil(points / MOST_BINS)
            first = atoms[0] + (math.floor((low - atoms[0]) / step + 0.5) - 0.5) * step
            edges = first + width * np.arange((high - first) // width + 2)
    return np.unique(edges)  # A range may hold fewer floats than bins.


def range_around(edges: Array | tuple[float, float]) -> tuple[float, float]:
    """An axis range that leaves a little room on each side of the bins."""
    margin = (edges[-1] - edges[0]) / 30
    return float(edges[0] - margin), float(edges[-1] + margin)


def similar_spans(across: tuple[float, float], up: tuple[float, float], tallest: float = 3) -> bool:
    """Whether two axes can share a scale, so that a circle is round, without squeezing either."""
    return 1 / tallest <= (across[1] - across[0]) / ((up[1] - up[0]) or math.inf) <= 3


def axis_offset(name: str, low: float, high: float) -> tuple[float, str]:
    """What to subtract so that an axis over a narrow range has short ticks, and the axis label."""
    if not 0 < (high - low) * 1e7 < abs(low):
        return 0.0, name
    offset = round(float(low + high) / 2, -math.ceil(math.log10(high - low)))
    return offset, f"{name} {'−' if offset > 0 else '+'} {abs(offset):.15g}"


class Histogram:
    """Of a sketch that is not empty. It shows a density, or with a `noun` a count of those."""

    def __init__(self, name: str, sketch: Sketch, noun: str = "") -> None:
        bins = min(max(round(2 * sketch.count ** (1 / 3)), FEWEST_BINS), MOST_BINS)  # Rice's rule.
        values, below, at_most = sketch.knots
        middle = at_most.searchsorted(sketch.count / 2)
        atoms = values if len(values) <= sketch.count / 2 and at_most[middle] - below[middle] > 1.5 else None
        edges = bin_edges(*bulk_range(sketch.quantile), bins, atoms)
        #: Take this from the x of any layer of your own.
        self.offset, self.x_label = axis_offset(name, edges[0], edges[-1])
        self.edges, self.heights = edges - self.offset, sketch.histogram(edges)
        self._y_label = noun or "density"
        self._area = sketch.count * (edges[1] - edges[0]) if noun else 1.0
        if not noun:
            self.heights = self.heights / sketch.count / np.diff(edges)
        self.x_range = range_around(self.edges)
        self.cumulative = sketch.cumulative(self.offset)

    def normal_curve(self, mean: float, sd: float, label: str) -> Curve:
        return self.scaled_curve(SCORES, np.exp(-(SCORES**2) / 2) / math.sqrt(math.tau), mean, sd, label)

    def scaled_curve(self, x: Array, density: Array, centre: float, scale: float, label: str) -> Curve:
        """Of a density in standard form."""
        return Curve(centre - self.offset + scale * x, self._area / scale * density, label, 1, dashed=True)

    def interval_rules(self, low: float, high: float, label: str) -> list[Layer]:
        return [Rule(low - self.offset, label, vertical=True), Rule(high - self.offset, vertical=True)]

    def plot(self, title: str, *over: Layer) -> Plot:
        """Its range takes in any upright rules."""
        layers = Steps(self.edges, self.heights), *over
        places = [
            each.at for each in over if isinstance(each, Rule) and each.vertical and math.isfinite(each.at)
        ]
        x_range = range_around((min([self.edges[0], *places]), max([self.edges[-1], *places])))
        return Plot(title, self.x_label, self._y_label, layers, x_range=x_range, cumulative=self.cumulative)
