"""Stop rules: whether one is reached, and how far off the nearest is."""

import dataclasses
import math
from collections.abc import Sequence

from mcstudio.api.schedule import Stop
from mcstudio.core.report import Estimate, Report
from mcstudio.engine.state import RunState
from mcstudio.study.job import Job

_MISSED = "The tolerance was not met"


def has_tolerance(stop: Stop) -> bool:
    return stop.tolerance is not None or stop.relative_tolerance is not None


def excess(stop: Stop, estimates: Sequence[Estimate]) -> float:
    """The widest interval as a multiple of the width allowed, under the rule that is nearer to met."""
    estimates = [estimate for estimate in estimates if estimate.binding]
    if not all(estimate.trusted for estimate in estimates):
        return math.inf
    widths = [(width, _size(e)) for e in estimates if (width := e.half_width) is not None]
    if not widths or not all(math.isfinite(width + size) for width, size in widths):
        return math.inf
    ratios = [math.inf]
    if stop.tolerance is not None:
        ratios.append(max(width for width, _ in widths) / stop.tolerance)
    if stop.relative_tolerance is not None:
        worst = max(width / size if size else math.inf if width else 0.0 for width, size in widths)
        ratios.append(worst / stop.relative_tolerance)
    return min(ratios)


def with_missed_tolerance(stop: Stop, report: Report) -> Report:
    """Says so if the run has finished short of its tolerance. What was said under an earlier rule goes."""
    warnings = tuple(text for text in report.warnings if not text.startswith(_MISSED))
    if report.status == "finished" and has_tolerance(stop) and (shortfall := _shortfall(stop, report)):
        if stop.samples is not None and report.samples >= stop.samples:
            cause = f"the run reached its count of {stop.samples:,} first"
        elif stop.seconds is not None and report.seconds >= stop.seconds:
            cause = f"the run reached its time limit of {stop.seconds:g} s first"
        else:
            cause = "the method ended first"
        warnings = (f"{_MISSED}: {cause}. {shortfall}", *warnings)
    return report if warnings == report.warnings else dataclasses.replace(report, warnings=warnings)


def _shortfall(stop: Stop, report: Report) -> str:
    binding = [estimate for estimate in report.estimates.values() if estimate.binding]
    if doubted := [estimate.name for estimate in binding if not estimate.trusted]:
        return f"The interval of {doubted[0]} is unreliable."
    measured = [estimate for estimate in binding if estimate.half_width is not None]
    if not measured or (ratio := excess(stop, measured)) <= 1:
        return ""
    worst = max(measured, key=lambda estimate: excess(stop, [estimate]))
    size = (
        f"{float(f'{ratio:.2g}'):,g} times as wide as allowed"
        if 1.05 < ratio < math.inf
        else "wider than allowed"
    )
    return f"The interval of {worst.name} is {size}."


def _size(estimate: Estimate) -> float:
    holds_zero = estimate.low is not None and estimate.high is not None and estimate.low <= 0 <= estimate.high
    return estimate.scale if estimate.scale and holds_zero else abs(estimate.value)


def progress(job: Job, run_state: RunState) -> float | None:
    """The fraction of the run that is done, where it can be told."""
    stop = job.stop
    fractions = [job.estimator.progress(run_state.state)]
    if stop.samples is not None:
        fractions.append(run_state.samples / stop.samples)
    if stop.seconds is not None:
        fractions.append(run_state.seconds / stop.seconds)
    if has_tolerance(stop) and math.isfinite(run_state.excess):
        fractions.append(max(run_state.excess, 1.0) ** -2)  # Intervals shrink as 1/sqrt(n).
    known = [fraction for fraction in fractions if fraction is not None]
    return min(max(known), 1.0) if known else None
