"""Chooses coordinates and a proposal, and runs the chains until they have forgotten where they began."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Program
from mcstudio.toolkit.domains import Box
from mcstudio_plugins.estimators.density.chains import Component, Mixture, sweep
from mcstudio_plugins.estimators.density.exploration import Survey, explore
from mcstudio_plugins.estimators.density.peaks import find_peaks
from mcstudio_plugins.estimators.density.refit import fit_mixture
from mcstudio_plugins.estimators.density.target import Target

LONGEST_WINDOW = 2000
#: Chains that need a longer window than this get a better proposal, in as many dimensions as allow one.
SLOW_WINDOW, MOST_REFITTED = 60, 6
#: The refit follows this power of the density, which reaches further into the tails.
FLATTENING = 0.3


def survey(whole: Program, terms: Sequence[Program], box: Box, stream: Stream) -> Survey:
    """Plain coordinates keep correlations straight. Stretched ones suit a density that presses on a bound."""
    target, plain = Target(whole, box, np.zeros(box.dimension, bool)), None
    pressing = np.zeros(box.dimension, bool)
    if (bounded := ~(box.open_below & box.open_above)).any():
        for peak in find_peaks(target, target.machine(), 1 << 14, stream)[0][:1]:
            pressing = bounded & (np.minimum(peak.z - box.low, box.high - peak.z) < 2 * peak.widths)
    if not pressing.any():
        plain = explore(target, terms, stream)
        gaps = np.minimum(plain.pilot - box.low[:, None], box.high[:, None] - plain.pilot)
        pressing = bounded & ((gaps < 0.3 * plain.pilot.std(axis=1)[:, None]).mean(axis=1) > 0.02)
        if not pressing.any():
            return _burn_in(whole, box, plain, stream)
    stretched = _burn_in(whole, box, explore(Target(whole, box, pressing), terms, stream), stream)
    if stretched.memory <= 2 * SLOW_WINDOW:
        return stretched
    plain = _burn_in(whole, box, plain or explore(target, terms, stream), stream)
    return plain if plain.memory < stretched.memory else stretched


def _burn_in(whole: Program, box: Box, found: Survey, stream: Stream) -> Survey:
    """Ever longer windows, until within one the chains vary much less between than inside themselves."""
    target, z, mixture = Target(whole, box, found.stretched > 0), found.z.copy(), found.mixture
    length = 32 + 2 * len(mixture.weights)
    while True:
        path, x, usual_log = _window(target, mixture, z, length, stream, found.usual_log)
        forgot = _have_mixed(path[len(path) // 4 :])
        if forgot or length > LONGEST_WINDOW or found.ran_away:
            break
        if length > SLOW_WINDOW and box.dimension <= MOST_REFITTED and mixture is found.mixture:
            mixture = _refitted(Target(whole, box, found.stretched > 0, FLATTENING), mixture, z, stream)
        length *= 2
    pilot = np.hstack(list(x[-16:]))
    return found.replace(
        z=z, mixture=mixture, pilot=pilot, usual_log=usual_log, memory=length if forgot else np.inf
    )


def _have_mixed(path: Array) -> bool:
    """Values are squashed first: one chain's return from far away would otherwise pass for mixing."""
    offsets = path - np.median(path[-1], axis=1, keepdims=True)
    squashed = np.arctan(offsets / (2 * np.median(np.abs(offsets[-1]), axis=1, keepdims=True) + 1e-200))
    series = np.concatenate([squashed, np.abs(squashed)], axis=1)
    return bool((series.mean(axis=0).var(axis=1) < 0.2 * series.var(axis=0).mean(axis=1)).all())


def _window(
    target: Target, mixture: Mixture, z: Array, length: int, stream: Stream, usual_log: float
) -> tuple[Array, Array, float]:
    """Move the chains. Gives their thinned coordinates and variables, and their usual log density."""
    machine, stride, done, path, x = target.machine(), max(length // 32, 1), 0, [], []
    for sweeps in sweep(machine, mixture, z, length, stream, jumps=True):
        path.append(sweeps.z[-done % stride :: stride].copy())
        x.append(sweeps.x[-done % stride :: stride].copy())
        done += len(sweeps.z)
    target.refuse_if_negative(machine, usual_log)
    return np.concatenate(path), np.concatenate(x), float(np.median(sweeps.logs[-1]))


def _refitted(flattened: Target, first: Mixture, z: Array, stream: Stream) -> Mixture:
    """Each fit lets the scouts go a little further along the density than the last did."""
    kept = [Component(*parts) for parts in zip(first.centres, first.factors, first.modes, strict=True)]
    mixture, scouts = first, z.copy()
    for _ in range(5):
        path = _window(flattened, mixture, scouts, 128, stream, np.inf)[0]
        added = fit_mixture(np.hstack(list(path)))
        mixture = Mixture.of(kept + added, np.append(first.weights, np.full(len(added), 2 / len(added))))
    return mixture
