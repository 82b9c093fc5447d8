"""From the count of hits to pi, its interval and the table of errors."""

import math

from mcstudio.api import Estimate, Findings, Table
from mcstudio.stats import intervals
from mcstudio_plugins.estimators.pi.hit_or_miss import HitOrMiss, Hits


def estimate_of(method: HitOrMiss, tally: Hits) -> Estimate:
    if method.design.independent:
        return intervals.proportion_estimate(
            "pi", int(tally.hits[0]), tally.count, scale=4, reference=math.pi
        )
    worth = 4 * method.replicates / tally.count
    return intervals.replicate_estimate("pi", worth * tally.hits, reference=math.pi, resolution=worth)


def findings_of(method: HitOrMiss, tally: Hits) -> Findings:
    estimate, rows = estimate_of(method, tally).replace(label="π"), method.rows
    warnings = () if estimate.trusted else ("There are too few points for a reliable interval.",)
    notes = [f"{int(tally.hits.sum()):,} of {tally.count:,} points fell under the quarter circle."]
    if not method.design.independent:
        notes.append(f"The interval comes from {method.replicates} independent randomisations.")
    if rows and rows[-1] > tally.count:
        notes.append(f"The table is complete at {rows[-1]:,} points.")
    return Findings((estimate,), (_errors_table(rows, tally),) if rows else (), warnings, tuple(notes))


def _errors_table(rows: list[int], tally: Hits) -> Table:
    reached = zip(rows, tally.early_hits.tolist(), strict=True)
    estimates = [(row, 4 * hits / row) for row, hits in reached if row <= tally.count]
    return Table(
        "errors",
        ("points", "estimate", "relative_error"),
        tuple((row, value, abs(value - math.pi) / math.pi) for row, value in estimates),
        caption="The estimate from the first points of the run. The error is a fraction of π.",
        label="Error by number of points",
        column_labels=("Points", "Estimate of π", "Relative error"),
    )
