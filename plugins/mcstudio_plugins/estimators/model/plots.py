"""An output's distribution, and the inputs that drive it."""

import math
from collections.abc import Mapping

import numpy as np

from mcstudio.api import Array, Bars, Curve, Estimate, Layer, Plot, Rule, Scatter, Steps
from mcstudio.stats.head import Head
from mcstudio.stats.quantiles import Sketch
from mcstudio_plugins.estimators.model.first_order import FirstOrder
from mcstudio_plugins.estimators.model.outputs import Output
from mcstudio_plugins.estimators.model.reading import Reading

MOST_BINS = 100
MOST_DRIVERS = 8
_LEVELS = (1 - np.cos(np.linspace(0, math.pi, 301))) / 2
_SCORES = np.linspace(-4, 4, 81)
_NORMAL_DENSITY = np.exp(-(_SCORES**2) / 2) / math.sqrt(math.tau)
_NORMAL_CDF = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in _SCORES])


def distribution_plots(reading: Reading, estimates: Mapping[str, Estimate], linear: FirstOrder) -> list[Plot]:
    """The histogram and the cumulative curve."""
    name, sketch = reading.name, reading.sketch
    if sketch.count == 0:
        return []
    edges = _edges(sketch)
    offset, label = _offset(name, edges[0], edges[-1])
    density = sketch.histogram(edges) / sketch.count / np.diff(edges)
    histogram: list[Layer] = [Steps(edges - offset, density)]
    # Outliers are pulled in to just beyond the view, so that the curve leaves it rather than jumps.
    curve = np.clip(sketch.quantile(_LEVELS), edges[0] - 10 * np.ptp(edges), edges[-1] + 10 * np.ptp(edges))
    cumulative: list[Layer] = [Curve(curve - offset, _LEVELS, "Monte Carlo")]
    if 0 < linear.uncertainty < math.inf:
        x = linear.value - offset + linear.uncertainty * _SCORES
        histogram.append(Curve(x, _NORMAL_DENSITY / linear.uncertainty, "first order", 1, dashed=True))
        cumulative.append(Curve(x, _NORMAL_CDF, "first order", 1, dashed=True))
    low, high = (estimates[f"{name}.{end}"].value - offset for end in ("low", "high"))
    ends = Rule(low, f"{100 * reading.coverage:g}% interval", vertical=True), Rule(high, vertical=True)
    shown = float(edges[0] - offset), float(edges[-1] - offset)
    return [
        Plot(f"{name}: histogram", label, "density", (*histogram, *ends), x_range=shown),
        Plot(f"{name}: cumulative", label, "probability", tuple(cumulative), x_range=shown),
    ]


def _edges(sketch: Sketch) -> Array:
    """Bins over the bulk: far outliers would squeeze it into one."""
    lowest, low, high, highest = sketch.quantile([0.0002, 0.025, 0.975, 0.9998]).tolist()
    if high > low:
        lowest, highest = max(lowest, low - (high - low) / 2), min(highest, high + (high - low) / 2)
    if highest == lowest:
        return np.array([lowest + part * (abs(lowest) or 1) for part in (-0.05, -0.005, 0.005, 0.05)])
    bins = min(max(round(2 * sketch.count ** (1 / 3)), 6), MOST_BINS)
    values, below, at_most = sketch.knots
    if np.median(at_most - below) > 1.5:
        # Each bin must hold as many of a lattice's values as the next, or the histogram is a comb.
        step = max(float(np.diff(values).min()), (highest - lowest) * 1e-6)
        width = step * math.ceil((highest - lowest) / step / MOST_BINS)
        return np.unique(lowest - step / 2 + width * np.arange((highest - lowest + step / 2) // width + 2))
    return np.unique(np.linspace(lowest, highest, bins + 1))


def _offset(name: str, low: float, high: float) -> tuple[float, str]:
    """What to subtract so that an axis over a narrow range has short ticks, and the axis label."""
    if not 0 < (high - low) * 1e4 < abs(low):
        return 0.0, name
    offset = round(float(low + high) / 2, -math.ceil(math.log10(high - low)))
    return offset, f"{name} {'−' if offset > 0 else '+'} {abs(offset):.15g}"


def driver_plots(
    output: Output, inputs: tuple[str, ...], head: Head, effects: Array, estimates: Mapping[str, Estimate]
) -> list[Plot]:
    """A scatter against the input that matters most, and the ranking of the inputs."""
    name, results = output.name, head.rows[:, len(inputs) + output.row]
    defined = np.isfinite(results)
    if not (defined.any() and output.drivers):
        return []
    trials, results = head.rows[defined][:, output.drivers].T, results[defined]
    drivers = [inputs[row] for row in output.drivers]
    if f"{name}.total.{drivers[0]}" in estimates:
        order, ranking = _sobol_ranking(name, drivers, estimates)
        measure = "share of variance"
    else:
        own = effects[list(output.drivers)]
        order = np.argsort(-own, kind="stable")[:MOST_DRIVERS].tolist()
        ranking, measure = (Bars(np.arange(float(len(order))), own[order]),), "sd due to the input"
    ticks = tuple(drivers[index] for index in order)
    return [
        _scatter(output, drivers, order, trials, results),
        Plot(f"{name}: drivers", "input", measure, ranking, x_ticks=ticks),
    ]


def _scatter(output: Output, drivers: list[str], order: list[int], trials: Array, results: Array) -> Plot:
    name = output.name
    x, x_label = _shifted(drivers[order[0]], trials[order[0]])
    if output.is_condition and len(order) > 1:
        y, y_label = _shifted(drivers[order[1]], trials[order[1]])
        held = results == 1
        layers = Scatter(x[~held], y[~held], "false", "muted", 3), Scatter(x[held], y[held], "true", 1)
        return Plot(f"{name}: scatter", x_label, y_label, layers)
    y, y_label = _shifted(name, results)
    # A few far outliers would flatten all the other points into a line.
    low, high = np.sort(y)[[len(y) // 40, -1 - len(y) // 40]].tolist()
    shown = max(y.min(), 3 * low - 2 * high), min(y.max(), 3 * high - 2 * low)
    y_range = shown if 0 < shown[1] - shown[0] < np.ptp(y) / 2 else None
    return Plot(f"{name}: scatter", x_label, y_label, (Scatter(x, y, size=3),), y_range=y_range)


def _shifted(name: str, values: Array) -> tuple[Array, str]:
    offset, label = _offset(name, values.min(), values.max())
    return values - offset, label


def _sobol_ranking(
    name: str, drivers: list[str], estimates: Mapping[str, Estimate]
) -> tuple[list[int], tuple[Layer, ...]]:
    totals = np.nan_to_num([estimates[f"{name}.total.{driver}"].value for driver in drivers])
    order = np.argsort(-totals, kind="stable")[:MOST_DRIVERS].tolist()
    layers = []
    for colour, (kind, label) in enumerate((("first", "first order"), ("total", "total"))):
        found = [estimates[f"{name}.{kind}.{drivers[index]}"] for index in order]
        value, low, high = np.array([(each.value, each.low, each.high) for each in found], dtype=float).T
        x = np.arange(len(order)) + 0.4 * colour - 0.2
        layers.append(Bars(x, np.nan_to_num(value), label, colour, 0.4, low, high))
    return order, tuple(layers)
