"""Carries an interval through a function."""

from collections.abc import Callable

from mcstudio.api import Estimate


def mapped(estimate: Estimate, rising: Callable[[float], float]) -> Estimate:
    """A rising function of an estimate, with its interval carried through."""
    value, low, high, stderr = estimate.value, estimate.low, estimate.high, estimate.stderr
    if low is None or high is None:
        return estimate.replace(value=rising(value))
    if stderr:
        stderr = (rising(value + stderr / 100) - rising(value)) * 100
    return estimate.replace(value=rising(value), low=rising(low), high=rising(high), stderr=stderr)
