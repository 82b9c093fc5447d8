"""Chooses coordinates and a proposal, and runs the chains until they have forgotten where they began."""

import math

import numpy as np

from mcstudio.api import Stream
from mcstudio.toolkit.bounds.cells import Cells
from mcstudio.toolkit.factors import Factor
from mcstudio.toolkit.peaks import MOST_PEAKS
from mcstudio_plugins.estimators.density.metropolis import Sweeps, sweep
from mcstudio_plugins.estimators.density.modes import Survey, fit_modes, refuse_if_negative
from mcstudio_plugins.estimators.density.poles import poles_of, with_slices
from mcstudio_plugins.estimators.density.terms import search_term
from mcstudio_plugins.estimators.density.tuning import TUNING


def warm_up(factor: Factor, stream: Stream) -> Survey:
    """Plain coordinates keep correlations straight. Stretched ones suit a density that presses on a bound."""
    box, terms = factor.box, [search_term(factor, log, stream) for log in factor.form.terms]
    pressing, plain = np.zeros((2, box.dimension), bool)
    peaks = [peak for term in terms for peak in term.peaks]
    for peak in peaks:
        pressing |= (peak.z - box.low < 2 * peak.widths) & ~box.open_below
        pressing |= (box.high - peak.z < 2 * peak.widths) & ~box.open_above
    poles, funnels = poles_of(factor, np.reshape([peak.z for peak in peaks], (-1, box.dimension)).T)
    for funnel in funnels:
        terms = with_slices(terms, factor, funnel)
    for pole in poles:  # Stretching would cost digits near one that is not on a bound.
        pressing[pole.axes] &= ((pole.point == box.low) | (pole.point == box.high))[pole.axes]
    first = _burn_in(factor, fit_modes(factor.density.variant(pressing), terms, poles, stream), stream)
    if first.memory <= TUNING.slow_window or not pressing.any():
        return first
    second = _burn_in(factor, fit_modes(factor.density.variant(plain), terms, poles, stream), stream)
    return second if second.memory < first.memory else first


def _burn_in(factor: Factor, survey: Survey, stream: Stream) -> Survey:
    """Ever longer windows, until within one the chains vary much less between than inside themselves."""
    density, z, mixture = factor.density.variant(survey.stretched), survey.z.copy(), survey.mixture
    length, cells = 32, None
    while True:
        slow = length > TUNING.slow_window or len(mixture.weights) > MOST_PEAKS
        if slow and cells is None and len(z) <= TUNING.most_surveyed and not survey.stretched.any():
            cells = Cells.of(density, factor.form.log, TUNING.work_for_jumps)
        sweeps = sweep(density, mixture, z, 32, stream, cells=cells, stride=length // 32)
        refuse_if_negative(density, survey.usual_log)
        ratio = _between_over_within(sweeps)
        if (forgot := ratio < TUNING.warm_ratio) or length > TUNING.longest_window or survey.ran_away:
            break
        length *= 2
    # The ratio times the length is about the sweeps from one independent draw to the next.
    stride = min(math.ceil(min(ratio, 1) * length / TUNING.kept_memory), TUNING.longest_stride)
    sweeps = sweep(density, mixture, z, 16, stream, cells=cells, stride=length // 16) if forgot else sweeps
    return survey.replace(
        z=z,
        cells=cells,
        stride=max(stride, 1) if forgot else 1,
        pilot=sweeps.x[:, -16:].reshape(len(z), -1),
        usual_log=float(np.median(sweeps.logs[-16:])),
        memory=length if forgot else np.inf,
    )


def _between_over_within(sweeps: Sweeps) -> float:
    """Values are squashed first: one chain's return from far away would otherwise pass for mixing."""
    path, modes = sweeps.z[:, 8:], sweeps.modes[8:]
    offsets = path - np.median(path[:, -1:], axis=2, keepdims=True)
    squashed = np.arctan(offsets / (2 * np.median(np.abs(offsets[:, -1:]), axis=2, keepdims=True) + 1e-200))
    series = np.vstack([squashed, np.abs(squashed), modes == np.unique(modes)[:, None, None]])
    within = series.var(axis=1).mean(axis=1)
    return float(((series.mean(axis=1).var(axis=1) + 1e-300 * (within == 0).all()) / (within + 1e-300)).max())
