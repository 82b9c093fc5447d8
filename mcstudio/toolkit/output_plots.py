"""The pictures of an output: its distribution, its convergence, and how it varies with an input."""

import math
from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Curve, History, Layer, Plot, Scatter, convergence_plot
from mcstudio.toolkit.histograms import SCORES, Histogram, axis_offset
from mcstudio.toolkit.output_summary import OutputSummary
from mcstudio.toolkit.outputs import coverage_levels

_LEVELS = (1 - np.cos(np.linspace(0, math.pi, 301))) / 2
_NORMAL_CDF = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in SCORES])


def distribution_plots(
    summary: OutputSummary, mean: float = 0.0, sd: float = 0.0, label: str = "normal"
) -> list[Plot]:
    """The histogram and the cumulative curve. With an `sd`, each has a normal curve to compare with."""
    name, sketch = summary.name, summary.sketch
    if sketch.count == 0:
        return []
    histogram = Histogram(name, sketch)
    left, right = histogram.x_range
    # Outliers are pulled in to just beyond the view, so that the curve leaves it rather than jumps.
    beyond = 10 * (right - left)
    x = np.clip(sketch.quantile(_LEVELS) - histogram.offset, left - beyond, right + beyond)
    cumulative: list[Layer] = [Curve(x, _LEVELS, "Monte Carlo")]
    low, _, high = sketch.quantile(coverage_levels(summary.coverage)).tolist()
    over = histogram.interval_rules(low, high, f"{100 * summary.coverage:g}% interval")
    if 0 < sd < math.inf:
        normal = histogram.normal_curve(mean, sd, label)
        over.insert(0, normal)
        cumulative.append(normal.replace(y=_NORMAL_CDF))
    plot = histogram.plot(f"{name}: histogram", *over)
    return [plot, plot.replace(title=f"{name}: cumulative", y_label="probability", layers=tuple(cumulative))]


def mean_plot(summary: OutputSummary, history: History, noun: str) -> Plot:
    title = f"{summary.name}: {'probability' if summary.output.is_condition else 'mean'}"
    return convergence_plot(history, [summary.mean], noun, title)


def scatter_plot(summary: OutputSummary, inputs: Sequence[str], drivers: Sequence[int]) -> Plot | None:
    """The first trials against the input in row `drivers[0]`; for a condition, against the first two.

    None if the output is defined in none of them.
    """
    name, rows = summary.name, summary.tally.head.rows
    results = rows[:, len(inputs) + summary.output.row]
    if not (defined := np.isfinite(results)).any():
        return None
    results = results[defined]
    x, x_label = _shifted(inputs[drivers[0]], rows[defined, drivers[0]])
    if summary.output.is_condition and len(drivers) > 1:
        y, y_label = _shifted(inputs[drivers[1]], rows[defined, drivers[1]])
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
    offset, label = axis_offset(name, values.min(), values.max())
    return values - offset, label
