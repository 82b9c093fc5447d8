"""The reference answer in one or two dimensions, by quadrature whose nodes crowd around the peaks."""

import numpy as np

from mcstudio.api import Array
from mcstudio.stats.quadrature import tanh_sinh
from mcstudio.toolkit.factors import Factor
from mcstudio.toolkit.reference import checked_integrals
from mcstudio_plugins.estimators.density.draws import DrawScale
from mcstudio_plugins.estimators.density.modes import Survey
from mcstudio_plugins.estimators.density.tails import Tails

#: By dimension: the nodes between one peak and the next along an axis, and the most peaks.
NODES, MOST_PEAKS = {1: 1025, 2: 129}, {1: 48, 2: 3}


def reference_moments(factor: Factor, survey: Survey, scale: DrawScale, tails: Tails) -> Array:
    """A row for each of the factor's variables: its mean and its sd, or NaN."""
    dimension, mixture, density = len(factor.rows), survey.mixture, factor.density.variant(survey.stretched)
    centre, spread, unknown = (
        scale.centre[factor.rows],
        scale.spread[factor.rows],
        np.full((dimension, 2), np.nan),
    )
    if (at_peaks := mixture.modes >= 0).sum() > MOST_PEAKS.get(dimension, 0) or tails.lack_moment(3)[
        factor.rows
    ].any():
        return unknown
    # The nodes follow the first component's axes. They could step over a thin one that lies across them.
    origin, axes, inverse = mixture.centres[0], mixture.factors[0], mixture.inverses[0]
    centres, factors = inverse @ (mixture.centres[at_peaks] - origin).T, inverse @ mixture.factors[at_peaks]
    if (np.linalg.norm(factors, axis=2) > 10 * factors.diagonal(axis1=1, axis2=2)).any():
        return unknown

    def terms(points: Array) -> Array:
        x, logs = density.variables_and_logs(origin[:, None] + axes @ points)
        masses = np.exp(logs - logs.max())
        offsets = np.where(masses > 0, (x - centre[:, None]) / spread[:, None], 0)
        return np.vstack([masses, masses * offsets, masses * offsets * offsets])

    # Nodes crowd around each break, and on an unbroken line around 0, where a lone peak lies.
    breaks = [np.unique([-np.inf, *(each if len(each) > 1 else ()), np.inf]) for each in centres]
    if (totals := checked_integrals(terms, breaks, tanh_sinh(NODES[dimension], 3.5), agreement=2e-5)) is None:
        return unknown
    shifts, squares = totals[1:].reshape(2, -1) / totals[0]
    means, sds = centre + spread * shifts, spread * np.sqrt(squares - shifts * shifts)
    return np.column_stack([np.where(np.abs(means) < 1e-9 * sds, 0.0, means), sds])
