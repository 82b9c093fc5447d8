"""The pictures of an output: its distribution, its convergence, and how it varies with an input."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mcstudio.api import (
    Array,
    Band,
    Curve,
    Estimate,
    Handle,
    History,
    Layer,
    Plot,
    Rule,
    Scatter,
    convergence_plot,
)
from mcstudio.core.formatting import labelled
from mcstudio.core.left_out import is_far, short
from mcstudio.core.ticks import rounded
from mcstudio.toolkit.evaluations import MOST_DF, student
from mcstudio.toolkit.histograms import SCORES, Histogram, axis_offset
from mcstudio.toolkit.output_answers import RARE, share_text
from mcstudio.toolkit.output_summary import OutputSummary, percent, percentile_name
from mcstudio.toolkit.outputs import coverage_levels

#: A limit that is added from the plot starts with about this share beyond it.
FIRST_SHARE = 0.005
LIMIT_COLOUR = 3
_NORMAL_CDF = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in SCORES])


def distribution_plots(
    summary: OutputSummary,
    mean: float = 0.0,
    sd: float = 0.0,
    label: str = "normal",
    reported: Sequence[str] = (),
    df: float = math.inf,
) -> list[Plot]:
    """The histogram and the cumulative curve. With an `sd`, each has a normal curve to compare with.

    With a finite `df`, that is a t whose scale is `sd`.
    With the names of all the `reported` outputs, its limits can be dragged, in the parameter `outputs`.
    """
    name, sketch = summary.name, summary.sketch
    if sketch.count == 0:
        return []
    histogram = Histogram(name, sketch)
    left, right = histogram.x_range
    x, y = histogram.cumulative.x, histogram.cumulative.y
    # Outliers are pulled in to just beyond the view, so that the curve leaves it rather than jumps.
    least, most = left - 10 * (right - left), right + 10 * (right - left)
    cumulative: list[Layer] = [
        Curve(x if least < x[0] <= x[-1] < most else x.clip(least, most), y, "Monte Carlo")
    ]
    low, _, high = sketch.quantile(coverage_levels(summary.coverage)).tolist()
    whose = "Monte Carlo " * (0 < sd < math.inf)  # It could be taken for the curve's.
    over = histogram.interval_rules(low, high, f"{whose}{percent(summary.coverage)} interval")
    if summary.percentiles:
        over = _percentile_rules(summary, histogram.offset)
        cumulative += over
    limits, offers = _limit_rules(summary, histogram.offset, reported)
    over, cumulative = [*over, *limits], [*cumulative, *limits]
    if 0 < sd < math.inf:
        is_normal = df > MOST_DF
        normal = (
            histogram.normal_curve(mean, sd, label)
            if is_normal
            else histogram.scaled_curve(*_t_curve(df), mean, sd, label)
        )
        over.insert(0, normal)
        cumulative.append(normal.replace(y=_NORMAL_CDF))
    plot = histogram.plot(f"{name}: histogram", *over).replace(output=name, offers=offers)
    if unit := summary.output.unit:
        plot = plot.replace(x_label=labelled(plot.x_label, unit), x_unit=unit)
    title, y_label = f"{name}: cumulative", "probability of this or less"
    return [plot, plot.replace(title=title, y_label=y_label, layers=tuple(cumulative))]


def _percentile_rules(summary: OutputSummary, offset: float) -> list[Layer]:
    """They share a line of the legend, in which they are named from left to right."""
    percentiles = sorted(summary.percentiles)
    places, label = (
        summary.sketch.quantile(np.divide(percentiles, 100)),
        ", ".join(map(percentile_name, percentiles)),
    )
    return [
        Rule(at - offset, "" if later else label, vertical=True) for later, at in enumerate(places.tolist())
    ]


def _limit_rules(
    summary: OutputSummary, offset: float, reported: Sequence[str]
) -> tuple[list[Rule], tuple[Rule, ...]]:
    """Those of the limits that are set, and offers of the others."""
    output, counts, rules, offers = summary.output, summary.tally.beyond, [], []
    starts = summary.sketch.quantile([FIRST_SHARE, 1 - FIRST_SHARE]).tolist()
    for at, (side, end, word) in enumerate(((-1, "low", "below"), (1, "high", "above"))):
        path, limit, other = (
            ("outputs", output.name, f"{end}_limit"),
            output.limits[at],
            output.limits[1 - at],
        )
        handle = Handle(path, f"{end} limit", offset, side, True, tuple(reported)) if reported else None
        if counts is not None and math.isfinite(limit):
            share = counts[:, output.row, at].sum() / summary.moments.count
            said = "none" if not share else share_text(share, 0.0, 2) if share < 1 else "all"
            rules.append(
                Rule(limit - offset, f"{end} limit: {said} {word}", LIMIT_COLOUR, True, handle=handle)
            )
        elif handle:
            step = starts[1] - starts[0] or abs(starts[0]) or 1.0
            start = starts[at] if side * (starts[at] - other) > step / 10 else other + side * step
            offers.append(Rule(rounded(start, step / 30) - offset, vertical=True, handle=handle))
    return rules, tuple(offers)


@functools.lru_cache
def _t_curve(df: float) -> tuple[Array, Array]:
    """The points of a standard t that have the normal curve's probabilities, and its density there."""
    x = student(df).at_scores(SCORES)
    return x, student(df).density(x)


def mean_plot(summary: OutputSummary, history: History, noun: str) -> Plot:
    """For a condition that is rare, or nearly sure, the bounds close in on log axes."""
    name, mean = summary.name, summary.estimates[0]
    title = f"{name}: {mean.label.lower()}"
    if summary.output.is_condition and summary.output.drivers and min(mean.value, 1 - mean.value) < RARE:
        return _rare_plot(mean, history, title, noun)
    plot = convergence_plot(history, [mean], noun, title)
    return plot.replace(y_label=labelled(f"{mean.label.lower()} of {name}", summary.output.unit), output=name)


def _rare_plot(probability: Estimate, history: History, title: str, noun: str) -> Plot:
    name, samples = probability.output, history.samples
    value, low, high = history.of(probability.name)
    y_label = f"probability of {name}"
    if probability.value > 0.5:
        value, low, high, y_label = 1 - value, 1 - high, 1 - low, f"probability that {name} is false"
    # Until it is seen, the interval reaches down to 0, which is off a log axis.
    floor = min(np.min(low, initial=1, where=low > 0), np.min(high, initial=1, where=high > 0) / 10)
    layers: list[Layer] = [
        Band(samples, np.maximum(low, floor), high, "95% interval"),
        Curve(samples, high, "upper limit", 1),
    ]
    if (value > 0).any():
        layers.append(Curve(samples, np.where(value > 0, value, np.nan), "estimate"))
    return Plot(title, noun, y_label, tuple(layers), log_x=True, log_y=True, output=name)


def with_extremes(
    scatter: Plot, count: int, span: tuple[float, float], extremes: tuple[float, float]
) -> Plot:
    """A scatter of the first `count` trials, which says if the run's `extremes` are far off their `span`."""
    far = " and ".join(short(end) for end in extremes if is_far(end, *span))
    return scatter.replace(note=f"The first {count:,} trials. Later ones reach {far}.") if far else scatter


def scatter_plot(
    title: str, names: Sequence[str], x: Array, y: Array, held: NDArray[np.bool_] | None = None
) -> tuple[Plot, tuple[float, float]]:
    """Finite points, and what was taken off each axis. With `held`, a condition colours them."""
    (across, x_label), (up, y_label) = map(axis_offset, names, (x.min(), y.min()), (x.max(), y.max()))
    x, y = x - across if across else x, y - up if up else y
    layers: tuple[Layer, ...] = (Scatter(x, y, size=3),)
    if held is not None:
        layers = Scatter(x[~held], y[~held], "false", 0, 3), Scatter(x[held], y[held], "true", 1)
    # A few far outliers would flatten all the other points into a line.
    least, low, high, most = np.sort(y)[[0, len(y) // 40, -1 - len(y) // 40, -1]].tolist()
    shown = max(least, 3 * low - 2 * high), min(most, 3 * high - 2 * low)
    y_range = shown if 0 < shown[1] - shown[0] < (most - least) / 2 else None
    return Plot(title, x_label, y_label, layers, y_range=y_range), (across, up)
