"""A comparison's plots: error against cost, and where the repeats fell."""

import math
from collections.abc import Sequence

import numpy as np

from mcstudio.comparison.performance import Measure
from mcstudio.comparison.plan import Plan, label_of
from mcstudio.comparison.repeats import Outcome
from mcstudio.core.plots import Curve, Layer, Plot, Rule, Scatter
from mcstudio.stats.head import PLOTTED_POINTS

MOST_ESTIMATES = 3
#: As many as there are colours.
MOST_LABELS = 8
MOST_STRIPS = 24
#: Axes are logarithmic when the figures span more than this factor.
WIDE = 5


def of(plan: Plan, outcomes: Sequence[Outcome]) -> tuple[Plot, ...]:
    """Estimates with a true value come first, since their error can be measured."""
    known = {
        name: math.isfinite(found.truth) for outcome in outcomes for name, found in outcome.estimates.items()
    }
    plots: list[Plot] = []
    for name in sorted(known, key=lambda name: not known[name])[:MOST_ESTIMATES]:
        having = [outcome for outcome in outcomes if name in outcome.estimates]
        plots += [_error_against_cost(plan, having, name), _repeats(plan, having[:MOST_STRIPS], name)]
    return tuple(plots)


def _families(plan: Plan, outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    """Combinations that differ only in their stop rule are one method at several costs."""
    families: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        varied = zip(plan.settings.vary, outcome.combination.cells, strict=True)
        label = label_of({key: cell for key, cell in varied if not key.startswith("stop")})
        families.setdefault(label, []).append(outcome)
    return families


def _error_against_cost(plan: Plan, outcomes: Sequence[Outcome], name: str) -> Plot:
    known = all(math.isfinite(outcome.estimates[name].truth) for outcome in outcomes)

    def point(outcome: Outcome) -> tuple[Measure, Measure]:
        found = outcome.estimates[name]
        return outcome.seconds, found.rmse if known else found.spread

    families = _families(plan, outcomes)
    layers: list[Layer] = []
    for colour, (label, members) in enumerate(families.items()):
        (x, dx), (y, dy) = np.array([point(outcome) for outcome in members]).transpose(1, 2, 0)
        x, dx, gap = x * 1e3, dx * 1e3, np.full(len(x), np.nan)
        cross_x = np.column_stack([x - dx, x + dx, gap, x, x, gap]).ravel()
        cross_y = np.column_stack([y, y, gap, y - dy, y + dy, gap]).ravel()
        layers.append(Curve(cross_x, cross_y, colour=colour))
        if len(members) > 1:
            layers.append(Curve(x[x.argsort()], y[x.argsort()], colour=colour, dashed=True))
        layers.append(Scatter(x, y, label if len(families) <= MOST_LABELS else "", colour, size=9))
    costs, errors = np.array([[measure.value for measure in point(outcome)] for outcome in outcomes]).T
    log_x, log_y = (bool(values.max() > WIDE * values.min() > 0) for values in (costs, errors))
    y_label = "RMSE" if known else "spread"
    return Plot(f"Error against cost: {name}", "milliseconds a run", y_label, tuple(layers), log_x, log_y)


def _repeats(plan: Plan, outcomes: Sequence[Outcome], name: str) -> Plot:
    rows = list(reversed(outcomes))  # The first combination goes on top, as in the table.
    each = PLOTTED_POINTS // len(rows)
    # Multiples of the golden ratio spread the points across their strip without using randomness.
    offsets = (np.arange(each) * 0.618034 % 1 - 0.5) * 0.6
    colours = {
        member: colour
        for colour, family in enumerate(_families(plan, outcomes).values())
        for member in family
    }
    layers: list[Layer] = []
    for row, outcome in enumerate(rows):
        values = outcome.estimates[name].results["value"][:each]
        layers.append(Scatter(values, row + offsets[: len(values)], colour=colours[outcome], size=3))
    truths = {outcome.estimates[name].truth for outcome in rows}
    if len(truths) == 1 and math.isfinite(truth := truths.pop()):
        layers.append(Rule(truth, "truth", vertical=True))
    printed = np.array([outcome.combination.printed.get(name, np.nan) for outcome in rows])
    if (where := np.flatnonzero(np.isfinite(printed))).size:
        layers.append(Scatter(printed[where], where.astype(float), "printed", "ink", size=10))
    ticks = tuple(outcome.combination.label or "the study" for outcome in rows)
    return Plot(f"Every repeat: {name}", name, "", tuple(layers), y_ticks=ticks)
