"""From the scores' moments to an interval for each unknown."""

from collections.abc import Iterable

from mcstudio.api import Answer, Estimate, Findings, answer_for_all
from mcstudio.stats.intervals import FEWEST_SAMPLES, UNSEEN_EVENTS, mean_estimate
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.linear_system.scores import SolutionScores

ROUNDING = 1e-13
#: An event that is expected this many times is almost never missed.
SURELY_SEEN = 10


def findings_of(scores: SolutionScores, tally: Moments, matrix_notes: tuple[str, ...]) -> Findings:
    estimates = estimates_of(scores, tally, range(len(scores.names)))
    warnings: tuple[str, ...] = ()
    if not all(estimate.trusted for estimate in estimates):
        warnings = (f"Fewer than {FEWEST_SAMPLES} samples are too few for reliable intervals.",)
    elif unseen := [
        e.label for e in estimates if (e.half_width or 0) > 10 * ((e.stderr or 0) + abs(e.value))
    ]:
        warnings = (
            f"The interval for {unseen[0]} says little, because it allows for paths too rare to have "
            "been seen. Draw more samples, or choose units in which the unknowns are of like size.",
        )
    return Findings(estimates, (), warnings, (*matrix_notes, *scores.system.notes, *scores.method.notes))


def answer_of(scores: SolutionScores, findings: Findings) -> Answer:
    """The weighted sum if one was asked for, and otherwise the solution."""
    size = scores.system.size
    if scores.weights is not None:
        answer, about = answer_for_all(findings.estimates[size:]), "The table has each unknown."
    else:
        answer = answer_for_all(findings.estimates)
        about = f"The solution for {size:,} unknown{'s' * (size > 1)}."
    return answer.replace(detail=f"{about} {answer.detail}".strip())


def estimates_of(scores: SolutionScores, tally: Moments, which: Iterable[int]) -> tuple[Estimate, ...]:
    references = scores.system.reference.tolist()
    if scores.weights is not None:
        references.append(float(scores.weights @ scores.system.reference))
    return tuple(_estimate(scores, tally, series, references[series]) for series in which)


def _estimate(scores: SolutionScores, tally: Moments, series: int, reference: float) -> Estimate:
    """The usual interval, widened where paths too rare to have been seen could matter."""
    unit, size = float(scores.units[series]), float(scores.sizes[series])
    label = scores.labels[series]
    usual = mean_estimate(scores.names[series], tally, series, scale=unit, reference=reference)
    if usual.low is None or usual.high is None:
        return usual.replace(label=label)
    unseen = UNSEEN_EVENTS * float(scores.rare_effects[series]) * unit / tally.count
    all_seen = tally.count * scores.method.least_chance >= SURELY_SEEN
    covered = usual.trusted and (all_seen or 2 * unseen < usual.high - usual.low)
    margin = ROUNDING * size + (0.0 if covered else unseen)
    trusted = tally.count >= FEWEST_SAMPLES
    return usual.replace(
        low=usual.low - margin, high=usual.high + margin, trusted=trusted, scale=size, label=label
    )
