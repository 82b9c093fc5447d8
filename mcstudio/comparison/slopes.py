"""How fast each setting's error falls with the sample count: a straight line on log axes."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mcstudio.comparison.performance import Measure
from mcstudio.comparison.repeats import Outcome
from mcstudio.core.arrays import Array
from mcstudio.core.formatting import ROUNDING

FEWEST_REPEATS = 3


class _Point(NamedTuple):
    samples: float
    log_error: float
    #: Each repeat's jackknife term for `log_error`. Their squares add up to its variance.
    terms: Array
    repeats: int


class ErrorCurve(NamedTuple):
    samples: Array
    #: The RMSE at each count, or else the spread.
    errors: Array
    #: How many repeats are behind each.
    repeats: tuple[int, ...]
    slope: Measure
    fitted: Array


def families(outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    """Combinations that differ only in their stop rule are one method at several costs."""
    found: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        found.setdefault(outcome.combination.family, []).append(outcome)
    return found


def has_truth(outcomes: Sequence[Outcome], name: str) -> bool:
    return all(math.isfinite(each.estimates[name].truth) for each in outcomes if name in each.estimates)


def curves(outcomes: Sequence[Outcome], name: str) -> dict[str, ErrorCurve]:
    """By family, for those that have an error at two counts or more."""
    having, known = [each for each in outcomes if name in each.estimates], has_truth(outcomes, name)
    found = {}
    for family, members in families(having).items():
        points = {point.samples: point for member in members for point in _points(member, name, known)}
        if len(points) > 1:
            found[family] = _fitted([points[samples] for samples in sorted(points)])
    return found


def _points(outcome: Outcome, name: str, known: bool) -> Iterator[_Point]:
    results, early = outcome.estimates[name].results, outcome.early
    columns = [(outcome.costs["samples"], results["value"])]
    if name in early.values:
        columns += zip(early.samples.T, early.values[name].T, strict=True)
    for samples, values in columns:
        errors = values - results["truth"][: len(values)] if known else values
        finite = np.isfinite(errors)
        if (count := int(finite.sum())) < FEWEST_REPEATS or samples[finite].min() < 1:
            continue
        errors = errors[finite] - (0 if known else errors[finite].mean())
        # An error that is only rounding says nothing of how the method converges.
        if not (scale := np.abs(errors).max()) > ROUNDING * np.abs(values[finite]).max():
            continue
        squares = (errors / scale) ** 2
        without = squares.sum() - squares * (1 if known else count / (count - 1))
        if without.min() > ROUNDING:  # Or else it all rests on one repeat.
            logs, terms = np.log(without) / 2, np.zeros(len(values))
            terms[finite] = (logs.mean() - logs) * math.sqrt((count - 1) / count)
            log_error = math.log(scale) + math.log(squares.sum() / (count - (not known))) / 2
            yield _Point(float(samples[finite].mean()), log_error, terms, count)


def _fitted(points: Sequence[_Point]) -> ErrorCurve:
    """By least squares. The points share their repeats, so its error comes from leaving out one of those."""
    samples, y = np.array([(point.samples, point.log_error) for point in points]).T
    x = np.log(samples) - np.log(samples).mean()
    weights = x / (x @ x)
    terms = np.zeros(max(len(point.terms) for point in points))
    for weight, point in zip(weights, points, strict=True):
        terms[: len(point.terms)] += weight * point.terms
    repeats = tuple(point.repeats for point in points)
    slope = Measure(float(weights @ y), math.sqrt(terms @ terms), min(repeats))
    return ErrorCurve(samples, np.exp(y), repeats, slope, np.exp(y.mean() + slope.value * x))
