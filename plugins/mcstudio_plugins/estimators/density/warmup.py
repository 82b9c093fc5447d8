"""Chooses coordinates and a proposal, and runs the chains until they have forgotten where they began."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Node
from mcstudio.toolkit.log_density import LogDensity
from mcstudio.toolkit.peaks import find_peaks
from mcstudio.toolkit.trees import number, program_of
from mcstudio_plugins.estimators.density.metropolis import sweep
from mcstudio_plugins.estimators.density.mixture import Component, Mixture, fit_mixture
from mcstudio_plugins.estimators.density.modes import Survey, find_modes, refuse_if_negative
from mcstudio_plugins.estimators.density.tuning import TUNING


def warm_up(plain: LogDensity, terms: Sequence[Node], stream: Stream) -> Survey:
    """Plain coordinates keep correlations straight. Stretched ones suit a density that presses on a bound."""
    box = plain.box
    programs = [program_of(box.names, term, number(1.0)) for term in terms] if len(terms) > 1 else []
    pressing, bounded = np.zeros(box.dimension, bool), ~(box.open_below & box.open_above)
    for peak in find_peaks(plain.variant(), 1 << 14, stream)[0] if bounded.any() else ():
        pressing |= bounded & (np.minimum(peak.z - box.low, box.high - peak.z) < 2 * peak.widths)
    first = _burn_in(plain.variant(pressing), find_modes(plain.variant(pressing), programs, stream), stream)
    if first.memory <= 2 * TUNING.slow_window or not pressing.any():
        return first
    second = _burn_in(plain.variant(), find_modes(plain.variant(), programs, stream), stream)
    return second if second.memory < first.memory else first


def _burn_in(density: LogDensity, survey: Survey, stream: Stream) -> Survey:
    """Ever longer windows, until within one the chains vary much less between than inside themselves."""
    z, mixture, length = survey.z.copy(), survey.mixture, 32 + 2 * len(survey.mixture.weights)
    while True:
        path = _window(density, mixture, z, length, stream)
        refuse_if_negative(density, survey.usual_log)
        forgot = _have_mixed(path[:, path.shape[1] // 4 :])
        if forgot or length > TUNING.longest_window or survey.ran_away:
            break
        if length > TUNING.slow_window and len(z) <= TUNING.most_refitted and mixture is survey.mixture:
            mixture = _refitted(density.variant(survey.stretched, TUNING.flattening), mixture, z, stream)
        length *= 2
    pilot, logs = density.variables_and_logs(path[:, -16:].reshape(len(z), -1))
    memory = length if forgot else np.inf
    return survey.replace(z=z, mixture=mixture, pilot=pilot, usual_log=float(np.median(logs)), memory=memory)


def _window(density: LogDensity, mixture: Mixture, z: Array, length: int, stream: Stream) -> Array:
    """Move the chains. Gives their coordinates at about 32 of the sweeps: (variable, sweep, chain)."""
    stride, done, path = max(length // 32, 1), 0, []
    for sweeps in sweep(density, mixture, z, length, stream, jumps=True):
        path.append(sweeps.z[:, -done % stride :: stride].copy())
        done += len(sweeps.logs)
    return np.hstack(path)


def _have_mixed(path: Array) -> bool:
    """Values are squashed first: one chain's return from far away would otherwise pass for mixing."""
    offsets = path - np.median(path[:, -1:], axis=2, keepdims=True)
    squashed = np.arctan(offsets / (2 * np.median(np.abs(offsets[:, -1:]), axis=2, keepdims=True) + 1e-200))
    series = np.vstack([squashed, np.abs(squashed)])
    return bool((series.mean(axis=1).var(axis=1) < TUNING.warm_ratio * series.var(axis=1).mean(axis=1)).all())


def _refitted(flattened: LogDensity, first: Mixture, z: Array, stream: Stream) -> Mixture:
    """For a curved density. Each fit lets a copy of the chains go a little further along it than the last."""
    kept = [Component(*parts) for parts in zip(first.centres, first.factors, first.modes, strict=True)]
    mixture, z = first, z.copy()
    for _ in range(5):
        added = fit_mixture(_window(flattened, mixture, z, 128, stream).reshape(len(z), -1))
        mixture = Mixture.of(kept + added, np.append(first.weights, np.full(len(added), 2 / len(added))))
    return mixture
