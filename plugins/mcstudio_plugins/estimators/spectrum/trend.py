"""Control variates: the entries give the sums of x and x^2 exactly, so only the rest of a formula is sampled.

A trend has a row for each formula, with its multiples of u and u^2 - variance. Here u is the eigenvalue less
the mean one, over the matrix's scale. Both terms add up to 0, so any trend leaves the estimates unbiased.
"""

import numpy as np

from mcstudio.api import Array
from mcstudio.stats.moments import Moments
from mcstudio_plugins.estimators.spectrum.brackets import Brackets
from mcstudio_plugins.estimators.spectrum.enclosure import Enclosure
from mcstudio_plugins.estimators.spectrum.lanczos import Lanczos

#: A fit to sixteen probes is noisy, so it is kept only if it leaves at most this share of their sd.
WORTHWHILE = 0.5


def fitted(brackets: Brackets, run: Lanczos, enclosure: Enclosure, formulas: int) -> Array:
    terms, values = _terms(run, enclosure), brackets.middles[:formulas]
    terms, values = (each - each.mean(axis=1, keepdims=True) for each in (terms, values))
    # A term that varies only by rounding explains nothing.
    sizes = terms.std(axis=1, keepdims=True)
    sizes[sizes <= 10 * _rounding(run, enclosure).max(axis=1, keepdims=True)] = np.inf
    trend: Array = values @ np.linalg.pinv(terms / sizes, 1e-6) / sizes.T
    if formulas:
        trend[~(Moments.of(values - trend @ terms).sd < WORTHWHILE * Moments.of(values).sd)] = 0
    return trend


def without(trend: Array | None, brackets: Brackets, run: Lanczos, enclosure: Enclosure) -> Brackets:
    if trend is None:
        return brackets
    middles, widths, rounding = np.array(brackets)
    added = 2 * np.abs(trend) @ _rounding(run, enclosure)
    middles[: len(trend)] -= trend @ _terms(run, enclosure)
    widths[: len(trend)] += added
    rounding[: len(trend)] += added
    return Brackets(middles, widths, rounding)


def _terms(run: Lanczos, enclosure: Enclosure) -> Array:
    """The first Lanczos step gives each probe's values of the two terms."""
    alpha, beta = (each[0] for each in run.coefficients)
    centred = alpha - enclosure.mean / enclosure.scale
    return np.asarray(run.mass * [centred, centred**2 + beta**2 - enclosure.variance])


def _rounding(run: Lanczos, enclosure: Enclosure) -> Array:
    blur = run.operator.blur / enclosure.scale
    spread = np.sqrt(np.abs(_terms(run, enclosure)[1] + run.mass * enclosure.variance) * run.mass)
    return blur * np.array([run.mass, 2 * spread + blur * run.mass])
