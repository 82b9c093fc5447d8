"""A comparison's plots of one estimate: error against samples and time, and where the repeats fell."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from mcstudio.comparison import slopes
from mcstudio.comparison.repeats import Outcome
from mcstudio.comparison.slopes import ErrorCurve
from mcstudio.core.answers import stated
from mcstudio.core.arrays import Array
from mcstudio.core.plots import Curve, Layer, Plot, Rule, Scatter, Texts
from mcstudio.stats.head import PLOTTED_POINTS

#: More families than there are colours are numbered.
COLOURS = 8
MOST_STRIPS = 24
#: Axes are logarithmic when the figures span more than this factor.
WIDE = 5


def colours_of(outcomes: Sequence[Outcome]) -> dict[str, int]:
    return {family: colour for colour, family in enumerate(slopes.families(outcomes))}


def of(
    outcomes: Sequence[Outcome], name: str, label: str, curves: Mapping[str, ErrorCurve]
) -> tuple[Plot, ...]:
    having = [outcome for outcome in outcomes if name in outcome.estimates]
    colours = colours_of(outcomes)
    nouns = {outcome.combination.job.estimator.sample_noun for outcome in having}
    noun, known = nouns.pop() if len(nouns) == 1 else "samples", slopes.has_truth(having, name)
    return (
        *([_error_against_samples(curves, colours, noun, known)] if curves else []),
        _repeats(having, name, label, colours),
        _error_against_time(having, name, colours, known),
    )


def _numbered(label: str, family: str, colours: Mapping[str, int]) -> str:
    return f"({colours[family] + 1}) {label}" if len(colours) > COLOURS else label


def _number_at(x: Array, y: Array, family: str, colours: Mapping[str, int]) -> list[Layer]:
    """Over one of its points: each family takes another, so that close curves do not share a spot."""
    if len(colours) <= COLOURS:
        return []
    at = [colours[family] % len(x)]
    return [Texts(x[at], y[at], (str(colours[family] + 1),))]


def _error_against_samples(
    curves: Mapping[str, ErrorCurve], colours: Mapping[str, int], noun: str, known: bool
) -> Plot:
    layers: list[Layer] = []
    for family, curve in curves.items():
        value, width = curve.slope.value, curve.slope.half_width
        # To one digit of its error, as a legend has little room.
        slope = " ± ".join(stated(each, 10 * width, with_error=False) for each in (value, width))
        label = f"{family}: {slope}" if family else slope
        layers.append(Curve(curve.samples, curve.fitted, _numbered(label, family, colours), colours[family]))
        layers.append(Scatter(curve.samples, curve.errors, colour=colours[family], size=7))
        layers += _number_at(curve.samples, curve.errors, family, colours)
    title = f"Error against {noun}, with slopes"
    return Plot(title, noun, "RMSE" if known else "spread", tuple(layers), log_x=True, log_y=True)


def _error_against_time(
    outcomes: Sequence[Outcome], name: str, colours: Mapping[str, int], known: bool
) -> Plot:
    def points(members: Sequence[Outcome]) -> Array:
        pairs = [(each.seconds, each.estimates[name].error(known)) for each in members]
        return np.array([(1e3 * x.value, 1e3 * x.half_width, y.value, y.half_width) for x, y in pairs]).T

    layers: list[Layer] = []
    for family, members in slopes.families(outcomes).items():
        (x, dx, y, dy), colour, gap = points(members), colours[family], np.full(len(members), np.nan)
        cross_x = np.column_stack([x - dx, x + dx, gap, x, x, gap]).ravel()
        cross_y = np.column_stack([y, y, gap, y - dy, y + dy, gap]).ravel()
        layers.append(Curve(cross_x, cross_y, colour=colour))
        if len(members) > 1:
            layers.append(Curve(x[x.argsort()], y[x.argsort()], colour=colour, dashed=True))
        layers.append(Scatter(x, y, _numbered(family, family, colours), colour, size=9))
        layers += _number_at(x, y, family, colours)
    log_x, log_y = (bool(values.max() > WIDE * values.min() > 0) for values in points(outcomes)[::2])
    y_label = "RMSE" if known else "spread"
    return Plot("Error against time", "milliseconds a run", y_label, tuple(layers), log_x, log_y)


def _repeats(outcomes: Sequence[Outcome], name: str, label: str, colours: Mapping[str, int]) -> Plot:
    rows = list(reversed(outcomes[:MOST_STRIPS]))  # The first combination goes on top, as in the table.
    each = PLOTTED_POINTS // len(rows)
    # Multiples of the golden ratio spread the points across their strip without using randomness.
    offsets = (np.arange(each) * 0.618034 % 1 - 0.5) * 0.6
    layers: list[Layer] = []
    for row, outcome in enumerate(rows):
        values, colour = outcome.estimates[name].results["value"][:each], colours[outcome.combination.family]
        layers.append(Scatter(values, row + offsets[: len(values)], colour=colour, size=3))
    truths = {outcome.estimates[name].truth for outcome in rows}
    if len(truths) == 1 and math.isfinite(truth := truths.pop()):
        layers.append(Rule(truth, "truth", vertical=True))
    printed = np.array([outcome.combination.printed.get(name, np.nan) for outcome in rows])
    if (where := np.flatnonzero(np.isfinite(printed))).size:
        layers.append(Scatter(printed[where], where.astype(float), "printed", "ink", size=10))
    ticks = tuple(outcome.combination.label or "the study" for outcome in rows)
    note = f"The first {len(rows)} of {len(outcomes)} settings." * (len(rows) < len(outcomes))
    return Plot("Every repeat", label, "", tuple(layers), y_ticks=ticks, note=note)
