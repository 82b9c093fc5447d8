"""The Pearson correlation that two inputs get when they are transforms of correlated normals.

By Mehler's formula it is a power series in the normals' correlation, whose coefficients are the
products of the two transforms' Hermite coefficients.
"""

import functools
import math

import numpy as np
import scipy

from mcstudio.api import Array
from mcstudio.formula import Distribution

#: The normal scores at which a transform is tabulated; floats cannot tell probabilities beyond them.
SCORES = np.arange(-2050, 2051, dtype=np.float64) * 0.004
MOST_TERMS = 1024
#: The series ends when four terms in a row explain less than this share of the variance.
NEGLIGIBLE = 1e-10
#: A smaller share of the variance is missing only because the steps have a width.
LEAST_UNSEEN = 1e-5


class Marginal:
    """An input, standardised, as a step function of a standard normal score."""

    def __init__(self, distribution: Distribution) -> None:
        self.is_normal = distribution.family == "normal"
        if distribution.atoms is None:
            values = distribution.quantile(_probabilities(SCORES))
            #: The probability below each step.
            self.cuts = _probabilities((SCORES[1:] + SCORES[:-1]) / 2)
        else:
            values, masses = distribution.atoms
            self.cuts = np.minimum(np.cumsum(masses[:-1]), 1.0)
        self.masses = masses = np.diff(self.cuts, prepend=0.0, append=1.0)
        values = (values - distribution.mean) / distribution.sd
        if distribution.atoms is None and (unseen := 1 - masses @ values**2) > LEAST_UNSEEN:
            # A very heavy tail has variance beyond the last score, which the two end steps must carry.
            ends = [0, -1]
            values[ends] *= math.sqrt(1 + unseen / (masses[ends] @ values[ends] ** 2))
        values = values - masses @ values
        self.values: Array = values / math.sqrt(masses @ values**2)
        self._scores: Array = np.clip(scipy.special.ndtri(self.cuts), SCORES[0], SCORES[-1])

    @functools.cached_property
    def coefficients(self) -> Array:
        """Of the orthonormal Hermite polynomials from degree 1. Integration by parts leaves the steps."""
        scores, steps = self._scores, np.diff(self.values)
        if len(scores) > len(SCORES):  # A long column of data: pool the steps that lie close together.
            cells = SCORES.searchsorted(scores)
            moments, pooled = np.bincount(cells, steps * scores), np.bincount(cells, steps).astype(float)
            scores, steps = moments[pooled > 0] / pooled[pooled > 0], pooled[pooled > 0]
        previous, current = np.zeros_like(scores), steps * np.exp(-(scores**2) / 2) / math.sqrt(math.tau)
        coefficients: list[float] = []
        for degree in range(1, MOST_TERMS + 1):
            coefficients.append(current.sum() / math.sqrt(degree))
            if degree > 4 and sum(term**2 for term in coefficients[-4:]) < NEGLIGIBLE:
                break
            previous, current = current, (scores * current - math.sqrt(degree - 1) * previous) / degree**0.5
        return np.array(coefficients)


class CorrelationMap:
    """Maps between the correlation of two inputs and that of their normal scores."""

    def __init__(self, first: Marginal, second: Marginal) -> None:
        self._both_normal = first.is_normal and second.is_normal
        self._terms, self.lowest, self.highest = np.ones(1), -1.0, 1.0
        if not self._both_normal:
            count = min(len(first.coefficients), len(second.coefficients))
            self._terms = first.coefficients[:count] * second.coefficients[:count]
            self.lowest = _in_step(first, 1 - second.cuts[::-1], second.values[::-1])
            self.highest = _in_step(first, second.cuts, second.values)
        self._powers = np.arange(1, len(self._terms) + 1)

    def of_inputs(self, of_scores: float) -> float:
        if of_scores == 0:
            return 0.0
        # What the series leaves out is known at +-1. Steps make the terms fall as degree^-1.5, and
        # summing such terms gives how it fades from there.
        end = self.highest if of_scores > 0 else self.lowest
        left_out = end - self._terms @ math.copysign(1, of_scores) ** self._powers
        x = -len(self._terms) * math.log(min(abs(of_scores), 1.0))
        fading = math.exp(-x) - math.sqrt(math.pi * x) * math.erfc(math.sqrt(x))
        return float(self._terms @ of_scores**self._powers + left_out * fading)

    def of_scores(self, of_inputs: float) -> float:
        if self._both_normal or of_inputs == 0:
            return of_inputs
        if not self.lowest + 1e-9 < of_inputs < self.highest - 1e-9:
            return math.copysign(1, of_inputs)
        return float(scipy.optimize.brentq(lambda scores: self.of_inputs(scores) - of_inputs, -1, 1))


def _probabilities(scores: Array) -> Array:
    """Rounded alike in both tails, so that a symmetric distribution is its own mirror image."""
    upper = scipy.special.ndtr(np.abs(scores))
    return np.asarray(np.where(scores < 0, 1 - upper, upper))


def _in_step(first: Marginal, cuts: Array, values: Array) -> float:
    """The mean product of two step functions of the same uniform variable."""
    if np.array_equal(first.cuts, cuts):
        return float(np.clip((first.masses * first.values) @ values, -1, 1))
    edges = np.sort(np.concatenate([[0.0], first.cuts, cuts, [1.0]]))
    products = first.values[first.cuts.searchsorted(edges[:-1], "right")]
    products *= values[cuts.searchsorted(edges[:-1], "right")]
    return float(np.clip(np.diff(edges) @ products, -1, 1))
