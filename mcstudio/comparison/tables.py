"""A comparison's figures as tables."""

import math
from collections.abc import Iterator, Sequence

from mcstudio.comparison.performance import KEPT, Measure, Performance
from mcstudio.comparison.plan import Plan
from mcstudio.comparison.repeats import Outcome
from mcstudio.core import formatting
from mcstudio.core.report import Table, strict

FIGURES = ("mean", "bias", "spread", "rmse", "coverage", "seconds", "samples")


def _rows(outcomes: Sequence[Outcome]) -> Iterator[tuple[Outcome, str, Performance]]:
    """Estimate by estimate, so that the rows to be compared are neighbours."""
    for name in dict.fromkeys(name for outcome in outcomes for name in outcome.estimates):
        yield from (
            (outcome, name, outcome.estimates[name]) for outcome in outcomes if name in outcome.estimates
        )


def _printed(outcome: Outcome, name: str, found: Performance) -> tuple[float, float]:
    """The printed result, and how many spreads it lies from the mean of ours."""
    value = outcome.combination.printed.get(name, math.nan)
    return value, (value - found.mean.value) / (found.spread.value or math.nan)


def exact(plan: Plan, outcomes: Sequence[Outcome]) -> Table:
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
            *(x for pair in figures for x in pair),
        ]
        rows.append(tuple(map(strict, [*row, *_printed(outcome, name, found)] if has_printed else row)))
    return Table("comparison", (*columns, *(("printed", "printed_z") if has_printed else ())), tuple(rows))


def rounded(plan: Plan, outcomes: Sequence[Outcome]) -> Table:
    slowest = max((outcome.seconds.value for outcome in outcomes), default=1.0)
    unit, scale = ("s", 1.0) if slowest >= 1 else ("ms", 1e3) if slowest >= 1e-3 else ("µs", 1e6)
    columns = ["Mean", "Printed", "Bias", "Spread", "RMSE", "Coverage %", f"Time, {unit}"]
    keys, cells = [], []
    for outcome, name, found in _rows(outcomes):
        printed, distance = _printed(outcome, name, found)
        keys.append([name, *(formatting.number(cell) for cell in outcome.combination.cells)])
        cells.append(
            [
                _text(found.mean),
                formatting.number(printed, 10) + (f" ({distance:+.1f}σ)" if math.isfinite(distance) else ""),
                *map(_text, (found.bias, found.spread, found.rmse)),
                _text(found.coverage, 100),
                _text(outcome.seconds, scale),
            ]
        )
    shown = [at for at in range(len(columns)) if any(row[at] != formatting.MISSING for row in cells)]
    return Table(
        "comparison",
        ("Estimate", *plan.headings, *(columns[at] for at in shown)),
        tuple((*key, *(row[at] for at in shown)) for key, row in zip(keys, cells, strict=True)),
        caption="each figure ± its Monte Carlo standard error",
    )


def _text(figure: Measure, scale: float = 1.0) -> str:
    return formatting.plus_minus(figure.value * scale, figure.error * scale)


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
