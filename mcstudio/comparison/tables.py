"""A comparison's figures as tables."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from mcstudio.comparison.performance import KEPT, Measure, Performance
from mcstudio.comparison.plan import Plan
from mcstudio.comparison.repeats import Outcome
from mcstudio.comparison.slopes import ErrorCurve, has_truth
from mcstudio.core import formatting
from mcstudio.core.report import Table, strict

FIGURES = ("mean", "bias", "spread", "rmse", "coverage", "seconds", "samples")
#: By estimate, and then by family.
Curves: TypeAlias = Mapping[str, Mapping[str, ErrorCurve]]


def _rows(outcomes: Sequence[Outcome], only: str | None = None) -> Iterator[tuple[Outcome, str, Performance]]:
    """Estimate by estimate, so that the rows to be compared are neighbours."""
    for name in [only] if only else dict.fromkeys(name for each in outcomes for name in each.estimates):
        yield from (
            (outcome, name, outcome.estimates[name]) for outcome in outcomes if name in outcome.estimates
        )


def _printed(outcome: Outcome, name: str, found: Performance) -> tuple[float, float]:
    """The printed result, and how many spreads it lies from the mean of ours."""
    value = outcome.combination.printed.get(name, math.nan)
    return value, (value - found.mean.value) / (found.spread.value or math.nan)


def exact(plan: Plan, outcomes: Sequence[Outcome], curves: Curves) -> Table:
    columns = [*plan.settings.vary, "estimate", "repeats", "truth"]
    columns += [f"{figure}{suffix}" for figure in FIGURES for suffix in ("", "_stderr")]
    has_printed = any(combination.printed for combination in plan.combinations)
    rows = []
    for outcome, name, found in _rows(outcomes):
        figures = (
            found.mean,
            found.bias,
            found.spread,
            found.rmse,
            found.coverage,
            outcome.seconds,
            outcome.samples,
        )
        row = [
            *outcome.combination.cells,
            name,
            found.count,
            found.truth,
            *(x for pair in figures for x in pair[:2]),
            *(_printed(outcome, name, found) if has_printed else ()),
            *_slope(curves, outcome, name)[:2],
        ]
        rows.append(tuple(map(strict, row)))
    columns += ["printed", "printed_z"] * has_printed + ["slope", "slope_stderr"]
    return Table("comparison", tuple(columns), tuple(rows))


def rounded(outcomes: Sequence[Outcome], curves: Curves, only: str | None = None) -> Table:
    """Of every estimate, or of `only` one."""
    slowest = max((outcome.seconds.value for outcome in outcomes), default=1.0)
    unit, scale = ("s", 1.0) if slowest >= 1 else ("ms", 1e3) if slowest >= 1e-3 else ("µs", 1e6)
    # What judges a method comes first, as the end of a row may be out of sight.
    columns = ["Estimate", "Setting", "RMSE", "Slope", "Coverage %", f"Time, {unit}"]
    columns += ["Bias", "Spread", "Mean", "Printed"]
    rows = []
    for outcome, name, found in _rows(outcomes, only):
        printed, distance = _printed(outcome, name, found)
        rows.append(
            [
                outcome.labels[name] if only is None else formatting.MISSING,
                outcome.combination.label or "the study",
                _text(found.rmse),
                _text(_slope(curves, outcome, name)),
                _text(found.coverage, 100),
                _text(outcome.seconds, scale),
                *map(_text, (found.bias, found.spread, found.mean)),
                formatting.number(printed, 10) + (f" ({distance:+.1f}σ)" if math.isfinite(distance) else ""),
            ]
        )
    shown = [at for at in range(len(columns)) if any(row[at] != formatting.MISSING for row in rows)]
    return Table(
        "comparison",
        tuple(columns[at] for at in shown),
        tuple(tuple(row[at] for at in shown) for row in rows),
        caption="± is a 95% half-width",
    )


def _text(figure: Measure, scale: float = 1.0) -> str:
    return formatting.plus_minus(figure.value * scale, figure.half_width * scale)


def _slope(curves: Curves, outcome: Outcome, name: str) -> Measure:
    curve = curves[name].get(outcome.combination.family)
    return curve.slope if curve else Measure()


def errors(outcomes: Sequence[Outcome], curves: Curves) -> Table:
    """The points that the slopes are fitted to."""
    rows = tuple(
        (
            family,
            name,
            repeats,
            float(samples),
            "rmse" if has_truth(outcomes, name) else "spread",
            float(error),
        )
        for name, by_family in curves.items()
        for family, curve in by_family.items()
        for samples, error, repeats in zip(curve.samples, curve.errors, curve.repeats, strict=True)
    )
    return Table("errors", ("setting", "estimate", "repeats", "samples", "figure", "error"), rows)


def repeats(plan: Plan, outcomes: Sequence[Outcome]) -> Table:
    seeds = plan.seeds()
    rows = tuple(
        (*outcome.combination.cells, name, number + 1, seeds[number], *result, seconds, int(samples))
        for outcome, name, found in _rows(outcomes)
        for number, (result, (seconds, samples)) in enumerate(
            zip(found.results.tolist(), outcome.costs.tolist(), strict=True)
        )
    )
    return Table(
        "repeats", (*plan.settings.vary, "estimate", "repeat", "seed", *KEPT, "seconds", "samples"), rows
    )
