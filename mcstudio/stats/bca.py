"""The bias-corrected and accelerated bootstrap interval, BCa (Efron, 1987)."""

import sys
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from mcstudio.core.arrays import Array
from mcstudio.core.report import Estimate
from mcstudio.stats.quantiles import Sketch, quantile_estimate

_Numbers = TypeVar("_Numbers", float, Array)
_NORMAL = NormalDist()


def acceleration(influences: Array) -> Array:
    """From the jackknife: down the first axis, the mean of the leave-one-out values less each of them."""
    denominator = 6 * np.sum(influences**2, axis=0) ** 1.5
    return np.asarray(np.sum(influences**3, axis=0) / np.maximum(denominator, sys.float_info.min))


def adjusted_score(score: _Numbers, bias: _Numbers, acceleration: _Numbers) -> _Numbers:
    """The normal score at which to read the resamples, in place of `score`. It is huge where there is none.

    `bias` is the normal score of the share of resamples that are below the data's value.
    """
    shifted = bias + score
    adjusted: _Numbers = bias + shifted / np.maximum(1 - acceleration * shifted, 1e-9)
    return adjusted


def end_estimate(
    name: str, resamples: Sketch, p: float, below: float, acceleration: float
) -> Estimate | None:
    """The end that stands for the probability `p`, with its Monte Carlo error; None if there is none.

    `below` is the share of the resamples that are below the data's value, and is neither 0 nor 1.
    """
    bias, score = _NORMAL.inv_cdf(below), _NORMAL.inv_cdf(p)
    adjusted = adjusted_score(score, bias, acceleration)
    level = _NORMAL.cdf(adjusted)
    if not 0 < level < 1:
        return None
    # The level comes from the resamples too. This is the delta method for the two correlated proportions.
    slope = _NORMAL.pdf(adjusted) / _NORMAL.pdf(bias) * (1 + (1 - acceleration * (bias + score)) ** -2)
    alone = level * (1 - level)
    variance = alone + slope**2 * below * (1 - below) - 2 * slope * (min(level, below) - level * below)
    return quantile_estimate(name, resamples, level, effective_count=resamples.count * (alone / variance))
