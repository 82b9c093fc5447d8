"""Chooses coordinates and a proposal, and runs the chains until they have forgotten where they began."""

from collections.abc import Sequence

import numpy as np

from mcstudio.api import Array, Stream
from mcstudio.formula import Program
from mcstudio_plugins.estimators.box import Box
from mcstudio_plugins.estimators.density.chains import Component, Mixture, sweep
from mcstudio_plugins.estimators.density.exploration import Survey, explore
from mcstudio_plugins.estimators.density.refit import fit_mixture
from mcstudio_plugins.estimators.density.target import Target

LONGEST_WINDOW = 2000
#: Chains that need a longer window than this get a better proposal, in as many dimensions as allow one.
SLOW_WINDOW, MOST_REFITTED = 45, 6
#: The refit follows this power of the density, which reaches further into the tails.
FLATTENING = 0.3


def survey(whole: Program, terms: Sequence[Program], box: Box, stream: Stream) -> Survey:
    """Plain coordinates keep correlations straight. Stretched ones suit a density that presses on a bound."""
    plain = explore(Target(whole, box, np.zeros(box.dimension, bool)), terms, stream)
    gaps = np.minimum(plain.pilot - box.low[:, None], box.high[:, None] - plain.pilot)
    pressing = (gaps < 0.3 * plain.pilot.std(axis=1)[:, None]).mean(axis=1) > 0.02
    pressing &= ~(box.open_below & box.open_above)
    if pressing.any():
        stretched = _burn_in(whole, box, explore(Target(whole, box, pressing), terms, stream), stream)
        if stretched.forgot_start or not (plain := _burn_in(whole, box, plain, stream)).forgot_start:
            return stretched
        return plain
    return _burn_in(whole, box, plain, stream)


def _burn_in(whole: Program, box: Box, found: Survey, stream: Stream) -> Survey:
    """Ever longer windows, until within one the chains vary much less between than inside themselves."""
    target, z, mixture = Target(whole, box, found.stretched > 0), found.z.copy(), found.mixture
    length = 24 + 2 * len(mixture.weights)
    while True:
        path, x, usual_log = _window(target, mixture, z, length, stream, found.usual_log)
        path -= path[-1, :, :1]
        series = np.concatenate([path, np.abs(path - path.mean(axis=(0, 2), keepdims=True))], axis=1)
        forgot = bool((series.mean(axis=0).var(axis=1) < 0.2 * series.var(axis=0).mean(axis=1)).all())
        if forgot or length > LONGEST_WINDOW or found.ran_away:
            break
        if length > SLOW_WINDOW and box.dimension <= MOST_REFITTED and mixture is found.mixture:
            mixture = _refitted(Target(whole, box, found.stretched > 0, FLATTENING), mixture, z, stream)
        length *= 2
    pilot = np.hstack(list(x[-16:]))
    return found.replace(z=z, mixture=mixture, pilot=pilot, usual_log=usual_log, forgot_start=forgot)


def _window(
    target: Target, mixture: Mixture, z: Array, length: int, stream: Stream, usual_log: float
) -> tuple[Array, Array, float]:
    """Move the chains. Gives about 32 of each one's coordinates and variables, and their usual log density."""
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
